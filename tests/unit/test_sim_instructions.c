/* What the instructions give that sim/math does not do. Each case has its answer as a C expression
 * of the thread `t` and the block `b`. */
#include "sim_runs.h"

/* Runs a body, with these members of sim_case after it. */
#define EXPECT(answer, ...)                                                                        \
    do {                                                                                           \
        sim_case *c = SP_NEW(arena, sim_case, 1);                                                  \
        *c = (sim_case){.body = __VA_ARGS__};                                                      \
        c->threads = c->threads ? c->threads : 64;                                                 \
        sim_run_soundly(arena, c);                                                                 \
        for (uint32_t at = 0; at < (uint32_t)c->threads * c->launch->simulated->blocks; at++) {    \
            const uint32_t t = at % (uint32_t)c->threads, b = at / (uint32_t)c->threads;           \
            CHECK(c->words[at] == (uint32_t)(answer) && c->marks[(size_t)4 * at] == SP_BYTE_REAL,  \
                  "thread %u of block %u has %#x, not %#x", t, b, c->words[at],                    \
                  (uint32_t)(answer));                                                             \
        }                                                                                          \
    } while (0)

/* Word n of `s` holds n, for n below 64, and %r0 is the address of the thread's own. */
#define FILL "mad.lo.u32 %r0, %t, 4, %s; st.shared.u32 [%r0], %t; bar.sync 0;"
/* The warp's lane n points at row n of 16 bytes, and half number n of `s` holds n. */
#define FILL_HALVES                                                                                \
    "mov.u32 %r1, %t; fill: mad.lo.u32 %r0, %r1, 2, %s; st.shared.u16 [%r0], %r1;"                 \
    "add.u32 %r1, %r1, 32; setp.lt.u32 %p0, %r1, 256; @%p0 bra fill; bar.warp.sync -1;"            \
    "mad.lo.u32 %r0, %t, 16, %s;"
#define WAIT(operands) "{ again: mbarrier.try_wait" operands "; @!%p3 bra again; }"

static void test_moves(sp_arena *arena)
{
    EXPECT(t << 16 | 7, "cvt.u16.u32 %h0, %t; mov.b32 %v, {7, %h0};");
    EXPECT(t + 1, "mov.b64 %d0, {%b, %t}; add.u64 %d0, %d0, 0x100000000; mov.b64 {_, %v}, %d0;");
    EXPECT(t ^ 9, "{ .reg .b128 q; cvt.u64.u32 %d0, %t; mov.b128 q, {9, %d0};"
                  "st.shared.b128 [s], q; mov.b128 {%d1, %d2}, q; xor.b64 %d1, %d1, %d2;"
                  "cvt.u32.u64 %v, %d1; }");
    EXPECT(0x3fc00000, "mov.f32 %v, 1.5;");
    EXPECT(t < 5 ? 0 : 3, "setp.lt.u32 %p0, %t, 5; @!%p0 mov.u32 %v, 3;");
    EXPECT((1U << t % 32) - 1, "mov.u32 %v, %lanemask_lt;");
    EXPECT(b * 10 + b % 2, "mov.u32 %r0, %cluster_ctarank; mad.lo.u32 %v, %b, 10, %r0;",
           .blocks = 4, .cluster = 2);
    EXPECT(t > 0, "add.cc.u32 %r0, %t, -1; addc.u32 %v, 0, 0;");
    EXPECT(1, "cvta.shared.u64 %d0, s; isspacep.shared %p0, %d0; isspacep.global %p1, %m;"
              "isspacep.local %p2, %d0; and.pred %p0, %p0, %p1; setp.eq.and.u32 %p0, 0, 0, %p0;"
              "selp.u32 %v, 1, 0, %p0; @%p2 mov.u32 %v, 2;");
}

