/* A random program has four threads in two blocks, and every kind of synchronisation. Each wait is
 * only a list of steps that must have run before it, so nothing of the judge's clocks, rounds or
 * phases is repeated here. */
#ifndef SP_TESTS_RANDOM_PROGRAMS_H
#define SP_TESTS_RANDOM_PROGRAMS_H

#include "trace_logs.h"

enum {
    THREADS = 4,
    BUFFERS = 3,
    CELLS = 2,
    CELL_BYTES = 16,
    MAX_STEPS = 62,
    MAX_COPIES = 5,
    MBARRIERS = BUFFERS, /* the buffer that holds them */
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
    int line, value;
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
    int line, buffer, barriers, mbarriers, flags;
    bool for_races; /* it keeps to one buffer, and has flags */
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

static inline int pick(program *p, int low, int high)
{
    return (int)random_in(&p->seed, low, high);
}

static inline int pick_thread(program *p, unsigned among)
{
    for (;;) {
        int t = pick(p, 0, THREADS - 1);
        if (among >> t & 1)
            return t;
    }
}

static inline step *append(program *p, int t, sp_event event)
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
static inline step waiting_for(const program *p, unsigned threads)
{
    step wait = {0};
    EACH_THREAD(t, threads)
    wait.after[t] = p->counts[t];
    return wait;
}

static inline void append_wait(program *p, int t, sp_event event, const step *wait)
{
    step *added = append(p, t, event);
    memcpy(added->after, wait->after, sizeof added->after);
    added->after_copies = wait->after_copies;
}

static inline step *append_access(program *p, int t, sp_event event)
{
    sp_event_kind kind = event.kind;
    bool reads = kind == SP_EVENT_LOAD || kind == SP_EVENT_BULK_READ || kind == SP_EVENT_MMA_READ;
    access touch = {reads || kind == SP_EVENT_ATOMIC,
                    !reads,
                    p->buffer,
                    pick(p, 0, CELLS - 1),
                    p->line,
                    pick(p, 0, 1)};
    event.bytes = kind <= SP_EVENT_ATOMIC ? p->width : CELL_BYTES;
    event.address[places[t].lane] =
        address_of(p->kernel, touch.buffer, CELL_BYTES * (int64_t)touch.cell);
    step *added = append(p, t, event);
    added->access = touch;
    if (kind > SP_EVENT_ATOMIC)
        p->copies[added->copy = p->copy_count++] = touch;
    return added;
}

static inline void add_group_step(program *p, int t)
{
    static const sp_event_kind starts[] = {0, SP_EVENT_COPY, SP_EVENT_BULK_READ, SP_EVENT_MMA_READ};
    /* wgmma is for a warpgroup, which only a thread that is alone in its block can stand for. */
    int ending = pick(p, 1, t < 3 ? 2 : 3);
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
static inline void add_barrier(program *p, sp_event event, unsigned serves, unsigned waiters)
{
    EACH_THREAD(t, serves & p->alive)
    append(p, t, event)->event.flags = waiters >> t & 1 ? 0 : SP_NO_WAIT;
    step wait = waiting_for(p, serves);
    event.kind++;
    EACH_THREAD(t, waiters & p->alive)
    append_wait(p, t, event, &wait);
}

static inline void add_half_of_cluster_barrier(program *p)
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

static inline void add_cluster_sync(program *p)
{
    for (int halves = p->in_cluster_barrier ? 3 : 2; halves > 0; halves--)
        add_half_of_cluster_barrier(p);
    p->reusable = p->mbarriers > 0;
}

static inline void add_mbarrier_phase(program *p)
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
        uint32_t count = (uint32_t)pick(p, 1, (int)left), for_copies = 0;
        /* The copies' arrival publishes nothing else, which no interleaving can show. So the thread
         * arrives too. */
        if (pick(p, 0, 3) == 0) {
            for_copies = count > 1;
            append(p, t,
                   (sp_event){SP_EVENT_COPY_ARRIVE, .count = for_copies, .mbarrier = p->mbarrier});
            wait.after_copies |= p->copied[t];
        }
        append(p, t,
               (sp_event){SP_EVENT_MBARRIER_ARRIVE, .count = count - for_copies,
                          .mbarrier = p->mbarrier});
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

/* One thread sets a flag and another sees it, each with a fence or with an access that needs none.
 */
static inline void add_flag(program *p, int from)
{
    int to = pick_thread(p, p->alive);
    uint32_t address = address_of(p->kernel, MBARRIERS, 256 + 4 * (int64_t)p->flags++);
    bool fence_before = pick(p, 0, 1), fence_after = pick(p, 0, 1);
    if (fence_before)
        append(p, from, (sp_event){SP_EVENT_FENCE, .flags = SP_RELEASES});
    sp_event set = {pick(p, 0, 1) ? SP_EVENT_STORE : SP_EVENT_ATOMIC,
                    SP_STRONG | (fence_before ? 0 : SP_RELEASES), .bytes = 4};
    sp_event get = {SP_EVENT_LOAD, SP_STRONG | SP_POLLS | (fence_after ? 0 : SP_ACQUIRES),
                    .bytes = 4};
    set.address[places[from].lane] = get.address[places[to].lane] = address;
    append(p, from, set);
    step wait = waiting_for(p, 1U << from);
    append_wait(p, to, get, &wait);
    if (fence_after)
        append(p, to, (sp_event){SP_EVENT_FENCE, .flags = SP_ACQUIRES});
}

static inline void add_synchronisation(program *p, int t)
{
    uint32_t both_lanes = 1U << places[0].lane | 1U << places[1].lane;
    bool both_warps = p->alive & FIRST_WARP && p->alive & 4;
    switch (pick(p, 0, p->for_races ? 11 : 9)) {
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
    case 10:
    case 11:
        add_flag(p, t);
        break;
    default:
        add_mbarrier_phase(p);
    }
}

/* The program works on one buffer at a time, and mostly synchronises before it turns to another. */
static inline void write_program(program *p)
{
    for (int turns = pick(p, 2, 4); turns > 0; turns--) {
        p->buffer = p->for_races ? 0 : (p->buffer + pick(p, 1, 2)) % BUFFERS;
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

#endif
