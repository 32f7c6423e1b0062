/* A scan as JSON. input/saved_scan.c reads its kernels back. */
#ifndef SP_REPORT_JSON_SCAN_H
#define SP_REPORT_JSON_SCAN_H

#include "scan/outcome.h"

void sp_write_scan_json(sp_text *out, const sp_scan_outcome *outcome);

#endif
