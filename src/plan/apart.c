/* Where there is room, every buffer gets its own bytes. Where there is not, buffers that share
 * bytes in the real plan are joined into groups, and a group is moved as one piece. An address in a
 * group may then stand for either of two buffers, but it still tells the real address, so the
 * group can be judged against all the others. Groups are joined one pair at a time, giving up as
 * few pairs of buffers as possible for the bytes saved. Once no two groups overlap in the real
 * plan, they need no more room than it does. */
#include "plan/apart.h"

#include "base/arith.h"

#include <string.h>

static const int64_t red_zones[] = {SP_USUAL_RED_ZONE, 16, 0};

/* Real offsets. A group that is empty, or has been joined to another, has `end` 0. */
typedef struct {
    int64_t begin, end, align;
} span;

typedef struct {
    sp_apart *out;
    int count;
    span *spans;     /* by the group's first buffer */
    int *pairs;      /* count x count: the pairs of buffers that overlap between two groups */
    int64_t *shifts; /* from a group's real offsets to its traced ones */
    sp_keyed *order;
} grouping;

int64_t sp_room_for_trace(const sp_plan *plans, int count)
{
    int64_t room = SP_MAX_BYTES;
    for (int i = 0; i < count; i++)
        room = sp_min(room, plans[i].limit_bytes - plans[i].static_bytes);
    return room;
}

static int64_t overlap(span a, span b)
{
    return sp_min(a.end, b.end) - sp_max(a.begin, b.begin);
}

static void start_groups(grouping *s)
{
    const sp_placement *real = s->out->real;
    for (int i = 0; i < s->count; i++) {
        const sp_buffer *buffer = &real->resolved->buffers[i];
        int host = s->out->groups[i] = sp_outermost(real->resolved, i);
        if (!buffer->bytes)
            continue;
        span *own = &s->spans[host];
        own->begin = real->offsets[host];
        own->end = sp_max(own->end, real->offsets[i] + buffer->bytes + buffer->overread);
        own->align = real->resolved->buffers[host].align;
    }
    for (int a = 0; a < s->count; a++)
        for (int b = 0; b < s->count; b++)
            s->pairs[a * s->count + b] = overlap(s->spans[a], s->spans[b]) > 0;
}

/* Sets the shifts, and gives the bytes that the groups then take. */
static int64_t lay_out(grouping *s, int64_t red_zone, bool in_file_order)
{
    for (int i = 0; i < s->count; i++)
        s->order[i] = (sp_keyed){in_file_order ? i : s->spans[i].begin, i};
    sp_sort_keyed(s->order, s->count);
    int64_t floor = 0;
    for (int k = 0; k < s->count; k++) {
        int group = s->order[k].index;
        span own = s->spans[group];
        if (!own.end)
            continue;
        int64_t unit = sp_max(own.align, red_zone ? red_zone : 1), phase = own.begin % own.align;
        int64_t begin = sp_align_up(sp_max(0, floor + red_zone - phase), unit) + phase;
        s->shifts[group] = begin - own.begin;
        floor = own.end + s->shifts[group];
    }
    return sp_max(floor + red_zone, SP_MARK_BYTES);
}

static bool try_red_zones(grouping *s, int64_t room, bool in_file_order)
{
    for (int i = 0; i < SP_COUNT(red_zones); i++) {
        s->out->red_zone = red_zones[i];
        s->out->bytes = lay_out(s, red_zones[i], in_file_order);
        if (s->out->bytes <= room)
            return true;
    }
    return false;
}

static void join(grouping *s, int kept, int gone)
{
    span a = s->spans[kept], b = s->spans[gone];
    s->spans[kept] =
        (span){sp_min(a.begin, b.begin), sp_max(a.end, b.end), sp_max(a.align, b.align)};
    s->spans[gone] = (span){0};
    for (int i = 0; i < s->count; i++) {
        s->pairs[kept * s->count + i] += s->pairs[gone * s->count + i];
        s->pairs[i * s->count + kept] = s->pairs[kept * s->count + i];
        if (s->out->groups[i] == gone)
            s->out->groups[i] = kept;
    }
}

