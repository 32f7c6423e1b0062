/* Uses spread backwards, from each op's results to its sources, whatever the order of the ops.
 * Compilers write most registers in one place only, so little is lost by that. Uses also
 * pass through the arguments and results of calls, the variables that a debug build keeps on the
 * stack, and each shared array as a whole. */
#include "sim/program/uses.h"

#include "base/arith.h"
#include "base/keys.h"

#include <string.h>

/* The passes are bounded for any code. Each follows values once more around a loop. */
enum { MOST_PASSES = 16, MOST_SPINS = 64, DEEPEST_ADDRESS = 6 };

static sp_reg address_of(const sp_sim_op *op)
{
    return op->sources[op->together ? 1 : 0];
}

typedef struct {
    sp_program *program;
    uint16_t *uses;
    int *last_writer, *writer_count; /* of each register */
    uint16_t *of_variables;          /* the uses of what is loaded from each that is in .param */
    uint16_t of_arrays[32];          /* the same for shared arrays, by origin */
    uint32_t *origins;               /* of each register */
    bool *is_stack;                  /* for each register: it is a generic address in the frame */
    sp_keys slots;                   /* such a register and an offset */
    uint16_t *of_slots;
    int slot_count;
    bool changed;
} study;

static void add_to(study *s, uint16_t *known, unsigned uses)
{
    s->changed |= (uses & ~(unsigned)*known) != 0;
    *known |= (uint16_t)uses;
}

static void add_use(study *s, sp_reg reg, unsigned uses)
{
    add_to(s, &s->uses[reg / SP_REG_STEP], uses);
}

static void pass_on(study *s, const sp_ptx_operand *to, const sp_ptx_operand *from, int64_t count)
{
    for (int i = 0; i < count; i++)
        if (to[i].kind == SP_PTX_VARIABLE && from[i].kind == SP_PTX_VARIABLE)
            add_to(s, &s->of_variables[to[i].index], s->of_variables[from[i].index]);
}

static void spread_through_call(study *s, const sp_ptx_instruction *call)
{
    const sp_ptx_operand *results = call->operands;
    const int at = results->kind == SP_PTX_LIST;
    if (call->operand_count <= at || call->operands[at].kind != SP_PTX_FUNCTION)
        return;
    const sp_ptx_function *callee = &s->program->module->functions[call->operands[at].index];
    if (at)
        pass_on(s, callee->results, results->items, sp_min(results->count, callee->result_count));
    if (call->operand_count > at + 1 && call->operands[at + 1].kind == SP_PTX_LIST)
        pass_on(s, call->operands[at + 1].items, callee->parameters,
                sp_min(call->operands[at + 1].count, callee->parameter_count));
}

/* What is stored in a struct or an array may be any of the things that are loaded from it. So it
 * takes only the uses that do no harm if they are another's. */
static unsigned uses_among_others(unsigned uses)
{
    return uses & (uses & SP_AS_FLOAT ? SP_INDEXES : SP_DECIDES | SP_INDEXES);
}

/* Notes a load's uses, and gives those of what a store stores. */
static unsigned spread_through_memory(study *s, const sp_sim_op *op)
{
    const sp_reg base = address_of(op);
    if (s->is_stack[base / SP_REG_STEP]) {
        const int slot = sp_keys_add(&s->slots, (uint64_t)op->offset << 32 | base);
        if (slot == s->slot_count)
            *SP_PUSH(s->slots.arena, s->of_slots, s->slot_count) = 0;
        add_to(s, &s->of_slots[slot], op->result_uses);
        return op->source_count == 2 ? s->of_slots[slot] : 0;
    }
    unsigned uses = 0;
    if (op->traits & (SP_TOUCHES_SHARED | SP_MAY_TOUCH_SHARED))
        SP_EACH_LANE(origin, s->origins[base / SP_REG_STEP])
        {
            add_to(s, &s->of_arrays[origin], op->result_uses);
            uses |= uses_among_others(s->of_arrays[origin]);
        }
    const sp_ptx_instruction *instruction = op->instruction;
    if (!instruction || instruction->form->spaces[0] != SP_PTX_PARAM ||
        instruction->operand_count != 2)
        return op->traits & (SP_MAY_WRITE_SHARED | SP_MAY_UPDATE_SHARED) ? uses : 0;
    const sp_ptx_operand *address = &instruction->operands[op->result_count > 0];
    if (address->kind != SP_PTX_ADDRESS || address->items->kind != SP_PTX_VARIABLE)
        return 0;
    const int variable = address->items->index;
    add_to(s, &s->of_variables[variable], op->result_uses);
    return s->program->module->variables[variable].is_array
               ? uses_among_others(s->of_variables[variable])
               : s->of_variables[variable];
}

