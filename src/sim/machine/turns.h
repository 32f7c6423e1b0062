/* Runs the warps of a cluster in turn. */
#ifndef SP_SIM_MACHINE_TURNS_H
#define SP_SIM_MACHINE_TURNS_H

#include "sim/machine/machine.h"

/* Gives each warp one turn. It lasts until all its lanes wait or doze, or it has run long enough.
 * This sets the cluster's `idling`, and returns early once the run's work passes its budget. */
void sp_run_round(sp_sim_cluster *cluster);

/* After so many long turns, the lanes that took them make way for the rest of their warp. */
enum { SP_LONG_TURNS = 8 };

#endif
