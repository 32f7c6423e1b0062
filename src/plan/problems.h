/* A plan's problems and remarks in words, each at the line that causes it. */
#ifndef SP_PLAN_PROBLEMS_H
#define SP_PLAN_PROBLEMS_H

#include "plan/plan.h"

/* Those of its launch, its colliding pins, and the requirements in `unmet` (1 << sp_code). */
void sp_list_problems(sp_arena *arena, sp_plan *plan, unsigned unmet);

#endif
