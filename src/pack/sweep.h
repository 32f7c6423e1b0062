/* A greedy packing in near-linear time, for problems of any size. */
#ifndef SP_PACK_SWEEP_H
#define SP_PACK_SWEEP_H

#include "pack/subproblem.h"

typedef struct sp_set_sweep sp_set_sweep;

/* No item may be empty. */
sp_set_sweep *sp_sweep_new(sp_arena *arena, const sp_pack_problem *problem);
/* Of the items that could take a place, the one with the lowest key does. It always finishes,
 * whatever work is left. */
void sp_sweep_run(sp_set_sweep *sweep, const int64_t *keys, int64_t *offsets, sp_work *work);

#endif
