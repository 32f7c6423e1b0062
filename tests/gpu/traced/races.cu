// A sound and a faulty kernel for each kind of race, for sm_90a and with no layout. None can hang:
// every wait gives up. "// HERE" marks the lines of which a fault's finding must name one, and
// race_cases.py has the verdicts.
#include <cooperative_groups.h>
#include <cstdint>
#include <cstdio>
#include <cub/block/block_reduce.cuh>
#include <cuda/atomic>
#include <cuda_fp16.h>

#define KERNEL(name) template <bool FAULT> __global__ void name(const int *in, int *out, int n)
#define SOUND(...)                                                                                 \
    if (!FAULT)                                                                                    \
    __VA_ARGS__
#define PTX(code, ...) asm volatile(code ::__VA_ARGS__ : "memory")
#define AT(pointer) "r"(uint32_t(__cvta_generic_to_shared(pointer)))
#define PATIENTLY _Pragma("unroll 1") for (int tries = 0; tries < 20000; tries++)

namespace cg = cooperative_groups;

#include "races_async.cuh"
#include "races_flags.cuh"
#include "races_plain.cuh"

#define BOTH(name) name<false>, name<true>

// clang-format off
static void (*const kernels[])(const int *, int *, int) = {
    BOTH(transpose), BOTH(scan_in_place), BOTH(bytes_of_a_word), BOTH(unused_words),
    BOTH(one_value), BOTH(one_value_in_a_warp), BOTH(one_value_two_widths), BOTH(one_matrix),
    BOTH(one_source), BOTH(float_atomics), BOTH(wide_atomics), BOTH(own_compare_and_swap),
    BOTH(nothing_between), BOTH(shuffle_between), BOTH(shuffle_before), BOTH(vote_between),
    BOTH(mma_between), BOTH(tile_barrier), BOTH(library_scratch), BOTH(broadcast),
    BOTH(released_flag), BOTH(volatile_flag), BOTH(atomic_flag), BOTH(relaxed_counter), BOTH(lock),
    BOTH(global_flag), BOTH(last_block), BOTH(fence_is_no_barrier),
    BOTH(own_copy), BOTH(uncommitted_copy), BOTH(commit_elsewhere), BOTH(two_stores_pending),
    BOTH(unfenced_store), BOTH(published_by_copy), BOTH(warp_then_store), BOTH(too_few_arrivals),
    BOTH(peer_write)};
// clang-format on

int main()
{
    static int values[4096];
    for (int i = 0; i < 4096; i++)
        values[i] = i * 37 % 1009;
    int *in, *out;
    if (cudaMalloc(&in, sizeof values) || cudaMalloc(&out, sizeof values) ||
        cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice))
        return 1;
    for (auto &kernel : kernels) {
        cudaMemset(out, 0, sizeof values);
        kernel<<<2, 128>>>(in, out, 3);
        if (cudaGetLastError() || cudaDeviceSynchronize()) {
            fprintf(stderr, "kernel %d failed\n", int(&kernel - kernels));
            return 1;
        }
    }
}
