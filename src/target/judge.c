/* launch.c decides what is wrong with a launch. This file says it, and what to change. */
#include "target/judge.h"

#include "base/arith.h"

#include <inttypes.h>

const char *sp_needed_bytes(sp_arena *arena, const sp_launch *launch)
{
    const char *total = sp_counted(arena, launch->static_bytes + launch->dynamic_bytes, "byte");
    if (!launch->static_bytes || !launch->dynamic_bytes)
        return total;
    return sp_format(arena, "%s (%s and %s static)", total, sp_commas(launch->dynamic_bytes).text,
                     sp_commas(launch->static_bytes).text);
}

static const char *say_too_large(sp_arena *arena, const sp_judged_launch *judged)
{
    const sp_launch_check *check = &judged->check;
    sp_number over = sp_commas(-check->spare_bytes), limit = sp_commas(check->limit_bytes);
    if (check->static_limit_binds && !judged->shape.static_arena)
        return sp_format(
            arena,
            "the static variables take %s bytes, %s over the limit of %s for static shared memory",
            sp_commas(check->launch.static_bytes).text, over.text, limit.text);
    return sp_format(arena, "needs %s, %s over the %slimit of %s",
                     sp_needed_bytes(arena, &check->launch), over.text,
                     judged->shape.static_arena ? "static " : "", limit.text);
}

static const char *say_too_many_threads(sp_arena *arena, const sp_judged_launch *judged)
{
    const sp_target *target = &judged->target;
    const sp_launch_shape *shape = &judged->shape;
    int64_t threads = judged->check.launch.threads;
    int d = sp_long_block_dimension(target, shape);
    if (threads > target->max_threads_per_block)
        return sp_format(arena, "a block of %s threads is over the limit of %s",
                         sp_commas(threads).text, sp_commas(target->max_threads_per_block).text);
    if (d >= 0)
        return sp_format(arena, "the block's %c dimension is %s, over the limit of %s", "xyz"[d],
                         sp_commas(shape->block[d]).text,
                         sp_commas(target->max_block_dims[d]).text);
    if (shape->required_threads > 0 && threads != shape->required_threads)
        return sp_format(arena,
                         "the block has %s threads, but the kernel was compiled for exactly %s",
                         sp_commas(threads).text, sp_commas(shape->required_threads).text);
    if (shape->max_threads > 0 && threads > shape->max_threads)
        return sp_format(arena, "a block of %s threads is over the kernel's launch bounds of %s",
                         sp_commas(threads).text, sp_commas(shape->max_threads).text);
    return sp_format(arena, "an SM has too few warps or barriers for one block of %s threads",
                     sp_commas(threads).text);
}

static const char *say_too_many_registers(sp_arena *arena, const sp_judged_launch *judged)
{
    const sp_launch *launch = &judged->check.launch;
    if (launch->registers > SP_MAX_REGISTERS)
        return sp_format(arena, "%s registers a thread is over the limit of %d",
                         sp_commas(launch->registers).text, SP_MAX_REGISTERS);
    return sp_format(arena,
                     "%s threads of %" PRId64 " registers each, once rounded up, need more than "
                     "the %s that a block may have",
                     sp_commas(launch->threads).text, launch->registers,
                     sp_commas(judged->target.registers_per_block).text);
}

/* "4 x 2 x 1", or "8 blocks" if only the size was given. */
static const char *say_shape(sp_arena *arena, const int64_t dims[3], int64_t size)
{
    if (!dims[1])
        return sp_counted(arena, size, "block");
    return sp_format(arena, "%" PRId64 " x %" PRId64 " x %" PRId64, dims[0], dims[1], dims[2]);
}

static const char *say_bad_cluster(sp_arena *arena, const sp_judged_launch *judged)
{
    const int64_t *grid = judged->shape.grid, *cluster = judged->shape.cluster;
    int64_t size = judged->check.launch.cluster_size, most = judged->target.max_cluster_size;
    const int64_t *required = judged->shape.required_cluster;
    if (!sp_is_kernels_cluster(&judged->shape, size))
        return sp_format(arena,
                         "the launch has a cluster of %s, but the kernel was compiled for %s "
                         "(__cluster_dims__), and launches with no other",
                         say_shape(arena, cluster, size), say_shape(arena, required, required[0]));
    if (most == 1)
        return sp_format(arena,
                         "a cluster of %s blocks needs a GPU that has clusters, sm_90 or later",
                         sp_commas(size).text);
    if (size > most)
        return sp_format(arena, "a cluster of %s blocks is over the limit of %" PRId64,
                         sp_commas(size).text, most);
    if (sp_grid_is_whole_clusters(&judged->shape, size))
        return sp_format(arena, "no group of this GPU's SMs has room for a cluster of %s blocks",
                         sp_commas(size).text);
    return sp_format(arena, "a grid of %s is not a multiple of the cluster, %s",
                     say_shape(arena, grid, judged->shape.grid_size),
                     grid[1] ? say_shape(arena, cluster, size) : sp_counted(arena, size, "block"));
}

