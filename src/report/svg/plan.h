/* Plans as one self-contained picture: the memory map and the occupancy curves. */
#ifndef SP_REPORT_SVG_PLAN_H
#define SP_REPORT_SVG_PLAN_H

#include "plan/plan.h"

void sp_write_plans_svg(sp_text *out, const sp_plans *plans);

#endif
