#include "sim/math/table.h"

#include "sim/math/families.h"

#define T SP_TYPE
#define I32 SP_TYPES_32
#define LONG (SP_TYPES_32 | SP_TYPES_64)
#define SHORT (SP_TYPES_16 | SP_TYPES_32)
#define INT SP_TYPES_INTEGER
#define ANY_INT (INT | SP_TYPES_BYTE)
#define INT_X2 (T(U16X2) | T(S16X2))
#define LOGIC (INT | T(PRED))
#define FULL (T(F32) | T(F64))
#define HALF (T(F16) | T(BF16))
#define HALF_X2 (T(F16X2) | T(BF16X2))
#define FP8_X2 (T(E4M3X2) | T(E5M2X2))
#define REAL (FULL | HALF | HALF_X2)
#define PACKS (ANY_INT | T(U2) | T(S2) | T(U4) | T(S4))

#define M SP_MOD
#define HALVES (M(LO) | M(HI))
#define LIMIT (M(CLAMP) | M(WRAP))
#define LOGICAL (M(AND) | M(OR) | M(XOR))
#define COMPARE (HALVES | LOGICAL | M(FTZ))
#define ROUND (M(RN) | M(RZ) | M(RM) | M(RP) | M(FTZ))
#define WHOLE (M(RNI) | M(RZI) | M(RMI) | M(RPI))
#define NARROW (ROUND | M(RELU) | M(SATFINITE))
#define EXTREME (M(FTZ) | M(NAN) | M(XORSIGN) | M(ABS))
#define PERMUTE (M(F4E) | M(B4E) | M(RC8) | M(ECL) | M(ECR) | M(RC16))
#define CLASS (M(FINITE) | M(INFINITE) | M(NUMBER) | M(NOTANUMBER) | M(NORMAL) | M(SUBNORMAL))

#define OTHER SP_MATH_OTHER
#define BITS SP_MATH_BITS

