#include "ops/header.h"

#include "header/header.h"

/* With no target, a header is planned for a roomy one, whose limits fail nothing. */
#define STAND_IN_TARGET "sm_90a"

sp_target sp_stand_in_target(sp_result *result)
{
    sp_target target = {0};
    sp_target_find(result->arena, &result->findings, SP_NOWHERE, STAND_IN_TARGET, &target);
    return target;
}

sp_status sp_stand_in_goal(sp_result *result, const sp_layout *layout, sp_strings defines,
                           sp_goals *goals)
{
    const sp_layout *bound =
        sp_layout_bind(result->arena, &result->findings, layout, NULL, defines);
    if (!bound)
        return SP_STATUS_BAD_INPUT;
    if (bound->uses_arch) {
        sp_report(&result->findings, SP_ERROR, layout->loc,
                  "the layout uses 'arch', so its header needs a target: give -t or \"targets\"");
        return SP_STATUS_BAD_INPUT;
    }
    *goals = (sp_goals){.items = SP_NEW(result->arena, sp_goal, 1), .count = 1};
    goals->items->target = sp_stand_in_target(result);
    return SP_STATUS_OK;
}

bool sp_is_hardware_limit(sp_code kind)
{
    return kind != SP_PINNED_OVERLAP && kind != SP_MAX_BYTES_EXCEEDED && kind != SP_ASSERT;
}

/* True if there was no error among them. */
static bool report_problems(sp_result *result, const sp_plans *plans, bool stand_in)
{
    int64_t errors = result->findings.errors;
    for (int i = 0; i < plans->count; i++) {
        const sp_plan *plan = &plans->plans[i];
        for (int j = 0; j < plan->problem_count; j++) {
            const sp_finding *problem = &plan->problems[j];
            bool limit = sp_is_hardware_limit(problem->code);
            const char *where = sp_format(result->arena, "%s: ", plan->target.name);
            sp_report(&result->findings, stand_in && limit ? SP_WARNING : SP_ERROR, problem->loc,
                      "%s%s [%s]", stand_in && !limit ? "" : where, problem->message,
                      sp_code_name(problem->code));
        }
    }
    return result->findings.errors == errors;
}

static bool targets_agree(const sp_request *request, sp_result *result, const sp_plans *plans)
{
    const sp_plan *first = plans->plans;
    for (int i = 1; i < plans->count; i++) {
        const sp_plan *other = &plans->plans[i];
        if (!sp_header_serves_both(result->arena, first, other))
            return sp_error(&result->findings,
                            request->targets.count > 0 ? SP_NOWHERE : plans->layout->targets[0].loc,
                            "the plans for %s and %s differ, so no one header serves both; choose "
                            "a target with -t, and tell several headers apart with --prefix",
                            first->target.name, other->target.name);
    }
    return true;
}

static sp_header_options options_of(const sp_request *request, sp_result *result, sp_goals goals)
{
    sp_header_options options = {.prefix = request->prefix, .plan = sp_plan_options_of(request)};
    for (int i = 0; request->targets.count > 0 && i < goals.count; i++)
        *SP_PUSH(result->arena, options.targets, options.target_count) =
            (sp_header_target){goals.items[i].target.name, goals.items[i].target.arch};
    return options;
}

sp_status sp_op_header(const sp_request *request, sp_result *result)
{
    const sp_layout *layout = sp_load_layout(request, result, request->files.items[0]);
    if (!layout)
        return SP_STATUS_BAD_INPUT;
    sp_goals goals;
    sp_status status = sp_named_goals(request, result, layout, &goals);
    if (status != SP_STATUS_OK)
        return status;
    sp_header_options options = options_of(request, result, goals);
    bool stand_in = goals.count == 0;
    if (stand_in &&
        (status = sp_stand_in_goal(result, layout, options.plan.defines, &goals)) != SP_STATUS_OK)
        return status;
    const sp_plans *plans =
        sp_plan_all(result->arena, &result->findings, layout, goals, &options.plan);
    if (!plans || !targets_agree(request, result, plans))
        return SP_STATUS_BAD_INPUT;
    if (!report_problems(result, plans, stand_in))
        return SP_STATUS_NO;
    if (sp_write_header(&result->out, &result->findings, plans->plans, &options))
        return SP_STATUS_OK;
    result->out = (sp_text){.arena = result->arena};
    return SP_STATUS_BAD_INPUT;
}
