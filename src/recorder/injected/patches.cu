// The functions that the Sanitizer API makes a kernel call at each instruction of interest.
//
// Every active lane calls in. Lanes with the same arguments share one record, whose place in the
// log comes from a single atomic counter. The lanes need that place before they can return, so a
// record is numbered before the instruction that follows it can run: the log's order comes from
// this.
#include "recorder/device_log.h"

namespace
{

template <size_t N> struct Words {
    uint32_t at[N + 1]; // there may be none
};

#define SPECIAL_REGISTER(name)                                                                     \
    ([] {                                                                                          \
        uint32_t value;                                                                            \
        asm("mov.u32 %0, %%" name ";" : "=r"(value));                                              \
        return value;                                                                              \
    }())

__device__ __forceinline__ uint64_t cluster_index()
{
#if __CUDA_ARCH__ >= 900
    const dim3 at = __clusterIdx(), size = __clusterGridDimInClusters();
#else
    const dim3 at = blockIdx, size = gridDim;
#endif
    return at.x + uint64_t(size.x) * (at.y + size.y * at.z);
}

__device__ __forceinline__ uint32_t rank_in_cluster()
{
#if __CUDA_ARCH__ >= 900
    return __clusterRelativeBlockRank();
#else
    return 0;
#endif
}

__device__ __forceinline__ dim3 cluster_shape()
{
#if __CUDA_ARCH__ >= 900
    return __clusterDim();
#else
    return {};
#endif
}

__device__ __forceinline__ unsigned long long grid_mark()
{
    unsigned long long id;
    asm("mov.u64 %0, %%gridid;" : "=l"(id));
    return id + 1;
}

__device__ __forceinline__ bool is_wanted(const sp_device_log *log)
{
    const dim3 shape = cluster_shape();
    return log && cluster_index() * (shape.x * shape.y * shape.z) < log->blocks;
}

// All the nodes of a graph that run one kernel are given the same log. The first to start takes it.
__device__ __forceinline__ bool is_recorded(const sp_device_log *log)
{
    return is_wanted(log) && *(const volatile unsigned long long *)&log->grid == grid_mark();
}

// The active lanes that are at the same instruction with the same arguments as this one.
template <size_t N>
__device__ __forceinline__ uint32_t lanes_alike(uint64_t pc, const Words<N> &arguments)
{
    const uint32_t active = __activemask();
    uint32_t lanes = __match_any_sync(active, pc);
#pragma unroll
    for (int i = 0; i < int(N); i++)
        lanes &= __match_any_sync(active, arguments.at[i]);
    return lanes;
}

// Writes a record's head and arguments. Gives this lane's word of the first column, or null if the
// record does not fit. `columns` must follow from the arguments.
template <size_t N>
__device__ __forceinline__ uint32_t *append(sp_device_log *log, sp_callback callback, uint64_t pc,
                                            const Words<N> &arguments, uint32_t columns,
                                            uint32_t &column_words)
{
    constexpr uint32_t HEAD = SP_RECORD_WORDS;
    const uint32_t lanes = lanes_alike(pc, arguments);
    const uint32_t lanes_before = __popc(lanes & SPECIAL_REGISTER("lanemask_lt"));
    column_words = __popc(lanes);
    const uint32_t size = HEAD + N + columns * column_words;
    unsigned long long start = 0;
    if (lanes_before == 0)
        start = atomicAdd(&log->used, size);
    start = __shfl_sync(lanes, start, __ffs(lanes) - 1);
    if (start + size > log->capacity) {
        if (start <= log->capacity)
            log->end = start;
        return nullptr;
    }
    uint32_t *words = (uint32_t *)(log + 1) + start;
    if (lanes_before == 0) {
        const uint32_t thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
        *(sp_device_record *)words = {uint8_t(callback),
                                      N,
                                      uint8_t(columns),
                                      uint8_t(rank_in_cluster()),
                                      lanes,
                                      uint32_t(cluster_index()) << 5 | thread / 32,
                                      uint32_t(pc),
                                      uint32_t(pc >> 32)};
#pragma unroll
        for (int i = 0; i < int(N); i++)
            words[HEAD + i] = arguments.at[i];
    }
    return words + HEAD + N + lanes_before;
}

template <typename... Arguments>
__device__ __forceinline__ int note(sp_device_log *log, sp_callback callback, uint64_t pc,
                                    Arguments... arguments)
{
    uint32_t column_words;
    if (is_recorded(log))
        append(log, callback, pc, Words<sizeof...(arguments)>{uint32_t(arguments)...}, 0,
               column_words);
    return 0;
}

// What one lane writes.
struct Data {
    uint32_t count; // of words; 0 if it is not known
    uint32_t words[SP_MOST_DATA_WORDS];
};

__device__ __forceinline__ Data data_at(const void *from, uint32_t bytes)
{
    Data data = {from && bytes <= sizeof data.words ? (bytes + 3) / 4 : 0, {}};
    if (data.count && bytes < 4)
        data.words[0] = bytes == 1 ? *(const uint8_t *)from : *(const uint16_t *)from;
#pragma unroll
    for (uint32_t i = 0; i < SP_MOST_DATA_WORDS; i++)
        if (i < data.count && bytes >= 4)
            data.words[i] = ((const uint32_t *)from)[i];
    return data;
}

template <typename... Arguments>
__device__ __forceinline__ int note_access(sp_device_log *log, sp_callback callback, uint64_t pc,
                                           uint64_t address, const Data &data,
                                           Arguments... arguments)
{
    if (!is_recorded(log))
        return 0;
    uint32_t column_words;
    const Words<sizeof...(arguments)> words = {uint32_t(arguments)...};
    uint32_t *own = append(log, callback, pc, words, 1 + data.count, column_words);
    if (!own)
        return 0;
    *own = uint32_t(address);
#pragma unroll
    for (uint32_t i = 0; i < SP_MOST_DATA_WORDS; i++)
        if (i < data.count)
            own[(1 + i) * column_words] = data.words[i];
    return 0;
}

// For a store, `extra` points to its data. For a load it is null, or points to a mask of the bytes
// that the kernel uses. The last argument is the number of the data's words, or that mask, or 0.
__device__ __forceinline__ int note_load_or_store(sp_device_log *log, sp_callback callback,
                                                  uint64_t pc, uint64_t address, uint32_t bytes,
                                                  uint32_t flags, const void *extra)
{
    if (!is_recorded(log))
        return 0;
    const uint32_t kind = flags & (SP_API_READS | SP_API_WRITES | SP_API_REDUCES);
    const Data data = data_at(kind == SP_API_WRITES ? extra : nullptr, bytes);
    const uint32_t last = kind == SP_API_READS && extra ? *(const uint32_t *)extra : data.count;
    return note_access(log, callback, pc, address, data, bytes, flags, last);
}

// The API does not say which phase a wait was for, so the mbarrier is asked just after it.
__device__ __forceinline__ uint32_t last_completed_parity([[maybe_unused]] uint32_t mbarrier)
{
    uint32_t parity = 0;
#if __CUDA_ARCH__ == 900
    asm volatile("{ .reg .pred odd; mbarrier.test_wait.parity.shared.b64 odd, [%1], 1;"
                 "selp.u32 %0, 1, 0, odd; }"
                 : "=r"(parity)
                 : "r"(mbarrier));
#endif
    return parity;
}

} // namespace

