/* The barriers of a warp, of a block and of a cluster. */
#include "base/arith.h"
#include "sim/instructions/families.h"
#include "sim/machine/events.h"
#include "sim/machine/faults.h"
#include "sim/machine/lanes.h"
#include "sim/machine/registers.h"
#include "sim/machine/steering.h"

/* A lane that is not in its own mask is ordered with no other, unless that mask is made up. */
static void sync_warp(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                      const sp_meeting *meeting)
{
    const bool is_real = !sp_is_in_doubt(*sp_marks_of(warp, op->sources[0]), meeting->members);
    const uint32_t mask = meeting->mask | (is_real ? 0 : meeting->members);
    if (meeting->is_first && meeting->members & mask)
        sp_tell_simply(warp, op, SP_EVENT_WARP_ARRIVE, meeting->members & mask, mask, 0);
    if (lanes & mask)
        sp_tell_simply(warp, op, SP_EVENT_WARP_LEAVE, lanes & mask, mask, 0);
}

bool sp_decode_warp_barrier(sp_decoder *d)
{
    sp_add_source(d, sp_operand(d, 0), 32);
    sp_emit_meeting(d, sync_warp, 0);
    return true;
}

/* The sources are the barrier, the count or 0, and for bar.red a predicate. */
typedef enum { SYNC, ARRIVE, COUNT_AYES, ALL_AYES, ANY_AYE } barrier_kind;
enum { MOST_THREADS = SP_MAX_WARPS * SP_WARP_LANES };

static void tell_barrier(const sp_sim_warp *warp, const sp_sim_op *op, sp_event_kind kind,
                         uint32_t lanes, uint32_t number)
{
    sp_event event;
    sp_begin_event(&event, warp, op, kind, lanes);
    event.barrier = (int)number;
    event.count = warp->block->barriers[number].expected;
    event.flags = op->variant == ARRIVE ? SP_NO_WAIT : 0;
    const sp_marks marks =
        sp_join_marks(*sp_marks_of(warp, op->sources[0]), *sp_marks_of(warp, op->sources[1]));
    if (sp_is_in_doubt(marks, lanes))
        sp_add_doubts(&event, warp, marks);
    sp_tell(warp, &event);
}

/* Lets go those that only arrive; or, once the barrier has ended, the others. */
static void release(sp_sim_warp *warp, uint32_t number, bool has_ended)
{
    const sp_named_barrier *barrier = &warp->block->barriers[number];
    for (int i = warp->waiting_count - 1; i >= 0; i--) {
        const sp_waiting_group *group = &warp->waiting[i];
        const uint32_t kind = group->op->variant;
        if (group->kind != SP_AT_BARRIER || group->what != number ||
            (kind == ARRIVE) == has_ended || group->lanes & barrier->present[warp->index])
            continue;
        if (has_ended)
            tell_barrier(warp, group->op, SP_EVENT_BARRIER_LEAVE, group->lanes, number);
        if (kind >= COUNT_AYES)
            sp_put_value(warp, group->op->results[0], group->lanes,
                         kind == COUNT_AYES ? barrier->ayes
                         : kind == ALL_AYES ? !barrier->noes
                                            : barrier->ayes != 0,
                         barrier->votes);
        sp_end_wait(warp, i);
    }
}

static void end_if_due(sp_sim_block *block, uint32_t number)
{
    sp_named_barrier *barrier = &block->barriers[number];
    const uint32_t all = (uint32_t)block->live_warps * SP_WARP_LANES;
    if (!barrier->arrived || barrier->arrived < (barrier->expected ? barrier->expected : all))
        return;
    SP_EACH_LANE(index, barrier->counted)
    {
        release(&block->warps[index], number, true);
    }
    barrier->counted = barrier->arrived = barrier->ayes = barrier->noes = 0;
    barrier->votes = (sp_marks){0};
    block->warps->run->changes++;
}

