/* `check --header`, and the same test for `trace --header`. */
#ifndef SP_OPS_CHECK_HEADER_H
#define SP_OPS_CHECK_HEADER_H

#include "ops/goals.h"

/* Judges the header of --header against a layout, under the options that the header records.
 * `plans` are the layout's own, or NULL. `problems` gets what is wrong with the header, and any
 * warning. Any other failure is among the result's findings. */
sp_status sp_check_header(const sp_request *request, sp_result *result, const sp_layout *layout,
                          const sp_plans *plans, sp_findings *problems);
/* For `trace --header`: the plan's buffers at the offsets that the header of --header gives them.
 * NULL, after an error, if that header is traced, edited or not right for the plan. */
const sp_placement *sp_shipped_placement(const sp_request *request, sp_result *result,
                                         const sp_plan *plan);

#endif
