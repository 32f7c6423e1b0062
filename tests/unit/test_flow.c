/* The lifetime rule on runs, against a phase-by-phase reading of it. Sets of phases are bits. */
#include "check.h"
#include "layout/flow.h"

enum { MAX_PHASES = 10, MAX_LISTS = 3, CASES = 30000 };

static sp_runs runs_of(sp_arena *arena, unsigned bits)
{
    sp_run *items = NULL;
    int count = 0;
    for (int p = 0; p < MAX_PHASES; p++) {
        if (bits >> p & 1)
            *SP_PUSH(arena, items, count) = (sp_run){p, p + 1};
    }
    return sp_runs_from(items, count);
}

static unsigned bits_of(sp_runs runs)
{
    unsigned bits = 0;
    for (int i = 0; i < runs.count; i++)
        bits |= (1U << runs.items[i].end) - (1U << runs.items[i].begin);
    return bits;
}

static unsigned successors(const sp_flow *flow, unsigned phases)
{
    unsigned next = phases << 1 & ((1U << flow->phase_count) - 1);
    for (int i = 0; i < flow->loop_count; i++) {
        if (phases >> (flow->loops[i].end - 1) & 1)
            next |= 1U << flow->loops[i].begin;
    }
    return next;
}

/* Where control can get from some phases without passing through a live one. */
static unsigned reach(const sp_flow *flow, unsigned from, unsigned live)
{
    unsigned reached = successors(flow, from);
    for (int step = 0; step < MAX_PHASES; step++)
        reached |= successors(flow, reached & ~live);
    return reached;
}

static unsigned held_by_rule(const sp_flow *flow, unsigned live, unsigned fresh)
{
    unsigned held = live, on_a_way = reach(flow, live, live);
    for (int p = 0; p < flow->phase_count; p++) {
        if (on_a_way >> p & 1 && reach(flow, 1U << p, live) & live & ~fresh)
            held |= 1U << p;
    }
    return held;
}

static bool conflict_by_rule(const sp_flow *flow, unsigned a, unsigned b)
{
    for (int i = 0; i < flow->concurrent_count; i++) {
        if (a & bits_of(flow->concurrent[i]) && b & bits_of(flow->concurrent[i]))
            return true;
    }
    return a & b;
}

static unsigned random_phases(uint64_t *seed, const sp_flow *flow)
{
    int64_t all = (1 << flow->phase_count) - 1, some = random_in(seed, 1, all);
    return (unsigned)(some & random_in(seed, 1, all)) |
           1U << random_in(seed, 0, flow->phase_count - 1);
}

static sp_flow random_flow(sp_arena *arena, uint64_t *seed)
{
    sp_flow flow = {.phase_count = (int)random_in(seed, 1, MAX_PHASES)};
    for (int64_t i = random_in(seed, 0, 4); i > 0; i--) {
        int first = (int)random_in(seed, 0, flow.phase_count - 1);
        *SP_PUSH(arena, flow.loops, flow.loop_count) =
            (sp_run){first, (int)random_in(seed, first + 1, flow.phase_count)};
    }
    for (int i = 0; i < MAX_LISTS; i++) {
        sp_runs list = runs_of(arena, random_phases(seed, &flow));
        if (sp_flow_is_stretch(&flow, list))
            *SP_PUSH(arena, flow.concurrent, flow.concurrent_count) = list;
    }
    sp_flow_prepare(arena, &flow);
    return flow;
}

static void run(sp_arena *arena)
{
    uint64_t seed = 7;
    int wrapped = 0, apart = 0;
    for (int i = 0; i < CASES; i++) {
        sp_arena_reset(arena);
        sp_flow flow = random_flow(arena, &seed);
        sp_runs held[2];
        for (int b = 0; b < 2; b++) {
            unsigned live = random_phases(&seed, &flow);
            unsigned carried = random_phases(&seed, &flow);
            unsigned fresh = live & ~(carried & random_phases(&seed, &flow));
            held[b] = sp_flow_held(arena, &flow, runs_of(arena, live), runs_of(arena, fresh));
            CHECK(bits_of(held[b]) == held_by_rule(&flow, live, fresh), "case %d", i);
        }
        bool meet = sp_runs_meet(sp_flow_sets(arena, &flow, held[0]),
                                 sp_flow_sets(arena, &flow, held[1])) >= 0;
        CHECK(meet == conflict_by_rule(&flow, bits_of(held[0]), bits_of(held[1])), "case %d", i);
        wrapped += flow.wrapped_count > 0;
        apart += !meet;
    }
    CHECK(wrapped > 500 && apart > 500, "the cases are too tame: %d, %d", wrapped, apart);
}

CHECK_MAIN(run)
