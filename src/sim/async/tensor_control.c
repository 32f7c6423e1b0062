/* The tcgen05 instructions that move no tile: allocation, waits, fences and commit. */
#include "sim/async/families.h"
#include "sim/instructions/loads.h"
#include "sim/instructions/plumbing.h"
#include "sim/machine/access.h"
#include "sim/machine/aligned.h"
#include "sim/machine/events.h"
#include "sim/machine/lanes.h"
#include "sim/machine/mbarrier.h"
#include "sim/machine/tensor_memory.h"

static void emit_meeting(sp_decoder *d, sp_meeting_function *together, uint32_t variant)
{
    sp_add_source_register(d, sp_constant(d, SP_ALL_LANES, 32));
    sp_emit_meeting(d, together, 0)->variant = SP_SAME_OP | variant;
}

/* The sources are where the address goes, and the columns. The whole warp may read it at once. */
static bool try_to_allocate(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const sp_issuer by = {warp, op, (uint32_t)sp_first_lane(lanes)};
    sp_word words[SP_MAX_WORDS];
    sp_sim_access access;
    uint32_t first;
    if (!sp_allocate_columns(&by, (uint32_t)sp_source_value(&by, 1), sp_address_marks(&by, 1, 1),
                             &first))
        return false;
    sp_fill_word(words, first, (sp_marks){0});
    sp_begin_access(&access, warp, op, op->detail, 1U << by.lane, op->sources[0], op->offset);
    sp_write_all(&access, words);
    sp_tell_simply(warp, op, SP_EVENT_WARP_ARRIVE, lanes, lanes, 0);
    sp_tell_simply(warp, op, SP_EVENT_WARP_LEAVE, lanes, lanes, 0);
    return true;
}

static void run_alloc(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const uint32_t columns =
        (uint32_t)sp_lane_value(warp, op->sources[1], (uint32_t)sp_first_lane(lanes));
    if (sp_require_one_value(warp, op, 1, "number of columns") && !try_to_allocate(warp, op, lanes))
        sp_wait_at(warp, op, lanes, SP_AT_TENSOR_ALLOC, columns);
}

/* The sources are the address and the columns. */
static void run_dealloc(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const sp_issuer by = {warp, op, (uint32_t)sp_first_lane(lanes)};
    if (!sp_require_one_value(warp, op, 1, "number of columns"))
        return;
    sp_free_columns(&by, (uint32_t)sp_source_value(&by, 0), (uint32_t)sp_source_value(&by, 1),
                    sp_address_marks(&by, 0, 2));
    for (int w = 0; w < warp->run->warps_per_block; w++) {
        sp_sim_warp *other = &warp->block->warps[w];
        for (int i = other->waiting_count - 1; i >= 0; i--)
            if (other->waiting[i].kind == SP_AT_TENSOR_ALLOC &&
                try_to_allocate(other, other->waiting[i].op, other->waiting[i].lanes))
                sp_end_wait(other, i);
    }
}

static void run_relinquish(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    sp_give_up_allocating(&(sp_issuer){warp, op, (uint32_t)sp_first_lane(lanes)});
}

static void gather_warp(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                        const sp_meeting *meeting)
{
    (void)meeting;
    sp_require_whole_warp(warp, op, lanes);
}

/* In a pair, the first warp may wait for one of the other block. A kernel must allow for that, but
 * cannot count on it. So here it always waits, and that orders nothing. The variant is 1 to free.
 */
static void run_meeting_peer(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const sp_issuer by = {warp, op, (uint32_t)sp_first_lane(lanes)};
    const uint32_t peers = sp_ranks_of_group(&by, true) & ~(1U << warp->block->rank);
    if (!peers)
        return;
    for (int w = 0; w < warp->run->warps_per_block; w++) {
        sp_sim_warp *other = &warp->cluster->blocks[sp_first_lane(peers)].warps[w];
        for (int i = 0; i < other->waiting_count; i++)
            if (other->waiting[i].kind == SP_AT_PEER && other->waiting[i].what == op->variant) {
                sp_end_wait(other, i);
                warp->run->changes++;
                return;
            }
    }
    sp_wait_at(warp, op, lanes, SP_AT_PEER, op->variant);
}

