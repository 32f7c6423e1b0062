/* Vector loops for integers and predicates. */
#include "sim/math/families.h"
#include "sim/math/loops.h"

/* The low bits that an operand's type has, extended to 32. */
SP_INLINE uint32_t extended(sp_math_operand operand, uint32_t value)
{
    const uint32_t mask = UINT32_MAX >> ((32 - operand.bits) & 31);
    const uint32_t sign = sp_mask_if(operand.is_signed) & (mask ^ mask >> 1);
    return ((value & mask) ^ sign) - sign;
}

SP_INLINE uint32_t narrow(const sp_math *math, uint32_t value)
{
    return extended(math->operands[0], value);
}

SP_INLINE uint32_t source(const sp_math *math, uint32_t value)
{
    return extended(math->operands[1], value);
}

/* For operands of at most 16 bits. */
SP_INLINE bool is_less(const sp_math *math, uint32_t a, uint32_t b)
{
    return (int32_t)source(math, a) < (int32_t)source(math, b);
}

SP_INLINE uint32_t shift_left(uint32_t value, uint32_t count)
{
    return value << (count & 31) & sp_mask_if(count < 32);
}

SP_INLINE uint32_t shift_right(uint32_t value, uint32_t count)
{
    return value >> (count & 31) & sp_mask_if(count < 32);
}

SP_INLINE uint32_t shift_signed(uint32_t value, uint32_t count)
{
    return (uint32_t)((int32_t)value >> (count < 31 ? count : 31));
}

SP_INLINE uint64_t signed_product(uint32_t a, uint32_t b)
{
    return (uint64_t)((int64_t)(int32_t)a * (int32_t)b);
}

/* A double holds the quotient of 32-bit numbers closely enough to cut it down to the right one. */
SP_INLINE uint32_t quotient(uint32_t a, uint32_t b)
{
    const double whole = ((double)a + 0.5) / (double)(b | (b == 0)) - 0.5 + 0x1.8p52;
    return (uint32_t)sp_double_bits(whole);
}

SP_INLINE uint32_t with_sign_of(uint32_t sign, uint32_t value)
{
    const uint32_t mask = shift_signed(sign, 31);
    return (value ^ mask) - mask;
}

SP_INLINE uint32_t signed_quotient(uint32_t a, uint32_t b)
{
    return with_sign_of(a ^ b, quotient(with_sign_of(a, a), with_sign_of(b, b)));
}

SP_INLINE uint32_t chosen_byte(uint32_t a, uint32_t b, uint32_t selector)
{
    const uint32_t top = (selector & 4 ? b : a) << (~selector & 3) * 8;
    return (selector & 8 ? shift_signed(top, 31) : top) >> 24;
}

SP_INLINE uint32_t permuted(uint32_t a, uint32_t b, uint32_t c)
{
    return chosen_byte(a, b, c) | chosen_byte(a, b, c >> 4) << 8 | chosen_byte(a, b, c >> 8) << 16 |
           chosen_byte(a, b, c >> 12) << 24;
}

#define U32 uint32_t
#define U64 uint64_t

