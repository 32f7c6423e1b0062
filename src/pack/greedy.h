/* Packings that prove nothing, but come quickly. */
#ifndef SP_PACK_GREEDY_H
#define SP_PACK_GREEDY_H

#include "pack/subproblem.h"

/* With up to this many items, first fit is the cheapest way and needs no tables. */
enum { SP_FEW_ITEMS = 48 };

/* Tries a few orders, until one ends within `goal`. It gives the part a packing even with no work
 * left. Empty items are allowed among few. */
void sp_greedy(sp_arena *arena, sp_subproblem *part, int64_t goal, sp_work *work);

/* Repacks a part again and again, each time favouring the items that ended past the goal. */
typedef struct sp_wheel sp_wheel;

sp_wheel *sp_wheel_new(sp_arena *arena, sp_subproblem *part);
/* One packing. False once further turns are unlikely to help. */
bool sp_wheel_turn(sp_wheel *wheel, int64_t goal, sp_work *work);

#endif
