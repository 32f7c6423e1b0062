// Flags, locks and fences. Blocks have 128 threads, and n is 3.

KERNEL(released_flag)
{
    __shared__ int values[32], flag;
    const int t = threadIdx.x;
    if (t == 0)
        flag = 0;
    __syncthreads();
    if (t == 32) {
        values[n] = in[1]; // HERE
        if (FAULT)
            PTX("st.relaxed.cta.shared.b32 [%0], 1;", AT(&flag));
        else
            PTX("st.release.cta.shared.b32 [%0], 1;", AT(&flag));
    } else if (t == 0) {
        int seen = 0;
        PATIENTLY
        {
            asm volatile("ld.acquire.cta.shared.b32 %0, [%1];" : "=r"(seen) : AT(&flag) : "memory");
            if (seen)
                break;
        }
        if (seen)
            out[0] = values[3]; // HERE
    }
}

KERNEL(volatile_flag)
{
    __shared__ int values[32];
    __shared__ volatile int flag;
    const int t = threadIdx.x;
    if (t == 0)
        flag = 0;
    __syncthreads();
    if (t < 32) {
        values[t] = in[t]; // HERE
        __syncwarp();
        SOUND(__threadfence_block());
        if (t == 0)
            flag = 1;
    } else {
        PATIENTLY
        {
            if (flag) {
                SOUND(__threadfence_block());
                out[t] = values[t % 32]; // HERE
                break;
            }
        }
    }
}

KERNEL(atomic_flag)
{
    __shared__ int values[32], word;
    cuda::atomic_ref<int, cuda::thread_scope_block> flag(word);
    const int t = threadIdx.x;
    if (t == 0)
        word = 0;
    __syncthreads();
    if (t == 32) {
        values[n] = in[1]; // HERE
        flag.store(1, FAULT ? cuda::memory_order_relaxed : cuda::memory_order_release);
    } else if (t == 0) {
        PATIENTLY
        {
            if (flag.load(cuda::memory_order_acquire)) {
                out[0] = values[3]; // HERE
                break;
            }
        }
    }
}

// Atomic loads and stores do not race, though they order nothing.
KERNEL(relaxed_counter)
{
    __shared__ int word;
    cuda::atomic_ref<int, cuda::thread_scope_block> counter(word);
    const int t = threadIdx.x;
    if (t == 0)
        word = 0; // HERE
    SOUND(__syncthreads());
    counter.store(t, cuda::memory_order_relaxed);      // HERE
    out[t] = counter.load(cuda::memory_order_relaxed); // HERE
}

KERNEL(lock)
{
    __shared__ int is_held, total[8];
    const int t = threadIdx.x;
    if (t == 0)
        is_held = total[n] = 0;
    __syncthreads();
    if (t % 32 == 0) {
        PATIENTLY
        {
            if (atomicCAS(&is_held, 0, 1))
                continue;
            SOUND(__threadfence_block());
            total[n] += in[t + 1]; // HERE
            SOUND(__threadfence_block());
            atomicExch(&is_held, 0);
            break;
        }
    }
    __syncthreads();
    out[t] = total[3];
}

KERNEL(global_flag)
{
    __shared__ int values[32];
    volatile int *flag = out + 1024 + blockIdx.x;
    const int t = threadIdx.x;
    if (t == 32) {
        values[n] = in[1]; // HERE
        SOUND(__threadfence());
        *flag = 1;
    } else if (t == 0) {
        PATIENTLY
        {
            if (*flag) {
                SOUND(__threadfence());
                out[0] = values[3]; // HERE
                break;
            }
        }
    }
}

// A fence and an atomic that come after a race do not excuse it.
KERNEL(last_block)
{
    __shared__ int s[128];
    __shared__ bool is_last;
    const int t = threadIdx.x;
    s[t] = in[t]; // HERE
    SOUND(__syncthreads());
    out[blockIdx.x * 128 + t] = s[127 - t]; // HERE
    __syncthreads();
    __threadfence();
    if (t == 0)
        is_last = atomicAdd(&out[1024], 1) == gridDim.x - 1;
    __syncthreads();
    if (is_last)
        out[512 + t] = s[t];
}

KERNEL(fence_is_no_barrier)
{
    __shared__ int s[128];
    const int t = threadIdx.x;
    s[t] = in[t]; // HERE
    __threadfence_block();
    SOUND(__syncthreads());
    out[t] = s[127 - t]; // HERE
}
