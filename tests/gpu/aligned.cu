// Instances that need more alignment than any listed one, beside static bytes that would push a
// less aligned arena off.
#include "k.h"

#include <cstdio>

template <int ALIGN> struct alignas(ALIGN) Wide {
    char bytes[ALIGN];
};

__device__ unsigned seen[3];

template <typename Smem> __device__ void look(unsigned char *base)
{
    __shared__ volatile char few[STATIC_BYTES];
    few[threadIdx.x] = 0;
    void *volatile start = Smem::a(base);
    seen[0] = __cvta_generic_to_shared(start) % Smem::align + few[0];
    seen[2] = __cvta_generic_to_shared(start) & 0xffffff; // without the block's rank
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(seen[1]));
}

__global__ void widest()
{
    K_SMEM_DECLARE_FOR(base, k_smem<Wide<512>>);
    look<k_smem<Wide<512>>>(base);
}

__global__ void wide()
{
    K_SMEM_DECLARE_FOR(base, k_smem<Wide<128>>);
    look<k_smem<Wide<128>>>(base);
}

template <typename Smem> static bool run(void (*kernel)())
{
    unsigned got[3];
    cudaFuncAttributes attributes;
    const cudaError_t prepared = Smem::prepare(kernel);
    if (prepared == cudaErrorMisalignedAddress)
        return std::puts("refused") >= 0;
    if (prepared != cudaSuccess || cudaFuncGetAttributes(&attributes, kernel) != cudaSuccess)
        return false;
    kernel<<<Smem::cluster_x, 1, Smem::launch_bytes>>>();
    if (cudaGetLastError() != cudaSuccess ||
        cudaMemcpyFromSymbol(got, seen, sizeof got) != cudaSuccess)
        return false;
    const bool has_room = got[2] <= 1024 + attributes.sharedSizeBytes; // 1,024 are the driver's
    std::printf("misaligned_by=%u has_room=%d cluster=%u\n", got[0], has_room, got[1]);
    return true;
}

int main()
{
    return !(run<k_smem<Wide<512>>>(widest) && run<k_smem<Wide<128>>>(wide));
}
