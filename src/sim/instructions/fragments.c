/* ldmatrix, stmatrix and movmatrix, which move matrices of 8 x 8 halves.
 *
 * In memory, each row of matrix m is the 16 bytes at the address of lane 8m + row. In register m,
 * lane n holds row n / 4, columns 2(n % 4) and the next; or with .trans, that of the transpose.
 * The sources are the warp's mask, the address, and what is stored. */
#include "sim/instructions/families.h"
#include "sim/machine/access.h"
#include "sim/machine/aligned.h"
#include "sim/machine/events.h"
#include "sim/machine/lanes.h"
#include "sim/machine/quick.h"
#include "sim/machine/widths.h"

#include <string.h>

enum { ROWS = 8, ROW_WORDS = 4, TRANSPOSES = 1 };

/* Whether the marks of some words are the same for all these lanes, so that moves keep them. */
static bool are_alike(const sp_word *words, int count, uint32_t lanes, sp_marks *marks)
{
    uint32_t all_made_up = lanes;
    *marks = (sp_marks){.facts = SP_VARIES};
    for (int w = 0; w < count; w++) {
        *marks = sp_join_marks(*marks, words[w].marks);
        all_made_up &= words[w].marks.made_up;
    }
    const bool alike =
        !(marks->unwritten & lanes) && (!(marks->made_up & lanes) || all_made_up == lanes);
    marks->made_up = alike && all_made_up ? SP_ALL_LANES : 0;
    marks->unwritten = 0;
    return alike;
}

/* Gives a lane of `to`, which had none, the marks of a half. */
static void mark_half(sp_word *to, uint32_t lane, uint32_t half, const sp_word *from,
                      uint32_t from_lane, uint32_t from_half)
{
    to->marks.made_up |= (from->marks.made_up >> from_lane & 1) << lane;
    if (!(from->marks.unwritten >> from_lane & 1))
        return;
    const uint32_t bits = (from->unwritten.bits[from_lane] >> 16 * from_half & 0xffff) << 16 * half;
    if (!bits)
        return;
    to->unwritten.bits[lane] =
        bits | (to->marks.unwritten >> lane & 1 ? to->unwritten.bits[lane] : 0);
    to->unwritten.readings[lane] = from->unwritten.readings[from_lane];
    to->marks.unwritten |= 1U << lane;
}

static void transpose_values(uint32_t *restrict to, const uint32_t *restrict from)
{
#pragma GCC unroll 32
    for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++) {
        const uint32_t source = lane % 4 * 8 + lane / 8, shift = lane / 4 % 2 * 16;
        to[lane] = (from[source] >> shift & 0xffff) | from[source + 4] >> shift << 16;
    }
}

static void transpose(sp_word *word)
{
    sp_word to;
    const bool alike = are_alike(word, 1, SP_ALL_LANES, &to.marks);
    transpose_values(to.lanes, word->lanes);
    for (uint32_t lane = 0; lane < SP_WARP_LANES && !alike; lane++)
        for (uint32_t half = 0; half < 2; half++)
            mark_half(&to, lane, half, word, lane % 4 * 8 + lane / 8 + 4 * half, lane / 4 % 2);
    sp_fill_word(word, 0, (sp_marks){0});
    sp_merge_word(word, &to, SP_ALL_LANES);
}

static uint32_t address_lanes(int matrices)
{
    return SP_ALL_LANES >> (SP_WARP_LANES - ROWS * matrices);
}

__attribute__((noinline)) static void load(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                                           const sp_meeting *meeting)
{
    const uint32_t wanted = address_lanes(op->result_count);
    sp_sim_access access;
    sp_word rows[SP_MAX_WORDS], fragment;
    sp_marks marks;
    (void)meeting;
    if (!sp_begin_rows(&access, warp, op, op->detail, lanes, ROWS * op->result_count))
        return;
    sp_read_all(&access, rows);
    const bool alike = are_alike(rows, ROW_WORDS, wanted, &marks);
    for (uint32_t m = 0; m < op->result_count; m++) {
        fragment.marks = marks;
        for (uint32_t row = 0; row < ROWS; row++)
            for (uint32_t w = 0; w < ROW_WORDS; w++)
                fragment.lanes[row * ROW_WORDS + w] = rows[w].lanes[ROWS * m + row];
        for (uint32_t lane = 0; lane < SP_WARP_LANES && !alike; lane++)
            sp_move_lane(&fragment, lane, &rows[lane % ROW_WORDS], ROWS * m + lane / ROW_WORDS);
        if (op->variant & TRANSPOSES)
            transpose(&fragment);
        sp_unpack_words(warp, &op->results[m], 1, 32, false, lanes, &fragment);
    }
    warp->run->work += 8;
}

