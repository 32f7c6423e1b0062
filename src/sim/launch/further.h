/* One choice of arguments cannot take both ways of a branch, or end a loop at each of its stages.
 * This picks further choices that do. */
#ifndef SP_SIM_LAUNCH_FURTHER_H
#define SP_SIM_LAUNCH_FURTHER_H

#include "sim/launch/trials.h"

/* `best` is the search's choice. The list lives in `keep`. */
sp_choices sp_further_choices(sp_arena *keep, sp_sim_trials *trials, const sp_sim_trial *best);

#endif
