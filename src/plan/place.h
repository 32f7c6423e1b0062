/* From a resolved layout to its offsets, whatever the target. */
#ifndef SP_PLAN_PLACE_H
#define SP_PLAN_PLACE_H

#include "plan/placement.h"

/* Places both spaces. NULL after an error. The result has passed the audit. */
sp_placement *sp_place(sp_arena *arena, sp_findings *findings, const sp_resolved *resolved,
                       const sp_plan_options *options);

/* The offsets and size that sp_place() gives one space, with no audit and no handovers. With
 * `size_only` the size is the same, but the offsets may be others, and an alias's may be 0. */
sp_packing sp_pack_space(sp_arena *arena, const sp_resolved *resolved,
                         const sp_plan_options *options, bool size_only);
#endif
