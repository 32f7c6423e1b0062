#include "lifetimes/zones.h"

#include "base/arith.h"

enum { LARGEST_GRANULE = 16 };

static bool holds(int64_t begin, int64_t bytes, int64_t offset)
{
    return offset >= begin && offset < begin + bytes;
}

static sp_zone zone_between(sp_arena *arena, const sp_traced_arena *traced, int64_t begin,
                            int64_t end)
{
    const sp_resolved *resolved = traced->real->resolved;
    sp_zone zone = {.begin = (uint32_t)begin, .end = (uint32_t)end};
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        int64_t offset = traced->apart->offsets[i], shift = traced->real->offsets[i] - offset;
        zone.overread |= holds(offset + buffer->bytes, buffer->overread, begin);
        if (buffer->host >= 0 || !holds(offset, buffer->bytes, begin))
            continue;
        zone.unplaced |= zone.owner_count && shift != zone.shift;
        zone.shift = shift;
        *SP_PUSH(arena, zone.owners, zone.owner_count) = i;
    }
    return zone;
}

static void cut_into_zones(sp_arena *arena, sp_zones *zones)
{
    const sp_apart *apart = zones->arena.apart;
    const sp_resolved *resolved = apart->real->resolved;
    sp_keyed *cuts = NULL;
    int count = 0;
    SP_PUSH(arena, cuts, count)->key = 0;
    SP_PUSH(arena, cuts, count)->key = apart->bytes;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        if (!buffer->bytes || (buffer->host >= 0 && !buffer->overread))
            continue;
        int64_t end = apart->offsets[i] + buffer->bytes;
        SP_PUSH(arena, cuts, count)->key = buffer->host < 0 ? apart->offsets[i] : end;
        SP_PUSH(arena, cuts, count)->key = end;
        SP_PUSH(arena, cuts, count)->key = end + buffer->overread;
    }
    sp_sort_keyed(cuts, count);
    for (int i = 1; i < count; i++) {
        if (cuts[i].key > cuts[i - 1].key)
            *SP_PUSH(arena, zones->items, zones->count) =
                zone_between(arena, &zones->arena, cuts[i - 1].key, cuts[i].key);
    }
}

bool sp_buffers_overlap(const sp_resolved *resolved, const int64_t *offsets, int a, int b)
{
    return sp_max(offsets[a], offsets[b]) <
           sp_min(offsets[a] + resolved->buffers[a].bytes, offsets[b] + resolved->buffers[b].bytes);
}

/* No packer moves two pinned buffers onto each other. */
bool sp_may_be_latent(const sp_zones *zones, int a, int b)
{
    const sp_zone *one = &zones->items[a], *other = &zones->items[b];
    if (one->owner_count != 1 || other->owner_count != 1 || one->owners[0] == other->owners[0])
        return false;
    const sp_buffer *buffers = zones->arena.real->resolved->buffers;
    const sp_buffer *x = &buffers[one->owners[0]], *y = &buffers[other->owners[0]];
    return sp_runs_meet(x->sets, y->sets) < 0 && (x->pin < 0 || y->pin < 0);
}

static sp_sharing sharing_of(const sp_zones *zones, int first, int second)
{
    const sp_zone *a = &zones->items[first], *b = &zones->items[second];
    if (!a->owner_count || !b->owner_count || a->unplaced || b->unplaced)
        return SP_NEVER_SHARE;
    if (sp_max(a->begin + a->shift, b->begin + b->shift) <
        sp_min(a->end + a->shift, b->end + b->shift))
        return SP_DO_SHARE;
    return sp_may_be_latent(zones, first, second) ? SP_MAY_SHARE : SP_NEVER_SHARE;
}

const sp_zones *sp_zones_of(sp_arena *arena, sp_traced_arena traced)
{
    sp_zones *zones = SP_NEW(arena, sp_zones, 1);
    zones->arena = traced;
    cut_into_zones(arena, zones);
    zones->sharing = SP_NEW(arena, unsigned char, sp_pair_count(zones->count));
    uint32_t bits = LARGEST_GRANULE | traced.base;
    for (int a = 0; a < zones->count; a++) {
        const sp_zone *zone = &zones->items[a];
        if (zone->owner_count)
            bits |= zone->begin | zone->end | (uint32_t)zone->shift;
        for (int b = 0; b < a; b++)
            zones->sharing[sp_pair_index(a, b)] = (unsigned char)sharing_of(zones, a, b);
    }
    zones->granule = bits & -bits;
    return zones;
}

int sp_zone_at(const sp_zones *zones, uint32_t offset)
{
    int low = 0, high = zones->count - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        if (zones->items[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
