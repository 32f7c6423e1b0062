// C = A B, with half inputs and float output, all row-major. A ring of tiles is filled by
// asynchronous copies while the tensor cores work, and the epilogue stages C in the same bytes.
//
//     smemplan header gemm.smem.json -o gemm_smem.h
//     nvcc -O2 -arch=native gemm.cu -o gemm
//     ./gemm [M N K [TIMED_RUNS]]
#include "gemm_smem.h"

#include <cuda_pipeline.h>
#include <mma.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

namespace wmma = nvcuda::wmma;

constexpr int BM = GEMM_PARAM_BM, BN = GEMM_PARAM_BN, BK = GEMM_PARAM_BK;
constexpr int STAGES = GEMM_PARAM_STAGES;
constexpr int FRAG = 16;
constexpr int WARPS_N = 4, WARPS_M = GEMM_THREADS / 32 / WARPS_N;
constexpr int FRAGS_M = BM / WARPS_M / FRAG, FRAGS_N = BN / WARPS_N / FRAG;
static_assert(BM == WARPS_M * FRAGS_M * FRAG && BN == WARPS_N * FRAGS_N * FRAG && BK % FRAG == 0,
              "the warps must cover the tile with whole fragments");

using Sums = wmma::fragment<wmma::accumulator, FRAG, FRAG, FRAG, float>[FRAGS_M][FRAGS_N];

template <int ROWS, int COLUMNS, int ROW_STRIDE>
__device__ void start_copy(half *tile, const half *from, size_t from_stride)
{
    constexpr int CHUNK = 16 / sizeof(half);
#pragma unroll
    for (int first = 0; first < ROWS * COLUMNS; first += GEMM_THREADS * CHUNK) {
        int at = first + threadIdx.x * CHUNK, row = at / COLUMNS, column = at % COLUMNS;
        if (row < ROWS)
            __pipeline_memcpy_async(tile + row * ROW_STRIDE + column,
                                    from + row * from_stride + column, 16);
    }
}

__device__ void multiply(Sums &sums, const half *a, const half *b)
{
#pragma unroll
    for (int k = 0; k < BK; k += FRAG) {
        wmma::fragment<wmma::matrix_b, FRAG, FRAG, FRAG, half, wmma::row_major> right[FRAGS_N];
#pragma unroll
        for (int j = 0; j < FRAGS_N; j++)
            wmma::load_matrix_sync(right[j], b + k * GEMM_B_ROW_STRIDE + j * FRAG,
                                   GEMM_B_ROW_STRIDE);
#pragma unroll
        for (int i = 0; i < FRAGS_M; i++) {
            wmma::fragment<wmma::matrix_a, FRAG, FRAG, FRAG, half, wmma::row_major> left;
            wmma::load_matrix_sync(left, a + i * FRAG * GEMM_A_ROW_STRIDE + k, GEMM_A_ROW_STRIDE);
#pragma unroll
            for (int j = 0; j < FRAGS_N; j++)
                wmma::mma_sync(sums[i][j], left, right[j], sums[i][j]);
        }
    }
}

// Two blocks an SM hold the compiler to the layout's 128 registers.
__global__ void __launch_bounds__(GEMM_THREADS, 2)
    gemm(const half *a, const half *b, float *c, int n, int k)
{
    GEMM_SMEM_DECLARE(smem);
    a += size_t(blockIdx.y) * BM * k;
    b += blockIdx.x * BN;
    c += size_t(blockIdx.y) * BM * n + blockIdx.x * BN;
    const int warp = threadIdx.x / 32, tiles = k / BK;
    const int row = warp / WARPS_N * FRAGS_M * FRAG, column = warp % WARPS_N * FRAGS_N * FRAG;

    // Commits even past the last tile, so that the number of copies in flight stays the same.
    auto fetch = [&](int tile) {
        if (tile < tiles) {
            start_copy<BM, BK, GEMM_A_ROW_STRIDE>(gemm_a(smem, tile % STAGES), a + tile * BK, k);
            start_copy<BK, BN, GEMM_B_ROW_STRIDE>(gemm_b(smem, tile % STAGES),
                                                  b + size_t(tile) * BK * n, n);
        }
        __pipeline_commit();
    };

    // Phase "mainloop".
    Sums sums;
    for (int i = 0; i < FRAGS_M; i++)
        for (int j = 0; j < FRAGS_N; j++)
            wmma::fill_fragment(sums[i][j], 0.0f);
    for (int tile = 0; tile < STAGES - 1; tile++)
        fetch(tile);
    for (int tile = 0; tile < tiles; tile++) {
        __pipeline_wait_prior(STAGES - 2);
        __syncthreads();
        fetch(tile + STAGES - 1);
        multiply(sums, gemm_a(smem, tile % STAGES) + row * GEMM_A_ROW_STRIDE,
                 gemm_b(smem, tile % STAGES) + column);
    }
    __pipeline_wait_prior(0);
    __syncthreads(); // the handover: a and b give their bytes to c

    // Phase "epilogue".
    float *staged = gemm_c(smem);
    for (int i = 0; i < FRAGS_M; i++)
        for (int j = 0; j < FRAGS_N; j++)
            wmma::store_matrix_sync(staged + (row + i * FRAG) * GEMM_C_ROW_STRIDE + column +
                                        j * FRAG,
                                    sums[i][j], GEMM_C_ROW_STRIDE, wmma::mem_row_major);
    __syncthreads();
    for (int at = threadIdx.x * 4; at < BM * BN; at += GEMM_THREADS * 4)
        *reinterpret_cast<float4 *>(c + size_t(at / BN) * n + at % BN) =
            *reinterpret_cast<float4 *>(staged + at / BN * GEMM_C_ROW_STRIDE + at % BN);
}

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        std::exit(1);
    }
}

