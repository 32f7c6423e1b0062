/* The replica for the user's kernel: it shows that a launch runs, where its arena lies, and how
 * many of its blocks an SM holds. */
#include "census.cuh"

static __device__ bool ends_keep_a_value(uint32_t bytes)
{
    if (bytes == 0)
        return true;
    volatile uint8_t *arena = arena_bytes();
    arena[0] = arena[bytes - 1] = 0xa5;
    return arena[0] == 0xa5 && arena[bytes - 1] == 0xa5;
}

static __device__ void report_addresses(sp_census_job *job)
{
    job->shared_base = arena_address();
    job->generic_base = (uint32_t)(uintptr_t)arena_bytes();
#pragma unroll 1
    for (uint32_t i = 0; i < job->address_count; i++)
        job->addresses[i] += arena_address();
}

extern "C" __global__ void sp_probe(sp_census_job *job)
{
    take_resources(job);
    if (thread_rank() == 0) {
        if (blockIdx.x == 0)
            report_addresses(job);
        stay_to_be_counted(job);
        if (ends_keep_a_value(job->bytes))
            atomicAdd(&job->blocks_done, 1);
    }
    __syncthreads();
}
