/* How launches end, what their events say, and that no code gets past the simulator's limits. */
#include "sim_runs.h"

static sim_case *launch(sp_arena *arena, sim_case wanted)
{
    sim_case *c = sp_copy(arena, &wanted, 1, sizeof wanted);
    c->threads = c->threads ? c->threads : 64;
    sim_run(arena, c);
    return c;
}

static void stops(sp_arena *arena, const char *functions, const char *body, const char *words)
{
    const sim_case *c = launch(arena, (sim_case){functions, body, .budget = 200000});
    CHECK(c->launch && c->launch->unseen_count == 1 && !c->launch->simulated->complete, "%s", body);
    CHECK(strstr(c->launch->unseen->reason, words), "%s", c->launch->unseen->reason);
    CHECK(c->launch->simulated->instructions <= 210000, "%s", body);
}

static void refuses(sp_arena *arena, const char *body, const char *words)
{
    const sim_case *c = launch(arena, (sim_case){.body = body});
    CHECK(!c->launch && !c->clusters, "%s", body);
    CHECK(strstr(c->error.message, words), "%s", c->error.message);
}

static void test_limits(sp_arena *arena)
{
    stops(arena, NULL, "again: add.u32 %v, %v, 1; bra again;", "budget");
    stops(arena, NULL, "again: bar.sync 0; bra again;", "budget");
    stops(arena, ".func f() { call f; }", "call f;", "255 calls deep");
    stops(arena, ".func f() { .local .b8 a[400000]; st.local.u8 [a], 0; call f; }", "call f;",
          "stack");
    stops(arena, ".extern .func f();", "call f;", "called 'f'");
    stops(arena, NULL, "kind: .callprototype _ (); call %m, kind;", "no function");
    stops(arena, NULL, "quantum.sync.aligned [s];", "'quantum.sync.aligned'");
    stops(arena, NULL, "ways: .branchtargets done; brx.idx %t, ways; done:", "past its list");
    stops(arena, NULL, "bar.sync 16;", "past number 15");
    stops(arena, NULL, "trap;", "trapped");
    stops(arena, NULL,
          "spin: ld.volatile.global.u32 %v, [%m]; setp.eq.u32 %p0, %v, 0; @%p0 bra spin;",
          "global memory");
    refuses(arena, "ld.shared.v2.u32 %v, [s];", "do not suit 'ld.shared.v2.u32'");
    refuses(arena, "shfl.sync.idx.b32 %v, %t;", "too few operands");
    refuses(arena, ".local .b8 a[600000]; st.local.u8 [a], 0;", "local memory");
    refuses(arena, ".shared .b8 a[90000000]; st.shared.u8 [a], 0;", "8 MiB");
}

static void test_wild_pointers(sp_arena *arena)
{
    const sim_case *c = launch(
        arena,
        (sim_case){.body = "mov.u64 %d0, 1; again: cvt.u64.u32 %d1, %t; mul.lo.u64 %d1, %d1, %d0;"
                           "st.u64 [%d1], %d0; st.local.u64 [%d1], %d0; ld.u32 %v, [%d1+-1];"
                           "ld.local.u8 %v, [%d1]; atom.add.u32 %v, [%d1], 1;"
                           "st.shared.u8 [%d1], 0; shl.b64 %d0, %d0, 1;"
                           "setp.ne.u64 %p0, %d0, 0; @%p0 bra again;"});
    CHECK(c->launch->simulated->complete && c->launch->fault_count, "it runs to its end");
}

static void test_first_and_last(sp_arena *arena)
{
    const sim_case *c = launch(
        arena, (sim_case){.body = "mov.u32 %v, 7;", .threads = 1, .blocks = 4000, .budget = 20000});
    CHECK(c->clusters == 2 && c->last_block == 3999 && !c->launch->unseen_count, "two blocks");
    CHECK(c->words[0] == 7 && !c->words[1] && c->words[3999] == 7, "the first and the last");
    CHECK(c->marks[4] == SP_BYTE_MADE_UP, "the last does not trust what the others did not write");
    CHECK(!c->launch->simulated->complete && c->launch->simulated->blocks == 2, "and it says so");
}

