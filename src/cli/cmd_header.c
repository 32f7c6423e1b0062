#include "cli/cmd_header.h"

#include "input/source.h"
#include "report/header.h"

/* With no target, a header is planned for a roomy one, whose limits fail nothing. */
#define STAND_IN_TARGET "sm_90a"

enum { MAX_HEADER_MIB = 512 };

static sp_target stand_in_target(cli_context *cli)
{
    sp_target target = {0};
    sp_target_find(cli->arena, &cli->diags, SP_NOWHERE, STAND_IN_TARGET, &target);
    return target;
}

static cli_status stand_in_goal(cli_context *cli, const sp_layout *layout, sp_strings defines,
                                sp_goals *goals)
{
    const sp_layout *bound = sp_layout_bind(cli->arena, &cli->diags, layout, NULL, defines);
    if (!bound)
        return CLI_BAD_INPUT;
    if (bound->uses_arch) {
        sp_report(&cli->diags, SP_ERROR, layout->loc,
                  "the layout uses 'arch', so its header needs a target: give -t or \"targets\"");
        return CLI_BAD_INPUT;
    }
    *goals = (sp_goals){.items = SP_NEW(cli->arena, sp_goal, 1), .count = 1};
    goals->items->target = stand_in_target(cli);
    return CLI_OK;
}

static bool is_hardware_limit(sp_problem_kind kind)
{
    return kind != SP_PINNED_OVERLAP && kind != SP_MAX_BYTES_EXCEEDED && kind != SP_ASSERT;
}

/* True if there was no error among them. */
static bool report_problems(cli_context *cli, const sp_plans *plans, bool stand_in)
{
    int64_t errors = cli->diags.errors;
    for (int i = 0; i < plans->count; i++) {
        const sp_plan *plan = &plans->plans[i];
        for (int j = 0; j < plan->problem_count; j++) {
            const sp_problem *problem = &plan->problems[j];
            bool limit = is_hardware_limit(problem->kind);
            const char *where = sp_format(cli->arena, "%s: ", plan->target.name);
            sp_report(&cli->diags, stand_in && limit ? SP_WARNING : SP_ERROR, problem->loc,
                      "%s%s [%s]", stand_in && !limit ? "" : where, problem->message,
                      sp_problem_code(problem->kind));
        }
    }
    return cli->diags.errors == errors;
}

