/* The unit tests' harness. A test file defines `static void run(sp_arena *)` and ends in
 * CHECK_MAIN(run). A failed CHECK ends the program at once. */
#ifndef SP_TESTS_CHECK_H
#define SP_TESTS_CHECK_H

#include "base/arena.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The arguments after the condition are a printf message that says which case failed. */
#define CHECK(condition, ...)                                                                      \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);                \
            fprintf(stderr, __VA_ARGS__);                                                          \
            fputc('\n', stderr);                                                                   \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define CHECK_EQUAL(got, want)                                                                     \
    do {                                                                                           \
        int64_t got_value = (int64_t)(got), want_value = (int64_t)(want);                          \
        CHECK(got_value == want_value, "%s is %" PRId64 ", not %" PRId64, #got, got_value,         \
              want_value);                                                                         \
    } while (0)

#define CHECK_MAIN(run)                                                                            \
    static void check_body(void *arena)                                                            \
    {                                                                                              \
        run(arena);                                                                                \
    }                                                                                              \
    int main(void)                                                                                 \
    {                                                                                              \
        sp_arena *arena = sp_arena_new();                                                          \
        CHECK(arena &&sp_arena_try(arena, check_body, arena), "out of memory");                    \
        sp_arena_free(arena);                                                                      \
        return 0;                                                                                  \
    }

/* A seeded value from low to high, both included; the same on every machine. */
static inline int64_t random_in(uint64_t *seed, int64_t low, int64_t high)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    uint64_t bits = (*seed ^ (*seed >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    return low + (int64_t)((bits ^ (bits >> 32)) % (uint64_t)(high - low + 1));
}

/* A property test's rounds. For a soak, SMEMPLAN_ROUNDS multiplies them. */
static inline int scaled(int rounds)
{
    const char *factor = getenv("SMEMPLAN_ROUNDS");
    return factor ? rounds * (int)strtol(factor, NULL, 10) : rounds;
}

#endif
