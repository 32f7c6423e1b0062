// Kernels that differ in every figure of a ptxas log. They are compiled, and never launched.
// As a program, this prints what the driver says of each, one JSON object a line.
#include <cstdio>

extern "C" __global__ void plain(float *data)
{
    data[threadIdx.x] += 1;
}

namespace app
{
template <int N> __global__ void tiled(float *data)
{
    __shared__ float tile[N];
    tile[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = tile[N - 1 - threadIdx.x];
}
template __global__ void tiled<1024>(float *);
template __global__ void tiled<8192>(float *);
} // namespace app

// A layout with static storage: an arena of 8,192 bytes, and 64 bytes beside it.
__global__ void tiled_static(float *data)
{
    __shared__ float arena[2048], other[16];
    arena[threadIdx.x] = other[threadIdx.x % 16] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = arena[2047 - threadIdx.x] + other[3];
}

__global__ void named_barriers(float *data)
{
    data[threadIdx.x] = 1;
    asm volatile("bar.sync 7;" ::: "memory");
    data[threadIdx.x] += data[0];
}

__device__ __noinline__ float pick(const float *data, int index)
{
    float copy[40];
    for (int i = 0; i < 40; i++)
        copy[i] = data[i] * data[i + 40];
    return copy[index];
}

__global__ void with_stack(float *data)
{
    data[threadIdx.x] = pick(data, threadIdx.x);
}

// Volatile, so that all 96 values are live at once.
__device__ __forceinline__ void reverse(volatile float *data)
{
    float values[96];
#pragma unroll
    for (int i = 0; i < 96; i++)
        values[i] = data[i];
#pragma unroll
    for (int i = 0; i < 96; i++)
        data[i] = values[95 - i];
}

__global__ void hungry(float *data)
{
    reverse(data + 96 * threadIdx.x);
}

__global__ void __launch_bounds__(1024, 1) spilling(float *data)
{
    reverse(data + 96 * threadIdx.x);
}

static bool describe(const char *name, void (*kernel)(float *))
{
    cudaFuncAttributes own;
    if (cudaFuncGetAttributes(&own, kernel) != cudaSuccess ||
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 16000) !=
            cudaSuccess)
        return false;
    const int launches[][2] = {{32, 0}, {96, 4000}, {256, 16000}, {1024, 0}};
    for (const int *launch : launches) {
        int blocks;
        if (cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, launch[0], launch[1]) !=
            cudaSuccess)
            return false;
        printf("{\"kernel\": \"%s\", \"threads\": %d, \"dynamic_bytes\": %d, \"blocks\": %d, "
               "\"registers\": %d, \"static_bytes\": %zu, \"stack_bytes\": %zu, "
               "\"max_threads\": %d}\n",
               name, launch[0], launch[1], blocks, own.numRegs, own.sharedSizeBytes,
               own.localSizeBytes, own.maxThreadsPerBlock);
    }
    return true;
}

int main()
{
    bool ok = describe("plain", plain) &&
              describe("_ZN3app5tiledILi1024EEEvPf", app::tiled<1024>) &&
              describe("_ZN3app5tiledILi8192EEEvPf", app::tiled<8192>) &&
              describe("tiled_static", tiled_static) &&
              describe("named_barriers", named_barriers) && describe("with_stack", with_stack) &&
              describe("hungry", hungry) && describe("spilling", spilling);
    if (!ok)
        fprintf(stderr, "%s\n", cudaGetErrorString(cudaGetLastError()));
    return !ok;
}
