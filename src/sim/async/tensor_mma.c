/* tcgen05.mma. Its reads and writes are exact, and its results are made up.
 *
 * In a pair, each block has half the rows of A and of D, and half of B, which both use. Where a
 * block has fewer than 128 rows, they either fill half of each quarter of the lanes, or N is cut
 * into parts that lie in different quarters. */
#include "sim/async/families.h"
#include "sim/async/operands.h"
#include "sim/machine/faults.h"
#include "sim/machine/tensor_memory.h"

/* Those before B are addresses in tensor memory, except for an A that has a descriptor. */
enum {
    D_SOURCE,
    A_SOURCE,
    METADATA_SOURCE,
    A_SCALES_SOURCE,
    B_SCALES_SOURCE,
    B_SOURCE,
    SHAPE_SOURCE,
    ADDS_SOURCE,
    ZEROS_SOURCE, /* .ws: which columns of B count as zeros, and by how many they are shifted */
    DISABLED_SOURCES
};
enum { ALL_ROWS = SP_QUARTERS * SP_WARP_LANES, DENSE_ROW_BYTES = 32, LONG_ROW_BYTES = 48 };

typedef struct {
    const char *name;
    uint32_t element_bytes;
    bool is_scaled;
    bool pads;         /* elements of 4 and 6 bits, to a byte each */
    uint32_t reserved; /* bits of the instruction's descriptor that later GPUs give a meaning */
} mma_kind;

static const mma_kind kinds[] = {
    {"kind::f16", 2, false, false, 0x20800040},    {"kind::tf32", 4, false, false, 0x20800040},
    {"kind::i8", 1, false, false, 0x20800040},     {"kind::f8f6f4", 1, false, true, 0x20800040},
    {"kind::mxf8f6f4", 1, true, true, 0x87000048}, {"kind::mxf4", 1, true, false, 0x07001048},
    {"kind::mxf4nvf4", 1, true, false, 0x07001048}};

typedef struct {
    const mma_kind *kind;
    int64_t offsets[B_SOURCE];
    bool pairs, is_sparse, is_stationary, a_in_tensor_memory, shifts_a;
    uint32_t scales; /* how many a row of 32 bytes has */
} mma_form;

/* An MMA that is being issued. */
typedef struct {
    sp_issuer by;
    const mma_form *form;
    uint32_t shape;         /* its instruction descriptor */
    uint32_t rows, columns; /* of D, in one block */
    uint32_t parts;         /* of N */
    uint32_t lanes;         /* of each quarter */
    uint32_t row_bytes;     /* of A */
    uint32_t hash;
    sp_spoilt_rows spoilt_columns;
} mma;

static uint32_t address_in(const mma *m, int source)
{
    return (uint32_t)sp_source_value(&m->by, source) + (uint32_t)m->form->offsets[source];
}

static bool read_shape(mma *m)
{
    const mma_form *form = m->form;
    m->shape = (uint32_t)sp_source_value(&m->by, SHAPE_SOURCE);
    m->rows = (m->shape >> 24 & 0x1f) * 16 >> form->pairs;
    m->columns = (m->shape >> 17 & 0x3f) * 8;
    m->row_bytes = form->kind->is_scaled && m->shape >> 31 ? LONG_ROW_BYTES : DENSE_ROW_BYTES;
    const bool is_cut = form->is_stationary || (form->pairs && !form->is_sparse);
    if (m->shape & form->kind->reserved || (m->shape >> 2 & 1) != form->is_sparse || !m->columns ||
        m->columns > SP_MAX_MATRIX_ROWS || (form->pairs && m->columns % 16) ||
        (form->is_sparse && m->row_bytes == LONG_ROW_BYTES) ||
        (m->rows != ALL_ROWS && m->rows != ALL_ROWS / 2 &&
         (m->rows != ALL_ROWS / 4 || !form->is_stationary)))
        return false;
    m->parts = is_cut ? ALL_ROWS / m->rows : 1;
    m->lanes = m->rows * m->parts == ALL_ROWS ? SP_ALL_LANES
                                              : 0xffffU << (address_in(m, D_SOURCE) >> 16 & 16);
    return true;
}

static uint32_t row_at(const mma *m, int quarter, uint32_t lane)
{
    return m->lanes == SP_ALL_LANES ? ((uint32_t)quarter * SP_WARP_LANES + lane) % m->rows
                                    : (uint32_t)quarter * 16 + lane % 16;
}

