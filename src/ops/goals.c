#include "ops/goals.h"

#include "input/device_file.h"
#include "input/layout_file.h"
#include "input/source.h"
#include "input/target_entries.h"
#include "report/phrases.h"

const sp_layout *sp_load_layout(const sp_request *request, sp_result *result, const char *path)
{
    const sp_source *source = sp_load_input(request, result, path, SP_MAX_FILE_MIB);
    return source ? sp_read_layout(result->arena, &result->findings, source) : NULL;
}

bool sp_load_kernels(const sp_request *request, sp_result *result, const sp_ptxas_log **kernels)
{
    *kernels = NULL;
    if (!request->ptxas)
        return !request->kernel || sp_error(&result->findings, SP_NOWHERE,
                                            "--kernel chooses from a log, so it needs --ptxas LOG");
    const sp_source *source = sp_load_input(request, result, request->ptxas, SP_MAX_LOG_MIB);
    *kernels = source ? sp_read_ptxas_log(result->arena, &result->findings, source) : NULL;
    return *kernels != NULL;
}

sp_status sp_find_target(const sp_host *host, sp_result *result, sp_loc loc, const char *name,
                         const char *beside, sp_target *target)
{
    if (sp_names_saved_device(name))
        sp_note_input(result, sp_device_path(result->arena, name, beside));
    int ordinal = sp_native_ordinal(name);
    if (ordinal < 0) {
        bool found = sp_load_target(result->arena, &result->findings, loc, name, beside, target);
        return found ? SP_STATUS_OK : SP_STATUS_BAD_INPUT;
    }
    if (!host->query_gpu) {
        sp_report(&result->findings, SP_ERROR, loc,
                  "the library uses no GPU, so it has no target '%s'; name the architecture, or a "
                  "saved device",
                  name);
        return SP_STATUS_BAD_INPUT;
    }
    const char *why;
    if (!host->query_gpu(result->arena, ordinal, target, &why)) {
        sp_report(&result->findings, SP_ERROR, loc, "%s", why);
        return SP_STATUS_NO_GPU;
    }
    sp_target_compare(&result->findings, loc, target);
    return SP_STATUS_OK;
}

sp_status sp_goal_for(sp_result *result, const sp_layout *layout, const sp_target *target,
                      sp_goal *goal)
{
    *goal = (sp_goal){.target = *target};
    if (layout && !sp_entry_for(result->arena, &result->findings, layout, target, &goal->entry))
        return SP_STATUS_BAD_INPUT;
    return SP_STATUS_OK;
}

static sp_status add_goal(sp_result *result, const sp_layout *layout, const sp_target *target,
                          sp_goals *goals)
{
    return sp_goal_for(result, layout, target, SP_PUSH(result->arena, goals->items, goals->count));
}

sp_status sp_named_goals(const sp_request *request, sp_result *result, const sp_layout *layout,
                         sp_goals *goals)
{
    *goals = (sp_goals){.origin = SP_GOALS_NAMED};
    sp_status status = SP_STATUS_OK;
    for (int i = 0; i < request->targets.count; i++) {
        sp_target target;
        sp_status own = sp_find_target(&request->host, result, SP_NOWHERE,
                                       request->targets.items[i], NULL, &target);
        status =
            sp_worse(status, own == SP_STATUS_OK ? add_goal(result, layout, &target, goals) : own);
    }
    for (int i = 0; !request->targets.count && layout && i < layout->target_count; i++) {
        sp_goal *goal = SP_PUSH(result->arena, goals->items, goals->count);
        goal->entry = &layout->targets[i];
        status = sp_worse(status,
                          sp_find_target(&request->host, result, goal->entry->loc,
                                         goal->entry->name, layout->source->name, &goal->target));
    }
    return status;
}

sp_status sp_attach_kernels(sp_result *result, const sp_ptxas_log *kernels, const char *name,
                            sp_goals goals)
{
    sp_status status = SP_STATUS_OK;
    for (int i = 0; kernels && i < goals.count; i++) {
        sp_goal *goal = &goals.items[i];
        goal->compiled =
            sp_ptxas_usage(result->arena, &result->findings, kernels, name, &goal->target);
        if (goal->compiled)
            goal->target.arch_specific = goal->compiled->arch_specific;
        else
            status = SP_STATUS_BAD_INPUT;
        if (!goal->compiled && goals.origin == SP_GOALS_COMMON)
            break;
    }
    return status;
}

static sp_status guess_goals(const sp_host *host, sp_result *result, const sp_layout *layout,
                             sp_goals *goals)
{
    static const int common[] = {75, 80, 86, 89, 90, 100, 120};
    sp_target target;
    const char *why;
    if (host->query_gpu && host->query_gpu(result->arena, 0, &target, &why)) {
        goals->origin = SP_GOALS_LOCAL;
        sp_target_compare(&result->findings, SP_NOWHERE, &target);
        return add_goal(result, layout, &target, goals);
    }
    goals->origin = SP_GOALS_COMMON;
    sp_status status = SP_STATUS_OK;
    for (int i = 0; status == SP_STATUS_OK && i < SP_COUNT(common); i++) {
        sp_target_of_arch(common[i], &target);
        status = add_goal(result, layout, &target, goals);
    }
    return status;
}

sp_status sp_choose_goals(const sp_request *request, sp_result *result, const sp_layout *layout,
                          sp_goals *goals)
{
    const sp_ptxas_log *kernels;
    if (!sp_load_kernels(request, result, &kernels))
        return SP_STATUS_BAD_INPUT;
    sp_status status = sp_named_goals(request, result, layout, goals);
    if (status == SP_STATUS_OK && !goals->count)
        status = guess_goals(&request->host, result, layout, goals);
    if (status == SP_STATUS_OK)
        status = sp_attach_kernels(result, kernels, request->kernel, *goals);
    /* A text report says this itself. */
    if (goals->origin != SP_GOALS_NAMED && request->format != SP_AS_TEXT)
        sp_report(&result->findings, SP_NOTE, SP_NOWHERE, "%s", sp_origin_phrase(goals->origin));
    return status;
}

sp_plan_options sp_plan_options_of(const sp_request *request)
{
    return (sp_plan_options){.defines = request->defines,
                             .effort = request->effort < 0 ? SP_DEFAULT_EFFORT : request->effort,
                             .grid_size = request->grid < 0 ? 0 : request->grid,
                             .no_overlap = request->no_overlap};
}
