/* A part with its sets and conflicts written out as lists, for the exact search. */
#ifndef SP_PACK_GRAPH_H
#define SP_PACK_GRAPH_H

#include "pack/subproblem.h"

typedef struct {
    int *items;
    int count;
} sp_list;

typedef struct {
    const sp_item *items;
    int item_count, set_count;
    sp_list *members;    /* of each set */
    sp_list *sets;       /* of each item, ascending; not the same sets as the problem's */
    sp_list *neighbours; /* of each item: those that share a set with it */
    int *twins;          /* of each item: the last before it that it can swap with, or -1 */
} sp_graph;

/* NULL if the lists would be too long to search. */
const sp_graph *sp_graph_new(sp_arena *arena, const sp_pack_problem *problem, sp_work *work);
/* Its sets, from the one with the most bytes down. */
const sp_keyed *sp_fullest_first(sp_arena *arena, const sp_graph *graph);

#endif
