// Primitives that move items between threads.
#include "cub.cuh"
#include <cub/block/block_shuffle.cuh>
using namespace cub;

template <int X, int Y, int Z, class T, int N, bool SLICED> __device__ void exchange(Data data)
{
    using Block = BlockExchange<T, X, N, SLICED, Y, Z>;
    __shared__ typename Block::TempStorage storage;
    T first[N], items[N];
    int ranks[N];
    data.load(first);
    Block(storage).BlockedToStriped(first, items);
    __syncthreads();
    Block(storage).StripedToBlocked(items, items);
    __syncthreads();
    Block(storage).BlockedToWarpStriped(items, items);
    __syncthreads();
    Block(storage).WarpStripedToBlocked(items, items);
    for (int i = 0; i < N; i++) {
        assert(!data.known || items[i] == first[i]);
        ranks[i] = X * Y * Z * N - 1 - (data.thread() * N + i);
    }
    __syncthreads();
    Block(storage).ScatterToBlocked(items, items, ranks);
    data.store(items);
}
KERNEL(exchange_int, 128, 1, 1, exchange, int, 4, false)
KERNEL(exchange_padded, 32, 4, 1, exchange, float, 8, false)
KERNEL(exchange_char, 16, 4, 2, exchange, char, 5, false)
KERNEL(exchange_sliced, 128, 1, 1, exchange, double, 4, true)

template <int X, int Y, int Z, class T, BlockLoadAlgorithm L, BlockStoreAlgorithm S>
__device__ void copy(Data data)
{
    using Load = BlockLoad<T, X, 4, L, Y, Z>;
    using Store = BlockStore<T, X, 4, S, Y, Z>;
    __shared__ union {
        typename Load::TempStorage load;
        typename Store::TempStorage store;
    } storage;
    constexpr int TILE = 4 * X * Y * Z;
    const T *in = reinterpret_cast<const T *>(data.in);
    T items[4], *out = static_cast<T *>(data.out);
    Load(storage.load).Load(in, items);
    __syncthreads();
    Store(storage.store).Store(out, items);
    __syncthreads();
    Load(storage.load).Load(in + TILE, items, TILE - 37);
    __syncthreads();
    Store(storage.store).Store(out + TILE, items, TILE - 37);
}
KERNEL(copy_transpose, 128, 1, 1, copy, int, BLOCK_LOAD_TRANSPOSE, BLOCK_STORE_TRANSPOSE)
KERNEL(copy_odd_block, 100, 1, 1, copy, short, BLOCK_LOAD_TRANSPOSE, BLOCK_STORE_TRANSPOSE)
KERNEL(copy_warps, 32, 4, 1, copy, double, BLOCK_LOAD_WARP_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE)
KERNEL(copy_sliced, 128, 1, 1, copy, float, BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED,
       BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED)

template <int X, int Y, int Z, class T> __device__ void neighbours(Data data)
{
    using Flags = BlockDiscontinuity<T, X, Y, Z>;
    using Steps = BlockAdjacentDifference<T, X, Y, Z>;
    __shared__ union {
        typename Flags::TempStorage flags;
        typename Steps::TempStorage steps;
    } storage;
    T items[4], left[4], right[4];
    int heads[4], tails[4], first = 4 * data.thread();
    data.load(items, 3);
    Flags(storage.flags).FlagHeadsAndTails(heads, tails, items, Differ());
    __syncthreads();
    Steps(storage.steps).SubtractLeft(items, left, Minus());
    __syncthreads();
    Steps(storage.steps).SubtractRightPartialTile(items, right, Minus(), 4 * X * Y * Z - 5);
    assert(!data.known || !first || left[0] == items[0] - T(data.at(first - 1) % 3));
    for (int i = 0; i < 4; i++)
        items[i] = heads[i] ? left[i] : tails[i] ? right[i] : T(0);
    data.store(items);
}
KERNEL(neighbours_int, 128, 1, 1, neighbours, int)
KERNEL(neighbours_double, 16, 4, 2, neighbours, double)

template <int X, int Y, int Z, class T> __device__ void shuffle(Data data)
{
    using Block = BlockShuffle<T, X, Y, Z>;
    __shared__ typename Block::TempStorage storage;
    T items[4], moved[4] = {};
    data.load(items);
    Block(storage).Up(items, moved);
    __syncthreads();
    Block(storage).Down(moved, items);
    __syncthreads();
    Block(storage).Offset(items[0], items[1], -3);
    __syncthreads();
    Block(storage).Rotate(items[1], items[2], 40);
    data.store(items);
}
KERNEL(shuffle_int, 128, 1, 1, shuffle, int)
KERNEL(shuffle_long, 32, 4, 1, shuffle, long long)

template <int X, int Y, int Z, class T> __device__ void decode(Data data)
{
    using Block = BlockRunLengthDecode<T, X, 2, 4, unsigned, Y, Z>;
    __shared__ typename Block::TempStorage storage;
    T values[2], items[4];
    unsigned lengths[2], total = 0;
    data.load(values);
    data.load(lengths, 5);
    for (unsigned &length : lengths)
        length++;
    Block block(storage, values, lengths, total);
    for (unsigned done = 0; done < total; done += 4 * X * Y * Z) {
        block.RunLengthDecode(items, done);
        if (done + 4 * data.thread() + 4 <= total)
            data.store(items, done / (4 * X * Y * Z));
    }
}
KERNEL(decode_int, 128, 1, 1, decode, int)
KERNEL(decode_double, 32, 4, 1, decode, double)

template <int X, int Y, int Z, class T, int LANES> __device__ void warp_copy(Data data)
{
    using Load = WarpLoad<T, 4, WARP_LOAD_TRANSPOSE, LANES>;
    using Exchange = WarpExchange<T, 4, LANES>;
    using Store = WarpStore<T, 4, WARP_STORE_TRANSPOSE, LANES>;
    __shared__ union {
        typename Load::TempStorage load;
        typename Exchange::TempStorage exchange;
        typename Store::TempStorage store;
    } storage[X / LANES];
    int warp = data.thread() / LANES;
    T items[4];
    Load(storage[warp].load).Load(reinterpret_cast<const T *>(data.in) + warp * LANES * 4, items);
    __syncwarp();
    Exchange(storage[warp].exchange).BlockedToStriped(items, items);
    __syncwarp();
    Store(storage[warp].store).Store(static_cast<T *>(data.out) + warp * LANES * 4, items);
}
KERNEL(warp_copy, 128, 1, 1, warp_copy, int, 32)
KERNEL(warp_copy_of_16, 128, 1, 1, warp_copy, double, 16)
