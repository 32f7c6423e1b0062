/* Plans the layout under test, for `trace` and `simulate`. */
#ifndef SP_OPS_SUBJECT_H
#define SP_OPS_SUBJECT_H

#include "lifetimes/subject.h"
#include "ops/goals.h"

/* Adds an item, whose `shipped` is left NULL. */
void sp_add_to_subject(sp_arena *arena, sp_subject *subject, const sp_plan *plan,
                       const sp_apart *apart);
/* Adds the plans of the subject's layout, laid apart as `header --trace` does. */
sp_status sp_plan_subject(const sp_request *request, sp_result *result, sp_subject *subject);
/* Fills in an item's `shipped`, from --header or else from its plan. NULL after an error. */
const sp_placement *sp_real_placement(const sp_request *request, sp_result *result,
                                      const sp_subject *subject, int index);

#endif
