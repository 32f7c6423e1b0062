#include "sim/decode/decode.h"

#include "base/arith.h"
#include "sim/decode/needed_bytes.h"
#include "sim/decode/table.h"
#include "sim/instructions/families.h"
#include "sim/instructions/plumbing.h"
#include "sim/program/flow.h"
#include "sim/program/slots.h"
#include "sim/program/uses.h"
#include "sim/program/window.h"

enum { MOST_PARAMETER_BYTES = 32764, VARIABLE_ALIGNMENT = 256 };

static void place_parameters(sp_decoder *d, bool *placed)
{
    const sp_ptx_function *kernel = &d->module->functions[d->program->kernel];
    int64_t end = 0;
    for (int i = 0; i < kernel->parameter_count; i++) {
        const int index = kernel->parameters[i].index;
        const sp_ptx_variable *variable =
            kernel->parameters[i].kind == SP_PTX_VARIABLE ? &d->module->variables[index] : NULL;
        const int64_t start =
            variable ? sp_align_up(end, sp_min(variable->alignment, SP_MAX_BYTES)) : 0;
        if (!variable || (end = start + variable->bytes) > MOST_PARAMETER_BYTES) {
            sp_refuse(d, "a kernel's parameters are in .param, and have at most %s bytes",
                      sp_commas(MOST_PARAMETER_BYTES).text);
            return;
        }
        d->program->addresses[index] = SP_PARAMETERS_AT + (uint64_t)start;
        placed[index] = true;
    }
    d->program->parameter_bytes = (uint32_t)end;
}

/* Those in global, constant and shared memory. Local ones at the top level go with the kernel's. */
static void place_variables(sp_decoder *d, bool *placed)
{
    sp_program *program = d->program;
    const sp_sim_device *device = d->request->device_memory;
    int64_t end = (int64_t)SP_VARIABLES_AT;
    for (int i = 0; i < program->window.array_count; i++)
        program->addresses[program->window.arrays[i].variable] = program->window.arrays[i].start;
    for (int i = 0; i < d->module->variable_count; i++) {
        const sp_ptx_variable *variable = &d->module->variables[i];
        if (!program->used_variables[i])
            continue;
        if (variable->space == SP_PTX_PARAM && !placed[i])
            d->largest_argument = sp_max(d->largest_argument, variable->bytes);
        if (variable->space == SP_PTX_LOCAL && variable->function < 0) {
            program->addresses[i] = sp_add_to_frame(d, variable->bytes, variable->alignment).offset;
            placed[i] = true;
        }
        if (variable->space != SP_PTX_GLOBAL && variable->space != SP_PTX_CONST)
            continue;
        if (device && i < device->variable_count && device->variables[i]) {
            program->addresses[i] = device->variables[i];
            continue;
        }
        end =
            sp_align_up(end, sp_min(sp_max(variable->alignment, VARIABLE_ALIGNMENT), SP_MAX_BYTES));
        program->addresses[i] = (uint64_t)end;
        end += variable->bytes + 1;
        if (end > (int64_t)SP_VARIABLES_END) {
            sp_refuse(d, "the kernel's variables are larger than any GPU's memory");
            return;
        }
    }
}

static void place_in_frame(sp_decoder *d, bool *placed, int index)
{
    const sp_ptx_variable *variable = &d->module->variables[index];
    if (placed[index] || (variable->space != SP_PTX_LOCAL && variable->space != SP_PTX_PARAM))
        return;
    d->program->addresses[index] =
        sp_add_to_frame(d, sp_bytes_in_frame(d, index), variable->alignment).offset;
    placed[index] = true;
}

static void begin_routine(sp_decoder *d, bool *placed)
{
    const sp_ptx_function *function = &d->module->functions[d->function];
    sp_routine *routine = &d->program->routines[d->function];
    routine->decoded = true;
    routine->first_op = d->program->op_count;
    routine->frame = function->is_kernel ? SP_NO_REG : sp_new_register(d, 32);
    sp_add_to_frame(d, 0, 4);
    for (int i = 0; i < function->parameter_count + function->result_count; i++) {
        const sp_ptx_operand *operand = i < function->parameter_count
                                            ? &function->parameters[i]
                                            : &function->results[i - function->parameter_count];
        if (operand->kind == SP_PTX_VARIABLE)
            place_in_frame(d, placed, operand->index);
    }
    for (int i = 0; i < function->used_variable_count; i++)
        place_in_frame(d, placed, function->used_variables[i]);

    d->carry = sp_new_register(d, 1);
    d->registers = SP_NEW(d->scratch, sp_reg, function->register_count);
    d->needed_bytes = sp_find_needed_bytes(d->scratch, function);
    d->parameter_in = SP_NEW(d->scratch, uint64_t, function->register_count);
    for (int i = 0; i < function->register_count; i++) {
        const sp_ptx_type type = function->registers[i].type;
        d->registers[i] =
            sp_new_register(d, type == SP_PTX_PRED ? 1 : (int)sp_max(sp_ptx_type_bits(type), 8));
        if (type == SP_PTX_B128)
            sp_new_register(d, 64);
    }
    if (!function->is_kernel)
        sp_begin_function(d);
}

