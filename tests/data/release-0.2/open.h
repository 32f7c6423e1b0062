/* clang-format off */
/* The shared memory of open. Do not edit: change the layout and, in this file's folder, run
 *   smemplan header open.smem.json -o open.h
 *
 * open_smem<half, 64> takes 2048 bytes:
 *
 *   buffer  offset  bytes  holds
 *   tile         0   2048  half[8][64], 2 stages
 *
 *   tensor buffer  column  columns  holds
 *   acc                 0      128  64 columns, 2 stages
 *
 * No bytes change hands between buffers.
 *
 * open_smem<float, 64> takes 4096 bytes:
 *
 *   buffer  offset  bytes  holds
 *   tile         0   4096  float[8][64], 2 stages
 *
 *   tensor buffer  column  columns  holds
 *   acc                 0      128  64 columns, 2 stages
 *
 * No bytes change hands between buffers.
 */
#ifndef OPEN_SMEM_H_4443E78F
#define OPEN_SMEM_H_4443E78F

#ifdef __CUDACC__
#define OPEN_IMPL_FN static inline __host__ __device__
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __GNUC__
#define OPEN_IMPL_FN static inline __attribute__((unused))
#else
#define OPEN_IMPL_FN static inline
#endif
#endif

/* The launch. */
#define OPEN_SMEM_ALIGN              4 /* enough for every listed instance */
#define OPEN_THREADS               384
#define OPEN_BLOCK_X               384
#define OPEN_BLOCK_Y                 1
#define OPEN_BLOCK_Z                 1
#define OPEN_CLUSTER_SIZE            2
#define OPEN_CLUSTER_X               2
#define OPEN_CLUSTER_Y               1
#define OPEN_CLUSTER_Z               1
#define OPEN_WARPGROUP_0_REGISTERS  40
#define OPEN_WARPGROUP_1_REGISTERS 232
#define OPEN_WARPGROUP_2_REGISTERS 232

/* The params. */
#define OPEN_PARAM_M 2

#ifdef __cplusplus

#ifdef __CUDACC__
template <int ALIGN> struct open_impl_aligned;
#define OPEN_IMPL_ARENA(n) \
    template <> struct open_impl_aligned<n> { \
        static __device__ __forceinline__ unsigned char *arena() \
        { \
            extern __shared__ __align__(n) unsigned char open_impl_arena##n[]; \
            return open_impl_arena##n; \
        } \
    };
OPEN_IMPL_ARENA(1)
OPEN_IMPL_ARENA(2)
OPEN_IMPL_ARENA(4)
OPEN_IMPL_ARENA(8)
OPEN_IMPL_ARENA(16)
OPEN_IMPL_ARENA(32)
OPEN_IMPL_ARENA(64)
OPEN_IMPL_ARENA(128)
OPEN_IMPL_ARENA(256)
OPEN_IMPL_ARENA(512)
OPEN_IMPL_ARENA(1024)
#undef OPEN_IMPL_ARENA

/* An instance may need more than OPEN_SMEM_ALIGN. Naming an arena of its own makes the compiler
 * reserve the padding, which its accessors then step over. */
template <int ALIGN, bool = (ALIGN > OPEN_SMEM_ALIGN)> struct open_impl_realign {
    static __device__ __forceinline__ void *start(void *base) { return base; }
};
template <int ALIGN> struct open_impl_realign<ALIGN, true> {
    static __device__ __forceinline__ void *start(void *base)
    {
        asm volatile("" : : "l"(open_impl_aligned<ALIGN>::arena()));
        return (unsigned char *)base + (0 - (unsigned long long)base) % ALIGN;
    }
};
#endif

/* In a kernel: declares the arena for one open_smem<...>, and `unsigned char *base` for its
 * start. The compiler then pads the static shared memory of every kernel in the file to the
 * arena's alignment. */
#define OPEN_SMEM_DECLARE_FOR(base, ...) \
    using open_impl_instance = __VA_ARGS__; \
    unsigned char *base = open_impl_aligned<open_impl_instance::align>::arena()
/* The same for any instance, if you go through its accessors. */
#define OPEN_SMEM_DECLARE(base) \
    unsigned char *base = open_impl_aligned<OPEN_SMEM_ALIGN>::arena()

struct open_layout {
    long long bytes, threads;
    long long tile_offset, tile_bytes, tile_row_stride, tile_stage_stride;
};

