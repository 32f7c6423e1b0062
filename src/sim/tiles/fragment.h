/* Which part of a matrix each lane holds for mma. The ISA leaves the fragments of wmma open, so
 * they get the same layout here.
 *
 * A matrix is made of blocks of 8 x 8, which are counted downwards first. In each, lane n holds row
 * n / 4, and the columns 2(n % 4) and the next. Of A and B only the row of A or the column of B
 * matters, as it goes into a whole row or column of the product. */
#ifndef SP_SIM_TILES_FRAGMENT_H
#define SP_SIM_TILES_FRAGMENT_H

#include <stdint.h>

enum { SP_MAX_FRAGMENT_SIDE = 32, SP_FRAGMENT_BLOCK = 8 };

/* The row of A, or the column of B, in a register. The matrix has `lines` of them. */
static inline uint32_t sp_line_in_fragment(uint32_t lane, uint32_t reg, uint32_t lines)
{
    return lane / 4 + reg * SP_FRAGMENT_BLOCK % lines;
}

typedef struct {
    uint32_t row, column;
} sp_element;

/* A lane's element number `index` of C or D. */
static inline sp_element sp_element_in_fragment(uint32_t lane, uint32_t index, uint32_t rows)
{
    const uint32_t down = index / 2 * SP_FRAGMENT_BLOCK;
    return (sp_element){lane / 4 + down % rows,
                        (lane % 4 * 2 + index % 2 + down / rows * SP_FRAGMENT_BLOCK) %
                            SP_MAX_FRAGMENT_SIDE};
}

#endif
