// Adds up tiles of 256 numbers, and lacks a barrier: a fast warp refills the tile while a slow one
// still reads it. sum.ptx is this file from `nvcc -ptx -lineinfo`, for those who have no nvcc.
extern "C" __global__ void sum(const int *in, int *out, int tiles)
{
    __shared__ int tile[256];
    int total = 0;
#pragma unroll 1
    for (int k = 0; k < tiles; k++) {
        tile[threadIdx.x] = in[k * 256 + threadIdx.x];
        __syncthreads();
        total += tile[255 - threadIdx.x];
    }
    out[threadIdx.x] = total;
}
