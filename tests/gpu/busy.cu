/* Keeps every SM and its shared memory busy, with long and short kernels, until it is killed. */
#include <stdio.h>

__global__ void churn(long long cycles)
{
    __shared__ volatile int words[8192];
    for (long long start = clock64(); clock64() - start < cycles;)
        words[threadIdx.x * 32] = threadIdx.x;
}

int main()
{
    for (long long round = 0;; round++) {
        churn<<<2048, 256>>>(10000LL << round % 10);
        if (cudaDeviceSynchronize() != cudaSuccess)
            return 1;
        if (round == 0) {
            puts("busy");
            fflush(stdout);
        }
    }
}
