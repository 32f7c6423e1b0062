/* A quarter of a column is kept like a warp's register. An MMA fills up to 32,768 cells, so it only
 * notes that they are its results, and their values are made up when they are read. */
#include "sim/machine/tensor_memory.h"

#include "base/arith.h"
#include "sim/machine/events.h"
#include "sim/machine/faults.h"

#include <string.h>

enum {
    UNIT = 32, /* columns are allocated in these */
    UNITS = SP_TENSOR_COLUMNS / UNIT,
    ROWS = SP_TENSOR_COLUMNS * SP_QUARTERS,
    BAND_LANES = 16,
    TAG_STEP = 1024
};

typedef struct {
    uint32_t written, computed; /* lanes */
    uint32_t seed;
} row_state;

struct sp_tensor_memory {
    sp_rows values;
    row_state rows[ROWS];
    uint32_t allocated, freed;          /* units; the second were allocated before */
    uint32_t starts;                    /* the first unit of each allocation */
    uint32_t last_columns;              /* of the last alloc; 0 before the first */
    sp_fault_access last_change[UNITS]; /* the alloc or dealloc */
    sp_fault_access gave_up;            /* with no operation while the block may allocate */
    sp_marks causes;                    /* what was made up, and decided what is allocated */
};

static struct sp_tensor_memory *memory_of(const sp_issuer *by, int rank)
{
    sp_sim_block *block = &by->warp->cluster->blocks[rank];
    if (!block->tensor)
        block->tensor = SP_NEW(by->warp->cluster->arena, struct sp_tensor_memory, 1);
    return block->tensor;
}

static uint32_t untagged(const sp_issuer *by, uint32_t column)
{
    return by->warp->run->request->tags_columns ? column % TAG_STEP : column;
}

/* The units that hold some of the columns; 0 if these run past the end. */
static uint32_t units_of(uint32_t first, uint32_t columns)
{
    if (!columns || (uint64_t)first + columns > SP_TENSOR_COLUMNS)
        return 0;
    return (2U << (first + columns - 1) / UNIT) - (1U << first / UNIT);
}

static sp_fault *begin_fault(const sp_issuer *by, sp_severity severity, sp_marks marks, bool writes)
{
    by->warp->cluster->dropped_store |= writes && severity == SP_ERROR;
    return sp_begin_fault(by->warp->run, SP_OUT_OF_BOUNDS, severity,
                          sp_causes(by->warp, 1U << by->lane, marks), NULL,
                          sp_access_by(by->warp, by->op, by->lane, "tcgen05", writes));
}

static const char *who(const sp_issuer *by)
{
    return sp_thread_name(by->warp->run, by->warp->block->rank, sp_thread_of(by->warp, by->lane));
}

static void note_change(const sp_issuer *by, struct sp_tensor_memory *memory, uint32_t units,
                        sp_marks marks)
{
    memory->causes = sp_join_marks(memory->causes, sp_causes(by->warp, 1U << by->lane, marks));
    SP_EACH_LANE(unit, units)
    {
        memory->last_change[unit] = sp_access_by(by->warp, by->op, by->lane, "tcgen05", true);
    }
    by->warp->run->changes++;
}

static void tell_cells(const sp_issuer *by, sp_event_kind kind, unsigned flags,
                       const sp_cells *cells)
{
    sp_event event;
    sp_begin_range_event(&event, by, kind,
                         &(sp_shared_range){cells->rank, 0, cells->columns, cells->marks});
    event.flags |= SP_IN_TENSOR_MEMORY | flags;
    event.count =
        kind == SP_EVENT_TENSOR_MMA_READ || kind == SP_EVENT_TENSOR_MMA_WRITE ? by->lane : 0;
    event.lanes = 0;
    for (uint32_t band = 0; band < SP_TENSOR_BANDS; band++) {
        event.address[band] = band * SP_TENSOR_BAND + cells->column;
        event.lanes |= (uint32_t)((cells->lanes[band / 2] >> band % 2 * BAND_LANES & 0xffff) != 0)
                       << band;
    }
    if (event.lanes && cells->column + cells->columns <= SP_TENSOR_BAND)
        sp_tell(by->warp, &event);
}

/* The number of columns, made lawful. */
static uint32_t check_count(const sp_issuer *by, uint32_t columns, sp_marks marks)
{
    uint32_t lawful = UNIT;
    while (lawful < columns && lawful < SP_TENSOR_COLUMNS)
        lawful *= 2;
    sp_fault *fault = lawful == columns ? NULL : begin_fault(by, SP_ERROR, marks, false);
    if (fault)
        sp_describe_fault(by->warp->run, fault, "give it a power of two from 32 to 512",
                          "%s allocates or frees %s of tensor memory", who(by),
                          sp_counted(by->warp->run->keep, columns, "column"));
    return lawful;
}

