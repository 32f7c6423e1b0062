/* Floating-point arithmetic in integers, for every format and rounding of PTX.
 *
 * A value is unpacked into a sign, digits and an exponent, worked on with 128 bits, and rounded
 * once, into any format. Where a result has more digits than fit, its lowest is set to stand for
 * them; that is all that rounding needs to know. The host's rounding mode plays no part. */
#ifndef SP_SIM_MATH_REAL_H
#define SP_SIM_MATH_REAL_H

#include "sim/math/lane.h"

typedef struct {
    int exponent_bits, fraction_bits;
} sp_real_format;

/* Of F16, BF16, TF32 (as 19 bits), F32, F64, E4M3 or E5M2. */
static inline sp_real_format sp_real_format_of(int type)
{
    switch (type) {
    case SP_PTX_F16:
        return (sp_real_format){5, 10};
    case SP_PTX_BF16:
        return (sp_real_format){8, 7};
    case SP_PTX_TF32:
        return (sp_real_format){8, 10};
    case SP_PTX_F64:
        return (sp_real_format){11, 52};
    case SP_PTX_E4M3:
        return (sp_real_format){4, 3};
    case SP_PTX_E5M2:
        return (sp_real_format){5, 2};
    default:
        return (sp_real_format){8, 23};
    }
}

static inline uint64_t sp_sign_bit(sp_real_format format)
{
    return UINT64_C(1) << (format.exponent_bits + format.fraction_bits);
}

static inline uint64_t sp_infinity_bits(sp_real_format format)
{
    return sp_sign_bit(format) - (UINT64_C(1) << format.fraction_bits);
}

/* The bit that makes a NaN quiet. */
static inline uint64_t sp_quiet_bit(sp_real_format format)
{
    return UINT64_C(1) << (format.fraction_bits - 1);
}

static inline uint64_t sp_one_bits(sp_real_format format)
{
    return sp_infinity_bits(format) & ~(sp_sign_bit(format) >> 1);
}

typedef struct {
    enum { SP_REAL_ZERO, SP_REAL_FINITE, SP_REAL_INFINITE, SP_REAL_NAN } kind;
    bool negative;
    int exponent; /* a finite value is digits * 2^exponent */
    sp_u128 digits;
} sp_real;

/* `modifiers` is a set of SP_MOD(). Here only FTZ counts. */
sp_real sp_real_unpack(sp_real_format format, uint64_t bits, uint64_t modifiers);
/* Under a rounding (to nearest if there is none), FTZ, SAT, RELU and SATFINITE. A NaN becomes the
 * one that the GPU makes in that format. */
uint64_t sp_real_round(sp_real_format format, sp_real x, uint64_t modifiers);

sp_real sp_real_from_integer(sp_s128 value);
/* Rounds to a whole number, under RNI, RZI, RMI or RPI. */
sp_real sp_real_whole(sp_real x, uint64_t modifiers);

/* Their sources are unpacked values; that of a sum may also be a product. */
sp_real sp_real_add(sp_real a, sp_real b, uint64_t modifiers);
sp_real sp_real_multiply(sp_real a, sp_real b);
sp_real sp_real_divide(sp_real a, sp_real b);
sp_real sp_real_root(sp_real a);

/* One of SP_ORDER_*, for two values' bits; the zeros are equal. */
int sp_real_order(sp_real_format format, uint64_t a, uint64_t b, uint64_t modifiers);

#endif
