/* The judge against brute force. A random program has four threads in two blocks, and every kind of
 * synchronisation. Here each wait is only a list of steps that must have run before it, so nothing
 * of the judge's clocks, rounds or phases is repeated. All interleavings are run on the real
 * offsets. The program is faulty if in any of them two buffers' accesses to one cell, one a write,
 * can both go next, or a read finds that another buffer has overwritten its own. The judge sees a
 * single interleaving, and must give that answer whichever it is. When some of its events are
 * hidden it may be inconclusive, but never wrong. */
#include "trace_logs.h"

enum {
    THREADS = 4,
    BUFFERS = 3,
    CELLS = 2,
    CELL_BYTES = 16,
    MAX_STEPS = 62,
    MAX_COPIES = 5,
    MBARRIERS = BUFFERS, /* the buffer that holds them */
    TABLE_BITS = 17,
    EVERYONE = (1 << THREADS) - 1,
    FIRST_BLOCK = 7,
    FIRST_WARP = 3
};

#define SEES_ALL SP_UNSEEN_KIND_COUNT

static const char LAYOUT[] = "{'phases': ['p', 'q', 'r'], 'buffers': ["
                             "{'name': 'a', 'type': 'int4', 'count': 2, 'live': 'p'},"
                             "{'name': 'b', 'type': 'int4', 'count': 2, 'live': 'q'},"
                             "{'name': 'c', 'type': 'int4', 'count': 2, 'live': 'r'},"
                             "{'name': 'm', 'type': 'int4', 'count': 32}]}";

static const struct {
    int block, warp, lane;
} places[THREADS] = {{0, 0, 0}, {0, 0, 5}, {0, 1, 0}, {1, 0, 0}};

typedef struct {
    bool reads, writes;
    int buffer, cell;
} access;

typedef struct {
    sp_event event;
    access access;
    int copy;           /* the asynchronous access that it starts, or -1 */
    int after[THREADS]; /* how many steps each thread must have run before it */
    unsigned after_copies;
} step;

typedef struct {
    unsigned open, groups[MAX_STEPS]; /* sets of copies */
    int count;
} copy_groups;

typedef struct {
    uint64_t seed;
    uint32_t width; /* of plain accesses */
    kernel *kernel;
    step steps[THREADS][MAX_STEPS];
    int counts[THREADS];
    access copies[MAX_COPIES];
    int copy_count;
    copy_groups groups[THREADS][SP_GROUP_ENDINGS];
    unsigned copied[THREADS]; /* with cp.async */
    unsigned alive;
    int line, buffer, barriers, mbarriers;
    /* The last mbarrier, which has another phase once all threads have met. */
    uint32_t mbarrier, arrivals, phase;
    bool reusable;
    step cluster_leave; /* while `in_cluster_barrier` */
    unsigned in_cluster_barrier;
} program;

/* NOLINTBEGIN(bugprone-macro-parentheses): `t` is a name to declare */
#define EACH_THREAD(t, set)                                                                        \
    for (int t = 0; t < THREADS; t++)                                                              \
        if ((set) >> t & 1)
/* NOLINTEND(bugprone-macro-parentheses) */

static int pick(program *p, int low, int high)
{
    return (int)random_in(&p->seed, low, high);
}

static int pick_thread(program *p, unsigned among)
{
    for (;;) {
        int t = pick(p, 0, THREADS - 1);
        if (among >> t & 1)
            return t;
    }
}

static step *append(program *p, int t, sp_event event)
{
    CHECK(p->counts[t] < MAX_STEPS, "the program is too long");
    step *added = &p->steps[t][p->counts[t]++];
    *added = (step){.event = event, .copy = -1};
    added->event.site = p->line;
    added->event.block = places[t].block;
    added->event.warp = places[t].warp;
    added->event.lanes = 1U << places[t].lane;
    return added;
}

