/* All that a report of `scan` shows. Every tick, `ok`, `runs` and status is worked out here, from
 * the problems that were found. */
#ifndef SP_SCAN_OUTCOME_H
#define SP_SCAN_OUTCOME_H

#include "scan/changes.h"
#include "scan/problems.h"

/* All libraries on one GPU. Of a library's builds for several CUDA versions, the best counts. */
typedef struct {
    const sp_target *target; /* NULL in a scan without targets */
    sp_outcome outcome;      /* apart from the baseline */
    sp_runs_how runs;
    int kernels[SP_GETS_COUNT];
    int driver; /* 0 if unknown, or if a library has no code */
    int failing_kernels, sparse_kernels, unjudged_kernels;
    bool launch_is_unknown, is_unpromised;
} sp_coverage;

typedef struct {
    /* The caller gives these. */
    const char *subject; /* what was scanned: a path, or "3 inputs" */
    const char *kernel;  /* --kernel */
    const sp_scan *scan;
    const sp_changes *changes; /* NULL without a baseline */
    int64_t input_errors;
    bool is_summary;
    sp_findings findings; /* located; only for the formats that list them */

    sp_matrix matrix;
    sp_scan_problems problems;
    sp_coverage *coverage; /* for each column */
    sp_code_set errors;
    sp_outcome outcome;
} sp_scan_outcome;

/* Fills in the rest. */
void sp_judge_scan(sp_arena *arena, sp_scan_outcome *outcome, sp_fleet fleet);

static inline sp_outcome sp_outcome_of_cell(const sp_matrix_cell *cell)
{
    return sp_outcome_of_codes(cell->code_errors | cell->launch_errors);
}

/* "native", "jit", "partial", "unknown" or "none". */
const char *sp_runs_name(sp_runs_how runs);

#endif