static void find_origins(study *s)
{
    const sp_program *program = s->program;
    for (int i = 0; i < program->preset_count; i++)
        s->origins[program->presets[i].reg / SP_REG_STEP] = program->presets[i].origins;
    for (const sp_sim_op *op = program->ops; op < program->ops + program->op_count; op++) {
        if (!(op->traits & SP_KEEPS_POINTERS) || !op->result_count)
            continue;
        const uint32_t result = op->results[0] / SP_REG_STEP;
        s->is_stack[result] |= op->offset == (int64_t)SP_LOCAL_WINDOW;
        for (int i = 0; i < op->source_count; i++)
            s->origins[result] |= s->origins[op->sources[i] / SP_REG_STEP];
    }
}

static void spread(study *s, sp_sim_op *op)
{
    for (int i = 0; i < op->result_count; i++) {
        const uint16_t uses = s->uses[op->results[i] / SP_REG_STEP];
        op->result_uses |= uses;
        if (uses && i < 16)
            op->used_results |= (uint16_t)(1U << i);
    }
    const unsigned passed = op->traits & SP_MOVES ? ~0U
                            : op->traits & SP_KEEPS_POINTERS
                                ? SP_DECIDES | SP_ENDS_LOOP | SP_INDEXES | SP_POINTS | SP_AS_NUMBER
                            : op->traits & SP_COMPUTES ? SP_DECIDES | SP_ENDS_LOOP | SP_INDEXES
                                                       : 0;
    const unsigned effect =
        op->traits & SP_COMPUTES ? op->result_uses & SP_HAS_EFFECT : SP_HAS_EFFECT;
    for (int i = 0; i < op->source_count; i++)
        add_use(s, op->sources[i], SP_USED | effect | op->source_uses | (op->result_uses & passed));
    const unsigned stored = op->traits & SP_HAS_ADDRESS ? spread_through_memory(s, op) : 0;
    if (op->traits & SP_HAS_SOURCE_ADDRESS)
        op->result_uses |= (uint16_t)stored;
    else
        for (int i = op->together ? 2 : 1; stored && i < op->source_count; i++)
            add_use(s, op->sources[i], stored);
    if (op->traits & SP_ENDS_SEGMENT && op->instruction &&
        !strcmp(op->instruction->form->opcode, "call"))
        spread_through_call(s, op->instruction);
    if (op->traits & SP_HAS_ADDRESS)
        add_use(s, address_of(op), SP_INDEXES | SP_POINTS);
    if (op->traits & SP_HAS_SOURCE_ADDRESS)
        add_use(s, op->sources[1], SP_INDEXES | SP_POINTS);
    if (op->traits & SP_HAS_SOURCE_ADDRESS && op->source_count > 2) /* how much it copies */
        add_use(s, op->sources[2], SP_DECIDES);
    if (op->traits & SP_SWAPS)
        add_use(s, op->sources[1], SP_AS_GUESS);
    if (op->guard) {
        const bool ends_loop =
            op->traits & (SP_JUMPS | SP_LEAVES) && s->program->segments[op->segment].may_end_loop;
        add_use(s, op->guard,
                SP_USED | SP_HAS_EFFECT | SP_DECIDES | (ends_loop ? SP_ENDS_LOOP : 0));
    }
}

static bool is_in_loop(const sp_program *program, const sp_sim_op *op, int loop)
{
    int around = program->segments[op->segment].loop;
    while (around >= 0 && around != loop)
        around = program->segments[around].outer_loop;
    return around >= 0;
}

