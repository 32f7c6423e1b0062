/* Where a buffer's elements lie, given its shape, padding, stages and swizzle. */
#ifndef SP_LAYOUT_GEOMETRY_H
#define SP_LAYOUT_GEOMETRY_H

#include "layout/resolved.h"

/* Sets `row_stride`, `stage_stride` and `bytes`; false if they would pass SP_MAX_BYTES. */
bool sp_measure_buffer(sp_buffer *buffer, int64_t threads);
/* Whether its rows are rounded up to its swizzle's span, and cut into slabs of that width. */
bool sp_lies_in_slabs(const sp_buffer *buffer);
/* One warp's addresses in a measured buffer. Gives the first lane that is misaligned, or -1. */
int sp_find_addresses(const sp_buffer *buffer, int64_t threads, const sp_access *access,
                      int64_t address[SP_WARP_LANES]);
/* The wavefronts of all its accesses as the measured buffer stands; -1 if one is misaligned. */
int sp_total_wavefronts(const sp_buffer *buffer, int64_t threads);
/* The smallest padding with the fewest wavefronts that keeps every access aligned; else 0. */
int64_t sp_best_pad(const sp_buffer *buffer, int64_t threads);

#endif
