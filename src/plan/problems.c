#include "plan/problems.h"

#include "base/arith.h"
#include "layout/describe.h"

#include <inttypes.h>

static sp_loc loc_of(const sp_expr *expr)
{
    return expr ? expr->loc : SP_NOWHERE;
}

/* What a flag or a log decided has no line of its own, and is put on the file as a whole. */
static sp_loc in_file(const sp_plan *plan, sp_loc loc)
{
    const sp_layout *layout = plan->resolved->layout;
    return loc.source == layout->source ? loc : layout->loc;
}

static void add(sp_arena *arena, sp_plan *plan, sp_code code, sp_loc loc, const char *message)
{
    *SP_PUSH(arena, plan->problems, plan->problem_count) =
        (sp_finding){.code = code, .loc = in_file(plan, loc), .message = message};
}

/* The buffer with most to answer for: a pin that sets the top, else the largest at the peak. */
static sp_loc heaviest_buffer(const sp_placement *placement)
{
    const sp_resolved *resolved = placement->resolved;
    const sp_buffer *heaviest = NULL;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        if (buffer->bytes && buffer->pin >= 0 &&
            buffer->pin + buffer->bytes + buffer->overread == placement->bytes)
            return buffer->desc->loc;
        bool at_peak = placement->no_overlap || sp_runs_has(buffer->sets, placement->peak_set);
        if (buffer->host < 0 && at_peak && (!heaviest || buffer->bytes > heaviest->bytes))
            heaviest = buffer;
    }
    return heaviest ? heaviest->desc->loc : resolved->layout->buffers_loc;
}

/* The key of the layout that a finding about the launch is most likely mended at. */
static sp_loc place_of(const sp_plan *plan, sp_code code)
{
    const sp_layout *layout = plan->resolved->layout;
    const sp_placement *tensor = plan->placement->tensor;
    bool budgets = sp_uses_budgets(plan->judged->shape.warpgroups);
    switch (code) {
    case SP_TOO_LARGE:
        if (plan->judged->check.static_limit_binds && plan->static_bytes > plan->limit_bytes)
            return plan->compiled ? SP_NOWHERE : loc_of(layout->static_bytes);
        return heaviest_buffer(plan->placement);
    case SP_TOO_MANY_REGISTERS:
        return plan->compiled ? layout->block.loc : loc_of(layout->registers);
    case SP_TOO_MANY_THREADS:
        return layout->block.loc;
    case SP_BAD_CLUSTER:
        return layout->cluster.loc;
    case SP_BAD_GRID:
        return layout->grid.loc;
    case SP_GRID_NOT_RESIDENT:
        return layout->grid.count ? layout->grid.loc : loc_of(layout->cooperative);
    case SP_REGISTER_BUDGET:
        return layout->warpgroups.loc;
    case SP_NOT_JUDGED:
        if (plan->judged->shape.unlinked)
            return SP_NOWHERE;
        if (plan->resolved->cooperative && layout->grid.count)
            return layout->grid.loc;
        return layout->min_blocks ? layout->min_blocks->loc : layout->warpgroups.loc;
    case SP_UNSUPPORTED:
        return tensor && !(budgets && plan->target.tensor_columns) ? heaviest_buffer(tensor)
                                                                   : layout->warpgroups.loc;
    default:
        return tensor ? heaviest_buffer(tensor) : SP_NOWHERE;
    }
}

static void add_collisions(sp_arena *arena, sp_plan *plan, const sp_placement *placement)
{
    const sp_resolved *resolved = placement->resolved;
    const sp_flow *flow = &resolved->layout->flow;
    for (int i = 0; i < placement->collision_count; i++) {
        const sp_buffer *upper = &resolved->buffers[placement->collisions[i].buffer];
        const sp_buffer *lower = &resolved->buffers[placement->collisions[i].other];
        int phase = sp_runs_meet(upper->held, lower->held);
        const char *why = "they conflict";
        if (phase >= 0 && flow->phase_count > 1)
            why = sp_format(arena, "both are needed in phase '%s'", flow->phases[phase]);
        else if (sp_runs_meet(upper->sets, lower->sets) < 0)
            why = "--no-overlap cannot move pins apart";
        int64_t end = sp_min(upper->pin + upper->bytes, lower->pin + lower->bytes);
        add(arena, plan, SP_PINNED_OVERLAP, upper->desc->offset->loc,
            sp_format(arena, "'%s' is pinned over '%s' at %ss %" PRId64 " to %" PRId64 ", and %s",
                      upper->name, lower->name, sp_spaces[resolved->space].unit, upper->pin,
                      end - 1, why));
    }
}

static void add_alias_races(sp_arena *arena, sp_plan *plan, const sp_placement *placement)
{
    const sp_resolved *resolved = placement->resolved;
    const char **phases = resolved->layout->flow.phases;
    for (int i = 0; i < placement->alias_race_count; i++) {
        sp_alias_race race = placement->alias_races[i];
        const sp_buffer *alias = &resolved->buffers[race.alias];
        add(arena, plan, SP_PINNED_OVERLAP, alias->desc->loc,
            sp_format(arena,
                      "alias '%s' is live in '%s' and its host '%s' in '%s', and those phases are "
                      "concurrent: that is a race; if the kernel orders the two, give that step "
                      "a phase of its own",
                      alias->name, phases[race.aliases_phase], resolved->buffers[alias->host].name,
                      phases[race.hosts_phase]));
    }
}

static void add_overlaps(sp_arena *arena, sp_plan *plan, const sp_placement *placement)
{
    add_collisions(arena, plan, placement);
    add_alias_races(arena, plan, placement);
}

