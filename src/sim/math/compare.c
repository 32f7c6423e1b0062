/* Comparisons, and choices between two values. */
#include "sim/math/families.h"
#include "sim/math/real.h"

static bool holds(const sp_math *math, int type, uint64_t a, uint64_t b)
{
    if (sp_type_is_real(type))
        return math->relation & sp_real_order(sp_real_format_of(type), a, b, math->modifiers);
    const bool is_signed = sp_type_is_signed(type);
    return math->relation & sp_order_of(sp_integer_of(a, is_signed), sp_integer_of(b, is_signed));
}

/* For a packed type, p is for the low halves and q for the high ones. */
uint64_t sp_op_setp(const sp_math *math, sp_lane *x)
{
    const int type = sp_element_type(math->types[0]);
    bool p = holds(math, type, x->a, x->b);
    bool q = type == math->types[0] ? !p : holds(math, type, x->a >> 16, x->b >> 16);
    x->second = sp_combine(math, q, x->c);
    return sp_combine(math, p, x->c);
}

uint64_t sp_op_set(const sp_math *math, sp_lane *x)
{
    const int to = sp_element_type(math->types[0]), type = sp_element_type(math->types[1]);
    const uint64_t yes = sp_type_is_real(to) ? sp_one_bits(sp_real_format_of(to)) : UINT64_MAX;
    uint64_t low = sp_combine(math, holds(math, type, x->a, x->b), x->c) ? yes : 0;
    if (type == math->types[1])
        return low;
    uint64_t high = sp_combine(math, holds(math, type, x->a >> 16, x->b >> 16), x->c) ? yes : 0;
    return high << 16 | (low & 0xffff);
}

uint64_t sp_op_selp(const sp_math *math, sp_lane *x)
{
    (void)math;
    return x->c ? x->a : x->b;
}

uint64_t sp_op_slct(const sp_math *math, sp_lane *x)
{
    int order = math->types[1] == SP_PTX_F32
                    ? sp_real_order(sp_real_format_of(SP_PTX_F32), x->c, 0, math->modifiers)
                    : sp_order_of((int64_t)x->c, 0);
    return order & (SP_ORDER_EQUAL | SP_ORDER_GREATER) ? x->a : x->b;
}

uint64_t sp_op_testp(const sp_math *math, sp_lane *x)
{
    const sp_real_format format = sp_real_format_of(math->types[0]);
    const uint64_t size = x->a & ~sp_sign_bit(format), infinity = sp_infinity_bits(format);
    uint64_t is = SP_MOD(NUMBER) | SP_MOD(FINITE);
    if (size >= infinity)
        is = size == infinity ? SP_MOD(NUMBER) | SP_MOD(INFINITE) : SP_MOD(NOTANUMBER);
    else
        is |= size && !(size & infinity) ? SP_MOD(SUBNORMAL) : SP_MOD(NORMAL);
    return (math->modifiers & is) != 0;
}
