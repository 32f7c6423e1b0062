/* A scan as a table: a row for each build and target, or with a baseline for each changed figure.
 */
#ifndef SP_REPORT_CSV_SCAN_H
#define SP_REPORT_CSV_SCAN_H

#include "scan/outcome.h"

void sp_write_scan_csv(sp_text *out, const sp_scan_outcome *outcome);

#endif
