/* Tests offsets against a resolved layout. It works from the held phases, the `concurrent` lists
 * and `conflicts`, not from the sets that the packer was given, and shares no code with the search.
 */
#ifndef SP_PLAN_AUDIT_H
#define SP_PLAN_AUDIT_H

#include "plan/placement.h"

/* One for each buffer that starts inside another that it conflicts with, in the file's order. With
 * `no_overlap` every pair conflicts. */
sp_collision *sp_find_collisions(sp_arena *arena, const sp_resolved *resolved,
                                 const int64_t *offsets, bool no_overlap, int *count);
/* What is wrong with the offsets and their total, or NULL. Pins that collide with one another are
 * the file's problem, and no fault here. */
const char *sp_audit(sp_arena *arena, const sp_resolved *resolved, const int64_t *offsets,
                     bool no_overlap, int64_t bytes);

#endif
