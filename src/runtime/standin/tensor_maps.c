/* cuTensorMapEncode*(), with the requirements that cuda.h lists for them. */
#include "runtime/standin/calls.h"
#include "sim/tensor_map.h"

#include <string.h>

enum {
    FIRST_ARCH = 90,
    MAP_ALIGNMENT = 64,
    LARGEST_BOX = 256,
    MOST_PIXELS = 1024,
    LARGEST_STEP = 8
};
enum {
    NO_INTERLEAVE,
    INTERLEAVE_32_BYTES = 2,
    SWIZZLE_32_BYTES = 1,
    SWIZZLE_128_BYTES = 3,
    LAST_SWIZZLE = 6
};
enum { FIRST_FLOAT = 6, LAST_FLOAT = 12, FIRST_PADDED = 14, PADDED_RUN = 128, LAST_PROMOTION = 3 };

/* What all three calls take. */
typedef struct {
    unsigned type, rank;
    const void *address;
    const uint64_t *sizes, *strides;
    const uint32_t *steps;
    unsigned interleave, swizzle, promotion, fill;
} tensor;

static unsigned alignment_of(unsigned type, unsigned interleave)
{
    return interleave == INTERLEAVE_32_BYTES || type >= FIRST_PADDED ? 32 : 16;
}

static bool has_valid_choices(tensor t)
{
    const bool is_float = t.type >= FIRST_FLOAT && t.type <= LAST_FLOAT;
    return sp_tensor_element_bits(t.type) && t.rank >= (t.interleave ? 3 : 1) &&
           t.rank <= SP_MAX_TENSOR_RANK && t.interleave <= INTERLEAVE_32_BYTES &&
           t.swizzle <= LAST_SWIZZLE && t.promotion <= LAST_PROMOTION && t.fill <= is_float &&
           (t.interleave != INTERLEAVE_32_BYTES || t.swizzle == SWIZZLE_32_BYTES);
}

/* For a box whose rows have so many elements. */
static bool has_valid_rows(tensor t, uint32_t elements)
{
    if (!elements || elements > LARGEST_BOX)
        return false;
    if (t.type >= FIRST_PADDED)
        return elements == PADDED_RUN && t.sizes[0] % PADDED_RUN == 0;
    const uint32_t bits = elements * (uint32_t)sp_tensor_element_bits(t.type);
    const uint32_t span = 16U << (t.swizzle < SWIZZLE_128_BYTES ? t.swizzle : SWIZZLE_128_BYTES);
    return t.interleave != NO_INTERLEAVE ||
           (bits % (16 * 8) == 0 && (!t.swizzle || bits <= span * 8));
}

static bool start_map(sp_encoded_tensor_map *map, tensor t, sp_tensor_map_mode mode)
{
    if (!has_valid_choices(t) || !t.sizes || !t.steps || (t.rank > 1 && !t.strides))
        return false;
    const unsigned alignment = alignment_of(t.type, t.interleave);
    *map = (sp_encoded_tensor_map){.address = (uintptr_t)t.address,
                                   .magic = SP_TENSOR_MAP_MAGIC,
                                   .rank = (uint8_t)t.rank,
                                   .mode = (uint8_t)mode,
                                   .type = (uint8_t)t.type,
                                   .interleave = (uint8_t)t.interleave,
                                   .swizzle = (uint8_t)t.swizzle,
                                   .fills_nan = (uint8_t)t.fill};
    for (unsigned d = 0; d < t.rank; d++) {
        if (t.sizes[d] - 1 > UINT32_MAX || !t.steps[d] || t.steps[d] > LARGEST_STEP ||
            (d && (t.strides[d - 1] % alignment || t.strides[d - 1] >> 40)))
            return false;
        map->last_index[d] = (uint32_t)(t.sizes[d] - 1);
        map->element_strides[d] = (uint8_t)t.steps[d];
        if (d)
            map->strides[d - 1] = t.strides[d - 1];
    }
    return map->address % alignment == 0;
}

