/* What an mbarrier holds, and how its phases end. None of these makes an event. */
#ifndef SP_SIM_MACHINE_MBARRIER_H
#define SP_SIM_MACHINE_MBARRIER_H

#include "sim/machine/machine.h"

enum { SP_MAX_MBARRIER_COUNT = (1 << 20) - 1 };

/* Each is done by one lane of the warp, at an offset that is in bounds and aligned. */
void sp_init_mbarrier(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane, sp_sim_block *block,
                      uint32_t offset, uint32_t count);
/* NULL, with a fault, if none is there. It holds until the next init in that block. */
sp_mbarrier *sp_use_mbarrier(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane,
                             sp_sim_block *block, uint32_t offset, sp_marks address_marks);
void sp_invalidate_mbarrier(sp_sim_block *block, sp_mbarrier *mbarrier);

/* False, with a fault, if the phase does not expect so many. */
bool sp_arrive_at_mbarrier(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane,
                           sp_mbarrier *mbarrier, uint32_t count, bool drops);
void sp_expect_bytes(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane, sp_mbarrier *mbarrier,
                     uint32_t bytes);
void sp_complete_bytes(sp_sim_run *run, sp_mbarrier *mbarrier, uint32_t bytes);

/* Reports that the lane does what the PTX ISA forbids: `deed` is a clause about "an mbarrier". */
void sp_misuse_mbarrier(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane, uint32_t offset,
                        sp_marks marks, const char *deed, const char *cure);

/* A block must wait for the copies that it makes into its own memory, before it exits. Call the
 * first before the copy's bytes are counted, and the second when a block's last thread has gone. */
void sp_note_own_copy(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane, sp_mbarrier *mbarrier);
void sp_leave_mbarriers(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lane);

/* The one at an offset, or NULL. */
sp_mbarrier *sp_mbarrier_at(const sp_sim_block *block, uint32_t offset);

#endif
