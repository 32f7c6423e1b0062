/* Compiles an op once for each width of vectors that a processor may have. Its loops over the lanes
 * are plain C with no branches, and all that it calls in its own file is inlined into each copy. */
#ifndef SP_SIM_MACHINE_WIDTHS_H
#define SP_SIM_MACHINE_WIDTHS_H

#include "sim/math/loops.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are attributes and lists */
#define SP_COPY_FOR(name, suffix, target, parameters, arguments)                                   \
    target __attribute__((flatten)) static void name##_##suffix parameters                         \
    {                                                                                              \
        name arguments;                                                                            \
    }

/* Defines `name_by_width`, an array by sp_vectors, for a function `name` that returns nothing. */
#if defined(__x86_64__)
#define SP_BY_WIDTH(name, parameters, arguments)                                                   \
    SP_COPY_FOR(name, avx2, __attribute__((target("avx2"))), parameters, arguments)                \
    SP_COPY_FOR(name, avx512, SP_AVX512, parameters, arguments)                                    \
    static void(*const name##_by_width[]) parameters = {name, name##_avx2, name##_avx512};
#else
#define SP_BY_WIDTH(name, parameters, arguments)                                                   \
    static void(*const name##_by_width[]) parameters = {name, name, name};
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#define SP_OP_BY_WIDTH(name)                                                                       \
    SP_BY_WIDTH(name, (sp_sim_warp * warp, const sp_sim_op *op, uint32_t lanes), (warp, op, lanes))
#define SP_MEETING_BY_WIDTH(name)                                                                  \
    SP_BY_WIDTH(                                                                                   \
        name,                                                                                      \
        (sp_sim_warp * warp, const sp_sim_op *op, uint32_t lanes, const sp_meeting *meeting),      \
        (warp, op, lanes, meeting))

#endif
