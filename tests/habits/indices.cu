// Indices, types and unwritten bytes.
#include "habit.cuh"

#include <cstdint>
#include <cstdio>

// unwritten-read
KERNEL(compact)
{
    __shared__ int kept[256], count;
    int t = threadIdx.x, keeps = t % 3 == 0;
    if (t == 0)
        count = 0;
    int total = __syncthreads_count(keeps);
    if (keeps)
        kept[atomicAdd(&count, 1)] = in[t];
    __syncthreads();
    if (t < total + FAULT)
        out[t] = kept[t]; // HERE
}

// out-of-bounds --threads 8x4x4
KERNEL(cube)
{
    __shared__ int c[4][4][8];
    int x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
    c[z][y][x] = in[(z * 4 + y) * 8 + x];
    __syncthreads();
    out[(z * 4 + y) * 8 + x] = FAULT ? c[x][y][z] : c[y][z][x]; // HERE
}

// unwritten-read --threads 100
KERNEL(partial_warp)
{
    __shared__ int sums[32];
    int t = threadIdx.x, v = in[t], warps = (blockDim.x + 31) / 32;
    unsigned mask = __ballot_sync(~0u, true);
    v = __popc(__ballot_sync(mask, v > 0));
    if (t % 32 == 0)
        sums[t / 32] = v;
    __syncthreads();
    if (t < 32) {
        v = FAULT || t < warps ? sums[t] : 0; // HERE
        for (int d = 16; d; d /= 2)
            v += __shfl_down_sync(~0u, v, d);
        if (t == 0)
            out[0] = v;
    }
}

struct Body {
    float x, y, z;
    char kind;
    double mass;
};

// unwritten-read
KERNEL(padded_structs)
{
    __shared__ Body bodies[256];
    int t = threadIdx.x;
    bodies[t].x = bodies[t].y = in[t];
    SOUND(bodies[t].z = 0);
    bodies[t].kind = t;
    bodies[t].mass = 2;
    __syncthreads();
    Body b = bodies[255 - t];                     // HERE
    out[t] = (b.x + b.y + b.z) * b.mass + b.kind; // HERE
}

// misaligned
KERNEL(vector_rows)
{
    __shared__ __align__(16) float rows[16][64 + (FAULT ? 1 : 4)];
    int t = threadIdx.x;
    *(float4 *)&rows[t / 16][t % 16 * 4] = ((const float4 *)in)[t]; // HERE
    __syncthreads();
    out[t] = rows[t % 16][t / 4];
}

// out-of-bounds
KERNEL(left_neighbour)
{
    __shared__ int before[256], s[256];
    int t = threadIdx.x;
    before[t] = s[t] = in[t];
    __syncthreads();
    out[t] = before[255 - t] + (FAULT || t > 0 ? s[t - 1] : 0); // HERE
}

// race,out-of-bounds --threads 16x16
KERNEL(row_overflow)
{
    __shared__ int t2[17][16 + !FAULT];
    int x = threadIdx.x, y = threadIdx.y;
    t2[y][x] = in[y * 16 + x]; // HERE
    if (x == 15)
        t2[y][x + 1] = in[999 + y]; // HERE
    __syncthreads();
    out[y * 16 + x] = t2[y][x] + t2[y][x + 1];
}

// race --dynamic 2048
KERNEL(two_externs)
{
    extern __shared__ int keys[];
    extern __shared__ float also[];
    __shared__ int fixed[256];
    float *values = FAULT ? also : (float *)(keys + 256);
    int t = threadIdx.x;
    fixed[t] = keys[t] = in[t]; // HERE
    values[255 - t] = t;        // HERE
    __syncthreads();
    out[t] = keys[t ^ 1] + values[t] + fixed[255 - t];
}

// race
KERNEL(in_a_union)
{
    __shared__ union {
        int loaded[256];
        short halves[512];
    } u;
    int t = threadIdx.x;
    u.loaded[t] = in[t];
    __syncthreads();
    int v = u.loaded[255 - t]; // HERE
    SOUND(__syncthreads());
    u.halves[t] = v; // HERE
    __syncthreads();
    out[t] = u.halves[t ^ 64];
}

__device__ __noinline__ int mirrored(int *s, int t)
{
    return s[255 - t]; // HERE
}
__device__ __noinline__ int shifted(int *s, int t)
{
    return s[FAULT ? t + 1 : (t + 1) % 256]; // HERE
}
__device__ int (*const readers[2])(int *, int) = {mirrored, shifted};

// out-of-bounds
KERNEL(by_pointer)
{
    __shared__ int s[256], after[256];
    int t = threadIdx.x;
    after[t] = s[t] = in[t];
    __syncthreads();
    out[t] = readers[t % 2](s, t) + after[255 - t]; // HERE
}

