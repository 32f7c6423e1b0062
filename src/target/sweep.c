/* Occupancy along one axis: the model is asked once for each unit of allocation, and neighbours
 * with one answer are joined. */
#include "base/arith.h"
#include "target/occupancy.h"

const char *sp_sweep_axis_name(sp_sweep_axis axis)
{
    static const char *const names[] = {"threads", "registers", "shared"};
    return names[axis];
}

static int64_t *figure_of(sp_launch *launch, sp_sweep_axis axis)
{
    if (axis == SP_SWEEP_THREADS)
        return &launch->threads;
    return axis == SP_SWEEP_REGISTERS ? &launch->registers : &launch->dynamic_bytes;
}

static int64_t end_of_axis(const sp_target *target, const sp_launch *launch, sp_sweep_axis axis)
{
    if (axis == SP_SWEEP_THREADS)
        return target->max_threads_per_block;
    if (axis == SP_SWEEP_REGISTERS)
        return SP_MAX_REGISTERS;
    return sp_max(0, sp_shared_limit(target) - launch->static_bytes);
}

/* The last value that is allocated as the launch's own is. */
static int64_t end_of_unit(const sp_target *target, const sp_launch *launch, sp_sweep_axis axis)
{
    if (axis == SP_SWEEP_THREADS)
        return sp_align_up(launch->threads, SP_WARP_LANES);
    if (axis == SP_SWEEP_REGISTERS)
        return launch->registers;
    int64_t bytes = launch->static_bytes + launch->dynamic_bytes;
    int64_t unit = target->shared_granularity, reserve = target->reserved_shared_per_block;
    return sp_min(sp_align_up(bytes, unit), sp_align_up(bytes + reserve, unit) - reserve) -
           launch->static_bytes;
}

static bool same_answer(const sp_residency *a, const sp_residency *b)
{
    return a->blocks == b->blocks && a->calculator_blocks == b->calculator_blocks &&
           a->warps == b->warps && a->limiters == b->limiters;
}

sp_sweep sp_sweep_of(sp_arena *arena, const sp_target *target, const sp_launch *launch,
                     sp_sweep_axis axis)
{
    sp_launch trial = *launch;
    int64_t *value = figure_of(&trial, axis);
    sp_sweep sweep = {.axis = axis, .present = *value};
    int64_t end = end_of_axis(target, launch, axis);
    sp_sweep_step *step = NULL;
    for (*value = axis == SP_SWEEP_SHARED ? 0 : 1; *value <= end; *value = step->to + 1) {
        sp_residency residency = sp_residency_of(target, &trial);
        if (!step || !same_answer(&step->residency, &residency)) {
            step = SP_PUSH(arena, sweep.steps, sweep.step_count);
            *step = (sp_sweep_step){.from = *value, .residency = residency};
        }
        step->to = sp_min(end, end_of_unit(target, &trial, axis));
    }
    return sweep;
}
