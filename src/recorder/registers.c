#include "recorder/registers.h"

#include "recorder/sass.h"

/* The uniform twin of an instruction has this bit in its name. */
enum { UNIFORM_TWIN = 0x080, FIRST_UNIFORM = 256, ZERO = 255, UNIFORM_ZERO = 63 };
enum {
    MOV = 0x002,
    CS2R = 0x005,
    IADD3 = 0x010,
    LEA = 0x011,
    LOP3 = 0x012,
    UIADD3_64 = 0x097,
    IMAD = 0x024,
    IMAD_WIDE = 0x025,
    VIADD = 0x036,
    ULDC = 0x0b9,
    R2UR = 0x0ca,
    FIRST_LOAD = 0x180,
    HGMMA = 0x1f0,
    QGMMA = 0x1f3
};

/* An operand. Its `kind` is SP_UNTRACED for a word of constant memory. */
typedef sp_setting term;

static term constant(uint64_t value)
{
    return (term){SP_CONSTANT, .value = (uint32_t)value};
}

static term register_at(const uint8_t *code, int first, bool is_uniform)
{
    sp_register number = (sp_register)sp_bits(code, first, is_uniform ? 6 : 8);
    if (number == (is_uniform ? UNIFORM_ZERO : ZERO))
        return constant(0);
    return (term){SP_COPIED, .from = is_uniform ? FIRST_UNIFORM + number : number};
}

/* Bits 32 to 63 hold the second operand or the third, in a way that the form gives. */
static void read_terms(const uint8_t *code, bool is_uniform, term terms[3])
{
    enum { REGISTERS = 1, C_IMMEDIATE, C_MEMORY, B_IMMEDIATE, B_MEMORY, B_UNIFORM, C_UNIFORM };
    uint64_t form = sp_bits(code, 9, 3);
    bool is_third = form == C_IMMEDIATE || form == C_MEMORY || form == C_UNIFORM;
    term *middle = &terms[is_third ? 2 : 1];
    terms[0] = register_at(code, 24, is_uniform);
    terms[is_third ? 1 : 2] = register_at(code, 64, is_uniform);
    if (form == B_IMMEDIATE || form == C_IMMEDIATE)
        *middle = constant(sp_bits(code, 32, 32));
    else if (form == B_MEMORY || form == C_MEMORY)
        *middle = (term){.kind = SP_UNTRACED};
    else
        *middle = register_at(code, 32, is_uniform || form != REGISTERS);
}

/* A descriptor's start stays within its field, so nothing is carried into the bits above it. */
static sp_setting sum(term a, term b, sp_descriptor_half half)
{
    if (a.kind == SP_CONSTANT && b.kind == SP_CONSTANT)
        return constant(a.value + b.value);
    term number = a.kind == SP_CONSTANT ? a : b, other = a.kind == SP_CONSTANT ? b : a;
    if (number.kind != SP_CONSTANT)
        return (sp_setting){.kind = SP_UNTRACED};
    uint32_t upper = half == SP_LOW_HALF ? number.value >> 16 : number.value;
    if (upper == 0 || upper == (half == SP_LOW_HALF ? UINT16_MAX : UINT32_MAX))
        return other;
    return half == SP_LOW_HALF ? number : (sp_setting){.kind = SP_UNTRACED};
}

static bool is_constant(term operand, uint32_t value)
{
    return operand.kind == SP_CONSTANT && operand.value == value;
}

static sp_setting result_of(const uint8_t *code, uint64_t name, sp_descriptor_half half)
{
    enum { A_OR_B = 0xfc };
    bool is_uniform = name >> 7 == 1, is_low = half == SP_LOW_HALF;
    term t[3], computed = {.kind = SP_UNTRACED};
    read_terms(code, is_uniform, t);
    if (name == R2UR)
        return register_at(code, 24, false);
    switch (is_uniform ? name - UNIFORM_TWIN : name) {
    case MOV:
        return t[1];
    case VIADD:
        return sum(t[0], t[1], half);
    case IADD3:
        return sum(sum(t[0], t[1], half), t[2], half);
    case LOP3:
        return sp_bits(code, 72, 8) == A_OR_B ? sum(t[0], t[1], half) : computed;
    case LEA: /* a shifted number is added to b, as a product is to c below */
        return is_low && !sp_bits(code, 80, 1) ? t[1] : computed;
    case IMAD:
        if (is_constant(t[1], 1))
            return sum(t[0], t[2], half);
        if (is_constant(t[0], 0) || is_constant(t[1], 0))
            return t[2];
        return is_low && !is_constant(t[2], 0) ? t[2] : computed;
    default:
        return computed;
    }
}

static sp_register registers_written(const uint8_t *code, uint64_t name)
{
    enum { TWO_WORDS = 5, FOUR_WORDS = 6 };
    uint64_t size = name >= FIRST_LOAD || name == ULDC ? sp_bits(code, 73, 3) : 0;
    if (!sp_may_write_register(code))
        return 0;
    if (size == FOUR_WORDS)
        return 4;
    bool is_pair =
        (name & ~(uint64_t)UNIFORM_TWIN) == IMAD_WIDE || name == UIADD3_64 || name == CS2R;
    return size == TWO_WORDS || is_pair ? 2 : 1;
}

sp_setting sp_setting_of(const uint8_t *instruction, sp_register name, sp_descriptor_half half)
{
    uint64_t operation = sp_bits(instruction, 0, 9);
    term first = register_at(instruction, 16, sp_writes_uniform_register(instruction));
    if (first.kind != SP_COPIED || name - first.from >= registers_written(instruction, operation))
        return (sp_setting){.kind = SP_LEFT_ALONE};
    sp_setting setting = result_of(instruction, operation, half);
    setting.value >>= half == SP_LOW_HALF ? 16 : 0;
    return setting;
}

sp_mma_operand sp_mma_operand_of(const uint8_t *instruction, int operand)
{
    enum { BOTH_SHARED = 4 };
    uint64_t name = sp_bits(instruction, 0, 9);
    int field = sp_bits(instruction, 9, 3) == BOTH_SHARED ? 24 : 32;
    return (sp_mma_operand){
        .is_dense = name >= HGMMA && name <= QGMMA && !sp_bits(instruction, 73, 1),
        .is_transposed = name == HGMMA && sp_bits(instruction, 61 + operand, 1),
        .descriptor =
            FIRST_UNIFORM + (sp_register)sp_bits(instruction, field, 6) + 2 * (sp_register)operand};
}
