/* What lets a probe take on the resources of the user's kernel. Before the driver compiles the PTX
 * built from these files, src/gpu/ptx.c rewrites three places in it: the declaration of sp_arena,
 * the comment sp_resources, and the size of sp_local. Each file has one kernel, named sp_probe. */
#pragma once

#include "verify/jobs.h"

extern __shared__ uint8_t sp_arena[];

/* The arena's address in shared memory, of which the compiler may assume nothing. */
__device__ inline uint32_t arena_address()
{
    uint32_t address;
    asm volatile("mov.u32 %0, %1;"
                 : "=r"(address)
                 : "r"((uint32_t)__cvta_generic_to_shared(sp_arena)));
    return address;
}

__device__ inline volatile uint8_t *arena_bytes()
{
    return static_cast<uint8_t *>(__cvta_shared_to_generic(arena_address()));
}

/* Code that uses the registers, barriers and static bytes. It is compiled, but never runs: no
 * launch passes a null job. */
__device__ inline void take_resources(const void *job)
{
    uint64_t address;
    asm volatile("mov.u64 %0, %1;" : "=l"(address) : "l"(job));
    if (address == 0)
        asm volatile(
            "{\n.reg .u64 sp_sink;\nmov.u64 sp_sink, %0;\n// sp_resources\n}" ::"l"(address)
            : "memory");
}

__device__ inline uint32_t thread_rank()
{
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__device__ inline uint32_t thread_count()
{
    return blockDim.x * blockDim.y * blockDim.z;
}