/* Blocks that each hold some columns and wait for more could wait for each other. */
static void check_growth(const sp_issuer *by, struct sp_tensor_memory *memory, uint32_t columns,
                         sp_marks marks)
{
    sp_sim_run *run = by->warp->run;
    const uint32_t before = memory->last_columns;
    memory->last_columns = columns;
    if (!before || columns <= before)
        return;
    sp_fault *fault =
        sp_begin_fault(run, SP_HANG, SP_WARNING,
                       sp_causes(by->warp, 1U << by->lane, sp_join_marks(marks, memory->causes)),
                       NULL, sp_access_by(by->warp, by->op, by->lane, "tcgen05", true));
    if (fault)
        sp_describe_fault(run, fault, "allocate the most columns first, or all at once",
                          "%s allocates %u columns of tensor memory after an alloc of only %u, "
                          "which the ISA does not allow",
                          who(by), columns, before);
}

bool sp_allocate_columns(const sp_issuer *by, uint32_t columns, sp_marks marks, uint32_t *first)
{
    struct sp_tensor_memory *memory = memory_of(by, by->warp->block->rank);
    sp_fault *fault = memory->gave_up.operation ? begin_fault(by, SP_ERROR, marks, false) : NULL;
    if (fault) {
        sp_add_fault_access(fault, memory->gave_up);
        sp_describe_fault(
            by->warp->run, fault, "relinquish the permit after the block's last alloc",
            "%s allocates tensor memory after its block gave up the right to", who(by));
    }
    columns = check_count(by, columns, marks);
    for (*first = 0; units_of(*first, columns) & memory->allocated;)
        *first += UNIT;
    const uint32_t units = units_of(*first, columns);
    if (!units || (!memory->values.count && !sp_grow_rows(by->warp, &memory->values, ROWS)))
        return false;
    const size_t row = (size_t)*first * SP_QUARTERS, rows = (size_t)columns * SP_QUARTERS;
    memset(memory->rows + row, 0, rows * sizeof *memory->rows);
    memset(memory->values.marks + row, 0, rows * sizeof *memory->values.marks);
    check_growth(by, memory, columns, marks);
    memory->allocated |= units;
    memory->starts = (memory->starts & ~units) | 1U << *first / UNIT;
    memory->freed &= ~units;
    note_change(by, memory, units, marks);
    return true;
}

void sp_free_columns(const sp_issuer *by, uint32_t address, uint32_t columns, sp_marks marks)
{
    struct sp_tensor_memory *memory = memory_of(by, by->warp->block->rank);
    const uint32_t first = untagged(by, address & 0xffff);
    const uint32_t units = units_of(first, check_count(by, columns, marks));
    const bool are_allocated = units && !(units & ~memory->allocated);
    const bool is_sound = are_allocated && first % UNIT == 0 && memory->starts >> first / UNIT & 1;
    sp_fault *fault = is_sound ? NULL : begin_fault(by, SP_ERROR, marks, false);
    if (fault)
        sp_describe_fault(by->warp->run, fault,
                          "free each allocation once, from one warp, with the address and the "
                          "columns of its alloc",
                          "%s frees %s of tensor memory from column %u, %s", who(by),
                          sp_counted(by->warp->run->keep, columns, "column"), first,
                          are_allocated ? "where no allocation starts" : "which are not allocated");
    note_change(by, memory, units & memory->allocated, marks);
    memory->freed |= units & memory->allocated;
    memory->allocated &= ~units;
    if (is_sound && !by->warp->run->request->tags_columns)
        tell_cells(by, SP_EVENT_TENSOR_STORE, SP_ALLOCATION,
                   &(sp_cells){by->warp->block->rank,
                               first,
                               UNIT * (uint32_t)sp_lane_count(units),
                               {SP_ALL_LANES, SP_ALL_LANES, SP_ALL_LANES, SP_ALL_LANES},
                               marks});
}

void sp_give_up_allocating(const sp_issuer *by)
{
    memory_of(by, by->warp->block->rank)->gave_up =
        sp_access_by(by->warp, by->op, by->lane, "tcgen05", false);
}

