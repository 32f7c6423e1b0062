/* `plan` up to its report, for the library's own plans. */
#ifndef SP_OPS_PLAN_H
#define SP_OPS_PLAN_H

#include "ops/goals.h"

/* *plans is NULL after an error. */
sp_status sp_plan_layout(const sp_request *request, sp_result *result, const sp_layout *layout,
                         bool advise, const sp_plans **plans);

#endif
