/* What is wrong in a scan, or could not be judged, in words. */
#ifndef SP_SCAN_PROBLEMS_H
#define SP_SCAN_PROBLEMS_H

#include "scan/matrix.h"

/* A build that cannot launch, has fewer blocks than its launch requires, or may. */
typedef struct {
    const sp_scanned_build *build;
    const sp_scan_verdict *verdict; /* NULL where the build names no known GPU, nor does the user */
    sp_code code;
    sp_severity severity;
    const char *why; /* does not name the kernel */
} sp_build_problem;

/* A library that lacks code for a GPU, or whose code is not what the fleet needs. */
typedef struct {
    const sp_matrix_cell *cell;
    sp_code code;
    sp_severity severity;
    const char *why;     /* does not name the library or the target */
    bool is_of_versions; /* it is about all of the library's builds for CUDA versions */
} sp_library_problem;

typedef struct {
    sp_build_problem *of_builds; /* failures, then what was not judged, then warnings */
    int build_count;
    sp_library_problem *of_libraries; /* errors first */
    int library_count;
    sp_findings of_rules;
} sp_scan_problems;

/* Each adds to `problems`, and notes the errors in the matrix's cells. */
void sp_list_launch_problems(sp_arena *arena, const sp_scan *scan, const sp_matrix *matrix,
                             sp_scan_problems *problems);
void sp_list_library_problems(sp_arena *arena, const sp_scan *scan, const sp_matrix *matrix,
                              sp_fleet fleet, sp_scan_problems *problems);

sp_matrix_cell *sp_cell_of_problem(const sp_scan *scan, const sp_matrix *matrix,
                                   const sp_build_problem *problem);

#endif