// The parameters are those of the API's SanitizerCallback types, less unused ones at the end.
#define PATCH(name, ...)                                                                           \
    extern "C" __device__ __noinline__ int smemplan_on_##name(sp_device_log *log, uint64_t pc,     \
                                                              ##__VA_ARGS__)
#define NOTE(name, ...) return note(log, SP_ON_##name, pc, ##__VA_ARGS__)
#define NOTE_ACCESS(name, ...) return note_access(log, SP_ON_##name, pc, __VA_ARGS__)
typedef uint32_t u32;
typedef uint64_t u64;

PATCH(BLOCK_ENTER)
{
    if (is_wanted(log))
        atomicCAS(&log->grid, 0, grid_mark());
    __threadfence();
    const dim3 cluster = cluster_shape();
    NOTE(BLOCK_ENTER, gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z,
         cluster.x, cluster.y, cluster.z, SPECIAL_REGISTER("dynamic_smem_size"));
}

PATCH(CUDA_BARRIER, u64 address, u32 kind, u32 count)
{
    if (!is_recorded(log))
        return 0;
    if (kind == SP_MBARRIER_WAIT)
        count = last_completed_parity(u32(address));
    else if (kind == SP_MBARRIER_INIT || kind == SP_MBARRIER_INVALIDATE)
        count = 0; // it holds whatever was in some register
    NOTE(CUDA_BARRIER, address, kind, count);
}

// The size of the copy is not given, so the words of the tensor map that fix it are logged.
PATCH(TMA_LOAD, const u32 *map, u32 to, u32 mbarrier, int, int, int, int, int, u32,
      u32 is_multicast, u32 mask, u32 mode)
{
    if (!is_recorded(log))
        return 0;
    NOTE(TMA_LOAD, to, mbarrier, is_multicast ? mask >> 16 : 0, mode, map[2], map[13], map[14]);
}

