/* The packer: sizes, alignments, pins and sets of items that are live together, to offsets. */
#ifndef SP_PACK_PACK_H
#define SP_PACK_PACK_H

#include "pack/problem.h"

/* Deterministic: one problem and effort give one packing on every machine. */
sp_packing sp_pack(sp_arena *arena, const sp_pack_problem *problem, const sp_pack_options *options);

/* A lower bound on the bytes that costs far less than packing. */
int64_t sp_pack_quick_bound(sp_arena *arena, const sp_pack_problem *problem);

#endif