static const char *say_bad_grid(sp_arena *arena, const sp_judged_launch *judged)
{
    int d = sp_long_grid_dimension(&judged->shape);
    return sp_format(arena, "the grid's %c dimension is %s, over the limit of %s%s", "xyz"[d],
                     sp_commas(judged->shape.grid[d]).text, sp_commas(sp_grid_limit(d)).text,
                     d ? "; only x can be longer" : "");
}

/* The most of one figure, up to `cap`, with which the whole grid is resident; -1 if none does. */
static int64_t most_with_grid_resident(sp_arena *arena, const sp_judged_launch *judged,
                                       sp_sweep_axis axis, int64_t cap)
{
    sp_sweep sweep = sp_sweep_of(arena, &judged->target, &judged->check.launch, axis);
    int64_t most = -1;
    for (int i = 0; i < sweep.step_count && sweep.steps[i].from <= cap; i++)
        if (sweep.steps[i].residency.resident_blocks >= judged->shape.grid_size)
            most = sweep.steps[i].to;
    return most;
}

static int64_t sms_needed(const sp_judged_launch *judged)
{
    return sp_ceil_div(judged->shape.grid_size, judged->check.now.sure_blocks);
}

static const char *say_grid_not_resident(sp_arena *arena, const sp_judged_launch *judged)
{
    const sp_launch *launch = &judged->check.launch;
    const sp_residency *now = &judged->check.now;
    if (!judged->target.sm_count)
        return sp_format(arena,
                         "a cooperative grid of %s blocks cannot launch: at %s on each it needs %s "
                         "SMs, and no GPU has more than %" PRId64,
                         sp_commas(judged->shape.grid_size).text, sp_commas(now->sure_blocks).text,
                         sp_commas(sms_needed(judged)).text, sp_most_sms());
    sp_text text = {.arena = arena};
    sp_text_printf(&text,
                   "a cooperative grid of %s blocks cannot launch: the GPU holds %s%s at once; "
                   "launch no more than that",
                   sp_commas(judged->shape.grid_size).text, now->resident_exact ? "" : "at most ",
                   sp_commas(now->resident_blocks).text);
    int64_t bytes = most_with_grid_resident(arena, judged, SP_SWEEP_SHARED, launch->dynamic_bytes);
    if (bytes >= 0)
        sp_text_printf(&text, ", or use at most %s", sp_counted(arena, bytes, "dynamic byte"));
    int64_t registers =
        most_with_grid_resident(arena, judged, SP_SWEEP_REGISTERS, launch->registers);
    /* Fewer registers would also shrink the pool of any budgets. */
    if (registers >= 0 && !sp_uses_budgets(judged->shape.warpgroups))
        sp_text_printf(&text, ", or use at most %s", sp_counted(arena, registers, "register"));
    else if (registers >= 0 && judged->check.registers_assumed)
        sp_text_printf(&text, ", or give the kernel's registers if they are at most %" PRId64,
                       registers);
    return text.data;
}

static const char *say_register_budget(sp_arena *arena, const sp_judged_launch *judged)
{
    const sp_launch *launch = &judged->check.launch;
    sp_warpgroups warpgroups = judged->shape.warpgroups;
    sp_budgets_check found = sp_check_budgets(warpgroups, launch->threads, launch->registers);
    if (found.fault == SP_BUDGETS_MISCOUNTED)
        return sp_format(arena, "warpgroups lists %s, but a block of %s has %s of %d threads",
                         sp_counted(arena, warpgroups.count, "budget"),
                         sp_counted(arena, launch->threads, "thread"),
                         sp_counted(arena, sp_ceil_div(launch->threads, SP_WARPGROUP), "warpgroup"),
                         SP_WARPGROUP);
    if (found.fault == SP_BUDGET_ILLEGAL)
        return sp_format(
            arena, "warpgroup %d asks for %s, but setmaxnreg takes %d to %d in steps of %d",
            found.warpgroup, sp_counted(arena, warpgroups.registers[found.warpgroup], "register"),
            SP_LEAST_BUDGET, SP_MOST_BUDGET, SP_REGISTER_UNIT);
    if (found.fault == SP_BUDGET_PARTIAL)
        return sp_format(arena,
                         "warpgroup %d has only %s, and setmaxnreg needs all %d; give it 0, or "
                         "make the block whole warpgroups",
                         found.warpgroup,
                         sp_counted(arena, launch->threads % SP_WARPGROUP, "thread"), SP_WARPGROUP);
    return sp_format(arena,
                     "the kernel would hang: the warpgroups' budgets add up to %" PRId64
                     " registers, but the block's pool is %" PRId64 " (%d x %" PRId64
                     "%s); lower them by %" PRId64 " in all",
                     found.sum, found.pool, warpgroups.count, found.pool / warpgroups.count,
                     judged->check.registers_assumed ? ", the most that it can launch with"
                                                     : " at launch",
                     found.sum - found.pool);
}

