/* Plans a layout for each of its targets and instances. */
#ifndef SP_PLAN_PLANNER_H
#define SP_PLAN_PLANNER_H

#include "plan/plan.h"

/* Every placement has passed the checker. NULL after an error. */
sp_plans *sp_plan_all(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                      sp_goals goals, const sp_plan_options *options);

#endif
