/* The test of lifetimes on what random programs do not reach: doubts, bounds, crowded layouts and
 * limits. */
#include "lifetimes/match.h"
#include "trace_logs.h"

enum { A, B, M, WARPS = 2, THREADS = WARPS * SP_WARP_LANES, BYTES = 256 };

#define TWO_PHASES(more_of_a, more)                                                                \
    "{'phases': ['p', 'q'], 'buffers': ["                                                          \
    "{'name': 'a', 'type': 'int', 'count': 64, 'live': 'p'" more_of_a "},"                         \
    "{'name': 'b', 'type': 'int', 'count': 64, 'live': 'q'},"                                      \
    "{'name': 'm', 'type': 'uint64_t', 'count': 2}" more "]}"

static kernel *handover(sp_arena *arena)
{
    return start_kernel(arena, lay_apart(arena, TWO_PHASES("", ""), ROOMY), THREADS, 1);
}

/* A warp touches 128 bytes of a buffer. */
static void touch(kernel *k, sp_event_kind kind, int line, int warp, int buffer, int offset)
{
    add_access(k, (sp_event){kind, .site = line, .warp = warp, .bytes = 4},
               address_of(k, buffer, offset), 4);
}

static void add_range(kernel *k, sp_event event, int buffer, int offset)
{
    event.lanes = 1;
    event.mbarrier = event.kind == SP_EVENT_BULK_WRITE ? address_of(k, M, 0) : 0;
    add_access(k, event, address_of(k, buffer, offset), 0);
}

static void on_mbarrier(kernel *k, sp_event_kind kind, int warp, uint32_t count)
{
    add(k, (sp_event){kind, .warp = warp, .lanes = kind == SP_EVENT_MBARRIER_WAIT ? 0 : 1,
                      .count = count, .mbarrier = address_of(k, M, 0)});
}

static sp_traced_launch expect_at(int line, kernel *k, const char *wanted)
{
    sp_traced_launch got = judge_kernel(k);
    const char *summary = summary_of(k->arena, &got);
    CHECK(!strcmp(summary, wanted), "line %d: %s", line, summary);
    return got;
}
#define EXPECT(k, wanted) expect_at(__LINE__, k, wanted)

static const char DOUBTFUL[] = "inconclusive; unjudged a b";

static kernel *racing(sp_arena *arena)
{
    kernel *k = handover(arena);
    touch(k, SP_EVENT_LOAD, 1, 0, A, 0);
    touch(k, SP_EVENT_STORE, 2, 1, B, 0);
    return k;
}

static kernel *reading_late(sp_arena *arena)
{
    kernel *k = handover(arena);
    touch(k, SP_EVENT_STORE, 1, 0, A, 0);
    add_syncthreads(k, 0);
    touch(k, SP_EVENT_STORE, 2, 1, B, 0);
    add_syncthreads(k, 0);
    touch(k, SP_EVENT_LOAD, 3, 0, A, 0);
    return k;
}

/* What is unseen excuses only the faults that it could undo. */
static void test_unseen(sp_arena *arena)
{
    static const struct {
        sp_unseen_kind kind;
        bool excuses_race, excuses_stale_read, bars_pass;
    } kinds[] = {{SP_UNSEEN_BARRIER_ARRIVE, false, false, false},
                 {SP_UNSEEN_BULK_WAIT, false, false, false},
                 {SP_UNSEEN_FENCE, true, false, false},
                 {SP_UNSEEN_MBARRIER, true, false, false},
                 {SP_UNSEEN_TENSOR_LOAD, false, true, true},
                 {SP_UNSEEN_TENSOR_STORE, false, false, true},
                 {SP_UNSEEN_ACCESS, false, true, true},
                 {SP_UNSEEN_CODE, true, true, true}};
    for (int i = 0; i < SP_COUNT(kinds); i++) {
        kernel *all[] = {racing(arena), reading_late(arena), handover(arena)};
        for (int k = 0; k < SP_COUNT(all); k++)
            add_unseen(all[k], kinds[i].kind);
        EXPECT(all[0], kinds[i].excuses_race ? DOUBTFUL : "fail; wrong-lifetime a b 1 2");
        EXPECT(all[1], kinds[i].excuses_stale_read ? DOUBTFUL : "fail; wrong-lifetime a b 2 3");
        EXPECT(all[2], kinds[i].bars_pass ? DOUBTFUL : "pass");
    }
    kernel *k = handover(arena);
    k->cut = true;
    SAYS(EXPECT(k, DOUBTFUL).unseen.items[0], "log filled up");
    k = racing(arena);
    k->cut = true;
    EXPECT(k, "fail; wrong-lifetime a b 1 2");

    for (int unseen = 0; unseen < 2; unseen++) {
        k = handover(arena);
        add_range(k, (sp_event){SP_EVENT_BULK_READ, .site = 1, .bytes = BYTES}, A, 0);
        add_syncthreads(k, 0);
        touch(k, SP_EVENT_STORE, 2, 1, B, 0);
        if (unseen)
            add_unseen(k, SP_UNSEEN_BULK_WAIT);
        EXPECT(k, unseen ? DOUBTFUL : "fail; wrong-lifetime a b 1 2");
    }
}