static uint32_t first_column_at(const mma *m, int quarter)
{
    return (uint32_t)quarter * m->parts / SP_QUARTERS * (m->columns / m->parts);
}

static sp_cells cells_of(const mma *m, int source, int rank, uint32_t skipped, uint32_t columns)
{
    sp_marks marks = sp_join_marks(sp_address_marks(&m->by, source, 1),
                                   sp_address_marks(&m->by, SHAPE_SOURCE, 1));
    return (sp_cells){rank,
                      (address_in(m, source) & 0xffff) + skipped,
                      columns,
                      {m->lanes, m->lanes, m->lanes, m->lanes},
                      marks};
}

/* Where D takes half of each quarter, it may take either, and A and its metadata take the same. */
static void check_first_lane(const mma *m, int source)
{
    const uint32_t address = address_in(m, source);
    sp_check_first_lane(
        &m->by, address, sp_lane_in_address(address) == (uint32_t)sp_first_lane(m->lanes),
        sp_join_marks(cells_of(m, source, 0, 0, 0).marks, sp_address_marks(&m->by, D_SOURCE, 1)),
        "give lane 0; or, with 64 rows in a block, lane 16 for all of D, A and its metadata");
}

static void read_shared(mma *m, int source, sp_shared_operand operand, sp_spoilt_rows *spoilt)
{
    const sp_issuer *by = &m->by;
    const bool is_b = source == B_SOURCE;
    const uint32_t type = m->shape >> (is_b ? 10 : 7) & 7;
    operand.matrix.element_bytes = m->form->kind->element_bytes;
    operand.matrix.transposed = m->shape >> (15 + is_b) & 1;
    operand.matrix.padding = !m->form->kind->pads || type < 3 ? 0 : type == 5 ? 8 : 4;
    operand.marks =
        sp_join_marks(sp_address_marks(by, source, 1), sp_address_marks(by, SHAPE_SOURCE, 1));
    if (is_b)
        operand.marks = sp_join_marks(operand.marks, sp_address_marks(by, ZEROS_SOURCE, 1));
    if (sp_read_tcgen05_descriptor(sp_source_value(by, source), by->warp->run->request->arch,
                                   &operand.matrix))
        sp_read_operand(by, SP_EVENT_TENSOR_MMA_READ, &operand, &m->hash, spoilt);
    else
        sp_stop_thread(by->warp, by->op, by->lane,
                       "gave a descriptor with a swizzle that the ISA lacks for that operand");
}

static void read_b(mma *m, int rank)
{
    const uint64_t zeros = sp_source_value(&m->by, ZEROS_SOURCE);
    const uint32_t rows = m->columns >> m->form->pairs;
    const sp_shared_operand b = {.matrix = {.first_row = zeros >> 56 & 0x3f,
                                            .rows = rows,
                                            .row_bytes = m->row_bytes << m->form->is_sparse},
                                 .rank = rank,
                                 .row_of_product = m->form->pairs ? (uint32_t)rank % 2 * rows : 0};
    /* Columns that count as zeros need not have been written. */
    read_shared(m, B_SOURCE, b, zeros >> 39 & 1 ? &(sp_spoilt_rows){0} : &m->spoilt_columns);
}

/* For what has a lane for each row of D: A, and the metadata of a sparse one. */
static void read_by_lane(const mma *m, const sp_cells *cells, sp_spoilt_rows *spoilt)
{
    sp_reading reading = {0};
    if (!sp_reach_cells(&m->by, SP_EVENT_TENSOR_MMA_READ, cells))
        return;
    for (uint32_t column = 0; column < cells->columns; column++)
        for (int quarter = 0; quarter < SP_QUARTERS; quarter++)
            SP_EACH_LANE(lane,
                         sp_unwritten_cells(&m->by, cells, column, quarter, UINT32_MAX, &reading))
            {
                sp_spoil_row(spoilt, row_at(m, quarter, lane), reading);
            }
}

/* A column holds the scales of 32 rows, a few bytes for each, and every quarter has a copy. Those
 * of a long row may go on in the next set of columns. */
