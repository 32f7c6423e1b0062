// A right and a faulty kernel for each way of handing shared memory over, for sm_90a. None can
// hang. A comment "NAME: a" or "NAME: b" on or above a line marks what a fault's finding names.
//
//     handovers NAME...      NAME is a kernel, "NAME-fault", or "all"
#include "common.cuh"

#include "barriers.cuh"
#include "clusters.cuh"
#include "copies.cuh"

#include <cstdio>
#include <string>

#define BOTH(name)                                                                                 \
    {#name, name<false>},                                                                          \
    {                                                                                              \
#name "-fault", name < true>                                                               \
    }

static const struct {
    std::string name;
    void (*kernel)(Arguments);
} kernels[] = {
    BOTH(block_barrier),
    BOTH(counting_barrier),
    BOTH(named_barrier),
    BOTH(barrier_arrive),
    BOTH(warp_barrier),
    BOTH(half_warps),
    BOTH(early_exit),
    BOTH(loop),
    BOTH(atomics),
    BOTH(flag),
    BOTH(mbarrier_handover),
    BOTH(cuda_barrier),
    BOTH(matrices),
    BOTH(copy_groups),
    BOTH(copy_wait_all),
    BOTH(copy_arrive),
    BOTH(copy_arrive_noinc),
    BOTH(bulk_load),
    BOTH(producer_consumer),
    BOTH(bulk_store),
    BOTH(bulk_reduce),
    BOTH(tensor_load),
    BOTH(tensor_store),
    BOTH(wgmma),
    BOTH(remote_read),
    BOTH(remote_write),
    BOTH(remote_atomic),
    BOTH(remote_arrive),
    BOTH(async_store),
    BOTH(multicast),
    BOTH(block_to_block),
    BOTH(mbarrier_counts),
    BOTH(tiles),
    BOTH(global_flag),
    BOTH(memcpy_barrier),
    BOTH(memcpy_pipeline),
    BOTH(stale_parity),
    BOTH(mbarrier_too_few),
    BOTH(failed_test),
    BOTH(same_thread),
    BOTH(divergent_barrier),
    BOTH(shuffle),
    BOTH(counters),
    BOTH(generic_pointer),
    BOTH(copy_zeros),
    BOTH(group_copy),
    BOTH(block_pipeline),
};

static bool prepare(Arguments &with)
{
    static int values[4096];
    for (int i = 0; i < 4096; i++)
        values[i] = i * i % 1009;
    int *in = nullptr;
    void *encode = nullptr;
    if (cudaMalloc(&in, sizeof values) || cudaMalloc(&with.out, sizeof values) ||
        cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice) ||
        cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, 0))
        return false;
    with.in = in;
    with.trips = 3;
    const cuuint64_t size[] = {64, 64}, stride[] = {256};
    const cuuint32_t box[] = {32, 16}, step[] = {1, 1};
    return !((decltype(&cuTensorMapEncodeTiled))encode)(
        &with.tiles, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, in, size, stride, box, step,
        CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

int main(int argc, char **argv)
{
    Arguments with;
    if (!prepare(with))
        return 1;
    for (int i = 1; i < argc; i++)
        for (const auto &[name, kernel] : kernels) {
            if (name != argv[i] && std::string("all") != argv[i])
                continue;
            kernel<<<4, K_THREADS, K_LAUNCH_BYTES>>>(with);
            if (cudaGetLastError() || cudaDeviceSynchronize()) {
                fprintf(stderr, "%s failed\n", name.c_str());
                return 1;
            }
        }
}
