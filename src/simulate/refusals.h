/* What is wrong with a launch before any of it runs. */
#ifndef SP_SIMULATE_REFUSALS_H
#define SP_SIMULATE_REFUSALS_H

#include "judge/result.h"
#include "simulate/job.h"

/* Code for an 'a' architecture may have more static shared memory, however the GPU was named. */
sp_target sp_target_running(const sp_target *target, const sp_ptx_module *module);
/* Adds why the target would refuse the launch. The bytes are those of the real build. */
void sp_find_refusals(sp_arena *arena, const sp_launch_job *job, const sp_sim_request *launch,
                      int64_t static_bytes, sp_trace_findings *found);
/* Adds where the launch differs from the layout's. Its bytes count only with `uses_header`. */
void sp_find_launch_mismatches(sp_arena *arena, const sp_sim_request *launch, const sp_plan *plan,
                               bool uses_header, sp_trace_findings *found);

#endif
