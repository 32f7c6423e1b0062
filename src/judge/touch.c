#include "judge/touch.h"

/* Of a range that may be too wide, one row of a matrix is sure to be touched. */
enum { SURE_BYTES = 16 };

sp_ending sp_ending_of(const sp_event *event)
{
    switch (event->kind) {
    case SP_EVENT_COPY:
        return SP_ENDS_WITH_COPY_GROUP;
    case SP_EVENT_ASYNC_STORE:
    case SP_EVENT_BULK_WRITE:
        return SP_ENDS_WITH_MBARRIER;
    case SP_EVENT_BULK_READ:
        return event->flags & SP_HAS_MBARRIER ? SP_ENDS_WITH_MBARRIER : SP_ENDS_WITH_BULK_GROUP;
    case SP_EVENT_MMA_READ:
        return SP_ENDS_WITH_MMA_GROUP;
    default:
        return SP_ENDS_AT_ONCE;
    }
}

bool sp_only_reads(sp_event_kind kind)
{
    return kind == SP_EVENT_LOAD || kind == SP_EVENT_MATRIX_LOAD || kind == SP_EVENT_BULK_READ ||
           kind == SP_EVENT_MMA_READ || kind == SP_EVENT_MBARRIER_WAIT;
}

bool sp_uses_mbarrier(const sp_event *event)
{
    return (event->kind >= SP_EVENT_MBARRIER_INIT && event->kind <= SP_EVENT_MBARRIER_INVALIDATE) ||
           sp_ending_of(event) == SP_ENDS_WITH_MBARRIER;
}

static void measure(const sp_event *event, sp_reach *reach, sp_touch *touch)
{
    uint32_t first = event->address[sp_first_lane(event->lanes)];
    if (reach->pattern != event->pattern || reach->lanes != event->lanes) {
        uint32_t low = first, high = first;
        SP_EACH_LANE(lane, event->lanes)
        {
            low = event->address[lane] < low ? event->address[lane] : low;
            high = event->address[lane] > high ? event->address[lane] : high;
        }
        *reach = (sp_reach){event->pattern, event->lanes, first - low, high - first};
    }
    touch->low = first - reach->below;
    touch->high = first + reach->above + touch->bytes;
}

static void touch_data(const sp_event *event, sp_touch *touch, sp_reach *reaches)
{
    sp_event_kind kind = event->kind;
    bool only_reads = sp_only_reads(kind);
    *touch = (sp_touch){
        .reads = only_reads || kind == SP_EVENT_ATOMIC || event->flags & SP_REDUCES,
        .writes = !only_reads,
        .whole_warp = kind == SP_EVENT_MATRIX_LOAD || kind == SP_EVENT_MATRIX_STORE ||
                      kind == SP_EVENT_MMA_READ,
        .ending = sp_ending_of(event),
        .owner = event->owner,
        .lanes = event->lanes,
        .address = event->address,
        .bytes = event->bytes,
        .most_bytes = event->flags & SP_UNKNOWN_SIZE ? SP_MAX_WINDOW : event->bytes,
    };
    if (event->flags & SP_WIDE_RANGE && touch->bytes > SURE_BYTES)
        touch->bytes = SURE_BYTES;
    measure(event, &reaches[event->pattern % SP_KEPT_PATTERNS], touch);
}

static void touch_mbarrier(const sp_event *event, sp_touch *touch, uint32_t *addresses)
{
    SP_EACH_LANE(lane, event->lanes)
    {
        addresses[lane] = event->mbarrier;
    }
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
    };
}

void sp_touches_of(const sp_event *event, sp_touches *touches)
{
    touches->count = 0;
    if (sp_event_has_addresses(event->kind) && event->bytes)
        touch_data(event, &touches->items[touches->count++], touches->reaches);
    if (sp_uses_mbarrier(event))
        touch_mbarrier(event, &touches->items[touches->count++], touches->mbarrier);
}

sp_witness sp_witness_of(const sp_event *event, int lane, uint32_t address)
{
    return (sp_witness){
        event->kind, event->site, event->block, event->warp * SP_WARP_LANES + lane, address, 0};
}
