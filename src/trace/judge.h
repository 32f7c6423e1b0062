/* The judge: whether a layout is true of a recorded launch. judge.c says why it can be trusted. */
#ifndef SP_TRACE_JUDGE_H
#define SP_TRACE_JUDGE_H

#include "trace/result.h"
#include "trace/survey.h"

/* `traced` is NULL for a launch that is held to no layout. The result keeps nothing of the survey.
 * Its `name` is left to the caller. */
sp_traced_launch sp_judge_trace(sp_arena *arena, const sp_survey *survey,
                                const sp_traced_arena *traced);

#endif
