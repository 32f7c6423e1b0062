/* The report of `occupancy`, for people. */
#ifndef SP_REPORT_TEXT_OCCUPANCY_H
#define SP_REPORT_TEXT_OCCUPANCY_H

#include "plan/plan.h"
#include "report/text/style.h"

/* The answer for one target. */
typedef struct {
    const sp_target *target;
    sp_launch launch;
    sp_occupancy occupancy;
    const sp_kernel *compiled; /* or NULL */
    const sp_sweep *sweep;     /* or NULL */
} sp_occupancy_row;

/* `count` is at least 1. */
void sp_write_occupancy_text(sp_text *out, const sp_occupancy_row *rows, int count,
                             sp_goals_origin origin, const sp_style *style);

#endif
