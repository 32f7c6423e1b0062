/* The public copy of a plan. */
#ifndef SP_API_PLAN_H
#define SP_API_PLAN_H

#include "plan/plan.h"
#include "smemplan/smemplan.h"

/* The copy refers to nothing outside `arena`, which smemplan_plan_free() frees. */
smemplan_plan *sp_publish_plan(sp_arena *arena, const sp_plan *plan);

#endif
