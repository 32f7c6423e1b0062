/* Calls. Arguments and results go through the frames, in each thread's local memory. A function has
 * one set of registers, so a call of one that the thread is already in saves them on the stack. */
#include "base/arith.h"
#include "sim/instructions/families.h"
#include "sim/machine/faults.h"
#include "sim/machine/lanes.h"
#include "sim/machine/local.h"
#include "sim/machine/registers.h"
#include "sim/machine/steering.h"

#include <string.h>

/* The parts are in the caller's frame. */
typedef struct {
    int caller;
    sp_frame_part *arguments, *results;
    int argument_count, result_count;
} call;

static void add_offset(uint32_t *to, const uint32_t *from, uint32_t offset)
{
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        to[lane] = from[lane] + offset;
}

static void copy_parts(sp_sim_warp *warp, uint32_t lanes, const uint32_t *to_frame,
                       const sp_frame_part *to, const uint32_t *from_frame,
                       const sp_frame_part *from, int64_t count)
{
    uint32_t addresses[SP_WARP_LANES];
    sp_word word;
    for (int i = 0; i < count; i++)
        for (uint32_t at = 0; at < to[i].bytes && at < from[i].bytes; at += 4) {
            add_offset(addresses, from_frame, from[i].offset + at);
            sp_load_local(warp, addresses, lanes, 4, &word);
            add_offset(addresses, to_frame, to[i].offset + at);
            sp_store_local(warp, addresses, lanes, 4, &word);
        }
}

/* Each takes 8 bytes, and the frame's own register comes last. */
static uint32_t saved_bytes(const sp_routine *routine)
{
    return 8 * ((uint32_t)routine->register_count + 1);
}

static void save_registers(sp_sim_warp *warp, uint32_t lanes, const sp_routine *routine,
                           const uint32_t *at, bool restores)
{
    uint32_t addresses[SP_WARP_LANES];
    sp_word words[2];
    for (int i = 0; lanes && i <= routine->register_count; i++) {
        const sp_reg reg = i < routine->register_count ? routine->registers[i] : routine->frame;
        const uint32_t bytes = 4 * (uint32_t)sp_words_in(reg);
        add_offset(addresses, at, 8 * (uint32_t)i);
        if (restores) {
            sp_load_local(warp, addresses, lanes, bytes, words);
            sp_put(warp, reg, lanes, words);
        } else {
            sp_get(warp, reg, words);
            sp_store_local(warp, addresses, lanes, bytes, words);
        }
    }
}

static sp_call *push_call(sp_sim_warp *warp, uint32_t lane)
{
    if (warp->depth[lane] == warp->call_room) {
        const int room = 2 * warp->call_room + 4;
        sp_take_memory(warp->run, room * (int64_t)sizeof *warp->calls);
        void *grown = sp_alloc(warp->cluster->arena, (size_t)room, sizeof *warp->calls);
        if (warp->call_room)
            memcpy(grown, warp->calls, (size_t)warp->call_room * sizeof *warp->calls);
        warp->calls = grown;
        warp->call_room = room;
    }
    return &warp->calls[warp->depth[lane]++][lane];
}

static bool is_in_function(const sp_sim_warp *warp, uint32_t lane, int function)
{
    for (int depth = warp->depth[lane] - 1; depth >= 0; depth--)
        if (warp->calls[depth][lane].function == function)
            return true;
    return false;
}

