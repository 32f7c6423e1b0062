/* The exact search. Each item has a low, the lowest offset that it can still have. One step picks
 * an item and asks: is it beneath all its neighbours that are not placed yet?
 *
 * First it supposes so: the item is placed at its low, and lifts those neighbours to its end. If
 * that fails, the item must be above at least one of them, and is deferred until one is placed.
 * Every packing is on one side or the other, so nothing is missed; and a low only ever follows from
 * such suppositions, so a failure rules out every packing that shares them.
 *
 * A state fails when an item is lifted past its pin or the capacity, when a set's remaining members
 * do not fit above the lowest of them, or when it matches a remembered failure. trail.c then finds
 * the supposition at fault. Twins can swap places, so each starts out deferred to the one before.
 */
#include "pack/search.h"

#include "pack/trail.h"

enum {
    SHORTEST_ATTEMPT = 200, /* failures; or the work below, if they come slowly */
    ATTEMPT_TICKS = 2000000,
    ITEM_TICKS = 20000,
    RESERVE_BITS = 16,
    RESERVING_LENGTH = 8, /* in shortest attempts */
    MAX_STACKED = 1 << 20 /* changes, or facts, before an attempt is given up to save memory */
};

sp_search *sp_search_new(sp_arena *arena, const sp_graph *graph, sp_padding *padding, sp_work *work)
{
    int count = graph->item_count;
    sp_search *search = SP_NEW(arena, sp_search, 1);
    *search = (sp_search){.arena = arena,
                          .graph = graph,
                          .padding = padding,
                          .nogoods = sp_nogoods_new(arena, count),
                          .work = work,
                          .unplaced = count,
                          .lows = SP_NEW(arena, int64_t, count),
                          .placed = SP_NEW(arena, bool, count),
                          .deferred = SP_NEW(arena, int, count),
                          .ranks = SP_NEW(arena, int64_t, count),
                          .blames = SP_NEW(arena, int64_t, count),
                          .listed = SP_NEW(arena, bool, count),
                          .sets = SP_NEW(arena, sp_set_state, graph->set_count),
                          .suspects = {SP_NEW(arena, int, count), 0},
                          .scratch = {SP_NEW(arena, int, count), 0}};
    for (int i = 0; i < count; i++) {
        search->lows[i] = sp_max(graph->items[i].pin, 0);
        search->deferred[i] = -1;
        for (int s = 0; s < graph->sets[i].count; s++) {
            sp_set_state *set = &search->sets[graph->sets[i].items[s]];
            set->load += graph->items[i].size;
            set->padding += sp_most_padding(&graph->items[i]);
            set->witness = i;
        }
    }
    return search;
}

static bool set_fits(sp_search *search, int index)
{
    sp_set_state *set = &search->sets[index];
    int64_t highest = search->capacity - set->load - (set->reserve * set->load >> RESERVE_BITS);
    int64_t safe = highest - set->padding;
    if (!set->load || (search->lows[set->witness] <= safe && !search->placed[set->witness]))
        return true;

    sp_list members = search->graph->members[index];
    int64_t floor = INT64_MAX;
    for (int m = 0; m < members.count && floor > safe; m++, search->work->spent += 2) {
        int item = members.items[m];
        if (!search->placed[item] && search->lows[item] < floor) {
            floor = search->lows[item];
            set->witness = item;
        }
    }
    if (floor > highest)
        floor = highest + 1;
    else if (floor <= safe ||
             sp_padding_allows(search->padding, index, search->placed, &floor, search->capacity))
        return true;

    for (int m = 0; m < members.count; m++)
        if (!search->placed[members.items[m]])
            sp_blame(search, members.items[m], floor);
    search->work->spent += 3 * (int64_t)members.count;
    sp_choose_note_overflow(search, index);
    return false;
}

