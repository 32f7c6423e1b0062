// Barriers, flags and locks in plain CUDA.
#include "habit.cuh"

// race
KERNEL(cas_lock)
{
    __shared__ int lock, best;
    if (threadIdx.x == 0)
        lock = best = 0;
    __syncthreads();
    if (threadIdx.x % 32 == 0) {
        while (atomicCAS(&lock, 0, 1) != 0)
            ;
        __threadfence_block();
        best = best * 3 + in[threadIdx.x]; // HERE
        SOUND(__threadfence_block());
        atomicExch(&lock, 0);
    }
    __syncthreads();
    out[threadIdx.x] = best;
}

// race
KERNEL(volatile_flag)
{
    __shared__ int value;
    __shared__ volatile int ready;
    int t = threadIdx.x;
    if (t == 0)
        ready = 0;
    __syncthreads();
    if (t == 200) {
        value = in[0]; // HERE
        SOUND(__threadfence_block());
        ready = 1;
    }
    if (t == 3) {
        while (!ready)
            ;
        __threadfence_block();
        out[0] = value; // HERE
    }
}

__device__ unsigned finished;

// perhaps race --grid 4
KERNEL(last_block_done)
{
    __shared__ bool is_last;
    __shared__ int s[256];
    int t = threadIdx.x;
    if (t == 0) {
        out[blockIdx.x] = in[blockIdx.x];
        __threadfence();
        is_last = atomicInc(&finished, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last) {
        s[t] = t < gridDim.x ? out[t] : 0; // HERE
        SOUND(__syncthreads());
        out[t] = s[255 - t]; // HERE
    }
}

// race
KERNEL(changed_flag)
{
    __shared__ int changed;
    int t = threadIdx.x, left = t % 4, again;
    do {
        if (t == 0)
            changed = 0; // HERE
        __syncthreads();
        if (left-- > 0)
            changed = 1;
        __syncthreads();
        again = changed; // HERE
        SOUND(__syncthreads());
    } while (again);
    out[t] = left;
}

// race
KERNEL(named_barriers)
{
    __shared__ int s[128];
    int t = threadIdx.x, sum = 0;
    for (int k = 0; k < n; k++)
        if (t < 128) {
            if (k > 0 && !FAULT)
                asm volatile("bar.sync 2, 256;" ::: "memory");
            s[t] = in[k * 128 + t]; // HERE
            asm volatile("bar.arrive 1, 256;" ::: "memory");
            if (k + 1 < n && FAULT)
                asm volatile("bar.sync 3, 128;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 256;" ::: "memory");
            sum += s[255 - t]; // HERE
            if (k + 1 < n && !FAULT)
                asm volatile("bar.arrive 2, 256;" ::: "memory");
        }
    out[t] = sum;
}

// hang,race
KERNEL(divergent_barrier)
{
    __shared__ int s[256];
    int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    for (int step = 128; step > 0; step /= 2) {
        if (t < step) {
            s[t] += s[t + step]; // HERE
            if (FAULT)
                __syncthreads(); // HERE
        }
        SOUND(__syncthreads());
    }
    __syncthreads(); // HERE
    out[t] = s[0];   // HERE
}

// race
KERNEL(half_warps)
{
    __shared__ int s[256];
    int t = threadIdx.x;
    s[t] = in[t]; // HERE
    __syncwarp(t & 16 ? 0xffff0000 : 0xffff);
    out[t] = s[t ^ (FAULT ? 31 : 15)]; // HERE
}

// hang
KERNEL(full_mask_in_branch)
{
    __shared__ int s[256];
    int t = threadIdx.x, v = in[t];
    unsigned mask = __ballot_sync(~0u, t < 40);
    if (t < 40)
        v += __shfl_xor_sync(FAULT ? ~0u : mask, v, 1); // HERE
    s[t] = v;
    __syncthreads(); // HERE
    out[t] = s[255 - t];
}

// race
KERNEL(matched_counts)
{
    __shared__ int counts[8][8];
    int t = threadIdx.x, lane = t % 32, warp = t / 32;
    if (lane < 8)
        counts[warp][lane] = 0;
    __syncwarp();
    int key = t * 7 % 5;
    unsigned peers = __match_any_sync(~0u, key);
    if (lane == __ffs(peers) - 1)
        counts[FAULT ? 0 : warp][key] += __popc(peers); // HERE
    __syncthreads();
    out[t] = counts[t % 8][t / 32];
}

// race
KERNEL(float_max)
{
    __shared__ float most;
    if (threadIdx.x == 0)
        most = 0;
    __syncthreads();
    float v = threadIdx.x * 37 % 101;
    int *word = (int *)&most, old = *word, assumed;
    do {
        assumed = old;
        old = atomicCAS(word, assumed, __float_as_int(fmaxf(v, __int_as_float(assumed)))); // HERE
    } while (old != assumed);
    SOUND(__syncthreads());
    out[threadIdx.x] = most; // HERE
}

// perhaps race
KERNEL(work_queue)
{
    __shared__ int job;
    for (;;) {
        if (threadIdx.x == 0)
            job = atomicAdd(out, 1); // HERE
        __syncthreads();
        int own = job; // HERE
        SOUND(__syncthreads());
        if (own >= n)
            break;
        out[1 + own * 256 + threadIdx.x] = own;
    }
}

// race
KERNEL(same_increment)
{
    __shared__ int count;
    if (threadIdx.x == 0)
        count = 0;
    __syncthreads();
    if (FAULT)
        count++; // HERE
    else
        atomicAdd(&count, 1);
    __syncthreads();
    out[threadIdx.x] = count;
}

// race
KERNEL(last_warp_done)
{
    __shared__ int part[8], done;
    int t = threadIdx.x;
    if (t == 0)
        done = 0;
    __syncthreads();
    if (t % 32 == 0) {
        part[t / 32] = in[t]; // HERE
        SOUND(__threadfence_block());
        if (atomicAdd(&done, 1) == 7) {
            __threadfence_block();
            int sum = 0;
            for (int i = 0; i < 8; i++)
                sum += part[i]; // HERE
            out[0] = sum;
        }
    }
}

// race
KERNEL(spin_counter)
{
    __shared__ int s[256], arrived;
    int t = threadIdx.x;
    if (t == 0)
        arrived = 0;
    __syncthreads();
    s[t] = in[t]; // HERE
    __threadfence_block();
    atomicAdd(&arrived, 1);
    while (*(volatile int *)&arrived < (FAULT ? 128 : 256))
        ;
    __threadfence_block();
    out[t] = s[255 - t]; // HERE
}

// race
KERNEL(flag_in_wrong_order)
{
    __shared__ int value, ready;
    int t = threadIdx.x;
    if (t == 0)
        ready = 0;
    __syncthreads();
    if (t == 0) {
        SOUND(value = in[0]);
        __threadfence_block();
        atomicExch(&ready, 1);
        if (FAULT)
            value = in[0]; // HERE
    } else if (t >= 32) {
        while (atomicAdd(&ready, 0) == 0)
            __nanosleep(20);
        __threadfence_block();
        out[t] = value; // HERE
    }
}

// race
KERNEL(active_mask_sync)
{
    __shared__ int s[256];
    int t = threadIdx.x;
    if (t & 1) {
        s[t] = in[t];
        if (FAULT)
            __syncwarp(__activemask());
    } // HERE
    else
        s[t] = in[t + 999] * 5; // HERE
    SOUND(__syncwarp());
    out[t] = s[t ^ 1]; // HERE
}
