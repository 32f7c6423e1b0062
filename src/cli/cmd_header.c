#include "cli/cmd_header.h"

#include "header/header.h"

/* With no target, a header is planned for a roomy one, whose limits fail nothing. */
#define STAND_IN_TARGET "sm_90a"

sp_target cli_stand_in_target(cli_context *cli)
{
    sp_target target = {0};
    sp_target_find(cli->arena, &cli->findings, SP_NOWHERE, STAND_IN_TARGET, &target);
    return target;
}

cli_status cli_stand_in_goal(cli_context *cli, const sp_layout *layout, sp_strings defines,
                             sp_goals *goals)
{
    const sp_layout *bound = sp_layout_bind(cli->arena, &cli->findings, layout, NULL, defines);
    if (!bound)
        return CLI_BAD_INPUT;
    if (bound->uses_arch) {
        sp_report(&cli->findings, SP_ERROR, layout->loc,
                  "the layout uses 'arch', so its header needs a target: give -t or \"targets\"");
        return CLI_BAD_INPUT;
    }
    *goals = (sp_goals){.items = SP_NEW(cli->arena, sp_goal, 1), .count = 1};
    goals->items->target = cli_stand_in_target(cli);
    return CLI_OK;
}

bool cli_is_hardware_limit(sp_code kind)
{
    return kind != SP_PINNED_OVERLAP && kind != SP_MAX_BYTES_EXCEEDED && kind != SP_ASSERT;
}

/* True if there was no error among them. */
static bool report_problems(cli_context *cli, const sp_plans *plans, bool stand_in)
{
    int64_t errors = cli->findings.errors;
    for (int i = 0; i < plans->count; i++) {
        const sp_plan *plan = &plans->plans[i];
        for (int j = 0; j < plan->problem_count; j++) {
            const sp_finding *problem = &plan->problems[j];
            bool limit = cli_is_hardware_limit(problem->code);
            const char *where = sp_format(cli->arena, "%s: ", plan->target.name);
            sp_report(&cli->findings, stand_in && limit ? SP_WARNING : SP_ERROR, problem->loc,
                      "%s%s [%s]", stand_in && !limit ? "" : where, problem->message,
                      sp_code_name(problem->code));
        }
    }
    return cli->findings.errors == errors;
}

static bool targets_agree(cli_context *cli, const sp_plans *plans)
{
    const sp_plan *first = plans->plans;
    for (int i = 1; i < plans->count; i++) {
        const sp_plan *other = &plans->plans[i];
        if (!sp_header_serves_both(cli->arena, first, other))
            return sp_error(&cli->findings,
                            cli->options.targets.count > 0 ? SP_NOWHERE
                                                           : plans->layout->targets[0].loc,
                            "the plans for %s and %s differ, so no one header serves both; choose "
                            "a target with -t, and tell several headers apart with --prefix",
                            first->target.name, other->target.name);
    }
    return true;
}

static sp_header_options options_of(cli_context *cli, sp_goals goals)
{
    sp_header_options options = {.prefix = cli->options.prefix, .plan = cli_plan_options(cli)};
    options.plan.advise = false;
    for (int i = 0; cli->options.targets.count > 0 && i < goals.count; i++)
        *SP_PUSH(cli->arena, options.targets, options.target_count) =
            (sp_header_target){goals.items[i].target.name, goals.items[i].target.arch};
    return options;
}

cli_status cli_header(cli_context *cli)
{
    const sp_layout *layout;
    sp_goals goals;
    cli_status status = cli_layout_and_goals(cli, false, &layout, &goals);
    if (status != CLI_OK)
        return status;
    sp_header_options options = options_of(cli, goals);
    bool stand_in = goals.count == 0;
    if (stand_in &&
        (status = cli_stand_in_goal(cli, layout, options.plan.defines, &goals)) != CLI_OK)
        return status;
    const sp_plans *plans = sp_plan_all(cli->arena, &cli->findings, layout, goals, &options.plan);
    if (!plans || !targets_agree(cli, plans))
        return CLI_BAD_INPUT;
    if (!report_problems(cli, plans, stand_in))
        return CLI_NO;
    if (sp_write_header(&cli->out, &cli->findings, plans->plans, &options))
        return CLI_OK;
    cli->out = (sp_text){.arena = cli->arena};
    return CLI_BAD_INPUT;
}