/* A warp counts as 32 threads, once all of its that have not exited are here. */
static void count_if_whole(sp_sim_warp *warp, uint32_t number)
{
    sp_named_barrier *barrier = &warp->block->barriers[number];
    if (!barrier->present[warp->index] || barrier->present[warp->index] != warp->live)
        return;
    barrier->present[warp->index] = 0;
    barrier->counted |= 1U << warp->index;
    barrier->arrived += SP_WARP_LANES;
    release(warp, number, false);
}

static void vote(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, sp_named_barrier *barrier)
{
    const uint32_t truth = sp_true_lanes(warp, op->sources[2]);
    const sp_marks marks = *sp_marks_of(warp, op->sources[2]);
    barrier->ayes += (uint32_t)sp_lane_count(lanes & truth);
    barrier->noes += (uint32_t)sp_lane_count(lanes & ~truth);
    barrier->votes.facts |= marks.facts & ~SP_VARIES;
    if (sp_check_written(warp, op, op->sources[2], lanes, "a barrier") || marks.made_up & lanes)
        barrier->votes.made_up = SP_ALL_LANES;
}

/* All who meet must give one count, and reduce in one way or not at all. */
static void check_agreement(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane, uint32_t number,
                            uint32_t count)
{
    sp_sim_run *run = warp->run;
    const sp_named_barrier *barrier = &warp->block->barriers[number];
    const sp_sim_op *other = barrier->last_op;
    const uint32_t all = (uint32_t)run->warps_per_block * SP_WARP_LANES;
    const uint32_t own = count ? count : all, others = barrier->expected ? barrier->expected : all;
    if (own == others && sp_max(op->variant, ARRIVE) == sp_max(other->variant, ARRIVE))
        return;
    const sp_marks causes =
        sp_join_marks(sp_causes(warp, 1U << lane, (sp_marks){0}), warp->cluster->doubted_syncs);
    sp_fault *fault = sp_begin_fault(run, SP_DATA_RACE, SP_ERROR, causes, NULL,
                                     sp_access_by(warp, op, lane, "barrier", false));
    if (!fault)
        return;
    sp_add_fault_access(fault, (sp_fault_access){"barrier", false, other->site, warp->block->rank,
                                                 barrier->last_thread});
    sp_describe_fault(run, fault,
                      "use one count and one form for all who meet, and another barrier number "
                      "for other threads",
                      "warps are at barrier %u at once, from %s and %s, with %s", number,
                      sp_where_is(run, other->site), sp_where_is(run, op->site),
                      own == others ? "a reduction that not all take part in"
                                    : sp_format(run->keep, "counts of %u and %u", others, own));
}

static void run_barrier(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const uint32_t *numbers = sp_lanes_of(warp, op->sources[0]);
    sp_note_sync_operand(warp, op, lanes, op->sources[0]);
    sp_note_sync_operand(warp, op, lanes, op->sources[1]);
    for (uint32_t alike; lanes; lanes &= ~alike) {
        const uint32_t first = (uint32_t)sp_first_lane(lanes), number = numbers[first];
        const uint32_t count = sp_lanes_of(warp, op->sources[1])[first];
        alike = sp_lanes_with(numbers, lanes, number);
        if (number >= SP_NAMED_BARRIERS || count % SP_WARP_LANES || count > MOST_THREADS) {
            sp_stop_thread(warp, op, first,
                           "used a barrier past number 15, or a count that is not whole warps,");
            return;
        }
        sp_named_barrier *barrier = &warp->block->barriers[number];
        if (barrier->arrived && (op != barrier->last_op || count != barrier->expected))
            check_agreement(warp, op, first, number, count);
        barrier->expected = count;
        barrier->last_op = op;
        barrier->last_thread = sp_thread_of(warp, first);
        barrier->present[warp->index] |= alike;
        if (op->variant >= COUNT_AYES)
            vote(warp, op, alike, barrier);
        tell_barrier(warp, op, SP_EVENT_BARRIER_ARRIVE, alike, number);
        sp_wait_at(warp, op, alike, SP_AT_BARRIER, number);
        count_if_whole(warp, number);
        end_if_due(warp->block, number);
    }
}

