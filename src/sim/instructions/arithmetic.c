/* Instructions that only compute from registers. sim/math gives their values, and this file their
 * marks. Unwritten bits are followed one by one, since code may well read a word that is partly
 * written and then mask the rest away. */
#include "sim/instructions/families.h"
#include "sim/instructions/plumbing.h"
#include "sim/machine/faults.h"
#include "sim/machine/registers.h"

#include <string.h>

typedef union {
    _Alignas(64) uint64_t wide[SP_WARP_LANES];
    uint32_t narrow[SP_WARP_LANES];
} row;

static uint64_t lane_of(const void *values, int bits, uint32_t lane)
{
    if (bits == 64)
        return ((const uint64_t *)values)[lane];
    return bits == 1 ? *(const uint32_t *)values >> lane & 1 : ((const uint32_t *)values)[lane];
}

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

/* Notes the bits of the result that change when the unwritten ones of some sources do. */
static void try_flipping(spoiling *s, int first, int end)
{
    const sp_math_operand *operands = s->math->operands;
    row flipped[SP_MATH_OPERANDS];
    void *rows[SP_MATH_OPERANDS] = {0};
    for (int i = 0; i < s->op->result_count + s->op->source_count; i++) {
        rows[i] = i < s->op->result_count || (i >= first && i < end) ? &flipped[i] : s->rows[i];
        if (i < first || i >= end)
            continue;
        memcpy(rows[i], s->rows[i], operands[i].bits == 64 ? sizeof(row) : sizeof(row) / 2);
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
        s->changed[lane] |=
            lane_of(rows[0], operands[0].bits, lane) ^ lane_of(s->rows[0], operands[0].bits, lane);
    }
}

static uint64_t unwritten_result(const spoiling *s, uint32_t lane)
{
    uint64_t value[SP_MATH_OPERANDS] = {0}, unwritten[SP_MATH_OPERANDS] = {0}, any = 0;
    for (int i = 0, at = s->op->result_count; i < s->op->source_count; i++, at++) {
        const int bits = s->math->operands[at].bits;
        value[i] = lane_of(s->rows[at], bits, lane) & all_bits(bits);
        any |= unwritten[i] = s->unwritten[at][lane];
    }
    switch (s->math->kind) {
    case SP_MATH_AND:
        return any & (value[0] | unwritten[0]) & (value[1] | unwritten[1]);
    case SP_MATH_OR:
        return any & (~value[0] | unwritten[0]) & (~value[1] | unwritten[1]);
    case SP_MATH_XOR:
        return any;
    case SP_MATH_SELECT:
        return unwritten[2] ? UINT64_MAX : unwritten[value[2] ? 0 : 1];
    case SP_MATH_BITS:
    case SP_MATH_RESIZE:
        return s->changed[lane];
    case SP_MATH_PACKED:
        return (any & 0xffff ? 0xffff : 0) | (any & 0xffff0000 ? 0xffff0000 : 0) |
               (any >> 32 ? UINT64_MAX : 0);
    case SP_MATH_MULTIPLY:
    case SP_MATH_MAD:
        if (!(value[0] | unwritten[0]) || !(value[1] | unwritten[1]))
            any = unwritten[2] | unwritten[3];
        break;
    default:
        break;
    }
    return any ? UINT64_MAX : 0;
}

/* `cause` gets the lanes that have unwritten bits, and their readings. */
static void find_unwritten(const sp_sim_warp *warp, spoiling *s, sp_word *cause)
{
    const sp_sim_op *op = s->op;
    sp_fill_word(cause, 0, (sp_marks){0});
    for (int i = 0, at = op->result_count; i < op->source_count; i++, at++) {
        sp_word words[2];
        sp_get(warp, op->sources[i], words);
        for (int w = 0; w < sp_words_in(op->sources[i]); w++)
            SP_EACH_LANE(lane, s->lanes & words[w].marks.unwritten)
            {
                s->unwritten[at][lane] |= (uint64_t)words[w].unwritten.bits[lane] << 32 * w &
                                          all_bits(s->math->operands[at].bits);
                if (s->unwritten[at][lane])
                    sp_spoil_lanes(cause, 1U << lane, words[w].unwritten.readings[lane]);
            }
    }
    if (s->math->kind != SP_MATH_BITS && s->math->kind != SP_MATH_RESIZE)
        return;
    for (int at = op->result_count; at < op->result_count + op->source_count; at++)
        try_flipping(s, at, at + 1);
    try_flipping(s, op->result_count, op->result_count + op->source_count);
}

/* A made-up choice or mask lets unwritten bits through that the real one may drop. */
static void doubt_what_passes(const sp_sim_warp *warp, const spoiling *s, sp_word *cause)
{
    const sp_math_kind kind = s->math->kind;
    if (kind != SP_MATH_SELECT && kind != SP_MATH_AND && kind != SP_MATH_OR)
        return;
    for (int i = kind == SP_MATH_SELECT ? 2 : 0; i < s->op->source_count; i++) {
        const sp_marks marks = *sp_marks_of(warp, s->op->sources[i]);
        sp_doubt_unwritten(warp, &cause->unwritten, cause->marks.unwritten & ~marks.unwritten,
                           marks);
    }
}