/* Only the waiting half of a bar.arrive is in the log. What comes after it is no excuse. */
static void test_short_barrier(sp_arena *arena)
{
    for (int late = 0; late < 2; late++) {
        kernel *k = handover(arena);
        sp_event barrier = {SP_EVENT_BARRIER_ARRIVE, .warp = 1, .barrier = 2, .count = THREADS};
        add(k, barrier);
        if (!late) {
            touch(k, SP_EVENT_LOAD, 1, 0, A, 0);
            add(k, (sp_event){.kind = SP_EVENT_EXIT});
        }
        barrier.kind = SP_EVENT_BARRIER_LEAVE;
        add(k, barrier);
        if (late)
            touch(k, SP_EVENT_LOAD, 1, 0, A, 0);
        touch(k, SP_EVENT_STORE, 2, 1, B, 0);
        EXPECT(k, late ? "fail; wrong-lifetime a b 1 2" : DOUBTFUL);
    }
}

/* The load that sees the flag may be logged before the store. */
static void test_flag(sp_arena *arena)
{
    for (int load_first = 0; load_first < 2; load_first++) {
        kernel *k = handover(arena);
        touch(k, SP_EVENT_LOAD, 1, 0, A, 0);
        for (int i = 0; i < 2; i++) {
            bool load = i != load_first;
            add_access(k,
                       (sp_event){load ? SP_EVENT_LOAD : SP_EVENT_STORE, .warp = load, .bytes = 4},
                       address_of(k, M, 8), 0);
        }
        touch(k, SP_EVENT_STORE, 2, 1, B, 0);
        SAYS(EXPECT(k, DOUBTFUL).unjudged->reason, "flag in shared memory");
    }
}

static void start_bulk_load(kernel *k, int line, unsigned flags)
{
    on_mbarrier(k, SP_EVENT_MBARRIER_ARRIVE, 0, 1);
    add_range(k, (sp_event){SP_EVENT_BULK_WRITE, flags, line, .bytes = 16}, A, 0);
}

static kernel *with_mbarrier(sp_arena *arena)
{
    kernel *k = handover(arena);
    on_mbarrier(k, SP_EVENT_MBARRIER_INIT, 0, 1);
    add_syncthreads(k, 0);
    return k;
}

