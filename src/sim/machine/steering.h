/* Follows which lanes are where they are because of something made up. */
#ifndef SP_SIM_MACHINE_STEERING_H
#define SP_SIM_MACHINE_STEERING_H

#include "sim/machine/machine.h"

/* The register decides where these lanes go from the end of the op's segment. */
void sp_steer(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, sp_reg deciding);
/* The lanes have come to a segment, or with SP_NO_SEGMENT to the end of their function. */
void sp_rejoin(sp_sim_warp *warp, uint32_t lanes, int segment);
void sp_forget_steering(sp_sim_warp *warp, uint32_t lanes);

/* Runs an op whose guard is made up or unwritten in some of the running lanes. */
void sp_run_with_doubtful_guard(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes);

/* Notes that `causes` decided whether, or where, the arrays with these origins were written. Real
 * data might have set a flag there that is now still clear. */
void sp_doubt_arrays(sp_sim_cluster *cluster, uint32_t origins, sp_marks causes);

/* Adds that doubt to the marks of what an op loads, if it goes on to an address or a branch. */
static inline void sp_doubt_loaded(const sp_sim_warp *warp, const sp_sim_op *op, uint32_t origins,
                                   sp_marks *marks)
{
    const sp_sim_cluster *cluster = warp->cluster;
    if (op->result_uses & (SP_DECIDES | SP_INDEXES) &&
        cluster->doubted_arrays & sp_arrays_in_reach(&warp->run->program->window, origins))
        *marks = sp_join_marks(*marks, cluster->doubted_values);
}

/* Notes that a register says with whom, or how often, threads synchronise. */
void sp_note_sync_operand(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes, sp_reg reg);

#endif
