#include "ops/plan.h"

#include "plan/planner.h"
#include "report/plan.h"

sp_status sp_plan_layout(const sp_request *request, sp_result *result, const sp_layout *layout,
                         bool in_full, const sp_plans **plans)
{
    *plans = NULL;
    sp_goals goals;
    sp_status status = sp_choose_goals(request, result, layout, &goals);
    if (status != SP_STATUS_OK)
        return status;
    sp_plan_options options = sp_plan_options_of(request);
    options.advise = options.all_instances = in_full;
    *plans = sp_plan_all(result->arena, &result->findings, layout, goals, &options);
    if (!*plans)
        return SP_STATUS_BAD_INPUT;
    return sp_status_of((*plans)->outcome);
}

sp_status sp_op_plan(const sp_request *request, sp_result *result)
{
    const sp_layout *layout = sp_load_layout(request, result, request->files.items[0]);
    if (!layout)
        return SP_STATUS_BAD_INPUT;
    const sp_plans *plans;
    sp_status status = sp_plan_layout(request, result, layout, true, &plans);
    if (!plans)
        return status;
    if (request->format == SP_AS_JSON)
        sp_write_plans_json(&result->out, plans);
    else if (request->format == SP_AS_SVG)
        sp_write_plans_svg(&result->out, plans);
    else
        sp_write_plans_text(&result->out, plans, &request->style);
    return status;
}
