/* How many bytes of shared memory a tensor copy fills, from its tensor map. */
#ifndef SP_RECORDER_TENSOR_MAP_H
#define SP_RECORDER_TENSOR_MAP_H

#include <stdint.h>

/* From the words 2, 13 and 14 of an sm_90 tensor map, for a tiled copy. 0 for a box that may not
 * be stored densely. */
uint32_t sp_tensor_box_bytes(const uint32_t words[3]);

#endif
