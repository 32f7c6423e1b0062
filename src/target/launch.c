#include "target/launch.h"

#include "base/arith.h"

/* With any of these, not even one block runs. */
enum {
    BLOCK_FAULTS = 1U << SP_TOO_LARGE | 1U << SP_TOO_MANY_THREADS | 1U << SP_TOO_MANY_REGISTERS |
                   1U << SP_BAD_CLUSTER | 1U << SP_TENSOR_TOO_LARGE | 1U << SP_UNSUPPORTED
};

int sp_long_block_dimension(const sp_target *target, const sp_launch_shape *shape)
{
    for (int d = 0; d < 3; d++)
        if (shape->block[d] > target->max_block_dims[d])
            return d;
    return -1;
}

int64_t sp_grid_limit(int dimension)
{
    return dimension == 0 ? INT32_MAX : UINT16_MAX;
}

int sp_long_grid_dimension(const sp_launch_shape *shape)
{
    for (int d = 0; d < 3; d++)
        if (shape->grid[d] > sp_grid_limit(d))
            return d;
    return -1;
}

static bool block_is_legal(const sp_target *target, const sp_launch_check *check,
                           const sp_launch_shape *shape)
{
    const sp_residency *now = &check->now;
    int64_t threads = check->launch.threads;
    return !now->too_many_threads && sp_long_block_dimension(target, shape) < 0 &&
           (now->calculator_blocks || now->too_large || now->too_many_registers) &&
           (shape->threads_assumed ||
            ((shape->max_threads <= 0 || threads <= shape->max_threads) &&
             (shape->required_threads <= 0 || threads == shape->required_threads)));
}

bool sp_grid_is_whole_clusters(const sp_launch_shape *shape, int64_t cluster_size)
{
    bool has_shape = shape->grid[1] > 0;
    for (int d = 0; has_shape && d < 3; d++)
        if (shape->cluster[d] && shape->grid[d] % shape->cluster[d])
            return false;
    return shape->grid_size % cluster_size == 0;
}

bool sp_is_kernels_cluster(const sp_launch_shape *shape, int64_t cluster_size)
{
    const int64_t *required = shape->required_cluster;
    if (!required[0])
        return true;
    for (int d = 0; shape->cluster[1] && required[1] && d < 3; d++)
        if (shape->cluster[d] != required[d])
            return false;
    return cluster_size == required[0] * sp_max(1, required[1]) * sp_max(1, required[2]);
}

static bool cluster_is_legal(const sp_target *target, const sp_launch_check *check,
                             const sp_launch_shape *shape)
{
    int64_t size = check->launch.cluster_size;
    bool has_no_room = check->now.blocks && !check->now.resident_blocks;
    if (!sp_is_kernels_cluster(shape, sp_max(1, size)))
        return false;
    return size <= 1 || (size <= target->max_cluster_size && !has_no_room &&
                         sp_grid_is_whole_clusters(shape, size));
}

/* Static variables beside a dynamic arena have a limit of their own, which binds once it is the
 * one that the block is farther over. */
static void find_limit(const sp_target *target, sp_launch_check *check, bool static_arena)
{
    const sp_launch *launch = &check->launch;
    check->limit_bytes = sp_shared_limit(target);
    check->spare_bytes = check->limit_bytes - launch->static_bytes - launch->dynamic_bytes;
    int64_t static_spare = sp_static_limit(target) - launch->static_bytes;
    if ((static_arena || static_spare < 0) && static_spare < check->spare_bytes) {
        check->static_limit_binds = true;
        check->limit_bytes = sp_static_limit(target);
        check->spare_bytes = static_spare;
    }
}

static unsigned fault_if(bool wrong, sp_code code)
{
    return wrong ? 1U << code : 0;
}

