/* The probes' PTX, made ready for one plan and one driver. */
#ifndef SP_GPU_PTX_H
#define SP_GPU_PTX_H

#include "verify/launcher.h"

/* Rewrites the places that probes/replica.cuh describes. The versions are CUDA's: 12040 for 12.4.
 */
const char *sp_ptx_for(sp_arena *arena, const sp_kernel_spec *spec, int arch, int driver_version,
                       int toolkit_version);

#endif