static bool reads_flag(const sp_sim_op *op)
{
    const unsigned traits = SP_HAS_ADDRESS | SP_ENDS_SEGMENT;
    return (op->traits & traits) == traits && !op->together && op->result_uses & SP_ENDS_LOOP;
}

/* With `flags_stay`, as long as no flag changes. */
static bool is_same_in_each_trip(const study *s, sp_reg reg, int loop, int depth, bool flags_stay)
{
    const uint32_t index = reg / SP_REG_STEP;
    const sp_sim_op *writer = &s->program->ops[s->last_writer[index]];
    if (!s->writer_count[index] || !is_in_loop(s->program, writer, loop))
        return true;
    if (flags_stay && s->writer_count[index] == 1 && reads_flag(writer))
        return is_same_in_each_trip(s, address_of(writer), loop, depth, false);
    if (s->writer_count[index] > 1 || !(writer->traits & SP_COMPUTES) || !depth ||
        writer->source_count > 3)
        return false;
    for (int i = 0; i < writer->source_count; i++)
        if (!is_same_in_each_trip(s, writer->sources[i], loop, depth - 1, flags_stay))
            return false;
    return true;
}

/* A compiler may copy a loop's first read to before the loop. */
static bool repeats(const sp_program *program, const sp_sim_op *op, const sp_sim_op *spin)
{
    return program->site_places[op->site] == program->site_places[spin->site] ||
           (op->sources[0] == spin->sources[0] && op->offset == spin->offset);
}

static void find_spins(const study *s)
{
    sp_program *program = s->program;
    sp_sim_op *const end = program->ops + program->op_count;
    const sp_sim_op *spins[MOST_SPINS];
    int count = 0;
    for (sp_sim_op *op = program->ops; op < end; op++) {
        const int loop = program->segments[op->segment].loop;
        if (!(op->traits & SP_VOLATILE_LOAD) || !(op->result_uses & SP_ENDS_LOOP) || loop < 0 ||
            !is_same_in_each_trip(s, op->sources[0], loop, DEEPEST_ADDRESS, false))
            continue;
        op->traits |= SP_SPINS;
        if (count < MOST_SPINS)
            spins[count++] = op;
    }
    for (sp_sim_op *op = program->ops; op < end; op++)
        for (int i = 0; i < count && op->traits & SP_VOLATILE_LOAD; i++)
            if (op->result_uses & SP_DECIDES && repeats(program, op, spins[i]))
                op->traits |= SP_SPINS;
}

static bool only_flags_end(const study *s, int loop)
{
    const sp_program *program = s->program;
    for (int i = 0; i < program->segment_count; i++) {
        const sp_sim_op *last = program->segments[i].end - 1;
        if (!is_in_loop(program, last, loop))
            continue;
        const bool goes_on =
            (last->guard || !(last->traits & SP_JUMPS)) && i + 1 < program->segment_count;
        bool leaves = last->traits & SP_LEAVES || (goes_on && !is_in_loop(program, last + 1, loop));
        for (int t = 0; t < last->target_count; t++)
            leaves |= !is_in_loop(program, program->segments[last->targets[t]].first, loop);
        if (leaves &&
            (!last->guard || !is_same_in_each_trip(s, last->guard, loop, DEEPEST_ADDRESS, true)))
            return false;
    }
    return true;
}

/* A loop that looks at a flag and also counts its trips may well end by itself. */
static void find_waits(const study *s)
{
    sp_program *program = s->program;
    int tries = 0;
    for (sp_sim_op *op = program->ops; op < program->ops + program->op_count; op++)
        for (int loop = reads_flag(op) ? program->segments[op->segment].loop : -1;
             loop >= 0 && !(op->traits & SP_AWAITS_CHANGE) && tries++ < MOST_SPINS;
             loop = program->segments[loop].outer_loop)
            op->traits |= only_flags_end(s, loop) ? SP_AWAITS_CHANGE : 0;
}

