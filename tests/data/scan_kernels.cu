// Kernels that differ in what a cubin records of them.
#ifndef WORDS
#define WORDS 1000
#endif

extern "C" __global__ void plain(int *p)
{
    __shared__ int words[WORDS];
    words[p[0]] = 1;
    __syncthreads();
    p[1] = words[p[2]];
}

__global__ void __launch_bounds__(384) bounded(float *p)
{
    extern __shared__ float dynamic[];
    dynamic[threadIdx.x] = p[threadIdx.x];
    asm volatile("bar.sync 5, 384;" ::: "memory");
    p[threadIdx.x] = dynamic[383 - threadIdx.x];
}

__global__ void with_stack(int *p)
{
    int own[100];
    own[p[0]] = p[1];
    own[p[2]] = p[3];
    p[0] = own[p[4]];
}

namespace {
__global__ void hidden(int *p)
{
    *p = 1;
}
} // namespace

void *hidden_kernel()
{
    return (void *)hidden;
}

namespace n {
template <typename T, int N> __global__ void tile(T *p, const int *at)
{
    __shared__ T items[N];
    items[at[0]] = p[0];
    __syncthreads();
    p[1] = items[at[1]];
}
template __global__ void tile<float, 1000>(float *, const int *);
template __global__ void tile<char, 33>(char *, const int *);
} // namespace n
