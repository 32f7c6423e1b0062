/* `check --header`. */
#ifndef SP_OPS_CHECK_HEADER_H
#define SP_OPS_CHECK_HEADER_H

#include "ops/goals.h"

/* Judges the header of --header against a layout, under the options that the header records.
 * `plans` are the layout's own, or NULL. With SP_STATUS_NO, `problems` has what is wrong with the
 * header. Any other failure is among the result's findings. */
sp_status sp_check_header(const sp_request *request, sp_result *result, const sp_layout *layout,
                          const sp_plans *plans, sp_findings *problems);

#endif
