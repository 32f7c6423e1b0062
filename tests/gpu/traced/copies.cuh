// Handovers of bytes that an asynchronous copy or wgmma has been using.
#include <cooperative_groups/memcpy_async.h>
#include <cuda/pipeline>
#include <cuda_pipeline.h>

// The fault is to leave one group too many pending.
KERNEL(copy_groups)
{
    BEGIN;
    __pipeline_memcpy_async(a + t, with.in + t, 4); // copy_groups: a
    __pipeline_commit();
    __pipeline_memcpy_async(a + 1024 + 4 * t, with.in + 4 * t, 16);
    __pipeline_commit();
    __pipeline_wait_prior(FAULT ? 2 : 1);
    __syncthreads();
    b[t] = t; // copy_groups: b
    __pipeline_wait_prior(0);
    END;
}

KERNEL(copy_wait_all)
{
    BEGIN;
    // copy_wait_all: a
    PTX("cp.async.ca.shared.global [%0], [%1], 8, 4;", "r"(shared(a + 2 * t)), "l"(with.in));
    if (!FAULT)
        PTX("cp.async.wait_all;");
    __syncthreads();
    b[t] = t; // copy_wait_all: b
    PTX("cp.async.wait_all;");
    END;
}

template <bool FAULT, bool COUNTS> __device__ void copy_to_mbarrier(const Arguments &with)
{
    BEGIN;
    mbarrier_setup(mbarrier, 256);
    __pipeline_memcpy_async(a + t, with.in + t, 4); // copy_arrive, copy_arrive_noinc: a
    if (COUNTS) {
        PTX("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];", "r"(mbarrier));
    } else {
        PTX("cp.async.mbarrier.arrive.shared.b64 [%0];", "r"(mbarrier));
        mbarrier_arrive(mbarrier);
    }
    if (!FAULT)
        mbarrier_wait(mbarrier, 0);
    __syncthreads();
    b[255 - t] = t; // copy_arrive, copy_arrive_noinc: b
    mbarrier_wait(mbarrier, 0);
    END;
}

KERNEL(copy_arrive)
{
    copy_to_mbarrier<FAULT, false>(with);
}

KERNEL(copy_arrive_noinc)
{
    copy_to_mbarrier<FAULT, true>(with);
}

#define BULK_LOAD(to, from, bytes, mbarrier)                                                       \
    PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];", \
        "r"(shared(to)), "l"(from), "r"(bytes), "r"(mbarrier))

KERNEL(bulk_load)
{
    BEGIN;
    mbarrier_setup(mbarrier, 1);
    if (t == 0) {
        mbarrier_expect(mbarrier, 1024);
        BULK_LOAD(a, with.in, 1024, mbarrier); // bulk_load: a
    }
    if (!FAULT)
        mbarrier_wait(mbarrier, 0);
    __syncthreads();
    b[t] = t; // bulk_load: b
    mbarrier_wait(mbarrier, 0);
    END;
}

// A producer warp and consumers, with a "full" and an "empty" mbarrier. The fault is to say that
// `a` is empty before reading it.
KERNEL(producer_consumer)
{
    BEGIN;
    const uint32_t full = mbarrier, empty = mbarrier + 8;
    mbarrier_setup(full, 1);
    mbarrier_setup(empty, 128);
    for (int i = 0; i <= with.trips; i++) {
        if (t == 0) {
            mbarrier_wait(empty, (i & 1) ^ 1);
            mbarrier_expect(full, 512);
            BULK_LOAD(i < with.trips ? a : b, with.in, 512, full); // producer_consumer: b
        } else if (t >= 128) {
            mbarrier_wait(full, i & 1);
            if (FAULT)
                mbarrier_arrive(empty);
            if (i < with.trips)
                sum += a[t - 128]; // producer_consumer: a
            if (!FAULT)
                mbarrier_arrive(empty);
        }
    }
    END;
}

