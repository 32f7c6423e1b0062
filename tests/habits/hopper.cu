// Bulk copies and clusters, through cuda::ptx.
#include "habit.cuh"

#include <cooperative_groups.h>
#include <cuda/barrier>
#include <cuda/ptx>

namespace cg = cooperative_groups;
using block_barrier = cuda::barrier<cuda::thread_scope_block>;
namespace ptx = cuda::ptx;
#pragma nv_diag_suppress static_var_with_dynamic_init

// race
KERNEL(tx_barrier)
{
    __shared__ alignas(16) int s[256];
    __shared__ block_barrier bar;
    int t = threadIdx.x;
    if (t == 0) {
        init(&bar, 256);
        ptx::fence_proxy_async();
    }
    __syncthreads();
    block_barrier::arrival_token token;
    if (t == 0) {
        cuda::device::memcpy_async_tx(s, in, cuda::aligned_size_t<16>(sizeof s), bar); // HERE
        token = cuda::device::barrier_arrive_tx(bar, 1, sizeof s);
    } else
        token = bar.arrive();
    SOUND(bar.wait(std::move(token)));
    out[t] = s[255 - t]; // HERE
}

// missing-fence
KERNEL(guide_round_trip)
{
    __shared__ alignas(16) int s[1024];
    __shared__ block_barrier bar;
    int t = threadIdx.x;
    if (t == 0)
        init(&bar, blockDim.x);
    __syncthreads();
    if (t == 0)
        cuda::memcpy_async(s, in, cuda::aligned_size_t<16>(sizeof s), bar);
    bar.wait(bar.arrive());
    for (int i = t; i < 1024; i += blockDim.x)
        s[i] += 1; // HERE
    SOUND(ptx::fence_proxy_async(ptx::space_shared));
    __syncthreads();
    if (t == 0) {
        ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out, s, sizeof s); // HERE
        ptx::cp_async_bulk_commit_group();
        ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
    }
}

// missing-fence
KERNEL(fence_too_early)
{
    __shared__ alignas(16) int s[256];
    int t = threadIdx.x;
    if (FAULT)
        ptx::fence_proxy_async();
    s[t] = in[t]; // HERE
    __syncthreads();
    if (t == 0) {
        SOUND(ptx::fence_proxy_async());
        ptx::cp_reduce_async_bulk(ptx::space_global, ptx::space_shared, ptx::op_add, out, s,
                                  sizeof s); // HERE
        ptx::cp_async_bulk_commit_group();
        ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
    }
}

// race,hang
KERNEL(stale_parity)
{
    __shared__ alignas(16) int s[256];
    __shared__ uint64_t full;
    int t = threadIdx.x, sum = 0;
    if (t == 0)
        ptx::mbarrier_init(&full, 1);
    __syncthreads();
    for (int k = 0; k < 2; k++) {
        if (t == 0) {
            ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared,
                                           &full, 1024);
            ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, s, in + k * 256, 1024,
                               &full); // HERE
        }
        while (!ptx::mbarrier_try_wait_parity(&full, FAULT ? 0 : k & 1)) // HERE
            ;
        sum += s[255 - t]; // HERE
        ptx::fence_proxy_async();
        __syncthreads();
    }
    out[t] = sum;
}

// race,hang,bad-mbarrier
KERNEL(arrive_before_expect)
{
    __shared__ alignas(16) int a[256];
    __shared__ uint64_t full;
    int t = threadIdx.x;
    if (t == 0)
        ptx::mbarrier_init(&full, 1);
    __syncthreads();
    if (t == 0) {
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, a, in, 1024, &full); // HERE
        if (FAULT)
            ptx::mbarrier_arrive(&full); // HERE
        else
            ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared,
                                           &full, 1024);
    }
    while (!ptx::mbarrier_try_wait_parity(&full, 0)) // HERE
        ;
    out[t] = a[t]; // HERE
}

// race,hang,bad-mbarrier
KERNEL(one_arrival_short)
{
    __shared__ int s[256];
    __shared__ uint64_t full;
    int t = threadIdx.x;
    if (t == 0)
        ptx::mbarrier_init(&full, FAULT ? 1 : 2);
    __syncthreads();
    if (t < 64) {
        s[t] = in[t]; // HERE
        __syncwarp();
        if (t % 32 == 0)
            ptx::mbarrier_arrive(&full);
    } else {
        while (!ptx::mbarrier_try_wait_parity(&full, 0)) // HERE
            ;
        out[t] = s[t % 64]; // HERE
    }
}

// race --grid 2
KERNEL(__cluster_dims__(2) cluster_histogram)
{
    __shared__ int bins[256];
    auto cluster = cg::this_cluster();
    int t = threadIdx.x;
    if (FAULT)
        cluster.sync();
    bins[t] = 0; // HERE
    if (FAULT)
        __syncthreads();
    else
        cluster.sync();
    atomicAdd(cluster.map_shared_rank(bins, t % 2) + t * 7 % 256, 1); // HERE
    cluster.sync();
    out[blockIdx.x * 256 + t] = bins[t];
}

// race --grid 2
KERNEL(__cluster_dims__(2) relaxed_cluster)
{
    __shared__ int s[256];
    __shared__ uint64_t unused;
    auto cluster = cg::this_cluster();
    int t = threadIdx.x;
    s[t] = in[t]; // HERE
    if (t == 0)
        ptx::mbarrier_init(&unused, 1);
    ptx::fence_mbarrier_init(ptx::sem_release, ptx::scope_cluster);
    if (FAULT)
        ptx::barrier_cluster_arrive(ptx::sem_relaxed);
    else
        ptx::barrier_cluster_arrive();
    ptx::barrier_cluster_wait();
    out[t] = cluster.map_shared_rank(s, cluster.block_rank() ^ 1)[t]; // HERE
    cluster.sync();
}

// race --grid 2
KERNEL(__cluster_dims__(2) remote_async_store)
{
    __shared__ int s[256];
    __shared__ uint64_t full;
    auto cluster = cg::this_cluster();
    int t = threadIdx.x, peer = cluster.block_rank() ^ 1;
    if (t == 0)
        ptx::mbarrier_init(&full, 1);
    cluster.sync();
    if (t == 0)
        ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cluster, ptx::space_shared,
                                       &full, 1024);
    ptx::st_async(cluster.map_shared_rank(s + t, peer), in[t],
                  cluster.map_shared_rank(&full, peer)); // HERE
    if (FAULT) {
        cluster.sync();
        out[t] = s[255 - t]; // HERE
    }
    while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, &full, 0))
        ;
    SOUND(out[t] = s[255 - t]);
    cluster.sync();
}
