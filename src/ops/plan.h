/* `plan` up to its report, for the library's own plans. */
#ifndef SP_OPS_PLAN_H
#define SP_OPS_PLAN_H

#include "ops/goals.h"

/* `in_full` adds the advice, and the plans of a template's instances. *plans is NULL after an
 * error. */
sp_status sp_plan_layout(const sp_request *request, sp_result *result, const sp_layout *layout,
                         bool in_full, const sp_plans **plans);

#endif