struct open_impl_figures {
    open_layout layout;
    int broken; /* the number of the first rule that fails, or 0 */
    unsigned mark;
    long long align, carveout, cluster_x, cluster_y, cluster_z, tmem_columns;
    long long warpgroup_0_registers;
    long long warpgroup_1_registers;
    long long warpgroup_2_registers;
    long long acc_column, acc_columns, acc_stage_stride;
};

#ifdef __cplusplus
#define OPEN_IMPL_CONSTEXPR OPEN_IMPL_FN constexpr
#else
#define OPEN_IMPL_CONSTEXPR OPEN_IMPL_FN
#endif
#define OPEN_IMPL_MAX 9223372036854775807LL
#define OPEN_IMPL_MIN (-OPEN_IMPL_MAX - 1)

/* Checked arithmetic: what would overflow clears `ok` instead. */
OPEN_IMPL_CONSTEXPR long long open_impl_fail(int *ok)
{
    *ok = 0;
    return 0;
}

/* Keeps the number of the first rule that fails. One that a runtime param breaks has -1. */
OPEN_IMPL_CONSTEXPR void open_impl_blame(int *ok, int *broken, int rule)
{
    if (!*ok && *broken <= 0)
        *broken = rule;
    *ok = 1;
}

OPEN_IMPL_CONSTEXPR long long open_impl_next_pow2(int *ok, long long a)
{
    long long power = 1;
    if (a > 1LL << 62)
        return open_impl_fail(ok);
    while (power < a)
        power *= 2;
    return power;
}

OPEN_IMPL_CONSTEXPR long long open_impl_mul(int *ok, long long a, long long b)
{
    if (a > 0 ? (b > 0 ? a > OPEN_IMPL_MAX / b : b < OPEN_IMPL_MIN / a)
              : (b > 0 ? a < OPEN_IMPL_MIN / b : a < 0 && b < OPEN_IMPL_MAX / a))
        return open_impl_fail(ok);
    return a * b;
}

OPEN_IMPL_CONSTEXPR bool open_impl_ne(long long a, long long b)
{
    return a != b;
}

OPEN_IMPL_CONSTEXPR long long open_impl_max(long long a, long long b)
{
    return a > b ? a : b;
}

OPEN_IMPL_CONSTEXPR long long open_impl_ceil_div(int *ok, long long a, long long b)
{
    if (b <= 0)
        return open_impl_fail(ok);
    return a / b + (a % b > 0);
}

OPEN_IMPL_CONSTEXPR long long open_impl_align_up(int *ok, long long a, long long b)
{
    return open_impl_mul(ok, open_impl_ceil_div(ok, a, b), b);
}

OPEN_IMPL_CONSTEXPR long long open_impl_size(int *ok, long long a)
{
    if (a < 0 || a > 1LL << 40)
        return open_impl_fail(ok);
    return a;
}

OPEN_IMPL_CONSTEXPR long long open_impl_power_of_2(int *ok, long long a, long long b)
{
    if (a < 1 || a > b || (a & (a - 1)))
        return open_impl_fail(ok);
    return a;
}

