/* What an event does to shared memory, whichever instruction it is. */
#ifndef SP_JUDGE_TOUCH_H
#define SP_JUDGE_TOUCH_H

#include "judge/shapes.h"
#include "recording/launch.h"

/* What tells that an access is over. */
typedef enum {
    SP_ENDS_AT_ONCE,
    SP_ENDS_WITH_COPY_GROUP, /* cp.async */
    SP_ENDS_WITH_BULK_GROUP,
    SP_ENDS_WITH_MMA_GROUP,
    SP_ENDS_WITH_TENSOR_LOAD_WAIT,
    SP_ENDS_WITH_TENSOR_STORE_WAIT,
    SP_ENDS_WITH_TENSOR_COMMIT,
    SP_ENDS_WITH_MBARRIER /* the event's */
} sp_ending;

enum {
    SP_GROUP_ENDINGS = SP_ENDS_WITH_MBARRIER,
    SP_MBARRIER_BYTES = 8,
    SP_MAX_TRACED_WINDOW = 1 << 20 /* no GPU comes near it */
};

/* Each lane in `lanes` touches `bytes` from its `address`, and perhaps up to `most_bytes`. */
typedef struct {
    bool reads, writes;
    bool in_tensor_memory;
    uint32_t as_one; /* the lanes that make all of it together; 0 if each makes its own part */
    sp_ending ending;
    int owner; /* the block whose memory it is */
    uint32_t lanes;
    const uint32_t *address; /* by lane */
    uint32_t bytes, most_bytes;
    uint32_t low, high; /* the least address, and the greatest plus `bytes` */
    sp_shape *shape;    /* of the addresses; NULL if it is not kept */
    bool of_mbarrier;
} sp_touch;

/* The lanes whose knowledge counts for it. */
static inline uint32_t sp_acting_lanes(const sp_touch *touch)
{
    return touch->as_one ? touch->as_one : touch->lanes;
}

/* An event touches its data, its mbarrier, both or neither. The touches point into the event and
 * into this. */
typedef struct {
    sp_touch items[2];
    int count;
    uint32_t mbarrier[SP_WARP_LANES];
    sp_shapes *shapes;
} sp_touches;

sp_touches *sp_touches_new(sp_arena *arena, const sp_recorded_launch *launch);
void sp_touches_of(const sp_event *event, sp_touches *touches);
sp_ending sp_ending_of(const sp_event *event);
/* Of the event's data, or of its mbarrier if it has no data. */
bool sp_only_reads(sp_event_kind kind);
/* Whether its `mbarrier` means anything. */
bool sp_uses_mbarrier(const sp_event *event);
/* The end of the launch's bytes in the window; 0 if that is past SP_MAX_TRACED_WINDOW. */
uint32_t sp_window_end(const sp_recorded_launch *launch);

/* The operations of tcgen05 run in the order of their issue. So one of them need only know that
 * another was issued, which is in the column of that warp's plain accesses. */
static inline bool sp_is_in_pipeline(sp_event_kind kind)
{
    return kind == SP_EVENT_TENSOR_MMA_READ || kind == SP_EVENT_TENSOR_MMA_WRITE;
}

static inline uint32_t sp_mbarrier_key(const sp_event *event)
{
    return (uint32_t)event->mbarrier_owner * SP_MAX_WINDOW + event->mbarrier;
}

/* One access, for a report. */
typedef struct {
    sp_event_kind kind;
    int site;
    int block, thread; /* who ran it: a rank in the cluster, and a thread of that block */
    uint32_t address;  /* in the window */
    uint32_t time;     /* of an access that a history remembers; otherwise 0 */
} sp_witness;

sp_witness sp_witness_of(const sp_event *event, int lane, uint32_t address);

#endif
