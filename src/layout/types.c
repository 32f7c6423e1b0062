#include "layout/types.h"

#include <string.h>

/* Fixed-width integers are spelt as the C types behind them, because NVRTC has no <stdint.h>. */
#define C_TYPE(name, bytes, spelling)                                                              \
    {                                                                                              \
        name, INT64_C(8) * (bytes), bytes, spelling, NULL, true, false, false                      \
    }
#define CUDA_TYPE(name, bytes, align, spelling, header)                                            \
    {                                                                                              \
        name, INT64_C(8) * (bytes), align, spelling, header, false, false, false                   \
    }
#define PLAIN(name, bytes) C_TYPE(name, bytes, name)
#define NARROW(name, bytes, header) CUDA_TYPE(name, bytes, bytes, name, header)
#define NARROW_KIN(family, format, header)                                                         \
    NARROW("__nv_" family "_" format, 1, header), NARROW("__nv_" family "x2_" format, 2, header),  \
        NARROW("__nv_" family "x4_" format, 4, header)
#define VECTOR(name, bytes, align) CUDA_TYPE(name, bytes, align, name, NULL)
#define VECTORS_TO_3(name, bytes)                                                                  \
    VECTOR(name "1", bytes, bytes), VECTOR(name "2", INT64_C(2) * (bytes), INT64_C(2) * (bytes)),  \
        VECTOR(name "3", INT64_C(3) * (bytes), bytes)
#define VECTORS(name, bytes)                                                                       \
    VECTORS_TO_3(name, bytes), VECTOR(name "4", INT64_C(4) * (bytes), INT64_C(4) * (bytes))
#define WIDE_VECTORS(name)                                                                         \
    VECTORS_TO_3(name, 8), VECTOR(name "4", 32, 16), VECTOR(name "4_16a", 32, 16),                 \
        VECTOR(name "4_32a", 32, 32)
