#include "report/verify.h"
#include "ops/goals.h"
#include "plan/planner.h"
#include "verify/ask_clusters.h"

/* A device does not know that its kernels will be compiled for sm_90a; the file does. */
static bool file_names_a_suffix(sp_arena *arena, const sp_layout *layout, int arch)
{
    sp_findings ignored = {.arena = arena, .muted = true};
    for (int i = 0; i < layout->target_count; i++) {
        sp_target named;
        if (sp_target_find(arena, &ignored, SP_NOWHERE, layout->targets[i].name, &named) &&
            named.arch == arch && named.suffix == 'a')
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
    if (target.origin != SP_TARGET_BUILT_IN &&
        file_names_a_suffix(result->arena, layout, target.arch))
        target.suffix = 'a';
    sp_kernel_list builds;
    if (sp_goal_for(result, layout, &target, goal) != SP_STATUS_OK ||
        !sp_load_builds(request, result, layout, &builds))
        return SP_STATUS_BAD_INPUT;
    return sp_attach_builds(result, layout, builds, &(sp_goals){goal, 1, SP_GOALS_NAMED});
}

static sp_status no_gpu(sp_result *result, const char *why)
{
    sp_report(&result->findings, SP_ERROR, SP_NOWHERE, "cannot run the probes: %s", why);
    return SP_STATUS_NO_GPU;
}

static sp_launcher *open_gpu(const sp_host *host, sp_arena *arena, const sp_target *target,
                             const char **why)
{
    *why = "the library uses no GPU";
    int ordinal = target->origin == SP_TARGET_NATIVE ? target->ordinal : 0;
    return host->open_gpu ? host->open_gpu(arena, ordinal, why) : NULL;
}

static sp_status test_plan(const sp_request *request, sp_result *result, sp_launcher *launcher,
                           const sp_plan *plan)
{
    const sp_verification *verification = sp_verify(result->arena, launcher, plan);
    if (!verification)
        return no_gpu(result, launcher->error);
    if (request->format == SP_AS_JSON)
        sp_write_verification_json(&result->out, verification);
    else
        sp_write_verification_text(&result->out, verification, &request->style);
    return sp_status_of(verification->outcome);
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
    /* The GPU is opened before planning only if the plan needs its answers. */
    const char *why;
    sp_launcher *launcher = NULL;
    if (sp_has_clusters(layout, &goal) && sp_can_ask_clusters(&goal.target)) {
        launcher = open_gpu(&request->host, result->arena, &goal.target, &why);
        if (!launcher)
            return no_gpu(result, why);
        /* Without an answer, the plan has an upper bound to test. */
        sp_ask_clusters(result->arena, launcher, &goal.target, &why);
    }
    sp_plan_options options = sp_plan_options_of(request);
    options.advise = true;
    const sp_plans *plans = sp_plan_all(result->arena, &result->findings, layout,
                                        (sp_goals){&goal, 1, SP_GOALS_NAMED}, &options);
    if (!plans)
        return SP_STATUS_BAD_INPUT;
    if (!launcher)
        launcher = open_gpu(&request->host, result->arena, &goal.target, &why);
    return launcher ? test_plan(request, result, launcher, &plans->plans[0]) : no_gpu(result, why);
}
