// Sorts, scans, reductions and tiles.
#include "habit.cuh"

// race
KERNEL(until_settled)
{
    __shared__ int label[256];
    int t = threadIdx.x, changed;
    label[t] = in[t] & 15;
    __syncthreads();
    do {
        int least = min(label[t], label[(t + 1) % 256]); // HERE
        SOUND(__syncthreads());
        changed = least != label[t];
        label[t] = least; // HERE
    } while (__syncthreads_or(changed));
    out[t] = label[t];
}

// race --threads 32x8
KERNEL(transpose)
{
    __shared__ float tile[32][33];
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < n && y + j < n)
            tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * n + x]; // HERE
    SOUND(__syncthreads());
    x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < n && y + j < n)
            out[(y + j) * n + x] = tile[threadIdx.x][threadIdx.y + j]; // HERE
}

// perhaps race
KERNEL(bitonic)
{
    __shared__ int s[256];
    int t = threadIdx.x;
    s[t] = in[t];
    __syncthreads();
    for (int k = 2; k <= 256; k *= 2)
        for (int j = k / 2; j > 0; j /= 2) {
            int other = t ^ j;
            if (other > t) {
                int a = s[t], b = s[other]; // HERE
                if ((t & k) == 0 ? a > b : a < b)
                    s[t] = b, s[other] = a; // HERE
            }
            if (!FAULT || j > 1)
                __syncthreads();
        }
    out[t] = s[t]; // HERE
}

// race
KERNEL(naive_scan)
{
    __shared__ float s[256];
    int t = threadIdx.x;
    s[t] = ((const float *)in)[t];
    for (int d = 1; d < blockDim.x; d *= 2) {
        __syncthreads();
        float left = t >= d ? s[t - d] : 0; // HERE
        SOUND(__syncthreads());
        s[t] += left; // HERE
    }
    out[t] = s[t];
}

// race --threads 128 --arg 2=256
KERNEL(two_sweeps)
{
    extern __shared__ int temp[];
    int t = threadIdx.x, offset = 1;
    temp[2 * t] = in[2 * t], temp[2 * t + 1] = in[2 * t + 1];
    for (int d = n >> 1; d > 0; d >>= 1, offset *= 2) {
        __syncthreads();
        if (t < d)
            temp[offset * (2 * t + 2) - 1] += temp[offset * (2 * t + 1) - 1];
    }
    if (t == 0)
        temp[n - 1] = 0;
    for (int d = 1; d < n; d *= 2) {
        offset >>= 1;
        if (!FAULT || d != 64)
            __syncthreads();
        if (t < d) {
            int a = offset * (2 * t + 1) - 1, b = a + offset, v = temp[a]; // HERE
            temp[a] = temp[b];                                             // HERE
            temp[b] += v;                                                  // HERE
        }
    }
    __syncthreads();
    out[2 * t] = temp[2 * t], out[2 * t + 1] = temp[2 * t + 1];
}

// race
KERNEL(grid_stride)
{
    __shared__ int s[256];
    int t = threadIdx.x;
    for (size_t base = blockIdx.x * 256; base < n; base += gridDim.x * 256) {
        s[t] = base + t < n ? in[base + t] : 0; // HERE
        __syncthreads();
        if (base + t < n)
            out[base + t] = s[t ^ 128]; // HERE
        SOUND(__syncthreads());
    }
}

// perhaps race
KERNEL(byte_histogram)
{
    __shared__ unsigned bins[256];
    int t = threadIdx.x;
    bins[t] = 0; // HERE
    SOUND(__syncthreads());
    for (int i = blockIdx.x * 256 + t; i < n; i += gridDim.x * 256)
        atomicAdd(&bins[((const unsigned char *)in)[i]], 1); // HERE
    __syncthreads();
    atomicAdd(&out[t], bins[t]);
}

