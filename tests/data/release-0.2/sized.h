/* clang-format off */
/* The shared memory of sized. Do not edit: change the layout and, in this file's folder, run
 *   smemplan header sized.smem.json -o sized.h
 *
 * sized_layout_for() gives the sizes at run time. The plan was made for N=64, T=128, where it
 * takes 4096 bytes:
 *
 *   buffer  offset  bytes  holds
 *   tile         0   4096  float[8][64], 2 stages
 */
#ifndef SIZED_SMEM_H_4C759821
#define SIZED_SMEM_H_4C759821

#ifdef __CUDACC__
#define SIZED_IMPL_FN static inline __host__ __device__
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __GNUC__
#define SIZED_IMPL_FN static inline __attribute__((unused))
#else
#define SIZED_IMPL_FN static inline
#endif
#endif

/* The launch. */
#define SIZED_SMEM_ALIGN 4
#define SIZED_BLOCK_Y    1
#define SIZED_BLOCK_Z    1

/* The buffers. A row stride counts elements, and everything else bytes. */
#define SIZED_TILE_OFFSET 0

/* A name for each use, since kernels may differ in their linkage. */
#define SIZED_IMPL_JOIN(a, b) a##b
#define SIZED_IMPL_ARENA(line) SIZED_IMPL_JOIN(sized_impl_arena, line)

/* In a kernel: declares the arena, and `unsigned char *base` for its start. The compiler then
 * pads the static shared memory of every kernel in the file to the arena's alignment. */
#define SIZED_SMEM_DECLARE(base) \
    extern __shared__ __align__(SIZED_SMEM_ALIGN) unsigned char SIZED_IMPL_ARENA(__LINE__)[]; \
    unsigned char *base = SIZED_IMPL_ARENA(__LINE__)

/* The figures for one launch. `bytes` is the launch's third argument, or -1 if the values are
 * not allowed, and then the rest means nothing. */
struct sized_layout {
    long long bytes, threads;
    long long tile_offset, tile_bytes, tile_row_stride, tile_stage_stride;
};

#ifdef __cplusplus
#define SIZED_IMPL_CONSTEXPR SIZED_IMPL_FN constexpr
#else
#define SIZED_IMPL_CONSTEXPR SIZED_IMPL_FN
#endif
#define SIZED_IMPL_MAX 9223372036854775807LL
#define SIZED_IMPL_MIN (-SIZED_IMPL_MAX - 1)

/* Checked arithmetic: what would overflow clears `ok` instead. */
SIZED_IMPL_CONSTEXPR long long sized_impl_fail(int *ok)
{
    *ok = 0;
    return 0;
}

SIZED_IMPL_CONSTEXPR long long sized_impl_mul(int *ok, long long a, long long b)
{
    if (a > 0 ? (b > 0 ? a > SIZED_IMPL_MAX / b : b < SIZED_IMPL_MIN / a)
              : (b > 0 ? a < SIZED_IMPL_MIN / b : a < 0 && b < SIZED_IMPL_MAX / a))
        return sized_impl_fail(ok);
    return a * b;
}

SIZED_IMPL_CONSTEXPR long long sized_impl_ceil_div(int *ok, long long a, long long b)
{
    if (b <= 0)
        return sized_impl_fail(ok);
    return a / b + (a % b > 0);
}

SIZED_IMPL_CONSTEXPR long long sized_impl_align_up(int *ok, long long a, long long b)
{
    return sized_impl_mul(ok, sized_impl_ceil_div(ok, a, b), b);
}

SIZED_IMPL_CONSTEXPR long long sized_impl_size(int *ok, long long a)
{
    if (a < 0 || a > 1LL << 40)
        return sized_impl_fail(ok);
    return a;
}

SIZED_IMPL_CONSTEXPR long long sized_impl_positive(int *ok, long long a)
{
    if (a < 1 || a > 1LL << 40)
        return sized_impl_fail(ok);
    return a;
}

SIZED_IMPL_CONSTEXPR struct sized_layout
sized_layout_for(long long param_N, long long param_T)
{
#ifdef __cplusplus
    struct sized_layout layout = {};
#else
    struct sized_layout layout = {0};
#endif
    long long top = 0;
    int ok = 1;

    layout.threads = sized_impl_positive(&ok, param_T);

    layout.tile_row_stride = sized_impl_size(&ok, param_N);
    layout.tile_stage_stride = sized_impl_mul(&ok, layout.tile_row_stride, 8);
    layout.tile_stage_stride =
        sized_impl_size(&ok, sized_impl_align_up(&ok, sized_impl_mul(&ok, layout.tile_stage_stride,
                    4), 4));
    layout.tile_bytes = sized_impl_size(&ok, sized_impl_mul(&ok, layout.tile_stage_stride, 2));

    /* Conflicting buffers keep their planned order, from the bottom. */
    layout.tile_offset = 0;
    const long long end_tile = layout.tile_offset + layout.tile_bytes;
    top = end_tile;
    layout.bytes = ok && top <= 1LL << 40 ? top : -1;
    return layout;
}

#undef SIZED_IMPL_CONSTEXPR
#undef SIZED_IMPL_MAX
#undef SIZED_IMPL_MIN

SIZED_IMPL_FN void *sized_impl_at(void *base, long long offset)
{
    return (unsigned char *)base + offset;
}

SIZED_IMPL_FN float *sized_tile(void *base, struct sized_layout layout, int stage)
{
    return (float *)sized_impl_at(base, layout.tile_offset + stage * layout.tile_stage_stride);
}

#if defined(__cplusplus) && defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)
static inline cudaError_t sized_impl_prepare(const void *entry, long long bytes)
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
    return error;
}
#endif

#if defined(__cplusplus) && defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)
/* Readies a kernel for launches on the current device, from any thread. It gives
 * cudaErrorInvalidValue if the layout failed or the arena has no room beside the kernel's static
 * bytes. */
template <typename Kernel>
static inline cudaError_t sized_prepare(Kernel *kernel, struct sized_layout layout)
{
    return sized_impl_prepare((const void *)kernel, layout.bytes);
}
#endif

#undef SIZED_IMPL_FN
#endif

/* smemplan-record 1 (read by smemplan check --header)
 * effort   1000
 * name     8a5afa36193bf418
 * params   3a2b59b35804bb52
 * launch   ac5674499bb5bbb5
 * rules    0000000000000000
 * inputs   22e7ff331b2dc4b8
 * plan     5f2569dbb56fffeb
 * accesses 0000000000000000
 * fresh    615591466ef3f114
 * barriers 0000000000000000
 * bytes    4096
 * buffer   7efdbe7fdfa6e787 tile 0
 * checksum 6f15df96d6771e7e */
