/* The 128 bytes of a CUtensorMap. NVIDIA does not publish what they hold, so this is our own form:
 * the stand-in for CUDA writes it, and the simulator's tensor copies read it. */
#ifndef SP_SIM_TENSOR_MAP_H
#define SP_SIM_TENSOR_MAP_H

#include <stdint.h>

#define SP_TENSOR_MAP_MAGIC UINT32_C(0x70616d54)

enum { SP_TENSOR_MAP_BYTES = 128, SP_MAX_TENSOR_RANK = 5 };
typedef enum { SP_MAP_TILED, SP_MAP_IM2COL, SP_MAP_IM2COL_WIDE } sp_tensor_map_mode;

/* Some numbers of cuda.h's types and swizzles. Only a kernel can choose the swizzle of 96 bytes. */
enum { SP_MAP_TF32 = 11, SP_MAP_TF32_FTZ = 12, SP_MAP_PADDED_4_BITS = 14, SP_MAP_TYPES = 16 };
enum { SP_MAP_SWIZZLE_128 = 3, SP_MAP_SWIZZLE_128_FLIPPED = 5, SP_MAP_SWIZZLE_96 = 7 };

/* Dimension 0 is the innermost. The one-byte choices have the numbers of cuda.h's enums. */
typedef struct {
    uint64_t address;
    /* CUTLASS clears a bit of these bytes, to work around old drivers. So they hold nothing. */
    uint64_t unused;
    uint64_t strides[SP_MAX_TENSOR_RANK - 1]; /* in bytes, of dimensions 1 and up */
    uint32_t last_index[SP_MAX_TENSOR_RANK];  /* each dimension's size, less 1 */
    uint32_t magic;                           /* without it, the bytes are no tensor map */
    uint16_t box[SP_MAX_TENSOR_RANK];         /* for im2col: channels a pixel, pixels a column */
    int16_t lower_corner[3], upper_corner[3]; /* for im2col, from W outwards */
    uint8_t element_strides[SP_MAX_TENSOR_RANK];
    uint8_t rank;
    uint8_t mode;       /* sp_tensor_map_mode */
    uint8_t type;       /* CUtensorMapDataType */
    uint8_t interleave; /* CUtensorMapInterleave */
    uint8_t swizzle;    /* CUtensorMapSwizzle */
    uint8_t fills_nan;  /* outside the tensor, in place of zeros */
    uint8_t wide_mode;  /* CUtensorMapIm2ColWideMode */
    uint8_t atomicity;  /* 0, or 1 + what tensormap.replace gave it, for a swizzle of 128 bytes */
    uint8_t padding[21];
} sp_encoded_tensor_map;
_Static_assert(sizeof(sp_encoded_tensor_map) == SP_TENSOR_MAP_BYTES, "it fills a CUtensorMap");

/* All that matters of a map whose tensor is made up. An mbarrier does not count padding. */
typedef struct {
    int64_t in_shared, counted;
} sp_box_bytes;

/* The bits that an element takes in global memory; 0 for an unknown type. */
static inline int sp_tensor_element_bits(unsigned type)
{
    static const uint8_t bits[] = {8, 16, 32, 32, 64, 64, 16, 32, 64, 16, 32, 32, 32, 4, 4, 6};
    return type < sizeof bits ? bits[type] : 0;
}

#endif
