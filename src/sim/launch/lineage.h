/* Writes of one value do not race. But two made-up values may be equal by chance: two arguments
 * that were given one number, or two small numbers from different addresses, or what comparing them
 * gave. So a run can follow where each lane's made-up value came from, and take two for one only if
 * they came the same way from the same bytes. That is slow, so it is a second look at a launch
 * whose verdict rests on such writes. */
#ifndef SP_SIM_LAUNCH_LINEAGE_H
#define SP_SIM_LAUNCH_LINEAGE_H

#include "sim/machine/machine.h"

/* For a run of one cluster, before it starts. */
void sp_follow_lineage(sp_sim_run *run);

#endif
