/* Packs from offset 0 upwards. At any height the sets that nothing occupies form stretches, and
 * each is filled with the best waiting item whose run lies inside it, and so on to its left and
 * right. When the height reaches an item's end, its run joins the stretches beside it, to be filled
 * again.
 *
 * The waiting items are the leaves of a tree, in an order that keeps like runs together, so that
 * the search for the best inside a stretch skips most of them.
 *
 * Only an item's first run takes part in that. Where there are further runs, or pins, a skyline has
 * the last word on each offset, and an item that it would lift waits a few times for the height to
 * get there. A pin joins the skyline before anything reaches past its start. */
#include "pack/sweep.h"

enum { MAX_WAITS = 4, CACHED_LEAVES = 1 << 14 /* with more, each step takes twice as long */ };

typedef struct {
    int64_t key; /* the lowest of the waiting items below; INT64_MAX for none */
    int leaf;    /* which has that key */
    sp_run run;  /* that leaf's */
    int last_begin, first_end;
} node;

struct sp_set_sweep {
    sp_arena *arena;
    const sp_pack_problem *problem;
    sp_keyed *leaves;
    const sp_keyed *pins;
    int leaf_count, pin_count, width;
    bool plain; /* one run each, and no pins */
    node *tree;
    sp_keyed *heap;  /* leaves, by the height at which their run is free again */
    int *ends;       /* of the stretch that begins at each set, or 0 */
    int *begins;     /* of the stretch that ends at each set, plus 1, or 0 */
    sp_run *pending; /* stretches to fill */
    int *freed;
    signed char *waits; /* for each leaf; -1 once it is placed */

    sp_skyline *skyline;
    const int64_t *keys;
    int64_t *offsets;
    int64_t ticks;
    int heap_count, next_pin;
};

/* Puts a 0 before each bit. */
static int64_t spread(int value)
{
    int64_t bits = 0;
    for (int b = 0; value >> b; b++)
        bits |= (int64_t)(value >> b & 1) << 2 * b;
    return bits;
}

sp_set_sweep *sp_sweep_new(sp_arena *arena, const sp_pack_problem *problem)
{
    sp_set_sweep *sweep = SP_NEW(arena, sp_set_sweep, 1);
    sweep->problem = problem;
    sweep->pins = sp_sorted_pins(arena, problem, &sweep->pin_count);
    sweep->plain = !sweep->pin_count;
    sweep->leaves = SP_NEW(arena, sp_keyed, problem->item_count);
    for (int i = 0; i < problem->item_count; i++) {
        sp_runs sets = problem->items[i].sets;
        int64_t place = spread(sets.items[0].begin) * 2 + spread(sets.items[0].end);
        if (problem->items[i].pin < 0)
            sweep->leaves[sweep->leaf_count++] = (sp_keyed){place, i};
        sweep->plain &= sets.count == 1;
    }
    sp_sort_keyed(sweep->leaves, sweep->leaf_count);
    for (sweep->width = 1; sweep->width < sweep->leaf_count;)
        sweep->width *= 2;
    sweep->arena = sweep->plain ? NULL : sp_arena_child(arena);
    sweep->tree = SP_NEW(arena, node, 2 * sweep->width);
    sweep->heap = SP_NEW(arena, sp_keyed, sweep->leaf_count + 1);
    sweep->ends = SP_NEW(arena, int, problem->set_count + 1);
    sweep->begins = SP_NEW(arena, int, problem->set_count + 1);
    sweep->pending = SP_NEW(arena, sp_run, problem->set_count + 2);
    sweep->freed = SP_NEW(arena, int, problem->set_count);
    sweep->waits = SP_NEW(arena, signed char, sweep->leaf_count);
    return sweep;
}

static const node EMPTY = {.key = INT64_MAX, .leaf = -1, .last_begin = -1, .first_end = INT32_MAX};

static node waiting(const sp_set_sweep *sweep, int leaf)
{
    int index = sweep->leaves[leaf].index;
    sp_run run = sweep->problem->items[index].sets.items[0];
    return (node){sweep->keys[index], leaf, run, run.begin, run.end};
}

static node joined(const node *left, const node *right)
{
    node both = *(right->key < left->key ? right : left);
    both.last_begin = left->last_begin > right->last_begin ? left->last_begin : right->last_begin;
    both.first_end = left->first_end < right->first_end ? left->first_end : right->first_end;
    return both;
}

static void set_leaf(sp_set_sweep *sweep, int leaf, node value)
{
    node *tree = sweep->tree;
    size_t at = (size_t)sweep->width + (size_t)leaf;
    for (tree[at] = value; at /= 2; sweep->ticks += 12) {
        value = joined(&tree[2 * at], &tree[2 * at + 1]);
        if (value.leaf == tree[at].leaf && value.last_begin == tree[at].last_begin &&
            value.first_end == tree[at].first_end)
            break;
        tree[at] = value;
    }
}

static const node *best_inside(sp_set_sweep *sweep, size_t at, sp_run stretch, const node *best)
{
    const node *here = &sweep->tree[at];
    sweep->ticks += 6;
    if (here->key >= best->key || here->last_begin < stretch.begin || here->first_end > stretch.end)
        return best;
    if (here->run.begin >= stretch.begin && here->run.end <= stretch.end)
        return here;
    size_t first = 2 * at + (sweep->tree[2 * at + 1].key < sweep->tree[2 * at].key);
    return best_inside(sweep, first ^ 1, stretch, best_inside(sweep, first, stretch, best));
}

static void heap_push(sp_set_sweep *sweep, sp_keyed entry)
{
    int at = ++sweep->heap_count;
    for (; at > 1 && sweep->heap[at / 2].key > entry.key; at /= 2)
        sweep->heap[at] = sweep->heap[at / 2];
    sweep->heap[at] = entry;
}

