// Transposes a square matrix, one tile for each cluster, through distributed shared memory. It
// needs sm_90 or later. Other blocks read this block's bytes, so the handover needs a cluster
// barrier.
//
//     smemplan header transpose.smem.json -o transpose_smem.h
//     nvcc -O2 -arch=native transpose.cu -o transpose
//     ./transpose [SIZE]
#include "transpose_smem.h"

#include <cooperative_groups.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

constexpr int STRIP = TRANSPOSE_PARAM_STRIP, TILE = TRANSPOSE_PARAM_TILE;
constexpr int PER_THREAD = STRIP * TILE / TRANSPOSE_THREADS;
static_assert(STRIP * TILE % TRANSPOSE_THREADS == 0, "the threads must share a strip evenly");

__global__ void transpose(const float *in, float *out, int size)
{
    TRANSPOSE_SMEM_DECLARE(smem);
    const auto cluster = cooperative_groups::this_cluster();
    const int strip = cluster.block_rank() * STRIP;
    const size_t top = blockIdx.y * TILE, left = blockIdx.x / TRANSPOSE_CLUSTER_X * TILE;

    // Phase "exchange".
    float *rows = transpose_rows(smem);
    for (int at = threadIdx.x; at < STRIP * TILE; at += TRANSPOSE_THREADS)
        rows[at / TILE * TRANSPOSE_ROWS_ROW_STRIDE + at % TILE] =
            in[(top + strip + at / TILE) * size + left + at % TILE];
    cluster.sync();
    float held[PER_THREAD];
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        const int at = i * TRANSPOSE_THREADS + threadIdx.x, row = at / STRIP;
        const float *theirs = cluster.map_shared_rank(rows, row / STRIP);
        held[i] = theirs[row % STRIP * TRANSPOSE_ROWS_ROW_STRIDE + strip + at % STRIP];
    }
    cluster.sync(); // the handover: rows give their bytes to columns

    // Phase "store".
    float *columns = transpose_columns(smem);
#pragma unroll
    for (int i = 0; i < PER_THREAD; i++) {
        const int at = i * TRANSPOSE_THREADS + threadIdx.x;
        columns[at % STRIP * TRANSPOSE_COLUMNS_ROW_STRIDE + at / STRIP] = held[i];
    }
    __syncthreads();
    for (int at = threadIdx.x; at < STRIP * TILE; at += TRANSPOSE_THREADS)
        out[(left + strip + at / TILE) * size + top + at % TILE] =
            columns[at / TILE * TRANSPOSE_COLUMNS_ROW_STRIDE + at % TILE];
}

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        std::exit(1);
    }
}

int main(int argc, char **argv)
{
    const int size = argc > 1 ? std::atoi(argv[1]) : 8 * TILE;
    if (size < 1 || size > 4096 || size % TILE) {
        std::fprintf(stderr, "SIZE must be a multiple of %d, up to 4096\n", TILE);
        return 2;
    }
    std::vector<float> in(size_t(size) * size), out(in.size());
    std::iota(in.begin(), in.end(), 0); // all different, and exact as floats
    const size_t bytes = in.size() * sizeof(float);
    float *device_in, *device_out;
    check(cudaMalloc(&device_in, bytes));
    check(cudaMalloc(&device_out, bytes));
    check(cudaMemcpy(device_in, in.data(), bytes, cudaMemcpyHostToDevice));

    check(transpose_prepare(transpose)); // sets the cluster's size, so a plain launch will do
    const dim3 grid(size / TILE * TRANSPOSE_CLUSTER_X, size / TILE);
    transpose<<<grid, TRANSPOSE_THREADS, TRANSPOSE_LAUNCH_BYTES>>>(device_in, device_out, size);
    check(cudaGetLastError());
    check(cudaMemcpy(out.data(), device_out, bytes, cudaMemcpyDeviceToHost));

    size_t wrong = 0;
    for (size_t at = 0; at < in.size(); at++)
        wrong += out[at] != in[at % size * size + at / size];
    const cudaLaunchConfig_t launch = {grid, TRANSPOSE_THREADS, TRANSPOSE_LAUNCH_BYTES,
                                       0,    nullptr,           0};
    int clusters;
    check(cudaOccupancyMaxActiveClusters(&clusters, transpose, &launch));
    std::printf("bytes=%d resident_blocks=%d checked=%zu wrong=%zu\n", TRANSPOSE_LAUNCH_BYTES,
                clusters * TRANSPOSE_CLUSTER_SIZE, in.size(), wrong);
    check(cudaFree(device_in));
    check(cudaFree(device_out));
    return wrong != 0;
}
