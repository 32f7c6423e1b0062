#include "judge/threads.h"

#include "base/arith.h"

/* The hardware counts at most 63 pending groups. */
enum { KEPT_GROUPS = 64 };

struct sp_commits {
    uint32_t count[SP_WARP_LANES];
    uint32_t times[KEPT_GROUPS][SP_WARP_LANES]; /* of each lane's last commits, in a ring */
    uint32_t done[SP_WARP_LANES];               /* of the last that the lane has waited for */
};

void sp_threads_start(sp_threads *threads, sp_allowance *memory, const sp_recorded_launch *launch,
                      unsigned endings, int spare_columns)
{
    int per_block = (int)sp_ceil_div(launch->threads, SP_WARP_LANES);
    int count = per_block * launch->cluster_blocks, columns = 0;
    *threads = (sp_threads){.warps = SP_SPEND(memory, sp_warp, count),
                            .warp_count = count,
                            .warps_per_block = per_block};
    for (int ending = 0; ending < SP_GROUP_ENDINGS; ending++) {
        bool needed = ending == SP_ENDS_AT_ONCE || endings & 1U << ending;
        threads->first_column[ending] = needed ? columns : -1;
        columns += needed ? count : 0;
    }
    threads->first_spare_column = columns;
    threads->clocks = (sp_clocks){.memory = memory, .columns = columns + spare_columns};
    sp_clock *start = sp_clock_new(&threads->clocks);
    start->users = count;
    for (int i = 0; i < count; i++) {
        int present = launch->threads - i % per_block * SP_WARP_LANES;
        threads->warps[i].views[0] = (sp_view){start, SP_ALL_LANES, i};
        threads->warps[i].view_count = 1;
        threads->warps[i].absent = present < SP_WARP_LANES ? SP_ALL_LANES << present : 0;
    }
}

/* Lanes that do not exist go along with the others, so that a last warp's column stays whole. */
static uint32_t with_absent(const sp_warp *warp, uint32_t lanes)
{
    return (lanes | warp->absent) == SP_ALL_LANES ? SP_ALL_LANES : lanes;
}

/* Adds the lanes' own accesses: their plain ones, and the groups that they have waited for. */
static void add_own_past(sp_threads *threads, int warp, uint32_t lanes, uint32_t time,
                         sp_clock **clock)
{
    const sp_warp *own = &threads->warps[warp];
    sp_clock_raise(&threads->clocks, clock, warp, with_absent(own, lanes), time);
    for (int ending = SP_ENDS_WITH_COPY_GROUP; ending < SP_GROUP_ENDINGS; ending++) {
        const sp_commits *commits = own->commits[ending];
        for (uint32_t left = commits ? lanes : 0; left;) {
            uint32_t done = commits->done[sp_first_lane(left)];
            uint32_t alike = sp_lanes_with(commits->done, left, done);
            sp_clock_raise(&threads->clocks, clock, threads->first_column[ending] + warp,
                           with_absent(own, alike), done);
            left &= ~alike;
        }
    }
}

void sp_release_until(sp_threads *threads, int warp, uint32_t lanes, uint32_t time,
                      sp_clock **clock)
{
    const sp_warp *own = &threads->warps[warp];
    for (int i = 0; i < own->view_count; i++) {
        if (own->views[i].lanes & lanes)
            sp_clock_join(&threads->clocks, clock, own->views[i].clock);
    }
    add_own_past(threads, warp, lanes, time, clock);
}

void sp_release(sp_threads *threads, int warp, uint32_t lanes, sp_clock **clock)
{
    sp_release_until(threads, warp, lanes, threads->now, clock);
}

void sp_release_all(sp_threads *threads, int first_warp, int count, sp_clock **clock)
{
    for (int warp = first_warp; warp < first_warp + count; warp++)
        sp_release(threads, warp, SP_ALL_LANES, clock);
}

/* Afterwards each view is all inside `lanes` or all outside. */
static void split_views(sp_warp *warp, uint32_t lanes)
{
    for (int i = 0, count = warp->view_count; i < count; i++) {
        sp_view *view = &warp->views[i];
        if (view->lanes & lanes && view->lanes & ~lanes) {
            view->clock->users++;
            warp->views[warp->view_count++] =
                (sp_view){view->clock, view->lanes & lanes, view->warp};
            view->lanes &= ~lanes;
        }
    }
}

