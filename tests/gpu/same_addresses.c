/* same-addresses GPU SIMULATED: whether two recordings of one program touch the same places.
 *
 * ptxas joins, splits and reorders accesses, so the order and the sizes of events differ. What must
 * agree, in the first cluster of each kernel, is which bytes each thread reads and writes. */
#include "base/keys.h"
#include "recording/log.h"
#include "recording/recording.h"

#include <stdio.h>
#include <string.h>

typedef enum {
    READS,
    WRITES,
    COPIES,
    MATRICES,
    BULK_LOADS,
    WGMMA,
    MBARRIERS,
    CLASSES
} access_class;
static const char *const names[CLASSES] = {"loads",      "stores", "cp.async", "matrix rows",
                                           "bulk loads", "wgmma",  "mbarriers"};
/* Each class is compared in units of so many bytes. */
static const uint32_t units[CLASSES] = {1, 1, 4, 16, 16, 16, 8};

/* CLASSES for what a recorder does not see. */
static access_class class_of(sp_event_kind kind)
{
    static const access_class classes[] = {READS,  WRITES, WRITES,     MATRICES, MATRICES,
                                           COPIES, WRITES, BULK_LOADS, CLASSES,  WGMMA};
    return kind <= SP_EVENT_MMA_READ                                          ? classes[kind]
           : kind == SP_EVENT_MBARRIER_INIT || kind == SP_EVENT_MBARRIER_WAIT ? MBARRIERS
                                                                              : CLASSES;
}

static void add_event(sp_keys *places, const sp_event *event, access_class class)
{
    /* The recorder gives each warp the operands of its whole warpgroup. */
    const int warp = class == WGMMA ? event->warp / 4 * 4 : event->warp;
    SP_EACH_LANE(lane, event->lanes)
    {
        const bool is_mbarrier = class == MBARRIERS;
        const uint32_t start = is_mbarrier ? event->mbarrier : event->address[lane];
        /* From BULK_LOADS on, an elected lane or the whole warp makes the access. */
        const int thread = warp * SP_WARP_LANES + (class < BULK_LOADS ? (int)lane : 0);
        const int owner = is_mbarrier ? event->mbarrier_owner : event->owner;
        const uint64_t who =
            (uint64_t)((event->block * SP_MAX_CLUSTER_BLOCKS + owner) << 10 | thread);
        for (uint32_t at = 0; at < (is_mbarrier ? 1 : event->bytes); at += units[class])
            sp_keys_add(places, who << 32 | (start + at));
    }
}

static void add_launch(sp_arena *arena, sp_keys places[CLASSES], const sp_recorded_launch *launch)
{
    sp_log_reader *reader = sp_log_open(arena, launch->clusters);
    for (const sp_event *event; (event = sp_log_next(reader));)
        if (class_of(event->kind) != CLASSES)
            add_event(&places[class_of(event->kind)], event, class_of(event->kind));
}

/* Gives how many places it compared, or -1 if some differ. */
static int64_t compare(sp_arena *arena, const sp_recorded_launch *gpu,
                       const sp_recorded_launch *cpu)
{
    sp_keys of_gpu[CLASSES], of_cpu[CLASSES];
    int64_t places = 0;
    bool agree = true;
    for (int i = 0; i < CLASSES; i++)
        of_gpu[i] = of_cpu[i] = (sp_keys){.arena = arena};
    add_launch(arena, of_gpu, gpu);
    add_launch(arena, of_cpu, cpu);
    sp_keys both[CLASSES];
    int recorded[CLASSES];
    for (int i = 0; i < CLASSES; i++) {
        recorded[i] = of_gpu[i].count;
        both[i] = of_gpu[i];
    }
    add_launch(arena, both, cpu);
    for (int i = 0; i < CLASSES; i++) {
        if (both[i].count)
            printf("%.40s: %s: %d places, of which %d only on the GPU and %d only simulated\n",
                   gpu->kernel, names[i], both[i].count, both[i].count - of_cpu[i].count,
                   both[i].count - recorded[i]);
        agree &= both[i].count == recorded[i] && both[i].count == of_cpu[i].count;
        places += both[i].count;
    }
    return agree ? places : -1;
}

static const sp_recorded_launch *first_of(const sp_recording *recording, const char *kernel)
{
    for (int i = 0; i < recording->launch_count; i++)
        if (recording->launches[i].cluster_count && !strcmp(recording->launches[i].kernel, kernel))
            return &recording->launches[i];
    return NULL;
}

typedef struct {
    sp_arena *arena;
    char **paths;
    bool compared, differ;
} job;

static void run(void *data)
{
    job *j = data;
    sp_findings findings = {.arena = j->arena};
    const sp_recording *gpu = sp_recording_load(j->arena, &findings, j->paths[0]);
    const sp_recording *cpu = sp_recording_load(j->arena, &findings, j->paths[1]);
    if (!gpu || !cpu) {
        fprintf(stderr, "%s\n", findings.items[0].message);
        return;
    }
    for (const sp_recorded_launch *launch = gpu->launches;
         launch < gpu->launches + gpu->launch_count; launch++) {
        const sp_recorded_launch *simulated = first_of(cpu, launch->kernel);
        const int64_t places = simulated && launch == first_of(gpu, launch->kernel)
                                   ? compare(j->arena, launch, simulated)
                                   : 0;
        j->differ |= places < 0;
        j->compared |= places > 0;
    }
}

int main(int argc, char **argv)
{
    job j = {sp_arena_new(), argv + 1, false, false};
    const bool ran = argc == 3 && j.arena && sp_arena_try(j.arena, run, &j);
    if (j.arena)
        sp_arena_free(j.arena);
    return ran && j.compared && !j.differ ? 0 : 1;
}
