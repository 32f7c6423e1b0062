// Reductions, scans and histograms. Each runs twice on one storage, as a loop over tiles does.
#include "cub.cuh"
using namespace cub;

template <int X, int Y, int Z, class T, BlockReduceAlgorithm A> __device__ void reduce(Data data)
{
    using Block = BlockReduce<T, X, A, Y, Z>;
    __shared__ typename Block::TempStorage storage;
    T items[2];
    data.load(items);
    T sum = Block(storage).Sum(items);
    __syncthreads();
    T most = Block(storage).Reduce(items[0], Larger(), X * Y * Z - 7);
    if (data.thread() == 0) {
        T wanted = 0;
        for (int i = 0; data.known && i < 2 * X * Y * Z; i++)
            wanted += T(data.at(i) % 100);
        assert(!data.known || sum == wanted);
        data.store({sum, most});
    }
}
KERNEL(reduce_raking_int, 128, 1, 1, reduce, int, BLOCK_REDUCE_RAKING)
KERNEL(reduce_raking_double, 100, 1, 1, reduce, double, BLOCK_REDUCE_RAKING)
KERNEL(reduce_raking_float, 16, 4, 2, reduce, float, BLOCK_REDUCE_RAKING)
KERNEL(reduce_commutative_int, 256, 1, 1, reduce, int, BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY)
KERNEL(reduce_commutative_long, 32, 4, 1, reduce, long long, BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY)
KERNEL(reduce_warps_int, 1024, 1, 1, reduce, int, BLOCK_REDUCE_WARP_REDUCTIONS)
KERNEL(reduce_warps_float, 100, 1, 1, reduce, float, BLOCK_REDUCE_WARP_REDUCTIONS)
KERNEL(reduce_warps_short, 16, 4, 2, reduce, short, BLOCK_REDUCE_WARP_REDUCTIONS)

template <class T> struct RunningTotal {
    T total;
    __device__ T operator()(T sum)
    {
        T before = total;
        total += sum;
        return before;
    }
};

template <int X, int Y, int Z, class T, BlockScanAlgorithm A> __device__ void scan(Data data)
{
    using Block = BlockScan<T, X, A, Y, Z>;
    __shared__ typename Block::TempStorage storage;
    T items[4], sums[4], total, wanted = 0;
    data.load(items);
    Block(storage).InclusiveSum(items, sums, total);
    for (int i = 0; data.known && i < 4 * data.thread() + 4; i++)
        wanted += T(data.at(i) % 100);
    assert(!data.known || sums[3] == wanted);
    data.store(sums);
    __syncthreads();
    RunningTotal<T> running{total};
    Block(storage).ExclusiveSum(items, sums, running);
    data.store(sums, 1);
}
KERNEL(scan_raking_int, 128, 1, 1, scan, int, BLOCK_SCAN_RAKING)
KERNEL(scan_raking_double, 100, 1, 1, scan, double, BLOCK_SCAN_RAKING)
KERNEL(scan_raking_warp, 32, 1, 1, scan, float, BLOCK_SCAN_RAKING)
KERNEL(scan_memoize_int, 256, 1, 1, scan, int, BLOCK_SCAN_RAKING_MEMOIZE)
KERNEL(scan_memoize_long, 16, 4, 2, scan, long long, BLOCK_SCAN_RAKING_MEMOIZE)
KERNEL(scan_warps_int, 256, 1, 1, scan, int, BLOCK_SCAN_WARP_SCANS)
KERNEL(scan_warps_float, 32, 4, 1, scan, float, BLOCK_SCAN_WARP_SCANS)

template <int X, int Y, int Z, int BINS, BlockHistogramAlgorithm A>
__device__ void histogram(Data data)
{
    using Block = BlockHistogram<unsigned char, X, 4, BINS, A, Y, Z>;
    __shared__ typename Block::TempStorage storage;
    __shared__ unsigned bins[BINS];
    unsigned char items[4];
    data.load(items, BINS);
    Block(storage).Histogram(items, bins);
    __syncthreads();
    unsigned bin = data.thread() % BINS, wanted = 0;
    for (int i = 0; data.known && i < 4 * X * Y * Z; i++)
        wanted += data.at(i) % BINS == bin;
    assert(!data.known || bins[bin] == wanted);
    data.store({bins[bin]});
}
KERNEL(histogram_atomic, 128, 1, 1, histogram, 256, BLOCK_HISTO_ATOMIC)
KERNEL(histogram_atomic_few, 32, 4, 1, histogram, 10, BLOCK_HISTO_ATOMIC)
KERNEL(histogram_sort, 128, 1, 1, histogram, 64, BLOCK_HISTO_SORT)

// A logical warp whose size is no power of two goes through shared memory.
template <int X, int Y, int Z, class T, int LANES> __device__ void warp_sums(Data data)
{
    using Reduce = WarpReduce<T, LANES>;
    using Scan = WarpScan<T, LANES>;
    constexpr int STRIDE = LANES & (LANES - 1) ? 32 : LANES;
    __shared__ typename Reduce::TempStorage reduce_storage[X / STRIDE];
    __shared__ typename Scan::TempStorage scan_storage[X / STRIDE];
    int warp = data.thread() / STRIDE, lane = data.thread() % STRIDE;
    T items[1], before, total;
    data.load(items);
    if (lane >= LANES)
        return;
    T sum = Reduce(reduce_storage[warp]).Sum(items[0]);
    Scan(scan_storage[warp]).ExclusiveSum(items[0], before, total);
    assert(!data.known || lane || sum == total);
    data.store({before, lane ? total : sum});
}
KERNEL(warp_sums_int, 128, 1, 1, warp_sums, int, 32)
KERNEL(warp_sums_of_8, 128, 1, 1, warp_sums, double, 8)
KERNEL(warp_sums_of_7, 128, 1, 1, warp_sums, int, 7)
KERNEL(warp_sums_of_24, 128, 1, 1, warp_sums, float, 24)