static unsigned budget_faults(const sp_target *target, sp_launch_check *check,
                              sp_warpgroups warpgroups)
{
    sp_launch *launch = &check->launch;
    if (!sp_uses_budgets(warpgroups))
        return 0;
    if (!sp_has_setmaxnreg(target))
        return 1U << SP_UNSUPPORTED;
    if (!launch->registers) {
        launch->registers = sp_max(0, sp_most_registers(target, launch->threads, 1));
        check->registers_assumed = launch->registers > 0;
    }
    sp_budgets_check found = sp_check_budgets(warpgroups, launch->threads, launch->registers);
    return fault_if(found.fault != SP_BUDGETS_HOLD && launch->registers, SP_REGISTER_BUDGET);
}

static void hold_no_blocks(sp_residency *now, bool bad_block)
{
    if (now->blocks)
        now->limiters = bad_block ? 1U << SP_LIMIT_WARPS : 0;
    now->too_many_threads |= bad_block;
    now->blocks = now->calculator_blocks = now->sure_blocks = now->warps = 0;
    now->resident_exact = now->resident_blocks >= 0;
    now->resident_blocks = sp_min(now->resident_blocks, 0);
}

int64_t sp_surely_resident(const sp_target *target, const sp_launch_check *check)
{
    const sp_residency *now = &check->now;
    int64_t size = sp_max(1, check->launch.cluster_size);
    if (now->resident_exact)
        return now->resident_blocks;
    if (!target->sm_count)
        return size > 1 || check->launch.tensor_columns ? size : now->sure_blocks;
    /* The doubt is over how many blocks share an SM, or over how its SMs are grouped. */
    if (size > 1 && target->resident_clusters)
        return target->resident_clusters[0].of_size[size - 1] * size;
    return size > 2 ? size : target->sm_count / size * size;
}

bool sp_lacks_block_size(const sp_launch_shape *shape)
{
    return shape->threads_assumed &&
           (shape->min_blocks > 1 || (shape->cooperative && shape->grid_size));
}

static unsigned grid_faults(const sp_target *target, const sp_launch_check *check,
                            const sp_launch_shape *shape)
{
    if (shape->asks_largest_grid)
        return fault_if(!target->sm_count, SP_NOT_JUDGED);
    if (!shape->cooperative || !shape->grid_size ||
        shape->grid_size <= sp_surely_resident(target, check))
        return 0;
    const sp_residency *now = &check->now;
    int64_t most = target->sm_count ? now->resident_blocks : now->sure_blocks * sp_most_sms();
    return 1U << (shape->grid_size > most ? SP_GRID_NOT_RESIDENT : SP_NOT_JUDGED);
}

sp_launch_check sp_check_launch(const sp_target *target, const sp_launch *launch,
                                const sp_launch_shape *shape)
{
    sp_launch_check check = {.launch = *launch};
    find_limit(target, &check, shape->static_arena);
    check.faults = budget_faults(target, &check, shape->warpgroups);
    check.now = sp_residency_of(target, &check.launch);
    bool bad_block = !block_is_legal(target, &check, shape);
    check.faults |= fault_if(check.now.too_large, SP_TOO_LARGE) |
                    fault_if(bad_block, SP_TOO_MANY_THREADS) |
                    fault_if(check.now.too_many_registers, SP_TOO_MANY_REGISTERS) |
                    fault_if(!cluster_is_legal(target, &check, shape), SP_BAD_CLUSTER) |
                    fault_if(sp_long_grid_dimension(shape) >= 0, SP_BAD_GRID) |
                    fault_if(sp_tensor_allocation(launch->tensor_columns) > sp_tensor_limit(target),
                             target->tensor_columns ? SP_TENSOR_TOO_LARGE : SP_UNSUPPORTED);
    check.fits = !(check.faults & BLOCK_FAULTS);
    if (!check.fits)
        hold_no_blocks(&check.now, bad_block);
    else
        check.faults |= grid_faults(target, &check, shape) |
                        fault_if(shape->unlinked || sp_lacks_block_size(shape), SP_NOT_JUDGED);
    return check;
}
