/* ld and st, in every space. */
#include "sim/instructions/loads.h"

#include "base/arith.h"
#include "sim/instructions/families.h"
#include "sim/machine/lanes.h"
#include "sim/machine/origins.h"
#include "sim/machine/quick.h"
#include "sim/machine/steering.h"
#include "sim/machine/widths.h"

static void give_way(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    (void)lanes;
    if (warp->gave_way == warp->run->changes)
        return;
    warp->gave_way = warp->run->changes;
    warp->cluster->idling |= SP_COMPUTED;
    sp_doze(warp, warp->running, op->segment + 1);
    for (; warp->ready_count; warp->ready_count--) {
        const sp_lane_group group = warp->ready[warp->ready_count - 1];
        sp_doze(warp, group.lanes, group.segment);
    }
}

void sp_emit_giving_way(sp_decoder *d)
{
    sp_emit(d, give_way, SP_ENDS_SEGMENT);
}

bool sp_read_transfer(sp_decoder *d, sp_event_kind kind, sp_transfer *transfer)
{
    const sp_ptx_type type = d->form->types[0];
    const int bits = sp_ptx_type_bits(type);
    *transfer = (sp_transfer){sp_access_form_of(d, kind),
                              bits == 128 ? 64 : bits,
                              d->form->vector * (bits == 128 ? 2 : 1),
                              type >= SP_PTX_S8 && type <= SP_PTX_S64,
                              0,
                              0};
    sp_access_form *form = &transfer->form;
    form->bytes = form->alignment = (uint32_t)(transfer->bits * transfer->count / 8);
    if (!(form->flags & SP_STRONG) && kind != SP_EVENT_ATOMIC)
        form->scope = SP_SCOPE_GPU;
    if (form->bytes > 4 * SP_MAX_LANE_WORDS && form->space == SP_PTX_GENERIC)
        form->space = SP_PTX_GLOBAL;
    d->program->has_fences |= (form->flags & SP_RELEASES) != 0;
    if (form->flags & SP_RELEASES)
        sp_emit_giving_way(d);
    return bits >= 8 && sp_is_pow2(bits) && form->bytes <= 4 * SP_MAX_WORDS;
}

static void check_transfer(sp_decoder *d, const sp_transfer *transfer, int count)
{
    if (count != transfer->count ||
        (transfer->form.space == SP_PTX_SHARED && transfer->form.bytes > 4 * SP_MAX_LANE_WORDS))
        sp_refuse_operands(d);
}

void sp_add_loaded(sp_decoder *d, const sp_ptx_operand *operand, const sp_transfer *transfer)
{
    if (transfer->count == 1 && operand->kind == SP_PTX_REGISTER)
        sp_add_result(d, operand);
    else
        check_transfer(d, transfer, sp_add_results(d, operand));
}

void sp_add_stored(sp_decoder *d, const sp_ptx_operand *operand, const sp_transfer *transfer)
{
    if (transfer->count == 1 && operand->kind == SP_PTX_REGISTER)
        sp_add_source(d, operand, transfer->bits);
    else
        check_transfer(d, transfer, sp_add_sources(d, operand, transfer->bits));
}

void sp_note_flag_read(const sp_sim_access *access, uint32_t lanes)
{
    const sp_sim_op *op = access->op;
    uint64_t hash = 0;
    SP_EACH_LANE(lane, op->sources[0] ? lanes : 0)
    {
        hash = hash * 1000003 + sp_lane_value(access->warp, op->sources[0], lane);
    }
    sp_note_poll(access->warp, op, lanes, hash,
                 access->space == SP_PTX_GLOBAL ? SP_POLLED_GLOBAL : SP_POLLED_SHARED);
}

__attribute__((noinline)) static void run_load(sp_sim_warp *warp, const sp_sim_op *op,
                                               uint32_t lanes)
{
    const sp_transfer *transfer = op->detail;
    sp_sim_access access;
    sp_word words[SP_MAX_WORDS];
    sp_begin_access(&access, warp, op, &transfer->form, lanes, op->sources[0], op->offset);
    access.element_bytes = (uint32_t)transfer->bits / 8;
    access.used_bytes = transfer->used_bytes;
    /* The bytes in use may end in the low half of 64 bits. */
    if (transfer->used_bytes && transfer->bits == 64)
        sp_fill_word(&words[2 * transfer->count - 1], 0, (sp_marks){0});
    sp_read_all(&access, words);
    if (op->traits & SP_ENDS_SEGMENT)
        sp_note_flag_read(&access, lanes);
    sp_unpack_words(warp, op->results, transfer->count, transfer->bits, transfer->is_signed, lanes,
                    words);
}

