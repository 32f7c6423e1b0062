/* mma and wmma. Their accesses are exact, and their results are made up. Bytes that nothing wrote
 * spoil the results that they go into, as far as the ISA says which those are. */
#include "sim/instructions/families.h"
#include "sim/instructions/plumbing.h"
#include "sim/machine/access.h"
#include "sim/machine/events.h"
#include "sim/machine/lanes.h"
#include "sim/machine/registers.h"

#include <stdlib.h>
#include <string.h>

/* The sources are the warp's mask, then the registers of A, of B, of C, and the rest. */
typedef struct {
    int a_count, b_count, c_count;
    bool is_16_by_8; /* so that we know the rows and columns that each lane holds */
} product;

static sp_reading through_tensor_core(const sp_word *word, uint32_t lane)
{
    sp_reading reading = word->unwritten.readings[lane];
    reading.through_tensor_core = true;
    return reading;
}

/* The lanes whose result `index` comes from what one lane has in a source. Lane n holds rows n / 4
 * and 8 more of A, C and D; column n / 4 of B; and columns 2(n % 4) and the next of C and D. */
static uint32_t lanes_fed(const sp_sim_op *op, int source, uint32_t lane, int index)
{
    const product *p = op->detail;
    const bool is_packed = op->result_count == 2;
    const uint32_t group = lane / 4;
    if (!p->is_16_by_8 || source >= p->a_count + p->b_count + p->c_count)
        return SP_ALL_LANES;
    if (source < p->a_count)
        return source % 2 == (is_packed ? index : index / 2) ? 0xfU << 4 * group : 0;
    if (source < p->a_count + p->b_count)
        return is_packed || (uint32_t)index % 2 == group % 2 ? 0x11111111U << group / 2 : 0;
    return p->c_count != op->result_count || source - p->a_count - p->b_count == index ? 1U << lane
                                                                                       : 0;
}

static void spoil_result(const sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, int index,
                         sp_word *result)
{
    for (int i = 1; i < op->source_count; i++) {
        sp_word words[2];
        if (!(sp_marks_of(warp, op->sources[i])->unwritten & lanes))
            continue;
        sp_get(warp, op->sources[i], words);
        warp->run->work += 4;
        for (int w = 0; w < sp_words_in(op->sources[i]); w++)
            SP_EACH_LANE(lane, lanes & words[w].marks.unwritten)
            {
                sp_spoil_lanes(result, lanes_fed(op, i - 1, lane, index) & ~result->marks.unwritten,
                               through_tensor_core(&words[w], lane));
            }
    }
}

enum { MOST_RESULTS = 8 };

static void multiply(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                     const sp_meeting *meeting)
{
    sp_word hash, results[MOST_RESULTS][2];
    sp_hash_sources(warp, op, 1, &hash);
    for (int i = 0; i < op->result_count; i++) {
        sp_make_up_result(&hash, i, results[i]);
        if (hash.marks.unwritten & lanes)
            spoil_result(warp, op, lanes, i, results[i]);
    }
    for (int i = 0; i < op->result_count; i++)
        sp_put(warp, op->results[i], lanes, results[i]);
    sp_tell_simply(warp, op, SP_EVENT_LANES_MEET, meeting->members, 0, 0);
}

static const char *shape_of(const sp_decoder *d)
{
    for (int i = 0; i < d->form->modifier_count; i++)
        if (d->form->modifiers[i][0] == 'm' && strspn(d->form->modifiers[i] + 1, "0123456789"))
            return d->form->modifiers[i];
    return "";
}

bool sp_decode_mma(sp_decoder *d)
{
    product p = {0};
    if (sp_add_results(d, sp_operand(d, 0)) > MOST_RESULTS)
        sp_refuse_operands(d);
    sp_add_source_register(d, sp_constant(d, SP_ALL_LANES, 32));
    p.a_count = sp_add_sources(d, sp_operand(d, 1), 0);
    p.b_count = sp_add_sources(d, sp_operand(d, 2), 0);
    p.c_count = sp_add_sources(d, sp_operand(d, 3), 0);
    for (int i = 4; i < d->instruction->operand_count; i++)
        sp_add_sources(d, sp_operand(d, i), 0);
    p.is_16_by_8 = d->form->opcode[0] == 'm' && !strncmp(shape_of(d), "m16n8k", 6);
    sp_sim_op *op = sp_emit_meeting(d, multiply, 0);
    op->detail = SP_DETAIL(d, p);
    op->variant = SP_SAME_OP;
    op->source_uses = SP_AS_FLOAT;
    return true;
}

/* A matrix in memory: lines of `pieces` accesses each. The sources are the warp's mask, the
 * address, the stride in elements, and what is stored. Which lane holds what is the GPU's secret.
 */
typedef struct {
    sp_access_form form;
    uint32_t lines, pieces, element_bits;
} matrix;

