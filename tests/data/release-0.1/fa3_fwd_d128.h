/* clang-format off */
/* The shared memory of fa3_fwd_d128. Do not edit: change the layout and run
 *   smemplan header fa3_fwd_d128.smem.json
 *
 * FlashAttention-3 persistent forward at head size 128. The producer prefetches the next tile
 * while O drains and only V waits for O (on an mbarrier, not a block-wide barrier), so O may
 * reuse V alone.
 *
 *   buffer      offset  bytes  holds
 *   q           180224  32768  half[128][128], swizzle 128
 *   k                0  90112  half[176][128], 2 stages, swizzle 128
 *   v            90112  90112  half[176][128], 2 stages, swizzle 128
 *   o            90112  32768  half[128][128], swizzle 128
 *   bar_q_qv_o  213152     24  mbarrier[3]
 *   bar_pipes   212992    160  mbarrier[5][4]
 *   sched       213176      4  int
 *
 * Bytes change hands, so the kernel must synchronise between these phases:
 *   v -> o: after mainloop, before store, and back again; needs barrier, fence.proxy.async
 */
#ifndef FA3_FWD_D128_SMEM_H_A3E2DD39
#define FA3_FWD_D128_SMEM_H_A3E2DD39

#ifdef __CUDACC__
#if __has_include(<cuda_fp16.h>)
#include <cuda_fp16.h>
#else
struct __half;
#endif
static_assert(sizeof(long) == 8, "the layout is for 64-bit Linux");
#define FA3_FWD_D128_IMPL_FN static inline __host__ __device__
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __GNUC__
#define FA3_FWD_D128_IMPL_FN static inline __attribute__((unused))
#else
#define FA3_FWD_D128_IMPL_FN static inline
#endif
#endif

/* The launch. */
#define FA3_FWD_D128_SMEM_BYTES   213180 /* the end of the highest buffer */
#define FA3_FWD_D128_LAUNCH_BYTES 213180 /* the launch's third argument */
#define FA3_FWD_D128_SMEM_ALIGN     1024
#define FA3_FWD_D128_NEEDS_OPT_IN      1
#define FA3_FWD_D128_THREADS         384
#define FA3_FWD_D128_BLOCK_X         384
#define FA3_FWD_D128_BLOCK_Y           1
#define FA3_FWD_D128_BLOCK_Z           1

/* The params. */
#define FA3_FWD_D128_PARAM_BM          128
#define FA3_FWD_D128_PARAM_BN          176
#define FA3_FWD_D128_PARAM_D           128
#define FA3_FWD_D128_PARAM_STAGES        2
#define FA3_FWD_D128_PARAM_P_IN_REGS     1
#define FA3_FWD_D128_PARAM_TRANSPOSE_V   0

/* The buffers. A row stride counts elements, and everything else bytes. */
#define FA3_FWD_D128_Q_OFFSET                180224
#define FA3_FWD_D128_Q_BYTES                  32768
#define FA3_FWD_D128_Q_STAGE_STRIDE           32768
#define FA3_FWD_D128_K_OFFSET                     0
#define FA3_FWD_D128_K_BYTES                  90112
#define FA3_FWD_D128_K_STAGE_STRIDE           45056
#define FA3_FWD_D128_V_OFFSET                 90112
#define FA3_FWD_D128_V_BYTES                  90112
#define FA3_FWD_D128_V_STAGE_STRIDE           45056
#define FA3_FWD_D128_O_OFFSET                 90112
#define FA3_FWD_D128_O_BYTES                  32768
#define FA3_FWD_D128_O_STAGE_STRIDE           32768
#define FA3_FWD_D128_BAR_Q_QV_O_OFFSET       213152
#define FA3_FWD_D128_BAR_Q_QV_O_BYTES            24
#define FA3_FWD_D128_BAR_Q_QV_O_ROW_STRIDE        3
#define FA3_FWD_D128_BAR_Q_QV_O_STAGE_STRIDE     24
#define FA3_FWD_D128_BAR_PIPES_OFFSET        212992
#define FA3_FWD_D128_BAR_PIPES_BYTES            160
#define FA3_FWD_D128_BAR_PIPES_ROW_STRIDE         4
#define FA3_FWD_D128_BAR_PIPES_STAGE_STRIDE     160
#define FA3_FWD_D128_SCHED_OFFSET            213176
#define FA3_FWD_D128_SCHED_BYTES                  4
#define FA3_FWD_D128_SCHED_ROW_STRIDE             1
#define FA3_FWD_D128_SCHED_STAGE_STRIDE           4

/* A name for each use, since kernels may differ in their linkage. */
#define FA3_FWD_D128_IMPL_JOIN(a, b) a##b
#define FA3_FWD_D128_IMPL_ARENA(line) FA3_FWD_D128_IMPL_JOIN(fa3_fwd_d128_impl_arena, line)

