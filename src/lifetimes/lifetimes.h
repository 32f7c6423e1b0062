/* The judge: whether a layout is true of a recorded launch. lifetimes.c says why it can be trusted.
 */
#ifndef SP_LIFETIMES_LIFETIMES_H
#define SP_LIFETIMES_LIFETIMES_H

#include "judge/result.h"
#include "judge/survey.h"

/* `traced` is NULL for a launch that is held to no layout. The result keeps nothing of the survey.
 * Its `name` and `has_header` are left to the caller. */
sp_traced_launch sp_judge_trace(sp_arena *arena, const sp_survey *survey,
                                const sp_traced_arena *traced);
/* Adds a reason why the launch cannot pass. */
void sp_add_unseen(sp_arena *arena, sp_traced_launch *launch, const char *reason);

#endif
