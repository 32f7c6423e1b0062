/* The best packing is often found at once, and what rules out a smaller one is how two or three
 * nearly full sets constrain the padding of the items that they share. The search of the whole part
 * meets that reason again under every order of the other items. So this searches a copy that has
 * only the fullest sets and their members. Any packing of the part is one of the copy, so if the
 * copy has none, neither has the part. If it has one, the next fullest set joins it. */
#include "pack/fullest.h"

enum { FEWEST_SETS = 2, MOST_SETS = 6 };

struct sp_fullest {
    sp_arena *copy_arena;
    const sp_graph *whole;
    const sp_keyed *order;
    sp_work *work;
    int64_t capacity;
    sp_subproblem copy;
    sp_search *search; /* of the copy; NULL if it is too large */
};

sp_fullest *sp_fullest_new(sp_arena *arena, const sp_graph *graph, sp_work *work)
{
    if (graph->set_count <= FEWEST_SETS)
        return NULL;
    sp_fullest *self = SP_NEW(arena, sp_fullest, 1);
    *self = (sp_fullest){sp_arena_child(arena), graph, sp_fullest_first(arena, graph), work,
                         .capacity = -1};
    return self;
}

static void copy_sets(sp_fullest *self, int set_count)
{
    sp_arena *arena = self->copy_arena;
    sp_arena_reset(arena);
    sp_keyed sets[MOST_SETS]; /* in the part's order, which the search goes by */
    for (int s = 0; s < set_count; s++)
        sets[s] = (sp_keyed){self->order[s].index, self->order[s].index};
    sp_sort_keyed(sets, set_count);
    sp_item *items = NULL;
    int count = 0;
    for (int i = 0; i < self->whole->item_count; i++) {
        sp_list own = self->whole->sets[i];
        sp_run *runs = NULL;
        int run_count = 0;
        for (int k = 0; k < own.count; k++, self->work->spent += set_count)
            for (int s = 0; s < set_count; s++)
                if (own.items[k] == sets[s].index)
                    *SP_PUSH(arena, runs, run_count) = (sp_run){s, s + 1};
        if (!run_count)
            continue;
        sp_item *item = SP_PUSH(arena, items, count);
        *item = self->whole->items[i];
        item->sets = sp_runs_from(runs, run_count);
    }
    self->copy = (sp_subproblem){{items, count, set_count}, NULL, SP_NEW(arena, int64_t, count), 0};
    const sp_graph *graph = sp_graph_new(arena, &self->copy.problem, self->work);
    sp_padding *padding = graph ? sp_padding_new(arena, graph, self->work) : NULL;
    self->search = graph ? sp_search_new(arena, graph, padding, self->work) : NULL;
}

sp_attempt_result sp_fullest_attempt(sp_fullest *self, int64_t capacity)
{
    if (capacity != self->capacity && self->copy.problem.set_count != FEWEST_SETS)
        copy_sets(self, FEWEST_SETS);
    self->capacity = capacity;
    sp_attempt_result outcome =
        self->search ? sp_search_attempt(self->search, capacity, &self->copy) : SP_FOUND;
    int more = self->copy.problem.set_count + 1;
    if (outcome != SP_FOUND || more > MOST_SETS || more >= self->whole->set_count)
        return outcome;
    copy_sets(self, more);
    return SP_UNDECIDED;
}