static void test_phases(sp_arena *arena)
{
    /* The mbarrier is armed again while a slow warp still waits for the first copy. */
    for (uint32_t parity_known = 0; parity_known < 2; parity_known++) {
        kernel *k = with_mbarrier(arena);
        start_bulk_load(k, 1, 0);
        on_mbarrier(k, SP_EVENT_MBARRIER_WAIT, 0, parity_known);
        on_mbarrier(k, SP_EVENT_MBARRIER_ARRIVE, 0, 1);
        on_mbarrier(k, SP_EVENT_MBARRIER_WAIT, 1, parity_known);
        add_syncthreads(k, 0);
        add_range(k, (sp_event){SP_EVENT_BULK_WRITE, .site = 2, .bytes = 16}, A, 0);
        on_mbarrier(k, SP_EVENT_MBARRIER_WAIT, 1, 2 * parity_known);
        touch(k, SP_EVENT_STORE, 3, 1, B, 0);
        EXPECT(k, "pass");
    }
    /* The second wait is for the first phase again. */
    kernel *k = with_mbarrier(arena);
    for (int line = 1; line <= 2; line++) {
        start_bulk_load(k, line, 0);
        on_mbarrier(k, SP_EVENT_MBARRIER_WAIT, 0, 1);
    }
    touch(k, SP_EVENT_STORE, 3, 0, B, 0);
    const sp_trace_finding *found = EXPECT(k, "fail; wrong-lifetime a b 2 3").findings;
    SAYS(found ? found->cure : "", "on its mbarrier");

    k = with_mbarrier(arena);
    add_unseen(k, SP_UNSEEN_MBARRIER);
    start_bulk_load(k, 1, 0);
    on_mbarrier(k, SP_EVENT_MBARRIER_WAIT, 1, 1);
    touch(k, SP_EVENT_STORE, 2, 1, B, 0);
    SAYS(EXPECT(k, DOUBTFUL).unjudged->reason, "the recorder's reason");
    /* A wait that is recorded is no excuse for what comes after it. */
    touch(k, SP_EVENT_LOAD, 3, 0, A, 0);
    EXPECT(k, "fail; wrong-lifetime a b 2 3");
}

/* On GPUs whose mbarriers are not recorded, a copy may have ended with no sign of it. */
static void test_unrecorded_waits(sp_arena *arena)
{
    static const sp_event_kind kinds[] = {SP_EVENT_COPY, SP_EVENT_BULK_WRITE, SP_EVENT_BULK_READ};
    for (int i = 0; i < SP_COUNT(kinds); i++) {
        kernel *k = handover(arena);
        add_unseen(k, SP_UNSEEN_MBARRIER);
        add_range(k, (sp_event){kinds[i], .site = 1, .bytes = 16}, A, 0);
        touch(k, SP_EVENT_STORE, 2, 1, B, 0);
        EXPECT(k, kinds[i] == SP_EVENT_BULK_READ ? "fail; wrong-lifetime a b 1 2" : DOUBTFUL);
    }
}

/* An mbarrier's own bytes are a buffer's, and are in use until its copies have landed. */
static void test_mbarrier_as_buffer(sp_arena *arena)
{
    const sp_apart *apart =
        lay_apart(arena,
                  "{'phases': ['p', 'q'], 'buffers': [{'name': 'a', 'type': 'int4', 'offset': 128},"
                  "{'name': 'b', 'type': 'int', 'count': 32, 'live': 'q', 'offset': 0},"
                  "{'name': 'm', 'type': 'uint64_t', 'live': 'p', 'offset': 0}]}",
                  ROOMY);
    for (int waits = 0; waits < 2; waits++) {
        kernel *k = start_kernel(arena, apart, THREADS, 1);
        on_mbarrier(k, SP_EVENT_MBARRIER_INIT, 0, 1);
        start_bulk_load(k, 1, 0);
        if (waits)
            on_mbarrier(k, SP_EVENT_MBARRIER_WAIT, 0, 1);
        add_syncthreads(k, 0);
        touch(k, SP_EVENT_STORE, 2, 1, B, 0);
        EXPECT(k, waits ? "pass" : "fail; wrong-lifetime b m 1 2");
    }
}

/* A copy of unknown size is sure of its first bytes, and may reach the end of its buffer. */
static void test_unknown_size(sp_arena *arena)
{
    for (int offset = 0; offset < BYTES; offset += BYTES / 2) {
        kernel *k = with_mbarrier(arena);
        start_bulk_load(k, 1, SP_UNKNOWN_SIZE);
        touch(k, SP_EVENT_STORE, 2, 1, B, offset);
        EXPECT(k, offset ? DOUBTFUL : "fail; wrong-lifetime a b 1 2");
    }
    /* A range that is too wide is not out of bounds. */
    kernel *k = handover(arena);
    add_range(k, (sp_event){SP_EVENT_MMA_READ, SP_WIDE_RANGE | SP_UNKNOWN_SIZE, .bytes = 4096}, A,
              0);
    SAYS(EXPECT(k, DOUBTFUL).unseen.items[0], "which bytes");
}

