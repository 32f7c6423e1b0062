/* The calls about a kernel: its attributes, and its occupancy by smemplan's model. */
#include "runtime/standin/launches.h"

enum { WARP = 32, PORTABLE_CLUSTER = 8, MOST_PERCENT = 100 };

/* CUfunction_attribute. cudaFuncAttribute has the same numbers for those that can be set. */
enum {
    MAX_THREADS,
    STATIC_BYTES,
    CONSTANT_BYTES,
    LOCAL_BYTES,
    REGISTERS,
    PTX_ARCH,
    BINARY_ARCH,
    CACHES_ALL,
    ALLOWED_DYNAMIC_BYTES,
    CARVEOUT,
    NEEDS_CLUSTER,
    CLUSTER_X,
    CLUSTER_Y,
    CLUSTER_Z,
    ALLOWS_LARGE_CLUSTERS,
    SCHEDULING,
    ATTRIBUTE_COUNT
};

/* cudaFuncAttributes, as far as every version has it. */
typedef struct {
    size_t static_bytes, constant_bytes, local_bytes;
    int max_threads, registers, ptx_arch, binary_arch, caches_all;
    int allowed_dynamic_bytes, carveout, needs_cluster, cluster[3];
    int scheduling, allows_large_clusters;
} function_attributes;

