/* The judge against brute force: all interleavings of a random program are run. The judge sees a
 * single one, and must give their answer whichever it is. When some of its events are hidden it may
 * be inconclusive, but never wrong.
 *
 * Two accesses race if in some interleaving both can go next. A layout is false if that is so for
 * two buffers on their real offsets, or if a read finds that another buffer has overwritten its
 * own. */
#include "random_programs.h"

enum { TABLE_BITS = 17, MAX_LINES = 32 };

typedef struct {
    int done[THREADS];
    unsigned started, landed; /* copies */
    unsigned written;         /* for each buffer and cell */
    int last_writer[CELLS];
} state;

static const step *ready_step(const program *p, const state *s, int t)
{
    if (s->done[t] == p->counts[t])
        return NULL;
    const step *next = &p->steps[t][s->done[t]];
    for (int other = 0; other < THREADS; other++) {
        if (s->done[other] < next->after[other])
            return NULL;
    }
    return next->after_copies & ~s->landed ? NULL : next;
}

/* False if the access gets another buffer's bytes. */
static bool perform(state *s, access a)
{
    unsigned bit = 1U << (a.buffer * CELLS + a.cell);
    if (a.reads && s->written & bit && s->last_writer[a.cell] != a.buffer)
        return false;
    if (a.writes) {
        s->written |= bit;
        s->last_writer[a.cell] = a.buffer;
    }
    return true;
}

static bool is_new(uint64_t *seen, const state *s, uint64_t round)
{
    uint64_t key = ((round << MAX_COPIES | s->landed) << BUFFERS * CELLS) | s->written;
    for (int t = 0; t < THREADS; t++)
        key = key << 6 | (uint64_t)s->done[t];
    for (int cell = 0; cell < CELLS; cell++)
        key = key << 2 | (uint64_t)s->last_writer[cell];
    uint64_t *slot = &seen[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TABLE_BITS)];
    bool fresh = *slot != key;
    *slot = key;
    return fresh;
}

/* All that can happen next, and the state after each. */
static int list_moves(const program *p, state s, state *nexts, access *accesses)
{
    int count = 0;
    for (int t = 0; t < THREADS; t++) {
        const step *next = ready_step(p, &s, t);
        if (!next)
            continue;
        nexts[count] = s;
        nexts[count].done[t]++;
        nexts[count].started |= next->copy >= 0 ? 1U << next->copy : 0;
        accesses[count++] = next->copy >= 0 ? (access){0} : next->access;
    }
    for (int copy = 0; copy < p->copy_count; copy++) {
        if (!((s.started & ~s.landed) >> copy & 1))
            continue;
        nexts[count] = s;
        nexts[count].landed |= 1U << copy;
        accesses[count++] = p->copies[copy];
    }
    return count;
}

/* For each line, the lines that it races with. */
typedef struct {
    uint32_t of[MAX_LINES];
    bool with_other_values; /* some race is not of two stores of one value */
} racing_lines;

static void find_races(const program *p, state s, uint64_t *seen, uint64_t round,
                       racing_lines *races)
{
    state nexts[THREADS + MAX_COPIES];
    access accesses[THREADS + MAX_COPIES];
    int count = is_new(seen, &s, round) ? list_moves(p, s, nexts, accesses) : 0;
    for (int i = 0; i < count; i++) {
        for (int k = 0; accesses[i].writes && k < count; k++) {
            access a = accesses[i], b = accesses[k];
            if (i == k || !(b.reads || b.writes) || a.cell != b.cell ||
                (a.reads && b.reads && b.writes))
                continue;
            races->of[a.line] |= 1U << b.line;
            races->of[b.line] |= 1U << a.line;
            races->with_other_values |= a.reads || b.reads || a.value != b.value;
        }
        find_races(p, nexts[i], seen, round, races);
    }
}

static bool can_go_wrong(const program *p, state s, uint64_t *seen, uint64_t round)
{
    state nexts[THREADS + MAX_COPIES];
    access accesses[THREADS + MAX_COPIES];
    int count = is_new(seen, &s, round) ? list_moves(p, s, nexts, accesses) : 0;
    for (int i = 0; i < count; i++) {
        for (int k = 0; accesses[i].writes && k < count; k++) {
            if ((accesses[k].reads || accesses[k].writes) && accesses[k].cell == accesses[i].cell &&
                accesses[k].buffer != accesses[i].buffer)
                return true;
        }
        if (!perform(&nexts[i], accesses[i]) || can_go_wrong(p, nexts[i], seen, round))
            return true;
    }
    return false;
}

