#include "sim/math/real.h"

static const sp_real not_a_number = {.kind = SP_REAL_NAN};

/* E4M3 has no infinity, and gives all but one of its largest exponent's values to numbers. */
static bool has_infinity(sp_real_format format)
{
    return format.exponent_bits != 4;
}

/* The exponent of the least normal number. */
static int least_exponent(sp_real_format format)
{
    return 2 - (1 << (format.exponent_bits - 1));
}

static uint64_t largest_bits(sp_real_format format)
{
    return has_infinity(format) ? sp_infinity_bits(format) - 1 : sp_sign_bit(format) - 2;
}

static int top_bit(sp_u128 digits)
{
    uint64_t high = (uint64_t)(digits >> 64);
    return high ? 127 - __builtin_clzll(high) : 63 - __builtin_clzll((uint64_t)digits);
}

/* The same value with its highest digit at `top`, which must not be below it now. */
static sp_real with_top_at(sp_real x, int top)
{
    int shift = top - top_bit(x.digits);
    x.digits <<= shift;
    x.exponent -= shift;
    return x;
}

static sp_real finite(bool negative, sp_u128 digits, int exponent)
{
    return (sp_real){digits ? SP_REAL_FINITE : SP_REAL_ZERO, negative, exponent, digits};
}

sp_real sp_real_unpack(sp_real_format format, uint64_t bits, uint64_t modifiers)
{
    const uint64_t unit = UINT64_C(1) << format.fraction_bits,
                   size = bits & (sp_sign_bit(format) - 1);
    const bool negative = bits & sp_sign_bit(format);
    const int exponent = least_exponent(format) - format.fraction_bits;
    if (size > largest_bits(format))
        return (sp_real){.kind = size & (unit - 1) ? SP_REAL_NAN : SP_REAL_INFINITE, negative};
    if (size < unit)
        return finite(negative, modifiers & SP_MOD(FTZ) ? 0 : size, exponent);
    return finite(negative, unit | (size & (unit - 1)),
                  exponent + (int)(size >> format.fraction_bits) - 1);
}

sp_real sp_real_from_integer(sp_s128 value)
{
    return finite(value < 0, (sp_u128)(value < 0 ? -value : value), 0);
}

/* Shifts digits out, leaving the lowest set if any of them was. */
static sp_u128 shift_out(sp_u128 digits, int count)
{
    if (count >= 128)
        return digits != 0;
    return digits >> count | (digits >> count << count != digits);
}

static bool rounds_to_zero(bool negative, uint64_t modifiers)
{
    uint64_t inwards = negative ? SP_MOD(RP) | SP_MOD(RPI) : SP_MOD(RM) | SP_MOD(RMI);
    return modifiers & (SP_MOD(RZ) | SP_MOD(RZI) | inwards);
}

/* The size of x in whole units of 2^exponent. */
static sp_u128 round_to(sp_real x, int exponent, uint64_t modifiers)
{
    int count = exponent - x.exponent - 2;
    sp_u128 quarters = count < 0 ? x.digits << -count : shift_out(x.digits, count);
    if (rounds_to_zero(x.negative, modifiers))
        return quarters >> 2;
    if (rounds_to_zero(!x.negative, modifiers))
        return (quarters + 3) >> 2;
    return (quarters + 1 + (quarters >> 2 & 1)) >> 2;
}

sp_real sp_real_whole(sp_real x, uint64_t modifiers)
{
    if (x.kind != SP_REAL_FINITE || x.exponent >= 0)
        return x;
    return finite(x.negative, round_to(x, 0, modifiers), 0);
}

/* The bits without the sign. Under FTZ the GPU rounds to the full count of digits first, and
 * flushes what is then below the least normal number. */
static uint64_t round_size(sp_real_format format, sp_real x, uint64_t modifiers)
{
    const int least = least_exponent(format);
    const uint64_t largest = largest_bits(format);
    int top = x.exponent + top_bit(x.digits);
    if (top < least && modifiers & SP_MOD(FTZ)) {
        sp_u128 digits = round_to(x, top - format.fraction_bits, modifiers);
        return top + top_bit(digits) - format.fraction_bits < least ? 0 : (uint64_t)digits / 2;
    }
    top = top < least ? least : top;
    sp_u128 size = ((sp_u128)(top - least) << format.fraction_bits) +
                   round_to(x, top - format.fraction_bits, modifiers);
    if (size <= largest)
        return (uint64_t)size;
    return rounds_to_zero(x.negative, modifiers) ? largest : largest + 1;
}

