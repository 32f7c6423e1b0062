/* Threads that wait at barriers are plainly stuck. Those that spin are stuck if, with memory
 * unchanged, all their registers come back to an earlier state. A wait on an mbarrier or a shared
 * flag may count its tries or read the clock, so there it is enough that nothing else has happened
 * for very long. */
#include "sim/launch/hang.h"

#include "sim/machine/faults.h"
#include "sim/machine/mbarrier.h"

#include <string.h>

/* States are compared in the rounds between the first two, as that is slow. */
enum { FIRST_COMPARED = 16, LAST_COMPARED = 48, HOPELESS_WAITS = 4096 };

static uint64_t hash_words(uint64_t hash, const void *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)start + at, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}

static uint64_t hash_warp(uint64_t hash, const sp_sim_warp *warp)
{
    warp->run->work += warp->registers.count + warp->local.count;
    hash = hash_words(hash + warp->long_turns, warp->ready,
                      (size_t)warp->ready_count * sizeof *warp->ready);
    hash = hash_words(hash + 1, warp->dozing, (size_t)warp->dozing_count * sizeof *warp->dozing);
    hash = hash_words(hash, warp->depth, sizeof warp->depth);
    for (int depth = 0; depth < warp->call_room; depth++)
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            hash = hash * 31 +
                   (depth < warp->depth[lane] ? (uint64_t)warp->calls[depth][lane].op->segment : 0);
    hash = hash_words(hash, warp->local.lanes, warp->local.count * sizeof *warp->local.lanes);
    return hash_words(hash, warp->registers.lanes,
                      warp->registers.count * sizeof *warp->registers.lanes);
}

bool sp_are_stuck(sp_hang_watch *watch, sp_sim_cluster *const *clusters, int count)
{
    const sp_sim_run *run = clusters[0]->run;
    const bool compares = ++watch->rounds >= FIRST_COMPARED && watch->rounds <= LAST_COMPARED;
    unsigned idling = 0;
    uint64_t state = 0;
    bool any_can_run = false;
    for (int c = 0; c < count; c++) {
        idling |= clusters[c]->idling & ~(unsigned)SP_POLLED_MADE_UP;
        for (int i = 0; i < run->launch->cluster_blocks * run->warps_per_block; i++) {
            const sp_sim_warp *warp =
                &clusters[c]->blocks[i / run->warps_per_block].warps[i % run->warps_per_block];
            if (!warp->ready_count && !warp->dozing_count)
                continue;
            any_can_run = true;
            state = compares ? hash_warp(state + (uint64_t)i, warp) : 0;
        }
    }
    const bool only_waits =
        idling && !(idling & ~(unsigned)(SP_POLLED_MBARRIER | SP_POLLED_SHARED));
    watch->waiting_rounds = only_waits ? watch->waiting_rounds + 1 : 0;
    if (watch->rounds == FIRST_COMPARED)
        watch->state = state;
    return !any_can_run || watch->waiting_rounds == HOPELESS_WAITS ||
           (compares && watch->rounds > FIRST_COMPARED && state == watch->state);
}

/* Threads that wait at one place for one thing. */
typedef struct {
    sp_fault_access first;
    const char *what, *cure;
    const sp_mbarrier *mbarrier;
    int threads;
} crowd;

typedef struct {
    sp_sim_run *run;
    crowd crowds[SP_MAX_SHOWN_ACCESSES];
    int count, other_threads;
    int threads, looping_threads;
    sp_marks causes;
    const sp_sim_op *global_poll;
} census;

static crowd *add_waiters(census *c, const sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                          const char *operation, const char *what, const char *cure)
{
    crowd *found = c->crowds;
    c->threads += sp_lane_count(lanes);
    c->causes = sp_join_marks(c->causes, sp_causes(warp, lanes, (sp_marks){0}));
    while (found < c->crowds + c->count &&
           (found->first.site != op->site || strcmp(found->what, what) != 0))
        found++;
    if (found == c->crowds + SP_MAX_SHOWN_ACCESSES) {
        c->other_threads += sp_lane_count(lanes);
        return NULL;
    }
    if (found == c->crowds + c->count)
        c->crowds[c->count++] =
            (crowd){sp_access_by(warp, op, (uint32_t)sp_first_lane(lanes), operation, false), what,
                    cure, NULL, 0};
    found->threads += sp_lane_count(lanes);
    return found;
}