static const char *say_tensor_too_large(sp_arena *arena, const sp_judged_launch *judged)
{
    int64_t columns = judged->check.launch.tensor_columns, limit = sp_tensor_limit(&judged->target);
    if (columns <= limit)
        columns = sp_tensor_allocation(columns);
    return sp_format(arena, "needs %s columns of tensor memory, %s over the SM's %s",
                     sp_commas(columns).text, sp_commas(columns - limit).text,
                     sp_commas(limit).text);
}

static const char *say_unsupported(sp_arena *arena, const sp_judged_launch *judged)
{
    const sp_target *target = &judged->target;
    bool tensor = judged->check.launch.tensor_columns && !target->tensor_columns;
    bool budgets = sp_uses_budgets(judged->shape.warpgroups) && !sp_has_setmaxnreg(target);
    return sp_format(
        arena, "this architecture has %s%s%s",
        tensor ? "no tensor memory, which is on sm_100, sm_103, sm_107 and sm_110" : "",
        tensor && budgets ? "; and " : "",
        budgets ? "no setmaxnreg for the budgets of warpgroups, which start with sm_90a" : "");
}

static const char *say_not_judged(sp_arena *arena, const sp_judged_launch *judged)
{
    const sp_launch_shape *shape = &judged->shape;
    if (shape->unlinked)
        return "the kernel's figures are from before linking (-rdc), which can raise its registers "
               "and shared bytes; give the linked binary, or a log made with -Xnvlink -v too";
    if (sp_lacks_block_size(shape))
        return sp_format(arena, "%s cannot be judged without the block's size; set \"block\"",
                         shape->min_blocks > 1 ? "the blocks per SM" : "a cooperative grid");
    if (shape->asks_largest_grid)
        return "the largest cooperative grid depends on a count of SMs: name a product, such as "
               "H100, or save the GPU with `smemplan device -f json`";
    if (!judged->target.sm_count)
        return sp_format(arena,
                         "a cooperative grid of %s blocks needs a GPU with at least %s, and this "
                         "target has no count of SMs: name a product, such as H100, or save the "
                         "GPU with `smemplan device -f json`",
                         sp_commas(shape->grid_size).text,
                         sp_counted(arena, sms_needed(judged), "SM"));
    return sp_format(arena,
                     "a cooperative grid of %s blocks may not launch: the GPU holds from %s to %s "
                     "at once; launch no more than the first%s",
                     sp_commas(shape->grid_size).text,
                     sp_commas(sp_surely_resident(&judged->target, &judged->check)).text,
                     sp_commas(judged->check.now.resident_blocks).text,
                     judged->check.launch.tensor_columns
                         ? ""
                         : ", or save that GPU with `smemplan device -f json`");
}

static void list_problems(sp_arena *arena, sp_judged_launch *judged)
{
    static const char *(*const say[SP_CODE_COUNT])(sp_arena *, const sp_judged_launch *) = {
        [SP_TOO_LARGE] = say_too_large,
        [SP_TOO_MANY_THREADS] = say_too_many_threads,
        [SP_TOO_MANY_REGISTERS] = say_too_many_registers,
        [SP_BAD_CLUSTER] = say_bad_cluster,
        [SP_BAD_GRID] = say_bad_grid,
        [SP_GRID_NOT_RESIDENT] = say_grid_not_resident,
        [SP_REGISTER_BUDGET] = say_register_budget,
        [SP_TENSOR_TOO_LARGE] = say_tensor_too_large,
        [SP_UNSUPPORTED] = say_unsupported,
        [SP_NOT_JUDGED] = say_not_judged,
    };
    for (sp_code code = 0; code < SP_CODE_COUNT; code++)
        if (judged->check.faults & SP_CODE_BIT(code))
            *SP_PUSH(arena, judged->problems, judged->problem_count) =
                (sp_finding){.code = code, .message = say[code](arena, judged)};
}

