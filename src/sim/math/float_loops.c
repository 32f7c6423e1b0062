/* Vector loops for floating point that rounds to nearest, on the host's own arithmetic.
 *
 * Sources and results are bits, and each result's NaN is replaced by the GPU's. Made-up memory is
 * full of NaNs and subnormal numbers, so those take no slower path. */
#include "sim/math/families.h"
#include "sim/math/loops.h"

#define U32 uint32_t
#define U64 uint64_t
#define SIGN 0x80000000U
#define INFINITE 0x7f800000U
#define LEAST_NORMAL 0x00800000U
#define GPU_NAN 0x7fffffffU
#define SIGN_64 (UINT64_C(1) << 63)

#define F(bits) sp_as_float(bits)
#define D(bits) sp_as_double(bits)

SP_INLINE bool is_nan(U32 bits)
{
    return (int32_t)(bits & ~SIGN) > (int32_t)INFINITE;
}

SP_INLINE U32 f32(float value)
{
    return sp_choose_32(value != value, GPU_NAN, sp_float_bits(value));
}

SP_INLINE U32 flushed(U32 bits)
{
    return sp_choose_32(bits & INFINITE, bits, bits & SIGN);
}

/* As a source under .ftz. */
#define Z(bits) F(flushed(bits))

/* For instructions whose loop is the same with and without .ftz. */
SP_INLINE U32 as_asked(const sp_math *math, U32 bits)
{
    const U32 keeps = (U32)(math->modifiers / SP_MOD(FTZ) & 1) - 1;
    return bits & (sp_mask_if(bits & INFINITE) | keeps | SIGN);
}

/* Under .ftz, the host may have rounded up to the least normal number where the GPU flushes. */
SP_INLINE void settle_border(const sp_math *math, void *const *rows, U32 lanes)
{
    const U32 *results = rows[0];
    U32 border = 0;
    for (int lane = 0; lane < SP_WARP_LANES; lane++)
        border |= sp_lane_bit(lane) & sp_mask_if((results[lane] & ~SIGN) == LEAST_NORMAL);
    if (border & lanes)
        sp_math_by_lane(math, rows, border & lanes);
}

/* `last` is the row of the last source. */
#define FLUSHING_LOOP(LOOPS, name, last, value)                                                    \
    SP_LANES(name, U32, U32, U32, U32, flushed(f32(value)))                                        \
    LOOPS(name, (name##_lanes(math, rows[0], rows[1], rows[2], rows[last]),                        \
                 settle_border(math, rows, lanes)))
