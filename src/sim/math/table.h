/* The one table of instructions that only compute from registers. */
#ifndef SP_SIM_MATH_TABLE_H
#define SP_SIM_MATH_TABLE_H

#include "sim/math/lane.h"

/* The first row that suits an instruction's opcode, types, modifiers and operands is its own. */
typedef struct {
    const char *opcode;
    uint64_t types, second_types; /* sets of SP_TYPE(); the second is 0 if there is no such type */
    uint64_t needed, allowed;     /* sets of SP_MOD() */
    /* Results, '=', sources: `t` has the first type, `s` the second and `w` twice the first's
     * width; `u` is 32 bits and `p` a predicate. A capital may be absent. A last `c` reads the
     * carry. */
    const char *operands;
    sp_lane_function *each;
    sp_math_kind kind;
} sp_math_row;

/* It ends in a row with no opcode. */
extern const sp_math_row sp_math_rows[];

#endif
