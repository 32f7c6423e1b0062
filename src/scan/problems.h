/* What is wrong in a scan, in words. */
#ifndef SP_SCAN_PROBLEMS_H
#define SP_SCAN_PROBLEMS_H

#include "scan/changes.h"

/* A build that cannot launch, or has fewer blocks than its launch requires. */
typedef struct {
    const sp_scanned_build *build;
    const sp_scan_verdict *verdict; /* NULL where a log names no GPU and neither does the user */
    sp_code code;
    sp_severity severity;
    const char *why; /* does not name the kernel */
} sp_build_problem;

/* A file with kernels that have no code for a target. */
typedef struct {
    const sp_target *target;
    const sp_scanned_file *file;
    const sp_file_coverage *coverage;
    sp_severity severity;
    const char *why; /* has no text of the user's */
} sp_coverage_problem;

typedef struct {
    sp_build_problem *of_builds;
    int build_count;
    sp_coverage_problem *of_files; /* errors first */
    int file_count;
    int errors;
} sp_scan_problems;

sp_scan_problems sp_list_scan_problems(sp_arena *arena, const sp_scan *scan);
/* Adds the problems, the regressions (`changes` may be NULL) and the uses of local memory. With
 * changes, the last are only those of new kernels: a gate should not repeat what is old. */
void sp_add_scan_findings(sp_findings *findings, const sp_scan *scan,
                          const sp_scan_problems *problems, const sp_changes *changes);

#endif
