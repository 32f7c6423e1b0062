/* The instructions on mbarriers. The first source is the address, and the second a count, a parity
 * or the state that an arrival gave: its phase in the low half, and the arrivals that were pending
 * in the high one. */
#include "sim/instructions/families.h"
#include "sim/machine/access.h"
#include "sim/machine/bounds.h"
#include "sim/machine/events.h"
#include "sim/machine/faults.h"
#include "sim/machine/lanes.h"
#include "sim/machine/mbarrier.h"
#include "sim/machine/registers.h"
#include "sim/machine/steering.h"

/* Lanes that do one thing to one mbarrier. */
typedef struct {
    sp_word answer[2];
    sp_sim_warp *warp;
    const sp_sim_op *op;
    const sp_sim_access *access;
    uint32_t lanes, offset, operand;
    sp_sim_block *block;
    sp_mbarrier *mbarrier; /* NULL for an init */
    uint32_t failed;       /* lanes whose wait did */
    uint32_t awaited;
} action;

typedef struct {
    sp_access_form form; /* its kind, flags and scope are the event's */
    void (*act)(action *a);
    bool expects;  /* arrive.expect_tx: the operand is bytes, and the count 1 */
    bool is_local; /* it cannot reach another block's mbarrier */
    bool may_not_complete;
} detail;

static void tell(const action *a, sp_event_kind kind, uint32_t lanes, uint32_t count,
                 uint32_t phase)
{
    sp_event event;
    sp_begin_event(&event, a->warp, a->op, kind, lanes);
    event.flags = a->access->form->flags;
    event.scope = a->access->form->scope;
    event.count = count < SP_MAX_MBARRIER_COUNT ? count : SP_MAX_MBARRIER_COUNT;
    event.mbarrier_owner = a->block->rank;
    event.mbarrier = a->offset;
    event.phase = 1 + phase;
    sp_add_doubts(&event, a->warp,
                  sp_join_marks(a->access->marks, *sp_marks_of(a->warp, a->op->sources[1])));
    sp_tell(a->warp, &event);
}

static void misuse(const action *a, uint32_t lane, const char *deed, const char *cure)
{
    sp_misuse_mbarrier(a->warp, a->op, lane, a->offset, a->access->marks, deed, cure);
}

static void initialise(action *a)
{
    sp_init_mbarrier(a->warp, a->op, (uint32_t)sp_first_lane(a->lanes), a->block, a->offset,
                     a->operand);
    tell(a, SP_EVENT_MBARRIER_INIT, a->lanes,
         (uint32_t)sp_mbarrier_at(a->block, a->offset)->expected, 0);
}

static void invalidate(action *a)
{
    tell(a, SP_EVENT_MBARRIER_INVALIDATE, a->lanes, 0, a->mbarrier->phase);
    sp_invalidate_mbarrier(a->block, a->mbarrier);
}

static void count_bytes(action *a, uint32_t lane, bool expects)
{
    tell(a, expects ? SP_EVENT_MBARRIER_EXPECT : SP_EVENT_MBARRIER_COMPLETE, 1U << lane, a->operand,
         a->mbarrier->phase);
    if (expects)
        sp_expect_bytes(a->warp, a->op, lane, a->mbarrier, a->operand);
    else
        sp_complete_bytes(a->warp->run, a->mbarrier, a->operand);
}

static void transact(action *a)
{
    SP_EACH_LANE(lane, a->lanes)
    {
        count_bytes(a, lane, a->access->form->kind == SP_EVENT_MBARRIER_EXPECT);
    }
}

