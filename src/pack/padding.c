/* The members of one set lie one above another, so their least padding is a matter of order alone.
 * This tries orders from the bottom up. What remains to be stacked is a subset and a floor, and a
 * lower floor is never worse, so a table keeps for each subset the highest floor known to work and
 * the lowest known to fail.
 *
 * Moving items by a multiple of their period, the least common multiple of their alignments,
 * changes no padding. So an item whose size is such a multiple can go first whenever the floor
 * suits it, and items of one alignment whose sizes differ by such a multiple are alike. Orders are
 * also cut short by the rounded load of load.c. Pins count as free, which can only allow more. */
#include "pack/padding.h"

#include <string.h>

enum {
    MAX_MEMBERS = 64,
    FIRST_SLOTS = 64,
    MAX_SLOTS = 1 << 19,
    QUERY_TICKS = 2000000, /* after which a question is given the benefit of the doubt */
};

typedef struct {
    int64_t size, align;
    int64_t period; /* of this and the later members, or 0 */
    uint64_t alike; /* the earlier members that it is like */
    int item;
} member;

typedef struct {
    member *members; /* from the largest alignment down; NULL until the set is first asked about */
    int count;
} stack;

typedef struct {
    uint64_t subset;
    int64_t capacity, works, fails;
    int set;
} slot;

typedef enum { FAILS, WORKS, UNSURE } verdict;

struct sp_padding {
    sp_arena *arena;
    const sp_graph *graph;
    sp_work *work;
    stack *stacks;
    slot *slots;
    size_t slot_count, stores;

    int set; /* of the question in hand */
    int64_t capacity, stop;
};

sp_padding *sp_padding_new(sp_arena *arena, const sp_graph *graph, sp_work *work)
{
    bool aligned = false;
    for (int i = 0; i < graph->item_count; i++)
        aligned |= graph->items[i].align > 1;
    if (!aligned)
        return NULL;
    sp_padding *padding = SP_NEW(arena, sp_padding, 1);
    *padding = (sp_padding){.arena = arena,
                            .graph = graph,
                            .work = work,
                            .stacks = SP_NEW(arena, stack, graph->set_count),
                            .slots = SP_NEW(arena, slot, FIRST_SLOTS),
                            .slot_count = FIRST_SLOTS};
    return padding;
}

static stack make_stack(sp_padding *padding, sp_list set)
{
    const sp_item *items = padding->graph->items;
    sp_keyed order[MAX_MEMBERS];
    for (int m = 0; m < set.count; m++)
        order[m] = (sp_keyed){-items[set.items[m]].align, set.items[m]};
    sp_sort_keyed(order, set.count);
    member *members = SP_NEW(padding->arena, member, set.count);
    int64_t period = 1;
    for (int m = set.count - 1; m >= 0; m--) {
        const sp_item *item = &items[order[m].index];
        period = sp_period(period, item->align);
        members[m] = (member){item->size, item->align, period, 0, order[m].index};
    }
    for (int m = 0; period && m < set.count; m++)
        for (int e = m - 1; e >= 0 && members[e].align == members[m].align; e--)
            if (sp_residue(members[e].size, period) == sp_residue(members[m].size, period))
                members[m].alike |= UINT64_C(1) << e;
    return (stack){members, set.count};
}

/* A subset has one place in the table, and a newcomer takes it over. */
static slot *slot_for(const sp_padding *padding, uint64_t subset, int set, int64_t capacity)
{
    uint64_t hash = sp_scatter(subset + sp_scatter((uint64_t)capacity << 20 ^ (uint64_t)set));
    return &padding->slots[hash & (padding->slot_count - 1)];
}

static slot recall(const sp_padding *padding, uint64_t subset)
{
    const slot *found = slot_for(padding, subset, padding->set, padding->capacity);
    if (found->subset == subset && found->set == padding->set &&
        found->capacity == padding->capacity)
        return *found;
    return (slot){subset, padding->capacity, -1, INT64_MAX, padding->set};
}

static void remember(sp_padding *padding, slot fact)
{
    if (++padding->stores > padding->slot_count / 2 && padding->slot_count < MAX_SLOTS) {
        const slot *old = padding->slots, *end = old + padding->slot_count;
        padding->slot_count = (size_t)sp_min(4 * (int64_t)padding->slot_count, MAX_SLOTS);
        padding->slots = SP_NEW(padding->arena, slot, padding->slot_count);
        padding->work->spent += 15 * (int64_t)padding->slot_count;
        for (; old < end; old++)
            if (old->subset)
                *slot_for(padding, old->subset, old->set, old->capacity) = *old;
    }
    *slot_for(padding, fact.subset, fact.set, fact.capacity) = fact;
}

static const member *first_of(const sp_padding *padding, uint64_t subset)
{
    return &padding->stacks[padding->set].members[__builtin_ctzll(subset)];
}

/* Whether the gaps after the floor and the anchors of some alignment are more than the other items
 * can fill and `slack` can pay for. */
