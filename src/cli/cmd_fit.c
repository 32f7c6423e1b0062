#include "cli/cli.h"
#include "report/json/fit.h"
#include "report/text/fit.h"

static void show_progress(void *line, double done)
{
    cli_progress_show(line, "fitting: %.0f%% of the candidates tried", 100 * done);
}

cli_status cli_fit(cli_context *cli)
{
    const cli_options *flags = &cli->options;
    if (!flags->vary.count) {
        sp_report(&cli->findings, SP_ERROR, SP_NOWHERE,
                  "fit needs --vary NAME=VALUES, such as --vary STAGES=1..8");
        return CLI_BAD_INPUT;
    }
    const sp_layout *layout;
    sp_goals goals;
    cli_status status = cli_layout_and_goals(cli, true, &layout, &goals);
    if (status != CLI_OK)
        return status;
    cli_progress line = {0};
    const sp_fit_options options = {.plan = cli_plan_options(cli),
                                    .vary = flags->vary,
                                    .maximize = flags->maximize,
                                    .min_blocks = flags->min_blocks,
                                    .max_bytes = flags->max_bytes,
                                    .progress = show_progress,
                                    .progress_data = &line};
    const sp_fits *fits = sp_fit_all(cli->arena, &cli->findings, layout, goals, &options);
    cli_progress_end(&line);
    if (!fits)
        return CLI_BAD_INPUT;
    if (flags->format == CLI_JSON)
        sp_write_fits_json(&cli->out, fits);
    else
        sp_write_fits_text(&cli->out, fits, &cli->style);
    return fits->ok ? CLI_OK : CLI_NO;
}
