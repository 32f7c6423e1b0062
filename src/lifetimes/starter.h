/* A layout to start from, drawn from a launch that has none. */
#ifndef SP_LIFETIMES_STARTER_H
#define SP_LIFETIMES_STARTER_H

#include "lifetimes/regions.h"

typedef struct {
    const sp_recorded_launch *launch;
    bool is_static;
    sp_strings phases; /* identifiers */
    sp_run *loops;
    int loop_count;
    sp_regions regions;
    bool incomplete; /* some accesses were not seen, so the regions fill the memory and are always
                        live */
    int64_t launched_bytes;
} sp_starter;

/* The survey must be within the limits, and the launch must have a log. `map` is NULL for a
 * recording. */
sp_starter sp_starter_of(sp_arena *arena, const sp_survey *survey, const sp_code_map *map);

#endif
