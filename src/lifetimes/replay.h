/* Goes through a log, and hands each access to the arena over in pieces that lie in one zone. */
#ifndef SP_LIFETIMES_REPLAY_H
#define SP_LIFETIMES_REPLAY_H

#include "judge/order.h"
#include "lifetimes/zones.h"

/* Each lane in `lanes` touches `bytes` from its `address`, in the window of the block `owner`. */
typedef struct {
    const sp_event *event;
    int zone, owner;
    uint32_t lanes;
    const uint32_t *address;
    uint32_t bytes;
    uint32_t low, high; /* as in sp_touch */
    bool whole_warp;
    int column; /* in which the access is made */
    /* A write both spoils what other buffers hold there and gives its own buffer its contents.
     * Bytes that may not have been touched at all count for the worse in a strict replay, and for
     * the better in a lenient one. */
    bool reads, spoils, fills;
    bool sure; /* the bytes were touched */
} sp_piece;

/* The lanes whose knowledge counts for it. */
static inline uint32_t sp_acting_lanes(const sp_piece *piece)
{
    return piece->whole_warp ? SP_ALL_LANES : piece->lanes;
}

typedef struct {
    sp_order *order;
    const sp_survey *survey;
    const sp_zones *zones;
    sp_leniency leniency;
    void (*visit)(void *data, const sp_piece *piece);
    void *data;
    uint32_t from; /* earlier accesses are not visited */
    bool stop;     /* set by `visit` when it has seen enough */
} sp_replay;

void sp_run_replay(sp_replay *replay);

#endif