bool sp_decode_barrier(sp_decoder *d)
{
    const bool reduces = sp_with(d, "red");
    const barrier_kind kind = sp_with(d, "arrive") ? ARRIVE
                              : !reduces           ? SYNC
                              : sp_with(d, "popc") ? COUNT_AYES
                              : sp_with(d, "and")  ? ALL_AYES
                                                   : ANY_AYE;
    const bool has_count = d->instruction->operand_count > (reduces ? 3 : 1);
    if (reduces)
        sp_add_result(d, sp_operand(d, 0));
    sp_add_source(d, sp_operand(d, reduces), 32);
    sp_add_source_register(d,
                           has_count ? sp_value_of(d, sp_operand(d, reduces + 1), 32) : SP_NO_REG);
    if (reduces)
        sp_add_source(d, sp_operand(d, 2 + has_count), 1);
    sp_emit(d, run_barrier, SP_ENDS_SEGMENT | SP_WAITS | SP_SYNCHRONIZES)->variant = kind;
    return true;
}

/* The variant of both ops is their events' flags. */
static void pass_cluster_barrier(sp_sim_warp *warp)
{
    for (int i = warp->waiting_count - 1; i >= 0; i--) {
        const sp_waiting_group *group = &warp->waiting[i];
        if (group->kind != SP_AT_CLUSTER_BARRIER || group->lanes & ~warp->cluster_passed)
            continue;
        warp->cluster_passed &= ~group->lanes;
        sp_tell_simply(warp, group->op, SP_EVENT_CLUSTER_LEAVE, group->lanes, 0,
                       group->op->variant);
        sp_end_wait(warp, i);
    }
}

static void end_cluster_barrier_if_due(sp_sim_cluster *cluster)
{
    sp_sim_run *run = cluster->run;
    if (!cluster->arrived_threads || cluster->arrived_threads < cluster->live_threads)
        return;
    cluster->arrived_threads = 0;
    run->changes++;
    for (int rank = 0; rank < run->launch->cluster_blocks; rank++)
        for (int w = 0; w < run->warps_per_block; w++) {
            sp_sim_warp *warp = &cluster->blocks[rank].warps[w];
            warp->cluster_passed |= warp->cluster_arrived;
            warp->cluster_arrived = 0;
            pass_cluster_barrier(warp);
        }
}

static void run_cluster_arrive(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    if (lanes & (warp->cluster_arrived | warp->cluster_passed)) {
        sp_stop_thread(warp, op, (uint32_t)sp_first_lane(lanes),
                       "arrived at the cluster's barrier again, with no wait between,");
        return;
    }
    sp_tell_simply(warp, op, SP_EVENT_CLUSTER_ARRIVE, lanes, 0, op->variant);
    warp->cluster_arrived |= lanes;
    warp->cluster->arrived_threads += sp_lane_count(lanes);
    end_cluster_barrier_if_due(warp->cluster);
}

static void run_cluster_wait(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    if (lanes & warp->cluster_passed)
        sp_wait_at(warp, op, lanes & warp->cluster_passed, SP_AT_CLUSTER_BARRIER, true);
    if (lanes & ~warp->cluster_passed)
        sp_wait_at(warp, op, lanes & ~warp->cluster_passed, SP_AT_CLUSTER_BARRIER, false);
    pass_cluster_barrier(warp);
}

bool sp_decode_cluster_barrier(sp_decoder *d)
{
    sp_emit(d, sp_with(d, "arrive") ? run_cluster_arrive : run_cluster_wait,
            SP_ENDS_SEGMENT | SP_SYNCHRONIZES)
        ->variant = sp_with(d, "relaxed") ? SP_RELAXED : 0;
    return true;
}

void sp_leave_barriers(sp_sim_warp *warp, uint32_t lanes)
{
    for (uint32_t number = 0; number < SP_NAMED_BARRIERS; number++) {
        count_if_whole(warp, number);
        end_if_due(warp->block, number);
    }
    warp->cluster->arrived_threads -= sp_lane_count(lanes & warp->cluster_arrived);
    warp->cluster_arrived &= ~lanes;
    end_cluster_barrier_if_due(warp->cluster);
}
