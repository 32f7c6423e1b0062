/* A barrier with a count lets go the first warps that fill it, whichever they are. So if two groups
 * of warps use one barrier number at the same time, a warp of one may meet those of the other. Each
 * arrival must therefore come after all those of the barrier's last use. */
#ifndef SP_JUDGE_MIXUPS_H
#define SP_JUDGE_MIXUPS_H

#include "judge/pairs.h"

typedef struct sp_mixups sp_mixups;

sp_mixups *sp_mixups_new(sp_pairs *pairs, sp_order *order);
/* An arrival at a block's barrier, or a leaving of it, after the order has taken that. All who
 * leave must do so before the next arrival, as in a simulation. */
void sp_mixups_step(sp_mixups *mixups, const sp_event *event);

#endif
