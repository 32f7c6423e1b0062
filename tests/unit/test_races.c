/* The rules of races that random programs do not reach: classes of access, warps, doubts, proxy
 * fences, clusters and tensor memory. */
#include "trace_logs.h"

enum { THREADS = 128, DATA = ARENA_BASE, FLAG = ARENA_BASE + 2048, MBARRIER = ARENA_BASE + 3072 };

static kernel *in_blocks(sp_arena *arena, int blocks)
{
    kernel *k = start_kernel(
        arena,
        lay_apart(arena, "{'buffers': [{'name': 'a', 'type': 'int', 'count': 1024}]}", ROOMY),
        THREADS, blocks);
    k->launch.tells = SP_TELLS_ALL;
    return k;
}

static kernel *block(sp_arena *arena)
{
    return in_blocks(arena, 1);
}

static sp_traced_launch expect_at(int line, kernel *k, const char *wanted)
{
    sp_traced_launch got = sp_judge_result(k->arena, stream_kernel(k), NULL);
    const char *summary = summary_of(k->arena, &got);
    CHECK(!strcmp(summary, wanted), "line %d: %s", line, summary);
    return got;
}
#define EXPECT(k, wanted) expect_at(__LINE__, k, wanted)

/* Lane n touches word n from `first`. */
static void words(kernel *k, sp_event event, uint32_t first)
{
    event.bytes = 4;
    add_access(k, event, first, 4);
}

/* Lane 0 touches one word, or the event's bytes. */
static void one(kernel *k, sp_event event, uint32_t address)
{
    event.lanes = 1;
    event.bytes = event.bytes ? event.bytes : 4;
    add_access(k, event, address, 0);
}

static void on_mbarrier(kernel *k, sp_event event)
{
    event.lanes = event.lanes ? event.lanes : 1;
    event.mbarrier = event.mbarrier ? event.mbarrier : MBARRIER;
    add(k, event);
}

static kernel *with_mbarrier(sp_arena *arena)
{
    kernel *k = block(arena);
    on_mbarrier(k, (sp_event){SP_EVENT_MBARRIER_INIT, .count = 1});
    add_syncthreads(k, 0);
    return k;
}

static void test_within_a_warp(sp_arena *arena)
{
    static const struct {
        unsigned flags, between_flags, tells;
        sp_event_kind between;
        const char *wanted;
    } cases[] = {
        {0, 0, SP_TELLS_ALL, SP_EVENT_COPY_COMMIT, "fail; race 1 2"},
        {SP_VOLATILE, 0, SP_TELLS_ALL, SP_EVENT_COPY_COMMIT, "pass; warp-race 1 2"},
        {0, 0, SP_TELLS_ALL, SP_EVENT_LANES_MEET, "pass; warp-race 1 2"},
        {0, 0, SP_TELLS_ALL & ~SP_TELLS_VOLATILE, SP_EVENT_COPY_COMMIT, "pass; warp-race 1 2"},
        {0, SP_MAY_NOT_HAVE_RUN, SP_TELLS_ALL & ~SP_TELLS_VALUES, SP_EVENT_LANES_MEET,
         "inconclusive; race? 1 2"}};
    for (int i = 0; i < SP_COUNT(cases); i++) {
        kernel *k = block(arena);
        k->launch.tells = cases[i].tells;
        words(k, (sp_event){SP_EVENT_STORE, cases[i].flags, .site = 1}, DATA);
        add(k, (sp_event){cases[i].between, .flags = cases[i].between_flags});
        words(k, (sp_event){SP_EVENT_LOAD, cases[i].flags, .site = 2}, DATA + 4);
        SAYS(EXPECT(k, cases[i].wanted).findings->cure, "__syncwarp()");
    }
    /* ldmatrix does not order its warp. */
    kernel *k = block(arena);
    words(k, (sp_event){SP_EVENT_STORE, .site = 1}, DATA);
    add_access(k, (sp_event){SP_EVENT_MATRIX_LOAD, .site = 2, .lanes = 0xff, .bytes = 16}, DATA,
               16);
    EXPECT(k, "pass; warp-race 1 2");
}

