/* The members of one set lie one above another, so their least padding is a matter of order alone.
 * This tries orders from the bottom up. What remains to be stacked is a subset and a floor, and a
 * lower floor is never worse, so a table keeps for each subset the highest floor known to work and
 * the lowest known to fail.
 *
 * Moving items by a multiple of their period, the least common multiple of their alignments,
 * changes no padding. So an item whose size is such a multiple can go first whenever the floor
 * suits it, and items of one alignment whose sizes differ by such a multiple are alike. The items
 * whose alignment is the period cut the stack into blocks, and all of those but the last can be put
 * in any order: the next such item need only be the first that remains, or the second if that one
 * is to go last.
 *
 * Those rules leave few orders when most items have the same alignment. So each question is first
 * put to a looser copy of the set, with its largest alignment lowered to the next: what fails there
 * fails here. A set with pins gets none of the rules, and its looser copy has the pins set free.
 *
 * Those rules move items up, so they do not hold where an over-read could stick out. Such a
 * question is first reduced to questions without over-reads, by trying each member on top until
 * what is left ends too low for any over-read to matter. */
#include "pack/padding.h"

enum {
    MAX_MEMBERS = 64,
    LOOSEST_ALIGN = 16, /* a looser copy than this rules out too little to pay */
    FIRST_SLOTS = 64,
    CACHED_SLOTS = 1 << 14,
    MAX_SLOTS = 1 << 20,
    QUERY_TICKS = 50000, /* after which a question is given the benefit of the doubt */
};

typedef struct {
    int64_t size, align, overread;
    int64_t pin;              /* or -1 */
    int64_t period;           /* of this and the later members, or 0 */
    uint64_t alike;           /* the earlier members that it is like */
    const int64_t *roundings; /* of each member, to this one's alignment */
    int item;
} member;

typedef struct stack {
    member *members; /* from the largest alignment down */
    uint64_t strict; /* the members that the looser copy aligns less */
    const struct stack *looser;
    uint64_t overreading, pinned; /* the members that have an over-read, and a pin */
    int id;
} stack;

/* Every floor up to `works` does, and none from `fails` on. */
typedef struct {
    int64_t works, fails;
} range;

typedef struct {
    uint64_t subset;
    int64_t capacity;
    range floors;
    int stack;
} slot;

struct sp_padding {
    sp_arena *arena;
    const sp_graph *graph;
    sp_work *work;
    const stack **stacks;  /* NULL until the set is first asked about */
    const sp_keyed *order; /* of the sets */
    slot *slots;
    size_t slot_count, stores;
    int stack_count;
    int64_t capacity, stop; /* of the question in hand */
};

sp_padding *sp_padding_new(sp_arena *arena, const sp_graph *graph, sp_work *work)
{
    bool aligned = false;
    for (int i = 0; i < graph->item_count; i++)
        aligned |= sp_most_padding(&graph->items[i]) > 0;
    if (!aligned)
        return NULL;
    sp_padding *padding = SP_NEW(arena, sp_padding, 1);
    *padding = (sp_padding){.arena = arena,
                            .graph = graph,
                            .work = work,
                            .stacks = SP_NEW(arena, const stack *, graph->set_count),
                            .slots = SP_NEW(arena, slot, FIRST_SLOTS),
                            .slot_count = FIRST_SLOTS};
    return padding;
}

static const stack *make_stack(sp_padding *padding, member *members, int count)
{
    int64_t period = 1;
    for (int m = count - 1; m >= 0; m--)
        members[m].period = period = sp_period(period, members[m].align);
    for (int m = 0; m < count; m++) {
        members[m].alike = 0;
        for (int e = m - 1; period && e >= 0 && members[e].align == members[m].align; e--)
            if (sp_residue(members[e].size, period) == sp_residue(members[m].size, period))
                members[m].alike |= UINT64_C(1) << e;
    }
    int64_t *roundings = NULL;
    for (int m = 0; m < count; m++) {
        if (!m || members[m].align != members[m - 1].align) {
            roundings = SP_NEW(padding->arena, int64_t, count);
            for (int e = m; e < count; e++)
                roundings[e] = sp_rounding(members[e].size, members[e].align, members[m].align);
        }
        members[m].roundings = roundings;
    }
    padding->work->spent += 40 * (int64_t)count;

    stack *made = SP_NEW(padding->arena, stack, 1);
    *made = (stack){.members = members, .id = padding->stack_count++};
    for (int m = 0; m < count; m++)
        made->overreading |= (uint64_t)(members[m].overread > 0) << m;
    int top = 1;
    while (top < count && members[top].align == members[0].align)
        top++;
    if (top < count && members[top].align >= LOOSEST_ALIGN &&
        !sp_residue(members[0].align, members[top].align)) {
        member *copy = sp_copy(padding->arena, members, (size_t)count, sizeof *members);
        for (int m = 0; m < top; m++)
            copy[m].align = members[top].align;
        made->strict = (UINT64_C(1) << top) - 1;
        made->looser = make_stack(padding, copy, count);
    }
    return made;
}