// race
KERNEL(by_switch)
{
    __shared__ int s[256];
    int t = threadIdx.x;
    switch (t / 32) {
    case 0:
        s[t] = in[t]; // HERE
        break;
    case 1:
        s[t] = in[t] * 3;
        break;
    case 2:
        s[t] = in[t + 5] / 3;
        break;
    case 3:
        s[t] = __popc(in[t]);
        break;
    case 4:
        s[t] = in[in[t] & 7];
        break;
    case 5:
        s[FAULT ? t - 160 : t] = __clz(in[t]); // HERE
        break;
    case 6:
        s[t] = in[t] ^ n;
        break;
    default:
        s[t] = 9;
    }
    __syncthreads();
    out[t] = s[(255 - t) % 160];
}

__device__ __noinline__ int subtree(const int *heap, int node)
{
    if (node >= 255 + FAULT)
        return 0;
    return heap[node] + 3 * subtree(heap, 2 * node + 1) + subtree(heap, 2 * node + 2); // HERE
}

// out-of-bounds
KERNEL(recursion)
{
    __shared__ int heap[255];
    int t = threadIdx.x;
    if (t < 255)
        heap[t] = in[t];
    __syncthreads();
    out[t] = subtree(heap, t); // HERE
}

// perhaps unwritten-read
KERNEL(halo)
{
    __shared__ int s[256 + 6];
    int t = threadIdx.x, g = blockIdx.x * 256 + t, sum = 0;
    s[t + 3] = g < n ? in[g] : 0;
    if (t < 3 - FAULT) {
        s[t] = g >= 3 ? in[g - 3] : 0;
        s[t + 259] = g + 256 < n ? in[g + 256] : 0;
    }
    __syncthreads();
    for (int d = -3; d <= 3; d++)
        sum += s[t + 3 + d]; // HERE
    if (g < n)
        out[g] = sum;
}

// race
KERNEL(bit_fields)
{
    __shared__ unsigned char flags[256];
    int t = threadIdx.x;
    flags[t] = 0;
    __syncthreads();
    flags[FAULT ? t / 8 : t] |= 1 << t % 8; // HERE
    __syncthreads();
    out[t] = ((unsigned *)flags)[t / 4];
}

// perhaps out-of-bounds
KERNEL(pointer_table)
{
    __shared__ int a[256], b[256];
    int t = threadIdx.x, *buffers[2] = {a, b};
    a[t] = in[t];
    for (int k = 0; k < n; k++) {
        __syncthreads();
        buffers[(k + 1) % 2][t] = buffers[k % 2][FAULT ? t + 1 : (t + 1) % 256] + 1; // HERE
    }
    out[t] = buffers[n & 1][t];
}

// unwritten-read
KERNEL(printed_garbage)
{
    __shared__ int s[256];
    int t = threadIdx.x;
    if (t || !FAULT)
        s[t] = t;
    __syncthreads();
    if (t == 5)
        printf("%d\n", s[t - 5]); // HERE
}

// unwritten-read
KERNEL(bins_not_cleared)
{
    __shared__ int bins[512];
    int t = threadIdx.x;
    for (int i = t; i < (FAULT ? 256 : 512); i += 256)
        bins[i] = 0;
    __syncthreads();
    atomicAdd(&bins[in[t] & 511], 1); // HERE
    __syncthreads();
    for (int i = t; i < 512; i += 256)
        out[i] = bins[i]; // HERE
}

// unwritten-read
KERNEL(times_zero)
{
    __shared__ float s[256];
    int t = threadIdx.x;
    if (t < 200)
        s[t] = in[t];
    else
        SOUND(s[t] = 0);
    __syncthreads();
    ((float *)out)[t] = s[255 - t] * (t >= 56 ? ((const float *)in)[t] : 0.f); // HERE
}

// unwritten-read
KERNEL(shuffled_and_dropped)
{
    __shared__ volatile int part[32];
    int t = threadIdx.x;
    if (t % 32 == 0)
        part[t / 32] = in[t];
    __syncthreads();
    if (t < 32) {
        int v = part[t]; // HERE
        for (int d = FAULT ? 8 : 4; d; d /= 2)
            v += __shfl_down_sync(~0u, v, d);
        if (t == 0)
            out[0] = v;
    }
}

// out-of-bounds --dynamic 1024
KERNEL(aligned_up)
{
    extern __shared__ char raw[];
    __shared__ int first;
    int *s = (int *)(((uintptr_t)raw + (FAULT ? 127 : 3)) & ~uintptr_t(FAULT ? 127 : 3));
    int t = threadIdx.x;
    if (t == 0)
        first = in[0];
    s[t] = in[t]; // HERE
    __syncthreads();
    out[t] = s[255 - t] + first; // HERE
}
