/* Vector loops for the common forms of instructions.
 *
 * A loop is plain C over 32 lanes, with no branch, which the compiler turns into vector code once
 * for each of sp_vectors. It gives the same bits as the instruction's function for one lane. */
#ifndef SP_SIM_MATH_LOOPS_H
#define SP_SIM_MATH_LOOPS_H

#include "base/warp.h"
#include "sim/math/lane.h"

#include <string.h>

/* A loop takes the place of `each`, for these types, if the form has no other modifiers. */
typedef struct {
    sp_lane_function *each;
    uint64_t types, second_types; /* the second are 0 if any will do */
    uint64_t needed, allowed;
    int sources;                    /* 0 if any number will do */
    sp_math_function *const *loops; /* by sp_vectors; NULL where `each` must do */
} sp_loop_row;

/* Each ends in a row with no function. */
extern const sp_loop_row sp_integer_loops[], sp_float_loops[];
/* These forms take as much of a launch's budget as those that have no loop, so a row can be added
 * here with no change to any result. */
extern const sp_loop_row sp_slow_integer_loops[], sp_slow_float_loops[];

#define SP_INLINE static inline __attribute__((always_inline))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, attributes and statements */
#define SP_LOOP_FOR(name, target, statement)                                                       \
    target static void name(const sp_math *math, void *const *rows, uint32_t lanes)                \
    {                                                                                              \
        (void)math, (void)lanes;                                                                   \
        statement;                                                                                 \
    }

/* Defines the array `name` of functions that run the statement. SP_FUSED is for those that need an
 * instruction for a * b + c, which the oldest x86-64 lacks. */
#if defined(__x86_64__)
#if defined(__clang__)
#define SP_AVX512                                                                                  \
    __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,fma"), min_vector_width(512)))
