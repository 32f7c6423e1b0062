/* Each register gets the set of parameters that its value may come from, whatever the order of the
 * instructions. A pointer that comes back from memory or from a call could be any. */
#include "runtime/outputs.h"

#include <string.h>

#define ANY UINT64_MAX

typedef struct {
    const sp_ptx_module *module;
    const sp_ptx_function *function;
    const sp_parameter_place *places;
    uint64_t *sources; /* by register */
    uint64_t outputs;
    bool has_grown;
} flow;

static int parameter_index(const flow *f, const sp_ptx_operand *operand)
{
    for (int i = 0; operand->kind == SP_PTX_VARIABLE && i < f->function->parameter_count; i++)
        if (f->function->parameters[i].index == operand->index)
            return i;
    return -1;
}

static bool has_items(const sp_ptx_operand *operand)
{
    return operand->kind == SP_PTX_VECTOR || operand->kind == SP_PTX_PAIR ||
           operand->kind == SP_PTX_LIST || operand->kind == SP_PTX_ADDRESS;
}

static uint64_t sources_of(const flow *f, const sp_ptx_operand *operand)
{
    uint64_t set = operand->kind == SP_PTX_REGISTER   ? f->sources[operand->index]
                   : parameter_index(f, operand) >= 0 ? ANY
                                                      : 0;
    for (int i = 0; has_items(operand) && i < operand->count; i++)
        set |= sources_of(f, &operand->items[i]);
    return set;
}

static void add_sources(flow *f, const sp_ptx_operand *result, uint64_t set)
{
    if (result->kind == SP_PTX_REGISTER &&
        f->function->registers[result->index].type != SP_PTX_PRED) {
        f->has_grown |= (set & ~f->sources[result->index]) != 0;
        f->sources[result->index] |= set;
    }
    for (int i = 0; result->kind != SP_PTX_ADDRESS && has_items(result) && i < result->count; i++)
        add_sources(f, &result->items[i], set);
}

static uint64_t loaded_from(const flow *f, const sp_ptx_form *form, const sp_ptx_operand *address)
{
    const int parameter = parameter_index(f, address->items);
    const int bits = sp_ptx_type_bits(form->types[0]);
    if (parameter < 0)
        return bits >= 64 && form->types[0] != SP_PTX_F64 ? ANY : 0;
    uint64_t set = 0;
    for (int byte = 0; byte < bits / 8 * form->vector; byte++)
        set |= sp_parameter_bit(f->places[parameter].offset + (uint64_t)(address->value + byte));
    return set;
}

static bool may_write_global_memory(const sp_ptx_form *form)
{
    const bool only_reads = !strncmp(form->opcode, "ld", 2) ||
                            !strncmp(form->opcode, "prefetch", 8) || sp_ptx_has(form, "load");
    return !only_reads && (form->spaces[0] == SP_PTX_GLOBAL || form->spaces[0] == SP_PTX_GENERIC);
}

static void follow(flow *f, const sp_ptx_instruction *instruction)
{
    uint64_t set = 0;
    for (int i = 0; i < instruction->operand_count; i++) {
        const sp_ptx_operand *operand = &instruction->operands[i];
        if (operand->kind == SP_PTX_ADDRESS && may_write_global_memory(instruction->form))
            f->outputs |= sources_of(f, operand);
        if (i)
            set |= operand->kind == SP_PTX_ADDRESS ? loaded_from(f, instruction->form, operand)
                                                   : sources_of(f, operand);
    }
    if (instruction->operand_count)
        add_sources(f, instruction->operands, set);
}

uint64_t sp_output_parameters(sp_arena *arena, const sp_ptx_module *module, int kernel,
                              const sp_parameter_place *places)
{
    enum { MOST_ROUNDS = 16 };
    const sp_ptx_function *function = &module->functions[kernel];
    for (int i = 0; i < function->used_function_count; i++)
        if (module->functions[function->used_functions[i]].defined)
            return ANY;
    flow f = {module, function, places, SP_NEW(arena, uint64_t, function->register_count), 0, true};
    for (int round = 0; f.has_grown && round < MOST_ROUNDS; round++) {
        f.has_grown = false;
        for (int i = 0; i < function->instruction_count; i++)
            follow(&f, &function->instructions[i]);
    }
    return f.has_grown ? ANY : f.outputs;
}
