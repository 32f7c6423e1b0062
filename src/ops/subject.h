/* Plans the layout under test, for `trace` and `simulate`. */
#ifndef SP_OPS_SUBJECT_H
#define SP_OPS_SUBJECT_H

#include "lifetimes/subject.h"
#include "ops/goals.h"

/* Both leave space for the driver's reserve. */
enum { SP_DESCRIPTOR_ROOM = 254 << 10, SP_LARGEST_ROOM = 1000 << 10, SP_ROOM_COUNT = 3 };

/* The bytes that a simulation may give a traced arena, from the least: what the target has, and
 * those two. */
int64_t sp_simulated_room(const sp_plan *plan, int index);
/* Adds an item, whose `shipped` is left NULL. */
void sp_add_to_subject(sp_arena *arena, sp_subject *subject, const sp_plan *plan,
                       const sp_apart *apart);
/* Adds the plans of the subject's layout, laid apart as `header --trace` does. */
sp_status sp_plan_subject(const sp_request *request, sp_result *result, sp_subject *subject);
/* Adds each way in which a simulation may have laid those plans apart. */
void sp_add_simulated_arenas(sp_result *result, sp_subject *subject);
/* Fills in an item's `shipped`, from --header or else from its plan. NULL after an error. */
const sp_placement *sp_real_placement(const sp_request *request, sp_result *result,
                                      const sp_subject *subject, int index);

#endif