static void add_waiting_group(census *c, const sp_sim_warp *warp, const sp_waiting_group *group)
{
    sp_arena *keep = c->run->keep;
    const sp_sim_cluster *cluster = warp->cluster;
    if (group->kind == SP_AT_MEETING) {
        add_waiters(c, warp, group->op, group->lanes, "warp sync",
                    sp_format(keep, "for the other lanes of the mask 0x%08x", group->what),
                    "make every lane of the mask come to this instruction, with the same mask");
    } else if (group->kind == SP_AT_CLUSTER_BARRIER) {
        add_waiters(c, warp, group->op, group->lanes, "cluster barrier",
                    sp_format(keep,
                              "for the cluster's barrier, where %d of %d threads have arrived",
                              cluster->arrived_threads, cluster->live_threads),
                    "make every thread of the cluster arrive once before each wait");
    } else if (group->kind == SP_AT_WGMMA_WAIT) {
        add_waiters(c, warp, group->op, group->lanes, "wgmma wait",
                    "for a group that another warp of the warpgroup has not committed",
                    "make all four warps of the warpgroup run each wgmma");
    } else if (group->kind == SP_AT_TENSOR_ALLOC) {
        add_waiters(c, warp, group->op, group->lanes, "tcgen05.alloc",
                    sp_format(keep, "for %u free columns of tensor memory", group->what),
                    "allocate from one warp, and at most 512 columns in all");
    } else if (group->kind == SP_AT_PEER) {
        add_waiters(c, warp, group->op, group->lanes, "tcgen05",
                    "for a warp of the pair's other block to do the same",
                    "allocate and free from one warp of each block, between the same barriers");
    } else {
        const sp_named_barrier *barrier = &warp->block->barriers[group->what];
        const uint32_t all = (uint32_t)warp->block->live_warps * SP_WARP_LANES;
        add_waiters(c, warp, group->op, group->lanes, "barrier",
                    sp_format(keep, "for barrier %u, where %u of %u threads have arrived",
                              group->what, barrier->arrived,
                              barrier->expected ? barrier->expected : all),
                    "make whole warps reach the same barrier, and as many threads as it counts");
    }
}

static void add_mbarrier_wait(census *c, const sp_sim_warp *warp, const sp_poll *poll)
{
    const uint32_t offset = (uint32_t)poll->addresses % SP_MAX_WINDOW;
    const sp_mbarrier *mbarrier =
        sp_mbarrier_at(&warp->cluster->blocks[poll->addresses >> SP_RANK_SHIFT], offset);
    sp_text what = {.arena = c->run->keep};
    const char *cure = "check the count of its init, who arrives, and the parity of the wait";
    sp_text_printf(&what, "for %s", sp_mbarrier_name(c->run, offset));
    if (mbarrier) {
        const int64_t missing = mbarrier->bytes_expected - mbarrier->bytes_come;
        sp_text_printf(&what, ", whose phase %u has %s of %s", mbarrier->phase,
                       sp_commas(mbarrier->expected - mbarrier->pending).text,
                       sp_counted(what.arena, mbarrier->expected, "arrival"));
        if (missing) {
            sp_text_printf(&what, " and %s too %s (%s came, and %s were expected)",
                           sp_counted(what.arena, missing < 0 ? -missing : missing, "byte"),
                           missing < 0 ? "many" : "few", sp_commas(mbarrier->bytes_come).text,
                           sp_commas(mbarrier->bytes_expected).text);
            cure = "make the bytes of expect_tx agree with those of the copies";
        }
    }
    crowd *added =
        add_waiters(c, warp, poll->op, poll->lanes, "mbarrier wait", sp_text_string(&what), cure);
    if (added)
        added->mbarrier = mbarrier;
}

