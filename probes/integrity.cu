/* Writes and checks ranges of the arena, in order. */
#include "replica.cuh"

/* It depends on the offset too, so that two addresses of one cell would be noticed. */
static __device__ uint8_t byte_of(uint32_t pattern, uint32_t offset)
{
    return (uint8_t)(pattern ^ (offset * 0x9e3779b1u >> 24));
}

static __device__ void apply(sp_integrity_step *touch, uint32_t pass)
{
    volatile uint8_t *arena = arena_bytes();
    uint32_t pattern = touch->pattern >> 8 * pass, end = touch->offset + touch->bytes;
    bool is_check = touch->is_check;
#pragma unroll 1
    for (uint32_t at = touch->offset + threadIdx.x; at < end; at += blockDim.x) {
        if (!is_check) {
            arena[at] = byte_of(pattern, at);
        } else if (arena[at] != byte_of(pattern, at)) {
            atomicMin(&touch->first_wrong, at);
            break;
        }
    }
}

extern "C" __global__ void sp_probe(sp_integrity_job *job)
{
    take_resources(job);
    uint32_t done = 0;
    for (uint32_t pass = 0; pass < job->passes; pass++)
#pragma unroll 1
        for (uint32_t i = 0; i < job->count; i++, done++) {
            apply(&job->touches[i], pass);
            __syncthreads();
        }
    if (threadIdx.x == 0)
        job->touches_done = done;
}
