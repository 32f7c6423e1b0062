/* PTX has a new register for nearly every value, and a warp's copy of them all would not fit in the
 * processor's caches. Most are temporary: they are written and last read in one segment. Those take
 * turns in a few rows, and since no other lanes run meanwhile, they are written whole. */
#include "sim/program/slots.h"

typedef struct {
    bool seen, lasts; /* beyond one segment */
    int segment, last_op;
    int saved_by; /* 1 + the function that lists it */
    uint32_t row; /* 0 until it has one */
} life;

typedef struct {
    sp_program *program;
    life *lives;
    uint32_t *spare[SP_REG_WIDTH]; /* rows that temporaries of each width have given up */
    int spare_count[SP_REG_WIDTH];
} assigner;

static void see(assigner *a, sp_reg reg, int index, bool writes_all)
{
    const sp_sim_op *op = &a->program->ops[index];
    life *own = &a->lives[reg / SP_REG_STEP];
    own->lasts |= op->traits & SP_WAITS || (own->seen ? own->segment != op->segment : !writes_all);
    own->seen = true;
    own->segment = op->segment;
    own->last_op = index;
}

static sp_reg renumbered(assigner *a, sp_reg reg)
{
    life *own = &a->lives[reg / SP_REG_STEP];
    const sp_reg width = reg & SP_REG_WIDTH;
    if (reg == SP_NO_REG)
        return reg;
    if (!own->row && !own->lasts && a->spare_count[width]) {
        own->row = a->spare[width][--a->spare_count[width]];
    } else if (!own->row) {
        own->row = a->program->row_count;
        a->program->row_count += width == SP_REG_WIDE ? 2 : 1;
    }
    return own->row * SP_REG_STEP | width;
}

static void give_up(assigner *a, sp_reg reg, int index)
{
    life *own = &a->lives[reg / SP_REG_STEP];
    const sp_reg width = reg & SP_REG_WIDTH;
    if (reg == SP_NO_REG || own->lasts || own->last_op != index)
        return;
    a->spare[width][a->spare_count[width]++] = own->row;
    own->last_op = -1;
}

static void assign_op(assigner *a, sp_arena *arena, int function, int index)
{
    sp_sim_op *op = &a->program->ops[index];
    sp_routine *routine = &a->program->routines[function];
    const int count = op->result_count + op->source_count;
    for (int i = 0; i < count; i++)
        renumbered(a, op->results[i]);
    for (int i = 0; i < count; i++) {
        const sp_reg reg = op->results[i];
        life *own = &a->lives[reg / SP_REG_STEP];
        op->results[i] = renumbered(a, reg);
        if (i < op->result_count && !own->lasts && !op->guard)
            op->results[i] |= SP_REG_TEMPORARY;
        if (i < op->result_count && own->lasts && own->saved_by != function + 1) {
            own->saved_by = function + 1;
            *SP_PUSH(arena, routine->registers, routine->register_count) = op->results[i];
        }
        give_up(a, reg, index);
    }
    const sp_reg guard = op->guard;
    op->guard = renumbered(a, guard);
    give_up(a, guard, index);
}

static sp_reg lasting(assigner *a, sp_reg reg)
{
    a->lives[reg / SP_REG_STEP].lasts = true;
    return renumbered(a, reg);
}

/* Call this before the ops' registers are renumbered. */
static void list_written(assigner *a, sp_arena *arena, sp_arena *scratch)
{
    sp_program *program = a->program;
    int *starts = SP_NEW(scratch, int, program->segment_count + 1), count = 0;
    for (int rank = 0; rank < program->segment_count; rank++) {
        const sp_segment *segment =
            program->ranked[rank] < 0 ? NULL : &program->segments[program->ranked[rank]];
        for (const sp_sim_op *op = segment ? segment->first : NULL; op && op < segment->end; op++)
            for (int r = 0; r < op->result_count; r++)
                if (a->lives[op->results[r] / SP_REG_STEP].lasts)
                    *SP_PUSH(arena, program->written, count) = renumbered(a, op->results[r]);
        starts[rank + 1] = count;
    }
    for (int i = 0; i < program->segment_count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a list with items is not NULL */
        program->segments[i].first_written = starts[program->segments[i].first_written];
        program->segments[i].end_written = starts[program->segments[i].end_written];
    }
}

void sp_assign_rows(sp_arena *arena, sp_program *program)
{
    sp_arena *scratch = sp_arena_child(arena);
    assigner a = {program, SP_NEW(scratch, life, program->row_count), {0}, {0}};
    for (int width = 0; width < SP_REG_WIDTH; width++)
        a.spare[width] = SP_NEW(scratch, uint32_t, program->row_count);
    for (int i = 0; i < program->op_count; i++) {
        const sp_sim_op *op = &program->ops[i];
        see(&a, op->guard, i, false);
        for (int s = 0; s < op->source_count; s++)
            see(&a, op->sources[s], i, false);
        for (int r = 0; r < op->result_count; r++)
            see(&a, op->results[r], i, !op->guard);
    }

    program->row_count = 1;
    for (int i = 0; i < program->preset_count; i++)
        program->presets[i].reg = lasting(&a, program->presets[i].reg);
    program->preset_rows = program->row_count;
    program->exchange = lasting(&a, program->exchange);
    list_written(&a, arena, scratch);
    for (int f = 0; f < program->module->function_count; f++) {
        sp_routine *routine = &program->routines[f];
        if (!routine->decoded)
            continue;
        routine->frame = lasting(&a, routine->frame);
        for (int i = routine->first_op; i < routine->end_op; i++)
            assign_op(&a, arena, f, i);
    }
    sp_arena_free(scratch);
}
