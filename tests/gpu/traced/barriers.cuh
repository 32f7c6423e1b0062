// Handovers by barriers and flags.
#include <cooperative_groups.h>
#include <cuda/barrier>
#include <cuda/ptx>

KERNEL(block_barrier)
{
    BEGIN;
    a[t] = with.in[t];
    __syncthreads();
    sum = a[255 - t]; // block_barrier: a
    if (!FAULT)
        __syncthreads();
    b[t] = sum; // block_barrier: b
    END;
}

KERNEL(counting_barrier)
{
    BEGIN;
    a[t] = with.in[t];
    __syncthreads();
    sum = a[255 - t]; // counting_barrier: a
    if (!FAULT)
        sum += __syncthreads_count(t & 1);
    b[t] = sum; // counting_barrier: b
    END;
}

// The fault is a barrier for each half, where the halves read each other's values.
KERNEL(named_barrier)
{
    BEGIN;
    a[t] = with.in[t];
    __syncthreads();
    sum = a[255 - t]; // named_barrier: a
    PTX("bar.sync %0, %1;", "r"(FAULT ? 1 + t / 128 : 1), "r"(FAULT ? 128 : 256));
    b[t] = sum; // named_barrier: b
    END;
}

// The fault is to arrive before the last read.
KERNEL(barrier_arrive)
{
    BEGIN;
    a[t] = with.in[t];
    __syncthreads();
    if (t < 128) {
        if (FAULT)
            PTX("bar.arrive 2, 256;");
        sum = a[127 - t]; // barrier_arrive: a
        if (!FAULT)
            PTX("bar.arrive 2, 256;");
    } else {
        PTX("bar.sync 2, 256;");
        b[t - 128] = t; // barrier_arrive: b
    }
    END;
}

KERNEL(warp_barrier)
{
    BEGIN;
    a[t] = with.in[t];
    __syncwarp();
    sum = a[t ^ 1]; // warp_barrier: a
    if (!FAULT)
        __syncwarp();
    b[t] = sum; // warp_barrier: b
    END;
}

// Each half of a warp synchronises by itself. The fault is to read from the other half.
KERNEL(half_warps)
{
    BEGIN;
    a[t] = with.in[t];
    __syncthreads();
    sum = a[t ^ (FAULT ? 16 : 1)]; // half_warps: a
    __syncwarp(t & 16 ? 0xffff0000 : 0xffff);
    b[t] = sum; // half_warps: b
    END;
}

// Threads that have exited do not hold up a barrier.
KERNEL(early_exit)
{
    BEGIN;
    if (t >= 80)
        return;
    a[t] = with.in[t];
    __syncthreads();
    sum = a[79 - t]; // early_exit: a
    if (!FAULT)
        __syncthreads();
    b[t] = sum; // early_exit: b
    END;
}

// The next trip's first store needs a barrier too.
KERNEL(loop)
{
    BEGIN;
    for (int i = 0; i < with.trips; i++) {
        a[t] = with.in[t] + sum; // loop: a
        __syncthreads();
        sum += a[255 - t];
        __syncthreads();
        b[t] = sum;
        __syncthreads();
        sum += b[255 - t]; // loop: b
        if (!FAULT)
            __syncthreads();
    }
    with.out[t] = sum;
}

KERNEL(atomics)
{
    BEGIN;
    a[t] = 0;
    __syncthreads();
    sum = atomicAdd(&a[with.in[t] % 32], t); // atomics: a
    if (!FAULT)
        __syncthreads();
    b[t] = sum; // atomics: b
    END;
}

// One thread hands over to another by a flag. The fault is not to wait for it.
KERNEL(flag)
{
    BEGIN;
    int *flag = k_flag(smem);
    if (t == 0)
        *flag = 0;
    a[t] = with.in[t];
    __syncthreads();
    if (t == 0) {
        sum = a[1]; // flag: a
        __threadfence_block();
        atomicExch(flag, 1);
    } else if (t == 32) {
        for (int i = 0; !FAULT && i < 20000 && !atomicAdd(flag, 0); i++)
            __nanosleep(1000);
        __threadfence_block();
        b[1] = t; // flag: b
    }
    END;
}

// The fault is to arrive before the last read.
KERNEL(mbarrier_handover)
{
    BEGIN;
    a[t] = with.in[t];
    mbarrier_setup(mbarrier, 256);
    if (FAULT)
        mbarrier_arrive(mbarrier);
    sum = a[255 - t]; // mbarrier_handover: a
    if (!FAULT)
        mbarrier_arrive(mbarrier);
    mbarrier_wait(mbarrier, 0);
    b[t] = sum; // mbarrier_handover: b
    END;
}

// The same by libcu++, over several phases.
KERNEL(cuda_barrier)
{
    BEGIN;
    auto &barrier = *(cuda::barrier<cuda::thread_scope_block> *)k_mbarriers(smem);
    if (t == 0)
        init(&barrier, 256);
    __syncthreads();
    a[t] = with.in[t];
    barrier.arrive_and_wait();
    sum = a[255 - t]; // cuda_barrier: a
    if (!FAULT)
        barrier.arrive_and_wait();
    b[t] = sum; // cuda_barrier: b
    END;
}

KERNEL(matrices)
{
    BEGIN;
    PTX("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %1};", "r"(shared(a + t * 4)), "r"(t));
    __syncthreads();
    const uint32_t row = shared(a + t * 4);
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
                 : "=r"(sum)
                 : "r"(row) // matrices: a
                 : "memory");
    if (!FAULT)
        __syncthreads();
    b[t] = sum; // matrices: b
    END;
}

