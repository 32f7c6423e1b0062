/* Greedy packings under several orders, and "squeaky wheel" tuning of an order: what stuck out over
 * the goal goes earlier the next time. Keys are logarithms, so one nudge suits every order. */
#include "pack/greedy.h"
#include "pack/sweep.h"

typedef enum { BY_SIZE, BY_ALIGNMENT, BY_AREA, BY_LIFETIME, BY_OVERREAD } order;

enum {
    FINE = 1 << 24,    /* room in a key for breaking ties */
    PATIENCE = 24,     /* turns of the wheel without gain, before it starts from the next order */
    FUTILE_STARTS = 12 /* starts without gain, before it gives up */
};

/* The lowest key goes first. */
static int64_t key_of(const sp_item *item, order by)
{
    int64_t sets = 0;
    for (int r = 0; r < item->sets.count; r++)
        sets += item->sets.items[r].end - item->sets.items[r].begin;
    int64_t size = sp_log(item->size), lifetime = sp_log(sets);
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
    sp_sweep *sweep;
    int64_t *keys, *offsets;
    int64_t lowest; /* since the last start */
    uint64_t draws;
    int starts, futile_starts, futile_turns;
};

sp_wheel *sp_wheel_new(sp_arena *arena, sp_subproblem *part)
{
    sp_wheel *wheel = SP_NEW(arena, sp_wheel, 1);
    *wheel = (sp_wheel){.part = part,
                        .sweep = sp_sweep_new(arena, &part->problem),
                        .keys = SP_NEW(arena, int64_t, part->problem.item_count),
                        .offsets = SP_NEW(arena, int64_t, part->problem.item_count),
                        .futile_turns = PATIENCE};
    return wheel;
}

static const order STARTS[] = {BY_AREA, BY_LIFETIME, BY_SIZE};

static void start_over(sp_wheel *wheel)
{
    order by = STARTS[wheel->starts++ % SP_COUNT(STARTS)];
    if (wheel->part->problem.set_count == 1) /* only padding is at stake */
        by = BY_ALIGNMENT;
    for (int i = 0; i < wheel->part->problem.item_count; i++)
        wheel->keys[i] = key_of(&wheel->part->problem.items[i], by);
}

static int64_t spin(sp_wheel *wheel, sp_work *work)
{
    sp_sweep_run(wheel->sweep, wheel->keys, wheel->offsets, work);
    return sp_subproblem_offer(wheel->part, wheel->offsets);
}

bool sp_wheel_turn(sp_wheel *wheel, int64_t goal, sp_work *work)
{
    if (wheel->futile_turns++ == PATIENCE) {
        start_over(wheel);
        wheel->lowest = INT64_MAX;
        wheel->futile_starts++;
    }
    const sp_pack_problem *problem = &wheel->part->problem;
    int64_t best = wheel->part->bytes, bytes = spin(wheel, work);
    if (bytes < best)
        wheel->futile_starts = 0;
    if (bytes < wheel->lowest) {
        wheel->lowest = bytes;
        wheel->futile_turns = 0;
    }
    for (int i = 0; i < problem->item_count; i++)
        if (sp_reach(&problem->items[i], wheel->offsets[i]) > goal)
            wheel->keys[i] -= (int64_t)(sp_scatter(++wheel->draws) % SP_DOUBLING) * FINE;
    return wheel->futile_starts <= FUTILE_STARTS;
}

void sp_greedy(sp_arena *arena, sp_subproblem *part, int64_t goal, sp_work *work)
{
    if (part->problem.item_count > SP_FEW_ITEMS) {
        sp_wheel *wheel = sp_wheel_new(arena, part);
        do {
            start_over(wheel);
            spin(wheel, work);
        } while (wheel->starts < SP_COUNT(STARTS) && part->bytes > goal && sp_work_left(work));
    }
    try_first_fit(arena, part, goal, work);
}