// perhaps race
KERNEL(arg_max)
{
    __shared__ float best[256];
    __shared__ int where[256];
    int t = threadIdx.x;
    best[t] = ((const float *)in)[t], where[t] = t; // HERE
    __syncthreads();
    for (int d = 128; d; d /= 2) {
        if (t < d && best[t + d] > best[t])                 // HERE
            best[t] = best[t + d], where[t] = where[t + d]; // HERE
        SOUND(__syncthreads());
    }
    if (t == 0)
        out[0] = where[0];
}

// race --threads 16x16
extern "C" __global__ void tiled_matmul(const float *a, const float *b, float *c, int M, int N,
                                        int K)
{
    __shared__ float as[16][16], bs[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
    float sum = 0;
    for (int k = 0; k < (K + 15) / 16; k++) {
        as[y][x] = row < M && k * 16 + x < K ? a[row * K + k * 16 + x] : 0;   // HERE
        bs[y][x] = col < N && k * 16 + y < K ? b[(k * 16 + y) * N + col] : 0; // HERE
        __syncthreads();
        for (int i = 0; i < 16; i++)
            sum += as[y][i] * bs[i][x]; // HERE
        SOUND(__syncthreads());
    }
    if (row < M && col < N)
        c[row * N + col] = sum;
}

template <bool Max> __device__ float block_reduce(float v)
{
    __shared__ float part[32];
    for (int d = 16; d; d /= 2)
        v = Max ? fmaxf(v, __shfl_xor_sync(~0u, v, d)) : v + __shfl_xor_sync(~0u, v, d);
    SOUND(__syncthreads());
    if (threadIdx.x % 32 == 0)
        part[threadIdx.x / 32] = v; // HERE
    __syncthreads();
    v = threadIdx.x % 32 < blockDim.x / 32 ? part[threadIdx.x % 32] : 0; // HERE
    for (int d = 16; d; d /= 2)
        v = Max ? fmaxf(v, __shfl_xor_sync(~0u, v, d)) : v + __shfl_xor_sync(~0u, v, d);
    return v;
}

// race
extern "C" __global__ void layer_norm(const float *x, float *y, int columns, float epsilon)
{
    float sum = 0, squares = 0;
    x += blockIdx.x * columns;
    for (int i = threadIdx.x; i < columns; i += blockDim.x)
        sum += x[i];
    float mean = block_reduce<false>(sum) / columns; // HERE
    for (int i = threadIdx.x; i < columns; i += blockDim.x)
        squares += (x[i] - mean) * (x[i] - mean);
    float scale = rsqrtf(block_reduce<false>(squares) / columns + epsilon); // HERE
    for (int i = threadIdx.x; i < columns; i += blockDim.x)
        y[i] = (x[i] - mean) * scale;
}

// race
KERNEL(sparse_rows)
{
    __shared__ int s[256];
    int t = threadIdx.x, sum = 0;
    for (int i = in [blockIdx.x] + t; i < in[blockIdx.x + 1]; i += 256)
        sum += in[in[i]];
    s[t] = sum; // HERE
    SOUND(__syncthreads());
    out[t] = s[255 - t]; // HERE
}

// race
KERNEL(search_table)
{
    __shared__ int table[256];
    int t = threadIdx.x, low = 0, high = 256, key = out[t];
    table[t] = in[t]; // HERE
    SOUND(__syncthreads());
    while (low < high) {
        int middle = (low + high) / 2;
        if (table[middle] < key) // HERE
            low = middle + 1;
        else
            high = middle;
    }
    out[t] = low;
}

// race
KERNEL(tail_after_loop)
{
    __shared__ int s[256];
    int t = threadIdx.x, sum = 0, k = 0;
    for (; k + 256 <= n; k += 256) {
        __syncthreads();
        s[t] = in[k + t];
        __syncthreads();
        sum += s[255 - t]; // HERE
    }
    if (k < n) {
        SOUND(__syncthreads());
        s[t] = k + t < n ? in[k + t] : 0; // HERE
        __syncthreads();
        sum += s[t ^ 64];
    }
    out[t] = sum;
}
