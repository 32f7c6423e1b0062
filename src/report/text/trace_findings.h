/* The findings of a launch, with their source lines quoted as a compiler does. */
#ifndef SP_REPORT_TEXT_TRACE_FINDINGS_H
#define SP_REPORT_TEXT_TRACE_FINDINGS_H

#include "judge/result.h"
#include "report/text/table.h"

enum { SP_TRACE_INDENT = 2 };

typedef struct {
    sp_text *out;
    sp_arena *arena;
    const sp_style *style;
    const sp_trace_result *trace;
} sp_trace_page;

/* The findings, and then what was not judged. */
void sp_write_judgement(const sp_trace_page *p, const sp_traced_launch *launch);
/* Nothing for a count below 1. */
void sp_say_left_out(const sp_trace_page *p, int count, const char *noun);

#endif
