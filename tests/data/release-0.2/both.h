/* clang-format off */
/* The shared memory of both. Do not edit: change the layout and, in this file's folder, run
 *   smemplan header both.smem.json -o both.h
 *
 * both_smem<2> takes 512 bytes at N=64:
 *
 *   buffer  offset  bytes  holds
 *   tile         0    512  float[2][64]
 */
#ifndef BOTH_SMEM_H_3E38BFCF
#define BOTH_SMEM_H_3E38BFCF

#ifdef __CUDACC__
#define BOTH_IMPL_FN static inline __host__ __device__
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __GNUC__
#define BOTH_IMPL_FN static inline __attribute__((unused))
#else
#define BOTH_IMPL_FN static inline
#endif
#endif

/* The launch. */
#define BOTH_SMEM_ALIGN   4 /* enough for every listed instance */
#define BOTH_THREADS    128
#define BOTH_BLOCK_X    128
#define BOTH_BLOCK_Y      1
#define BOTH_BLOCK_Z      1

#ifdef __cplusplus

#ifdef __CUDACC__
template <int ALIGN> struct both_impl_aligned;
#define BOTH_IMPL_ARENA(n) \
    template <> struct both_impl_aligned<n> { \
        static __device__ __forceinline__ unsigned char *arena() \
        { \
            extern __shared__ __align__(n) unsigned char both_impl_arena##n[]; \
            return both_impl_arena##n; \
        } \
    };
BOTH_IMPL_ARENA(1)
BOTH_IMPL_ARENA(2)
BOTH_IMPL_ARENA(4)
BOTH_IMPL_ARENA(8)
BOTH_IMPL_ARENA(16)
BOTH_IMPL_ARENA(32)
BOTH_IMPL_ARENA(64)
BOTH_IMPL_ARENA(128)
BOTH_IMPL_ARENA(256)
BOTH_IMPL_ARENA(512)
BOTH_IMPL_ARENA(1024)
#undef BOTH_IMPL_ARENA

/* An instance may need more than BOTH_SMEM_ALIGN. Naming an arena of its own makes the compiler
 * reserve the padding, which its accessors then step over. */
template <int ALIGN, bool = (ALIGN > BOTH_SMEM_ALIGN)> struct both_impl_realign {
    static __device__ __forceinline__ void *start(void *base) { return base; }
};
template <int ALIGN> struct both_impl_realign<ALIGN, true> {
    static __device__ __forceinline__ void *start(void *base)
    {
        asm volatile("" : : "l"(both_impl_aligned<ALIGN>::arena()));
        return (unsigned char *)base + (0 - (unsigned long long)base) % ALIGN;
    }
};
#endif

/* In a kernel: declares the arena for one both_smem<...>, and `unsigned char *base` for its
 * start. The compiler then pads the static shared memory of every kernel in the file to the
 * arena's alignment. */
#define BOTH_SMEM_DECLARE_FOR(base, ...) \
    using both_impl_instance = __VA_ARGS__; \
    unsigned char *base = both_impl_aligned<both_impl_instance::align>::arena()
/* The same for any instance, if you go through its accessors. */
#define BOTH_SMEM_DECLARE(base) \
    unsigned char *base = both_impl_aligned<BOTH_SMEM_ALIGN>::arena()

/* The figures for one launch. `bytes` is the launch's third argument, or -1 if the values are
 * not allowed, and then the rest means nothing. */
struct both_layout {
    long long bytes, threads;
    long long tile_offset, tile_bytes, tile_row_stride, tile_stage_stride;
};

struct both_impl_figures {
    both_layout layout;
    int broken; /* the number of the first rule that fails, or 0 */
    unsigned mark;
    long long align, carveout, cluster_x, cluster_y, cluster_z, tmem_columns;
};

#ifdef __cplusplus
#define BOTH_IMPL_CONSTEXPR BOTH_IMPL_FN constexpr
#else
#define BOTH_IMPL_CONSTEXPR BOTH_IMPL_FN
#endif
#define BOTH_IMPL_MAX 9223372036854775807LL
#define BOTH_IMPL_MIN (-BOTH_IMPL_MAX - 1)

/* Checked arithmetic: what would overflow clears `ok` instead. */
BOTH_IMPL_CONSTEXPR long long both_impl_fail(int *ok)
{
    *ok = 0;
    return 0;
}

/* Keeps the number of the first rule that fails. One that a runtime param breaks has -1. */
BOTH_IMPL_CONSTEXPR void both_impl_blame(int *ok, int *broken, int rule)
{
    if (!*ok && *broken <= 0)
        *broken = rule;
    *ok = 1;
}

BOTH_IMPL_CONSTEXPR long long both_impl_mul(int *ok, long long a, long long b)
{
    if (a > 0 ? (b > 0 ? a > BOTH_IMPL_MAX / b : b < BOTH_IMPL_MIN / a)
              : (b > 0 ? a < BOTH_IMPL_MIN / b : a < 0 && b < BOTH_IMPL_MAX / a))
        return both_impl_fail(ok);
    return a * b;
}

BOTH_IMPL_CONSTEXPR long long both_impl_max(long long a, long long b)
{
    return a > b ? a : b;
}