/* Makes one view of all that have this clock. */
static void merge_views(sp_clocks *clocks, sp_warp *warp, const sp_clock *clock)
{
    sp_view *kept = NULL;
    for (int i = 0; i < warp->view_count; i++) {
        sp_view *view = &warp->views[i];
        if (view->clock != clock)
            continue;
        if (!kept) {
            kept = view;
            continue;
        }
        kept->lanes |= view->lanes;
        sp_clock_share(clocks, &view->clock, NULL);
        *view = warp->views[--warp->view_count];
        i--;
    }
}

static void take_in(sp_threads *threads, int warp, uint32_t lanes, sp_clock *clock, bool knows_more)
{
    sp_warp *own = &threads->warps[warp];
    sp_clocks *clocks = &threads->clocks;
    lanes = with_absent(own, lanes);
    split_views(own, lanes);
    for (int i = 0; i < own->view_count; i++) {
        sp_view *view = &own->views[i];
        if (!(view->lanes & lanes) || view->clock == clock)
            continue;
        if (knows_more || sp_clock_within(clocks, view->clock, clock))
            sp_clock_share(clocks, &view->clock, clock);
        else
            sp_clock_join(clocks, &view->clock, clock);
    }
    merge_views(clocks, own, clock);
}

void sp_acquire(sp_threads *threads, int warp, uint32_t lanes, sp_clock *clock)
{
    take_in(threads, warp, lanes, clock, false);
}

void sp_adopt(sp_threads *threads, int warp, uint32_t lanes, sp_clock *clock)
{
    take_in(threads, warp, lanes, clock, true);
}

void sp_meet(sp_threads *threads, int warp)
{
    sp_warp *own = &threads->warps[warp];
    sp_view *first = own->views;
    while (own->view_count > 1) {
        sp_view *last = &own->views[--own->view_count];
        sp_clock_join(&threads->clocks, &first->clock, last->clock);
        sp_clock_share(&threads->clocks, &last->clock, NULL);
    }
    first->lanes = SP_ALL_LANES;
    add_own_past(threads, warp, SP_ALL_LANES, threads->now, &first->clock);
}

void sp_commit_group(sp_threads *threads, int warp, uint32_t lanes, sp_ending ending)
{
    sp_commits **held = &threads->warps[warp].commits[ending];
    if (threads->first_column[ending] < 0)
        return;
    if (!*held)
        *held = SP_SPEND(threads->clocks.memory, sp_commits, 1);
    sp_commits *commits = *held;
    SP_EACH_LANE(lane, lanes)
    {
        commits->times[commits->count[lane]++ % KEPT_GROUPS][lane] = threads->now;
    }
}

void sp_wait_for_groups(sp_threads *threads, int warp, uint32_t lanes, sp_ending ending,
                        uint32_t pending)
{
    sp_commits *commits = threads->warps[warp].commits[ending];
    if (!commits || pending >= KEPT_GROUPS)
        return;
    SP_EACH_LANE(lane, lanes)
    {
        if (commits->count[lane] <= pending)
            continue;
        uint32_t time = commits->times[(commits->count[lane] - pending - 1) % KEPT_GROUPS][lane];
        if (time > commits->done[lane])
            commits->done[lane] = time;
    }
}

static bool knows_own(const sp_threads *threads, int warp, int lane, int column, uint32_t time)
{
    for (int ending = SP_ENDS_WITH_COPY_GROUP; ending < SP_GROUP_ENDINGS; ending++) {
        const sp_commits *commits = threads->warps[warp].commits[ending];
        if (commits && column == threads->first_column[ending] + warp)
            return commits->done[lane] >= time;
    }
    return column == warp;
}

uint32_t sp_unordered_lanes(const sp_threads *threads, const sp_view *view, int column,
                            uint32_t lanes, uint32_t time)
{
    uint32_t unknown = sp_clock_unknown(view->clock, column, lanes, time);
    bool one_lane = !(view->lanes & (view->lanes - 1));
    if (one_lane && unknown & view->lanes &&
        knows_own(threads, view->warp, sp_first_lane(view->lanes), column, time))
        return unknown & ~view->lanes;
    return unknown;
}
