#include "cli/check_header.h"

#include "cli/cmd_header.h"
#include "header/header.h"
#include "input/source.h"

enum { MAX_HEADER_MIB = 512 };

typedef struct {
    cli_context *cli;
    const sp_layout *layout;
    sp_checked_file *file;
    const sp_header_record *record;
    sp_header_options options;
} trial;

/* A saved or local device is stood in for by its architecture, so that no path and no GPU is
 * needed. It keeps its name, by which the layout may have params for it. */
static sp_target recall_target(cli_context *cli, sp_header_target recorded)
{
    sp_findings muted = {.arena = cli->arena, .muted = true};
    sp_target target;
    if (sp_target_find(cli->arena, &muted, SP_NOWHERE, recorded.name, &target) &&
        target.arch == recorded.arch)
        return target;
    if (!sp_target_of_arch(recorded.arch, &target))
        target = cli_stand_in_target(cli);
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

static void add(const trial *t, sp_code kind, sp_loc loc, const char *message)
{
    *SP_PUSH(t->cli->arena, t->file->header_problems, t->file->header_problem_count) =
        (sp_finding){.code = kind, .loc = loc, .message = message};
}

static void add_stale(const trial *t, sp_loc loc, const char *why)
{
    sp_arena *arena = t->cli->arena;
    const char *path = t->cli->options.header;
    add(t, SP_STALE_HEADER, loc,
        sp_format(arena, "%s is stale: %s; run: %s", path, why,
                  sp_header_command(arena, t->layout->source->name, &t->options, path)));
}

static void compare(const trial *t, const sp_plans *plans)
{
    for (int i = 0; i < plans->count; i++) {
        const sp_plan *plan = &plans->plans[i];
        sp_loc loc;
        const char *why = sp_header_staleness(t->cli->arena, t->record, plan, &loc);
        if (why) {
            add_stale(t, loc,
                      i > 0 ? sp_format(t->cli->arena, "for %s, %s", plan->target.name, why) : why);
            return;
        }
    }
}

/* Adds what `header` would now refuse to write, unless the file's own plans say the same. */
static void add_plan_problems(const trial *t, const sp_plans *plans, bool stand_in)
{
    sp_arena *arena = t->cli->arena;
    sp_names said = {.arena = arena};
    for (int i = 0; t->file->plans && i < t->file->plans->count; i++)
        for (int j = 0; j < t->file->plans->plans[i].problem_count; j++)
            sp_names_add(&said, t->file->plans->plans[i].problems[j].message, 0);
    for (const sp_plan *plan = plans->plans; plan < plans->plans + plans->count; plan++) {
        sp_target known;
        bool has_limits = !stand_in && sp_target_of_arch(plan->target.arch, &known);
        for (int j = 0; j < plan->problem_count; j++) {
            const sp_finding *problem = &plan->problems[j];
            bool limit = cli_is_hardware_limit(problem->code);
            if ((limit && !has_limits) || sp_names_add(&said, problem->message, 0) >= 0)
                continue;
            add(t, problem->code, problem->loc,
                sp_format(arena, "with the options of %s%s%s: %s", t->cli->options.header,
                          limit ? ", on " : "", limit ? plan->target.name : "", problem->message));
        }
    }
}

/* Writing the header again would not mend this, since `header` reads no log. */
static void compare_with_log(const trial *t)
{
    for (int i = 0; t->file->plans && i < t->file->plans->count; i++) {
        const sp_plan *plan = &t->file->plans->plans[i];
        if (plan->compiled && sp_header_lacks_opt_in(t->record, plan)) {
            add(t, SP_STALE_HEADER, t->layout->loc,
                sp_format(t->cli->arena,
                          "%s says that no opt-in is needed, but with the log's %s static bytes "
                          "one is; set \"static_bytes\", and write the header again",
                          t->cli->options.header, sp_commas(plan->compiled->static_bytes).text));
            return;
        }
    }
}

static const char *first_error(const sp_findings *findings)
{
    const sp_finding *finding = findings->items;
    while (finding->severity != SP_ERROR && finding < &findings->items[findings->count - 1])
        finding++;
    return finding->message;
}

static cli_status judge(const trial *t)
{
    cli_context *cli = t->cli, replay = {.arena = cli->arena, .findings = cli->findings};
    sp_goals goals;
    cli_status status = recall_goals(&replay, t->layout, &t->options, &goals);
    cli->findings = replay.findings;
    if (status != CLI_OK)
        return status;

    replay.findings = (sp_findings){.arena = cli->arena};
    const sp_plan_options *options = &t->options.plan;
    const sp_plans *plans = NULL;
    bool stand_in = goals.count == 0;
    if (!stand_in || cli_stand_in_goal(&replay, t->layout, options->defines, &goals) == CLI_OK)
        plans = sp_plan_all(cli->arena, &replay.findings, t->layout, goals, options);
    if (!plans) {
        add_stale(t, t->layout->loc,
                  sp_format(cli->arena, "its options no longer suit the layout: %s",
                            first_error(&replay.findings)));
        return CLI_NO;
    }
    compare(t, plans);
    if (!t->file->header_problem_count)
        compare_with_log(t);
    add_plan_problems(t, plans, stand_in);
    return t->file->header_problem_count ? CLI_NO : CLI_OK;
}

cli_status cli_check_header(cli_context *cli, const sp_layout *layout, sp_checked_file *file)
{
    const char *path = cli->options.header;
    const sp_source *source =
        sp_source_load(cli->arena, &cli->findings, SP_NOWHERE, path, MAX_HEADER_MIB);
    if (!source)
        return CLI_BAD_INPUT;
    trial t = {.cli = cli, .layout = layout, .file = file};
    sp_header_state state = sp_read_header(cli->arena, source, &t.record, &t.options);
    if (state == SP_HEADER_INTACT)
        return judge(&t);
    if (state == SP_HEADER_UNKNOWN) {
        sp_report(&cli->findings, SP_ERROR, (sp_loc){source, 0},
                  "a later smemplan wrote this header in a form that this one cannot judge");
        return CLI_BAD_INPUT;
    }
    add(&t, SP_STALE_HEADER, layout->loc,
        sp_format(cli->arena, "%s %s; write it again with smemplan header", path,
                  state == SP_HEADER_EDITED ? "was edited after it was generated"
                                            : "does not end in smemplan's record: it was edited, "
                                              "cut short or never generated"));
    return CLI_NO;
}
