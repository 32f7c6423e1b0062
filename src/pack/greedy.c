/* Greedy packings under several orders, and "squeaky wheel" tuning of an order: what stuck out over
 * the goal goes earlier the next time. Keys are logarithms, so one nudge suits every order. */
#include "pack/greedy.h"
#include "pack/sweep.h"

typedef enum { BY_SIZE, BY_ALIGNMENT, BY_AREA, BY_LIFETIME, BY_OVERREAD } order;

enum {
    NARROWEST_WINDOW = 8,
    FINE = 1 << 24,    /* room in a key for breaking ties */
    PATIENCE = 24,     /* turns of the wheel without gain, before it starts from the next order */
    FUTILE_STARTS = 12 /* starts without gain, before it gives up */
};

/* How many of an item's sets are in [begin, end). */
static int64_t sets_between(const sp_item *item, int64_t begin, int64_t end)
{
    int64_t count = 0;
    for (const sp_run *run = item->sets.items; run < item->sets.items + item->sets.count; run++)
        count += sp_max(0, sp_min(run->end, end) - sp_max(run->begin, begin));
    return count;
}

/* The lowest key goes first. */
static int64_t key_of(const sp_item *item, order by)
{
    int64_t size = sp_log(item->size), lifetime = sp_log(sets_between(item, 0, INT32_MAX));
    switch (by) {
    case BY_SIZE:
        return -(size * FINE + lifetime);
    case BY_AREA:
        return -((size + lifetime) * FINE + lifetime);
    case BY_LIFETIME:
        return -(lifetime * FINE + size);
    case BY_OVERREAD:
        return -((sp_log(item->overread + 1) * 64 + sp_log(item->align) / SP_DOUBLING) * FINE +
                 size);
    default: /* of one alignment, what leaves the widest gap goes last, where that costs nothing */
        return (sp_log(sp_gap(item->size, item->align) + 1) / 64 - sp_log(item->align)) * FINE -
               size;
    }
}

/* By the lifetime within `reach` sets of the peak, then by area. */
static int64_t window_key(const sp_item *item, int peak, int64_t radius)
{
    int64_t inside = sets_between(item, peak - radius, peak + radius);
    int64_t area = sp_log(item->size) + sp_log(sets_between(item, 0, INT32_MAX));
    return -(sp_log(inside + 1) * FINE + area);
}

/* Puts each item in the lowest gap that holds it, pins first. The front of `queue` holds the placed
 * items, by offset. */
static void first_fit(const sp_pack_problem *problem, order by, sp_keyed *queue, int64_t *offsets)
{
    const sp_item *items = problem->items;
    int count = 0;
    for (int i = 0; i < problem->item_count; i++)
        if (items[i].size > 0)
            queue[count++] = (sp_keyed){items[i].pin < 0 ? key_of(&items[i], by) : INT64_MIN, i};
    sp_sort_keyed(queue, count);

    for (int n = 0; n < count; n++) {
        int index = queue[n].index, slot = n;
        const sp_item *item = &items[index];
        int64_t at = sp_max(item->pin, 0);
        for (int p = 0; item->pin < 0 && p < n && queue[p].key < at + item->size; p++) {
            const sp_item *other = &items[queue[p].index];
            int64_t end = queue[p].key + other->size;
            if (end > at && sp_runs_meet(item->sets, other->sets) >= 0)
                at = end + sp_gap(end, item->align);
        }
        for (; slot > 0 && queue[slot - 1].key > at; slot--)
            queue[slot] = queue[slot - 1];
        queue[slot] = (sp_keyed){at, index};
        offsets[index] = at;
    }
}

static void try_first_fit(sp_arena *arena, sp_subproblem *part, int64_t goal, sp_work *work)
{
    int64_t count = part->problem.item_count, runs = 0;
    order last = BY_LIFETIME;
    for (int i = 0; i < count; i++) {
        runs += part->problem.items[i].sets.count;
        last = part->problem.items[i].overread ? BY_OVERREAD : last;
    }
    sp_keyed *queue = SP_NEW(arena, sp_keyed, count);
    int64_t *offsets = SP_NEW(arena, int64_t, count), ticks = 3 * count * runs;
    for (order by = 0; by <= last && part->bytes > goal; by++) {
        if (count > SP_FEW_ITEMS && ticks > (work->limit - work->spent) / 32)
            break;
        first_fit(&part->problem, by, queue, offsets);
        sp_subproblem_offer(part, offsets);
        work->spent += ticks;
    }
}

