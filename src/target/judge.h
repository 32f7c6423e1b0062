/* A launch with every figure worked out, and what is wrong with it in words. */
#ifndef SP_TARGET_JUDGE_H
#define SP_TARGET_JUDGE_H

#include "findings/outcome.h"
#include "target/conditions.h"

/* The findings have no place: only the caller knows where each figure came from. */
typedef struct sp_judged_launch {
    sp_target target;
    sp_launch_shape shape;
    sp_launch_check check;
    sp_occupancy occupancy;
    sp_outcome outcome;       /* of its problems; the source of every `fits` */
    sp_conditions conditions; /* on which it holds, with the blocks that it requires */
    double waves;             /* 0 if unknown */
    sp_finding *problems;
    int problem_count;
    sp_finding *remarks; /* warnings and notes */
    int remark_count;
} sp_judged_launch;

sp_judged_launch *sp_judge_launch(sp_arena *arena, const sp_target *target, const sp_launch *launch,
                                  const sp_launch_shape *shape);

/* "1,040 bytes (1,024 and 16 static)". */
const char *sp_needed_bytes(sp_arena *arena, const sp_launch *launch);

#endif
