// What the generated prepare functions do to real kernels. Prints name=value lines.
#include "clustered.h"
#include "fixed.h"
#include "sized.h"
#include "wide.h"

#include <cstdio>

__device__ unsigned seen;

// Beside an arena aligned to 1024, 17 static bytes take 1024.
__global__ void sized(sized_layout layout)
{
    __shared__ volatile char few[17];
    SIZED_SMEM_DECLARE(base);
    volatile char *bytes = sized_bytes(base, layout);
    few[threadIdx.x] = 3;
    bytes[layout.bytes_bytes - 1] = 4;
    seen = few[0] + bytes[layout.bytes_bytes - 1];
}

__global__ void fixed()
{
    FIXED_SMEM_DECLARE(base);
    volatile char *bytes = fixed_bytes(base);
    bytes[threadIdx.x + FIXED_SMEM_BYTES - 1] = 5;
    seen = bytes[FIXED_SMEM_BYTES - 1];
}

template <int COPY> __global__ void cluster_size()
{
#if __CUDA_ARCH__ >= 900
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(seen));
#endif
}

#ifdef CLUSTERS
__global__ void __cluster_dims__(2, 2, 1) same_cluster()
{
    seen = 1;
}

__global__ void __cluster_dims__(4, 1, 1) other_cluster()
{
}
#endif

static void show(const char *name, long long value)
{
    std::printf("%s=%lld\n", name, value);
}

// What the last kernel saw, or minus its error.
static long long outcome()
{
    unsigned value = 0;
    cudaError_t error = cudaGetLastError();
    if (error == cudaSuccess)
        error = cudaMemcpyFromSymbol(&value, seen, sizeof value);
    return error == cudaSuccess ? value : -(long long)error;
}

template <typename Kernel> static cudaFuncAttributes attributes(Kernel *kernel)
{
    cudaFuncAttributes now = {};
    cudaFuncGetAttributes(&now, kernel);
    return now;
}

int main()
{
    int limit = 0;
    cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
    sized_layout full = sized_layout_for(limit - 1024);
    sized<<<1, 1, full.bytes>>>(full);
    show("unprepared_fails", outcome() < 0);
    show("one_over", sized_prepare(sized, sized_layout_for(full.bytes + 1)));
    show("far_over", sized_prepare(sized, sized_layout_for((1LL << 32) + 16)));
    show("failed_layout", sized_prepare(sized, sized_layout_for(-1)));
    show("full", sized_prepare(sized, full));
    show("smaller", sized_prepare(sized, sized_layout_for(50000)));
    show("lowered_by", full.bytes - attributes(sized).maxDynamicSharedSizeBytes);
    show("carveout", attributes(sized).preferredShmemCarveout);
    sized<<<1, 1, full.bytes>>>(full);
    show("full_ran", outcome());

    show("fixed", fixed_prepare(fixed));
    show("fixed_bytes", (long long)attributes(fixed).sharedSizeBytes);
    show("fixed_carveout", attributes(fixed).preferredShmemCarveout);
    fixed<<<1, 1, FIXED_LAUNCH_BYTES>>>();
    show("fixed_ran", outcome());

#ifdef CLUSTERS
    show("cluster", clustered_prepare(cluster_size<0>));
    show("cluster_again", clustered_prepare(cluster_size<0>));
    cluster_size<0><<<dim3(4, 2), 1>>>();
    show("cluster_ran", outcome());
    show("wide", wide_prepare(cluster_size<1>));
    cluster_size<1><<<16, 1>>>();
    show("wide_ran", outcome());
    show("same_cluster", clustered_prepare(same_cluster));
    same_cluster<<<dim3(2, 2), 1>>>();
    show("same_cluster_ran", outcome());
    show("other_cluster_fails", clustered_prepare(other_cluster) != cudaSuccess);
#endif
}
