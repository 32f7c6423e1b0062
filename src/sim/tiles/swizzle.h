/* A swizzle spreads the columns of a tile over the banks. It trades places within each row of
 * `span` bytes, by the number of the 128-byte line that the row lies in. */
#ifndef SP_SIM_TILES_SWIZZLE_H
#define SP_SIM_TILES_SWIZZLE_H

#include <stdint.h>

/* Bulk copies and tensor cores take shared memory in chunks of this many bytes. */
enum { SP_CHUNK_BYTES = 16, SP_LINE_BYTES = 128 };

typedef struct {
    uint32_t span;       /* 32, 64 or 128; 0 for no swizzle */
    uint32_t atom;       /* the bytes that stay together */
    uint32_t first_line; /* at which the pattern starts */
} sp_chunk_swizzle;

static inline uint32_t sp_swizzled(sp_chunk_swizzle swizzle, uint32_t address)
{
    const uint32_t line = address / SP_LINE_BYTES - swizzle.first_line;
    return swizzle.span ? address ^ (line * swizzle.atom & (swizzle.span - 1)) : address;
}

#endif
