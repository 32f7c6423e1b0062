#include "sim/machine/lanes.h"

#include "sim/machine/faults.h"
#include "sim/machine/registers.h"

static void add_group(sp_lane_group *groups, int *count, uint32_t lanes, int segment)
{
    for (int i = 0; i < *count; i++)
        if (groups[i].segment == segment) {
            groups[i].lanes |= lanes;
            return;
        }
    groups[(*count)++] = (sp_lane_group){lanes, segment};
}

void sp_send_lanes(sp_sim_warp *warp, uint32_t lanes, int segment)
{
    warp->running &= ~lanes;
    add_group(warp->ready, &warp->ready_count, lanes, segment);
}

void sp_doze(sp_sim_warp *warp, uint32_t lanes, int segment)
{
    warp->running &= ~lanes;
    add_group(warp->dozing, &warp->dozing_count, lanes, segment);
}

void sp_wake_dozers(sp_sim_warp *warp)
{
    for (int i = 0; i < warp->dozing_count; i++)
        sp_send_lanes(warp, warp->dozing[i].lanes, warp->dozing[i].segment);
    warp->dozing_count = 0;
}

/* Lanes in a call are behind those that wait for it to return. */
static int64_t progress_of(const sp_sim_warp *warp, sp_lane_group group)
{
    return warp->run->program->segments[group.segment].rank -
           ((int64_t)warp->depth[sp_first_lane(group.lanes)] << 32);
}

void sp_choose_lanes(sp_sim_warp *warp)
{
    int best = 0;
    for (int i = 1; i < warp->ready_count; i++)
        if (progress_of(warp, warp->ready[i]) < progress_of(warp, warp->ready[best]))
            best = i;
    warp->running = warp->ready[best].lanes;
    warp->next = warp->ready[best].segment;
    warp->ready[best] = warp->ready[--warp->ready_count];
}

void sp_wait_at(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, sp_wait_kind kind,
                uint32_t what)
{
    warp->running &= ~lanes;
    for (int i = 0; i < warp->waiting_count; i++)
        if (warp->waiting[i].op == op && warp->waiting[i].what == what) {
            warp->waiting[i].lanes |= lanes;
            return;
        }
    warp->waiting[warp->waiting_count++] = (sp_waiting_group){op, lanes, kind, what};
}

void sp_end_wait(sp_sim_warp *warp, int index)
{
    const sp_waiting_group group = warp->waiting[index];
    warp->waiting[index] = warp->waiting[--warp->waiting_count];
    sp_send_lanes(warp, group.lanes, group.op->segment + 1);
}

static bool meet_each_other(const sp_waiting_group *a, const sp_waiting_group *b)
{
    return b->kind == SP_AT_MEETING && a->what == b->what && a->op->together == b->op->together &&
           (a->op == b->op || (a->op->variant == b->op->variant && !(a->op->variant & SP_SAME_OP)));
}

static sp_reg brought_to(const sp_sim_op *op)
{
    return op->source_count > 1 ? op->sources[1] : SP_NO_REG;
}

/* Copies what each group brings into one register, as one group's result may replace it. */
static sp_reg collect(sp_sim_warp *warp, const sp_waiting_group *like)
{
    const sp_reg exchange = warp->run->program->exchange;
    const sp_reg narrow = exchange & ~(sp_reg)SP_REG_WIDTH;
    const sp_reg collected = brought_to(like->op) & SP_REG_WIDE ? exchange : narrow;
    *sp_marks_of(warp, exchange) = (sp_marks){0};
    for (int i = 0; i < warp->waiting_count; i++) {
        const sp_waiting_group *group = &warp->waiting[i];
        const sp_reg brought = brought_to(group->op);
        sp_word words[2];
        if (!meet_each_other(like, group))
            continue;
        sp_pack_words(warp, &brought, 1, 64, words);
        sp_put(warp, collected, group->lanes, words);
    }
    return collected;
}

static bool hold_meeting(sp_sim_warp *warp, sp_waiting_group like)
{
    sp_meeting meeting = {like.what, 0, true, brought_to(like.op)};
    for (int i = 0; i < warp->waiting_count; i++)
        if (meet_each_other(&like, &warp->waiting[i]))
            meeting.members |= warp->waiting[i].lanes;
    if (like.what & warp->live & ~meeting.members)
        return false;
    if (meeting.members != like.lanes)
        meeting.brought = collect(warp, &like);
    for (int i = warp->waiting_count - 1; i >= 0; i--) {
        const sp_waiting_group group = warp->waiting[i];
        if (!meet_each_other(&like, &group))
            continue;
        group.op->together(warp, group.op, group.lanes, &meeting);
        meeting.is_first = false;
        sp_end_wait(warp, i);
    }
    return true;
}

void sp_hold_meetings(sp_sim_warp *warp)
{
    for (int i = 0; i < warp->waiting_count; i++)
        if (warp->waiting[i].kind == SP_AT_MEETING && hold_meeting(warp, warp->waiting[i]))
            i = -1;
}

void sp_run_meeting(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const uint32_t *masks = sp_lanes_of(warp, op->sources[0]);
    const sp_marks marks = *sp_marks_of(warp, op->sources[0]);
    const uint32_t mask = masks[sp_first_lane(lanes)];
    if (sp_is_in_doubt(marks, lanes))
        warp->cluster->doubted_syncs =
            sp_join_marks(warp->cluster->doubted_syncs, sp_causes(warp, lanes, marks));
    if (!(mask & warp->live & ~lanes) &&
        (!(marks.facts & SP_VARIES) || sp_lanes_with(masks, lanes, mask) == lanes)) {
        op->together(warp, op, lanes, &(sp_meeting){mask, lanes, true, brought_to(op)});
        return;
    }
    for (uint32_t alike; lanes; lanes &= ~alike) {
        alike = sp_lanes_with(masks, lanes, masks[sp_first_lane(lanes)]);
        sp_wait_at(warp, op, alike, SP_AT_MEETING, masks[sp_first_lane(alike)]);
    }
    sp_hold_meetings(warp);
}

void sp_note_poll(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, uint64_t addresses,
                  unsigned polled)
{
    sp_poll *last = &warp->polls[op->segment % SP_POLL_SLOTS];
    const bool repeated = last->op == op && last->lanes == lanes && last->addresses == addresses &&
                          last->changes == warp->run->changes;
    *last = (sp_poll){op, lanes, 0, addresses, warp->run->changes};
    if (repeated || polled == SP_POLLED_MBARRIER) {
        last->polled = polled;
        warp->cluster->idling |=
            polled |
            (polled == SP_POLLED_SHARED && !(op->traits & SP_AWAITS_CHANGE) ? SP_ONLY_REREAD : 0);
        sp_doze(warp, lanes, op->segment + 1);
    }
}
