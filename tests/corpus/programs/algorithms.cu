// CUB's and Thrust's device algorithms, each held to the C++ library's answer. It takes the sizes
// to try, prints a line for each algorithm, and fails if an answer is wrong.
#include <algorithm>
#include <cstdio>
#include <cub/cub.cuh>
#include <numeric>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <vector>

using Host = std::vector<int>;
using Device = thrust::device_vector<int>;

static int wrong_answers;

static void hold(const char *name, const Device &got, const Host &wanted)
{
    Host copied(wanted.size());
    thrust::copy_n(got.begin(), copied.size(), copied.begin());
    const bool is_right = copied == wanted && cudaGetLastError() == cudaSuccess;
    printf("%s: %s\n", name, is_right ? "right" : "WRONG");
    wrong_answers += !is_right;
}

static int *raw(Device &vector)
{
    return thrust::raw_pointer_cast(vector.data());
}

#define RUN(algorithm, ...)                                                                        \
    do {                                                                                           \
        size_t bytes = 0;                                                                          \
        void *scratch = nullptr;                                                                   \
        cub::algorithm(scratch, bytes, __VA_ARGS__);                                               \
        cudaMalloc(&scratch, bytes + 1);                                                           \
        cub::algorithm(scratch, bytes, __VA_ARGS__);                                               \
        cudaFree(scratch);                                                                         \
    } while (0)

struct IsMultipleOfThree {
    __host__ __device__ bool operator()(int value) const
    {
        return value % 3 == 0;
    }
};

struct ByLowBits {
    __host__ __device__ bool operator()(int a, int b) const
    {
        return (a & 255) < (b & 255);
    }
};

static void run(int n)
{
    const int range = 1 << 12, bins = 64;
    Host values(n), sums(n), chosen, counts(bins);
    for (int i = 0; i < n; i++) {
        values[i] = int(unsigned(i) * 2654435761U >> 20);
        counts[values[i] / (range / bins)]++;
    }
    Host sorted = values, merged = values;
    std::partial_sum(values.begin(), values.end(), sums.begin());
    std::copy_if(values.begin(), values.end(), std::back_inserter(chosen), IsMultipleOfThree{});
    std::sort(sorted.begin(), sorted.end());
    std::stable_sort(merged.begin(), merged.end(), ByLowBits{});
    Device in = values, out(std::max(n, bins)), count(1);

    RUN(DeviceReduce::Sum, raw(in), raw(out), n);
    hold("cub reduce", out, {sums.back()});
    RUN(DeviceScan::InclusiveSum, raw(in), raw(out), n);
    hold("cub scan", out, sums);
    RUN(DeviceSelect::If, raw(in), raw(out), raw(count), n, IsMultipleOfThree{});
    hold("cub select", out, chosen);
    hold("cub select's count", count, {int(chosen.size())});
    RUN(DeviceHistogram::HistogramEven, raw(in), raw(out), bins + 1, 0, range, n);
    hold("cub histogram", out, counts);
    RUN(DeviceRadixSort::SortKeys, raw(in), raw(out), n);
    hold("cub radix sort", out, sorted);
    out = in;
    RUN(DeviceMergeSort::StableSortKeys, raw(out), n, ByLowBits{});
    hold("cub merge sort", out, merged);

    hold("thrust reduce", Device(1, thrust::reduce(in.begin(), in.end())), {sums.back()});
    thrust::inclusive_scan(in.begin(), in.end(), out.begin());
    hold("thrust scan", out, sums);
    thrust::copy_if(in.begin(), in.end(), out.begin(), IsMultipleOfThree{});
    hold("thrust select", out, chosen);
    out = in;
    thrust::sort(out.begin(), out.end());
    hold("thrust radix sort", out, sorted);
    Device runs(n), keys(n);
    thrust::reduce_by_key(out.begin(), out.end(), Device(n, 1).begin(), keys.begin(), runs.begin());
    Host lengths;
    for (int i = 0; i < n; i++)
        i &&sorted[i] == sorted[i - 1] ? void(lengths.back()++) : lengths.push_back(1);
    hold("thrust histogram", runs, lengths);
    out = in;
    thrust::stable_sort(out.begin(), out.end(), ByLowBits{});
    hold("thrust merge sort", out, merged);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        run(atoi(argv[i]));
    return wrong_answers != 0;
}