static void test_printing(sp_arena *arena)
{
    static const char format[] = "%d|%5.1f|%s|%#llx|%%|%-3c|\n";
    sp_text functions = {.arena = arena};
    sp_text_put(&functions, ".extern .func (.param .b32 n) vprintf(.param .b64 a, .param .b64 b);"
                            ".global .b8 word[3] = {104, 105}; .global .b8 format[64] = {");
    for (const char *at = format; *at; at++)
        sp_text_printf(&functions, "%d, ", *at);
    sp_text_put(&functions, "0};");
    const sim_case *c = launch(
        arena,
        (sim_case){functions.data,
                   ".local .align 8 .b8 list[40]; sub.u32 %r0, %t, 1; st.local.u32 [list], %r0;"
                   "st.local.f64 [list+8], 2.5; cvta.global.u64 %d0, word;"
                   "st.local.u64 [list+16], %d0; st.local.u64 [list+24], 0x123456789;"
                   "st.local.u32 [list+32], 65; cvta.global.u64 %d0, format;"
                   "cvta.local.u64 %d1, list; call (%v), vprintf, (%d0, %d1);",
                   .threads = 2});
    const char *printed = c->launch->simulated->printed;
    CHECK(!strcmp(printed, "-1|  2.5|hi|0x123456789|%|A  |\n0|  2.5|hi|0x123456789|%|A  |\n"), "%s",
          printed);
}

static unsigned flags_of(sp_arena *arena, const char *body, sp_event_kind kind)
{
    const sim_case *c = launch(
        arena, (sim_case){.body = sp_format(arena, "st.shared.u32 [s], 1; bar.sync 0; %s", body)});
    CHECK(c->launch && c->events[kind], "%s", body);
    return c->flags[kind];
}

static void test_flags(sp_arena *arena)
{
    CHECK_EQUAL(flags_of(arena,
                         "spin: mov.u32 %r0, s; ld.volatile.shared.u32 %v, [%r0];"
                         "setp.eq.u32 %p0, %v, 0; @%p0 bra spin;",
                         SP_EVENT_LOAD),
                SP_VOLATILE | SP_POLLS);
    CHECK_EQUAL(flags_of(arena,
                         "ld.volatile.shared.u32 %v, [s]; setp.eq.u32 %p0, %v, 0; @%p0 exit;",
                         SP_EVENT_LOAD),
                SP_VOLATILE);
    CHECK_EQUAL(flags_of(arena,
                         "ld.shared.u32 %r0, [s]; again: add.u32 %r1, %r0, 1;"
                         "atom.shared.cas.b32 %r2, [s], %r0, %r1; setp.ne.u32 %p0, %r2, %r0;"
                         "mov.u32 %r0, %r2; @%p0 bra again;",
                         SP_EVENT_LOAD),
                SP_POLLS);
    CHECK_EQUAL(flags_of(arena, "red.release.cta.shared.add.u32 [s], 1;", SP_EVENT_ATOMIC),
                SP_STRONG | SP_RELEASES | SP_REDUCES);
    CHECK_EQUAL(
        flags_of(arena, "membar.gl; st.volatile.global.u32 [%m], 1;", SP_EVENT_GLOBAL_STORE),
        SP_VOLATILE);
    CHECK_EQUAL(flags_of(arena,
                         "ld.global.u32 %r0, [0x7000000000]; and.b32 %r0, %r0, 4;"
                         "add.u32 %r0, %r0, %s; st.shared.u32 [%r0], 0;",
                         SP_EVENT_STORE),
                SP_MADE_UP_ADDRESS);
    CHECK_EQUAL(flags_of(arena,
                         "mov.u32 %r0, %clock; setp.eq.u32 %p0, %r0, 0; @%p0 bra met;"
                         "st.shared.u32 [s], 0; met: ld.shared.u32 %v, [s];",
                         SP_EVENT_STORE),
                SP_MADE_UP_PATH);
    CHECK_EQUAL(flags_of(arena,
                         "mov.u32 %r0, %clock; setp.eq.u32 %p0, %r0, 0; @%p0 bra met;"
                         "st.shared.u32 [s], 0; met: ld.shared.u32 %v, [s];",
                         SP_EVENT_LOAD),
                0);
    CHECK_EQUAL(flags_of(arena, "quantum.b32 %v, %t; st.shared.u32 [s], %v;", SP_EVENT_STORE),
                SP_UNKNOWN_VALUE);
}

static void run(sp_arena *arena)
{
    test_limits(arena);
    test_wild_pointers(arena);
    test_first_and_last(arena);
    test_printing(arena);
    test_flags(arena);
}

CHECK_MAIN(run)
