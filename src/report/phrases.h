/* The words for a plan's figures, which the text and the picture share. What is returned may hold
 * users' text, and is not yet printable. No number here depends on the locale. */
#ifndef SP_REPORT_PHRASES_H
#define SP_REPORT_PHRASES_H

#include "plan/plan.h"

/* "16 B", "64 KiB", "66.1 KiB". */
const char *sp_short_size(sp_arena *arena, int64_t bytes);
/* "25%", "12.5%". */
const char *sp_percent(sp_arena *arena, int64_t part, int64_t whole);

/* "sm_80, sm_90"; a long list ends in "and 12 more". */
const char *sp_name_list(sp_arena *arena, const char *const *names, int count);
/* "1 on sm_80, sm_86; 2 on sm_90", or only the value if every target has the same. Targets whose
 * value is NULL are left out, and the result is NULL if all are. */
const char *sp_by_target(sp_arena *arena, const char *const *names, const char *const *values,
                         int count);

/* How the targets were chosen, if none was named. */
const char *sp_origin_phrase(sp_goals_origin origin);
/* " with at most 128 registers", of the launches that hold; "" if they hold whatever is unknown. */
const char *sp_only_if_phrase(sp_arena *arena, const sp_judged_launch *const *launches, int count);

/* Such as "shared, registers"; or why the block cannot launch. */
const char *sp_limiter_phrase(sp_arena *arena, const sp_residency *residency);
/* "too large, bad cluster", for bits of 1 << sp_code. */
const char *sp_faults_phrase(sp_arena *arena, unsigned faults);
/* "2 blocks, 16 warps (25%), limited by registers". */
const char *sp_residency_phrase(sp_arena *arena, const sp_target *target,
                                const sp_residency *residency);
/* "16x16". */
const char *sp_dimensions_phrase(sp_arena *arena, const int64_t size[3]);
/* "clusters of 2, cooperative, budgets 24/240, 256 tensor columns"; NULL if it has none of these.
 */
const char *sp_features_phrase(sp_arena *arena, const sp_judged_launch *judged);
/* The stack and spills of a compiled kernel (may be NULL), or NULL if it has none. */
const char *sp_local_memory_phrase(sp_arena *arena, const sp_kernel *compiled);
/* "threads per block", and so on. */
const char *sp_axis_phrase(sp_sweep_axis axis);

/* "load..mma, store". */
const char *sp_phases_phrase(sp_arena *arena, const sp_flow *flow, sp_runs phases);
/* "[lane][0]". */
const char *sp_access_phrase(sp_arena *arena, const sp_access_desc *access);
/* "[lane][0] takes 32 wavefronts (ideal 1)", for a buffer that lies at `offset`. */
const char *sp_wavefronts_phrase(sp_arena *arena, const sp_buffer *buffer, int access,
                                 int64_t offset);
/* The warning for reuse in a file with no loop, or NULL. */
const char *sp_no_loop_phrase(const sp_placement *placement);
/* Its size, whether that is the least possible, and what reuse saved. */
const char *sp_placement_phrase(sp_arena *arena, const sp_placement *placement);
/* "98,320 launch bytes, fits all 3 targets". */
const char *sp_verdict_phrase(sp_arena *arena, const sp_plans *plans);

#endif
