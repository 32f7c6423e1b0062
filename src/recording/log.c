/* Stores events compactly: about 8 bytes for a warp's access, where its addresses alone have 128.
 *
 *     event   kind_and_forms site block*32+warp [lanes] [which member...] [bytes first slot
 * [step...]]
 *
 * A kernel uses few patterns of addresses, over and over at different places. So an access gives
 * the address of its first lane, and a slot in a table of patterns that reader and writer both
 * keep. A pattern that is not in its slot is spelt out, as the step from each lane to the next. */
#include "recording/format.h"

#include <string.h>

enum { KIND_BITS = 0x1f, SOME_LANES = 0x20, HAS_MEMBERS = 0x40, NEW_PATTERN = 0x80 };
_Static_assert(SP_EVENT_KIND_COUNT <= KIND_BITS + 1, "a kind shares a byte with the forms");

enum { PATTERN_SLOTS = 256, MEMBER_COUNT = 6, MAX_EVENT_BYTES = 256 };

/* Each lane's address less the first lane's, modulo 2^32; 0 for lanes that take no part. */
typedef struct {
    uint32_t from_first[SP_WARP_LANES];
} pattern;

struct sp_log_writer {
    sp_text bytes;
    int64_t count;
    pattern patterns[PATTERN_SLOTS];
};

struct sp_log_reader {
    sp_byte_cursor cursor;
    sp_event event;
    pattern patterns[PATTERN_SLOTS];
    uint64_t numbers[PATTERN_SLOTS], last_number;
};

sp_log_writer *sp_log_begin(sp_arena *arena)
{
    sp_log_writer *writer = SP_NEW(arena, sp_log_writer, 1);
    writer->bytes.arena = arena;
    return writer;
}

/* Members that are mostly 0: a byte says which follow. */
static unsigned char *put_members(unsigned char *at, const sp_event *event, unsigned char *forms)
{
    const uint32_t members[MEMBER_COUNT] = {event->flags,    (uint32_t)event->owner,
                                            event->count,    (uint32_t)event->barrier,
                                            event->mbarrier, (uint32_t)event->mbarrier_owner};
    unsigned which = 0;
    unsigned char *end = at + 1;
    for (int i = 0; i < MEMBER_COUNT; i++) {
        if (members[i]) {
            which |= 1U << i;
            end = sp_put_number(end, members[i]);
        }
    }
    if (!which)
        return at;
    *forms |= HAS_MEMBERS;
    *at = (unsigned char)which;
    return end;
}

static unsigned char *put_addresses(unsigned char *at, sp_log_writer *writer, const sp_event *event,
                                    unsigned char *forms)
{
    uint32_t first = event->address[__builtin_ctz(event->lanes)], hash = 0;
    pattern now;
    for (int lane = 0; lane < SP_WARP_LANES; lane++) {
        now.from_first[lane] = event->lanes >> lane & 1 ? event->address[lane] - first : 0;
        hash = (hash + now.from_first[lane]) * 0x9e3779b1U;
    }
    unsigned char slot = (unsigned char)(hash >> 24);
    at = sp_put_number(at, event->bytes);
    at = sp_put_number(at, first);
    *at++ = slot;
    if (!memcmp(&now, &writer->patterns[slot], sizeof now))
        return at;
    writer->patterns[slot] = now;
    *forms |= NEW_PATTERN;
    uint32_t previous = 0;
    for (uint32_t rest = event->lanes & (event->lanes - 1); rest; rest &= rest - 1) {
        uint32_t step = now.from_first[__builtin_ctz(rest)] - previous;
        at = sp_put_number(at, step << 1 ^ (0 - (step >> 31))); /* the sign goes in bit 0 */
        previous += step;
    }
    return at;
}

void sp_log_add(sp_log_writer *writer, const sp_event *event)
{
    unsigned char bytes[MAX_EVENT_BYTES], *forms = bytes, *at = bytes + 1;
    *forms = (unsigned char)event->kind;
    at = sp_put_number(at, (uint32_t)event->site);
    at = sp_put_number(at, (uint32_t)event->block * SP_WARP_LANES + (uint32_t)event->warp);
    if (event->lanes != UINT32_MAX) {
        *forms |= SOME_LANES;
        at = sp_put_number(at, event->lanes);
    }
    at = put_members(at, event, forms);
    if (sp_event_has_addresses(event->kind))
        at = put_addresses(at, writer, event, forms);
    sp_text_add(&writer->bytes, (const char *)bytes, (size_t)(at - bytes));
    writer->count++;
}

sp_cluster_log sp_log_end(sp_log_writer *writer)
{
    return (sp_cluster_log){.event_count = writer->count,
                            .data = (const unsigned char *)sp_text_string(&writer->bytes),
                            .size = writer->bytes.length};
}

sp_log_reader *sp_log_open(sp_arena *arena, const sp_cluster_log *log)
{
    sp_log_reader *reader = SP_NEW(arena, sp_log_reader, 1);
    reader->cursor = (sp_byte_cursor){log->data, log->data + log->size, false};
    return reader;
}

static inline uint32_t take_word(sp_byte_cursor *cursor)
{
    uint64_t value = sp_take_number(cursor);
    cursor->failed |= value > UINT32_MAX;
    return (uint32_t)value;
}

