/* The steps that most commands begin with: reading the layout and choosing the targets. */
#include "cli/cli.h"
#include "cli/output.h"
#include "gpu/gpu.h"
#include "input/device_file.h"
#include "input/layout_file.h"
#include "input/source.h"
#include "input/target_entries.h"
#include "report/phrases.h"

cli_status cli_worse(cli_status a, cli_status b)
{
    return a > b ? a : b;
}

const sp_layout *cli_read_layout(cli_context *cli, const char *path)
{
    const sp_source *source =
        sp_source_load(cli->arena, &cli->findings, SP_NOWHERE, path, SP_MAX_FILE_MIB);
    return source ? sp_read_layout(cli->arena, &cli->findings, source) : NULL;
}

cli_status cli_load_target(cli_context *cli, sp_loc loc, const char *name, const char *beside,
                           sp_target *target)
{
    if (sp_names_saved_device(name) &&
        !cli_spare_input(cli, sp_device_path(cli->arena, name, beside)))
        return CLI_BAD_INPUT;
    int ordinal = sp_native_ordinal(name);
    if (ordinal < 0)
        return sp_load_target(cli->arena, &cli->findings, loc, name, beside, target)
                   ? CLI_OK
                   : CLI_BAD_INPUT;
    const char *why;
    if (!sp_gpu_query(cli->arena, ordinal, target, &why)) {
        sp_report(&cli->findings, SP_ERROR, loc, "%s", why);
        return CLI_NO_GPU;
    }
    sp_target_compare(&cli->findings, loc, target);
    return CLI_OK;
}

static cli_status take_usage(cli_context *cli, sp_goal *goal)
{
    if (!cli->log)
        return CLI_OK;
    goal->compiled =
        sp_ptxas_usage(cli->arena, &cli->findings, cli->log, cli->options.kernel, &goal->target);
    if (!goal->compiled)
        return CLI_BAD_INPUT;
    goal->target.arch_specific = goal->compiled->arch_specific;
    return CLI_OK;
}

cli_status cli_goal_for(cli_context *cli, const sp_layout *layout, const sp_target *target,
                        sp_goal *goal)
{
    *goal = (sp_goal){.target = *target};
    if (layout && !sp_entry_for(cli->arena, &cli->findings, layout, target, &goal->entry))
        return CLI_BAD_INPUT;
    return take_usage(cli, goal);
}

static cli_status add_goal(cli_context *cli, const sp_layout *layout, const sp_target *target,
                           sp_goals *goals)
{
    return cli_goal_for(cli, layout, target, SP_PUSH(cli->arena, goals->items, goals->count));
}

static cli_status named_goals(cli_context *cli, const sp_layout *layout, sp_goals *goals)
{
    cli_status status = CLI_OK;
    for (int i = 0; i < cli->options.targets.count; i++) {
        sp_target target;
        cli_status own =
            cli_load_target(cli, SP_NOWHERE, cli->options.targets.items[i], NULL, &target);
        status = cli_worse(status, own == CLI_OK ? add_goal(cli, layout, &target, goals) : own);
    }
    return status;
}

static cli_status listed_goals(cli_context *cli, const sp_layout *layout, sp_goals *goals)
{
    cli_status status = CLI_OK;
    for (int i = 0; i < layout->target_count; i++) {
        sp_goal *goal = SP_PUSH(cli->arena, goals->items, goals->count);
        goal->entry = &layout->targets[i];
        cli_status own = cli_load_target(cli, goal->entry->loc, goal->entry->name,
                                         layout->source->name, &goal->target);
        status = cli_worse(status, own == CLI_OK ? take_usage(cli, goal) : own);
    }
    return status;
}

static cli_status guessed_goals(cli_context *cli, const sp_layout *layout, sp_goals *goals)
{
    static const int common[] = {75, 80, 86, 89, 90, 100, 120};
    sp_target target;
    const char *why;
    if (sp_gpu_query(cli->arena, 0, &target, &why)) {
        goals->origin = SP_GOALS_LOCAL;
        sp_target_compare(&cli->findings, SP_NOWHERE, &target);
        return add_goal(cli, layout, &target, goals);
    }
    goals->origin = SP_GOALS_COMMON;
    cli_status status = CLI_OK;
    for (int i = 0; status == CLI_OK && i < SP_COUNT(common); i++) {
        sp_target_of_arch(common[i], &target);
        status = add_goal(cli, layout, &target, goals);
    }
    return status;
}

cli_status cli_goals(cli_context *cli, const sp_layout *layout, bool guess, sp_goals *goals)
{
    *goals = (sp_goals){.origin = SP_GOALS_NAMED};
    if (cli->options.targets.count)
        return named_goals(cli, layout, goals);
    if (layout && layout->target_count)
        return listed_goals(cli, layout, goals);
    if (!guess)
        return CLI_OK;
    cli_status status = guessed_goals(cli, layout, goals);
    /* A text report says this itself. */
    if (cli->options.format != CLI_TEXT)
        sp_report(&cli->findings, SP_NOTE, SP_NOWHERE, "%s", sp_origin_phrase(goals->origin));
    return status;
}

cli_status cli_layout_and_goals(cli_context *cli, bool guess, const sp_layout **layout,
                                sp_goals *goals)
{
    *layout = cli_read_layout(cli, cli->options.files.items[0]);
    return *layout ? cli_goals(cli, *layout, guess, goals) : CLI_BAD_INPUT;
}

sp_plan_options cli_plan_options(const cli_context *cli)
{
    const cli_options *flags = &cli->options;
    return (sp_plan_options){.defines = flags->defines,
                             .effort = flags->effort < 0 ? SP_DEFAULT_EFFORT : flags->effort,
                             .grid_size = flags->grid < 0 ? 0 : flags->grid,
                             .no_overlap = flags->no_overlap};
}
