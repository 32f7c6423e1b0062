#include "sim/tiles/box.h"

#include "base/arith.h"

#include <stddef.h>

enum { WIDE_PIXELS = 128, WIDE_PARTS = 4, MOST_ROWS = 1 << 16 };

static int64_t step_of(const sp_tensor_box *box, int dimension)
{
    return sp_max(box->map.element_strides[dimension], 1);
}

/* An interleaved tensor counts its innermost dimension in slices of 16 or 32 bytes. Each is a row.
 */
static int first_outer_dimension(const sp_tensor_box *box)
{
    return box->map.interleave ? 0 : 1;
}

/* Measured: of an interleaved tensor's slices of channels, a box takes one, whatever its map says.
 */
static int64_t side_of(const sp_tensor_box *box, int dimension)
{
    return box->map.interleave && dimension == box->rank - 2 ? 1 : box->map.box[dimension];
}

static int64_t count_rows(const sp_tensor_box *box)
{
    int64_t rows = 1;
    switch (box->mode) {
    case SP_BOX_FOUR_ROWS:
        return SP_GATHERED_ROWS;
    case SP_BOX_IM2COL:
        return box->map.box[1];
    case SP_BOX_IM2COL_W:
        return box->map.box[1] + box->shifts[0];
    case SP_BOX_IM2COL_W128:
        return WIDE_PIXELS + WIDE_PARTS * box->shifts[0];
    default:
        for (int d = first_outer_dimension(box); d < box->rank; d++)
            rows = sp_min(rows * sp_ceil_div(side_of(box, d), step_of(box, d)), MOST_ROWS);
        return rows;
    }
}

static void find_swizzle(sp_tensor_box *box)
{
    static const sp_chunk_swizzle swizzles[] = {
        {0, 16, 0},   {32, 16, 0},  {64, 16, 0},  {128, 16, 0},
        {128, 32, 0}, {128, 32, 0}, {128, 64, 0}, [SP_MAP_SWIZZLE_96] = {32, 16, 0}};
    unsigned mode = box->map.swizzle % 8;
    if (swizzles[mode].span == 128 && box->map.atomicity)
        mode = SP_MAP_SWIZZLE_128 + (box->map.atomicity - 1U) % 4;
    box->swizzle = swizzles[mode];
    box->flips = mode == SP_MAP_SWIZZLE_128_FLIPPED;
}

const char *sp_measure_box(sp_tensor_box *box)
{
    const sp_encoded_tensor_map *map = &box->map;
    const uint32_t bits = (uint32_t)sp_tensor_element_bits(map->type);
    const bool is_tiled = box->mode <= SP_BOX_FOUR_ROWS;
    if (map->rank != box->rank)
        return "whose rank is not the instruction's";
    if (is_tiled != (map->mode == SP_MAP_TILED))
        return "whose mode is not the instruction's";
    if (map->interleave && box->mode != SP_BOX_TILE)
        return "that is interleaved, which the simulator follows only for tiles";
    box->row_bytes = map->interleave ? SP_CHUNK_BYTES * (map->interleave == 1 ? 1U : 2U)
                                     : map->box[0] * bits / 8;
    box->chunk_bytes = map->type >= SP_MAP_PADDED_4_BITS ? 2 * bits : SP_CHUNK_BYTES;
    const int64_t rows = count_rows(box);
    if (!bits || !rows || rows >= MOST_ROWS || !box->row_bytes ||
        box->row_bytes % box->chunk_bytes ||
        box->row_bytes / box->chunk_bytes > SP_MAX_BOX_ROW_BYTES / SP_CHUNK_BYTES)
        return "whose box has a size that no GPU copies";
    find_swizzle(box);
    box->rows = (uint32_t)rows;
    box->shared_bytes = box->row_bytes / box->chunk_bytes * SP_CHUNK_BYTES;
    /* A row that is shorter than its swizzle still takes all of it. */
    box->pitch = map->interleave
                     ? box->shared_bytes
                     : (uint32_t)sp_align_up(box->shared_bytes, sp_max(box->swizzle.span, 1));
    box->is_unordered = box->mode >= SP_BOX_IM2COL_W && box->shifts[0];
    box->row = 0;
    for (int d = 0; d < SP_MAX_TENSOR_RANK; d++)
        box->at[d] = box->corner[d];
    return NULL;
}

const char *sp_check_corner(const sp_tensor_box *box, bool stores)
{
    const int count = box->mode == SP_BOX_FOUR_ROWS ? 1 + SP_GATHERED_ROWS : box->rank;
    const int64_t first_bit = box->corner[0] * sp_tensor_element_bits(box->map.type);
    for (int d = 0; stores && d < count; d++)
        if (box->corner[d] < 0)
            return "stored a box at a negative coordinate";
    if (box->map.type >= SP_MAP_PADDED_4_BITS && box->corner[0] % (stores ? 64 : 128))
        return "gave a box of padded elements a first coordinate that is no multiple of 128";
    if (box->mode <= SP_BOX_FOUR_ROWS && !box->map.interleave &&
        first_bit % (INT64_C(8) * SP_CHUNK_BYTES))
        return "gave a box a first coordinate that is no multiple of 16 bytes";
    return NULL;
}

static int64_t shift_of(const sp_tensor_box *box, int dimension)
{
    if (box->mode == SP_BOX_IM2COL && dimension < box->rank - 1)
        return box->shifts[dimension - 1];
    return box->mode >= SP_BOX_IM2COL_W && dimension == 1 ? box->shifts[1] : 0;
}

static void step_in_tile(sp_tensor_box *box)
{
    for (int d = first_outer_dimension(box); d < box->rank; d++) {
        box->at[d] += step_of(box, d);
        if (box->at[d] < box->corner[d] + side_of(box, d))
            return;
        box->at[d] = box->corner[d];
    }
}

/* Along W, then H and D, between the map's corners; and then to the next image. */
static void step_in_image(sp_tensor_box *box)
{
    const int moving = box->mode == SP_BOX_IM2COL ? box->rank - 2 : 1;
    for (int d = 1; d <= moving; d++) {
        box->at[d] += step_of(box, d);
        if (box->at[d] <= (int64_t)box->map.last_index[d] + box->map.upper_corner[d - 1])
            return;
        box->at[d] = box->map.lower_corner[d - 1];
    }
    box->at[box->rank - 1]++;
}

sp_box_row sp_next_row(sp_tensor_box *box)
{
    const sp_encoded_tensor_map *map = &box->map;
    const int64_t bits =
        map->interleave ? 8 * (int64_t)box->row_bytes : sp_tensor_element_bits(map->type);
    const int64_t first = box->at[0] * bits / 8,
                  size = (map->last_index[0] + INT64_C(1)) * bits / 8;
    sp_box_row row = {map->address + (uint64_t)first,
                      (uint32_t)sp_min(sp_max(-first, 0), box->row_bytes),
                      (uint32_t)sp_min(sp_max(size - first, 0), box->row_bytes)};
    if (box->mode == SP_BOX_FOUR_ROWS)
        box->at[1] = box->corner[1 + box->row];
    for (int d = 1; d < box->rank; d++) {
        const int64_t index = box->at[d] + shift_of(box, d);
        row.address += (uint64_t)index * map->strides[d - 1];
        if (index < 0 || index > map->last_index[d])
            row.begin = row.end = 0;
    }
    box->row++;
    if (box->mode == SP_BOX_TILE)
        step_in_tile(box);
    else if (box->mode != SP_BOX_FOUR_ROWS)
        step_in_image(box);
    return row;
}