static void begin_instruction(sp_decoder *d, const sp_ptx_instruction *instruction)
{
    d->instruction = instruction;
    d->form = instruction ? instruction->form : NULL;
    d->site = -1;
    d->result_count = d->source_count = 0;
}

static void decode_function(sp_decoder *d, int index, bool *placed, sp_decode_function **decoders)
{
    sp_program *program = d->program;
    const sp_ptx_function *function = &d->module->functions[d->function = index];
    int *first_ops = SP_NEW(d->scratch, int, function->instruction_count + 1);
    begin_instruction(d, NULL);
    begin_routine(d, placed);
    for (int i = 0; i < function->instruction_count && !d->error->message; i++) {
        begin_instruction(d, &function->instructions[i]);
        first_ops[i] = program->op_count;
        sp_follow_parameter_sum(d);
        sp_decode_function **decode = &decoders[function->instructions[i].form->index];
        if (!*decode)
            *decode = sp_decoder_for(d->form);
        if (!(*decode)(d))
            sp_emit(d, sp_run_unknown, SP_ENDS_SEGMENT);
    }
    first_ops[function->instruction_count] = program->op_count;
    begin_instruction(d, NULL);
    sp_decode_ret(d);
    program->routines[index].end_op = program->op_count;
    for (int i = program->routines[index].first_op; i < program->op_count; i++)
        for (int t = 0; t < program->ops[i].target_count; t++)
            program->ops[i].targets[t] = first_ops[program->ops[i].targets[t]];
}

static void study(sp_decoder *d)
{
    sp_program *program = d->program;
    sp_find_stores(d->scratch, program);
    sp_find_flow(d->arena, program);
    const uint16_t *uses = sp_find_uses(d->scratch, program);
    for (int i = 0; i < program->parameter_read_count; i++)
        program->parameter_reads[i].uses |= uses[program->parameter_reads[i].into / SP_REG_STEP];
    sp_assign_rows(d->arena, program);
    sp_finish_loads(d->arena, program);
    program->site_places =
        sp_copy(d->arena, program->site_places, (size_t)program->site_count, sizeof(int));
}

const sp_program *sp_decode_kernel(sp_arena *keep, sp_arena *arena, const sp_sim_request *request,
                                   sp_sim_error *error)
{
    const sp_ptx_module *module = request->module;
    sp_arena *scratch = sp_arena_child(arena);
    const sp_ptx_reach reach = sp_ptx_reached(arena, module, request->kernel);
    sp_program *program = SP_NEW(arena, sp_program, 1);
    *program = (sp_program){
        .module = module,
        .kernel = request->kernel,
        .vectors = sp_math_vectors(),
        .routines = SP_NEW(arena, sp_routine, module->function_count),
        .row_count = 1,
        .window = sp_lay_out_window(keep, module, request->kernel, request->arch),
        .addresses = SP_NEW(arena, uint64_t, module->variable_count),
        .used_variables = reach.variables,
    };
    sp_place_buffers(keep, &program->window, request);
    sp_decoder *d = SP_NEW(scratch, sp_decoder, 1);
    d->keep = keep;
    d->arena = arena;
    d->scratch = scratch;
    d->request = request;
    d->module = module;
    d->program = program;
    d->error = error;
    d->sites = sp_begin_sites(keep, scratch, program);
    d->math_of_form = SP_NEW(scratch, const sp_math *, module->form_count);
    d->function = request->kernel;
    *error = (sp_sim_error){0};
    if (module->address_bits != 64)
        sp_refuse(d, "only PTX with .address_size 64 can be simulated");

    bool *placed = SP_NEW(scratch, bool, module->variable_count);
    sp_decode_function **decoders = SP_NEW(scratch, sp_decode_function *, module->form_count);
    program->exchange = sp_new_register(d, 64);
    place_parameters(d, placed);
    place_variables(d, placed);
    for (int f = 0; f < module->function_count && !error->message; f++)
        if (f == request->kernel ||
            (reach.functions[f] && module->functions[f].body_read && module->functions[f].defined &&
             !module->functions[f].is_kernel))
            decode_function(d, f, placed, decoders);
    if (!error->message)
        study(d);
    sp_arena_free(scratch);
    return error->message ? NULL : program;
}
