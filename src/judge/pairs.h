/* Pairs of accesses that show a fault, or may. One is kept for each two source lines: the worst. */
#ifndef SP_JUDGE_PAIRS_H
#define SP_JUDGE_PAIRS_H

#include "base/keys.h"
#include "judge/access.h"
#include "judge/order.h"

typedef enum {
    SP_UNORDERED,
    SP_UNFENCED,      /* the second is in the async proxy, with no proxy fence after the first */
    SP_UNFENCED_INIT, /* an init that only a relaxed cluster barrier puts before its mbarrier's use
                       */
    SP_NEVER_READ,    /* two unordered bulk loads, into bytes that nothing reads */
    SP_IN_WARPGROUP,  /* a cp.async that its thread has waited for, and its warpgroup's wgmma */
    SP_BEFORE_START,  /* one access to another block's memory, which may not have started */
    SP_AFTER_EXIT,    /* or may have exited */
    SP_MAY_BE_LAPPED, /* a wait, and an arrival that may end the next phase before it */
    SP_SOURCE_EXITS,  /* a copy to another block, and the exit of the block that it reads */
    SP_NARROW_SCOPE, /* a store to another block, and an arrival there whose scope does not reach */
    SP_MIXED_UP,     /* arrivals for two uses of the barrier whose number is `address` */
    SP_COUNTS_TOO_SOON, /* signals for two phases of an mbarrier: see phases.h */
    SP_HOLDS_TOO_LATE,  /* such as expect_tx, and an arrival that may end the phase before it */
    SP_WAITS_TOO_SOON,  /* a signal, and a wait for the phase after that signal's */
} sp_pair_kind;

/* From the least to the worst. */
typedef enum {
    SP_TOLERATED, /* against the PTX ISA, but sound libraries do it: a warning */
    SP_DOUBTFUL,
    SP_CERTAIN
} sp_pair_weight;

typedef struct {
    sp_pair_kind kind;
    sp_pair_weight weight;
    unsigned doubts;            /* 1 << sp_doubt */
    sp_kept_access accesses[2]; /* the earlier first, each with one lane */
    int memory;
    uint32_t address;
} sp_pair;

/* The higher, the better a pair shows its fault. Two warps do, since __syncwarp() is then no cure.
 */
static inline int sp_rank_of_pair(const sp_pair *pair)
{
    return 2 * (int)pair->weight + (pair->accesses[0].warp != pair->accesses[1].warp);
}

enum { SP_MAX_PAIRS = 4096 }; /* of each weight */

/* Of one launch. */
typedef struct {
    const sp_recorded_launch *launch;
    int *place_of;               /* for each site, the first one of its source line */
    uint64_t *made_up_arguments; /* for each site, those that led to it */
    sp_keys keys;
    sp_pair *items; /* in step with the keys */
    int count, of_weight[SP_CERTAIN + 1];
    int made_up_barrier;   /* 1 + the site of one whose operands are made up; else 0 */
    bool any_of_one_value; /* two writes were sound only for that reason */
    bool too_many;         /* some that are not tolerated were dropped */
} sp_pairs;

sp_pairs *sp_pairs_new(sp_arena *arena, const sp_recorded_launch *launch);
void sp_keep_pair(sp_pairs *pairs, const sp_pair *pair);
/* Keeps the races between writes that another run of the launch has found, in which values that are
 * equal by chance counted as different. */
void sp_add_chance_pairs(sp_pairs *pairs, const sp_pairs *other);

/* Weighs and keeps a pair that the strict order faults. Its second access is the event's, by lanes
 * that have one view, and its first has the lanes that those do not know. `orders` has one of each
 * leniency; the last is NULL if the events lack nothing. */
void sp_weigh_pair(sp_pairs *pairs, sp_order *const orders[SP_LENIENCIES], const sp_event *event,
                   sp_pair pair);
/* The doubts that made-up values cast on an access. */
unsigned sp_made_up_doubts(unsigned flags);

#endif
