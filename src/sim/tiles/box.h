/* The box of a tensor copy, as rows: runs of bytes that lie side by side in global memory. In
 * shared memory they follow each other, before the swizzle. */
#ifndef SP_SIM_TILES_BOX_H
#define SP_SIM_TILES_BOX_H

#include "sim/tensor_map.h"
#include "sim/tiles/swizzle.h"

#include <stdbool.h>

enum { SP_MAX_BOX_ROW_BYTES = 2048, SP_GATHERED_ROWS = 4 };

typedef enum {
    SP_BOX_TILE,
    SP_BOX_FOUR_ROWS, /* gather4 and scatter4 */
    SP_BOX_IM2COL,
    SP_BOX_IM2COL_W,
    SP_BOX_IM2COL_W128
} sp_box_mode;

typedef struct {
    /* From the instruction. */
    sp_encoded_tensor_map map;
    sp_box_mode mode;
    int rank;
    int64_t corner[SP_MAX_TENSOR_RANK]; /* for four rows: the column, and then each row */
    int64_t shifts[3];                  /* im2col's offsets; or the halo and the offset along W */
    /* From sp_measure_box(). */
    uint32_t rows, row_bytes;
    uint32_t chunk_bytes; /* of a row, in each chunk of shared memory: fewer than 16 if padded */
    uint32_t shared_bytes, pitch; /* of a row there, and from one to the next */
    sp_chunk_swizzle swizzle;
    bool flips;        /* the halves of a chunk trade places in every other line */
    bool is_unordered; /* we know which bytes are written, but not with which pixels */
    /* For sp_next_row(). */
    uint32_t row;
    int64_t at[SP_MAX_TENSOR_RANK];
} sp_tensor_box;

/* NULL, or what is wrong with the map: "whose rank is not the instruction's". */
const char *sp_measure_box(sp_tensor_box *box);
/* NULL, or what the ISA forbids of a measured box's place: "stored a box at a negative...". */
const char *sp_check_corner(const sp_tensor_box *box, bool stores);

typedef struct {
    uint64_t address;    /* of its first byte, which may be outside the tensor */
    uint32_t begin, end; /* the bytes of it that are inside */
} sp_box_row;

sp_box_row sp_next_row(sp_tensor_box *box);

#endif
