/* Where an operand of wgmma or tcgen05 lies in shared memory, by its descriptor. A row is one index
 * along M or N. */
#ifndef SP_SIM_TILES_MATRIX_H
#define SP_SIM_TILES_MATRIX_H

#include "sim/tiles/swizzle.h"

#include <stdbool.h>

enum {
    SP_MAX_MATRIX_ROWS = 256,
    SP_MAX_ROW_BYTES = 64,
    SP_MAX_CHUNKS = SP_MAX_MATRIX_ROWS * SP_MAX_ROW_BYTES / SP_CHUNK_BYTES + SP_MAX_ROW_BYTES
};

typedef struct {
    /* From the descriptor. */
    uint32_t start, leading, stride;
    uint32_t reach;          /* addresses wrap around at this power of two */
    bool leading_is_address; /* of what is left of a row at the end of its line */
    sp_chunk_swizzle swizzle;
    /* From the instruction. */
    uint32_t first_row, rows;
    uint32_t row_bytes, element_bytes;
    uint32_t padding; /* the bytes at the end of each chunk that hold no element */
    bool transposed;  /* M or N runs fastest, and not K */
} sp_shared_matrix;

void sp_read_wgmma_descriptor(uint64_t descriptor, sp_shared_matrix *matrix);
/* False if the ISA has no such swizzle for what the instruction has said of the matrix. */
bool sp_read_tcgen05_descriptor(uint64_t descriptor, int arch, sp_shared_matrix *matrix);

/* The chunk that starts at `byte` of a row, in a matrix that is not transposed. */
uint32_t sp_chunk_of_row(const sp_shared_matrix *matrix, uint32_t row, uint32_t byte);

typedef struct {
    int count;
    uint32_t addresses[SP_MAX_CHUNKS];
    int16_t rows[SP_MAX_CHUNKS]; /* of each one's first element, less first_row */
} sp_chunks;

void sp_list_chunks(const sp_shared_matrix *matrix, sp_chunks *chunks);
/* Joins listed chunks into fewer pieces of one size, which it gives. They cover the same bytes. */
uint32_t sp_join_chunks(uint32_t *addresses, int *count);

#endif