/* The first buffer that waits for a barrier, or NULL. A thread needs none to refill its own. */
static const sp_buffer *first_to_need_barrier(const sp_placement *placement)
{
    const sp_buffer *buffers = placement->resolved->buffers;
    for (int i = 0; i < placement->handover_count; i++)
        if (!placement->handovers[i].at_other_values)
            return &buffers[placement->handovers[i].to];
    for (int i = 0; i < placement->refill_count; i++)
        if (!buffers[placement->refills[i].buffer].desc->per_thread)
            return &buffers[placement->refills[i].buffer];
    return placement->handover_count ? &buffers[placement->handovers->to] : NULL;
}

/* The compiler counts only the block's named barriers. */
static bool may_order_without_barriers(const sp_plan *plan)
{
    const sp_resolved *resolved = plan->resolved;
    for (int i = 0; i < resolved->buffer_count; i++)
        if (resolved->buffers[i].type->has_mbarrier)
            return true;
    return resolved->threads <= SP_WARP_LANES || plan->launch.cluster_size > 1 ||
           (resolved->layout->barriers && !resolved->barriers);
}

/* Where the compiled kernel cannot be the one that the layout describes. */
static void add_mismatches(sp_arena *arena, sp_plan *plan)
{
    const sp_kernel *kernel = plan->compiled;
    const sp_placement *placement = plan->placement;
    const sp_layout *layout = plan->resolved->layout;
    if (!kernel || kernel->provisional)
        return;
    const sp_buffer *waiting = first_to_need_barrier(placement);
    if (!kernel->barriers && waiting && !may_order_without_barriers(plan))
        add(arena, plan, SP_LAYOUT_MISMATCH, waiting->desc->loc,
            sp_format(arena,
                      "'%s' reuses bytes and needs a barrier first, but the compiled kernel has "
                      "none; if each warp keeps to bytes of its own, say \"barriers\": 0",
                      waiting->name));
    int64_t has = kernel->static_bytes;
    if (has >= 0 && layout->static_storage && has < placement->bytes)
        add(arena, plan, SP_LAYOUT_MISMATCH, layout->loc,
            sp_format(arena,
                      "the compiled kernel has %s, fewer than this static arena's %s; it was built "
                      "from another layout, or does not use the arena",
                      sp_counted(arena, has, "static byte"), sp_commas(placement->bytes).text));
    if (kernel->dynamic_bytes > plan->launch_bytes)
        add(arena, plan, SP_LAYOUT_MISMATCH, layout->loc,
            sp_format(arena, "the compiled kernel needs %s, but this plan launches with %s",
                      sp_counted(arena, kernel->dynamic_bytes, "dynamic byte"),
                      sp_commas(plan->launch_bytes).text));
}

/* " (limited by registers and warps)". */
static const char *why_so_few(sp_arena *arena, const sp_residency *now)
{
    if (!now->blocks)
        return "";
    /* Under a carveout hint the hardware's limiters need not be the calculator's. */
    if (now->sure_blocks != now->blocks)
        return " (by NVIDIA's calculator)";
    sp_text text = {.arena = arena};
    for (int i = 0; i < SP_LIMIT_COUNT; i++)
        if (now->limiters & 1U << i)
            sp_text_printf(&text, "%s%s", text.length ? " and " : " (limited by ",
                           sp_limiter_title((sp_limiter)i));
    sp_text_put(&text, ")");
    return text.data;
}

static void add_requirements(sp_arena *arena, sp_plan *plan, unsigned unmet)
{
    const sp_resolved *resolved = plan->resolved;
    const sp_layout *layout = resolved->layout;
    const sp_residency *now = &plan->occupancy.now;
    if (unmet & 1U << SP_MIN_BLOCKS)
        add(arena, plan, SP_MIN_BLOCKS, loc_of(layout->min_blocks),
            sp_format(arena, "%s per SM%s, but min_blocks_per_sm is %" PRId64,
                      sp_counted(arena, now->sure_blocks, "block"), why_so_few(arena, now),
                      resolved->min_blocks));
    if (unmet & 1U << SP_MAX_BYTES_EXCEEDED)
        add(arena, plan, SP_MAX_BYTES_EXCEEDED, loc_of(layout->max_bytes),
            sp_format(
                arena, "needs %s, %s over the max_bytes of %s",
                sp_needed_bytes(arena, &plan->launch),
                sp_commas(plan->static_bytes + plan->placement->bytes - resolved->max_bytes).text,
                sp_commas(resolved->max_bytes).text));
    for (int i = 0; i < layout->asserts.count; i++) {
        const sp_expr *expr = layout->asserts.items[i];
        if (resolved->asserts[i])
            continue;
        const char *values = sp_describe_values(arena, resolved, expr);
        add(arena, plan, SP_ASSERT, expr->loc,
            sp_format(arena, "the assert '%s' fails%s%s", expr->text ? expr->text : "0",
                      values ? ", with " : "", values ? values : ""));
    }
}

void sp_list_problems(sp_arena *arena, sp_plan *plan, unsigned unmet)
{
    const sp_judged_launch *judged = plan->judged;
    for (int i = 0; i < judged->problem_count; i++) {
        const sp_finding *problem = &judged->problems[i];
        add(arena, plan, problem->code, place_of(plan, problem->code), problem->message);
    }
    add_overlaps(arena, plan, plan->placement);
    if (plan->placement->tensor)
        add_overlaps(arena, plan, plan->placement->tensor);
    add_requirements(arena, plan, unmet);
    add_mismatches(arena, plan);
    for (int i = 0; i < judged->remark_count; i++) {
        sp_finding *remark = SP_PUSH(arena, plan->remarks, plan->remark_count);
        *remark = judged->remarks[i];
        remark->loc = in_file(plan, place_of(plan, remark->code));
    }
}
