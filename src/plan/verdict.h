/* Whether a layout of some size launches on a target and meets its own requirements. */
#ifndef SP_PLAN_VERDICT_H
#define SP_PLAN_VERDICT_H

#include "plan/plan.h"

/* The figures are as in sp_plan. */
typedef struct {
    sp_launch launch;
    int64_t static_bytes, declared_static_bytes, limit_bytes;
    int64_t spare_bytes; /* below the least of that limit and those of the layout's requirements */
    sp_residency now;    /* no blocks unless it fits */
    unsigned faults;     /* 1 << sp_code; colliding pins are not looked for */
} sp_budget;

/* `tensor_columns` are those that the buffers use, not yet rounded up. Allocates nothing, so a
 * search can call it for every candidate. */
sp_budget sp_budget_of(const sp_goal *goal, const sp_resolved *resolved, int64_t bytes,
                       int64_t tensor_columns);
/* What the unknown figures must be for a launch without faults to keep its blocks per SM. */
sp_conditions sp_conditions_to_keep(const sp_goal *goal, const sp_resolved *resolved, int64_t bytes,
                                    int64_t tensor_columns);
/* The blocks that an SM would hold if a placement's memories had other sizes. `resolved` is the
 * placement's own, or the same layout with another block. */
sp_residency sp_residency_if_resized(const sp_goal *goal, const sp_placement *placement,
                                     const sp_resolved *resolved, int64_t bytes,
                                     int64_t tensor_columns);
/* The whole plan but for its advice. */
sp_plan sp_plan_of(sp_arena *arena, const sp_goal *goal, const sp_placement *placement);

/* Adds what a compiled kernel demands of every launch: its launch bounds, its tensor memory and its
 * cluster. A launch that `names_cluster` keeps its own, which must then be the kernel's. */
void sp_add_kernel_demands(const sp_kernel *compiled, const sp_target *target, bool names_cluster,
                           sp_launch *launch, sp_launch_shape *shape);
/* Makes `build` the goal's compiled kernel. */
void sp_give_build(sp_goal *goal, const sp_kernel *build);

#endif