/* A copy gives a buffer new contents, but a reduction needs the old ones. */
static void test_reduction(sp_arena *arena)
{
    for (unsigned flags = 0; flags <= SP_REDUCES; flags += SP_REDUCES) {
        kernel *k = with_mbarrier(arena);
        touch(k, SP_EVENT_STORE, 1, 0, A, 0);
        add_syncthreads(k, 0);
        touch(k, SP_EVENT_STORE, 2, 1, B, 0);
        add_syncthreads(k, 0);
        start_bulk_load(k, 3, flags);
        EXPECT(k, flags ? "fail; wrong-lifetime a b 2 3" : "pass");
    }
}

/* One warp's wait for wgmma speaks for what the others read before they issued it. */
static void test_reads_before_a_wgmma(sp_arena *arena)
{
    for (int waits = 0; waits < 2; waits++) {
        kernel *k = handover(arena);
        k->launch.tells = SP_TELLS_ALL;
        touch(k, SP_EVENT_LOAD, 1, 1, A, 0);
        for (int warp = 0; warp < WARPS; warp++)
            add(k, (sp_event){SP_EVENT_MMA_COMMIT, .warp = warp});
        if (waits)
            add(k, (sp_event){.kind = SP_EVENT_MMA_WAIT});
        touch(k, SP_EVENT_STORE, 2, 0, B, 0);
        EXPECT(k, waits ? "pass" : "fail; wrong-lifetime a b 1 2");
    }
}

static void test_latent(sp_arena *arena)
{
    static const char *const layouts[] = {
        TWO_PHASES("", ", {'name': 'c', 'type': 'int', 'count': 256, 'live': 'q', "
                       "'conflicts': ['b']}"),
        TWO_PHASES(", 'conflicts': ['b']", "")};
    for (int forbidden = 0; forbidden < 2; forbidden++) {
        kernel *k = start_kernel(arena, lay_apart(arena, layouts[forbidden], ROOMY), THREADS, 1);
        touch(k, SP_EVENT_LOAD, 1, 0, A, 0);
        touch(k, SP_EVENT_STORE, 2, 1, B, BYTES / 2);
        EXPECT(k, forbidden ? "pass" : "pass; latent-lifetime a b 1 2");
    }
}

/* After a long loop, the search starts near the first suspicion, which here is a false one. */
static void test_long_loop(sp_arena *arena)
{
    for (int early_copy = 0; early_copy < 2; early_copy++) {
        kernel *k = handover(arena);
        add_access(k, (sp_event){SP_EVENT_COPY, .site = 1, .warp = 1, .bytes = 4},
                   address_of(k, early_copy ? A : M, 0), 0);
        for (int i = 0; i < 50000; i++)
            touch(k, SP_EVENT_LOAD, 2, 0, A, 0);
        touch(k, SP_EVENT_STORE, 3, 1, B, BYTES / 2);
        EXPECT(k, early_copy ? "pass; latent-lifetime a b 1 3" : "pass; latent-lifetime a b 2 3");
        touch(k, SP_EVENT_STORE, 4, 1, B, 0);
        EXPECT(k, early_copy ? "fail; wrong-lifetime a b 1 4" : "fail; wrong-lifetime a b 2 4");
    }
}

static void test_bounds(sp_arena *arena)
{
    kernel *k = handover(arena);
    touch(k, SP_EVENT_STORE, 1, 0, A, BYTES / 2 + 4);
    add_syncthreads(k, 0);
    touch(k, SP_EVENT_LOAD, 2, 0, B, -8);
    sp_traced_launch got = EXPECT(k, "fail; out-of-bounds a 1; out-of-bounds b 2");
    SAYS(got.findings[0].finding.message, "4 bytes past the end of 'a'");
    SAYS(got.findings[1].finding.message, "8 bytes before the start of 'b'");

    const sp_apart *apart = lay_apart(arena, TWO_PHASES(", 'overread': 8", ""), ROOMY);
    for (int past = 8; past <= 12; past += 4) {
        for (sp_event_kind kind = SP_EVENT_LOAD; kind <= SP_EVENT_STORE; kind++) {
            k = start_kernel(arena, apart, THREADS, 1);
            touch(k, kind, 1, 0, A, BYTES / 2 + past);
            EXPECT(k, past == 8 && kind == SP_EVENT_LOAD ? "pass" : "fail; out-of-bounds a 1");
        }
    }

    /* A short launch loses only red zone here, but the end of a buffer in the real plan. */
    apart = lay_apart(arena, "{'buffers': [{'name': 'a', 'type': 'int', 'count': 64}]}", ROOMY);
    for (int offset = 120; offset <= 124; offset += 4) {
        k = start_kernel(arena, apart, THREADS, 1);
        k->launch.dynamic_bytes -= 8;
        touch(k, SP_EVENT_STORE, 1, 0, A, offset);
        EXPECT(k, offset == 120 ? "pass" : "fail; out-of-bounds a 1");
    }
    /* One that is shorter still says nothing of the real one. */
    for (int missing = 128; missing <= 129; missing++) {
        k = start_kernel(arena, apart, THREADS, 1);
        k->launch.dynamic_bytes -= missing;
        touch(k, SP_EVENT_STORE, 1, 0, A, 0);
        EXPECT(k, missing == 128 ? "pass" : "inconclusive");
    }
}

