#include "report/json/verify.h"
#include "ops/goals.h"
#include "report/text/verify.h"

/* A device does not know that its kernels will be compiled for sm_90a; the file does. */
static bool names_a_target(sp_arena *arena, const sp_layout *layout, int arch)
{
    sp_findings ignored = {.arena = arena, .muted = true};
    for (int i = 0; i < layout->target_count; i++) {
        sp_target named;
        if (sp_target_find(arena, &ignored, SP_NOWHERE, layout->targets[i].name, &named) &&
            named.arch == arch && named.arch_specific)
            return true;
    }
    return false;
}

static sp_status choose_goal(const sp_request *request, sp_result *result, const sp_layout *layout,
                             sp_goal *goal)
{
    sp_strings named = request->targets;
    if (named.count > 1) {
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE,
                  "verify takes one target, but -t names %d", named.count);
        return SP_STATUS_BAD_INPUT;
    }
    sp_target target;
    sp_status status = sp_find_target(&request->host, result, SP_NOWHERE,
                                      named.count ? named.items[0] : "native", NULL, &target);
    if (status != SP_STATUS_OK)
        return status;
    if (target.origin != SP_TARGET_BUILT_IN)
        target.arch_specific |= names_a_target(result->arena, layout, target.arch);
    sp_kernel_list builds;
    if (sp_goal_for(result, layout, &target, goal) != SP_STATUS_OK ||
        !sp_load_builds(request, result, &builds))
        return SP_STATUS_BAD_INPUT;
    return sp_attach_builds(result, layout, builds, &(sp_goals){goal, 1, SP_GOALS_NAMED});
}

static sp_status test_plan(const sp_request *request, sp_result *result, const sp_plan *plan)
{
    const char *why = "the library uses no GPU";
    int ordinal = plan->target.origin == SP_TARGET_NATIVE ? plan->target.ordinal : 0;
    sp_launcher *launcher =
        request->host.open_gpu ? request->host.open_gpu(result->arena, ordinal, &why) : NULL;
    const sp_verdict *verdict = launcher ? sp_verify(result->arena, launcher, plan) : NULL;
    if (!verdict) {
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE, "cannot run the probes: %s",
                  launcher ? launcher->error : why);
        return SP_STATUS_NO_GPU;
    }
    if (request->format == SP_AS_JSON)
        sp_write_verdict_json(&result->out, verdict);
    else
        sp_write_verdict_text(&result->out, verdict, &request->style);
    return verdict->ok ? SP_STATUS_OK : SP_STATUS_NO;
}

sp_status sp_op_verify(const sp_request *request, sp_result *result)
{
    const sp_layout *layout = sp_load_layout(request, result, request->files.items[0]);
    if (!layout)
        return SP_STATUS_BAD_INPUT;
    sp_goal goal;
    sp_status status = choose_goal(request, result, layout, &goal);
    if (status != SP_STATUS_OK)
        return status;
    sp_plan_options options = sp_plan_options_of(request);
    options.advise = true;
    const sp_plans *plans = sp_plan_all(result->arena, &result->findings, layout,
                                        (sp_goals){&goal, 1, SP_GOALS_NAMED}, &options);
    return plans ? test_plan(request, result, &plans->plans[0]) : SP_STATUS_BAD_INPUT;
}