static void test_memory(sp_arena *arena)
{
    EXPECT(t ^ 33, FILL "xor.b32 %r1, %r0, 132; ld.shared.u32 %v, [%r1];");
    EXPECT(t / 4 * 4 + 3, FILL "and.b32 %r1, %r0, -16; ld.shared.v4.u32 {_, _, _, %v}, [%r1];");
    EXPECT(t, FILL "ld.shared.u32 %r0, [%r0]; mov.u32 %v, %r0;");
    EXPECT((int8_t)(t * 5), "add.u32 %r0, %s, %t; mul.lo.u32 %r1, %t, 5; st.shared.u8 [%r0], %r1;"
                            "ld.shared.s8 %d0, [%r0]; shr.u64 %d0, %d0, 1; shl.b64 %d0, %d0, 1;"
                            "cvt.u32.u64 %v, %d0; and.b32 %r1, %r1, 1; or.b32 %v, %v, %r1;");
    /* One generic load, whose lanes reach shared, local and global memory. */
    EXPECT(t % 3 == 0   ? t
           : t % 3 == 1 ? 77
                        : 0,
           ".local .align 4 .b8 own[8];" FILL "st.local.u32 [own+4], 77; cvt.u64.u32 %d0, %r0;"
           "cvta.shared.u64 %d0, %d0; cvta.local.u64 %d1, own; add.u64 %d1, %d1, 4;"
           "add.u64 %d2, %m, 8000; rem.u32 %r1, %t, 3; setp.eq.u32 %p0, %r1, 1;"
           "setp.eq.u32 %p1, %r1, 2; @%p0 mov.b64 %d0, %d1; @%p1 mov.b64 %d0, %d2;"
           "ld.u32 %v, [%d0];");
    EXPECT(0x11111111U ^ (0x11U ^ t) << t % 4 * 8,
           ".local .align 4 .b8 own[4]; st.local.u32 [own], 0x11111111; mov.u32 %r0, own;"
           "and.b32 %r1, %t, 3; add.u32 %r0, %r0, %r1; st.local.u8 [%r0], %t;"
           "ld.local.u32 %v, [own];");
    EXPECT(10 + t % 2,
           "ld.global.u64 %d0, [pointer]; and.b32 %r0, %t, 1;"
           "mad.wide.u32 %d0, %r0, 4, %d0; ld.u32 %v, [%d0];",
           .functions = ".const .u32 table[2] = {10, 11}; .global .u64 pointer = generic(table);");
    EXPECT((t ^ 1) + 100 * (b ^ 1),
           "mad.lo.u32 %r0, %t, 4, %s; mad.lo.u32 %r1, %b, 100, %t; st.shared.u32 [%r0], %r1;"
           "barrier.cluster.arrive; barrier.cluster.wait; xor.b32 %r0, %r0, 4; xor.b32 %r1, %b, 1;"
           "mapa.shared::cluster.u32 %r0, %r0, %r1; ld.shared::cluster.u32 %v, [%r0];"
           "barrier.cluster.arrive; barrier.cluster.wait;",
           .blocks = 2, .cluster = 2);
    /* It copies as many bytes as it is told, and zeros for the rest. */
    EXPECT(t % 5 == 4 ? UINT32_MAX : (1U << t % 5 * 8) - 1,
           "st.global.u32 [%m+8000], -1; bar.sync 0; mad.lo.u32 %r0, %t, 4, %s; rem.u32 %r1, %t, 5;"
           "cp.async.ca.shared.global [%r0], [%m+8000], 4, %r1; cp.async.wait_all;"
           "ld.shared.u32 %v, [%r0];");
}

static void test_atomics(sp_arena *arena)
{
    EXPECT(t / 4 + t % 4,
           FILL "and.b32 %r1, %t, 3; mad.lo.u32 %r1, %r1, 4, %s;"
                "atom.shared.add.u32 %v, [%r1], 1;",
           .threads = 32);
    EXPECT(t ? 1 : 0, FILL "add.u32 %r1, %t, 1; atom.shared.cas.b32 %v, [s], 0, %r1;",
           .threads = 32);
    EXPECT(t ? t - 1 : 0, "cvt.u64.u32 %d0, %t; atom.exch.b64 %d1, [%m+8000], %d0;"
                          "cvt.u32.u64 %v, %d1;");
    EXPECT(0x42800000,
           "red.global.add.f32 [%m+8000], 1.0; bar.sync 0; ld.global.u32 %v, [%m+8000];");
    /* Every thread takes one lock in turn, which needs the lanes to go on by themselves. */
    EXPECT(64 + 1, FILL "lock: atom.acquire.cta.shared.cas.b32 %r1, [s], 0, 1;"
                        "setp.ne.u32 %p0, %r1, 0; @%p0 bra lock; ld.shared.u32 %r2, [s+4];"
                        "add.u32 %r2, %r2, 1; st.shared.u32 [s+4], %r2;"
                        "st.release.cta.shared.u32 [s], 0; bar.sync 0; ld.shared.u32 %v, [s+4];");
    /* A barrier of the whole grid: the first block waits for the last. */
    EXPECT(5,
           "setp.eq.u32 %p0, %t, 0; @!%p0 bra met; atom.global.add.u32 %r0, [%m+8000], 1;"
           "spin: ld.acquire.gpu.u32 %r0, [%m+8000]; setp.lt.u32 %p0, %r0, 5; @%p0 bra spin;"
           "st.shared.u32 [s], %r0; met: bar.sync 0; ld.shared.u32 %v, [s];",
           .blocks = 5);
}

