#include "judge/proxy.h"

/* Plain accesses and cp.async, in the order of their twins. */
static const sp_ending ordinary[] = {SP_ENDS_AT_ONCE, SP_ENDS_WITH_COPY_GROUP};

static void copy_column(sp_clocks *clocks, const sp_clock *source, int from, sp_clock **target,
                        int to)
{
    sp_clock_raise(clocks, target, to, SP_ALL_LANES, source->all[from]);
    for (uint32_t left = source->lanes[from] ? SP_ALL_LANES : 0; left;) {
        const uint32_t *times = source->lanes[from]->of;
        uint32_t time = times[sp_first_lane(left)], alike = sp_lanes_with(times, left, time);
        sp_clock_raise(clocks, target, to, alike, time);
        left &= ~alike;
    }
}

void sp_proxy_fence(sp_threads *threads, int warp, uint32_t lanes)
{
    sp_clocks *clocks = &threads->clocks;
    int count = threads->warp_count;
    if (threads->first_fenced_column < 0)
        threads->first_fenced_column = sp_clocks_widen(clocks, SP_COUNT(ordinary) * count);
    if (!lanes)
        return;
    /* The lanes keep only the twins: a fence does not order one lane after another. */
    sp_clock *known = sp_clock_new(clocks), *fenced = sp_clock_new(clocks);
    sp_release(threads, warp, lanes, &known);
    for (int i = 0; i < SP_COUNT(ordinary); i++) {
        int first = threads->first_column[ordinary[i]];
        for (int other = 0; first >= 0 && other < count; other++)
            copy_column(clocks, known, first + other, &fenced,
                        threads->first_fenced_column + i * count + other);
    }
    sp_acquire(threads, warp, lanes, fenced);
    sp_clock_share(clocks, &known, NULL);
    sp_clock_share(clocks, &fenced, NULL);
}

bool sp_is_fenced(const sp_threads *threads, const sp_clock *clock, int column, uint32_t lanes,
                  uint32_t time)
{
    for (int i = 0; i < SP_COUNT(ordinary); i++) {
        int first = threads->first_column[ordinary[i]], warp = column - first;
        if (first >= 0 && warp >= 0 && warp < threads->warp_count)
            return threads->first_fenced_column >= 0 &&
                   !sp_clock_unknown(clock,
                                     threads->first_fenced_column + i * threads->warp_count + warp,
                                     lanes, time);
    }
    return true;
}
