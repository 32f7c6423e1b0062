// A weighted histogram of each row of samples, and the row's heaviest bin. The bins and the block
// size are known only at run time, so the host computes the layout and hands it to the kernel.
//
//     smemplan header histogram.smem.json -o histogram_smem.h
//     nvcc -O2 -arch=native histogram.cu -o histogram
//     ./histogram [BINS THREADS]...
#include "histogram_smem.h"

#include <cuda_fp16.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

constexpr int ROWS = 6, SAMPLES = 3000;

struct Sample {
    float value;
    half weight;
};

struct Top {
    double weight;
    int bin;
};

__device__ int bin_of(float value, const float *edges, int bins)
{
    int low = 0, high = bins - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        if (value < edges[middle])
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// Ties go to the lower bin.
__device__ Top heavier(Top a, Top b)
{
    return b.weight > a.weight || (b.weight == a.weight && b.bin < a.bin) ? b : a;
}

__device__ Top heaviest_in_warp(Top top)
{
    for (int lanes = 16; lanes > 0; lanes /= 2)
        top = heavier(
            top, {__shfl_xor_sync(~0u, top.weight, lanes), __shfl_xor_sync(~0u, top.bin, lanes)});
    return top;
}

__global__ void histogram(histogram_layout layout, int bins, const float *all_edges,
                          const Sample *samples, unsigned *all_counts, Top *tops)
{
    HISTOGRAM_SMEM_DECLARE(smem);
    const int thread = threadIdx.x, threads = blockDim.x;
    auto *counts = histogram_counts(smem, layout);
    double *weights = histogram_weights(smem, layout);

    // Phase "count".
    float *edges = histogram_edges(smem, layout);
    for (int bin = thread; bin < bins; bin += threads) {
        counts[bin] = 0;
        weights[bin] = 0;
        if (bin > 0)
            edges[bin - 1] = all_edges[bin - 1];
    }
    __syncthreads();
    for (int i = thread; i < SAMPLES; i += threads) {
        Sample sample = samples[blockIdx.x * SAMPLES + i];
        int bin = bin_of(sample.value, edges, bins);
        atomicAdd(&counts[bin], 1u);
        atomicAdd(&weights[bin], double(__half2float(sample.weight)));
    }
    __syncthreads(); // the handover: edges give their bytes to top_weight and top_bin

    // Phase "reduce".
    double *top_weight = histogram_top_weight(smem, layout);
    auto *top_bin = histogram_top_bin(smem, layout);
    Top top = {-1, 0};
    for (int bin = thread; bin < bins; bin += threads) {
        all_counts[blockIdx.x * bins + bin] = counts[bin];
        top = heavier(top, {weights[bin], bin});
    }
    top = heaviest_in_warp(top);
    if (thread % 32 == 0) {
        top_weight[thread / 32] = top.weight;
        top_bin[thread / 32] = top.bin;
    }
    __syncthreads();
    if (thread < 32) {
        top = heaviest_in_warp(thread < threads / 32 ? Top{top_weight[thread], top_bin[thread]}
                                                     : Top{-1, 0});
        if (thread == 0)
            tops[blockIdx.x] = top;
    }
}

static bool failed(cudaError_t error)
{
    if (error != cudaSuccess)
        std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
    return error != cudaSuccess;
}

// A vector with a twin on the GPU. A call that fails shows in cudaGetLastError().
template <typename T> struct Mirrored : std::vector<T> {
    T *device = nullptr;
    explicit Mirrored(size_t count) : std::vector<T>(count)
    {
        cudaMalloc(&device, count * sizeof(T));
    }
    Mirrored(const Mirrored &) = delete;
    ~Mirrored()
    {
        cudaFree(device);
    }
    T *upload()
    {
        cudaMemcpy(device, this->data(), this->size() * sizeof(T), cudaMemcpyHostToDevice);
        return device;
    }
    void download()
    {
        cudaMemcpy(this->data(), device, this->size() * sizeof(T), cudaMemcpyDeviceToHost);
    }
};

static bool row_is_right(const std::vector<float> &edges, const Sample *samples,
                         const unsigned *counts, Top top)
{
    std::vector<unsigned> wanted(edges.size() + 1);
    std::vector<double> weights(wanted.size());
    for (int i = 0; i < SAMPLES; i++) {
        size_t bin = std::upper_bound(edges.begin(), edges.end(), samples[i].value) - edges.begin();
        wanted[bin]++;
        weights[bin] += __half2float(samples[i].weight);
    }
    auto heaviest = std::max_element(weights.begin(), weights.end());
    return std::equal(wanted.begin(), wanted.end(), counts) && top.weight == *heaviest &&
           top.bin == heaviest - weights.begin();
}

static bool run(int bins, int threads)
{
    const histogram_layout layout = histogram_layout_for(bins, threads);
    if (layout.bytes < 0) {
        std::fprintf(stderr, "the layout does not allow %d bins and %d threads\n", bins, threads);
        return false;
    }
    if (failed(histogram_prepare(histogram, layout)))
        return false;

    std::mt19937 random(bins);
    std::normal_distribution<float> normal;
    Mirrored<float> edges(bins - 1);
    Mirrored<Sample> samples(ROWS * SAMPLES);
    Mirrored<unsigned> counts(ROWS * bins);
    Mirrored<Top> tops(ROWS);
    for (float &edge : edges)
        edge = normal(random);
    std::sort(edges.begin(), edges.end());
    for (Sample &sample : samples) // weights in eighths, so that sums are exact in any order
        sample = {normal(random), half(float(random() % 64) / 8)};

    histogram<<<ROWS, layout.threads, layout.bytes>>>(layout, bins, edges.upload(),
                                                      samples.upload(), counts.device, tops.device);
    counts.download();
    tops.download();
    if (failed(cudaGetLastError()))
        return false;
    int wrong = 0;
    for (int row = 0; row < ROWS; row++)
        wrong += !row_is_right(edges, &samples[row * SAMPLES], &counts[row * bins], tops[row]);
    std::printf("bins=%d threads=%d bytes=%lld checked=%d wrong=%d\n", bins, threads, layout.bytes,
                ROWS, wrong);
    return wrong == 0;
}

int main(int argc, char **argv)
{
    if (argc % 2 == 0) {
        std::fprintf(stderr, "usage: histogram [BINS THREADS]...\n");
        return 2;
    }
    bool ok = argc > 1 || (run(4096, 1024) && run(1, 32) && run(7, 992) && run(333, 96));
    for (int i = 1; i < argc; i += 2)
        ok &= run(std::atoi(argv[i]), std::atoi(argv[i + 1]));
    return !ok;
}