SP_LOOP_2(add_16, U32, U32, U32, narrow(math, a + b))
SP_LOOP_2(add_32, U32, U32, U32, a + b)
SP_LOOP_2(add_64, U64, U64, U64, a + b)
SP_LOOP_2(sub_16, U32, U32, U32, narrow(math, a - b))
SP_LOOP_2(sub_32, U32, U32, U32, a - b)
SP_LOOP_2(sub_64, U64, U64, U64, a - b)
SP_LOOP_2(mul_16, U32, U32, U32, narrow(math, (a * b)))
SP_LOOP_2(mul_32, U32, U32, U32, (a * b))
SP_LOOP_2(mul_64, U64, U64, U64, (a * b))
SP_LOOP_3(mad_32, U32, U32, U32, (a * b) + c)
SP_LOOP_3(mad_64, U64, U64, U64, (a * b) + c)
SP_LOOP_2(mul_hi_u32, U32, U32, U32, ((U64)a * b) >> 32)
SP_LOOP_2(mul_hi_s32, U32, U32, U32, signed_product(a, b) >> 32)
SP_LOOP_2(mul_wide_16, U32, U32, U32, source(math, a) * source(math, b))
SP_LOOP_2(mul_wide_u32, U64, U32, U32, ((U64)a * b))
SP_LOOP_2(mul_wide_s32, U64, U32, U32, signed_product(a, b))
SP_LOOP_3(mad_wide_u32, U64, U32, U64, ((U64)a * b) + c)
SP_LOOP_3(mad_wide_s32, U64, U32, U64, signed_product(a, b) + c)
SP_LOOP_2(div_u32, U32, U32, U32, quotient(a, b) | sp_mask_if(!b))
SP_LOOP_2(div_s32, U32, U32, U32, signed_quotient(a, b) | sp_mask_if(!b))
SP_LOOP_2(rem_u32, U32, U32, U32, (a - quotient(a, b) * b) | sp_mask_if(!b))
SP_LOOP_2(rem_s32, U32, U32, U32, (a - signed_quotient(a, b) * b) | sp_mask_if(!b))
SP_LOOP_1(neg_32, U32, U32, -a)
SP_LOOP_1(neg_64, U64, U64, -a)
SP_LOOP_1(abs_32, U32, U32, with_sign_of(a, a))
SP_LOOP_2(min_u32, U32, U32, U32, a < b ? a : b)
SP_LOOP_2(max_u32, U32, U32, U32, a > b ? a : b)
SP_LOOP_2(min_s32, int32_t, int32_t, int32_t, a < b ? a : b)
SP_LOOP_2(max_s32, int32_t, int32_t, int32_t, a > b ? a : b)
SP_LOOP_2(min_16, U32, U32, U32, narrow(math, is_less(math, a, b) ? a : b))
SP_LOOP_2(max_16, U32, U32, U32, narrow(math, is_less(math, a, b) ? b : a))
SP_LOOP_2(min_s64, int64_t, int64_t, int64_t, a < b ? a : b)
SP_LOOP_2(max_s64, int64_t, int64_t, int64_t, a > b ? a : b)

SP_LOOP_2(and_16, U32, U32, U32, narrow(math, (a & b)))
SP_LOOP_2(and_32, U32, U32, U32, (a & b))
SP_LOOP_2(and_64, U64, U64, U64, (a & b))
SP_LOOP_2(or_16, U32, U32, U32, narrow(math, a | b))
SP_LOOP_2(or_32, U32, U32, U32, a | b)
SP_LOOP_2(or_64, U64, U64, U64, a | b)
SP_LOOP_2(xor_16, U32, U32, U32, narrow(math, a ^ b))
SP_LOOP_2(xor_32, U32, U32, U32, a ^ b)
SP_LOOP_2(xor_64, U64, U64, U64, a ^ b)
SP_LOOP_1(not_32, U32, U32, ~a)
SP_LOOP_1(not_64, U64, U64, ~a)
SP_LOOP_2(shl_16, U32, U32, U32, narrow(math, shift_left(a, b)))
SP_LOOP_2(shl_32, U32, U32, U32, shift_left(a, b))
SP_LOOP_2(shl_64, U64, U64, U32, sp_choose_64(b < 64, a << ((U64)b & 63), 0))
SP_LOOP_2(shr_16, U32, U32, U32, shift_signed(narrow(math, a), b))
SP_LOOP_2(shr_u32, U32, U32, U32, shift_right(a, b))
SP_LOOP_2(shr_s32, U32, U32, U32, shift_signed(a, b))
SP_LOOP_2(shr_u64, U64, U64, U32, sp_choose_64(b < 64, a >> ((U64)b & 63), 0))
SP_LOOP_2(shr_s64, int64_t, int64_t, U32, a >> (b < 63 ? b : 63))
SP_LOOP_3(shf_left, U32, U32, U32, b << (c & 31) | shift_right(a, 32 - (c & 31)))
SP_LOOP_3(shf_right, U32, U32, U32, a >> (c & 31) | shift_left(b, 32 - (c & 31)))
SP_LOOP_3(bfe_u32, U32, U32, U32, shift_right(a, b & 0xff) & ~shift_left(UINT32_MAX, c & 0xff))
SP_LOOP_3(prmt, U32, U32, U32, permuted(a, b, c))