/* A fragment is its matrix's rows, one after another. */
static void load_quickly(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                         const sp_meeting *meeting)
{
    const sp_access_form *form = op->detail;
    const sp_sim_block *block = warp->block;
    const sp_reg address = op->sources[1];
    const uint32_t wanted = address_lanes(op->result_count);
    uint32_t fragments[SP_WARP_LANES * ROW_WORDS], differences[ROW_WORDS] = {0};
    sp_event event;
    sp_marks marks;
    if (lanes != SP_ALL_LANES || sp_marks_of(warp, address)->made_up ||
        sp_check_quickly(warp, op, form, address, wanted, &event) == SP_NOT_QUICK ||
        !sp_mark_quickly(warp, address, block->states[event.address[0] / 4], &marks)) {
        load(warp, op, lanes, meeting);
        return;
    }
    const uint32_t first = block->states[event.address[0] / 4];
    for (size_t row = 0; row < (size_t)ROWS * op->result_count; row++) {
        const size_t start = event.address[row] / 4;
        memcpy(&fragments[row * ROW_WORDS], &block->words[start], ROW_WORDS * sizeof(uint32_t));
        for (size_t w = 0; w < ROW_WORDS; w++)
            differences[w] |= block->states[start + w] ^ first;
    }
    if (differences[0] | differences[1] | differences[2] | differences[3]) {
        load(warp, op, lanes, meeting);
        return;
    }
    sp_tell_quickly(warp, op, form, address, wanted, &event);
    marks.facts |= SP_VARIES;
    for (size_t m = 0; m < op->result_count; m++) {
        uint32_t *row = sp_row_of(warp, op->results[m]);
        if (op->variant & TRANSPOSES)
            transpose_values(row, &fragments[m * SP_WARP_LANES]);
        else
            memcpy(row, &fragments[m * SP_WARP_LANES], SP_WARP_LANES * sizeof *row);
        *sp_marks_of(warp, op->results[m]) = marks;
    }
    warp->run->work += 4;
}
SP_MEETING_BY_WIDTH(load_quickly)

static void store(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, const sp_meeting *meeting)
{
    const int matrices = op->source_count - 2;
    sp_sim_access access;
    sp_word rows[ROW_WORDS], fragment;
    (void)meeting;
    for (int w = 0; w < ROW_WORDS; w++)
        sp_fill_word(&rows[w], 0, (sp_marks){0});
    for (int m = 0; m < matrices; m++) {
        sp_get(warp, op->sources[2 + m], &fragment);
        if (op->variant & TRANSPOSES)
            transpose(&fragment);
        for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++)
            sp_move_lane(&rows[lane % ROW_WORDS], (uint32_t)(ROWS * m) + lane / ROW_WORDS,
                         &fragment, lane);
    }
    if (sp_begin_rows(&access, warp, op, op->detail, lanes, ROWS * (uint32_t)matrices))
        sp_write_all(&access, rows);
    warp->run->work += 16;
}

static bool decode(sp_decoder *d, bool stores)
{
    const int matrices = sp_with(d, "x4") ? 4 : sp_with(d, "x2") ? 2 : 1;
    sp_access_form form =
        sp_access_form_of(d, stores ? SP_EVENT_MATRIX_STORE : SP_EVENT_MATRIX_LOAD);
    if (!sp_with_only(d, "sync aligned m8n8 m8n16 m16n8 m16n16 x1 x2 x4 trans shared shared::cta "
                         "b8x16 b6x16_p32 b4x16_p64"))
        return false;
    if (!sp_with(d, "m8n8") || !sp_with(d, "b16"))
        return sp_decode_byte_matrices(d);
    form.bytes = form.alignment = 4 * ROW_WORDS;
    sp_add_source_register(d, sp_constant(d, SP_ALL_LANES, 32));
    const int64_t offset = sp_add_address(d, sp_operand(d, !stores), &form.space);
    if ((stores ? sp_add_sources(d, sp_operand(d, 1), 32) : sp_add_results(d, sp_operand(d, 0))) !=
        matrices)
        sp_refuse_operands(d);
    bool is_quick = !stores && form.space == SP_PTX_SHARED && !(d->sources[1] & SP_REG_WIDTH);
    for (int i = 0; i < d->result_count; i++)
        is_quick &= !(d->results[i] & SP_REG_WIDTH);
    sp_sim_op *op = sp_emit_meeting(d,
                                    is_quick ? load_quickly_by_width[d->program->vectors]
                                    : stores ? store
                                             : load,
                                    sp_traits_of_access(&form));
    op->offset = offset;
    op->detail = SP_DETAIL(d, form);
    op->variant = SP_SAME_OP | (sp_with(d, "trans") ? TRANSPOSES : 0);
    return true;
}

bool sp_decode_ldmatrix(sp_decoder *d)
{
    return decode(d, false);
}

bool sp_decode_stmatrix(sp_decoder *d)
{
    return decode(d, true);
}

static void move(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, const sp_meeting *meeting)
{
    sp_word fragment;
    sp_get(warp, op->sources[1], &fragment);
    transpose(&fragment);
    sp_unpack_words(warp, op->results, 1, 32, false, lanes, &fragment);
    sp_tell_simply(warp, op, SP_EVENT_LANES_MEET, meeting->members, 0, 0);
}

bool sp_decode_movmatrix(sp_decoder *d)
{
    sp_add_result(d, sp_operand(d, 0));
    sp_add_source_register(d, sp_constant(d, SP_ALL_LANES, 32));
    sp_add_source(d, sp_operand(d, 1), 32);
    sp_emit_meeting(d, move, SP_COMPUTES)->variant = SP_SAME_OP;
    return true;
}
