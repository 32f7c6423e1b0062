/* The replica as a cluster: each block reads the last byte of its neighbour's arena, and is
 * counted. It needs sm_90, and so a module of its own. */
#include "census.cuh"

static __device__ void cluster_barrier()
{
    __syncwarp();
    asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
}

static __device__ uint32_t byte_of_block(uint32_t rank, uint32_t offset)
{
    uint32_t address, value;
    asm volatile("mapa.shared::cluster.u32 %0, %1, %2;"
                 : "=r"(address)
                 : "r"(arena_address() + offset), "r"(rank));
    asm volatile("ld.shared::cluster.u8 %0, [%1];" : "=r"(value) : "r"(address) : "memory");
    return value;
}

extern "C" __global__ void sp_probe(sp_census_job *job)
{
    take_resources(job);
    uint32_t rank, size, bytes = job->bytes;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
    if (thread_rank() == 0 && bytes > 0)
        arena_bytes()[bytes - 1] = (uint8_t)(rank + 1);
    cluster_barrier();
    if (thread_rank() == 0) {
        uint32_t neighbour = rank + 1 == size ? 0 : rank + 1;
        if (bytes == 0 || byte_of_block(neighbour, bytes - 1) == neighbour + 1)
            atomicAdd(&job->blocks_done, 1);
        atomicMax(&job->cluster_size, size);
        stay_to_be_counted(job);
    }
    cluster_barrier();
}
