/* The functions for one lane that the table in table.c names, by the file that has them. */
#ifndef SP_SIM_MATH_FAMILIES_H
#define SP_SIM_MATH_FAMILIES_H

#include "sim/math/lane.h"

/* integer.c */
sp_lane_function sp_op_add, sp_op_sub, sp_op_mad, sp_op_mad24, sp_op_sad, sp_op_div, sp_op_rem,
    sp_op_abs, sp_op_neg, sp_op_min, sp_op_max, sp_op_dp4a, sp_op_dp2a;

/* bits.c */
sp_lane_function sp_op_and, sp_op_or, sp_op_xor, sp_op_not, sp_op_cnot, sp_op_lop3, sp_op_shl,
    sp_op_shr, sp_op_shf, sp_op_prmt, sp_op_popc, sp_op_clz, sp_op_bfind, sp_op_fns, sp_op_brev,
    sp_op_bfe, sp_op_bfi, sp_op_szext, sp_op_bmsk;

/* compare.c */
sp_lane_function sp_op_setp, sp_op_set, sp_op_selp, sp_op_slct, sp_op_testp;

/* floats.c: f16, bf16, f32 and f64 alike */
sp_lane_function sp_op_fadd, sp_op_fsub, sp_op_fmul, sp_op_fma, sp_op_fdiv, sp_op_rcp, sp_op_sqrt,
    sp_op_fabs, sp_op_fneg, sp_op_fmin, sp_op_fmax, sp_op_copysign;

/* approximate.c */
sp_lane_function sp_op_ex2, sp_op_lg2, sp_op_sin, sp_op_cos, sp_op_tanh, sp_op_rsqrt,
    sp_op_rcp_approx, sp_op_div_approx;

/* convert.c */
sp_lane_function sp_op_cvt_integer, sp_op_cvt_to_integer, sp_op_cvt_from_integer, sp_op_cvt_real,
    sp_op_cvt_pair, sp_op_cvt_tf32, sp_op_cvt_pack;

/* video.c */
sp_lane_function sp_op_vadd, sp_op_vsub, sp_op_vavrg, sp_op_vabsdiff, sp_op_vmin, sp_op_vmax,
    sp_op_vshl, sp_op_vshr, sp_op_vset, sp_op_vmad;
/* Fills in `selected` and `negated`; false if a selector is not one of this instruction's. */
bool sp_read_selectors(const sp_ptx_instruction *instruction, sp_math *math);

#endif
