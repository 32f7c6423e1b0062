/* What the plan would be after some change. Bytes are worked out once for a placement, and blocks
 * for each target that shares it. */
#ifndef SP_PLAN_ADVICE_H
#define SP_PLAN_ADVICE_H

#include "plan/plan.h"

/* advice.c: everything but the figures that depend on a target. */
sp_advice sp_advise(sp_arena *arena, const sp_placement *placement, int64_t effort);
/* A copy of that with them. */
sp_advice sp_advice_for(sp_arena *arena, const sp_advice *common, const sp_goal *goal,
                        const sp_placement *placement, int64_t effort);

/* largest_block.c */
void sp_find_largest_block(sp_arena *arena, const sp_goal *goal, const sp_placement *placement,
                           int64_t effort, sp_advice *advice);

#endif
