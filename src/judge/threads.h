/* What each thread of a cluster knows to be over, and the two ways in which that spreads: a thread
 * releases what it knows into a clock, and another acquires the clock. The kinds of barrier are
 * built on this.
 *
 * An asynchronous access is made by a stand-in for its thread, with a column of its own. A thread
 * knows its stand-in's accesses only up to the last group that it has waited for. */
#ifndef SP_JUDGE_THREADS_H
#define SP_JUDGE_THREADS_H

#include "judge/clock.h"
#include "judge/touch.h"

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
    uint32_t absent;                       /* the lanes past the end of the block */
    sp_commits *commits[SP_GROUP_ENDINGS]; /* NULL until the first */
} sp_warp;

typedef struct {
    sp_clocks clocks;
    sp_warp *warps;
    int warp_count, warps_per_block;
    int first_column[SP_GROUP_ENDINGS]; /* of the warps, or their stand-ins; -1 if there are none */
    int first_spare_column;
    uint32_t now;
} sp_threads;

/* `endings` has 1 << sp_ending for each kind of stand-in that is needed. */
void sp_threads_start(sp_threads *threads, sp_allowance *memory, const sp_recorded_launch *launch,
                      unsigned endings, int spare_columns);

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
/* All lanes come to know what any knows. */
void sp_meet(sp_threads *threads, int warp);

void sp_commit_group(sp_threads *threads, int warp, uint32_t lanes, sp_ending ending);
/* Until at most `pending` groups of each lane are under way. */
void sp_wait_for_groups(sp_threads *threads, int warp, uint32_t lanes, sp_ending ending,
                        uint32_t pending);

/* Those of `lanes` in `column` whose access at `time` some lane of the view does not know. */
uint32_t sp_unordered_lanes(const sp_threads *threads, const sp_view *view, int column,
                            uint32_t lanes, uint32_t time);

#endif
