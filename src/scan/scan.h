/* What compiled kernels will do on each target: which build runs there, and whether it fits. */
#ifndef SP_SCAN_SCAN_H
#define SP_SCAN_SCAN_H

#include "scan/build.h"
#include "scan/kinds.h"

typedef struct {
    const sp_target *targets; /* with none, each build is judged on its own architecture */
    int target_count;
    sp_launch_rules rules;
    int64_t threads, dynamic_bytes; /* -1 if absent */
    bool lists_all;                 /* also the builds that no target would pick */
} sp_scan_options;

/* From worst to best. */
typedef enum { SP_RUNS_NONE, SP_RUNS_JIT, SP_RUNS_NATIVE, SP_RUNS_COUNT } sp_runs_how;

/* One input file on one target. */
typedef struct {
    const char *path;
    int kernels[SP_RUNS_COUNT];
    const sp_kernel *first_missing; /* or NULL */
} sp_file_coverage;

typedef struct {
    const sp_target *target;
    sp_runs_how runs; /* the worst */
    int kernels[SP_RUNS_COUNT];
    sp_file_coverage *files; /* one for each of the scan's */
} sp_coverage;

typedef struct {
    const char *path;
    sp_image_kinds kinds; /* all that it holds */
} sp_scanned_file;

typedef struct {
    /* With targets, a build that none would pick is left out if another of its kernel is picked. */
    sp_scanned_build *builds;
    int build_count;
    int kernel_count; /* identities, those too that have only PTX */
    sp_scanned_file *files;
    int file_count;
    sp_image_kinds kinds;  /* of all files */
    sp_coverage *coverage; /* one for each target of the options */
    int target_count;
    bool *rule_is_used; /* for each of the options' rules */
} sp_scan;

/* The result points at the kernels and the targets. Kernels with a flaw are left out. */
sp_scan *sp_scan_kernels(sp_arena *arena, sp_kernel_list kernels, const sp_scan_options *options);

/* False for a build that none of the scan's targets would pick. */
static inline bool sp_is_in_use(const sp_scan *scan, const sp_scanned_build *build)
{
    return build->verdict_count || !scan->target_count;
}

/* Whether none of a file's kernels has code for the target. */
static inline bool sp_has_nothing(const sp_file_coverage *file)
{
    return !file->kernels[SP_RUNS_NATIVE] && !file->kernels[SP_RUNS_JIT];
}

#endif
