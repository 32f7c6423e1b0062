#include "sim/machine/registers.h"

#include "sim/machine/faults.h"
#include "sim/machine/origins.h"

#include <string.h>

enum { ROW_BYTES = SP_WARP_LANES * sizeof(uint32_t), ROW_ALIGNMENT = 64 };

bool sp_grow_rows(sp_sim_warp *warp, sp_rows *rows, uint32_t count)
{
    sp_arena *arena = warp->cluster->arena;
    if (!sp_take_memory(warp->run, (int64_t)count * (ROW_BYTES + 32)))
        return false;
    char *bytes = sp_alloc(arena, (size_t)count + 1, ROW_BYTES);
    const sp_rows grown = {(void *)(bytes + -(uintptr_t)bytes % ROW_ALIGNMENT),
                           SP_NEW(arena, sp_marks, count), SP_NEW(arena, sp_unwritten *, count),
                           SP_NEW(arena, uint32_t *, count), count};
    if (rows->count) {
        memcpy(grown.lanes, rows->lanes, (size_t)rows->count * ROW_BYTES);
        memcpy(grown.marks, rows->marks, rows->count * sizeof *rows->marks);
        memcpy((void *)grown.unwritten, (void *)rows->unwritten,
               rows->count * sizeof *rows->unwritten);
        memcpy((void *)grown.origins, (void *)rows->origins, rows->count * sizeof *rows->origins);
    }
    *rows = grown;
    return true;
}

static void blend(uint32_t *restrict to, const uint32_t *restrict from, uint32_t lanes)
{
    for (int lane = 0; lane < SP_WARP_LANES; lane++) {
        const uint32_t taken = -(uint32_t)((lanes & sp_bit_of_lane[lane]) != 0);
        to[lane] = (from[lane] & taken) | (to[lane] & ~taken);
    }
}

static void blend_wide(uint64_t *restrict to, const uint64_t *restrict from, uint32_t lanes)
{
    SP_EACH_LANE(lane, lanes)
    {
        to[lane] = from[lane];
    }
}

static sp_marks blend_marks(sp_marks old, sp_marks new, uint32_t lanes)
{
    return (sp_marks){(old.made_up & ~lanes) | (new.made_up &lanes),
                      (old.unwritten & ~lanes) | (new.unwritten &lanes), old.origins | new.origins,
                      old.facts | new.facts | SP_VARIES};
}

static void copy_unwritten(sp_unwritten *to, const sp_unwritten *from, uint32_t lanes)
{
    SP_EACH_LANE(lane, lanes)
    {
        to->bits[lane] = from->bits[lane];
        to->readings[lane] = from->readings[lane];
    }
}

/* Of the lanes in `lanes`, those that the word does not call unwritten have no such bits. */
static void keep_unwritten(sp_sim_warp *warp, sp_rows *rows, uint32_t row, uint32_t lanes,
                           const sp_word *word)
{
    if (!rows->unwritten[row]) {
        sp_take_memory(warp->run, sizeof(sp_unwritten));
        rows->unwritten[row] = SP_NEW(warp->cluster->arena, sp_unwritten, 1);
    }
    copy_unwritten(rows->unwritten[row], &word->unwritten, lanes & word->marks.unwritten);
    SP_EACH_LANE(lane, lanes & ~word->marks.unwritten)
    {
        rows->unwritten[row]->bits[lane] = 0;
    }
    sp_doubt_unwritten(warp, rows->unwritten[row], lanes & word->marks.unwritten, (sp_marks){0});
}

static void take_marks(const sp_rows *rows, uint32_t row, sp_marks marks, sp_word *word)
{
    word->marks = marks;
    word->marks.origins &= ~SP_MIXED_ORIGINS;
    SP_EACH_LANE(lane, marks.unwritten)
    {
        word->unwritten.bits[lane] = rows->unwritten[row]->bits[lane];
        word->unwritten.readings[lane] = rows->unwritten[row]->readings[lane];
        if (!word->unwritten.bits[lane])
            word->marks.unwritten &= ~(1U << lane);
    }
}

void sp_read_row(const sp_rows *rows, uint32_t row, sp_word *word)
{
    memcpy(word->lanes, rows->lanes[row], ROW_BYTES);
    take_marks(rows, row, rows->marks[row], word);
}

void sp_write_row(sp_sim_warp *warp, sp_rows *rows, uint32_t row, uint32_t lanes,
                  const sp_word *word)
{
    const uint32_t old = rows->marks[row].origins;
    sp_marks marks = word->marks;
    marks.origins &= ~SP_MIXED_ORIGINS;
    marks.unwritten &= lanes;
    if (lanes == warp->live) {
        memcpy(rows->lanes[row], word->lanes, ROW_BYTES);
        rows->marks[row] = marks;
    } else {
        blend(rows->lanes[row], word->lanes, lanes);
        rows->marks[row] = blend_marks(rows->marks[row], marks, lanes);
        if (old != marks.origins)
            sp_blend_origins(warp, rows, row, old, lanes, marks.origins);
    }
    if (word->marks.unwritten & lanes)
        keep_unwritten(warp, rows, row, lanes, word);
}