/* Starts on the pieces from `first`, one for each lane. */
static void begin_pieces(sp_sim_access *access, sp_sim_warp *warp, const sp_sim_op *op,
                         uint32_t lanes, uint32_t first)
{
    const matrix *m = op->detail;
    const uint32_t leader = (uint32_t)sp_first_lane(lanes), left = m->lines * m->pieces - first;
    const uint64_t start = sp_lane_value(warp, op->sources[1], leader) + (uint64_t)op->offset;
    const int64_t stride =
        (int64_t)(int32_t)sp_lanes_of(warp, op->sources[2])[leader] * m->element_bits / 8;
    sp_marks marks =
        sp_join_marks(*sp_marks_of(warp, op->sources[1]), *sp_marks_of(warp, op->sources[2]));
    for (int i = 1; i <= 2; i++)
        marks.made_up |= sp_check_written(warp, op, op->sources[i], lanes, "an address");
    marks.made_up = marks.made_up & lanes ? SP_ALL_LANES : 0;
    marks.facts |= SP_VARIES;
    for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++)
        access->far[lane] = start + (uint64_t)stride * ((first + lane) / m->pieces) +
                            (uint64_t)m->form.bytes * ((first + lane) % m->pieces);
    sp_begin_access_at(access, warp, op, &m->form,
                       lanes & (left < SP_WARP_LANES ? (1U << left) - 1 : SP_ALL_LANES), marks);
    warp->run->work += 8;
}

/* Adds a word to a hash of a whole matrix, which is unwritten if any of that is. */
static void add_to_whole(sp_word *whole, uint32_t *hash, const sp_word *word, uint32_t lanes)
{
    const uint32_t unwritten = lanes & word->marks.unwritten;
    SP_EACH_LANE(lane, lanes)
    {
        *hash = *hash * 1000003 + word->lanes[lane];
    }
    if (unwritten && !whole->marks.unwritten)
        sp_spoil_lanes(whole, SP_ALL_LANES,
                       through_tensor_core(word, (uint32_t)sp_first_lane(unwritten)));
}

static void make_up_part(sp_word *whole, uint32_t hash, uint32_t index, sp_word words[2])
{
    for (uint32_t lane = 0; lane < SP_WARP_LANES; lane++)
        whole->lanes[lane] = sp_scramble(hash + lane);
    sp_make_up_result(whole, (int)index, words);
    sp_spoil_like(words, whole, SP_ALL_LANES);
}

static void load_matrix(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                        const sp_meeting *meeting)
{
    const matrix *m = op->detail;
    sp_word whole, words[SP_MAX_WORDS];
    sp_sim_access access;
    uint32_t hash = 0;
    (void)meeting;
    sp_fill_word(&whole, 0, (sp_marks){0});
    for (uint32_t first = 0; first < m->lines * m->pieces; first += SP_WARP_LANES) {
        begin_pieces(&access, warp, op, lanes, first);
        const uint32_t reading = access.in_shared | access.in_local | access.in_global;
        sp_read_all(&access, words);
        for (uint32_t w = 0; reading && w * 4 < m->form.bytes; w++)
            add_to_whole(&whole, &hash, &words[w], reading);
    }
    for (uint32_t i = 0; i < op->result_count; i++) {
        make_up_part(&whole, hash, i, words);
        sp_put(warp, op->results[i], lanes, words);
    }
}

static void store_matrix(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                         const sp_meeting *meeting)
{
    const matrix *m = op->detail;
    sp_word whole, words[SP_MAX_WORDS];
    sp_sim_access access;
    uint32_t hash = 0;
    (void)meeting;
    sp_fill_word(&whole, 0, (sp_marks){0});
    for (int i = 3; i < op->source_count; i++) {
        sp_get(warp, op->sources[i], words);
        for (int w = 0; w < sp_words_in(op->sources[i]); w++)
            add_to_whole(&whole, &hash, &words[w], lanes);
    }
    for (uint32_t first = 0; first < m->lines * m->pieces; first += SP_WARP_LANES) {
        for (uint32_t w = 0; w * 4 < m->form.bytes; w++)
            make_up_part(&whole, hash, first + w, &words[w]);
        begin_pieces(&access, warp, op, lanes, first);
        sp_write_all(&access, words);
    }
}

/* From "m16n16k8", the number after a letter; 0 if it is none that a fragment has. */
static uint32_t size_in(const char *shape, char letter)
{
    const char *at = strchr(shape, letter);
    const unsigned long size = at ? strtoul(at + 1, NULL, 10) : 0;
    return size <= 128 && !(size & (size - 1)) ? (uint32_t)size : 0;
}

bool sp_decode_wmma_access(sp_decoder *d)
{
    const bool stores = sp_with(d, "store"), is_a = sp_with(d, "a"), is_b = sp_with(d, "b");
    const uint32_t rows = size_in(shape_of(d), is_b ? 'k' : 'm');
    const uint32_t columns = size_in(shape_of(d), is_a ? 'k' : 'n');
    const uint32_t length = sp_with(d, "col") ? rows : columns;
    matrix m = {sp_access_form_of(d, stores ? SP_EVENT_MATRIX_STORE : SP_EVENT_MATRIX_LOAD),
                sp_with(d, "col") ? columns : rows, 0,
                (uint32_t)sp_ptx_type_bits(d->form->types[0])};
    const uint32_t line_bytes = length * m.element_bits / 8;
    if (!m.lines || !line_bytes || line_bytes % 4)
        return false;
    m.form.bytes = line_bytes < 16 ? line_bytes : 16;
    m.pieces = line_bytes / m.form.bytes;
    /* Operands of 16 bits are read as ldmatrix does. */
    m.form.alignment = (is_a || is_b) && m.element_bits == 16 ? m.form.bytes : 4;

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
