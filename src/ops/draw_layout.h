/* --emit-layout, for `trace` and `simulate`. */
#ifndef SP_OPS_DRAW_LAYOUT_H
#define SP_OPS_DRAW_LAYOUT_H

#include "judge/result.h"
#include "ops/ops.h"

/* For the first launch of the one kernel that has shared memory. */
sp_status sp_draw_layout(const sp_request *request, sp_result *result, sp_trace_result *trace);

#endif
