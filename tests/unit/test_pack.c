/* The packer against brute force, and against packings that are perfect by construction. */
#include "check.h"

#include "base/arith.h"
#include "pack/check.h"
#include "pack/fullest.h"
#include "pack/pack.h"
#include "pack/search.h"

enum { MAX_ITEMS = 8, MAX_SETS = 10 };

typedef struct {
    int items, sets;
    int64_t largest;
    bool gaps, pins, aligned, overreads;
} shape;

static sp_runs random_sets(sp_arena *arena, uint64_t *seed, shape kind)
{
    int count = kind.gaps ? (int)random_in(seed, 1, 3) : 1;
    sp_run *runs = SP_NEW(arena, sp_run, count);
    for (int r = 0; r < count; r++) {
        runs[r].begin = (int)random_in(seed, 0, kind.sets - 1);
        int64_t length = random_in(seed, 1, kind.gaps ? 2 : kind.sets / 2 + 1);
        runs[r].end = (int)sp_min(runs[r].begin + length, kind.sets);
    }
    return sp_runs_from(runs, count);
}

static sp_pack_problem random_problem(sp_arena *arena, uint64_t *seed, shape kind)
{
    static const int64_t ALIGNS[] = {1, 2, 4, 8, 16, 3, 6, 7};
    int64_t scale = random_in(seed, 0, 2) ? 1 : random_in(seed, 2, 4);
    int64_t widen = kind.largest > 100 ? 16 : 1;
    int64_t last_align = kind.aligned ? random_in(seed, 2, SP_COUNT(ALIGNS) - 1) : 0;
    int64_t plain = random_in(seed, 0, 3), grain = random_in(seed, 0, 1) ? scale : 1;
    int64_t longest = random_in(seed, 1, 3 * kind.largest);
    sp_item *items = SP_NEW(arena, sp_item, kind.items);
    for (int i = 0; i < kind.items; i++) {
        int64_t align = ALIGNS[random_in(seed, 0, last_align)];
        align *= align > 1 ? widen : 1;
        items[i] = (sp_item){scale * random_in(seed, 0, kind.largest), align, -1,
                             random_sets(arena, seed, kind), 0};
        if (i && !random_in(seed, 0, 7))
            items[i] = items[random_in(seed, 0, i - 1)];
        if (kind.overreads && random_in(seed, 0, 3) >= plain)
            items[i].overread = grain * random_in(seed, 1, longest);
        if (kind.pins && !random_in(seed, 0, 4))
            items[i].pin = sp_align_up(random_in(seed, 0, kind.largest * 3), items[i].align);
    }
    return (sp_pack_problem){items, kind.items, kind.sets};
}

static bool overlap(const sp_item *a, int64_t a_at, const sp_item *b, int64_t b_at)
{
    return a->size && b->size && a_at < b_at + b->size && b_at < a_at + a->size &&
           sp_runs_meet(a->sets, b->sets) >= 0;
}

static int64_t lowest_gap(const sp_pack_problem *problem, const int64_t *offsets, int index)
{
    const sp_item *items = problem->items;
    int64_t at = 0;
    for (int i = 0; i < problem->item_count; i++) {
        if (offsets[i] >= 0 && overlap(&items[index], at, &items[i], offsets[i])) {
            at = sp_align_up(offsets[i] + items[i].size, items[index].align);
            i = -1;
        }
    }
    return at;
}

/* First fit in the order of a best packing's offsets is as good, so this tries every order in which
 * the offsets do not fall. */
static int64_t try_orders(const sp_pack_problem *problem, int64_t *offsets, int64_t last,
                          int64_t bytes, int64_t best)
{
    bool done = true;
    for (int i = 0; i < problem->item_count && bytes < best; i++) {
        if (offsets[i] >= 0)
            continue;
        done = false;
        int64_t at = lowest_gap(problem, offsets, i);
        if (at < last)
            continue;
        offsets[i] = at;
        int64_t reach = at + problem->items[i].size + problem->items[i].overread;
        best = try_orders(problem, offsets, at, sp_max(bytes, reach), best);
        offsets[i] = -1;
    }
    return done ? sp_min(bytes, best) : best;
}

