/* What an event does to shared memory, whichever instruction it is. */
#ifndef SP_JUDGE_TOUCH_H
#define SP_JUDGE_TOUCH_H

#include "recording/recording.h"

/* What tells that an access is over. */
typedef enum {
    SP_ENDS_AT_ONCE,
    SP_ENDS_WITH_COPY_GROUP, /* cp.async */
    SP_ENDS_WITH_BULK_GROUP,
    SP_ENDS_WITH_MMA_GROUP,
    SP_ENDS_WITH_MBARRIER /* the event's */
} sp_ending;

enum { SP_GROUP_ENDINGS = SP_ENDS_WITH_MBARRIER, SP_MBARRIER_BYTES = 8 };

/* Each lane in `lanes` touches `bytes` from its `address`, and perhaps up to `most_bytes`. */
typedef struct {
    bool reads, writes;
    bool whole_warp; /* the warp acts as one, whichever lanes name the addresses */
    sp_ending ending;
    int owner; /* the block whose memory it is */
    uint32_t lanes;
    const uint32_t *address; /* by lane */
    uint32_t bytes, most_bytes;
    uint32_t low, high; /* the least address, and the greatest plus `bytes` */
} sp_touch;

enum { SP_KEPT_PATTERNS = 64 };

/* How far a pattern of addresses reaches below and above its first lane's. */
typedef struct {
    uint64_t pattern;
    uint32_t lanes, below, above;
} sp_reach;

/* An event touches its data, its mbarrier, both or neither. The touches point into the event and
 * into this. Start with {0} for each log. */
typedef struct {
    sp_touch items[2];
    int count;
    uint32_t mbarrier[SP_WARP_LANES];
    sp_reach reaches[SP_KEPT_PATTERNS];
} sp_touches;

void sp_touches_of(const sp_event *event, sp_touches *touches);
sp_ending sp_ending_of(const sp_event *event);
/* Of the event's data, or of its mbarrier if it has no data. */
bool sp_only_reads(sp_event_kind kind);
/* Whether its `mbarrier` means anything. */
bool sp_uses_mbarrier(const sp_event *event);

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
