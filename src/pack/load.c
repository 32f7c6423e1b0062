/* The load bound: no packing is lower than the bytes that are live in one set, or than a pin's end.
 *
 * Pins may collide, so their sizes cannot simply be added. Taken from the lowest up, each counts
 * only for the part that sticks out above every earlier pin that it meets. Within any one set those
 * parts share no byte.
 *
 * For an alignment A, call the items that must start at a multiple of A anchors. From one anchor's
 * start to the next there is a multiple of A, and so at least the anchor's size rounded up and the
 * sizes of the items between rounded down. Only the last anchor need not be rounded.
 *
 * The items that over-read by at least N bytes all end at least N bytes under the total. So any
 * bound on those items alone, plus N, is a bound too. */
#include "pack/subproblem.h"

#include "pack/pack.h"

#include <string.h>

enum { MAX_ALIGNMENTS = 16, MAX_OVERREADS = 16 };

static void add_load(int64_t *steps, sp_runs sets, int64_t bytes)
{
    for (int r = 0; r < sets.count; r++) {
        steps[sets.items[r].begin] += bytes;
        steps[sets.items[r].end] -= bytes;
    }
}

static int64_t peak(const int64_t *steps, int count)
{
    int64_t most = 0, load = 0;
    for (int s = 0; s < count; s++) {
        load += steps[s];
        most = sp_max(most, load);
    }
    return most;
}

int sp_fullest_set(sp_arena *arena, const sp_pack_problem *problem)
{
    int64_t *loads = SP_NEW(arena, int64_t, problem->set_count + 1);
    for (int i = 0; i < problem->item_count; i++)
        add_load(loads, problem->items[i].sets, problem->items[i].size);
    int fullest = 0;
    for (int s = 1; s < problem->set_count; s++) {
        loads[s] += loads[s - 1];
        fullest = loads[s] > loads[fullest] ? s : fullest;
    }
    return fullest;
}

const sp_keyed *sp_sorted_pins(sp_arena *arena, const sp_pack_problem *problem, int *count)
{
    sp_keyed *pins = NULL;
    *count = 0;
    for (int i = 0; i < problem->item_count; i++)
        if (problem->items[i].pin >= 0 && problem->items[i].size > 0)
            *SP_PUSH(arena, pins, *count) = (sp_keyed){problem->items[i].pin, i};
    if (pins)
        sp_sort_keyed(pins, *count);
    return pins;
}

typedef struct {
    int64_t end;
    bool collide;
} pin_facts;

static pin_facts add_pins(sp_arena *arena, const sp_pack_problem *problem, int64_t *steps)
{
    pin_facts facts = {0};
    int count = 0;
    const sp_keyed *pins = sp_sorted_pins(arena, problem, &count);
    sp_skyline *skyline = count > 1 ? sp_skyline_new(arena, problem->set_count) : NULL;
    for (int p = 0; p < count; p++) {
        const sp_item *item = &problem->items[pins[p].index];
        int64_t from = item->pin, end = item->pin + item->size;
        if (skyline) {
            from = sp_max(from, sp_skyline_highest(skyline, item->sets).height);
            sp_skyline_raise(skyline, item->sets, (sp_roof){end, p});
        }
        add_load(steps, item->sets, sp_max(0, end - from));
        facts.end = sp_max(facts.end, end);
        facts.collide |= from > item->pin;
    }
    return facts;
}

bool sp_pins_collide(sp_arena *arena, const sp_pack_problem *problem)
{
    return add_pins(arena, problem, SP_NEW(arena, int64_t, problem->set_count + 1)).collide;
}

static int64_t plain_load(sp_arena *arena, const sp_pack_problem *problem)
{
    int64_t *steps = SP_NEW(arena, int64_t, problem->set_count + 1);
    bool pinned = false;
    for (int i = 0; i < problem->item_count; i++) {
        const sp_item *item = &problem->items[i];
        if (item->pin < 0)
            add_load(steps, item->sets, item->size);
        else
            pinned = true;
    }
    int64_t end = pinned ? add_pins(arena, problem, steps).end : 0;
    return sp_max(end, peak(steps, problem->set_count));
}

/* Keeps the items that over-read by more than `least`, and gives their smallest over-read. */
static int64_t keep_longer_overreads(sp_item *items, int *count, int64_t least)
{
    int64_t next = INT64_MAX;
    int kept = 0;
    for (int i = 0; i < *count; i++) {
        if (items[i].size > 0 && items[i].overread > least) {
            next = sp_min(next, items[i].overread);
            items[kept++] = items[i];
        }
    }
    *count = kept;
    return next;
}

int64_t sp_pack_quick_bound(sp_arena *arena, const sp_pack_problem *problem)
{
    int64_t bound = plain_load(arena, problem), overread = 0;
    sp_item *items = NULL;
    int count = 0;
    for (int i = 0; i < problem->item_count; i++) {
        const sp_item *item = &problem->items[i];
        if (item->overread) {
            bound = sp_max(bound, sp_item_end(item, item->size ? sp_max(item->pin, 0) : 0));
            *SP_PUSH(arena, items, count) = *item;
        }
    }
    for (int round = 0; count && round < MAX_OVERREADS; round++) {
        overread = keep_longer_overreads(items, &count, overread);
        sp_pack_problem longer = {items, count, problem->set_count};
        if (count)
            bound = sp_max(bound, plain_load(arena, &longer) + overread);
    }
    return bound;
}

static int64_t load_rounded_to(int64_t align, const sp_pack_problem *problem, int64_t *steps)
{
    memset(steps, 0, (size_t)(problem->set_count + 1) * sizeof *steps);
    int64_t widest_gap = 0;
    for (int i = 0; i < problem->item_count; i++) {
        const sp_item *item = &problem->items[i];
        if (item->pin >= 0)
            continue;
        int64_t change = sp_rounding(item->size, item->align, align);
        add_load(steps, item->sets, item->size + change);
        widest_gap = sp_max(widest_gap, change);
    }
    return peak(steps, problem->set_count) - widest_gap;
}

int64_t sp_rounded_load(sp_arena *arena, const sp_pack_problem *problem)
{
    int64_t *steps = SP_NEW(arena, int64_t, problem->set_count + 1);
    int64_t bound = 0, align = INT64_MAX;
    for (int round = 0; round < MAX_ALIGNMENTS; round++) {
        int64_t next = 1;
        for (int i = 0; i < problem->item_count; i++)
            if (problem->items[i].align < align)
                next = sp_max(next, problem->items[i].align);
        if (next == 1)
            break;
        align = next;
        bound = sp_max(bound, load_rounded_to(align, problem, steps));
    }
    return bound;
}
