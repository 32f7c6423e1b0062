/* What becomes of each value: whether it decides a branch, points somewhere, or is never read. */
#ifndef SP_SIM_PROGRAM_USES_H
#define SP_SIM_PROGRAM_USES_H

#include "sim/program/program.h"

/* Fills in each op's stores_to, which the flow needs. */
void sp_find_stores(sp_arena *arena, sp_program *program);

/* Fills in each op's result_uses, used_results and access, and the traits SP_SPINS and, for generic
 * addresses, SP_TOUCHES_SHARED. It needs the flow, and registers as the decoder numbered them.
 * Gives the sp_value_use of each. */
const uint16_t *sp_find_uses(sp_arena *arena, sp_program *program);

#endif
