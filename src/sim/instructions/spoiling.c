#include "sim/instructions/spoiling.h"

#include "sim/machine/faults.h"
#include "sim/machine/registers.h"
#include "sim/math/families.h"

#include <string.h>

static uint64_t all_bits(int bits)
{
    return UINT64_MAX >> (64 - bits);
}

/* The work of one op on lanes that have unwritten bits. */
typedef struct {
    const sp_math *math;
    const sp_sim_op *op;
    uint32_t lanes;
    void *rows[SP_MATH_OPERANDS];
    uint64_t unwritten[SP_MATH_OPERANDS][SP_WARP_LANES]; /* for each source, by its row */
    uint64_t changed[SP_WARP_LANES];
} spoiling;

/* Notes the bits of the result that change when the unwritten ones of some rows do. */
static void try_flipping(spoiling *s, unsigned flips)
{
    const sp_math_operand *operands = s->math->operands;
    sp_math_lanes flipped[SP_MATH_OPERANDS];
    void *rows[SP_MATH_OPERANDS] = {0};
    for (int i = 0; i < s->op->result_count + s->op->source_count; i++) {
        rows[i] = i < s->op->result_count || flips >> i & 1 ? &flipped[i] : s->rows[i];
        if (!(flips >> i & 1))
            continue;
        memcpy(rows[i], s->rows[i], operands[i].bits == 64 ? sizeof *flipped : sizeof *flipped / 2);
        SP_EACH_LANE(lane, s->lanes)
        {
            if (operands[i].bits == 64)
                flipped[i].wide[lane] ^= s->unwritten[i][lane];
            else if (operands[i].bits == 1)
                flipped[i].narrow[0] ^= (uint32_t)s->unwritten[i][lane] << lane;
            else
                flipped[i].narrow[lane] ^= (uint32_t)s->unwritten[i][lane];
        }
    }
    s->math->run(s->math, rows, s->lanes);
    SP_EACH_LANE(lane, s->lanes)
    {
        s->changed[lane] |= sp_math_lane(rows[0], operands[0].bits, lane) ^
                            sp_math_lane(s->rows[0], operands[0].bits, lane);
    }
}

/* One lane's sources. */
typedef struct {
    uint64_t value[SP_MATH_OPERANDS], unwritten[SP_MATH_OPERANDS];
    uint64_t any; /* the bits that are unwritten in any */
} sources;

static uint64_t all_if(uint64_t bits)
{
    return bits ? UINT64_MAX : 0;
}

/* A carry takes a bit's effect upwards only. */
static uint64_t upwards(uint64_t bits)
{
    return bits | -bits;
}

/* Each of the `parts` of `from` bits spoils its part of the result, which has `to` bits. */
static uint64_t by_parts(uint64_t unwritten, int parts, int from, int to)
{
    uint64_t result = 0;
    for (int i = 0; i < parts && i * to < 64; i++)
        result |= unwritten >> i * from & all_bits(from) ? all_bits(to) << i * to : 0;
    return result;
}

static bool only_moves_bits(const sp_math *math)
{
    return math->kind == SP_MATH_BITS || math->kind == SP_MATH_RESIZE || math->each == sp_op_slct;
}

/* What is spoilt because the sources that say which bits move are unwritten. */
static uint64_t by_controls(const sp_math *math, const uint64_t *unwritten)
{
    const uint64_t count = SP_WITH(math, WRAP) ? 31 : UINT64_MAX;
    if (math->each == sp_op_shl || math->each == sp_op_shr || math->each == sp_op_szext)
        return all_if(unwritten[1] & count);
    if (math->each == sp_op_shf || math->each == sp_op_slct)
        return all_if(unwritten[2] & count);
    if (math->each == sp_op_bfe || math->each == sp_op_bfi)
        return all_if((unwritten[math->sources - 2] | unwritten[math->sources - 1]) & 0xff);
    if (math->each == sp_op_prmt)
        return math->modifiers ? all_if(unwritten[2] & 3) : by_parts(unwritten[2], 4, 4, 8);
    return 0;
}

/* Of the product of a field of the first source and one of the second; none if either is 0. */
static uint64_t of_product(const sources *x, uint64_t first, uint64_t second)
{
    if (!((x->value[0] | x->unwritten[0]) & first) || !((x->value[1] | x->unwritten[1]) & second))
        return 0;
    return (x->unwritten[0] & first) | (x->unwritten[1] & second);
}

static uint64_t of_dot_product(const sp_math *math, const sources *x)
{
    const int bits = math->each == sp_op_dp4a ? 8 : 16, skipped = SP_WITH(math, HI) ? 16 : 0;
    uint64_t any = x->unwritten[2];
    for (int i = 0; i * bits < 32; i++)
        any |= of_product(x, all_bits(bits) << i * bits, all_bits(8) << (skipped + 8 * i));
    return all_if(any);
}

/* Of the instructions that have no kind of their own. */
static uint64_t of_other(const sp_math *math, const sources *x)
{
    const int half = math->operands[0].bits / 2;
    if (math->each == sp_op_neg)
        return upwards(x->any);
    if (math->each == sp_op_dp4a || math->each == sp_op_dp2a)
        return of_dot_product(math, x);
    if (math->each == sp_op_cvt_pair && math->sources == 1)
        return by_parts(x->any, 2, math->operands[1].bits / 2, half);
    if (math->each == sp_op_cvt_pair || math->each == sp_op_cvt_pack) {
        const int bits =
            math->each == sp_op_cvt_pair ? half : sp_ptx_type_bits((sp_ptx_type)math->types[0]);
        return x->unwritten[2] << bits << bits | by_parts(x->unwritten[0], 1, 32, bits) << bits |
               by_parts(x->unwritten[1], 1, 32, bits);
    }
    /* A comparison does not matter once the predicate that it is joined with has decided. */
    if ((math->each == sp_op_setp || math->each == sp_op_set) && !x->unwritten[2] &&
        (x->value[2] ? SP_WITH(math, OR) : SP_WITH(math, AND)))
        return 0;
    return all_if(x->any);
}