uint64_t sp_real_round(sp_real_format format, sp_real x, uint64_t modifiers)
{
    const uint64_t sign = sp_sign_bit(format);
    if (x.kind == SP_REAL_NAN && modifiers & SP_MOD(SAT))
        return 0;
    if (x.kind == SP_REAL_NAN)
        return sign >> 63 ? sign | sp_infinity_bits(format) | sp_quiet_bit(format) : sign - 1;
    if (x.negative && modifiers & (SP_MOD(SAT) | SP_MOD(RELU)))
        return 0;
    uint64_t size = x.kind == SP_REAL_FINITE     ? round_size(format, x, modifiers)
                    : x.kind == SP_REAL_INFINITE ? largest_bits(format) + 1
                                                 : 0;
    if (modifiers & SP_MOD(SAT) && size > sp_one_bits(format))
        size = sp_one_bits(format);
    if (modifiers & SP_MOD(SATFINITE) && size > largest_bits(format))
        size = largest_bits(format);
    return x.negative ? sign | size : size;
}

sp_real sp_real_add(sp_real a, sp_real b, uint64_t modifiers)
{
    const bool opposite = a.negative != b.negative;
    const sp_real cancelled = finite(modifiers & SP_MOD(RM), 0, 0);
    if (a.kind != b.kind)
        return a.kind > b.kind ? a : b;
    if (a.kind != SP_REAL_FINITE)
        return !opposite ? a : a.kind == SP_REAL_ZERO ? cancelled : not_a_number;
    a = with_top_at(a, 125);
    b = with_top_at(b, 125);
    bool a_is_larger = a.exponent != b.exponent ? a.exponent > b.exponent : a.digits > b.digits;
    sp_real sum = a_is_larger ? a : b, small = a_is_larger ? b : a;
    sp_u128 part = shift_out(small.digits, sum.exponent - small.exponent);
    sum.digits = opposite ? sum.digits - part : sum.digits + part;
    return sum.digits ? sum : cancelled;
}

sp_real sp_real_multiply(sp_real a, sp_real b)
{
    const bool negative = a.negative != b.negative;
    if (a.kind == SP_REAL_NAN || b.kind == SP_REAL_NAN)
        return not_a_number;
    if (a.kind != SP_REAL_INFINITE && b.kind != SP_REAL_INFINITE)
        return finite(negative, a.digits * b.digits, a.exponent + b.exponent);
    if (a.kind == SP_REAL_ZERO || b.kind == SP_REAL_ZERO)
        return not_a_number;
    return (sp_real){.kind = SP_REAL_INFINITE, negative};
}

sp_real sp_real_divide(sp_real a, sp_real b)
{
    const bool negative = a.negative != b.negative;
    if (a.kind == SP_REAL_NAN || b.kind == SP_REAL_NAN)
        return not_a_number;
    if (a.kind != b.kind)
        return (sp_real){.kind = a.kind > b.kind ? SP_REAL_INFINITE : SP_REAL_ZERO, negative};
    if (a.kind != SP_REAL_FINITE)
        return not_a_number;
    a = with_top_at(a, 125);
    b = with_top_at(b, 63);
    sp_u128 quotient = a.digits / b.digits;
    return finite(negative, quotient | (quotient * b.digits != a.digits), a.exponent - b.exponent);
}

sp_real sp_real_root(sp_real a)
{
    if (a.negative && a.kind != SP_REAL_ZERO)
        return not_a_number;
    if (a.kind != SP_REAL_FINITE)
        return a;
    a = with_top_at(a, 120);
    if (a.exponent % 2)
        a = with_top_at(a, 121);
    /* Newton's steps come down to the root from above. */
    sp_u128 root = (sp_u128)1 << 61, next = (root + a.digits / root) / 2;
    for (; next < root; next = (root + a.digits / root) / 2)
        root = next;
    return finite(false, root | (root * root != a.digits), a.exponent / 2);
}

int sp_real_order(sp_real_format format, uint64_t a, uint64_t b, uint64_t modifiers)
{
    int64_t ranks[2];
    for (int i = 0; i < 2; i++) {
        uint64_t bits = i ? b : a, size = bits & (sp_sign_bit(format) - 1);
        if (size > sp_infinity_bits(format))
            return SP_ORDER_NONE;
        if (modifiers & SP_MOD(FTZ) && !(size & sp_infinity_bits(format)))
            size = 0;
        ranks[i] = bits & sp_sign_bit(format) ? -(int64_t)size : (int64_t)size;
    }
    return sp_order_of(ranks[0], ranks[1]);
}
