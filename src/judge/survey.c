#include "judge/survey.h"

#include "base/arith.h"
#include "base/keys.h"
#include "judge/wavefronts.h"
#include "recording/log.h"

#include <string.h>

enum { LARGEST_GRANULE = 16, NOTED_BITS = 12 };

/* How far a thread has come in what may be a mark. */
typedef struct {
    int steps;
    uint32_t base;
    uint64_t digits;
    int sites[SP_MARK_LOADS];
} mark_in_progress;

struct sp_surveyor {
    sp_arena *arena;
    sp_survey *out;
    sp_keys mbarriers;
    mark_in_progress *threads; /* of the cluster; NULL until a byte is loaded */
    /* For each site, 1 + the address of its first load of a single byte. Such loads count only at
     * the end, when it is known which sites are marks. */
    uint32_t *held_back;
    uint32_t address_bits; /* all addresses and sizes, or-ed together */
    /* Some accesses whose bytes are marked as touched already: a shape, a size and an address. */
    uint64_t noted[1 << NOTED_BITS];
};

static void note_mbarrier(sp_surveyor *s, const sp_event *event)
{
    sp_keys_add(&s->mbarriers, sp_mbarrier_key(event));
    s->out->mbarrier_count = s->mbarriers.count;
    if (s->mbarriers.count > SP_MAX_MBARRIERS)
        s->out->limit = "it uses more than 4,096 mbarriers";
}

static void finish_mark(sp_survey *survey, const mark_in_progress *thread)
{
    for (int step = 0; step < SP_MARK_LOADS; step++)
        survey->sites[thread->sites[step]].is_mark = true;
    sp_found_mark found = {{(uint32_t)thread->digits, (uint32_t)(thread->digits >> 32)},
                           thread->base};
    for (int i = 0; i < survey->mark_count; i++) {
        if (!memcmp(&survey->marks[i], &found, sizeof found))
            return;
    }
    if (survey->mark_count < SP_MAX_MARKS)
        survey->marks[survey->mark_count++] = found;
}

static void follow_mark(sp_survey *survey, mark_in_progress *thread, int site, uint32_t address)
{
    uint32_t byte = address - thread->base;
    bool goes_on =
        thread->steps < SP_MARK_PREAMBLE
            ? thread->steps && byte == (uint32_t)sp_mark_byte((sp_mark){0}, thread->steps)
            : byte < SP_MARK_BYTES;
    if (!goes_on) {
        thread->steps = 0;
        thread->base = address;
        thread->digits = 0;
    } else if (thread->steps >= SP_MARK_PREAMBLE) {
        thread->digits |= (uint64_t)byte << 4 * (thread->steps - SP_MARK_PREAMBLE);
    }
    thread->sites[thread->steps++] = site;
    if (thread->steps == SP_MARK_LOADS) {
        finish_mark(survey, thread);
        thread->steps = 0;
    }
}

/* True if the load is held back. */
static bool may_be_a_mark(sp_surveyor *s, const sp_event *event, const sp_touch *touch)
{
    const sp_recorded_launch *launch = s->out->launch;
    if (event->kind != SP_EVENT_LOAD || touch->high - touch->low != 1 || touch->high > s->out->end)
        return false;
    int warps = (int)sp_ceil_div(launch->threads, SP_WARP_LANES);
    if (!s->threads)
        s->threads =
            SP_NEW(s->arena, mark_in_progress, launch->cluster_blocks * warps * SP_WARP_LANES);
    int first = (event->block * warps + event->warp) * SP_WARP_LANES;
    SP_EACH_LANE(lane, event->lanes)
    {
        follow_mark(s->out, &s->threads[first + (int)lane], event->site, touch->low);
    }
    if (!s->held_back[event->site])
        s->held_back[event->site] = touch->high;
    return s->held_back[event->site] == touch->high;
}

/* With a constant size, each lane is one store. */
static inline void fill_lanes(unsigned char *restrict touched, const sp_touch *touch, size_t bytes)
{
    if (touch->lanes == SP_ALL_LANES) {
#pragma GCC unroll 8
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            memset(touched + touch->address[lane], 1, bytes);
        return;
    }
    SP_EACH_LANE(lane, touch->lanes)
    {
        memset(touched + touch->address[lane], 1, bytes);
    }
}

static void note_overrun(sp_survey *survey, const sp_event *event, const sp_touch *touch)
{
    sp_site_summary *site = &survey->sites[event->site];
    SP_EACH_LANE(lane, touch->lanes)
    {
        uint32_t begin = touch->address[lane], end = begin + touch->bytes;
        if (begin < survey->end)
            memset(survey->touched + begin, 1, (size_t)sp_min(end, survey->end) - begin);
        if (end > survey->end + site->overrun) {
            site->overrun = end - survey->end;
            site->overrunner = sp_witness_of(event, (int)lane, begin);
        }
    }
}

static void widen(sp_site_summary *site, uint32_t low, uint32_t high)
{
    site->low = site->high && site->low < low ? site->low : low;
    site->high = site->high > high ? site->high : high;
}

