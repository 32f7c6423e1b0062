#include "sim/math/lane.h"

#include "base/warp.h"

int sp_element_type(int type)
{
    switch (type) {
    case SP_PTX_U16X2:
        return SP_PTX_U16;
    case SP_PTX_S16X2:
        return SP_PTX_S16;
    case SP_PTX_F16X2:
        return SP_PTX_F16;
    case SP_PTX_BF16X2:
        return SP_PTX_BF16;
    case SP_PTX_F32X2:
        return SP_PTX_F32;
    case SP_PTX_E4M3X2:
        return SP_PTX_E4M3;
    case SP_PTX_E5M2X2:
        return SP_PTX_E5M2;
    default:
        return type;
    }
}

static inline uint64_t read_lane(sp_math_operand operand, const void *row, uint32_t lane)
{
    if (operand.bits == 64)
        return ((const uint64_t *)row)[lane];
    if (operand.bits == 1)
        return *(const uint32_t *)row >> lane & 1;
    return sp_extend(((const uint32_t *)row)[lane], operand.bits, operand.is_signed);
}

static inline void write_lane(sp_math_operand operand, void *row, uint32_t lane, uint64_t value)
{
    if (operand.bits == 64)
        ((uint64_t *)row)[lane] = value;
    else if (operand.bits == 1)
        *(uint32_t *)row |= (uint32_t)(value & 1) << lane;
    else
        ((uint32_t *)row)[lane] = (uint32_t)sp_extend(value, operand.bits, operand.is_signed);
}

/* The instruction for one half of packed operands. */
static sp_math half_of(const sp_math *math)
{
    sp_math half = *math;
    half.types[0] = (uint8_t)sp_element_type(math->types[0]);
    for (int i = 0; i < math->results + math->sources; i++)
        half.operands[i] =
            (sp_math_operand){math->operands[0].bits / 2, false, sp_type_is_signed(half.types[0])};
    return half;
}

static uint64_t run_halves(const sp_math *half, const sp_lane *whole)
{
    bool is_signed = half->operands[0].is_signed;
    const int bits = half->operands[0].bits;
    uint64_t result = 0;
    for (int shift = 0; shift < 2 * bits; shift += bits) {
        sp_lane part = {.a = sp_extend(whole->a >> shift, bits, is_signed),
                        .b = sp_extend(whole->b >> shift, bits, is_signed),
                        .c = sp_extend(whole->c >> shift, bits, is_signed)};
        result |= sp_extend(half->each(half, &part), bits, false) << shift;
    }
    return result;
}

void sp_math_by_lane(const sp_math *math, void *const *rows, uint32_t lanes)
{
    const int first = math->results + math->writes_carry, carry = first + math->sources;
    const bool packed = math->kind == SP_MATH_PACKED;
    const sp_math half = packed ? half_of(math) : *math;
    for (int i = 0; i < first; i++)
        if (math->operands[i].bits == 1)
            *(uint32_t *)rows[i] = 0;
    SP_EACH_LANE(lane, lanes)
    {
        uint64_t in[5] = {0};
        for (int i = 0; i < math->sources; i++)
            in[i] = read_lane(math->operands[first + i], rows[first + i], lane);
        sp_lane x = {.a = in[0], .b = in[1], .c = in[2], .d = in[3], .e = in[4]};
        if (math->reads_carry)
            x.carry = read_lane(math->operands[carry], rows[carry], lane);
        uint64_t result = packed ? run_halves(&half, &x) : math->each(math, &x);
        write_lane(math->operands[0], rows[0], lane, result);
        if (first > 1)
            write_lane(math->operands[1], rows[1], lane, x.second);
    }
}

void sp_math_on_pairs(const sp_math *math, void *const *rows, uint32_t lanes)
{
    const sp_math single = half_of(math);
    void *halves[SP_MATH_OPERANDS] = {0};
    (void)lanes;
    for (size_t half = 0; half < 2; half++) {
        for (int i = 0; i < math->results + math->sources; i++)
            halves[i] = (uint32_t *)rows[i] + half * SP_WARP_LANES;
        math->on_singles(&single, halves, SP_ALL_LANES);
    }
}
