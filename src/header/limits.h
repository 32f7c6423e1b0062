/* The limits that a header holds run-time values and unlisted instances to. */
#ifndef SP_HEADER_LIMITS_H
#define SP_HEADER_LIMITS_H

#include "header/contents.h"
#include "header/depend.h"

/* One of the GPUs that a header is for. The flags say which limits an argument could break there;
 * the planner has tested the others. */
typedef struct {
    sp_target gpu;
    sp_dependence on; /* of the layout with this target's params */
    bool block, registers, cluster, grid, max_bytes, min_blocks;
} sp_header_limits;

/* One for each of `plans.target_count`. */
const sp_header_limits *sp_header_limits_of(sp_arena *arena, sp_header_plans plans);
/* Of all that the tests of these limits go by; 0 if there are none. */
uint64_t sp_limits_digest(sp_arena *arena, sp_header_plans plans);

#endif
