#include "sim/machine/groups.h"

#include "sim/machine/events.h"
#include "sim/machine/faults.h"
#include "sim/machine/lanes.h"
#include "sim/machine/mbarrier.h"

static sp_sim_warp *end_of_group(const sp_sim_warp *warp)
{
    const int end = (warp->index | (SP_WARPGROUP_WARPS - 1)) + 1,
              warps = warp->run->warps_per_block;
    return warp->block->warps + (end < warps ? end : warps);
}

void sp_end_wgmma_waits(sp_sim_warp *warp)
{
    sp_sim_warp *const first = warp - warp->index % SP_WARPGROUP_WARPS, *const end =
                                                                            end_of_group(warp);
    uint32_t committed = UINT32_MAX;
    for (const sp_sim_warp *other = first; other < end; other++)
        if (other->live && other->mma_groups < committed)
            committed = other->mma_groups;
    for (sp_sim_warp *other = first; other < end; other++)
        for (int i = other->waiting_count - 1; i >= 0; i--) {
            const sp_waiting_group *group = &other->waiting[i];
            if (group->kind != SP_AT_WGMMA_WAIT || group->what > committed)
                continue;
            sp_tell_simply(other, group->op, SP_EVENT_MMA_WAIT, group->lanes,
                           (uint32_t)group->op->offset, 0);
            sp_end_wait(other, i);
            warp->run->changes++;
        }
}

void sp_note_bulk_store(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane)
{
    warp->last_bulk_store = op;
    warp->storing |= 1U << lane;
    warp->commits_since_store[lane] = 0;
}

void sp_commit_bulk_stores(sp_sim_warp *warp, uint32_t lanes)
{
    SP_EACH_LANE(lane, lanes & warp->storing)
    {
        warp->commits_since_store[lane]++;
    }
}

void sp_wait_for_bulk_stores(sp_sim_warp *warp, uint32_t lanes, uint32_t pending)
{
    SP_EACH_LANE(lane, lanes & warp->storing)
    {
        if (warp->commits_since_store[lane] > pending)
            warp->storing &= ~(1U << lane);
    }
}

static void report_unfinished_store(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane)
{
    sp_sim_run *run = warp->run;
    const sp_fault_access store =
        sp_access_by(warp, warp->last_bulk_store, lane, "bulk store", false);
    sp_fault *fault = sp_begin_fault(run, SP_EARLY_EXIT, SP_WARNING, (sp_marks){0}, NULL, store);
    if (!fault)
        return;
    sp_add_fault_access(fault, sp_access_by(warp, op, lane, "exit", false));
    sp_describe_fault(
        run, fault, "commit it, and run cp.async.bulk.wait_group.read 0 before the exit",
        "%s exits while the bulk store at %s may still be reading shared memory, which "
        "the next block may then be given",
        sp_thread_name(run, store.rank, store.thread), sp_where_is(run, store.site));
}

void sp_leave_groups(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    if (lanes & warp->storing)
        report_unfinished_store(warp, op, (uint32_t)sp_first_lane(lanes & warp->storing));
    warp->storing &= ~lanes;
    if (!warp->live)
        sp_end_wgmma_waits(warp);
    if (!warp->block->live_warps)
        sp_leave_mbarriers(warp, op, (uint32_t)sp_first_lane(lanes));
}