void sp_get(const sp_sim_warp *warp, sp_reg reg, sp_word *words)
{
    const uint32_t row = reg / SP_REG_STEP;
    const sp_marks marks = *sp_marks_of(warp, reg);
    if (reg & SP_REG_WIDE) {
        const uint64_t *values = sp_row_of(warp, reg);
        for (int lane = 0; lane < SP_WARP_LANES; lane++) {
            words[0].lanes[lane] = (uint32_t)values[lane];
            words[1].lanes[lane] = (uint32_t)(values[lane] >> 32);
        }
        take_marks(&warp->registers, row + 1, marks, &words[1]);
    } else if (reg & SP_REG_PREDICATE) {
        const uint32_t truth = sp_true_lanes(warp, reg);
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            words->lanes[lane] = (truth & sp_bit_of_lane[lane]) != 0;
    } else {
        memcpy(words->lanes, sp_row_of(warp, reg), ROW_BYTES);
    }
    take_marks(&warp->registers, row, marks, words);
}

void sp_put_row(sp_sim_warp *warp, sp_reg reg, uint32_t lanes, const void *row, sp_marks marks)
{
    void *to = sp_row_of(warp, reg);
    const bool whole = sp_writes_whole(warp, reg, lanes);
    if (reg & SP_REG_PREDICATE) {
        *(uint32_t *)to ^= (*(uint32_t *)to ^ *(const uint32_t *)row) & lanes;
        marks.origins = 0;
    } else if (reg & SP_REG_WIDE) {
        if (whole)
            memcpy(to, row, (size_t)2 * ROW_BYTES);
        else
            blend_wide(to, row, lanes);
    } else if (whole) {
        memcpy(to, row, ROW_BYTES);
    } else {
        blend(to, row, lanes);
    }
    marks = sp_join_marks(marks, warp->path);
    marks.unwritten &= lanes;
    marks.origins &= ~SP_MIXED_ORIGINS;
    if (whole) {
        *sp_marks_of(warp, reg) = marks;
        return;
    }
    const uint32_t old = sp_marks_of(warp, reg)->origins;
    *sp_marks_of(warp, reg) = blend_marks(*sp_marks_of(warp, reg), marks, lanes);
    /* At a register's first write, the other lanes have nothing to keep. */
    if (old && old != marks.origins)
        sp_blend_origins(warp, &warp->registers, reg / SP_REG_STEP, old, lanes, marks.origins);
}

void sp_put(sp_sim_warp *warp, sp_reg reg, uint32_t lanes, const sp_word *words)
{
    sp_marks marks = words->marks;
    if (reg & SP_REG_WIDE) {
        uint64_t values[SP_WARP_LANES];
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            values[lane] = (uint64_t)words[1].lanes[lane] << 32 | words[0].lanes[lane];
        marks = sp_join_marks(marks, words[1].marks);
        sp_put_row(warp, reg, lanes, values, marks);
    } else if (reg & SP_REG_PREDICATE) {
        uint32_t truth = 0;
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            truth |= words->lanes[lane] ? sp_bit_of_lane[lane] : 0;
        sp_put_row(warp, reg, lanes, &truth, marks);
    } else {
        sp_put_row(warp, reg, lanes, words->lanes, marks);
    }
    for (int i = 0; marks.unwritten & lanes && i < sp_words_in(reg); i++)
        keep_unwritten(warp, &warp->registers, reg / SP_REG_STEP + (uint32_t)i, lanes, &words[i]);
}

void sp_put_value(sp_sim_warp *warp, sp_reg reg, uint32_t lanes, uint64_t value, sp_marks marks)
{
    union {
        uint64_t wide[SP_WARP_LANES];
        uint32_t narrow[SP_WARP_LANES];
    } row;
    if (reg & SP_REG_WIDE) {
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            row.wide[lane] = value;
    } else if (reg & SP_REG_PREDICATE) {
        row.narrow[0] = value ? SP_ALL_LANES : 0;
    } else {
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            row.narrow[lane] = (uint32_t)value;
    }
    marks.unwritten = 0;
    sp_put_row(warp, reg, lanes, &row, marks);
}

void sp_fill_word(sp_word *word, uint32_t value, sp_marks marks)
{
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        word->lanes[lane] = value;
    word->marks = marks;
    word->marks.unwritten = 0;
}

void sp_merge_word(sp_word *to, const sp_word *from, uint32_t lanes)
{
    blend(to->lanes, from->lanes, lanes);
    to->marks = blend_marks(to->marks, from->marks, lanes);
    copy_unwritten(&to->unwritten, &from->unwritten, lanes & from->marks.unwritten);
}