static bool run_together(const sp_event *a, const sp_event *b)
{
    return a->site == b->site && a->kind == b->kind && a->count == b->count &&
           a->flags == b->flags && !(a->flags & SP_STRONG) && a->kind != SP_EVENT_BULK_WRITE &&
           a->kind != SP_EVENT_BULK_READ;
}

/* Whether a recorder that cannot see this kind of thing leaves the event out. A fence and a flag in
 * global memory can do what any barrier does. */
static bool is_hidden(const sp_event *event, sp_unseen_kind unseen)
{
    sp_event_kind kind = event->kind;
    switch (unseen) {
    case SP_UNSEEN_BARRIER_ARRIVE:
        return event->flags & SP_NO_WAIT;
    case SP_UNSEEN_BULK_WAIT:
        return kind == SP_EVENT_BULK_COMMIT;
    case SP_UNSEEN_FENCE:
        return kind >= SP_EVENT_BARRIER_ARRIVE && kind <= SP_EVENT_CLUSTER_LEAVE;
    case SP_UNSEEN_MBARRIER:
        return (kind == SP_EVENT_MBARRIER_ARRIVE || kind == SP_EVENT_COPY_ARRIVE) && event->warp;
    default:
        return false;
    }
}

/* One interleaving, in which one thread tends to run ahead. The lanes with no program exit first.
 */
static void log_a_run(program *p, sp_unseen_kind unseen, bool with_values)
{
    int values[CELLS] = {-1, -1};
    if (unseen != SEES_ALL)
        add_unseen(p->kernel, unseen);
    for (int i = 0; i < 4; i++) {
        uint32_t lanes = SP_ALL_LANES;
        EACH_THREAD(t, EVERYONE)
        lanes &= places[t].block * 2 + places[t].warp == i ? ~(1U << places[t].lane) : SP_ALL_LANES;
        add(p->kernel, (sp_event){SP_EVENT_EXIT, .block = i / 2, .warp = i % 2, .lanes = lanes});
    }
    state s = {.landed = ~0U};
    for (int eager = pick(p, 0, THREADS - 1);;) {
        unsigned ready = 0;
        EACH_THREAD(t, EVERYONE)
        ready |= (unsigned)(ready_step(p, &s, t) != NULL) << t;
        if (!ready)
            break;
        int t = ready >> eager & 1 && pick(p, 0, 2) ? eager : pick_thread(p, ready);
        const step *next = &p->steps[t][s.done[t]++];
        sp_event event = next->event;
        if (with_values && next->access.writes) {
            int *value = &values[next->access.cell],
                stored = next->access.reads ? -1 : next->access.value;
            for (int word = 0; stored >= 0 && stored == *value && word < SP_MAX_LANE_WORDS; word++)
                event.unchanged[word] = event.lanes;
            *value = stored;
        }
        const sp_event *twin = t < 2 && ready >> !t & 1 ? &p->steps[!t][s.done[!t]].event : NULL;
        if (twin && !with_values && run_together(&event, twin) && pick(p, 0, 1)) {
            event.lanes |= twin->lanes;
            event.address[places[!t].lane] = twin->address[places[!t].lane];
            s.done[!t]++;
        }
        if (!is_hidden(&event, unseen))
            add(p->kernel, event);
    }
    CHECK(!memcmp(s.done, p->counts, sizeof s.done), "the program hangs");
}

static program *new_program(sp_arena *arena, const sp_apart *apart, int seed, uint32_t width,
                            bool for_races)
{
    program *p = SP_NEW(arena, program, 1);
    p->seed = (uint64_t)seed;
    p->alive = EVERYONE;
    p->width = width;
    p->for_races = for_races;
    p->kernel = start_kernel(arena, apart, 64, 2);
    write_program(p);
    return p;
}

