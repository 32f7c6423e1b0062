/* The calls about a kernel: its attributes, and its occupancy by smemplan's model. */
#include "runtime/standin/device.h"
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
        sp_cuda_status found = sp_enter(#name);                                                    \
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
                                 .constant_bytes = (size_t)facts->constant_bytes,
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
                                         (int)a.constant_bytes,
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
        if (f->facts.cluster[0])
            return SP_IF_VALID(value == f->cluster[attribute - CLUSTER_X], SP_CUDA_OK);
        return set_within(&f->cluster[attribute - CLUSTER_X], value, 0, INT32_MAX);
    case ALLOWS_LARGE_CLUSTERS:
        return set_within(&f->allows_large_clusters, value != 0, 0, 1);
    case SCHEDULING:
        return set_within(&f->scheduling, value, 0, 2);
    default:
        return SP_CUDA_INVALID_VALUE;
    }
}

/* What is set on a CUfunction holds, even if its CUkernel is given another value later. */
static sp_cuda_status set_on_function(sp_cuda_function *f, int attribute, int value)
{
    const sp_cuda_status status = set_attribute(f, attribute, value);
    f->set_on_function |= status ? 0 : 1U << attribute;
    return status;
}

static sp_cuda_status set_on_kernel(sp_cuda_function *f, int attribute, int value)
{
    sp_cuda_function unheeded = *f;
    const bool is_set =
        (unsigned)attribute < ATTRIBUTE_COUNT && f->set_on_function >> attribute & 1;
    return set_attribute(is_set ? &unheeded : f, attribute, value);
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
             (const void *kernel, int attribute, int value), set_on_function(f, attribute, value))
KERNEL_CALL(cudaKernelSetAttributeForDevice,
            (const void *kernel, int attribute, int value, int device),
            SP_ON_DEVICE(device, set_on_kernel(f, attribute, value)))
KERNEL_CALL(cuKernelSetAttribute, (int attribute, int value, const void *kernel, int device),
            SP_ON_DEVICE(device, set_on_kernel(f, attribute, value)))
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
#define SET_PREFERENCE set_within(&f->cache_preference, preference, 0, SP_LAST_CACHE_PREFERENCE)
KERNEL_CALLS(cudaFuncSetCacheConfig, cuFuncSetCacheConfig, (const void *kernel, int preference),
             SET_PREFERENCE)
KERNEL_CALL(cuKernelSetCacheConfig, (const void *kernel, int preference), SET_PREFERENCE)
/* Banks have had one size since Maxwell. */
KERNEL_CALLS(cudaFuncSetSharedMemConfig, cuFuncSetSharedMemConfig, (const void *kernel), SP_CUDA_OK)

static sp_cuda_status ask_occupancy(sp_question_kind kind, sp_cuda_launch launch,
                                    sp_occupancy_facts *facts)
{
    sp_exchange exchange = {0};
    const sp_cuda_status status = sp_ask((sp_question){.kind = kind, .launch = launch}, &exchange);
    *facts = status ? (sp_occupancy_facts){0} : *(const sp_occupancy_facts *)exchange.answer;
    return status;
}

static int blocks_per_sm(const sp_cuda_function *f, int threads, size_t bytes)
{
    const sp_cuda_config config = {{1, 1, 1}, {(unsigned)threads, 1, 1}, .dynamic_bytes = bytes};
    sp_occupancy_facts facts;
    ask_occupancy(SP_ASK_OCCUPANCY, sp_launch_of(f, &config), &facts);
    return facts.blocks_per_sm;
}

static sp_cuda_status tell_blocks(const sp_cuda_function *f, int *blocks, int threads, size_t bytes)
{
    return threads > 0 ? SP_GIVE(blocks, blocks_per_sm(f, threads, bytes)) : SP_CUDA_INVALID_VALUE;
}

/* CUDA's answer overlooks the bytes that the driver reserves in each block, and so must ours: the
 * program launches with it. */
