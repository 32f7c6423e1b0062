/* Lists each set's members and each item's neighbours, if they come to few enough.
 *
 * Lifetimes with gaps, and pairs, can make items conflict with one another though no one set holds
 * them all. They must be stacked all the same, so each set takes in every item that conflicts with
 * all of its members, and a set that then repeats another is dropped. The conflicts stay the same,
 * and the bounds on each set get stronger. */
#include "pack/graph.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ENTRIES = 1500000 };

/* Gives lists whose `count` is the room that they need their room, and empties them. */
static void make_room(sp_arena *arena, sp_list *lists, int count)
{
    int total = 0;
    for (int i = 0; i < count; i++)
        total += lists[i].count;
    int *room = SP_NEW(arena, int, total);
    for (int i = 0; i < count; i++) {
        lists[i].items = room;
        room += lists[i].count;
        lists[i].count = 0;
    }
}

static void append(sp_list *list, int value)
{
    if (list->items)
        list->items[list->count] = value;
    list->count++;
}

/* Whether the sets' members, and the pairs of runs that meet, are both few enough. */
static bool is_small(sp_arena *arena, const sp_pack_problem *problem)
{
    int *begun = SP_NEW(arena, int, problem->set_count + 1);
    int *ended = SP_NEW(arena, int, problem->set_count + 1);
    for (int i = 0; i < problem->item_count; i++) {
        for (int r = 0; r < problem->items[i].sets.count; r++) {
            begun[problem->items[i].sets.items[r].begin]++;
            ended[problem->items[i].sets.items[r].end]++;
        }
    }
    int64_t live = 0, entries = 0, pairs = 0;
    for (int s = 0; s < problem->set_count && pairs <= MAX_ENTRIES; s++) {
        live += begun[s] - ended[s];
        entries += live;
        pairs += begun[s] * (2 * live - begun[s]);
    }
    return entries <= MAX_ENTRIES && pairs <= MAX_ENTRIES;
}

/* For each set, the items that are in it, or only those that begin a run there. */
static sp_list *list_members(sp_arena *arena, const sp_pack_problem *problem, bool beginning)
{
    sp_list *lists = SP_NEW(arena, sp_list, problem->set_count);
    for (int pass = 0; pass < 2; pass++) {
        if (pass)
            make_room(arena, lists, problem->set_count);
        for (int i = 0; i < problem->item_count; i++) {
            for (int r = 0; r < problem->items[i].sets.count; r++) {
                sp_run run = problem->items[i].sets.items[r];
                for (int s = run.begin; s < (beginning ? run.begin + 1 : run.end); s++)
                    append(&lists[s], i);
            }
        }
    }
    return lists;
}

/* A run meets the members of its first set, and the runs that begin in its other sets. */
static void list_neighbours(sp_arena *arena, const sp_pack_problem *problem, sp_graph *graph)
{
    const sp_list *beginning = list_members(arena, problem, true);
    int *seen = SP_NEW(arena, int, graph->item_count),
        *room = SP_NEW(arena, int, graph->item_count);
    graph->neighbours = SP_NEW(arena, sp_list, graph->item_count);
    for (int i = 0; i < graph->item_count; i++) {
        int count = 0;
        seen[i] = i + 1;
        for (int r = 0; r < graph->items[i].sets.count; r++) {
            sp_run run = graph->items[i].sets.items[r];
            for (int s = run.begin; s < run.end; s++) {
                sp_list met = s == run.begin ? graph->members[s] : beginning[s];
                for (int m = 0; m < met.count; m++) {
                    if (seen[met.items[m]] != i + 1)
                        room[count++] = met.items[m];
                    seen[met.items[m]] = i + 1;
                }
            }
        }
        graph->neighbours[i] = (sp_list){sp_copy(arena, room, (size_t)count, sizeof *room), count};
    }
}

/* Adds `step` to the count of each neighbour of an item. */
static void tally(const sp_graph *graph, int item, int step, int *counts, sp_work *work)
{
    sp_list around = graph->neighbours[item];
    for (int n = 0; n < around.count; n++)
        counts[around.items[n]] += step;
    work->spent += around.count;
}

/* Writes a set to `grown` with all that can join it; false if nothing can. */
static bool grow(const sp_graph *graph, sp_list set, sp_list *grown, int *counts, sp_work *work)
{
    grown->count = 0;
    for (int m = 0; m < set.count; m++) {
        append(grown, set.items[m]);
        tally(graph, set.items[m], 1, counts, work);
    }
    sp_list around = graph->neighbours[set.items[0]];
    for (int n = 0; n < around.count; n++) {
        if (counts[around.items[n]] == grown->count) {
            append(grown, around.items[n]);
            tally(graph, around.items[n], 1, counts, work);
        }
    }
    for (int m = 0; m < grown->count; m++)
        tally(graph, grown->items[m], -1, counts, work);
    return grown->count > set.count;
}

static int compare_ints(const void *a, const void *b)
{
    return sp_compare(*(const int *)a, *(const int *)b);
}