void sp_move_lane(sp_word *to, uint32_t lane, const sp_word *from, uint32_t from_lane)
{
    sp_marks marks = from->marks;
    marks.made_up = marks.made_up >> from_lane << lane;
    marks.unwritten = marks.unwritten >> from_lane << lane;
    to->lanes[lane] = from->lanes[from_lane];
    to->marks = blend_marks(to->marks, marks, 1U << lane);
    if (marks.unwritten >> lane & 1) {
        to->unwritten.bits[lane] = from->unwritten.bits[from_lane];
        to->unwritten.readings[lane] = from->unwritten.readings[from_lane];
    }
}

void sp_spoil_lanes(sp_word *word, uint32_t lanes, sp_reading reading)
{
    SP_EACH_LANE(lane, lanes)
    {
        word->unwritten.bits[lane] = UINT32_MAX;
        if (!(word->marks.unwritten >> lane & 1) ||
            word->unwritten.readings[lane].through_tensor_core)
            word->unwritten.readings[lane] = reading;
    }
    word->marks.unwritten |= lanes;
}

void sp_spoil_like(sp_word *word, const sp_word *cause, uint32_t lanes)
{
    SP_EACH_LANE(lane, lanes & cause->marks.unwritten)
    {
        sp_spoil_lanes(word, 1U << lane, cause->unwritten.readings[lane]);
    }
}

/* Puts the low `bits` of `from` at bit `shift` of `to`, which has zeros there. */
static void insert(sp_word *restrict to, const sp_word *restrict from, int bits, int shift)
{
    const uint32_t mask = (1U << bits) - 1, spoilt = to->marks.unwritten;
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        to->lanes[lane] |= (from->lanes[lane] & mask) << shift;
    to->marks = sp_join_marks(to->marks, from->marks);
    to->marks.unwritten = spoilt;
    SP_EACH_LANE(lane, from->marks.unwritten)
    {
        const uint32_t added = (from->unwritten.bits[lane] & mask) << shift;
        if (!added)
            continue;
        to->unwritten.bits[lane] = (spoilt >> lane & 1 ? to->unwritten.bits[lane] : 0) | added;
        to->unwritten.readings[lane] = from->unwritten.readings[lane];
        to->marks.unwritten |= 1U << lane;
    }
}

/* Moves bits left and then right, the second with their sign or without. */
static void extract(sp_word *restrict to, const sp_word *restrict from, int left, int right,
                    bool is_signed)
{
    const uint32_t mask = is_signed ? UINT32_MAX : UINT32_MAX >> right;
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        to->lanes[lane] = (uint32_t)((int32_t)(from->lanes[lane] << left) >> right) & mask;
    to->marks = from->marks;
    SP_EACH_LANE(lane, from->marks.unwritten)
    {
        to->unwritten.bits[lane] =
            (uint32_t)((int32_t)(from->unwritten.bits[lane] << left) >> right) & mask;
        to->unwritten.readings[lane] = from->unwritten.readings[lane];
        if (!to->unwritten.bits[lane])
            to->marks.unwritten &= ~(1U << lane);
    }
}

void sp_pack_words(const sp_sim_warp *warp, const sp_reg *regs, int count, int bits, sp_word *words)
{
    for (int i = 0; i < count; i++) {
        sp_word *to = &words[i * bits / 32], element[2];
        const int shift = i * bits % 32;
        if (bits == 32 * sp_words_in(regs[i])) {
            sp_get(warp, regs[i], to);
        } else if (bits == 64) {
            sp_get(warp, regs[i], to);
            sp_fill_word(to + 1, 0, to->marks);
        } else {
            sp_get(warp, regs[i], element);
            if (bits == 32) {
                extract(to, element, 0, 0, false);
                continue;
            }
            if (!shift)
                sp_fill_word(to, 0, (sp_marks){0});
            insert(to, element, bits, shift);
        }
    }
}

void sp_unpack_words(sp_sim_warp *warp, const sp_reg *regs, int count, int bits, bool is_signed,
                     uint32_t lanes, const sp_word *words)
{
    for (int i = 0; i < count; i++) {
        const sp_word *from = &words[i * bits / 32];
        sp_word element[2];
        if (bits >= 32 * sp_words_in(regs[i])) {
            sp_put(warp, regs[i], lanes, from);
            continue;
        }
        extract(element, from, 32 - bits - i * bits % 32, 32 - bits, is_signed);
        if (regs[i] & SP_REG_WIDE && is_signed)
            extract(element + 1, element, 0, 31, true);
        else if (regs[i] & SP_REG_WIDE)
            sp_fill_word(element + 1, 0, element->marks);
        sp_put(warp, regs[i], lanes, element);
    }
}

uint32_t sp_check_written(sp_sim_warp *warp, const sp_sim_op *op, sp_reg reg, uint32_t lanes,
                          const char *reached)
{
    sp_word words[2];
    if (!(sp_marks_of(warp, reg)->unwritten & lanes))
        return 0;
    sp_get(warp, reg, words);
    for (int i = 0; i < sp_words_in(reg); i++)
        sp_report_unwritten(warp, op, words[i].marks.unwritten & lanes, &words[i].unwritten,
                            reached);
    return sp_marks_of(warp, reg)->unwritten & lanes;
}