KERNEL(bulk_store)
{
    BEGIN;
    a[t] = with.in[t];
    PTX("fence.proxy.async;");
    __syncthreads();
    if (t == 0) {
        // bulk_store: a
        PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 1024;", "l"(with.out + 1024),
            "r"(shared(a)));
        PTX("cp.async.bulk.commit_group;");
        if (!FAULT)
            PTX("cp.async.bulk.wait_group.read 0;");
    }
    __syncthreads();
    b[t] = t; // bulk_store: b
    PTX("cp.async.bulk.wait_group 0;");
    END;
}

// The fault is to leave one group too many pending.
KERNEL(bulk_reduce)
{
    BEGIN;
    a[t] = a[t + 256] = with.in[t];
    PTX("fence.proxy.async;");
    __syncthreads();
    for (int i = 0; i < 2 && t == 0; i++) {
        // bulk_reduce: a
        PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], 1024;",
            "l"(with.out + 1024), "r"(shared(a + i * 256)));
        PTX("cp.async.bulk.commit_group;");
    }
    PTX("cp.async.bulk.wait_group %0;", "n"(FAULT ? 2 : 1));
    __syncthreads();
    b[t] = t; // bulk_reduce: b
    PTX("cp.async.bulk.wait_group 0;");
    END;
}

// The last of the box's 2,048 bytes are the ones that `b` takes.
KERNEL(tensor_load)
{
    BEGIN;
    mbarrier_setup(mbarrier, 1);
    if (t == 0) {
        mbarrier_expect(mbarrier, 2048);
        // tensor_load: a
        PTX("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], "
            "[%1, {32, 16}], [%2];",
            "r"(shared(a)), "l"(&with.tiles), "r"(mbarrier));
    }
    if (!FAULT)
        mbarrier_wait(mbarrier, 0);
    __syncthreads();
    b[511 + t] = t; // tensor_load: b
    mbarrier_wait(mbarrier, 0);
    __syncthreads();
    with.out[t] = sum + b[766 - t];
}

KERNEL(tensor_store)
{
    BEGIN;
    a[t] = a[t + 256] = t;
    PTX("fence.proxy.async;");
    __syncthreads();
    if (t == 0) {
        // tensor_store: a
        PTX("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {32, 48}], [%1];",
            "l"(&with.tiles), "r"(shared(a)));
        PTX("cp.async.bulk.commit_group;");
        if (!FAULT)
            PTX("cp.async.bulk.wait_group.read 0;");
    }
    __syncthreads();
    b[t] = t; // tensor_store: b
    PTX("cp.async.bulk.wait_group 0;");
    END;
}

// A matrix of 8 x 8 blocks of halves, one after the other, with no swizzle.
__device__ inline uint64_t matrix_descriptor(const int *start)
{
    return shared(start) >> 4 | uint64_t(128 >> 4) << 16 | uint64_t(256 >> 4) << 32;
}

// 64 x 16 times 16 x 8, from the first 2,048 and the next 256 bytes of `a`.
KERNEL(wgmma)
{
    BEGIN;
    a[t] = a[t + 256] = a[t + 512] = 0;
    PTX("fence.proxy.async;");
    __syncthreads();
    float d[4] = {};
    const uint64_t left = matrix_descriptor(a), right = matrix_descriptor(a + 512);
    // The compiler gives the multiplication the line of its fence.
    PTX("wgmma.fence.sync.aligned;"); // wgmma: a
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, "
                 "1, 1, 0, 0;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "l"(left), "l"(right)
                 : "memory");
    PTX("wgmma.commit_group.sync.aligned;");
    if (!FAULT)
        PTX("wgmma.wait_group.sync.aligned 0;");
    __syncthreads();
    b[t] = t; // wgmma: b
    asm volatile("wgmma.wait_group.sync.aligned 0;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])::"memory");
    sum = int(d[0] + d[1] + d[2] + d[3]);
    END;
}

