// Cooperative groups, libcu++ and wmma.
#include "habit.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>
#include <cuda_pipeline.h>
#include <mma.h>

namespace cg = cooperative_groups;
using block_barrier = cuda::barrier<cuda::thread_scope_block>;
using block_atomic = cuda::atomic_ref<int, cuda::thread_scope_block>;
#pragma nv_diag_suppress static_var_with_dynamic_init

// race
KERNEL(tile_of_16)
{
    __shared__ int s[256];
    auto tile = cg::tiled_partition<16>(cg::this_thread_block());
    int t = threadIdx.x;
    s[t] = in[t]; // HERE
    tile.sync();
    out[t] = s[t ^ (FAULT ? 16 : 8)]; // HERE
}

// race
KERNEL(tile_of_64)
{
    __shared__ int s[256];
    auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    int t = threadIdx.x;
    s[t] = in[t]; // HERE
    tile.sync();
    out[t] = s[t ^ (FAULT ? 64 : 32)]; // HERE
}

// race
KERNEL(coalesced)
{
    __shared__ int s[8];
    int t = threadIdx.x;
    if (t % 3 == 0) {
        auto active = cg::coalesced_threads();
        if (active.thread_rank() == 0)
            s[t / 32] = in[t]; // HERE
        SOUND(active.sync());
        out[t] = s[t / 32]; // HERE
    }
}

// race
KERNEL(split_barrier)
{
    __shared__ int s[256];
    __shared__ block_barrier bar;
    int t = threadIdx.x, sum = 0;
    if (t == 0)
        init(&bar, blockDim.x);
    __syncthreads();
    for (int k = 0; k < n; k++) {
        s[t] = in[k * 256 + t]; // HERE
        auto token = bar.arrive();
        if (FAULT)
            sum += s[255 - t]; // HERE
        bar.wait(std::move(token));
        SOUND(sum += s[255 - t]);
        bar.arrive_and_wait();
    }
    out[t] = sum;
}

// hang
KERNEL(barrier_drop)
{
    __shared__ int s[256];
    __shared__ block_barrier bar;
    int t = threadIdx.x;
    if (t == 0)
        init(&bar, blockDim.x);
    __syncthreads();
    if (t >= 100) {
        SOUND(bar.arrive_and_drop());
        return;
    }
    s[t] = in[t];
    bar.arrive_and_wait(); // HERE
    int other = s[99 - t];
    bar.arrive_and_wait();
    out[t] = other;
}

// race
KERNEL(copy_on_barrier)
{
    __shared__ alignas(16) int s[256];
    __shared__ block_barrier bar;
    auto block = cg::this_thread_block();
    if (block.thread_rank() == 0)
        init(&bar, block.size());
    block.sync();
    cuda::memcpy_async(block, s, in, cuda::aligned_size_t<16>(sizeof s), bar); // HERE
    if (FAULT)
        block.sync();
    else
        bar.arrive_and_wait();
    out[threadIdx.x] = s[255 - threadIdx.x]; // HERE
}

// race
KERNEL(group_copy)
{
    __shared__ int s[2][256];
    auto block = cg::this_thread_block();
    int sum = 0;
    cg::memcpy_async(block, s[0], in, sizeof s[0]); // HERE
    for (int k = 0; k < n; k++) {
        cg::memcpy_async(block, s[(k + 1) % 2], in + (k + 1) * 256, sizeof s[0]); // HERE
        cg::wait_prior<1>(block);
        sum += s[k % 2][255 - threadIdx.x]; // HERE
        SOUND(block.sync());
    }
    cg::wait(block);
    out[threadIdx.x] = sum;
}

// race
KERNEL(block_pipeline)
{
    __shared__ int s[2][256];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cg::this_thread_block();
    auto pipe = cuda::make_pipeline(block, &state);
    int sum = 0;
    for (int use = 0, fetch = 0; use < n; use++) {
        for (; fetch < n && fetch < use + 2; fetch++) {
            pipe.producer_acquire();
            cuda::memcpy_async(block, s[fetch % 2], in + fetch * 256, sizeof s[0], pipe); // HERE
            pipe.producer_commit();
        }
        pipe.consumer_wait();
        if (FAULT)
            pipe.consumer_release();
        sum += s[use % 2][255 - threadIdx.x]; // HERE
        SOUND(pipe.consumer_release());
    }
    out[threadIdx.x] = sum;
}