BOTH_IMPL_CONSTEXPR long long both_impl_ceil_div(int *ok, long long a, long long b)
{
    if (b <= 0)
        return both_impl_fail(ok);
    return a / b + (a % b > 0);
}

BOTH_IMPL_CONSTEXPR long long both_impl_align_up(int *ok, long long a, long long b)
{
    return both_impl_mul(ok, both_impl_ceil_div(ok, a, b), b);
}

BOTH_IMPL_CONSTEXPR long long both_impl_size(int *ok, long long a)
{
    if (a < 0 || a > 1LL << 40)
        return both_impl_fail(ok);
    return a;
}

BOTH_IMPL_CONSTEXPR both_impl_figures
both_impl_figures_for(long long param_M, long long param_N)
{
    both_impl_figures all = {};
    both_layout &layout = all.layout;
    long long top = 0;
    int ok = 1, listed = -1;
    all.align = 1;

    if (param_M == 2)
        listed = 0;

    layout.threads = 128;

    long long align_tile = 1;
    {
        align_tile = 4;
        layout.tile_row_stride = both_impl_size(&ok, param_N);
        layout.tile_stage_stride =
            both_impl_mul(&ok, layout.tile_row_stride, both_impl_size(&ok, param_M));
        layout.tile_stage_stride =
            both_impl_size(&ok, both_impl_mul(&ok, layout.tile_stage_stride, 4));
        layout.tile_bytes = layout.tile_stage_stride;
        both_impl_blame(&ok, &all.broken, -1);
    }

    all.align = both_impl_max(all.align, align_tile);

    /* The plan for <2>. */
    if (listed == 0) {
        layout.tile_offset = 0;
        const long long end_tile = layout.tile_offset + layout.tile_bytes;
        top = end_tile;
    }

    /* With any other arguments, buffers that can conflict are stacked. */
    if (listed == -1) {
        layout.tile_offset = layout.tile_bytes ? both_impl_align_up(&ok, 0, align_tile) : 0;
        const long long end_tile = layout.tile_offset + layout.tile_bytes;
        top = end_tile;
    }

    if (top > 1LL << 40)
        ok = 0;
    both_impl_blame(&ok, &all.broken, -1);
    layout.bytes = all.broken ? -1 : top;
    return all;
}

#undef BOTH_IMPL_CONSTEXPR
#undef BOTH_IMPL_MAX
#undef BOTH_IMPL_MIN

#if defined(__cplusplus) && defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)
static inline cudaError_t both_impl_prepare(const void *entry, long long bytes, int align)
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
#if defined(__CUDACC_RDC__) || defined(__CUDACC_DEBUG__)
    /* These builds start the arena at the next 16 after the static bytes. */
    if (error == cudaSuccess && (now.sharedSizeBytes + 15) / 16 * 16 % (unsigned)align)
        error = cudaErrorMisalignedAddress;
#else
    (void)align;
#endif
    /* Every caller sets the same value, so none can lower what another thread has set. */
    if (error == cudaSuccess && bytes > now.maxDynamicSharedSizeBytes)
        error = cudaFuncSetAttribute(
            entry, cudaFuncAttributeMaxDynamicSharedMemorySize, room);
    return error;
}
#endif

/* The layout for some arguments. A row stride counts elements, and everything else bytes. A
 * buffer that is switched off has 0 for each. */
template <int M> struct both_smem {
    static constexpr both_impl_figures impl = both_impl_figures_for(M, 64);

    static constexpr int align = (int)impl.align;
    static constexpr int threads = (int)impl.layout.threads;

    BOTH_IMPL_FN constexpr both_layout layout_for(long long param_N)
    {
        return both_impl_figures_for(M, param_N).layout;
    }

    BOTH_IMPL_FN void *impl_at(void *base, long long offset)
    {
#ifdef __CUDA_ARCH__
        base = both_impl_realign<align>::start(base);
#endif
        return (unsigned char *)base + offset;
    }

    BOTH_IMPL_FN float *tile(void *base, struct both_layout layout)
    {
        return (float *)impl_at(base, layout.tile_offset);
    }

#if defined(__cplusplus) && defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)
    /* Readies a kernel for launches on the current device, from any thread. It gives
     * cudaErrorInvalidValue if the layout failed or the arena has no room beside the kernel's
     * static bytes. */
    template <typename Kernel>
    static inline cudaError_t prepare(Kernel *kernel, struct both_layout layout)
    {
        return both_impl_prepare((const void *)kernel, layout.bytes, align);
    }
#endif
};
#endif

#undef BOTH_IMPL_FN
#endif

/* smemplan-record 1 (read by smemplan check --header)
 * effort   1000
 * template d09d000b2fb9e7df
 * defaults e6bd86443df8ce07
 * name     1b74acb27aa18746
 * params   82d0d686a92e3d68
 * launch   cd0936c3cc251aa3
 * rules    0000000000000000
 * inputs   10ef370bff3217bf
 * plan     a57bda8dfae5a415
 * accesses 0000000000000000
 * fresh    615591466ef3f114
 * barriers 0000000000000000
 * bytes    512
 * buffer   acbfe3adac978e5f tile 0
 * checksum 38abe4fe8f03dc78 */
