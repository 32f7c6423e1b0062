/* mma and wmma.mma. Their results are made up. Bytes that nothing wrote spoil the results that they
 * go into. */
#include "sim/instructions/families.h"
#include "sim/instructions/plumbing.h"
#include "sim/instructions/spoilt.h"
#include "sim/machine/events.h"
#include "sim/machine/lanes.h"
#include "sim/machine/registers.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RESULTS = 8, FIRST_OF_A = 1 };
/* The sources of each matrix's scales. */
enum { SCALES, FIRST_SCALE_BYTE, SCALING_THREAD, SCALE_SOURCES };

/* The sources are the warp's mask, the registers of A, of B and of C, a sparse A's metadata and its
 * selector, and those of the scales of A and of B. */
typedef struct {
    int first_of_b, first_of_c, metadata, scales;
    uint32_t m, n;
    bool c_is_packed, d_is_packed;
    bool is_fourfold;        /* m8n8k4 of halves: four products, which count as one here */
    uint32_t metadata_lanes; /* of each four, how many have metadata */
    uint32_t scale_bytes;
} product;

static void spoil_column(const product *p, sp_spoilt_matrix *d, uint32_t column, sp_reading reading)
{
    for (uint32_t row = 0; row < p->m; row++)
        sp_spoil_elements(d, row, 1U << column, reading);
}

/* Only the lanes and bytes that the selectors name are used. */
static void spoil_by_scale(const sp_sim_warp *warp, const sp_sim_op *op, int source, uint32_t lane,
                           const sp_word *word, sp_spoilt_matrix *d)
{
    const product *p = op->detail;
    const uint64_t byte = sp_lane_value(warp, op->sources[source + FIRST_SCALE_BYTE], lane) % 4;
    const uint64_t thread = sp_lane_value(warp, op->sources[source + SCALING_THREAD], lane) % 4;
    const sp_reading reading = word->unwritten.readings[lane];
    if (!(word->unwritten.bits[lane] >> 8 * byte & sp_bits_of_element(0, 8 * p->scale_bytes)))
        return;
    if (source == p->scales && lane % 4 / 2 == thread)
        sp_spoil_elements(d, sp_line_in_fragment(lane, lane % 2, p->m), UINT32_MAX, reading);
    else if (source != p->scales && lane % 4 == thread)
        spoil_column(p, d, lane / 4, reading);
}

/* For any source but those of C. */
static void spoil_by_lane(const sp_sim_warp *warp, const sp_sim_op *op, int source, uint32_t lane,
                          const sp_word *word, sp_spoilt_matrix *d)
{
    const product *p = op->detail;
    const sp_reading reading = word->unwritten.readings[lane];
    if (p->is_fourfold) {
        for (uint32_t row = 0; row < p->m; row++)
            sp_spoil_elements(d, row, UINT32_MAX, reading);
    } else if (source < p->first_of_b) {
        sp_spoil_elements(d, sp_line_in_fragment(lane, (uint32_t)(source - FIRST_OF_A), p->m),
                          UINT32_MAX, reading);
    } else if (source < p->first_of_c) {
        spoil_column(p, d, sp_line_in_fragment(lane, (uint32_t)(source - p->first_of_b), p->n),
                     reading);
    } else if (source >= p->scales && (source - p->scales) % SCALE_SOURCES == SCALES) {
        spoil_by_scale(warp, op, source, lane, word, d);
    } else if (source != p->metadata ||
               lane % 4 / p->metadata_lanes == sp_lane_value(warp, op->sources[source + 1], lane)) {
        for (uint32_t row = lane / 4; row < p->m; row += SP_FRAGMENT_BLOCK)
            sp_spoil_elements(d, row, UINT32_MAX, reading);
    }
}

static void find_spoilt(const sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                        sp_spoilt_matrix *d)
{
    const product *p = op->detail;
    sp_clear_spoilt(d);
    for (int source = FIRST_OF_A; source < op->source_count; source++) {
        sp_word words[2];
        if (!(sp_marks_of(warp, op->sources[source])->unwritten & lanes))
            continue;
        sp_get(warp, op->sources[source], words);
        warp->run->work += 16;
        for (int w = 0; w < sp_words_in(op->sources[source]); w++) {
            words[w].marks.unwritten &= lanes;
            if (source >= p->first_of_c && source < p->metadata && !p->is_fourfold) {
                sp_take_spoilt(d, (sp_accumulator){p->m, p->c_is_packed},
                               (uint32_t)(source - p->first_of_c), &words[w]);
                continue;
            }
            SP_EACH_LANE(lane, words[w].marks.unwritten)
            {
                spoil_by_lane(warp, op, source, lane, &words[w], d);
            }
        }
    }
}