struct sp_wheel {
    sp_subproblem *part;
    sp_set_sweep *sweep;
    int64_t *keys, *offsets;
    int peak;        /* the fullest set */
    int order_count; /* of the starting orders */
    int64_t lowest;  /* since the last start */
    uint64_t draws;
    int starts, last_gain, turns_left;
};

sp_wheel *sp_wheel_new(sp_arena *arena, sp_subproblem *part)
{
    const sp_pack_problem *problem = &part->problem;
    sp_wheel *wheel = SP_NEW(arena, sp_wheel, 1);
    *wheel = (sp_wheel){.part = part,
                        .sweep = sp_sweep_new(arena, problem),
                        .keys = SP_NEW(arena, int64_t, problem->item_count),
                        .offsets = SP_NEW(arena, int64_t, problem->item_count),
                        .peak = sp_fullest_set(arena, problem),
                        .order_count = 3};
    while (NARROWEST_WINDOW << (wheel->order_count - 3) < problem->set_count)
        wheel->order_count++;
    return wheel;
}

/* The starting orders are by lifetime within ever wider windows, then by size, then by area. */
static int64_t starting_key(const sp_wheel *wheel, const sp_item *item)
{
    int which = wheel->starts % wheel->order_count;
    if (wheel->part->problem.set_count == 1)
        return key_of(item, BY_ALIGNMENT);
    if (which < wheel->order_count - 2)
        return window_key(item, wheel->peak, NARROWEST_WINDOW << which);
    return key_of(item, which == wheel->order_count - 2 ? BY_SIZE : BY_AREA);
}

bool sp_wheel_turn(sp_wheel *wheel, int64_t goal, sp_work *work)
{
    const sp_pack_problem *problem = &wheel->part->problem;
    if (!wheel->turns_left) {
        for (int i = 0; i < problem->item_count; i++)
            wheel->keys[i] = starting_key(wheel, &problem->items[i]);
        wheel->lowest = INT64_MAX;
        wheel->starts++;
    }
    bool tuning = wheel->starts >= wheel->order_count;
    for (int i = 0; tuning && i < problem->item_count; i++)
        if (sp_item_end(&problem->items[i],
                        (wheel->turns_left ? wheel->offsets : wheel->part->offsets)[i]) > goal)
            wheel->keys[i] -= (int64_t)(sp_scatter(++wheel->draws) % SP_DOUBLING) * FINE;

    sp_sweep_run(wheel->sweep, wheel->keys, wheel->offsets, work);
    int64_t best = wheel->part->bytes, bytes = sp_subproblem_offer(wheel->part, wheel->offsets);
    if (bytes < best || !tuning)
        wheel->last_gain = wheel->starts;
    if (tuning)
        wheel->turns_left = bytes < wheel->lowest ? PATIENCE : wheel->turns_left - 1;
    wheel->lowest = sp_min(wheel->lowest, bytes);
    return wheel->starts - wheel->last_gain <= FUTILE_STARTS;
}

void sp_greedy(sp_arena *arena, sp_subproblem *part, int64_t goal, sp_work *work)
{
    const sp_pack_problem *problem = &part->problem;
    if (problem->item_count > SP_FEW_ITEMS) {
        int64_t *keys = SP_NEW(arena, int64_t, problem->item_count);
        int64_t *offsets = SP_NEW(arena, int64_t, problem->item_count);
        for (int i = 0; i < problem->item_count; i++)
            keys[i] = key_of(&problem->items[i], problem->set_count == 1 ? BY_ALIGNMENT : BY_AREA);
        sp_sweep_run(sp_sweep_new(arena, problem), keys, offsets, work);
        sp_subproblem_offer(part, offsets);
    }
    try_first_fit(arena, part, goal, work);
}
