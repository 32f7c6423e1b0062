/* Plans a layout for each target, placing it only once for targets that resolve it alike. */
#include "plan/planner.h"

#include "kernel/choose.h"
#include "plan/advice.h"
#include "plan/instance_kernels.h"
#include "plan/place.h"
#include "plan/verdict.h"

#include <string.h>

/* One set of values for the params, and its placement. */
typedef struct {
    const sp_target_desc *entry; /* NULL if it has no params */
    int arch;
    const sp_placement *placement;
    sp_advice advice;
} variant;

typedef struct {
    sp_arena *arena;
    sp_findings *findings;
    const sp_layout *layout;
    const sp_plan_options *options;
    variant *variants;
    int variant_count;
} planner;

static bool serves_arch(const variant *known, int arch)
{
    return known->arch == arch || !known->placement->resolved->layout->uses_arch;
}

/* Equal values are not enough with runtime params or a template: the header has expressions. */
static bool has_same_values(const variant *known, const sp_resolved *resolved, int arch)
{
    const sp_layout *layout = resolved->layout;
    return !layout->runtime_count && !layout->template_arg_count && serves_arch(known, arch) &&
           (known->arch == arch || !layout->uses_arch) &&
           !memcmp(known->placement->resolved->values.params, resolved->values.params,
                   (size_t)layout->param_count * sizeof(int64_t));
}

static const sp_resolved *resolve_for(const planner *p, sp_arena *arena, const sp_goal *goal)
{
    const sp_instance *instance = p->options->instance;
    const sp_layout *bound = sp_layout_bind_instance(arena, p->findings, p->layout, goal->entry,
                                                     p->options->defines, instance);
    sp_resolved *resolved = bound ? sp_resolve(arena, p->findings, bound, goal->target.arch) : NULL;
    bool own_params = goal->entry && goal->entry->param_count;
    if (!resolved && bound && (own_params || bound->uses_arch))
        sp_report(p->findings, SP_NOTE, own_params ? goal->entry->loc : SP_NOWHERE,
                  "that is with the values for %s", goal->target.name);
    if (!resolved && instance)
        sp_report(p->findings, SP_NOTE, instance->loc, "that is with the values of instance %d",
                  instance->index);
    const int64_t *grid = p->options->grid;
    if (resolved && grid[0]) {
        memcpy(resolved->grid, grid, sizeof resolved->grid);
        resolved->grid_size = grid[1] ? grid[0] * grid[1] * grid[2] : grid[0];
    }
    return resolved;
}

/* NULL after an error. */
static const variant *variant_for(planner *p, const sp_goal *goal)
{
    const sp_target_desc *entry = goal->entry && goal->entry->param_count ? goal->entry : NULL;
    int arch = goal->target.arch;
    for (int i = 0; i < p->variant_count; i++) {
        if (p->variants[i].entry == entry && serves_arch(&p->variants[i], arch))
            return &p->variants[i];
    }
    sp_arena *own = sp_arena_child(p->arena);
    const sp_resolved *resolved = resolve_for(p, own, goal);
    if (!resolved)
        return NULL;
    for (int i = 0; i < p->variant_count; i++) {
        if (has_same_values(&p->variants[i], resolved, arch)) {
            sp_arena_free(own);
            return &p->variants[i];
        }
    }
    const sp_placement *placement = sp_place(own, p->findings, resolved, p->options);
    if (!placement)
        return NULL;
    variant *made = &p->variants[p->variant_count++];
    *made = (variant){.entry = entry, .arch = arch, .placement = placement};
    if (p->options->advise)
        made->advice = sp_advise(own, placement, p->options->effort);
    return made;
}

/* Gives the goal the kernel of this instance, or none if it was not compiled. False after an error.
 */
