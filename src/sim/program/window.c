/* ptxas lays out the arrays that a kernel can reach in the order of their declarations. Those that
 * the kernel declares and never names come last. The dynamic part follows, and every unsized array
 * starts there. */
#include "sim/program/window.h"

#include "base/arith.h"
#include "kernel/names.h"

#include <string.h>

enum { LEAST_DYNAMIC_ALIGNMENT = 16, ORIGINS = 30, ARRAY_ORIGINS = 7 /* beside buffers */ };

static int64_t place(int64_t *end, const sp_ptx_variable *variable)
{
    const int64_t start = sp_align_up(*end, sp_min(variable->alignment, SP_MAX_BYTES));
    *end = sp_min(start + variable->bytes, SP_MAX_BYTES);
    return start;
}

static void add_array(sp_arena *arena, sp_window *window, const sp_ptx_module *module, int index,
                      int64_t start)
{
    const sp_ptx_variable *variable = &module->variables[index];
    const uint32_t origin = 1U << window->array_count % ORIGINS;
    *SP_PUSH(arena, window->arrays, window->array_count) = (sp_shared_array){
        .name = sp_variable_in_source(arena, variable->name),
        .start = (uint32_t)start,
        .bytes = (uint32_t)variable->bytes,
        .alignment = (uint32_t)sp_min(variable->alignment, SP_MAX_WINDOW),
        .origin = origin,
        .is_dynamic = variable->unsized,
        .variable = index,
    };
}

bool sp_is_reserved_offset(const char *special)
{
    static const char start[] = "%reserved_smem_offset_";
    return !strncmp(special, start, sizeof start - 1);
}

static bool uses_reserved_bytes(const sp_ptx_module *module, const bool *functions)
{
    for (int f = 0; f < module->function_count; f++)
        for (int i = 0; functions[f] && i < module->functions[f].instruction_count; i++) {
            const sp_ptx_instruction *instruction = &module->functions[f].instructions[i];
            if (instruction->operand_count == 2 &&
                instruction->operands[1].kind == SP_PTX_SPECIAL &&
                sp_is_reserved_offset(instruction->operands[1].name))
                return true;
        }
    return false;
}

sp_window sp_lay_out_window(sp_arena *arena, const sp_ptx_module *module, int kernel, int arch)
{
    const sp_ptx_reach reach = sp_ptx_reached(arena, module, kernel);
    const bool *reached = reach.variables;
    const sp_ptx_variable *variables = module->variables;
    /* Before sm_90 they really come last, which no kernel can tell. */
    const bool reserves =
        arch >= 90 || (arch >= 80 && uses_reserved_bytes(module, reach.functions));
    sp_window window = {.static_start = reserves ? SP_RESERVED_BYTES : 0};
    int64_t end = window.static_start, dynamic_alignment = 1;
    for (int i = 0; i < module->variable_count; i++) {
        if (variables[i].space != SP_PTX_SHARED || !reached[i])
            continue;
        if (!variables[i].unsized)
            add_array(arena, &window, module, i, place(&end, &variables[i]));
        else
            dynamic_alignment = sp_max(sp_max(dynamic_alignment, LEAST_DYNAMIC_ALIGNMENT),
                                       sp_min(variables[i].alignment, SP_MAX_BYTES));
    }
    for (int i = 0; i < module->variable_count; i++)
        if (variables[i].space == SP_PTX_SHARED && !reached[i] && variables[i].function == kernel)
            place(&end, &variables[i]);

    window.dynamic_start = sp_align_up(end, dynamic_alignment);
    window.static_bytes = window.dynamic_start - window.static_start;
    for (int i = 0; i < module->variable_count; i++)
        if (variables[i].space == SP_PTX_SHARED && reached[i] && variables[i].unsized)
            add_array(arena, &window, module, i, window.dynamic_start);
    return window;
}

void sp_place_buffers(sp_arena *arena, sp_window *window, const sp_sim_request *request)
{
    int64_t base = window->dynamic_start;
    for (int i = 0; i < window->array_count; i++)
        base = window->arrays[i].variable == request->arena ? window->arrays[i].start : base;
    for (int i = 0; request->zeros && i < window->array_count; i++)
        window->arrays[i].origin = 1U << i % ARRAY_ORIGINS;
    for (int i = 0; i < request->buffer_count; i++) {
        const sp_sim_buffer *buffer = &request->buffers[i];
        const uint32_t origin =
            request->zeros ? 1U << (ARRAY_ORIGINS + i % (ORIGINS - ARRAY_ORIGINS)) : 0;
        window->buffer_origins |= origin;
        *SP_PUSH(arena, window->buffers, window->buffer_count) =
            (sp_shared_array){.name = buffer->name,
                              .start = (uint32_t)(base + buffer->start),
                              .bytes = (uint32_t)buffer->bytes,
                              .origin = origin,
                              .overread = (uint32_t)buffer->overread,
                              .is_alias = buffer->is_alias};
    }
}