static int heap_pop(sp_set_sweep *sweep)
{
    sp_keyed *heap = sweep->heap, last = heap[sweep->heap_count--];
    int leaf = heap[1].index, at = 1;
    for (int child = 2; child <= sweep->heap_count; at = child, child *= 2) {
        child += child < sweep->heap_count && heap[child + 1].key < heap[child].key;
        if (heap[child].key >= last.key)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return leaf;
}

static void lay(sp_set_sweep *sweep, const sp_item *item, int64_t offset)
{
    sp_skyline_raise(sweep->skyline, item->sets, (sp_roof){offset + item->size, 0});
}

/* The lowest offset over all that is placed, and over the pins that start before its end. */
static int64_t resting_place(sp_set_sweep *sweep, const sp_item *item)
{
    for (;;) {
        int64_t at = sp_skyline_highest(sweep->skyline, item->sets).height;
        at += sp_gap(at, item->align);
        sweep->ticks += 120 * (int64_t)item->sets.count;
        int first = sweep->next_pin;
        for (; sweep->next_pin < sweep->pin_count; sweep->next_pin++) {
            sp_keyed pin = sweep->pins[sweep->next_pin];
            if (pin.key >= at + item->size)
                break;
            lay(sweep, &sweep->problem->items[pin.index], pin.key);
        }
        if (first == sweep->next_pin)
            return at;
    }
}

/* Places a leaf's item or makes it wait, and gives the height up to which its run is taken. */
static int64_t take(sp_set_sweep *sweep, int leaf, int64_t height)
{
    int index = sweep->leaves[leaf].index;
    const sp_item *item = &sweep->problem->items[index];
    int64_t at = height + sp_gap(height, item->align);
    if (!sweep->plain) {
        int64_t rest = resting_place(sweep, item);
        if (rest > at && sweep->waits[leaf]++ < MAX_WAITS)
            return rest;
        lay(sweep, item, at = rest);
    }
    sweep->waits[leaf] = -1;
    sweep->offsets[index] = at;
    return at + item->size;
}

static void mark(sp_set_sweep *sweep, sp_run stretch, bool open)
{
    sweep->ends[stretch.begin] = open ? stretch.end : 0;
    sweep->begins[stretch.end] = open ? stretch.begin + 1 : 0;
}

static void fill(sp_set_sweep *sweep, sp_run whole, int64_t height)
{
    mark(sweep, whole, false);
    sweep->pending[0] = whole;
    for (int count = 1; count;) {
        sp_run stretch = sweep->pending[--count];
        if (stretch.begin == stretch.end)
            continue;
        node best = *best_inside(sweep, 1, stretch, &EMPTY);
        if (best.key == INT64_MAX) {
            mark(sweep, stretch, true);
            continue;
        }
        set_leaf(sweep, best.leaf, EMPTY);
        heap_push(sweep, (sp_keyed){take(sweep, best.leaf, height), best.leaf});
        sweep->pending[count++] = (sp_run){stretch.begin, best.run.begin};
        sweep->pending[count++] = (sp_run){best.run.end, stretch.end};
    }
}

/* Frees a leaf's run, and gives the first set of the stretch that it becomes part of. */
static int release(sp_set_sweep *sweep, int leaf)
{
    node value = waiting(sweep, leaf);
    if (sweep->waits[leaf] >= 0)
        set_leaf(sweep, leaf, value);
    sp_run left = {sweep->begins[value.run.begin] - 1, value.run.begin};
    sp_run right = {value.run.end, sweep->ends[value.run.end]};
    if (left.begin >= 0) {
        mark(sweep, left, false);
        value.run.begin = left.begin;
    }
    if (right.end) {
        mark(sweep, right, false);
        value.run.end = right.end;
    }
    mark(sweep, value.run, true);
    return value.run.begin;
}

static void start(sp_set_sweep *sweep)
{
    if (!sweep->plain) {
        sp_arena_reset(sweep->arena);
        sweep->skyline = sp_skyline_new(sweep->arena, sweep->problem->set_count);
    }
    sweep->next_pin = 0;
    for (int p = 0; p < sweep->pin_count; p++)
        sweep->offsets[sweep->pins[p].index] = sweep->pins[p].key;
    for (int leaf = 0; leaf < sweep->leaf_count; leaf++)
        sweep->waits[leaf] = 0;
    for (int leaf = 0; leaf < sweep->width; leaf++)
        sweep->tree[sweep->width + leaf] = leaf < sweep->leaf_count ? waiting(sweep, leaf) : EMPTY;
    for (size_t at = (size_t)sweep->width - 1; at > 0; at--)
        sweep->tree[at] = joined(&sweep->tree[2 * at], &sweep->tree[2 * at + 1]);
    sweep->ticks = 100 * (int64_t)sweep->problem->item_count;
}

void sp_sweep_run(sp_set_sweep *sweep, const int64_t *keys, int64_t *offsets, sp_work *work)
{
    sweep->keys = keys;
    sweep->offsets = offsets;
    start(sweep);
    fill(sweep, (sp_run){0, sweep->problem->set_count}, 0);
    while (sweep->heap_count) {
        int64_t height = sweep->heap[1].key;
        int count = 0;
        while (sweep->heap_count && sweep->heap[1].key == height)
            sweep->freed[count++] = release(sweep, heap_pop(sweep));
        for (int f = 0; f < count; f++)
            if (sweep->ends[sweep->freed[f]])
                fill(sweep, (sp_run){sweep->freed[f], sweep->ends[sweep->freed[f]]}, height);
    }
    work->spent += sweep->ticks * (sweep->leaf_count > CACHED_LEAVES ? 2 : 1);
}
