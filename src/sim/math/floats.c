/* IEEE arithmetic on f16, bf16, f32 and f64.
 *
 * Any NaN that comes out of the first three is all ones but the sign. An f64 instruction passes on
 * a NaN that it was given, made quiet; given several, b's before c's before a's, except in div. */
#include "sim/math/families.h"
#include "sim/math/real.h"

static sp_real source(const sp_math *math, uint64_t bits)
{
    return sp_real_unpack(sp_real_format_of(math->types[0]), bits, math->modifiers);
}

static sp_real negative(sp_real x)
{
    x.negative = !x.negative;
    return x;
}

/* The sources follow in the order in which their NaNs count. */
static uint64_t result(const sp_math *math, sp_real x, uint64_t first, uint64_t second,
                       uint64_t third)
{
    const sp_real_format format = sp_real_format_of(math->types[0]);
    if (x.kind == SP_REAL_NAN && math->types[0] == SP_PTX_F64) {
        const uint64_t sources[] = {first, second, third};
        for (int i = 0; i < 3; i++)
            if (source(math, sources[i]).kind == SP_REAL_NAN)
                return sources[i] | sp_quiet_bit(format);
    }
    return sp_real_round(format, x, math->modifiers);
}

uint64_t sp_op_fadd(const sp_math *math, sp_lane *x)
{
    sp_real sum = sp_real_add(source(math, x->a), source(math, x->b), math->modifiers);
    return result(math, sum, x->b, x->a, 0);
}

uint64_t sp_op_fsub(const sp_math *math, sp_lane *x)
{
    sp_real sum = sp_real_add(source(math, x->a), negative(source(math, x->b)), math->modifiers);
    return result(math, sum, x->b, x->a, 0);
}

uint64_t sp_op_fmul(const sp_math *math, sp_lane *x)
{
    return result(math, sp_real_multiply(source(math, x->a), source(math, x->b)), x->b, x->a, 0);
}

uint64_t sp_op_fma(const sp_math *math, sp_lane *x)
{
    sp_real product = sp_real_multiply(source(math, x->a), source(math, x->b));
    return result(math, sp_real_add(product, source(math, x->c), math->modifiers), x->b, x->c,
                  x->a);
}

uint64_t sp_op_fdiv(const sp_math *math, sp_lane *x)
{
    return result(math, sp_real_divide(source(math, x->a), source(math, x->b)), x->a, x->b, 0);
}

uint64_t sp_op_rcp(const sp_math *math, sp_lane *x)
{
    return result(math, sp_real_divide(sp_real_from_integer(1), source(math, x->a)), x->a, 0, 0);
}

uint64_t sp_op_sqrt(const sp_math *math, sp_lane *x)
{
    return result(math, sp_real_root(source(math, x->a)), x->a, 0, 0);
}

uint64_t sp_op_fabs(const sp_math *math, sp_lane *x)
{
    sp_real size = source(math, x->a);
    size.negative = false;
    return result(math, size, x->a, 0, 0);
}

uint64_t sp_op_fneg(const sp_math *math, sp_lane *x)
{
    return result(math, negative(source(math, x->a)), x->a, 0, 0);
}

uint64_t sp_op_copysign(const sp_math *math, sp_lane *x)
{
    const uint64_t sign = sp_sign_bit(sp_real_format_of(math->types[0]));
    return (x->a & sign) | (x->b & ~sign);
}

/* a, if it has the order `wanted` to b; -0 is less than +0 here. A number wins over a NaN. */
static uint64_t extreme(const sp_math *math, uint64_t a, uint64_t b, int wanted)
{
    const sp_real_format format = sp_real_format_of(math->types[0]);
    const uint64_t sign = sp_sign_bit(format), kept = SP_WITH(math, ABS) ? ~sign : UINT64_MAX;
    int order = sp_real_order(format, a & kept, b & kept, math->modifiers);
    if (order == SP_ORDER_EQUAL)
        order = a & sign ? SP_ORDER_LESS : SP_ORDER_GREATER;
    if (order == SP_ORDER_NONE && (source(math, b).kind == SP_REAL_NAN) != SP_WITH(math, NAN))
        order = wanted;
    sp_real chosen = source(math, (order == wanted ? a : b) & kept);
    if (SP_WITH(math, XORSIGN))
        chosen.negative = (a ^ b) & sign;
    return result(math, chosen, b, a, 0);
}

static uint64_t extreme_of_all(const sp_math *math, const sp_lane *x, int wanted)
{
    uint64_t of_two = extreme(math, x->a, x->b, wanted);
    return math->sources == 3 ? extreme(math, of_two, x->c, wanted) : of_two;
}

uint64_t sp_op_fmin(const sp_math *math, sp_lane *x)
{
    return extreme_of_all(math, x, SP_ORDER_LESS);
}

uint64_t sp_op_fmax(const sp_math *math, sp_lane *x)
{
    return extreme_of_all(math, x, SP_ORDER_GREATER);
}
