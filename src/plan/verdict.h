/* Whether an arena of some size launches on a target and meets the layout's requirements. */
#ifndef SP_PLAN_VERDICT_H
#define SP_PLAN_VERDICT_H

#include "plan/plan.h"

/* The figures are as in sp_plan. */
typedef struct {
    sp_launch launch;
    int64_t static_bytes, declared_static_bytes, limit_bytes, spare_bytes;
    sp_residency now; /* no blocks unless it fits */
    unsigned faults;  /* 1 << sp_code; colliding pins are not looked for */
} sp_budget;

/* `tensor_columns` are those that the buffers use, not yet rounded up. Allocates nothing, so a
 * search can call it for every candidate. */
sp_budget sp_budget_of(const sp_goal *goal, const sp_resolved *resolved, int64_t bytes,
                       int64_t tensor_columns);
/* The whole plan but for its advice. */
sp_plan sp_plan_of(sp_arena *arena, const sp_goal *goal, const sp_placement *placement);

/* For problems.c: the block's dimension that is too long for the target, or -1. */
int sp_long_dimension(const sp_target *target, const sp_resolved *resolved);
/* problems.c: puts the faults and the placement's collisions into words. */
void sp_list_problems(sp_arena *arena, sp_plan *plan, unsigned faults);

#endif
