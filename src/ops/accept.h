/* From findings to a verdict, by --allow, --strict and the comments in the source. */
#ifndef SP_OPS_ACCEPT_H
#define SP_OPS_ACCEPT_H

#include "judge/result.h"
#include "ops/ops.h"

/* Whether each word of --allow is a code, or "inconclusive". */
bool sp_check_allowed_codes(const sp_request *request, sp_findings *findings);
/* Reads the source line of each access, marks the findings that are accepted, and sets the verdicts
 * of the launches and of the whole. */
sp_status sp_reach_verdict(const sp_request *request, sp_result *result, sp_trace_result *trace);

#endif
