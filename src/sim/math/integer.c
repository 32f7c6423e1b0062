/* Integer arithmetic, on every width. */
#include "sim/math/families.h"

static sp_s128 number(const sp_math *math, uint64_t source)
{
    return sp_integer_of(source, sp_type_is_signed(math->types[0]));
}

static uint64_t add(const sp_math *math, sp_lane *x, uint64_t a, uint64_t b, uint64_t carry)
{
    const uint8_t bits = math->operands[0].bits;
    if (SP_WITH(math, SAT))
        return (uint64_t)sp_saturate(number(math, a) + number(math, b) + carry, bits, true);
    sp_u128 sum = (sp_u128)sp_low_bits(a, bits) + sp_low_bits(b, bits) + carry;
    x->second = (uint64_t)(sum >> bits);
    return (uint64_t)sum;
}

uint64_t sp_op_add(const sp_math *math, sp_lane *x)
{
    return add(math, x, x->a, x->b, x->carry);
}

/* The GPU adds the complement, so after a subtraction the flag is set if nothing was borrowed. That
 * shows only where a chain mixes additions and subtractions. */
uint64_t sp_op_sub(const sp_math *math, sp_lane *x)
{
    return add(math, x, x->a, ~x->b, math->reads_carry ? x->carry : 1);
}

/* mul too, whose c is 0. */
uint64_t sp_op_mad(const sp_math *math, sp_lane *x)
{
    sp_u128 product = (sp_u128)number(math, x->a) * (sp_u128)number(math, x->b);
    if (SP_WITH(math, HI))
        product >>= math->operands[0].bits;
    return add(math, x, (uint64_t)product, x->c, x->carry);
}

uint64_t sp_op_mad24(const sp_math *math, sp_lane *x)
{
    const bool is_signed = math->operands[0].is_signed;
    uint64_t product = sp_extend(x->a, 24, is_signed) * sp_extend(x->b, 24, is_signed);
    return add(math, x, sp_extend(product >> (SP_WITH(math, HI) ? 16 : 0), 32, is_signed), x->c, 0);
}

uint64_t sp_op_sad(const sp_math *math, sp_lane *x)
{
    return x->c + (number(math, x->a) < number(math, x->b) ? x->b - x->a : x->a - x->b);
}

/* The ISA leaves division by zero open. The GPU sets every bit, for the remainder too. */
uint64_t sp_op_div(const sp_math *math, sp_lane *x)
{
    return x->b ? (uint64_t)(number(math, x->a) / number(math, x->b)) : UINT64_MAX;
}

uint64_t sp_op_rem(const sp_math *math, sp_lane *x)
{
    return x->b ? (uint64_t)(number(math, x->a) % number(math, x->b)) : UINT64_MAX;
}

uint64_t sp_op_abs(const sp_math *math, sp_lane *x)
{
    return number(math, x->a) < 0 ? -x->a : x->a;
}

uint64_t sp_op_neg(const sp_math *math, sp_lane *x)
{
    (void)math;
    return -x->a;
}

static uint64_t relu(const sp_math *math, uint64_t value)
{
    return SP_WITH(math, RELU) && number(math, value) < 0 ? 0 : value;
}

uint64_t sp_op_min(const sp_math *math, sp_lane *x)
{
    return relu(math, number(math, x->a) < number(math, x->b) ? x->a : x->b);
}

uint64_t sp_op_max(const sp_math *math, sp_lane *x)
{
    return relu(math, number(math, x->a) > number(math, x->b) ? x->a : x->b);
}

/* The parts of a, of `bits` each, times as many of the low bytes of b. */
static uint64_t dot(const sp_math *math, uint64_t a, int bits, uint64_t b)
{
    uint64_t sum = 0;
    for (int i = 0; i * bits < 32; i++)
        sum += sp_extend(a >> i * bits, bits, sp_type_is_signed(math->types[0])) *
               sp_extend(b >> i * 8, 8, sp_type_is_signed(math->types[1]));
    return sum;
}

uint64_t sp_op_dp4a(const sp_math *math, sp_lane *x)
{
    return x->c + dot(math, x->a, 8, x->b);
}

uint64_t sp_op_dp2a(const sp_math *math, sp_lane *x)
{
    return x->c + dot(math, x->a, 16, SP_WITH(math, HI) ? x->b >> 16 : x->b);
}
