/* What the ISA asks of a warp at an instruction that is `.aligned`. Where a kernel does otherwise,
 * nobody knows which bytes a GPU touches. So these end the launch, and are then false. */
#ifndef SP_SIM_MACHINE_ALIGNED_H
#define SP_SIM_MACHINE_ALIGNED_H

#include "sim/machine/access.h"

/* For the lanes of a meeting: none of the 32 has exited, or is missing from the block. */
bool sp_require_whole_warp(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes);
/* All lanes have one value in this source of the op. `what` is its name: "address". */
bool sp_require_one_value(sp_sim_warp *warp, const sp_sim_op *op, int source, const char *what);
/* Begins the access of an ldmatrix or stmatrix, whose first lanes each have the address of a row in
 * the op's second source. The warp is whole, and all rows are in shared memory. */
bool sp_begin_rows(sp_sim_access *access, sp_sim_warp *warp, const sp_sim_op *op,
                   const sp_access_form *form, uint32_t lanes, uint32_t rows);

#endif
