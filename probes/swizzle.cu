/* Loads one swizzled tile with TMA, and sends back shared memory as it then is. It needs sm_90. */
#include "access.cuh"
#include "replica.cuh"

struct alignas(64) tensor_map {
    uint64_t opaque[16];
};

static __device__ void start_load(const tensor_map *map, uint32_t tile, uint32_t barrier)
{
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier),
                 "n"(4 * SP_TILE_WORDS)
                 : "memory");
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%3, %3}], [%2];" ::"r"(tile),
                 "l"(map), "r"(barrier), "r"(0)
                 : "memory");
}

static __device__ bool has_landed(uint32_t barrier)
{
    uint32_t done;
    asm volatile("{\n.reg .pred p;\n"
                 "mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0;\n"
                 "selp.u32 %0, 1, 0, p;\n}"
                 : "=r"(done)
                 : "r"(barrier)
                 : "memory");
    return done;
}

extern "C" __global__ void sp_probe(sp_swizzle_job *job, const __grid_constant__ tensor_map map)
{
    take_resources(job);
    uint32_t tile = arena_address() + job->offset;
    uint32_t barrier = arena_address() + SP_TILE_ARENA_BYTES - 8;
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier) : "memory");
        asm volatile("fence.proxy.async;" ::: "memory");
    }
    __syncthreads();
    if (threadIdx.x == 0)
        start_load(&map, tile, barrier);
    while (!has_landed(barrier)) {
    }
#pragma unroll 1
    for (uint32_t word = threadIdx.x; word < SP_TILE_WORDS; word += blockDim.x)
        job->loaded[word] = load_shared<4>(tile + 4 * word);
}
