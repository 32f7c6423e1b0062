/* Each thread updates random elements of its own array, in shared or in local memory. The values do
 * not matter, so nothing is cleared first. */
#include "access.cuh"
#include "replica.cuh"

static __device__ uint32_t next_index(uint32_t *state, uint32_t elements)
{
    *state = *state * 1664525u + 1013904223u;
    return __umulhi(*state, elements);
}

/* Interleaved as [element][thread], like a per_thread buffer. */
template <int width> static __device__ uint32_t use_shared(sp_scratch_job job, uint32_t state)
{
    uint32_t first = arena_address() + job.offset + thread_rank() * job.element_bytes;
    uint32_t stride = thread_count() * job.element_bytes, sum = 0;
#pragma unroll 1
    for (uint32_t trip = 0; trip < job.trips; trip++) {
        uint32_t address = first + next_index(&state, job.elements) * stride;
        sum += load_shared<width>(address);
        store_shared<width>(address, sum);
    }
    return sum;
}

template <int width>
static __device__ uint32_t use_local(sp_scratch_job job, uint32_t state, uint64_t first)
{
    uint32_t sum = 0;
#pragma unroll 1
    for (uint32_t trip = 0; trip < job.trips; trip++) {
        uint64_t address = first + next_index(&state, job.elements) * job.element_bytes;
        sum += load_local<width>(address);
        store_local<width>(address, sum);
    }
    return sum;
}

extern "C" __global__ void sp_probe(sp_scratch_job *job)
{
    uint64_t local;
    asm volatile(".local .align 16 .b8 sp_local[16];\nmov.u64 %0, sp_local;" : "=l"(local));
    take_resources(job);
    uint32_t rank = job->same_index ? thread_rank() / 32 : thread_rank();
    uint32_t state = (blockIdx.x * thread_count() + rank) * 0x9e3779b1u;
    state = (state ^ state >> 15) * 0x85ebca6bu;
    uint32_t sum = job->in_shared ? SP_BY_WIDTH(job->width, use_shared, *job, state)
                                  : SP_BY_WIDTH(job->width, use_local, *job, state, local);
    if (sum == state)
        job->sink = sum;
}
