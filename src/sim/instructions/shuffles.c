/* Instructions by which the lanes of a warp exchange values. */
#include "sim/instructions/families.h"
#include "sim/machine/events.h"
#include "sim/machine/faults.h"
#include "sim/machine/lanes.h"
#include "sim/machine/registers.h"
#include "sim/machine/widths.h"

static void tell_meeting(const sp_sim_warp *warp, const sp_sim_op *op, const sp_meeting *meeting)
{
    if (meeting->is_first)
        sp_tell_simply(warp, op, SP_EVENT_LANES_MEET, meeting->members, 0, 0);
}

/* The first of a list of modifiers that the instruction has, or -1. */
static int which(const sp_decoder *d, const char *const *modifiers)
{
    for (int i = 0; modifiers[i]; i++)
        if (sp_with(d, modifiers[i]))
            return i;
    return -1;
}

enum { UP, DOWN, BUTTERFLY, INDEXED };

/* Gives the lanes whose source is in range. The others are their own source. */
static uint32_t find_sources(uint32_t mode, const uint32_t *restrict bs,
                             const uint32_t *restrict cs, uint32_t *restrict sources)
{
    const int32_t direction = mode == UP ? -1 : 1;
    uint32_t valid = 0;
    for (int32_t lane = 0; lane < SP_WARP_LANES; lane++) {
        const int32_t b = (int32_t)(bs[lane] & 31), segment = (int32_t)(cs[lane] >> 8 & 31);
        const int32_t first = lane & segment, bound = first | ((int32_t)cs[lane] & 31 & ~segment);
        const uint32_t source = ((uint32_t)(lane - b) & sp_mask_if(mode == UP)) |
                                ((uint32_t)(lane + b) & sp_mask_if(mode == DOWN)) |
                                ((uint32_t)(lane ^ b) & sp_mask_if(mode == BUTTERFLY)) |
                                ((uint32_t)(first | (b & ~segment)) & sp_mask_if(mode == INDEXED));
        const uint32_t is_valid = sp_mask_if(((int32_t)source - bound) * direction <= 0);
        sources[lane] = (source & is_valid) | ((uint32_t)lane & ~is_valid);
        valid |= sp_bit_of_lane[lane] & is_valid;
    }
    return valid;
}

/* What comes from a lane that takes no part is undefined, and so made up. */
static void shuffle(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                    const sp_meeting *meeting)
{
    const uint32_t members = meeting->members;
    uint32_t sources[SP_WARP_LANES];
    const uint32_t valid = find_sources(op->variant, sp_lanes_of(warp, op->sources[2]),
                                        sp_lanes_of(warp, op->sources[3]), sources);
    sp_marks choice =
        sp_join_marks(*sp_marks_of(warp, op->sources[2]), *sp_marks_of(warp, op->sources[3]));
    sp_word from[2], to;
    sp_get(warp, meeting->brought, from);
    to.marks = from->marks;
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        to.lanes[lane] = from->lanes[sources[lane]];
    if (members != SP_ALL_LANES || from->marks.unwritten ||
        (from->marks.made_up && from->marks.made_up != SP_ALL_LANES))
        SP_EACH_LANE(lane, lanes)
        {
            const bool takes_part = members >> sources[lane] & 1;
            sp_move_lane(&to, lane, from, takes_part ? sources[lane] : lane);
            to.marks.made_up |= (uint32_t)!takes_part << lane;
        }
    for (int i = 2; i < 4; i++)
        choice.made_up |= sp_check_written(warp, op, op->sources[i], lanes, "a shuffle's lane");
    if (to.marks.unwritten & lanes)
        sp_doubt_unwritten(warp, &to.unwritten, to.marks.unwritten & lanes, choice);
    choice.unwritten = choice.origins = 0;
    to.marks = sp_join_marks(to.marks, choice);
    sp_unpack_words(warp, op->results, 1, 32, false, lanes, &to);
    choice.facts |= SP_VARIES;
    if (op->result_count > 1)
        sp_put_row(warp, op->results[1], lanes, &valid, choice);
    tell_meeting(warp, op, meeting);
    warp->run->work += 2;
}

SP_MEETING_BY_WIDTH(shuffle)

static void run_activemask(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    sp_put_value(warp, op->results[0], lanes, lanes, (sp_marks){0});
}