static sp_cuda_status deliver(void *to, const sp_encoded_tensor_map *map, bool is_valid)
{
    if (sp_device()->arch < FIRST_ARCH)
        return SP_CUDA_NOT_SUPPORTED;
    if (!is_valid || !to || (uintptr_t)to % MAP_ALIGNMENT)
        return SP_CUDA_INVALID_VALUE;
    memcpy(to, map, sizeof *map);
    return SP_CUDA_OK;
}

static sp_cuda_status encode_tiled(void *to, tensor t, const uint32_t *box)
{
    sp_encoded_tensor_map map;
    bool is_valid = box && start_map(&map, t, SP_MAP_TILED) && has_valid_rows(t, box[0]);
    for (unsigned d = 0; is_valid && d < t.rank; d++) {
        is_valid = box[d] && box[d] <= LARGEST_BOX;
        map.box[d] = (uint16_t)box[d];
    }
    return deliver(to, &map, is_valid);
}

typedef struct {
    sp_tensor_map_mode mode;
    unsigned wide_mode;
    const int *lower, *upper;
    uint32_t channels, pixels;
} column;

static sp_cuda_status encode_im2col(void *to, tensor t, column c)
{
    sp_encoded_tensor_map map;
    if (t.rank < 3 || !c.lower || !c.upper || c.wide_mode > 1 || !start_map(&map, t, c.mode))
        return deliver(to, NULL, false);
    bool is_valid = has_valid_rows(t, c.channels) && c.pixels <= MOST_PIXELS;
    /* The corners share 16 bits. */
    const unsigned corners = c.mode == SP_MAP_IM2COL_WIDE ? 1 : t.rank - 2;
    const int limit = 1 << (16 / corners - 1);
    for (unsigned d = 0; d < corners; d++) {
        is_valid = is_valid && c.lower[d] >= -limit && c.lower[d] < limit && c.upper[d] >= -limit &&
                   c.upper[d] < limit;
        map.lower_corner[d] = (int16_t)c.lower[d];
        map.upper_corner[d] = (int16_t)c.upper[d];
    }
    map.box[0] = (uint16_t)c.channels;
    map.box[1] = (uint16_t)c.pixels;
    map.wide_mode = (uint8_t)c.wide_mode;
    return deliver(to, &map, is_valid);
}

static sp_cuda_status replace_address(void *in, const void *address)
{
    sp_encoded_tensor_map map = {0};
    if (in)
        memcpy(&map, in, sizeof map);
    map.address = (uintptr_t)address;
    return deliver(in, &map,
                   map.magic == SP_TENSOR_MAP_MAGIC &&
                       map.address % alignment_of(map.type, map.interleave) == 0);
}

#define FIRST_PARAMETERS                                                                           \
    void *to, unsigned type, unsigned rank, const void *address, const uint64_t *sizes,            \
        const uint64_t *strides
#define LAST_PARAMETERS unsigned swizzle, unsigned promotion, unsigned fill
#define TENSOR                                                                                     \
    (tensor)                                                                                       \
    {                                                                                              \
        type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill           \
    }

SP_CALL(cuTensorMapEncodeTiled,
        (FIRST_PARAMETERS, const uint32_t *box, const uint32_t *steps, unsigned interleave,
         LAST_PARAMETERS),
        encode_tiled(to, TENSOR, box))
SP_CALL(cuTensorMapEncodeIm2col,
        (FIRST_PARAMETERS, const int *lower, const int *upper, uint32_t channels, uint32_t pixels,
         const uint32_t *steps, unsigned interleave, LAST_PARAMETERS),
        encode_im2col(to, TENSOR, (column){SP_MAP_IM2COL, 0, lower, upper, channels, pixels}))
SP_CALL(cuTensorMapEncodeIm2colWide,
        (FIRST_PARAMETERS, int lower, int upper, uint32_t channels, uint32_t pixels,
         const uint32_t *steps, unsigned interleave, unsigned mode, LAST_PARAMETERS),
        encode_im2col(to, TENSOR,
                      (column){SP_MAP_IM2COL_WIDE, mode, &lower, &upper, channels, pixels}))
SP_CALL(cuTensorMapReplaceAddress, (void *map, const void *address), replace_address(map, address))