static void test_crowded(sp_arena *arena)
{
    static const char layout[] = "{'phases': ['p', 'q', 'r'], 'buffers': ["
                                 "{'name': 'a', 'type': 'int', 'count': 64, 'live': 'p'},"
                                 "{'name': 'b', 'type': 'int', 'count': 64, 'live': 'q'},"
                                 "{'name': 'c', 'type': 'int', 'count': 64, 'live': 'r'}]}";
    kernel *k = start_kernel(arena, lay_apart(arena, layout, 2 * (int64_t)BYTES), THREADS, 1);
    touch(k, SP_EVENT_STORE, 1, 0, A, 0);
    SAYS(EXPECT(k, DOUBTFUL).unjudged->reason, "no room");
    touch(k, SP_EVENT_STORE, 2, 1, 2, 0);
    EXPECT(k, "fail; wrong-lifetime a b c 1 2; unjudged a b");

    k = start_kernel(
        arena,
        lay_apart(arena, TWO_PHASES("", ", {'name': 'c', 'type': 'int', 'alias': {'of': 'a'}}"),
                  ROOMY),
        THREADS, 1);
    EXPECT(k, "pass; unjudged a c");
    touch(k, SP_EVENT_LOAD, 1, 0, A, 0);
    touch(k, SP_EVENT_STORE, 2, 1, B, 0);
    EXPECT(k, "fail; wrong-lifetime a b c 1 2; unjudged a c");
}

static sp_match_kind match_of(kernel *k, bool by_size)
{
    return sp_match_launch(survey_kernel(k), &k->apart, 1, by_size).kind;
}

static void test_marks(sp_arena *arena)
{
    kernel *k = handover(arena);
    sp_mark mark = sp_mark_of(k->apart);
    CHECK_EQUAL(match_of(k, false), SP_NO_MARK);
    CHECK_EQUAL(match_of(k, true), SP_MATCHED);
    add_mark(k, (sp_mark){mark.layout + 1, mark.offsets}, ARENA_BASE);
    CHECK_EQUAL(match_of(k, true), SP_OTHER_LAYOUT);
    add_mark(k, (sp_mark){mark.layout, mark.offsets + 2}, ARENA_BASE);
    CHECK_EQUAL(match_of(k, false), SP_OTHER_SIZES);
    add_mark(k, mark, ARENA_BASE);
    CHECK_EQUAL(match_of(k, false), SP_SEVERAL_ARENAS);

    k = handover(arena);
    add_mark(k, (sp_mark){mark.layout + 1, mark.offsets}, ARENA_BASE);
    add_mark(k, (sp_mark){mark.layout, 0}, ARENA_BASE + 32);
    CHECK_EQUAL(sp_match_launch(survey_kernel(k), &k->apart, 1, false).base, ARENA_BASE + 32);
    k->launch.dynamic_bytes += 4;
    CHECK_EQUAL(match_of(k, false), SP_OTHER_SIZES);
    k->launch.dynamic_bytes -= 4;
    add_mark(k, mark, ARENA_BASE + 32);
    CHECK_EQUAL(match_of(k, false), SP_MATCHED);

    /* With no red zone the mark reads a buffer, and that is still no access. */
    k = start_kernel(arena, lay_apart(arena, TWO_PHASES("", ""), 2 * BYTES + 16), THREADS, 1);
    CHECK(k->apart->all_apart && !k->apart->red_zone, "there is a red zone");
    touch(k, SP_EVENT_STORE, 2, 1, B, 0);
    add_mark(k, sp_mark_of(k->apart), ARENA_BASE);
    CHECK_EQUAL(EXPECT(k, "pass").touched_bytes, 128);
    add_access(k, (sp_event){SP_EVENT_LOAD, .site = 3, .bytes = 1}, ARENA_BASE, 0);
    CHECK_EQUAL(EXPECT(k, "fail; wrong-lifetime a b 2 3").touched_bytes, 129);
}