static void put_with_unwritten(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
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
                const uint64_t kept = unwritten[lane] & (bits == 1 ? 1 : UINT64_MAX);
                words[w].lanes[lane] = (uint32_t)(lane_of(rows[r], bits, lane) >> 32 * w);
                if (!(uint32_t)(kept >> 32 * w))
                    continue;
                sp_spoil_lanes(&words[w], 1U << lane, cause.unwritten.readings[lane]);
                words[w].unwritten.bits[lane] = (uint32_t)(kept >> 32 * w);
            }
        }
        sp_put(warp, op->results[r], lanes, words);
    }
}

/* For the search for arguments: by how much one would have to change to turn the comparison. */
static void note_comparison(const sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                            uint32_t arguments)
{
    sp_sim_run *run = warp->run;
    const uint32_t lane = (uint32_t)sp_first_lane(lanes);
    const uint64_t difference =
        sp_lane_value(warp, op->sources[0], lane) - sp_lane_value(warp, op->sources[1], lane);
    for (int i = 0; i < run->comparison_count; i++)
        if (run->comparisons[i].op == op)
            return;
    run->comparisons[run->comparison_count++] = (sp_comparison){
        op, arguments, op->sources[0] & SP_REG_WIDE ? (int64_t)difference : (int32_t)difference};
}

static void run_any(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const sp_math *math = op->detail;
    row results[3];
    void *rows[SP_MATH_OPERANDS] = {&results[0], &results[1], &results[2]};
    sp_marks marks = {0};
    for (int i = 0; i < op->source_count; i++) {
        rows[op->result_count + i] = sp_row_of(warp, op->sources[i]);
        marks = sp_join_marks(marks, *sp_marks_of(warp, op->sources[i]));
    }
    if (math->kind == SP_MATH_COMPARE && marks.facts & SP_ARGUMENT_FACTS &&
        warp->run->comparisons && warp->run->comparison_count < SP_MAX_COMPARISONS)
        note_comparison(warp, op, lanes, marks.facts & SP_ARGUMENT_FACTS);

    const uint32_t first = (uint32_t)sp_first_lane(lanes), spoilt = marks.unwritten & lanes;
    const bool once = math->slow && !(marks.facts & SP_VARIES) && !spoilt;
    math->run(math, rows, once ? 1U << first : lanes);
    warp->run->work += math->slow && !once ? 8 : 0;
    if (spoilt) {
        put_with_unwritten(warp, op, lanes, rows, marks);
        return;
    }
    for (int r = 0; r < op->result_count; r++) {
        if (once)
            sp_put_value(warp, op->results[r], lanes,
                         lane_of(rows[r], math->operands[r].bits, first), marks);
        else
            sp_put_row(warp, op->results[r], lanes, rows[r], marks);
    }
}

/* For one result that is none of the sources, and a vector loop: it writes the register itself. */
static inline void run_directly(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, int sources)
{
    const sp_math *math = op->detail;
    const sp_reg *operands = op->results;
    void *rows[4] = {sp_row_of(warp, operands[0])};
    sp_marks marks = warp->path;
    for (int i = 1; i <= sources; i++) {
        rows[i] = sp_row_of(warp, operands[i]);
        marks = sp_join_marks(marks, *sp_marks_of(warp, operands[i]));
    }
    if (marks.unwritten || !sp_writes_whole(warp, operands[0], lanes)) {
        run_any(warp, op, lanes);
        return;
    }
    *sp_marks_of(warp, operands[0]) = marks;
    math->run(math, rows, lanes);
}

static void run_one(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    run_directly(warp, op, lanes, 1);
}

static void run_two(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    run_directly(warp, op, lanes, 2);
}

static void run_three(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    run_directly(warp, op, lanes, 3);
}

/* Of two pointers into different arrays, the one that all lanes choose keeps only its own. */
static void run_choice(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const uint32_t firsts = sp_true_lanes(warp, op->sources[2]) & lanes;
    const uint32_t origins = sp_marks_of(warp, op->sources[!firsts])->origins;
    run_three(warp, op, lanes);
    if ((!firsts || firsts == lanes) && sp_writes_whole(warp, op->results[0], lanes))
        sp_marks_of(warp, op->results[0])->origins = origins;
}

static sp_op_function *runner_for(const sp_decoder *d, const sp_math *math)
{
    static sp_op_function *const direct[] = {run_any, run_one, run_two, run_three};
    bool is_direct = d->result_count == 1 && d->source_count < SP_COUNT(direct) && !math->slow &&
                     math->operands[0].bits != 1;
    for (int i = 0; i < d->source_count; i++)
        is_direct &= d->sources[i] != d->results[0];
    if (is_direct && math->kind == SP_MATH_SELECT && d->sources[2] & SP_REG_PREDICATE)
        return run_choice;
    return is_direct ? direct[d->source_count] : run_any;
}