static inline void take_members(sp_byte_cursor *cursor, unsigned which, sp_event *event)
{
    uint32_t members[MEMBER_COUNT] = {0};
    cursor->failed |= which >> MEMBER_COUNT != 0;
    for (which &= (1U << MEMBER_COUNT) - 1; which; which &= which - 1)
        members[__builtin_ctz(which)] = take_word(cursor);
    event->flags = members[0];
    event->owner = (int)members[1];
    event->count = members[2];
    event->barrier = (int)members[3];
    event->mbarrier = members[4];
    event->mbarrier_owner = (int)members[5];
}

static void take_pattern(sp_byte_cursor *cursor, uint32_t lanes, pattern *into)
{
    *into = (pattern){{0}};
    uint32_t previous = 0;
    for (uint32_t rest = lanes & (lanes - 1); rest; rest &= rest - 1) {
        uint32_t step = take_word(cursor);
        previous += step >> 1 ^ (0 - (step & 1));
        into->from_first[__builtin_ctz(rest)] = previous;
    }
}

const sp_event *sp_log_next(sp_log_reader *reader)
{
    sp_byte_cursor *cursor = &reader->cursor;
    if (cursor->at == cursor->end)
        return NULL;
    sp_event *event = &reader->event;
    unsigned forms = sp_take_byte(cursor);
    event->kind = (sp_event_kind)(forms & KIND_BITS);
    event->site = (int)take_word(cursor);
    uint32_t warp_in_cluster = take_word(cursor);
    event->block = (int)(warp_in_cluster / SP_WARP_LANES);
    event->warp = (int)(warp_in_cluster % SP_WARP_LANES);
    event->lanes = forms & SOME_LANES ? take_word(cursor) : UINT32_MAX;
    take_members(cursor, forms & HAS_MEMBERS ? sp_take_byte(cursor) : 0, event);
    event->bytes = 0;
    if (sp_event_has_addresses(event->kind)) {
        event->bytes = take_word(cursor);
        uint32_t first = take_word(cursor);
        unsigned slot = sp_take_byte(cursor);
        if (forms & NEW_PATTERN) {
            take_pattern(cursor, event->lanes, &reader->patterns[slot]);
            reader->numbers[slot] = ++reader->last_number;
        }
        event->pattern = reader->numbers[slot];
#pragma GCC unroll 8
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            reader->event.address[lane] = first + reader->patterns[slot].from_first[lane];
    }
    return event;
}

static bool is_below(int value, int limit)
{
    return value >= 0 && value < limit;
}

static const char *access_fault(const sp_event *event)
{
    bool is_range = event->kind >= SP_EVENT_BULK_WRITE;
    if (event->bytes < 1 || event->bytes > (is_range ? SP_MAX_WINDOW : 16))
        return "size";
    if (is_range && event->lanes & (event->lanes - 1))
        return "lanes";
    uint32_t bits = 0;
    if (event->lanes == UINT32_MAX) {
        for (int lane = 0; lane < SP_WARP_LANES; lane++)
            bits |= event->address[lane];
    } else {
        for (uint32_t rest = event->lanes; rest; rest &= rest - 1)
            bits |= event->address[__builtin_ctz(rest)];
    }
    return bits < SP_MAX_WINDOW ? NULL : "address";
}

const char *sp_event_fault(const sp_recorded_launch *launch, const sp_event *event)
{
    bool count_is_mask = event->kind == SP_EVENT_WARP_ARRIVE || event->kind == SP_EVENT_WARP_LEAVE;
    if (event->kind >= SP_EVENT_KIND_COUNT)
        return "kind";
    if (event->flags > SP_EVENT_FLAGS)
        return "flags";
    if (!is_below(event->site, launch->site_count))
        return "instruction";
    if (!is_below(event->block, launch->cluster_blocks) ||
        !is_below(event->owner, launch->cluster_blocks) ||
        !is_below(event->mbarrier_owner, launch->cluster_blocks))
        return "block";
    if (!event->lanes ||
        event->warp * SP_WARP_LANES + 31 - __builtin_clz(event->lanes) >= launch->threads)
        return "lanes";
    if (!is_below(event->barrier, SP_NAMED_BARRIERS) || event->mbarrier >= SP_MAX_WINDOW)
        return "barrier";
    if (!count_is_mask && event->count >= 1 << 20)
        return "count";
    return sp_event_has_addresses(event->kind) ? access_fault(event) : NULL;
}

const char *sp_log_fault(sp_arena *arena, const sp_recorded_launch *launch,
                         const sp_cluster_log *log)
{
    sp_arena *scratch = sp_arena_child(arena);
    sp_log_reader *reader = sp_log_open(scratch, log);
    const char *member = NULL;
    int64_t count = 0;
    for (const sp_event *event; !member && (event = sp_log_next(reader)); count++)
        member = reader->cursor.failed ? "encoding" : sp_event_fault(launch, event);
    sp_arena_free(scratch);
    if (member)
        return sp_format(arena, "the %s of event %s", member, sp_commas(count).text);
    return count == log->event_count ? NULL : "the number of events";
}