// One lane arrives for its warp, and the second half of the block leaves after the first phase.
// The fault is to arrive without waiting for the warp.
KERNEL(mbarrier_counts)
{
    BEGIN;
    a[t] = with.in[t];
    mbarrier_setup(mbarrier, 256);
    if (t == 0) {
        PTX("mbarrier.expect_tx.shared.b64 [%0], %1;", "r"(mbarrier), "r"(with.trips - 3));
    }
    if (t < 128)
        mbarrier_arrive(mbarrier);
    else
        PTX("mbarrier.arrive_drop.shared.b64 _, [%0];", "r"(mbarrier));
    if (t < 128) {
        mbarrier_wait(mbarrier, 0);
        sum = a[127 - t]; // mbarrier_counts: a
        if (!FAULT)
            __syncwarp();
        if (t % 32 == 0)
            PTX("mbarrier.arrive.shared.b64 _, [%0], 32;", "r"(mbarrier));
        mbarrier_wait(mbarrier, 1);
        b[t] = sum; // mbarrier_counts: b
    }
    END;
}

// The fault is tiles of 8, where a thread reads from 8 away.
KERNEL(tiles)
{
    BEGIN;
    auto block = cooperative_groups::this_thread_block();
    a[t] = with.in[t];
    block.sync();
    sum = a[t ^ 8]; // tiles: a
    cooperative_groups::tiled_partition<FAULT ? 8 : 16>(block).sync();
    b[t] = sum; // tiles: b
    END;
}

// Only the fault's verdict can be known: the flag that would order the two is in global memory.
KERNEL(global_flag)
{
    BEGIN;
    int *flag = with.out + 2048 + 2 * blockIdx.x + FAULT;
    if (t == 0)
        *flag = 0;
    a[t] = with.in[t];
    __syncthreads();
    if (t == 0) {
        sum = a[1]; // global_flag: a
        if (!FAULT) {
            __threadfence();
            atomicExch(flag, 1);
        }
    } else if (t == 32) {
        for (int i = 0; !FAULT && i < 20000 && !atomicAdd(flag, 0); i++)
            __nanosleep(1000);
        if (!FAULT)
            __threadfence();
        b[1] = t; // global_flag: b
    }
    END;
}

// The fault is a count that lets two warps be late. They are not, on this run.
KERNEL(mbarrier_too_few)
{
    BEGIN;
    a[t] = with.in[t];
    mbarrier_setup(mbarrier, FAULT ? 192 : 256);
    sum = a[t % 32]; // mbarrier_too_few: a
    mbarrier_arrive(mbarrier);
    __nanosleep(500000);
    mbarrier_wait(mbarrier, 0);
    b[t] = sum; // mbarrier_too_few: b
    END;
}

// The fault is to go on after a test that failed.
KERNEL(failed_test)
{
    BEGIN;
    a[t] = with.in[t];
    mbarrier_setup(mbarrier, 256);
    sum = a[255 - t]; // failed_test: a
    if (!FAULT || t)
        mbarrier_arrive(mbarrier);
    if (FAULT)
        sum += cuda::ptx::mbarrier_test_wait_parity((uint64_t *)k_mbarriers(smem), 0);
    else
        mbarrier_wait(mbarrier, 0);
    b[t] = sum; // failed_test: b
    END;
}

// No barrier is needed, but the order matters. If the compiler knew that the buffers lie apart, it
// would swap the two accesses in both kernels.
KERNEL(same_thread)
{
    BEGIN;
    a[t] = with.in[t];
    __syncthreads();
    if (!FAULT)
        sum = a[t];
    b[t] = FAULT ? with.in[t + 256] : t; // same_thread: b
    if (FAULT)
        sum = a[t]; // same_thread: a
    else if (with.in[t] <= 3)
        sum = with.in[t + 512];
    END;
}

// The lanes of each warp reach the barrier by two ways.
KERNEL(divergent_barrier)
{
    BEGIN;
    a[t] = with.in[t];
    __syncthreads();
    sum = a[255 - t]; // divergent_barrier: a
    if (!FAULT && t & 1) {
        PTX("barrier.sync 0;");
    } else if (!FAULT) {
        sum += with.in[sum];
        PTX("barrier.sync 0;");
        with.out[t + 256] = sum;
    }
    b[t] = sum; // divergent_barrier: b
    END;
}

// The fault is a shuffle, which orders no memory, in place of the warp's barrier.
KERNEL(shuffle)
{
    BEGIN;
    a[t] = with.in[t];
    __syncthreads();
    const int next = a[t ^ 1]; // shuffle: a
    sum = __shfl_xor_sync(~0U, t * with.trips, 2);
    if (!FAULT)
        __syncwarp();
    b[t] = sum; // shuffle: b
    sum += next;
    END;
}

// Adding 1 has an instruction of its own, and adding a float is a loop. The fault is to go on
// counting once `b` has the bytes.
KERNEL(counters)
{
    BEGIN;
    a[t] = 0;
    __syncthreads();
    atomicAdd((float *)a + 32 + with.in[t] % 32, 1.5F);
    __syncthreads();
    if (FAULT)
        b[t] = t; // counters: b
    __syncthreads();
    atomicAdd(a + with.in[t] % 32, 1); // counters: a
    __syncthreads();
    if (!FAULT)
        b[t] = t;
    END;
}

// Only at run time is the pointer known to be to shared memory.
KERNEL(generic_pointer)
{
    BEGIN;
    a[t] = with.in[t];
    __syncthreads();
    const int *from = with.trips > 3 ? with.in : a;
    sum = from[255 - t]; // generic_pointer: a
    if (!FAULT)
        __syncthreads();
    b[t] = sum; // generic_pointer: b
    END;
}
