/* A scan for a person: the answer, a summary, and the few kernels that matter. */
#ifndef SP_REPORT_TEXT_SCAN_H
#define SP_REPORT_TEXT_SCAN_H

#include "report/text/scan_kernels.h"

void sp_write_scan_text(sp_text *out, const sp_style *style, const sp_scan_outcome *outcome,
                        sp_scan_listing listing);

#endif