/* A step that comes after all that these threads have so far. */
static step waiting_for(const program *p, unsigned threads)
{
    step wait = {0};
    EACH_THREAD(t, threads)
    wait.after[t] = p->counts[t];
    return wait;
}

static void append_wait(program *p, int t, sp_event event, const step *wait)
{
    step *added = append(p, t, event);
    memcpy(added->after, wait->after, sizeof added->after);
    added->after_copies = wait->after_copies;
}

static step *append_access(program *p, int t, sp_event event)
{
    sp_event_kind kind = event.kind;
    bool reads = kind == SP_EVENT_LOAD || kind == SP_EVENT_BULK_READ || kind == SP_EVENT_MMA_READ;
    access touch = {reads || kind == SP_EVENT_ATOMIC, !reads, p->buffer, pick(p, 0, CELLS - 1)};
    event.bytes = kind <= SP_EVENT_ATOMIC ? p->width : CELL_BYTES;
    event.address[places[t].lane] =
        address_of(p->kernel, touch.buffer, CELL_BYTES * (int64_t)touch.cell);
    step *added = append(p, t, event);
    if (kind <= SP_EVENT_ATOMIC)
        added->access = touch;
    else
        p->copies[added->copy = p->copy_count++] = touch;
    return added;
}

static void add_group_step(program *p, int t)
{
    static const sp_event_kind starts[] = {0, SP_EVENT_COPY, SP_EVENT_BULK_READ, SP_EVENT_MMA_READ};
    /* wgmma is for a whole warp, which only a thread that is alone in its warp can stand for. */
    int ending = pick(p, 1, t < 2 ? 2 : 3);
    sp_event_kind commit = (sp_event_kind)(SP_EVENT_COPY_COMMIT + 2 * (ending - 1));
    copy_groups *own = &p->groups[t][ending];
    for (int n = pick(p, 0, 2); n > 0 && p->copy_count < MAX_COPIES; n--) {
        unsigned copy = 1U << append_access(p, t, (sp_event){.kind = starts[ending]})->copy;
        own->open |= copy;
        p->copied[t] |= ending == SP_ENDS_WITH_COPY_GROUP ? copy : 0;
        if (pick(p, 0, 7)) {
            append(p, t, (sp_event){.kind = commit});
            own->groups[own->count++] = own->open;
            own->open = 0;
        }
    }
    int pending = pick(p, 0, 3) == 0;
    step *wait = append(p, t, (sp_event){.kind = commit + 1, .count = (uint32_t)pending});
    for (int i = 0; i < own->count - pending; i++)
        wait->after_copies |= own->groups[i];
}

/* `serves` are the threads whose exits it waits for too. */
static void add_barrier(program *p, sp_event event, unsigned serves, unsigned waiters)
{
    EACH_THREAD(t, serves & p->alive)
    append(p, t, event)->event.flags = waiters >> t & 1 ? 0 : SP_NO_WAIT;
    step wait = waiting_for(p, serves);
    event.kind++;
    EACH_THREAD(t, waiters & p->alive)
    append_wait(p, t, event, &wait);
}

static void add_half_of_cluster_barrier(program *p)
{
    if (p->in_cluster_barrier) {
        EACH_THREAD(t, p->alive)
        append_wait(p, t, (sp_event){.kind = SP_EVENT_CLUSTER_LEAVE}, &p->cluster_leave);
    } else {
        EACH_THREAD(t, p->alive)
        append(p, t, (sp_event){.kind = SP_EVENT_CLUSTER_ARRIVE});
        p->cluster_leave = waiting_for(p, EVERYONE);
    }
    p->in_cluster_barrier = !p->in_cluster_barrier;
}

static void add_cluster_sync(program *p)
{
    for (int halves = p->in_cluster_barrier ? 3 : 2; halves > 0; halves--)
        add_half_of_cluster_barrier(p);
    p->reusable = p->mbarriers > 0;
}

