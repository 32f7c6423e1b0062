/* A launch's accesses by the phases of its layout, for drawing them over the planned lifetimes. */
#ifndef SP_LIFETIMES_TIMELINE_H
#define SP_LIFETIMES_TIMELINE_H

#include "judge/result.h"
#include "lifetimes/zones.h"

/* All reads, or all writes, of one buffer in one phase. */
typedef struct {
    int buffer, phase;
    bool writes;
    bool outside;        /* the plan does not hold the buffer's bytes in that phase */
    int64_t begin, end;  /* the real offsets between which they lie */
    const sp_site *site; /* of the first */
} sp_phase_accesses;

typedef struct {
    sp_phase_accesses *items;
    int count;
    bool cut; /* only the start of the log is in it */
} sp_timeline;

/* Of the first recorded block of a launch that was judged against a layout. */
sp_timeline sp_timeline_of(sp_arena *arena, const sp_traced_launch *launch);

#endif