const sp_math_row sp_math_rows[] = {
    {"add", INT, 0, 0, M(CC), "t=tt", sp_op_add, SP_MATH_ADD},
    {"add", T(S32), 0, M(SAT), 0, "t=tt", sp_op_add, OTHER},
    {"add", INT_X2, 0, 0, 0, "t=tt", sp_op_add, OTHER},
    {"addc", LONG, 0, 0, M(CC), "t=ttc", sp_op_add, SP_MATH_ADD},
    {"sub", INT, 0, 0, M(CC), "t=tt", sp_op_sub, SP_MATH_SUBTRACT},
    {"sub", T(S32), 0, M(SAT), 0, "t=tt", sp_op_sub, OTHER},
    {"subc", LONG, 0, 0, M(CC), "t=ttc", sp_op_sub, SP_MATH_SUBTRACT},
    {"mul", INT, 0, 0, HALVES, "t=tt", sp_op_mad, SP_MATH_MULTIPLY},
    {"mul", SHORT, 0, M(WIDE), 0, "w=tt", sp_op_mad, SP_MATH_MULTIPLY},
    {"mad", INT, 0, 0, HALVES | M(CC), "t=ttt", sp_op_mad, SP_MATH_MAD},
    {"mad", T(S32), 0, M(HI) | M(SAT), 0, "t=ttt", sp_op_mad, OTHER},
    {"mad", SHORT, 0, M(WIDE), 0, "w=ttw", sp_op_mad, SP_MATH_MAD},
    {"madc", LONG, 0, 0, HALVES | M(CC), "t=tttc", sp_op_mad, SP_MATH_MAD},
    {"mul24", I32, 0, 0, HALVES, "t=tt", sp_op_mad24, SP_MATH_MULTIPLY},
    {"mad24", I32, 0, 0, HALVES | M(SAT), "t=ttt", sp_op_mad24, SP_MATH_MAD},
    {"sad", INT, 0, 0, 0, "t=ttt", sp_op_sad, OTHER},
    {"div", INT, 0, 0, 0, "t=tt", sp_op_div, OTHER},
    {"rem", INT, 0, 0, 0, "t=tt", sp_op_rem, OTHER},
    {"abs", INT, 0, 0, 0, "t=t", sp_op_abs, OTHER},
    {"neg", INT, 0, 0, 0, "t=t", sp_op_neg, OTHER},
    {"min", INT | INT_X2, 0, 0, M(RELU), "t=tt", sp_op_min, OTHER},
    {"max", INT | INT_X2, 0, 0, M(RELU), "t=tt", sp_op_max, OTHER},
    {"dp4a", I32, I32, 0, 0, "u=uuu", sp_op_dp4a, OTHER},
    {"dp2a", I32, I32, 0, HALVES, "u=uuu", sp_op_dp2a, OTHER},

    {"and", LOGIC, 0, 0, 0, "t=tt", sp_op_and, SP_MATH_AND},
    {"or", LOGIC, 0, 0, 0, "t=tt", sp_op_or, SP_MATH_OR},
    {"xor", LOGIC, 0, 0, 0, "t=tt", sp_op_xor, SP_MATH_XOR},
    {"not", LOGIC, 0, 0, 0, "t=t", sp_op_not, BITS},
    {"cnot", INT, 0, 0, 0, "t=t", sp_op_cnot, OTHER},
    {"lop3", T(B32), 0, 0, 0, "t=tttu", sp_op_lop3, BITS},
    {"lop3", T(B32), 0, 0, M(AND) | M(OR), "tp=tttup", sp_op_lop3, OTHER},
    {"shl", INT, 0, 0, 0, "t=tu", sp_op_shl, BITS},
    {"shr", INT, 0, 0, 0, "t=tu", sp_op_shr, BITS},
    {"shf", T(B32), 0, 0, M(LEFT) | M(RIGHT) | LIMIT, "t=ttu", sp_op_shf, BITS},
    {"prmt", T(B32), 0, 0, PERMUTE, "t=ttt", sp_op_prmt, BITS},
    {"popc", T(B32) | T(B64), 0, 0, 0, "u=t", sp_op_popc, OTHER},
    {"clz", T(B32) | T(B64), 0, 0, 0, "u=t", sp_op_clz, OTHER},
    {"bfind", LONG, 0, 0, M(SHIFTAMT), "u=t", sp_op_bfind, OTHER},
    {"fns", T(B32), 0, 0, 0, "u=uuu", sp_op_fns, OTHER},
    {"brev", LONG, 0, 0, 0, "t=t", sp_op_brev, BITS},
    {"bfe", LONG, 0, 0, 0, "t=tuu", sp_op_bfe, BITS},
    {"bfi", LONG, 0, 0, 0, "t=ttuu", sp_op_bfi, BITS},
    {"szext", I32, 0, 0, LIMIT, "t=tu", sp_op_szext, BITS},
    {"bmsk", T(B32), 0, 0, LIMIT, "t=uu", sp_op_bmsk, OTHER},

    {"setp", INT, 0, M(COMPARISON), COMPARE, "pP=ttP", sp_op_setp, SP_MATH_COMPARE},
    {"setp", REAL, 0, M(COMPARISON), COMPARE, "pP=ttP", sp_op_setp, OTHER},
    {"set", INT | REAL, INT | REAL, M(COMPARISON), COMPARE, "t=ssP", sp_op_set, OTHER},
    {"selp", INT | FULL, 0, 0, 0, "t=ttp", sp_op_selp, SP_MATH_SELECT},
    {"slct", INT | FULL, T(S32) | T(F32), 0, M(FTZ), "t=tts", sp_op_slct, OTHER},
    {"testp", FULL, 0, 0, CLASS, "p=t", sp_op_testp, OTHER},

    {"add", REAL, 0, 0, ROUND | M(SAT), "t=tt", sp_op_fadd, OTHER},
    {"sub", REAL, 0, 0, ROUND | M(SAT), "t=tt", sp_op_fsub, OTHER},
    {"mul", REAL, 0, 0, ROUND | M(SAT), "t=tt", sp_op_fmul, OTHER},
    {"fma", REAL, 0, 0, ROUND | M(SAT) | M(RELU), "t=ttt", sp_op_fma, OTHER},
    {"add", T(F32X2), 0, 0, ROUND, "t=tt", sp_op_fadd, OTHER},
    {"sub", T(F32X2), 0, 0, ROUND, "t=tt", sp_op_fsub, OTHER},
    {"mul", T(F32X2), 0, 0, ROUND, "t=tt", sp_op_fmul, OTHER},
    {"fma", T(F32X2), 0, 0, ROUND, "t=ttt", sp_op_fma, OTHER},
    {"mad", FULL, 0, 0, ROUND | M(SAT), "t=ttt", sp_op_fma, OTHER},
    {"div", FULL, 0, 0, ROUND | M(FULL), "t=tt", sp_op_fdiv, OTHER},
    {"rcp", FULL, 0, 0, ROUND, "t=t", sp_op_rcp, OTHER},
    {"sqrt", FULL, 0, 0, ROUND | M(APPROX), "t=t", sp_op_sqrt, OTHER},
    {"abs", REAL, 0, 0, M(FTZ), "t=t", sp_op_fabs, OTHER},
    {"neg", REAL, 0, 0, M(FTZ), "t=t", sp_op_fneg, OTHER},
    {"min", REAL, 0, 0, EXTREME, "t=ttT", sp_op_fmin, OTHER},
    {"max", REAL, 0, 0, EXTREME, "t=ttT", sp_op_fmax, OTHER},
    {"copysign", FULL, 0, 0, 0, "t=tt", sp_op_copysign, OTHER},

    {"ex2", T(F32) | HALF | HALF_X2, 0, M(APPROX), M(FTZ), "t=t", sp_op_ex2, OTHER},
    {"tanh", T(F32) | HALF | HALF_X2, 0, M(APPROX), 0, "t=t", sp_op_tanh, OTHER},
    {"lg2", T(F32), 0, M(APPROX), M(FTZ), "t=t", sp_op_lg2, OTHER},
    {"sin", T(F32), 0, M(APPROX), M(FTZ), "t=t", sp_op_sin, OTHER},
    {"cos", T(F32), 0, M(APPROX), M(FTZ), "t=t", sp_op_cos, OTHER},
    {"rsqrt", FULL, 0, M(APPROX), M(FTZ), "t=t", sp_op_rsqrt, OTHER},
    {"rcp", FULL, 0, M(APPROX), M(FTZ), "t=t", sp_op_rcp_approx, OTHER},
    {"div", T(F32), 0, M(APPROX), M(FTZ), "t=tt", sp_op_div_approx, OTHER},

    {"cvt", ANY_INT, ANY_INT, 0, 0, "t=s", sp_op_cvt_integer, SP_MATH_RESIZE},
    {"cvt", ANY_INT, ANY_INT, M(SAT), 0, "t=s", sp_op_cvt_integer, OTHER},
    {"cvt", ANY_INT, FULL | HALF, 0, WHOLE | M(FTZ) | M(SAT), "t=s", sp_op_cvt_to_integer, OTHER},
    {"cvt", FULL | HALF, ANY_INT, 0, ROUND | M(SAT), "t=s", sp_op_cvt_from_integer, OTHER},
    {"cvt", FULL | HALF, FULL | HALF, 0, NARROW | WHOLE | M(SAT), "t=s", sp_op_cvt_real, OTHER},
    {"cvt", HALF_X2 | FP8_X2, T(F32), 0, NARROW, "t=ss", sp_op_cvt_pair, OTHER},
    {"cvt", HALF_X2 | FP8_X2, HALF_X2 | FP8_X2, 0, NARROW, "t=s", sp_op_cvt_pair, OTHER},
    {"cvt", T(TF32), T(F32), 0, NARROW | M(RNA), "u=s", sp_op_cvt_tf32, OTHER},
    {"cvt", PACKS & ~LONG, T(S32), M(PACK) | M(SAT), 0, "u=uuU", sp_op_cvt_pack, OTHER},

    {"vadd", I32, I32, 0, M(SAT) | M(ADD), "u=uuU", sp_op_vadd, OTHER},
    {"vsub", I32, I32, 0, M(SAT) | M(ADD), "u=uuU", sp_op_vsub, OTHER},
    {"vabsdiff", I32, I32, 0, M(SAT) | M(ADD), "u=uuU", sp_op_vabsdiff, OTHER},
    {"vmin", I32, I32, 0, M(SAT) | M(ADD), "u=uuU", sp_op_vmin, OTHER},
    {"vmax", I32, I32, 0, M(SAT) | M(ADD), "u=uuU", sp_op_vmax, OTHER},
    {"vshl", I32, I32, 0, M(ADD) | LIMIT, "u=uuU", sp_op_vshl, OTHER},
    {"vshr", I32, I32, 0, M(SAT) | M(ADD) | LIMIT, "u=uuU", sp_op_vshr, OTHER},
    {"vset", I32, I32, M(COMPARISON), M(ADD), "u=uuU", sp_op_vset, OTHER},
    {"vmad", I32, I32, 0, M(PO), "u=uuu", sp_op_vmad, OTHER},
    {"vadd2", I32, I32, 0, M(SAT) | M(ADD), "u=uuu", sp_op_vadd, OTHER},
    {"vadd4", I32, I32, 0, M(SAT) | M(ADD), "u=uuu", sp_op_vadd, OTHER},
    {"vsub2", I32, I32, 0, M(SAT) | M(ADD), "u=uuu", sp_op_vsub, OTHER},
    {"vsub4", I32, I32, 0, M(SAT) | M(ADD), "u=uuu", sp_op_vsub, OTHER},
    {"vavrg2", I32, I32, 0, M(SAT) | M(ADD), "u=uuu", sp_op_vavrg, OTHER},
    {"vavrg4", I32, I32, 0, M(SAT) | M(ADD), "u=uuu", sp_op_vavrg, OTHER},
    {"vabsdiff2", I32, I32, 0, M(SAT) | M(ADD), "u=uuu", sp_op_vabsdiff, OTHER},
    {"vabsdiff4", I32, I32, 0, M(SAT) | M(ADD), "u=uuu", sp_op_vabsdiff, OTHER},
    {"vmin2", I32, I32, 0, M(SAT) | M(ADD), "u=uuu", sp_op_vmin, OTHER},
    {"vmin4", I32, I32, 0, M(SAT) | M(ADD), "u=uuu", sp_op_vmin, OTHER},
    {"vmax2", I32, I32, 0, M(SAT) | M(ADD), "u=uuu", sp_op_vmax, OTHER},
    {"vmax4", I32, I32, 0, M(SAT) | M(ADD), "u=uuu", sp_op_vmax, OTHER},
    {"vset2", I32, I32, M(COMPARISON), M(ADD), "u=uuu", sp_op_vset, OTHER},
    {"vset4", I32, I32, M(COMPARISON), M(ADD), "u=uuu", sp_op_vset, OTHER},
    {0},
};
