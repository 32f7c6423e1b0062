/* clang-format off */
/* The shared memory of one_size. Do not edit: change the layout and run
 *   smemplan header one_size.smem.json
 *
 * One size for host and kernel. COLS is known only at launch, so the header has
 * one_size_layout_for(COLS), which both sides call. The largest COLS is what is planned.
 *
 * one_size_layout_for() gives the sizes at run time. The plan was made for COLS=8192, where it
 * takes 33824 bytes:
 *
 *   buffer   offset  bytes  holds
 *   row           0  32768  float[8192]
 *   mask      32768   1024  uint32[256]
 *   partial   33792     32  float[8]
 */
#ifndef ONE_SIZE_SMEM_H_36EA851D
#define ONE_SIZE_SMEM_H_36EA851D

#ifdef __CUDACC__
#define ONE_SIZE_IMPL_FN static inline __host__ __device__
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __GNUC__
#define ONE_SIZE_IMPL_FN static inline __attribute__((unused))
#else
#define ONE_SIZE_IMPL_FN static inline
#endif
#endif

/* The launch. */
#define ONE_SIZE_SMEM_ALIGN  16
#define ONE_SIZE_THREADS    256
#define ONE_SIZE_BLOCK_X    256
#define ONE_SIZE_BLOCK_Y      1
#define ONE_SIZE_BLOCK_Z      1

/* The buffers. A row stride counts elements, and everything else bytes. */
#define ONE_SIZE_ROW_OFFSET            0
#define ONE_SIZE_PARTIAL_BYTES        32
#define ONE_SIZE_PARTIAL_ROW_STRIDE    8
#define ONE_SIZE_PARTIAL_STAGE_STRIDE 32

/* A name for each use, since kernels may differ in their linkage. */
#define ONE_SIZE_IMPL_JOIN(a, b) a##b
#define ONE_SIZE_IMPL_ARENA(line) ONE_SIZE_IMPL_JOIN(one_size_impl_arena, line)

/* In a kernel: declares the arena, and `unsigned char *base` for its start. */
#define ONE_SIZE_SMEM_DECLARE(base) \
    extern __shared__ __align__(ONE_SIZE_SMEM_ALIGN) unsigned char ONE_SIZE_IMPL_ARENA(__LINE__)[]; \
    unsigned char *base = ONE_SIZE_IMPL_ARENA(__LINE__)

/* The figures for one launch. `bytes` is the launch's third argument, or -1 if the values are
 * not allowed, and then the rest means nothing. */
struct one_size_layout {
    long long bytes, threads;
    long long row_offset, row_bytes, row_row_stride, row_stage_stride;
    long long mask_offset, mask_bytes, mask_row_stride, mask_stage_stride;
    long long partial_offset, partial_bytes, partial_row_stride, partial_stage_stride;
};

#ifdef __cplusplus
#define ONE_SIZE_IMPL_CONSTEXPR ONE_SIZE_IMPL_FN constexpr
#else
#define ONE_SIZE_IMPL_CONSTEXPR ONE_SIZE_IMPL_FN
#endif
#define ONE_SIZE_IMPL_MAX 9223372036854775807LL
#define ONE_SIZE_IMPL_MIN (-ONE_SIZE_IMPL_MAX - 1)

/* Checked arithmetic: what would overflow clears `ok` instead. */
ONE_SIZE_IMPL_CONSTEXPR long long one_size_impl_fail(int *ok)
{
    *ok = 0;
    return 0;
}

ONE_SIZE_IMPL_CONSTEXPR long long one_size_impl_mul(int *ok, long long a, long long b)
{
    if (a > 0 ? (b > 0 ? a > ONE_SIZE_IMPL_MAX / b : b < ONE_SIZE_IMPL_MIN / a)
              : (b > 0 ? a < ONE_SIZE_IMPL_MIN / b : a < 0 && b < ONE_SIZE_IMPL_MAX / a))
        return one_size_impl_fail(ok);
    return a * b;
}

ONE_SIZE_IMPL_CONSTEXPR long long one_size_impl_ceil_div(int *ok, long long a, long long b)
{
    if (b <= 0)
        return one_size_impl_fail(ok);
    return a / b + (a % b > 0);
}

ONE_SIZE_IMPL_CONSTEXPR long long one_size_impl_align_up(int *ok, long long a, long long b)
{
    return one_size_impl_mul(ok, one_size_impl_ceil_div(ok, a, b), b);
}