static bool gaps_exceed(const sp_padding *padding, uint64_t subset, int64_t floor, int64_t slack)
{
    int64_t align = 0;
    for (uint64_t rest = subset; rest && first_of(padding, rest)->align > slack + 1;
         rest &= rest - 1) {
        if (first_of(padding, rest)->align == align)
            continue;
        align = first_of(padding, rest)->align;
        int64_t gaps = sp_gap(floor, align) - sp_gap(padding->capacity, align);
        for (uint64_t all = subset; all; all &= all - 1) {
            const member *next = first_of(padding, all);
            gaps += sp_residue(next->align, align) ? -sp_residue(next->size, align)
                                                   : sp_gap(next->size, align);
            padding->work->spent += 2;
        }
        if (gaps > slack)
            return true;
    }
    return false;
}

/* The members worth trying first: one that is sure to be as good as any, or else one of each kind
 * whose padding `slack` can pay for. */
static uint64_t openings(const sp_padding *padding, uint64_t subset, int64_t floor, int64_t slack)
{
    int64_t period = first_of(padding, subset)->period;
    uint64_t found = 0;
    for (uint64_t rest = subset; rest; rest &= rest - 1) {
        const member *next = first_of(padding, rest);
        int64_t gap = sp_gap(floor, next->align);
        padding->work->spent += 3;
        if (!gap && period && !sp_residue(next->size, period))
            return rest & -rest;
        if (gap <= slack && !(next->alike & subset))
            found |= rest & -rest;
    }
    return found;
}

/* `slack` is the room that the subset's sizes leave, and is not negative. */
static verdict stack_from(sp_padding *padding, uint64_t subset, int64_t floor, int64_t slack)
{
    if (!subset)
        return WORKS;
    padding->work->spent += 25;
    slot fact = recall(padding, subset);
    if (floor <= fact.works || floor >= fact.fails)
        return floor <= fact.works ? WORKS : FAILS;
    if (padding->work->spent > padding->stop)
        return UNSURE;

    verdict result = FAILS;
    uint64_t rest =
        gaps_exceed(padding, subset, floor, slack) ? 0 : openings(padding, subset, floor, slack);
    for (; rest && result == FAILS; rest &= rest - 1) {
        const member *next = first_of(padding, rest);
        int64_t gap = sp_gap(floor, next->align);
        result =
            stack_from(padding, subset ^ (rest & -rest), floor + gap + next->size, slack - gap);
    }
    if (result != UNSURE) {
        *(result == WORKS ? &fact.works : &fact.fails) = floor;
        remember(padding, fact);
    }
    return result;
}

static bool allows(sp_padding *padding, int set, const bool *placed, int64_t *floor,
                   int64_t capacity, int64_t ticks)
{
    if (padding->graph->members[set].count > MAX_MEMBERS)
        return true;
    stack *all = &padding->stacks[set];
    if (!all->members)
        *all = make_stack(padding, padding->graph->members[set]);
    uint64_t subset = 0;
    int64_t slack = capacity - *floor;
    for (int m = 0; m < all->count; m++) {
        if (!placed || !placed[all->members[m].item]) {
            subset |= UINT64_C(1) << m;
            slack -= all->members[m].size;
        }
    }
    padding->set = set;
    padding->capacity = capacity;
    padding->stop = sp_min(padding->work->spent + ticks, padding->work->limit);
    if (slack < 0)
        return false;
    if (stack_from(padding, subset, *floor, slack) != FAILS)
        return true;
    *floor = sp_min(*floor, recall(padding, subset).fails);
    return false;
}

bool sp_padding_allows(sp_padding *padding, int set, const bool *placed, int64_t *floor,
                       int64_t capacity)
{
    return allows(padding, set, placed, floor, capacity, QUERY_TICKS);
}

int64_t sp_padding_bound(sp_padding *padding, int64_t bound, int64_t known, int64_t unit)
{
    const sp_graph *graph = padding->graph;
    sp_keyed *order = SP_NEW(padding->arena, sp_keyed, graph->set_count);
    for (int s = 0; s < graph->set_count; s++) {
        order[s].index = s;
        for (int m = 0; m < graph->members[s].count; m++)
            order[s].key -= graph->items[graph->members[s].items[m]].size;
    }
    sp_sort_keyed(order, graph->set_count);

    int64_t stop = padding->work->spent + (padding->work->limit - padding->work->spent) / 2;
    for (int s = 0; s < graph->set_count; s++) {
        /* The answer is mostly near the bound, so steps double before they halve. */
        for (int64_t allowed = known, step = 0; bound < allowed; step = 2 * step + unit) {
            int64_t floor = 0, capacity = bound + sp_min(step, (allowed - bound) / unit / 2 * unit);
            if (allows(padding, order[s].index, NULL, &floor, capacity,
                       (stop - padding->work->spent) / 4))
                allowed = capacity;
            else
                bound = capacity + unit;
            step = sp_min(step, known);
        }
    }
    return bound;
}