static void grow_sets(sp_arena *arena, sp_graph *graph, sp_work *work)
{
    int *counts = SP_NEW(arena, int, graph->item_count);
    sp_list grown = {SP_NEW(arena, int, graph->item_count), 0};
    int64_t stop = work->spent + (work->limit - work->spent) / 4, added = 0;
    for (int s = 0; s < graph->set_count && work->spent < stop && added < MAX_ENTRIES; s++) {
        if (grow(graph, graph->members[s], &grown, counts, work)) {
            qsort(grown.items, (size_t)grown.count, sizeof(int), compare_ints);
            graph->members[s].items = sp_copy(arena, grown.items, (size_t)grown.count, sizeof(int));
            added += graph->members[s].count = grown.count;
            work->spent += 50 * (int64_t)grown.count;
        }
    }
}

static bool same_list(sp_list a, sp_list b)
{
    return a.count == b.count && !memcmp(a.items, b.items, (size_t)a.count * sizeof *a.items);
}

static int64_t hash_list(sp_list list, uint64_t hash)
{
    for (int i = 0; i < list.count; i++)
        hash = hash * UINT64_C(0x100000001b3) + (uint64_t)list.items[i] + 1;
    return (int64_t)(sp_scatter(hash) >> 1);
}

static void drop_repeats(sp_arena *arena, sp_graph *graph)
{
    sp_keyed *order = SP_NEW(arena, sp_keyed, graph->set_count);
    for (int s = 0; s < graph->set_count; s++)
        order[s] = (sp_keyed){hash_list(graph->members[s], 0), s};
    sp_sort_keyed(order, graph->set_count);
    for (int s = graph->set_count - 1; s > 0; s--)
        if (same_list(graph->members[order[s].index], graph->members[order[s - 1].index]))
            graph->members[order[s].index].count = 0;
    int count = 0;
    for (int s = 0; s < graph->set_count; s++)
        if (graph->members[s].count)
            graph->members[count++] = graph->members[s];
    graph->set_count = count;
}

static void list_sets(sp_arena *arena, sp_graph *graph)
{
    graph->sets = SP_NEW(arena, sp_list, graph->item_count);
    for (int pass = 0; pass < 2; pass++) {
        if (pass)
            make_room(arena, graph->sets, graph->item_count);
        for (int s = 0; s < graph->set_count; s++)
            for (int m = 0; m < graph->members[s].count; m++)
                append(&graph->sets[graph->members[s].items[m]], s);
    }
}

static void find_twins(sp_arena *arena, sp_graph *graph)
{
    sp_keyed *order = SP_NEW(arena, sp_keyed, graph->item_count);
    graph->twins = SP_NEW(arena, int, graph->item_count);
    for (int i = 0; i < graph->item_count; i++) {
        const sp_item *item = &graph->items[i];
        uint64_t shape = sp_scatter((uint64_t)item->size) + (uint64_t)item->align;
        shape += sp_scatter((uint64_t)item->overread) << 1;
        order[i] = (sp_keyed){hash_list(graph->sets[i], sp_scatter(shape)), i};
        graph->twins[i] = -1;
    }
    sp_sort_keyed(order, graph->item_count);
    for (int i = 1; i < graph->item_count; i++) {
        int first = order[i - 1].index, second = order[i].index;
        const sp_item *a = &graph->items[first], *b = &graph->items[second];
        if (a->size == b->size && a->align == b->align && a->overread == b->overread &&
            a->pin < 0 && b->pin < 0 && same_list(graph->sets[first], graph->sets[second]))
            graph->twins[second] = first;
    }
}

const sp_graph *sp_graph_new(sp_arena *arena, const sp_pack_problem *problem, sp_work *work)
{
    if (!is_small(arena, problem))
        return NULL;
    sp_graph *graph = SP_NEW(arena, sp_graph, 1);
    *graph = (sp_graph){.items = problem->items,
                        .item_count = problem->item_count,
                        .set_count = problem->set_count,
                        .members = list_members(arena, problem, false)};
    list_neighbours(arena, problem, graph);
    bool gaps = false;
    for (int i = 0; i < graph->item_count; i++)
        gaps |= graph->items[i].sets.count > 1;
    if (gaps) {
        grow_sets(arena, graph, work);
        drop_repeats(arena, graph);
    }
    list_sets(arena, graph);
    find_twins(arena, graph);
    for (int i = 0; i < graph->item_count; i++)
        work->spent += 200 + 8 * graph->sets[i].count + 3 * graph->neighbours[i].count;
    return graph;
}

const sp_keyed *sp_fullest_first(sp_arena *arena, const sp_graph *graph)
{
    sp_keyed *order = SP_NEW(arena, sp_keyed, graph->set_count);
    for (int s = 0; s < graph->set_count; s++) {
        order[s].index = s;
        for (int m = 0; m < graph->members[s].count; m++)
            order[s].key -= graph->items[graph->members[s].items[m]].size;
    }
    sp_sort_keyed(order, graph->set_count);
    return order;
}
