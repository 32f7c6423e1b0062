#include "cli/cli.h"
#include "gpu/gpu.h"
#include "report/json/verify.h"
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

static cli_status choose_goal(cli_context *cli, const sp_layout *layout, sp_goal *goal)
{
    sp_strings named = cli->options.targets;
    if (named.count > 1) {
        sp_report(&cli->findings, SP_ERROR, SP_NOWHERE, "verify takes one target, but -t names %d",
                  named.count);
        return CLI_BAD_INPUT;
    }
    sp_target target;
    cli_status status =
        cli_load_target(cli, SP_NOWHERE, named.count ? named.items[0] : "native", NULL, &target);
    if (status != CLI_OK)
        return status;
    if (target.origin != SP_TARGET_BUILT_IN)
        target.arch_specific |= names_a_target(cli->arena, layout, target.arch);
    return cli_goal_for(cli, layout, &target, goal);
}

static cli_status test_plan(cli_context *cli, const sp_plan *plan)
{
    const char *why;
    int ordinal = plan->target.origin == SP_TARGET_NATIVE ? plan->target.ordinal : 0;
    sp_launcher *launcher = sp_gpu_open(cli->arena, ordinal, &why);
    const sp_verdict *verdict = launcher ? sp_verify(cli->arena, launcher, plan) : NULL;
    if (!verdict) {
        sp_report(&cli->findings, SP_ERROR, SP_NOWHERE, "cannot run the probes: %s",
                  launcher ? launcher->error : why);
        return CLI_NO_GPU;
    }
    if (cli->options.format == CLI_JSON)
        sp_write_verdict_json(&cli->out, verdict);
    else
        sp_write_verdict_text(&cli->out, verdict, &cli->style);
    return verdict->ok ? CLI_OK : CLI_NO;
}

cli_status cli_verify(cli_context *cli)
{
    const sp_layout *layout = cli_read_layout(cli, cli->options.files.items[0]);
    if (!layout)
        return CLI_BAD_INPUT;
    sp_goal goal;
    cli_status status = choose_goal(cli, layout, &goal);
    if (status != CLI_OK)
        return status;
    sp_plan_options options = cli_plan_options(cli);
    options.advise = true;
    const sp_plans *plans = sp_plan_all(cli->arena, &cli->findings, layout,
                                        (sp_goals){&goal, 1, SP_GOALS_NAMED}, &options);
    return plans ? test_plan(cli, &plans->plans[0]) : CLI_BAD_INPUT;
}
