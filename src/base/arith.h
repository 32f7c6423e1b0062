/* Integer arithmetic on sizes. The checked calls return false on overflow. */
#ifndef SP_BASE_ARITH_H
#define SP_BASE_ARITH_H

#include <stdbool.h>
#include <stdint.h>

/* The largest size or offset. Millions of them add up without overflow, so code that has checked
 * its inputs against this may use plain sums. */
#define SP_MAX_BYTES (INT64_C(1) << 40)

static inline bool sp_add(int64_t a, int64_t b, int64_t *sum)
{
    return !__builtin_add_overflow(a, b, sum);
}

static inline bool sp_sub(int64_t a, int64_t b, int64_t *difference)
{
    return !__builtin_sub_overflow(a, b, difference);
}

static inline bool sp_mul(int64_t a, int64_t b, int64_t *product)
{
    return !__builtin_mul_overflow(a, b, product);
}

static inline int64_t sp_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t sp_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* -1, 0 or 1, for qsort. */
static inline int sp_compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* For value >= 0 and unit > 0. */
static inline int64_t sp_ceil_div(int64_t value, int64_t unit)
{
    return value / unit + (value % unit != 0);
}

/* For value >= 0 and unit > 0, both known to be far from overflow. */
static inline int64_t sp_align_up(int64_t value, int64_t unit)
{
    return sp_ceil_div(value, unit) * unit;
}

static inline bool sp_is_pow2(int64_t value)
{
    return value > 0 && (value & (value - 1)) == 0;
}

#endif
