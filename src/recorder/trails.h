/* Where each thread of a cluster was last logged, and so what it passed on the way to its next
 * record. */
#ifndef SP_RECORDER_TRAILS_H
#define SP_RECORDER_TRAILS_H

#include "recorder/paths.h"
#include "recorder/records.h"

/* What some lanes of a record passed on their way to it. */
typedef struct {
    sp_paths paths;
    uint32_t lanes;
    uint32_t meeting_lanes; /* for a meeting that is not yet told: all that may have been at it */
} sp_trail;

typedef struct sp_trails sp_trails;

sp_trails *sp_trails_new(sp_arena *arena, const sp_launch_code *code, sp_code_walker *walker);
/* For every record, in order. Gives how many trails have anything on them. */
int sp_follow_trails(sp_trails *trails, const sp_record *record, sp_code_place place,
                     sp_trail found[SP_WARP_LANES]);

#endif
