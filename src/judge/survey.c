#include "judge/survey.h"

#include "base/arith.h"
#include "judge/wavefronts.h"

#include <string.h>

enum { LARGEST_GRANULE = 16 };

/* How far a thread has come in what may be a mark. */
typedef struct {
    int steps;
    uint32_t base;
    uint64_t digits;
    int sites[SP_MARK_LOADS];
} mark_in_progress;

typedef struct {
    sp_arena *scratch;
    sp_survey *out;
    sp_touches touches; /* these two start anew for each log */
    sp_wavefront_cache wavefronts;
    mark_in_progress *threads; /* of the cluster; NULL until a byte is loaded */
    /* For each site, 1 + the address of its first load of a single byte. Such loads count only at
     * the end, when it is known which sites are marks. */
    uint32_t *held_back;
    uint32_t address_bits; /* all addresses and sizes, or-ed together */
} surveyor;

int sp_find_mbarrier(const sp_survey *survey, uint32_t key)
{
    int low = 0, high = survey->mbarrier_count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (survey->mbarriers[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void note_mbarrier(sp_arena *arena, sp_survey *survey, const sp_event *event)
{
    uint32_t key = sp_mbarrier_key(event);
    int at = sp_find_mbarrier(survey, key), count = survey->mbarrier_count;
    if (at == count || survey->mbarriers[at].key != key) {
        if (count == SP_MAX_MBARRIERS) {
            survey->limit = "it uses more than 4,096 mbarriers";
            return;
        }
        (void)SP_PUSH(arena, survey->mbarriers, survey->mbarrier_count);
        memmove(&survey->mbarriers[at + 1], &survey->mbarriers[at],
                (size_t)(count - at) * sizeof *survey->mbarriers);
        survey->mbarriers[at] = (sp_found_mbarrier){key, false};
    }
    survey->mbarriers[at].ends_copies |= sp_ending_of(event) == SP_ENDS_WITH_MBARRIER;
    survey->has_mbarrier_waits |= event->kind == SP_EVENT_MBARRIER_WAIT;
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
static bool may_be_a_mark(surveyor *s, const sp_event *event, const sp_touch *touch)
{
    const sp_recorded_launch *launch = s->out->launch;
    if (event->kind != SP_EVENT_LOAD || touch->high - touch->low != 1 || touch->high > s->out->end)
        return false;
    int warps = (int)sp_ceil_div(launch->threads, SP_WARP_LANES);
    if (!s->threads)
        s->threads =
            SP_NEW(s->scratch, mark_in_progress, launch->cluster_blocks * warps * SP_WARP_LANES);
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

static void note_touch(surveyor *s, const sp_event *event, const sp_touch *touch)
{
    sp_survey *survey = s->out;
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
    survey->endings |= 1U << touch->ending;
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

static void note_event(sp_arena *arena, surveyor *s, const sp_event *event)
{
    sp_touches_of(event, &s->touches);
    if (!s->touches.count)
        return;
    sp_site_summary *site = &s->out->sites[event->site];
    site->kind = event->kind;
    site->bytes = s->touches.items->bytes;
    note_wavefronts(site, sp_count_wavefronts(&s->wavefronts, event));
    widen(site, s->touches.items->low, s->touches.items->high);
    if (may_be_a_mark(s, event, s->touches.items))
        return;
    for (int i = 0; i < s->touches.count; i++)
        note_touch(s, event, &s->touches.items[i]);
    if (sp_uses_mbarrier(event))
        note_mbarrier(arena, s->out, event);
}

static void count_held_back(surveyor *s)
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

const sp_survey *sp_survey_launch(sp_arena *arena, const sp_recorded_launch *launch)
{
    sp_survey *survey = SP_NEW(arena, sp_survey, 1);
    int64_t end = sp_max(launch->static_start + launch->static_bytes,
                         launch->dynamic_bytes ? launch->dynamic_start + launch->dynamic_bytes : 0);
    bool too_large = end > SP_MAX_TRACED_WINDOW;
    *survey = (sp_survey){.launch = launch,
                          .end = too_large ? 0 : (uint32_t)end,
                          .touched = SP_NEW(arena, unsigned char, too_large ? 0 : end),
                          .sites = SP_NEW(arena, sp_site_summary, launch->site_count),
                          .limit = too_large ? "it has more than 1 MiB of shared memory" : NULL};
    sp_arena *scratch = sp_arena_child(arena);
    surveyor s = {.scratch = scratch,
                  .out = survey,
                  .held_back = SP_NEW(scratch, uint32_t, launch->site_count),
                  .address_bits = LARGEST_GRANULE};
    for (int i = 0; !too_large && i < launch->cluster_count; i++) {
        sp_arena *own = sp_arena_child(scratch);
        sp_log_reader *reader = sp_log_open(own, &launch->clusters[i]);
        s.touches = (sp_touches){0};
        s.wavefronts = (sp_wavefront_cache){0};
        for (const sp_event *event; (event = sp_log_next(reader));)
            note_event(arena, &s, event);
        sp_arena_free(own);
    }
    count_held_back(&s);
    survey->granule = s.address_bits & -s.address_bits;
    sp_arena_free(scratch);
    return survey;
}

int64_t sp_touched_between(const sp_survey *survey, int64_t begin, int64_t end)
{
    int64_t count = 0;
    for (int64_t at = begin; at < end && at < survey->end; at++)
        count += survey->touched[at];
    return count;
}
