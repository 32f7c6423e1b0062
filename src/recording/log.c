/* Stores events compactly: 2 to 8 bytes for a warp's access, where its addresses alone have 128.
 *
 *     event    kind_and_forms [kind] site block*32+warp [lanes] [which member...] [access]
 *     access   bytes first slot [step...]
 *     repeat   repeat_and_forms [site] [block*32+warp] [move]
 *
 * A kernel uses few patterns of addresses, over and over at different places. So an access gives
 * the address of its first lane, and a slot in a table of patterns that reader and writer both
 * keep. A pattern that is not in its slot is spelt out, as the step from each lane to the next.
 *
 * Both also keep each site's last event. A repeat is that event again, by any warp, with all its
 * addresses moved alike. It leaves out what can be foreseen: the site that followed last time, the
 * warp of the event before, and the site's last move. Version 1 has no repeats. */
#include "recording/log.h"

#include "recording/format.h"

#include <string.h>

enum { KIND_BITS = 0x1f, KIND_FOLLOWS = 29, REPEAT = 30 };
enum { SOME_LANES = 0x20, HAS_MEMBERS = 0x40, NEW_PATTERN = 0x80 }; /* the forms of an event */
enum { OTHER_SITE = 0x20, OTHER_WARP = 0x40, OTHER_MOVE = 0x80 };   /* and of a repeat */
_Static_assert((int)SP_EVENT_EXIT < KIND_FOLLOWS, "the kinds of version 1 share a byte");

enum { PATTERN_SLOTS = 256, SITE_SLOTS = 512, MEMBER_COUNT = 14, MAX_EVENT_BYTES = 384 };
enum { CLUSTER_WARPS = SP_MAX_CLUSTER_BLOCKS * SP_WARP_LANES };

/* Each lane's address less the first lane's, modulo 2^32; 0 for lanes that take no part. */
typedef struct {
    uint32_t from_first[SP_WARP_LANES];
} pattern;

typedef struct {
    sp_event last;
    uint32_t move;
    uint32_t next_site;
} site_slot;

/* What reader and writer both keep. */
typedef struct {
    pattern patterns[PATTERN_SLOTS];
    site_slot sites[SITE_SLOTS];
    uint16_t last_slot[CLUSTER_WARPS]; /* of each warp's last event */
    uint32_t last_warp;
} log_memory;

struct sp_log_writer {
    sp_text bytes;
    int64_t count;
    uint64_t kinds;
    log_memory memory;
};

struct sp_log_reader {
    sp_byte_cursor cursor;
    log_memory memory;
};

/* The site that is expected of a warp's next event. */
static inline uint32_t *foreseen_site(log_memory *memory, uint32_t warp)
{
    return &memory->sites[memory->last_slot[warp % CLUSTER_WARPS]].next_site;
}

static inline site_slot *go_to_site(log_memory *memory, uint32_t warp, uint32_t site)
{
    *foreseen_site(memory, warp) = site;
    memory->last_slot[warp % CLUSTER_WARPS] = site % SITE_SLOTS;
    memory->last_warp = warp;
    return &memory->sites[site % SITE_SLOTS];
}

/* The sign goes in bit 0, so that a small step back is short. */
static unsigned char *put_step(unsigned char *at, uint32_t step)
{
    return sp_put_number(at, step << 1 ^ (0 - (step >> 31)));
}

sp_log_writer *sp_log_begin(sp_arena *arena)
{
    sp_log_writer *writer = SP_NEW(arena, sp_log_writer, 1);
    writer->bytes.arena = arena;
    return writer;
}

typedef struct {
    uint64_t of[MEMBER_COUNT];
} members;

static members members_of(const sp_event *event)
{
    return (members){{event->flags, (uint32_t)event->owner, event->count, (uint32_t)event->barrier,
                      event->mbarrier, (uint32_t)event->mbarrier_owner, event->unchanged[0],
                      event->unchanged[1], event->unchanged[2], event->unchanged[3], event->phase,
                      (uint32_t)event->scope, event->location, event->made_up_arguments}};
}

/* Members that are mostly 0: a number says which follow. */
static unsigned char *put_members(unsigned char *at, const sp_event *event, unsigned char *forms)
{
    members all = members_of(event);
    unsigned which = 0;
    for (int i = 0; i < MEMBER_COUNT; i++)
        which |= (unsigned)(all.of[i] != 0) << i;
    if (!which)
        return at;
    *forms |= HAS_MEMBERS;
    at = sp_put_number(at, which);
    for (; which; which &= which - 1)
        at = sp_put_number(at, all.of[__builtin_ctz(which)]);
    return at;
}