// Small integers, so that every sum is exact in any order.
static half *random_matrix(std::vector<float> &values, std::mt19937 &random)
{
    std::vector<half> halves(values.size());
    for (size_t i = 0; i < values.size(); i++)
        halves[i] = values[i] = float(random() % 9) - 4;
    half *device;
    check(cudaMalloc(&device, halves.size() * sizeof(half)));
    check(cudaMemcpy(device, halves.data(), halves.size() * sizeof(half), cudaMemcpyHostToDevice));
    return device;
}

template <typename Launch> static float median_ms(int runs, Launch launch)
{
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    std::vector<float> times(runs);
    for (float &time : times) {
        check(cudaEventRecord(start));
        launch();
        check(cudaEventRecord(stop));
        check(cudaEventSynchronize(stop));
        check(cudaEventElapsedTime(&time, start, stop));
    }
    std::sort(times.begin(), times.end());
    return times[runs / 2];
}

int main(int argc, char **argv)
{
    auto argument = [&](int i, int absent) { return i < argc ? std::atoi(argv[i]) : absent; };
    const int m = argument(1, 2 * BM), n = argument(2, 3 * BN), k = argument(3, 11 * BK);
    const int runs = argument(4, 0);
    if (m < 1 || n < 1 || k < 1 || m % BM || n % BN || k % BK) {
        std::fprintf(stderr, "M, N and K must be multiples of %d, %d and %d\n", BM, BN, BK);
        return 2;
    }
    std::mt19937 random(1);
    std::vector<float> a(size_t(m) * k), b(size_t(k) * n), c(size_t(m) * n);
    half *device_a = random_matrix(a, random), *device_b = random_matrix(b, random);
    float *device_c;
    check(cudaMalloc(&device_c, c.size() * sizeof(float)));

    check(gemm_prepare(gemm));
    auto launch = [&] {
        gemm<<<dim3(n / BN, m / BM), GEMM_THREADS, GEMM_LAUNCH_BYTES>>>(device_a, device_b,
                                                                        device_c, n, k);
        check(cudaGetLastError());
    };
    launch();
    check(cudaMemcpy(c.data(), device_c, c.size() * sizeof(float), cudaMemcpyDeviceToHost));

    // Every entry of a small product, and a spread of a large one's.
    size_t step = (c.size() * k >> 26) | 1, checked = 0, wrong = 0;
    for (size_t at = 0; at < c.size(); at += step, checked++) {
        float sum = 0;
        for (size_t i = 0; i < size_t(k); i++)
            sum += a[at / n * k + i] * b[i * n + at % n];
        wrong += sum != c[at];
    }
    int blocks;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, gemm, GEMM_THREADS,
                                                        GEMM_LAUNCH_BYTES));
    std::printf("bytes=%d blocks_per_sm=%d checked=%zu wrong=%zu", GEMM_LAUNCH_BYTES, blocks,
                checked, wrong);
    if (runs > 0)
        std::printf(" ms=%.4f", median_ms(runs, launch));
    std::printf("\n");
    check(cudaFree(device_a));
    check(cudaFree(device_b));
    check(cudaFree(device_c));
    return wrong != 0;
}