bool sp_decode_activemask(sp_decoder *d)
{
    sp_add_result(d, sp_operand(d, 0));
    sp_emit(d, run_activemask, 0);
    return true;
}

/* Before sm_70 an instruction may lack .sync and a mask. Then the lanes that run it take part. */
static sp_reg mask_of(sp_decoder *d, int operand)
{
    if (sp_with(d, "sync"))
        return sp_value_of(d, sp_operand(d, operand), 32);
    const sp_reg active = sp_new_register(d, 32);
    sp_add_result_register(d, active);
    sp_emit(d, run_activemask, 0);
    return active;
}

/* The mask is the last operand. A second result is a predicate. */
static void take_operands(sp_decoder *d, int sources, int bits)
{
    const sp_reg mask = mask_of(d, sources + 1);
    const sp_ptx_operand *results = sp_operand(d, 0);
    if (sp_add_results(d, results) == 2 && results->count == 2 &&
        results->items[1].kind == SP_PTX_SINK)
        d->results[1] = sp_new_register(d, 1);
    if (!d->result_count || d->result_count > 2 ||
        (d->result_count == 2 && !(d->results[1] & SP_REG_PREDICATE)))
        sp_refuse_operands(d);
    sp_add_source_register(d, mask);
    for (int i = 1; i <= sources; i++)
        sp_add_source(d, sp_operand(d, i), bits);
}

bool sp_decode_shfl(sp_decoder *d)
{
    const int mode = which(d, (const char *const[]){"up", "down", "bfly", "idx", NULL});
    if (mode < 0)
        return false;
    take_operands(d, 3, 32);
    sp_emit_meeting(d, shuffle_by_width[d->program->vectors], SP_COMPUTES)->variant =
        (uint32_t)mode;
    return true;
}

/* Starts a result that depends on what all the members have brought. */
static void begin_result(sp_sim_warp *warp, const sp_meeting *meeting, sp_word *brought,
                         sp_word *result)
{
    sp_pack_words(warp, &meeting->brought, 1, 64, brought);
    const sp_marks marks = brought->marks;
    sp_fill_word(result, 0,
                 (sp_marks){.made_up = marks.made_up & meeting->members ? SP_ALL_LANES : 0,
                            .facts = marks.facts & ~SP_VARIES});
    for (int w = 0; w < 2; w++) {
        const uint32_t unwritten = brought[w].marks.unwritten & meeting->members;
        if (unwritten)
            sp_spoil_lanes(result, SP_ALL_LANES,
                           brought[w].unwritten.readings[sp_first_lane(unwritten)]);
    }
}

static void end_result(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                       const sp_meeting *meeting, sp_word *result, uint32_t value)
{
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        result->lanes[lane] = value;
    sp_unpack_words(warp, op->results, 1, 32, false, lanes, result);
    tell_meeting(warp, op, meeting);
    warp->run->work += 2;
}

enum { ALL, ANY, UNIFORM, BALLOT };

static void vote(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, const sp_meeting *meeting)
{
    const uint32_t members = meeting->members;
    sp_word brought[2], result;
    begin_result(warp, meeting, brought, &result);
    const uint32_t ayes = members & ~sp_lanes_with(brought->lanes, members, 0);
    const uint32_t unwritten = members & brought->marks.unwritten;
    if ((op->variant == ANY && ayes & ~unwritten) ||
        (op->variant == ALL && members & ~ayes & ~unwritten))
        result.marks.unwritten = 0;
    for (int lane = 0; lane < SP_WARP_LANES && op->variant == BALLOT && unwritten; lane++)
        result.unwritten.bits[lane] = unwritten;
    end_result(warp, op, lanes, meeting, &result,
               op->variant == BALLOT ? ayes
               : op->variant == ANY  ? ayes != 0
                                     : ayes == members || (op->variant == UNIFORM && !ayes));
}

bool sp_decode_vote(sp_decoder *d)
{
    const int mode = which(d, (const char *const[]){"all", "any", "uni", "ballot", NULL});
    if (mode < 0)
        return false;
    take_operands(d, 1, 1);
    sp_emit_meeting(d, vote, SP_COMPUTES)->variant = (uint32_t)mode;
    return true;
}