static unsigned char *put_addresses(unsigned char *at, log_memory *memory, const sp_event *event,
                                    unsigned char *forms)
{
    uint32_t first = event->address[sp_first_lane(event->lanes)], hash = 0;
    pattern now;
    for (int lane = 0; lane < SP_WARP_LANES; lane++) {
        now.from_first[lane] = event->lanes >> lane & 1 ? event->address[lane] - first : 0;
        hash = (hash + now.from_first[lane]) * 0x9e3779b1U;
    }
    unsigned char slot = (unsigned char)(hash >> 24);
    at = sp_put_number(at, event->bytes);
    at = sp_put_number(at, first);
    *at++ = slot;
    if (!memcmp(&now, &memory->patterns[slot], sizeof now))
        return at;
    memory->patterns[slot] = now;
    *forms |= NEW_PATTERN;
    uint32_t previous = 0;
    SP_EACH_LANE(lane, event->lanes & (event->lanes - 1))
    {
        at = put_step(at, now.from_first[lane] - previous);
        previous = now.from_first[lane];
    }
    return at;
}

static unsigned char *put_event(unsigned char *at, log_memory *memory, const sp_event *event,
                                uint32_t warp)
{
    unsigned char *forms = at++;
    *forms = (int)event->kind < KIND_FOLLOWS ? (unsigned char)event->kind : KIND_FOLLOWS;
    if (*forms == KIND_FOLLOWS)
        at = sp_put_number(at, (uint32_t)event->kind);
    at = sp_put_number(at, (uint32_t)event->site);
    at = sp_put_number(at, warp);
    if (event->lanes != SP_ALL_LANES) {
        *forms |= SOME_LANES;
        at = sp_put_number(at, event->lanes);
    }
    at = put_members(at, event, forms);
    return sp_event_has_addresses(event->kind) ? put_addresses(at, memory, event, forms) : at;
}

/* If so, *move is how far the addresses have moved. */
static bool repeats(const sp_event *event, const sp_event *last, uint32_t *move)
{
    if (event->site != last->site || event->kind != last->kind || event->lanes != last->lanes ||
        !event->lanes)
        return false;
    members mine = members_of(event), other = members_of(last);
    if (memcmp(&mine, &other, sizeof mine) != 0)
        return false;
    *move = 0;
    if (!sp_event_has_addresses(event->kind))
        return true;
    uint32_t moves[SP_WARP_LANES];
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        moves[lane] = event->address[lane] - last->address[lane];
    *move = moves[sp_first_lane(event->lanes)];
    return event->bytes == last->bytes && sp_lanes_with(moves, event->lanes, *move) == event->lanes;
}

void sp_log_add(sp_log_writer *writer, const sp_event *event)
{
    log_memory *memory = &writer->memory;
    unsigned char bytes[MAX_EVENT_BYTES], *at = bytes;
    uint32_t site = (uint32_t)event->site, move = 0;
    uint32_t warp = (uint32_t)event->block * SP_WARP_LANES + (uint32_t)event->warp;
    bool other_site = site != *foreseen_site(memory, warp), other_warp = warp != memory->last_warp;
    site_slot *slot = go_to_site(memory, warp, site);
    if (repeats(event, &slot->last, &move)) {
        bool other_move = move != slot->move;
        *at++ = (unsigned char)(REPEAT | (other_site ? OTHER_SITE : 0) |
                                (other_warp ? OTHER_WARP : 0) | (other_move ? OTHER_MOVE : 0));
        at = other_site ? sp_put_number(at, site) : at;
        at = other_warp ? sp_put_number(at, warp) : at;
        at = other_move ? put_step(at, move) : at;
        slot->move = move;
    } else {
        at = put_event(at, memory, event, warp);
    }
    slot->last = *event;
    sp_text_add(&writer->bytes, (const char *)bytes, (size_t)(at - bytes));
    writer->count++;
    writer->kinds |= UINT64_C(1) << event->kind % 64;
}