// libcu++ makes a bulk copy of this.
KERNEL(memcpy_barrier)
{
    BEGIN;
    auto &barrier = *(cuda::barrier<cuda::thread_scope_block> *)k_mbarriers(smem);
    if (t == 0)
        init(&barrier, 256);
    __syncthreads();
    auto block = cooperative_groups::this_thread_block();
    // memcpy_barrier: a
    cuda::memcpy_async(block, a, with.in, cuda::aligned_size_t<16>(1024), barrier);
    if (!FAULT)
        barrier.arrive_and_wait();
    __syncthreads();
    b[t] = t; // memcpy_barrier: b
    barrier.arrive_and_wait();
    END;
}

KERNEL(memcpy_pipeline)
{
    BEGIN;
    auto pipeline = cuda::make_pipeline();
    pipeline.producer_acquire();
    cuda::memcpy_async(a + t, with.in + t, sizeof *a, pipeline); // memcpy_pipeline: a
    pipeline.producer_commit();
    if (!FAULT)
        pipeline.consumer_wait();
    __syncthreads();
    b[255 - t] = t; // memcpy_pipeline: b
    if (FAULT)
        pipeline.consumer_wait();
    pipeline.consumer_release();
    END;
}

// The fault is to wait for the first copy's phase again, which is long over.
KERNEL(stale_parity)
{
    BEGIN;
    mbarrier_setup(mbarrier, 2);
    for (int phase = 0; phase < 2; phase++) {
        if (t == 0) {
            mbarrier_expect(mbarrier, 1024);
            BULK_LOAD(a, with.in, 1024, mbarrier); // stale_parity: a
            if (!FAULT || phase == 0)
                mbarrier_arrive(mbarrier);
        }
        mbarrier_wait(mbarrier, FAULT ? 0 : phase);
        __syncthreads();
    }
    b[t] = t; // stale_parity: b
    __syncthreads();
    if (FAULT && t == 0)
        mbarrier_arrive(mbarrier);
    mbarrier_wait(mbarrier, 1);
    END;
}

// A copy of no bytes still writes its zeros.
KERNEL(copy_zeros)
{
    BEGIN;
    const int bytes = with.trips > 3 ? 16 : 0;
    // copy_zeros: a
    PTX("cp.async.cg.shared.global [%0], [%1], 16, %2;", "r"(shared(a + 4 * t)), "l"(with.in),
        "r"(bytes));
    if (!FAULT)
        PTX("cp.async.wait_all;");
    __syncthreads();
    b[4 * t + 3] = t; // copy_zeros: b
    PTX("cp.async.wait_all;");
    __syncthreads();
    with.out[t] = sum + b[1023 - 4 * t];
}

KERNEL(group_copy)
{
    BEGIN;
    auto block = cooperative_groups::this_thread_block();
    cooperative_groups::memcpy_async(block, a, with.in, 1024); // group_copy: a
    if (FAULT)
        block.sync();
    else
        cooperative_groups::wait(block);
    b[255 - t] = t; // group_copy: b
    cooperative_groups::wait(block);
    END;
}

// Two stages. The fault is a prefetch for a trip that never comes.
KERNEL(block_pipeline)
{
    BEGIN;
    auto block = cooperative_groups::this_thread_block();
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto pipeline = cuda::make_pipeline(block, &state);
    for (int i = 0; i <= with.trips; i++) {
        if (i < with.trips + FAULT) {
            pipeline.producer_acquire();
            // block_pipeline: a
            cuda::memcpy_async(block, a + i % 2 * 256, with.in + i * 256, 1024, pipeline);
            pipeline.producer_commit();
        }
        if (i) {
            pipeline.consumer_wait();
            sum += a[(i - 1) % 2 * 256 + 255 - t];
            pipeline.consumer_release();
        }
    }
    __syncthreads();
    b[t] = b[t + 256] = sum; // block_pipeline: b
    if (FAULT) {
        pipeline.consumer_wait();
        pipeline.consumer_release();
    }
    END;
}
