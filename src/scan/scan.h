/* What compiled kernels will do on each target: which build runs there, and whether it fits. */
#ifndef SP_SCAN_SCAN_H
#define SP_SCAN_SCAN_H

#include "scan/build.h"
#include "scan/library.h"
#include "scan/rules.h"

typedef struct {
    const sp_target *targets; /* with none, each build is judged on its own architecture */
    int target_count;
    sp_launch_rules rules;
    int64_t threads, dynamic_bytes; /* -1 if absent */
    const int64_t *block_dims;      /* of `threads`; may be NULL */
    const sp_read_remarks *remarks; /* may be NULL */
    bool lists_all;                 /* also the builds that no target would pick */
    /* The targets are bare architectures, for which the kernels were not read. No launch is judged,
     * and a fatbin's PTX is taken to have the kernels of its cubins. */
    bool only_code;
} sp_scan_options;

/* What a GPU gets of a kernel, from worst to best. */
typedef enum {
    SP_GETS_OTHERS, /* the image that it picks has other kernels, which stand in for this one */
    SP_GETS_NOTHING,
    SP_GETS_STUB,
    SP_GETS_UNKNOWN, /* Triton would build it anew */
    SP_GETS_PTX,
    SP_GETS_NATIVE,
    SP_GETS_COUNT
} sp_gets;

/* All builds of one symbol in one library. */
typedef struct {
    const sp_kernel *first;
    int library;
    uint8_t *gets; /* an sp_gets for each column */
} sp_scanned_kernel;

typedef struct {
    const sp_target *targets;
    int target_count;
    /* One for each target. With none there is one, in which each build has a GPU of its own. */
    int column_count;
    /* With targets, a build that none would pick is left out if another of its kernel is picked.
     * PTX is left out unless its launch is stated. */
    sp_scanned_build *builds;
    int build_count;
    sp_scanned_kernel *kernels;
    int kernel_count;
    sp_scanned_library *libraries;
    int library_count;
    sp_image_kinds kinds; /* of all libraries */
    sp_launch_rules rules;
    sp_rule_use *rule_uses;
} sp_scan;

/* The result points at the kernels and the targets. Kernels with a flaw are left out. */
sp_scan *sp_scan_kernels(sp_arena *arena, sp_kernel_list kernels, const sp_scan_options *options);

/* False for a build that none of the scan's targets would pick. */
static inline bool sp_is_in_use(const sp_scan *scan, const sp_scanned_build *build)
{
    return build->verdict_count || !scan->target_count;
}

/* NULL for the column of a scan without targets. */
static inline const sp_target *sp_target_of_column(const sp_scan *scan, int column)
{
    return scan->target_count ? &scan->targets[column] : NULL;
}

#endif
