/* What the user did not say of a launch comes from the layout, Triton's metadata or the kernel's
 * attributes. */
#ifndef SP_SIMULATE_DEFAULTS_H
#define SP_SIMULATE_DEFAULTS_H

#include "simulate/job.h"

typedef struct {
    sp_sim_request launch; /* the block is 0s if nothing tells it */
    /* NULL, or what was assumed of the launch, and the flag that settles it. */
    const char *assumed, *settled_by;
} sp_settled_launch;

/* `plan` may be NULL. The dynamic bytes are those of the real build. */
sp_settled_launch sp_settle_launch(sp_arena *arena, const sp_launch_job *job, const sp_plan *plan);
/* The module's own architecture, or an H100 if that is older than our tables. */
const sp_target *sp_target_for_ptx(sp_arena *arena, const sp_ptx_module *module);
/* Whether the kernel, or anything that it calls, names a shared variable or has a barrier. */
bool sp_uses_shared_memory(sp_arena *arena, const sp_ptx_kernel *kernel);

/* The product, or SP_MAX_BYTES if that is less. A 0 after the first counts as 1. */
int64_t sp_volume(const int64_t dims[3]);

#endif
