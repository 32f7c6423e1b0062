#include "cli/cli.h"
#include "report/json/plan.h"
#include "report/svg/plan.h"
#include "report/text/plan.h"

cli_status cli_plan(cli_context *cli)
{
    const sp_layout *layout;
    sp_goals goals;
    cli_status status = cli_layout_and_goals(cli, true, &layout, &goals);
    if (status != CLI_OK)
        return status;
    sp_plan_options options = cli_plan_options(cli);
    options.advise = true;
    const sp_plans *plans = sp_plan_all(cli->arena, &cli->findings, layout, goals, &options);
    if (!plans)
        return CLI_BAD_INPUT;
    if (cli->options.format == CLI_JSON)
        sp_write_plans_json(&cli->out, plans);
    else if (cli->options.format == CLI_SVG)
        sp_write_plans_svg(&cli->out, plans);
    else
        sp_write_plans_text(&cli->out, plans, &cli->style);
    return plans->ok ? CLI_OK : CLI_NO;
}