/* Gives the bits in which the state of any word differs from the first's. */
static uint32_t read_words(const sp_sim_block *block, const sp_event *event, uint32_t w,
                           sp_address_pattern pattern, uint32_t *restrict row)
{
    const uint32_t *values = block->words + w, *states = block->states + w;
    const size_t start = event->address[0] / 4;
    const uint32_t first = block->states[start];
    uint32_t differences = states[start] ^ first;
    if (pattern == SP_ONE_ADDRESS) {
        const uint32_t value = values[start];
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            row[lane] = value;
    } else if (pattern == SP_NEXT_WORDS) {
        for (size_t lane = 0; lane < SP_WARP_LANES; lane++) {
            row[lane] = values[start + lane];
            differences |= states[start + lane] ^ first;
        }
    } else {
#pragma GCC unroll 8
        for (int lane = 0; lane < SP_WARP_LANES; lane++) {
            row[lane] = values[event->address[lane] / 4];
            differences |= states[event->address[lane] / 4] ^ first;
        }
    }
    return differences;
}

/* For words of shared memory, into registers of their own. A try that fails has spoilt only what
 * run_load() then writes again. */
static void load_quickly(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const sp_transfer *transfer = op->detail;
    const sp_reg address = op->sources[0];
    sp_event event;
    sp_marks marks;
    const sp_address_pattern pattern =
        sp_check_quickly(warp, op, &transfer->form, address, lanes, &event);
    bool is_quick =
        pattern != SP_NOT_QUICK &&
        sp_mark_quickly(warp, address, warp->block->states[event.address[0] / 4], &marks);
    if (is_quick)
        sp_doubt_loaded(warp, op, sp_marks_of(warp, address)->origins, &marks);
    for (int w = 0; w < transfer->count && is_quick; w++) {
        const sp_reg result = op->results[w];
        if (sp_writes_whole(warp, result, lanes)) {
            *sp_marks_of(warp, result) = marks;
            is_quick =
                !read_words(warp->block, &event, (uint32_t)w, pattern, sp_row_of(warp, result));
        } else {
            uint32_t row[SP_WARP_LANES];
            is_quick = !read_words(warp->block, &event, (uint32_t)w, pattern, row);
            sp_put_row(warp, result, lanes, row, marks);
        }
    }
    if (is_quick)
        sp_tell_quickly(warp, op, &transfer->form, address, lanes, &event);
    else
        run_load(warp, op, lanes);
}
SP_OP_BY_WIDTH(load_quickly)

static bool can_be_quick(const sp_sim_op *op, const sp_transfer *transfer)
{
    bool can = transfer->form.space == SP_PTX_SHARED && transfer->bits == 32 &&
               !transfer->used_bytes && !(op->traits & SP_ENDS_SEGMENT) &&
               !(op->sources[0] & SP_REG_WIDTH);
    for (int i = 0; i < op->result_count; i++)
        can &= !(op->results[i] & SP_REG_WIDTH) &&
               op->results[i] / SP_REG_STEP != op->sources[0] / SP_REG_STEP;
    return can;
}

static void run_store(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const sp_transfer *transfer = op->detail;
    sp_sim_access access;
    sp_word words[SP_MAX_WORDS];
    sp_pack_words(warp, op->sources + 1, transfer->count, transfer->bits, words);
    for (int w = 0; transfer->bits >= 32 && w < transfer->count * transfer->bits / 32; w++)
        if (words[w].marks.origins)
            words[w].marks.origins = sp_origins_of_lanes(
                &warp->registers, op->sources[1 + w * 32 / transfer->bits] / SP_REG_STEP, lanes);
    sp_begin_access(&access, warp, op, &transfer->form, lanes, op->sources[0], op->offset);
    sp_write_all(&access, words);
}

const sp_transfer *sp_transfer_of(const sp_sim_op *op)
{
    bool is_one = op->run == run_load || op->run == run_store;
    for (int i = 0; i < SP_COUNT(load_quickly_by_width); i++)
        is_one |= op->run == load_quickly_by_width[i];
    return is_one ? op->detail : NULL;
}

