/* Turns a layout into the launch that target/launch.h judges, and adds its requirements. */
#include "plan/verdict.h"

#include "base/arith.h"
#include "plan/problems.h"

#include <string.h>

typedef struct {
    sp_launch launch;
    sp_launch_shape shape;
    int64_t static_bytes, declared_static_bytes; /* of the other variables: padded, and not */
} layout_launch;

void sp_add_kernel_demands(const sp_kernel *compiled, const sp_target *target, bool names_cluster,
                           sp_launch *launch, sp_launch_shape *shape)
{
    shape->max_threads = compiled->max_threads;
    shape->required_threads = compiled->required_threads;
    shape->unlinked = compiled->provisional;
    if (compiled->cluster_size > 1 || compiled->cluster_dims[0]) {
        int64_t *dims = names_cluster ? shape->required_cluster : shape->cluster;
        memcpy(dims, compiled->cluster_dims, sizeof compiled->cluster_dims);
        if (names_cluster && !dims[0])
            dims[0] = compiled->cluster_size;
        if (!names_cluster)
            launch->cluster_size = compiled->cluster_size;
    }
    /* Triton compiles a kernel without tensor memory for a GPU that has none. */
    if (target->tensor_columns)
        launch->tensor_columns = sp_max(launch->tensor_columns, compiled->tensor_columns);
}

void sp_give_build(sp_goal *goal, const sp_kernel *build)
{
    goal->compiled = build;
    /* A compiler that refused the kernel at 48 KiB has no higher limit for an `a` target. */
    char suffix = build->arch.suffix;
    goal->target.suffix = (char)(build->arch_specific ? 'a' : suffix == 'a' ? 0 : suffix);
}

static void count_static_bytes(layout_launch *made, const sp_kernel *compiled,
                               const sp_resolved *resolved, int64_t bytes)
{
    int64_t padding = sp_max(SP_LEAST_STATIC_PADDING, resolved->alignment);
    bool is_compiled = compiled && compiled->static_bytes >= 0;
    made->declared_static_bytes = is_compiled ? compiled->static_bytes : resolved->static_bytes;
    if (is_compiled && resolved->layout->static_storage) {
        /* The compiler's figure has the arena and all padding in it already. */
        made->declared_static_bytes = sp_max(0, compiled->static_bytes - bytes);
        padding = 1;
    }
    made->static_bytes = sp_align_up(made->declared_static_bytes, padding);
}

static layout_launch launch_of(const sp_goal *goal, const sp_resolved *resolved, int64_t bytes,
                               int64_t tensor_columns)
{
    const sp_kernel *compiled = goal->compiled;
    bool is_static = resolved->layout->static_storage;
    layout_launch made;
    count_static_bytes(&made, compiled, resolved, bytes);
    made.launch = (sp_launch){
        .threads = resolved->threads,
        .registers =
            compiled && compiled->registers >= 0 ? compiled->registers : resolved->registers,
        .barriers = compiled && compiled->barriers >= 0 ? compiled->barriers : resolved->barriers,
        .static_bytes = made.static_bytes + (is_static ? bytes : 0),
        .dynamic_bytes = is_static ? 0 : bytes,
        .carveout = resolved->carveout,
        .cluster_size = resolved->cluster_size,
        .tensor_columns = tensor_columns,
    };
    made.shape = (sp_launch_shape){.grid_size = resolved->grid_size,
                                   .cooperative = resolved->cooperative,
                                   .static_arena = is_static,
                                   .warpgroups = {resolved->warpgroups, resolved->warpgroup_count},
                                   .min_blocks = resolved->min_blocks,
                                   .threads_assumed = !resolved->layout->block.count,
                                   .barriers_assumed = !resolved->layout->barriers &&
                                                       (!compiled || compiled->barriers < 0)};
    memcpy(made.shape.block, resolved->block, sizeof resolved->block);
    memcpy(made.shape.cluster, resolved->cluster, sizeof resolved->cluster);
    memcpy(made.shape.grid, resolved->grid, sizeof resolved->grid);
    if (compiled)
        sp_add_kernel_demands(compiled, &goal->target, resolved->layout->cluster.count > 0,
                              &made.launch, &made.shape);
    return made;
}

/* If the block's size is only assumed, it must be too few for the smallest block too. */
static bool has_too_few_blocks(const sp_target *target, const sp_resolved *resolved,
                               const sp_launch_check *check)
{
    if (check->now.sure_blocks >= resolved->min_blocks)
        return false;
    sp_launch smallest = check->launch;
    smallest.threads = SP_WARP_LANES;
    return resolved->layout->block.count || !check->fits ||
           sp_residency_of(target, &smallest).sure_blocks < resolved->min_blocks;
}

