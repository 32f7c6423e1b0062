/* The exact search: is there a packing within a capacity? */
#ifndef SP_PACK_SEARCH_H
#define SP_PACK_SEARCH_H

#include "pack/padding.h"

typedef struct sp_search sp_search;
typedef enum { SP_FOUND, SP_NONE_EXISTS, SP_UNDECIDED } sp_attempt_result;

/* Pins must not collide. `padding` may be NULL. */
sp_search *sp_search_new(sp_arena *arena, const sp_graph *graph, sp_padding *padding,
                         sp_work *work);

/* One attempt, from an empty packing. Attempts learn from one another, and some are ever longer, so
 * with enough work one of them decides. Offers the part what it finds. */
sp_attempt_result sp_search_attempt(sp_search *search, int64_t capacity, sp_subproblem *part);
/* One attempt that is far better at finding a packing where sets have bytes to spare, but rules out
 * some valid ones, and so proves nothing. The search forgets the failures that it had learnt. */
void sp_search_with_reserve(sp_search *search, int64_t capacity, sp_subproblem *part);

#endif
