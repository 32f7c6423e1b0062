/* How `header` plans, which `check --header` and `trace` must repeat. */
#ifndef SP_OPS_HEADER_H
#define SP_OPS_HEADER_H

#include "ops/goals.h"

/* The plans for the targets of -t or of the layout, with its instances in `next`. With no target,
 * a roomy one is assumed. */
sp_status sp_plan_for_header(const sp_request *request, sp_result *result, const sp_layout *layout,
                             const sp_plans **plans, bool *assumed);
/* The same for goals that are known already; there may be none. NULL after an error. */
const sp_plans *sp_plan_or_assume_target(sp_result *result, const sp_layout *layout, sp_goals goals,
                                         sp_plan_options options);
sp_target sp_assumed_target(sp_result *result, const sp_layout *layout);
/* Whether a problem may be gone on another GPU, and so says nothing if the target is assumed.
 */
bool sp_is_hardware_limit(sp_code kind);
/* Whether any built-in architecture could launch the plan, with the blocks that it requires. */
bool sp_fits_some_gpu(const sp_plan *plan);
/* "instance 1 <double, 128>: " to start a message with; "" for the file's own values. */
const char *sp_instance_label(sp_arena *arena, const sp_plan *plan);

#endif