static void read_scales(const mma *m, int source, int rank, sp_spoilt_rows *spoilt)
{
    const bool is_b = source == B_SCALES_SOURCE;
    const uint32_t rows = is_b ? m->columns / m->parts : m->rows;
    const uint32_t first_byte = m->shape >> (is_b ? 4 : 29) & 3;
    const uint32_t count = m->form->scales * m->row_bytes / DENSE_ROW_BYTES;
    const uint32_t bytes = m->row_bytes == LONG_ROW_BYTES ? first_byte + count : 1;
    const uint64_t bits = ((UINT64_C(1) << 8 * count) - 1) << 8 * first_byte;
    const uint32_t set_columns = (rows + ALL_ROWS - 1) / ALL_ROWS * SP_QUARTERS;
    sp_reading reading = {0};
    for (uint32_t set = 0; set < 2 && set * 4 < bytes; set++) {
        const sp_cells cells = cells_of(m, source, rank, set * set_columns, (rows + 31) / 32);
        if (!sp_reach_cells(&m->by, SP_EVENT_TENSOR_MMA_READ, &cells))
            return;
        for (uint32_t column = 0; column < cells.columns; column++)
            for (int quarter = 0; quarter < SP_QUARTERS; quarter++)
                SP_EACH_LANE(lane, sp_unwritten_cells(&m->by, &cells, column, quarter,
                                                      (uint32_t)(bits >> 32 * set), &reading))
                {
                    const uint32_t row = 32 * column + lane;
                    if (is_b ? row < rows : row == row_at(m, quarter, lane))
                        sp_spoil_row(spoilt, row + (is_b ? first_column_at(m, quarter) : 0),
                                     reading);
                }
    }
}

static void spoil_results(const mma *m, const sp_cells *d, const sp_spoilt_rows *rows,
                          const sp_spoilt_rows *columns)
{
    for (int quarter = 0; quarter < SP_QUARTERS; quarter++) {
        uint32_t lanes = 0;
        for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++)
            lanes |= (uint32_t)sp_is_spoilt(rows, row_at(m, quarter, lane)) << lane;
        for (uint32_t column = 0; column < d->columns; column++) {
            const bool is_whole = sp_is_spoilt(columns, first_column_at(m, quarter) + column);
            sp_spoil_cells(&m->by, d, column, quarter, is_whole ? SP_ALL_LANES : lanes,
                           is_whole ? columns->reading : rows->reading);
        }
    }
}

static void read_a(mma *m, int rank, sp_spoilt_rows *rows)
{
    const mma_form *form = m->form;
    if (form->a_in_tensor_memory) {
        const sp_cells a = cells_of(m, A_SOURCE, rank, 0, m->row_bytes / 4);
        read_by_lane(m, &a, rows);
        if (form->shifts_a && sp_reach_cells(&m->by, SP_EVENT_TENSOR_MMA_WRITE, &a))
            sp_compute_cells(&m->by, &a, 1, true);
    } else {
        read_shared(m, A_SOURCE,
                    (sp_shared_operand){.matrix = {.rows = m->rows, .row_bytes = m->row_bytes},
                                        .rank = rank},
                    rows);
    }
    if (form->is_sparse) {
        const bool is_narrow = form->kind->element_bytes > 1;
        const sp_cells metadata =
            cells_of(m, METADATA_SOURCE, rank, is_narrow ? m->shape & 1 : 0, is_narrow ? 1 : 2);
        read_by_lane(m, &metadata, rows);
    }
}

static void multiply_in_block(mma *m, int rank)
{
    const sp_issuer *by = &m->by;
    const bool adds = sp_source_value(by, ADDS_SOURCE);
    sp_spoilt_rows rows = {0}, columns = m->spoilt_columns;
    sp_cells d = cells_of(m, D_SOURCE, rank, 0, m->columns / m->parts);
    read_a(m, rank, &rows);
    if (m->form->kind->is_scaled) {
        read_scales(m, A_SCALES_SOURCE, rank, &rows);
        read_scales(m, B_SCALES_SOURCE, rank, &columns);
    }
    for (int quarter = 0; by->op->source_count > DISABLED_SOURCES && quarter < SP_QUARTERS;
         quarter++)
        d.lanes[quarter] &= ~(uint32_t)sp_source_value(
            by, DISABLED_SOURCES + (m->form->pairs ? rank % 2 * SP_QUARTERS : 0) + quarter);
    if (adds && !sp_reach_cells(by, SP_EVENT_TENSOR_MMA_READ, &d)) {
        by->warp->cluster->dropped_store = true;
        return;
    }
    if (!sp_reach_cells(by, SP_EVENT_TENSOR_MMA_WRITE, &d))
        return;
    sp_compute_cells(by, &d, m->hash, adds);
    if (rows.any || columns.any)
        spoil_results(m, &d, &rows, &columns);
}