/* One event has the lanes that arrive in one phase. */
static void arrive(action *a)
{
    const detail *how = a->op->detail;
    const uint32_t count = how->expects ? 1 : a->operand;
    uint32_t untold = 0, phase = 0;
    SP_EACH_LANE(lane, a->lanes)
    {
        if (untold && (how->expects || a->mbarrier->phase != phase)) {
            tell(a, how->form.kind, untold, count, phase);
            untold = 0;
        }
        if (how->expects)
            count_bytes(a, lane, true);
        a->answer[0].lanes[lane] = phase = a->mbarrier->phase;
        a->answer[1].lanes[lane] = (uint32_t)a->mbarrier->pending;
        if (!count || sp_arrive_at_mbarrier(a->warp, a->op, lane, a->mbarrier, count,
                                            how->form.kind == SP_EVENT_MBARRIER_DROP))
            untold |= 1U << lane;
        if (how->may_not_complete && a->mbarrier->phase != phase)
            misuse(a, lane, "ends a phase with an arrival that is .noComplete",
                   "leave out .noComplete, or make the init count more arrivals");
    }
    if (untold)
        tell(a, how->form.kind, untold, count, phase);
}

static void test_phase(action *a)
{
    const uint32_t parity = a->operand & 1;
    if (parity == (a->mbarrier->phase & 1))
        return;
    a->failed &= ~a->lanes;
    /* A test whose answer is ignored would go on just the same had it failed. */
    if (!(a->op->result_uses & SP_HAS_EFFECT))
        return;
    if (a->mbarrier->copy_phase <= a->mbarrier->phase)
        a->mbarrier->copy_phase = 0;
    tell(a, SP_EVENT_MBARRIER_WAIT, a->lanes, 1 + parity, a->mbarrier->phase);
}

static void act_on_part(action *a, const detail *how)
{
    const sp_event *part = &a->access->event;
    const uint32_t *operands = sp_lanes_of(a->warp, a->op->sources[1]);
    a->block = &a->warp->cluster->blocks[part->owner];
    for (uint32_t left = part->lanes; left; left &= ~a->lanes) {
        const uint32_t first = (uint32_t)sp_first_lane(left);
        a->offset = part->address[first];
        a->operand = operands[first];
        a->lanes =
            sp_lanes_with(operands, sp_lanes_with(part->address, left, a->offset), a->operand);
        if (a->block != a->warp->block && (how->is_local || a->op->result_uses))
            misuse(a, first, "does what only the owner can to an mbarrier of another block",
                   "initialise, wait and invalidate in the mbarrier's own block; others may only "
                   "arrive, with no result, and count bytes");
        if (how->act == initialise ||
            (a->mbarrier =
                 sp_use_mbarrier(a->warp, a->op, first, a->block, a->offset, a->access->marks)))
            how->act(a);
        if (a->failed & a->lanes)
            a->awaited = (uint32_t)part->owner << SP_RANK_SHIFT | a->offset;
    }
}

static void run_mbarrier(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const detail *how = op->detail;
    sp_sim_access access;
    action a;
    a.warp = warp;
    a.op = op;
    a.access = &access;
    a.failed = lanes;
    a.awaited = 0;
    for (int w = 0; w < 2; w++)
        sp_fill_word(&a.answer[w], 0, (sp_marks){.facts = SP_VARIES});
    for (int i = 0; i < 2; i++)
        sp_note_sync_operand(warp, op, lanes, op->sources[i]);
    sp_access_coverage *coverage = sp_coverage_of(warp, op);
    const uint32_t times = coverage ? coverage->times : 0;
    sp_begin_access(&access, warp, op, &how->form, lanes, op->sources[0], op->offset);
    while (sp_next_part(&access)) {
        if (access.space == SP_PTX_SHARED)
            act_on_part(&a, how);
        else
            sp_stop_thread(warp, op, (uint32_t)sp_first_lane(access.event.lanes),
                           "used an mbarrier that is not in shared memory");
    }
    warp->cluster->dropped_signal |= access.refused != 0;
    warp->run->work += 4;
    if (how->act == test_phase) {
        const uint32_t passed = ~a.failed;
        sp_put_row(warp, op->results[0], lanes, &passed, (sp_marks){.facts = SP_VARIES});
        if (a.failed)
            sp_note_poll(warp, op, a.failed, a.awaited, SP_POLLED_MBARRIER);
        if (coverage) {
            coverage->is_waiting = a.failed != 0;
            coverage->times = a.failed ? times : coverage->times;
        }
    } else if (op->result_count) {
        sp_put(warp, op->results[0], lanes, a.answer);
    }
}

