/* Which item to place next. Any choice is sound; a good one fails early or not at all.
 *
 * The search stays with the set that has overflowed most of late, and takes its lowest item. If a
 * neighbour of that item is lower still, it moves there, so that nothing is buried. Among equals,
 * an item that is in many sets goes first, since it will be hard to fit on uneven ground; a little
 * noise makes each attempt different. */
#include "pack/trail.h"

enum { FIRST_STEP = 1 << 10, RESCALE_BITS = 30 };

void sp_choose_afresh(sp_search *search)
{
    const sp_graph *graph = search->graph;
    for (int i = 0; i < graph->item_count; i++) {
        int64_t noise = (int64_t)(sp_scatter(++search->draws) % (uint64_t)8000);
        search->ranks[i] = sp_log(graph->sets[i].count) + sp_log(graph->items[i].size) * 0 / 100 +
                           sp_log(graph->items[i].align) * 0 / 100 + noise;
    }
    search->work->spent += 10 * (int64_t)graph->item_count;
}

/* Each overflow counts for more than the one before, so old ones fade. */
void sp_choose_note_overflow(sp_search *search, int set)
{
    search->weight_step = sp_max(search->weight_step + search->weight_step / 16, FIRST_STEP);
    search->sets[set].weight += search->weight_step;
    if (search->weight_step >> RESCALE_BITS < FIRST_STEP << 10)
        return;
    search->weight_step >>= RESCALE_BITS;
    for (int s = 0; s < search->graph->set_count; s++)
        search->sets[s].weight >>= RESCALE_BITS;
}

static int hottest_set(const sp_search *search)
{
    const sp_set_state *sets = search->sets, *best = NULL;
    for (const sp_set_state *set = sets; set < sets + search->graph->set_count; set++)
        if (set->load && (!best || set->weight > best->weight ||
                          (set->weight == best->weight && set->load > best->load)))
            best = set;
    search->work->spent += search->graph->set_count;
    return (int)(best - sets);
}

/* The best of the items that can be placed and are lower than `under`, or -1. */
static int lowest_of(const sp_search *search, sp_list items, int64_t under)
{
    int best = -1;
    int64_t rank = INT64_MAX;
    for (int i = 0; i < items.count; i++) {
        int item = items.items[i];
        int64_t low = search->lows[item];
        if (search->placed[item] || low > under || search->deferred[item] >= 0)
            continue;
        if (low < under || search->ranks[item] > rank) {
            best = item;
            under = low;
            rank = search->ranks[item];
        }
    }
    search->work->spent += 2 * (int64_t)items.count;
    return best;
}

int sp_choose(sp_search *search)
{
    const sp_graph *graph = search->graph;
    int next = lowest_of(search, graph->members[hottest_set(search)], INT64_MAX), item = 0;
    for (; next < 0; item++, search->work->spent++)
        if (!search->placed[item] && search->deferred[item] < 0)
            next = item;
    do {
        item = next;
        next = lowest_of(search, graph->neighbours[item], search->lows[item]);
    } while (next >= 0);
    return item;
}