static void test_warps(sp_arena *arena)
{
    EXPECT(t % 32 < 3 ? 99 : t - 3, "shfl.sync.up.b32 %v|%p0, %t, 3, 0, -1; @!%p0 mov.u32 %v, 99;");
    EXPECT(t % 8 < 6 ? t + 2 : t, "shfl.sync.down.b32 %v, %t, 2, 0x181f, -1;");
    EXPECT(t ^ 5, "mov.u32 %v, %t; shfl.sync.bfly.b32 %v, %v, 5, 31, -1;");
    EXPECT(t / 16 * 16 + 1, "and.b32 %r0, %t, 16; shl.b32 %r0, 0xffff, %r0;"
                            "shfl.sync.idx.b32 %v, %t, 17, 0x101f, %r0;");
    /* The lanes meet at two instructions, and each replaces what the other reads. */
    EXPECT(t ^ 1, "mov.u32 %v, %t; and.b32 %r0, %t, 1; setp.eq.u32 %p0, %r0, 0; @%p0 bra even;"
                  "shfl.sync.bfly.b32 %v, %v, 1, 31, -1; bra done;"
                  "even: shfl.sync.bfly.b32 %v, %v, 1, 31, -1; done:");
    EXPECT(t < 32 ? 0xffffffe0 : 0xff, "setp.lt.u32 %p0, %t, 5; vote.sync.ballot.b32 %v, !%p0, -1;",
           .threads = 40);
    EXPECT(t < 32 ? 2 : 4,
           "setp.lt.u32 %p0, %t, 5; vote.sync.all.pred %p1, %p0, -1;"
           "vote.sync.any.pred %p2, %p0, -1; vote.sync.uni.pred %p3, %p0, -1;"
           "@%p1 add.u32 %v, %v, 1; @%p2 add.u32 %v, %v, 2; @%p3 add.u32 %v, %v, 4;");
    EXPECT(0xfU << t % 32 / 4 * 4, "shr.u32 %r0, %t, 2; mov.b64 %d0, {0, %r0};"
                                   "match.any.sync.b64 %v, %d0, -1;");
    EXPECT(t / 32 * 1024 + 496, "redux.sync.add.u32 %v, %t, -1;");
    EXPECT(t / 32 * 32 - 5, "sub.u32 %r0, %t, 5; redux.sync.min.s32 %v, %r0, -1;");
    EXPECT(t % 32 == 0, "elect.sync _|%p0, -1; selp.u32 %v, 1, 0, %p0;");
    /* Lanes that leave a loop early wait for the others, wherever its code lies. */
    EXPECT(UINT32_MAX, "mov.u32 %r0, %t; bra test; after: activemask.b32 %v; bra done;"
                       "trip: sub.u32 %r0, %r0, 1; test: setp.eq.u32 %p0, %r0, 0; @%p0 bra after;"
                       "bra trip; done:");
    EXPECT(10 + t % 3, "rem.u32 %r0, %t, 3; ways: .branchtargets zero, one, two; brx.idx %r0, ways;"
                       "two: add.u32 %v, %v, 1; one: add.u32 %v, %v, 1; zero: add.u32 %v, %v, 10;");
}

static void test_barriers(sp_arena *arena)
{
    EXPECT(40, "setp.lt.u32 %p0, %t, 40; bar.red.popc.u32 %v, 0, %p0;", .threads = 70);
    EXPECT(2, "setp.eq.u32 %p0, %t, 63; bar.red.and.pred %p1, 1, 64, %p0;"
              "bar.red.or.pred %p2, 1, %p0; selp.u32 %v, 2, 0, %p2; @%p1 mov.u32 %v, 1;");
    EXPECT(t < 32 ? 8 : 0,
           "setp.lt.u32 %p0, %t, 32; @!%p0 st.shared.u32 [s], 8;"
           "@!%p0 bar.arrive 3, 64; @%p0 bar.sync 3, 64; @%p0 ld.shared.u32 %v, [s];");
    EXPECT(t < 10 ? 9 - t : 0, "setp.ge.u32 %p0, %t, 10; @%p0 exit;" FILL
                               "mad.lo.u32 %r1, %t, -4, %s; ld.shared.u32 %v, [%r1+36];");
    EXPECT(t ^ 32,
           "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [s+1024], 64; bar.sync 0;"
           "mad.lo.u32 %r0, %t, 4, %s; st.shared.u32 [%r0], %t;"
           "mbarrier.arrive.shared.b64 %d0, [s+1024];" WAIT(
               ".shared.b64 %p3, [s+1024], %d0") "xor.b32 %r0, %r0, 128; ld.shared.u32 %v, [%r0];");
    /* A phase ends only when its bytes have come too. */
    EXPECT(2,
           "mbarrier.init.shared.b64 [s], 1; mbarrier.arrive.expect_tx.shared.b64 _, [s], 48;"
           "mbarrier.test_wait.parity.shared.b64 %p0, [s], 0; mbarrier.complete_tx.b64 [s], 48;"
           "mbarrier.test_wait.parity.shared.b64 %p1, [s], 0; selp.u32 %v, 2, 0, %p1;"
           "@%p0 mov.u32 %v, 1;",
           .threads = 1);
}

