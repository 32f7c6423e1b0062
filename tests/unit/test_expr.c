/* Expressions against the C compiler's own arithmetic. */
#include "check.h"
#include "layout/expr.h"

#include <string.h>

typedef struct {
    const char *text;
    int64_t value;
} known_value;

#pragma GCC diagnostic ignored "-Wparentheses"
#define AS_IN_C(expression)                                                                        \
    {                                                                                              \
#expression, expression                                                                    \
    }

/* The first error's message, or NULL. */
static const char *evaluate(sp_arena *arena, const char *text, int64_t *value)
{
    sp_findings findings = {.arena = arena};
    return sp_expr_constant(arena, &findings, text, SP_NOWHERE, value) ? NULL
                                                                       : findings.items->message;
}

static void test_values(sp_arena *arena)
{
    const known_value cases[] = {
        AS_IN_C(1 + 2 * 3 - 4 / 3),
        AS_IN_C(20 - 5 - 3),
        AS_IN_C(1 << 2 + 1),
        AS_IN_C(256 >> 2 >> 1),
        AS_IN_C(5 & 6 | 8 ^ 9),
        AS_IN_C(6 & 4 == 4),
        AS_IN_C(-7 / 2),
        AS_IN_C(-7 % 3),
        AS_IN_C(~5 + !0 - -0x1F),
        AS_IN_C(0   ? 1
                : 0 ? 2
                    : 3),
        {"1 || 0 && 0", 1},
        {"1 < 2 == 3 >= 3", 1},
        {"2 && 3", 1},
        {"0 && 1 / 0", 0},
        {"5 || 1 / 0", 1},
        {"1 ? 2 : 1 / 0", 2},
        {"48KB + 1 KiB", 50176},
        {" 16.0 ", 16},
        {"true + false", 1},
        {"min(4, 2, 9) + max(1, 7)", 9},
        {"ceil_div(7, 2) * 10 + ceil_div(-7, 2)", 37},
        {"align_up(17, 24) + align_up(48, 24)", 72},
        {"next_pow2(0) + next_pow2(64) + next_pow2(65)", 193},
        {"sizeof(unsigned long long) * alignof(float3)", 32},
        {"-9223372036854775807 - 1", INT64_MIN},
    };
    for (int i = 0; i < SP_COUNT(cases); i++) {
        int64_t value = 0;
        const char *error = evaluate(arena, cases[i].text, &value);
        CHECK(!error && value == cases[i].value, "%s: %" PRId64 " %s", cases[i].text, value,
              error ? error : "");
    }
}

static void test_errors(sp_arena *arena)
{
    static const char *const cases[][2] = {
        {"", "empty"},
        {"1 +", "a number or a name"},
        {"(1", "')'"},
        {"1 2", "an operator"},
        {"1 ? 2", "':'"},
        {"1,024", "comma"},
        {"010", "leading 0"},
        {"1.000", "not an integer"},
        {"4MB", "KB and KiB"},
        {"9223372036854775808", "overflows"},
        {"9007199254740992KB", "overflows"},
        {"9223372036854775807 + 1", "overflows"},
        {"(-9223372036854775807 - 1) / -1", "overflows"},
        {"-(-9223372036854775807 - 1)", "overflows"},
        {"1 << 63", "overflows"},
        {"1 << 64", "overflows"},
        {"1 >> -1", "negative"},
        {"next_pow2(4611686018427387905)", "overflows"},
        {"align_up(9223372036854775807, 2)", "overflows"},
        {"align_up(4, -2)", "negative"},
        {"1 % 0", "division by zero"},
        {"min(1)", "2 arguments or more"},
        {"next_pow2(1, 2)", "1 argument,"},
        {"maxx(1, 2)", "did you mean 'max'"},
        {"sizeof(i4)", "four bits"},
        {"sizeof(flaot)", "did you mean 'float'"},
        {"sizeof()", "a type"},
        {"lane", "only in the 'index'"},
        {"bytes", "only in --maximize"},
        {"threads", "expected a number"},
    };
    for (int i = 0; i < SP_COUNT(cases); i++) {
        int64_t value;
        const char *error = evaluate(arena, cases[i][0], &value);
        CHECK(error && strstr(error, cases[i][1]), "%s: %s", cases[i][0], error ? error : "passed");
    }
}

__extension__ typedef __int128 wide;

static int64_t random_operand(uint64_t *seed)
{
    int64_t value = (INT64_C(1) << random_in(seed, 0, 62)) - 1 + random_in(seed, 0, 2);
    return random_in(seed, 0, 1) ? value : -value;
}

/* With 128 bits nothing overflows, so the result says whether it should have. */
static void test_overflow_is_exact(sp_arena *arena)
{
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        sp_arena_reset(arena);
        int64_t a = random_operand(&seed), b = random_operand(&seed), value;
        int op = (int)random_in(&seed, 0, 3);
        b = op == 3 ? random_in(&seed, 0, 63) : b;
        const wide results[] = {(wide)a + b, (wide)a - b, (wide)a * b, a * ((wide)1 << (b & 63))};
        const char *const signs[] = {"+", "-", "*", "<<"};
        const char *text = sp_format(arena, "%" PRId64 " %s %" PRId64, a, signs[op], b);
        bool fits = results[op] >= INT64_MIN && results[op] <= INT64_MAX;
        CHECK(evaluate(arena, text, &value) ? !fits : fits && value == results[op], "%s", text);
    }
}

static void run(sp_arena *arena)
{
    test_values(arena);
    test_errors(arena);
    test_overflow_is_exact(arena);
}

CHECK_MAIN(run)
