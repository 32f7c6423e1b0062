/* Finds each build of a kernel again in an earlier scan. */
#ifndef SP_SCAN_PAIR_H
#define SP_SCAN_PAIR_H

#include "scan/scan.h"

typedef struct {
    const sp_scanned_build *before, *after; /* one is NULL for a kernel that came or went */
    /* NULL, unless they are of two architectures: then the target that went from one to the other.
     */
    const sp_target *target;
} sp_build_pair;

/* With targets, builds that run on none of them are left out. Scan `before` with `lists_all`. */
sp_build_pair *sp_pair_builds(sp_arena *arena, const sp_scan *before, const sp_scan *after,
                              int *count);

#endif
