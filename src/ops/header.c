#include "ops/header.h"

#include "header/header.h"
#include "layout/describe.h"
#include "ops/header_command.h"
#include "plan/planner.h"
#include "plan/verdict.h"

#include <string.h>

sp_target sp_assumed_target(sp_result *result, const sp_layout *layout)
{
    sp_target target = {0};
    sp_target_find(result->arena, &result->findings, SP_NOWHERE,
                   layout->has_tensor_buffers ? "sm_100a" : "sm_90a", &target);
    return target;
}

const sp_plans *sp_plan_or_assume_target(sp_result *result, const sp_layout *layout, sp_goals goals,
                                         sp_plan_options options)
{
    bool assumed = goals.count == 0;
    if (assumed)
        SP_PUSH(result->arena, goals.items, goals.count)->target =
            sp_assumed_target(result, layout);
    for (int i = -1; assumed && i < layout->instance_count; i++) {
        const sp_layout *bound =
            sp_layout_bind_instance(result->arena, &result->findings, layout, NULL, options.defines,
                                    i < 0 ? NULL : &layout->instances[i]);
        if (bound && bound->uses_arch)
            sp_report(
                &result->findings, SP_ERROR, layout->loc,
                "the layout uses 'arch', so its header needs a target: give -t or \"targets\"");
        if (!bound || bound->uses_arch)
            return NULL;
    }
    goals.origin = assumed ? SP_GOALS_ASSUMED : goals.origin;
    options.all_instances = true;
    return sp_plan_all(result->arena, &result->findings, layout, goals, &options);
}

sp_status sp_plan_for_header(const sp_request *request, sp_result *result, const sp_layout *layout,
                             const sp_plans **plans, bool *assumed)
{
    sp_goals goals;
    sp_status status = sp_named_goals(request, result, layout, &goals);
    if (status != SP_STATUS_OK)
        return status;
    sp_ask_for_clusters(request, result, layout, goals);
    *assumed = goals.count == 0;
    *plans = sp_plan_or_assume_target(result, layout, goals, sp_plan_options_of(request));
    return *plans ? SP_STATUS_OK : SP_STATUS_BAD_INPUT;
}

bool sp_is_hardware_limit(sp_code kind)
{
    return kind != SP_PINNED_OVERLAP && kind != SP_MAX_BYTES_EXCEEDED && kind != SP_ASSERT &&
           kind != SP_REGISTER_BUDGET && kind != SP_TENSOR_TOO_LARGE;
}

bool sp_fits_some_gpu(const sp_plan *plan)
{
    for (int i = 0; sp_arch_at(i); i++) {
        sp_goal goal = {0};
        sp_target_of_arch(sp_arch_at(i), &goal.target);
        goal.target.suffix = goal.target.arch >= SP_FIRST_A_ARCH ? 'a' : '\0';
        unsigned faults = sp_budget_of(&goal, plan->resolved, plan->placement->bytes,
                                       sp_tensor_columns(plan->placement))
                              .faults;
        if (!(faults & ~(1U << SP_NOT_JUDGED | 1U << SP_MAX_BYTES_EXCEEDED | 1U << SP_ASSERT)))
            return true;
    }
    return false;
}

const char *sp_instance_label(sp_arena *arena, const sp_plan *plan)
{
    const sp_instance *instance = plan->resolved->layout->instance;
    return instance ? sp_format(arena, "instance %d %s: ", instance->index,
                                sp_describe_arguments(arena, plan->resolved))
                    : "";
}

/* With an assumed target, a problem is only a warning if some other GPU does not have it. */
static sp_outcome report_problems(sp_result *result, const sp_plan *plan, bool assumed)
{
    bool no_gpu = assumed && plan->problem_count && !sp_fits_some_gpu(plan);
    sp_code_set errors = 0;
    for (int i = 0; i < plan->problem_count; i++) {
        const sp_finding *problem = &plan->problems[i];
        bool limit = sp_is_hardware_limit(problem->code), excused = assumed && limit && !no_gpu;
        const char *where =
            sp_format(result->arena, "%s%s: ", no_gpu ? "no GPU can launch this; on " : "",
                      plan->target.name);
        sp_report(&result->findings, excused ? SP_WARNING : SP_ERROR, problem->loc, "%s%s%s [%s]",
                  assumed && !limit ? "" : where, sp_instance_label(result->arena, plan),
                  problem->message, sp_code_name(problem->code));
        errors |= excused ? 0 : SP_CODE_BIT(problem->code);
    }
    return sp_outcome_of_codes(errors);
}

static sp_outcome judge_plans(sp_result *result, const sp_plans *plans, bool assumed)
{
    sp_outcome outcome = SP_HOLDS;
    for (; plans; plans = plans->next)
        for (int i = 0; i < plans->count; i++)
            outcome = sp_both(outcome, report_problems(result, &plans->plans[i], assumed));
    return outcome;
}

