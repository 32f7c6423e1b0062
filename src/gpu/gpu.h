/* The local GPUs. Nothing starts the CUDA driver until one of these is called. */
#ifndef SP_GPU_GPU_H
#define SP_GPU_GPU_H

#include "verify/launcher.h"

/* A device's limits as its driver reports them. What no driver reports comes from the table, and
 * for an architecture that the table lacks, from the nearest earlier one. On failure *why says
 * whether the GPU, the driver or CUDA support is missing. */
bool sp_gpu_query(sp_arena *arena, int ordinal, sp_target *target, const char **why);
/* A context on that device for the probes, closed when the arena is freed; NULL on failure. */
sp_launcher *sp_gpu_open(sp_arena *arena, int ordinal, const char **why);

#endif
