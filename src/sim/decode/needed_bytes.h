/* A compiler may load more than the source reads, such as a whole struct for one member, and cut
 * the value down afterwards. The bytes that it drops race with nothing. */
#ifndef SP_SIM_DECODE_NEEDED_BYTES_H
#define SP_SIM_DECODE_NEEDED_BYTES_H

#include "ptx/module.h"

/* For each register of the function that a load fills, a bit for each byte that anything uses. */
const uint8_t *sp_find_needed_bytes(sp_arena *arena, const sp_ptx_function *function);

#endif
