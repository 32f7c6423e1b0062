"""k_launch(), against a runtime that only prints what it is asked."""

from header_support import HOST_COMPILERS, STRICT, HeaderTest, buffer

RUNTIME = r"""
#include <cstdio>
#define CUDART_VERSION 13040
enum cudaError_t { cudaSuccess, cudaErrorInvalidValue, cudaErrorMisalignedAddress };
enum { cudaDevAttrMaxSharedMemoryPerBlockOptin, cudaFuncAttributeMaxDynamicSharedMemorySize,
       cudaFuncAttributeNonPortableClusterSizeAllowed, cudaFuncAttributeRequiredClusterWidth,
       cudaFuncAttributeRequiredClusterHeight, cudaFuncAttributeRequiredClusterDepth,
       cudaDevAttrOversizedSharedMemoryPerBlock, cudaFuncAttributeSharedMemoryMode,
       cudaSharedMemoryModeAllowOversizedSharedMemory };
struct dim3 { unsigned x, y, z;
              dim3(unsigned a, unsigned b = 1, unsigned c = 1) : x(a), y(b), z(c) {} };
typedef void *cudaStream_t;
struct cudaFuncAttributes {
    size_t sharedSizeBytes;
    int maxDynamicSharedSizeBytes;
    int requiredClusterWidth, requiredClusterHeight, requiredClusterDepth;
};

void one(long long, float) { puts("one"); }
void two(long long, float) { puts("two"); }
int current, raised[2][2];
int &raised_for(const void *entry) { return raised[current][entry == (const void *)two]; }
cudaError_t cudaGetDevice(int *device) { *device = current; return cudaSuccess; }
cudaError_t cudaDeviceGetAttribute(int *limit, int which, int) {
    *limit = which == cudaDevAttrOversizedSharedMemoryPerBlock ? 334848 : 100000;
    return cudaSuccess;
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *now, const void *entry) {
    now->maxDynamicSharedSizeBytes = raised_for(entry) ? raised_for(entry) : 49152;
    return cudaSuccess;
}
cudaError_t cudaFuncSetAttribute(const void *entry, int attribute, int value) {
    if (attribute == cudaFuncAttributeRequiredClusterWidth) printf("cluster=%d ", value);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize)
        raised_for(entry) = value, printf("opt-in ");
    if (attribute == cudaFuncAttributeSharedMemoryMode) raised_for(entry) = printf("oversized ");
    return cudaSuccess;
}
cudaError_t cudaLaunchKernel(const void *entry, dim3 grid, dim3 block, void **args, size_t bytes,
                             cudaStream_t) {
    if (bytes > 49152 && !raised_for(entry)) return cudaErrorInvalidValue;
    printf("<<<%u, %ux%ux%u, %zu>>>(%lld, %g) ", grid.x, block.x, block.y, block.z, bytes,
           *(long long *)args[0], (double)*(float *)args[1]);
    return cudaSuccess;
}
cudaError_t cudaLaunchCooperativeKernel(const void *entry, dim3 grid, dim3 block, void **args,
                                        size_t bytes, cudaStream_t stream) {
    printf("cooperative ");
    return cudaLaunchKernel(entry, grid, block, args, bytes, stream);
}
#include "k.h"
#define SHOW(...) printf("%d\n", __VA_ARGS__)
"""
LARGE = {"name": "k", "block": [32, 2], "params": {"N": 15000}, "buffers": [buffer("a", "N")]}


class Launcher(HeaderTest):
    def lines(self, layout, body):
        self.header(layout)
        self.write(f"{RUNTIME}int main() {{ {body} }}\n", "use.cpp")
        self.command(*HOST_COMPILERS[3], *STRICT, "-fsyntax-only", "use.cpp")
        self.command(*HOST_COMPILERS[2], *STRICT, "use.cpp", "-o", "use")
        return self.command("use").splitlines()

    def test_it_opts_in_once_for_each_kernel_and_device(self):
        steps = ["", "", "kernel = two;", "current = 1;", "current = 0;", "kernel = one;"]
        steps += ["raised[0][0] = 0; /* a reset */", ""]
        body = "auto kernel = one;" + "".join(
            f"{s} SHOW(k_launch(kernel, 3, 0, 7, 2));" for s in steps
        )
        launch = "<<<3, 32x2x1, 60000>>>(7, 2) 0"
        wanted = ["opt-in " * first + launch for first in (1, 0, 1, 1, 0, 0, 1, 0)]
        self.assertEqual(self.lines(LARGE, body), wanted)

    def test_run_time_sizes(self):
        layout = LARGE | {"block": [32, "N > 9 ? 2 : 1"], "runtime": ["N"]}
        sizes = [8, 4, 15000, -1, 30000, 10]
        body = "".join(f"SHOW(k_launch(one, k_layout_for({n}), 1, 0, 0, 0));" for n in sizes)
        wanted = ["<<<1, 32x1x1, 32>>>(0, 0) 0", "<<<1, 32x1x1, 16>>>(0, 0) 0"]
        wanted += ["opt-in <<<1, 32x2x1, 60000>>>(0, 0) 0", "1", "1"]
        self.assertEqual(self.lines(layout, body), [*wanted, "<<<1, 32x2x1, 40>>>(0, 0) 0"])

    def test_the_oversized_mode(self):
        layout = LARGE | {"runtime": ["N"], "targets": ["sm_107"]}
        layout["require"] = {"min_blocks_per_sm": 1}
        body = "".join(
            f"SHOW(k_launch(one, k_layout_for({n}), 1, 0, 0, 0));" for n in (83712, 83713)
        )
        wanted = ["oversized <<<1, 32x2x1, 334848>>>(0, 0) 0", "1"]
        self.assertEqual(self.lines(layout, body), wanted)

    def test_clusters_and_cooperative_launches(self):
        layout = LARGE | {"params": {"N": 2}, "template": ["N"], "block": [32, "N"]}
        layout |= {"cluster": ["N", 1], "cooperative": "N == 4"}
        body = "".join(f"SHOW(k_smem<{n}>::launch(one, 8, 0, 0, 0));" for n in (4, 2, 1))
        wanted = ["cluster=4 cooperative <<<8, 32x4x1, 16>>>(0, 0) 0"]
        wanted += ["cluster=2 <<<8, 32x2x1, 8>>>(0, 0) 0"]
        wanted += ["<<<8, 32x1x1, 4>>>(0, 0) 0"]
        self.assertEqual(self.lines(layout, body), wanted)

    def test_the_header_is_stale_once_the_launch_becomes_cooperative(self):
        self.header(LARGE)
        self.stale(LARGE | {"cooperative": True}, "'cooperative' has changed")
