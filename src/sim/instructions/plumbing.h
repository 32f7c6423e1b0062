/* Ops that the decoder itself needs, and that several families share. */
#ifndef SP_SIM_INSTRUCTIONS_PLUMBING_H
#define SP_SIM_INSTRUCTIONS_PLUMBING_H

#include "sim/machine/machine.h"

/* Between registers of one width. */
sp_op_function sp_run_copy;
/* Between any two, adding `offset`. The variant is 1 to extend the sign. */
sp_op_function sp_run_resize;
/* Of a predicate. */
sp_op_function sp_run_not;
/* The first source plus the second times the variant, in 64 bits. */
sp_op_function sp_run_index;
/* The sign of 64 bits, in all of 64 more. */
sp_op_function sp_run_sign;
sp_op_function sp_run_clock, sp_run_high_clock;
/* Arithmetic that we do not model. Its results are a hash of its sources, and all unwritten if any
 * of those is. */
sp_op_function sp_run_made_up;
/* It ends the launch, and names the instruction. */
sp_op_function sp_run_unknown;
sp_op_function sp_run_nothing;
/* A meeting that does nothing more. */
sp_meeting_function sp_only_meet;

/* The first half of sp_run_made_up(), for the sources from `first` on. The marks keep the unwritten
 * lanes, but the word has no more about them. */
void sp_hash_sources(const sp_sim_warp *warp, const sp_sim_op *op, int first, sp_word *hash);
/* Result number `index` for that hash, in two words, with nothing unwritten. */
void sp_make_up_result(const sp_word *hash, int index, sp_word words[2]);

#endif
