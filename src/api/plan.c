#include "api/plan.h"

#include "base/names.h"

enum { PLAN_FIGURES = SMEMPLAN_WARPGROUPS + 1, BUFFER_FIGURES = SMEMPLAN_BUFFER_COLUMNS + 1 };

typedef struct {
    int64_t figures[BUFFER_FIGURES];
} placed_buffer;

struct smemplan_plan {
    sp_arena *arena;
    int64_t figures[PLAN_FIGURES];
    sp_names buffer_names;
    placed_buffer *buffers;
    int buffer_count;
    const int64_t *warpgroups;
    sp_finding *problems; /* without their places */
    size_t problem_count;
};

static void copy_buffers(smemplan_plan *copy, const sp_placement *placement)
{
    const sp_resolved *resolved = placement->resolved;
    bool is_tensor = resolved->space == SP_TENSOR;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        sp_names_add(&copy->buffer_names, sp_format(copy->arena, "%s", buffer->name),
                     copy->buffer_count);
        *SP_PUSH(copy->arena, copy->buffers, copy->buffer_count) = (placed_buffer){{
            [SMEMPLAN_BUFFER_OFFSET] = placement->offsets[i],
            [SMEMPLAN_BUFFER_BYTES] = is_tensor ? 0 : buffer->bytes,
            [SMEMPLAN_BUFFER_ROW_STRIDE] = buffer->row_stride,
            [SMEMPLAN_BUFFER_STAGE_STRIDE] = buffer->stage_stride,
            [SMEMPLAN_BUFFER_COLUMNS] = is_tensor ? buffer->bytes : 0,
        }};
    }
}

smemplan_plan *sp_publish_plan(sp_arena *arena, const sp_plan *plan)
{
    smemplan_plan *copy = SP_NEW(arena, smemplan_plan, 1);
    *copy = (smemplan_plan){
        .arena = arena,
        .figures =
            {
                [SMEMPLAN_FITS] = sp_is_yes(plan->judged->outcome),
                [SMEMPLAN_BYTES] = plan->placement->bytes,
                [SMEMPLAN_LAUNCH_BYTES] = plan->launch_bytes,
                [SMEMPLAN_ALIGNMENT] = plan->resolved->alignment,
                [SMEMPLAN_SPARE_BYTES] = plan->spare_bytes,
                [SMEMPLAN_NEEDS_OPT_IN] = plan->occupancy.now.needs_opt_in,
                [SMEMPLAN_THREADS] = plan->resolved->threads,
                [SMEMPLAN_BLOCKS_PER_SM] = plan->occupancy.now.blocks,
                [SMEMPLAN_CALCULATOR_BLOCKS_PER_SM] = plan->occupancy.now.calculator_blocks,
                [SMEMPLAN_RESIDENT_BLOCKS] = plan->occupancy.now.resident_blocks,
                [SMEMPLAN_RESIDENT_EXACT] = plan->occupancy.now.resident_exact,
                [SMEMPLAN_TENSOR_COLUMNS] = sp_tensor_columns(plan->placement),
                [SMEMPLAN_TENSOR_ALLOCATED_COLUMNS] =
                    sp_tensor_allocation(sp_tensor_columns(plan->placement)),
                [SMEMPLAN_CLUSTER_SIZE] = plan->resolved->cluster_size,
                [SMEMPLAN_WARPGROUPS] = plan->resolved->warpgroup_count,
            },
        .buffer_names = {.arena = arena},
        .warpgroups = sp_copy(arena, plan->resolved->warpgroups,
                              (size_t)plan->resolved->warpgroup_count, sizeof(int64_t)),
        .problems = SP_NEW(arena, sp_finding, plan->problem_count),
        .problem_count = (size_t)plan->problem_count,
    };
    copy_buffers(copy, plan->placement);
    if (plan->placement->tensor)
        copy_buffers(copy, plan->placement->tensor);
    for (int i = 0; i < plan->problem_count; i++) {
        copy->problems[i].code = plan->problems[i].code;
        copy->problems[i].message =
            sp_printable(arena, sp_format(arena, "%s", plan->problems[i].message));
    }
    return copy;
}

int64_t smemplan_get(const smemplan_plan *plan, smemplan_figure figure)
{
    return (unsigned)figure < PLAN_FIGURES ? plan->figures[figure] : -1;
}

int64_t smemplan_buffer_get(const smemplan_plan *plan, const char *buffer,
                            smemplan_buffer_figure figure)
{
    int index = sp_names_find(&plan->buffer_names, buffer);
    if (index < 0 || (unsigned)figure >= BUFFER_FIGURES)
        return -1;
    return plan->buffers[index].figures[figure];
}

int64_t smemplan_warpgroup_registers(const smemplan_plan *plan, size_t warpgroup)
{
    return warpgroup < (size_t)plan->figures[SMEMPLAN_WARPGROUPS] ? plan->warpgroups[warpgroup]
                                                                  : -1;
}

size_t smemplan_problem_count(const smemplan_plan *plan)
{
    return plan->problem_count;
}

const char *smemplan_problem_code(const smemplan_plan *plan, size_t index)
{
    return index < plan->problem_count ? sp_code_name(plan->problems[index].code) : NULL;
}

const char *smemplan_problem_message(const smemplan_plan *plan, size_t index)
{
    return index < plan->problem_count ? plan->problems[index].message : NULL;
}

void smemplan_plan_free(smemplan_plan *plan)
{
    if (plan)
        sp_arena_free(plan->arena);
}