static int64_t brute_force(const sp_pack_problem *problem, bool *pins_collide)
{
    const sp_item *items = problem->items;
    int64_t offsets[MAX_ITEMS] = {0}, bytes = 0;
    *pins_collide = false;
    for (int i = 0; i < problem->item_count; i++) {
        offsets[i] = items[i].size ? items[i].pin : 0;
        if (offsets[i] < 0)
            continue;
        bytes = sp_max(bytes, offsets[i] + items[i].size + items[i].overread);
        for (int e = 0; e < i; e++)
            *pins_collide |=
                offsets[e] >= 0 && overlap(&items[e], offsets[e], &items[i], offsets[i]);
    }
    return try_orders(problem, offsets, 0, bytes, INT64_MAX);
}

static sp_packing checked_pack(sp_arena *arena, const sp_pack_problem *problem, int64_t effort,
                               int64_t capacity, int round)
{
    sp_pack_options options = {.effort = effort, .capacity = capacity};
    sp_packing packing = sp_pack(arena, problem, &options);
    const char *fault = sp_packing_fault(arena, problem, &packing);
    CHECK(!fault, "round %d: %s", round, fault);
    return packing;
}

static bool search_fits(sp_arena *arena, const sp_subproblem *whole, int64_t capacity)
{
    sp_subproblem part = *whole;
    sp_work work = {0, INT64_MAX / 2};
    const sp_graph *graph = sp_graph_new(arena, &part.problem, &work);
    sp_search *search = sp_search_new(arena, graph, sp_padding_new(arena, graph, &work), &work);
    sp_search_with_reserve(search, capacity, &part); /* it must leave nothing false behind */
    sp_attempt_result outcome = SP_UNDECIDED;
    while (outcome == SP_UNDECIDED)
        outcome = sp_search_attempt(search, capacity, &part);
    sp_fullest *fullest = sp_fullest_new(arena, graph, &work);
    for (sp_attempt_result theirs = SP_UNDECIDED; fullest && theirs == SP_UNDECIDED;) {
        theirs = sp_fullest_attempt(fullest, capacity);
        CHECK(theirs != SP_NONE_EXISTS || outcome != SP_FOUND, "a false proof by the fullest sets");
    }
    return outcome == SP_FOUND;
}

/* Greedy packing and the bounds settle most small problems, so the search is also asked directly.
 */
static void check_search(sp_arena *arena, const sp_pack_problem *problem, int64_t best, int round)
{
    sp_subproblems parts = sp_split(arena, problem, SP_NEW(arena, int64_t, problem->item_count));
    bool fits_under = best > parts.base;
    for (int i = 0; i < problem->item_count; i++)
        fits_under &= problem->items[i].size || problem->items[i].overread < best;
    for (int p = 0; p < parts.count; p++) {
        int64_t room = best - parts.base;
        CHECK(search_fits(arena, &parts.items[p], room), "round %d: a false proof", round);
        fits_under &= sp_pack_quick_bound(arena, &parts.items[p].problem) < room &&
                      search_fits(arena, &parts.items[p], room - 1);
    }
    CHECK(!fits_under, "round %d: better than brute force", round);
}

static void check_small(sp_arena *arena, uint64_t *seed, int round)
{
    static const int64_t LARGEST[] = {9, 9, 9, 40, 300};
    shape kind = {(int)random_in(seed, 0, 3) ? (int)random_in(seed, 6, MAX_ITEMS)
                                             : (int)random_in(seed, 0, 5),
                  (int)random_in(seed, 1, MAX_SETS),
                  LARGEST[round % SP_COUNT(LARGEST)],
                  round & 1,
                  round & 2,
                  round & 12,
                  round & 16};
    sp_pack_problem problem = random_problem(arena, seed, kind);
    bool collide = false;
    int64_t best = brute_force(&problem, &collide);
    CHECK(sp_pack_quick_bound(arena, &problem) <= best, "round %d", round);
    CHECK(checked_pack(arena, &problem, 0, -1, round).lower_bound <= best, "round %d", round);
    sp_packing packing = checked_pack(arena, &problem, 1000, -1, round);
    CHECK(packing.lower_bound <= best, "round %d: a false proof", round);
    if (collide)
        return;
    CHECK(packing.bytes == best && packing.lower_bound == best, "round %d", round);
    CHECK(checked_pack(arena, &problem, 1000, best, round).bytes == best, "round %d", round);
    if (best)
        CHECK(checked_pack(arena, &problem, 1000, best - 1, round).lower_bound == best, "round %d",
              round);
    check_search(arena, &problem, best, round);
}

