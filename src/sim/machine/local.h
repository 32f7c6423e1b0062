/* The threads' local memory: their stacks, with the frames of the functions that they are in. */
#ifndef SP_SIM_MACHINE_LOCAL_H
#define SP_SIM_MACHINE_LOCAL_H

#include "sim/machine/machine.h"

/* As on a GPU. */
enum { SP_MAX_LOCAL_BYTES = 512 << 10 };

/* Less than a word is in the word's low bits. Past the top of a thread's stack, a load is made up
 * and a store is dropped. */
void sp_load_local(sp_sim_warp *warp, const uint32_t addresses[SP_WARP_LANES], uint32_t lanes,
                   uint32_t bytes, sp_word *words);
void sp_store_local(sp_sim_warp *warp, const uint32_t addresses[SP_WARP_LANES], uint32_t lanes,
                    uint32_t bytes, const sp_word *words);

#endif
