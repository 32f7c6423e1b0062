/* Whether a layout is true of a launch. lifetimes.c says why the answer can be trusted. */
#ifndef SP_LIFETIMES_LIFETIMES_H
#define SP_LIFETIMES_LIFETIMES_H

#include "judge/judge.h"
#include "lifetimes/zones.h"

/* As sp_judge_result(), with the layout's faults too. The launch must have kept its logs. */
sp_traced_launch sp_judge_with_layout(sp_arena *arena, sp_judge *streamed,
                                      const sp_traced_arena *traced);

#endif