/* A copy in which the pins hold. With no period, none of the rules that move items applies. */
static const stack *with_pins(sp_padding *padding, const stack *loose, int count)
{
    const sp_item *items = padding->graph->items;
    uint64_t pinned = 0;
    for (int m = 0; m < count; m++)
        pinned |= (uint64_t)(items[loose->members[m].item].pin >= 0) << m;
    if (!pinned)
        return loose;
    stack *made = SP_NEW(padding->arena, stack, 1);
    *made =
        (stack){.members = sp_copy(padding->arena, loose->members, (size_t)count, sizeof(member)),
                .strict = pinned,
                .looser = loose,
                .overreading = loose->overreading,
                .pinned = pinned,
                .id = padding->stack_count++};
    for (member *next = made->members; next < made->members + count; next++) {
        next->pin = items[next->item].pin;
        next->alike = 0;
        next->period = 0;
    }
    return made;
}

static const stack *stack_of(sp_padding *padding, int index)
{
    if (padding->stacks[index])
        return padding->stacks[index];
    const sp_item *items = padding->graph->items;
    sp_list set = padding->graph->members[index];
    sp_keyed order[MAX_MEMBERS];
    for (int m = 0; m < set.count; m++)
        order[m] = (sp_keyed){-items[set.items[m]].align, set.items[m]};
    sp_sort_keyed(order, set.count);
    member *members = SP_NEW(padding->arena, member, set.count);
    for (int m = 0; m < set.count; m++) {
        const sp_item *item = &items[order[m].index];
        members[m] = (member){.size = item->size,
                              .align = item->align,
                              .overread = item->overread,
                              .pin = -1,
                              .item = order[m].index};
    }
    const stack *loose = make_stack(padding, members, set.count);
    return padding->stacks[index] = with_pins(padding, loose, set.count);
}

/* A subset has one place in the table, and a newcomer takes it over. */
static slot *place_of(const sp_padding *padding, const slot *key)
{
    uint64_t question = ((uint64_t)key->capacity << 20) + (uint64_t)key->stack;
    uint64_t hash = sp_scatter(key->subset + question * UINT64_C(0x9e3779b97f4a7c15));
    return &padding->slots[hash & (padding->slot_count - 1)];
}

static slot recall(const sp_padding *padding, const stack *all, uint64_t subset)
{
    slot blank = {subset, padding->capacity, {-1, INT64_MAX}, all->id};
    const slot *found = place_of(padding, &blank);
    padding->work->spent += padding->slot_count > CACHED_SLOTS ? 50 : 20;
    bool same = found->subset == subset && found->stack == all->id;
    return same && found->capacity == blank.capacity ? *found : blank;
}

static void remember(sp_padding *padding, slot fact)
{
    if (++padding->stores > padding->slot_count / 2 && padding->slot_count < MAX_SLOTS) {
        const slot *old = padding->slots, *end = old + padding->slot_count;
        padding->slot_count *= 4;
        padding->slots = SP_NEW(padding->arena, slot, padding->slot_count);
        padding->work->spent += 15 * (int64_t)padding->slot_count;
        for (; old < end; old++)
            if (old->subset)
                *place_of(padding, old) = *old;
    }
    *place_of(padding, &fact) = fact;
}

static const member *first_of(const stack *all, uint64_t subset)
{
    return &all->members[__builtin_ctzll(subset)];
}

