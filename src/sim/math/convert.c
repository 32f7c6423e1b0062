/* cvt. Its first type is the result's, and its second the source's. */
#include "sim/math/families.h"
#include "sim/math/real.h"

/* Here .ftz is only about f32, and the GPU leaves it out on the way to f16. */
static uint64_t modifiers_for(const sp_math *math, int type)
{
    const bool flushes = type == SP_PTX_F32 && math->types[0] != SP_PTX_F16;
    return flushes ? math->modifiers : math->modifiers & ~SP_MOD(FTZ);
}

static sp_real source(const sp_math *math, uint64_t bits)
{
    const int type = sp_element_type(math->types[1]);
    return sp_real_unpack(sp_real_format_of(type), bits, modifiers_for(math, type));
}

static uint64_t result(const sp_math *math, sp_real x)
{
    const int type = sp_element_type(math->types[0]);
    return sp_real_round(sp_real_format_of(type), x, modifiers_for(math, type));
}

static uint64_t saturated(const sp_math *math, sp_s128 value)
{
    return (uint64_t)sp_saturate(value, math->operands[0].bits, math->operands[0].is_signed);
}

uint64_t sp_op_cvt_integer(const sp_math *math, sp_lane *x)
{
    sp_s128 value = sp_integer_of(x->a, math->operands[1].is_signed);
    return SP_WITH(math, SAT) ? saturated(math, value) : x->a;
}

uint64_t sp_op_cvt_to_integer(const sp_math *math, sp_lane *x)
{
    const int bits = math->operands[0].bits;
    sp_real whole = sp_real_whole(source(math, x->a), math->modifiers);
    if (whole.kind == SP_REAL_NAN)
        return bits == 64 || math->types[1] == SP_PTX_F64 ? UINT64_C(1) << (bits - 1) : 0;
    sp_s128 size = whole.kind == SP_REAL_ZERO ? 0 : (sp_s128)1 << 64;
    if (whole.kind == SP_REAL_FINITE && whole.exponent < 64)
        size = (sp_s128)(whole.digits << whole.exponent);
    return saturated(math, whole.negative ? -size : size);
}

uint64_t sp_op_cvt_from_integer(const sp_math *math, sp_lane *x)
{
    return result(math, sp_real_from_integer(sp_integer_of(x->a, math->operands[1].is_signed)));
}

/* To and from f64, a NaN keeps its sign and as much of its payload as fits. */
static uint64_t carried_nan(const sp_math *math, uint64_t bits)
{
    const sp_real_format to = sp_real_format_of(math->types[0]);
    const sp_real_format from = sp_real_format_of(math->types[1]);
    if (SP_WITH(math, FTZ) && math->types[1] == SP_PTX_F32)
        bits = sp_sign_bit(from) - 1;
    uint64_t payload = bits << (64 - from.fraction_bits) >> (64 - to.fraction_bits);
    uint64_t sign = bits & sp_sign_bit(from) ? sp_sign_bit(to) : 0;
    return sign | sp_infinity_bits(to) | sp_quiet_bit(to) | payload;
}

uint64_t sp_op_cvt_real(const sp_math *math, sp_lane *x)
{
    const int to = math->types[0], from = math->types[1];
    /* These only move bits, so they leave a NaN as it is. */
    if (!math->modifiers && to == from && math->operands[0].bits >= 32)
        return x->a;
    if (!math->modifiers && to == SP_PTX_F32 && from == SP_PTX_BF16)
        return x->a << 16;
    sp_real value = source(math, x->a);
    if (value.kind == SP_REAL_NAN && !SP_WITH(math, SAT) &&
        (to == SP_PTX_F64 || from == SP_PTX_F64))
        return carried_nan(math, x->a);
    if (math->modifiers & (SP_MOD(RNI) | SP_MOD(RZI) | SP_MOD(RMI) | SP_MOD(RPI)))
        value = sp_real_whole(value, math->modifiers);
    return result(math, value);
}

/* Two values, from two sources or from the halves of one, into the halves of the result. */
uint64_t sp_op_cvt_pair(const sp_math *math, sp_lane *x)
{
    uint64_t high = math->sources == 2 ? x->a : x->a >> math->operands[1].bits / 2;
    uint64_t low = math->sources == 2 ? x->b : x->a;
    return result(math, source(math, high)) << math->operands[0].bits / 2 |
           result(math, source(math, low));
}

uint64_t sp_op_cvt_tf32(const sp_math *math, sp_lane *x)
{
    enum { DROPPED = 13, UNIT = 1 << DROPPED, INFINITE = 0x7f800000 };
    if (!SP_WITH(math, RNA))
        return result(math, source(math, x->a)) << DROPPED;
    /* The GPU does this on the bits, which can make a number of a NaN. */
    uint64_t bits = (x->a & INFINITE) == INFINITE ? x->a : x->a + UNIT / 2;
    if (SP_WITH(math, SATFINITE) && (bits & INFINITE) == INFINITE)
        bits -= UNIT;
    return bits >> DROPPED << DROPPED;
}

uint64_t sp_op_cvt_pack(const sp_math *math, sp_lane *x)
{
    const int bits = sp_ptx_type_bits((sp_ptx_type)math->types[0]);
    const uint64_t values[] = {x->a, x->b};
    uint64_t packed = x->c;
    for (int i = 0; i < 2; i++) {
        sp_s128 value = sp_saturate((int32_t)values[i], bits, sp_type_is_signed(math->types[0]));
        packed = packed << bits | sp_extend((uint64_t)value, bits, false);
    }
    return packed;
}
