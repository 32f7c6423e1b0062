/* Proves a part's packing the smallest from a few of its fullest sets alone. */
#ifndef SP_PACK_FULLEST_H
#define SP_PACK_FULLEST_H

#include "pack/search.h"

typedef struct sp_fullest sp_fullest;

/* NULL if the graph has too few sets for that to be any easier than the whole. */
sp_fullest *sp_fullest_new(sp_arena *arena, const sp_graph *graph, sp_work *work);
/* One attempt. SP_NONE_EXISTS holds for the whole part too. SP_FOUND only says that these sets are
 * no obstacle, so that it is useless to ask again at that capacity. */
sp_attempt_result sp_fullest_attempt(sp_fullest *self, int64_t capacity);

#endif