static void enter(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, int function)
{
    const call *c = op->detail;
    const sp_routine *routines = warp->run->program->routines, *callee = &routines[function];
    uint32_t old_frame[SP_WARP_LANES], old_top[SP_WARP_LANES], frame[SP_WARP_LANES] = {0};
    uint32_t again = 0;
    sp_marks marks = {0};
    memcpy(old_frame, sp_lanes_of(warp, routines[c->caller].frame), sizeof old_frame);
    memcpy(old_top, warp->stack_top, sizeof old_top);
    SP_EACH_LANE(lane, lanes)
    {
        const bool saves = is_in_function(warp, lane, function);
        const int64_t start = sp_align_up(
            (int64_t)old_top[lane] + (saves ? saved_bytes(callee) : 0), callee->frame_alignment);
        if (warp->depth[lane] == SP_MAX_CALL_DEPTH ||
            start + callee->frame_bytes > SP_MAX_LOCAL_BYTES) {
            sp_stop_thread(warp, op, lane, "ran out of stack, or was 255 calls deep,");
            return;
        }
        *push_call(warp, lane) = (sp_call){op, old_top[lane], old_frame[lane], function, saves};
        again |= (uint32_t)saves << lane;
        frame[lane] = (uint32_t)start;
        warp->stack_top[lane] = frame[lane] + callee->frame_bytes;
        marks.facts |= frame[lane] != frame[sp_first_lane(lanes)] ? SP_VARIES : 0;
    }
    warp->run->work += 16 + warp->depth[sp_first_lane(lanes)] / 2;
    save_registers(warp, again, callee, old_top, false);
    copy_parts(warp, lanes, frame, callee->parameters, old_frame, c->arguments,
               sp_min(callee->parameter_count, c->argument_count));
    sp_put_row(warp, callee->frame, lanes, frame, marks);
    sp_send_lanes(warp, lanes, callee->first_segment);
}

static void run_call(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const sp_program *program = warp->run->program;
    sp_steer(warp, op, lanes, op->sources[0]);
    while (lanes && !warp->run->stopped) {
        const uint32_t first = (uint32_t)sp_first_lane(lanes);
        const uint64_t target = sp_lane_value(warp, op->sources[0], first);
        const uint64_t function = (target - sp_sim_function_address(0)) / 16;
        uint32_t alike = 0;
        SP_EACH_LANE(lane, lanes)
        {
            alike |= (uint32_t)(sp_lane_value(warp, op->sources[0], lane) == target) << lane;
        }
        lanes &= ~alike;
        if (function >= (uint64_t)program->module->function_count)
            sp_stop_thread(warp, op, first, "called a pointer that leads to no function");
        else if (!program->routines[function].decoded ||
                 program->module->functions[function].is_kernel)
            sp_stop_thread(warp, op, first,
                           sp_format(warp->run->keep, "called '%s', whose code we do not have,",
                                     program->module->functions[function].name));
        else
            enter(warp, op, alike, (int)function);
    }
}

/* The variant is the function. Lanes go back in groups that one op called. */
static void run_return(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const sp_routine *callee = &warp->run->program->routines[op->variant];
    uint32_t frame[SP_WARP_LANES], old_frame[SP_WARP_LANES] = {0}, old_top[SP_WARP_LANES] = {0};
    memcpy(frame, sp_lanes_of(warp, callee->frame), sizeof frame);
    sp_rejoin(warp, lanes, SP_NO_SEGMENT);
    for (uint32_t alike; lanes; lanes &= ~alike) {
        const int first = sp_first_lane(lanes);
        const sp_sim_op *from = warp->calls[warp->depth[first] - 1][first].op;
        const call *c = from->detail;
        uint32_t saved = alike = 0;
        SP_EACH_LANE(lane, lanes)
        {
            const sp_call *entry = &warp->calls[warp->depth[lane] - 1][lane];
            if (entry->op != from)
                continue;
            alike |= 1U << lane;
            saved |= (uint32_t)entry->saved_registers << lane;
            old_frame[lane] = entry->frame;
            old_top[lane] = entry->stack_top;
        }
        copy_parts(warp, alike, old_frame, c->results, frame, callee->results,
                   sp_min(c->result_count, callee->result_count));
        save_registers(warp, saved, callee, old_top, true);
        SP_EACH_LANE(lane, alike)
        {
            warp->stack_top[lane] = old_top[lane];
            warp->depth[lane]--;
        }
        sp_send_lanes(warp, alike, from->segment + 1);
        warp->run->work += 16;
    }
}

