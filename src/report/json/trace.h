#ifndef SP_REPORT_JSON_TRACE_H
#define SP_REPORT_JSON_TRACE_H

#include "trace/result.h"

void sp_write_trace_json(sp_text *out, const sp_trace_result *trace);

#endif