/* Fills every set to the same height with items of random runs, so that the height is the optimum.
 * Each item's alignment, pin and over-read suit where it was cut. */
static sp_pack_problem perfect_problem(sp_arena *arena, uint64_t *seed, int sets, int64_t height,
                                       bool aligned, bool overreads)
{
    int64_t *floors = SP_NEW(arena, int64_t, sets);
    sp_item *items = NULL;
    for (int count = 0;;) {
        sp_run *run = SP_NEW(arena, sp_run, 1);
        for (int s = 0; s < sets; s++)
            run->begin = floors[s] < floors[run->begin] ? s : run->begin;
        int64_t at = floors[run->begin], size = sp_min(random_in(seed, 1, 12), height - at);
        if (!size)
            return (sp_pack_problem){items, count, sets};
        run->end = run->begin;
        do
            floors[run->end++] += size;
        while (run->end < sets && floors[run->end] == at && random_in(seed, 0, 5));
        int64_t align = aligned ? random_in(seed, 1, 8) : 1;
        int64_t pin = aligned && !random_in(seed, 0, 15) ? at : -1;
        int64_t overread =
            overreads && !random_in(seed, 0, 7) ? random_in(seed, 0, height - at - size) : 0;
        *SP_PUSH(arena, items, count) =
            (sp_item){size, at % align ? 1 : align, pin, {run, 1}, overread};
    }
}

/* These are too large for brute force, and make the search learn and start again. */
static void check_perfect(sp_arena *arena, uint64_t *seed, int round)
{
    int64_t height = random_in(seed, 20, 60);
    sp_pack_problem problem =
        perfect_problem(arena, seed, (int)random_in(seed, 4, 12), height, round % 8, round % 8 < 2);
    sp_packing packing = checked_pack(arena, &problem, 1000, -1, round);
    CHECK(packing.lower_bound == height, "round %d: a false proof", round);
    CHECK(packing.bytes == height, "round %d: not found", round);
}

/* The same items backwards, and with their sets backwards, take the search another way. */
static sp_pack_problem mirrored(sp_arena *arena, const sp_pack_problem *problem)
{
    sp_item *items = SP_NEW(arena, sp_item, problem->item_count);
    for (int i = 0; i < problem->item_count; i++) {
        items[i] = problem->items[problem->item_count - 1 - i];
        sp_run *runs = SP_NEW(arena, sp_run, items[i].sets.count);
        for (int r = 0; r < items[i].sets.count; r++)
            runs[r] = (sp_run){problem->set_count - items[i].sets.items[r].end,
                               problem->set_count - items[i].sets.items[r].begin};
        items[i].sets = sp_runs_from(runs, items[i].sets.count);
    }
    return (sp_pack_problem){items, problem->item_count, problem->set_count};
}

static void check_agreement(sp_arena *arena, uint64_t *seed, shape kind, int round)
{
    sp_pack_problem problem = random_problem(arena, seed, kind), other = mirrored(arena, &problem);
    sp_packing a = checked_pack(arena, &problem, 10, -1, round);
    sp_packing b = checked_pack(arena, &other, 10, -1, round);
    CHECK(a.lower_bound <= b.bytes && b.lower_bound <= a.bytes, "round %d: a false proof", round);
    sp_packing again = checked_pack(arena, &problem, 10, -1, round);
    for (int i = 0; i < problem.item_count; i++)
        CHECK_EQUAL(again.offsets[i], a.offsets[i]);
}

