/* What a function for one lane of an instruction sees. Every instruction has such a function, which
 * serves all of its types and modifiers; the common forms also have vector loops (loops.h). */
#ifndef SP_SIM_MATH_LANE_H
#define SP_SIM_MATH_LANE_H

#include "sim/math/math.h"

__extension__ typedef unsigned __int128 sp_u128;
__extension__ typedef __int128 sp_s128;

/* The sources, each extended to 64 bits as its type asks, and 0 if there is none. The function
 * returns the first result, of which only its type's bits count. */
struct sp_lane {
    uint64_t a, b, c, d, e;
    uint64_t carry;
    uint64_t second; /* result: q in `p|q`, or the carry */
};

/* The modifiers besides types and comparisons: the constant's name, and the spelling. */
/* clang-format off */
#define SP_MATH_MODIFIERS(X)                                                                       \
    X(RN, "rn") X(RZ, "rz") X(RM, "rm") X(RP, "rp") X(RNA, "rna") X(RNI, "rni") X(RZI, "rzi")      \
    X(RMI, "rmi") X(RPI, "rpi") X(FTZ, "ftz") X(SAT, "sat") X(RELU, "relu")                        \
    X(SATFINITE, "satfinite") X(NAN, "NaN") X(XORSIGN, "xorsign") X(ABS, "abs")                    \
    X(APPROX, "approx") X(FULL, "full") X(LO, "lo") X(HI, "hi") X(WIDE, "wide") X(CC, "cc")        \
    X(SHIFTAMT, "shiftamt") X(CLAMP, "clamp") X(WRAP, "wrap") X(LEFT, "l") X(RIGHT, "r")           \
    X(PACK, "pack") X(F4E, "f4e") X(B4E, "b4e") X(RC8, "rc8") X(ECL, "ecl") X(ECR, "ecr")          \
    X(RC16, "rc16") X(AND, "and") X(OR, "or") X(XOR, "xor") X(ADD, "add") X(PO, "po")              \
    X(FINITE, "finite") X(INFINITE, "infinite") X(NUMBER, "number") X(NOTANUMBER, "notanumber")    \
    X(NORMAL, "normal") X(SUBNORMAL, "subnormal")
/* clang-format on */

#define SP_MODIFIER_INDEX(name, text) SP_MODIFIER_##name,
enum { SP_MATH_MODIFIERS(SP_MODIFIER_INDEX) SP_MODIFIER_COMPARISON };

/* A set of one modifier, SP_MOD(FTZ), or of one type, SP_TYPE(F32). */
#define SP_MOD(name) (UINT64_C(1) << SP_MODIFIER_##name)
#define SP_TYPE(name) (UINT64_C(1) << SP_PTX_##name)
#define SP_WITH(math, name) (((math)->modifiers & (UINT64_C(1) << SP_MODIFIER_##name)) != 0)
_Static_assert(SP_MODIFIER_COMPARISON < 64 && SP_PTX_TYPE_COUNT <= 64, "sets have 64 bits");

#define SP_TYPES_16 (SP_TYPE(B16) | SP_TYPE(U16) | SP_TYPE(S16))
#define SP_TYPES_32 (SP_TYPE(B32) | SP_TYPE(U32) | SP_TYPE(S32))
#define SP_TYPES_64 (SP_TYPE(B64) | SP_TYPE(U64) | SP_TYPE(S64))
#define SP_TYPES_INTEGER (SP_TYPES_16 | SP_TYPES_32 | SP_TYPES_64)
#define SP_TYPES_BYTE (SP_TYPE(U8) | SP_TYPE(S8))

/* How two values compare. A comparison such as `le` is a set of these. */
enum { SP_ORDER_LESS = 1, SP_ORDER_EQUAL = 2, SP_ORDER_GREATER = 4, SP_ORDER_NONE = 8 };

static inline bool sp_type_is_signed(int type)
{
    return type >= SP_PTX_S2 && type <= SP_PTX_S64;
}

static inline bool sp_type_is_real(int type)
{
    return type >= SP_PTX_F16;
}

/* The type of each part of a pair such as f16x2; any other type is its own. */
int sp_element_type(int type);

static inline uint64_t sp_low_bits(uint64_t value, uint64_t count)
{
    return count >= 64 ? value : value & ((UINT64_C(1) << count) - 1);
}

/* The low `bits` bits, from 1 to 64, extended by their sign or by zeros. */
static inline uint64_t sp_extend(uint64_t value, int bits, bool is_signed)
{
    uint64_t sign = (uint64_t)is_signed << ((bits - 1) & 63);
    return (sp_low_bits(value, (uint64_t)bits) ^ sign) - sign;
}

/* The number that an extended source stands for. */
static inline sp_s128 sp_integer_of(uint64_t value, bool is_signed)
{
    return is_signed ? (sp_s128)(int64_t)value : (sp_s128)value;
}

/* The nearest number that an integer type holds. */
static inline sp_s128 sp_saturate(sp_s128 value, int bits, bool is_signed)
{
    sp_s128 most = ((sp_s128)1 << (bits - is_signed)) - 1, least = is_signed ? -most - 1 : 0;
    return value < least ? least : value > most ? most : value;
}

static inline int sp_order_of(sp_s128 a, sp_s128 b)
{
    return a < b ? SP_ORDER_LESS : a > b ? SP_ORDER_GREATER : SP_ORDER_EQUAL;
}

/* Applies .and, .or or .xor, if the instruction has one, to predicates or to masks of them. */
static inline uint64_t sp_combine(const sp_math *math, uint64_t truth, uint64_t c)
{
    if (SP_WITH(math, AND))
        return truth & c;
    return SP_WITH(math, OR) ? truth | c : SP_WITH(math, XOR) ? truth ^ c : truth;
}

/* Runs `math->each` for each of the lanes; if the kind is SP_MATH_PACKED, for each half. */
sp_math_function sp_math_by_lane;
/* Runs `math->on_singles` twice, since a row of f32x2 is as good as two rows of f32. */
sp_math_function sp_math_on_pairs;

#endif
