// C = A B, with 16-bit inputs and float output, all row-major. A ring of tiles is filled by
// asynchronous copies while the tensor cores work, and the epilogue stages C in the same bytes. The
// kernel is a template over the type and the tile, and one header serves all its instances.
//
//     smemplan header gemm.smem.json -o gemm_smem.h
//     nvcc -O2 -arch=native gemm.cu -o gemm
//     ./gemm [M N K [TIMED_RUNS]]
#include "gemm_smem.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

namespace wmma = nvcuda::wmma;

constexpr int BK = GEMM_PARAM_BK, STAGES = GEMM_PARAM_STAGES;
constexpr int FRAG = 16;
constexpr int WARPS_N = 4, WARPS_M = GEMM_THREADS / 32 / WARPS_N;

using Sum = wmma::fragment<wmma::accumulator, FRAG, FRAG, FRAG, float>;

template <int ROWS, int COLUMNS, int ROW_STRIDE, typename T>
__device__ void start_copy(T *tile, const T *from, size_t from_stride)
{
    constexpr int CHUNK = 16 / sizeof(T);
#pragma unroll
    for (int first = 0; first < ROWS * COLUMNS; first += GEMM_THREADS * CHUNK) {
        int at = first + threadIdx.x * CHUNK, row = at / COLUMNS, column = at % COLUMNS;
        if (row < ROWS)
            __pipeline_memcpy_async(tile + row * ROW_STRIDE + column,
                                    from + row * from_stride + column, 16);
    }
}

template <typename Smem, typename T, int FRAGS_M, int FRAGS_N>
__device__ void multiply(Sum (&sums)[FRAGS_M][FRAGS_N], const T *a, const T *b)
{
#pragma unroll
    for (int k = 0; k < BK; k += FRAG) {
        wmma::fragment<wmma::matrix_b, FRAG, FRAG, FRAG, T, wmma::row_major> right[FRAGS_N];
#pragma unroll
        for (int j = 0; j < FRAGS_N; j++)
            wmma::load_matrix_sync(right[j], b + k * Smem::b_row_stride + j * FRAG,
                                   Smem::b_row_stride);
#pragma unroll
        for (int i = 0; i < FRAGS_M; i++) {
            wmma::fragment<wmma::matrix_a, FRAG, FRAG, FRAG, T, wmma::row_major> left;
            wmma::load_matrix_sync(left, a + i * FRAG * Smem::a_row_stride + k, Smem::a_row_stride);
#pragma unroll
            for (int j = 0; j < FRAGS_N; j++)
                wmma::mma_sync(sums[i][j], left, right[j], sums[i][j]);
        }
    }
}

// Two blocks an SM hold the compiler to the layout's 128 registers.
template <typename T, int BM, int BN>
__global__ void __launch_bounds__(GEMM_THREADS, 2)
    gemm(const T *a, const T *b, float *c, int n, int k)
{
    using Smem = gemm_smem<T, BM, BN>;
    GEMM_SMEM_DECLARE_FOR(smem, Smem);
    constexpr int FRAGS_M = BM / WARPS_M / FRAG, FRAGS_N = BN / WARPS_N / FRAG;
    static_assert(BM % (WARPS_M * FRAG) == 0 && BN % (WARPS_N * FRAG) == 0 && BK % FRAG == 0,
                  "the warps must cover the tile with whole fragments");
    a += size_t(blockIdx.y) * BM * k;
    b += blockIdx.x * BN;
    c += size_t(blockIdx.y) * BM * n + blockIdx.x * BN;
    const int warp = threadIdx.x / 32, tiles = k / BK;
    const int row = warp / WARPS_N * FRAGS_M * FRAG, column = warp % WARPS_N * FRAGS_N * FRAG;

    // Commits even past the last tile, so that the number of copies in flight stays the same.
    auto fetch = [&](int tile) {
        if (tile < tiles) {
            start_copy<BM, BK, Smem::a_row_stride>(Smem::a(smem, tile % STAGES), a + tile * BK, k);
            start_copy<BK, BN, Smem::b_row_stride>(Smem::b(smem, tile % STAGES),
                                                   b + size_t(tile) * BK * n, n);
        }
        __pipeline_commit();
    };

    // Phase "mainloop".
    Sum sums[FRAGS_M][FRAGS_N];
    for (int i = 0; i < FRAGS_M; i++)
        for (int j = 0; j < FRAGS_N; j++)
            wmma::fill_fragment(sums[i][j], 0.0f);
    for (int tile = 0; tile < STAGES - 1; tile++)
        fetch(tile);
    for (int tile = 0; tile < tiles; tile++) {
        __pipeline_wait_prior(STAGES - 2);
        __syncthreads();
        fetch(tile + STAGES - 1);
        multiply<Smem>(sums, Smem::a(smem, tile % STAGES) + row * Smem::a_row_stride,
                       Smem::b(smem, tile % STAGES) + column);
    }
    __pipeline_wait_prior(0);
    __syncthreads(); // the handover: a and b give their bytes to c

    // Phase "epilogue".
    float *staged = Smem::c(smem);
    for (int i = 0; i < FRAGS_M; i++)
        for (int j = 0; j < FRAGS_N; j++)
            wmma::store_matrix_sync(staged + (row + i * FRAG) * Smem::c_row_stride + column +
                                        j * FRAG,
                                    sums[i][j], Smem::c_row_stride, wmma::mem_row_major);
    __syncthreads();
    for (int at = threadIdx.x * 4; at < BM * BN; at += GEMM_THREADS * 4)
        *reinterpret_cast<float4 *>(c + size_t(at / BN) * n + at % BN) =
            *reinterpret_cast<float4 *>(staged + at / BN * Smem::c_row_stride + at % BN);
}

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        std::exit(1);
    }
}

