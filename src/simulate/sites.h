/* Places in the source, for a kernel whose PTX may name none. */
#ifndef SP_SIMULATE_SITES_H
#define SP_SIMULATE_SITES_H

#include "recording/launch.h"
#include "simulate/kernels.h"

/* Where the kernel's code starts. Its file is NULL if that is unknown. */
sp_source_line sp_start_of_kernel(const sp_ptx_kernel *kernel);
/* A sink that first gives each instruction with no source line its line in the PTX. */
sp_event_sink sp_with_ptx_lines(sp_arena *arena, const sp_ptx_kernel *kernel, sp_event_sink next);

#endif
