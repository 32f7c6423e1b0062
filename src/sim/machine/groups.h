/* The groups of wgmma and of bulk stores, as far as the simulator itself must follow them. */
#ifndef SP_SIM_MACHINE_GROUPS_H
#define SP_SIM_MACHINE_GROUPS_H

#include "sim/machine/machine.h"

/* Ends the waits for wgmma that the other warps of this one's warpgroup no longer hold up. */
void sp_end_wgmma_waits(sp_sim_warp *warp);

void sp_note_bulk_store(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane);
void sp_commit_bulk_stores(sp_sim_warp *warp, uint32_t lanes);
void sp_wait_for_bulk_stores(sp_sim_warp *warp, uint32_t lanes, uint32_t pending);

/* Call this once lanes have exited. It reports the bulk copies that none can wait for any more. */
void sp_leave_groups(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes);

#endif
