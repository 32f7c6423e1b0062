/* The video instructions, which stand behind CUDA's __vadd4() and its like.
 *
 * One takes a word, half or byte of a and b, computes without overflow, may saturate, and then
 * merges the result into c or accumulates it there. The forms that end in 2 or 4 do so for each
 * half or byte. In `selected`, such a form has a nibble for each part of a and b that numbers the
 * parts of both, and a mask of parts for d. A scalar form has its part's place * 256 + width.
 *
 * Where a scalar form merges into d, shifts its sum, ends in .min or .max, or saturates a left
 * shift, a product or an unsigned result, the GPU does not give what the ISA says. Those are left
 * unmodelled. */
#include "sim/math/families.h"

#include <string.h>

enum { D, A, B };

/* The number of parts is kept above the mask of d, where a scalar form has none. */
enum { PARTS_SHIFT = 13 };

static bool read_scalar(const char *name, uint16_t *selected)
{
    *selected = 32;
    if (!name)
        return true;
    const int bits = name[0] == 'b' ? 8 : name[0] == 'h' ? 16 : 0;
    if (!bits || strlen(name) != 2 || name[1] < '0' || (name[1] - '0') * bits >= 32)
        return false;
    *selected = (uint16_t)((name[1] - '0') * bits << 8 | bits);
    return true;
}

static bool read_parts(const char *name, int operand, int parts, uint16_t *selected)
{
    static const char *const usual[2][3] = {{"h10", "h10", "h32"}, {"b3210", "b3210", "b7654"}};
    name = name ? name : usual[parts / 4][operand];
    if (name[0] != (parts == 2 ? 'h' : 'b') || (operand != D && (int)strlen(name) != parts + 1))
        return false;
    int value = operand == D ? parts << PARTS_SHIFT : 0;
    while (*++name) {
        const int part = *name - '0';
        if (part < 0 || part >= (operand == D ? parts : 2 * parts))
            return false;
        value = operand == D ? value | 1 << part : value << 4 | part;
    }
    *selected = (uint16_t)value;
    return true;
}

bool sp_read_selectors(const sp_ptx_instruction *instruction, sp_math *math)
{
    const char *opcode = instruction->form->opcode, last = opcode[strlen(opcode) - 1];
    for (int i = 0; i < instruction->operand_count; i++) {
        const sp_ptx_operand *operand = &instruction->operands[i];
        const char *name = operand->kind == SP_PTX_REGISTER ? operand->name : NULL;
        math->negated |= (uint8_t)(operand->negated << i);
        if (i <= B &&
            !(last == '2' || last == '4' ? read_parts(name, i, last - '0', &math->selected[i])
                                         : read_scalar(name, &math->selected[i])))
            return false;
    }
    return math->selected[D] >> PARTS_SHIFT ||
           (math->selected[D] == 32 && (!SP_WITH(math, SAT) || sp_type_is_signed(math->types[D])));
}

/* vset names no type for d. */
static bool is_signed(const sp_math *math, int operand)
{
    if (math->types[2] != SP_PTX_NO_TYPE)
        return sp_type_is_signed(math->types[operand]);
    return operand != D && sp_type_is_signed(math->types[operand - 1]);
}

static sp_s128 part_of(uint64_t value, int place, int bits, bool sign)
{
    return (int64_t)sp_extend(value >> place, bits, sign);
}

static sp_s128 scalar_source(const sp_math *math, int operand, uint64_t value)
{
    const int selected = math->selected[operand];
    return part_of(value, selected >> 8, selected & 0xff, is_signed(math, operand));
}

static uint64_t merge(uint64_t into, sp_s128 value, int place, int bits)
{
    const uint64_t mask = sp_extend(UINT64_MAX, bits, false) << place;
    return (into & ~mask) | ((uint64_t)value << place & mask);
}

typedef sp_s128 video_operation(const sp_math *math, sp_s128 a, sp_s128 b);

static uint64_t run_scalar(const sp_math *math, const sp_lane *x, video_operation *operation)
{
    const sp_s128 value =
        operation(math, scalar_source(math, A, x->a), scalar_source(math, B, x->b));
    return (uint64_t)(SP_WITH(math, SAT) ? sp_saturate(value, 32, true) : value) +
           (SP_WITH(math, ADD) ? x->c : 0);
}

static uint64_t run(const sp_math *math, const sp_lane *x, video_operation *operation)
{
    const int parts = math->selected[D] >> PARTS_SHIFT;
    if (!parts)
        return run_scalar(math, x, operation);
    const int bits = 32 / parts;
    uint64_t both = x->b << 32 | x->a, result = x->c;
    for (int i = 0; i < parts; i++) {
        if (!(math->selected[D] >> i & 1))
            continue;
        sp_s128 a =
            part_of(both, (math->selected[A] >> 4 * i & 7) * bits, bits, is_signed(math, A));
        sp_s128 b =
            part_of(both, (math->selected[B] >> 4 * i & 7) * bits, bits, is_signed(math, B));
        sp_s128 value = operation(math, a, b);
        if (SP_WITH(math, SAT))
            value = sp_saturate(value, bits, is_signed(math, D));
        result =
            SP_WITH(math, ADD) ? result + (uint64_t)value : merge(result, value, i * bits, bits);
    }
    return result;
}

static int shift_count(const sp_math *math, sp_s128 b)
{
    return (int)(SP_WITH(math, WRAP) ? b & 31 : b < 0 || b > 32 ? 32 : b);
}

#define VIDEO(name, value)                                                                         \
    static sp_s128 name##_of(const sp_math *math, sp_s128 a, sp_s128 b)                            \
    {                                                                                              \
        (void)math;                                                                                \
        return (value);                                                                            \
    }                                                                                              \
    uint64_t sp_op_##name(const sp_math *math, sp_lane *x)                                         \
    {                                                                                              \
        return run(math, x, name##_of);                                                            \
    }

VIDEO(vadd, a + b)
VIDEO(vsub, a - b)
VIDEO(vavrg, (a + b + (a + b >= 0)) >> 1)
VIDEO(vabsdiff, a < b ? b - a : a - b)
VIDEO(vmin, a < b ? a : b)
VIDEO(vmax, a > b ? a : b)
VIDEO(vshl, ((sp_s128)1 << shift_count(math, b)) * a)
VIDEO(vshr, a >> shift_count(math, b))
VIDEO(vset, (math->relation & sp_order_of(a, b)) != 0)

uint64_t sp_op_vmad(const sp_math *math, sp_lane *x)
{
    const bool minus_product = (math->negated >> A ^ math->negated >> B) & 1;
    const bool minus_c = math->negated >> 3 & 1;
    const uint64_t product =
        (uint64_t)(scalar_source(math, A, x->a) * scalar_source(math, B, x->b));
    return (minus_product ? -product : product) + (minus_c ? -x->c : x->c) + SP_WITH(math, PO);
}
