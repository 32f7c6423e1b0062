/* Counts the blocks that are resident together. Every block that starts before the count ends adds
 * itself and stays until then, so none can be counted that came in another's place. The first to
 * arrive ends the count once no more come. It measures that in its own turns, not by the clock,
 * which runs on while another process has the GPU. */
#pragma once

#include "replica.cuh"

enum { QUIET_TURNS = 100, TURN_CYCLES = 4000 };

__device__ inline void let_a_turn_pass()
{
    for (uint32_t start = clock(); (uint32_t)clock() - start < TURN_CYCLES;) {
    }
}

/* For one thread of a block; the others must wait for it. */
__device__ inline void stay_to_be_counted(sp_census_job *job)
{
    volatile uint32_t *ended = &job->ended, *counted = &job->counted;
    if (!job->count_blocks || *ended)
        return;
    uint32_t sm, sm_ids;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    asm volatile("mov.u32 %0, %%nsmid;" : "=r"(sm_ids));
    if (sm < SP_MAX_SM_IDS)
        atomicAdd(&job->counted_on[sm], 1);
    if (atomicAdd(&job->counted, 1) == 0) {
        job->sm_ids = sm_ids;
        for (uint32_t quiet = 0, seen = 0; quiet < QUIET_TURNS;) {
            let_a_turn_pass();
            uint32_t now = *counted;
            quiet = now == seen ? quiet + 1 : 0;
            seen = now;
        }
        *ended = 1;
    }
    while (!*ended)
        let_a_turn_pass();
}