static void test_values(sp_arena *arena)
{
    static const struct {
        uint32_t unchanged;
        unsigned flags;
        const char *wanted;
    } cases[] = {
        {1, 0, "pass"}, {0, 0, "fail; race 1 2"}, {0, SP_UNKNOWN_VALUE, "inconclusive; race? 1 2"}};
    for (int i = 0; i < SP_COUNT(cases); i++) {
        kernel *k = block(arena);
        one(k, (sp_event){SP_EVENT_STORE, .site = 1}, DATA);
        one(k,
            (sp_event){SP_EVENT_STORE, cases[i].flags, 2, .warp = 1,
                       .unchanged = {cases[i].unchanged}},
            DATA);
        EXPECT(k, cases[i].wanted);
    }
    /* A write of the same value still races with what came before the first. */
    for (sp_event_kind before = SP_EVENT_LOAD; before <= SP_EVENT_STORE; before++) {
        kernel *k = block(arena);
        one(k, (sp_event){before, .site = 1}, DATA);
        for (int trip = 0; trip < 20; trip++)
            one(k, (sp_event){SP_EVENT_STORE, .site = 2, .unchanged = {trip > 0}}, DATA);
        one(k, (sp_event){SP_EVENT_STORE, .site = 3, .warp = 1, .unchanged = {1}}, DATA);
        EXPECT(k, "fail; race 1 3");
    }
}

static void test_made_up(sp_arena *arena)
{
    for (unsigned flags = 0; flags <= SP_MADE_UP_PATH; flags += SP_MADE_UP_ADDRESS) {
        kernel *k = block(arena);
        k->launch.simulated =
            &(sp_simulated){.made_up = &(sp_made_up_argument){2, "96"}, .made_up_count = 1};
        words(k, (sp_event){SP_EVENT_STORE, flags, 1, .made_up_arguments = 1 << 2}, DATA);
        words(k, (sp_event){SP_EVENT_LOAD, .site = 2, .warp = 1}, DATA);
        const sp_trace_finding *found =
            EXPECT(k, flags ? "inconclusive; race? 1 2" : "fail; race 1 2").findings;
        SAYS(found->finding.message, "2 is 96");
        SAYS(found->cure, flags ? "--arg 2=N" : "__syncthreads()");
    }
}

/* One warp writes a value and sets a flag. Another sees the flag, and reads the value. */
static void pass_by_flag(kernel *k, unsigned sets, unsigned gets, bool fences)
{
    one(k, (sp_event){SP_EVENT_STORE, .site = 1}, DATA);
    if (fences)
        add(k, (sp_event){SP_EVENT_FENCE, SP_RELEASES | SP_ACQUIRES, .lanes = 1});
    one(k, (sp_event){SP_EVENT_STORE, sets, .site = 2}, FLAG);
    one(k, (sp_event){SP_EVENT_LOAD, gets, 3, .warp = 1}, FLAG);
    if (fences)
        add(k, (sp_event){SP_EVENT_FENCE, SP_RELEASES | SP_ACQUIRES, .warp = 1, .lanes = 1});
    one(k, (sp_event){SP_EVENT_LOAD, .site = 4, .warp = 1}, DATA);
}

static void test_flags(sp_arena *arena)
{
    for (int fences = 0; fences < 2; fences++) {
        for (unsigned class = SP_STRONG; class <= SP_VOLATILE; class *= 2) {
            kernel *k = block(arena);
            pass_by_flag(k, class, class | SP_POLLS, fences);
            one(k, (sp_event){SP_EVENT_STORE, .site = 5, .warp = 1}, FLAG);
            EXPECT(k, fences ? "pass" : "fail; race 1 4");
        }
    }
    kernel *k = block(arena);
    k->launch.tells = SP_TELLS_VALUES | SP_TELLS_FLAGS;
    pass_by_flag(k, SP_MAY_BE_STRONG, SP_MAY_BE_STRONG, true);
    EXPECT(k, "inconclusive; race? 2 3; race? 1 4");

    /* An atomic of a block's scope is none to another block. */
    for (sp_memory_scope scope = SP_SCOPE_CLUSTER; scope <= SP_SCOPE_BLOCK; scope++) {
        k = in_blocks(arena, 2);
        add(k, (sp_event){SP_EVENT_CLUSTER_LEAVE, .block = 1});
        one(k, (sp_event){SP_EVENT_ATOMIC, SP_STRONG, 1, .scope = scope}, DATA);
        one(k, (sp_event){SP_EVENT_ATOMIC, SP_STRONG, 2, .block = 1}, DATA);
        EXPECT(k, scope == SP_SCOPE_BLOCK ? "fail; race 1 2" : "pass");
    }
}

