/* tcgen05.ld and tcgen05.st, between a warp's registers and its quarter of tensor memory. */
#include "sim/async/families.h"
#include "sim/instructions/plumbing.h"
#include "sim/machine/aligned.h"
#include "sim/machine/faults.h"
#include "sim/machine/lanes.h"
#include "sim/machine/tensor_memory.h"

enum { MASK_SOURCE, ADDRESS_SOURCE, VALUE_SOURCES, MOST_REGISTERS = 128, HALF_OF_LANES = 16 };

/* A shape repeats along the columns. Each step takes some columns, and gives some registers. */
typedef enum { BY_32X32, BY_16X32_TWICE, BY_16X64, BY_16X128, BY_16X256, SHAPES } tile_shape;
enum { MOST_STEP_COLUMNS = 8, MOST_STEP_REGISTERS = 4 };

static const struct {
    const char *name;
    uint32_t columns, registers;
} steps[SHAPES] = {
    {"32x32b", 1, 1}, {"16x32bx2", 2, 1}, {"16x64b", 2, 1}, {"16x128b", 4, 2}, {"16x256b", 8, 4}};

typedef struct {
    tile_shape shape;
    bool stores;
    bool packs; /* a register has the low halves of two columns */
    uint32_t registers;
    uint32_t split; /* for 16x32bx2: how far the second half's columns are from the first's */
} tile_access;

/* Where in its step one thread's register lies. */
typedef struct {
    uint32_t lane, column;
} cell;

static cell cell_of(tile_shape shape, uint32_t thread, uint32_t reg)
{
    switch (shape) {
    case BY_16X32_TWICE:
        return (cell){thread % 16, thread / 16};
    case BY_16X64:
        return (cell){thread / 4 + thread % 2 * 8, thread / 2 % 2};
    case BY_16X128:
        return (cell){thread / 4 + reg * 8, thread % 4};
    case BY_16X256:
        return (cell){thread / 4 + reg / 2 * 8, thread % 4 * 2 + reg % 2};
    default:
        return (cell){thread, 0};
    }
}

/* An access under way. 16x32bx2 has two runs of columns, and the others one. */
typedef struct {
    sp_issuer by;
    const tile_access *how;
    sp_cells runs[2];
    int quarter;
    uint32_t first_lane;
} moving_tile;

static void keep_low_half(sp_word *word)
{
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        word->lanes[lane] &= 0xffff;
    SP_EACH_LANE(lane, word->marks.unwritten)
    {
        if (!(word->unwritten.bits[lane] &= 0xffff))
            word->marks.unwritten &= ~(1U << lane);
    }
}

static void read_column(const moving_tile *tile, const sp_cells *run, uint32_t column,
                        sp_word *word)
{
    sp_word high;
    sp_read_cells(&tile->by, run, column << tile->how->packs, tile->quarter, word);
    if (!tile->how->packs)
        return;
    sp_read_cells(&tile->by, run, 2 * column + 1, tile->quarter, &high);
    keep_low_half(word);
    keep_low_half(&high);
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        word->lanes[lane] |= high.lanes[lane] << 16;
    SP_EACH_LANE(lane, high.marks.unwritten)
    {
        const uint32_t low = word->marks.unwritten >> lane & 1 ? word->unwritten.bits[lane] : 0;
        word->unwritten.bits[lane] = low | high.unwritten.bits[lane] << 16;
        word->unwritten.readings[lane] = high.unwritten.readings[lane];
    }
    word->marks = sp_join_marks(word->marks, high.marks);
}

static void write_column(const moving_tile *tile, const sp_cells *run, uint32_t column,
                         sp_word *word)
{
    word->marks = sp_join_marks(word->marks, tile->by.warp->path);
    if (tile->how->packs) {
        sp_word high = *word;
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            high.lanes[lane] >>= 16;
        SP_EACH_LANE(lane, high.marks.unwritten)
        {
            high.unwritten.bits[lane] >>= 16;
        }
        keep_low_half(word);
        keep_low_half(&high);
        sp_write_cells(&tile->by, run, 2 * column + 1, tile->quarter, &high);
    }
    sp_write_cells(&tile->by, run, column << tile->how->packs, tile->quarter, word);
}

