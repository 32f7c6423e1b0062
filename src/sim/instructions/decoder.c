#include "sim/instructions/decoder.h"

#include "base/arith.h"
#include "sim/instructions/plumbing.h"
#include "sim/machine/lanes.h"
#include "sim/machine/local.h"
#include "sim/machine/specials.h"
#include "sim/program/window.h"

#include <string.h>

void sp_refuse(sp_decoder *d, const char *format, ...)
{
    if (d->error->message)
        return;
    sp_text message = {.arena = d->keep};
    va_list arguments;
    va_start(arguments, format);
    sp_text_vprintf(&message, format, arguments);
    va_end(arguments);
    *d->error = (sp_sim_error){sp_printable(message.arena, message.data),
                               d->instruction ? d->instruction->line
                                              : d->module->functions[d->function].line};
}

void sp_refuse_operands(sp_decoder *d)
{
    sp_refuse(d, "these operands do not suit '%s'", d->form ? d->form->text : "a function");
}

const sp_ptx_operand *sp_operand(sp_decoder *d, int index)
{
    static const sp_ptx_operand none = {.kind = SP_PTX_NO_OPERAND};
    if (index < d->instruction->operand_count)
        return &d->instruction->operands[index];
    sp_refuse(d, "'%s' has too few operands", d->form->text);
    return &none;
}

int64_t sp_small_integer(sp_decoder *d, const sp_ptx_operand *operand)
{
    if (operand->kind == SP_PTX_INTEGER && operand->value >= 0 && operand->value <= UINT16_MAX)
        return operand->value;
    sp_refuse_operands(d);
    return 0;
}

static bool is_listed(const char *modifier, const char *list)
{
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (list[length - 1] == '*' ? !strncmp(modifier, list, length - 1)
                                    : !strncmp(modifier, list, length) && !modifier[length])
            return true;
    }
    return false;
}

bool sp_with_only(const sp_decoder *d, const char *modifiers)
{
    int others = 0;
    for (int i = 0; i < d->form->modifier_count; i++)
        others += !is_listed(d->form->modifiers[i], modifiers);
    return others <= d->form->type_count;
}

sp_reg sp_new_register(sp_decoder *d, int bits)
{
    if (d->program->row_count == SP_MAX_OPS) {
        sp_refuse(d, "the kernel has more than %s registers", sp_commas(SP_MAX_OPS).text);
        return sp_width_of(bits);
    }
    return d->program->row_count++ * SP_REG_STEP | sp_width_of(bits);
}

static int *slot_of(const sp_decoder *d, const sp_preset *wanted)
{
    for (uint32_t at =
             sp_scramble((uint32_t)wanted->value ^ sp_scramble((uint32_t)(wanted->value >> 32)));
         ; at++) {
        int *slot = &d->preset_slots[at & (d->preset_room - 1)];
        const sp_preset *preset = *slot ? &d->program->presets[*slot - 1] : NULL;
        if (!preset || (preset->value == wanted->value && preset->kind == wanted->kind &&
                        preset->origins == wanted->origins &&
                        (preset->reg & SP_REG_WIDTH) == (wanted->reg & SP_REG_WIDTH)))
            return slot;
    }
}

static sp_reg preset(sp_decoder *d, sp_preset_kind kind, uint64_t value, uint32_t origins, int bits)
{
    sp_program *program = d->program;
    sp_preset wanted = {sp_width_of(bits), kind, bits > 32 ? value : (uint32_t)value, origins};
    if ((uint32_t)program->preset_count >= d->preset_room / 2) {
        d->preset_room = d->preset_room ? 4 * d->preset_room : 256;
        d->preset_slots = SP_NEW(d->scratch, int, d->preset_room);
        for (int i = 0; i < program->preset_count; i++)
            *slot_of(d, &program->presets[i]) = i + 1;
    }
    int *slot = slot_of(d, &wanted);
    if (!*slot) {
        wanted.reg = sp_new_register(d, bits);
        *SP_PUSH(d->arena, program->presets, program->preset_count) = wanted;
        *slot = program->preset_count;
    }
    return program->presets[*slot - 1].reg;
}

