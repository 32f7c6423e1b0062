/* clang-format off */
/* The shared memory of whole. Do not edit: change the layout and, in this file's folder, run
 *   smemplan header whole.smem.json -o whole.h
 *
 *   buffer  offset  bytes  holds
 *   tile         0   2304  half[8][64], 2 stages, pad 8
 *   out          0    256  float[64]
 *
 *   tensor buffer  column  columns  holds
 *   acc                 0      128  64 columns, 2 stages
 *
 * Memory is used again, so the kernel must synchronise between these phases:
 *   tile -> out: after main, before store; needs cluster barrier
 */
#ifndef WHOLE_SMEM_H_E39C7121
#define WHOLE_SMEM_H_E39C7121

#ifdef __CUDACC__
#if __has_include(<cuda_fp16.h>)
#include <cuda_fp16.h>
#else
struct __half;
#endif
#define WHOLE_IMPL_FN static inline __host__ __device__
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __GNUC__
#define WHOLE_IMPL_FN static inline __attribute__((unused))
#else
#define WHOLE_IMPL_FN static inline
#endif
#endif

/* The launch. */
#define WHOLE_SMEM_BYTES            2304 /* the arena's size */
#define WHOLE_LAUNCH_BYTES          2304 /* the launch's third argument */
#define WHOLE_SMEM_ALIGN               4
#define WHOLE_NEEDS_OPT_IN             0
#define WHOLE_THREADS                384
#define WHOLE_BLOCK_X                128
#define WHOLE_BLOCK_Y                  3
#define WHOLE_BLOCK_Z                  1
#define WHOLE_CLUSTER_SIZE             2
#define WHOLE_CLUSTER_X                2
#define WHOLE_CLUSTER_Y                1
#define WHOLE_CLUSTER_Z                1
#define WHOLE_WARPGROUP_0_REGISTERS   40
#define WHOLE_WARPGROUP_1_REGISTERS  232
#define WHOLE_WARPGROUP_2_REGISTERS  232

/* The params. */
#define WHOLE_PARAM_N 64

/* The buffers. A row stride counts elements, and everything else bytes. */
#define WHOLE_TILE_OFFSET          0
#define WHOLE_TILE_BYTES        2304
#define WHOLE_TILE_ROW_STRIDE     72
#define WHOLE_TILE_STAGE_STRIDE 1152
#define WHOLE_OUT_OFFSET           0
#define WHOLE_OUT_BYTES          256
#define WHOLE_OUT_ROW_STRIDE      64
#define WHOLE_OUT_STAGE_STRIDE   256

/* Tensor memory, in columns. Add a buffer's column to the allocation's address. */
#define WHOLE_TMEM_COLUMNS     128 /* to give tcgen05.alloc */
#define WHOLE_ACC_COLUMN         0
#define WHOLE_ACC_COLUMNS      128
#define WHOLE_ACC_STAGE_STRIDE  64

/* A name for each use, since kernels may differ in their linkage. */
#define WHOLE_IMPL_JOIN(a, b) a##b
#define WHOLE_IMPL_ARENA(line) WHOLE_IMPL_JOIN(whole_impl_arena, line)

/* In a kernel: declares the arena, and `unsigned char *base` for its start. The compiler then
 * pads the static shared memory of every kernel in the file to the arena's alignment. */
#define WHOLE_SMEM_DECLARE(base) \
    extern __shared__ __align__(WHOLE_SMEM_ALIGN) unsigned char WHOLE_IMPL_ARENA(__LINE__)[]; \
    unsigned char *base = WHOLE_IMPL_ARENA(__LINE__)

WHOLE_IMPL_FN void *whole_impl_at(void *base, long long offset)
{
    return (unsigned char *)base + offset;
}

#ifdef __CUDACC__
WHOLE_IMPL_FN __half *whole_tile(void *base, int stage)
{
    return (__half *)whole_impl_at(base, WHOLE_TILE_OFFSET + stage * WHOLE_TILE_STAGE_STRIDE);
}
#else
WHOLE_IMPL_FN uint16_t *whole_tile(void *base, int stage)
{
    return (uint16_t *)whole_impl_at(base, WHOLE_TILE_OFFSET + stage * WHOLE_TILE_STAGE_STRIDE);
}
#endif

WHOLE_IMPL_FN float *whole_out(void *base)
{
    return (float *)whole_impl_at(base, WHOLE_OUT_OFFSET);
}

#if defined(__cplusplus) && defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)
static inline cudaError_t whole_impl_prepare(const void *entry, long long bytes, int x, int y,
        int z)
{
    cudaFuncAttributes now = {};
    int device = 0, limit = 0;
    cudaError_t error = cudaFuncGetAttributes(&now, entry);
    if (error == cudaSuccess)
        error = cudaGetDevice(&device);
    if (error == cudaSuccess)
        error = cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    const int room = limit - (int)now.sharedSizeBytes;
    if (error == cudaSuccess && (bytes < 0 || bytes > room))
        error = cudaErrorInvalidValue;
    /* Every caller sets the same value, so none can lower what another thread has set. */
    if (error == cudaSuccess && bytes > now.maxDynamicSharedSizeBytes)
        error = cudaFuncSetAttribute(
            entry, cudaFuncAttributeMaxDynamicSharedMemorySize, room);
    if (x * y * z == 1)
        return error;
    if (error == cudaSuccess && x * y * z > 8)
        error = cudaFuncSetAttribute(
            entry, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    /* A size that __cluster_dims__ gave cannot be set again. */
    if (error == cudaSuccess && now.requiredClusterWidth != x)
        error = cudaFuncSetAttribute(
            entry, cudaFuncAttributeRequiredClusterWidth, x);
    if (error == cudaSuccess && now.requiredClusterHeight != y)
        error = cudaFuncSetAttribute(
            entry, cudaFuncAttributeRequiredClusterHeight, y);
    if (error == cudaSuccess && now.requiredClusterDepth != z)
        error = cudaFuncSetAttribute(
            entry, cudaFuncAttributeRequiredClusterDepth, z);
    return error;
}
#endif

#if defined(__cplusplus) && defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)
/* Readies a kernel for launches on the current device, from any thread. It gives
 * cudaErrorInvalidValue if the arena has no room beside the kernel's static bytes. */
template <typename Kernel>
static inline cudaError_t whole_prepare(Kernel *kernel)
{
    return whole_impl_prepare((const void *)kernel, WHOLE_LAUNCH_BYTES, WHOLE_CLUSTER_X,
            WHOLE_CLUSTER_Y, WHOLE_CLUSTER_Z);
}
#endif

#undef WHOLE_IMPL_FN
#endif

/* smemplan-record 1 (read by smemplan check --header)
 * effort   1000
 * opt-in   0
 * name     26c7bebf646badbc
 * params   cbba81cfabecefb5
 * launch   aab349c27c05619e
 * rules    0000000000000000
 * inputs   5042f1acb4628b9c
 * plan     ba9c7aec6f1c0946
 * accesses 0000000000000000
 * fresh    df028693d158263d
 * barriers 8a0d9dcea48722e9
 * bytes    2304
 * buffer   2c27ba984b92fdae tile 0
 * buffer   4087392178bef8fa out 0
 * columns  128
 * tensor   2f9335fcd36fa653 acc 0
 * checksum eef929a495fea5bc */