static bool is_in_frame(const sp_decoder *d, const sp_ptx_operand *operand)
{
    return operand->kind == SP_PTX_VARIABLE &&
           d->module->variables[operand->index].space == SP_PTX_PARAM &&
           d->program->addresses[operand->index] < SP_PARAMETERS_AT;
}

/* A .param variable is in the frame already. A register or a literal gets room there. */
static sp_frame_part part_for(sp_decoder *d, const sp_ptx_operand *operand)
{
    if (is_in_frame(d, operand))
        return (sp_frame_part){(uint32_t)d->program->addresses[operand->index],
                               (uint32_t)sp_bytes_in_frame(d, operand->index)};
    const sp_ptx_operand *first = operand->kind == SP_PTX_VECTOR ? operand->items : operand;
    const int bits =
        first->kind == SP_PTX_REGISTER
            ? sp_ptx_type_bits(d->module->functions[d->function].registers[first->index].type)
            : 64;
    return sp_add_to_frame(d, sp_max(bits / 8, 4) * (first == operand ? 1 : operand->count), 8);
}

static sp_frame_part *parts_for(sp_decoder *d, const sp_ptx_operand *operands, int count)
{
    sp_frame_part *parts = SP_NEW(d->arena, sp_frame_part, count);
    for (int i = 0; i < count; i++)
        parts[i] = part_for(d, &operands[i]);
    return parts;
}

static void store_parts(sp_decoder *d, const sp_ptx_operand *operands, const sp_frame_part *parts,
                        int count)
{
    for (int i = 0; i < count; i++)
        if (!is_in_frame(d, &operands[i])) {
            sp_add_sources(d, &operands[i], 0);
            sp_emit_frame_store(d, parts[i]);
        }
}

static void load_parts(sp_decoder *d, const sp_ptx_operand *operands, const sp_frame_part *parts,
                       int count)
{
    for (int i = 0; i < count; i++)
        if (!is_in_frame(d, &operands[i])) {
            sp_add_results(d, &operands[i]);
            sp_emit_frame_load(d, parts[i]);
        }
}

void sp_begin_function(sp_decoder *d)
{
    const sp_ptx_function *function = &d->module->functions[d->function];
    sp_routine *routine = &d->program->routines[d->function];
    routine->parameter_count = function->parameter_count;
    routine->result_count = function->result_count;
    routine->parameters = parts_for(d, function->parameters, function->parameter_count);
    routine->results = parts_for(d, function->results, function->result_count);
    load_parts(d, function->parameters, routine->parameters, function->parameter_count);
}

bool sp_decode_ret(sp_decoder *d)
{
    const sp_ptx_function *function = &d->module->functions[d->function];
    if (function->is_kernel)
        return sp_decode_exit(d);
    store_parts(d, function->results, d->program->routines[d->function].results,
                function->result_count);
    sp_emit(d, run_return, SP_ENDS_SEGMENT | SP_LEAVES)->variant = (uint32_t)d->function;
    return true;
}

/* A function that the call may reach, or NULL. All have the same parameters. */
static const sp_ptx_function *example_callee(const sp_decoder *d, const sp_ptx_operand *target)
{
    const sp_ptx_operand *last = &d->instruction->operands[d->instruction->operand_count - 1];
    const sp_ptx_operand *named = last->kind == SP_PTX_TARGETS ? last->items : target;
    return named->kind == SP_PTX_FUNCTION ? &d->module->functions[named->index] : NULL;
}

/* A literal such as 1.5 takes the width of its parameter. */
static const sp_ptx_operand *fit_literals(sp_decoder *d, const sp_ptx_operand *arguments,
                                          const sp_ptx_function *callee)
{
    sp_ptx_operand *fitted =
        sp_copy(d->scratch, arguments->items, (size_t)arguments->count, sizeof *fitted);
    for (int i = 0; callee && i < arguments->count && i < callee->parameter_count; i++) {
        const sp_ptx_operand *parameter = &callee->parameters[i];
        const sp_ptx_type type =
            parameter->kind == SP_PTX_VARIABLE   ? d->module->variables[parameter->index].type
            : parameter->kind == SP_PTX_REGISTER ? callee->registers[parameter->index].type
                                                 : SP_PTX_NO_TYPE;
        if (fitted[i].kind == SP_PTX_FLOAT64 && sp_ptx_type_bits(type) == 32)
            fitted[i] = (sp_ptx_operand){.kind = SP_PTX_FLOAT32,
                                         .value = (int64_t)sp_literal_bits(&fitted[i], 32)};
    }
    return fitted;
}

