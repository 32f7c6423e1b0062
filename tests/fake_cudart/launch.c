/* The driver's launches, which refuse what the real one does. */
#include "fake.h"

#include <string.h>

static float now;
static bool faulted;

static sp_residency residency_of(CUfunction function, int64_t threads, int64_t dynamic_bytes)
{
    sp_target device = fake_device();
    device.arch_specific = true; /* the compiler has already applied the static limit */
    sp_launch launch = {threads,
                        function->registers,
                        function->barriers,
                        function->static_bytes,
                        dynamic_bytes,
                        function->carveout,
                        0,
                        0};
    return sp_residency_of(&device, &launch);
}

static CUresult prepare(const CUlaunchConfig *config, CUfunction function, fake_run *run)
{
    sp_target device = fake_device();
    int64_t threads = (int64_t)config->blockDimX * config->blockDimY;
    if (threads > device.max_threads_per_block || config->blockDimZ > device.max_block_dims[2] ||
        threads * config->blockDimZ > device.max_threads_per_block ||
        config->sharedMemBytes > (unsigned)function->max_dynamic_bytes)
        return CUDA_ERROR_INVALID_VALUE;
    *run = (fake_run){
        .function = function,
        .blocks = (int64_t)config->gridDimX * config->gridDimY * config->gridDimZ,
        .threads = threads * config->blockDimZ,
        .cluster_size = 1,
        .blocks_per_sm =
            residency_of(function, threads * config->blockDimZ, config->sharedMemBytes).blocks,
        .arena_bytes =
            function->static_arena ? function->static_bytes : (int)config->sharedMemBytes};
    if (config->numAttrs > 0) {
        const CUlaunchAttributeValue *value = &config->attrs->value;
        run->cluster_size =
            (int64_t)value->clusterDim.x * value->clusterDim.y * value->clusterDim.z;
        run->blocks_per_sm = fake_setting("clustered_blocks", (int)run->blocks_per_sm);
    }
    if (run->cluster_size >
        (function->large_clusters ? device.max_cluster_size : SP_PORTABLE_CLUSTER))
        return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    if (function->local_bytes > fake_setting("local_memory", INT32_MAX))
        return CUDA_ERROR_OUT_OF_MEMORY;
    return run->blocks_per_sm > 0 ? CUDA_SUCCESS : CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
}

CUresult fake_cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                               void **extra)
{
    (void)extra;
    FAKE_ENTER();
    fake_run run;
    CUresult result = prepare(config, function, &run);
    if (result != CUDA_SUCCESS)
        return result;
    if (function->kind == SP_KERNEL_SWIZZLE)
        run.swizzle = (int)((const CUtensorMap *)arguments[1])->opaque[0];
    void *job;
    memcpy((void *)&job, arguments[0], sizeof job);
    float milliseconds = fake_run_kernel(&run, job);
    faulted |= milliseconds < 0;
    now += milliseconds;
    return CUDA_SUCCESS;
}

CUresult fake_cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function,
                                                          int threads, size_t dynamic_bytes)
{
    FAKE_ENTER();
    *blocks = (int)residency_of(function, threads, (int64_t)dynamic_bytes).calculator_blocks;
    return CUDA_SUCCESS;
}

CUresult fake_cuOccupancyMaxActiveClusters(int *clusters, CUfunction function,
                                           const CUlaunchConfig *config)
{
    FAKE_ENTER();
    fake_run run;
    CUresult result = prepare(config, function, &run);
    if (result == CUDA_SUCCESS)
        *clusters = (int)(run.blocks_per_sm * fake_device().sm_count / run.cluster_size);
    return result;
}

CUresult fake_cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
                                     void *address, const cuuint64_t *shape,
                                     const cuuint64_t *strides, const cuuint32_t *box,
                                     const cuuint32_t *steps, CUtensorMapInterleave interleave,
                                     CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                     CUtensorMapFloatOOBfill fill)
{
    (void)type, (void)rank, (void)address, (void)shape, (void)strides, (void)steps;
    (void)interleave, (void)promotion, (void)fill;
    FAKE_ENTER();
    map->opaque[0] = 16U << swizzle;
    return (cuuint64_t)box[0] * 4 == map->opaque[0] ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult fake_cuEventRecord(CUevent event, CUstream stream)
{
    (void)stream;
    FAKE_ENTER();
    *(float *)event = now;
    return CUDA_SUCCESS;
}

CUresult fake_cuEventSynchronize(CUevent event)
{
    (void)event;
    FAKE_ENTER();
    return faulted ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

CUresult fake_cuEventElapsedTime(float *milliseconds, CUevent start, CUevent stop)
{
    FAKE_ENTER();
    *milliseconds = *(float *)stop - *(float *)start;
    return CUDA_SUCCESS;
}