static void test_wavefronts(sp_arena *arena)
{
    static const struct {
        sp_event_kind kind;
        uint32_t lanes, bytes, stride;
        int wavefronts, ideal;
    } cases[] = {{SP_EVENT_LOAD, 0, 4, 4, 1, 1},
                 {SP_EVENT_LOAD, 0, 4, 128, 32, 1},
                 {SP_EVENT_STORE, 0x01010101, 4, 128, 4, 1},
                 {SP_EVENT_LOAD, 0, 12, 16, 4, 4},
                 {SP_EVENT_COPY, 0, 16, 32, 8, 4},
                 {SP_EVENT_MATRIX_LOAD, 0xff, 16, 128, 8, 1},
                 {SP_EVENT_MATRIX_LOAD, 0, 16, 144, 4, 4}};
    const sp_apart *apart =
        lay_apart(arena, "{'buffers': [{'name': 'a', 'type': 'int4', 'count': 512}]}", ROOMY);
    for (int i = 0; i < SP_COUNT(cases); i++) {
        kernel *k = start_kernel(arena, apart, THREADS, 1);
        add_access(k, (sp_event){cases[i].kind, .lanes = cases[i].lanes, .bytes = cases[i].bytes},
                   address_of(k, A, 0), cases[i].stride);
        sp_traced_launch got = EXPECT(k, "pass");
        CHECK_EQUAL(got.worst_wavefronts, cases[i].wavefronts);
        CHECK_EQUAL(got.conflict_count ? got.conflicts->excess : 0,
                    cases[i].wavefronts - cases[i].ideal);
    }
}

static void test_limits(sp_arena *arena)
{
    for (int over = 0; over < 2; over++) {
        kernel *k = handover(arena);
        k->launch.dynamic_bytes = SP_MAX_TRACED_WINDOW - ARENA_BASE + over;
        EXPECT(k, over ? DOUBTFUL : "pass");
        k = handover(arena);
        k->launch.dynamic_bytes = ROOMY;
        for (int i = 0; i < SP_MAX_MBARRIERS + over; i++)
            add(k, (sp_event){SP_EVENT_MBARRIER_INIT, .lanes = 1, .count = 1,
                              .mbarrier = 4096 + 8 * (uint32_t)i});
        EXPECT(k, over ? DOUBTFUL : "pass");
    }
    /* Each thread of 16 large blocks comes to have a clock of its own, of some KiB. */
    sp_arena *scratch = sp_arena_child(arena);
    kernel *k = start_kernel(scratch, handover(arena)->apart, 1024, SP_MAX_CLUSTER_BLOCKS);
    touch(k, SP_EVENT_COPY, 1, 0, A, 0);
    for (int i = 0; i < 13700; i++) {
        sp_event event = {SP_EVENT_WARP_ARRIVE, .block = i / 1024, .warp = i / 32 % 32};
        event.lanes = event.count = 1U << i % 32;
        add(k, event);
        event.kind = SP_EVENT_WARP_LEAVE;
        add(k, event);
        if (i == 2000)
            EXPECT(k, "pass");
    }
    SAYS(EXPECT(k, DOUBTFUL).unseen.items[0], "160 MiB");
    sp_arena_free(scratch);
}

static void run(sp_arena *arena)
{
    test_unseen(arena);
    test_short_barrier(arena);
    test_flag(arena);
    test_phases(arena);
    test_unrecorded_waits(arena);
    test_mbarrier_as_buffer(arena);
    test_unknown_size(arena);
    test_reduction(arena);
    test_reads_before_a_wgmma(arena);
    test_latent(arena);
    test_long_loop(arena);
    test_bounds(arena);
    test_crowded(arena);
    test_marks(arena);
    test_wavefronts(arena);
    test_limits(arena);
}

CHECK_MAIN(run)