/* The end of a copy publishes that copy, and nothing that its thread did before. */
static void test_what_a_copy_publishes(sp_arena *arena)
{
    kernel *k = with_mbarrier(arena);
    one(k, (sp_event){SP_EVENT_STORE, .site = 1}, FLAG);
    one(k, (sp_event){SP_EVENT_COPY, .site = 2}, DATA);
    on_mbarrier(k, (sp_event){SP_EVENT_COPY_ARRIVE, .count = 1});
    on_mbarrier(k, (sp_event){SP_EVENT_MBARRIER_WAIT, .warp = 1, .count = 1});
    one(k, (sp_event){SP_EVENT_LOAD, .site = 3, .warp = 1}, DATA);
    EXPECT(k, "pass");
    one(k, (sp_event){SP_EVENT_LOAD, .site = 4, .warp = 1}, FLAG);
    EXPECT(k, "fail; race 1 4");

    k = block(arena);
    one(k, (sp_event){SP_EVENT_COPY, .site = 1}, DATA);
    one(k, (sp_event){SP_EVENT_LOAD, .site = 2}, DATA);
    SAYS(EXPECT(k, "fail; race 1 2").findings->cure, "cp.async.wait_group");
}

static void test_proxy_fences(sp_arena *arena)
{
    enum { NONE, BY_WRITER, BY_ISSUER, TOO_SOON, BY_ANOTHER, PLACES };
    for (int fence = NONE; fence < PLACES; fence++) {
        for (sp_event_kind first = SP_EVENT_LOAD; first <= SP_EVENT_STORE; first++) {
            kernel *k = with_mbarrier(arena);
            if (fence == TOO_SOON)
                add(k, (sp_event){SP_EVENT_PROXY_FENCE, .warp = 1});
            words(k, (sp_event){first, .site = 1, .warp = 1}, DATA);
            if (fence == BY_WRITER || fence == BY_ANOTHER)
                add(k, (sp_event){SP_EVENT_PROXY_FENCE, .warp = fence == BY_WRITER ? 1 : 2});
            add_syncthreads(k, 0);
            add_syncthreads(k, 0);
            if (fence == BY_ISSUER)
                add(k, (sp_event){SP_EVENT_PROXY_FENCE, .lanes = 1});
            one(k, (sp_event){SP_EVENT_BULK_WRITE, .site = 2, .bytes = 1024, .mbarrier = MBARRIER},
                DATA);
            bool fenced = fence == BY_WRITER || fence == BY_ISSUER,
                 stores = first == SP_EVENT_STORE;
            EXPECT(k, fenced   ? "pass"
                      : stores ? "fail; missing-fence 1 2"
                               : "pass; missing-fence 1 2");
            k->launch.tells &= ~(unsigned)SP_TELLS_PROXY_FENCES;
            if (fence == NONE)
                EXPECT(k, stores ? "inconclusive; missing-fence? 1 2" : "pass");
        }
    }
}

static void add_cluster_barrier(kernel *k, unsigned flags)
{
    for (sp_event_kind kind = SP_EVENT_CLUSTER_ARRIVE; kind <= SP_EVENT_CLUSTER_LEAVE; kind++) {
        for (int warp = 0; warp < 2 * THREADS / SP_WARP_LANES; warp++)
            add(k, (sp_event){kind, flags, .block = warp % 2, .warp = warp / 2});
    }
}

static void test_peers(sp_arena *arena)
{
    static const char *const wanted[] = {"fail; early-exit 1 9; early-exit 1",
                                         "fail; early-exit 1 9", "fail; early-exit 1", "pass"};
    for (int barriers = 0; barriers < 8; barriers++) {
        kernel *k = in_blocks(arena, 2);
        if (barriers & 1)
            add_cluster_barrier(k, barriers & 4 ? SP_RELAXED : 0);
        words(k, (sp_event){SP_EVENT_LOAD, .site = 1, .block = 1}, DATA);
        if (barriers & 2)
            add_cluster_barrier(k, barriers & 4 ? SP_RELAXED : 0);
        for (int warp = 0; warp < THREADS / SP_WARP_LANES; warp++)
            add(k, (sp_event){SP_EVENT_EXIT, .site = 9, .warp = warp});
        EXPECT(k, wanted[barriers % 4]);
    }
}

