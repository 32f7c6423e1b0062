/* Logic, shifts, and instructions on fields of bits. */
#include "sim/math/families.h"

uint64_t sp_op_and(const sp_math *math, sp_lane *x)
{
    (void)math;
    return x->a & x->b;
}

uint64_t sp_op_or(const sp_math *math, sp_lane *x)
{
    (void)math;
    return x->a | x->b;
}

uint64_t sp_op_xor(const sp_math *math, sp_lane *x)
{
    (void)math;
    return x->a ^ x->b;
}

uint64_t sp_op_not(const sp_math *math, sp_lane *x)
{
    (void)math;
    return ~x->a;
}

uint64_t sp_op_cnot(const sp_math *math, sp_lane *x)
{
    (void)math;
    return !x->a;
}

uint64_t sp_op_lop3(const sp_math *math, sp_lane *x)
{
    uint64_t result = 0;
    for (int row = 0; row < 8; row++)
        if (x->d >> row & 1)
            result |=
                (row & 4 ? x->a : ~x->a) & (row & 2 ? x->b : ~x->b) & (row & 1 ? x->c : ~x->c);
    x->second = sp_combine(math, (uint32_t)result != 0, x->e);
    return result;
}

static uint64_t shift_left(uint64_t value, uint64_t count)
{
    return count < 64 ? value << count : 0;
}

static uint64_t shift_right(const sp_math *math, uint64_t value, uint64_t count)
{
    return (uint64_t)(sp_integer_of(value, math->operands[0].is_signed) >>
                      (count < 64 ? count : 64));
}

uint64_t sp_op_shl(const sp_math *math, sp_lane *x)
{
    (void)math;
    return shift_left(x->a, x->b);
}

uint64_t sp_op_shr(const sp_math *math, sp_lane *x)
{
    return shift_right(math, x->a, x->b);
}

/* A count of bits under .clamp or .wrap. */
static uint64_t limited(const sp_math *math, uint64_t count)
{
    return SP_WITH(math, WRAP) ? count & 31 : count < 32 ? count : 32;
}

uint64_t sp_op_shf(const sp_math *math, sp_lane *x)
{
    uint64_t both = x->b << 32 | x->a, count = limited(math, x->c);
    return SP_WITH(math, LEFT) ? both << count >> 32 : both >> count;
}

/* A mode of prmt is a choice among four of the selectors that the plain form takes. */
static uint64_t byte_selectors(const sp_math *math, uint64_t c)
{
    static const struct {
        uint64_t mode;
        uint16_t selectors[4];
    } modes[] = {
        {SP_MOD(F4E), {0x3210, 0x4321, 0x5432, 0x6543}},
        {SP_MOD(B4E), {0x5670, 0x6701, 0x7012, 0x0123}},
        {SP_MOD(RC8), {0x0000, 0x1111, 0x2222, 0x3333}},
        {SP_MOD(ECL), {0x3210, 0x3211, 0x3222, 0x3333}},
        {SP_MOD(ECR), {0x0000, 0x1110, 0x2210, 0x3210}},
        {SP_MOD(RC16), {0x1010, 0x3232, 0x1010, 0x3232}},
    };
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
        if (math->modifiers & modes[i].mode)
            return modes[i].selectors[c & 3];
    return c;
}

uint64_t sp_op_prmt(const sp_math *math, sp_lane *x)
{
    uint64_t both = x->b << 32 | x->a, selectors = byte_selectors(math, x->c), result = 0;
    for (int i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = both >> (selectors & 7) * 8 & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << i * 8;
    }
    return result;
}

uint64_t sp_op_popc(const sp_math *math, sp_lane *x)
{
    (void)math;
    return (uint64_t)__builtin_popcountll(x->a);
}

/* The bits up to the highest that is set. */
static uint64_t length(uint64_t value)
{
    return value ? 64 - (uint64_t)__builtin_clzll(value) : 0;
}

uint64_t sp_op_clz(const sp_math *math, sp_lane *x)
{
    return math->operands[1].bits - length(x->a);
}

uint64_t sp_op_bfind(const sp_math *math, sp_lane *x)
{
    uint64_t bits = length(sp_integer_of(x->a, math->operands[1].is_signed) < 0 ? ~x->a : x->a);
    return bits && SP_WITH(math, SHIFTAMT) ? math->operands[1].bits - bits : bits - 1;
}

uint64_t sp_op_fns(const sp_math *math, sp_lane *x)
{
    (void)math;
    int64_t wanted = (int32_t)x->c, step = wanted < 0 ? -1 : 1;
    if (!wanted)
        return x->b < 32 && x->a >> x->b & 1 ? x->b : UINT32_MAX;
    for (uint64_t at = x->b; at < 32; at += (uint64_t)step) {
        wanted -= x->a >> at & 1 ? step : 0;
        if (!wanted)
            return at;
    }
    return UINT32_MAX;
}

uint64_t sp_op_brev(const sp_math *math, sp_lane *x)
{
    uint64_t result = 0;
    for (int i = 0; i < math->operands[0].bits; i++)
        result = result << 1 | (x->a >> i & 1);
    return result;
}

/* The place or the length of a field. */
static uint64_t field_bound(const sp_math *math, uint64_t value)
{
    return math->operands[0].bits == 32 ? value & 0xff : value;
}

static uint64_t field(const sp_math *math, uint64_t value, uint64_t bits)
{
    return bits ? sp_extend(value, bits < 64 ? (int)bits : 64, math->operands[0].is_signed) : 0;
}

uint64_t sp_op_bfe(const sp_math *math, sp_lane *x)
{
    return field(math, shift_right(math, x->a, field_bound(math, x->b)), field_bound(math, x->c));
}

uint64_t sp_op_bfi(const sp_math *math, sp_lane *x)
{
    uint64_t place = field_bound(math, x->c);
    uint64_t mask = shift_left(sp_low_bits(UINT64_MAX, field_bound(math, x->d)), place);
    return (shift_left(x->a, place) & mask) | (x->b & ~mask);
}

uint64_t sp_op_szext(const sp_math *math, sp_lane *x)
{
    return field(math, x->a, limited(math, x->b));
}

uint64_t sp_op_bmsk(const sp_math *math, sp_lane *x)
{
    return sp_low_bits(UINT64_MAX, limited(math, x->b)) << limited(math, x->a);
}
