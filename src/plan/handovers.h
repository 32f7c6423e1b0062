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

/* A layout does not say which instructions touch a buffer, so these are given case by case. */
typedef struct {
    const char *name; /* as in JSON */
    const char *condition, *cure;
} sp_further_need;

enum { SP_FURTHER_NEEDS = 4 };
extern const sp_further_need sp_further_needs[SP_FURTHER_NEEDS];
/* Whether the placement has a handover or a refill to which they could apply. */
bool sp_may_need_more(const sp_placement *placement);
/* All of them, as a paragraph. */
const char *sp_describe_further_needs(sp_arena *arena);

/* What every handover and refill of these buffers needs. */
unsigned sp_common_needs(const sp_resolved *resolved);

#endif