static bool choose_instances_build(const planner *p, const sp_resolved *resolved, sp_goal *goal)
{
    if (!goal->instance_builds.count)
        return true;
    sp_kernel_list builds = sp_builds_of_instance(p->arena, goal->instance_builds, resolved);
    goal->compiled = NULL;
    if (!builds.count)
        return true;
    const sp_kernel *build = sp_is_one_kernel(p->arena, p->findings, builds)
                                 ? sp_choose_build(p->arena, p->findings, builds, &goal->target)
                                 : NULL;
    if (build)
        sp_give_build(goal, build);
    return build != NULL;
}

static sp_plans *plan_instance(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                               sp_goals goals, const sp_plan_options *options)
{
    planner p = {arena, findings, layout, options, SP_NEW(arena, variant, goals.count), 0};
    sp_plans *plans = SP_NEW(arena, sp_plans, 1);
    *plans = (sp_plans){.layout = layout,
                        .plans = SP_NEW(arena, sp_plan, goals.count),
                        .count = goals.count,
                        .origin = goals.origin,
                        .instance = options->instance};
    for (int i = 0; i < goals.count; i++) {
        sp_goal goal = goals.items[i];
        const variant *shared = variant_for(&p, &goal);
        if (!shared || !choose_instances_build(&p, shared->placement->resolved, &goal))
            return NULL;
        sp_plan *plan = &plans->plans[i];
        *plan = sp_plan_of(arena, &goal, shared->placement);
        plan->advice =
            sp_advice_for(arena, &shared->advice, &goal, plan->placement, options->effort);
    }
    return plans;
}

/* Each pair of a target and an instance may need its own copy of the resolved layout. */
static bool is_within_limit(sp_findings *findings, const sp_layout *layout, int targets,
                            int instances)
{
    int64_t plans = (int64_t)targets * (instances + 1);
    if (!instances)
        return plans * layout->buffer_count <= SP_MAX_PLANNED_BUFFERS ||
               sp_error(findings, layout->buffers_loc,
                        "%s buffers on each of %d targets is past the limit of %s in one run",
                        sp_commas(layout->buffer_count).text, targets,
                        sp_commas(SP_MAX_PLANNED_BUFFERS).text);
    int64_t parts = layout->buffer_count + layout->access_count + layout->param_count +
                    layout->type_count + layout->flow.phase_count;
    return plans * parts <= SP_MAX_PLANNED_PARTS ||
           sp_error(findings, layout->instances->loc,
                    "%s buffers, accesses, params, types and phases in each of %s plans, for every "
                    "instance and target, is past the limit of %s in one run",
                    sp_commas(parts).text, sp_commas(plans).text,
                    sp_commas(SP_MAX_PLANNED_PARTS).text);
}

/* An instance's outcome is its own. The first is that of them all, target by target. */
static void find_outcomes(sp_plans *first)
{
    for (int i = 0; i < first->count; i++) {
        sp_outcome of_all = sp_outcome_of_plan(&first->plans[i]);
        for (sp_plans *each = first->next; each; each = each->next) {
            sp_outcome own = sp_outcome_of_plan(&each->plans[i]);
            each->outcome = sp_join_goal(first->origin, i, each->outcome, own);
            of_all = sp_both(of_all, own);
        }
        first->outcome = sp_join_goal(first->origin, i, first->outcome, of_all);
    }
}

sp_plans *sp_plan_all(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                      sp_goals goals, const sp_plan_options *options)
{
    int instances = options->all_instances ? layout->instance_count : 0;
    if (!is_within_limit(findings, layout, goals.count, instances))
        return NULL;
    sp_plans *first = plan_instance(arena, findings, layout, goals, options), *last = first;
    sp_plan_options own = *options;
    for (int i = 0; last && i < instances; i++) {
        own.instance = &layout->instances[i];
        sp_plans *next = plan_instance(arena, findings, layout, goals, &own);
        last->next = next;
        last = next;
    }
    if (!last)
        return NULL;
    sp_account_for_kernels(arena, first, goals, options);
    find_outcomes(first);
    return first;
}
