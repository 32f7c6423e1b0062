/* What the reports of `occupancy` show, and those of `plan` too. */
#ifndef SP_REPORT_LAUNCH_ROW_H
#define SP_REPORT_LAUNCH_ROW_H

#include "kernel/kernel.h"
#include "target/judge.h"

/* The answer for one target. */
typedef struct {
    const sp_judged_launch *judged;
    const sp_kernel *compiled; /* or NULL */
    const sp_sweep *sweep;     /* or NULL */
} sp_launch_row;

#endif
