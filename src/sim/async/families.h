/* The decoding functions of Hopper's and Blackwell's asynchronous instructions, by their file.
 *
 * All work is done when it is issued: bytes move, and mbarriers count them. Whether a kernel waits
 * for its end is for the judge to say, from the events.
 *
 * Such work takes time, in which other warps see the phase before. So they get a turn first. Else a
 * warp that only waits would be lapped here, as it hardly ever is on a GPU. */
#ifndef SP_SIM_ASYNC_FAMILIES_H
#define SP_SIM_ASYNC_FAMILIES_H

#include "sim/instructions/decoder.h"

/* bulk_copies.c */
sp_decode_function sp_decode_bulk_copy, sp_decode_bulk_group;

/* tensor_copies.c */
sp_decode_function sp_decode_tensor_copy;

/* tensor_maps.c */
sp_decode_function sp_decode_map_replace, sp_decode_map_copy;

/* stores.c: st.async, red.async and st.bulk */
sp_decode_function sp_decode_async_store, sp_decode_bulk_store;

/* launch_control.c */
sp_decode_function sp_decode_try_cancel, sp_decode_query_cancel;

/* wgmma.c */
sp_decode_function sp_decode_wgmma, sp_decode_wgmma_group;

/* tensor_control.c: tcgen05's alloc, dealloc, waits, fences and commit */
sp_decode_function sp_decode_tensor_alloc, sp_decode_tensor_wait, sp_decode_tensor_fence,
    sp_decode_tensor_commit;

/* tensor_loads.c: tcgen05.ld and st */
sp_decode_function sp_decode_tensor_access;

/* tensor_moves.c: tcgen05.cp and shift */
sp_decode_function sp_decode_tensor_cp, sp_decode_tensor_shift;

/* tensor_mma.c */
sp_decode_function sp_decode_tensor_mma;

#endif