static void remark(sp_arena *arena, sp_judged_launch *judged, sp_severity severity, sp_code code,
                   const char *message)
{
    *SP_PUSH(arena, judged->remarks, judged->remark_count) =
        (sp_finding){.code = code, .severity = severity, .message = message};
}

/* What the user requires beyond a block that runs; NULL if nothing. */
static const char *requirement_of(const sp_launch_shape *shape)
{
    if (shape->min_blocks > 1)
        return "min_blocks_per_sm holds";
    if (shape->cooperative && shape->grid_size)
        return "the cooperative grid launches";
    return sp_uses_budgets(shape->warpgroups) ? "the warpgroups' budgets hold" : NULL;
}

static void warn_of_conditions(sp_arena *arena, sp_judged_launch *judged)
{
    const char *requirement = requirement_of(&judged->shape);
    sp_conditions of_kernel = judged->conditions;
    of_kernel.most_threads = of_kernel.most_grid = 0;
    const char *conditions = sp_conditions_phrase(arena, of_kernel);
    if (requirement && conditions)
        remark(arena, judged, SP_WARNING, SP_NOT_JUDGED,
               sp_format(arena,
                         "%s only if the kernel has %s; give its real figures, or the compiled "
                         "kernel with --binary",
                         requirement, conditions));
}

static void list_remarks(sp_arena *arena, sp_judged_launch *judged)
{
    const sp_launch *launch = &judged->check.launch;
    bool tensor = launch->tensor_columns > 0, budgets = sp_uses_budgets(judged->shape.warpgroups);
    warn_of_conditions(arena, judged);
    if (sp_is_oversized(&judged->target, launch))
        remark(arena, judged, SP_NOTE, SP_TOO_LARGE,
               sp_format(arena,
                         "past %s bytes the launch needs the oversized shared memory mode of CUDA "
                         "13.4, which leaves 8 KiB of L1 cache",
                         sp_commas(judged->target.shared_per_block_optin).text));
    if (launch->tensor_columns > judged->target.tensor_columns)
        remark(arena, judged, SP_NOTE, SP_TENSOR_TOO_LARGE,
               sp_format(arena, "past %s columns, tcgen05.alloc must be .exclusive",
                         sp_commas(judged->target.tensor_columns).text));
    if ((tensor || budgets) && !judged->target.suffix)
        remark(arena, judged, SP_NOTE, SP_UNSUPPORTED,
               sp_format(
                   arena, "code that uses %s must be compiled for an 'a'%s target, such as sm_%da",
                   !budgets ? "tensor memory"
                   : tensor ? "tensor memory and setmaxnreg"
                            : "setmaxnreg",
                   judged->target.arch >= SP_FIRST_F_ARCH ? " or 'f'" : "", judged->target.arch));
    if (tensor && judged->check.now.blocks > 1)
        remark(arena, judged, SP_NOTE, SP_GRID_NOT_RESIDENT,
               "blocks share an SM's tensor memory only if each gives up its permit to allocate, "
               "and NVIDIA's occupancy API probably says 1 block per SM whatever the columns");
    else if (tensor)
        remark(arena, judged, SP_NOTE, SP_GRID_NOT_RESIDENT,
               "NVIDIA's occupancy API probably says 1 block per SM for any kernel with tensor "
               "memory, whatever its columns");
}

sp_judged_launch *sp_judge_launch(sp_arena *arena, const sp_target *target, const sp_launch *launch,
                                  const sp_launch_shape *shape)
{
    sp_judged_launch *judged = SP_NEW(arena, sp_judged_launch, 1);
    *judged = (sp_judged_launch){
        .target = *target, .shape = *shape, .check = sp_check_launch(target, launch, shape)};
    const sp_launch_check *check = &judged->check;
    sp_occupancy *occupancy = &judged->occupancy;
    *occupancy = sp_occupancy_of(target, &check->launch);
    /* The occupancy model knows nothing of the launch's shape. */
    if (occupancy->now.blocks && !check->fits)
        *occupancy = (sp_occupancy){check->now, 0, -1, -1, -1, occupancy->max_threads};
    occupancy->now = check->now;
    if (shape->max_threads > 0)
        occupancy->max_threads = sp_min(occupancy->max_threads, shape->max_threads);
    if (check->now.resident_blocks > 0)
        judged->waves = (double)shape->grid_size / (double)check->now.resident_blocks;
    list_problems(arena, judged);
    judged->outcome = sp_outcome_of(judged->problems, judged->problem_count, false);
    if (sp_is_yes(judged->outcome) && check->now.sure_blocks >= shape->min_blocks)
        judged->conditions = sp_conditions_of(target, check, shape);
    if (check->fits)
        list_remarks(arena, judged);
    return judged;
}
