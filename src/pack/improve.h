/* Narrows the gap between a part's packing and the lower bound, a step at a time. */
#ifndef SP_PACK_IMPROVE_H
#define SP_PACK_IMPROVE_H

#include "pack/subproblem.h"

/* What the parts of one problem aim at together. Bytes count from the parts' base. */
typedef struct {
    int64_t bound;    /* proved, for the highest part; a multiple of the unit */
    int64_t capacity; /* a multiple of the unit, or -1 to minimise */
    int64_t unit;
} sp_aim;

/* A part that is no higher than this needs no more work. */
static inline int64_t sp_goal_of(const sp_aim *aim)
{
    return sp_max(aim->bound, aim->capacity);
}

typedef struct sp_improver sp_improver;

sp_improver *sp_improver_new(sp_arena *arena, sp_subproblem *part, sp_aim *aim, sp_work *work);
/* May lower the part, or raise the bound. The part must be over the goal. False when there is
 * nothing more to try. */
bool sp_improver_step(sp_improver *self);

#endif
