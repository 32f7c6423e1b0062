/* cp.async. The bytes move at once: it is for the judge to say whether they are read too soon. */
#include "sim/instructions/families.h"
#include "sim/machine/access.h"
#include "sim/machine/bounds.h"
#include "sim/machine/events.h"
#include "sim/machine/faults.h"
#include "sim/machine/registers.h"

typedef struct {
    sp_access_form to, from;
    int64_t from_offset;
} copy;

/* The third source says how many bytes to read, or as a predicate, to read none. */
static uint32_t bytes_to_read(const sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane,
                              uint32_t bytes)
{
    const uint32_t value = (uint32_t)sp_lane_value(warp, op->sources[2], lane);
    return op->sources[2] & SP_REG_PREDICATE ? (value ? 0 : bytes) : value;
}

static void fill_with_zeros(const sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                            uint32_t bytes, sp_word *words)
{
    SP_EACH_LANE(lane, lanes)
    {
        const uint32_t read = bytes_to_read(warp, op, lane, bytes);
        for (uint32_t w = read / 4; w * 4 < bytes; w++) {
            const uint32_t kept = read > w * 4 ? read - w * 4 : 0;
            words[w].lanes[lane] &= (1U << 8 * kept) - 1;
            words[w].marks.made_up &= kept ? SP_ALL_LANES : ~(1U << lane);
        }
    }
}

static void report_long_source(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane,
                               uint32_t bytes)
{
    sp_sim_run *run = warp->run;
    const sp_fault_access access = sp_access_by(warp, op, lane, "cp.async", true);
    const sp_marks causes = sp_causes(warp, 1U << lane, *sp_marks_of(warp, op->sources[2]));
    sp_fault *fault = sp_begin_fault(run, SP_OUT_OF_BOUNDS, SP_ERROR, causes, NULL, access);
    if (fault)
        sp_describe_fault(run, fault, "keep the source's size between 0 and the copy's",
                          "%s gives a copy of %u bytes a source of %s",
                          sp_thread_name(run, access.rank, access.thread), bytes,
                          sp_commas((int32_t)bytes_to_read(warp, op, lane, bytes)).text);
}

static void run_copy(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const copy *c = op->detail;
    const sp_marks marks = *sp_marks_of(warp, op->sources[2]);
    const uint32_t bytes = c->to.bytes;
    uint32_t reading = 0, short_of_bytes = 0, too_long = 0;
    sp_sim_access access;
    sp_word words[SP_MAX_WORDS];
    SP_EACH_LANE(lane, lanes)
    {
        const uint32_t read = bytes_to_read(warp, op, lane, bytes);
        reading |= (uint32_t)(read > 0) << lane;
        short_of_bytes |= (uint32_t)(read < bytes) << lane;
        too_long |= (uint32_t)(read > bytes) << lane;
    }
    too_long &= ~sp_check_written(warp, op, op->sources[2], lanes, "an address");
    if (too_long)
        report_long_source(warp, op, (uint32_t)sp_first_lane(too_long), bytes);
    for (uint32_t w = 0; w * 4 < bytes && !reading; w++)
        sp_fill_word(&words[w], 0, (sp_marks){0});
    sp_begin_access(&access, warp, op, &c->from, reading, op->sources[1], c->from_offset);
    sp_read_all(&access, words);
    fill_with_zeros(warp, op, short_of_bytes, bytes, words);
    for (uint32_t w = 0; w * 4 < bytes; w++) {
        words[w].marks.made_up |= marks.made_up;
        words[w].marks.facts |= lanes & ~words[w].marks.made_up ? marks.facts : 0;
    }
    sp_access_coverage *coverage = sp_coverage_of(warp, op);
    const uint32_t covered = coverage ? coverage->lanes : 0;
    sp_begin_access(&access, warp, op, &c->to, lanes, op->sources[0], op->offset);
    sp_write_all(&access, words);
    /* Zeros do not race with each other, so arguments are sought with which the copy has data. */
    if (coverage) {
        coverage->lanes = covered | reading;
        warp->run->telling_arguments |= marks.facts & SP_ARGUMENT_FACTS;
    }
}

bool sp_decode_cp_async(sp_decoder *d)
{
    if (!sp_with(d, "ca") && !sp_with(d, "cg"))
        return false;
    const sp_ptx_operand *size = sp_operand(d, 2);
    const uint32_t bytes = size->kind == SP_PTX_INTEGER ? (uint32_t)size->value : 0;
    copy c = {{SP_PTX_SHARED, false, true, SP_EVENT_COPY, bytes, bytes, 0, SP_SCOPE_GPU},
              {SP_PTX_GLOBAL, false, false, SP_EVENT_LOAD, bytes, bytes, 0, SP_SCOPE_GPU},
              0};
    const int64_t offset = sp_add_address(d, sp_operand(d, 0), &c.to.space);
    c.from_offset = sp_add_address(d, sp_operand(d, 1), &c.from.space);
    if ((bytes != 4 && bytes != 8 && bytes != 16) || c.from.space != SP_PTX_GLOBAL)
        sp_refuse_operands(d);
    if (d->instruction->operand_count > 3 + sp_with(d, "L2::cache_hint"))
        sp_add_source(d, sp_operand(d, 3), 0);
    else
        sp_add_source_register(d, sp_constant(d, bytes, 32));
    sp_sim_op *op = sp_emit(d, run_copy, sp_traits_of_access(&c.to) | SP_HAS_SOURCE_ADDRESS);
    op->offset = offset;
    op->detail = SP_DETAIL(d, c);
    return true;
}

enum { COMMITS = 1, WAITS = 2, MOST_PENDING = 1 << 16 };

static void run_group(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    if (op->variant & COMMITS)
        sp_tell_simply(warp, op, SP_EVENT_COPY_COMMIT, lanes, 0, 0);
    if (op->variant & WAITS)
        sp_tell_simply(warp, op, SP_EVENT_COPY_WAIT, lanes, (uint32_t)op->offset, 0);
}

bool sp_decode_cp_async_group(sp_decoder *d)
{
    const sp_ptx_operand *pending = sp_with(d, "wait_group") ? sp_operand(d, 0) : NULL;
    if (pending &&
        (pending->kind != SP_PTX_INTEGER || pending->value < 0 || pending->value > MOST_PENDING))
        sp_refuse_operands(d);
    sp_sim_op *op = sp_emit(d, run_group, 0);
    op->variant = pending ? WAITS : sp_with(d, "wait_all") ? COMMITS | WAITS : COMMITS;
    op->offset = pending ? pending->value : 0;
    return true;
}
