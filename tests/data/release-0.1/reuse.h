/* clang-format off */
/* The shared memory of reuse. Do not edit: change the layout and run
 *   smemplan header reuse.smem.json -t 'H100 SXM' -D STAGES=2 --prefix tile
 *
 * Reusing bytes: a GEMM stages its result in the bytes that held its operands. Say when each
 * buffer is live, and the plan says where to synchronise.
 *
 *   buffer  offset  bytes  holds
 *   a            0  16384  half[128][32], 2 stages
 *   b        16384  16384  half[128][32], 2 stages
 *   c            0  34816  half[128][128], pad 8
 *
 * Bytes change hands, so the kernel must synchronise between these phases:
 *   a -> c: after mainloop, before epilogue; needs barrier
 *   b -> c: after mainloop, before epilogue; needs barrier
 */
#ifndef TILE_SMEM_H_9C56DEF3
#define TILE_SMEM_H_9C56DEF3

#ifdef __CUDACC__
#if __has_include(<cuda_fp16.h>)
#include <cuda_fp16.h>
#else
struct __half;
#endif
#define TILE_IMPL_FN static inline __host__ __device__
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __GNUC__
#define TILE_IMPL_FN static inline __attribute__((unused))
#else
#define TILE_IMPL_FN static inline
#endif
#endif

/* The launch. */
#define TILE_SMEM_BYTES   34816 /* the end of the highest buffer */
#define TILE_LAUNCH_BYTES 34816 /* the launch's third argument */
#define TILE_SMEM_ALIGN      16
#define TILE_NEEDS_OPT_IN     0
#define TILE_THREADS        256
#define TILE_BLOCK_X        256
#define TILE_BLOCK_Y          1
#define TILE_BLOCK_Z          1

/* The params. */
#define TILE_PARAM_BM     128
#define TILE_PARAM_BN     128
#define TILE_PARAM_BK      32
#define TILE_PARAM_STAGES   2

/* The buffers. A row stride counts elements, and everything else bytes. */
#define TILE_A_OFFSET           0
#define TILE_A_BYTES        16384
#define TILE_A_ROW_STRIDE      32
#define TILE_A_STAGE_STRIDE  8192
#define TILE_B_OFFSET       16384
#define TILE_B_BYTES        16384
#define TILE_B_ROW_STRIDE      32
#define TILE_B_STAGE_STRIDE  8192
#define TILE_C_OFFSET           0
#define TILE_C_BYTES        34816
#define TILE_C_ROW_STRIDE     136
#define TILE_C_STAGE_STRIDE 34816

/* A name for each use, since kernels may differ in their linkage. */
#define TILE_IMPL_JOIN(a, b) a##b
#define TILE_IMPL_ARENA(line) TILE_IMPL_JOIN(tile_impl_arena, line)

/* In a kernel: declares the arena, and `unsigned char *base` for its start. */
#define TILE_SMEM_DECLARE(base) \
    extern __shared__ __align__(TILE_SMEM_ALIGN) unsigned char TILE_IMPL_ARENA(__LINE__)[]; \
    unsigned char *base = TILE_IMPL_ARENA(__LINE__)

TILE_IMPL_FN void *tile_impl_at(void *base, long long offset)
{
    return (unsigned char *)base + offset;
}

#ifdef __CUDACC__
TILE_IMPL_FN __half *tile_a(void *base, int stage)
{
    return (__half *)tile_impl_at(base, TILE_A_OFFSET + stage * TILE_A_STAGE_STRIDE);
}
#else
TILE_IMPL_FN uint16_t *tile_a(void *base, int stage)
{
    return (uint16_t *)tile_impl_at(base, TILE_A_OFFSET + stage * TILE_A_STAGE_STRIDE);
}
#endif

#ifdef __CUDACC__
TILE_IMPL_FN __half *tile_b(void *base, int stage)
{
    return (__half *)tile_impl_at(base, TILE_B_OFFSET + stage * TILE_B_STAGE_STRIDE);
}
#else
TILE_IMPL_FN uint16_t *tile_b(void *base, int stage)
{
    return (uint16_t *)tile_impl_at(base, TILE_B_OFFSET + stage * TILE_B_STAGE_STRIDE);
}
#endif

#ifdef __CUDACC__
TILE_IMPL_FN __half *tile_c(void *base)
{
    return (__half *)tile_impl_at(base, TILE_C_OFFSET);
}
#else
TILE_IMPL_FN uint16_t *tile_c(void *base)
{
    return (uint16_t *)tile_impl_at(base, TILE_C_OFFSET);
}
#endif

#if defined(__cplusplus) && defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)
/* Readies a kernel for launches on the current device. It never lowers the kernel's dynamic
 * size, and gives cudaErrorInvalidValue if the arena has no room beside the kernel's static
 * bytes. */
template <typename Kernel>
static inline cudaError_t tile_prepare(Kernel *kernel)
{
    const long long bytes = TILE_LAUNCH_BYTES;
    const void *entry = (const void *)kernel;
    cudaFuncAttributes now = {};
    int device = 0, limit = 0;
    cudaError_t error = cudaFuncGetAttributes(&now, entry);
    if (error == cudaSuccess)
        error = cudaGetDevice(&device);
    if (error == cudaSuccess)
        error = cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    if (error == cudaSuccess && bytes > limit - (long long)now.sharedSizeBytes)
        error = cudaErrorInvalidValue;
    if (error == cudaSuccess && bytes > now.maxDynamicSharedSizeBytes)
        error = cudaFuncSetAttribute(
            entry, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)bytes);
    return error;
}
#endif

#undef TILE_IMPL_FN
#endif

/* smemplan-record 1 (read by smemplan check --header)
 * target   H100%20SXM 90
 * define   STAGES=2
 * prefix   tile
 * effort   1000
 * bytes    34816
 * opt-in   0
 * name     d26ee58ea1078389
 * params   e149286765e1d8cd
 * launch   c91812a3c0627c68
 * rules    0000000000000000
 * inputs   d96495e8a0f1611e
 * plan     2afbb19b38dd644e
 * buffer   75cc921f2409e96a a 0
 * buffer   75cc921f2409e96a b 16384
 * buffer   7f909c6c359ae74c c 0
 * checksum 98fef64cd807f50c */