static void add_warp(census *c, const sp_sim_warp *warp)
{
    uint32_t looping = warp->live;
    for (int i = 0; i < warp->waiting_count; i++) {
        add_waiting_group(c, warp, &warp->waiting[i]);
        looping &= ~warp->waiting[i].lanes;
    }
    for (const sp_poll *poll = warp->polls; poll < warp->polls + SP_POLL_SLOTS; poll++) {
        if (!poll->polled || poll->changes != c->run->changes || poll->lanes & ~looping)
            continue;
        looping &= ~poll->lanes;
        if (poll->polled == SP_POLLED_MBARRIER) {
            add_mbarrier_wait(c, warp, poll);
        } else if (poll->polled == SP_POLLED_GLOBAL) {
            c->global_poll = poll->op;
        } else {
            add_waiters(c, warp, poll->op, poll->lanes, "load", "for a flag that nothing changes",
                        "make sure that another thread stores the awaited value, and is not itself "
                        "waiting for this one");
            c->causes = sp_join_marks(c->causes, sp_join_marks(warp->cluster->doubted_writes,
                                                               warp->cluster->doubted_updates));
        }
    }
    for (int i = 0; i < warp->ready_count + warp->dozing_count; i++) {
        const sp_lane_group group =
            i < warp->ready_count ? warp->ready[i] : warp->dozing[i - warp->ready_count];
        const sp_sim_op *op = c->run->program->segments[group.segment].first;
        while (op->site < 0)
            op++;
        c->looping_threads += sp_lane_count(group.lanes & looping);
        if (group.lanes & looping)
            add_waiters(c, warp, op, group.lanes & looping, "loop",
                        "in a loop that changes nothing",
                        "if the loop waits for a flag, read that with an atomic or volatile load");
    }
}

/* A count of bytes that is wrong is the cause of the other waits, so it comes first. */
static void put_cause_first(census *c)
{
    for (int i = 0; i < c->count; i++) {
        const crowd cause = c->crowds[i];
        if (cause.mbarrier && cause.mbarrier->bytes_come != cause.mbarrier->bytes_expected) {
            c->crowds[i] = c->crowds[0];
            c->crowds[0] = cause;
            return;
        }
    }
}

static void add_hang(census *c)
{
    sp_sim_run *run = c->run;
    put_cause_first(c);
    const sp_mbarrier *mbarrier = c->crowds[0].mbarrier;
    const sp_shared_array *array = mbarrier ? sp_array_holding(run, mbarrier->address) : NULL;
    sp_fault *fault = sp_begin_fault(run, SP_HANG, SP_ERROR, c->causes, array ? array->name : NULL,
                                     c->crowds[0].first);
    sp_text waits = {.arena = run->keep};
    if (!fault)
        return;
    for (int i = 0; i < c->count; i++) {
        const crowd *waiters = &c->crowds[i];
        sp_add_fault_access(fault, waiters->first);
        sp_text_printf(&waits, "%s%s wait%s at %s %s", i ? "; " : "",
                       sp_counted(run->keep, waiters->threads, "thread"),
                       waiters->threads == 1 ? "s" : "", sp_where_is(run, waiters->first.site),
                       waiters->what);
    }
    if (c->other_threads)
        sp_text_printf(&waits, "; and %d more elsewhere", c->other_threads);
    sp_describe_fault(run, fault, c->crowds[0].cure, "no thread can go on: %s", waits.data);
}

void sp_report_hang(sp_sim_cluster *cluster)
{
    sp_sim_run *run = cluster->run;
    census c = {.run = run, .causes = cluster->doubted_syncs};
    for (int rank = 0; rank < run->launch->cluster_blocks; rank++)
        for (int w = 0; w < run->warps_per_block; w++)
            add_warp(&c, &cluster->blocks[rank].warps[w]);
    run->only_looped = c.looping_threads == c.threads;
    if (c.global_poll)
        sp_stop_run(
            run, c.global_poll,
            "threads wait at %s for a value in global memory that no block which ran has "
            "stored%s",
            sp_where_is(run, c.global_poll->site),
            run->request->device_memory ? "" : "; simulate the program, which fills that memory");
    /* An arrival that went astray is the fault, and is reported already. */
    if (c.count && !cluster->dropped_signal)
        add_hang(&c);
    sp_stop_run(run, NULL, "the threads of a block could not go on, so the rest did not run");
}
