/* tcgen05.cp, from shared memory into tensor memory, and tcgen05.shift within that. In a pair, each
 * block does the same with its own memories. */
#include "sim/async/families.h"
#include "sim/async/operands.h"
#include "sim/machine/faults.h"
#include "sim/machine/shared.h"
#include "sim/machine/tensor_memory.h"

enum { ADDRESS_SOURCE, DESCRIPTOR_SOURCE, SHIFTED_COLUMNS = 8 };

typedef struct {
    const char *name; /* of the shape, or of the multicast that implies it */
    uint32_t rows, row_bytes;
    uint8_t first_rows[SP_QUARTERS]; /* that each quarter gets */
} copy_shape;

static const copy_shape shapes[] = {
    {"128x256b", 128, 32, {0, 32, 64, 96}},    {"128x128b", 128, 16, {0, 32, 64, 96}},
    {"warpx2::02_13", 64, 16, {0, 32, 0, 32}}, {"warpx2::01_23", 64, 16, {0, 0, 32, 32}},
    {"warpx4", 32, 16, {0, 0, 0, 0}},          {"4x256b", 4, 32, {0, 1, 2, 3}}};

typedef struct {
    const copy_shape *shape;
    bool pairs;
    uint32_t padding; /* of each chunk, if its elements are widened on the way */
} tile_copy;

static uint32_t address_of(const sp_issuer *by)
{
    return (uint32_t)sp_source_value(by, ADDRESS_SOURCE) + (uint32_t)by->op->offset;
}

static sp_cells cells_at(const sp_issuer *by, int rank, uint32_t columns)
{
    return (sp_cells){rank, address_of(by) & 0xffff, columns,
                      .marks = sp_address_marks(by, ADDRESS_SOURCE, 1)};
}

/* Widened elements are only for a tensor core to read, so they are made up. */
static void widen(sp_word *words, uint32_t padding)
{
    for (uint32_t w = 0; w < SP_MAX_LANE_WORDS; w++) {
        if (w * 4 >= SP_CHUNK_BYTES - padding)
            words[w] = words[0];
        words[w].marks.made_up = SP_ALL_LANES;
    }
}

static void copy_quarter(const sp_issuer *by, const sp_shared_operand *from, const sp_cells *to,
                         int quarter, uint32_t first_row)
{
    const uint32_t lanes = to->lanes[quarter], first_lane = (uint32_t)sp_first_lane(lanes);
    sp_word words[SP_MAX_LANE_WORDS];
    sp_event event;
    sp_begin_range_event(&event, by, SP_EVENT_LOAD,
                         &(sp_shared_range){.rank = from->rank, .bytes = SP_CHUNK_BYTES});
    event.lanes = lanes;
    for (uint32_t byte = 0; byte < from->matrix.row_bytes; byte += SP_CHUNK_BYTES) {
        for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++)
            event.address[lane] = sp_chunk_of_row(
                &from->matrix, first_row + (lanes >> lane & 1 ? lane - first_lane : 0), byte);
        sp_load_shared(by->warp, &event, words);
        if (from->matrix.padding)
            widen(words, from->matrix.padding);
        for (uint32_t w = 0; w < SP_MAX_LANE_WORDS; w++)
            sp_write_cells(by, to, byte / 4 + w, quarter, &words[w]);
        by->warp->run->work += 16;
    }
}