static void test_lifetimes(sp_arena *arena, const sp_apart *apart)
{
    const int64_t *real = apart->real->offsets;
    CHECK(real[0] == real[1] && real[1] == real[2], "the buffers do not share their cells");
    uint64_t *seen = SP_NEW(arena, uint64_t, 1 << TABLE_BITS);
    int rounds = scaled(2000), faulty_count = 0;
    for (int round = 1; round <= rounds; round++) {
        bool faulty = false;
        for (int schedule = 0; schedule < 4; schedule++) {
            sp_arena *scratch = sp_arena_child(arena);
            /* A word could be a flag, which may leave a fault inconclusive. */
            program *p = new_program(scratch, apart, round, schedule == 2 ? 4 : CELL_BYTES, false);
            if (!schedule)
                faulty = can_go_wrong(p, (state){0}, seen, (uint64_t)round);
            p->seed += (uint64_t)schedule;
            log_a_run(p, schedule == 3 ? (sp_unseen_kind)(round % 4) : SEES_ALL, false);
            sp_traced_launch got = judge_kernel(p->kernel);
            bool may_doubt = schedule == 3 || (faulty && p->width == 4);
            CHECK(got.verdict == (faulty ? SP_TRACE_FAIL : SP_TRACE_PASS) ||
                      (may_doubt && got.verdict == SP_TRACE_INCONCLUSIVE),
                  "round %d, schedule %d: %s, as %s", round, schedule, summary_of(scratch, &got),
                  got.unjudged ? got.unjudged->reason : "found");
            sp_arena_free(scratch);
        }
        faulty_count += faulty;
    }
    CHECK(faulty_count > rounds / 4 && faulty_count < rounds * 3 / 4, "%d of %d are faulty",
          faulty_count, rounds);
}

static racing_lines lines_of(const sp_traced_launch *got)
{
    racing_lines found = {0};
    for (int i = 0; i < got->finding_count; i++) {
        int a = got->findings[i].accesses[0].site->line,
            b = got->findings[i].accesses[1].site->line;
        found.of[a] |= 1U << b;
        found.of[b] |= 1U << a;
    }
    return found;
}

/* With no values, the judge must name exactly the lines that race. */
static void test_races(sp_arena *arena, const sp_apart *apart)
{
    enum { WITH_VALUES = 3, WITH_HIDDEN };
    uint64_t *seen = SP_NEW(arena, uint64_t, 1 << TABLE_BITS);
    int rounds = scaled(1500), faulty_count = 0;
    for (int round = 1; round <= rounds; round++) {
        racing_lines races = {0}, none = {0};
        for (int schedule = 0; schedule <= WITH_HIDDEN; schedule++) {
            sp_arena *scratch = sp_arena_child(arena);
            program *p = new_program(scratch, apart, round, schedule == 2 ? 4 : CELL_BYTES, true);
            if (!schedule)
                find_races(p, (state){0}, seen, (uint64_t)round, &races);
            p->seed += (uint64_t)schedule;
            p->kernel->launch.tells = SP_TELLS_ALL;
            log_a_run(p, schedule == WITH_HIDDEN ? (sp_unseen_kind)(round % 4) : SEES_ALL,
                      schedule == WITH_VALUES);
            sp_traced_launch got =
                with_only(sp_judge_result(scratch, stream_kernel(p->kernel), NULL),
                          SP_CODE_BIT(SP_DATA_RACE) | SP_CODE_BIT(SP_WARP_RACE));
            racing_lines found = lines_of(&got);
            bool faulty = schedule == WITH_VALUES ? races.with_other_values
                                                  : memcmp(races.of, none.of, sizeof none.of) != 0;
            CHECK(got.verdict == (faulty ? SP_TRACE_FAIL : SP_TRACE_PASS) ||
                      (schedule == WITH_HIDDEN && got.verdict == SP_TRACE_INCONCLUSIVE),
                  "round %d, schedule %d: %s", round, schedule, summary_of(scratch, &got));
            CHECK(schedule >= WITH_VALUES || !memcmp(found.of, races.of, sizeof races.of),
                  "round %d, schedule %d: other lines: %s", round, schedule,
                  summary_of(scratch, &got));
            faulty_count += faulty && !schedule;
            sp_arena_free(scratch);
        }
    }
    CHECK(faulty_count > rounds / 4 && faulty_count < rounds * 9 / 10, "%d of %d are faulty",
          faulty_count, rounds);
}

static void run(sp_arena *arena)
{
    const sp_apart *apart = lay_apart(arena, LAYOUT, ROOMY);
    test_lifetimes(arena, apart);
    test_races(arena, apart);
}

CHECK_MAIN(run)
