/* The model against the toolkit's own calculator, on every architecture that the toolkit knows. */
#include "launches.h"

#include <cuda_occupancy.h>
#include <cuda_runtime_api.h>

enum { CASES_PER_ARCH = 100000 };

/* The calculator has its own block limits, granularities, carveouts, partitions and barriers. */
static cudaOccDeviceProp properties_of(const sp_target *target)
{
    return (cudaOccDeviceProp){
        .computeMajor = target->arch / 10,
        .computeMinor = target->arch % 10,
        .maxThreadsPerBlock = (int)target->max_threads_per_block,
        .maxThreadsPerMultiprocessor = (int)target->max_threads_per_sm,
        .regsPerBlock = (int)target->registers_per_block,
        .regsPerMultiprocessor = (int)target->registers_per_sm,
        .warpSize = SP_WARP_LANES,
        .sharedMemPerBlock = (size_t)target->shared_per_block,
        .sharedMemPerMultiprocessor = (size_t)target->shared_per_sm,
        .numSms = 1,
        .sharedMemPerBlockOptin = (size_t)target->shared_per_block_optin,
        .reservedSharedMemPerBlock = (size_t)target->reserved_shared_per_block,
    };
}

static cudaOccResult ask_calculator(const sp_target *target, const sp_launch *launch)
{
    cudaOccDeviceProp properties = properties_of(target);
    cudaOccFuncAttributes attributes = {
        .maxThreadsPerBlock = properties.maxThreadsPerBlock,
        .numRegs = (int)launch->registers,
        .sharedSizeBytes = (size_t)launch->static_bytes,
        .partitionedGCConfig = PARTITIONED_GC_OFF,
        .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
        .maxDynamicSharedSizeBytes = (size_t)launch->dynamic_bytes,
        .numBlockBarriers = (int)launch->barriers,
    };
    cudaOccDeviceState state = {CACHE_PREFER_NONE, (int)launch->carveout};
    cudaOccResult result = {0};
    CHECK(cudaOccMaxActiveBlocksPerMultiprocessor(
              &result, &properties, &attributes, &state, (int)launch->threads,
              (size_t)launch->dynamic_bytes) == CUDA_OCC_SUCCESS,
          LAUNCH_FORMAT, LAUNCH_VALUES(target, launch));
    return result;
}

/* From each resource's own figure: the calculator's flags are set before it counts barriers. */
static unsigned limiters_of(const cudaOccResult *result)
{
    const int allowed[] = {result->blockLimitSharedMem, result->blockLimitRegs,
                           result->blockLimitWarps, result->blockLimitBlocks,
                           result->blockLimitBarriers};
    unsigned limiters = 0;
    for (int i = 0; i < SP_COUNT(allowed); i++)
        if (allowed[i] == result->activeBlocksPerMultiprocessor)
            limiters |= 1U << i;
    return limiters;
}

static void compare(const sp_target *target, uint64_t *seed)
{
    unsigned seen = 0;
    int launched = 0;
    for (int i = 0; i < CASES_PER_ARCH; i++) {
        sp_launch launch = random_launch(seed, target);
        cudaOccResult theirs = ask_calculator(target, &launch);
        sp_residency ours = sp_residency_of(target, &launch);
        bool agrees = ours.calculator_blocks == theirs.activeBlocksPerMultiprocessor &&
                      ours.allocated_bytes == (int64_t)theirs.allocatedSharedMemPerBlock;
        if (target->arch == 90 && launch.carveout >= 0)
            agrees = agrees && ours.blocks >= ours.calculator_blocks;
        else
            agrees = agrees && ours.blocks == ours.calculator_blocks &&
                     ours.limiters == limiters_of(&theirs);
        CHECK(agrees, LAUNCH_FORMAT, LAUNCH_VALUES(target, &launch));
        seen |= ours.limiters;
        launched += ours.blocks > 0;
    }
    CHECK_EQUAL(seen, (1U << (target->arch >= 90 ? SP_LIMIT_BARRIERS + 1 : SP_LIMIT_BARRIERS)) - 1);
    CHECK(launched > CASES_PER_ARCH / 2, "%s: too few cases can launch", target->name);
}

static void run(sp_arena *arena)
{
    (void)arena;
    int newest = CUDART_VERSION >= 13000 ? 121 : 90, archs = 0;
    uint64_t seed = 1;
    sp_target target;
    for (int i = 0; sp_target_of_arch(sp_arch_at(i), &target) && target.arch <= newest; i++) {
        /* Before CUDA 13.5 the calculator gave sm_103 twice its barriers, and had no sm_107. */
        if (CUDART_VERSION < 13050 && target.arch == 107)
            continue;
        if (CUDART_VERSION < 13050 && target.arch == 103)
            target.barriers_per_sm *= 2;
        compare(&target, &seed);
        archs++;
    }
    CHECK(archs >= (newest == 90 ? 15 : 20), "only %d architectures", archs);
    printf("%d cases agree, over %d architectures\n", archs * CASES_PER_ARCH, archs);
}

CHECK_MAIN(run)
