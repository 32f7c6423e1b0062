/* The padding of one set, against the lowest end of every subset. These sets are larger, and their
 * alignments wider, than brute force over whole problems can reach. */
#include "check.h"

#include "pack/pack.h"
#include "pack/padding.h"

enum { MAX_ITEMS = 11, QUESTIONS = 6 };

static sp_pack_problem random_set(sp_arena *arena, uint64_t *seed)
{
    static const int64_t ALIGNS[] = {1, 2, 4, 16, 16, 32, 32, 64, 128, 128, 3, 24, 48};
    static const sp_run ONLY = {0, 1};
    int count = (int)random_in(seed, 2, MAX_ITEMS);
    int64_t first = random_in(seed, 0, 5), last = random_in(seed, first, SP_COUNT(ALIGNS) - 1);
    int64_t grain = random_in(seed, 0, 2) ? 1 : 8;
    int64_t overreading = random_in(seed, -3, 4), longest = 4 << random_in(seed, 0, 7);
    sp_item *items = SP_NEW(arena, sp_item, count);
    for (int i = 0; i < count; i++) {
        int64_t align = i ? ALIGNS[random_in(seed, first, last)] : sp_max(ALIGNS[last], 2);
        items[i] = (sp_item){grain * random_in(seed, 1, 200 / grain), align, -1, {&ONLY, 1}, 0};
        if (random_in(seed, 1, 4) <= overreading)
            items[i].overread = random_in(seed, 1, longest);
    }
    for (int64_t i = 1, pins = random_in(seed, -6, 3), end = 0; i <= pins && i < count; i++) {
        items[i].pin = end + random_in(seed, 0, 300);
        items[i].align = 1;
        end = items[i].pin + items[i].size;
    }
    return (sp_pack_problem){items, count, 1};
}

/* A lower end is never worse for what goes on top, so one figure for each subset is enough. */
static bool fits(const sp_pack_problem *problem, const bool *placed, int64_t floor,
                 int64_t capacity)
{
    int64_t ends[1 << MAX_ITEMS] = {floor};
    int all = (1 << problem->item_count) - 1;
    for (int subset = 1; subset <= all; subset++) {
        ends[subset] = INT64_MAX;
        for (int i = 0; i < problem->item_count; i++) {
            if (!(subset >> i & 1))
                continue;
            int64_t end = ends[subset ^ 1 << i];
            const sp_item *item = &problem->items[i];
            if (end > capacity || (!placed[i] && item->pin >= 0 && end > item->pin))
                continue;
            if (!placed[i])
                end = sp_max(sp_align_up(end, item->align), item->pin) + item->size;
            if (placed[i] || end + item->overread <= capacity)
                ends[subset] = sp_min(ends[subset], end);
        }
    }
    return ends[all] <= capacity;
}

/* Gives how many questions were refuted. Each builds on the table that the earlier ones left. */
static int check_set(sp_arena *arena, uint64_t *seed, int round)
{
    sp_pack_problem problem = random_set(arena, seed);
    bool placed[MAX_ITEMS] = {0};
    sp_packing packing = sp_pack(arena, &problem, &(sp_pack_options){1000, -1, {0}});
    int64_t best = packing.bytes;
    CHECK(packing.lower_bound == best && fits(&problem, placed, 0, best), "round %d", round);
    CHECK(!fits(&problem, placed, 0, best - 1), "round %d: a false proof", round);

    sp_work work = {0, INT64_MAX / 2};
    sp_padding *padding = sp_padding_new(arena, sp_graph_new(arena, &problem, &work), &work);
    int64_t bound = 0;
    sp_padding_raise(padding, &bound, best + random_in(seed, 0, 300), 1, INT32_MAX);
    CHECK(bound == best, "round %d", round);

    int refuted = 0;
    for (int question = 0; question < QUESTIONS; question++) {
        int64_t floor = random_in(seed, 0, 150), capacity = best + random_in(seed, -1, 1);
        for (int i = 0; i < problem.item_count; i++)
            placed[i] = i && !random_in(seed, 0, 5);
        if (sp_padding_allows(padding, 0, placed, &floor, capacity))
            continue;
        CHECK(!fits(&problem, placed, floor, capacity), "round %d: a false proof", round);
        refuted++;
    }
    return refuted;
}

static void run(sp_arena *parent)
{
    sp_arena *arena = sp_arena_child(parent);
    uint64_t seed = 5;
    int rounds = scaled(3000), refuted = 0;
    for (int round = 0; round < rounds; round++, sp_arena_reset(arena))
        refuted += check_set(arena, &seed, round);
    CHECK(refuted > rounds, "only %d refutations were tested", refuted);
}

CHECK_MAIN(run)
