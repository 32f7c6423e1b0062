/* Makes and starts clusters. One that has ended can start again, as other blocks of the grid. */
#ifndef SP_SIM_MACHINE_CLUSTER_H
#define SP_SIM_MACHINE_CLUSTER_H

#include "sim/machine/machine.h"

/* NULL if the launch has stopped for lack of memory. */
sp_sim_cluster *sp_new_cluster(sp_sim_run *run);
/* Clusters are numbered with x running fastest. */
void sp_start_cluster(sp_sim_cluster *cluster, int64_t number);

#endif