SP_LOOP_1(resize_32, U32, U32, narrow(math, source(math, a)))
SP_LOOP_1(widen_unsigned, U64, U32, source(math, a))
SP_LOOP_1(widen_signed, int64_t, U32, (int32_t)source(math, a))
SP_LOOP_1(shorten, U32, U64, narrow(math, (U32)a))

#define AS_IT_IS(x) (x)
#define TOP_16(x) (int32_t)((x) << 16)
#define LOW_16(x) (int32_t)((x)&0xffff)
SP_COMPARING_LOOP(setp_u16, U32, LOW_16)
SP_COMPARING_LOOP(setp_s16, U32, TOP_16)
SP_COMPARING_LOOP(setp_u32, U32, AS_IT_IS)
SP_COMPARING_LOOP(setp_s32, int32_t, AS_IT_IS)
SP_COMPARING_LOOP(setp_u64, U64, AS_IT_IS)
SP_COMPARING_LOOP(setp_s64, int64_t, AS_IT_IS)

#define PREDICATE(row) (*(U32 *)rows[row])

/* In these, `c` is the predicate of all lanes. */
#define SELECTING_LOOP(name, T, value)                                                             \
    SP_INLINE void name##_lanes(const sp_math *restrict math, T results[restrict],                 \
                                const T as[restrict], const T bs[restrict], U32 c)                 \
    {                                                                                              \
        (void)math;                                                                                \
        for (int lane = 0; lane < SP_WARP_LANES; lane++) {                                         \
            const T a = as[lane], b = bs[lane], chosen = c & sp_lane_bit(lane) ? a : b;            \
            results[lane] = (value);                                                               \
        }                                                                                          \
    }                                                                                              \
    SP_LOOPS(name, name##_lanes(math, rows[0], rows[1], rows[2], PREDICATE(3)))
SELECTING_LOOP(selp_16, U32, narrow(math, chosen))
SELECTING_LOOP(selp_32, U32, chosen)
SELECTING_LOOP(selp_64, U64, chosen)

SP_LOOPS(and_pred, PREDICATE(0) = PREDICATE(1) & PREDICATE(2))
SP_LOOPS(or_pred, PREDICATE(0) = PREDICATE(1) | PREDICATE(2))
SP_LOOPS(xor_pred, PREDICATE(0) = PREDICATE(1) ^ PREDICATE(2))
SP_LOOPS(not_pred, PREDICATE(0) = ~PREDICATE(1))

SP_INLINE U32 pick(U32 mask, U32 set, U32 clear)
{
    return (mask & set) | (~mask & clear);
}

/* The bits of lop3 for a table of four rows, by b and c. */
SP_INLINE U32 look_up(U32 table, U32 b, U32 c)
{
    return pick(b, pick(c, -(table >> 3 & 1), -(table >> 2 & 1)),
                pick(c, -(table >> 1 & 1), -(table & 1)));
}

SP_INLINE void lop3_lanes(U32 *restrict d, const U32 *restrict a, const U32 *restrict b,
                          const U32 *restrict c, const U32 *restrict table)
{
    for (int i = 0; i < SP_WARP_LANES; i++)
        d[i] = pick(a[i], look_up(table[i] >> 4, b[i], c[i]), look_up(table[i], b[i], c[i]));
}
SP_LOOPS(lop3, lop3_lanes(rows[0], rows[1], rows[2], rows[3], rows[4]))

SP_INLINE void bfi_lanes(U32 *restrict d, const U32 *restrict a, const U32 *restrict b,
                         const U32 *restrict place, const U32 *restrict length)
{
    for (int i = 0; i < SP_WARP_LANES; i++)
        d[i] = pick(shift_left(~shift_left(UINT32_MAX, length[i] & 0xff), place[i] & 0xff),
                    a[i] << (place[i] & 31), b[i]);
}
SP_LOOPS(bfi_32, bfi_lanes(rows[0], rows[1], rows[2], rows[3], rows[4]))

#define T16 SP_TYPES_16
#define T32 SP_TYPES_32
#define T64 SP_TYPES_64
#define UP_TO_32 (SP_TYPES_BYTE | T16 | T32)
#define UNSIGNED(bits) (SP_TYPE(U##bits) | SP_TYPE(B##bits))
#define SIGNED(bits) SP_TYPE(S##bits)

const sp_loop_row sp_integer_loops[] = {
    {sp_op_add, T16, 0, 0, 0, 2, add_16},
    {sp_op_add, T32, 0, 0, 0, 2, add_32},
    {sp_op_add, T64, 0, 0, 0, 2, add_64},
    {sp_op_sub, T16, 0, 0, 0, 2, sub_16},
    {sp_op_sub, T32, 0, 0, 0, 2, sub_32},
    {sp_op_sub, T64, 0, 0, 0, 2, sub_64},
    {sp_op_mad, T16, 0, SP_MOD(LO), 0, 2, mul_16},
    {sp_op_mad, T32, 0, SP_MOD(LO), 0, 2, mul_32},
    {sp_op_mad, T64, 0, SP_MOD(LO), 0, 2, mul_64},
    {sp_op_mad, T32, 0, SP_MOD(LO), 0, 3, mad_32},
    {sp_op_mad, T64, 0, SP_MOD(LO), 0, 3, mad_64},
    {sp_op_mad, UNSIGNED(32), 0, SP_MOD(HI), 0, 2, mul_hi_u32},
    {sp_op_mad, SIGNED(32), 0, SP_MOD(HI), 0, 2, mul_hi_s32},
    {sp_op_mad, T16, 0, SP_MOD(WIDE), 0, 2, mul_wide_16},
    {sp_op_mad, UNSIGNED(32), 0, SP_MOD(WIDE), 0, 2, mul_wide_u32},
    {sp_op_mad, SIGNED(32), 0, SP_MOD(WIDE), 0, 2, mul_wide_s32},
    {sp_op_mad, UNSIGNED(32), 0, SP_MOD(WIDE), 0, 3, mad_wide_u32},
    {sp_op_mad, SIGNED(32), 0, SP_MOD(WIDE), 0, 3, mad_wide_s32},
    {sp_op_div, UNSIGNED(32), 0, 0, 0, 2, div_u32},
    {sp_op_div, SIGNED(32), 0, 0, 0, 2, div_s32},
    {sp_op_rem, UNSIGNED(32), 0, 0, 0, 2, rem_u32},
    {sp_op_rem, SIGNED(32), 0, 0, 0, 2, rem_s32},
    {sp_op_neg, T32, 0, 0, 0, 1, neg_32},
    {sp_op_neg, T64, 0, 0, 0, 1, neg_64},
    {sp_op_abs, SIGNED(32), 0, 0, 0, 1, abs_32},
    {sp_op_min, UNSIGNED(32), 0, 0, 0, 2, min_u32},
    {sp_op_max, UNSIGNED(32), 0, 0, 0, 2, max_u32},
    {sp_op_min, SIGNED(32), 0, 0, 0, 2, min_s32},
    {sp_op_max, SIGNED(32), 0, 0, 0, 2, max_s32},
    {sp_op_and, SP_TYPE(PRED), 0, 0, 0, 2, and_pred},
    {sp_op_and, T16, 0, 0, 0, 2, and_16},
    {sp_op_and, T32, 0, 0, 0, 2, and_32},
    {sp_op_and, T64, 0, 0, 0, 2, and_64},
    {sp_op_or, SP_TYPE(PRED), 0, 0, 0, 2, or_pred},
    {sp_op_or, T16, 0, 0, 0, 2, or_16},
    {sp_op_or, T32, 0, 0, 0, 2, or_32},
    {sp_op_or, T64, 0, 0, 0, 2, or_64},
    {sp_op_xor, SP_TYPE(PRED), 0, 0, 0, 2, xor_pred},
    {sp_op_xor, T16, 0, 0, 0, 2, xor_16},
    {sp_op_xor, T32, 0, 0, 0, 2, xor_32},
    {sp_op_xor, T64, 0, 0, 0, 2, xor_64},
    {sp_op_not, SP_TYPE(PRED), 0, 0, 0, 1, not_pred},
    {sp_op_not, T32, 0, 0, 0, 1, not_32},
    {sp_op_not, T64, 0, 0, 0, 1, not_64},
    {sp_op_lop3, T32, 0, 0, 0, 4, lop3},
    {sp_op_shl, T16, 0, 0, 0, 2, shl_16},
    {sp_op_shl, T32, 0, 0, 0, 2, shl_32},
    {sp_op_shl, T64, 0, 0, 0, 2, shl_64},
    {sp_op_shr, T16, 0, 0, 0, 2, shr_16},
    {sp_op_shr, UNSIGNED(32), 0, 0, 0, 2, shr_u32},
    {sp_op_shr, SIGNED(32), 0, 0, 0, 2, shr_s32},
    {sp_op_shr, UNSIGNED(64), 0, 0, 0, 2, shr_u64},
    {sp_op_shr, SIGNED(64), 0, 0, 0, 2, shr_s64},
    {sp_op_shf, T32, 0, SP_MOD(LEFT) | SP_MOD(WRAP), 0, 3, shf_left},
    {sp_op_shf, T32, 0, SP_MOD(RIGHT) | SP_MOD(WRAP), 0, 3, shf_right},
    {sp_op_bfe, UNSIGNED(32), 0, 0, 0, 3, bfe_u32},
    {sp_op_bfi, T32, 0, 0, 0, 4, bfi_32},
    {sp_op_prmt, T32, 0, 0, 0, 3, prmt},
    {sp_op_cvt_integer, UP_TO_32, UP_TO_32, 0, 0, 1, resize_32},
    {sp_op_cvt_integer, T64, SIGNED(8) | SIGNED(16) | SIGNED(32), 0, 0, 1, widen_signed},
    {sp_op_cvt_integer, T64, UP_TO_32, 0, 0, 1, widen_unsigned},
    {sp_op_cvt_integer, UP_TO_32, T64, 0, 0, 1, shorten},
    {sp_op_setp, UNSIGNED(16), 0, 0, SP_SETP_MODIFIERS, 0, setp_u16},
    {sp_op_setp, SIGNED(16), 0, 0, SP_SETP_MODIFIERS, 0, setp_s16},
    {sp_op_setp, UNSIGNED(32), 0, 0, SP_SETP_MODIFIERS, 0, setp_u32},
    {sp_op_setp, SIGNED(32), 0, 0, SP_SETP_MODIFIERS, 0, setp_s32},
    {sp_op_setp, UNSIGNED(64), 0, 0, SP_SETP_MODIFIERS, 0, setp_u64},
    {sp_op_setp, SIGNED(64), 0, 0, SP_SETP_MODIFIERS, 0, setp_s64},
    {sp_op_selp, T16, 0, 0, 0, 3, selp_16},
    {sp_op_selp, T32 | SP_TYPE(F32), 0, 0, 0, 3, selp_32},
    {sp_op_selp, T64 | SP_TYPE(F64), 0, 0, 0, 3, selp_64},
    {0},
};

const sp_loop_row sp_slow_integer_loops[] = {
    {sp_op_min, T16, 0, 0, 0, 2, min_16},
    {sp_op_max, T16, 0, 0, 0, 2, max_16},
    {sp_op_min, SIGNED(64), 0, 0, 0, 2, min_s64},
    {sp_op_max, SIGNED(64), 0, 0, 0, 2, max_s64},
    {0},
};
