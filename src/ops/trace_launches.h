/* Holds the launches of a recording to the layout, if there is one. */
#ifndef SP_OPS_TRACE_LAUNCHES_H
#define SP_OPS_TRACE_LAUNCHES_H

#include "judge/result.h"
#include "lifetimes/subject.h"
#include "ops/ops.h"

/* Both are false after an error. The first lists the launches that --kernel asks for, each with
 * only its record and its name. */
bool sp_choose_launches(const sp_request *request, sp_result *result, const sp_recording *recording,
                        sp_trace_result *trace);
bool sp_judge_launches(const sp_request *request, sp_result *result, sp_subject *s,
                       sp_trace_result *trace);

#endif
