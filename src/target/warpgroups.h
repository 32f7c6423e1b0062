/* Register budgets. With setmaxnreg each warpgroup of a block gives registers back to a pool, or
 * waits until the pool has enough for it. The pool is only what the block was launched with, so
 * budgets that add up to more wait for ever, and no compiler says so. */
#ifndef SP_TARGET_WARPGROUPS_H
#define SP_TARGET_WARPGROUPS_H

#include "target/target.h"

enum { SP_WARPGROUP = 128, SP_LEAST_BUDGET = 24, SP_MOST_BUDGET = 256 };

/* Each warpgroup's registers after setmaxnreg; 0 keeps the launch's. */
typedef struct {
    const int64_t *registers;
    int count;
} sp_warpgroups;

typedef enum {
    SP_BUDGETS_HOLD,
    SP_BUDGETS_MISCOUNTED, /* not one for each warpgroup of the block */
    SP_BUDGET_ILLEGAL,     /* a value that setmaxnreg does not take */
    SP_BUDGET_PARTIAL,     /* for a last warpgroup that has under four warps */
    SP_BUDGETS_OVER_POOL
} sp_budgets_fault;

typedef struct {
    sp_budgets_fault fault;
    int warpgroup;     /* the one at fault */
    int64_t sum, pool; /* registers of one thread from each warpgroup; set if the list is legal */
} sp_budgets_check;

/* False for a list of zeros. */
bool sp_uses_budgets(sp_warpgroups warpgroups);
/* Code for such a target also needs an `a` or `f` suffix. */
bool sp_has_setmaxnreg(const sp_target *target);
/* `registers` are the launch's. */
sp_budgets_check sp_check_budgets(sp_warpgroups warpgroups, int64_t threads, int64_t registers);

#endif