static void test_mbarriers(sp_arena *arena)
{
    kernel *k = block(arena);
    on_mbarrier(k, (sp_event){SP_EVENT_MBARRIER_INIT, .site = 1, .count = 1});
    on_mbarrier(k, (sp_event){SP_EVENT_MBARRIER_ARRIVE, .site = 2, .warp = 1, .count = 1});
    EXPECT(k, "fail; bad-mbarrier 1 2");

    for (int holds_back = 0; holds_back < 2; holds_back++) {
        k = with_mbarrier(arena);
        for (uint32_t phase = 1; phase <= 2; phase++) {
            on_mbarrier(
                k, (sp_event){SP_EVENT_MBARRIER_ARRIVE, .site = 1, .count = 1, .phase = phase});
            on_mbarrier(
                k, (sp_event){SP_EVENT_MBARRIER_WAIT, .site = 2, .warp = 1, .phase = phase + 1});
            if (holds_back)
                add_syncthreads(k, 0);
        }
        EXPECT(k, holds_back ? "pass" : "pass; hang 2 1");
    }
}

/* A producer that has waited for a stage is heard of through the copy that it then starts. */
static void test_a_copy_follows_a_wait(sp_arena *arena)
{
    enum { FULL = MBARRIER + 8 };
    for (int copies_after = 0; copies_after < 2; copies_after++) {
        kernel *k = block(arena);
        on_mbarrier(k, (sp_event){SP_EVENT_MBARRIER_INIT, .count = 1});
        on_mbarrier(k, (sp_event){SP_EVENT_MBARRIER_INIT, .count = 1, .mbarrier = FULL});
        add_syncthreads(k, 0);
        for (int step = 0; step < 2; step++) {
            if (step == copies_after)
                one(k,
                    (sp_event){SP_EVENT_BULK_WRITE, .warp = 1, .bytes = 16, .mbarrier = FULL,
                               .phase = 1},
                    DATA);
            else
                on_mbarrier(k,
                            (sp_event){SP_EVENT_MBARRIER_WAIT, .site = 2, .warp = 1, .phase = 1});
        }
        on_mbarrier(k,
                    (sp_event){SP_EVENT_MBARRIER_ARRIVE, .count = 1, .mbarrier = FULL, .phase = 1});
        on_mbarrier(k, (sp_event){SP_EVENT_MBARRIER_WAIT, .mbarrier = FULL, .phase = 2});
        on_mbarrier(k, (sp_event){SP_EVENT_MBARRIER_ARRIVE, .site = 1, .count = 1, .phase = 1});
        on_mbarrier(k, (sp_event){SP_EVENT_MBARRIER_WAIT, .phase = 2});
        EXPECT(k, copies_after ? "pass" : "pass; hang 2 1");
    }
}

/* One warp's wait for a wgmma frees what the others read before it, and nothing else. */
static void test_reads_before_wgmma(sp_arena *arena)
{
    enum { READS_BEFORE, READS_AFTER, WRITES_BEFORE, CASES };
    for (int which = READS_BEFORE; which < CASES; which++) {
        kernel *k = block(arena);
        sp_event other = {which == WRITES_BEFORE ? SP_EVENT_STORE : SP_EVENT_LOAD, .site = 1,
                          .warp = 1};
        if (which != READS_AFTER)
            words(k, other, DATA);
        for (int warp = 0; warp < THREADS / SP_WARP_LANES; warp++)
            add(k, (sp_event){SP_EVENT_MMA_COMMIT, .warp = warp});
        if (which == READS_AFTER)
            words(k, other, DATA);
        add(k, (sp_event){.kind = SP_EVENT_MMA_WAIT});
        words(k, (sp_event){SP_EVENT_STORE, .site = 2}, DATA);
        EXPECT(k, which == READS_BEFORE ? "pass" : "fail; race 1 2");
    }
}

/* Triton loads a tile over the word that tcgen05.alloc wrote, with no proxy fence. */
static void test_allocation(sp_arena *arena)
{
    for (unsigned flags = 0; flags <= SP_ALLOCATION; flags += SP_ALLOCATION) {
        kernel *k = with_mbarrier(arena);
        one(k, (sp_event){SP_EVENT_STORE, flags, .site = 1}, DATA);
        one(k, (sp_event){SP_EVENT_BULK_WRITE, .site = 2, .bytes = 16, .mbarrier = MBARRIER}, DATA);
        EXPECT(k, flags ? "pass; missing-fence 1 2" : "fail; missing-fence 1 2");
    }
}

