/* Where a layout's buffers lie, and where their bytes change hands. */
#ifndef SP_PLAN_PLACEMENT_H
#define SP_PLAN_PLACEMENT_H

#include "base/skyline.h"
#include "layout/resolve.h"
#include "pack/pack.h"
#include "plan/barrier_points.h"

/* A pinned buffer, and a conflicting one that it shares bytes with. */
typedef struct {
    int buffer, other;
} sp_collision;

/* Where the buffers of one memory space lie. Targets that resolve alike share one, so compare the
 * pointers. With runtime params every free buffer lies at the lowest aligned offset above the
 * conflicting buffers beneath it, which is the rule that a header repeats at run time. */
typedef struct sp_placement {
    const sp_resolved *resolved;
    const struct sp_placement *tensor; /* of resolved->tensor, in columns; NULL if that is */
    int64_t *offsets;                  /* for each buffer, aliases too; 0 for an empty one */
    int64_t bytes; /* to the end of the highest buffer, or of what one over-reads */
    int64_t unpacked_bytes, lower_bound;
    bool optimal;
    bool no_overlap; /* every buffer was treated as conflicting with every other */
    sp_collision *collisions;
    int collision_count;
    sp_alias_race *alias_races;
    int alias_race_count;
    sp_handover *handovers; /* in program order */
    int handover_count;
    sp_refill *refills; /* likewise */
    int refill_count;
    bool handovers_truncated; /* there are more handovers, points or refills than the limits */
    /* The most bytes that must be apart at one time: the buffers whose `sets` have `peak_set`.
     * `peak_phases` are the phases that the set stands for; none for a `conflicts` pair. */
    int peak_set;
    int64_t peak_bytes;
    sp_runs peak_phases;
} sp_placement;

typedef struct {
    sp_strings defines;          /* NAME=VALUE */
    const sp_instance *instance; /* laid over those; NULL for the file's own values */
    int64_t effort;
    int64_t grid[3]; /* replaces the file's, and is as in sp_resolved; 0s for none */
    bool no_overlap;
    bool advise;
    bool some_kernels;  /* the user picked among a template's kernels, and so asks of no others */
    bool all_instances; /* sp_plan_all() goes on to plan each of the layout's instances */
} sp_plan_options;

/* The columns that the tensor buffers use, not yet rounded up to an allocation; 0 with none. */
static inline int64_t sp_tensor_columns(const sp_placement *placement)
{
    return placement->tensor ? placement->tensor->bytes : 0;
}

/* items.c: the buffers as the packer sees them. */

/* Item i is buffer i; an alias is an empty item. */
sp_pack_problem sp_problem_of(sp_arena *arena, const sp_resolved *resolved, bool no_overlap);
/* The items of a problem, to be changed; the problem then has these. */
sp_item *sp_edit_items(sp_arena *arena, sp_pack_problem *problem);
/* The "solid" buffers, which are neither aliases nor empty, from the lowest up, keyed by offset. */
sp_keyed *sp_solid_by_offset(sp_arena *arena, const sp_resolved *resolved, const int64_t *offsets,
                             int *count);
/* An alias's host; any other buffer itself. */
int sp_outermost(const sp_resolved *resolved, int buffer);
bool sp_has_pins(const sp_resolved *resolved);

/* unshare.c: moves buffers to bytes of their own where that needs no more than `bytes` in all. */
void sp_unshare(sp_arena *arena, const sp_resolved *resolved, sp_pack_problem problem,
                int64_t effort, int64_t bytes, int64_t *offsets);

#endif
