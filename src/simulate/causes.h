/* Findings that come of how we set a simulation up, and not of the kernel. */
#ifndef SP_SIMULATE_CAUSES_H
#define SP_SIMULATE_CAUSES_H

#include "judge/result.h"
#include "simulate/defaults.h"

/* A block or a cluster that the kernel was not meant for can cause overruns and hangs, so where one
 * was assumed, those are undecided. */
void sp_doubt_what_was_assumed(sp_arena *arena, const sp_settled_launch *settled,
                               sp_traced_launch *launch);
/* A red zone is never written, and a store that strays into one leaves its own place unwritten. The
 * overrun is the fault, so such unwritten reads are left out. */
void sp_drop_reads_of_red_zones(sp_arena *arena, sp_traced_launch *launch);

#endif
