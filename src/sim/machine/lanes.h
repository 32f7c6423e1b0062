/* Where the lanes of a warp go next. An op that ends its segment may take running lanes and send
 * them elsewhere, let them doze, or make them wait. Those that it leaves go on to `next`. */
#ifndef SP_SIM_MACHINE_LANES_H
#define SP_SIM_MACHINE_LANES_H

#include "sim/machine/machine.h"

void sp_send_lanes(sp_sim_warp *warp, uint32_t lanes, int segment);
/* They go on at the warp's next turn, so that others can give them what they poll for. */
void sp_doze(sp_sim_warp *warp, uint32_t lanes, int segment);
void sp_wake_dozers(sp_sim_warp *warp);
/* Makes the ready lanes that are furthest behind the running ones. There must be some. */
void sp_choose_lanes(sp_sim_warp *warp);

void sp_wait_at(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, sp_wait_kind kind,
                uint32_t what);
/* Lets the group `index` of those that wait go on after its op. The last takes its place. */
void sp_end_wait(sp_sim_warp *warp, int index);

/* A meeting is an op that runs once all lanes of a mask have come to it: a shuffle, a vote, an mma.
 * Its `run` is sp_run_meeting(), which calls its `together`. Its first source is the mask.
 *
 * Lanes may come from different ops with the same `together` and variant, unless that has
 * SP_SAME_OP. Each op is then called for its own lanes, and its second source is in `brought`. */
#define SP_SAME_OP (1U << 31)

struct sp_meeting {
    uint32_t mask, members; /* the second leaves out lanes that have exited */
    bool is_first;          /* of the calls for this meeting */
    sp_reg brought;
};

sp_op_function sp_run_meeting;
/* Ends the meetings that no longer wait for any lane. */
void sp_hold_meetings(sp_sim_warp *warp);

/* Call this after a read of a flag, with a hash of its addresses. If it is the same read as before
 * and nothing has changed since, the lanes doze. After a wait on an mbarrier that failed, they
 * always do. */
void sp_note_poll(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, uint64_t addresses,
                  unsigned polled);

#endif
