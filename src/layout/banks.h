/* Bank conflicts: how many passes shared memory needs to serve one warp's access. */
#ifndef SP_LAYOUT_BANKS_H
#define SP_LAYOUT_BANKS_H

#include "layout/resolved.h"

/* 32 banks of 4 bytes. */
enum { SP_BANK_BYTES = 4, SP_BANK_SPAN = 128 };

/* For an access whose addresses count from byte `base` of shared memory. */
int sp_wavefronts(const sp_access *access, int64_t base);
/* The same for the worst warp and stage of a buffer that lies at `offset`. */
int sp_buffer_wavefronts(const sp_buffer *buffer, const sp_access *access, int64_t offset);
/* The first warp that takes that many. */
const sp_access *sp_worst_warp(const sp_buffer *buffer, const sp_access *access, int64_t offset);
/* What one warp's access takes if none of its lanes conflict. */
int sp_fewest_wavefronts(const sp_access *access);
/* What a warp of distinct addresses needs at best. Lanes that share addresses can need fewer. */
int sp_ideal_wavefronts(int width);
/* Where TMA puts byte `address` of a tile with a swizzle of 32, 64 or 128 bytes (or 0). */
int64_t sp_swizzle(int64_t address, int swizzle);

#endif
