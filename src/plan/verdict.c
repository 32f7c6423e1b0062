#include "plan/verdict.h"

#include "base/arith.h"

/* The compiler pads static variables at least to this, whatever the arena's alignment. */
enum { LEAST_STATIC_PADDING = 16 };

enum {
    CANNOT_LAUNCH = 1U << SP_TOO_LARGE | 1U << SP_TOO_MANY_THREADS | 1U << SP_TOO_MANY_REGISTERS |
                    1U << SP_BAD_CLUSTER
};

int sp_long_dimension(const sp_target *target, const sp_resolved *resolved)
{
    for (int d = 0; d < 3; d++) {
        if (resolved->block[d] > target->max_block_dims[d])
            return d;
    }
    return -1;
}

/* A grid given as one number is a count of blocks, of any shape. */
static bool grid_is_whole_clusters(const sp_resolved *resolved)
{
    for (int d = 0; resolved->grid[1] * resolved->grid[2] > 1 && d < 3; d++) {
        if (resolved->grid[d] % resolved->cluster[d])
            return false;
    }
    return resolved->grid_size % resolved->cluster_size == 0;
}

static bool asserts_hold(const sp_resolved *resolved)
{
    for (int i = 0; i < resolved->layout->asserts.count; i++) {
        if (!resolved->asserts[i])
            return false;
    }
    return true;
}

static void count_bytes(sp_budget *budget, const sp_goal *goal, const sp_resolved *resolved,
                        int64_t bytes)
{
    const sp_kernel *compiled = goal->compiled;
    bool is_static = resolved->layout->static_storage;
    int64_t padding = sp_max(LEAST_STATIC_PADDING, resolved->alignment);
    budget->declared_static_bytes = compiled ? compiled->static_bytes : resolved->static_bytes;
    if (compiled && is_static) {
        /* The log has the arena and all padding in it already. */
        budget->declared_static_bytes = sp_max(0, compiled->static_bytes - bytes);
        padding = 1;
    }
    budget->static_bytes = sp_align_up(budget->declared_static_bytes, padding);
    budget->limit_bytes = sp_shared_limit(&goal->target);
    if (is_static)
        budget->limit_bytes = sp_min(budget->limit_bytes, sp_static_limit(&goal->target));
    budget->spare_bytes = budget->limit_bytes - budget->static_bytes - bytes;
    budget->launch = (sp_launch){
        .threads = resolved->threads,
        .registers = compiled ? compiled->registers : resolved->registers,
        .barriers = compiled && compiled->barriers >= 0 ? compiled->barriers : resolved->barriers,
        .static_bytes = budget->static_bytes + (is_static ? bytes : 0),
        .dynamic_bytes = is_static ? 0 : bytes,
        .carveout = resolved->carveout,
    };
}

static unsigned fault_if(bool wrong, sp_code kind)
{
    return wrong ? 1U << kind : 0;
}

sp_budget sp_budget_of(const sp_goal *goal, const sp_resolved *resolved, int64_t bytes,
                       int64_t tensor_columns)
{
    const sp_target *target = &goal->target;
    sp_budget budget;
    count_bytes(&budget, goal, resolved, bytes);
    budget.launch.cluster_size = resolved->cluster_size;
    budget.launch.tensor_columns = tensor_columns;
    sp_residency *now = &budget.now;
    *now = sp_residency_of(target, &budget.launch);
    bool bad_block = now->too_many_threads || sp_long_dimension(target, resolved) >= 0 ||
                     (!now->calculator_blocks && !now->too_large && !now->too_many_registers);
    bool bad_cluster =
        resolved->cluster_size > target->max_cluster_size || !grid_is_whole_clusters(resolved);
    budget.faults = fault_if(now->too_large, SP_TOO_LARGE) |
                    fault_if(bad_block, SP_TOO_MANY_THREADS) |
                    fault_if(now->too_many_registers, SP_TOO_MANY_REGISTERS) |
                    fault_if(bad_cluster, SP_BAD_CLUSTER);
    if (budget.faults && now->blocks) {
        now->too_many_threads = bad_block;
        now->limiters = bad_block ? 1U << SP_LIMIT_WARPS : 0;
        now->blocks = now->calculator_blocks = now->sure_blocks = now->warps = 0;
    }
    bool over_budget =
        resolved->max_bytes >= 0 && budget.static_bytes + bytes > resolved->max_bytes;
    budget.faults |= fault_if(now->sure_blocks < resolved->min_blocks, SP_MIN_BLOCKS) |
                     fault_if(over_budget, SP_MAX_BYTES_EXCEEDED) |
                     fault_if(!asserts_hold(resolved), SP_ASSERT);
    return budget;
}

sp_plan sp_plan_of(sp_arena *arena, const sp_goal *goal, const sp_placement *placement)
{
    const sp_resolved *resolved = placement->resolved;
    sp_budget budget = sp_budget_of(goal, resolved, placement->bytes, 0);
    sp_plan plan = {
        .target = goal->target,
        .compiled = goal->compiled,
        .resolved = resolved,
        .placement = placement,
        .launch = budget.launch,
        .launch_bytes = budget.launch.dynamic_bytes,
        .static_bytes = budget.static_bytes,
        .declared_static_bytes = budget.declared_static_bytes,
        .limit_bytes = budget.limit_bytes,
        .spare_bytes = budget.spare_bytes,
        .fits = !(budget.faults & CANNOT_LAUNCH),
        .occupancy = sp_occupancy_of(&goal->target, &budget.launch),
        .grid_size = resolved->grid_size,
    };
    /* The occupancy model knows nothing of a block's shape or of clusters. */
    if (plan.occupancy.now.blocks && !plan.fits)
        plan.occupancy = (sp_occupancy){budget.now, 0, -1, -1, -1, plan.occupancy.max_threads};
    if (plan.fits && plan.target.sm_count)
        plan.waves = (double)plan.grid_size / (double)budget.now.resident_blocks;
    sp_list_problems(arena, &plan, budget.faults);
    return plan;
}