#define INTEGERS(bits, with_sign, without)                                                         \
    C_TYPE("int" #bits "_t", (bits) / 8, with_sign), C_TYPE("int" #bits, (bits) / 8, with_sign),   \
        C_TYPE("i" #bits, (bits) / 8, with_sign), C_TYPE("uint" #bits "_t", (bits) / 8, without),  \
        C_TYPE("uint" #bits, (bits) / 8, without), C_TYPE("u" #bits, (bits) / 8, without)
#define FLOATS(bits, spelling)                                                                     \
    C_TYPE("float" #bits, (bits) / 8, spelling), C_TYPE("f" #bits, (bits) / 8, spelling),          \
        C_TYPE("fp" #bits, (bits) / 8, spelling)
#define HALF(name) CUDA_TYPE(name, 2, 2, "__half", "cuda_fp16.h")
#define BFLOAT(name) CUDA_TYPE(name, 2, 2, "__nv_bfloat16", "cuda_bf16.h")
#define FOUR_BITS(name)                                                                            \
    {                                                                                              \
        name, 4, 1, "unsigned char", NULL, true, false, false                                      \
    }

static const sp_type builtins[] = {
    PLAIN("float", 4),
    PLAIN("int", 4),
    HALF("half"),
    BFLOAT("bf16"),
    {"mbarrier", 64, 8, "unsigned long", NULL, true, false, true},
    PLAIN("double", 8),
    PLAIN("bool", 1),
    PLAIN("char", 1),
    PLAIN("signed char", 1),
    PLAIN("unsigned char", 1),
    PLAIN("short", 2),
    PLAIN("short int", 2),
    PLAIN("unsigned short", 2),
    PLAIN("unsigned short int", 2),
    PLAIN("signed int", 4),
    PLAIN("unsigned", 4),
    PLAIN("unsigned int", 4),
    PLAIN("long", 8),
    PLAIN("long int", 8),
    PLAIN("unsigned long", 8),
    PLAIN("unsigned long int", 8),
    PLAIN("long long", 8),
    PLAIN("long long int", 8),
    PLAIN("unsigned long long", 8),
    PLAIN("unsigned long long int", 8),
    PLAIN("signed short", 2),
    PLAIN("signed long", 8),
    PLAIN("signed long long", 8),
    C_TYPE("uchar", 1, "unsigned char"),
    C_TYPE("ushort", 2, "unsigned short"),
    C_TYPE("uint", 4, "unsigned int"),
    C_TYPE("ulong", 8, "unsigned long"),
    C_TYPE("longlong", 8, "long long"),
    C_TYPE("ulonglong", 8, "unsigned long long"),
    PLAIN("size_t", 8),
    C_TYPE("ptrdiff_t", 8, "long"),
    C_TYPE("intptr_t", 8, "long"),
    C_TYPE("uintptr_t", 8, "unsigned long"),
    C_TYPE("pointer", 8, "void *"),
    INTEGERS(8, "signed char", "unsigned char"),
    INTEGERS(16, "short", "unsigned short"),
    INTEGERS(32, "int", "unsigned int"),
    INTEGERS(64, "long", "unsigned long"),
    FLOATS(32, "float"),
    FLOATS(64, "double"),
    C_TYPE("tf32", 4, "float"),
    HALF("__half"),
    HALF("float16"),
    HALF("f16"),
    HALF("fp16"),
    NARROW("__half2", 4, "cuda_fp16.h"),
    CUDA_TYPE("half2", 4, 4, "__half2", "cuda_fp16.h"),
    BFLOAT("__nv_bfloat16"),
    BFLOAT("nv_bfloat16"),
    BFLOAT("bfloat16"),
    NARROW("__nv_bfloat162", 4, "cuda_bf16.h"),
    CUDA_TYPE("nv_bfloat162", 4, 4, "__nv_bfloat162", "cuda_bf16.h"),
    C_TYPE("fp8", 1, "unsigned char"),
    CUDA_TYPE("fp8_e4m3", 1, 1, "__nv_fp8_e4m3", "cuda_fp8.h"),
    CUDA_TYPE("fp8_e5m2", 1, 1, "__nv_fp8_e5m2", "cuda_fp8.h"),
    NARROW_KIN("fp8", "e4m3", "cuda_fp8.h"),
    NARROW_KIN("fp8", "e5m2", "cuda_fp8.h"),
    NARROW_KIN("fp8", "e8m0", "cuda_fp8.h"),
    NARROW_KIN("fp6", "e2m3", "cuda_fp6.h"),
    NARROW_KIN("fp6", "e3m2", "cuda_fp6.h"),
    NARROW("__nv_fp4_e2m1", 1, "cuda_fp4.h"),
    NARROW("__nv_fp4x2_e2m1", 1, "cuda_fp4.h"),
    NARROW("__nv_fp4x4_e2m1", 2, "cuda_fp4.h"),
    FOUR_BITS("i4"),
    FOUR_BITS("u4"),
    FOUR_BITS("fp4"),
    VECTORS("char", 1),
    VECTORS("uchar", 1),
    VECTORS("short", 2),
    VECTORS("ushort", 2),
    VECTORS("int", 4),
    VECTORS("uint", 4),
    VECTORS("float", 4),
    WIDE_VECTORS("long"),
    WIDE_VECTORS("ulong"),
    WIDE_VECTORS("longlong"),
    WIDE_VECTORS("ulonglong"),
    WIDE_VECTORS("double"),
    VECTOR("dim3", 12, 4),
};

const sp_type *sp_type_of(const sp_type *own, int id)
{
    return id < 0 ? &builtins[-1 - id] : &own[id];
}

/* Outside CUDA, "INT4" and "UInt2" name integers of that many bits. Gives that number, or 0. */
static int bits_also_meant(const char *name, const char *builtin)
{
    const char *rest = builtin + (builtin[0] == 'u');
    bool is_vector = strlen(rest) == 4 && !strncmp(rest, "int", 3) && rest[3] <= '4';
    return is_vector && strcmp(name, builtin) != 0 ? rest[3] - '0' : 0;
}

bool sp_type_find(sp_findings *findings, const sp_names *own, const char *name, sp_loc loc, int *id)
{
    *id = sp_names_find(own, name);
    if (*id >= 0)
        return true;
    for (int i = 0; i < SP_COUNT(builtins); i++) {
        const char *builtin = builtins[i].name;
        if (sp_compare_any_case(name, builtin))
            continue;
        int bits = bits_also_meant(name, builtin);
        if (bits == 4)
            return sp_error(findings, loc,
                            "type '%s' is ambiguous: write '%c4' for four bits, or '%s' for CUDA's "
                            "16-byte vector",
                            name, builtin[0], builtin);
        /* Layouts with the others are valid in format version 1, so they cannot be refused. */
        if (bits)
            sp_report(findings, SP_WARNING, loc,
                      "type '%s' is taken as CUDA's %d-byte vector; write '%s' if you mean that, "
                      "or count %d-bit integers in bytes, as 'u8'",
                      name, (int)(builtins[i].bits / 8), builtin, bits);
        *id = -1 - i;
        return true;
    }
    if (strchr(name, '*'))
        return sp_error(findings, loc, "unknown type '%s'; every pointer has the type 'pointer'",
                        name);
    sp_guess guess = {.wrong = name};
    sp_guess_offer_all(&guess, own);
    /* One letter tells signed from unsigned, and a hint must not change that one. */
    for (int i = 0; i < SP_COUNT(builtins); i++)
        if ((*name == 'u' || *name == 'U') == (*builtins[i].name == 'u'))
            sp_guess_offer(&guess, builtins[i].name);
    return sp_error(findings, loc, "unknown type '%s'%s", name,
                    guess.best ? sp_guess_hint(findings->arena, &guess)
                               : "; define it under 'types'");
}
