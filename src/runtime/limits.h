/* What the target allows a program's kernel: its attributes, its occupancy and its launches. Under
 * a traced header, the bytes that count are those that the real one would have. */
#ifndef SP_RUNTIME_LIMITS_H
#define SP_RUNTIME_LIMITS_H

#include "runtime/modules.h"

sp_device_facts sp_facts_of_target(const sp_target *target);
/* Fills in the limits among the kernel's facts. */
void sp_limit_kernel(sp_arena *arena, const sp_target *target, sp_loaded_kernel *kernel);
/* With the grid, block and cluster that the GPU makes of it. The rest take such a call. */
sp_cuda_launch sp_call_as_run(const sp_loaded_kernel *kernel, sp_cuda_launch call);
/* Whether CUDA would tell the occupancy of its clusters. */
bool sp_has_valid_cluster(sp_arena *arena, const sp_target *target, const sp_loaded_kernel *kernel,
                          const sp_cuda_launch *call);
sp_occupancy_facts sp_occupancy_of_call(sp_arena *arena, const sp_target *target,
                                        const sp_loaded_kernel *kernel, const sp_cuda_launch *call);

/* The call as a job, from one that has what holds for every launch. */
sp_launch_job sp_job_of_call(sp_launch_job job, const sp_loaded_kernel *kernel,
                             const sp_cuda_launch *call);
/* The error that CUDA would give for the launch, with a finding for each cause. A node of a graph
 * may yet be given its cluster. */
sp_cuda_status sp_refuse_call(sp_arena *arena, const sp_launch_job *job,
                              const sp_loaded_kernel *kernel, const sp_cuda_launch *call,
                              bool is_node, sp_trace_findings *found);
/* The finding for the kernel's `refused_opt_in`. */
sp_trace_findings sp_refuse_opt_in(sp_arena *arena, const sp_target *target,
                                   const sp_loaded_kernel *kernel);

#endif
