/* Lowers the padding of a packing by simulated annealing. */
#ifndef SP_PACK_ANNEAL_H
#define SP_PACK_ANNEAL_H

#include "pack/graph.h"

typedef struct sp_anneal sp_anneal;

sp_anneal *sp_anneal_new(sp_arena *arena, const sp_graph *graph, sp_subproblem *part);
/* Makes a batch of moves, and offers the part every packing that is better than its own. */
void sp_anneal_step(sp_anneal *anneal, int64_t goal, sp_work *work);

#endif
