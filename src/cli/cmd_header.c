#include "cli/cmd_header.h"

#include "input/source.h"

#include <inttypes.h>
#include <string.h>

static cli_status write_offsets(cli_context *cli, const sp_layout *layout, sp_text *out)
{
    sp_goals goals;
    cli_status status = cli_goals(cli, layout, false, &goals);
    if (status != CLI_OK)
        return status;
    if (goals.count != 1) {
        sp_report(&cli->diags, SP_ERROR, SP_NOWHERE, "choose one target with -t");
        return CLI_BAD_INPUT;
    }
    sp_plan_options options = cli_plan_options(cli);
    const sp_plans *plans = sp_plan_all(cli->arena, &cli->diags, layout, goals, &options);
    if (!plans)
        return CLI_BAD_INPUT;
    const sp_plan *plan = plans->plans;
    for (int i = 0; i < plan->resolved->buffer_count; i++)
        sp_text_printf(out, "#define %s_%s_OFFSET %" PRId64 "\n", layout->name,
                       plan->resolved->buffers[i].name, plan->placement->offsets[i]);
    return plans->ok ? CLI_OK : CLI_NO;
}

cli_status cli_header(cli_context *cli)
{
    const sp_layout *layout = cli_read_layout(cli, cli->options.files.items[0]);
    return layout ? write_offsets(cli, layout, &cli->out) : CLI_BAD_INPUT;
}

cli_status cli_check_header(cli_context *cli, const sp_layout *layout, const char *path,
                            sp_problem *problem)
{
    const sp_source *saved =
        sp_source_load(cli->arena, &cli->diags, SP_NOWHERE, path, SP_MAX_FILE_MIB);
    sp_text fresh = {.arena = cli->arena};
    if (!saved || write_offsets(cli, layout, &fresh) > CLI_NO)
        return CLI_BAD_INPUT;
    if (strcmp(saved->text, sp_text_string(&fresh)) == 0)
        return CLI_OK;
    *problem = (sp_problem){SP_STALE_HEADER, "the header is stale", layout->loc};
    return CLI_NO;
}