static void test_matrices(sp_arena *arena)
{
    EXPECT((192 + 2 * t) * 0x10001 + 0x10000,
           FILL_HALVES "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r1, %r2, %r3, %v}, [%r0];",
           .threads = 32);
    EXPECT((64 + t % 4 * 16 + t / 4) * 0x10001 + 0x80000,
           FILL_HALVES "ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%r1, %v}, [%r0];",
           .threads = 32);
    EXPECT((64 + t % 4 * 16 + t / 4) * 0x10001 + 0x80000,
           FILL_HALVES "cvt.u64.u32 %d0, %r0; cvta.shared.u64 %d0, %d0;"
                       "ldmatrix.sync.aligned.m8n8.x2.b16 {%r1, %r2}, [%d0];"
                       "movmatrix.sync.aligned.m8n8.trans.b16 %v, %r2;",
           .threads = 32);
    EXPECT(t * 77777,
           "mad.lo.u32 %r0, %t, 16, %s; mul.lo.u32 %r1, %t, 77777;"
           "stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%r0], {%r1};"
           "ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%v}, [%r0];",
           .threads = 32);
}

static uint32_t fibonacci(uint32_t n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static void test_calls(sp_arena *arena)
{
    EXPECT(fibonacci(t % 9), "rem.u32 %r0, %t, 9; call (%v), fib, (%r0);",
           .functions = ".func (.reg .b32 out) fib(.reg .b32 n) { .reg .b32 a, b; .reg .pred p;"
                        ".local .b32 kept; mov.u32 out, n; setp.lt.u32 p, n, 2; @p ret;"
                        "st.local.u32 [kept], n; sub.u32 a, n, 1; call (a), fib, (a);"
                        "ld.local.u32 b, [kept]; sub.u32 b, b, 2; call (b), fib, (b);"
                        "add.u32 out, a, b; }");
    EXPECT(t % 2 ? t * t : t + t,
           "and.b32 %r0, %t, 1; mov.u64 %d0, table; mad.wide.u32 %d0, %r0, 8, %d0;"
           "ld.global.u64 %d0, [%d0]; { .param .b32 x, y; st.param.b32 [x], %t;"
           "kind: .callprototype (.param .b32 _) _ (.param .b32 _); call (y), %d0, (x), kind;"
           "ld.param.b32 %v, [y]; }",
           .functions = ".func (.param .b32 y) twice(.param .b32 x) { .reg .b32 a;"
                        "ld.param.b32 a, [x]; add.u32 a, a, a; st.param.b32 [y], a; ret; }"
                        ".func (.param .b32 y) square(.param .b32 x) { .reg .b32 a;"
                        "ld.param.b32 a, [x]; mul.lo.u32 a, a, a; st.param.b32 [y], a; ret; }"
                        ".global .u64 table[2] = {twice, square};");
    EXPECT(t, "cvt.u64.u32 %d1, %t; add.u64 %d1, %d1, 4; stacksave.u64 %d2; alloca.u64 %d0, %d1;"
              "st.local.u32 [%d0], %t; ld.local.u32 %v, [%d0]; stackrestore.u64 %d2;");
}

/* Valid forms that nvcc hardly ever writes. */
static void test_rare_forms(sp_arena *arena)
{
    EXPECT(t % 32 + 2,
           FILL "{ .shared .u32 w[64]; .reg .b32 %1; st.shared.u32 w[%t], %t; bar.sync 0;"
                "and.b32 %1, %t, 31; ld.shared.u32 %v, w[%1+2]; }");
    EXPECT(11 - t % 2,
           "and.b32 %r0, %t, 1; neg.s32 %r0, %r0; cvta.const.u64 %d0, table[%r0+1];"
           "ld.u32 %v, [%d0];",
           .functions = ".const .u32 table[2] = {10, 11};");
    EXPECT(t + 1, "mov.v4.u32 {%v, %r1, %r2, %r3}, %tid; mov.u32 %r1, %ntid.g; add.u32 %v, %v, %r1;"
                  "add.u32 %v, %v, %r3;");
    EXPECT(15 * 8 + 6, "mov.u32 %v, ((0 % 7 - 1) >> 60) * 8 + (3 << 65);");
    EXPECT(4096 + 128, ".shared .b8 one; st.shared.u8 [one], 0; mov.u32 %v, %total_smem_size;");
    EXPECT(1024, "mov.u32 %v, %reserved_smem_offset_cap;", .blocks = 2, .cluster = 2);
    EXPECT(1,
           "cvta.const.u64 %d0, c; isspacep.const %p0, %d0; isspacep.global %p1, %d0;"
           "isspacep.const %p2, %m; selp.u32 %v, 1, 0, %p0; @%p1 mov.u32 %v, 2;"
           "@%p2 mov.u32 %v, 3;",
           .functions = ".const .u32 c;");
    EXPECT(0x507, "st.global.v2.u32 [%m+8000], {1, 5};"
                  "st.global.v8.u32 [%m+8000], {7, _, 0, 0, 0, 0, _, 0};"
                  "ld.global.v2.u32 {%r0, %r1}, [%m+8000]; mad.lo.u32 %v, %r1, 256, %r0;");
    EXPECT(-9, "{ .reg .b128 q; mov.b128 q, 9; st.shared.b32 [s], q; ld.shared.b32 %r0, [s];"
               "neg.s32 %r0, %r0; cvt.s64.s32 q, %r0; mov.b128 {%r0, _, _, %r1}, q;"
               "ld.shared.u32 q, [s]; mov.b128 {_, _, %r2, _}, q; and.b32 %v, %r0, %r1;"
               "add.u32 %v, %v, %r2; }");
    /* {1.5, t} * {2, 2} + {1.5, t}, to the nearest and towards zero. */
    for (int i = 0; i < 2; i++)
        EXPECT(3 * t + 4, sp_format(arena,
                                    "cvt.rn.f32.u32 %%r0, %%t; mov.b64 %%d0, {1.5, %%r0};"
                                    "mov.b64 %%d1, {2.0, 2.0}; fma.%s.f32x2 %%d0, %%d0, %%d1, %%d0;"
                                    "mov.b64 {%%r0, %%r1}, %%d0; add.f32 %%r0, %%r0, %%r1;"
                                    "cvt.rzi.u32.f32 %%v, %%r0;",
                                    i ? "rz" : "rn"));
}

static void test_rare_calls(sp_arena *arena)
{
    EXPECT(0x3fc00000, "mov.u32 %r0, same; all: .calltargets same; call (%v), %r0, (1.5), all;",
           .functions = ".func (.reg .f32 y) same(.reg .f32 x) { mov.f32 y, x; }");
    EXPECT(t,
           "{ .reg .v2.b32 pair; mov.b32 pair.y, %t; call (pair), swap, (pair);"
           "mov.b32 %v, pair.x; }",
           .functions = ".func (.reg .v2.b32 y) swap(.reg .v2.b32 x)"
                        "{ mov.v2.b32 y, {x.y, x.x}; }");
    EXPECT(t, "{ .param .align 4 .b8 a[8]; st.param.b32 [a+4], %t; call (%v), second, (a); }",
           .functions = ".func (.reg .b32 y) second(.param .align 4 .b8 rest[])"
                        "{ ld.param.b32 y, [rest+4]; }");
    EXPECT(2 * (SIM_MEMORY_AT >> 32), "mov.u64 %d0, memory; call (%v), high, (%d0);",
           .functions = ".func (.reg .b32 y) high(.reg .b64 at) { .reg .b32 a;"
                        "ld.param::entry.b32 a, [at+4]; cvta.param.u64 at, at; ld.b32 y, [at+4];"
                        "add.u32 y, y, a; }");
}

static void run(sp_arena *arena)
{
    test_moves(arena);
    test_memory(arena);
    test_atomics(arena);
    test_warps(arena);
    test_barriers(arena);
    test_matrices(arena);
    test_calls(arena);
    test_rare_forms(arena);
    test_rare_calls(arena);
}

CHECK_MAIN(run)
