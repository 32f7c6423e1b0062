// Races of loads, stores and atomics. Blocks have 128 threads, and n is 3.

KERNEL(transpose)
{
    __shared__ int tile[8][17];
    const int t = threadIdx.x;
    tile[t / 16][t % 16] = in[t]; // HERE
    SOUND(__syncthreads());
    out[t] = tile[t % 8][t / 8]; // HERE
}

KERNEL(scan_in_place)
{
    __shared__ int s[128];
    const int t = threadIdx.x;
    s[t] = in[t];
    for (int step = 32; step < 32 * n; step *= 2) {
        __syncthreads();
        const int sum = s[t] + (t >= step ? s[t - step] : 0); // HERE
        SOUND(__syncthreads());
        s[t] = sum; // HERE
    }
    out[t] = s[t];
}

// Four warps share each word.
KERNEL(bytes_of_a_word)
{
    __shared__ unsigned char s[128];
    const int t = threadIdx.x;
    s[t % 32 * 4 + (FAULT ? t / 64 : t / 32)] = t; // HERE
    __syncthreads();
    out[t] = s[t];
}

// The compiler joins the loads of x, y and w into one, which also covers z.
KERNEL(unused_words)
{
    __shared__ int4 s[32];
    const int t = threadIdx.x;
    if (t < 32)
        s[t] = ((const int4 *)in)[t];
    __syncthreads();
    if (t < 32) {
        const int4 all = s[t]; // HERE
        out[t] = all.x * all.y + all.w;
    } else if (t < 64) {
        (FAULT ? s[t - 32].w : s[t - 32].z) = t; // HERE
    }
}

KERNEL(one_value)
{
    __shared__ int s[32];
    const int t = threadIdx.x;
    s[t % 32] = in[FAULT ? t : t % 32]; // HERE
    __syncthreads();
    out[t] = s[31 - t % 32];
}

KERNEL(one_value_in_a_warp)
{
    __shared__ short s[64];
    const int t = threadIdx.x;
    s[t / 2] = in[FAULT ? t : t / 2]; // HERE
    __syncthreads();
    out[t] = s[63 - t / 2];
}

KERNEL(one_value_two_widths)
{
    __shared__ int4 s[32];
    const int t = threadIdx.x;
    if (t < 32)
        s[t] = {n, n + 1, n + 2, n + 3}; // HERE
    else if (t < 64)
        s[t - 32].z = n + 2 + FAULT; // HERE
    __syncthreads();
    out[t] = ((int *)s)[t];
}

// Every warp stores the same two matrices, and one also stores their first row a word at a time.
KERNEL(one_matrix)
{
    __shared__ int4 rows[16];
    const int t = threadIdx.x, first = in[t % 32], second = in[32 + (FAULT ? t : t % 32)];
    PTX("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %2};", // HERE
        AT(&rows[t % 16]), "r"(first), "r"(second));
    if (t >= 96 && t < 100)
        ((int *)rows)[t - 96] = first;
    __syncthreads();
    out[t] = ((int *)rows)[t % 64];
}

KERNEL(one_source)
{
    __shared__ int s[32];
    const int t = threadIdx.x, *from = in + (FAULT ? t : t % 32);
    PTX("cp.async.ca.shared.global [%0], [%1], 4;", AT(&s[t % 32]), "l"(from)); // HERE
    PTX("cp.async.wait_all;");
    __syncthreads();
    out[t] = s[31 - t % 32];
}

// The GPU has no such atomics: each is a plain load, and then a loop of compare-and-swap.
KERNEL(float_atomics)
{
    __shared__ float sums[8];
    __shared__ __half halves[8];
    const int t = threadIdx.x;
    if (t < 8)
        sums[t] = 0, halves[t] = 0; // HERE
    SOUND(__syncthreads());
    atomicAdd(&sums[in[t] % 8], 1.0f); // HERE
    atomicAdd(&halves[in[t] % 8], __half(1));
    __syncthreads();
    out[t] = sums[t % 8] + float(halves[t % 8]);
}

KERNEL(wide_atomics)
{
    __shared__ double sum;
    __shared__ unsigned long long most;
    const int t = threadIdx.x;
    if (t == 0)
        sum = most = 0;
    __syncthreads();
    atomicAdd(&sum, in[t]);  // HERE
    atomicMax(&most, in[t]); // HERE
    SOUND(__syncthreads());
    out[t] = sum + most; // HERE
}

// The idiom of the CUDA programming guide for an atomic that is not built in.
KERNEL(own_compare_and_swap)
{
    __shared__ int product;
    const int t = threadIdx.x;
    if (t == 0)
        product = 1;
    __syncthreads();
    int seen = product;
    PATIENTLY
    {
        const int assumed = seen;
        seen = atomicCAS(&product, assumed, assumed * (in[t] | 1)); // HERE
        if (seen == assumed)
            break;
    }
    SOUND(__syncthreads());
    out[t] = product; // HERE
}

KERNEL(nothing_between)
{
    __shared__ int s[128];
    const int t = threadIdx.x;
    s[t] = in[t]; // HERE
    SOUND(__syncwarp());
    out[t] = s[t ^ 4]; // HERE
}

KERNEL(shuffle_between)
{
    __shared__ int s[128];
    const int t = threadIdx.x;
    if (t % 32 == 0)
        s[t] = in[t]; // HERE
    const int first = __shfl_sync(~0U, t + n - 3, 0);
    SOUND(__syncwarp());
    out[t] = s[first]; // HERE
}

KERNEL(shuffle_before)
{
    __shared__ int s[128];
    const int t = threadIdx.x;
    s[t] = __shfl_xor_sync(~0U, in[t], 1); // HERE
    SOUND(__syncwarp());
    out[t] = s[t ^ 2]; // HERE
}

KERNEL(vote_between)
{
    __shared__ int s[128];
    const int t = threadIdx.x;
    s[t] = in[t]; // HERE
    const int other = __popc(__ballot_sync(~0U, in[t] >= 0)) - 31;
    SOUND(__syncwarp());
    out[t] = s[t ^ other]; // HERE
}

KERNEL(mma_between)
{
    __shared__ int s[128];
    const int t = threadIdx.x;
    int d[2] = {};
    s[t] = in[t]; // HERE
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+r"(d[0]), "+r"(d[1])
                 : "r"(in[t]), "r"(n - 3)
                 : "memory");
    SOUND(__syncwarp());
    out[t] = s[t ^ (1 + d[0])]; // HERE
}

// The faulty tiles are half as wide as the exchange.
KERNEL(tile_barrier)
{
    __shared__ int s[128];
    const int t = threadIdx.x;
    s[t] = in[t]; // HERE
    cg::tiled_partition<FAULT ? 8 : 16>(cg::this_thread_block()).sync();
    out[t] = s[t ^ 8]; // HERE
}

KERNEL(library_scratch)
{
    using Reduce = cub::BlockReduce<int, 128>;
    __shared__ Reduce::TempStorage scratch;
    const int t = threadIdx.x;
    const int first = Reduce(scratch).Sum(in[t]); // HERE
    SOUND(__syncthreads());
    out[t] = first + Reduce(scratch).Sum(in[128 + t]); // HERE
}

// All threads branch on one word, as they would on a flag.
KERNEL(broadcast)
{
    __shared__ int chosen;
    const int t = threadIdx.x;
    for (int k = 0; k < n; k++) {
        if (t == 0)
            chosen = in[k]; // HERE
        __syncthreads();
        if (chosen & 1) // HERE
            out[k * 128 + t] = in[t];
        SOUND(__syncthreads());
    }
}