static bool item_fits(sp_search *search, int index)
{
    const sp_item *item = &search->graph->items[index];
    int64_t highest = search->capacity - sp_item_end(item, 0);
    if (item->pin >= 0)
        highest = sp_min(highest, item->pin);
    if (search->lows[index] <= highest)
        return sp_nogoods_allow_item(search, index);
    sp_blame(search, index, highest + 1);
    return false;
}

/* Draws the consequences of the latest changes. False, with facts blamed, on a failure. */
static bool holds(sp_search *search)
{
    sp_trail_lift_deferred(search);
    int from = search->checked, first = search->graph->set_count, last = -1;
    search->checked = search->trail.count;
    for (int c = from; c < search->trail.count; c++) {
        sp_list sets = search->graph->sets[search->trail.items[c].item];
        first = (int)sp_min(first, sets.items[0]);
        last = (int)sp_max(last, sets.items[sets.count - 1]);
    }
    search->work->spent += 100 + 12 * (search->trail.count - from) + 2 * sp_max(last - first, 0);
    for (int s = first; s <= last; s++)
        if (!set_fits(search, s))
            return false;
    for (int c = from; c < search->trail.count; c++)
        if (!item_fits(search, search->trail.items[c].item))
            return false;
    return sp_nogoods_allow_state(search);
}

static sp_attempt_result descend(sp_search *search, int64_t length)
{
    int64_t failures = length * SHORTEST_ATTEMPT;
    int64_t ticks = ATTEMPT_TICKS + ITEM_TICKS * (int64_t)search->graph->item_count;
    int64_t stop = sp_min(search->work->spent + length * ticks, search->work->limit);
    while (failures && search->work->spent < stop && search->trail.count < MAX_STACKED &&
           search->facts.count < MAX_STACKED) {
        if (holds(search)) {
            if (!search->unplaced)
                return SP_FOUND;
            sp_trail_place(search, sp_choose(search));
        } else if (sp_trail_back_up(search)) {
            failures--;
        } else {
            return SP_NONE_EXISTS;
        }
    }
    return SP_UNDECIDED;
}

static sp_attempt_result attempt(sp_search *search, int64_t capacity, int64_t length,
                                 sp_subproblem *part)
{
    if (capacity > search->capacity)
        sp_nogoods_forget(search);
    search->capacity = capacity;
    sp_choose_afresh(search);
    for (int i = 0; i < search->graph->item_count; i++) {
        search->scratch.items[0] = search->graph->twins[i];
        search->scratch.count = 1;
        if (search->graph->twins[i] >= 0)
            sp_trail_defer(search, i);
    }
    sp_attempt_result outcome = descend(search, length);
    if (outcome == SP_FOUND)
        sp_subproblem_offer(part, search->lows);
    sp_trail_rewind(search, 0);
    return outcome;
}

sp_attempt_result sp_search_attempt(sp_search *search, int64_t capacity, sp_subproblem *part)
{
    return attempt(search, capacity, sp_luby(++search->attempts), part);
}

/* Left to itself, the search wastes a set's spare bytes near the bottom, and learns only near the
 * top that it needed them. So each set holds most of them back, up to about 2% of the capacity, and
 * releases them as its members are placed. */
void sp_search_with_reserve(sp_search *search, int64_t capacity, sp_subproblem *part)
{
    sp_set_state *sets = search->sets, *end = sets + search->graph->set_count;
    int64_t most = sp_min(capacity / 256 * (int64_t)(++search->attempts % 6 + 1), SP_MAX_BYTES);
    for (sp_set_state *set = sets; set < end; set++) {
        int64_t spare = sp_max(capacity - set->load, 0);
        set->reserve = (sp_min(most, spare - spare / 8) << RESERVE_BITS) / set->load;
    }
    attempt(search, capacity, RESERVING_LENGTH, part);
    for (sp_set_state *set = sets; set < end; set++)
        set->reserve = 0;
    sp_nogoods_forget(search); /* they are not failures without the reserve */
}
