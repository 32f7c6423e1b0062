/* Times loads from shared memory: every warp of the block repeats the same one. */
#include "access.cuh"
#include "replica.cuh"

template <int width> static __device__ uint32_t repeat_load(uint32_t address)
{
    uint32_t bits = 0;
#pragma unroll 16
    for (int i = 0; i < SP_BANK_LOADS; i++)
        bits |= load_shared<width>(address);
    return bits;
}

extern "C" __global__ void sp_probe(sp_banks_job *job)
{
    take_resources(job);
#pragma unroll 1
    for (uint32_t at = threadIdx.x, end = job->bytes; at < end; at += blockDim.x)
        store_shared<1>(arena_address() + at, 0);
    uint32_t lane = threadIdx.x % 32;
    for (uint32_t i = 0; i < job->count; i++) {
        sp_timed_load *load = &job->loads[i];
        uint32_t width = load->width, address = arena_address() + load->offsets[lane];
        bool active = lane < load->lanes;
        /* The first round is not recorded: it waits for the job's figures and the instructions. */
#pragma unroll 1
        for (int repeat = -1; repeat < SP_BANK_REPEATS; repeat++) {
            __syncthreads();
            uint32_t start = clock();
            __syncthreads();
            /* All zero, but the branch makes a warp wait for its last load. */
            if (active && SP_BY_WIDTH(width, repeat_load, address) != 0)
                job->sink = 1;
            __syncthreads();
            uint32_t cycles = (uint32_t)clock() - start;
            if (threadIdx.x == 0 && repeat >= 0)
                load->cycles[repeat] = cycles;
        }
    }
}
