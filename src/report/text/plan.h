/* The report of `plan`, for people. */
#ifndef SP_REPORT_TEXT_PLAN_H
#define SP_REPORT_TEXT_PLAN_H

#include "plan/plan.h"
#include "report/text/style.h"

/* Shows the advice too, if the plans were made with `advise`. */
void sp_write_plans_text(sp_text *out, const sp_plans *plans, const sp_style *style);

#endif