#else
#define SP_AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,fma")))
#endif
#define SP_WIDE_LOOPS(name, base, statement)                                                       \
    SP_LOOP_FOR(name##_avx2, __attribute__((target("avx2,fma"))), statement)                       \
    SP_LOOP_FOR(name##_avx512, SP_AVX512, statement)                                               \
    static sp_math_function *const name[] = {base, name##_avx2, name##_avx512};
#define SP_LOOPS(name, statement)                                                                  \
    SP_LOOP_FOR(name##_base, , statement) SP_WIDE_LOOPS(name, name##_base, statement)
#define SP_FUSED_LOOPS(name, statement) SP_WIDE_LOOPS(name, NULL, statement)
#else
#define SP_LOOPS(name, statement)                                                                  \
    SP_LOOP_FOR(name##_base, , statement)                                                          \
    static sp_math_function *const name[] = {name##_base, name##_base, name##_base};
#define SP_FUSED_LOOPS SP_LOOPS
#endif

/* A function `name_lanes` that sets each lane of a result of type D to `value`, which may use
 * `math` and the sources a, b and c. */
#define SP_LANES(name, D, A, B, C, value)                                                          \
    SP_INLINE void name##_lanes(const sp_math *restrict math, D *restrict results,                 \
                                const A *restrict as, const B *restrict bs, const C *restrict cs)  \
    {                                                                                              \
        for (int lane = 0; lane < SP_WARP_LANES; lane++) {                                         \
            const A a = as[lane];                                                                  \
            const B b = bs[lane];                                                                  \
            const C c = cs[lane];                                                                  \
            (void)math, (void)b, (void)c;                                                          \
            results[lane] = (D)(value);                                                            \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* The loops for an instruction with one, two or three sources. */
#define SP_LOOP_1(name, D, A, value)                                                               \
    SP_LANES(name, D, A, A, A, value)                                                              \
    SP_LOOPS(name, name##_lanes(math, rows[0], rows[1], rows[1], rows[1]))
#define SP_LOOP_2(name, D, A, B, value)                                                            \
    SP_LANES(name, D, A, B, B, value)                                                              \
    SP_LOOPS(name, name##_lanes(math, rows[0], rows[1], rows[2], rows[2]))
#define SP_LOOP_3(name, D, A, C, value)                                                            \
    SP_LANES(name, D, A, A, C, value)                                                              \
    SP_LOOPS(name, name##_lanes(math, rows[0], rows[1], rows[2], rows[3]))

/* Each lane's bit, from a table because the oldest vectors cannot shift lanes by different counts.
 */
SP_INLINE uint32_t sp_lane_bit(int lane)
{
#define SP_FOUR_BITS(n) 1U << (n), 2U << (n), 4U << (n), 8U << (n)
    static const uint32_t bits[SP_WARP_LANES] = {
        SP_FOUR_BITS(0),  SP_FOUR_BITS(4),  SP_FOUR_BITS(8),  SP_FOUR_BITS(12),
        SP_FOUR_BITS(16), SP_FOUR_BITS(20), SP_FOUR_BITS(24), SP_FOUR_BITS(28)};
    return bits[lane];
}

/* All ones or all zeros. */
SP_INLINE uint32_t sp_mask_if(bool condition)
{
    return -(uint32_t)condition;
}

/* The loops of setp, where `rank` makes of a source `x` what C's operators compare. */
#define SP_COMPARING_LOOP(name, T, rank)                                                           \
    SP_INLINE uint32_t name##_lanes(const sp_math *math, const T *as, const T *bs)                 \
    {                                                                                              \
        /* What is true if no order holds, and where each order differs from that. */              \
        const uint32_t none = sp_mask_if(math->relation & SP_ORDER_NONE);                          \
        const uint32_t less = sp_mask_if(math->relation & SP_ORDER_LESS) ^ none;                   \
        const uint32_t equal = sp_mask_if(math->relation & SP_ORDER_EQUAL) ^ none;                 \
        const uint32_t greater = sp_mask_if(math->relation & SP_ORDER_GREATER) ^ none;             \
        uint32_t truth = 0;                                                                        \
        for (int lane = 0; lane < SP_WARP_LANES; lane++) {                                         \
            const T a = as[lane], b = bs[lane];                                                    \
            truth |= sp_lane_bit(lane) & ((sp_mask_if(rank(a) < rank(b)) & less) |                 \
                                          (sp_mask_if(rank(a) == rank(b)) & equal) |               \
                                          (sp_mask_if(rank(a) > rank(b)) & greater));              \
        }                                                                                          \
        return truth ^ none;                                                                       \
    }                                                                                              \
    SP_LOOPS(name,                                                                                 \
             sp_set_predicates(math, rows,                                                         \
                               name##_lanes(math, rows[math->results], rows[math->results + 1])))

SP_INLINE void sp_set_predicates(const sp_math *math, void *const *rows, uint32_t truth)
{
    const uint32_t c = math->sources == 3 ? *(const uint32_t *)rows[math->results + 2] : 0;
    *(uint32_t *)rows[0] = (uint32_t)sp_combine(math, truth, c);
    if (math->results == 2)
        *(uint32_t *)rows[1] = (uint32_t)sp_combine(math, ~truth, c);
}

#define SP_SETP_MODIFIERS                                                                          \
    (SP_MOD(COMPARISON) | SP_MOD(LO) | SP_MOD(HI) | SP_MOD(AND) | SP_MOD(OR) | SP_MOD(XOR))

#define SP_BIT_CAST(name, To, From)                                                                \
    SP_INLINE To name(From from)                                                                   \
    {                                                                                              \
        To to;                                                                                     \
        memcpy(&to, &from, sizeof to);                                                             \
        return to;                                                                                 \
    }
SP_BIT_CAST(sp_as_float, float, uint32_t)
SP_BIT_CAST(sp_float_bits, uint32_t, float)
SP_BIT_CAST(sp_as_double, double, uint64_t)
SP_BIT_CAST(sp_double_bits, uint64_t, double)

/* These choose without a branch. */
SP_INLINE uint32_t sp_choose_32(bool first, uint32_t a, uint32_t b)
{
    return first ? a : b;
}

SP_INLINE uint64_t sp_choose_64(bool first, uint64_t a, uint64_t b)
{
    const uint64_t mask = -(uint64_t)first;
    return (a & mask) | (b & ~mask);
}

/* 2^x, to about 32 bits, from a series. Past 2^256 and 2^-256 it stays there. */
SP_INLINE double sp_power_of_two(double x)
{
    const uint64_t bits = sp_double_bits(x), size = bits << 1 >> 1, limit = sp_double_bits(256);
    const bool beyond = ((int64_t)size > (int64_t)limit) & (x == x);
    x = sp_as_double(sp_choose_64(beyond, bits - size + limit, bits));
    /* Adding this leaves the nearest whole number in the low bits. */
    const double whole = x + 0x1.8p52, y = (x - (whole - 0x1.8p52)) * 0.6931471805599453;
    const double tail = 1.0 / 120 + y * (1.0 / 720 + y * (1.0 / 5040 + y * (1.0 / 40320)));
    const double sum = 1 + y * (1 + y * (0.5 + y * (1.0 / 6 + y * (1.0 / 24 + y * tail))));
    return sum * sp_as_double((sp_double_bits(whole) + 1023) << 52);
}

#endif
