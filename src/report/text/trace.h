#ifndef SP_REPORT_TEXT_TRACE_H
#define SP_REPORT_TEXT_TRACE_H

#include "report/text/style.h"
#include "trace/result.h"

void sp_write_trace_text(sp_text *out, const sp_trace_result *trace, const sp_style *style);

#endif
