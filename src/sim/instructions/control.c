/* Branches, and the ends of threads. */
#include "sim/instructions/families.h"
#include "sim/machine/events.h"
#include "sim/machine/faults.h"
#include "sim/machine/groups.h"
#include "sim/machine/lanes.h"
#include "sim/machine/registers.h"
#include "sim/machine/steering.h"
#include "sim/machine/tensor_memory.h"

static void run_branch(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    if (lanes == warp->running)
        warp->next = op->targets[0];
    else
        sp_send_lanes(warp, lanes, op->targets[0]);
}

/* Targets are instructions until the whole function has been decoded. */
static void emit_jump(sp_decoder *d, sp_op_function *run, const sp_ptx_operand *labels, int count)
{
    sp_sim_op *op = sp_emit(d, run, SP_ENDS_SEGMENT | SP_JUMPS);
    op->source_uses = SP_DECIDES;
    op->targets = SP_NEW(d->arena, int, count);
    for (int i = 0; i < count; i++) {
        if (labels[i].kind != SP_PTX_LABEL)
            sp_refuse_operands(d);
        else
            op->targets[op->target_count++] = labels[i].index;
    }
}

bool sp_decode_bra(sp_decoder *d)
{
    emit_jump(d, run_branch, sp_operand(d, 0), 1);
    return true;
}

static void run_switch(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    const uint32_t *indices = sp_lanes_of(warp, op->sources[0]);
    sp_steer(warp, op, lanes, op->sources[0]);
    for (uint32_t alike; lanes; lanes &= ~alike) {
        const uint32_t index = indices[sp_first_lane(lanes)];
        alike = sp_lanes_with(indices, lanes, index);
        if (index < (uint32_t)op->target_count)
            sp_send_lanes(warp, alike, op->targets[index]);
        else
            sp_stop_run(warp->run, op, "the index of the branch at %s is past its list of targets",
                        sp_where_is(warp->run, op->site));
    }
}

bool sp_decode_brx(sp_decoder *d)
{
    const sp_ptx_operand *targets = sp_operand(d, 1);
    sp_add_source(d, sp_operand(d, 0), 32);
    if (targets->kind != SP_PTX_TARGETS)
        sp_refuse_operands(d);
    else
        emit_jump(d, run_switch, targets->items, targets->count);
    return true;
}

static void run_exit(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    sp_tell_simply(warp, op, SP_EVENT_EXIT, lanes, 0, 0);
    warp->running &= ~lanes;
    warp->live &= ~lanes;
    warp->block->live_warps -= !warp->live;
    warp->cluster->live_threads -= sp_lane_count(lanes);
    warp->run->changes++;
    sp_forget_steering(warp, lanes);
    sp_hold_meetings(warp);
    sp_leave_barriers(warp, lanes);
    sp_leave_groups(warp, op, lanes);
    if (!warp->block->live_warps)
        sp_leave_tensor_memory(warp, op, (uint32_t)sp_first_lane(lanes));
}

bool sp_decode_exit(sp_decoder *d)
{
    sp_emit(d, run_exit, SP_ENDS_SEGMENT | SP_LEAVES);
    return true;
}

static void run_trap(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes)
{
    warp->run->launch->simulated->trapped |= !warp->run->stopped && !warp->run->last_rounds;
    sp_trap_lanes(warp, op, lanes, "trapped");
}

bool sp_decode_trap(sp_decoder *d)
{
    sp_emit(d, run_trap, SP_ENDS_SEGMENT | SP_DEAD_END);
    return true;
}