static void emit_transfer(sp_decoder *d, const sp_transfer *transfer, int64_t offset,
                          unsigned traits)
{
    sp_sim_op *op = sp_emit(d, transfer->form.writes ? run_store : run_load,
                            traits | sp_traits_of_access(&transfer->form));
    op->offset = offset;
    op->detail = SP_DETAIL(d, *transfer);
}

static void note_parameter_reads(sp_decoder *d, const sp_transfer *transfer, int64_t offset)
{
    const sp_ptx_operand *base = sp_operand(d, 1)->items;
    const sp_ptx_type type = d->form->types[0];
    const uint32_t bytes = (uint32_t)transfer->bits / 8;
    uint64_t at = (uint64_t)offset - SP_PARAMETERS_AT;
    if (base->kind == SP_PTX_REGISTER)
        at += d->parameter_in[base->index];
    for (int i = 0; i < transfer->count; i++, at += bytes)
        if (at < d->program->parameter_bytes && at + bytes <= d->program->parameter_bytes)
            *SP_PUSH(d->arena, d->program->parameter_reads, d->program->parameter_read_count) =
                (sp_parameter_read){(uint32_t)at, bytes,
                                    type >= SP_PTX_F16 && type <= SP_PTX_F64 ? SP_AS_FLOAT : 0,
                                    d->results[i]};
}

/* The buffer whose zero a load reads, or -1: see sp_sim_request. */
static int buffer_marked_by(sp_decoder *d)
{
    const sp_ptx_operand *address = sp_operand(d, 1);
    const bool is_of_zeros = address->kind == SP_PTX_ADDRESS &&
                             address->items->kind == SP_PTX_VARIABLE && !address->items->count &&
                             address->items->index + 1 == d->request->zeros && d->form->vector == 1;
    return is_of_zeros && address->value >= 0 && address->value / 4 < d->request->buffer_count
               ? (int)(address->value / 4)
               : -1;
}

static uint32_t needed_of_load(sp_decoder *d, const sp_transfer *transfer)
{
    const sp_ptx_operand *to = sp_operand(d, 0);
    if (d->instruction->used_bytes || to->kind != SP_PTX_REGISTER || transfer->count > 1 ||
        transfer->form.flags)
        return d->instruction->used_bytes;
    const sp_ptx_type type = d->module->functions[d->function].registers[to->index].type;
    return sp_ptx_type_bits(type) == transfer->bits ? d->needed_bytes[to->index] : 0;
}

bool sp_decode_ld(sp_decoder *d)
{
    const int buffer = buffer_marked_by(d);
    sp_transfer transfer;
    if (buffer >= 0) {
        const sp_reg zero = sp_buffers_zero(d, buffer);
        sp_emit_copy(d, sp_destination(d, sp_operand(d, 0)), zero, 0, false);
        return true;
    }
    if (!sp_read_transfer(d, SP_EVENT_LOAD, &transfer))
        return false;
    const int64_t offset = sp_add_address(d, sp_operand(d, 1), &transfer.form.space);
    sp_add_loaded(d, sp_operand(d, 0), &transfer);
    if (!d->error->message) {
        note_parameter_reads(d, &transfer, offset);
        transfer.needed_bytes = needed_of_load(d, &transfer);
    }
    const unsigned flags = transfer.form.flags;
    const bool may_poll = flags || sp_with(d, "cg") || sp_with(d, "cv");
    emit_transfer(d, &transfer, offset,
                  (may_poll ? SP_ENDS_SEGMENT : 0) | (flags & SP_VOLATILE ? SP_VOLATILE_LOAD : 0));
    if (transfer.count == 1)
        sp_extend_to_b128(d, sp_operand(d, 0), transfer.is_signed);
    return true;
}

static bool has_gaps(const sp_ptx_operand *operand)
{
    for (int i = 0; operand->kind == SP_PTX_VECTOR && i < operand->count; i++)
        if (operand->items[i].kind == SP_PTX_SINK)
            return true;
    return false;
}