static uint64_t unwritten_result(const spoiling *s, uint32_t lane)
{
    const sp_math *math = s->math;
    /* Most of the work is on the floats of a ragged tile, which any such bit spoils. */
    if (math->operands[0].is_float && math->kind == SP_MATH_OTHER && math->each != sp_op_slct &&
        math->each != sp_op_set)
        return UINT64_MAX;
    sources x = {0};
    for (int i = 0, at = s->op->result_count; i < s->op->source_count; i++, at++) {
        const int bits = math->operands[at].bits;
        x.value[i] = sp_math_lane(s->rows[at], bits, lane) & all_bits(bits);
        x.any |= x.unwritten[i] = s->unwritten[at][lane];
    }
    if (only_moves_bits(math))
        return s->changed[lane] | by_controls(math, x.unwritten);
    switch (math->kind) {
    case SP_MATH_AND:
        return x.any & (x.value[0] | x.unwritten[0]) & (x.value[1] | x.unwritten[1]);
    case SP_MATH_OR:
        return x.any & (~x.value[0] | x.unwritten[0]) & (~x.value[1] | x.unwritten[1]);
    case SP_MATH_XOR:
        return x.any;
    case SP_MATH_SELECT:
        return x.unwritten[2] ? UINT64_MAX : x.unwritten[x.value[2] ? 0 : 1];
    case SP_MATH_PACKED:
        return by_parts(x.any, 2, math->operands[0].bits / 2, math->operands[0].bits / 2);
    case SP_MATH_ADD:
    case SP_MATH_SUBTRACT:
        return upwards(x.any);
    case SP_MATH_MULTIPLY:
    case SP_MATH_MAD: {
        const uint64_t product = of_product(&x, UINT64_MAX, UINT64_MAX);
        return upwards((SP_WITH(math, HI) ? all_if(product) : product) | x.unwritten[2] |
                       x.unwritten[3]);
    }
    default:
        return of_other(math, &x);
    }
}

/* `cause` gets the lanes that have unwritten bits, and their readings. */
static void find_unwritten(const sp_sim_warp *warp, spoiling *s, sp_word *cause)
{
    const sp_sim_op *op = s->op;
    unsigned spoilt_rows = 0;
    sp_fill_word(cause, 0, (sp_marks){0});
    for (int i = 0, at = op->result_count; i < op->source_count; i++, at++) {
        sp_word words[2];
        sp_get(warp, op->sources[i], words);
        for (int w = 0; w < sp_words_in(op->sources[i]); w++)
            SP_EACH_LANE(lane, s->lanes & words[w].marks.unwritten)
            {
                s->unwritten[at][lane] |= (uint64_t)words[w].unwritten.bits[lane] << 32 * w &
                                          all_bits(s->math->operands[at].bits);
                if (!s->unwritten[at][lane])
                    continue;
                spoilt_rows |= 1U << at;
                sp_spoil_lanes(cause, 1U << lane, words[w].unwritten.readings[lane]);
            }
    }
    for (unsigned flips = only_moves_bits(s->math) ? spoilt_rows : 0; flips;
         flips = (flips - 1) & spoilt_rows)
        try_flipping(s, flips);
}

/* A made-up choice or mask lets unwritten bits through that the real one may drop. */
static void doubt_what_passes(const sp_sim_warp *warp, const spoiling *s, sp_word *cause)
{
    const sp_math_kind kind = s->math->kind;
    const bool chooses = kind == SP_MATH_SELECT || s->math->each == sp_op_slct;
    if (!chooses && kind != SP_MATH_AND && kind != SP_MATH_OR)
        return;
    for (int i = chooses ? 2 : 0; i < s->op->source_count; i++) {
        const sp_marks marks = *sp_marks_of(warp, s->op->sources[i]);
        sp_doubt_unwritten(warp, &cause->unwritten, cause->marks.unwritten & ~marks.unwritten,
                           marks);
    }
}

void sp_put_with_unwritten(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                           void *const *rows, sp_marks marks)
{
    spoiling s = {.math = op->detail, .op = op, .lanes = lanes};
    uint64_t unwritten[SP_WARP_LANES] = {0};
    sp_word cause;
    memcpy((void *)s.rows, (const void *)rows, sizeof s.rows);
    find_unwritten(warp, &s, &cause);
    doubt_what_passes(warp, &s, &cause);
    SP_EACH_LANE(lane, cause.marks.unwritten)
    {
        unwritten[lane] = unwritten_result(&s, lane);
    }
    warp->run->work += 32;
    for (int r = 0; r < op->result_count; r++) {
        const int bits = s.math->operands[r].bits;
        sp_word words[2];
        for (int w = 0; w < 2; w++) {
            sp_fill_word(&words[w], 0, marks);
            SP_EACH_LANE(lane, lanes)
            {
                const uint64_t kept = bits == 1 ? unwritten[lane] != 0 : unwritten[lane];
                words[w].lanes[lane] = (uint32_t)(sp_math_lane(rows[r], bits, lane) >> 32 * w);
                if (!(uint32_t)(kept >> 32 * w))
                    continue;
                sp_spoil_lanes(&words[w], 1U << lane, cause.unwritten.readings[lane]);
                words[w].unwritten.bits[lane] = (uint32_t)(kept >> 32 * w);
            }
        }
        sp_put(warp, op->results[r], lanes, words);
    }
}