// race
KERNEL(role_pipeline)
{
    __shared__ int s[2][128];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cg::this_thread_block();
    int t = threadIdx.x, sum = 0;
    auto pipe = cuda::make_pipeline(
        block, &state, t < 128 ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer);
    for (int k = 0; k < n; k++)
        if (t < 128) {
            pipe.producer_acquire();
            cuda::memcpy_async(&s[FAULT ? 0 : k % 2][t], in + k * 128 + t, sizeof(int),
                               pipe); // HERE
            pipe.producer_commit();
        } else {
            pipe.consumer_wait();
            sum += s[FAULT ? 0 : k % 2][255 - t]; // HERE
            pipe.consumer_release();
        }
    out[t] = sum;
}

// race
KERNEL(thread_pipeline)
{
    __shared__ int4 s[256];
    auto pipe = cuda::make_pipeline();
    int t = threadIdx.x;
    pipe.producer_acquire();
    cuda::memcpy_async(&s[t], (const int4 *)in + t, sizeof(int4), pipe); // HERE
    pipe.producer_commit();
    pipe.consumer_wait();
    SOUND(__syncthreads());
    out[t] = s[255 - t].z; // HERE
    pipe.consumer_release();
}

// race
KERNEL(primitives)
{
    __shared__ int2 s[2][256];
    int t = threadIdx.x;
    __pipeline_memcpy_async(&s[0][t], (const int2 *)in + t, 8, 4);
    __pipeline_commit();
    __pipeline_memcpy_async(&s[1][t], (const int2 *)in + 256 + t, 8); // HERE
    SOUND(__pipeline_commit());
    __pipeline_wait_prior(0);
    out[t] = s[0][t].y + s[1][t].x; // HERE
}

// race
KERNEL(atomic_flag)
{
    __shared__ int value[32], ready;
    int t = threadIdx.x;
    if (t == 0)
        ready = 0;
    __syncthreads();
    if (t >= 224) {
        value[t - 224] = in[t]; // HERE
        SOUND(__syncwarp());
        if (t == 224)
            block_atomic(ready).store(1, cuda::memory_order_release);
    } else {
        block_atomic(ready).wait(0, cuda::memory_order_acquire);
        out[t] = value[t % 32]; // HERE
    }
}

// race
KERNEL(atomic_lock)
{
    __shared__ int lock, total;
    if (threadIdx.x == 0)
        lock = total = 0;
    __syncthreads();
    while (block_atomic(lock).exchange(1, cuda::memory_order_acquire))
        ;
    total += in[threadIdx.x]; // HERE
    block_atomic(lock).store(0, FAULT ? cuda::memory_order_relaxed : cuda::memory_order_release);
    __syncthreads();
    out[threadIdx.x] = total;
}

// unwritten-read
KERNEL(wide_atomics)
{
    __shared__ float f;
    __shared__ double d;
    __shared__ unsigned long long l;
    __shared__ __half h[2];
    int t = threadIdx.x;
    if (t == 0) {
        f = 0, l = 0, h[0] = h[1] = __float2half(0);
        SOUND(d = 0);
    }
    __syncthreads();
    atomicAdd(&f, 1.f);
    atomicAdd(&d, (double)in[t]); // HERE
    atomicMax(&l, in[t]);
    atomicAdd(&h[t % 2], __float2half(1));
    __syncthreads();
    out[t] = f + l + __half2float(h[0]) + d; // HERE
}

// race
KERNEL(matrix_load)
{
    __shared__ __align__(16) __half tile[8][16][16];
    int t = threadIdx.x, lane = t % 32;
    unsigned r[4];
    ((int4 *)tile)[t] = ((const int4 *)in)[t]; // HERE
    SOUND(__syncwarp());
    asm volatile(
        "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" // HERE
        : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
        : "r"((unsigned)__cvta_generic_to_shared(&tile[t / 32 ^ FAULT][lane % 16][lane / 16 * 8])));
    out[t] = r[0] ^ r[1] ^ r[2] ^ r[3];
}

