/* How `header` plans when it has no target, which `check --header` must repeat. */
#ifndef SP_OPS_HEADER_H
#define SP_OPS_HEADER_H

#include "ops/goals.h"

sp_target sp_stand_in_target(sp_result *result);
sp_status sp_stand_in_goal(sp_result *result, const sp_layout *layout, sp_strings defines,
                           sp_goals *goals);
/* Such a problem says nothing if the target only stands in. */
bool sp_is_hardware_limit(sp_code kind);

#endif