static unsigned unmet_requirements(const sp_target *target, const sp_resolved *resolved,
                                   const sp_launch_check *check)
{
    unsigned faults = 0;
    int64_t bytes = check->launch.static_bytes + check->launch.dynamic_bytes;
    if (has_too_few_blocks(target, resolved, check))
        faults |= 1U << SP_MIN_BLOCKS;
    if (resolved->max_bytes >= 0 && bytes > resolved->max_bytes)
        faults |= 1U << SP_MAX_BYTES_EXCEEDED;
    for (int i = 0; i < resolved->layout->asserts.count; i++)
        if (!resolved->asserts[i])
            faults |= 1U << SP_ASSERT;
    return faults;
}

static int64_t spare_bytes_of(const sp_target *target, const sp_resolved *resolved,
                              const sp_launch_check *check)
{
    int64_t bytes = check->launch.static_bytes + check->launch.dynamic_bytes;
    int64_t spare = check->spare_bytes;
    if (resolved->max_bytes >= 0)
        spare = sp_min(spare, resolved->max_bytes - bytes);
    if (resolved->min_blocks > 1)
        spare = sp_min(spare, sp_most_bytes_for(target, resolved->min_blocks) - bytes);
    return spare;
}

sp_conditions sp_conditions_to_keep(const sp_goal *goal, const sp_resolved *resolved, int64_t bytes,
                                    int64_t tensor_columns)
{
    layout_launch made = launch_of(goal, resolved, bytes, tensor_columns);
    sp_launch_check check = sp_check_launch(&goal->target, &made.launch, &made.shape);
    made.shape.min_blocks = check.now.sure_blocks;
    return sp_conditions_of(&goal->target, &check, &made.shape);
}

sp_budget sp_budget_of(const sp_goal *goal, const sp_resolved *resolved, int64_t bytes,
                       int64_t tensor_columns)
{
    layout_launch made = launch_of(goal, resolved, bytes, tensor_columns);
    sp_launch_check check = sp_check_launch(&goal->target, &made.launch, &made.shape);
    return (sp_budget){.launch = check.launch,
                       .static_bytes = made.static_bytes,
                       .declared_static_bytes = made.declared_static_bytes,
                       .limit_bytes = check.limit_bytes,
                       .spare_bytes = spare_bytes_of(&goal->target, resolved, &check),
                       .now = check.now,
                       .faults =
                           check.faults | unmet_requirements(&goal->target, resolved, &check)};
}

sp_residency sp_residency_if_resized(const sp_goal *goal, const sp_placement *placement,
                                     const sp_resolved *resolved, int64_t bytes,
                                     int64_t tensor_columns)
{
    /* The compiler's figure has the present static arena in it, and must change with it. */
    sp_goal resized = *goal;
    sp_kernel compiled;
    if (goal->compiled && goal->compiled->static_bytes >= 0 && resolved->layout->static_storage) {
        compiled = *goal->compiled;
        compiled.static_bytes = sp_max(0, compiled.static_bytes - placement->bytes) + bytes;
        resized.compiled = &compiled;
    }
    return sp_budget_of(&resized, resolved, bytes, tensor_columns).now;
}

sp_plan sp_plan_of(sp_arena *arena, const sp_goal *goal, const sp_placement *placement)
{
    const sp_resolved *resolved = placement->resolved;
    layout_launch made = launch_of(goal, resolved, placement->bytes, sp_tensor_columns(placement));
    const sp_judged_launch *judged =
        sp_judge_launch(arena, &goal->target, &made.launch, &made.shape);
    const sp_launch_check *check = &judged->check;
    sp_plan plan = {
        .target = goal->target,
        .compiled = goal->compiled,
        .resolved = resolved,
        .placement = placement,
        .judged = judged,
        .launch = check->launch,
        .launch_bytes = check->launch.dynamic_bytes,
        .static_bytes = made.static_bytes,
        .declared_static_bytes = made.declared_static_bytes,
        .limit_bytes = check->limit_bytes,
        .spare_bytes = check->spare_bytes,
        .block_runs = check->fits,
        .occupancy = judged->occupancy,
    };
    sp_list_problems(arena, &plan, unmet_requirements(&goal->target, resolved, check));
    return plan;
}
