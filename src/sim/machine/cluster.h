/* Makes and starts clusters. One that has ended can start again, as other blocks of the grid. */
#ifndef SP_SIM_MACHINE_CLUSTER_H
#define SP_SIM_MACHINE_CLUSTER_H

#include "sim/machine/machine.h"

/* NULL if the launch has stopped for lack of memory. */
sp_sim_cluster *sp_new_cluster(sp_sim_run *run);
/* Clusters are numbered with x running fastest. */
void sp_start_cluster(sp_sim_cluster *cluster, int64_t number);
/* The index in the grid of a cluster's first block. */
void sp_corner_of_cluster(const sp_recorded_launch *launch, int64_t number, int64_t corner[3]);

#endif
