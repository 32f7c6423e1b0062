/* Lowers the padding of a packing by simulated annealing. */
#ifndef SP_PACK_ANNEAL_H
#define SP_PACK_ANNEAL_H

#include "pack/graph.h"

typedef struct sp_anneal sp_anneal;

sp_anneal *sp_anneal_new(sp_arena *arena, const sp_graph *graph, sp_subproblem *part);
/* Heats the part's packing and cools it again, more slowly in some rounds than in others. */
void sp_anneal_round(sp_anneal *anneal, int64_t goal, sp_work *work);

#endif
