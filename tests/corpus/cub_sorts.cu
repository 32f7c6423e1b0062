// Sorts and ranks, whose addresses depend on the keys.
#include "cub.cuh"
using namespace cub;

template <class T, int N> __device__ void expect_rising(Data data, const T (&keys)[N])
{
    for (int i = 1; i < N; i++)
        assert(!data.known || keys[i - 1] <= keys[i]);
}

template <int X, int Y, int Z, class T, int N, int BITS> __device__ void radix_keys(Data data)
{
    using Block = BlockRadixSort<T, X, N, NullType, BITS, true, BLOCK_SCAN_WARP_SCANS,
                                 cudaSharedMemBankSizeFourByte, Y, Z>;
    __shared__ typename Block::TempStorage storage;
    T keys[N];
    data.load(keys, 30000);
    Block(storage).Sort(keys);
    expect_rising(data, keys);
    data.store(keys);
}
KERNEL(radix_int, 128, 1, 1, radix_keys, int, 4, 4)
KERNEL(radix_float, 32, 4, 1, radix_keys, float, 3, 5)
KERNEL(radix_short, 256, 1, 1, radix_keys, unsigned short, 8, 4)
KERNEL(radix_double, 32, 1, 1, radix_keys, double, 2, 6)

template <int X, int Y, int Z, class T> __device__ void radix_pairs(Data data)
{
    using Block = BlockRadixSort<T, X, 4, int, 4, false, BLOCK_SCAN_RAKING>;
    __shared__ typename Block::TempStorage storage;
    T keys[4];
    int values[4];
    data.load(keys, 30000);
    data.load(values, 30000);
    Block(storage).SortDescendingBlockedToStriped(keys, values, 0, 16);
    for (int i = 0; i < 4; i++)
        assert(!data.known || keys[i] == T(values[i]));
    data.store(values);
}
KERNEL(radix_pairs, 128, 1, 1, radix_pairs, unsigned)

template <int X, int Y, int Z, class Block> __device__ void ranks(Data data)
{
    __shared__ typename Block::TempStorage storage;
    unsigned keys[4];
    int ranks[4];
    data.load(keys, 1000);
    Block(storage).RankKeys(keys, ranks, BFEDigitExtractor<unsigned>(1, 5));
    for (int rank : ranks)
        assert(!data.known || (rank >= 0 && rank < 4 * X));
    data.store(ranks);
}
KERNEL(rank_basic, 128, 1, 1, ranks, BlockRadixRank<128, 5, false, false>)
KERNEL(rank_memoize, 128, 1, 1, ranks, BlockRadixRank<128, 5, true, true>)
KERNEL(rank_match, 128, 1, 1, ranks, BlockRadixRankMatch<128, 5, false>)
KERNEL(rank_early_any, 128, 1, 1, ranks,
       BlockRadixRankMatchEarlyCounts<128, 5, false, BLOCK_SCAN_WARP_SCANS, WARP_MATCH_ANY>)
KERNEL(rank_early_or, 128, 1, 1, ranks,
       BlockRadixRankMatchEarlyCounts<128, 5, false, BLOCK_SCAN_WARP_SCANS, WARP_MATCH_ATOMIC_OR>)

template <int X, int Y, int Z, class T, int N> __device__ void merge_keys(Data data)
{
    using Block = BlockMergeSort<T, X, N, NullType, Y, Z>;
    __shared__ typename Block::TempStorage storage;
    T keys[N];
    data.load(keys, 30000);
    Block(storage).Sort(keys, Less());
    expect_rising(data, keys);
    data.store(keys);
}
KERNEL(merge_int, 128, 1, 1, merge_keys, int, 4)
KERNEL(merge_double, 16, 4, 2, merge_keys, double, 3)

template <int X, int Y, int Z, class T> __device__ void merge_ragged_pairs(Data data)
{
    using Block = BlockMergeSort<T, X, 4, short>;
    __shared__ typename Block::TempStorage storage;
    T keys[4];
    short values[4];
    data.load(keys, 30000);
    data.load(values, 30000);
    Block(storage).StableSort(keys, values, Less(), 4 * X - 40, T(30000));
    if (data.thread() < X - 10) {
        expect_rising(data, values);
        data.store(values);
    }
}
KERNEL(merge_ragged_pairs, 128, 1, 1, merge_ragged_pairs, float)

template <int X, int Y, int Z, int LANES> __device__ void warp_merge(Data data)
{
    using Warp = WarpMergeSort<int, 4, LANES>;
    __shared__ typename Warp::TempStorage storage[X / LANES];
    int keys[4];
    data.load(keys, 30000);
    Warp(storage[data.thread() / LANES]).Sort(keys, Less());
    expect_rising(data, keys);
    data.store(keys);
}
KERNEL(warp_merge, 128, 1, 1, warp_merge, 32)
KERNEL(warp_merge_of_8, 128, 1, 1, warp_merge, 8)
