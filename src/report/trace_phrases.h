/* The words for a trace, which the text and the picture share. They are not yet printable. */
#ifndef SP_REPORT_TRACE_PHRASES_H
#define SP_REPORT_TRACE_PHRASES_H

#include "trace/result.h"

/* "fail: 1 error in 1 launch". */
const char *sp_trace_verdict_phrase(sp_arena *arena, const sp_trace_result *trace);
/* "256 threads, 32 registers, 2,432 dynamic bytes; 1 block recorded on NVIDIA H100". */
const char *sp_traced_launch_phrase(sp_arena *arena, const sp_traced_launch *launch);

#endif
