/* Tests a packing against its problem. It shares no code with the search. */
#ifndef SP_PACK_CHECK_H
#define SP_PACK_CHECK_H

#include "pack/problem.h"

/* What is wrong with a packing, or NULL. Pins that collide with one another are no fault. */
const char *sp_packing_fault(sp_arena *arena, const sp_pack_problem *problem,
                             const sp_packing *packing);

#endif
