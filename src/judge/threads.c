#include "judge/threads.h"

#include "base/arith.h"

/* The hardware counts at most 63 pending groups. */
enum { KEPT_GROUPS = 64 };

struct sp_commits {
    uint32_t count[SP_WARP_LANES];
    uint32_t times[KEPT_GROUPS][SP_WARP_LANES]; /* of each lane's last commits, in a ring */
    uint32_t done[SP_WARP_LANES];               /* of the last that the lane has waited for */
};

void sp_threads_start(sp_threads *threads, sp_allowance *memory, const sp_recorded_launch *launch)
{
    int per_block = (int)sp_ceil_div(launch->threads, SP_WARP_LANES);
    int count = per_block * launch->cluster_blocks;
    *threads = (sp_threads){.clocks = {.memory = memory},
                            .warps = SP_SPEND(memory, sp_warp, count),
                            .warp_count = count,
                            .warps_per_block = per_block,
                            .first_fenced_column = -1};
    for (int ending = 0; ending < SP_GROUP_ENDINGS; ending++)
        threads->first_column[ending] = -1;
    sp_column_of(threads, 0, SP_ENDS_AT_ONCE);
    sp_clock *start = sp_clock_new(&threads->clocks);
    start->users = count;
    for (int i = 0; i < count; i++) {
        int present = launch->threads - i % per_block * SP_WARP_LANES;
        threads->warps[i].views[0] = (sp_view){start, SP_ALL_LANES, i};
        threads->warps[i].view_count = 1;
        threads->warps[i].absent = present < SP_WARP_LANES ? SP_ALL_LANES << present : 0;
    }
}

int sp_column_of(sp_threads *threads, int warp, sp_ending ending)
{
    if (threads->first_column[ending] < 0)
        threads->first_column[ending] = sp_clocks_widen(&threads->clocks, threads->warp_count);
    return threads->first_column[ending] + warp;
}

/* Lanes that do not exist go along with the others, so that a last warp's column stays whole. */
static uint32_t with_absent(const sp_warp *warp, uint32_t lanes)
{
    return (lanes | warp->absent) == SP_ALL_LANES ? SP_ALL_LANES : lanes;
}