static unsigned uses_by(const sp_decoder *d, const sp_math *math)
{
    const sp_ptx_type type = d->form->types[d->form->type_count ? d->form->type_count - 1 : 0];
    if (type >= SP_PTX_F16 && type < SP_PTX_OPAQUE)
        return SP_AS_FLOAT;
    if (math->kind == SP_MATH_COMPARE)
        return sp_with(d, "eq") || sp_with(d, "ne") ? 0 : SP_AS_NUMBER;
    /* mad adds to a pointer as often as it multiplies a number. */
    return math->kind == SP_MATH_MULTIPLY || math->kind == SP_MATH_OTHER ||
                   !strcmp(d->form->opcode, "shl")
               ? SP_AS_NUMBER
               : 0;
}

static void emit_math(sp_decoder *d, const sp_math *math)
{
    const sp_ptx_operand *first = sp_operand(d, 0);
    const sp_ptx_operand *results = first->kind == SP_PTX_PAIR ? first->items : first;
    const int first_source = math->results + math->writes_carry;
    sp_reg wanted[2] = {0}, written[2] = {0};
    for (int r = 0; r < math->results && r < 2; r++) {
        const int bits = math->operands[r].bits;
        wanted[r] = results[r].kind == SP_PTX_SINK ? sp_new_register(d, bits)
                                                   : sp_destination(d, &results[r]);
        written[r] =
            (wanted[r] & SP_REG_WIDTH) == sp_width_of(bits) ? wanted[r] : sp_new_register(d, bits);
        sp_add_result_register(d, written[r]);
    }
    if (math->writes_carry)
        sp_add_result_register(d, d->carry);
    for (int i = 0; i < math->sources; i++)
        sp_add_source(d, sp_operand(d, i + 1), math->operands[first_source + i].bits);
    if (math->reads_carry)
        sp_add_source_register(d, d->carry);

    const bool keeps_pointers = math->kind == SP_MATH_ADD || math->kind == SP_MATH_SUBTRACT ||
                                math->kind == SP_MATH_SELECT || math->kind == SP_MATH_RESIZE ||
                                math->kind == SP_MATH_MAD;
    sp_sim_op *op =
        sp_emit(d, runner_for(d, math), SP_COMPUTES | (keeps_pointers ? SP_KEEPS_POINTERS : 0));
    op->detail = math;
    op->source_uses = (uint16_t)uses_by(d, math);
    for (int r = 0; r < 2; r++)
        if (written[r] != wanted[r])
            sp_emit_copy(d, wanted[r], written[r], 0, math->operands[r].is_signed);
}

static bool looks_like_arithmetic(const sp_decoder *d)
{
    static const char *const orderings[] = {"sync", "async", "aligned", "acquire", "release"};
    const sp_ptx_instruction *instruction = d->instruction;
    bool looks = instruction->operand_count >= 2 && d->form->type_count &&
                 d->form->spaces[0] == SP_PTX_GENERIC;
    for (int i = 0; i < SP_COUNT(orderings); i++)
        looks &= !sp_with(d, orderings[i]);
    for (int i = 0; i < instruction->operand_count; i++) {
        const sp_ptx_operand_kind kind = instruction->operands[i].kind;
        looks &= kind == SP_PTX_REGISTER || kind == SP_PTX_VECTOR || kind == SP_PTX_PAIR ||
                 (i && kind >= SP_PTX_SPECIAL && kind <= SP_PTX_FLOAT64);
    }
    return looks;
}

/* Whether what was found for the last instruction of this form holds for this one. */
static bool holds_again(const sp_decoder *d, const sp_math *math)
{
    const sp_ptx_instruction *instruction = d->instruction;
    return math && d->form->opcode[0] != 'v' && instruction->operand_count == math->sources + 1 &&
           (instruction->operands[0].kind == SP_PTX_PAIR) == (math->results == 2);
}

bool sp_decode_arithmetic(sp_decoder *d)
{
    const sp_math **kept = &d->math_of_form[d->form->index];
    if (!holds_again(d, *kept)) {
        sp_math math;
        const sp_math_answer answer = sp_math_find(d->instruction, d->program->vectors, &math);
        if (answer == SP_MATH_NOT_MATH && !looks_like_arithmetic(d))
            return false;
        if (answer != SP_MATH_FOUND) {
            sp_add_results(d, sp_operand(d, 0));
            sp_operand(d, 1);
            for (int i = 1; i < d->instruction->operand_count; i++)
                sp_add_sources(d, sp_operand(d, i), 0);
            sp_emit(d, sp_run_made_up, SP_COMPUTES);
            return true;
        }
        *kept = SP_DETAIL(d, math);
    }
    emit_math(d, *kept);
    return true;
}
