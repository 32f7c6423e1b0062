/* Reduces a problem to independent parts, in linear time. Each step keeps a best packing.
 *
 * A set that holds nothing that its neighbour lacks is dropped. An item that is in every set cuts
 * any packing in two; if its size is a multiple of every alignment and nothing is pinned, it can
 * swap places with all that is beneath it, so it goes to the bottom. That is not done if there
 * are over-reads, since the item may be needed on top to cover one. What is left falls into parts
 * that share no set.
 *
 * Let every item sink as far as it can. If `unit` divides all sizes and pins, and each alignment is
 * a multiple or a divisor of it, then every offset is a multiple of it. The divisors then bind
 * nothing, and become 1. The total is a multiple of any divisor of `unit` and the over-reads. */
#include "pack/subproblem.h"

#include <string.h>

static int64_t gcd(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

int64_t sp_period(int64_t a, int64_t b)
{
    int64_t period = 0;
    return a && b && sp_mul(a / gcd(a, b), b, &period) && period <= SP_MAX_BYTES ? period : 0;
}

int64_t sp_subproblem_offer(sp_subproblem *part, const int64_t *offsets)
{
    int64_t bytes = 0;
    for (int i = 0; i < part->problem.item_count; i++)
        bytes = sp_max(bytes, sp_item_end(&part->problem.items[i], offsets[i]));
    if (bytes < part->bytes) {
        part->bytes = bytes;
        memcpy(part->offsets, offsets, (size_t)part->problem.item_count * sizeof *offsets);
    }
    return bytes;
}

/* The items that are still to be placed. */
typedef struct {
    sp_item *items;
    int *origins;
    int count, set_count;
} unplaced;

static int64_t find_unit(unplaced *rest)
{
    int64_t unit = 0;
    for (int i = 0; i < rest->count; i++)
        unit = gcd(gcd(rest->items[i].size, unit), sp_max(rest->items[i].pin, 0));
    for (int64_t before = 0; before != unit;) {
        before = unit;
        for (int i = 0; i < rest->count; i++)
            if (sp_residue(unit, rest->items[i].align))
                unit = gcd(rest->items[i].align, unit);
    }
    for (int i = 0; i < rest->count; i++)
        if (rest->items[i].align <= unit || rest->items[i].pin >= 0)
            rest->items[i].align = 1;
    return sp_max(unit, 1);
}

/* A run [begin, end) becomes `length` sets from `first[begin]` on, where `kept` counts the sets
 * that stay before each old one. */
static sp_runs renumbered(sp_arena *arena, sp_runs old, const int *first, const int *kept)
{
    sp_run *runs = SP_NEW(arena, sp_run, old.count);
    int count = 0;
    for (int r = 0; r < old.count; r++) {
        sp_run run = old.items[r];
        int begin = first[run.begin], end = begin + kept[run.end] - kept[run.begin];
        if (count && runs[count - 1].end == begin)
            runs[count - 1].end = end;
        else
            runs[count++] = (sp_run){begin, end};
    }
    return (sp_runs){runs, count};
}

/* Keeps the sets after which a run ends, if one has begun since the last that was kept. Gives how
 * many are kept before each. */
static int *count_kept(sp_arena *arena, const unplaced *rest)
{
    enum { BEGINS = 1, ENDS = 2 };
    int *kept = SP_NEW(arena, int, rest->set_count + 1);
    for (int i = 0; i < rest->count; i++) {
        sp_runs sets = rest->items[i].sets;
        for (int r = 0; r < sets.count; r++) {
            kept[sets.items[r].begin] |= BEGINS;
            kept[sets.items[r].end - 1] |= ENDS;
        }
    }
    for (int s = 0, count = 0, seen = 0; s <= rest->set_count; s++) {
        seen = (seen & BEGINS) | kept[s];
        kept[s] = count;
        if (seen == (BEGINS | ENDS)) {
            count++;
            seen = 0;
        }
    }
    return kept;
}

/* Stacks the items that can go to the bottom, and gives their height. */
static int64_t peel(unplaced *rest, const int *kept, int64_t *offsets)
{
    int64_t period = 1, base = 0;
    for (int i = 0; i < rest->count; i++)
        period = rest->items[i].pin < 0 ? sp_period(period, rest->items[i].align) : 0;
    int count = 0;
    for (int i = 0; i < rest->count; i++) {
        sp_item item = rest->items[i];
        int sets = 0;
        for (int r = 0; r < item.sets.count; r++)
            sets += kept[item.sets.items[r].end] - kept[item.sets.items[r].begin];
        if (period && sets == kept[rest->set_count] && !sp_residue(item.size, period)) {
            offsets[rest->origins[i]] = base;
            base += item.size;
        } else {
            rest->origins[count] = rest->origins[i];
            rest->items[count++] = item;
        }
    }
    rest->count = count;
    return base;
}

static int root_of(int *links, int set)
{
    while (links[set] != set)
        set = links[set] = links[links[set]];
    return set;
}

/* Links each set towards the first one of its part. */
static int *link_sets(sp_arena *arena, const unplaced *rest)
{
    int *links = SP_NEW(arena, int, rest->set_count);
    for (int i = 0; i < rest->count; i++) {
        for (int r = 0; r < rest->items[i].sets.count; r++) {
            sp_run run = rest->items[i].sets.items[r];
            links[run.begin] = (int)sp_max(links[run.begin], run.end);
        }
    }
    for (int s = 0, first = 0, reach = 0; s < rest->set_count; s++) {
        first = s < reach ? first : s;
        reach = (int)sp_max(reach, links[s]);
        links[s] = first;
    }
    for (int i = 0; i < rest->count; i++) {
        sp_runs sets = rest->items[i].sets;
        for (int r = 1; r < sets.count; r++) {
            int a = root_of(links, sets.items[0].begin), b = root_of(links, sets.items[r].begin);
            links[sp_max(a, b)] = (int)sp_min(a, b);
        }
    }
    return links;
}

static void deal(sp_arena *arena, const unplaced *rest, sp_subproblems *parts)
{
    const int *kept = count_kept(arena, rest);
    int *links = link_sets(arena, rest);
    int *sizes = SP_NEW(arena, int, rest->set_count), *owners = SP_NEW(arena, int, rest->set_count);
    for (int i = 0; i < rest->count; i++) {
        int root = root_of(links, rest->items[i].sets.items[0].begin);
        if (!sizes[root]++)
            owners[root] = parts->count++;
    }

    parts->items = SP_NEW(arena, sp_subproblem, parts->count);
    sp_item *items = SP_NEW(arena, sp_item, rest->count);
    int *origins = SP_NEW(arena, int, rest->count), *first = SP_NEW(arena, int, rest->set_count);
    int64_t *offsets = SP_NEW(arena, int64_t, rest->count);
    for (int s = 0, at = 0; s < rest->set_count; at += sizes[s++]) {
        int root = root_of(links, s);
        if (!sizes[root])
            continue;
        sp_subproblem *part = &parts->items[owners[root]];
        if (root == s)
            *part = (sp_subproblem){{items + at, 0, 0}, origins + at, offsets + at, INT64_MAX};
        first[s] = part->problem.set_count;
        part->problem.set_count += kept[s + 1] - kept[s];
    }
    for (int i = 0; i < rest->count; i++) {
        sp_runs sets = rest->items[i].sets;
        sp_subproblem *part = &parts->items[owners[root_of(links, sets.items[0].begin)]];
        ptrdiff_t at = part->offsets - offsets + part->problem.item_count++;
        origins[at] = rest->origins[i];
        items[at] = rest->items[i];
        items[at].sets = renumbered(arena, sets, first, kept);
    }
}

sp_subproblems sp_split(sp_arena *arena, const sp_pack_problem *problem, int64_t *offsets)
{
    unplaced rest = {SP_NEW(arena, sp_item, problem->item_count),
                     SP_NEW(arena, int, problem->item_count), 0, problem->set_count};
    int64_t overreads = 0; /* their greatest common divisor */
    for (int i = 0; i < problem->item_count; i++) {
        overreads = gcd(overreads, problem->items[i].overread);
        if (problem->items[i].size > 0) {
            rest.origins[rest.count] = i;
            rest.items[rest.count++] = problem->items[i];
        }
    }
    sp_subproblems parts = {.unit = gcd(find_unit(&rest), overreads)};
    if (!overreads)
        parts.base = peel(&rest, count_kept(arena, &rest), offsets);
    deal(arena, &rest, &parts);
    return parts;
}
