/* The decoding functions, by the file that has them. */
#ifndef SP_SIM_INSTRUCTIONS_FAMILIES_H
#define SP_SIM_INSTRUCTIONS_FAMILIES_H

#include "sim/instructions/decoder.h"

/* arithmetic.c: all that sim/math knows, and what looks like arithmetic. */
sp_decode_function sp_decode_arithmetic;

/* moves.c */
sp_decode_function sp_decode_mov, sp_decode_cvta, sp_decode_isspacep, sp_decode_mapa,
    sp_decode_getctarank;
/* For every instruction: notes the address of a parameter's member, if it works one out. */
void sp_follow_parameter_sum(sp_decoder *d);

/* outside.c */
sp_decode_function sp_decode_made_up, sp_decode_outward, sp_decode_nothing;

/* loads.c */
sp_decode_function sp_decode_ld, sp_decode_st;
/* Between the current function's frame and the sources or results that were added. */
void sp_emit_frame_store(sp_decoder *d, sp_frame_part part);
void sp_emit_frame_load(sp_decoder *d, sp_frame_part part);
/* Fits the loads to what becomes of their values, once that is known. */
void sp_finish_loads(sp_arena *arena, sp_program *program);

/* atomics.c */
sp_decode_function sp_decode_atomic, sp_decode_fence;

/* copies.c */
sp_decode_function sp_decode_cp_async, sp_decode_cp_async_group;

/* control.c */
sp_decode_function sp_decode_bra, sp_decode_brx, sp_decode_exit, sp_decode_trap;

/* calls.c */
sp_decode_function sp_decode_call, sp_decode_ret, sp_decode_stack;
/* Lays out the current function's parameters and results, and emits what its first lines need. */
void sp_begin_function(sp_decoder *d);

/* library.c: a call of a function that the driver supplies. False if it is none that we know. */
bool sp_decode_library_call(sp_decoder *d, const char *name, const sp_frame_part *arguments,
                            int argument_count, const sp_frame_part *result);

/* barriers.c */
sp_decode_function sp_decode_barrier, sp_decode_warp_barrier, sp_decode_cluster_barrier;
/* Ends the barriers that waited only for these lanes, which have exited. */
void sp_leave_barriers(sp_sim_warp *warp, uint32_t lanes);

/* mbarriers.c */
sp_decode_function sp_decode_mbarrier, sp_decode_cp_async_arrive;

/* shuffles.c */
sp_decode_function sp_decode_shfl, sp_decode_vote, sp_decode_match, sp_decode_redux,
    sp_decode_elect, sp_decode_activemask;

/* fragments.c */
sp_decode_function sp_decode_ldmatrix, sp_decode_stmatrix, sp_decode_movmatrix;

/* byte_fragments.c */
sp_decode_function sp_decode_byte_matrices;

/* mma.c */
sp_decode_function sp_decode_mma;
/* From a shape such as m16n8k32, the size that follows a letter; 0 if no fragment has that. */
uint32_t sp_size_in_shape(const sp_decoder *d, char letter);

/* wmma.c */
sp_decode_function sp_decode_wmma_access;

#endif
