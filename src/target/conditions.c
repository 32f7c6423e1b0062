#include "target/conditions.h"

#include "base/arith.h"

#include <inttypes.h>

static bool holds(const sp_target *target, const sp_launch *launch, const sp_launch_shape *shape)
{
    sp_launch_check check = sp_check_launch(target, launch, shape);
    return !check.faults && check.now.sure_blocks >= shape->min_blocks;
}

/* More registers cost blocks and fewer shrink the budgets' pool, so those that do are a range. */
static void find_registers(const sp_target *target, sp_launch launch, const sp_launch_shape *shape,
                           sp_conditions *conditions)
{
    int64_t least = 0, most = 0;
    for (int64_t from = 1; from <= SP_MAX_REGISTERS; from += SP_REGISTER_UNIT) {
        launch.registers = sp_min(from + SP_REGISTER_UNIT - 1, SP_MAX_REGISTERS);
        if (holds(target, &launch, shape)) {
            least = least ? least : from;
            most = launch.registers;
        }
    }
    conditions->least_registers = least > 1 ? least : 0;
    conditions->most_registers = most < SP_MAX_REGISTERS ? most : 0;
}

static int64_t most_barriers(const sp_target *target, sp_launch launch,
                             const sp_launch_shape *shape)
{
    launch.barriers = SP_MAX_BARRIERS;
    while (launch.barriers > 1 && !holds(target, &launch, shape))
        launch.barriers--;
    return launch.barriers < SP_MAX_BARRIERS ? launch.barriers : 0;
}

sp_conditions sp_conditions_of(const sp_target *target, const sp_launch_check *check,
                               const sp_launch_shape *asked)
{
    sp_conditions conditions = {0};
    sp_launch_shape shape = *asked;
    /* The bound on a grid is itself true only while the kernel is as was assumed. */
    if (shape.cooperative && !shape.grid_size) {
        conditions.most_grid = sp_surely_resident(target, check);
        shape.min_blocks = check->now.sure_blocks;
    }
    if (!check->launch.registers || check->registers_assumed)
        find_registers(target, check->launch, &shape, &conditions);
    if (shape.barriers_assumed)
        conditions.most_barriers = most_barriers(target, check->launch, &shape);
    if (shape.threads_assumed) {
        int64_t most = sp_occupancy_of(target, &check->launch).max_threads;
        /* The other bounds were found for the assumed block, and may not hold for a larger one. */
        if (!check->launch.registers || shape.cooperative)
            most = sp_min(most, check->launch.threads);
        most = shape.max_threads > 0 ? sp_min(most, shape.max_threads) : most;
        conditions.most_threads = most < target->max_threads_per_block ? most : 0;
    }
    return conditions;
}

const char *sp_conditions_phrase(sp_arena *arena, sp_conditions conditions)
{
    const char *parts[4];
    int count = 0;
    int64_t least = conditions.least_registers, most = conditions.most_registers;
    if (least && most)
        parts[count++] = sp_format(arena, "%" PRId64 " to %" PRId64 " registers", least, most);
    else if (least || most)
        parts[count++] =
            sp_format(arena, "at %s %" PRId64 " registers", least ? "least" : "most", least + most);
    if (conditions.most_barriers)
        parts[count++] =
            sp_format(arena, "at most %s", sp_counted(arena, conditions.most_barriers, "barrier"));
    if (conditions.most_threads)
        parts[count++] =
            sp_format(arena, "at most %s", sp_counted(arena, conditions.most_threads, "thread"));
    if (conditions.most_grid)
        parts[count++] = sp_format(arena, "a grid of at most %s",
                                   sp_counted(arena, conditions.most_grid, "block"));
    sp_text text = {.arena = arena};
    for (int i = 0; i < count; i++)
        sp_text_printf(&text, "%s%s", !i ? "" : i + 1 < count ? ", " : " and ", parts[i]);
    return text.data;
}
