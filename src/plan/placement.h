/* From a resolved layout to its offsets, whatever the target. */
#ifndef SP_PLAN_PLACEMENT_H
#define SP_PLAN_PLACEMENT_H

#include "base/skyline.h"
#include "pack/pack.h"
#include "plan/plan.h"

/* NULL after an error. The result has passed the audit. */
sp_placement *sp_place(sp_arena *arena, sp_diags *diags, const sp_resolved *resolved,
                       const sp_plan_options *options);

/* items.c: the buffers as the packer sees them. */

/* Item i is buffer i; an alias is an empty item. */
sp_pack_problem sp_problem_of(sp_arena *arena, const sp_resolved *resolved, bool no_overlap);
/* The items of a problem, to be changed; the problem then has these. */
sp_item *sp_edit_items(sp_arena *arena, sp_pack_problem *problem);
/* The buffers that take bytes of their own, from the lowest up, keyed by offset. */
sp_keyed *sp_solid_by_offset(sp_arena *arena, const sp_resolved *resolved, const int64_t *offsets,
                             int *count);
/* An alias's host; any other buffer itself. */
int sp_outermost(const sp_resolved *resolved, int buffer);
bool sp_has_pins(const sp_resolved *resolved);

/* spread.c: moves buffers to bytes of their own where that needs no more than `bytes` in all. */
void sp_spread(sp_arena *arena, const sp_resolved *resolved, sp_pack_problem problem,
               int64_t effort, int64_t bytes, int64_t *offsets);

/* handovers.c: fills them in, once the offsets are final. */
void sp_find_handovers(sp_arena *arena, sp_placement *placement);

#endif
