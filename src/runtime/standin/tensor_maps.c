/* cuTensorMapEncode*(), with the requirements that an H200's driver enforces. They differ from
 * those that cuda.h lists, which count only for what Blackwell adds. */
#include "runtime/standin/calls.h"
#include "sim/tensor_map.h"

#include <string.h>

enum { FIRST_ARCH = 90, BLACKWELL = 100, LARGEST_BOX = 256, MOST_PIXELS = 1024, LARGEST_STEP = 8 };
enum { INTERLEAVE_32_BYTES = 2, LAST_PROMOTION = 3 };
enum { SWIZZLE_128 = 3, SWIZZLE_128_BY_32, SWIZZLE_128_BY_64 = 6 };
enum {
    FIRST_FLOAT = 6,
    LAST_FLOAT = 12,
    PACKED_4_BITS,
    PADDED_4_BITS,
    PADDED_6_BITS,
    PADDED_RUN = 128
};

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
    return interleave == INTERLEAVE_32_BYTES || type >= PADDED_4_BITS ? 32 : 16;
}

static bool suits_its_type(tensor t)
{
    if (t.type < PADDED_4_BITS)
        return t.type != PACKED_4_BITS || t.sizes[0] % 2 == 0;
    const bool has_swizzle = !t.swizzle || t.swizzle == SWIZZLE_128 ||
                             t.swizzle == SWIZZLE_128_BY_32 ||
                             (t.swizzle == SWIZZLE_128_BY_64 && t.type == PADDED_6_BITS);
    return has_swizzle && t.sizes[0] % PADDED_RUN == 0 &&
           !(t.type == PADDED_6_BITS && t.interleave);
}

static bool has_valid_choices(tensor t)
{
    const bool is_float = t.type >= FIRST_FLOAT && t.type <= LAST_FLOAT;
    const bool is_blackwell = sp_device()->arch >= BLACKWELL;
    return t.type <= (is_blackwell ? PADDED_6_BITS : LAST_FLOAT) &&
           t.rank >= (t.interleave ? 3 : 1) && t.rank <= SP_MAX_TENSOR_RANK &&
           t.interleave <= INTERLEAVE_32_BYTES &&
           t.swizzle <= (is_blackwell ? SWIZZLE_128_BY_64 : SWIZZLE_128) &&
           t.promotion <= LAST_PROMOTION && t.fill <= is_float && suits_its_type(t);
}

/* For a box whose rows have so many elements. */
static bool has_valid_rows(tensor t, uint32_t elements)
{
    if (!elements || elements > LARGEST_BOX)
        return false;
    if (t.type >= PADDED_4_BITS)
        return elements == PADDED_RUN;
    const uint32_t bits = elements * (uint32_t)sp_tensor_element_bits(t.type);
    const uint32_t span = 16U << (t.swizzle < SWIZZLE_128 ? t.swizzle : SWIZZLE_128);
    return bits % (16 * 8) == 0 && (t.interleave || !t.swizzle || bits <= span * 8);
}

static bool fits_an_sm(tensor t, uint64_t elements)
{
    return elements * (uint64_t)sp_tensor_element_bits(t.type) / 8 <=
           (uint64_t)sp_device()->shared_per_sm;
}

static bool start_map(sp_encoded_tensor_map *map, tensor t, sp_tensor_map_mode mode)
{
    if (!t.sizes || !t.steps || (t.rank > 1 && !t.strides) || !has_valid_choices(t))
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
    if (!is_valid || !to)
        return SP_CUDA_INVALID_VALUE;
    memcpy(to, map, sizeof *map);
    return SP_CUDA_OK;
}

static sp_cuda_status encode_tiled(void *to, tensor t, const uint32_t *box)
{
    sp_encoded_tensor_map map;
    bool is_valid = box && start_map(&map, t, SP_MAP_TILED) && has_valid_rows(t, box[0]);
    uint64_t elements = 1;
    for (unsigned d = 0; is_valid && d < t.rank; d++) {
        is_valid = box[d] && box[d] <= LARGEST_BOX;
        map.box[d] = (uint16_t)box[d];
        elements *= box[d] / t.steps[d];
    }
    return deliver(to, &map, is_valid && fits_an_sm(t, elements));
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
    /* The second wide mode has a count of its own. */
    const uint32_t pixels = c.wide_mode && sp_device()->arch >= BLACKWELL ? 128 : c.pixels;
    bool is_valid = has_valid_rows(t, c.channels) && pixels && pixels <= MOST_PIXELS &&
                    fits_an_sm(t, (uint64_t)c.channels * pixels);
    /* The corners share 16 bits. */
    const unsigned corners = c.mode == SP_MAP_IM2COL_WIDE ? 1 : t.rank - 2;
    const int limit = 1 << (16 / corners - 1);
    for (unsigned d = 0; d < corners; d++) {
        const int32_t end = (int32_t)(t.sizes[d + !t.interleave] + (uint64_t)c.upper[d]);
        is_valid = is_valid && c.lower[d] < end && c.lower[d] >= -limit && c.lower[d] < limit &&
                   c.upper[d] >= -limit && c.upper[d] < limit;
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
