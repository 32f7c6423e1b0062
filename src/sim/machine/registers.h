/* Reading and writing a warp's registers, with their marks. A write touches only its lanes, and
 * adds the marks of the way that led to it. */
#ifndef SP_SIM_MACHINE_REGISTERS_H
#define SP_SIM_MACHINE_REGISTERS_H

#include "sim/machine/machine.h"

/* The longest access of a lane is 32 bytes. */
enum { SP_MAX_WORDS = 8 };

static inline void *sp_row_of(const sp_sim_warp *warp, sp_reg reg)
{
    return warp->registers.lanes[reg / SP_REG_STEP];
}

static inline sp_marks *sp_marks_of(const sp_sim_warp *warp, sp_reg reg)
{
    return &warp->registers.marks[reg / SP_REG_STEP];
}

/* These two are for registers of 32 bits, and for predicates. */
static inline const uint32_t *sp_lanes_of(const sp_sim_warp *warp, sp_reg reg)
{
    return sp_row_of(warp, reg);
}

static inline uint32_t sp_true_lanes(const sp_sim_warp *warp, sp_reg predicate)
{
    return *sp_lanes_of(warp, predicate);
}

static inline uint64_t sp_lane_value(const sp_sim_warp *warp, sp_reg reg, uint32_t lane)
{
    if (reg & SP_REG_WIDE)
        return ((const uint64_t *)sp_row_of(warp, reg))[lane];
    return reg & SP_REG_PREDICATE ? sp_true_lanes(warp, reg) >> lane & 1
                                  : sp_lanes_of(warp, reg)[lane];
}

/* Whether a write by these lanes may fill the whole row. */
static inline bool sp_writes_whole(const sp_sim_warp *warp, sp_reg reg, uint32_t lanes)
{
    return reg & SP_REG_TEMPORARY || lanes == warp->live;
}

static inline int sp_words_in(sp_reg reg)
{
    return reg & SP_REG_WIDE ? 2 : 1;
}

/* Makes room for `count` rows, keeping those that are there. False if the launch has stopped. */
bool sp_grow_rows(sp_sim_warp *warp, sp_rows *rows, uint32_t count);
void sp_read_row(const sp_rows *rows, uint32_t row, sp_word *word);
void sp_write_row(sp_sim_warp *warp, sp_rows *rows, uint32_t row, uint32_t lanes,
                  const sp_word *word);

/* A register as sp_words_in() words, the low one first. A predicate is 0 or 1. */
void sp_get(const sp_sim_warp *warp, sp_reg reg, sp_word *words);
void sp_put(sp_sim_warp *warp, sp_reg reg, uint32_t lanes, const sp_word *words);

/* Writes a row of the register's own width, whose marks have no unwritten lanes. */
void sp_put_row(sp_sim_warp *warp, sp_reg reg, uint32_t lanes, const void *row, sp_marks marks);
/* The same for one value in all lanes, and a register of any width. */
void sp_put_value(sp_sim_warp *warp, sp_reg reg, uint32_t lanes, uint64_t value, sp_marks marks);

/* Lays `count` elements of `bits` each side by side in words, as memory holds them. The bits are 8,
 * 16, 32 or 64, and a register may be wider or narrower than its element. */
void sp_pack_words(const sp_sim_warp *warp, const sp_reg *regs, int count, int bits,
                   sp_word *words);
void sp_unpack_words(sp_sim_warp *warp, const sp_reg *regs, int count, int bits, bool is_signed,
                     uint32_t lanes, const sp_word *words);

void sp_fill_word(sp_word *word, uint32_t value, sp_marks marks);
void sp_merge_word(sp_word *to, const sp_word *from, uint32_t lanes);
/* Gives one lane of `to` the value and marks of one lane of `from`, beside its other marks. */
void sp_move_lane(sp_word *to, uint32_t lane, const sp_word *from, uint32_t from_lane);
/* Makes all bits of these lanes unwritten. */
void sp_spoil_lanes(sp_word *word, uint32_t lanes, sp_reading reading);
/* The same for those of the lanes that have any such bit in `cause`. */
void sp_spoil_like(sp_word *word, const sp_word *cause, uint32_t lanes);

/* Reports what is unwritten in these lanes of a register, and gives those lanes. */
uint32_t sp_check_written(sp_sim_warp *warp, const sp_sim_op *op, sp_reg reg, uint32_t lanes,
                          const char *reached);

#endif