ONE_SIZE_IMPL_CONSTEXPR long long one_size_impl_size(int *ok, long long a)
{
    if (a < 0 || a > 1LL << 40)
        return one_size_impl_fail(ok);
    return a;
}

ONE_SIZE_IMPL_CONSTEXPR struct one_size_layout
one_size_layout_for(long long param_COLS)
{
#ifdef __cplusplus
    struct one_size_layout layout = {};
#else
    struct one_size_layout layout = {0};
#endif
    long long top = 0;
    int ok = 1;

    layout.threads = 256;

    layout.row_row_stride = one_size_impl_size(&ok, param_COLS);
    layout.row_stage_stride =
        one_size_impl_size(&ok, one_size_impl_mul(&ok, layout.row_row_stride, 4));
    layout.row_bytes = layout.row_stage_stride;
    layout.row_offset = 0;

    /* shape: ceil_div(COLS, 32) */
    layout.mask_row_stride = one_size_impl_size(&ok, one_size_impl_ceil_div(&ok, param_COLS, 32));
    layout.mask_stage_stride =
        one_size_impl_size(&ok, one_size_impl_mul(&ok, layout.mask_row_stride, 4));
    layout.mask_bytes = layout.mask_stage_stride;

    layout.partial_row_stride = 8;
    layout.partial_stage_stride = 32;
    layout.partial_bytes = 32;

    /* Conflicting buffers keep their planned order, from the bottom. */
    const long long end_row = layout.row_offset + layout.row_bytes;
    layout.mask_offset = layout.mask_bytes ? one_size_impl_align_up(&ok, end_row, 4) : 0;
    const long long end_mask = layout.mask_bytes ? layout.mask_offset + layout.mask_bytes : end_row;
    layout.partial_offset = one_size_impl_align_up(&ok, end_mask, 4);
    const long long end_partial = layout.partial_offset + layout.partial_bytes;
    top = end_partial;
    layout.bytes = ok && top <= 1LL << 40 ? top : -1;
    return layout;
}

#undef ONE_SIZE_IMPL_CONSTEXPR
#undef ONE_SIZE_IMPL_MAX
#undef ONE_SIZE_IMPL_MIN

ONE_SIZE_IMPL_FN void *one_size_impl_at(void *base, long long offset)
{
    return (unsigned char *)base + offset;
}

ONE_SIZE_IMPL_FN float *one_size_row(void *base, struct one_size_layout layout)
{
    return (float *)one_size_impl_at(base, layout.row_offset);
}

ONE_SIZE_IMPL_FN unsigned int *one_size_mask(void *base, struct one_size_layout layout)
{
    return (unsigned int *)one_size_impl_at(base, layout.mask_offset);
}

ONE_SIZE_IMPL_FN float *one_size_partial(void *base, struct one_size_layout layout)
{
    return (float *)one_size_impl_at(base, layout.partial_offset);
}

#if defined(__cplusplus) && defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)
/* Readies a kernel for launches on the current device. It never lowers the kernel's dynamic
 * size, and gives cudaErrorInvalidValue if the layout failed or the arena has no room beside the
 * kernel's static bytes. */
template <typename Kernel>
static inline cudaError_t one_size_prepare(Kernel *kernel, struct one_size_layout layout)
{
    const long long bytes = layout.bytes;
    const void *entry = (const void *)kernel;
    cudaFuncAttributes now = {};
    int device = 0, limit = 0;
    cudaError_t error = cudaFuncGetAttributes(&now, entry);
    if (error == cudaSuccess)
        error = cudaGetDevice(&device);
    if (error == cudaSuccess)
        error = cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    if (error == cudaSuccess && (bytes < 0 || bytes > limit - (long long)now.sharedSizeBytes))
        error = cudaErrorInvalidValue;
    if (error == cudaSuccess && bytes > now.maxDynamicSharedSizeBytes)
        error = cudaFuncSetAttribute(
            entry, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)bytes);
    return error;
}
#endif

#undef ONE_SIZE_IMPL_FN
#endif

/* smemplan-record 1 (read by smemplan check --header)
 * effort   1000
 * bytes    33824
 * name     48ecec43d4c3df93
 * params   f27a2bbd7395de30
 * launch   c91812a3c0627c68
 * rules    0000000000000000
 * inputs   61cb1292e57f2d37
 * plan     efa7fcb282f33821
 * buffer   2999cb16cb0d6478 row 0
 * buffer   94568854116747da mask 32768
 * buffer   ddbe9ee6dca3696d partial 33792
 * checksum 5d64eb90470c2f1f */
