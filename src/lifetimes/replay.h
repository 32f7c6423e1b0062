/* Goes through a log, and hands each access to the arena over in pieces that lie in one zone. */
#ifndef SP_LIFETIMES_REPLAY_H
#define SP_LIFETIMES_REPLAY_H

#include "judge/order.h"
#include "judge/survey.h"
#include "lifetimes/zones.h"
#include "recording/log.h"

/* Each lane in `lanes` touches `bytes` from its `address`, in the window of the block `owner`. */
typedef struct {
    const sp_event *event;
    int zone, owner;
    uint32_t lanes;
    const uint32_t *address;
    uint32_t bytes;
    uint32_t low, high; /* as in sp_touch */
    uint32_t as_one;    /* as in sp_touch */
    int column;         /* in which the access is made */
    /* Bytes that may not have been touched at all count for the worse in a strict replay, and for
     * the better in a lenient one. So the two effects of a write are kept apart. */
    bool reads;
    bool writes;  /* it destroys what other buffers hold there */
    bool refills; /* it gives its own buffer fresh contents */
    bool sure;    /* the bytes were touched */
} sp_piece;

/* The lanes whose knowledge counts for it. */
static inline uint32_t sp_lanes_of_piece(const sp_piece *piece)
{
    return piece->as_one ? piece->as_one : piece->lanes;
}

typedef struct {
    sp_order *order;
    sp_log_reader *log;
    sp_touches *touches;
    const sp_survey *survey;
    const sp_zones *zones;
    void (*visit)(void *data, const sp_piece *piece);
    void *data;
    int64_t steps_left; /* see sp_pay_for_event(); no limit unless the caller sets one */
    uint32_t from;      /* earlier accesses are not visited */
    bool stop;          /* set by `visit` when it has seen enough */
} sp_replay;

/* Of one cluster's log. The caller sets `visit` and `data`. */
sp_replay sp_replay_of(sp_arena *arena, const sp_survey *survey, const sp_zones *zones, int cluster,
                       sp_leniency leniency);
void sp_run_replay(sp_replay *replay);

#endif