static void copy_in_block(const sp_issuer *by, const tile_copy *how, int rank)
{
    const copy_shape *shape = how->shape;
    sp_shared_operand from = {
        {.rows = shape->rows, .row_bytes = shape->row_bytes, .padding = how->padding},
        rank,
        sp_address_marks(by, DESCRIPTOR_SOURCE, 1),
        0};
    const uint32_t lane = sp_lane_in_address(address_of(by));
    uint32_t hash = 0;
    sp_cells to = cells_at(by, rank, shape->row_bytes / 4);
    sp_check_first_lane(by, address_of(by),
                        lane < (shape->rows < SP_WARP_LANES ? SP_WARP_LANES : 1), to.marks,
                        "give lane 0, or for 4x256b one of the first 32");
    if (!sp_read_tcgen05_descriptor(sp_source_value(by, DESCRIPTOR_SOURCE),
                                    by->warp->run->request->arch, &from.matrix)) {
        sp_stop_thread(by->warp, by->op, by->lane,
                       "gave a descriptor with a swizzle that the ISA lacks");
        return;
    }
    for (int quarter = 0; quarter < SP_QUARTERS; quarter++)
        to.lanes[quarter] = shape->rows < SP_WARP_LANES ? 1U << lane % SP_WARP_LANES : SP_ALL_LANES;
    if (!sp_read_operand(by, SP_EVENT_TENSOR_MMA_READ, &from, &hash, &(sp_spoilt_rows){0})) {
        by->warp->cluster->dropped_store = true;
        return;
    }
    if (sp_reach_cells(by, SP_EVENT_TENSOR_MMA_WRITE, &to))
        for (int quarter = 0; quarter < SP_QUARTERS; quarter++)
            copy_quarter(by, &from, &to, quarter, shape->first_rows[quarter]);
}

static void run_copy(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const tile_copy *how = op->detail;
    SP_EACH_LANE(lane, lanes)
    {
        const sp_issuer by = {warp, op, lane};
        SP_EACH_LANE(rank, sp_ranks_of_group(&by, how->pairs))
        {
            copy_in_block(&by, how, (int)rank);
        }
    }
}

static sp_sim_op *emit(sp_decoder *d, const char *name, sp_op_function *run,
                       const sp_ptx_operand *descriptor)
{
    const int64_t offset = sp_add_address(d, sp_operand(d, 0), &(sp_ptx_space){SP_PTX_GENERIC});
    if (descriptor)
        sp_add_source(d, descriptor, 64);
    sp_name_operation(d, name);
    sp_sim_op *op = sp_emit(d, run, SP_TOUCHES_SHARED | SP_MAY_WRITE_SHARED);
    op->offset = offset;
    return op;
}

bool sp_decode_tensor_cp(sp_decoder *d)
{
    tile_copy how = {shapes, sp_with(d, "cta_group::2"),
                     sp_with(d, "b4x16_p64")   ? 8
                     : sp_with(d, "b6x16_p32") ? 4
                                               : 0};
    while (how.shape < shapes + SP_COUNT(shapes) && !sp_with(d, how.shape->name))
        how.shape++;
    if (how.shape == shapes + SP_COUNT(shapes) ||
        !sp_with_only(d, "cp cta_group::1 cta_group::2 128x256b 128x128b 64x128b 32x128b 4x256b "
                         "warpx2::02_13 warpx2::01_23 warpx4 b8x16 b6x16_p32 b4x16_p64"))
        return false;
    emit(d, "tcgen05.cp", run_copy, sp_operand(d, 1))->detail = SP_DETAIL(d, how);
    return true;
}

/* The variant is 1 for a pair. The ISA does not say in words which way rows move, so what they hold
 * afterwards is made up. */
static void run_shift(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    SP_EACH_LANE(lane, lanes)
    {
        const sp_issuer by = {warp, op, lane};
        SP_EACH_LANE(rank, sp_ranks_of_group(&by, op->variant))
        {
            const uint32_t first_lane = sp_lane_in_address(address_of(&by));
            sp_cells cells = cells_at(&by, (int)rank, SHIFTED_COLUMNS);
            sp_check_first_lane(&by, address_of(&by), first_lane % SP_WARP_LANES == 0, cells.marks,
                                "give a lane that is a multiple of 32");
            for (uint32_t quarter = first_lane / SP_WARP_LANES; quarter < SP_QUARTERS; quarter++)
                cells.lanes[quarter] = SP_ALL_LANES;
            if (sp_reach_cells(&by, SP_EVENT_TENSOR_MMA_READ, &cells) &&
                sp_reach_cells(&by, SP_EVENT_TENSOR_MMA_WRITE, &cells))
                sp_compute_cells(&by, &cells, 1, true);
        }
    }
}

bool sp_decode_tensor_shift(sp_decoder *d)
{
    if (!sp_with_only(d, "shift cta_group::1 cta_group::2 down"))
        return false;
    emit(d, "tcgen05.shift", run_shift, NULL)->variant = sp_with(d, "cta_group::2");
    return true;
}
