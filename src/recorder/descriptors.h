/* Which bytes an operand of wgmma has. The API gives its start and its size, but not its strides or
 * its swizzle. Those are in the upper bits of its descriptor, which are nearly always constants in
 * the code. */
#ifndef SP_RECORDER_DESCRIPTORS_H
#define SP_RECORDER_DESCRIPTORS_H

#include "recorder/sites.h"

typedef struct {
    bool is_known;
    bool is_transposed;      /* M or N runs fastest, not K */
    uint32_t swizzle;        /* the bytes of a row: 32, 64 or 128, or 16 for no swizzle */
    int64_t leading, stride; /* in bytes; `leading` is -1 if the code does not show it */
} sp_operand_layout;

enum { SP_MOST_PIECES = 512 };

typedef struct {
    uint32_t bytes; /* of each */
    int count;
    uint32_t address[SP_MOST_PIECES];
} sp_pieces;

typedef struct sp_descriptors sp_descriptors;

sp_descriptors *sp_descriptors_new(sp_arena *arena);
/* For the wgmma at that place. Operand 0 is A, and 1 is B. */
sp_operand_layout sp_operand_layout_at(sp_descriptors *descriptors, sp_code_place place,
                                       int operand);
/* False if the layout does not tell. */
bool sp_pieces_of_operand(sp_operand_layout layout, uint32_t start, uint32_t bytes,
                          sp_pieces *pieces);

#endif