static void in_tensor_memory(kernel *k, sp_event_kind kind, int line, int warp)
{
    one(k, (sp_event){kind, SP_IN_TENSOR_MEMORY, line, .warp = warp, .bytes = 32}, 64);
}

static void test_tensor_memory(sp_arena *arena)
{
    enum { SOUND, NO_COMMIT_WAIT, NO_LOAD_WAIT, NO_BARRIER, FAULTS };
    static const char *const wanted[] = {"pass", "fail; race 1 2", "pass; race 2 3",
                                         "fail; race 2 3"};
    for (int fault = SOUND; fault < FAULTS; fault++) {
        kernel *k = with_mbarrier(arena);
        for (int step = 0; step < 2; step++)
            in_tensor_memory(k, SP_EVENT_TENSOR_MMA_WRITE, 1, 0);
        on_mbarrier(k, (sp_event){SP_EVENT_TENSOR_COMMIT, .count = 1});
        if (fault != NO_COMMIT_WAIT)
            on_mbarrier(k, (sp_event){SP_EVENT_MBARRIER_WAIT, .warp = 1, .lanes = SP_ALL_LANES,
                                      .count = 1});
        in_tensor_memory(k, SP_EVENT_TENSOR_LOAD, 2, 1);
        if (fault != NO_LOAD_WAIT)
            add(k, (sp_event){SP_EVENT_TENSOR_LOAD_WAIT, .warp = 1});
        if (fault != NO_BARRIER)
            add_syncthreads(k, 0);
        in_tensor_memory(k, SP_EVENT_TENSOR_MMA_WRITE, 3, 0);
        const sp_trace_finding *found = EXPECT(k, wanted[fault]).findings;
        if (found)
            SAYS(found->finding.message, "tensor memory (column 64)");
    }
}

/* More reads than can be postponed: the first must still be there when a write comes. */
static void test_many_reads(sp_arena *arena)
{
    for (uint32_t places = 2; places <= 500; places += 498) {
        kernel *k = block(arena);
        words(k, (sp_event){SP_EVENT_LOAD, .site = 1}, DATA);
        for (uint32_t i = 0; i < 40000; i++)
            words(k, (sp_event){SP_EVENT_LOAD, .site = 10 + (int)(i / places % 40)},
                  DATA + 128 + i % places * 4);
        words(k, (sp_event){SP_EVENT_STORE, .site = 2, .warp = 1}, DATA);
        EXPECT(k, "fail; race 1 2");
    }
}

static void test_what_was_not_judged(sp_arena *arena)
{
    kernel *k = block(arena);
    k->launch.simulated = &(sp_simulated){.unrun = &(int){1}, .unrun_count = 1};
    SAYS(EXPECT(k, "inconclusive").unseen.items[0], "none of its accesses");
    words(k, (sp_event){SP_EVENT_STORE, .site = 1}, DATA);
    CHECK_EQUAL(EXPECT(k, "pass").unsupported.count, 0);

    /* A read that races may find nothing written, and that is the same fault. */
    sp_fault unwritten = {
        SP_UNWRITTEN_READ, SP_ERROR, .message = "m", .cure = "c", .accesses = {{"load", .site = 2}},
        .access_count = 1};
    k->launch.faults = &unwritten;
    k->launch.fault_count = 1;
    EXPECT(k, "fail; unwritten-read 2");
    words(k, (sp_event){SP_EVENT_LOAD, .site = 2, .warp = 1}, DATA);
    EXPECT(k, "fail; race 1 2");
    k->launch.fault_count = 0;
    add_unseen(k, SP_UNSEEN_ORDERING);
    EXPECT(k, "inconclusive; race? 1 2");
}

static void run(sp_arena *arena)
{
    test_within_a_warp(arena);
    test_values(arena);
    test_made_up(arena);
    test_flags(arena);
    test_what_a_copy_publishes(arena);
    test_proxy_fences(arena);
    test_peers(arena);
    test_mbarriers(arena);
    test_a_copy_follows_a_wait(arena);
    test_allocation(arena);
    test_reads_before_wgmma(arena);
    test_tensor_memory(arena);
    test_many_reads(arena);
    test_what_was_not_judged(arena);
}

CHECK_MAIN(run)
