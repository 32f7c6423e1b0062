#include "recorder/async_events.h"

#include "base/arith.h"
#include "recorder/tensor_map.h"

#include <string.h>

enum { BULK_UNIT = 16 };

static uint32_t lowest_lane(uint32_t lanes)
{
    return lanes & (0 - lanes);
}

/* One instruction waits for both kinds of group. */
void sp_on_group_wait(sp_translator *t)
{
    uint32_t pending = t->record.arguments[0];
    if (t->place.range->function &&
        sp_instruction_at(t->code, t->place).operation != SP_OP_GROUP_WAIT)
        return;
    sp_add_counted(t, SP_EVENT_COPY_WAIT, pending);
    if (t->coverage->has_bulk_stores)
        sp_add_counted(t, SP_EVENT_BULK_WAIT, pending);
}

/* How often in a row the warp logs the instruction at hand for the same lanes. */
static int count_repeats(const sp_translator *t)
{
    int count = 1;
    for (size_t i = t->index + 1; i < t->records.count && count <= SP_WARP_LANES; i++) {
        sp_record later = sp_record_at(t->records.items[i]);
        if (sp_warp_in_cluster(&later) != sp_warp_in_cluster(&t->record) ||
            !(later.lanes & t->record.lanes))
            continue;
        if (later.pc != t->record.pc || later.lanes != t->record.lanes)
            break;
        count++;
    }
    return count;
}

/* A bulk copy is reported by all active lanes, whichever it is for. If it runs once for each, they
 * take turns. Otherwise one of `likely` is taken for it, and what any of them knew it may know. */
static uint32_t lane_of_copy(sp_translator *t, uint32_t likely)
{
    uint32_t lanes = t->record.lanes, *turns = &t->warp->lanes_to_copy;
    if (lanes == lowest_lane(lanes))
        return lanes;
    if (!(*turns & lanes) && count_repeats(t) == sp_lane_count(lanes))
        *turns = lanes;
    uint32_t lane = lowest_lane(*turns & lanes);
    *turns &= ~lane;
    if (lane)
        return lane;
    sp_add_meeting(t, lanes, SP_MAY_NOT_HAVE_RUN);
    return lowest_lane(lanes & likely ? lanes & likely : lanes);
}

static sp_event new_bulk_event(sp_translator *t, sp_event_kind kind, uint32_t likely,
                               uint32_t address)
{
    sp_event event = sp_new_event(t, kind);
    event.lanes = lane_of_copy(t, likely);
    event.owner = event.block;
    event.address[sp_first_lane(event.lanes)] = sp_offset_in(address);
    return event;
}

/* The arguments start with the destination, its mbarrier and the blocks of a multicast. */
static void add_bulk_load(sp_translator *t, uint32_t bytes)
{
    uint32_t mbarrier = t->record.arguments[1], blocks = t->record.arguments[2];
    sp_event event =
        new_bulk_event(t, SP_EVENT_BULK_WRITE, t->warp->last_alone, t->record.arguments[0]);
    event.bytes = bytes ? bytes : BULK_UNIT;
    event.flags = bytes ? 0 : SP_UNKNOWN_SIZE;
    do {
        event.owner = blocks ? __builtin_ctz(blocks) : sp_rank_in(mbarrier);
        sp_set_mbarrier(&event, event.owner, mbarrier);
        sp_add_event(t, &event);
    } while (blocks &= blocks - 1);
}

static uint32_t bulk_bytes(uint32_t size)
{
    return (size & 0xffff) * BULK_UNIT;
}

void sp_on_bulk_load(sp_translator *t)
{
    if (bulk_bytes(t->record.arguments[3]))
        add_bulk_load(t, bulk_bytes(t->record.arguments[3]));
}

void sp_on_tensor_load(sp_translator *t)
{
    bool is_tiled = t->code->launch->arch == 90 && !t->record.arguments[3];
    add_bulk_load(t, is_tiled ? sp_tensor_box_bytes(&t->record.arguments[4]) : 0);
}

static uint32_t lanes_of_next_wait(sp_translator *t)
{
    size_t *at = &t->warp->next_wait;
    for (*at = *at > t->index ? *at : t->index; *at < t->records.count; ++*at) {
        sp_record later = sp_record_at(t->records.items[*at]);
        if (later.callback == SP_ON_PIPELINE_WAIT && later.rank == t->record.rank &&
            later.warp == t->record.warp)
            return later.lanes;
    }
    return 0;
}

void sp_on_bulk_store(sp_translator *t)
{
    sp_event event =
        new_bulk_event(t, SP_EVENT_BULK_READ, lanes_of_next_wait(t), t->record.arguments[0]);
    event.bytes = bulk_bytes(t->record.arguments[1]);
    t->warp->have_stored |= event.lanes;
    if (event.bytes)
        sp_add_event(t, &event);
}

void sp_on_block_to_block(sp_translator *t)
{
    const uint32_t *arguments = t->record.arguments;
    sp_event event = new_bulk_event(t, SP_EVENT_BULK_READ, t->warp->last_alone, arguments[0]);
    event.bytes = bulk_bytes(arguments[3]);
    if (!event.bytes)
        return;
    event.flags = SP_HAS_MBARRIER;
    sp_set_mbarrier(&event, sp_rank_in(arguments[2]), arguments[2]);
    sp_add_event(t, &event);
    event.kind = SP_EVENT_BULK_WRITE;
    event.flags = t->record.callback == SP_ON_BULK_REDUCTION_SHARED_TO_SHARED ? SP_REDUCES : 0;
    event.owner = sp_rank_in(arguments[1]);
    event.address[__builtin_ctz(event.lanes)] = sp_offset_in(arguments[1]);
    sp_add_event(t, &event);
}

/* Without its layout, an operand's size only counts its elements: its rows may lie further apart.
 */
static void add_operand(sp_translator *t, int operand, uint32_t start, uint32_t bytes)
{
    sp_event event = sp_new_event(t, SP_EVENT_MMA_READ);
    event.owner = event.block;
    sp_pieces pieces;
    if (!sp_pieces_of_operand(sp_operand_layout_at(t->descriptors, t->place, operand), start, bytes,
                              &pieces)) {
        event.flags = SP_WIDE_RANGE | SP_UNKNOWN_SIZE;
        pieces.bytes = bytes;
        pieces.count = 1;
        pieces.address[0] = start;
    }
    event.bytes = pieces.bytes;
    for (int first = 0; first < pieces.count; first += SP_WARP_LANES) {
        int count = (int)sp_min(pieces.count - first, SP_WARP_LANES);
        event.lanes = SP_ALL_LANES >> (SP_WARP_LANES - count);
        memcpy(event.address, pieces.address + first, (size_t)count * sizeof *event.address);
        sp_add_event(t, &event);
    }
}

void sp_on_mma(sp_translator *t)
{
    enum { ENDS_GROUP = 1 };
    const uint32_t *arguments = t->record.arguments;
    bool runs = arguments[5];
    if (runs && arguments[1])
        add_operand(t, 0, sp_offset_in(arguments[0]), arguments[1]);
    if (runs && arguments[3])
        add_operand(t, 1, sp_offset_in(arguments[2]), arguments[3]);
    if (arguments[4] & ENDS_GROUP)
        sp_add_counted(t, SP_EVENT_MMA_COMMIT, 0);
}