static bool uses_mbarrier(const sp_sim_op *op)
{
    return op->traits & SP_SYNCHRONIZES && op->traits & SP_HAS_ADDRESS;
}

static void number_accesses(sp_arena *arena, sp_program *program)
{
    bool *is_shared = SP_NEW(arena, bool, program->row_count);
    for (int i = 0; i < program->op_count; i++) {
        sp_sim_op *op = &program->ops[i];
        bool gives_shared = op->traits & SP_MAKES_SHARED;
        for (int s = 0; s < op->source_count && op->traits & SP_KEEPS_POINTERS; s++)
            gives_shared |= is_shared[op->sources[s] / SP_REG_STEP];
        for (int r = 0; r < op->result_count; r++)
            is_shared[op->results[r] / SP_REG_STEP] |= gives_shared;
        if (op->traits & SP_MAY_TOUCH_SHARED && is_shared[address_of(op) / SP_REG_STEP])
            op->traits |= SP_TOUCHES_SHARED;
        op->access = sp_may_touch_shared(op) || uses_mbarrier(op) ? program->access_count++ : -1;
    }
}

static bool has_opcode(const sp_sim_op *op, const char *opcode)
{
    return op->instruction && !strcmp(op->instruction->form->opcode, opcode);
}

/* Copies and matrices are left out: they carry data, and hardly ever a flag or an index. */
void sp_find_stores(sp_arena *arena, sp_program *program)
{
    uint32_t *origins = SP_NEW(arena, uint32_t, program->row_count), in_functions = 0;
    sp_sim_op *const end = program->ops + program->op_count;
    const sp_routine *kernel = &program->routines[program->kernel];
    for (int i = 0; i < program->preset_count; i++)
        origins[program->presets[i].reg / SP_REG_STEP] = program->presets[i].origins;
    for (int pass = 0; pass < 2; pass++)
        for (const sp_sim_op *op = program->ops; op < end; op++)
            for (int i = 0; op->traits & SP_COMPUTES && op->result_count && i < op->source_count;
                 i++)
                origins[op->results[0] / SP_REG_STEP] |= origins[op->sources[i] / SP_REG_STEP];
    for (int i = 0; i < program->op_count; i++) {
        sp_sim_op *op = &program->ops[i];
        if (op->traits & (SP_MAY_WRITE_SHARED | SP_MAY_UPDATE_SHARED) &&
            (has_opcode(op, "st") || has_opcode(op, "atom") || has_opcode(op, "red")))
            op->stores_to =
                sp_arrays_in_reach(&program->window, origins[address_of(op) / SP_REG_STEP]);
        in_functions |= i < kernel->first_op || i >= kernel->end_op ? op->stores_to : 0;
    }
    for (sp_sim_op *op = program->ops; op < end; op++)
        if (op->traits & SP_MAY_WRITE_SHARED && has_opcode(op, "call"))
            op->stores_to = in_functions;
}

const uint16_t *sp_find_uses(sp_arena *arena, sp_program *program)
{
    study s = {.program = program,
               .uses = SP_NEW(arena, uint16_t, program->row_count),
               .last_writer = SP_NEW(arena, int, program->row_count),
               .writer_count = SP_NEW(arena, int, program->row_count),
               .of_variables = SP_NEW(arena, uint16_t, program->module->variable_count),
               .origins = SP_NEW(arena, uint32_t, program->row_count),
               .is_stack = SP_NEW(arena, bool, program->row_count),
               .slots = {.arena = arena},
               .changed = true};
    find_origins(&s);
    for (int pass = 0; s.changed && pass < MOST_PASSES; pass++) {
        s.changed = false;
        for (int i = program->op_count - 1; i >= 0; i--)
            spread(&s, &program->ops[i]);
    }
    for (int i = 0; i < program->op_count; i++)
        for (int r = 0; r < program->ops[i].result_count; r++) {
            s.last_writer[program->ops[i].results[r] / SP_REG_STEP] = i;
            s.writer_count[program->ops[i].results[r] / SP_REG_STEP]++;
        }
    find_spins(&s);
    find_waits(&s);
    number_accesses(arena, program);
    return s.uses;
}
