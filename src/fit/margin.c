#include "fit/margin.h"

#include "base/arith.h"
#include "plan/audit.h"
#include "plan/place.h"
#include "plan/verdict.h"

void sp_add_requirements(sp_resolved *resolved, const sp_fit_options *options)
{
    resolved->min_blocks = sp_max(resolved->min_blocks, options->min_blocks);
    if (resolved->max_bytes < 0 ||
        (options->max_bytes >= 0 && options->max_bytes < resolved->max_bytes))
        resolved->max_bytes = options->max_bytes;
}

bool sp_overlaps_wrongly(sp_arena *scratch, const sp_resolved *space, const int64_t *offsets,
                         bool no_overlap)
{
    int count = 0;
    if (sp_has_pins(space))
        sp_find_collisions(scratch, space, offsets, no_overlap, &count);
    return count > 0 || sp_find_alias_races(scratch, space, &count);
}

sp_margin sp_margin_at(const sp_goal *goal, const sp_resolved *resolved, int64_t bytes,
                       int64_t columns, unsigned faults)
{
    sp_budget budget = sp_budget_of(goal, resolved, bytes, columns);
    sp_margin margin = {.faults = budget.faults | faults, .spare_bytes = budget.spare_bytes};
    margin.only_bytes = !margin.faults;
    if (!faults && margin.spare_bytes < 0 && bytes + margin.spare_bytes >= 0)
        margin.only_bytes =
            !sp_budget_of(goal, resolved, bytes + margin.spare_bytes, columns).faults;
    return margin;
}

sp_margin sp_margin_of_instance(sp_arena *scratch, sp_findings *findings, sp_binding *binding,
                                const sp_goal *goal, const sp_fit_options *options,
                                int64_t candidate, int64_t worth_bytes)
{
    sp_resolved *resolved = sp_bind_candidate(binding, findings, candidate)
                                ? sp_resolve(scratch, findings, binding->bound, goal->target.arch)
                                : NULL;
    if (!resolved)
        return (sp_margin){.faults = 1U << SP_BAD_INPUT};
    sp_add_requirements(resolved, options);
    const sp_resolved *spaces[SP_SPACE_COUNT] = {resolved, resolved->tensor};
    sp_packing sizes[SP_SPACE_COUNT] = {0};
    unsigned faults = 0;
    for (int i = 0; i < SP_SPACE_COUNT && spaces[i]; i++) {
        sp_pack_problem problem = sp_problem_of(scratch, spaces[i], options->plan.no_overlap);
        sizes[i] = sp_pack(scratch, &problem, &(sp_pack_options){.capacity = -1});
        if (sp_overlaps_wrongly(scratch, spaces[i], sizes[i].offsets, options->plan.no_overlap))
            faults |= 1U << SP_PINNED_OVERLAP;
    }
    const sp_packing *shared = &sizes[SP_SHARED], *tensor = &sizes[SP_TENSOR];
    sp_margin greedy = sp_margin_at(goal, resolved, shared->bytes, tensor->bytes, faults);
    sp_margin hope = sp_margin_at(goal, resolved, shared->lower_bound, tensor->lower_bound, faults);
    /* Under a carveout hint, fewer bytes can mean fewer blocks. */
    if (resolved->carveout < 0 &&
        (!greedy.faults || !hope.only_bytes || hope.spare_bytes < -worth_bytes))
        return greedy;
    for (int i = 0; i < SP_SPACE_COUNT && spaces[i]; i++)
        if (sizes[i].bytes > sizes[i].lower_bound)
            sizes[i] = sp_pack_space(scratch, spaces[i], &options->plan, true);
    sp_margin found = sp_margin_at(goal, resolved, shared->bytes, tensor->bytes, faults);
    hope = sp_margin_at(goal, resolved, shared->lower_bound, tensor->lower_bound, faults);
    found.undecided = found.faults && !hope.faults;
    return found;
}