sp_reg sp_constant(sp_decoder *d, uint64_t value, int bits)
{
    return preset(d, SP_PRESET_NUMBER, value, 0, bits);
}

sp_reg sp_buffers_zero(sp_decoder *d, int buffer)
{
    return preset(d, SP_PRESET_NUMBER, 0, d->program->window.buffers[buffer].origin, 32);
}

static sp_sim_op *add_op(sp_decoder *d, sp_op_function *run, unsigned traits, const sp_reg *results,
                         int result_count, const sp_reg *sources, int source_count)
{
    sp_reg *operands = SP_NEW(d->arena, sp_reg, result_count + source_count);
    memcpy(operands, results, (size_t)result_count * sizeof *operands);
    memcpy(operands + result_count, sources, (size_t)source_count * sizeof *operands);
    if (d->program->op_count == SP_MAX_OPS)
        sp_refuse(d, "the kernel has more than %s instructions", sp_commas(SP_MAX_OPS).text);
    sp_sim_op *op = SP_PUSH(d->arena, d->program->ops, d->program->op_count);
    *op = (sp_sim_op){.run = run,
                      .results = operands,
                      .sources = operands + result_count,
                      .result_count = (uint16_t)result_count,
                      .source_count = (uint16_t)source_count,
                      .site = -1,
                      .traits = traits,
                      .instruction = d->instruction};
    return op;
}

static int site_of(sp_decoder *d)
{
    if (d->site < 0)
        d->site = sp_add_site(d->sites, d->function, d->instruction);
    return d->site;
}

static sp_sim_op *with_guard(sp_decoder *d, sp_sim_op *op)
{
    if (d->instruction && d->instruction->guard >= 0) {
        op->guard = d->registers[d->instruction->guard];
        op->guard_flip = d->instruction->guard_negated ? SP_ALL_LANES : 0;
        if (!(op->guard & SP_REG_PREDICATE))
            sp_refuse(d, "the guard of '%s' is no predicate", d->form->text);
    }
    if (op->guard || !(op->traits & SP_COMPUTES))
        op->site = site_of(d);
    return op;
}

sp_sim_op *sp_emit(sp_decoder *d, sp_op_function *run, unsigned traits)
{
    sp_sim_op *op =
        add_op(d, run, traits, d->results, d->result_count, d->sources, d->source_count);
    d->result_count = d->source_count = 0;
    return with_guard(d, op);
}

sp_sim_op *sp_emit_meeting(sp_decoder *d, sp_meeting_function *together, unsigned traits)
{
    sp_sim_op *op =
        sp_emit(d, sp_run_meeting, traits | SP_ENDS_SEGMENT | SP_WAITS | SP_SYNCHRONIZES);
    op->together = together;
    op->site = site_of(d);
    return op;
}

void sp_name_operation(sp_decoder *d, const char *name)
{
    const int site = site_of(d);
    d->program->sites[site].operation = name;
}

static sp_sim_op *add_copy(sp_decoder *d, sp_reg to, sp_reg from, int64_t offset, bool is_signed)
{
    const bool is_exact = !offset && (to & SP_REG_WIDTH) == (from & SP_REG_WIDTH);
    sp_sim_op *op =
        add_op(d, is_exact ? sp_run_copy : sp_run_resize,
               SP_COMPUTES | SP_KEEPS_POINTERS | (offset ? 0 : SP_MOVES), &to, 1, &from, 1);
    op->offset = offset;
    op->variant = is_signed && !is_exact;
    return op;
}

sp_sim_op *sp_emit_copy(sp_decoder *d, sp_reg to, sp_reg from, int64_t offset, bool is_signed)
{
    return with_guard(d, add_copy(d, to, from, offset, is_signed));
}

/* What only prepares an operand writes a register of its own, and needs no guard. */
static sp_reg resized(sp_decoder *d, sp_reg reg, int64_t offset, int bits)
{
    if (!offset && (!bits || (reg & SP_REG_WIDTH) == sp_width_of(bits)))
        return reg;
    const sp_reg copy = sp_new_register(d, bits ? bits : reg & SP_REG_WIDE ? 64 : 32);
    add_copy(d, copy, reg, offset, false);
    return copy;
}

