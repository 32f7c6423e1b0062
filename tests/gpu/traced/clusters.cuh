// Handovers between the two blocks of a cluster.
#include <cooperative_groups.h>

#define CLUSTER_KERNEL(name) KERNEL(__cluster_dims__(2) name)
#define CLUSTER_BEGIN                                                                              \
    BEGIN;                                                                                         \
    auto cluster = cooperative_groups::this_cluster();                                             \
    [[maybe_unused]] const int other = cluster.block_rank() ^ 1
// No block may exit while the other uses its memory.
#define CLUSTER_END                                                                                \
    cluster.sync();                                                                                \
    END

__device__ inline uint32_t in_block(uint32_t address, int rank)
{
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
    return address;
}

// The fault is a barrier for the block, where the other block is still reading.
CLUSTER_KERNEL(remote_read)
{
    CLUSTER_BEGIN;
    a[t] = with.in[t];
    cluster.sync();
    sum = cluster.map_shared_rank(a, other)[t]; // remote_read: a
    if (FAULT)
        __syncthreads();
    else
        cluster.sync();
    b[t] = sum; // remote_read: b
    CLUSTER_END;
}

// The fault is to arrive before the last read.
CLUSTER_KERNEL(remote_write)
{
    CLUSTER_BEGIN;
    a[t] = with.in[t];
    cluster.sync();
    if (FAULT)
        cluster.barrier_arrive();
    sum = a[255 - t]; // remote_write: a
    if (!FAULT)
        cluster.barrier_arrive();
    cluster.barrier_wait();
    // remote_write: b
    PTX("st.shared::cluster.u32 [%0], %1;", "r"(in_block(shared(b + t), other)), "r"(t));
    CLUSTER_END;
}

CLUSTER_KERNEL(remote_atomic)
{
    CLUSTER_BEGIN;
    a[t] = 0;
    cluster.sync();
    sum = atomicAdd(cluster.map_shared_rank(a, t & 1) + t, 1); // remote_atomic: a
    if (FAULT)
        __syncthreads();
    else
        cluster.sync();
    b[t] = sum; // remote_atomic: b
    CLUSTER_END;
}

// Each block tells the other's mbarrier that it has read. The fault is to tell its own.
CLUSTER_KERNEL(remote_arrive)
{
    CLUSTER_BEGIN;
    a[t] = with.in[t];
    mbarrier_setup(mbarrier, 256);
    cluster.sync();
    sum = cluster.map_shared_rank(a, other)[t]; // remote_arrive: a
    PTX("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];",
        "r"(in_block(mbarrier, other ^ FAULT)));
    mbarrier_wait(mbarrier, 0);
    b[t] = sum; // remote_arrive: b
    CLUSTER_END;
}

// For the kernels whose `a` is filled from afar: 1,024 bytes are expected.
#define EXPECT_FILL                                                                                \
    mbarrier_setup(mbarrier, 1);                                                                   \
    if (t == 0)                                                                                    \
        mbarrier_expect(mbarrier, 1024);                                                           \
    cluster.sync()
#define AWAIT_FILL                                                                                 \
    if (!FAULT)                                                                                    \
        mbarrier_wait(mbarrier, 0);                                                                \
    cluster.sync()

CLUSTER_KERNEL(async_store)
{
    CLUSTER_BEGIN;
    EXPECT_FILL;
    // async_store: a
    PTX("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %1, [%2];",
        "r"(in_block(shared(a + t), other)), "r"(t), "r"(in_block(mbarrier, other)));
    AWAIT_FILL;
    b[t] = t; // async_store: b
    mbarrier_wait(mbarrier, 0);
    CLUSTER_END;
}

CLUSTER_KERNEL(multicast)
{
    CLUSTER_BEGIN;
    EXPECT_FILL;
    if (t == 0 && other == 1)
        // multicast: a
        PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
            "[%0], [%1], 1024, [%2], %3;",
            "r"(shared(a)), "l"(with.in), "r"(mbarrier), "h"(uint16_t(3)));
    AWAIT_FILL;
    if (other == 0)
        b[t] = t; // multicast: b
    mbarrier_wait(mbarrier, 0);
    CLUSTER_END;
}

CLUSTER_KERNEL(block_to_block)
{
    CLUSTER_BEGIN;
    a[1024 + t] = t;
    PTX("fence.proxy.async;");
    EXPECT_FILL;
    if (t == 0)
        // block_to_block: a
        PTX("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], "
            "1024, [%2];",
            "r"(in_block(shared(a), other)), "r"(shared(a + 1024)), "r"(in_block(mbarrier, other)));
    AWAIT_FILL;
    b[t] = t; // block_to_block: b
    mbarrier_wait(mbarrier, 0);
    CLUSTER_END;
}
