/* Carries the arrays that lanes point into through an op, lane by lane. Most ops need not: the
 * origins of their result are just those of all their sources. */
#ifndef SP_SIM_INSTRUCTIONS_POINTERS_H
#define SP_SIM_INSTRUCTIONS_POINTERS_H

#include "sim/machine/machine.h"

/* How the origins of an op's result follow from those of its sources. */
typedef enum { SP_FROM_ALL, SP_FROM_CHOSEN, SP_FROM_DIFFERENCE } sp_origin_rule;

/* Call the first before the op writes its first result, and the second after. */
void sp_derive_origins(const sp_sim_warp *warp, const sp_sim_op *op, sp_origin_rule rule,
                       uint32_t lanes, uint32_t origins[SP_WARP_LANES]);
void sp_put_origins(sp_sim_warp *warp, const sp_sim_op *op, uint32_t lanes,
                    const uint32_t origins[SP_WARP_LANES]);

#endif
