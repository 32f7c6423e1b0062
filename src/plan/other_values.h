/* Which buffers may share bytes when the runtime params have other values than the planned ones. */
#ifndef SP_PLAN_OTHER_VALUES_H
#define SP_PLAN_OTHER_VALUES_H

#include "plan/placement.h"

/* Every pair is looked at, so a layout may have no more buffers than this. */
enum { SP_MAX_PAIRED_BUFFERS = 2000 };

typedef struct {
    int lower, upper; /* buffers */
} sp_buffer_pair;

/* Whether a buffer has bytes at some values. */
bool sp_can_have_bytes(const sp_resolved *resolved, const sp_buffer *buffer);
/* The pairs that share no bytes as planned, and that nothing keeps apart at other values. It stops
 * after `most`. */
sp_buffer_pair *sp_pairs_at_other_values(sp_arena *arena, const sp_placement *placement, int most,
                                         int *count);

#endif