OPEN_IMPL_CONSTEXPR open_impl_figures
open_impl_figures_for(long long bits_T, long long alignof_T, long long param_N)
{
    open_impl_figures all = {};
    open_layout &layout = all.layout;
    long long top = 0;
    int ok = 1, listed = -1;
    all.align = 1;

    if (bits_T == 16 && alignof_T == 2 && param_N == 64)
        listed = 0;
    if (bits_T == 32 && alignof_T == 4 && param_N == 64)
        listed = 1;

    layout.threads = 384;
    (void)open_impl_power_of_2(&ok, alignof_T, 1024);
    if (bits_T != 4 && (bits_T < 8 || bits_T % 8))
        ok = 0;
    open_impl_blame(&ok, &all.broken, 1);
    all.cluster_x = 2;
    all.cluster_y = 1;
    all.cluster_z = 1;
    const long long at_launch = 168;
    long long registers = 0, budgets = 0;
    all.warpgroup_0_registers = 40;
    if (all.warpgroup_0_registers &&
            (all.warpgroup_0_registers < 24 || all.warpgroup_0_registers > 256 ||
                all.warpgroup_0_registers % 8))
        ok = 0;
    registers += all.warpgroup_0_registers ? all.warpgroup_0_registers : at_launch;
    budgets += all.warpgroup_0_registers;
    all.warpgroup_1_registers = 232;
    if (all.warpgroup_1_registers &&
            (all.warpgroup_1_registers < 24 || all.warpgroup_1_registers > 256 ||
                all.warpgroup_1_registers % 8))
        ok = 0;
    registers += all.warpgroup_1_registers ? all.warpgroup_1_registers : at_launch;
    budgets += all.warpgroup_1_registers;
    all.warpgroup_2_registers = 232;
    if (all.warpgroup_2_registers &&
            (all.warpgroup_2_registers < 24 || all.warpgroup_2_registers > 256 ||
                all.warpgroup_2_registers % 8))
        ok = 0;
    registers += all.warpgroup_2_registers ? all.warpgroup_2_registers : at_launch;
    budgets += all.warpgroup_2_registers;
    open_impl_blame(&ok, &all.broken, 2);
    if (budgets && registers > 3 * at_launch)
        ok = 0;
    open_impl_blame(&ok, &all.broken, 3);
    if (budgets &&
            (layout.threads > 384 ||
                layout.threads <= (open_impl_ne(all.warpgroup_2_registers, 0) ? 352 : 256)))
        ok = 0;
    open_impl_blame(&ok, &all.broken, 4);

    long long align_tile = 1;
    {
        align_tile = alignof_T;
        layout.tile_row_stride = open_impl_size(&ok, param_N);
        layout.tile_stage_stride = open_impl_mul(&ok, layout.tile_row_stride, 8);
        layout.tile_stage_stride =
            open_impl_size(&ok, open_impl_align_up(&ok, open_impl_ceil_div(&ok, open_impl_mul(&ok, layout.tile_stage_stride,
                            bits_T), 8), align_tile));
        layout.tile_bytes = open_impl_size(&ok, open_impl_mul(&ok, layout.tile_stage_stride, 2));
        open_impl_blame(&ok, &all.broken, 5);
    }

    if (layout.tile_bytes)
        all.align = open_impl_max(all.align, align_tile);

    long long align_acc = 1;
    {
        align_acc = 4;
        all.acc_stage_stride =
            open_impl_size(&ok, open_impl_align_up(&ok, open_impl_size(&ok, param_N), align_acc));
        all.acc_columns = open_impl_size(&ok, open_impl_mul(&ok, all.acc_stage_stride, 2));
        open_impl_blame(&ok, &all.broken, 6);
    }


    /* The plan for <half, 64>. */
    if (listed == 0) {
        all.acc_column = 0;
        top = 128;
        all.tmem_columns = top;
        layout.tile_offset = 0;
        top = 2048;
    }

    /* The plan for <float, 64>. */
    if (listed == 1) {
        all.acc_column = 0;
        top = 128;
        all.tmem_columns = top;
        layout.tile_offset = 0;
        top = 4096;
    }

    /* With any other arguments, buffers that can conflict are stacked. */
    if (listed == -1) {
        all.acc_column = all.acc_columns ? open_impl_align_up(&ok, 0, align_acc) : 0;
        const long long end_acc = all.acc_column + all.acc_columns;
        top = end_acc;
        all.tmem_columns = top;
        layout.tile_offset = layout.tile_bytes ? open_impl_align_up(&ok, 0, align_tile) : 0;
        const long long end_tile = layout.tile_offset + layout.tile_bytes;
        top = end_tile;
    }

    if (all.tmem_columns > 512)
        ok = 0;
    if (all.tmem_columns)
        all.tmem_columns = open_impl_max(open_impl_next_pow2(&ok, all.tmem_columns), 32);
    open_impl_blame(&ok, &all.broken, 7);
    if (top > 2147483647)
        ok = 0;
    open_impl_blame(&ok, &all.broken, 8);
    layout.bytes = all.broken ? -1 : top;
    return all;
}

#undef OPEN_IMPL_CONSTEXPR
#undef OPEN_IMPL_MAX
#undef OPEN_IMPL_MIN

#if defined(__cplusplus) && defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)
static inline cudaError_t open_impl_prepare(const void *entry, long long bytes, int align, int x,
        int y, int z)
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

/* The bits in an element. Give open_four_bits for a four-bit type, or specialise this for one of
 * your own. */
template <typename T> struct open_element_bits {
    static constexpr long long value = 8 * (long long)sizeof(T);
};
template <typename T> struct open_element_bits<const T> : open_element_bits<T> {};
struct open_four_bits { unsigned char two_elements; };
template <> struct open_element_bits<open_four_bits> {
    static constexpr long long value = 4;
};

/* The layout for some arguments. A row stride counts elements, and everything else bytes or, in
 * tensor memory, columns. A buffer that is switched off has 0 for each. */