/* Arrays of ordinary types that are all live need no padding, however many they are. */
static void check_arrays(sp_arena *arena, uint64_t *seed)
{
    enum { COUNT = 3000 };
    sp_run only = {0, 1};
    sp_item *items = SP_NEW(arena, sp_item, COUNT);
    int64_t sum = 0;
    for (int i = 0; i < COUNT; i++) {
        int64_t align = 1 << random_in(seed, 0, 4);
        items[i] = (sp_item){align * random_in(seed, 1, 500), align, -1, {&only, 1}, 0};
        sum += items[i].size;
    }
    CHECK_EQUAL(checked_pack(arena, &(sp_pack_problem){items, COUNT, 1}, 0, -1, 0).bytes, sum);
}

static void check_checker(sp_arena *arena)
{
    sp_run early = {0, 2}, late = {1, 3}, last = {2, 3};
    sp_item items[] = {{8, 4, -1, {&early, 1}, 0},
                       {4, 1, 8, {&late, 1}, 0},
                       {2, 1, -1, {&last, 1}, 0},
                       {0, 1, 5, {&last, 1}, 0},
                       {1, 1, 9, {&last, 1}, 0}};
    sp_pack_problem problem = {items, SP_COUNT(items), 3};
    struct {
        int64_t offsets[5], bytes, bound;
    } cases[] = {
        {{0, 8, 0, 0, 9}, 12, 12},  /* the only right one */
        {{4, 8, 0, 0, 9}, 12, 12},  /* a pin starts inside a free item */
        {{0, 8, 10, 0, 9}, 12, 12}, /* and the other way round */
        {{14, 8, 0, 0, 9}, 22, 12}, {{0, 12, 0, 0, 9}, 16, 12}, {{0, 8, -2, 0, 9}, 12, 12},
        {{0, 8, 0, 5, 9}, 12, 12},  {{0, 8, 0, 0, 9}, 13, 12},  {{0, 8, 0, 0, 9}, 12, 13},
    };
    for (int c = 0; c < SP_COUNT(cases); c++) {
        sp_packing packing = {cases[c].offsets, cases[c].bytes, cases[c].bound};
        CHECK(!sp_packing_fault(arena, &problem, &packing) == !c, "case %d", c);
    }
    items[3].overread = 13;
    CHECK(sp_packing_fault(arena, &problem, &(sp_packing){cases[0].offsets, 12, 12}), "over-read");
    items[0].overread = 6;
    CHECK(sp_packing_fault(arena, &problem, &(sp_packing){cases[0].offsets, 13, 12}), "over-read");
    CHECK(!sp_packing_fault(arena, &problem, &(sp_packing){cases[0].offsets, 14, 12}), "covered");
    items[2].sets.items = &early;
    CHECK(sp_packing_fault(arena, &problem, &(sp_packing){cases[0].offsets, 14, 12}), "overlap");
}

static void run(sp_arena *parent)
{
    sp_arena *arena = sp_arena_child(parent);
    uint64_t seed = 4;
    check_checker(arena);
    check_arrays(arena, &seed);
    for (int round = 0; round < scaled(8000); round++, sp_arena_reset(arena))
        check_small(arena, &seed, round);
    for (int round = 0; round < scaled(3000); round++, sp_arena_reset(arena))
        check_perfect(arena, &seed, round);
    for (int round = 0; round < scaled(160); round++, sp_arena_reset(arena)) {
        int items = round % 5 ? (int)random_in(&seed, 10, 30) : (int)random_in(&seed, 50, 400);
        shape kind = {items, items / 2, 60, round & 1, (round & 6) == 2, round & 12, round & 16};
        check_agreement(arena, &seed, kind, round);
    }
    for (int round = 0; round < 4; round++, sp_arena_reset(arena))
        check_agreement(arena, &seed,
                        (shape){4000, 50, 5000, round & 1, round & 2, true, round == 3}, round);
}

CHECK_MAIN(run)
