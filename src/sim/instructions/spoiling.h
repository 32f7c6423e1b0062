/* Which bits of an arithmetic result are unwritten. They are followed one by one, since code may
 * well read a word that is partly written and then drop the rest. */
#ifndef SP_SIM_INSTRUCTIONS_SPOILING_H
#define SP_SIM_INSTRUCTIONS_SPOILING_H

#include "sim/machine/machine.h"

/* Writes the results of an op whose `detail` is an sp_math, and which has been run on `rows`. */
void sp_put_with_unwritten(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                           void *const *rows, sp_marks marks);

#endif