void sp_leave_tensor_memory(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane)
{
    sp_sim_run *run = warp->run;
    struct sp_tensor_memory *memory = warp->block->tensor;
    if (!memory)
        return;
    sp_fault *fault = NULL;
    if (memory->allocated)
        fault = sp_begin_fault(run, SP_TENSOR_LEAK, SP_ERROR,
                               sp_join_marks(memory->causes, warp->cluster->doubted_syncs), NULL,
                               memory->last_change[sp_first_lane(memory->allocated)]);
    if (fault) {
        sp_add_fault_access(fault, sp_access_by(warp, op, lane, "exit", false));
        sp_describe_fault(
            run, fault, "run tcgen05.dealloc on every way to the exit",
            "the block exits with %s of tensor memory still allocated",
            sp_counted(run->keep, (int64_t)UNIT * sp_lane_count(memory->allocated), "column"));
    }
    memory->allocated = memory->freed = memory->last_columns = 0;
    memory->gave_up.operation = NULL;
    memory->causes = (sp_marks){0};
}

/* Another warp's dealloc may only seem to be early, since warps take turns here. */
static bool report_unallocated(const sp_issuer *by, const sp_cells *cells, bool writes)
{
    sp_sim_run *run = by->warp->run;
    const struct sp_tensor_memory *memory = memory_of(by, cells->rank);
    const uint32_t first = untagged(by, cells->column), last = first + cells->columns - 1;
    const uint32_t missing = units_of(first, cells->columns) & ~memory->allocated;
    const sp_fault_access *freeing = missing && !(missing & ~memory->freed)
                                         ? &memory->last_change[sp_first_lane(missing)]
                                         : NULL;
    const bool by_another = freeing && (freeing->rank != by->warp->block->rank ||
                                        freeing->thread / SP_WARP_LANES != by->warp->index);
    sp_fault *fault = begin_fault(by, by_another ? SP_WARNING : SP_ERROR,
                                  sp_join_marks(cells->marks, memory->causes), writes);
    if (!fault)
        return by_another;
    const char *what =
        sp_format(run->keep, "%s %s %s of tensor memory", who(by), writes ? "writes" : "reads",
                  first == last ? sp_format(run->keep, "column %u", first)
                                : sp_format(run->keep, "columns %u to %u", first, last));
    if (freeing) {
        sp_add_fault_access(fault, *freeing);
        sp_describe_fault(run, fault, "free it only after a barrier that follows its last use",
                          "%s after %s freed it", what, sp_where_is(run, freeing->site));
    } else {
        sp_describe_fault(
            run, fault, "check the address, and allocate as many columns as are used",
            "%s, of which %s has allocated %s", what,
            cells->rank == by->warp->block->rank ? "its block" : "its peer",
            sp_counted(run->keep, (int64_t)UNIT * sp_lane_count(memory->allocated), "column"));
    }
    return by_another;
}

bool sp_reach_cells(const sp_issuer *by, sp_event_kind kind, const sp_cells *cells)
{
    const uint32_t units = units_of(untagged(by, cells->column), cells->columns);
    if (by->op->access >= 0)
        sp_note_coverage(by->warp, by->op, 1U << by->lane, cells->marks);
    by->warp->run->work += 4 + cells->columns / 4;
    if (!units || units & ~memory_of(by, cells->rank)->allocated)
        return report_unallocated(
            by, cells, kind == SP_EVENT_TENSOR_STORE || kind == SP_EVENT_TENSOR_MMA_WRITE);
    tell_cells(by, kind, 0, cells);
    return true;
}

void sp_check_first_lane(const sp_issuer *by, uint32_t address, bool is_lawful, sp_marks marks,
                         const char *cure)
{
    sp_fault *fault = is_lawful ? NULL : begin_fault(by, SP_ERROR, marks, false);
    if (fault)
        sp_describe_fault(by->warp->run, fault, cure,
                          "%s names lane %u of tensor memory, where this matrix cannot start",
                          who(by), address >> 16);
}

static uint32_t row_of(const sp_issuer *by, const sp_cells *cells, uint32_t column, int quarter)
{
    return (untagged(by, cells->column) + column) * SP_QUARTERS + (uint32_t)quarter;
}

static sp_reading reading_in(const sp_issuer *by, uint32_t row)
{
    return (sp_reading){.site = (uint32_t)by->op->site & 0xffffff,
                        .rank = (uint32_t)by->warp->block->rank & 0xf,
                        .in_tensor_memory = true,
                        .word = row / SP_QUARTERS & 0x3fffff,
                        .thread = (uint32_t)sp_thread_of(by->warp, by->lane) & 0x3ff};
}