static sp_reg computed(sp_decoder *d, sp_op_function *run, sp_reg source, int bits)
{
    const sp_reg result = sp_new_register(d, bits);
    add_op(d, run, source ? SP_COMPUTES : 0, &result, 1, &source, source != SP_NO_REG);
    return result;
}

uint64_t sp_literal_bits(const sp_ptx_operand *operand, int bits)
{
    double wide;
    float narrow;
    uint64_t value = 0;
    if (operand->kind == SP_PTX_FLOAT64 && bits == 32) {
        memcpy(&wide, &operand->value, sizeof wide);
        narrow = (float)wide;
        memcpy(&value, &narrow, sizeof narrow);
    } else {
        value = (uint64_t)operand->value;
    }
    return bits == 1 ? (value != 0) != operand->negated : value;
}

static sp_reg special(sp_decoder *d, const char *name, int bits)
{
    const int found = sp_find_special(name);
    if (found >= 0)
        return preset(d, SP_PRESET_SPECIAL, (uint64_t)found, 0, bits);
    if (!strcmp(name, "%reserved_smem_offset_cap"))
        return sp_constant(d, SP_RESERVED_BYTES, bits);
    if (sp_is_reserved_offset(name)) {
        const bool is_end = strstr(name, "_end");
        const uint64_t offset = is_end               ? SP_RESERVED_BYTES
                                : strstr(name, "_1") ? SP_RESERVED_BYTES / 16
                                                     : 0;
        return preset(d, SP_PRESET_SHARED, offset, SP_RESERVED_ORIGIN, bits);
    }
    const bool is_time = !strncmp(name, "%clock", 6) || !strncmp(name, "%globaltimer", 12);
    if (is_time && strstr(name, "_hi"))
        return computed(d, sp_run_high_clock, SP_NO_REG, bits);
    return computed(d, is_time ? sp_run_clock : sp_run_made_up, SP_NO_REG, bits);
}

/* The space that a variable is really in: SHARED, LOCAL or GLOBAL. */
static sp_ptx_space home_of(const sp_decoder *d, int variable)
{
    const sp_ptx_space space = d->module->variables[variable].space;
    if (space == SP_PTX_PARAM)
        return d->program->addresses[variable] >= SP_PARAMETERS_AT ? SP_PTX_GLOBAL : SP_PTX_LOCAL;
    return space == SP_PTX_SHARED || space == SP_PTX_LOCAL ? space : SP_PTX_GLOBAL;
}

static uint32_t origin_of(const sp_decoder *d, int variable)
{
    const sp_shared_array *array = d->program->window.arrays;
    for (int count = d->program->window.array_count; count > 1; count -= count / 2) {
        const sp_shared_array *middle = array + count / 2;
        const bool is_dynamic = d->module->variables[variable].unsized;
        if (middle->is_dynamic != is_dynamic ? is_dynamic : middle->variable <= variable)
            array = middle;
    }
    return array->origin;
}

/* A variable's address is the register that this gives, plus what it adds to `*offset`. */
static sp_reg base_of(sp_decoder *d, int variable, bool generic, int bits, int64_t *offset)
{
    const uint64_t address = d->program->addresses[variable];
    const sp_ptx_space home = home_of(d, variable);
    if (home == SP_PTX_SHARED)
        return preset(d, SP_PRESET_SHARED, address + (generic ? SP_SHARED_WINDOW : 0),
                      origin_of(d, variable), generic ? 64 : bits);
    *offset = (int64_t)((uint64_t)*offset + address +
                        (home == SP_PTX_LOCAL && generic ? SP_LOCAL_WINDOW : 0));
    return home == SP_PTX_LOCAL && d->module->variables[variable].function >= 0
               ? d->program->routines[d->function].frame
               : SP_NO_REG;
}

/* The base of a[%r1] has the index added. */
static sp_reg indexed(sp_decoder *d, const sp_ptx_operand *variable, sp_reg base)
{
    if (!variable->count)
        return base;
    const sp_reg result = sp_new_register(d, 64);
    const sp_reg sources[] = {base, d->registers[variable->items->index]};
    add_op(d, sp_run_index, SP_COMPUTES | SP_KEEPS_POINTERS, &result, 1, sources, 2)->variant =
        (uint32_t)sp_ptx_type_bits(d->module->variables[variable->index].type) / 8;
    return result;
}