/* False if no two groups overlap. Bytes saved beyond `excess` are worth nothing. */
static bool join_cheapest(grouping *s, int64_t excess)
{
    int64_t best_saved = 0, best_lost = 1;
    int kept = -1, gone = -1;
    for (int a = 0; a < s->count; a++) {
        for (int b = a + 1; b < s->count; b++) {
            int64_t saved = sp_min(overlap(s->spans[a], s->spans[b]), excess);
            int64_t lost = s->pairs[a * s->count + b];
            if (saved > 0 && saved * best_lost > best_saved * lost) {
                best_saved = saved;
                best_lost = lost;
                kept = a;
                gone = b;
            }
        }
    }
    if (kept >= 0)
        join(s, kept, gone);
    return kept >= 0;
}

static bool try_wide_red_zones(grouping *s, int64_t room)
{
    int64_t wide = red_zones[0];
    while (wide < s->out->real->unpacked_bytes && wide < room)
        wide *= 2;
    for (s->out->red_zone = wide; s->out->red_zone > red_zones[0]; s->out->red_zone /= 2) {
        s->out->bytes = lay_out(s, s->out->red_zone, true);
        if (s->out->bytes <= room)
            return true;
    }
    return false;
}

static const sp_apart *lay_apart(sp_arena *arena, sp_findings *findings, const sp_placement *real,
                                 int64_t room, bool wide)
{
    const sp_resolved *resolved = real->resolved;
    int count = resolved->buffer_count;
    if (count > SP_MAX_TRACED_BUFFERS) {
        sp_report(findings, SP_ERROR, resolved->layout->buffers_loc,
                  "%s buffers are past the limit of %d that can be traced", sp_commas(count).text,
                  SP_MAX_TRACED_BUFFERS);
        return NULL;
    }
    sp_apart *out = SP_NEW(arena, sp_apart, 1);
    *out =
        (sp_apart){.real = real,
                   .offsets = SP_NEW(arena, int64_t, count),
                   .groups = SP_NEW(arena, int, count),
                   .tags_columns = wide && real->tensor &&
                                   real->tensor->resolved->buffer_count <= SP_MAX_TAGGED_BUFFERS};
    sp_arena *scratch = sp_arena_child(arena);
    grouping s = {.out = out,
                  .count = count,
                  .spans = SP_NEW(scratch, span, count),
                  .pairs = SP_NEW(scratch, int, (size_t)count *(size_t)count),
                  .shifts = SP_NEW(scratch, int64_t, count),
                  .order = SP_NEW(scratch, sp_keyed, count)};
    start_groups(&s);
    out->all_apart = (wide && try_wide_red_zones(&s, room)) || try_red_zones(&s, room, true);
    while (!out->all_apart && !try_red_zones(&s, room, false) &&
           join_cheapest(&s, out->bytes - room)) {
    }
    for (int i = 0; i < count; i++) {
        if (resolved->buffers[i].bytes)
            out->offsets[i] = real->offsets[i] + s.shifts[out->groups[i]];
    }
    sp_arena_free(scratch);
    return out;
}

const sp_apart *sp_lay_apart(sp_arena *arena, sp_findings *findings, const sp_placement *real,
                             int64_t room)
{
    return lay_apart(arena, findings, real, room, false);
}

const sp_apart *sp_lay_far_apart(sp_arena *arena, sp_findings *findings, const sp_placement *real,
                                 int64_t room)
{
    return lay_apart(arena, findings, real, room, true);
}

static uint32_t mix(uint32_t hash, int64_t value)
{
    return hash * 1000003U + (uint32_t)value;
}

static uint32_t mix_name(uint32_t hash, const char *name)
{
    for (size_t i = 0, length = strlen(name); i <= length; i++)
        hash = mix(hash, name[i]);
    return hash;
}

sp_mark sp_mark_of(const sp_apart *apart)
{
    const sp_resolved *resolved = apart->real->resolved;
    sp_mark mark = {mix_name(0, resolved->layout->name), 0};
    for (int i = 0; i < resolved->layout->buffer_count; i++)
        mark.layout = mix_name(mark.layout, resolved->layout->buffers[i].name);
    for (int i = 0; i < resolved->buffer_count; i++) {
        if (resolved->buffers[i].bytes)
            mark.offsets = mix(mix(mark.offsets, apart->offsets[i]), resolved->buffers[i].bytes);
    }
    mark.offsets |= 1;
    return mark;
}
