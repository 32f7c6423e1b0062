/* Every byte that is shared costs a barrier, so a buffer shares none unless that keeps the plan
 * small. Buffers get bytes of their own one at a time, and never lose them again.
 *
 * Up to 1,000 buffers, each is tried by packing anew as if it conflicted with all the others; the
 * result is kept if it is no larger. After that, in a layout of any size, each buffer that still
 * shares moves to a gap that is large enough, if there is one. */
#include "plan/placement.h"

#include "base/arith.h"

#include <string.h>

enum {
    MAX_REPACKED = 1000,
    /* A repacking gets the plan's effort divided by this, or by the number of buffers if larger. */
    EFFORT_DIVISOR = 200,
    MAX_GAP_STEPS = 20000000
};

typedef struct {
    sp_arena *arena, *scratch;
    const sp_resolved *resolved;
    int64_t *offsets;
    int64_t bytes;
    sp_keyed *order; /* the buffers that take bytes, by offset */
    int64_t *ends;   /* in that order */
    int count;
    bool *shares; /* for each buffer: whether it overlaps another */
} unsharer;

/* Brings `order`, `ends` and `shares` up to date with the offsets. False if nothing is shared. */
static bool find_sharers(unsharer *s)
{
    for (int k = 0; k < s->count; k++)
        s->order[k].key = s->offsets[s->order[k].index];
    sp_sort_keyed(s->order, s->count);
    bool any = false;
    int64_t reached = 0;
    for (int k = 0; k < s->count; k++) {
        int64_t end = s->ends[k] = s->order[k].key + s->resolved->buffers[s->order[k].index].bytes;
        bool shares = reached > s->order[k].key || (k + 1 < s->count && s->order[k + 1].key < end);
        s->shares[s->order[k].index] = shares;
        any |= shares;
        reached = sp_max(reached, end);
    }
    return any;
}

/* Mbarriers first, since reusing their bytes needs mbarrier.inval; then from the smallest up. */
static sp_keyed *by_priority(const unsharer *s)
{
    sp_keyed *queue = sp_copy(s->arena, s->order, (size_t)s->count, sizeof *queue);
    for (int k = 0; k < s->count; k++) {
        const sp_buffer *buffer = &s->resolved->buffers[queue[k].index];
        queue[k].key = buffer->bytes - (buffer->type->has_mbarrier ? SP_MAX_BYTES : 0);
    }
    sp_sort_keyed(queue, s->count);
    return queue;
}

/* A pin that shares bytes with another pin does so whatever moves. */
static bool overlaps_another_pin(const unsharer *s, int index)
{
    const sp_buffer *buffers = s->resolved->buffers, *own = &buffers[index];
    for (int k = 0; own->pin >= 0 && k < s->count; k++) {
        const sp_buffer *other = &buffers[s->order[k].index];
        if (other != own && other->pin >= 0 && other->pin < own->pin + own->bytes &&
            own->pin < other->pin + other->bytes)
            return true;
    }
    return false;
}

static void repack_apart(unsharer *s, sp_pack_problem problem, int index, int64_t effort)
{
    sp_arena_reset(s->scratch);
    const sp_run every_set = {0, problem.set_count};
    sp_item *items = sp_edit_items(s->scratch, &problem);
    for (int i = 0; i < problem.item_count; i++) {
        if (i == index || !s->shares[i])
            items[i].sets = (sp_runs){&every_set, 1};
    }
    if (sp_pack_quick_bound(s->scratch, &problem) > s->bytes)
        return;
    sp_packing packing =
        sp_pack(s->scratch, &problem, &(sp_pack_options){.effort = effort, .capacity = s->bytes});
    if (packing.bytes > s->bytes)
        return;
    memcpy(s->offsets, packing.offsets, (size_t)problem.item_count * sizeof *s->offsets);
    find_sharers(s);
}

/* The lowest place where a buffer would touch no other, or -1. */
static int64_t find_gap(const unsharer *s, int index, int64_t overread)
{
    const sp_buffer *buffer = &s->resolved->buffers[index];
    int64_t reached = 0;
    for (int k = 0; k <= s->count; k++) {
        if (k < s->count && s->order[k].index == index)
            continue;
        int64_t top = s->bytes - overread;
        int64_t room = (k < s->count ? sp_min(s->order[k].key, top) : top) - buffer->bytes;
        if (reached <= room && sp_align_up(reached, buffer->align) <= room)
            return sp_align_up(reached, buffer->align);
        if (k < s->count)
            reached = sp_max(reached, s->ends[k]);
    }
    return -1;
}

static void move_to_gaps(unsharer *s, const sp_item *items, const sp_keyed *queue)
{
    enum { STEPS_PER_SORTED_BUFFER = 16 };
    int64_t steps = 0;
    for (bool moved = true; moved;) {
        moved = false;
        for (int k = 0; k < s->count && steps < MAX_GAP_STEPS; k++) {
            int i = queue[k].index;
            if (!s->shares[i] || s->resolved->buffers[i].pin >= 0)
                continue;
            steps += s->count;
            int64_t gap = find_gap(s, i, items[i].overread);
            if (gap < 0)
                continue;
            steps += (int64_t)s->count * STEPS_PER_SORTED_BUFFER;
            s->offsets[i] = gap;
            moved = find_sharers(s);
        }
    }
}

void sp_unshare(sp_arena *arena, const sp_resolved *resolved, sp_pack_problem problem,
                int64_t effort, int64_t bytes, int64_t *offsets)
{
    unsharer s = {.arena = arena, .resolved = resolved, .offsets = offsets, .bytes = bytes};
    s.order = sp_solid_by_offset(arena, resolved, offsets, &s.count);
    s.ends = SP_NEW(arena, int64_t, s.count);
    s.shares = SP_NEW(arena, bool, resolved->buffer_count);
    if (!find_sharers(&s))
        return;
    s.scratch = sp_arena_child(arena);
    const sp_keyed *queue = by_priority(&s);
    int64_t share = sp_ceil_div(effort, sp_max(EFFORT_DIVISOR, s.count));
    for (int k = 0; s.count <= MAX_REPACKED && k < s.count; k++) {
        if (s.shares[queue[k].index] && !overlaps_another_pin(&s, queue[k].index))
            repack_apart(&s, problem, queue[k].index, share);
    }
    move_to_gaps(&s, problem.items, queue);
}