/* In a pair, each block allocates its own columns, and both get the same. */
bool sp_decode_tensor_alloc(sp_decoder *d)
{
    sp_access_form form = sp_access_form_of(d, SP_EVENT_STORE);
    if (!sp_with_only(d, "alloc dealloc relinquish_alloc_permit cta_group::1 cta_group::2 sync "
                         "aligned shared shared::cta"))
        return false;
    emit_meeting(d, gather_warp, 0);
    if (sp_with(d, "cta_group::2") && !sp_with(d, "relinquish_alloc_permit"))
        sp_emit(d, run_meeting_peer, SP_ENDS_SEGMENT | SP_WAITS | SP_SYNCHRONIZES)->variant =
            sp_with(d, "dealloc");
    if (sp_with(d, "alloc")) {
        form.bytes = form.alignment = sizeof(uint32_t);
        form.flags = SP_ALLOCATION;
        const int64_t offset = sp_add_address(d, sp_operand(d, 0), &form.space);
        sp_add_source(d, sp_operand(d, 1), 32);
        sp_name_operation(d, "tcgen05.alloc");
        sp_sim_op *op =
            sp_emit(d, run_alloc,
                    sp_traits_of_access(&form) | SP_ENDS_SEGMENT | SP_WAITS | SP_SYNCHRONIZES);
        op->offset = offset;
        op->detail = SP_DETAIL(d, form);
    } else if (sp_with(d, "dealloc")) {
        sp_add_source(d, sp_operand(d, 0), 32);
        sp_add_source(d, sp_operand(d, 1), 32);
        sp_name_operation(d, "tcgen05.dealloc");
        sp_emit(d, run_dealloc, SP_SYNCHRONIZES);
    } else {
        sp_name_operation(d, "tcgen05.relinquish_alloc_permit");
        sp_emit(d, run_relinquish, 0);
    }
    return true;
}

static void wait(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, const sp_meeting *meeting)
{
    (void)meeting;
    sp_tell_simply(warp, op, (sp_event_kind)(op->variant & ~SP_SAME_OP), lanes, 0, 0);
}

bool sp_decode_tensor_wait(sp_decoder *d)
{
    emit_meeting(d, wait,
                 sp_with(d, "wait::ld") ? SP_EVENT_TENSOR_LOAD_WAIT : SP_EVENT_TENSOR_STORE_WAIT);
    return true;
}

/* Sound libraries leave these fences out where an arrival releases. Only with one that is relaxed
 * do they make the order. */
static void run_fence(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    if (warp->run->program->has_relaxed_mbarriers)
        sp_tell_simply(warp, op, SP_EVENT_FENCE, lanes, 0, op->variant);
}

bool sp_decode_tensor_fence(sp_decoder *d)
{
    sp_emit(d, run_fence, 0)->variant =
        sp_with(d, "fence::before_thread_sync") ? SP_RELEASES : SP_ACQUIRES;
    return true;
}

/* The sources are the mbarrier, and the mask of a multicast if there is one. */
static void run_commit(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    SP_EACH_LANE(lane, lanes)
    {
        const sp_issuer by = {warp, op, lane};
        sp_shared_range signal;
        sp_event event;
        if (!sp_find_signal(&by, *(const sp_access_form *)op->detail, 0, op->offset, &signal))
            continue;
        SP_EACH_LANE(rank, op->source_count > 1 ? sp_multicast_ranks(&by, 1) : 1U << signal.rank)
        {
            sp_begin_event(&event, warp, op, SP_EVENT_TENSOR_COMMIT, 1U << lane);
            event.count = 1;
            event.scope = SP_SCOPE_CLUSTER;
            sp_mbarrier *mbarrier = sp_attach_signal(&event, &by, &signal, (int)rank);
            if (mbarrier && sp_arrive_at_mbarrier(warp, op, lane, mbarrier, 1, false))
                sp_tell(warp, &event);
            warp->run->work += 4;
        }
    }
}

bool sp_decode_tensor_commit(sp_decoder *d)
{
    sp_access_form form = sp_access_form_of(d, SP_EVENT_TENSOR_COMMIT);
    if (!sp_with_only(d, "commit cta_group::1 cta_group::2 mbarrier::arrive::one shared "
                         "shared::cluster multicast::cluster multicast::cluster::16b"))
        return false;
    sp_emit_giving_way(d);
    const int64_t offset = sp_add_address(d, sp_operand(d, 0), &form.space);
    if (sp_with(d, "multicast::cluster") || sp_with(d, "multicast::cluster::16b"))
        sp_add_source(d, sp_operand(d, 1), 32);
    sp_name_operation(d, "tcgen05.commit");
    sp_sim_op *op = sp_emit(d, run_commit, SP_HAS_ADDRESS | SP_SYNCHRONIZES);
    op->offset = offset;
    op->detail = SP_DETAIL(d, form);
    return true;
}
