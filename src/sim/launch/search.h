/* Chooses made-up arguments that run as much of a kernel as possible. */
#ifndef SP_SIM_LAUNCH_SEARCH_H
#define SP_SIM_LAUNCH_SEARCH_H

#include "sim/launch/trials.h"

/* The best of its trials; NULL if no made-up argument matters. */
const sp_sim_trial *sp_search_arguments(sp_sim_trials *trials);

#endif
