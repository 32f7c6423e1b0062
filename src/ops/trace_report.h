/* How `trace` and `simulate` both end. */
#ifndef SP_OPS_TRACE_REPORT_H
#define SP_OPS_TRACE_REPORT_H

#include "judge/result.h"
#include "lifetimes/subject.h"
#include "ops/ops.h"

/* Whether the options that the two share go together. */
bool sp_check_trace_options(const sp_request *request, sp_findings *findings);
/* Reaches the verdict, and writes the report, or the layout of --emit-layout. */
sp_status sp_finish_trace(const sp_request *request, sp_result *result, const sp_subject *subject,
                          sp_trace_result *trace);

#endif
