#include "ops/goals.h"

#include "input/device_file.h"
#include "input/layout_file.h"
#include "input/source.h"
#include "input/target_entries.h"
#include "kernel/choose.h"
#include "kernel/log.h"
#include "kernel/read.h"
#include "plan/verdict.h"
#include "report/phrases.h"
#include "verify/ask_clusters.h"

#include <string.h>

static const int common_archs[] = {75, 80, 86, 89, 90, 100, 120};

const sp_layout *sp_load_layout(const sp_request *request, sp_result *result, const char *path)
{
    const sp_source *source = sp_load_input(request, result, path, SP_MAX_FILE_MIB);
    return source ? sp_read_layout(result->arena, &result->findings, source) : NULL;
}

static void note_file(void *result, const char *path)
{
    sp_note_input(result, path);
}

bool sp_load_compiled(const sp_request *request, sp_result *result, sp_compiled *compiled)
{
    sp_kernel_list all = {0};
    sp_text from = {.arena = result->arena};
    bool ok = true;
    for (int i = 0; i < request->logs.count; i++) {
        const sp_source *source =
            sp_load_input(request, result, request->logs.items[i], SP_MAX_LOG_MIB);
        ok &= source && sp_read_compiler_log(result->arena, &result->findings, source, &all);
        sp_list_add(&from, "'%s'", request->logs.items[i]);
    }
    sp_prefer_linked(result->arena, &all, 0);
    sp_read_options options = {.supplied = request->texts,
                               .supplied_count = request->text_count,
                               .on_file = note_file,
                               .data = result};
    if (request->binaries.count)
        ok &= sp_read_all_kernels(result->arena, &result->findings, request->binaries, &options,
                                  &all);
    for (int i = 0; i < request->binaries.count; i++)
        sp_list_add(&from, "'%s'", request->binaries.items[i]);
    *compiled = (sp_compiled){all, from.data};
    if (!from.length)
        return !request->kernel || request->simulate ||
               sp_error(&result->findings, SP_NOWHERE,
                        "--kernel chooses among compiled kernels, so it needs "
                        "--ptxas LOG or --binary PATH");
    return ok;
}

/* Those that declare the layout's arena; all, if none does. */
static sp_kernel_list kernels_of_layout(sp_arena *arena, sp_kernel_list all,
                                        const sp_layout *layout)
{
    sp_kernel_list own = {0};
    for (int i = 0; i < all.count; i++) {
        if (all.items[i].record && !strcmp(all.items[i].record->layout, layout->name))
            *SP_PUSH(arena, own.items, own.count) = all.items[i];
    }
    return own.count ? own : all;
}

bool sp_choose_builds(const sp_request *request, sp_result *result, sp_compiled compiled,
                      const sp_layout *layout, sp_kernel_list *builds)
{
    *builds = (sp_kernel_list){0};
    if (!compiled.from)
        return true;
    const char *name = request->kernel ? request->kernel : layout ? layout->kernel : NULL;
    sp_kernel_list among = layout && !name
                               ? kernels_of_layout(result->arena, compiled.kernels, layout)
                               : compiled.kernels;
    *builds = sp_choose_template(result->arena, &result->findings, among, name, compiled.from);
    return builds->count > 0;
}

