/* What each thread of a cluster knows to be over, and the two ways in which that spreads: a thread
 * releases what it knows into a clock, and another acquires the clock. The kinds of barrier are
 * built on this.
 *
 * A warp's asynchronous accesses have a column of their own, one for each kind of group. A thread
 * knows its own only up to the last group that it has waited for. */
#ifndef SP_JUDGE_THREADS_H
#define SP_JUDGE_THREADS_H

#include "judge/access.h"
#include "judge/clock.h"

/* Lanes of one warp that have one clock. Each lane also knows its own past, which the clock may
 * not hold. */
typedef struct {
    sp_clock *clock;
    uint32_t lanes;
    int warp; /* counted through the cluster */
} sp_view;

typedef struct sp_commits sp_commits;

typedef struct {
    sp_view views[SP_WARP_LANES];
    int view_count;
    uint32_t absent; /* the lanes past the end of the block */
    uint32_t exited;
    uint32_t met; /* when all its lanes last met, if its views have yet to learn of that; else 0 */
    bool ties_copies;                      /* it has used cp.async.mbarrier.arrive */
    sp_commits *commits[SP_GROUP_ENDINGS]; /* NULL until the first */
} sp_warp;

typedef struct {
    sp_clocks clocks;
    sp_warp *warps;
    int warp_count, warps_per_block;
    int first_column[SP_GROUP_ENDINGS]; /* of the warps' accesses that end so; -1 until needed */
    int first_fenced_column;            /* see proxy.h; -1 until needed */
    uint32_t now;
} sp_threads;

void sp_threads_start(sp_threads *threads, sp_allowance *memory, const sp_recorded_launch *launch);
/* The column of a warp's accesses that end at once or with a group. */
int sp_column_of(sp_threads *threads, int warp, sp_ending ending);

/* How many columns the clocks can come to have: two sets are those of proxy.h. */
static inline int sp_most_columns(const sp_threads *threads, int mbarriers)
{
    return (SP_GROUP_ENDINGS + 2) * threads->warp_count + mbarriers;
}

static inline int sp_warp_of(const sp_threads *threads, const sp_event *event)
{
    return event->block * threads->warps_per_block + event->warp;
}

/* Adds to *clock all that these lanes know, and their own accesses up to `time`. */
void sp_release_until(sp_threads *threads, int warp, uint32_t lanes, uint32_t time,
                      sp_clock **clock);
void sp_release(sp_threads *threads, int warp, uint32_t lanes, sp_clock **clock);
/* The same for every thread of `count` warps. */
void sp_release_all(sp_threads *threads, int first_warp, int count, sp_clock **clock);
void sp_acquire(sp_threads *threads, int warp, uint32_t lanes, sp_clock *clock);
/* Acquires a clock that the lanes have released into, and have learnt nothing since. */
void sp_adopt(sp_threads *threads, int warp, uint32_t lanes, sp_clock *clock);
/* Each of these lanes comes to know what any of them knew at `time`. */
void sp_meet(sp_threads *threads, int warp, uint32_t lanes, uint32_t time);

void sp_commit_group(sp_threads *threads, int warp, uint32_t lanes, sp_ending ending);
/* Until at most `pending` groups of each lane are under way. */
void sp_wait_for_groups(sp_threads *threads, int warp, uint32_t lanes, sp_ending ending,
                        uint32_t pending);
/* As if the lanes had waited for all so far, committed or not. */
void sp_end_group_now(sp_threads *threads, int warp, uint32_t lanes, sp_ending ending);
/* A wait for wgmma, whose groups belong to a whole warpgroup. */
void sp_wait_for_mma(sp_threads *threads, int warp, uint32_t pending);

/* The whole warp has waited for all its accesses that end so. */
void sp_wait_for_all(sp_threads *threads, int warp, sp_ending ending);
/* Adds the lanes' own accesses up to `time`: their plain ones, and the groups that they have waited
 * for. */
void sp_add_own_past(sp_threads *threads, int warp, uint32_t lanes, uint32_t time,
                     sp_clock **clock);

/* What one lane knows. */
static inline sp_view sp_view_of_lane(const sp_threads *threads, int warp, uint32_t lane)
{
    const sp_view *view = threads->warps[warp].views;
    while (!(view->lanes >> lane & 1))
        view++;
    return (sp_view){view->clock, 1U << lane, warp};
}

/* The lanes of an earlier access that may still be under way for some lane of the view.
 * `in_pipeline` is sp_is_in_pipeline() of the access that asks. */
uint32_t sp_unordered_lanes(const sp_threads *threads, const sp_view *view,
                            const sp_kept_access *earlier, bool in_pipeline);

#endif
