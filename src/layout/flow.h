/* The lifetime rule: in which phases a buffer holds its bytes, and what that makes it conflict
 * with. */
#ifndef SP_LAYOUT_FLOW_H
#define SP_LAYOUT_FLOW_H

#include "layout/layout.h"

/* Sorts the loops and fills in the derived fields. */
void sp_flow_prepare(sp_arena *arena, sp_flow *flow);
/* Whether the phases are one unbroken stretch, forward or round the loops. */
bool sp_flow_is_stretch(const sp_flow *flow, sp_runs phases);

/* `live` is not empty. */
sp_runs sp_flow_held(sp_arena *arena, const sp_flow *flow, sp_runs live, sp_runs fresh);

/* Sets of buffers that must be apart: one for each phase, then one for each wrapped list. */
int sp_flow_set_count(const sp_flow *flow);
sp_runs sp_flow_sets(sp_arena *arena, const sp_flow *flow, sp_runs held);
/* The phases that a set stands for; none for a set past the flow's. */
sp_runs sp_flow_phases_of(sp_arena *arena, const sp_flow *flow, int set);

/* Those of `a` that are not in `b`. */
sp_runs sp_phases_without(sp_arena *arena, sp_runs a, sp_runs b);

#endif
