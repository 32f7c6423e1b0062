/* Faults put into words: what happened, to which buffers, at which lines, and the cure. */
#ifndef SP_LIFETIMES_EXPLAIN_H
#define SP_LIFETIMES_EXPLAIN_H

#include "judge/result.h"
#include "lifetimes/clashes.h"

/* Each adds findings to the launch. `code` is SP_WRONG_LIFETIME or SP_LATENT_LIFETIME. */
void sp_explain_clash(sp_arena *arena, sp_traced_launch *launch, const sp_survey *survey,
                      const sp_zones *zones, const sp_clash *clash, sp_code code);
/* One for each source line and buffer. `strays` has an item for each site. */
void sp_explain_strays(sp_arena *arena, sp_traced_launch *launch, const sp_survey *survey,
                       const sp_stray *strays);
/* For a launch that asked for `shortfall` bytes fewer than its traced header. */
void sp_explain_short_launch(sp_arena *arena, sp_traced_launch *launch, const sp_zones *zones,
                             const sp_stray *cut_off, int64_t shortfall);

/* Why a clash of a strict replay may be none: `doubts` are those of the lenient one. */
const char *sp_explain_doubt(sp_arena *arena, const sp_recorded_launch *recorded,
                             const sp_clash *clash, unsigned doubts);

#endif
