/* A plan's buffers laid apart for `trace`, so that every address tells which buffer was meant.
 * `header --trace` writes these offsets, and `trace` works them out again. */
#ifndef SP_PLAN_APART_H
#define SP_PLAN_APART_H

#include "plan/plan.h"
#include "recording/mark.h"

/* Tensor memory has no room to spare, but a column's number has: 16 bits. So for the simulator each
 * tensor buffer's columns get a multiple of this added, which it takes off again to reach the data.
 */
enum { SP_COLUMN_TAG = 1024, SP_MAX_TAGGED_BUFFERS = 63 };

static inline int64_t sp_column_tag(const sp_resolved *tensor, int buffer)
{
    return SP_COLUMN_TAG * (int64_t)(sp_outermost(tensor, buffer) + 1);
}

enum { SP_MAX_TRACED_BUFFERS = 256, SP_USUAL_RED_ZONE = 128 };

/* When `all_apart` holds, the offsets follow a rule that a header can repeat for other sizes. In
 * the file's order, with `floor` starting at 0, each buffer that has bytes and is no alias gets
 *
 *     offset = align_up(floor + red_zone, max(align, red_zone));  floor = offset + reach
 *
 * where its reach is its bytes and the over-read of itself or an alias. Then bytes = floor +
 * red_zone. Pins are ignored, an alias keeps its place in its host, and an empty buffer is at 0. */
typedef struct {
    const sp_placement *real;
    int64_t *offsets; /* for each buffer, aliases too */
    int64_t bytes;
    int64_t red_zone; /* 128 unless they lie far apart; 16 or 0 where room is short */
    /* Buffers of one group lie to each other as in the real plan, and so may still share bytes.
     * For each buffer, the first one of its group; an alias is in its host's. */
    int *groups;
    bool all_apart; /* no group has more than a buffer and its aliases, and the rule holds */
    bool tags_columns;
} sp_apart;

/* The most bytes that the arena may take on all the targets of these plans. */
int64_t sp_room_for_trace(const sp_plan *plans, int count);
/* Separates as many pairs as `room` allows. NULL after an error. */
const sp_apart *sp_lay_apart(sp_arena *arena, sp_findings *findings, const sp_placement *real,
                             int64_t room);
/* The same with red zones as wide as all the buffers, if `room` allows: then no index that reaches
 * another buffer in the real plan reaches one here. Tensor buffers get their tags. */
const sp_apart *sp_lay_far_apart(sp_arena *arena, sp_findings *findings, const sp_placement *real,
                                 int64_t room);

/* `offsets` is h | 1, where h starts at 0 and, for each buffer that has bytes, in the file's order,
 * h = (h * 1000003 + offset) * 1000003 + bytes in 32 bits. */
sp_mark sp_mark_of(const sp_apart *apart);

#endif
