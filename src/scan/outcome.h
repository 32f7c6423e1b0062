/* All that a report of `scan` shows. */
#ifndef SP_SCAN_OUTCOME_H
#define SP_SCAN_OUTCOME_H

#include "scan/problems.h"

typedef struct {
    const char *subject; /* what was scanned: a path, or "3 inputs" */
    const sp_scan *scan;
    sp_scan_problems problems;
    const sp_changes *changes; /* NULL without a baseline */
    sp_findings findings;      /* located; only for the formats that list them */
    int64_t input_errors;
    bool ok;
} sp_scan_outcome;

#endif
