/* Runs the clusters of a launch. */
#ifndef SP_SIM_LAUNCH_GRID_H
#define SP_SIM_LAUNCH_GRID_H

#include "sim/machine/global.h"

/* Sets up a run of the launch, whose `simulated` is there. The run has its own arena, under
 * `arena`, and puts what it finds in `keep`. */
sp_sim_run *sp_begin_run(sp_arena *arena, sp_arena *keep, const sp_sim_request *request,
                         const sp_program *program, sp_recorded_launch *launch,
                         const sp_parameters *parameters);

/* Runs the first `blocks`; or with 0 all of them, or as many as the budget allows and the last.
 * `finish` is called before the sink is told that the last cluster has ended. Either may be NULL.
 */
void sp_run_grid(sp_sim_run *run, int64_t blocks, const sp_event_sink *sink,
                 void (*finish)(sp_sim_run *run));

#endif
