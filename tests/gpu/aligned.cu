// An instance that needs more alignment than any listed one, beside static bytes that would push a
// less aligned arena off.
#include "k.h"

#include <cstdio>

template <int ALIGN> struct alignas(ALIGN) Wide {
    char bytes[ALIGN];
};

__device__ unsigned seen[2];

template <typename Smem> __device__ void look(unsigned char *base)
{
    __shared__ volatile char few[17];
    few[threadIdx.x] = 0;
#ifdef OFFSETS_ONLY
    void *volatile start = base + Smem::a_offset;
#else
    void *volatile start = Smem::a(base);
#endif
    seen[0] = __cvta_generic_to_shared(start) % Smem::align + few[0];
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(seen[1]));
}

__global__ void declared_for_all()
{
    K_SMEM_DECLARE(base);
    look<k_smem<Wide<512>>>(base);
}

__global__ void declared_for_one()
{
    K_SMEM_DECLARE_FOR(base, k_smem<Wide<128>>);
    look<k_smem<Wide<128>>>(base);
}

template <typename Smem> static bool run(void (*kernel)())
{
    unsigned got[2];
    if (Smem::prepare(kernel) != cudaSuccess)
        return false;
    kernel<<<Smem::cluster_x, 1, Smem::launch_bytes>>>();
    if (cudaGetLastError() != cudaSuccess ||
        cudaMemcpyFromSymbol(got, seen, sizeof got) != cudaSuccess)
        return false;
    std::printf("misaligned_by=%u cluster=%u\n", got[0], got[1]);
    return true;
}

int main()
{
    return !(run<k_smem<Wide<512>>>(declared_for_all) && run<k_smem<Wide<128>>>(declared_for_one));
}
