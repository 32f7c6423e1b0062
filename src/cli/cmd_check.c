/* Each file has an arena and diagnostics of its own, so that a bad one hides nothing of the others
 * and memory does not grow with their number. */
#include "cli/check_header.h"
#include "cli/output.h"
#include "input/walk.h"
#include "report/check.h"

#include <string.h>

/* `named` has the targets of -t, which are loaded once for all files. */
static cli_status goals_for(cli_context *cli, const sp_layout *layout, sp_goals named,
                            sp_goals *goals)
{
    if (named.count == 0)
        return cli_goals(cli, layout, false, goals);
    *goals = named;
    goals->items = SP_NEW(cli->arena, sp_goal, named.count);
    cli_status status = CLI_OK;
    for (int i = 0; i < named.count; i++)
        status =
            cli_worse(status, cli_goal_for(cli, layout, &named.items[i].target, &goals->items[i]));
    return status;
}

static cli_status plan_layout(cli_context *cli, const sp_layout *layout, sp_goals named,
                              const sp_plans **plans)
{
    sp_goals goals;
    cli_status status = goals_for(cli, layout, named, &goals);
    if (status != CLI_OK)
        return status;
    if (goals.count == 0) {
        if (cli->options.header)
            return CLI_OK;
        sp_report(&cli->findings, SP_ERROR, layout->loc,
                  "no target to check against; add \"targets\" to the file, or pass -t");
        return CLI_BAD_INPUT;
    }
    sp_plan_options options = cli_plan_options(cli);
    options.advise = false;
    *plans = sp_plan_all(cli->arena, &cli->findings, layout, goals, &options);
    if (!*plans)
        return CLI_BAD_INPUT;
    return (*plans)->ok ? CLI_OK : CLI_NO;
}

static cli_status check_file(cli_context *cli, const sp_found_file *input, sp_goals named,
                             sp_checked_file *file)
{
    if (input->error)
        sp_report(&cli->findings, SP_ERROR, SP_NOWHERE, "%s", input->error);
    const sp_layout *layout = input->error ? NULL : cli_read_layout(cli, input->path);
    cli_status status = layout ? plan_layout(cli, layout, named, &file->plans) : CLI_BAD_INPUT;
    if (layout && cli->options.header)
        status = cli_worse(status, cli_check_header(cli, layout, file));
    sp_gather_findings(file, &cli->findings);
    file->ok = status == CLI_OK;
    return status;
}

/* A diagnostic with no place would not say which of many files it is about. */
static void print_diagnostics(cli_context *cli, const char *path, bool one_of_many)
{
    /* The runner shows annotations in its log, and would obey commands in a quoted source line. */
    if (cli->findings.count == 0 || (cli->options.format == CLI_GITHUB && !cli->options.output))
        return;
    for (int i = 0; one_of_many && i < cli->findings.count; i++) {
        sp_finding *finding = &cli->findings.items[i];
        if (!strstr(finding->message, path) &&
            (!finding->loc.source || strcmp(finding->loc.source->name, path) != 0))
            finding->message = sp_format(cli->arena, "%s (checking '%s')", finding->message, path);
    }
    cli_print_diagnostics(cli);
}

static const sp_findings_format *format_of(cli_format format)
{
    switch (format) {
    case CLI_JSON:
        return &sp_findings_json;
    case CLI_GITHUB:
        return &sp_findings_github;
    case CLI_SARIF:
        return &sp_findings_sarif;
    default:
        return &sp_findings_text;
    }
}

static cli_status check_all(cli_context *cli, sp_found_files inputs, sp_goals named)
{
    const sp_findings_format *format = format_of(cli->options.format);
    sp_json_writer json = {.out = &cli->out};
    if (format->begin)
        format->begin(&json);
    cli_status status = CLI_OK;
    sp_arena *scratch = sp_arena_child(cli->arena);
    for (int i = 0; i < inputs.count; i++) {
        cli_context own = *cli;
        own.arena = scratch;
        own.findings = (sp_findings){.arena = scratch};
        sp_checked_file file = {.arena = scratch, .path = inputs.items[i].path};
        status = cli_worse(status, check_file(&own, &inputs.items[i], named, &file));
        cli->options.output = own.options.output;
        format->file(&json, &file);
        print_diagnostics(&own, file.path, inputs.count > 1);
        sp_arena_reset(scratch);
    }
    if (format->end)
        format->end(&json, (int)status);
    return status;
}

cli_status cli_check(cli_context *cli)
{
    sp_goals named;
    cli_status status = cli_goals(cli, NULL, false, &named);
    if (status != CLI_OK)
        return status;
    sp_found_files inputs = sp_find_layouts(cli->arena, cli->options.files);
    for (int i = 0; i < inputs.count; i++)
        if (!cli_spare_input(cli, inputs.items[i].path))
            return CLI_BAD_INPUT;
    if (cli->options.header && inputs.count > 1) {
        sp_report(&cli->findings, SP_ERROR, SP_NOWHERE,
                  "--header goes with the one layout that made it, not with %d", inputs.count);
        return CLI_BAD_INPUT;
    }
    return check_all(cli, inputs, named);
}
