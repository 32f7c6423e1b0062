/* A program's launches that are run only for their results, and those that follow made-up ones. */
#ifndef SP_SIMULATE_REPEATS_H
#define SP_SIMULATE_REPEATS_H

#include "judge/result.h"
#include "simulate/job.h"

/* With no events. NULL, with *error, as from sp_simulate(). */
const sp_recorded_launch *sp_run_unjudged(sp_arena *arena, const sp_launch_job *job,
                                          sp_sim_error *error);
/* The simulator finds some faults by itself. False if it found none in such a launch. */
bool sp_faults_of_unjudged(sp_arena *arena, const sp_launch_job *job, const sp_recorded_launch *ran,
                           sp_traced_launch *launch);
/* For a launch whose arguments the program may have worked out from made-up values. */
void sp_doubt_faults(sp_arena *arena, sp_traced_launch *launch);

#endif
