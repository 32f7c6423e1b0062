/* wmma.load and wmma.store. Their accesses are exact, and the values that they move are made up.
 * The sources are the warp's mask, the address, the stride in elements, and what is stored. */
#include "base/arith.h"
#include "sim/instructions/families.h"
#include "sim/instructions/plumbing.h"
#include "sim/instructions/spoilt.h"
#include "sim/machine/access.h"
#include "sim/machine/aligned.h"
#include "sim/machine/lanes.h"
#include "sim/machine/registers.h"

enum { MASK_SOURCE, ADDRESS_SOURCE, STRIDE_SOURCE, VALUE_SOURCES, MOST_PIECE_BYTES = 16 };

/* A matrix in memory: lines of `pieces` accesses each. B counts as its transpose, so that for both
 * operands a column is an index along K. */
typedef struct {
    sp_access_form form;
    uint32_t rows, lines, pieces, element_bits;
    bool is_operand; /* A or B */
    bool lines_are_rows;
} matrix;

static bool is_lawful(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    return sp_require_whole_warp(warp, op, lanes) &&
           sp_require_one_value(warp, op, ADDRESS_SOURCE, "address") &&
           sp_require_one_value(warp, op, STRIDE_SOURCE, "stride");
}

/* The lanes that get one each of the pieces from `first`. */
static uint32_t lanes_from(const matrix *m, uint32_t first)
{
    const uint32_t left = m->lines * m->pieces - first;
    return left < SP_WARP_LANES ? (1U << left) - 1 : SP_ALL_LANES;
}

static void begin_pieces(sp_sim_access *access, sp_sim_warp *warp, const sp_sim_op *op,
                         uint32_t first)
{
    const matrix *m = op->detail;
    const sp_reg address = op->sources[ADDRESS_SOURCE], elements = op->sources[STRIDE_SOURCE];
    const uint64_t start = sp_lane_value(warp, address, 0) + (uint64_t)op->offset;
    const int64_t stride = (int64_t)(int32_t)sp_lane_value(warp, elements, 0) * m->element_bits / 8;
    sp_marks marks = sp_join_marks(*sp_marks_of(warp, address), *sp_marks_of(warp, elements));
    for (int i = ADDRESS_SOURCE; i <= STRIDE_SOURCE; i++)
        marks.made_up |= sp_check_written(warp, op, op->sources[i], SP_ALL_LANES, "an address");
    marks.made_up = marks.made_up ? SP_ALL_LANES : 0;
    marks.facts |= SP_VARIES;
    for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++)
        access->far[lane] = start + (uint64_t)stride * ((first + lane) / m->pieces) +
                            (uint64_t)m->form.bytes * ((first + lane) % m->pieces);
    sp_begin_access_at(access, warp, op, &m->form, lanes_from(m, first), marks);
    warp->run->work += 8;
}

static uint32_t elements_in_word(const matrix *m)
{
    return (32 + m->element_bits - 1) / m->element_bits;
}

/* Element number `index` of a word of a piece. All of an operand's row counts as its first. */
static sp_element element_at(const matrix *m, uint32_t piece, uint32_t word, uint32_t index)
{
    const uint32_t line = piece / m->pieces;
    const uint32_t along =
        (piece % m->pieces * m->form.bytes + 4 * word) * 8 / m->element_bits + index;
    const sp_element element =
        m->lines_are_rows ? (sp_element){line, along} : (sp_element){along, line};
    return (sp_element){element.row, m->is_operand ? 0 : element.column};
}

static sp_accumulator accumulator_of(const matrix *m)
{
    return (sp_accumulator){m->rows, m->element_bits == 16};
}

/* What is known of a matrix on its way between memory and registers. */
typedef struct {
    uint32_t hash;
    bool is_spoilt;
    sp_spoilt_matrix spoilt;
} contents;

static void begin_contents(contents *c)
{
    c->hash = 0;
    c->is_spoilt = false;
    sp_clear_spoilt(&c->spoilt);
}

static void add_word(contents *c, const sp_word *word, uint32_t lanes)
{
    SP_EACH_LANE(lane, lanes)
    {
        c->hash = c->hash * 1000003 + word->lanes[lane];
    }
    c->is_spoilt |= (word->marks.unwritten & lanes) != 0;
}

static void make_up_part(const contents *c, uint32_t index, sp_word words[2])
{
    sp_word hash;
    for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++)
        hash.lanes[lane] = sp_scramble(c->hash + lane);
    sp_make_up_result(&hash, (int)index, words);
}

static void read_pieces(sp_sim_warp *warp, const sp_sim_op *op, uint32_t first, contents *c)
{
    const matrix *m = op->detail;
    const uint32_t lanes = lanes_from(m, first);
    sp_word words[SP_MAX_WORDS];
    sp_sim_access access;
    begin_pieces(&access, warp, op, first);
    sp_read_all(&access, words);
    for (uint32_t w = 0; w * 4 < m->form.bytes; w++) {
        add_word(c, &words[w], lanes);
        SP_EACH_LANE(lane, lanes & words[w].marks.unwritten)
        {
            for (uint32_t i = 0; i < elements_in_word(m); i++) {
                const sp_element element = element_at(m, first + lane, w, i);
                if (words[w].unwritten.bits[lane] & sp_bits_of_element(i, m->element_bits))
                    sp_spoil_elements(&c->spoilt, element.row, 1U << element.column,
                                      words[w].unwritten.readings[lane]);
            }
            warp->run->work++;
        }
    }
}