static void add_mbarrier_phase(program *p)
{
    if (!p->reusable) {
        p->mbarrier = address_of(p->kernel, MBARRIERS, 8 * (int64_t)p->mbarriers++);
        p->arrivals = (uint32_t)pick(p, 1, 3);
        p->phase = 0;
        add(p->kernel, (sp_event){SP_EVENT_MBARRIER_INIT, .lanes = 1, .count = p->arrivals,
                                  .mbarrier = p->mbarrier});
    }
    p->reusable = false;
    step wait = {0};
    for (uint32_t left = p->arrivals; left;) {
        int t = pick_thread(p, p->alive);
        bool with_copies = pick(p, 0, 3) == 0;
        uint32_t count = with_copies ? 1 : (uint32_t)pick(p, 1, (int)left);
        append(p, t,
               (sp_event){with_copies ? SP_EVENT_COPY_ARRIVE : SP_EVENT_MBARRIER_ARRIVE,
                          .count = count, .mbarrier = p->mbarrier});
        wait.after_copies |= with_copies ? p->copied[t] : 0;
        if (p->copy_count < MAX_COPIES && pick(p, 0, 1)) {
            sp_event copy = {pick(p, 0, 1) ? SP_EVENT_BULK_WRITE : SP_EVENT_ASYNC_STORE,
                             .mbarrier = p->mbarrier};
            wait.after_copies |= 1U << append_access(p, t, copy)->copy;
        }
        wait.after[t] = p->counts[t];
        left -= count;
    }
    unsigned waiters = 1U << pick_thread(p, p->alive) | (unsigned)pick(p, 0, EVERYONE);
    sp_event event = {SP_EVENT_MBARRIER_WAIT, .mbarrier = p->mbarrier,
                      .count = pick(p, 0, 1) ? 1 + p->phase % 2 : 0};
    EACH_THREAD(t, waiters & p->alive)
    append_wait(p, t, event, &wait);
    p->phase++;
}

static void add_synchronisation(program *p, int t)
{
    uint32_t both_lanes = 1U << places[0].lane | 1U << places[1].lane;
    bool both_warps = p->alive & FIRST_WARP && p->alive & 4;
    switch (pick(p, 0, 9)) {
    case 0:
    case 1:
        add_barrier(p, (sp_event){.kind = SP_EVENT_BARRIER_ARRIVE}, FIRST_BLOCK, FIRST_BLOCK);
        break;
    case 2:
        if (both_warps && p->barriers < 15)
            add_barrier(p,
                        (sp_event){SP_EVENT_BARRIER_ARRIVE, .count = 64, .barrier = ++p->barriers},
                        FIRST_BLOCK, pick(p, 0, 1) ? FIRST_WARP : 4);
        break;
    case 3:
        if ((p->alive & FIRST_WARP) == FIRST_WARP)
            add_barrier(p, (sp_event){SP_EVENT_WARP_ARRIVE, .count = both_lanes}, FIRST_WARP,
                        FIRST_WARP);
        break;
    case 4:
        add_half_of_cluster_barrier(p);
        break;
    case 5:
        add_cluster_sync(p);
        break;
    case 6:
        if (p->alive != 1U << t) {
            append(p, t, (sp_event){.kind = SP_EVENT_EXIT});
            p->alive &= ~(1U << t);
        }
        break;
    default:
        add_mbarrier_phase(p);
    }
}

/* The program works on one buffer at a time, and mostly synchronises before it turns to another. */
static void write_program(program *p)
{
    for (int turns = pick(p, 2, 4); turns > 0; turns--) {
        p->buffer = (p->buffer + pick(p, 1, 2)) % BUFFERS;
        for (int moves = pick(p, 1, 2); moves > 0; moves--) {
            int t = pick_thread(p, p->alive), kind = pick(p, 0, 6);
            p->line++;
            if (kind >= 5) {
                add_group_step(p, t);
                continue;
            }
            EACH_THREAD(each, (1U << t | (pick(p, 0, 1) && t < 2 ? FIRST_WARP : 0)) & p->alive)
            append_access(p, each, (sp_event){.kind = (sp_event_kind)(kind / 2)});
        }
        for (int moves = turns > 1 ? pick(p, 1, 2) : 0; moves > 0; moves--) {
            p->line++;
            add_synchronisation(p, pick_thread(p, p->alive));
        }
    }
}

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

