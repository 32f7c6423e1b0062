/* The report of `occupancy`, for people. */
#ifndef SP_REPORT_TEXT_OCCUPANCY_H
#define SP_REPORT_TEXT_OCCUPANCY_H

#include "plan/plan.h"
#include "report/launch_row.h"
#include "report/text/style.h"

/* `count` is at least 1. */
void sp_write_occupancy_text(sp_text *out, const sp_launch_row *rows, int count,
                             sp_goals_origin origin, bool ok, const sp_style *style);

#endif
