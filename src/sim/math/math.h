/* What the instructions that only compute from registers give, for the 32 lanes of a warp at once.
 *
 * An operand is a row: the value of each lane, side by side. Its width decides its form:
 *
 *     a predicate      one uint32_t, whose bit i is lane i's
 *     8 to 32 bits     uint32_t[32]. A source's bits above its type may hold anything; a result is
 *                      extended to 32 bits, by its sign if its type is signed
 *     64 bits          uint64_t[32]
 *
 * Rows of lanes are aligned to 64 bytes. No result shares its row with another operand. The caller
 * sees to guards, `!p`, literals, registers that are wider than their type, mov and cvta. */
#ifndef SP_SIM_MATH_MATH_H
#define SP_SIM_MATH_MATH_H

#include "ptx/module.h"

#include <stdbool.h>
#include <stdint.h>

#define SP_MATH_OPERANDS 8

/* Room for any row. */
typedef union {
    _Alignas(64) uint64_t wide[32];
    uint32_t narrow[32];
} sp_math_lanes;

static inline uint64_t sp_math_lane(const void *row, int bits, uint32_t lane)
{
    if (bits == 64)
        return ((const uint64_t *)row)[lane];
    return bits == 1 ? *(const uint32_t *)row >> lane & 1 : ((const uint32_t *)row)[lane];
}

/* The widest vectors that the processor has. Results are the same bits with each. */
typedef enum { SP_VECTORS_BASE, SP_VECTORS_AVX2, SP_VECTORS_AVX512 } sp_vectors;
sp_vectors sp_math_vectors(void);

/* The vector loops use the host's arithmetic, which must round to nearest and keep subnormal
 * numbers, whatever the program around us has chosen. So a thread calls sp_math_enter() before it
 * runs instructions, and gives the answer to sp_math_leave() afterwards. */
uint64_t sp_math_enter(void);
void sp_math_leave(uint64_t saved);

/* How the result comes from the sources, for those who follow where values come from. */
typedef enum {
    SP_MATH_OTHER,
    SP_MATH_ADD,      /* integer a + b, with or without a carry */
    SP_MATH_SUBTRACT, /* integer a - b */
    SP_MATH_MULTIPLY, /* integer a * b, any part of it */
    SP_MATH_MAD,      /* integer a * b + c */
    SP_MATH_SELECT,   /* selp: c ? a : b */
    SP_MATH_RESIZE,   /* cvt between integer types, with no .sat */
    SP_MATH_AND,      /* these three for predicates too */
    SP_MATH_OR,
    SP_MATH_XOR,
    SP_MATH_BITS,    /* others that only move or combine bits: not, shl, shr, shf, prmt, bfe, bfi,
                        lop3, brev, szext */
    SP_MATH_COMPARE, /* setp on integers */
    SP_MATH_PACKED,  /* each half of the result comes from the same half of each source */
} sp_math_kind;

typedef struct sp_math sp_math;
typedef struct sp_lane sp_lane;
typedef uint64_t sp_lane_function(const sp_math *math, sp_lane *lane);

/* `rows` holds the results, then the sources. Only the lanes in `lanes` (never 0) are wanted, so a
 * slow function skips the others and a quick one may write them. Those others hold any bits, which
 * must not trap. For values that a warp shares, the caller asks for one lane. */
typedef void sp_math_function(const sp_math *math, void *const *rows, uint32_t lanes);

typedef struct {
    uint8_t bits;  /* 1 for a predicate, 8, 16, 32 or 64 */
    bool is_float; /* f32 or f64, so that a literal such as 1.5 is converted to it */
    bool is_signed;
} sp_math_operand;

struct sp_math {
    sp_math_function *run;
    sp_math_kind kind;
    /* Operands are in the order of the text, with `p|q` and `{a, b}` spread out. An instruction
     * that writes the carry flag has it as one more result after these, and one that reads it as
     * one more source, each a predicate that the counts leave out. */
    uint8_t results, sources;
    bool writes_carry, reads_carry;
    bool approximate; /* the GPU's last bits may differ */
    bool slow;        /* it may work a lane at a time, so that asking for one lane pays */
    sp_math_operand operands[SP_MATH_OPERANDS]; /* for each of `rows`, the carry included */

    /* The rest is for `run` alone. */
    sp_lane_function *each;
    sp_math_function *on_singles; /* for f32x2: the loop of the same instruction on f32 */
    uint64_t modifiers;
    uint8_t types[3];     /* the sp_ptx_types, in order */
    uint8_t relation;     /* the orders for which a comparison is true */
    uint8_t negated;      /* a bit for each operand with a minus sign, in a video instruction */
    uint16_t selected[3]; /* and the parts that it takes of d, a and b */
};

typedef enum {
    SP_MATH_FOUND,
    SP_MATH_UNMODELLED, /* it only computes from registers, but we do not know what */
    SP_MATH_NOT_MATH,
} sp_math_answer;

sp_math_answer sp_math_find(const sp_ptx_instruction *instruction, sp_vectors vectors,
                            sp_math *math);

/* The arithmetic of atom and red on one element of up to 64 bits (one of a vector's; f16x2 is one):
 * what memory holds afterwards. `c` is for cas. `shared` tells the memory, as add.f32 flushes
 * subnormal numbers in global memory only. */
typedef uint64_t sp_math_atomic(uint64_t old, uint64_t b, uint64_t c, bool shared);
/* NULL if we do not model it. */
sp_math_atomic *sp_math_find_atomic(const sp_ptx_instruction *instruction);

#endif