sp_cluster_log sp_log_end(sp_log_writer *writer)
{
    return (sp_cluster_log){.event_count = writer->count,
                            .kinds = writer->kinds,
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

static inline uint32_t take_step(sp_byte_cursor *cursor)
{
    uint32_t step = take_word(cursor);
    return step >> 1 ^ (0 - (step & 1));
}

static void take_members(sp_byte_cursor *cursor, uint32_t which, sp_event *event)
{
    enum { WORDS = MEMBER_COUNT - 2 };
    uint32_t words[WORDS] = {0};
    cursor->failed |= which >> MEMBER_COUNT != 0;
    for (uint32_t left = which & ((1U << WORDS) - 1); left; left &= left - 1)
        words[__builtin_ctz(left)] = take_word(cursor);
    event->flags = words[0];
    event->owner = (int)words[1];
    event->count = words[2];
    event->barrier = (int)words[3];
    event->mbarrier = words[4];
    event->mbarrier_owner = (int)words[5];
    memcpy(event->unchanged, &words[6], sizeof event->unchanged);
    event->phase = words[10];
    event->scope = (sp_memory_scope)words[11];
    event->location = which >> WORDS & 1 ? sp_take_number(cursor) : 0;
    event->made_up_arguments = which >> WORDS & 2 ? sp_take_number(cursor) : 0;
}

static void take_pattern(sp_byte_cursor *cursor, uint32_t lanes, pattern *into)
{
    *into = (pattern){{0}};
    uint32_t previous = 0;
    SP_EACH_LANE(lane, lanes & (lanes - 1))
    {
        previous += take_step(cursor);
        into->from_first[lane] = previous;
    }
}

static void take_addresses(sp_log_reader *reader, unsigned forms, sp_event *restrict event)
{
    event->bytes = take_word(&reader->cursor);
    uint32_t first = take_word(&reader->cursor);
    unsigned slot = sp_take_byte(&reader->cursor);
    pattern *kept = &reader->memory.patterns[slot];
    if (forms & NEW_PATTERN)
        take_pattern(&reader->cursor, event->lanes, kept);
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        event->address[lane] = first + kept->from_first[lane];
}

static inline site_slot *take_place(log_memory *memory, uint32_t warp, uint32_t site)
{
    site_slot *slot = go_to_site(memory, warp, site);
    slot->last.site = (int)site;
    slot->last.block = (int)(warp / SP_WARP_LANES);
    slot->last.warp = (int)(warp % SP_WARP_LANES);
    return slot;
}

static const sp_event *take_event(sp_log_reader *reader, unsigned forms)
{
    sp_byte_cursor *cursor = &reader->cursor;
    uint32_t kind = (forms & KIND_BITS) == KIND_FOLLOWS ? take_word(cursor) : forms & KIND_BITS;
    cursor->failed |= (forms & KIND_BITS) > KIND_FOLLOWS;
    uint32_t site = take_word(cursor);
    sp_event *event = &take_place(&reader->memory, take_word(cursor), site)->last;
    event->kind = (sp_event_kind)(kind < SP_EVENT_KIND_COUNT ? kind : SP_EVENT_KIND_COUNT);
    event->lanes = forms & SOME_LANES ? take_word(cursor) : SP_ALL_LANES;
    take_members(cursor, forms & HAS_MEMBERS ? take_word(cursor) : 0, event);
    event->bytes = 0;
    if (sp_event_has_addresses(event->kind))
        take_addresses(reader, forms, event);
    return event;
}

/* Its addresses have yet to be moved. */
static inline site_slot *take_repeat(sp_log_reader *reader, unsigned forms)
{
    sp_byte_cursor *cursor = &reader->cursor;
    log_memory *memory = &reader->memory;
    uint32_t site = forms & OTHER_SITE ? take_word(cursor) : 0;
    uint32_t warp = forms & OTHER_WARP ? take_word(cursor) : memory->last_warp;
    site_slot *slot =
        take_place(memory, warp, forms & OTHER_SITE ? site : *foreseen_site(memory, warp));
    if (forms & OTHER_MOVE)
        slot->move = take_step(cursor);
    return slot;
}

const sp_event *sp_log_next(sp_log_reader *reader)
{
    sp_byte_cursor *cursor = &reader->cursor;
    if (cursor->at == cursor->end)
        return NULL;
    unsigned forms = *cursor->at++;
    if ((forms & KIND_BITS) != REPEAT)
        return take_event(reader, forms);
    site_slot *slot = take_repeat(reader, forms);
    uint32_t move = slot->move;
#pragma GCC unroll 8
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        slot->last.address[lane] += move;
    return &slot->last;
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
    if (is_range && event->kind < SP_EVENT_MMA_READ && event->lanes & (event->lanes - 1))
        return "lanes";
    if (event->kind >= SP_EVENT_TENSOR_MMA_READ && event->count >= SP_WARP_LANES)
        return "count";
    if (event->flags & SP_IN_TENSOR_MEMORY && event->kind < SP_EVENT_TENSOR_LOAD)
        return "flags";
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

static inline const char *maker_fault(const sp_recorded_launch *launch, const sp_event *event)
{
    if (!is_below(event->site, launch->site_count))
        return "instruction";
    if (!is_below(event->block, launch->cluster_blocks))
        return "block";
    /* Where lanes only count addresses, the warp may have fewer. */
    bool are_threads = event->kind < SP_EVENT_MMA_READ || !sp_event_has_addresses(event->kind);
    if (!event->lanes ||
        event->warp * SP_WARP_LANES + (are_threads ? 31 - __builtin_clz(event->lanes) : 0) >=
            launch->threads)
        return "lanes";
    return NULL;
}

const char *sp_event_fault(const sp_recorded_launch *launch, const sp_event *event)
{
    bool count_is_mask = event->kind == SP_EVENT_WARP_ARRIVE || event->kind == SP_EVENT_WARP_LEAVE;
    if ((unsigned)event->kind >= SP_EVENT_KIND_COUNT)
        return "kind";
    if (event->flags > SP_EVENT_FLAGS)
        return "flags";
    const char *member = maker_fault(launch, event);
    if (member)
        return member;
    if (!is_below(event->owner, launch->cluster_blocks) ||
        !is_below(event->mbarrier_owner, launch->cluster_blocks))
        return "block";
    if (!is_below(event->barrier, SP_NAMED_BARRIERS) || event->mbarrier >= SP_MAX_WINDOW)
        return "barrier";
    if ((unsigned)event->scope > SP_SCOPE_BLOCK)
        return "scope";
    if (!count_is_mask && event->count >= 1 << 20)
        return "count";
    return sp_event_has_addresses(event->kind) ? access_fault(event) : NULL;
}

/* Of a repeat, only who made it and how far it moves can be wrong. So the check moves just the
 * least and the greatest of its addresses. */
static const char *next_fault(const sp_recorded_launch *launch, sp_log_reader *reader,
                              uint32_t (*ranges)[2], uint64_t *kinds)
{
    unsigned forms = *reader->cursor.at++;
    if ((forms & KIND_BITS) == REPEAT) {
        const site_slot *slot = take_repeat(reader, forms);
        uint32_t *range = ranges[slot - reader->memory.sites];
        range[0] += slot->move;
        range[1] += slot->move;
        bool is_outside =
            sp_event_has_addresses(slot->last.kind) && (range[0] | range[1]) >= SP_MAX_WINDOW;
        return is_outside && slot->last.lanes ? "address" : maker_fault(launch, &slot->last);
    }
    const sp_event *event = take_event(reader, forms);
    uint32_t *range = ranges[(uint32_t)event->site % SITE_SLOTS];
    range[0] = UINT32_MAX;
    range[1] = 0;
    SP_EACH_LANE(lane, sp_event_has_addresses(event->kind) ? event->lanes : 0)
    {
        range[0] = event->address[lane] < range[0] ? event->address[lane] : range[0];
        range[1] = event->address[lane] > range[1] ? event->address[lane] : range[1];
    }
    *kinds |= UINT64_C(1) << event->kind;
    return sp_event_fault(launch, event);
}

const char *sp_check_log(sp_arena *arena, const sp_recorded_launch *launch, sp_cluster_log *log)
{
    sp_arena *scratch = sp_arena_child(arena);
    sp_log_reader *reader = sp_log_open(scratch, log);
    const char *member = NULL;
    int64_t count = 0;
    uint32_t ranges[SITE_SLOTS][2] = {{0}};
    for (; !member && reader->cursor.at != reader->cursor.end; count++) {
        member = next_fault(launch, reader, ranges, &log->kinds);
        member = reader->cursor.failed ? "encoding" : member;
    }
    sp_arena_free(scratch);
    if (member)
        return sp_format(arena, "the %s of event %s", member, sp_commas(count).text);
    return count == log->event_count ? NULL : "the number of events";
}