static bool targets_agree(const sp_request *request, sp_result *result, const sp_plans *plans)
{
    sp_header_plans first = sp_header_plans_for(result->arena, plans, 0);
    for (int i = 1; i < plans->count; i++) {
        if (!sp_header_serves_both(result->arena, first,
                                   sp_header_plans_for(result->arena, plans, i)))
            return sp_error(&result->findings,
                            request->targets.count > 0 ? SP_NOWHERE : plans->layout->targets[0].loc,
                            "the plans for %s and %s differ, so no one header serves both; choose "
                            "a target with -t, and tell several headers apart with --prefix",
                            plans->plans[0].target.name, plans->plans[i].target.name);
    }
    return true;
}

static void warn_of_tracing(sp_result *result, const sp_plan *plan, const sp_apart *apart)
{
    const sp_resolved *resolved = plan->resolved;
    const char *label = sp_instance_label(result->arena, plan);
    sp_text together = {.arena = result->arena};
    for (int i = 0; i < resolved->buffer_count; i++) {
        if (resolved->buffers[i].host < 0 && apart->groups[i] != i)
            sp_list_add(&together, "'%s' with '%s'", resolved->buffers[i].name,
                        resolved->buffers[apart->groups[i]].name);
    }
    if (together.length > 0)
        sp_report(&result->findings, SP_WARNING, resolved->layout->buffers_loc,
                  "%sthe buffers do not all fit apart, so trace cannot judge %s; smaller params "
                  "or a target with more shared memory would help",
                  label, together.data);
    if (!plan->occupancy.now.needs_opt_in && sp_header_needs_opt_in(plan, apart->bytes))
        sp_report(&result->findings, SP_WARNING, resolved->layout->loc,
                  "%straced, the arena takes %s bytes and needs the opt-in, so the program must "
                  "call the header's prepare function",
                  label, sp_commas(apart->bytes).text);
}

/* False after an error. */
static bool lay_apart(sp_result *result, const sp_plans *plans, sp_header_plans *chosen)
{
    chosen->apart = SP_NEW(result->arena, const sp_apart *, chosen->count);
    for (int i = 0; plans; plans = plans->next, i++) {
        chosen->apart[i] = sp_lay_apart(result->arena, &result->findings, plans->plans->placement,
                                        sp_room_for_trace(plans->plans, plans->count));
        if (!chosen->apart[i])
            return false;
        warn_of_tracing(result, plans->plans, chosen->apart[i]);
    }
    return true;
}

/* The file that the header will be; NULL if it goes to a stream. */
static const char *header_path(const sp_request *request, const sp_layout *layout)
{
    bool goes_home = !request->output && !request->to_stdout && !request->trace;
    const char *path = goes_home ? layout->header.path : request->output;
    bool stream = !path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout") ||
                  !strncmp(path, "/dev/fd/", strlen("/dev/fd/"));
    return stream ? NULL : path;
}

static sp_header_options options_of(const sp_request *request, sp_arena *arena,
                                    const sp_plans *plans)
{
    sp_header_options options = {
        .prefix = request->prefix, .plan = sp_plan_options_of(request), .traced = request->trace};
    for (int i = 0; request->targets.count > 0 && i < plans->count; i++) {
        const sp_target *target = &plans->plans[i].target;
        const char *device = NULL;
        if (target->origin == SP_TARGET_NATIVE)
            device = sp_format(arena, "native:%d", target->ordinal);
        else if (target->path)
            device = sp_path_from_header(arena, target->path, header_path(request, plans->layout));
        *SP_PUSH(arena, options.targets, options.target_count) =
            (sp_header_target){target->name, target->arch, device};
    }
    return options;
}

sp_status sp_op_header(const sp_request *request, sp_result *result)
{
    sp_arena *arena = result->arena;
    const char *path = request->files.items[0];
    const sp_layout *layout = sp_load_layout(request, result, path);
    if (!layout)
        return SP_STATUS_BAD_INPUT;
    const char *output = header_path(request, layout);
    result->destination = request->output ? NULL : output;
    const sp_plans *plans;
    bool assumed;
    sp_status status = sp_plan_for_header(request, result, layout, &plans, &assumed);
    if (status != SP_STATUS_OK)
        return status;
    if (!targets_agree(request, result, plans))
        return SP_STATUS_BAD_INPUT;
    status = sp_status_of(judge_plans(result, plans, assumed));
    if (status != SP_STATUS_OK)
        return status;
    sp_header_plans chosen = sp_header_plans_for(arena, plans, 0);
    if (request->trace && !lay_apart(result, plans, &chosen))
        return SP_STATUS_BAD_INPUT;
    sp_header_options options = options_of(request, arena, plans);
    const char *command = sp_command_in_header(arena, path, &options, output);
    if (sp_write_header(&result->out, &result->findings, chosen, &options, command))
        return SP_STATUS_OK;
    result->out = (sp_text){.arena = arena};
    return SP_STATUS_BAD_INPUT;
}
