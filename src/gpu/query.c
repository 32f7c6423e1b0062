#include "base/arith.h"
#include "gpu/driver.h"
#include "gpu/gpu.h"

#include <string.h>

static bool read_attribute(sp_driver *driver, CUdevice_attribute attribute, int64_t *value)
{
    int narrow = 0;
    bool ok = SP_CU(driver, DeviceGetAttribute, &narrow, attribute, driver->device);
    *value = narrow;
    return ok;
}

static bool read_limits(sp_driver *driver, sp_target *target)
{
    const struct {
        CUdevice_attribute attribute;
        int64_t *value;
    } limits[] = {
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &target->sm_count},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &target->max_threads_per_block},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &target->max_threads_per_sm},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, &target->max_blocks_per_sm},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &target->max_block_dims[0]},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &target->max_block_dims[1]},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &target->max_block_dims[2]},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, &target->registers_per_sm},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, &target->registers_per_block},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, &target->shared_per_sm},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &target->shared_per_block},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &target->shared_per_block_optin},
        {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, &target->reserved_shared_per_block},
    };
    for (int i = 0; i < SP_COUNT(limits); i++)
        if (!read_attribute(driver, limits[i].attribute, limits[i].value))
            return false;
    return true;
}

static void start_from_table(int arch, sp_target *target)
{
    for (int earlier = arch; earlier > 0; earlier--)
        if (sp_target_of_arch(earlier, target))
            return;
    for (int later = arch; !sp_target_of_arch(later, target);)
        later++;
}

/* The driver does not list the carveouts, but the largest is all of an SM's shared memory. */
static void end_carveouts_at_capacity(sp_target *target)
{
    int64_t capacity = target->shared_per_sm / 1024;
    int kept = 0;
    while (kept < sp_min(target->carveout_count, SP_MAX_CARVEOUTS - 1) &&
           target->carveouts_kib[kept] < capacity)
        kept++;
    target->carveouts_kib[kept] = capacity;
    target->carveout_count = kept + 1;
}

bool sp_driver_describe(sp_driver *driver, sp_target *target)
{
    char name[256] = "";
    int64_t major, minor, clusters;
    if (!SP_CU(driver, DeviceGetName, name, (int)sizeof name - 1, driver->device) ||
        !read_attribute(driver, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major) ||
        !read_attribute(driver, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor) ||
        !read_attribute(driver, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, &clusters))
        return false;
    int arch = (int)(major * 10 + minor);
    start_from_table(arch, target);
    if (!read_limits(driver, target))
        return false;
    target->name = sp_substring(driver->arena, name, strlen(name));
    target->origin = SP_TARGET_NATIVE;
    target->ordinal = driver->ordinal;
    if (target->arch != arch)
        target->shared_per_block_oversized = target->exclusive_tensor_columns = 0;
    target->arch = arch;
    target->max_cluster_size = clusters ? sp_max(target->max_cluster_size, SP_PORTABLE_CLUSTER) : 1;
    end_carveouts_at_capacity(target);
    return true;
}

bool sp_gpu_query(sp_arena *arena, int ordinal, sp_target *target, const char **why)
{
    sp_driver driver;
    bool ok = sp_driver_open(arena, ordinal, &driver) && sp_driver_describe(&driver, target);
    *why = driver.error;
    return ok;
}