/* A call on a kernel that has code for the device, which `result` knows as `f`. */
#define KERNEL_CALL(name, parameters, result)                                                      \
    SP_FUNCTION(int, name, parameters)                                                             \
    {                                                                                              \
        sp_cuda_function *f = NULL;                                                                \
        sp_cuda_status found = sp_enter();                                                         \
        found = found ? found : sp_find_cuda_function(kernel, &f);                                 \
        found = found ? found : (sp_cuda_status)f->facts.status;                                   \
        return sp_leave(#name, found ? found : (sp_cuda_status)(result));                          \
    }
#define KERNEL_CALLS(name, other, parameters, result)                                              \
    KERNEL_CALL(name, parameters, result) KERNEL_CALL(other, parameters, result)

static function_attributes attributes_of(const sp_cuda_function *f)
{
    const sp_kernel_facts *facts = &f->facts;
    return (function_attributes){.static_bytes = (size_t)facts->static_bytes,
                                 .local_bytes = (size_t)facts->local_bytes,
                                 .max_threads = facts->max_threads,
                                 .registers = facts->registers,
                                 .ptx_arch = facts->ptx_arch,
                                 .binary_arch = facts->binary_arch,
                                 .allowed_dynamic_bytes = f->allowed_dynamic_bytes,
                                 .carveout = f->carveout,
                                 .needs_cluster = facts->needs_cluster,
                                 .cluster = {f->cluster[0], f->cluster[1], f->cluster[2]},
                                 .scheduling = f->scheduling,
                                 .allows_large_clusters = f->allows_large_clusters};
}

static sp_cuda_status get_attribute(const sp_cuda_function *f, unsigned attribute, int *value)
{
    const function_attributes a = attributes_of(f);
    const int values[ATTRIBUTE_COUNT] = {a.max_threads,
                                         (int)a.static_bytes,
                                         0,
                                         (int)a.local_bytes,
                                         a.registers,
                                         a.ptx_arch,
                                         a.binary_arch,
                                         0,
                                         a.allowed_dynamic_bytes,
                                         a.carveout,
                                         a.needs_cluster,
                                         a.cluster[0],
                                         a.cluster[1],
                                         a.cluster[2],
                                         a.allows_large_clusters,
                                         a.scheduling};
    return attribute < ATTRIBUTE_COUNT ? SP_GIVE(value, values[attribute]) : SP_CUDA_INVALID_VALUE;
}

static sp_cuda_status set_within(int *attribute, int value, int least, int most)
{
    if (value < least || value > most)
        return SP_CUDA_INVALID_VALUE;
    *attribute = value;
    return SP_CUDA_OK;
}

static sp_cuda_status set_attribute(sp_cuda_function *f, int attribute, int value)
{
    switch (attribute) {
    case ALLOWED_DYNAMIC_BYTES:
        if (value > f->facts.most_dynamic_bytes)
            sp_ask((sp_question){SP_TELL_OPT_IN,
                                 .launch = {f->facts.kernel, .dynamic_bytes = (uint64_t)value}},
                   NULL);
        return set_within(&f->allowed_dynamic_bytes, value, 0, f->facts.most_dynamic_bytes);
    case CARVEOUT:
        return set_within(&f->carveout, value, -1, MOST_PERCENT);
    case CLUSTER_X:
    case CLUSTER_Y:
    case CLUSTER_Z:
        return set_within(&f->cluster[attribute - CLUSTER_X], value, 0, INT32_MAX);
    case ALLOWS_LARGE_CLUSTERS:
        return set_within(&f->allows_large_clusters, value != 0, 0, 1);
    case SCHEDULING:
        return set_within(&f->scheduling, value, 0, 2);
    default:
        return SP_CUDA_INVALID_VALUE;
    }
}

static sp_cuda_status tell_parameter(const sp_cuda_function *f, size_t index, size_t *offset,
                                     size_t *size)
{
    if (index >= f->facts.parameter_count)
        return SP_CUDA_INVALID_VALUE;
    (void)SP_GIVE(size, f->parameters[index].size);
    return SP_GIVE(offset, f->parameters[index].offset);
}

KERNEL_CALL(cudaFuncGetAttributes, (function_attributes * attributes, const void *kernel),
            SP_GIVE(attributes, attributes_of(f)))
KERNEL_CALLS(cuFuncGetAttribute, cuKernelGetAttribute,
             (int *value, unsigned attribute, const void *kernel),
             get_attribute(f, attribute, value))
KERNEL_CALLS(cudaFuncSetAttribute, cuFuncSetAttribute,
             (const void *kernel, int attribute, int value), set_attribute(f, attribute, value))
KERNEL_CALL(cudaKernelSetAttributeForDevice, (const void *kernel, int attribute, int value),
            set_attribute(f, attribute, value))
KERNEL_CALL(cuKernelSetAttribute, (int attribute, int value, const void *kernel),
            set_attribute(f, attribute, value))
KERNEL_CALLS(cudaFuncGetName, cuFuncGetName, (const char **name, const void *kernel),
             SP_GIVE(name, f->name))
KERNEL_CALL(cuKernelGetName, (const char **name, const void *kernel), SP_GIVE(name, f->name))
KERNEL_CALLS(cudaFuncGetParamInfo, cuFuncGetParamInfo,
             (const void *kernel, size_t index, size_t *offset, size_t *size),
             tell_parameter(f, index, offset, size))
KERNEL_CALL(cuKernelGetParamInfo, (const void *kernel, size_t index, size_t *offset, size_t *size),
            tell_parameter(f, index, offset, size))
KERNEL_CALL(cuFuncIsLoaded, (int *is_loaded, const void *kernel), SP_GIVE(is_loaded, 1))
KERNEL_CALL(cuFuncLoad, (const void *kernel), SP_CUDA_OK)
/* Hints, which change no result. */
KERNEL_CALLS(cudaFuncSetCacheConfig, cuFuncSetCacheConfig, (const void *kernel), SP_CUDA_OK)
KERNEL_CALL(cuKernelSetCacheConfig, (const void *kernel), SP_CUDA_OK)
KERNEL_CALLS(cudaFuncSetSharedMemConfig, cuFuncSetSharedMemConfig, (const void *kernel), SP_CUDA_OK)

static sp_occupancy_facts occupancy_of(sp_cuda_launch launch)
{
    sp_exchange exchange = {0};
    if (sp_ask((sp_question){.kind = SP_ASK_OCCUPANCY, .launch = launch}, &exchange))
        return (sp_occupancy_facts){0};
    return *(const sp_occupancy_facts *)exchange.answer;
}

static int blocks_per_sm(const sp_cuda_function *f, int threads, size_t bytes)
{
    const sp_cuda_config config = {{1, 1, 1}, {(unsigned)threads, 1, 1}, .dynamic_bytes = bytes};
    return occupancy_of(sp_launch_of(f, &config)).blocks_per_sm;
}

static sp_cuda_status tell_blocks(const sp_cuda_function *f, int *blocks, int threads, size_t bytes)
{
    return threads > 0 ? SP_GIVE(blocks, blocks_per_sm(f, threads, bytes)) : SP_CUDA_INVALID_VALUE;
}

static sp_cuda_status tell_available_bytes(const sp_cuda_function *f, size_t *bytes, int blocks,
                                           int threads)
{
    if (blocks < 1 || threads < 1 || blocks_per_sm(f, threads, 0) < blocks)
        return SP_CUDA_INVALID_VALUE;
    size_t fits = 0, too_many = (size_t)f->allowed_dynamic_bytes + 1;
    while (fits + 1 < too_many) {
        const size_t middle = (fits + too_many) / 2;
        *(blocks_per_sm(f, threads, middle) >= blocks ? &fits : &too_many) = middle;
    }
    return SP_GIVE(bytes, fits);
}

typedef size_t bytes_for_block(int threads);

/* The largest block of those that keep the most threads on an SM. */
static sp_cuda_status suggest_block(const sp_cuda_function *f, int *grid, int *block,
                                    bytes_for_block *bytes_for, size_t bytes, int limit)
{
    int best = 0, best_blocks = 0;
    limit = limit > 0 && limit < f->facts.max_threads ? limit : f->facts.max_threads;
    for (int threads = limit; threads > 0; threads = (threads - 1) / WARP * WARP) {
        const int blocks = blocks_per_sm(f, threads, bytes_for ? bytes_for(threads) : bytes);
        if (blocks * threads > best_blocks * best) {
            best = threads;
            best_blocks = blocks;
        }
    }
    return block ? (*block = best, SP_GIVE(grid, best_blocks * sp_device()->sm_count))
                 : SP_CUDA_INVALID_VALUE;
}

static sp_cuda_status tell_clusters(const sp_cuda_function *f, int *clusters, sp_cuda_config config)
{
    const sp_cuda_launch launch = sp_launch_of(f, &config);
    const uint64_t size = (uint64_t)launch.cluster[0] * launch.cluster[1] * launch.cluster[2];
    if (size > (uint64_t)sp_device()->largest_cluster ||
        (size > PORTABLE_CLUSTER && !f->allows_large_clusters))
        return SP_CUDA_INVALID_CLUSTER;
    return SP_GIVE(clusters, occupancy_of(launch).clusters);
}

static sp_cuda_status tell_largest_cluster(const sp_cuda_function *f, int *size,
                                           sp_cuda_config config)
{
    sp_cuda_launch launch = sp_launch_of(f, &config);
    if (f->cluster[0])
        return SP_GIVE(size, f->cluster[0] * f->cluster[1] * f->cluster[2]);
    const int largest = sp_device()->largest_cluster;
    launch.cluster[0] =
        (uint32_t)(largest > PORTABLE_CLUSTER && !f->allows_large_clusters ? PORTABLE_CLUSTER
                                                                           : largest);
    launch.cluster[1] = launch.cluster[2] = 1;
    while (launch.cluster[0] && !occupancy_of(launch).clusters)
        launch.cluster[0]--;
    return SP_GIVE(size, (int)launch.cluster[0]);
}

#define BLOCK_PARAMETERS (int *blocks, const void *kernel, int threads, size_t bytes)
#define WITH_CONFIG(result) (config ? (result) : SP_CUDA_INVALID_VALUE)

KERNEL_CALLS(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
             cuOccupancyMaxActiveBlocksPerMultiprocessor, BLOCK_PARAMETERS,
             tell_blocks(f, blocks, threads, bytes))
KERNEL_CALLS(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
             cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, BLOCK_PARAMETERS,
             tell_blocks(f, blocks, threads, bytes))
KERNEL_CALLS(cudaOccupancyAvailableDynamicSMemPerBlock, cuOccupancyAvailableDynamicSMemPerBlock,
             (size_t * bytes, const void *kernel, int blocks, int threads),
             tell_available_bytes(f, bytes, blocks, threads))
KERNEL_CALLS(cuOccupancyMaxPotentialBlockSize, cuOccupancyMaxPotentialBlockSizeWithFlags,
             (int *grid, int *block, const void *kernel, bytes_for_block *bytes_for, size_t bytes,
              int limit),
             suggest_block(f, grid, block, bytes_for, bytes, limit))
KERNEL_CALL(cudaOccupancyMaxActiveClusters,
            (int *clusters, const void *kernel, const sp_cuda_config *config),
            WITH_CONFIG(tell_clusters(f, clusters, *config)))
KERNEL_CALL(cuOccupancyMaxActiveClusters,
            (int *clusters, const void *kernel, const sp_driver_launch_config *config),
            WITH_CONFIG(tell_clusters(f, clusters, sp_config_of_driver(config))))
KERNEL_CALL(cudaOccupancyMaxPotentialClusterSize,
            (int *size, const void *kernel, const sp_cuda_config *config),
            WITH_CONFIG(tell_largest_cluster(f, size, *config)))
KERNEL_CALL(cuOccupancyMaxPotentialClusterSize,
            (int *size, const void *kernel, const sp_driver_launch_config *config),
            WITH_CONFIG(tell_largest_cluster(f, size, sp_config_of_driver(config))))
