/* A store's data is logged. That of cp.async is not, so a byte that it wrote stands for "what was
 * at this global address", and equals only a copy of the same byte. What an atomic or a bulk copy
 * leaves equals nothing. */
#include "recorder/values.h"

#include "base/arith.h"

#include <string.h>

enum { WORD = 4, MOST_BYTES = WORD * SP_MAX_LANE_WORDS, LARGEST_WINDOW = 1 << 20 };

/* A byte's content: 0 for nothing known, or one of these with a number in the lower half. */
#define STORED (UINT64_C(1) << 32)
#define COPIED (UINT64_C(2) << 32)

struct sp_contents {
    sp_arena *arena;
    uint32_t size;
    uint64_t *blocks[SP_MAX_CLUSTER_BLOCKS]; /* each NULL until it is written */
};

sp_contents *sp_contents_new(sp_arena *arena, const sp_recorded_launch *launch)
{
    sp_contents *values = SP_NEW(arena, sp_contents, 1);
    values->arena = arena;
    values->size = (uint32_t)sp_min(launch->dynamic_start + launch->dynamic_bytes, LARGEST_WINDOW);
    return values;
}

static void forget(sp_contents *values, const sp_event *event)
{
    uint64_t *block = values->blocks[event->owner];
    SP_EACH_LANE(lane, block ? event->lanes : 0)
    {
        uint32_t start = event->address[lane];
        if (start < values->size)
            memset(block + start, 0,
                   (size_t)sp_min(event->bytes, values->size - start) * sizeof *block);
    }
}

typedef struct {
    uint32_t words[SP_MAX_LANE_WORDS][SP_WARP_LANES];
} lane_data;

static uint64_t content_of(const lane_data *data, sp_event_kind kind, uint32_t lane, uint32_t byte)
{
    uint32_t source = data->words[0][lane];
    if (kind == SP_EVENT_COPY)
        return source ? COPIED | (uint32_t)(source + byte) : STORED;
    return STORED | (data->words[byte / WORD][lane] >> byte % WORD * 8 & 0xff);
}

static void write_lanes(sp_contents *values, const lane_data *data, sp_event *event)
{
    if (!values->blocks[event->owner])
        values->blocks[event->owner] = SP_NEW(values->arena, uint64_t, values->size + MOST_BYTES);
    for (uint32_t word = 0; word * WORD < event->bytes; word++)
        event->unchanged[word] = event->lanes;
    SP_EACH_LANE(lane, event->lanes)
    {
        bool is_inside = event->address[lane] < values->size;
        uint64_t *held =
            values->blocks[event->owner] + (is_inside ? event->address[lane] : values->size);
        for (uint32_t byte = 0; byte < event->bytes; byte++) {
            uint64_t content = content_of(data, event->kind, lane, byte);
            if (held[byte] != content || !is_inside)
                event->unchanged[byte / WORD] &= ~(1U << lane);
            held[byte] = content;
        }
    }
}

static bool has_all_data(const sp_record *record, const sp_event *event)
{
    if (event->kind == SP_EVENT_COPY)
        return record->data_words == 1;
    return event->kind == SP_EVENT_STORE && (uint32_t)record->data_words * WORD >= event->bytes;
}

void sp_contents_step(sp_contents *values, const sp_record *record, sp_event *event)
{
    sp_event_kind kind = event->kind;
    if (kind == SP_EVENT_ATOMIC || kind == SP_EVENT_BULK_WRITE) {
        forget(values, event);
    } else if (has_all_data(record, event)) {
        lane_data data = {0};
        for (int word = 0; word < record->data_words; word++)
            sp_record_column(record, 1 + word, data.words[word]);
        write_lanes(values, &data, event);
    } else if (kind == SP_EVENT_STORE || kind == SP_EVENT_MATRIX_STORE || kind == SP_EVENT_COPY ||
               kind == SP_EVENT_ASYNC_STORE) {
        event->flags |= event->flags & SP_REDUCES ? 0 : SP_UNKNOWN_VALUE;
        forget(values, event);
    }
}
