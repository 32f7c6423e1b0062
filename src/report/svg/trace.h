#ifndef SP_REPORT_SVG_TRACE_H
#define SP_REPORT_SVG_TRACE_H

#include "trace/timeline.h"

/* One launch of the trace, with its accesses over the map of its plan. */
typedef struct {
    const sp_traced_launch *launch;
    const sp_plan *plan;
    sp_timeline timeline;
} sp_drawn_launch;

void sp_write_trace_svg(sp_text *out, const sp_trace_result *trace, const sp_drawn_launch *drawn,
                        int count);

#endif