static void note_touch(sp_surveyor *s, const sp_event *event, const sp_touch *touch)
{
    sp_survey *survey = s->out;
    if (touch->shape && touch->high <= survey->end) {
        uint64_t key =
            (uint64_t)touch->shape->number << 48 | (uint64_t)touch->bytes << 24 | touch->low;
        uint64_t *noted = &s->noted[sp_mix(key) >> (64 - NOTED_BITS)];
        if (*noted == key)
            return;
        *noted = key;
    }
    if (touch->high > survey->end)
        note_overrun(survey, event, touch);
    else if (touch->bytes == 4)
        fill_lanes(survey->touched, touch, 4);
    else if (touch->bytes == 16)
        fill_lanes(survey->touched, touch, 16);
    else
        fill_lanes(survey->touched, touch, touch->bytes);
    /* The GPU refuses a lane's access that is not aligned to its size, so two addresses do. */
    s->address_bits |= touch->low | touch->high | touch->bytes;
}

static void note_wavefronts(sp_site_summary *site, sp_wavefront_count count)
{
    int excess = (int)sp_max(0, count.taken - count.ideal);
    site->runs += count.taken > 0;
    site->excess += excess;
    if (count.taken > site->worst) {
        site->worst = count.taken;
        site->ideal = count.ideal;
    }
}

void sp_survey_cluster(sp_surveyor *s)
{
    s->out->clusters++;
}

bool sp_survey_event(sp_surveyor *s, const sp_event *event, const sp_touches *touches)
{
    s->out->events++;
    if (event->kind == SP_EVENT_BARRIER_LEAVE && !event->count)
        s->out->sites[event->site].is_block_barrier = true;
    if (!touches->count || touches->items->in_tensor_memory || s->out->limit)
        return !s->out->limit;
    sp_site_summary *site = &s->out->sites[event->site];
    site->kind = event->kind;
    site->flags |= event->flags;
    site->bytes = touches->items->bytes;
    site->reads |= touches->items->reads;
    note_wavefronts(site, sp_count_wavefronts(touches->items->shape, event));
    widen(site, touches->items->low, touches->items->high);
    if (may_be_a_mark(s, event, touches->items))
        return true;
    for (int i = 0; i < touches->count; i++)
        note_touch(s, event, &touches->items[i]);
    if (touches->items[touches->count - 1].of_mbarrier)
        note_mbarrier(s, event);
    return !s->out->limit;
}

static void count_held_back(sp_surveyor *s)
{
    sp_survey *survey = s->out;
    for (int i = 0; i < survey->launch->site_count; i++) {
        if (survey->sites[i].is_mark) {
            survey->sites[i] = (sp_site_summary){.is_mark = true};
        } else if (s->held_back[i]) {
            survey->touched[s->held_back[i] - 1] = 1;
            s->address_bits |= 1;
        }
    }
}

sp_surveyor *sp_surveyor_new(sp_arena *arena, const sp_recorded_launch *launch)
{
    sp_surveyor *s = SP_NEW(arena, sp_surveyor, 1);
    uint32_t end = sp_window_end(launch);
    bool too_large = !end && (launch->static_bytes || launch->dynamic_bytes);
    s->arena = s->mbarriers.arena = arena;
    s->held_back = SP_NEW(arena, uint32_t, launch->site_count);
    s->address_bits = LARGEST_GRANULE;
    s->out = SP_NEW(arena, sp_survey, 1);
    *s->out = (sp_survey){.launch = launch,
                          .end = end,
                          .touched = SP_NEW(arena, unsigned char, end),
                          .sites = SP_NEW(arena, sp_site_summary, launch->site_count),
                          .limit = too_large ? "it has more than 1 MiB of shared memory" : NULL};
    return s;
}

const sp_survey *sp_survey_so_far(const sp_surveyor *s)
{
    return s->out;
}

const sp_survey *sp_finish_survey(sp_surveyor *s)
{
    count_held_back(s);
    s->out->granule = s->address_bits & -s->address_bits;
    s->out->end = (uint32_t)sp_min(s->out->end, sp_window_end(s->out->launch));
    return s->out;
}

const sp_survey *sp_survey_launch(sp_arena *arena, const sp_recorded_launch *launch)
{
    sp_surveyor *surveyor = sp_surveyor_new(arena, launch);
    sp_arena *scratch = sp_arena_child(arena);
    sp_touches *touches = sp_touches_new(scratch, launch);
    for (int i = 0; i < launch->cluster_count; i++) {
        sp_arena *own = sp_arena_child(scratch);
        sp_survey_cluster(surveyor);
        sp_log_reader *reader = sp_log_open(own, &launch->clusters[i]);
        for (const sp_event *event; (event = sp_log_next(reader));) {
            sp_touches_of(event, touches);
            sp_survey_event(surveyor, event, touches);
        }
        sp_arena_free(own);
    }
    sp_arena_free(scratch);
    return sp_finish_survey(surveyor);
}

int64_t sp_touched_between(const sp_survey *survey, int64_t begin, int64_t end)
{
    int64_t count = 0;
    for (int64_t at = begin; at < end && at < survey->end; at++)
        count += survey->touched[at];
    return count;
}
