/* What we ask of the processor that we run on. */
#include "sim/math/math.h"

#if defined(__x86_64__)

sp_vectors sp_math_vectors(void)
{
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return SP_VECTORS_BASE;
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                   __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")
               ? SP_VECTORS_AVX512
               : SP_VECTORS_AVX2;
}

uint64_t sp_math_enter(void)
{
    enum { NEAREST_WITHOUT_TRAPS = 0x1f80 };
    uint64_t saved = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(NEAREST_WITHOUT_TRAPS);
    return saved;
}

void sp_math_leave(uint64_t saved)
{
    __builtin_ia32_ldmxcsr((unsigned)saved);
}

#else

sp_vectors sp_math_vectors(void)
{
    return SP_VECTORS_BASE;
}

/* On a processor that is neither x86-64 nor AArch64, we rely on the C standard's defaults. */
uint64_t sp_math_enter(void)
{
    uint64_t saved = 0;
#if defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr\n\tmsr fpcr, xzr" : "=r"(saved) : : "memory");
#endif
    return saved;
}

void sp_math_leave(uint64_t saved)
{
    (void)saved;
#if defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"(saved) : "memory");
#endif
}

#endif
