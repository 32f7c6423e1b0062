/* The output of `plan -f json`. */
#ifndef SP_REPORT_JSON_PLAN_H
#define SP_REPORT_JSON_PLAN_H

#include "plan/plan.h"

void sp_write_plans_json(sp_text *out, const sp_plans *plans);

#endif
