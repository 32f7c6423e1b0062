/* Vector clocks. Time is an event's number in its log, from 1. A clock has a column for each warp,
 * and says for each lane up to which time that lane's accesses are known to be over.
 *
 * The lanes of a warp nearly always agree, so a column is one number unless they do not. Threads
 * that have just met share one clock, which is copied when one of them changes it: that is why the
 * calls that change a clock take the address of its pointer. */
#ifndef SP_JUDGE_CLOCK_H
#define SP_JUDGE_CLOCK_H

#include "base/warp.h"
#include "judge/allowance.h"

typedef union sp_lane_times {
    uint32_t of[SP_WARP_LANES];
    union sp_lane_times *next_free;
} sp_lane_times;

typedef struct sp_clock {
    int users;
    int split_count;       /* of the columns that have `lanes` */
    uint32_t *all;         /* for each column, what holds for all of its lanes */
    sp_lane_times **lanes; /* for each column; NULL unless some lane is later than `all` */
    /* No other clock has had this number. A clock only learns, so what held for the number holds.
     */
    uint64_t number;
    struct sp_clock *next_free, *next_made;
} sp_clock;

/* Where clocks of one width come from. Start with {.memory = memory}. */
typedef struct {
    sp_allowance *memory;
    int columns, capacity;
    uint64_t last_number;
    sp_clock *free_clocks, *made_clocks;
    sp_lane_times *free_lanes;
} sp_clocks;

/* Adds columns to every clock, of which none knows anything. Gives the first. */
int sp_clocks_widen(sp_clocks *clocks, int count);
/* One that knows nothing, with one user. */
sp_clock *sp_clock_new(sp_clocks *clocks);
/* Makes *holder, which may be NULL, a user of `clock`, which may be NULL too. */
void sp_clock_share(sp_clocks *clocks, sp_clock **holder, sp_clock *clock);
void sp_clock_raise(sp_clocks *clocks, sp_clock **clock, int column, uint32_t lanes, uint32_t time);
/* *clock comes to know all that `other` knows. */
void sp_clock_join(sp_clocks *clocks, sp_clock **clock, const sp_clock *other);
/* The same where either may be NULL, which knows nothing. */
void sp_clock_gather(sp_clocks *clocks, sp_clock **clock, sp_clock *other);
/* Whether `other` knows all that `clock` knows. */
bool sp_clock_within(const sp_clocks *clocks, const sp_clock *clock, const sp_clock *other);

/* Those of the lanes whose accesses at `time` are not known to be over. */
static inline uint32_t sp_clock_unknown(const sp_clock *clock, int column, uint32_t lanes,
                                        uint32_t time)
{
    if (clock->all[column] >= time)
        return 0;
    const sp_lane_times *split = clock->lanes[column];
    if (split) {
        SP_EACH_LANE(lane, lanes)
        {
            if (split->of[lane] >= time)
                lanes &= ~(1U << lane);
        }
    }
    return lanes;
}

#endif