static sp_reg address_of(sp_decoder *d, const sp_ptx_operand *variable, int bits)
{
    int64_t offset = variable->value;
    const sp_reg base =
        indexed(d, variable, base_of(d, variable->index, variable->generic, bits, &offset));
    return base ? resized(d, base, offset, bits) : sp_constant(d, (uint64_t)offset, bits);
}

sp_reg sp_value_of(sp_decoder *d, const sp_ptx_operand *operand, int bits)
{
    const int literal_bits = bits ? bits : operand->kind == SP_PTX_FLOAT32 ? 32 : 64;
    sp_reg reg;
    switch (operand->kind) {
    case SP_PTX_REGISTER:
        reg = d->registers[operand->index];
        if (operand->negated && reg & SP_REG_PREDICATE)
            reg = computed(d, sp_run_not, reg, 1);
        return resized(d, reg, operand->value, bits);
    case SP_PTX_INTEGER:
    case SP_PTX_FLOAT32:
    case SP_PTX_FLOAT64:
        return sp_constant(d, sp_literal_bits(operand, literal_bits), literal_bits);
    case SP_PTX_SPECIAL:
        reg = special(d, operand->name, literal_bits);
        return operand->negated && bits == 1 ? computed(d, sp_run_not, reg, 1) : reg;
    case SP_PTX_VARIABLE:
        return address_of(d, operand, literal_bits);
    case SP_PTX_FUNCTION:
        return sp_constant(d, sp_sim_function_address(operand->index), literal_bits);
    default:
        sp_refuse_operands(d);
        return sp_width_of(bits);
    }
}

sp_reg sp_destination(sp_decoder *d, const sp_ptx_operand *operand)
{
    if (operand->kind == SP_PTX_REGISTER)
        return d->registers[operand->index];
    if (operand->kind != SP_PTX_SINK)
        sp_refuse_operands(d);
    return sp_new_register(d, 32);
}

void sp_add_result_register(sp_decoder *d, sp_reg reg)
{
    if (d->result_count < SP_MAX_OP_OPERANDS)
        d->results[d->result_count++] = reg;
}

void sp_add_source_register(sp_decoder *d, sp_reg reg)
{
    if (d->source_count < SP_MAX_OP_OPERANDS)
        d->sources[d->source_count++] = reg;
}

void sp_add_result(sp_decoder *d, const sp_ptx_operand *operand)
{
    sp_add_result_register(d, sp_destination(d, operand));
}

void sp_add_source(sp_decoder *d, const sp_ptx_operand *operand, int bits)
{
    sp_add_source_register(d, sp_value_of(d, operand, bits));
}

static bool is_b128(const sp_decoder *d, const sp_ptx_operand *operand)
{
    return operand->kind == SP_PTX_REGISTER &&
           d->module->functions[d->function].registers[operand->index].type == SP_PTX_B128;
}

static const sp_ptx_operand *parts_of(const sp_ptx_operand *operand, int *count)
{
    const bool has_parts = operand->kind == SP_PTX_VECTOR || operand->kind == SP_PTX_PAIR;
    *count = has_parts ? operand->count : 1;
    return has_parts ? operand->items : operand;
}

void sp_extend_to_b128(sp_decoder *d, const sp_ptx_operand *operand, bool is_signed)
{
    if (!is_b128(d, operand))
        return;
    sp_reg low = d->registers[operand->index], high = low + SP_REG_STEP;
    if (is_signed)
        with_guard(d, add_op(d, sp_run_sign, SP_COMPUTES, &high, 1, &low, 1));
    else
        sp_emit_copy(d, high, SP_NO_REG, 0, false);
}

int sp_add_results(sp_decoder *d, const sp_ptx_operand *operand)
{
    const int before = d->result_count;
    int count;
    const sp_ptx_operand *parts = parts_of(operand, &count);
    for (int i = 0; i < count; i++) {
        if (parts[i].kind == SP_PTX_VECTOR)
            sp_add_results(d, &parts[i]);
        else
            sp_add_result(d, &parts[i]);
        if (is_b128(d, &parts[i]))
            sp_add_result_register(d, d->registers[parts[i].index] + SP_REG_STEP);
    }
    return d->result_count - before;
}