template <typename T, int N> struct open_smem {
    static constexpr open_impl_figures impl =
        open_impl_figures_for(open_element_bits<T>::value, (long long)alignof(T), N);
    static_assert(impl.broken != 1,
                  "open_smem: type 'T' must be four bits or whole bytes, aligned to at most 1024");
    static_assert(impl.broken != 2,
                  "open_smem: a warpgroup's registers must be 0, or 24 to 256 in steps of 8");
    static_assert(impl.broken != 3,
                  "open_smem: the warpgroups' registers add up to more than the block has, so the kernel would hang");
    static_assert(impl.broken != 4,
                  "open_smem: 'warpgroups' needs a block of 3 warpgroups, whole if they have a budget");
    static_assert(impl.broken != 5,
                  "open_smem: buffer 'tile' has a size that is negative, too large or not defined");
    static_assert(impl.broken != 6,
                  "open_smem: buffer 'acc' has a size that is negative, too large or not defined");
    static_assert(impl.broken != 7,
                  "open_smem: the tensor buffers need more than 512 columns");
    static_assert(impl.broken != 8,
                  "open_smem: the bytes are too many for an int");

    static constexpr int bytes = (int)impl.layout.bytes;
    static constexpr int launch_bytes = bytes;
    static constexpr int align = (int)impl.align;
    static constexpr int threads = (int)impl.layout.threads;
    static constexpr int cluster_x = (int)impl.cluster_x;
    static constexpr int cluster_y = (int)impl.cluster_y;
    static constexpr int cluster_z = (int)impl.cluster_z;
    static constexpr int warpgroup_0_registers = (int)impl.warpgroup_0_registers;
    static constexpr int warpgroup_1_registers = (int)impl.warpgroup_1_registers;
    static constexpr int warpgroup_2_registers = (int)impl.warpgroup_2_registers;
    static constexpr int tmem_columns = (int)impl.tmem_columns;
    static constexpr int tile_offset = (int)impl.layout.tile_offset;
    static constexpr int tile_bytes = (int)impl.layout.tile_bytes;
    static constexpr int tile_row_stride = (int)impl.layout.tile_row_stride;
    static constexpr int tile_stage_stride = (int)impl.layout.tile_stage_stride;
    static constexpr int acc_column = (int)impl.acc_column;
    static constexpr int acc_columns = (int)impl.acc_columns;
    static constexpr int acc_stage_stride = (int)impl.acc_stage_stride;

    OPEN_IMPL_FN void *impl_at(void *base, long long offset)
    {
#ifdef __CUDA_ARCH__
        base = open_impl_realign<align>::start(base);
#endif
        return (unsigned char *)base + offset;
    }

    OPEN_IMPL_FN T *tile(void *base, int stage)
    {
        return (T *)impl_at(base, tile_offset + stage * tile_stage_stride);
    }

#if defined(__cplusplus) && defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)
    /* Readies a kernel for launches on the current device, from any thread. It gives
     * cudaErrorInvalidValue if the arena has no room beside the kernel's static bytes. */
    template <typename Kernel>
    static inline cudaError_t prepare(Kernel *kernel)
    {
        return open_impl_prepare((const void *)kernel, launch_bytes, align, cluster_x, cluster_y,
                cluster_z);
    }
#endif
};
#endif

#undef OPEN_IMPL_FN
#endif

/* smemplan-record 1 (read by smemplan check --header)
 * effort   1000
 * template eda8a105a899e1c7
 * defaults 48fac165b8d781d7
 * name     25afb0849581dbeb
 * params   7ca342b855cefdc3
 * launch   f5d290a435f584d5
 * rules    0000000000000000
 * inputs   470a5ede23b1da30
 * plan     874bed89cb680727
 * accesses 0000000000000000
 * fresh    668e151a811b97ea
 * barriers 0000000000000000
 * bytes    2048
 * buffer   6fe0a9e9543d2b66 tile 0
 * columns  128
 * tensor   2f9335fcd36fa653 acc 0
 * instance b232fefc4ad7eda1
 * name     25afb0849581dbeb
 * params   7ca342b855cefdc3
 * launch   30823436df3ed213
 * rules    0000000000000000
 * inputs   da05d29edd746ffb
 * plan     fbbe7391c2c07740
 * accesses 0000000000000000
 * fresh    668e151a811b97ea
 * barriers 0000000000000000
 * bytes    4096
 * buffer   c8b4d82e79989a49 tile 0
 * columns  128
 * tensor   2f9335fcd36fa653 acc 0
 * checksum abcfbb7bf40d40ed */