// In place of its data, a copy logs its source, folded into a word. That is 0 if it only fills.
PATCH(MEMCPY_ASYNC, u64 from, u32 address, u32 bytes)
{
    const Data source = {1, {u32(from) + u32(from >> 32) * 0x9e3779b0U}};
    NOTE_ACCESS(MEMCPY_ASYNC, address, source, bytes);
}

// clang-format off
PATCH(BLOCK_EXIT) { NOTE(BLOCK_EXIT); }
PATCH(SHFL) { NOTE(SHFL); }

PATCH(SHARED_MEMORY_ACCESS, u64 address, u32 bytes, u32 flags, const void *extra)
    { return note_load_or_store(log, SP_ON_SHARED_MEMORY_ACCESS, pc, address, bytes, flags, extra); }
PATCH(REMOTE_SHARED_MEMORY_ACCESS, u64 address, u32 bytes, u32 flags, const void *extra)
    { return note_load_or_store(log, SP_ON_REMOTE_SHARED_MEMORY_ACCESS, pc, address, bytes, flags, extra); }

PATCH(MATRIX_MEMORY_ACCESS, u32 address, u32 bytes, u32 flags, u32 matrices)
    { NOTE_ACCESS(MATRIX_MEMORY_ACCESS, address, {}, bytes, flags, matrices); }

PATCH(BARRIER, u32 barrier, u32 threads, u32 flags) { NOTE(BARRIER, barrier, threads, flags); }
PATCH(BARRIER_RELEASE, u32 barrier, u32 threads) { NOTE(BARRIER_RELEASE, barrier, threads); }
PATCH(SYNCWARP, u32 mask) { NOTE(SYNCWARP, mask); }
PATCH(SYNCWARP_RELEASE, u32 mask) { NOTE(SYNCWARP_RELEASE, mask); }
PATCH(CLUSTER_BARRIER_ARRIVE) { NOTE(CLUSTER_BARRIER_ARRIVE); }
PATCH(CLUSTER_BARRIER_WAIT) { NOTE(CLUSTER_BARRIER_WAIT); }

PATCH(PIPELINE_COMMIT) { NOTE(PIPELINE_COMMIT); }
PATCH(PIPELINE_WAIT, u32 groups) { NOTE(PIPELINE_WAIT, groups); }
PATCH(MEMCPY_ASYNC_BARRIER, u32 mbarrier) { NOTE(MEMCPY_ASYNC_BARRIER, mbarrier); }
PATCH(ASYNC_STORE, u32 address, u32 mbarrier, u64, u32 bytes)
    { NOTE_ACCESS(ASYNC_STORE, address, {}, bytes, mbarrier); }
PATCH(ASYNC_REDUCTION, u32 address, u32 mbarrier, u32 bytes)
    { NOTE_ACCESS(ASYNC_REDUCTION, address, {}, bytes, mbarrier); }

// Sizes are in units of 16 bytes, in the low half of their word.
PATCH(BULK_COPY_GLOBAL_TO_SHARED, u64, u32 to, u32 mbarrier, u32 size, u32 is_multicast)
    { NOTE(BULK_COPY_GLOBAL_TO_SHARED, to, mbarrier, is_multicast ? size >> 16 : 0, size); }
PATCH(BULK_COPY_SHARED_TO_GLOBAL, u64, u32 from, u32 size)
    { NOTE(BULK_COPY_SHARED_TO_GLOBAL, from, size); }
PATCH(BULK_REDUCTION_SHARED_TO_GLOBAL, u64, u32 from, u32 size)
    { NOTE(BULK_REDUCTION_SHARED_TO_GLOBAL, from, size); }
PATCH(BULK_COPY_SHARED_TO_SHARED, u32 from, u32 to, u32 mbarrier, u32 size)
    { NOTE(BULK_COPY_SHARED_TO_SHARED, from, to, mbarrier, size); }
PATCH(BULK_REDUCTION_SHARED_TO_SHARED, u32 from, u32 to, u32 mbarrier, u32 size)
    { NOTE(BULK_REDUCTION_SHARED_TO_SHARED, from, to, mbarrier, size); }

PATCH(WARPGROUP_MMA_ASYNC, u32 a, u32 a_bytes, u32 b, u32 b_bytes, u32 flags, u32 lanes)
    { NOTE(WARPGROUP_MMA_ASYNC, a, a_bytes, b, b_bytes, flags, lanes); }
PATCH(WARPGROUP_WAIT_GROUP, u32 groups) { NOTE(WARPGROUP_WAIT_GROUP, groups); }
// clang-format on