/* The highest offset at which a member ends by `end`, or a negative number. */
static int64_t start_under(const member *item, int64_t end)
{
    int64_t start = end - item->size;
    if (item->pin >= 0)
        return start < item->pin ? -1 : item->pin;
    return start < 0 ? start : start - sp_residue(start, item->align);
}

/* The lowest floor that the rounded load of load.c rules out, for the largest alignment. */
static int64_t rounded_limit(const sp_padding *padding, const stack *all, uint64_t subset,
                             int64_t highest)
{
    const member *widest = first_of(all, subset);
    highest += sp_gap(padding->capacity, widest->align);
    for (uint64_t rest = subset; rest; rest &= rest - 1, padding->work->spent++)
        highest -= widest->roundings[__builtin_ctzll(rest)];
    return highest < 0 ? 0 : highest - sp_residue(highest, widest->align) + 1;
}

/* The members that need to be tried first. `forced` if one is known to be as good as any. */
static uint64_t openings(const stack *all, uint64_t subset, int64_t floor, bool *forced)
{
    int64_t period = first_of(all, subset)->period;
    uint64_t found = 0;
    int blocks = 0;
    for (uint64_t rest = subset; rest; rest &= rest - 1) {
        const member *next = first_of(all, rest);
        *forced = period && !sp_residue(next->size, period) && !sp_residue(floor, next->align);
        if (*forced)
            return rest & -rest;
        blocks += next->align == period;
        if (!(next->alike & subset) && (next->align != period || blocks <= 2))
            found |= rest & -rest;
    }
    return found;
}

static range stack_from(sp_padding *padding, const stack *all, uint64_t subset, int64_t floor,
                        int64_t highest);

/* Narrows what is known of a subset by trying each first member, until one works. */
static range try_openings(sp_padding *padding, const stack *all, uint64_t subset, int64_t floor,
                          int64_t highest, range known)
{
    bool forced = false;
    int64_t fails = 0;
    padding->work->spent += 5 * (int64_t)__builtin_popcountll(subset);
    for (uint64_t rest = openings(all, subset, floor, &forced); rest; rest &= rest - 1) {
        const member *first = first_of(all, rest);
        int64_t end = sp_max(floor + sp_gap(floor, first->align), first->pin) + first->size;
        range above = stack_from(padding, all, subset ^ (rest & -rest), end, highest + first->size);
        if (end <= above.works)
            return (range){start_under(first, above.works), known.fails};
        if (end < above.fails)
            return known;
        fails = sp_max(fails, forced ? above.fails - first->size
                                     : start_under(first, above.fails - 1) + 1);
    }
    return (range){known.works, fails};
}

/* What is known of a subset's floors, which settles `floor` unless the work has run out. `highest`
 * is the floor that would do if there were no padding. */
static range stack_from(sp_padding *padding, const stack *all, uint64_t subset, int64_t floor,
                        int64_t highest)
{
    if (!subset || floor > highest)
        return (range){subset ? -1 : highest, highest + 1};
    while (all->looser && !(subset & all->strict))
        all = all->looser;
    for (uint64_t rest = subset & all->pinned; rest; rest &= rest - 1) {
        int64_t pin = first_of(all, rest)->pin;
        if (pin < floor)
            return (range){-1, pin + 1};
    }
    int64_t limit = rounded_limit(padding, all, subset, highest);
    if (floor >= limit)
        return (range){-1, limit};
    slot fact = recall(padding, all, subset);
    if (floor <= fact.floors.works || floor >= fact.floors.fails ||
        padding->work->spent > padding->stop)
        return fact.floors;
    if (all->looser)
        fact.floors.fails = sp_min(fact.floors.fails,
                                   stack_from(padding, all->looser, subset, floor, highest).fails);
    if (floor < fact.floors.fails)
        fact.floors = try_openings(padding, all, subset, floor, highest, fact.floors);
    remember(padding, fact);
    return fact.floors;
}

/* What is known of a subset's floors if it must end by `ceiling`. Ignores over-reads. */
static range stack_under(sp_padding *padding, const stack *all, uint64_t subset, int64_t floor,
                         int64_t ceiling)
{
    int64_t highest = padding->capacity = ceiling;
    for (uint64_t rest = subset; rest; rest &= rest - 1, padding->work->spent++)
        highest -= first_of(all, rest)->size;
    return stack_from(padding, all, subset, floor, highest);
}