static void match(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, const sp_meeting *meeting)
{
    sp_word brought[2], result, all;
    begin_result(warp, meeting, brought, &result);
    all = result;
    SP_EACH_LANE(lane, lanes)
    {
        uint32_t alike = meeting->members;
        for (int w = 0; w < 2; w++)
            alike = sp_lanes_with(brought[w].lanes, alike, brought[w].lanes[lane]);
        all.lanes[lane] = alike == meeting->members;
        result.lanes[lane] = op->variant == ANY || all.lanes[lane] ? alike : 0;
    }
    result.marks.facts |= SP_VARIES;
    sp_unpack_words(warp, op->results, 1, 32, false, lanes, &result);
    if (op->result_count > 1)
        sp_put(warp, op->results[1], lanes, &all);
    tell_meeting(warp, op, meeting);
    warp->run->work += 32;
}

bool sp_decode_match(sp_decoder *d)
{
    take_operands(d, 1, d->form->types[0] == SP_PTX_B64 ? 64 : 32);
    sp_emit_meeting(d, match, SP_COMPUTES)->variant = sp_with(d, "any") ? ANY : ALL;
    return true;
}

enum {
    ADD,
    MIN,
    MAX,
    AND,
    OR,
    XOR,
    OPERATIONS = 7,
    SIGNED = 8,
    FLOAT = 16,
    ABSOLUTE = 32,
    NAN_WINS = 64
};
#define QUIET_NAN 0x7fffffffU

static bool is_nan(uint32_t bits)
{
    return (bits & 0x7fffffff) > 0x7f800000;
}

/* A number whose order as an unsigned one is that of the value. */
static uint32_t rank_of(uint32_t how, uint32_t bits)
{
    if (how & FLOAT)
        return bits >> 31 ? ~bits : bits | 0x80000000;
    return how & SIGNED ? bits ^ 0x80000000 : bits;
}

static uint32_t combine(uint32_t how, uint32_t a, uint32_t b)
{
    if (how & FLOAT && (is_nan(a) || is_nan(b)))
        return how & NAN_WINS ? QUIET_NAN : is_nan(a) ? b : a;
    switch (how & OPERATIONS) {
    case ADD:
        return a + b;
    case MIN:
        return rank_of(how, a) < rank_of(how, b) ? a : b;
    case MAX:
        return rank_of(how, a) > rank_of(how, b) ? a : b;
    case AND:
        return a & b;
    case OR:
        return a | b;
    default:
        return a ^ b;
    }
}

static void reduce(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                   const sp_meeting *meeting)
{
    const uint32_t members = meeting->members,
                   kept = op->variant & ABSOLUTE ? INT32_MAX : UINT32_MAX;
    sp_word brought[2], result;
    begin_result(warp, meeting, brought, &result);
    uint32_t value = brought->lanes[sp_first_lane(members)] & kept;
    SP_EACH_LANE(lane, members & (members - 1))
    {
        value = combine(op->variant, value, brought->lanes[lane] & kept);
    }
    end_result(warp, op, lanes, meeting, &result,
               op->variant & FLOAT && is_nan(value) ? QUIET_NAN : value);
}

bool sp_decode_redux(sp_decoder *d)
{
    const int how = which(d, (const char *const[]){"add", "min", "max", "and", "or", "xor", NULL});
    if (how < 0)
        return false;
    take_operands(d, 1, 32);
    sp_emit_meeting(d, reduce, SP_COMPUTES)->variant =
        (uint32_t)how | (sp_with(d, "s32") ? SIGNED : 0) | (sp_with(d, "f32") ? FLOAT : 0) |
        (sp_with(d, "abs") ? ABSOLUTE : 0) | (sp_with(d, "NaN") ? NAN_WINS : 0);
    return true;
}

static void elect(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, const sp_meeting *meeting)
{
    const uint32_t leader = (uint32_t)sp_first_lane(meeting->members), chosen = 1U << leader;
    sp_put_value(warp, op->results[0], lanes, leader, (sp_marks){0});
    sp_put_row(warp, op->results[1], lanes, &chosen, (sp_marks){.facts = SP_VARIES});
    tell_meeting(warp, op, meeting);
}

bool sp_decode_elect(sp_decoder *d)
{
    take_operands(d, 0, 32);
    if (d->result_count != 2)
        sp_refuse_operands(d);
    sp_emit_meeting(d, elect, 0);
    return true;
}
