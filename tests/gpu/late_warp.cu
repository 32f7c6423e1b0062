// Does a wgmma wait for the last warp of its warpgroup? One warp at a time comes late, and copies
// twos over the ones of B, with no barrier after its wait. Prints a sum of 16 elements of B, as
// each warp saw them.
#include <cstdint>
#include <cstdio>
#include <cuda_fp16.h>

constexpr int WARPS = 4, A_ELEMENTS = 64 * 16, B_ELEMENTS = 8 * 16, DELAY_CYCLES = 200000;

__device__ __align__(16) __half twos[B_ELEMENTS];
__device__ float sums[WARPS];

__device__ uint64_t descriptor(const void *matrix)
{
    return __cvta_generic_to_shared(matrix) >> 4 | 8ULL << 16 | 16ULL << 32;
}

__global__ void multiply(int late)
{
    __shared__ __align__(1024) __half a[A_ELEMENTS], b[B_ELEMENTS];
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    for (int i = threadIdx.x; i < A_ELEMENTS; i += blockDim.x)
        a[i] = 1;
    b[threadIdx.x] = 1;
    twos[threadIdx.x] = 2;
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (warp == late) {
        for (const long long start = clock64(); clock64() - start < DELAY_CYCLES;)
            ;
        asm volatile("cp.async.ca.shared.global [%0], [%1], 8; cp.async.wait_all;" ::"l"(
                         __cvta_generic_to_shared(b + 4 * lane)),
                     "l"(__cvta_generic_to_global(twos + 4 * lane))
                     : "memory");
    }
    __syncwarp();
    float d[4] = {};
    asm volatile("wgmma.fence.sync.aligned;"
                 "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
                 " {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "l"(descriptor(a)), "l"(descriptor(b))
                 : "memory");
    if (!lane)
        sums[warp] = d[0];
}

int main()
{
    for (int late = -1; late < WARPS; late++) {
        float seen[WARPS];
        multiply<<<1, 32 * WARPS>>>(late);
        if (cudaMemcpyFromSymbol(seen, sums, sizeof seen) != cudaSuccess)
            return 1;
        printf("%g %g %g %g\n", seen[0], seen[1], seen[2], seen[3]);
    }
}
