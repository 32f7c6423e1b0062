/* The reports of `trace` and `simulate`. */
#ifndef SP_REPORT_TRACE_H
#define SP_REPORT_TRACE_H

#include "judge/result.h"
#include "lifetimes/timeline.h"
#include "report/style.h"

void sp_write_trace_text(sp_text *out, const sp_trace_result *trace, const sp_style *style);

void sp_write_trace_json(sp_text *out, const sp_trace_result *trace);

/* Each finding at its source line, and a not-judged for each reason that keeps a launch from
 * passing. They have been located. */
sp_findings sp_findings_of_trace(sp_arena *arena, const sp_trace_result *trace);
void sp_write_trace_annotations(sp_text *out, const sp_trace_result *trace);
void sp_write_trace_sarif(sp_text *out, const sp_trace_result *trace, int exit_status);

/* One launch of the trace, with its accesses over the map of its plan. */
typedef struct {
    const sp_traced_launch *launch;
    const sp_plan *plan;
    sp_timeline timeline;
} sp_drawn_launch;

void sp_write_trace_svg(sp_text *out, const sp_trace_result *trace, const sp_drawn_launch *drawn,
                        int count);

/* The words for a trace, which the text and the picture share. They are not yet printable. "fail: 1
 * error in 1 launch". */
const char *sp_trace_verdict_phrase(sp_arena *arena, const sp_trace_result *trace);
/* "256 threads, 32 registers, 2,432 dynamic bytes; 1 block recorded on NVIDIA H100". */
const char *sp_traced_launch_phrase(sp_arena *arena, const sp_traced_launch *launch);
/* "load by thread 3". */
const char *sp_who_phrase(sp_arena *arena, const sp_traced_launch *launch,
                          const sp_shown_access *access);
/* "src/k.cu:12", from the working folder if the file is below it. */
const char *sp_place_phrase(sp_arena *arena, const sp_site *site);

#endif
