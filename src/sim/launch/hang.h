/* Clusters whose threads cannot go on. */
#ifndef SP_SIM_LAUNCH_HANG_H
#define SP_SIM_LAUNCH_HANG_H

#include "sim/machine/machine.h"

/* Watches rounds of turns that changed no memory. Start with {0}, and again after each change. */
typedef struct {
    int64_t rounds, waiting_rounds;
    uint64_t state;
} sp_hang_watch;

/* Call this after each such round, with all the clusters that have started and not ended. True if
 * no later round will change anything either. */
bool sp_are_stuck(sp_hang_watch *watch, sp_sim_cluster *const *clusters, int count);

/* Reports who waits for what, and stops the launch. */
void sp_report_hang(sp_sim_cluster *cluster);

#endif