// Small integers, so that every sum is exact in any order.
template <typename T> static T *random_matrix(std::vector<float> &values, std::mt19937 &random)
{
    std::vector<T> narrow(values.size());
    for (size_t i = 0; i < values.size(); i++)
        narrow[i] = values[i] = float(random() % 9) - 4;
    T *device;
    check(cudaMalloc(&device, narrow.size() * sizeof(T)));
    check(cudaMemcpy(device, narrow.data(), narrow.size() * sizeof(T), cudaMemcpyHostToDevice));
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

// Runs one instance, and gives whether it matches the CPU.
template <typename T, int BM, int BN>
static bool run(const char *type, int m, int n, int k, int timed_runs)
{
    using Smem = gemm_smem<T, BM, BN>;
    if (m < 1 || n < 1 || k < 1 || m % BM || n % BN || k % BK) {
        std::fprintf(stderr, "M, N and K must be multiples of %d, %d and %d\n", BM, BN, BK);
        std::exit(2);
    }
    std::mt19937 random(1);
    std::vector<float> a(size_t(m) * k), b(size_t(k) * n), c(size_t(m) * n);
    T *device_a = random_matrix<T>(a, random), *device_b = random_matrix<T>(b, random);
    float *device_c;
    check(cudaMalloc(&device_c, c.size() * sizeof(float)));

    auto *kernel = gemm<T, BM, BN>;
    check(Smem::prepare(kernel));
    auto launch = [&] {
        kernel<<<dim3(n / BN, m / BM), Smem::threads, Smem::launch_bytes>>>(device_a, device_b,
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
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, Smem::threads,
                                                        Smem::launch_bytes));
    std::printf("type=%s tile=%dx%d bytes=%d blocks_per_sm=%d checked=%zu wrong=%zu", type, BM, BN,
                Smem::launch_bytes, blocks, checked, wrong);
    if (timed_runs > 0)
        std::printf(" ms=%.4f", median_ms(timed_runs, launch));
    std::printf("\n");
    check(cudaFree(device_a));
    check(cudaFree(device_b));
    check(cudaFree(device_c));
    return wrong == 0;
}

int main(int argc, char **argv)
{
    auto argument = [&](int i, int absent) { return i < argc ? std::atoi(argv[i]) : absent; };
    const int m = argument(1, 256), n = argument(2, 384), k = argument(3, 11 * BK);
    const int timed_runs = argument(4, 0);
    bool ok = run<__half, 128, 128>("half", m, n, k, timed_runs);
    ok &= run<__nv_bfloat16, 64, 128>("bf16", m, n, k, timed_runs);
    ok &= run<__half, 128, 64>("half", m, n, k, timed_runs);
    return !ok;
}