/* A store of 32 bytes to global memory may have `_` for the elements that it leaves alone. */
static void store_each_element(sp_decoder *d, const sp_ptx_operand *vector, sp_transfer transfer)
{
    if (transfer.form.bytes != 4 * SP_MAX_WORDS || vector->count != transfer.count)
        sp_refuse_operands(d);
    transfer.count = 1;
    transfer.form.bytes = transfer.form.alignment = (uint32_t)transfer.bits / 8;
    for (int i = 0; i < vector->count; i++) {
        if (vector->items[i].kind == SP_PTX_SINK)
            continue;
        const uint64_t offset = (uint64_t)sp_add_address(d, sp_operand(d, 0), &transfer.form.space);
        sp_add_stored(d, &vector->items[i], &transfer);
        emit_transfer(d, &transfer, (int64_t)(offset + (uint64_t)i * transfer.form.bytes), 0);
    }
}

bool sp_decode_st(sp_decoder *d)
{
    sp_transfer transfer;
    if (!sp_read_transfer(d, SP_EVENT_STORE, &transfer))
        return false;
    if (has_gaps(sp_operand(d, 1))) {
        store_each_element(d, sp_operand(d, 1), transfer);
        return true;
    }
    const int64_t offset = sp_add_address(d, sp_operand(d, 0), &transfer.form.space);
    sp_add_stored(d, sp_operand(d, 1), &transfer);
    emit_transfer(d, &transfer, offset, 0);
    return true;
}

static void emit_in_frame(sp_decoder *d, sp_frame_part part, int count, bool writes)
{
    const int bits = count ? (int)part.bytes * 8 / count : 0;
    const sp_transfer transfer = {
        {.space = SP_PTX_LOCAL, .writes = writes, .bytes = part.bytes, .alignment = 1},
        bits,
        count,
        false,
        0,
        0};
    if (bits < 8 || bits > 64 || !sp_is_pow2(bits) || bits * count != (int)part.bytes * 8 ||
        part.bytes > 4 * SP_MAX_WORDS)
        sp_refuse_operands(d);
    emit_transfer(d, &transfer, part.offset, 0);
}

void sp_emit_frame_store(sp_decoder *d, sp_frame_part part)
{
    const int count = d->source_count;
    sp_add_source_register(d, SP_NO_REG);
    for (int i = d->source_count - 1; i > 0; i--)
        d->sources[i] = d->sources[i - 1];
    d->sources[0] = d->program->routines[d->function].frame;
    emit_in_frame(d, part, count, true);
}

void sp_emit_frame_load(sp_decoder *d, sp_frame_part part)
{
    sp_add_source_register(d, d->program->routines[d->function].frame);
    emit_in_frame(d, part, d->result_count, false);
}

static bool polls(const sp_sim_op *op, unsigned flags)
{
    if (flags & SP_STRONG)
        return op->result_uses & SP_DECIDES;
    return op->traits & SP_SPINS || op->result_uses & SP_AS_GUESS;
}

/* A compiler may join loads into one that also covers bytes which the source does not read. */
static void leave_out_unused(const sp_sim_op *op, sp_transfer *transfer)
{
    const int each = transfer->bits / 8;
    uint32_t used = 0;
    for (int i = 0; i < transfer->count; i++)
        used |= op->used_results >> i & 1 ? ((1U << each) - 1) << i * each : 0;
    if (used & transfer->needed_bytes)
        used &= transfer->needed_bytes;
    used = used ? used : (1U << each) - 1;
    const uint32_t bytes = 32 - (uint32_t)__builtin_clz(used);
    transfer->form.bytes = bytes;
    transfer->count = (int)sp_ceil_div(bytes, each);
    if (used & (used + 1) || (bytes > 2 && bytes % 4) || bytes % (uint32_t)each)
        transfer->used_bytes = used;
}

void sp_finish_loads(sp_arena *arena, sp_program *program)
{
    for (sp_sim_op *op = program->ops; op < program->ops + program->op_count; op++) {
        if (op->run != run_load || op->access < 0)
            continue;
        sp_transfer transfer = *(const sp_transfer *)op->detail;
        if (polls(op, transfer.form.flags))
            transfer.form.flags |= SP_POLLS;
        leave_out_unused(op, &transfer);
        op->detail = sp_copy(arena, &transfer, 1, sizeof transfer);
        if (can_be_quick(op, &transfer))
            op->run = load_quickly_by_width[program->vectors];
    }
}
