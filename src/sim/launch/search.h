/* Chooses made-up arguments that run as much of a kernel as possible. */
#ifndef SP_SIM_LAUNCH_SEARCH_H
#define SP_SIM_LAUNCH_SEARCH_H

#include "sim/launch/arguments.h"

/* Tries values on the first cluster of a launch that has not run, and leaves the best in the
 * fields. It takes at most half as much work as the launch's budget. */
void sp_search_arguments(sp_arena *arena, const sp_sim_request *request, const sp_program *program,
                         const sp_recorded_launch *launch, sp_arguments *arguments);

#endif
