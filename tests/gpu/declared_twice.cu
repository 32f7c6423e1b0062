// Each kernel writes its arena, and reads it back in a function that declares the arena again.
#include "open.h"
#include "plain.h"
#include "still.h"

#include <cstdio>

using Still = still_smem<16>;
using Open = open_smem<16>;

__device__ int seen[3];

__device__ __noinline__ int last_of_plain()
{
    PLAIN_SMEM_DECLARE(base);
    return plain_a(base)[31];
}

__device__ __noinline__ int last_of_still()
{
    STILL_SMEM_DECLARE_FOR(base, Still);
    return Still::a(base)[31];
}

__device__ __noinline__ int last_of_open()
{
    OPEN_SMEM_DECLARE(base);
    return Open::a(base)[31];
}

__global__ void with_plain()
{
    PLAIN_SMEM_DECLARE(base);
    plain_a(base)[threadIdx.x] = 100 + threadIdx.x;
    __syncthreads();
    seen[0] = last_of_plain();
}

__global__ void with_still()
{
    STILL_SMEM_DECLARE_FOR(base, Still);
    Still::a(base)[threadIdx.x] = 200 + threadIdx.x;
    __syncthreads();
    seen[1] = last_of_still();
}

// After static bytes, arenas of different alignments would start at different addresses.
__global__ void with_open()
{
    __shared__ volatile char few[33];
    OPEN_SMEM_DECLARE_FOR(base, Open);
    few[threadIdx.x] = 0;
    Open::a(base)[threadIdx.x] = 300 + threadIdx.x;
    __syncthreads();
    seen[2] = last_of_open() + few[0];
}

int main()
{
    int got[3];
    with_plain<<<1, 32>>>();
    with_still<<<1, 32>>>();
    with_open<<<1, 32, Open::launch_bytes>>>();
    if (cudaMemcpyFromSymbol(got, seen, sizeof got) != cudaSuccess)
        return 1;
    std::printf("plain=%d still=%d open=%d\n", got[0], got[1], got[2]);
}