static bool can_go_wrong(const program *p, state s, uint64_t *seen, uint64_t round)
{
    if (!is_new(seen, &s, round))
        return false;
    state nexts[THREADS + MAX_COPIES];
    access accesses[THREADS + MAX_COPIES];
    int count = 0;
    for (int t = 0; t < THREADS; t++) {
        const step *next = ready_step(p, &s, t);
        if (!next)
            continue;
        nexts[count] = s;
        nexts[count].done[t]++;
        nexts[count].started |= next->copy >= 0 ? 1U << next->copy : 0;
        accesses[count++] = next->access;
    }
    for (int copy = 0; copy < p->copy_count; copy++) {
        if (!((s.started & ~s.landed) >> copy & 1))
            continue;
        nexts[count] = s;
        nexts[count].landed |= 1U << copy;
        accesses[count++] = p->copies[copy];
    }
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
           a->kind != SP_EVENT_BULK_WRITE && a->kind != SP_EVENT_BULK_READ;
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
static void log_a_run(program *p, sp_unseen_kind unseen)
{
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
        sp_event event = p->steps[t][s.done[t]++].event;
        const sp_event *twin = t < 2 && ready >> !t & 1 ? &p->steps[!t][s.done[!t]].event : NULL;
        if (twin && run_together(&event, twin) && pick(p, 0, 1)) {
            event.lanes |= twin->lanes;
            event.address[places[!t].lane] = twin->address[places[!t].lane];
            s.done[!t]++;
        }
        if (!is_hidden(&event, unseen))
            add(p->kernel, event);
    }
    CHECK(!memcmp(s.done, p->counts, sizeof s.done), "the program hangs");
}

static void run(sp_arena *arena)
{
    const sp_apart *apart = lay_apart(arena, LAYOUT, ROOMY);
    const int64_t *real = apart->real->offsets;
    CHECK(real[0] == real[1] && real[1] == real[2], "the buffers do not share their cells");
    uint64_t *seen = SP_NEW(arena, uint64_t, 1 << TABLE_BITS);
    int rounds = scaled(2000), faulty_count = 0;
    for (int round = 1; round <= rounds; round++) {
        bool faulty = false;
        for (int schedule = 0; schedule < 4; schedule++) {
            sp_arena *scratch = sp_arena_child(arena);
            program *p = SP_NEW(scratch, program, 1);
            p->seed = (uint64_t)round;
            p->alive = EVERYONE;
            /* A word could be a flag, which may leave a fault inconclusive. */
            p->width = schedule == 2 ? 4 : CELL_BYTES;
            p->kernel = start_kernel(scratch, apart, 64, 2);
            write_program(p);
            if (!schedule)
                faulty = can_go_wrong(p, (state){0}, seen, (uint64_t)round);
            p->seed += (uint64_t)schedule;
            log_a_run(p, schedule == 3 ? (sp_unseen_kind)(round % 4) : SEES_ALL);
            sp_traced_launch got = judge_kernel(p->kernel);
            bool may_doubt = schedule == 3 || (faulty && p->width == 4);
            CHECK(got.verdict == (faulty ? SP_TRACE_FAIL : SP_TRACE_PASS) ||
                      (may_doubt && got.verdict == SP_TRACE_INCONCLUSIVE),
                  "round %d, schedule %d: the verdict is %s", round, schedule,
                  sp_trace_verdict_name(got.verdict));
            sp_arena_free(scratch);
        }
        faulty_count += faulty;
    }
    CHECK(faulty_count > rounds / 4 && faulty_count < rounds * 3 / 4, "%d of %d are faulty",
          faulty_count, rounds);
}

CHECK_MAIN(run)
