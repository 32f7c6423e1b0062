/* What a comparison of builds cannot show: code that a GPU has lost, and what was not compared. */
#ifndef SP_SCAN_BASELINE_H
#define SP_SCAN_BASELINE_H

#include "scan/changes.h"

/* One side of a comparison. */
typedef struct {
    sp_kernel_list kernels;
    const sp_scan *scan;
    const sp_read_remarks *remarks;
} sp_compared_side;

/* sp_compare_scans(), with the `findings` of the changes. `kernel` is --kernel. */
sp_changes *sp_compare_with_baseline(sp_arena *arena, const sp_compared_side *before,
                                     const sp_compared_side *after, const char *kernel,
                                     unsigned fail_on);

#endif