int sp_add_sources(sp_decoder *d, const sp_ptx_operand *operand, int bits)
{
    const int before = d->source_count;
    int count;
    const sp_ptx_operand *parts = parts_of(operand, &count);
    for (int i = 0; i < count; i++) {
        sp_add_source(d, &parts[i], is_b128(d, &parts[i]) ? 64 : bits);
        if (is_b128(d, &parts[i]))
            sp_add_source_register(d, d->registers[parts[i].index] + SP_REG_STEP);
    }
    return d->source_count - before;
}

int64_t sp_add_address(sp_decoder *d, const sp_ptx_operand *operand, sp_ptx_space *space)
{
    const sp_ptx_operand *base = operand->kind == SP_PTX_ADDRESS ? operand->items : NULL;
    int64_t offset = operand->value;
    sp_reg reg = SP_NO_REG;
    if (*space == SP_PTX_PARAM)
        *space = d->function == d->program->kernel || sp_with(d, "param::entry") ? SP_PTX_GLOBAL
                                                                                 : SP_PTX_LOCAL;
    if (*space == SP_PTX_CONST)
        *space = SP_PTX_GLOBAL;
    if (base && base->kind == SP_PTX_VARIABLE) {
        *space = home_of(d, base->index);
        reg = indexed(d, base, base_of(d, base->index, false, 32, &offset));
    } else if (base && base->kind == SP_PTX_REGISTER) {
        reg = d->registers[base->index];
    }
    if (!base || reg & SP_REG_PREDICATE)
        sp_refuse_operands(d);
    sp_add_source_register(d, reg);
    return offset;
}

sp_access_form sp_access_form_of(const sp_decoder *d, sp_event_kind kind)
{
    const bool both = sp_with(d, "acq_rel") || sp_with(d, "sc");
    sp_access_form form = {
        .space = d->form->spaces[0],
        .cluster_wide = d->form->spaces[0] == SP_PTX_GENERIC || sp_with(d, "shared::cluster"),
        .writes = kind != SP_EVENT_LOAD && kind != SP_EVENT_MATRIX_LOAD,
        .kind = kind,
        .flags = (both || sp_with(d, "release") ? SP_RELEASES : 0) |
                 (both || sp_with(d, "acquire") ? SP_ACQUIRES : 0),
        .scope = sp_with(d, "cta")       ? SP_SCOPE_BLOCK
                 : sp_with(d, "cluster") ? SP_SCOPE_CLUSTER
                                         : SP_SCOPE_GPU,
    };
    if (form.flags || sp_with(d, "relaxed"))
        form.flags |= SP_STRONG;
    if (sp_with(d, "volatile"))
        form.flags |= SP_VOLATILE;
    return form;
}

unsigned sp_traits_of_access(const sp_access_form *form)
{
    const unsigned reach = form->space == SP_PTX_SHARED    ? SP_TOUCHES_SHARED
                           : form->space == SP_PTX_GENERIC ? SP_MAY_TOUCH_SHARED
                                                           : 0;
    return SP_HAS_ADDRESS | reach | (reach && form->writes ? SP_MAY_WRITE_SHARED : 0);
}

sp_frame_part sp_add_to_frame(sp_decoder *d, int64_t bytes, int64_t alignment)
{
    sp_routine *routine = &d->program->routines[d->function];
    alignment = sp_min(sp_max(alignment, 4), SP_MAX_LOCAL_BYTES);
    const int64_t offset = sp_align_up(routine->frame_bytes, alignment);
    if (bytes > SP_MAX_LOCAL_BYTES - offset) {
        sp_refuse(d, "a thread needs more than the %s bytes of local memory that a GPU gives it",
                  sp_commas(SP_MAX_LOCAL_BYTES).text);
        return (sp_frame_part){0, 0};
    }
    routine->frame_bytes = (uint32_t)sp_align_up(offset + bytes, 4);
    routine->frame_alignment = (uint32_t)sp_max(routine->frame_alignment, alignment);
    return (sp_frame_part){(uint32_t)offset, (uint32_t)bytes};
}
