/* The driver's launches, which refuse what the real one does. */
#include "fake.h"

#include <string.h>

static float now;
static bool faulted;

static void read_attributes(const CUlaunchConfig *config, fake_run *run)
{
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const CUlaunchAttributeValue *value = &config->attrs[i].value;
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
            run->cooperative = value->cooperative;
            continue;
        }
        run->clustered = true;
        run->cluster_size =
            (int64_t)value->clusterDim.x * value->clusterDim.y * value->clusterDim.z;
    }
}

static CUresult prepare(const CUlaunchConfig *config, CUfunction function, fake_run *run)
{
    int64_t threads = (int64_t)config->blockDimX * config->blockDimY;
    if (threads > FAKE_BLOCK_THREADS || config->blockDimZ > FAKE_BLOCK_DEPTH ||
        threads * config->blockDimZ > FAKE_BLOCK_THREADS ||
        config->sharedMemBytes > (unsigned)function->max_dynamic_bytes)
        return CUDA_ERROR_INVALID_VALUE;
    int bytes = (int)config->sharedMemBytes;
    *run = (fake_run){.function = function,
                      .blocks = (int64_t)config->gridDimX * config->gridDimY * config->gridDimZ,
                      .threads = threads * config->blockDimZ,
                      .cluster_size = 1,
                      .arena_bytes = function->static_arena ? function->static_bytes : bytes};
    read_attributes(config, run);
    int largest = fake_device()->largest_cluster;
    if (run->cluster_size > largest || (run->cluster_size > 8 && !function->large_clusters))
        return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    if (function->local_bytes > fake_setting("local_memory", INT32_MAX))
        return CUDA_ERROR_OUT_OF_MEMORY;
    int blocks = fake_calculator_blocks(function, (int)run->threads, bytes);
    if (!blocks)
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    if (run->clustered) {
        fake_clusters clusters = fake_resident_clusters((int)run->cluster_size, blocks);
        run->resident_blocks = clusters.on_gpu * run->cluster_size;
        run->blocks_per_sm = clusters.blocks_on_fullest_sm;
    } else {
        run->resident_blocks = (int64_t)blocks * FAKE_SMS;
        run->blocks_per_sm = fake_hardware_blocks(function, (int)run->threads, bytes);
    }
    if (run->cooperative && fake_setting("no_cooperative", 0))
        return CUDA_ERROR_NOT_SUPPORTED;
    if (run->cooperative && run->blocks > run->resident_blocks + fake_setting("extra_resident", 0))
        return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
    return CUDA_SUCCESS;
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
    *blocks = fake_calculator_blocks(function, threads, (int)dynamic_bytes);
    return CUDA_SUCCESS;
}

CUresult fake_cuOccupancyMaxActiveClusters(int *clusters, CUfunction function,
                                           const CUlaunchConfig *config)
{
    FAKE_ENTER();
    fake_run run;
    CUresult result = prepare(config, function, &run);
    if (result == CUDA_SUCCESS)
        *clusters = (int)(run.resident_blocks / run.cluster_size);
    return result;
}

CUresult fake_cuOccupancyMaxPotentialClusterSize(int *size, CUfunction function,
                                                 const CUlaunchConfig *config)
{
    (void)config;
    FAKE_ENTER();
    *size = function->large_clusters ? fake_device()->largest_cluster : 8;
    return CUDA_SUCCESS;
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
