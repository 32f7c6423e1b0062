/* The instructions that the GPU answers from tables, to within a few units of the last place.
 *
 * We give the true value, rounded. It comes from series in doubles and not from the C library, so
 * that one input gives one result on every host. */
#include "sim/math/families.h"
#include "sim/math/loops.h"
#include "sim/math/real.h"

#define LN_2 0.6931471805599453
#define TWO_PI 6.283185307179586

static double source(const sp_math *math, uint64_t bits)
{
    sp_real x = sp_real_unpack(sp_real_format_of(math->types[0]), bits, math->modifiers);
    return sp_as_double(sp_real_round(sp_real_format_of(SP_PTX_F64), x, 0));
}

static sp_real real_of(double value)
{
    return sp_real_unpack(sp_real_format_of(SP_PTX_F64), sp_double_bits(value), 0);
}

static uint64_t result(const sp_math *math, double value)
{
    return sp_real_round(sp_real_format_of(math->types[0]), real_of(value), math->modifiers);
}

uint64_t sp_op_ex2(const sp_math *math, sp_lane *x)
{
    return result(math, sp_power_of_two(source(math, x->a)));
}

uint64_t sp_op_lg2(const sp_math *math, sp_lane *x)
{
    const double a = source(math, x->a);
    if (!(a > 0 && a < __builtin_inf()))
        return result(math, a == 0 ? -__builtin_inf() : a < 0 ? __builtin_nan("") : a);
    /* a is 2^power * near, with near from 0.75 to 1.5. */
    int64_t power = (int64_t)((sp_double_bits(a) + (UINT64_C(1) << 51)) >> 52) - 1023;
    double near = sp_as_double(sp_double_bits(a) - ((uint64_t)power << 52));
    double ratio = (near - 1) / (near + 1), sum = 0;
    for (int n = 15; n > 0; n -= 2)
        sum = sum * ratio * ratio + 1.0 / n;
    return result(math, (double)power + 2 * ratio * sum / LN_2);
}

/* The sine of an angle in whole turns. */
static double sine(double turns)
{
    if (turns >= 0x1p50 || turns <= -0x1p50)
        return turns - turns;
    double part = turns == 0 ? turns : turns - ((turns + 0x1.8p52) - 0x1.8p52);
    double angle = TWO_PI * (part > 0.25 ? 0.5 - part : part < -0.25 ? -0.5 - part : part), sum = 1;
    for (int n = 17; n > 1; n -= 2)
        sum = 1 - sum * angle * angle / (n * (n - 1));
    return angle * sum;
}

uint64_t sp_op_sin(const sp_math *math, sp_lane *x)
{
    return result(math, sine(source(math, x->a) / TWO_PI));
}

uint64_t sp_op_cos(const sp_math *math, sp_lane *x)
{
    return result(math, sine(source(math, x->a) / TWO_PI + 0.25));
}

uint64_t sp_op_tanh(const sp_math *math, sp_lane *x)
{
    const double a = source(math, x->a);
    if (a > -0x1p-7 && a < 0x1p-7)
        return result(math, a * (1 - a * a / 3));
    return result(math, 1 - 2 / (sp_power_of_two(2 * a / LN_2) + 1));
}

/* With .ftz, an f64 instruction reads and writes only the high 32 bits. */
static uint64_t reciprocal(const sp_math *math, uint64_t a, bool of_root)
{
    const bool coarse = math->types[0] == SP_PTX_F64 && SP_WITH(math, FTZ);
    const sp_real_format format =
        coarse ? (sp_real_format){11, 20} : sp_real_format_of(math->types[0]);
    const int dropped = coarse ? 32 : 0;
    sp_real value = sp_real_unpack(format, a >> dropped, math->modifiers);
    if (value.kind == SP_REAL_NAN && math->types[0] == SP_PTX_F64 && !coarse)
        return a | sp_quiet_bit(format);
    value = sp_real_divide(sp_real_from_integer(1), of_root ? sp_real_root(value) : value);
    return sp_real_round(format, value, math->modifiers) << dropped;
}

uint64_t sp_op_rsqrt(const sp_math *math, sp_lane *x)
{
    return reciprocal(math, x->a, true);
}

uint64_t sp_op_rcp_approx(const sp_math *math, sp_lane *x)
{
    return reciprocal(math, x->a, false);
}

/* It multiplies by 1 / b, which is flushed to zero past 2^126. */
uint64_t sp_op_div_approx(const sp_math *math, sp_lane *x)
{
    const double a = source(math, x->a), b = source(math, x->b);
    return result(math, b > 0x1p126 ? a * 0.0 : b < -0x1p126 ? a * -0.0 : a / b);
}
