// Races of copies, mbarriers and clusters. Blocks have 128 threads, and n is 3.

#define COPY(to, from) PTX("cp.async.ca.shared.global [%0], [%1], 4;", AT(to), "l"(from))
#define BULK_STORE(to, from, bytes)                                                                \
    PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;", "l"(to), AT(from),          \
        "n"(bytes))
#define BULK_COMMIT() PTX("cp.async.bulk.commit_group;")
#define BULK_WAIT(pending) PTX("cp.async.bulk.wait_group.read %0;", "n"(pending))
#define PROXY_FENCE() PTX("fence.proxy.async.shared::cta;")

__device__ inline void wait_for_first_phase(uint64_t *mbarrier)
{
    uint32_t done = 0;
#pragma unroll 1
    for (long long start = clock64(); !done && clock64() - start < 2000000000;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0;"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : AT(mbarrier)
                     : "memory");
}

// A thread can race with its own copy.
KERNEL(own_copy)
{
    __shared__ int s[128];
    const int t = threadIdx.x;
    COPY(&s[t], &in[t]); // HERE
    SOUND(PTX("cp.async.wait_all;"));
    out[t] = s[t + n - 3]; // HERE
    PTX("cp.async.wait_all;");
}

KERNEL(uncommitted_copy)
{
    __shared__ int s[128];
    const int t = threadIdx.x;
    COPY(&s[t], &in[t]); // HERE
    SOUND(PTX("cp.async.commit_group;"));
    PTX("cp.async.wait_group 0;");
    __syncthreads();
    out[t] = s[127 - t]; // HERE
    PTX("cp.async.wait_all;");
}

// In the faulty kernel, the commit is in the branch that does not store.
KERNEL(commit_elsewhere)
{
    __shared__ __align__(16) int s[128];
    const int t = threadIdx.x;
    s[t] = in[t];
    PROXY_FENCE();
    __syncthreads();
    if (t == 0) {
        if (n) {
            BULK_STORE(out + 1024, s, 512); // HERE
            SOUND(BULK_COMMIT());
        } else {
            out[1] = 1;
            BULK_COMMIT();
        }
        BULK_WAIT(0);
    }
    __syncthreads();
    s[t] = n; // HERE
    __syncthreads();
    out[t] = s[127 - t];
    BULK_COMMIT();
    BULK_WAIT(0);
}

// The faulty wait leaves the store of the stage that is filled next under way.
KERNEL(two_stores_pending)
{
    __shared__ __align__(16) int stages[2][128];
    const int t = threadIdx.x;
#pragma unroll 1
    for (int k = 0; k < 2 * n; k++) {
        stages[k % 2][t] = in[k * 128 + t]; // HERE
        PROXY_FENCE();
        __syncthreads();
        if (t == 0) {
            BULK_STORE(out + k * 128, stages[k % 2], 512); // HERE
            BULK_COMMIT();
            BULK_WAIT(1 + FAULT);
        }
        __syncthreads();
    }
    BULK_WAIT(0);
}

KERNEL(unfenced_store)
{
    __shared__ __align__(16) int s[128];
    const int t = threadIdx.x;
    s[t] = in[t]; // HERE
    SOUND(PROXY_FENCE());
    __syncthreads();
    if (t == 0) {
        BULK_STORE(out, s, 512); // HERE
        BULK_COMMIT();
        BULK_WAIT(0);
    }
}

// The end of a copy publishes the copy, and not what its thread wrote after it had arrived.
KERNEL(published_by_copy)
{
    __shared__ __align__(16) int tile[128];
    __shared__ int notes[8];
    __shared__ uint64_t full;
    const int t = threadIdx.x;
    if (t == 0)
        PTX("mbarrier.init.shared.b64 [%0], 1;", AT(&full));
    __syncthreads();
    if (t == 0) {
        SOUND(notes[n] = in[1]);
        PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 512;", AT(&full));
        if (FAULT)
            notes[n] = in[1]; // HERE
        PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 512, "
            "[%2];",
            AT(tile), "l"(in), AT(&full));
    }
    wait_for_first_phase(&full);
    out[t] = tile[t] + notes[3]; // HERE
}

KERNEL(warp_then_store)
{
    __shared__ __align__(16) int s[128];
    const int t = threadIdx.x;
    s[t] = in[t]; // HERE
    PROXY_FENCE();
    SOUND(__syncwarp());
    if (t % 32 == 0)
        BULK_STORE(out + t, s + t, 128); // HERE
    BULK_COMMIT();
    BULK_WAIT(0);
}

// The count is not a constant, and the faulty one lets the phase end a warp early.
KERNEL(too_few_arrivals)
{
    __shared__ int s[128];
    __shared__ uint64_t filled;
    const int t = threadIdx.x;
    if (t == 0)
        PTX("mbarrier.init.shared.b64 [%0], %1;", AT(&filled), "r"(n + 1 - FAULT));
    __syncthreads();
    s[t] = in[t]; // HERE
    __syncwarp();
    if (t % 32 == 0)
        PTX("mbarrier.arrive.shared.b64 _, [%0];", AT(&filled));
    wait_for_first_phase(&filled);
    out[t] = s[127 - t]; // HERE
}

template <bool FAULT> __global__ void __cluster_dims__(2) peer_write(const int *in, int *out, int)
{
    __shared__ int s[128];
    const auto cluster = cg::this_cluster();
    const int t = threadIdx.x;
    cluster.sync();
    cluster.map_shared_rank(s, cluster.block_rank() ^ 1)[t] = in[t]; // HERE
    FAULT ? __syncthreads() : cluster.sync();
    out[t] = s[t]; // HERE
    cluster.sync();
}
