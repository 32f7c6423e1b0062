/* Instructions that only compute from registers. sim/math gives their values, and this file their
 * marks. */
#include "sim/instructions/families.h"
#include "sim/instructions/plumbing.h"
#include "sim/instructions/pointers.h"
#include "sim/instructions/spoiling.h"
#include "sim/machine/registers.h"

#include <string.h>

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

static void compute(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, sp_marks marks)
{
    const sp_math *math = op->detail;
    sp_math_lanes results[3];
    void *rows[SP_MATH_OPERANDS] = {&results[0], &results[1], &results[2]};
    for (int i = 0; i < op->source_count; i++)
        rows[op->result_count + i] = sp_row_of(warp, op->sources[i]);
    if (math->kind == SP_MATH_COMPARE && marks.facts & SP_ARGUMENT_FACTS &&
        warp->run->comparisons && warp->run->comparison_count < SP_MAX_COMPARISONS)
        note_comparison(warp, op, lanes, marks.facts & SP_ARGUMENT_FACTS);

    const uint32_t first = (uint32_t)sp_first_lane(lanes), spoilt = marks.unwritten & lanes;
    const bool once = math->slow && !(marks.facts & SP_VARIES) && !spoilt;
    math->run(math, rows, once ? 1U << first : lanes);
    warp->run->work += math->slow && !once ? 8 : 0;
    if (spoilt) {
        sp_put_with_unwritten(warp, op, lanes, rows, marks);
        return;
    }
    for (int r = 0; r < op->result_count; r++) {
        if (once)
            sp_put_value(warp, op->results[r], lanes,
                         sp_math_lane(rows[r], math->operands[r].bits, first), marks);
        else
            sp_put_row(warp, op->results[r], lanes, rows[r], marks);
    }
}

static sp_origin_rule origin_rule(const sp_sim_warp *warp, const sp_sim_op *op)
{
    const sp_math *math = op->detail;
    if (math->kind == SP_MATH_SELECT)
        return SP_FROM_CHOSEN;
    return math->kind == SP_MATH_SUBTRACT && sp_marks_of(warp, op->sources[1])->origins
               ? SP_FROM_DIFFERENCE
               : SP_FROM_ALL;
}

static void run_any(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    uint32_t origins[SP_WARP_LANES];
    sp_marks marks = {0};
    for (int i = 0; i < op->source_count; i++)
        marks = sp_join_marks(marks, *sp_marks_of(warp, op->sources[i]));
    const sp_origin_rule rule = marks.origins ? origin_rule(warp, op) : SP_FROM_ALL;
    const bool by_lane = rule != SP_FROM_ALL || marks.origins & SP_MIXED_ORIGINS;
    if (by_lane)
        sp_derive_origins(warp, op, rule, lanes, origins);
    compute(warp, op, lanes, marks);
    if (by_lane)
        sp_put_origins(warp, op, lanes, origins);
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
    if (marks.unwritten | (marks.origins & SP_MIXED_ORIGINS) ||
        !sp_writes_whole(warp, operands[0], lanes)) {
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

/* These two are quick unless the origins of their sources need a closer look. */
static void run_choice(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const uint32_t firsts = sp_true_lanes(warp, op->sources[2]) & lanes;
    const uint32_t chosen = sp_marks_of(warp, op->sources[!firsts])->origins;
    const uint32_t other = sp_marks_of(warp, op->sources[firsts != 0])->origins;
    if (chosen == other) {
        run_three(warp, op, lanes);
    } else if ((firsts && firsts != lanes) || chosen & SP_MIXED_ORIGINS ||
               !sp_writes_whole(warp, op->results[0], lanes)) {
        run_any(warp, op, lanes);
    } else {
        run_three(warp, op, lanes);
        sp_marks_of(warp, op->results[0])->origins = chosen;
    }
}

static void run_difference(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    if (sp_marks_of(warp, op->sources[1])->origins)
        run_any(warp, op, lanes);
    else
        run_two(warp, op, lanes);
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
    if (is_direct && math->kind == SP_MATH_SUBTRACT && d->source_count == 2)
        return run_difference;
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
    sp_extend_to_b128(d, first, math->operands[0].is_signed);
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
