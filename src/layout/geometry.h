/* Where a buffer's elements lie, given its shape, padding, stages and swizzle. */
#ifndef SP_LAYOUT_GEOMETRY_H
#define SP_LAYOUT_GEOMETRY_H

#include "layout/resolve.h"

/* Sets `row_stride`, `stage_stride` and `bytes`; false if they would pass SP_MAX_BYTES. */
bool sp_measure_buffer(sp_buffer *buffer, int64_t threads);
/* Sets an access's addresses in a measured buffer. Gives the first lane that is misaligned, or -1.
 */
int sp_address_access(const sp_buffer *buffer, int64_t threads, sp_access *access);
/* The wavefronts of all its accesses as the measured buffer stands; -1 if one is misaligned. */
int sp_total_wavefronts(const sp_buffer *buffer, int64_t threads);
/* The smallest padding with the fewest wavefronts that keeps every access aligned; else 0. */
int64_t sp_best_pad(const sp_buffer *buffer, int64_t threads);

#endif
