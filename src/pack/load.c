/* The load bound: no packing is lower than the bytes that are live in one set, or than a pin's end.
 *
 * Pins may collide, so their sizes cannot simply be added. Taken from the lowest up, each counts
 * only for the part that sticks out above every earlier pin that it meets. Within any one set those
 * parts share no byte. */
#include "base/arith.h"
#include "base/skyline.h"
#include "pack/pack.h"

static void add_load(int64_t *steps, sp_runs sets, int64_t bytes)
{
    for (int r = 0; r < sets.count; r++) {
        steps[sets.items[r].begin] += bytes;
        steps[sets.items[r].end] -= bytes;
    }
}

/* Gives the end of the highest pin. */
static int64_t add_pins(sp_arena *arena, const sp_pack_problem *problem, int count, int64_t *steps)
{
    sp_keyed *pins = SP_NEW(arena, sp_keyed, count);
    for (int i = 0, found = 0; found < count; i++)
        if (problem->items[i].pin >= 0 && problem->items[i].size > 0)
            pins[found++] = (sp_keyed){problem->items[i].pin, i};
    sp_sort_keyed(pins, count);

    sp_skyline *skyline = sp_skyline_new(arena, problem->set_count);
    int64_t highest = 0;
    for (int p = 0; p < count; p++) {
        const sp_item *item = &problem->items[pins[p].index];
        int64_t end = item->pin + item->size;
        int64_t from = sp_max(item->pin, sp_skyline_highest(skyline, item->sets).height);
        add_load(steps, item->sets, sp_max(0, end - from));
        sp_skyline_raise(skyline, item->sets, (sp_roof){end, p});
        highest = sp_max(highest, end);
    }
    return highest;
}

int64_t sp_pack_quick_bound(sp_arena *arena, const sp_pack_problem *problem)
{
    int64_t *steps = SP_NEW(arena, int64_t, problem->set_count + 1);
    int pins = 0;
    for (int i = 0; i < problem->item_count; i++) {
        const sp_item *item = &problem->items[i];
        if (item->pin < 0)
            add_load(steps, item->sets, item->size);
        else
            pins += item->size > 0;
    }
    int64_t bound = pins ? add_pins(arena, problem, pins, steps) : 0, load = 0;
    for (int s = 0; s < problem->set_count; s++) {
        load += steps[s];
        bound = sp_max(bound, load);
    }
    return bound;
}
