/* However the lanes of a warp part and meet, each thread computes what it would alone. Random code
 * with jumps to anywhere is run by the simulator, and a thread at a time by the few lines here. */
#include "sim_runs.h"

enum { REGISTERS = 6, MOST_STEPS = 40, THREADS = 45, FUEL = 30 };

typedef enum { ADD, MULTIPLY, MIX, SET, STORE, LOAD, CALL, JUMP, KINDS } step_kind;

typedef struct {
    step_kind kind;
    int to, a, b, target;
    int guard_bit; /* of register a; -1 for none */
    uint32_t number;
} step;

/* Each jump uses fuel, so that the code ends. */
static uint32_t run_alone(const step *steps, int count, uint32_t thread)
{
    uint32_t r[REGISTERS], local[4] = {0}, fuel = FUEL, sum = 0;
    for (uint32_t i = 0; i < REGISTERS; i++)
        r[i] = i % 2 ? i : thread * (i + 1);
    for (int at = 0; at < count;) {
        const step *s = &steps[at++];
        if (s->guard_bit >= 0 && !(r[s->a] >> s->guard_bit & 1))
            continue;
        if (s->kind == JUMP && fuel) {
            fuel--;
            at = s->target;
        } else if (s->kind == STORE) {
            local[r[s->b] % 4] = r[s->to];
        } else if (s->kind != JUMP) {
            const uint32_t values[] = {r[s->a] + r[s->b],
                                       r[s->a] * s->number,
                                       r[s->a] ^ r[s->b] >> 3,
                                       s->number,
                                       0,
                                       local[r[s->b] % 4],
                                       r[s->b] % 2 ? r[s->b] * 3 + 1 : r[s->b] / 2};
            r[s->to] = values[s->kind];
        }
    }
    for (int i = 0; i < REGISTERS; i++)
        sum = sum * 31 + r[i];
    return sum;
}

static void write_step(sp_text *out, const step *s, int at)
{
    const char *guard = s->guard_bit >= 0 ? "@p " : "";
    sp_text_printf(out, "step%d: { .reg .b32 x, y; .reg .pred p, q;", at);
    if (*guard)
        sp_text_printf(out, "bfe.u32 x, %%r%d, %d, 1; setp.ne.u32 p, x, 0;", s->a, s->guard_bit);
    if (s->kind == STORE || s->kind == LOAD)
        sp_text_printf(out, "and.b32 x, %%r%d, 3; mov.u32 y, own; mad.lo.u32 y, x, 4, y;", s->b);
    if (s->kind == ADD)
        sp_text_printf(out, "%sadd.u32 %%r%d, %%r%d, %%r%d;", guard, s->to, s->a, s->b);
    else if (s->kind == MULTIPLY)
        sp_text_printf(out, "%smul.lo.u32 %%r%d, %%r%d, %u;", guard, s->to, s->a, s->number);
    else if (s->kind == MIX)
        sp_text_printf(out, "div.u32 y, %%r%d, 8; %sxor.b32 %%r%d, %%r%d, y;", s->b, guard, s->to,
                       s->a);
    else if (s->kind == SET)
        sp_text_printf(out, "%smov.u32 %%r%d, %u;", guard, s->to, s->number);
    else if (s->kind == STORE)
        sp_text_printf(out, "%sst.local.u32 [y], %%r%d;", guard, s->to);
    else if (s->kind == LOAD)
        sp_text_printf(out, "%sld.local.u32 %%r%d, [y];", guard, s->to);
    else if (s->kind == CALL)
        sp_text_printf(out, "%scall (%%r%d), collatz, (%%r%d);", guard, s->to, s->b);
    else
        sp_text_printf(out,
                       "setp.ne%s.u32 q, %%r15, 0%s; @q sub.u32 %%r15, %%r15, 1; @q bra step%d;",
                       *guard ? ".and" : "", *guard ? ", p" : "", s->target);
    sp_text_put(out, "}\n");
}

static const char *write_body(sp_arena *arena, const step *steps, int count)
{
    sp_text out = {.arena = arena};
    sp_text_printf(&out,
                   ".local .align 16 .b8 own[16]; st.local.v4.u32 [own], {0, 0, 0, 0};"
                   "mov.u32 %%r15, %d;\n",
                   FUEL);
    for (int i = 0; i < REGISTERS; i += 2)
        sp_text_printf(&out, "mul.lo.u32 %%r%d, %%t, %d; mov.u32 %%r%d, %d;\n", i, i + 1, i + 1,
                       i + 1);
    for (int at = 0; at < count; at++)
        write_step(&out, &steps[at], at);
    sp_text_printf(&out, "step%d: bar.sync 0;\n", count);
    for (int i = 0; i < REGISTERS; i++)
        sp_text_printf(&out, "mad.lo.u32 %%v, %%v, 31, %%r%d;\n", i);
    return out.data;
}

static void run(sp_arena *arena)
{
    uint64_t seed = 1;
    for (int round = 0; round < scaled(300); round++) {
        sp_arena *scratch = sp_arena_child(arena);
        const int count = (int)random_in(&seed, 1, MOST_STEPS);
        step steps[MOST_STEPS];
        for (step *s = steps; s < steps + count; s++) {
            const int64_t kind = random_in(&seed, 0, KINDS + 1);
            s->kind = kind < KINDS ? (step_kind)kind : JUMP;
            s->to = (int)random_in(&seed, 0, REGISTERS - 1);
            s->a = (int)random_in(&seed, 0, REGISTERS - 1);
            s->b = (int)random_in(&seed, 0, REGISTERS - 1);
            s->target = (int)random_in(&seed, 0, count);
            s->guard_bit = (int)random_in(&seed, s->kind == JUMP ? -1 : -8, 4);
            s->number = (uint32_t)random_in(&seed, 0, 999);
        }
        sim_case *c = SP_NEW(scratch, sim_case, 1);
        c->functions = ".func (.reg .b32 out) collatz(.reg .b32 n) { .reg .b32 x; .reg .pred p;"
                       "and.b32 x, n, 1; setp.eq.u32 p, x, 0; @p bra even;"
                       "mad.lo.u32 out, n, 3, 1; ret; even: shr.u32 out, n, 1; }";
        c->body = write_body(scratch, steps, count);
        c->threads = THREADS;
        c->blocks = 2;
        sim_run_soundly(scratch, c);
        for (uint32_t at = 0; at < 2 * THREADS; at++)
            CHECK(c->words[at] == run_alone(steps, count, at % THREADS), "round %d, thread %u:\n%s",
                  round, at, c->body);
        sp_arena_free(scratch);
    }
}

CHECK_MAIN(run)