static void run_mma(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    SP_EACH_LANE(lane, lanes)
    {
        mma m = {.by = {warp, op, lane}, .form = op->detail};
        if (!read_shape(&m)) {
            sp_stop_thread(
                warp, op, lane,
                sp_format(warp->run->keep,
                          "gave tcgen05.mma the instruction descriptor 0x%08x, which the "
                          "ISA does not list for that form of it,",
                          m.shape));
            return;
        }
        check_first_lane(&m, D_SOURCE);
        if (m.form->a_in_tensor_memory)
            check_first_lane(&m, A_SOURCE);
        if (m.form->is_sparse)
            check_first_lane(&m, METADATA_SOURCE);
        const uint32_t ranks = sp_ranks_of_group(&m.by, m.form->pairs);
        SP_EACH_LANE(rank, ranks)
        {
            read_b(&m, (int)rank);
        }
        SP_EACH_LANE(rank, ranks)
        {
            multiply_in_block(&m, (int)rank);
        }
    }
}

/* The operand at *next, if the form has it. */
static void add_cells(sp_decoder *d, mma_form *form, bool is_there, int *next)
{
    const int source = d->source_count;
    if (is_there)
        form->offsets[source] =
            sp_add_address(d, sp_operand(d, (*next)++), &(sp_ptx_space){SP_PTX_GENERIC});
    else
        sp_add_source_register(d, SP_NO_REG);
}

static void add_sources(sp_decoder *d, mma_form *form)
{
    int next = 0;
    add_cells(d, form, true, &next);
    if (form->a_in_tensor_memory)
        add_cells(d, form, true, &next);
    else
        sp_add_source(d, sp_operand(d, next++), 64);
    const sp_ptx_operand *b = sp_operand(d, next++);
    add_cells(d, form, form->is_sparse, &next);
    const sp_ptx_operand *shape = sp_operand(d, next++);
    add_cells(d, form, form->kind->is_scaled, &next);
    add_cells(d, form, form->kind->is_scaled, &next);
    const sp_ptx_operand *disabled =
        sp_operand(d, next)->kind == SP_PTX_VECTOR ? sp_operand(d, next++) : NULL;
    sp_add_source(d, b, 64);
    sp_add_source(d, shape, 32);
    sp_add_source(d, sp_operand(d, next++), 1);
    sp_add_source_register(d, form->is_stationary && next < d->instruction->operand_count
                                  ? sp_value_of(d, sp_operand(d, next), 64)
                                  : SP_NO_REG);
    if (disabled && sp_add_sources(d, disabled, 32) != SP_QUARTERS << form->pairs)
        sp_refuse_operands(d);
}

bool sp_decode_tensor_mma(sp_decoder *d)
{
    mma_form form = {.kind = kinds,
                     .pairs = sp_with(d, "cta_group::2"),
                     .is_sparse = sp_with(d, "sp"),
                     .is_stationary = sp_with(d, "ws"),
                     .a_in_tensor_memory = sp_operand(d, 1)->kind == SP_PTX_ADDRESS,
                     .shifts_a = sp_with(d, "ashift"),
                     .scales = sp_with(d, "kind::mxf8f6f4")                           ? 1
                               : sp_with(d, "block16") || sp_with(d, "scale_vec::4X") ? 4
                                                                                      : 2};
    while (form.kind < kinds + SP_COUNT(kinds) && !sp_with(d, form.kind->name))
        form.kind++;
    if (form.kind == kinds + SP_COUNT(kinds) ||
        !sp_with_only(d, "mma sp ws cta_group::1 cta_group::2 kind::* block_scale scale_vec::* "
                         "block16 block32 ashift collector::*"))
        return false;
    add_sources(d, &form);
    sp_name_operation(d, "tcgen05.mma");
    sp_emit(d, run_mma, SP_TOUCHES_SHARED | SP_MAY_WRITE_SHARED | SP_TAKES_LONG)->detail =
        SP_DETAIL(d, form);
    return true;
}
