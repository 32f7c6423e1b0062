/* Where many buffers with odd sizes are live together, the bytes at stake are padding, and which
 * order pads least is too wide a question for the exact search. This stacks the items in an order,
 * each on top of the earlier ones that it meets, and anneals the order. An aligned item absorbs
 * small shifts beneath it, so most moves change little, which is what annealing needs.
 *
 * Any order gives a valid packing unless it lifts a pin, and then it is refused. The temperature
 * starts at a fraction of the widest alignment, and halves until it is under a byte. */
#include "pack/anneal.h"

#include <string.h>

enum {
    MOVES_PER_PAIR = 20,
    MOVES_PER_STEP = 2000,
    FIRST_CHILL = 4 /* halvings of the widest alignment */
};

struct sp_anneal {
    const sp_graph *graph;
    sp_subproblem *part;
    sp_keyed *order;
    int64_t *tops; /* of each set */
    int64_t *offsets;
    int64_t widest, move_ticks;
    int64_t bytes;             /* of the order's packing */
    int64_t moves, moves_made; /* in this round */
    uint64_t draws, rounds;
};

sp_anneal *sp_anneal_new(sp_arena *arena, const sp_graph *graph, sp_subproblem *part)
{
    sp_anneal *anneal = SP_NEW(arena, sp_anneal, 1);
    *anneal = (sp_anneal){.graph = graph,
                          .part = part,
                          .order = SP_NEW(arena, sp_keyed, graph->item_count),
                          .tops = SP_NEW(arena, int64_t, graph->set_count),
                          .offsets = SP_NEW(arena, int64_t, graph->item_count),
                          .move_ticks = 80};
    for (int i = 0; i < graph->item_count; i++) {
        anneal->move_ticks += 8 + 2 * graph->sets[i].count;
        anneal->widest = sp_max(anneal->widest, graph->items[i].align);
    }
    return anneal;
}

/* The end of the order's packing, or INT64_MAX as soon as that is known to be over `most`. */
static int64_t stack_up(sp_anneal *anneal, int64_t most)
{
    const sp_graph *graph = anneal->graph;
    int64_t *tops = anneal->tops, bytes = 0;
    memset(tops, 0, (size_t)graph->set_count * sizeof *tops);
    for (int n = 0; n < graph->item_count; n++) {
        int index = anneal->order[n].index;
        const sp_item *item = &graph->items[index];
        sp_list sets = graph->sets[index];
        int64_t at = sp_max(item->pin, 0);
        for (int s = 0; s < sets.count; s++)
            at = sp_max(at, tops[sets.items[s]]);
        at = anneal->offsets[index] = at + sp_gap(at, item->align);
        bytes = sp_max(bytes, sp_item_end(item, at));
        if (bytes > most || (item->pin >= 0 && at > item->pin))
            return INT64_MAX;
        for (int s = 0; s < sets.count; s++)
            tops[sets.items[s]] = at + item->size;
    }
    return bytes;
}

/* Swaps two places, or shifts all between them. With `from` and `to` exchanged, it undoes that. */
static void move(sp_keyed *order, int from, int to, bool swap)
{
    sp_keyed item = order[from];
    if (swap)
        order[from] = order[to];
    else if (from < to)
        memmove(order + from, order + from + 1, (size_t)(to - from) * sizeof *order);
    else
        memmove(order + to + 1, order + to, (size_t)(from - to) * sizeof *order);
    order[to] = item;
}

/* Makes a random move, and keeps it if it costs no more than a random multiple of `heat`. */
static int64_t try_move(sp_anneal *anneal, int64_t bytes, int64_t heat)
{
    uint64_t bits = sp_scatter(++anneal->draws), count = (uint64_t)anneal->graph->item_count;
    int from = (int)((bits & 0xffff) * count >> 16),
        to = (int)((bits >> 16 & 0xffff) * count >> 16);
    bool swap = bits >> 32 & 1;
    int64_t luck = sp_log(1 << 16) - sp_log((int64_t)(bits >> 48) + 1);
    move(anneal->order, from, to, swap);
    int64_t tried = stack_up(anneal, bytes + heat * luck / SP_DOUBLING);
    if (tried < anneal->part->bytes)
        sp_subproblem_offer(anneal->part, anneal->offsets);
    if (tried < INT64_MAX)
        return tried;
    move(anneal->order, to, from, swap);
    return bytes;
}

/* Starts from the best packing so far. Some rounds cool more slowly than others. */
static void start_round(sp_anneal *anneal)
{
    int count = anneal->graph->item_count;
    for (int i = 0; i < count; i++)
        anneal->order[i] = (sp_keyed){anneal->part->offsets[i], i};
    sp_sort_keyed(anneal->order, count);
    anneal->bytes = anneal->part->bytes;
    anneal->moves = sp_luby(++anneal->rounds) * MOVES_PER_PAIR * count * count;
    anneal->moves_made = 0;
}

void sp_anneal_step(sp_anneal *anneal, int64_t goal, sp_work *work)
{
    int64_t hottest = anneal->widest >> FIRST_CHILL;
    int64_t stages = sp_log(2 * hottest + 1) / SP_DOUBLING + 1;
    for (int m = 0; m < MOVES_PER_STEP && anneal->part->bytes > goal && sp_work_left(work); m++) {
        if (anneal->moves_made == anneal->moves)
            start_round(anneal);
        int64_t stage = anneal->moves_made++ * stages / anneal->moves;
        anneal->bytes = try_move(anneal, anneal->bytes, hottest >> stage);
        work->spent += anneal->move_ticks;
    }
}
