#include "judge/fences.h"

typedef struct {
    sp_clock *fenced[SP_DISTANCES], *observed[SP_DISTANCES]; /* each may be NULL */
    uint32_t last_init;
} lane_state;

struct sp_fences {
    sp_threads *threads;
    lane_state **warps; /* each NULL until it is needed */
};

sp_fences *sp_fences_new(sp_threads *threads)
{
    sp_fences *fences = SP_SPEND(threads->clocks.memory, sp_fences, 1);
    fences->threads = threads;
    fences->warps = SP_SPEND(threads->clocks.memory, lane_state *, threads->warp_count);
    return fences;
}

static lane_state *state_of(sp_fences *fences, int warp, uint32_t lane)
{
    if (!fences->warps[warp])
        fences->warps[warp] = SP_SPEND(fences->threads->clocks.memory, lane_state, SP_WARP_LANES);
    return &fences->warps[warp][lane];
}

static void acquire_observed(sp_fences *fences, int warp, uint32_t lane, int distance)
{
    sp_clock **observed = &state_of(fences, warp, lane)->observed[distance];
    if (*observed)
        sp_acquire(fences->threads, warp, 1U << lane, *observed);
    sp_clock_share(&fences->threads->clocks, observed, NULL);
}

void sp_fences_step(sp_fences *fences, const sp_event *fence)
{
    sp_threads *threads = fences->threads;
    int warp = sp_warp_of(threads, fence);
    int distances = fence->scope == SP_SCOPE_BLOCK ? 1 : SP_DISTANCES;
    SP_EACH_LANE(lane, fence->lanes)
    {
        for (int distance = 0; fence->flags & SP_ACQUIRES && distance < distances; distance++)
            acquire_observed(fences, warp, lane, distance);
        if (!(fence->flags & SP_RELEASES))
            continue;
        uint32_t until =
            fence->flags & SP_RELAXED ? state_of(fences, warp, lane)->last_init : threads->now;
        sp_clock *known = NULL;
        if (until) {
            known = sp_clock_new(&threads->clocks);
            sp_release_until(threads, warp, 1U << lane, until, &known);
        } else {
            /* Most threads initialise nothing, and can share the clock of their warp. */
            sp_clock_share(&threads->clocks, &known, sp_view_of_lane(threads, warp, lane).clock);
        }
        for (int distance = 0; distance < distances; distance++) {
            sp_clock **fenced = &state_of(fences, warp, lane)->fenced[distance];
            bool adds = fence->flags & SP_RELAXED && *fenced && *fenced != known &&
                        !sp_clock_within(&threads->clocks, *fenced, known);
            (adds ? sp_clock_gather : sp_clock_share)(&threads->clocks, fenced, known);
        }
        sp_clock_share(&threads->clocks, &known, NULL);
    }
}

void sp_note_mbarrier_init(sp_fences *fences, const sp_event *init)
{
    SP_EACH_LANE(lane, init->lanes)
    {
        state_of(fences, sp_warp_of(fences->threads, init), lane)->last_init = fences->threads->now;
    }
}

sp_clock *sp_fenced(const sp_fences *fences, int warp, uint32_t lane, sp_distance distance)
{
    return fences->warps[warp] ? fences->warps[warp][lane].fenced[distance] : NULL;
}

void sp_observe(sp_fences *fences, int warp, uint32_t lane, sp_distance distance, sp_clock *clock)
{
    sp_clock_gather(&fences->threads->clocks, &state_of(fences, warp, lane)->observed[distance],
                    clock);
}

void sp_publish_fenced(sp_fences *fences, const sp_event *signal, sp_distance distance,
                       sp_clock **clock)
{
    int warp = sp_warp_of(fences->threads, signal);
    SP_EACH_LANE(lane, signal->lanes)
    {
        sp_clock_gather(&fences->threads->clocks, clock, sp_fenced(fences, warp, lane, distance));
    }
}

/* Sound libraries arrive at another block's mbarrier with the scope of their own, so the distance
 * of such an arrival or wait is not held against it. */
void sp_publish(sp_fences *fences, const sp_event *arrival, sp_clock **clock)
{
    if (arrival->flags & SP_RELAXED)
        sp_publish_fenced(fences, arrival,
                          arrival->kind == SP_EVENT_CLUSTER_ARRIVE ? SP_OTHER_BLOCK : SP_SAME_BLOCK,
                          clock);
    else
        sp_release(fences->threads, sp_warp_of(fences->threads, arrival), arrival->lanes, clock);
}

void sp_take_in(sp_fences *fences, const sp_event *wait, uint32_t lanes, sp_clock *clock)
{
    int warp = sp_warp_of(fences->threads, wait);
    if (!(wait->flags & SP_RELAXED)) {
        sp_acquire(fences->threads, warp, lanes, clock);
        return;
    }
    SP_EACH_LANE(lane, lanes)
    {
        sp_observe(fences, warp, lane, SP_SAME_BLOCK, clock);
    }
}