static void read_row(const struct sp_tensor_memory *memory, uint32_t row, sp_word *word)
{
    const row_state state = memory->rows[row];
    sp_read_row(&memory->values, row, word);
    if (!state.computed)
        return;
    for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++) {
        const uint32_t result = sp_modest_float((state.seed + row * 32 + lane) * 0x9e3779b9U);
        word->lanes[lane] = state.computed & sp_bit_of_lane[lane] ? result : word->lanes[lane];
    }
    if (state.computed == SP_ALL_LANES)
        word->marks.origins = word->marks.facts = 0;
    word->marks.made_up |= state.computed;
    word->marks.facts |= SP_UNMODELLED;
}

void sp_read_cells(const sp_issuer *by, const sp_cells *cells, uint32_t column, int quarter,
                   sp_word *word)
{
    const struct sp_tensor_memory *memory = memory_of(by, cells->rank);
    const uint32_t row = row_of(by, cells, column, quarter);
    read_row(memory, row, word);
    word->marks.facts |= SP_VARIES;
    if (~memory->rows[row].written)
        sp_spoil_lanes(word, ~memory->rows[row].written, reading_in(by, row));
}

void sp_write_cells(const sp_issuer *by, const sp_cells *cells, uint32_t column, int quarter,
                    const sp_word *word)
{
    struct sp_tensor_memory *memory = memory_of(by, cells->rank);
    const uint32_t row = row_of(by, cells, column, quarter), lanes = cells->lanes[quarter];
    sp_word merged;
    if (lanes != SP_ALL_LANES) {
        sp_read_row(&memory->values, row, &merged);
        sp_merge_word(&merged, word, lanes);
        word = &merged;
    }
    sp_write_row(by->warp, &memory->values, row, SP_ALL_LANES, word);
    memory->rows[row].written |= lanes;
    memory->rows[row].computed &= ~lanes;
}

uint32_t sp_unwritten_cells(const sp_issuer *by, const sp_cells *cells, uint32_t column,
                            int quarter, uint32_t bits, sp_reading *reading)
{
    const struct sp_tensor_memory *memory = memory_of(by, cells->rank);
    const uint32_t row = row_of(by, cells, column, quarter);
    const uint32_t never = cells->lanes[quarter] & ~memory->rows[row].written;
    uint32_t copied = 0;
    SP_EACH_LANE(lane, cells->lanes[quarter] & memory->values.marks[row].unwritten)
    {
        copied |= memory->values.unwritten[row]->bits[lane] & bits ? 1U << lane : 0;
    }
    if (never | copied)
        *reading = copied ? memory->values.unwritten[row]->readings[sp_first_lane(copied)]
                          : reading_in(by, row);
    return never | copied;
}

void sp_spoil_cells(const sp_issuer *by, const sp_cells *cells, uint32_t column, int quarter,
                    uint32_t lanes, sp_reading reading)
{
    struct sp_tensor_memory *memory = memory_of(by, cells->rank);
    const uint32_t row = row_of(by, cells, column, quarter);
    sp_word word;
    if (!(lanes &= cells->lanes[quarter]))
        return;
    sp_read_row(&memory->values, row, &word);
    word.marks.unwritten &= ~lanes;
    reading.through_tensor_core = true;
    sp_spoil_lanes(&word, lanes, reading);
    sp_write_row(by->warp, &memory->values, row, SP_ALL_LANES, &word);
    by->warp->run->work += 2;
}

void sp_compute_cells(const sp_issuer *by, const sp_cells *cells, uint32_t seed, bool accumulates)
{
    struct sp_tensor_memory *memory = memory_of(by, cells->rank);
    uint32_t row = row_of(by, cells, 0, 0);
    for (uint32_t column = 0; column < cells->columns; column++)
        for (int quarter = 0; quarter < SP_QUARTERS; quarter++, row++) {
            const uint32_t lanes = cells->lanes[quarter];
            row_state *state = &memory->rows[row];
            sp_reading reading = {0};
            if (!accumulates) {
                memory->values.marks[row].unwritten &= ~lanes;
            } else if (lanes & (~state->written | memory->values.marks[row].unwritten)) {
                const uint32_t spoilt =
                    sp_unwritten_cells(by, cells, column, quarter, UINT32_MAX, &reading);
                sp_spoil_cells(by, cells, column, quarter, spoilt, reading);
            }
            *state = (row_state){state->written | lanes, state->computed | lanes,
                                 seed + (accumulates ? 3 * state->seed : 0)};
        }
}
