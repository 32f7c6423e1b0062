/* Which item to place next. Any choice is sound; a good one fails early or not at all.
 *
 * The search stays with the set that has overflowed most of late, and takes its lowest item. If a
 * neighbour of that item is lower still, it moves there, so that nothing is buried. Among equals,
 * an item that is in many sets goes first, since it will be hard to fit on uneven ground; a little
 * noise makes each attempt different.
 *
 * With padding, the hard part is mostly the order within one or two sets, and a neighbour is often
 * lower by padding alone. So the search keeps to its sets for longer, leaves them only for an item
 * that fits wholly beneath, and saves the small items for the gaps. No one way suits every such
 * problem, so after the first few attempts each draws its own. */
#include "pack/trail.h"

enum {
    NOISE = SP_DOUBLING / 8,
    USUAL_ATTEMPTS = 2,
    MEMORY = 16, /* overflows, over which a weight fades to about a third */
    PADDED_MEMORY = 200,
    FIRST_STEP = 1 << 10,
    RESCALE_BITS = 30
};

static int64_t draw(sp_search *search, int64_t limit)
{
    return (int64_t)(sp_scatter(++search->draws) % (uint64_t)limit);
}

void sp_choose_afresh(sp_search *search)
{
    const sp_graph *graph = search->graph;
    /* The weights of an item's size and alignment are in quarters of its lifetime's. */
    int64_t size_weight = search->padding ? 4 : 0, align_weight = 0, noise = NOISE;
    search->patient = search->padding;
    if (search->padding && search->attempts > USUAL_ATTEMPTS) {
        search->patient = draw(search, 2);
        size_weight = draw(search, 5);
        align_weight = 2;
        noise <<= draw(search, 5);
    }
    for (int i = 0; i < graph->item_count; i++) {
        const sp_item *item = &graph->items[i];
        int64_t shape = size_weight * sp_log(item->size) + align_weight * sp_log(item->align);
        search->ranks[i] = sp_log(graph->sets[i].count) + shape / 4 + draw(search, noise);
    }
    search->work->spent += 20 * (int64_t)graph->item_count;
}

/* Each overflow counts for more than the one before, so old ones fade. */
void sp_choose_note_overflow(sp_search *search, int set)
{
    search->weight_step += search->weight_step / (search->patient ? PADDED_MEMORY : MEMORY);
    search->weight_step = sp_max(search->weight_step, FIRST_STEP);
    search->sets[set].weight += search->weight_step;
    if (search->weight_step >> RESCALE_BITS < FIRST_STEP << 10)
        return;
    search->weight_step >>= RESCALE_BITS;
    for (int s = 0; s < search->graph->set_count; s++)
        search->sets[s].weight >>= RESCALE_BITS;
}

static int hottest_set(const sp_search *search)
{
    const sp_set_state *sets = search->sets;
    int best = 0;
    int64_t weight = -1, load = 0;
    for (int s = 0; s < search->graph->set_count; s++) {
        if (sets[s].weight >= weight && sets[s].load > (sets[s].weight == weight ? load : 0)) {
            best = s;
            weight = sets[s].weight;
            load = sets[s].load;
        }
    }
    search->work->spent += search->graph->set_count;
    return best;
}

/* The best of the items that can be placed and start under `limit`, or with `wholly` end by it; -1
 * if there is none. */
static int lowest_of(const sp_search *search, sp_list items, int64_t limit, bool wholly)
{
    int best = -1;
    int64_t lowest = limit, rank = INT64_MAX;
    for (int i = 0; i < items.count; i++) {
        int item = items.items[i];
        int64_t low = search->lows[item];
        if (search->placed[item] || low > lowest || search->deferred[item] >= 0 ||
            (wholly && low + search->graph->items[item].size > limit))
            continue;
        if (low < lowest || search->ranks[item] > rank) {
            best = item;
            lowest = low;
            rank = search->ranks[item];
        }
    }
    search->work->spent += 10 + 2 * (int64_t)items.count;
    return best;
}

int sp_choose(sp_search *search)
{
    const sp_graph *graph = search->graph;
    search->focus = hottest_set(search);
    int next = lowest_of(search, graph->members[search->focus], INT64_MAX, false), item = 0;
    for (; next < 0; item++, search->work->spent++)
        if (!search->placed[item] && search->deferred[item] < 0)
            next = item;
    do {
        item = next;
        next = lowest_of(search, graph->neighbours[item], search->lows[item], search->patient);
    } while (next >= 0);
    return item;
}
