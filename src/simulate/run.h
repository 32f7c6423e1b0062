/* Simulates one launch and judges it. Several may run at once, each with its own arena. */
#ifndef SP_SIMULATE_RUN_H
#define SP_SIMULATE_RUN_H

#include "judge/result.h"
#include "simulate/job.h"

/* A launch that the target would refuse, or whose block is unknown, is not run. False, with *error,
 * if the kernel's code or an argument is at fault. */
bool sp_run_launch(sp_arena *arena, const sp_launch_job *job, sp_traced_launch *launch,
                   sp_sim_error *error);
/* A launch of which nothing ran, for these findings; or with none, for `reason`. */
sp_traced_launch sp_launch_not_run(sp_arena *arena, const sp_launch_job *job,
                                   sp_trace_findings findings, const char *reason);
/* What a program that was built against the traced header would have asked for with the real one,
 * where it asks for `bytes`. */
int64_t sp_real_dynamic_bytes(const sp_subject *subject, int64_t bytes);

#endif