#define FUSED_LOOP(name, T, value)                                                                 \
    SP_LANES(name, T, T, T, T, value)                                                              \
    SP_FUSED_LOOPS(name, name##_lanes(math, rows[0], rows[1], rows[2], rows[3]))

/* Orders as the numbers do, with -0 below +0. */
SP_INLINE int32_t rank(U32 bits)
{
    return (int32_t)(bits ^ (U32)((int32_t)bits >> 31) >> 1);
}

SP_INLINE U32 extreme(const sp_math *math, U32 a, U32 b, bool a_wins)
{
    const U32 chosen = sp_choose_32((int)is_nan(b) | (a_wins & !is_nan(a)), a, b);
    return as_asked(math, f32(F(chosen)));
}

SP_LOOP_2(add_f32, U32, U32, U32, f32(F(a) + F(b)))
SP_LOOP_2(sub_f32, U32, U32, U32, f32(F(a) - F(b)))
SP_LOOP_2(mul_f32, U32, U32, U32, f32(F(a) * F(b)))
SP_LOOP_2(div_f32, U32, U32, U32, f32(F(a) / F(b)))
FUSED_LOOP(fma_f32, U32, f32(__builtin_fmaf(F(a), F(b), F(c))))
SP_LOOP_2(add_ftz, U32, U32, U32, flushed(f32(Z(a) + Z(b))))
SP_LOOP_2(sub_ftz, U32, U32, U32, flushed(f32(Z(a) - Z(b))))
FLUSHING_LOOP(SP_LOOPS, mul_ftz, 2, Z(a) * Z(b))
FLUSHING_LOOP(SP_LOOPS, div_ftz, 2, Z(a) / Z(b))
FLUSHING_LOOP(SP_FUSED_LOOPS, fma_ftz, 3, __builtin_fmaf(Z(a), Z(b), Z(c)))
SP_LOOP_1(rcp_f32, U32, U32, as_asked(math, f32(1 / F(as_asked(math, a)))))
SP_LOOP_1(ex2_f32, U32, U32, as_asked(math, f32((float)sp_power_of_two(F(a)))))
SP_LOOP_1(abs_f32, U32, U32, as_asked(math, f32(F(a & ~SIGN))))
SP_LOOP_1(neg_f32, U32, U32, as_asked(math, f32(F(a ^ SIGN))))
SP_LOOP_2(min_f32, U32, U32, U32, extreme(math, a, b, rank(a) < rank(b)))
SP_LOOP_2(max_f32, U32, U32, U32, extreme(math, a, b, rank(a) > rank(b)))
SP_COMPARING_LOOP(setp_f32, U32, F)
SP_COMPARING_LOOP(setp_ftz, U32, Z)
SP_COMPARING_LOOP(setp_f64, U64, D)

SP_INLINE U64 unless_nan(U64 source, U64 otherwise)
{
    return sp_choose_64(D(source) != D(source), source | UINT64_C(1) << 51, otherwise);
}

/* The sources follow in the order in which their NaNs count. */
SP_INLINE U64 f64(double value, U64 first, U64 second, U64 third)
{
    const U64 bits = sp_choose_64(value != value, UINT64_C(0xfff8) << 48, sp_double_bits(value));
    return unless_nan(first, unless_nan(second, unless_nan(third, bits)));
}

SP_LOOP_2(add_f64, U64, U64, U64, f64(D(a) + D(b), b, a, 0))
SP_LOOP_2(sub_f64, U64, U64, U64, f64(D(a) - D(b), b, a, 0))
SP_LOOP_2(mul_f64, U64, U64, U64, f64(D(a) * D(b), b, a, 0))
SP_LOOP_2(div_f64, U64, U64, U64, f64(D(a) / D(b), a, b, 0))
FUSED_LOOP(fma_f64, U64, f64(__builtin_fma(D(a), D(b), D(c)), b, c, a))

/* Of the low 16 bits. Scaling puts the exponent right, for subnormal numbers too. */
SP_INLINE float from_f16(U32 bits)
{
    const U32 size = (bits & 0x7fff) << 13;
    const U32 number =
        sp_float_bits(F(size) * 0x1p112F) | (INFINITE & sp_mask_if(size >= 0x0f800000));
    return F(number | (bits << 16 & SIGN));
}

SP_INLINE float from_bf16(U32 bits)
{
    return F(bits << 16);
}

/* Rounds to a 16-bit format. Adding a power of two whose last digit is the format's makes the host
 * round there, and leaves the digits in the low bits. */
SP_INLINE U32 to_half(double value, int fraction_bits)
{
    const int64_t bias = (1 << (14 - fraction_bits)) - 1, least = 1024 - bias, most = 1024 + bias;
    const U64 bits = sp_double_bits(value), infinite = 0x8000 - (UINT64_C(1) << fraction_bits);
    int64_t exponent = (int64_t)(bits << 1 >> 53);
    exponent = exponent < least ? least : exponent;
    const U64 power = (U64)(exponent + 52 - fraction_bits) << 52;
    const U64 digits = sp_double_bits(D(bits & ~SIGN_64) + D(power)) - power;
    const U64 size = sp_choose_64(exponent >= most, infinite,
                                  ((U64)(exponent - least) << fraction_bits) + digits);
    return (U32)sp_choose_64(value != value, 0x7fff, size | (bits >> 48 & 0x8000));
}

SP_INLINE U32 to_f16(double value)
{
    return to_half(value, 10);
}

SP_INLINE U32 to_bf16(double value)
{
    return to_half(value, 7);
}

/* a * b + c for halves. The product is exact, but may be a tie that a far smaller c must break. */
SP_INLINE double fused(double a, double b, double c)
{
    const double product = a * b, sum = product + c;
    const U64 bits = sp_double_bits(sum), nudge = 1 - ((bits ^ sp_double_bits(c)) >> 63) * 2;
    return D(bits + sp_choose_64((sum == product) & (c != 0) & (sum - sum == 0), nudge, 0));
}

#define ADD(from, a, b, c) ((double)from(a) + from(b))
#define SUB(from, a, b, c) ((double)from(a) - from(b))
#define MUL(from, a, b, c) ((double)from(a) * from(b))
#define FMA(from, a, b, c) fused(from(a), from(b), from(c))
#define LOW(type, OPERATION) to_##type(OPERATION(from_##type, a, b, c))
#define BOTH(type, OPERATION)                                                                      \
    (LOW(type, OPERATION) | to_##type(OPERATION(from_##type, a >> 16, b >> 16, c >> 16)) << 16)
#define HALF_LOOPS(name, type, PARTS)                                                              \
    SP_LOOP_2(add_##name, U32, U32, U32, PARTS(type, ADD))                                         \
    SP_LOOP_2(sub_##name, U32, U32, U32, PARTS(type, SUB))                                         \
    SP_LOOP_2(mul_##name, U32, U32, U32, PARTS(type, MUL))                                         \
    SP_LOOP_3(fma_##name, U32, U32, U32, PARTS(type, FMA))
HALF_LOOPS(f16, f16, LOW)
HALF_LOOPS(f16x2, f16, BOTH)
HALF_LOOPS(bf16, bf16, LOW)
HALF_LOOPS(bf16x2, bf16, BOTH)

SP_INLINE U32 truncated(U32 bits)
{
    const bool fits = (int32_t)(bits & ~SIGN) < (int32_t)sp_float_bits(0x1p31F);
    const U32 limit = sp_choose_32(is_nan(bits), 0, INT32_MAX + (bits >> 31));
    return (U32)(int32_t)F(bits & sp_mask_if(fits)) | (limit & sp_mask_if(!fits));
}

SP_LOOP_1(f16_of_f32, U32, U32, to_f16(F(a)))
SP_LOOP_1(bf16_of_f32, U32, U32, to_bf16(F(a)))
SP_LOOP_2(f16x2_of_f32, U32, U32, U32, to_f16(F(a)) << 16 | to_f16(F(b)))
SP_LOOP_2(bf16x2_of_f32, U32, U32, U32, to_bf16(F(a)) << 16 | to_bf16(F(b)))
SP_LOOP_1(f32_of_f16, U32, U32, f32(from_f16(a)))
SP_LOOP_1(f32_of_bf16, U32, U32, a << 16)
SP_LOOP_1(f32_of_s32, U32, int32_t, sp_float_bits((float)a))
SP_LOOP_1(f32_of_u32, U32, U32, sp_float_bits((float)a))
SP_LOOP_1(s32_of_f32, U32, U32, truncated(a))

/* a * b + c, rounded down. The product is exact, and `lost` is what the sum lacks. */
SP_INLINE U32 fused_down(double a, double b, double c)
{
    const double product = a * b, sum = product + c, of_c = sum - product;
    const double lost = (product - (sum - of_c)) + (c - of_c);
    const float nearest = (float)sum;
    const U32 bits = sp_float_bits(nearest), step = (bits >> 31) * 2 - 1;
    const U32 sign_of_zero = (U32)((sp_double_bits(product) | sp_double_bits(c)) >> 32) & SIGN;
    const bool is_above = (nearest > sum) | ((nearest == sum) & (lost < 0));
    return f32(F((bits + (step & sp_mask_if(is_above))) | (sign_of_zero & sp_mask_if(sum == 0))));
}

SP_INLINE U32 saturated(U32 bits)
{
    const U32 one = sp_float_bits(1);
    return sp_choose_32(bits > INFINITE, 0, sp_choose_32(bits > one, one, bits));
}

/* As set gives it: 1.0 or 0. */
SP_INLINE U32 compared(const sp_math *math, float a, float b)
{
    const U32 order = (sp_mask_if(a < b) & SP_ORDER_LESS) | (sp_mask_if(a == b) & SP_ORDER_EQUAL) |
                      (sp_mask_if(a > b) & SP_ORDER_GREATER);
    return sp_float_bits(1) &
           sp_mask_if(sp_choose_32(order, order, SP_ORDER_NONE) & math->relation);
}

SP_INLINE U32 nearest_tf32(U32 bits)
{
    return sp_choose_32(is_nan(bits), GPU_NAN, bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU;
}

SP_LOOP_3(fma_down, U32, U32, U32, fused_down(F(a), F(b), F(c)))
SP_LOOP_1(saturated_f32, U32, U32, saturated(a))
SP_LOOP_1(tf32_of_f32, U32, U32, nearest_tf32(a))
SP_LOOP_2(set_f32, U32, U32, U32, compared(math, F(a), F(b)))
SP_COMPARING_LOOP(setp_f16, U32, from_f16)
SP_COMPARING_LOOP(setp_bf16, U32, from_bf16)

#define F32 SP_TYPE(F32)
#define F64 SP_TYPE(F64)
#define RN SP_MOD(RN)
#define FTZ SP_MOD(FTZ)
#define HALF_ROWS(name, type)                                                                      \
    {sp_op_fadd, type, 0, 0, RN, 2, add_##name}, {sp_op_fsub, type, 0, 0, RN, 2, sub_##name},      \
        {sp_op_fmul, type, 0, 0, RN, 2, mul_##name},                                               \
    {                                                                                              \
        sp_op_fma, type, 0, 0, RN, 3, fma_##name                                                   \
    }

const sp_loop_row sp_float_loops[] = {
    {sp_op_fadd, F32, 0, 0, RN, 2, add_f32},
    {sp_op_fsub, F32, 0, 0, RN, 2, sub_f32},
    {sp_op_fmul, F32, 0, 0, RN, 2, mul_f32},
    {sp_op_fdiv, F32, 0, 0, RN | SP_MOD(FULL), 2, div_f32},
    {sp_op_fma, F32, 0, 0, RN, 3, fma_f32},
    {sp_op_fadd, F32, 0, FTZ, RN, 2, add_ftz},
    {sp_op_fsub, F32, 0, FTZ, RN, 2, sub_ftz},
    {sp_op_fmul, F32, 0, FTZ, RN, 2, mul_ftz},
    {sp_op_fdiv, F32, 0, FTZ, RN | SP_MOD(FULL), 2, div_ftz},
    {sp_op_fma, F32, 0, FTZ, RN, 3, fma_ftz},
    {sp_op_rcp, F32, 0, 0, RN | FTZ, 1, rcp_f32},
    {sp_op_rcp_approx, F32, 0, SP_MOD(APPROX), FTZ, 1, rcp_f32},
    {sp_op_ex2, F32, 0, SP_MOD(APPROX), FTZ, 1, ex2_f32},
    {sp_op_fabs, F32, 0, 0, FTZ, 1, abs_f32},
    {sp_op_fneg, F32, 0, 0, FTZ, 1, neg_f32},
    {sp_op_fmin, F32, 0, 0, FTZ, 2, min_f32},
    {sp_op_fmax, F32, 0, 0, FTZ, 2, max_f32},
    {sp_op_setp, F32, 0, 0, SP_SETP_MODIFIERS, 0, setp_f32},
    {sp_op_setp, F32, 0, FTZ, SP_SETP_MODIFIERS, 0, setp_ftz},
    {sp_op_setp, F64, 0, 0, SP_SETP_MODIFIERS, 0, setp_f64},
    {sp_op_fadd, F64, 0, 0, RN, 2, add_f64},
    {sp_op_fsub, F64, 0, 0, RN, 2, sub_f64},
    {sp_op_fmul, F64, 0, 0, RN, 2, mul_f64},
    {sp_op_fdiv, F64, 0, 0, RN, 2, div_f64},
    {sp_op_fma, F64, 0, 0, RN, 3, fma_f64},
    HALF_ROWS(f16, SP_TYPE(F16)),
    HALF_ROWS(f16x2, SP_TYPE(F16X2)),
    HALF_ROWS(bf16, SP_TYPE(BF16)),
    HALF_ROWS(bf16x2, SP_TYPE(BF16X2)),
    {sp_op_cvt_real, SP_TYPE(F16), F32, RN, 0, 1, f16_of_f32},
    {sp_op_cvt_real, SP_TYPE(BF16), F32, RN, 0, 1, bf16_of_f32},
    {sp_op_cvt_pair, SP_TYPE(F16X2), F32, RN, 0, 2, f16x2_of_f32},
    {sp_op_cvt_pair, SP_TYPE(BF16X2), F32, RN, 0, 2, bf16x2_of_f32},
    {sp_op_cvt_real, F32, SP_TYPE(F16), 0, FTZ, 1, f32_of_f16},
    {sp_op_cvt_real, F32, SP_TYPE(BF16), 0, 0, 1, f32_of_bf16},
    {sp_op_cvt_from_integer, F32, SP_TYPE(S32), RN, FTZ, 1, f32_of_s32},
    {sp_op_cvt_from_integer, F32, SP_TYPE(U32), RN, FTZ, 1, f32_of_u32},
    {sp_op_cvt_to_integer, SP_TYPE(S32), F32, SP_MOD(RZI), FTZ | SP_MOD(SAT), 1, s32_of_f32},
    {0},
};

const sp_loop_row sp_slow_float_loops[] = {
    {sp_op_fma, F32, 0, SP_MOD(RM), 0, 3, fma_down},
    {sp_op_cvt_real, F32, F32, SP_MOD(SAT), 0, 1, saturated_f32},
    {sp_op_cvt_tf32, SP_TYPE(TF32), F32, RN, 0, 1, tf32_of_f32},
    {sp_op_set, F32, F32, SP_MOD(COMPARISON), 0, 2, set_f32},
    {sp_op_setp, SP_TYPE(F16), 0, 0, SP_SETP_MODIFIERS, 0, setp_f16},
    {sp_op_setp, SP_TYPE(BF16), 0, 0, SP_SETP_MODIFIERS, 0, setp_bf16},
    {0},
};
