/* Finds the places where a placement needs barriers, and says what each needs. */
#ifndef SP_PLAN_HANDOVERS_H
#define SP_PLAN_HANDOVERS_H

#include "plan/placement.h"

/* Fills in the handovers and refills, once the offsets are final. */
void sp_find_handovers(sp_arena *arena, sp_placement *placement);

/* As in JSON, such as "proxy-fence". */
const char *sp_need_name(sp_need need);
/* "barrier, fence.proxy.async", for a set of 1 << sp_need. */
const char *sp_describe_needs(sp_arena *arena, unsigned needs);

/* What every handover and refill of these buffers needs. */
unsigned sp_common_needs(const sp_resolved *resolved);

#endif
