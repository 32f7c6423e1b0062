/* A layout to start from, read off a launch that has none: regions of its shared memory as buffers,
 * and the stretches between its block's barriers as phases. */
#ifndef SP_LIFETIMES_STARTER_H
#define SP_LIFETIMES_STARTER_H

#include "judge/survey.h"
#include "plan/apart.h"

typedef struct {
    int64_t offset, bytes; /* in the launch's dynamic memory, or its static if it has no other */
    int64_t align;
    sp_run live;         /* phases */
    const sp_site *site; /* its first access; NULL if the first block made none */
    sp_event_kind kind;  /* of that access */
} sp_region;

typedef struct {
    const sp_recorded_launch *launch;
    bool is_static;
    sp_strings phases; /* identifiers */
    sp_region *regions;
    int region_count;
    /* Some accesses were not seen, so the regions fill the memory and are always live. */
    bool incomplete;
    int64_t launched_bytes, packed_bytes;
} sp_starter;

/* The survey must be within the limits, and the launch must have a cluster. */
sp_starter sp_starter_of(sp_arena *arena, const sp_survey *survey);

#endif