/* In a kernel: declares the arena, and `unsigned char *base` for its start. */
#define FA3_FWD_D128_SMEM_DECLARE(base) \
    extern __shared__ __align__(FA3_FWD_D128_SMEM_ALIGN) unsigned char FA3_FWD_D128_IMPL_ARENA(__LINE__)[]; \
    unsigned char *base = FA3_FWD_D128_IMPL_ARENA(__LINE__)

FA3_FWD_D128_IMPL_FN void *fa3_fwd_d128_impl_at(void *base, long long offset)
{
    return (unsigned char *)base + offset;
}

#ifdef __CUDACC__
FA3_FWD_D128_IMPL_FN __half *fa3_fwd_d128_q(void *base)
{
    return (__half *)fa3_fwd_d128_impl_at(base, FA3_FWD_D128_Q_OFFSET);
}
#else
FA3_FWD_D128_IMPL_FN uint16_t *fa3_fwd_d128_q(void *base)
{
    return (uint16_t *)fa3_fwd_d128_impl_at(base, FA3_FWD_D128_Q_OFFSET);
}
#endif

#ifdef __CUDACC__
FA3_FWD_D128_IMPL_FN __half *fa3_fwd_d128_k(void *base, int stage)
{
    return (__half *)fa3_fwd_d128_impl_at(base,
            FA3_FWD_D128_K_OFFSET + stage * FA3_FWD_D128_K_STAGE_STRIDE);
}
#else
FA3_FWD_D128_IMPL_FN uint16_t *fa3_fwd_d128_k(void *base, int stage)
{
    return (uint16_t *)fa3_fwd_d128_impl_at(base,
            FA3_FWD_D128_K_OFFSET + stage * FA3_FWD_D128_K_STAGE_STRIDE);
}
#endif

#ifdef __CUDACC__
FA3_FWD_D128_IMPL_FN __half *fa3_fwd_d128_v(void *base, int stage)
{
    return (__half *)fa3_fwd_d128_impl_at(base,
            FA3_FWD_D128_V_OFFSET + stage * FA3_FWD_D128_V_STAGE_STRIDE);
}
#else
FA3_FWD_D128_IMPL_FN uint16_t *fa3_fwd_d128_v(void *base, int stage)
{
    return (uint16_t *)fa3_fwd_d128_impl_at(base,
            FA3_FWD_D128_V_OFFSET + stage * FA3_FWD_D128_V_STAGE_STRIDE);
}
#endif

#ifdef __CUDACC__
FA3_FWD_D128_IMPL_FN __half *fa3_fwd_d128_o(void *base)
{
    return (__half *)fa3_fwd_d128_impl_at(base, FA3_FWD_D128_O_OFFSET);
}
#else
FA3_FWD_D128_IMPL_FN uint16_t *fa3_fwd_d128_o(void *base)
{
    return (uint16_t *)fa3_fwd_d128_impl_at(base, FA3_FWD_D128_O_OFFSET);
}
#endif

FA3_FWD_D128_IMPL_FN unsigned long *fa3_fwd_d128_bar_q_qv_o(void *base)
{
    return (unsigned long *)fa3_fwd_d128_impl_at(base, FA3_FWD_D128_BAR_Q_QV_O_OFFSET);
}

FA3_FWD_D128_IMPL_FN unsigned long *fa3_fwd_d128_bar_pipes(void *base)
{
    return (unsigned long *)fa3_fwd_d128_impl_at(base, FA3_FWD_D128_BAR_PIPES_OFFSET);
}

FA3_FWD_D128_IMPL_FN int *fa3_fwd_d128_sched(void *base)
{
    return (int *)fa3_fwd_d128_impl_at(base, FA3_FWD_D128_SCHED_OFFSET);
}

#if defined(__cplusplus) && defined(CUDART_VERSION) && !defined(__CUDACC_RTC__)
/* Readies a kernel for launches on the current device. It never lowers the kernel's dynamic
 * size, and gives cudaErrorInvalidValue if the arena has no room beside the kernel's static
 * bytes. */
template <typename Kernel>
static inline cudaError_t fa3_fwd_d128_prepare(Kernel *kernel)
{
    const long long bytes = FA3_FWD_D128_LAUNCH_BYTES;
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

#undef FA3_FWD_D128_IMPL_FN
#endif

/* smemplan-record 1 (read by smemplan check --header)
 * effort   1000
 * bytes    213180
 * opt-in   1
 * name     545cc569438a9b57
 * params   9504e13cf7811cd8
 * launch   bcfbbcb67d3aa0e4
 * rules    0000000000000000
 * inputs   935d16c370f9c6c8
 * plan     f42be46811dd53cc
 * buffer   c02fb98f7b9ccb6c q 180224
 * buffer   e9d6c28cb8c439ca k 0
 * buffer   e9d6c28cb8c439ca v 90112
 * buffer   c02fb98f7b9ccb6c o 90112
 * buffer   8deef6747e015b1b bar_q_qv_o 213152
 * buffer   2746602944d52183 bar_pipes 212992
 * buffer   b6f742b5f353364c sched 213176
 * checksum c6cbfa2d8e114dc9 */