static void move_columns(const moving_tile *tile, uint32_t step, sp_word *columns)
{
    const uint32_t count = steps[tile->how->shape].columns;
    const bool has_two_runs = tile->how->shape == BY_16X32_TWICE;
    for (uint32_t i = 0; i < count; i++)
        (tile->how->stores ? write_column : read_column)(tile, &tile->runs[has_two_runs ? i : 0],
                                                         has_two_runs ? step : step * count + i,
                                                         &columns[i]);
}

/* Deals a step's cells out to its registers, or gathers them from those. */
static void deal(const moving_tile *tile, sp_word *columns, sp_word *registers)
{
    const tile_access *how = tile->how;
    const uint32_t filled = how->stores ? steps[how->shape].columns : steps[how->shape].registers;
    for (uint32_t i = 0; i < filled; i++)
        sp_fill_word(how->stores ? &columns[i] : &registers[i], 0, (sp_marks){0});
    for (uint32_t reg = 0; reg < steps[how->shape].registers; reg++)
        for (uint32_t thread = 0; thread < SP_WARP_LANES; thread++) {
            const cell at = cell_of(how->shape, thread, reg);
            if (how->stores)
                sp_move_lane(&columns[at.column], tile->first_lane + at.lane, &registers[reg],
                             thread);
            else
                sp_move_lane(&registers[reg], thread, &columns[at.column],
                             tile->first_lane + at.lane);
        }
    tile->by.warp->run->work += 8 * (int64_t)steps[how->shape].registers;
}

static void move_step(const moving_tile *tile, uint32_t step, uint32_t lanes)
{
    sp_sim_warp *warp = tile->by.warp;
    const tile_access *how = tile->how;
    const uint32_t count = steps[how->shape].registers, first = step * count;
    sp_word columns[MOST_STEP_COLUMNS], dealt[MOST_STEP_REGISTERS];
    sp_word *registers = how->shape == BY_32X32 ? columns : dealt;
    if (how->stores)
        sp_pack_words(warp, tile->by.op->sources + VALUE_SOURCES + first, (int)count, 32,
                      registers);
    else
        move_columns(tile, step, columns);
    if (registers == dealt)
        deal(tile, columns, registers);
    if (how->stores)
        move_columns(tile, step, columns);
    else
        sp_unpack_words(warp, tile->by.op->results + first, (int)count, 32, false, lanes,
                        registers);
}

/* The hardware is known to go by the warp's number, and some libraries leave the lane at 0. */
static void check_lanes(const moving_tile *tile, uint32_t address, sp_marks marks)
{
    const uint32_t lane = address >> 16;
    const sp_issuer *by = &tile->by;
    sp_sim_run *run = by->warp->run;
    const uint32_t count = tile->how->shape == BY_32X32 ? SP_WARP_LANES : HALF_OF_LANES;
    const uint32_t own = (uint32_t)tile->quarter * SP_WARP_LANES;
    if (sp_lane_in_address(address) == own + tile->first_lane)
        return;
    const sp_fault_access access =
        sp_access_by(by->warp, by->op, by->lane, "tcgen05", tile->how->stores);
    sp_fault *fault =
        sp_begin_fault(run, SP_OUT_OF_BOUNDS, lane == tile->first_lane ? SP_WARNING : SP_ERROR,
                       sp_causes(by->warp, 1U << by->lane, marks), NULL, access);
    if (fault)
        sp_describe_fault(
            run, fault, "add (warp % 4 * 32) << 16 to the address",
            "%s names lanes %u to %u of tensor memory, but its warp reaches only lanes "
            "%u to %u",
            sp_thread_name(run, access.rank, access.thread), lane, lane + count - 1, own,
            own + SP_WARP_LANES - 1);
}