static bool targets_agree(cli_context *cli, const sp_plans *plans)
{
    const sp_plan *first = plans->plans;
    for (int i = 1; i < plans->count; i++) {
        const sp_plan *other = &plans->plans[i];
        if (!sp_header_serves_both(cli->arena, first, other))
            return sp_error(&cli->diags,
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
    const sp_layout *layout = cli_read_layout(cli, cli->options.files.items[0]);
    if (!layout)
        return CLI_BAD_INPUT;
    sp_goals goals;
    cli_status status = cli_goals(cli, layout, false, &goals);
    if (status != CLI_OK)
        return status;
    sp_header_options options = options_of(cli, goals);
    bool stand_in = goals.count == 0;
    if (stand_in && (status = stand_in_goal(cli, layout, options.plan.defines, &goals)) != CLI_OK)
        return status;
    const sp_plans *plans = sp_plan_all(cli->arena, &cli->diags, layout, goals, &options.plan);
    if (!plans || !targets_agree(cli, plans))
        return CLI_BAD_INPUT;
    if (!report_problems(cli, plans, stand_in))
        return CLI_NO;
    if (sp_write_header(&cli->out, &cli->diags, plans->plans, &options))
        return CLI_OK;
    cli->out = (sp_text){.arena = cli->arena};
    return CLI_BAD_INPUT;
}

/* A saved or local device is stood in for by its architecture, so that no path and no GPU is
 * needed. It keeps its name, by which the layout may have params for it. */
static sp_target recall_target(cli_context *cli, sp_header_target recorded)
{
    sp_diags muted = {.arena = cli->arena, .muted = true};
    sp_target target;
    if (sp_target_find(cli->arena, &muted, SP_NOWHERE, recorded.name, &target) &&
        target.arch == recorded.arch)
        return target;
    if (!sp_target_of_arch(recorded.arch, &target))
        target = stand_in_target(cli);
    target.name = recorded.name;
    target.arch = recorded.arch;
    return target;
}

static cli_status recall_goals(cli_context *cli, const sp_layout *layout,
                               const sp_header_options *options, sp_goals *goals)
{
    cli_status status = CLI_OK;
    *goals = (sp_goals){0};
    for (int i = 0; status == CLI_OK && i < options->target_count; i++) {
        sp_target target = recall_target(cli, options->targets[i]);
        status =
            cli_goal_for(cli, layout, &target, SP_PUSH(cli->arena, goals->items, goals->count));
    }
    return options->target_count > 0 ? status : cli_goals(cli, layout, false, goals);
}

/* `cli` is a copy with diagnostics of its own. NULL if the header is right. */
static const char *why_stale(cli_context *cli, const sp_layout *layout, sp_goals goals,
                             const sp_header_record *record, const sp_header_options *options,
                             sp_loc *loc)
{
    const sp_plans *plans = NULL;
    if (goals.count > 0 || stand_in_goal(cli, layout, options->plan.defines, &goals) == CLI_OK)
        plans = sp_plan_all(cli->arena, &cli->diags, layout, goals, &options->plan);
    if (!plans) {
        const sp_diag *diag = cli->diags.items;
        while (diag->severity != SP_ERROR && diag < &cli->diags.items[cli->diags.count - 1])
            diag++;
        return sp_format(cli->arena, "its options no longer suit the layout: %s", diag->message);
    }
    for (int i = 0; i < plans->count; i++) {
        const sp_plan *plan = &plans->plans[i];
        const char *why = sp_header_staleness(cli->arena, record, plan, loc);
        if (why)
            return i > 0 ? sp_format(cli->arena, "for %s, %s", plan->target.name, why) : why;
    }
    return NULL;
}

static cli_status judge(cli_context *cli, const sp_layout *layout, const char *path,
                        const sp_header_record *record, const sp_header_options *options,
                        sp_problem *problem)
{
    cli_context replay = {.arena = cli->arena, .diags = cli->diags};
    sp_goals goals;
    cli_status status = recall_goals(&replay, layout, options, &goals);
    cli->diags = replay.diags;
    if (status != CLI_OK)
        return status;
    replay.diags = (sp_diags){.arena = cli->arena};
    const char *why = why_stale(&replay, layout, goals, record, options, &problem->loc);
    if (!why)
        return CLI_OK;
    problem->message =
        sp_format(cli->arena, "%s is stale: %s; run: smemplan header %s%s -o %s", path, why,
                  layout->source->name, sp_header_flags(cli->arena, options), path);
    return CLI_NO;
}

cli_status cli_check_header(cli_context *cli, const sp_layout *layout, const char *path,
                            sp_problem *problem)
{
    const sp_source *source =
        sp_source_load(cli->arena, &cli->diags, SP_NOWHERE, path, MAX_HEADER_MIB);
    if (!source)
        return CLI_BAD_INPUT;
    const sp_header_record *record;
    sp_header_options options;
    sp_header_state state = sp_read_header(cli->arena, source, &record, &options);
    *problem = (sp_problem){.kind = SP_STALE_HEADER, .loc = layout->loc};
    if (state == SP_HEADER_INTACT)
        return judge(cli, layout, path, record, &options, problem);
    if (state == SP_HEADER_UNKNOWN) {
        sp_report(&cli->diags, SP_ERROR, (sp_loc){source, 0},
                  "a later smemplan wrote this header in a form that this one cannot judge");
        return CLI_BAD_INPUT;
    }
    problem->message = sp_format(
        cli->arena, "%s %s; write it again with smemplan header", path,
        state == SP_HEADER_EDITED ? "was edited after it was generated"
                                  : "does not end in smemplan's record: it was edited, cut short "
                                    "or never generated");
    return CLI_NO;
}