static void spoil_register(const matrix *m, const contents *c, uint32_t reg, sp_word *word)
{
    if (!m->is_operand)
        sp_give_spoilt(&c->spoilt, accumulator_of(m), reg, word);
    for (uint32_t lane = 0; m->is_operand && lane < SP_WARP_LANES; lane++)
        sp_mark_if_spoilt(&c->spoilt, (sp_element){sp_line_in_fragment(lane, reg, m->rows), 0},
                          word, lane, UINT32_MAX);
}

static void load_matrix(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                        const sp_meeting *meeting)
{
    const matrix *m = op->detail;
    sp_word words[2];
    contents c;
    (void)meeting;
    if (!is_lawful(warp, op, lanes))
        return;
    begin_contents(&c);
    for (uint32_t first = 0; first < m->lines * m->pieces; first += SP_WARP_LANES)
        read_pieces(warp, op, first, &c);
    for (uint32_t i = 0; i < op->result_count; i++) {
        make_up_part(&c, i, words);
        for (int w = 0; c.is_spoilt && w < sp_words_in(op->results[i]); w++)
            spoil_register(m, &c, i, &words[w]);
        sp_put(warp, op->results[i], lanes, words);
    }
}

static void write_pieces(sp_sim_warp *warp, const sp_sim_op *op, uint32_t first, const contents *c)
{
    const matrix *m = op->detail;
    sp_word words[SP_MAX_WORDS];
    sp_sim_access access;
    for (uint32_t w = 0; w * 4 < m->form.bytes; w++) {
        make_up_part(c, first + w, &words[w]);
        SP_EACH_LANE(lane, c->is_spoilt ? lanes_from(m, first) : 0)
        {
            for (uint32_t i = 0; i < elements_in_word(m); i++)
                sp_mark_if_spoilt(&c->spoilt, element_at(m, first + lane, w, i), &words[w], lane,
                                  sp_bits_of_element(i, m->element_bits));
        }
    }
    begin_pieces(&access, warp, op, first);
    sp_write_all(&access, words);
}

static void store_matrix(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                         const sp_meeting *meeting)
{
    const matrix *m = op->detail;
    sp_word words[2];
    contents c;
    (void)meeting;
    if (!is_lawful(warp, op, lanes))
        return;
    begin_contents(&c);
    for (int i = VALUE_SOURCES; i < op->source_count; i++) {
        sp_get(warp, op->sources[i], words);
        for (int w = 0; w < sp_words_in(op->sources[i]); w++) {
            add_word(&c, &words[w], lanes);
            sp_take_spoilt(&c.spoilt, accumulator_of(m), (uint32_t)(i - VALUE_SOURCES), &words[w]);
        }
    }
    for (uint32_t first = 0; first < m->lines * m->pieces; first += SP_WARP_LANES)
        write_pieces(warp, op, first, &c);
}

/* That of the widest access which ptxas makes of it. The ISA asks for up to 32 bytes, but kernels
 * that pad their rows by 16 are common, and work. */
static uint32_t alignment_of(const sp_decoder *d, const matrix *m)
{
    const uint32_t element = m->element_bits < 32 ? 4 : m->element_bits / 8;
    if (m->is_operand) {
        const bool uses_ldmatrix =
            m->element_bits == 16 || (m->element_bits < 16 && m->lines_are_rows);
        return uses_ldmatrix ? MOST_PIECE_BYTES : element;
    }
    /* A lane moves two neighbours in a row at once. m8n32k16 is computed as its transpose. */
    const bool is_transposed =
        sp_with(d, "m8n32k16") && !(d->request->arch == 75 && d->form->types[0] == SP_PTX_S32);
    return m->element_bits >= 32 && m->lines_are_rows != is_transposed ? 2 * element : element;
}

bool sp_decode_wmma_access(sp_decoder *d)
{
    const bool stores = sp_with(d, "store"), is_b = sp_with(d, "b");
    matrix m = {.form = sp_access_form_of(d, stores ? SP_EVENT_MATRIX_STORE : SP_EVENT_MATRIX_LOAD),
                .rows = sp_size_in_shape(d, is_b ? 'n' : 'm'),
                .element_bits = (uint32_t)sp_ptx_type_bits(d->form->types[0]),
                .is_operand = !stores && (is_b || sp_with(d, "a")),
                .lines_are_rows = sp_with(d, "col") == is_b};
    const uint32_t columns = sp_size_in_shape(d, m.is_operand ? 'k' : 'n');
    const uint32_t length = m.lines_are_rows ? columns : m.rows;
    const uint32_t line_bytes = length * m.element_bits / 8;
    m.lines = m.lines_are_rows ? m.rows : columns;
    if (!m.lines || !line_bytes || line_bytes % 4 || m.element_bits & (m.element_bits - 1))
        return false;
    m.form.bytes = line_bytes < MOST_PIECE_BYTES ? line_bytes : MOST_PIECE_BYTES;
    m.form.alignment = (uint32_t)sp_min(alignment_of(d, &m), m.form.bytes);
    m.pieces = line_bytes / m.form.bytes;

    sp_add_source_register(d, sp_constant(d, SP_ALL_LANES, 32));
    const int64_t offset = sp_add_address(d, sp_operand(d, !stores), &m.form.space);
    sp_add_source_register(d, d->instruction->operand_count > 2
                                  ? sp_value_of(d, sp_operand(d, 2), 32)
                                  : sp_constant(d, length, 32));
    if (stores)
        sp_add_sources(d, sp_operand(d, 1), 0);
    else
        sp_add_results(d, sp_operand(d, 0));
    sp_name_operation(d, stores ? "wmma.store" : "wmma.load");
    sp_sim_op *op =
        sp_emit_meeting(d, stores ? store_matrix : load_matrix, sp_traits_of_access(&m.form));
    op->offset = offset;
    op->detail = SP_DETAIL(d, m);
    op->variant = SP_SAME_OP;
    return true;
}