void sp_add_own_past(sp_threads *threads, int warp, uint32_t lanes, uint32_t time, sp_clock **clock)
{
    const sp_warp *own = &threads->warps[warp];
    sp_clock_raise(&threads->clocks, clock, warp, with_absent(own, lanes), time);
    for (int ending = SP_ENDS_WITH_COPY_GROUP; ending <= SP_ENDS_WITH_BULK_GROUP; ending++) {
        const sp_commits *commits = own->commits[ending];
        for (uint32_t left = commits && threads->first_column[ending] >= 0 ? lanes : 0; left;) {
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
    sp_add_own_past(threads, warp, lanes, time, clock);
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

void sp_meet(sp_threads *threads, int warp, uint32_t lanes, uint32_t time)
{
    sp_warp *own = &threads->warps[warp];
    if (with_absent(own, lanes) != SP_ALL_LANES) {
        sp_clock *met = sp_clock_new(&threads->clocks);
        sp_release_until(threads, warp, lanes, time, &met);
        sp_adopt(threads, warp, lanes, met);
        sp_clock_share(&threads->clocks, &met, NULL);
        return;
    }
    sp_view *first = own->views;
    while (own->view_count > 1) {
        sp_view *last = &own->views[--own->view_count];
        sp_clock_join(&threads->clocks, &first->clock, last->clock);
        sp_clock_share(&threads->clocks, &last->clock, NULL);
    }
    first->lanes = SP_ALL_LANES;
    sp_add_own_past(threads, warp, SP_ALL_LANES, time, &first->clock);
}

static sp_commits *commits_of(sp_threads *threads, int warp, sp_ending ending)
{
    sp_commits **held = &threads->warps[warp].commits[ending];
    if (!*held)
        *held = SP_SPEND(threads->clocks.memory, sp_commits, 1);
    return *held;
}

/* Whether all lanes are meant, and have closed as many groups. Then a loop over them is simple. */
static bool go_together(const sp_commits *commits, uint32_t lanes)
{
    return lanes == SP_ALL_LANES &&
           sp_lanes_with(commits->count, lanes, commits->count[0]) == lanes;
}

void sp_commit_group(sp_threads *threads, int warp, uint32_t lanes, sp_ending ending)
{
    sp_commits *commits = commits_of(threads, warp, ending);
    uint32_t now = threads->now, count = commits->count[0];
    if (go_together(commits, lanes)) {
        for (int lane = 0; lane < SP_WARP_LANES; lane++) {
            commits->times[count % KEPT_GROUPS][lane] = now;
            commits->count[lane] = count + 1;
        }
        return;
    }
    SP_EACH_LANE(lane, lanes)
    {
        commits->times[commits->count[lane]++ % KEPT_GROUPS][lane] = now;
    }
}

void sp_end_group_now(sp_threads *threads, int warp, uint32_t lanes, sp_ending ending)
{
    sp_commits *commits = commits_of(threads, warp, ending);
    SP_EACH_LANE(lane, lanes)
    {
        commits->done[lane] = threads->now;
    }
}

void sp_wait_for_groups(sp_threads *threads, int warp, uint32_t lanes, sp_ending ending,
                        uint32_t pending)
{
    sp_commits *commits = threads->warps[warp].commits[ending];
    if (!commits || pending >= KEPT_GROUPS)
        return;
    if (go_together(commits, lanes) && commits->count[0] > pending) {
        uint32_t group = (commits->count[0] - pending - 1) % KEPT_GROUPS;
        for (int lane = 0; lane < SP_WARP_LANES; lane++) {
            uint32_t time = commits->times[group][lane];
            commits->done[lane] = time > commits->done[lane] ? time : commits->done[lane];
        }
        return;
    }
    SP_EACH_LANE(lane, lanes)
    {
        if (commits->count[lane] <= pending)
            continue;
        uint32_t time = commits->times[(commits->count[lane] - pending - 1) % KEPT_GROUPS][lane];
        if (time > commits->done[lane])
            commits->done[lane] = time;
    }
}

/* The four warps run each wgmma together, so one that has waited for a group speaks for all.
 * Another may not have come to its commit yet. */
void sp_wait_for_mma(sp_threads *threads, int warp, uint32_t pending)
{
    sp_warp *own = &threads->warps[warp];
    const sp_commits *commits = own->commits[SP_ENDS_WITH_MMA_GROUP];
    if (!commits || commits->count[0] <= pending || pending >= KEPT_GROUPS)
        return;
    uint32_t ended = commits->count[0] - pending;
    int in_block = warp % threads->warps_per_block, first = warp - in_block % SP_WARPGROUP_WARPS;
    int end = (int)sp_min(first + SP_WARPGROUP_WARPS, warp - in_block + threads->warps_per_block);
    for (int other = first; other < end; other++) {
        commits = threads->warps[other].commits[SP_ENDS_WITH_MMA_GROUP];
        uint32_t count = commits ? commits->count[0] : 0;
        if (count >= ended + KEPT_GROUPS)
            continue;
        uint32_t time =
            !commits || count < ended ? threads->now : commits->times[(ended - 1) % KEPT_GROUPS][0];
        int column = sp_column_of(threads, other, SP_ENDS_WITH_MMA_GROUP);
        for (int i = 0; i < own->view_count; i++)
            sp_clock_raise(&threads->clocks, &own->views[i].clock, column, SP_ALL_LANES, time);
    }
}

void sp_wait_for_all(sp_threads *threads, int warp, sp_ending ending)
{
    sp_warp *own = &threads->warps[warp];
    int column = sp_column_of(threads, warp, ending);
    for (int i = 0; i < own->view_count; i++)
        sp_clock_raise(&threads->clocks, &own->views[i].clock, column, SP_ALL_LANES, threads->now);
}

static bool knows_own(const sp_threads *threads, int warp, int lane, int column, uint32_t time)
{
    for (int ending = SP_ENDS_WITH_COPY_GROUP; ending <= SP_ENDS_WITH_BULK_GROUP; ending++) {
        const sp_commits *commits = threads->warps[warp].commits[ending];
        if (commits && threads->first_column[ending] >= 0 &&
            column == threads->first_column[ending] + warp)
            return commits->done[lane] >= time;
    }
    return column == warp;
}

/* The end of a group of wgmma also frees what its warp had read before, such as A or its sparsity.
 */
static bool is_freed_by_mma(const sp_threads *threads, const sp_clock *clock,
                            const sp_kept_access *access)
{
    int first = threads->first_column[SP_ENDS_WITH_MMA_GROUP];
    return first >= 0 && access->column == access->warp && sp_only_reads(access->kind) &&
           clock->all[first + access->warp] > access->time;
}

uint32_t sp_unordered_lanes(const sp_threads *threads, const sp_view *view,
                            const sp_kept_access *earlier, bool in_pipeline)
{
    int column = in_pipeline && sp_is_in_pipeline(earlier->kind) ? earlier->warp : earlier->column;
    uint32_t unknown = sp_clock_unknown(view->clock, column, earlier->lanes, earlier->time);
    if (!unknown || is_freed_by_mma(threads, view->clock, earlier))
        return 0;
    bool one_lane = !(view->lanes & (view->lanes - 1));
    if (one_lane && unknown & view->lanes &&
        knows_own(threads, view->warp, sp_first_lane(view->lanes), column, earlier->time))
        return unknown & ~view->lanes;
    return unknown;
}