bool sp_load_builds(const sp_request *request, sp_result *result, const sp_layout *layout,
                    sp_kernel_list *builds)
{
    sp_compiled compiled;
    *builds = (sp_kernel_list){0};
    return sp_load_compiled(request, result, &compiled) &&
           sp_choose_builds(request, result, compiled, layout, builds);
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

/* The architecture that a build is for; 0 if its log does not say. Triton's refusal names none, but
 * gives its limit. */
static sp_arch_name arch_of(const sp_kernel *build)
{
    sp_target known;
    for (int i = 0;
         !build->arch.arch && build->origin == SP_FROM_TRITON && i < SP_COUNT(common_archs); i++) {
        if (sp_target_of_arch(common_archs[i], &known) &&
            sp_shared_limit(&known) == build->refused_over)
            return (sp_arch_name){known.arch, 0};
    }
    return build->origin == SP_FROM_PTX ? (sp_arch_name){0} : build->arch;
}

static sp_status add_built_goals(sp_result *result, const sp_layout *layout, sp_kernel_list builds,
                                 sp_goals *goals)
{
    sp_findings muted = {.arena = result->arena, .muted = true};
    sp_names seen = {.arena = result->arena};
    sp_status status = SP_STATUS_OK;
    for (int i = 0; i < builds.count; i++) {
        const char *name = sp_arch_text(result->arena, arch_of(&builds.items[i]));
        sp_target target;
        if (sp_names_add(&seen, name, 0) < 0 &&
            sp_target_find(result->arena, &muted, SP_NOWHERE, name, &target))
            status = sp_worse(status, add_goal(result, layout, &target, goals));
    }
    return status;
}

sp_status sp_attach_builds(sp_result *result, const sp_layout *layout, sp_kernel_list builds,
                           sp_goals *goals)
{
    /* A line of ptxas that names no kernel stands for any. */
    bool by_instance = builds.count && layout && layout->template_arg_count &&
                       (builds.items->origin != SP_FROM_LOG || builds.items->arch.arch ||
                        strchr(builds.items->name, '<'));
    if (!by_instance && !sp_is_one_kernel(result->arena, &result->findings, builds))
        return SP_STATUS_BAD_INPUT;
    sp_status status = goals->count ? SP_STATUS_OK : add_built_goals(result, layout, builds, goals);
    for (int i = 0; builds.count && i < goals->count; i++) {
        sp_goal *goal = &goals->items[i];
        const sp_kernel *build =
            sp_choose_build(result->arena, &result->findings, builds, &goal->target);
        if (build)
            sp_give_build(goal, build);
        else
            status = SP_STATUS_BAD_INPUT;
        if (by_instance)
            goal->instance_builds = builds;
    }
    return status;
}

/* The local GPU, unless there is none or none of the builds (if any) would run on it. */
static bool find_local_gpu(const sp_host *host, sp_arena *arena, sp_kernel_list builds,
                           sp_target *target)
{
    const char *why;
    sp_findings muted = {.arena = arena, .muted = true};
    return host->query_gpu && host->query_gpu(arena, 0, target, &why) &&
           (!builds.count || sp_choose_build(arena, &muted, builds, target));
}

static sp_status guess_goals(const sp_host *host, sp_result *result, const sp_layout *layout,
                             sp_kernel_list builds, sp_goals *goals)
{
    sp_target target;
    if (find_local_gpu(host, result->arena, builds, &target)) {
        goals->origin = SP_GOALS_LOCAL;
        sp_target_compare(&result->findings, SP_NOWHERE, &target);
        return add_goal(result, layout, &target, goals);
    }
    sp_status status = add_built_goals(result, layout, builds, goals);
    if (goals->count)
        return status;
    goals->origin = SP_GOALS_COMMON;
    for (int i = 0; status == SP_STATUS_OK && i < SP_COUNT(common_archs); i++) {
        sp_target_of_arch(common_archs[i], &target);
        status = add_goal(result, layout, &target, goals);
    }
    return status;
}

bool sp_has_clusters(const sp_layout *layout, const sp_goal *goal)
{
    return (layout && layout->cluster.count) ||
           (goal->compiled && goal->compiled->cluster_size > 1);
}

void sp_ask_local_clusters(const sp_host *host, sp_findings *findings, sp_target *target)
{
    if (!sp_can_ask_clusters(target))
        return;
    const char *why;
    sp_arena *scratch = sp_arena_child(findings->arena);
    sp_launcher *launcher = host->open_gpu(scratch, target->ordinal, &why);
    if (!launcher || !sp_ask_clusters(findings->arena, launcher, target, &why))
        sp_report(findings, SP_WARNING, SP_NOWHERE,
                  "cannot ask %s how many clusters it holds, so that is only an upper bound: %s",
                  target->name, why);
    sp_arena_free(scratch);
}

void sp_ask_for_clusters(const sp_request *request, sp_result *result, const sp_layout *layout,
                         sp_goals goals)
{
    for (int i = 0; i < goals.count; i++) {
        sp_goal *goal = &goals.items[i];
        if (request->cluster > 1 || sp_has_clusters(layout, goal))
            sp_ask_local_clusters(&request->host, &result->findings, &goal->target);
    }
}

sp_status sp_choose_goals(const sp_request *request, sp_result *result, const sp_layout *layout,
                          sp_goals *goals)
{
    sp_kernel_list builds;
    if (!sp_load_builds(request, result, layout, &builds))
        return SP_STATUS_BAD_INPUT;
    sp_status status = sp_named_goals(request, result, layout, goals);
    if (status == SP_STATUS_OK && !goals->count)
        status = guess_goals(&request->host, result, layout, builds, goals);
    if (status == SP_STATUS_OK)
        status = sp_attach_builds(result, layout, builds, goals);
    if (status == SP_STATUS_OK)
        sp_ask_for_clusters(request, result, layout, *goals);
    /* A text report says this itself. */
    if (goals->origin != SP_GOALS_NAMED && request->format != SP_AS_TEXT)
        sp_report(&result->findings, SP_NOTE, SP_NOWHERE, "%s", sp_origin_phrase(goals->origin));
    return status;
}

sp_plan_options sp_plan_options_of(const sp_request *request)
{
    return (sp_plan_options){
        .defines = request->defines,
        .effort = request->effort < 0 ? SP_DEFAULT_EFFORT : request->effort,
        .grid = {request->grid_dims[0], request->grid_dims[1], request->grid_dims[2]},
        .no_overlap = request->no_overlap,
        .some_kernels = request->kernel &&
                        (strchr(request->kernel, '<') || !strncmp(request->kernel, "_Z", 2))};
}
