// Calls CUB's device algorithms, on inputs of one tile and of many. -DPART=N builds one of four
// parts, so that they compile side by side.
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>
#include <vector>

static void check(cudaError_t error, const char *what)
{
    if (error) {
        fprintf(stderr, "%s: %s\n", what, cudaGetErrorName(error));
        exit(1);
    }
}

template <typename T, typename F> static T *filled(int count, F value)
{
    std::vector<T> host;
    for (int i = 0; i < count; i++)
        host.push_back(T(value(unsigned(i))));
    T *device;
    check(cudaMalloc(&device, count * sizeof(T)), "cudaMalloc");
    check(cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice), "cudaMemcpy");
    return device;
}

#define RUN(algorithm, ...)                                                                        \
    do {                                                                                           \
        size_t bytes = 0;                                                                          \
        void *scratch = nullptr;                                                                   \
        check(cub::algorithm(scratch, bytes, __VA_ARGS__), #algorithm);                            \
        check(cudaMalloc(&scratch, bytes + 1), "cudaMalloc");                                      \
        check(cub::algorithm(scratch, bytes, __VA_ARGS__), #algorithm);                            \
        check(cudaFree(scratch), #algorithm);                                                      \
    } while (0)

template <int DIVISOR> struct IsMultiple {
    __device__ bool operator()(int value) const
    {
        return value % DIVISOR == 0;
    }
};

static void run(int n)
{
    const auto random = [](unsigned i) { return i * 2654435761U >> 12; };
    const int segments = 64;
    [[maybe_unused]] int *keys = filled<int>(n, random), *values = filled<int>(n, random),
                         *runs = filled<int>(n, [](unsigned i) { return i / 7 + i / 1000; }),
                         *a = filled<int>(2 * n + 256, random), *b = filled<int>(2 * n, random),
                         *c = filled<int>(n, random), *count = filled<int>(2, random),
                         *starts = filled<int>(segments + 1, [n](long long i) {
                             return i * i * i * n / (segments * segments * segments);
                         });
    [[maybe_unused]] float *reals = filled<float>(n, random), *sums = filled<float>(n, random);
    [[maybe_unused]] double *wide = filled<double>(n, random), *sorted = filled<double>(n, random);
    [[maybe_unused]] unsigned char *bytes8 = filled<unsigned char>(n, random),
                                   *flags = filled<unsigned char>(
                                       n, [](unsigned i) { return i % 3 == 0; });
    [[maybe_unused]] const cuda::std::plus<> plus;
    [[maybe_unused]] const cuda::std::less<> less;
#if PART == 0
    RUN(DeviceReduce::Sum, keys, a, n);
    RUN(DeviceReduce::Max, reals, sums, n);
    RUN(DeviceReduce::ArgMin, keys, a, b, n);
    RUN(DeviceReduce::ReduceByKey, runs, a, values, b, count, plus, n);
    RUN(DeviceSegmentedReduce::Sum, keys, a, segments, starts, starts + 1);
    RUN(DeviceScan::ExclusiveSum, keys, a, n);
    RUN(DeviceScan::InclusiveSum, wide, sorted, n);
    RUN(DeviceScan::InclusiveSumByKey, runs, values, a, n);
    RUN(DeviceAdjacentDifference::SubtractLeftCopy, keys, a, n);
    RUN(DeviceAdjacentDifference::SubtractRight, c, n);
#elif PART == 1
    RUN(DeviceSelect::If, keys, a, count, n, IsMultiple<3>{});
    RUN(DeviceSelect::Flagged, keys, flags, a, count, n);
    RUN(DeviceSelect::Unique, runs, a, count, n);
    RUN(DeviceSelect::UniqueByKey, runs, values, a, b, count, n);
    RUN(DevicePartition::If, keys, a, count, n, IsMultiple<3>{});
    RUN(DevicePartition::If, keys, a, b, c, count, n, IsMultiple<3>{}, IsMultiple<2>{});
    RUN(DeviceRunLengthEncode::Encode, runs, a, b, count, n);
    RUN(DeviceRunLengthEncode::NonTrivialRuns, runs, a, b, count, n);
    RUN(DeviceHistogram::HistogramEven, bytes8, a, 257, 0, 256, n);
    RUN(DeviceHistogram::HistogramEven, reals, a, 65, 0.0f, 1048576.0f, n);
    RUN(DeviceHistogram::HistogramRange, keys, a, segments + 1, starts, n);
#elif PART == 2
    RUN(DeviceRadixSort::SortKeys, keys, a, n);
    RUN(DeviceRadixSort::SortPairsDescending, wide, sorted, values, a, n);
    RUN(DeviceSegmentedRadixSort::SortPairs, keys, a, values, b, n, segments, starts, starts + 1);
    RUN(DeviceMergeSort::SortPairs, keys, values, n, less);
    RUN(DeviceMerge::MergeKeys, keys, n, runs, n, a, less);
#else
    RUN(DeviceSegmentedSort::SortPairs, keys, a, values, b, n, segments, starts, starts + 1);
    int *many = filled<int>(n / 4 + 1, [](unsigned i) { return i < 600 ? i * 3 / 2 : 0; });
    RUN(DeviceSegmentedSort::SortKeys, keys, a, n, n / 4 < 599 ? n / 4 : 599, many, many + 1);
    char **from = filled<char *>(segments, [=](int i) { return (char *)keys + i * (n / 16); });
    char **to = filled<char *>(segments, [=](int i) { return (char *)a + i * (n / 16); });
    int *sizes = filled<int>(segments, [n](int i) { return (n / 16) >> i % 12; });
    RUN(DeviceMemcpy::Batched, from, to, sizes, segments);
    check(cub::DeviceTransform::Transform(cuda::std::make_tuple(keys, values), a, n, plus),
          "DeviceTransform");
#endif
    check(cudaDeviceSynchronize(), "the last kernel");
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        run(atoi(argv[i]));
}
