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

template <bool HAS_ADDRESSES, size_t N>
__device__ __forceinline__ int append(sp_device_log *log, sp_callback callback, uint64_t pc,
                                      uint32_t address, const Words<N> &arguments)
{
    if (!is_recorded(log))
        return 0;
    constexpr uint32_t HEAD = SP_RECORD_WORDS;
    const uint32_t lanes = lanes_alike(pc, arguments);
    const uint32_t lanes_before = __popc(lanes & SPECIAL_REGISTER("lanemask_lt"));
    const uint32_t size = HEAD + N + (HAS_ADDRESSES ? __popc(lanes) : 0);
    unsigned long long start = 0;
    if (lanes_before == 0)
        start = atomicAdd(&log->used, size);
    start = __shfl_sync(lanes, start, __ffs(lanes) - 1);
    if (start + size > log->capacity) {
        if (start <= log->capacity)
            log->end = start;
        return 0;
    }
    uint32_t *words = (uint32_t *)(log + 1) + start;
    if (lanes_before == 0) {
        const uint32_t thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
        *(sp_device_record *)words = {uint8_t(callback),
                                      N,
                                      HAS_ADDRESSES,
                                      uint8_t(rank_in_cluster()),
                                      lanes,
                                      uint32_t(cluster_index()) << 5 | thread / 32,
                                      uint32_t(pc),
                                      uint32_t(pc >> 32)};
#pragma unroll
        for (int i = 0; i < int(N); i++)
            words[HEAD + i] = arguments.at[i];
    }
    if (HAS_ADDRESSES)
        words[HEAD + N + lanes_before] = address;
    return 0;
}

template <typename... Arguments>
__device__ __forceinline__ int note(sp_device_log *log, sp_callback callback, uint64_t pc,
                                    Arguments... arguments)
{
    return append<false>(log, callback, pc, 0, Words<sizeof...(arguments)>{uint32_t(arguments)...});
}

template <typename... Arguments>
__device__ __forceinline__ int note_access(sp_device_log *log, sp_callback callback, uint64_t pc,
                                           uint64_t address, Arguments... arguments)
{
    return append<true>(log, callback, pc, uint32_t(address),
                        Words<sizeof...(arguments)>{uint32_t(arguments)...});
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

// clang-format off
PATCH(BLOCK_EXIT) { NOTE(BLOCK_EXIT); }

PATCH(SHARED_MEMORY_ACCESS, u64 address, u32 bytes, u32 flags)
    { NOTE_ACCESS(SHARED_MEMORY_ACCESS, address, bytes, flags); }
PATCH(REMOTE_SHARED_MEMORY_ACCESS, u64 address, u32 bytes, u32 flags)
    { NOTE_ACCESS(REMOTE_SHARED_MEMORY_ACCESS, address, bytes, flags); }
PATCH(MATRIX_MEMORY_ACCESS, u32 address, u32 bytes, u32 flags, u32 matrices)
    { NOTE_ACCESS(MATRIX_MEMORY_ACCESS, address, bytes, flags, matrices); }

PATCH(BARRIER, u32 barrier, u32 threads, u32 flags) { NOTE(BARRIER, barrier, threads, flags); }
PATCH(BARRIER_RELEASE, u32 barrier, u32 threads) { NOTE(BARRIER_RELEASE, barrier, threads); }
PATCH(SYNCWARP, u32 mask) { NOTE(SYNCWARP, mask); }
PATCH(SYNCWARP_RELEASE, u32 mask) { NOTE(SYNCWARP_RELEASE, mask); }
PATCH(CLUSTER_BARRIER_ARRIVE) { NOTE(CLUSTER_BARRIER_ARRIVE); }
PATCH(CLUSTER_BARRIER_WAIT) { NOTE(CLUSTER_BARRIER_WAIT); }

PATCH(MEMCPY_ASYNC, u64, u32 address, u32 bytes) { NOTE_ACCESS(MEMCPY_ASYNC, address, bytes); }
PATCH(PIPELINE_COMMIT) { NOTE(PIPELINE_COMMIT); }
PATCH(PIPELINE_WAIT, u32 groups) { NOTE(PIPELINE_WAIT, groups); }
PATCH(MEMCPY_ASYNC_BARRIER, u32 mbarrier) { NOTE(MEMCPY_ASYNC_BARRIER, mbarrier); }
PATCH(ASYNC_STORE, u32 address, u32 mbarrier, u64, u32 bytes)
    { NOTE_ACCESS(ASYNC_STORE, address, bytes, mbarrier); }
PATCH(ASYNC_REDUCTION, u32 address, u32 mbarrier, u32 bytes)
    { NOTE_ACCESS(ASYNC_REDUCTION, address, bytes, mbarrier); }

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
