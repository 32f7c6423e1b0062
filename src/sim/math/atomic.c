/* The arithmetic of atom and red. Bits above the type may hold anything, in the result too. */
#include "sim/math/families.h"
#include "sim/math/real.h"

static uint64_t add_reals(sp_ptx_type type, uint64_t modifiers, uint64_t a, uint64_t b)
{
    const sp_math math = {.types = {(uint8_t)type}, .modifiers = modifiers};
    return sp_op_fadd(&math, &(sp_lane){.a = a, .b = b});
}

static uint64_t add_halves(sp_ptx_type type, uint64_t a, uint64_t b)
{
    return add_reals(type, 0, a >> 16, b >> 16) << 16 | add_reals(type, 0, a, b);
}

static uint64_t extreme(sp_lane_function *choose, sp_ptx_type type, uint64_t a, uint64_t b)
{
    const sp_math math = {.types = {(uint8_t)type}};
    return choose(&math, &(sp_lane){.a = a >> 16 & 0xffff, .b = b >> 16 & 0xffff}) << 16 |
           choose(&math, &(sp_lane){.a = a & 0xffff, .b = b & 0xffff});
}

/* There a NaN in f64 is passed on as it is, and not made quiet. */
static uint64_t add_in_global_memory(uint64_t old, uint64_t b)
{
    const uint64_t infinity = sp_infinity_bits(sp_real_format_of(SP_PTX_F64)) << 1;
    return b << 1 > infinity ? b : old << 1 > infinity ? old : add_reals(SP_PTX_F64, 0, old, b);
}

#define ATOMIC(name, T, value)                                                                     \
    static uint64_t name(uint64_t old_bits, uint64_t b_bits, uint64_t c, bool shared)              \
    {                                                                                              \
        const T old = (T)old_bits, b = (T)b_bits;                                                  \
        (void)old, (void)c, (void)shared;                                                          \
        return (uint64_t)(T)(value);                                                               \
    }

ATOMIC(and_bits, uint64_t, (old & b))
ATOMIC(or_bits, uint64_t, old | b)
ATOMIC(xor_bits, uint64_t, old ^ b)
ATOMIC(exchange, uint64_t, b)
ATOMIC(swap_16, uint16_t, old == b ? c : old)
ATOMIC(swap_32, uint32_t, old == b ? c : old)
ATOMIC(swap_64, uint64_t, old == b ? c : old)
ATOMIC(add_32, uint32_t, old + b)
ATOMIC(add_64, uint64_t, old + b)
ATOMIC(increment, uint32_t, old >= b ? 0 : old + 1)
ATOMIC(decrement, uint32_t, old == 0 || old > b ? b : old - 1)
ATOMIC(min_u32, uint32_t, old < b ? old : b)
ATOMIC(min_s32, uint32_t, (int32_t)old < (int32_t)b ? old : b)
ATOMIC(min_u64, uint64_t, old < b ? old : b)
ATOMIC(min_s64, uint64_t, (int64_t)old < (int64_t)b ? old : b)
ATOMIC(max_u32, uint32_t, old > b ? old : b)
ATOMIC(max_s32, uint32_t, (int32_t)old > (int32_t)b ? old : b)
ATOMIC(max_u64, uint64_t, old > b ? old : b)
ATOMIC(max_s64, uint64_t, (int64_t)old > (int64_t)b ? old : b)
ATOMIC(add_f16, uint16_t, add_reals(SP_PTX_F16, 0, old, b))
ATOMIC(add_bf16, uint16_t, add_reals(SP_PTX_BF16, 0, old, b))
ATOMIC(add_f16x2, uint32_t, add_halves(SP_PTX_F16, old, b))
ATOMIC(add_bf16x2, uint32_t, add_halves(SP_PTX_BF16, old, b))
ATOMIC(min_f16, uint32_t, extreme(sp_op_fmin, SP_PTX_F16, old, b))
ATOMIC(max_f16, uint32_t, extreme(sp_op_fmax, SP_PTX_F16, old, b))
ATOMIC(min_bf16, uint32_t, extreme(sp_op_fmin, SP_PTX_BF16, old, b))
ATOMIC(max_bf16, uint32_t, extreme(sp_op_fmax, SP_PTX_BF16, old, b))
ATOMIC(add_f32, uint32_t, add_reals(SP_PTX_F32, shared ? 0 : SP_MOD(FTZ), old, b))
ATOMIC(add_f64, uint64_t, shared ? add_reals(SP_PTX_F64, 0, b, old) : add_in_global_memory(old, b))

sp_math_atomic *sp_math_find_atomic(const sp_ptx_instruction *instruction)
{
    static const struct {
        const char *operation;
        uint64_t types;
        sp_math_atomic *function;
    } rows[] = {
        {"and", SP_TYPES_32 | SP_TYPES_64, and_bits},
        {"or", SP_TYPES_32 | SP_TYPES_64, or_bits},
        {"xor", SP_TYPES_32 | SP_TYPES_64, xor_bits},
        {"exch", SP_TYPES_32 | SP_TYPES_64, exchange},
        {"cas", SP_TYPES_16, swap_16},
        {"cas", SP_TYPES_32, swap_32},
        {"cas", SP_TYPES_64, swap_64},
        {"add", SP_TYPES_32, add_32},
        {"add", SP_TYPES_64, add_64},
        {"inc", SP_TYPE(U32), increment},
        {"dec", SP_TYPE(U32), decrement},
        {"min", SP_TYPE(U32), min_u32},
        {"min", SP_TYPE(S32), min_s32},
        {"min", SP_TYPE(U64), min_u64},
        {"min", SP_TYPE(S64), min_s64},
        {"max", SP_TYPE(U32), max_u32},
        {"max", SP_TYPE(S32), max_s32},
        {"max", SP_TYPE(U64), max_u64},
        {"max", SP_TYPE(S64), max_s64},
        {"add", SP_TYPE(F16), add_f16},
        {"add", SP_TYPE(BF16), add_bf16},
        {"add", SP_TYPE(F16X2), add_f16x2},
        {"add", SP_TYPE(BF16X2), add_bf16x2},
        {"min", SP_TYPE(F16) | SP_TYPE(F16X2), min_f16},
        {"max", SP_TYPE(F16) | SP_TYPE(F16X2), max_f16},
        {"min", SP_TYPE(BF16) | SP_TYPE(BF16X2), min_bf16},
        {"max", SP_TYPE(BF16) | SP_TYPE(BF16X2), max_bf16},
        {"add", SP_TYPE(F32), add_f32},
        {"add", SP_TYPE(F64), add_f64},
    };
    const sp_ptx_form *form = instruction->form;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (rows[i].types >> form->types[0] & 1 && sp_ptx_has(form, rows[i].operation))
            return rows[i].function;
    return NULL;
}