static void emit(sp_decoder *d, sp_event_kind kind, void (*act)(action *), int address,
                 uint32_t default_operand)
{
    detail how = {sp_access_form_of(d, kind), act,
                  .expects = act == arrive && sp_with(d, "expect_tx"),
                  .is_local = kind == SP_EVENT_COPY_ARRIVE || (act != arrive && act != transact),
                  .may_not_complete = sp_with(d, "noComplete")};
    how.form.bytes = how.form.alignment = sizeof(uint64_t);
    how.form.flags = sp_with(d, "relaxed") ? SP_RELAXED : 0;
    how.form.scope = sp_with(d, "cluster") ? SP_SCOPE_CLUSTER : SP_SCOPE_BLOCK;
    how.form.writes = false;
    d->program->has_relaxed_mbarriers |= how.form.flags & SP_RELAXED;
    const int64_t offset = sp_add_address(d, sp_operand(d, address), &how.form.space);
    if (d->instruction->operand_count > address + 1)
        sp_add_source(d, sp_operand(d, address + 1), 32);
    else
        sp_add_source_register(d, sp_constant(d, default_operand, 32));
    if (address)
        sp_add_result(d, sp_operand(d, 0));
    if (act == test_phase && !(d->results[0] & SP_REG_PREDICATE))
        sp_refuse_operands(d);
    sp_name_operation(d, sp_operation_name(kind));
    sp_sim_op *op =
        sp_emit(d, run_mbarrier,
                SP_HAS_ADDRESS | SP_SYNCHRONIZES | (act == test_phase ? SP_ENDS_SEGMENT : 0));
    op->offset = offset;
    op->detail = SP_DETAIL(d, how);
}

static void run_pending_count(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    sp_word state[2];
    sp_get(warp, op->sources[0], state);
    sp_unpack_words(warp, op->results, 1, 32, false, lanes, &state[1]);
}

bool sp_decode_mbarrier(sp_decoder *d)
{
    if (!sp_with_only(d,
                      "init inval arrive arrive_drop expect_tx complete_tx test_wait try_wait "
                      "pending_count parity noComplete release acquire relaxed cta cluster shared "
                      "shared::* phase_type::primary layout::v0"))
        return false;
    if (sp_with(d, "init")) {
        emit(d, SP_EVENT_MBARRIER_INIT, initialise, 0, 0);
    } else if (sp_with(d, "inval")) {
        emit(d, SP_EVENT_MBARRIER_INVALIDATE, invalidate, 0, 0);
    } else if (sp_with(d, "arrive") || sp_with(d, "arrive_drop")) {
        emit(d, sp_with(d, "arrive") ? SP_EVENT_MBARRIER_ARRIVE : SP_EVENT_MBARRIER_DROP, arrive,
             sp_operand(d, 0)->kind != SP_PTX_ADDRESS, 1);
    } else if (sp_with(d, "expect_tx") || sp_with(d, "complete_tx")) {
        emit(d, sp_with(d, "expect_tx") ? SP_EVENT_MBARRIER_EXPECT : SP_EVENT_MBARRIER_COMPLETE,
             transact, 0, 0);
    } else if (sp_with(d, "test_wait") || sp_with(d, "try_wait")) {
        sp_operand(d, 2);
        emit(d, SP_EVENT_MBARRIER_WAIT, test_phase, 1, 0);
    } else if (sp_with(d, "pending_count")) {
        sp_add_result(d, sp_operand(d, 0));
        sp_add_source(d, sp_operand(d, 1), 64);
        sp_emit(d, run_pending_count, SP_COMPUTES);
    } else {
        return false;
    }
    return true;
}

/* The copies have ended already. Without .noinc the arrival is one that it also adds. */
bool sp_decode_cp_async_arrive(sp_decoder *d)
{
    emit(d, SP_EVENT_COPY_ARRIVE, arrive, 0, sp_with(d, "noinc"));
    return true;
}
