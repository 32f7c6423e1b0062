#include "pack/pack.h"

#include "base/arith.h"
#include "base/skyline.h"

#include <string.h>

enum { BY_SIZE, BY_ALIGNMENT, BY_LIFETIME, ORDERS, FIRST_FIT_ITEMS = 4000 };

static int64_t order_key(const sp_item *item, int order)
{
    int64_t lifetime = 0;
    for (int r = 0; r < item->sets.count; r++)
        lifetime += item->sets.items[r].end - item->sets.items[r].begin;
    if (item->pin >= 0)
        return INT64_MIN;
    if (order == BY_SIZE)
        return -item->size;
    int64_t first = order == BY_ALIGNMENT ? item->align : lifetime;
    return -(sp_min(first, 1 << 20) * 2 * SP_MAX_BYTES + item->size);
}

/* Puts each item in the lowest gap that holds it. The front of `order` is kept sorted by offset. */
static void first_fit(const sp_item *items, sp_keyed *order, int count, int64_t *offsets)
{
    for (int n = 0; n < count; n++) {
        int index = order[n].index, slot = n;
        const sp_item *item = &items[index];
        int64_t at = sp_max(item->pin, 0);
        for (int p = 0; item->pin < 0 && p < n && order[p].key < at + item->size; p++) {
            const sp_item *other = &items[order[p].index];
            if (order[p].key + other->size > at && sp_runs_meet(item->sets, other->sets) >= 0)
                at = sp_align_up(order[p].key + other->size, item->align);
        }
        for (; slot > 0 && order[slot - 1].key > at; slot--)
            order[slot] = order[slot - 1];
        order[slot] = (sp_keyed){at, index};
        offsets[index] = at;
    }
}

static void stack(sp_skyline *skyline, const sp_item *items, const sp_keyed *order, int count,
                  int64_t *offsets)
{
    for (int n = 0; n < count; n++) {
        const sp_item *item = &items[order[n].index];
        int64_t at = item->pin;
        if (at < 0)
            at = sp_align_up(sp_skyline_highest(skyline, item->sets).height, item->align);
        sp_skyline_raise(skyline, item->sets, (sp_roof){at + item->size, n});
        offsets[order[n].index] = at;
    }
}

sp_packing sp_pack(sp_arena *arena, const sp_pack_problem *problem, const sp_pack_options *options)
{
    const sp_item *items = problem->items;
    int total = problem->item_count;
    sp_packing best = {SP_NEW(arena, int64_t, total), INT64_MAX,
                       sp_pack_quick_bound(arena, problem)};
    int64_t *offsets = SP_NEW(arena, int64_t, total);
    sp_keyed *order = SP_NEW(arena, sp_keyed, total);
    for (int kind = 0; kind < ORDERS && best.bytes > sp_max(best.lower_bound, options->capacity);
         kind++) {
        int count = 0;
        for (int i = 0; i < total; i++)
            if (items[i].size > 0)
                order[count++] = (sp_keyed){order_key(&items[i], kind), i};
        sp_sort_keyed(order, count);
        if (count <= FIRST_FIT_ITEMS)
            first_fit(items, order, count, offsets);
        else
            stack(sp_skyline_new(arena, problem->set_count), items, order, count, offsets);
        int64_t bytes = 0;
        for (int i = 0; i < total; i++)
            bytes = sp_max(bytes, offsets[i] + items[i].size);
        if (bytes < best.bytes) {
            best.bytes = bytes;
            memcpy(best.offsets, offsets, (size_t)total * sizeof *offsets);
        }
    }
    return best;
}
