/* The elements of a warp's matrix that come from bytes which nothing wrote. */
#ifndef SP_SIM_INSTRUCTIONS_SPOILT_H
#define SP_SIM_INSTRUCTIONS_SPOILT_H

#include "sim/machine/machine.h"
#include "sim/tiles/fragment.h"

typedef struct {
    uint32_t rows[SP_MAX_FRAGMENT_SIDE]; /* a bit for each column; the rest need not be cleared */
    sp_reading readings[SP_MAX_FRAGMENT_SIDE][SP_MAX_FRAGMENT_SIDE];
} sp_spoilt_matrix;

void sp_clear_spoilt(sp_spoilt_matrix *matrix);
/* `columns` has a bit for each. */
void sp_spoil_elements(sp_spoilt_matrix *matrix, uint32_t row, uint32_t columns,
                       sp_reading reading);
/* Makes these bits of a lane unwritten if the element is spoilt. */
void sp_mark_if_spoilt(const sp_spoilt_matrix *matrix, sp_element element, sp_word *word,
                       uint32_t lane, uint32_t bits);

/* The bits of a word that hold its element number `index`, where elements have `size` bits. */
static inline uint32_t sp_bits_of_element(uint32_t index, uint32_t size)
{
    return size >= 32 ? UINT32_MAX : ((1U << size) - 1) << index * size;
}

/* A fragment of C or D, in a matrix of so many rows, with two elements to a register if it is
 * packed. The first takes the marks of register `reg`, and the second gives it its marks. */
typedef struct {
    uint32_t rows;
    bool is_packed;
} sp_accumulator;

void sp_take_spoilt(sp_spoilt_matrix *matrix, sp_accumulator form, uint32_t reg,
                    const sp_word *word);
void sp_give_spoilt(const sp_spoilt_matrix *matrix, sp_accumulator form, uint32_t reg,
                    sp_word *word);

#endif
