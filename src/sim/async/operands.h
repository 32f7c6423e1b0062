/* A tensor core's read of a matrix in shared memory. */
#ifndef SP_SIM_ASYNC_OPERANDS_H
#define SP_SIM_ASYNC_OPERANDS_H

#include "sim/machine/ranges.h"
#include "sim/tiles/matrix.h"

/* The rows of a matrix that hold unwritten bits, and where some of those came from. */
typedef struct {
    uint32_t rows[SP_MAX_MATRIX_ROWS / 32];
    bool any;
    sp_reading reading;
} sp_spoilt_rows;

static inline bool sp_is_spoilt(const sp_spoilt_rows *spoilt, uint32_t row)
{
    return row < SP_MAX_MATRIX_ROWS && spoilt->rows[row / 32] >> row % 32 & 1;
}

void sp_spoil_row(sp_spoilt_rows *spoilt, uint32_t row, sp_reading reading);

typedef struct {
    sp_shared_matrix matrix;
    int rank;                /* of the block that holds it */
    sp_marks marks;          /* of its descriptor */
    uint32_t row_of_product; /* that its first row is */
} sp_shared_operand;

/* Makes its events, adds its values to *hash, and its unwritten rows to *spoilt. False, with a
 * fault, if it is out of bounds. */
bool sp_read_operand(const sp_issuer *by, sp_event_kind kind, const sp_shared_operand *operand,
                     uint32_t *hash, sp_spoilt_rows *spoilt);

#endif