static bool reach_runs(moving_tile *tile)
{
    const sp_issuer *by = &tile->by;
    const tile_access *how = tile->how;
    const uint32_t address =
        (uint32_t)sp_source_value(by, ADDRESS_SOURCE) + (uint32_t)by->op->offset;
    const uint32_t runs = how->shape == BY_16X32_TWICE ? 2 : 1;
    const uint32_t columns =
        how->registers / steps[how->shape].registers * steps[how->shape].columns;
    const sp_marks marks = sp_address_marks(by, ADDRESS_SOURCE, 1);
    tile->first_lane = how->shape == BY_32X32 ? 0 : address >> 16 & HALF_OF_LANES;
    check_lanes(tile, address, marks);
    for (uint32_t i = 0; i < runs; i++) {
        sp_cells *run = &tile->runs[i];
        *run = (sp_cells){by->warp->block->rank, (address & 0xffff) + i * how->split,
                          columns / runs << how->packs, .marks = marks};
        run->lanes[tile->quarter] =
            how->shape == BY_32X32 ? SP_ALL_LANES : 0xffffU << tile->first_lane;
        if (!sp_reach_cells(by, how->stores ? SP_EVENT_TENSOR_STORE : SP_EVENT_TENSOR_LOAD, run))
            return false;
    }
    return true;
}

static void move_tile(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                      const sp_meeting *meeting)
{
    moving_tile tile = {.by = {warp, op, (uint32_t)sp_first_lane(lanes)},
                        .how = op->detail,
                        .quarter = warp->index % SP_QUARTERS};
    (void)meeting;
    if (!sp_require_whole_warp(warp, op, lanes) ||
        !sp_require_one_value(warp, op, ADDRESS_SOURCE, "address"))
        return;
    if (!reach_runs(&tile)) {
        for (int i = 0; i < op->result_count; i++)
            sp_put_value(warp, op->results[i], lanes, 0, (sp_marks){.made_up = SP_ALL_LANES});
        return;
    }
    for (uint32_t step = 0; step < tile.how->registers / steps[tile.how->shape].registers; step++)
        move_step(&tile, step, lanes);
    warp->run->work += 2 * (int64_t)tile.how->registers;
}

bool sp_decode_tensor_access(sp_decoder *d)
{
    const bool reduces = sp_with(d, "red");
    tile_access how = {.stores = sp_with(d, "st"),
                       .packs = sp_with(d, "pack::16b") || sp_with(d, "unpack::16b")};
    while (how.shape < SHAPES && !sp_with(d, steps[how.shape].name))
        how.shape++;
    if (how.shape == SHAPES ||
        !sp_with_only(d,
                      "ld st sync aligned 32x32b 16x32bx2 16x64b 16x128b 16x256b x1 x2 x4 x8 x16 "
                      "x32 x64 x128 pack::16b unpack::16b red min max abs NaN"))
        return false;
    const int address = how.stores ? 0 : 1 + reduces, has_split = how.shape == BY_16X32_TWICE;
    sp_add_source_register(d, sp_constant(d, SP_ALL_LANES, 32));
    const int64_t offset =
        sp_add_address(d, sp_operand(d, address), &(sp_ptx_space){SP_PTX_GENERIC});
    how.split = has_split ? (uint32_t)sp_small_integer(d, sp_operand(d, address + 1)) : 0;
    how.registers = (uint32_t)(how.stores ? sp_add_sources(d, sp_operand(d, 1 + has_split), 32)
                                          : sp_add_results(d, sp_operand(d, 0)));
    if (!how.registers || how.registers > MOST_REGISTERS ||
        how.registers % steps[how.shape].registers)
        sp_refuse_operands(d);
    sp_name_operation(d, how.stores ? "tcgen05.st" : "tcgen05.ld");
    sp_sim_op *op =
        sp_emit_meeting(d, move_tile, SP_TOUCHES_SHARED | (how.stores ? SP_MAY_WRITE_SHARED : 0));
    op->offset = offset;
    op->variant = SP_SAME_OP;
    op->detail = SP_DETAIL(d, how);
    if (reduces) {
        sp_add_sources(d, sp_operand(d, 0), 32);
        sp_add_result(d, sp_operand(d, 1));
        sp_emit(d, sp_run_made_up, SP_COMPUTES);
    }
    return true;
}