static void multiply(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                     const sp_meeting *meeting)
{
    const product *p = op->detail;
    sp_word hash, result[2];
    sp_spoilt_matrix spoilt;
    sp_hash_sources(warp, op, FIRST_OF_A, &hash);
    const bool is_spoilt = hash.marks.unwritten & lanes;
    if (is_spoilt)
        find_spoilt(warp, op, lanes, &spoilt);
    for (uint32_t i = 0; i < op->result_count; i++) {
        sp_make_up_result(&hash, (int)i, result);
        for (int w = 0; is_spoilt && w < sp_words_in(op->results[i]); w++)
            sp_give_spoilt(&spoilt, (sp_accumulator){p->m, p->d_is_packed}, i, &result[w]);
        sp_put(warp, op->results[i], lanes, result);
    }
    sp_tell_simply(warp, op, SP_EVENT_LANES_MEET, meeting->members, 0, 0);
}

uint32_t sp_size_in_shape(const sp_decoder *d, char letter)
{
    for (int i = 0; i < d->form->modifier_count; i++) {
        const char *shape = d->form->modifiers[i], *at = strchr(shape, letter);
        if (shape[0] != 'm' || !strspn(shape + 1, "0123456789") || !at)
            continue;
        const unsigned long size = strtoul(at + 1, NULL, 10);
        const bool fits =
            letter == 'k' ? size <= 256 : size >= SP_FRAGMENT_BLOCK && size <= SP_MAX_FRAGMENT_SIDE;
        return fits && !(size & (size - 1)) ? (uint32_t)size : 0;
    }
    return 0;
}

/* Gives the number of the source that comes next. */
static int add_operands(sp_decoder *d, int *next, int count)
{
    for (int i = 0; i < count; i++)
        sp_add_sources(d, sp_operand(d, (*next)++), 0);
    return d->source_count;
}

bool sp_decode_mma(sp_decoder *d)
{
    const bool is_sparse = sp_with(d, "sp") || sp_with(d, "sp::ordered_metadata");
    const bool is_scaled = sp_with(d, "block_scale");
    product p = {.m = sp_size_in_shape(d, 'm'), .n = sp_size_in_shape(d, 'n')};
    int next = 1;
    if (!p.m || !p.n)
        return false;
    sp_add_results(d, sp_operand(d, 0));
    sp_add_source_register(d, sp_constant(d, SP_ALL_LANES, 32));
    p.first_of_b = add_operands(d, &next, 1);
    p.first_of_c = add_operands(d, &next, 1);
    p.metadata = add_operands(d, &next, 1);
    p.scales = add_operands(d, &next, is_sparse ? 2 : 0);
    if (add_operands(d, &next, is_scaled ? 4 : 0) != p.scales + is_scaled * 2 * SCALE_SOURCES ||
        p.scales != p.metadata + 2 * is_sparse || d->result_count > MOST_RESULTS)
        sp_refuse_operands(d);

    const int elements = (int)(p.m * p.n / SP_WARP_LANES); /* of C and D, in each lane */
    p.c_is_packed = p.metadata - p.first_of_c < elements;
    p.d_is_packed = d->result_count < elements;
    p.is_fourfold = d->result_count > elements;
    p.metadata_lanes = (p.first_of_b - FIRST_OF_A > 2 ? 2U : 1U)
                       << (sp_ptx_type_bits(d->form->types[1]) < 16);
    p.scale_bytes = sp_with(d, "kind::mxf8f6f4") ? 1 : sp_with(d, "scale_vec::4X") ? 4 : 2;
    sp_sim_op *op = sp_emit_meeting(d, multiply, 0);
    op->detail = SP_DETAIL(d, p);
    op->variant = SP_SAME_OP;
    op->source_uses = SP_AS_FLOAT;
    return true;
}
