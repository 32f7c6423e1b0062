// What the kernels of handovers.cu share.
#include "k.h"

#include <cstdint>
#include <cuda.h>

struct Arguments {
    CUtensorMap tiles; // of `in`, as 64 rows of 64, in boxes of 16 rows of 32
    const int *in;
    int *out;
    int trips; // 3, which the compiler does not know
};

// NAME<false> is right, and NAME<true> has one fault in how `a` is handed over to `b`.
#define KERNEL(name)                                                                               \
    template <bool FAULT> __global__ void name(const __grid_constant__ Arguments with)

#define BEGIN                                                                                      \
    K_SMEM_DECLARE(smem);                                                                          \
    int *a = k_a(smem), *b = k_b(smem);                                                            \
    [[maybe_unused]] const uint32_t mbarrier = shared(k_mbarriers(smem));                          \
    const int t = threadIdx.x;                                                                     \
    int sum = 0

// Reads `b`, so that the compiler keeps the stores to it.
#define END                                                                                        \
    __syncthreads();                                                                               \
    with.out[t] = sum + b[t % 32]

#define PTX(code, ...) asm volatile(code ::__VA_ARGS__ : "memory")

__device__ inline uint32_t shared(const void *pointer)
{
    return uint32_t(__cvta_generic_to_shared(pointer));
}

__device__ inline void mbarrier_setup(uint32_t mbarrier, int arrivals)
{
    if (threadIdx.x == 0) {
        PTX("mbarrier.init.shared.b64 [%0], %1;", "r"(mbarrier), "r"(arrivals));
        PTX("fence.proxy.async;");
    }
    __syncthreads();
}

__device__ inline void mbarrier_arrive(uint32_t mbarrier)
{
    PTX("mbarrier.arrive.shared.b64 _, [%0];", "r"(mbarrier));
}

__device__ inline void mbarrier_expect(uint32_t mbarrier, int bytes)
{
    PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", "r"(mbarrier), "r"(bytes));
}

// Gives up after a while, so that a mistake in a test cannot hang the GPU.
__device__ inline void mbarrier_wait(uint32_t mbarrier, int parity)
{
    uint32_t done = 0;
#pragma unroll 1
    for (long long start = clock64(); !done && clock64() - start < 2000000000;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(mbarrier), "r"(parity)
                     : "memory");
}