// race
KERNEL(semaphore)
{
    __shared__ cuda::binary_semaphore<cuda::thread_scope_block> lock;
    __shared__ int total;
    if (threadIdx.x == 0) {
        new (&lock) cuda::binary_semaphore<cuda::thread_scope_block>(1);
        total = 0;
    }
    __syncthreads();
    if (threadIdx.x % 32 == 0) {
        lock.acquire();
        if (FAULT)
            lock.release();
        total = total * 3 + in[threadIdx.x]; // HERE
        SOUND(lock.release());
    }
    __syncthreads();
    out[threadIdx.x] = total;
}

// race,unwritten-read
KERNEL(flag_checked_once)
{
    __shared__ int value, ready;
    int t = threadIdx.x;
    if (t == 0)
        ready = 0;
    __syncthreads();
    if (t == 0) {
        value = in[0]; // HERE
        block_atomic(ready).store(1, cuda::memory_order_release);
    } else if (t == 32) {
        if (FAULT) {
            if (!block_atomic(ready).load(cuda::memory_order_acquire))
                __nanosleep(100);
        } else
            while (!block_atomic(ready).load(cuda::memory_order_acquire))
                ;
        out[t] = value; // HERE
    }
}

// race
KERNEL(wmma_epilogue)
{
    using namespace nvcuda::wmma;
    __shared__ alignas(32) float c[8][16][16];
    __shared__ alignas(32) half a[16][24];
    int t = threadIdx.x;
    a[t / 16][t % 16] = __int2half_rn(in[t]);
    __syncthreads();
    fragment<matrix_a, 16, 16, 16, half, row_major> fa;
    fragment<matrix_b, 16, 16, 16, half, row_major> fb;
    fragment<accumulator, 16, 16, 16, float> fc;
    fill_fragment(fc, 0);
    load_matrix_sync(fa, &a[0][0], 24);
    load_matrix_sync(fb, &a[0][0], 24);
    mma_sync(fc, fa, fb, fc);
    store_matrix_sync(&c[t / 32][0][0], fc, 16, mem_row_major); // HERE
    SOUND(__syncthreads());
    for (int w = 0; w < 8; w++)
        out[w * 256 + t] = c[w][t / 16][t % 16]; // HERE
}

// out-of-bounds --threads 32
KERNEL(wmma_stride)
{
    using namespace nvcuda::wmma;
    __shared__ alignas(32) float c[16][16], after[256];
    fragment<accumulator, 16, 16, 16, float> fc;
    fill_fragment(fc, in[0]);
    after[threadIdx.x] = 1;
    store_matrix_sync(&c[0][0], fc, FAULT ? 20 : 16, mem_col_major); // HERE
    __syncwarp();
    out[threadIdx.x] = c[threadIdx.x / 2][3] + after[31 - threadIdx.x];
}

// perhaps race
KERNEL(mma_results_collide)
{
    using namespace nvcuda::wmma;
    __shared__ alignas(32) float c[8][16][16];
    int t = threadIdx.x;
    fragment<matrix_a, 16, 16, 16, half, row_major> fa;
    fragment<matrix_b, 16, 16, 16, half, row_major> fb;
    fragment<accumulator, 16, 16, 16, float> fc;
    fill_fragment(fc, 0);
    load_matrix_sync(fa, (half *)in + t / 32 * 256, 16);
    load_matrix_sync(fb, (half *)in, 16);
    mma_sync(fc, fa, fb, fc);
    store_matrix_sync(&c[FAULT ? 0 : t / 32][0][0], fc, 16, mem_row_major); // HERE
    __syncthreads();
    out[t] = c[0][t / 16][t % 16];
}

// race --grid 4
KERNEL(whole_grid)
{
    __shared__ int s[256];
    int t = threadIdx.x;
    s[t] = in[t]; // HERE
    SOUND(cg::this_grid().sync());
    out[t] = s[255 - t]; // HERE
}