/* The members of a subset, which is not empty, that have its smallest over-read. */
static uint64_t least_overreading(const stack *all, uint64_t subset)
{
    uint64_t found = 0;
    int64_t least = INT64_MAX;
    for (uint64_t rest = subset; rest; rest &= rest - 1) {
        int64_t overread = first_of(all, rest)->overread;
        if (overread <= least)
            found = (overread == least ? found : 0) | (rest & -rest);
        least = sp_min(least, overread);
    }
    return found;
}

/* As stack_under, but each member's over-read must also end by `capacity`. */
static range stack_with_overreads(sp_padding *padding, const stack *all, uint64_t subset,
                                  int64_t floor, int64_t ceiling, int64_t capacity)
{
    /* The members with at least some over-read must fit that far under the capacity. */
    int64_t lowest = ceiling;
    for (uint64_t rest = subset, least = 0; rest; rest ^= least) {
        least = least_overreading(all, rest);
        padding->work->spent += 20;
        lowest = sp_min(ceiling, capacity - first_of(all, least)->overread);
        range floors = stack_under(padding, all, rest, floor, lowest);
        if (floor >= floors.fails)
            return (range){-1, floors.fails};
    }
    /* It is enough if all of them fit under the longest over-read. */
    range floors = stack_under(padding, all, subset, floor, lowest);
    if (lowest == ceiling)
        return floors;
    if (floor < floors.fails)
        return (range){floors.works, INT64_MAX};
    for (uint64_t rest = subset, top = 0; rest; rest ^= top) {
        if (padding->work->spent > padding->stop)
            return (range){-1, INT64_MAX};
        top = least_overreading(all, rest);
        top &= -top;
        const member *last = first_of(all, top);
        int64_t start = start_under(last, sp_min(ceiling, capacity - last->overread));
        range below = stack_with_overreads(padding, all, subset ^ top, floor, start, capacity);
        if (floor < below.fails)
            return (range){below.works, INT64_MAX};
        floors.fails = sp_max(floors.fails, below.fails);
    }
    return floors;
}

/* What is known of a set's floors after at most `ticks` of work on `floor`. */
static range ask(sp_padding *padding, int set, const bool *placed, int64_t floor, int64_t capacity,
                 int64_t ticks)
{
    int count = padding->graph->members[set].count;
    if (count > MAX_MEMBERS)
        return (range){floor, INT64_MAX};
    const stack *all = stack_of(padding, set);
    uint64_t subset = 0;
    for (int m = 0; m < count; m++)
        subset |= (uint64_t)(!placed || !placed[all->members[m].item]) << m;
    padding->work->spent += count;
    padding->stop = sp_min(padding->work->spent + ticks, padding->work->limit);
    if (subset & all->overreading)
        return stack_with_overreads(padding, all, subset, floor, capacity, capacity);
    return stack_under(padding, all, subset, floor, capacity);
}

bool sp_padding_allows(sp_padding *padding, int set, const bool *placed, int64_t *floor,
                       int64_t capacity)
{
    int64_t fails = ask(padding, set, placed, *floor, capacity, QUERY_TICKS).fails;
    bool allowed = *floor < fails;
    *floor = sp_min(*floor, fails);
    return allowed;
}

bool sp_padding_raise(sp_padding *padding, int64_t *bound, int64_t known, int64_t unit,
                      int64_t ticks)
{
    if (!padding->order)
        padding->order = sp_fullest_first(padding->arena, padding->graph);
    bool doubted = false;
    for (int s = 0; s < padding->graph->set_count; s++) {
        /* The answer is mostly near the bound, so steps double before they halve. */
        for (int64_t allowed = known, step = 0; *bound < allowed; step = 2 * step + unit) {
            int64_t capacity = *bound + sp_min(step, (allowed - *bound) / unit / 2 * unit);
            range floors = ask(padding, padding->order[s].index, NULL, 0, capacity, ticks);
            if (floors.fails > 0)
                allowed = capacity;
            else
                *bound = capacity + unit;
            if (floors.fails > 0 && floors.works < 0) {
                doubted = true;
                ticks /= 2;
            }
            step = sp_min(step, known);
        }
    }
    return doubted;
}