bool sp_decode_call(sp_decoder *d)
{
    static const sp_ptx_operand no_list = {.kind = SP_PTX_LIST};
    const bool returns = sp_operand(d, 0)->kind == SP_PTX_LIST;
    const sp_ptx_operand *results = returns ? sp_operand(d, 0) : &no_list;
    const sp_ptx_operand *target = sp_operand(d, returns), *arguments = &no_list;
    if (d->instruction->operand_count > returns + 1 &&
        sp_operand(d, returns + 1)->kind == SP_PTX_LIST)
        arguments = sp_operand(d, returns + 1);
    const call c = {d->function, parts_for(d, arguments->items, arguments->count),
                    parts_for(d, results->items, results->count), arguments->count, results->count};
    const sp_ptx_function *callee =
        target->kind == SP_PTX_FUNCTION ? &d->module->functions[target->index] : NULL;

    if (d->error->message)
        return true;
    store_parts(d, fit_literals(d, arguments, example_callee(d, target)), c.arguments,
                c.argument_count);
    if (!callee || callee->defined ||
        !sp_decode_library_call(d, callee->name, c.arguments, c.argument_count,
                                c.result_count ? c.results : NULL)) {
        sp_add_source(d, target, 64);
        sp_emit(d, run_call, SP_ENDS_SEGMENT | SP_SYNCHRONIZES | SP_MAY_WRITE_SHARED)->detail =
            SP_DETAIL(d, c);
    }
    load_parts(d, results->items, c.results, c.result_count);
    return true;
}

/* The variant is the alignment. stacksave takes 0 bytes, and gives the top. */
static void run_alloca(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    sp_word words[2];
    sp_fill_word(&words[0], 0, (sp_marks){.facts = SP_VARIES});
    sp_fill_word(&words[1], 0, (sp_marks){0});
    SP_EACH_LANE(lane, lanes)
    {
        const int64_t start = sp_align_up(warp->stack_top[lane], op->variant);
        const uint64_t bytes = sp_lane_value(warp, op->sources[0], lane);
        if (bytes > SP_MAX_LOCAL_BYTES || start + (int64_t)bytes > SP_MAX_LOCAL_BYTES) {
            sp_stop_thread(warp, op, lane, "ran out of stack");
            return;
        }
        words->lanes[lane] = (uint32_t)start;
        warp->stack_top[lane] = (uint32_t)sp_align_up(start + (int64_t)bytes, 4);
    }
    sp_put(warp, op->results[0], lanes, words);
}

static void run_stack_restore(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    SP_EACH_LANE(lane, lanes)
    {
        const uint64_t top = sp_lane_value(warp, op->sources[0], lane);
        if (top <= warp->stack_top[lane])
            warp->stack_top[lane] = (uint32_t)top / 4 * 4;
    }
}

bool sp_decode_stack(sp_decoder *d)
{
    if (!strcmp(d->form->opcode, "stackrestore")) {
        sp_add_source(d, sp_operand(d, 0), 0);
        sp_emit(d, run_stack_restore, 0);
        return true;
    }
    const bool allocates = !strcmp(d->form->opcode, "alloca");
    const int64_t alignment = d->instruction->operand_count > 2 ? sp_operand(d, 2)->value : 8;
    sp_add_result(d, sp_operand(d, 0));
    sp_add_source_register(d, allocates ? sp_value_of(d, sp_operand(d, 1), 0) : SP_NO_REG);
    sp_emit(d, run_alloca, 0)->variant =
        (uint32_t)sp_align_up(sp_min(sp_max(alignment, 1), SP_MAX_LOCAL_BYTES), 8);
    return true;
}
