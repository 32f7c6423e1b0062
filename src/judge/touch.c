#include "judge/touch.h"

#include "base/arith.h"

/* Of a range that may be too wide, one row of a matrix is sure to be touched. */
enum { SURE_BYTES = 16 };

sp_ending sp_ending_of(const sp_event *event)
{
    switch (event->kind) {
    case SP_EVENT_COPY:
    case SP_EVENT_COPY_ARRIVE:
        return SP_ENDS_WITH_COPY_GROUP;
    case SP_EVENT_ASYNC_STORE:
    case SP_EVENT_BULK_WRITE:
        return SP_ENDS_WITH_MBARRIER;
    case SP_EVENT_BULK_READ:
        return event->flags & SP_HAS_MBARRIER ? SP_ENDS_WITH_MBARRIER : SP_ENDS_WITH_BULK_GROUP;
    case SP_EVENT_MMA_READ:
        return SP_ENDS_WITH_MMA_GROUP;
    case SP_EVENT_TENSOR_LOAD:
        return SP_ENDS_WITH_TENSOR_LOAD_WAIT;
    case SP_EVENT_TENSOR_STORE:
        return event->flags & SP_ALLOCATION ? SP_ENDS_AT_ONCE : SP_ENDS_WITH_TENSOR_STORE_WAIT;
    case SP_EVENT_TENSOR_MMA_READ:
    case SP_EVENT_TENSOR_MMA_WRITE:
    case SP_EVENT_TENSOR_COMMIT:
        return SP_ENDS_WITH_TENSOR_COMMIT;
    default:
        return SP_ENDS_AT_ONCE;
    }
}

bool sp_only_reads(sp_event_kind kind)
{
    return kind == SP_EVENT_LOAD || kind == SP_EVENT_MATRIX_LOAD || kind == SP_EVENT_BULK_READ ||
           kind == SP_EVENT_MMA_READ || kind == SP_EVENT_MBARRIER_WAIT ||
           kind == SP_EVENT_TENSOR_LOAD || kind == SP_EVENT_TENSOR_MMA_READ;
}

bool sp_uses_mbarrier(const sp_event *event)
{
    return (event->kind >= SP_EVENT_MBARRIER_INIT && event->kind <= SP_EVENT_MBARRIER_INVALIDATE) ||
           event->kind == SP_EVENT_MBARRIER_EXPECT || event->kind == SP_EVENT_MBARRIER_COMPLETE ||
           event->kind == SP_EVENT_TENSOR_COMMIT || sp_ending_of(event) == SP_ENDS_WITH_MBARRIER;
}

uint32_t sp_window_end(const sp_recorded_launch *launch)
{
    int64_t end = sp_max(launch->static_start + launch->static_bytes,
                         launch->dynamic_bytes ? launch->dynamic_start + launch->dynamic_bytes : 0);
    return end > SP_MAX_TRACED_WINDOW ? 0 : (uint32_t)end;
}

sp_touches *sp_touches_new(sp_arena *arena, const sp_recorded_launch *launch)
{
    sp_touches *touches = SP_NEW(arena, sp_touches, 1);
    touches->shapes = sp_shapes_new(arena, launch->site_count);
    return touches;
}

static uint32_t lanes_as_one(const sp_event *event)
{
    switch (event->kind) {
    case SP_EVENT_MATRIX_LOAD:
    case SP_EVENT_MATRIX_STORE:
    case SP_EVENT_MMA_READ:
    case SP_EVENT_TENSOR_LOAD:
    case SP_EVENT_TENSOR_STORE:
        return SP_ALL_LANES;
    case SP_EVENT_TENSOR_MMA_READ:
    case SP_EVENT_TENSOR_MMA_WRITE:
        return 1U << event->count;
    default:
        return 0;
    }
}

static void touch_data(const sp_event *event, sp_touch *touch, sp_shapes *shapes)
{
    sp_event_kind kind = event->kind;
    bool only_reads = sp_only_reads(kind);
    *touch = (sp_touch){
        .reads = only_reads || kind == SP_EVENT_ATOMIC || event->flags & SP_REDUCES,
        .writes = !only_reads,
        .in_tensor_memory = event->flags & SP_IN_TENSOR_MEMORY,
        .as_one = lanes_as_one(event),
        .ending = sp_ending_of(event),
        .owner = event->owner,
        .lanes = event->lanes,
        .address = event->address,
        .bytes = event->bytes,
        .most_bytes = event->flags & SP_UNKNOWN_SIZE ? SP_MAX_WINDOW : event->bytes,
    };
    if (event->flags & SP_WIDE_RANGE && touch->bytes > SURE_BYTES)
        touch->bytes = SURE_BYTES;
    sp_shape *shape = sp_shape_of(shapes, event);
    uint32_t first = event->address[sp_first_lane(event->lanes)];
    touch->shape = shape->number ? shape : NULL;
    touch->low = first - shape->below;
    touch->high = first + shape->above + touch->bytes;
}

static void touch_mbarrier(const sp_event *event, sp_touch *touch, uint32_t *restrict addresses)
{
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        addresses[lane] = event->mbarrier;
    *touch = (sp_touch){
        .reads =
            event->kind != SP_EVENT_MBARRIER_INIT && event->kind != SP_EVENT_MBARRIER_INVALIDATE,
        .writes = event->kind != SP_EVENT_MBARRIER_WAIT,
        .ending = sp_ending_of(event),
        .owner = event->mbarrier_owner,
        .lanes = event->lanes,
        .address = addresses,
        .bytes = SP_MBARRIER_BYTES,
        .most_bytes = SP_MBARRIER_BYTES,
        .low = event->mbarrier,
        .high = event->mbarrier + SP_MBARRIER_BYTES,
        .of_mbarrier = true,
    };
}

void sp_touches_of(const sp_event *event, sp_touches *touches)
{
    touches->count = 0;
    if (sp_event_has_addresses(event->kind) && event->bytes)
        touch_data(event, &touches->items[touches->count++], touches->shapes);
    if (sp_uses_mbarrier(event))
        touch_mbarrier(event, &touches->items[touches->count++], touches->mbarrier);
}

sp_witness sp_witness_of(const sp_event *event, int lane, uint32_t address)
{
    return (sp_witness){
        event->kind, event->site, event->block, event->warp * SP_WARP_LANES + lane, address, 0};
}