static sp_cuda_status tell_available_bytes(const sp_cuda_function *f, size_t *bytes, int blocks,
                                           int threads)
{
    if (blocks < 1 || threads < 1 || blocks_per_sm(f, threads, 0) < blocks)
        return SP_CUDA_INVALID_VALUE;
    const size_t allowed = (size_t)f->allowed_dynamic_bytes;
    size_t fits = 0, too_many = allowed + 1;
    while (fits + 1 < too_many) {
        const size_t middle = (fits + too_many) / 2;
        *(blocks_per_sm(f, threads, middle) >= blocks ? &fits : &too_many) = middle;
    }
    fits += (size_t)sp_device()->shared_reserved;
    return SP_GIVE(bytes, fits < allowed ? fits : allowed);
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

static sp_cuda_status ask_clusters(const sp_cuda_function *f, const sp_cuda_config *config,
                                   sp_cuda_launch *launch, sp_occupancy_facts *facts)
{
    *launch = sp_launch_of(f, config);
    for (int d = 0; d < 3; d++)
        if (!launch->grid[d] || !launch->block[d])
            return SP_CUDA_INVALID_VALUE;
    const sp_cuda_status status = sp_take_attributes(launch, config);
    return status ? status : ask_occupancy(SP_ASK_CLUSTERS, *launch, facts);
}

static sp_cuda_status tell_clusters(const sp_cuda_function *f, int *clusters, sp_cuda_config config)
{
    sp_cuda_launch launch;
    sp_occupancy_facts facts;
    const sp_cuda_status status = ask_clusters(f, &config, &launch, &facts);
    return status ? status
                  : SP_GIVE(clusters, launch.cluster[0] || f->cluster[0] ? facts.clusters : 0);
}

/* Against the reference, CUDA heeds neither the kernel's own cluster nor its launch bounds. */
static sp_cuda_status tell_largest_cluster(const sp_cuda_function *f, int *size,
                                           sp_cuda_config config)
{
    sp_cuda_launch launch;
    sp_occupancy_facts facts;
    sp_cuda_status status = ask_clusters(f, &config, &launch, &facts);
    int blocks = sp_device()->largest_cluster;
    if (blocks > PORTABLE_CLUSTER && !f->allows_large_clusters)
        blocks = PORTABLE_CLUSTER;
    for (; !status && blocks; blocks--) {
        launch.cluster[0] = (uint32_t)blocks;
        launch.cluster[1] = launch.cluster[2] = 1;
        status = ask_occupancy(SP_ASK_OCCUPANCY, launch, &facts);
        if (facts.clusters)
            break;
    }
    return status ? status : SP_GIVE(size, blocks);
}

#define BLOCK_PARAMETERS int *blocks, const void *kernel, int threads, size_t bytes

KERNEL_CALLS(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
             cuOccupancyMaxActiveBlocksPerMultiprocessor, (BLOCK_PARAMETERS),
             tell_blocks(f, blocks, threads, bytes))
KERNEL_CALLS(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
             cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
             (BLOCK_PARAMETERS, unsigned flags),
             SP_IF_VALID(flags <= 1, tell_blocks(f, blocks, threads, bytes)))
KERNEL_CALLS(cudaOccupancyAvailableDynamicSMemPerBlock, cuOccupancyAvailableDynamicSMemPerBlock,
             (size_t * bytes, const void *kernel, int blocks, int threads),
             tell_available_bytes(f, bytes, blocks, threads))
KERNEL_CALLS(cuOccupancyMaxPotentialBlockSize, cuOccupancyMaxPotentialBlockSizeWithFlags,
             (int *grid, int *block, const void *kernel, bytes_for_block *bytes_for, size_t bytes,
              int limit),
             suggest_block(f, grid, block, bytes_for, bytes, limit))
KERNEL_CALL(cudaOccupancyMaxActiveClusters,
            (int *clusters, const void *kernel, const sp_cuda_config *config),
            SP_IF_VALID(config, tell_clusters(f, clusters, *config)))
KERNEL_CALL(cuOccupancyMaxActiveClusters,
            (int *clusters, const void *kernel, const sp_driver_launch_config *config),
            SP_IF_VALID(config, tell_clusters(f, clusters, sp_config_of_driver(config))))
KERNEL_CALL(cudaOccupancyMaxPotentialClusterSize,
            (int *size, const void *kernel, const sp_cuda_config *config),
            SP_IF_VALID(config, tell_largest_cluster(f, size, *config)))
KERNEL_CALL(cuOccupancyMaxPotentialClusterSize,
            (int *size, const void *kernel, const sp_driver_launch_config *config),
            SP_IF_VALID(config, tell_largest_cluster(f, size, sp_config_of_driver(config))))
