#include "lifetimes/replay.h"

#include "base/arith.h"

/* Cuts one lane's range of the window at the zones' boundaries. */
static void visit_range(sp_replay *replay, sp_piece piece, uint32_t lane, int64_t begin,
                        int64_t end)
{
    const sp_zones *zones = replay->zones;
    int64_t base = zones->arena.base;
    uint32_t addresses[SP_WARP_LANES];
    piece.lanes = 1U << lane;
    piece.address = addresses;
    end = sp_min(end, base + zones->arena.apart->bytes);
    for (int64_t at = sp_max(begin, base); at < end; at = piece.high) {
        piece.zone = sp_zone_at(zones, (uint32_t)(at - base));
        piece.low = addresses[lane] = (uint32_t)at;
        piece.high = (uint32_t)sp_min(end, base + zones->items[piece.zone].end);
        piece.bytes = piece.high - piece.low;
        replay->visit(replay->data, &piece);
    }
}

/* Where an access of unknown size that starts at `address` must end: with its buffer, or for an
 * operand of wgmma with its stage. 0 if it starts in no buffer. */
static int64_t furthest_end(const sp_zones *zones, uint32_t address, bool within_stage)
{
    const sp_apart *apart = zones->arena.apart;
    int64_t offset = (int64_t)address - zones->arena.base, furthest = 0;
    if (offset < 0 || offset >= apart->bytes)
        return 0;
    const sp_resolved *resolved = apart->real->resolved;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        int64_t inside = offset - apart->offsets[i], end = buffer->bytes;
        if (inside < 0 || inside >= end)
            continue;
        if (within_stage && buffer->stages > 1)
            end = sp_min(end, sp_align_up(inside + 1, buffer->stage_stride));
        furthest = sp_max(furthest, zones->arena.base + apart->offsets[i] + end);
    }
    return furthest;
}

/* A swizzled operand of wgmma is recorded as if its rows had no gaps. Those bytes are rows that it
 * reads from, so within its buffer they count as read. */
static void visit_unsure(sp_replay *replay, const sp_touch *touch, sp_piece piece)
{
    const sp_event *event = piece.event;
    bool wide = event->flags & SP_WIDE_RANGE, lenient = replay->order->leniency == SP_LENIENT;
    SP_EACH_LANE(lane, touch->lanes)
    {
        int64_t begin = touch->address[lane];
        int64_t end = sp_min(begin + touch->most_bytes,
                             furthest_end(replay->zones, touch->address[lane], wide));
        int64_t sure_end = sp_max(begin + touch->bytes, sp_min(begin + event->bytes, end));
        visit_range(replay, piece, lane, begin, sure_end);
        sp_piece rest = piece;
        rest.sure = false;
        rest.reads &= !lenient;
        rest.writes &= !lenient;
        rest.refills &= lenient;
        if (sure_end < end && lenient)
            replay->order->doubts |= 1U << SP_DOUBT_EXTENT;
        visit_range(replay, rest, lane, sure_end, end);
    }
}

static void visit_bands(sp_replay *replay, const sp_touch *touch, sp_piece piece)
{
    SP_EACH_LANE(lane, touch->lanes)
    {
        int64_t column = touch->address[lane] % SP_TENSOR_BAND;
        piece.owner = touch->owner * SP_TENSOR_BANDS +
                      (int)(touch->address[lane] / SP_TENSOR_BAND % SP_TENSOR_BANDS);
        visit_range(replay, piece, lane, column, column + touch->bytes);
    }
}

static void visit_touch(sp_replay *replay, const sp_event *event, const sp_touch *touch)
{
    const sp_zones *zones = replay->zones;
    uint32_t base = zones->arena.base;
    sp_piece piece = {.event = event,
                      .owner = touch->owner,
                      .lanes = touch->lanes,
                      .address = touch->address,
                      .bytes = touch->bytes,
                      .low = touch->low,
                      .high = touch->high,
                      .as_one = touch->as_one,
                      .column = sp_order_column(replay->order, event, touch->ending),
                      .reads = touch->reads,
                      .writes = touch->writes,
                      .refills = touch->writes,
                      .sure = true};
    if (touch->in_tensor_memory) {
        visit_bands(replay, touch, piece);
        return;
    }
    if (touch->most_bytes > touch->bytes) {
        visit_unsure(replay, touch, piece);
        return;
    }
    if (touch->low >= base) {
        piece.zone = sp_zone_at(zones, touch->low - base);
        if (touch->high - base <= zones->items[piece.zone].end) {
            replay->visit(replay->data, &piece);
            return;
        }
    }
    SP_EACH_LANE(lane, touch->lanes)
    {
        visit_range(replay, piece, lane, touch->address[lane],
                    (int64_t)touch->address[lane] + touch->bytes);
    }
}

sp_replay sp_replay_of(sp_arena *arena, const sp_survey *survey, const sp_zones *zones, int cluster,
                       sp_leniency leniency)
{
    return (sp_replay){.order = sp_order_new(arena, survey->launch, leniency),
                       .log = sp_log_open(arena, &survey->launch->clusters[cluster]),
                       .touches = sp_touches_new(arena, survey->launch),
                       .survey = survey,
                       .zones = zones,
                       .steps_left = INT64_MAX / 2};
}

void sp_run_replay(sp_replay *replay)
{
    sp_touches *touches = replay->touches;
    for (const sp_event *event; !replay->stop && (event = sp_log_next(replay->log)) &&
                                sp_order_step(replay->order, event);) {
        replay->stop = !sp_pay_for_event(&replay->order->memory, &replay->steps_left);
        if (replay->order->threads.now < replay->from || replay->survey->sites[event->site].is_mark)
            continue;
        sp_touches_of(event, touches);
        for (int i = 0; i < touches->count; i++) {
            if (touches->items[i].in_tensor_memory == sp_is_of_columns(&replay->zones->arena))
                visit_touch(replay, event, &touches->items[i]);
        }
    }
}
