/* Before a kernel is compiled its registers are unknown, and so may other figures be. A launch that
 * holds then does so only for some of their values, and every report says for which. */
#ifndef SP_TARGET_CONDITIONS_H
#define SP_TARGET_CONDITIONS_H

#include "target/launch.h"

/* Each is 0 if the figure is known, or if any value would do. Together they suffice. */
typedef struct {
    int64_t least_registers, most_registers, most_barriers, most_threads;
    int64_t most_grid; /* blocks, of a cooperative launch */
} sp_conditions;

/* For a launch without faults, and with the blocks that its shape requires. */
sp_conditions sp_conditions_of(const sp_target *target, const sp_launch_check *check,
                               const sp_launch_shape *asked);
/* "at most 128 registers and at most 12 barriers"; NULL if there are no conditions. */
const char *sp_conditions_phrase(sp_arena *arena, sp_conditions conditions);

#endif
