#include "runtime/standin/properties.h"

#include <stdio.h>

/* Both cudaDeviceAttr and CUdevice_attribute have these numbers, up to this one in CUDA 13.0. */
enum { LAST_ATTRIBUTE = 147, TENSOR_MAPS = 127 };
enum { FIRST_ARCH_TO_PERSIST = 80 };

static sp_properties_12 properties(void)
{
    const sp_device_facts *d = sp_device();
    return (sp_properties_12){
        .major = d->arch / 10,
        .minor = d->arch % 10,
        .multiProcessorCount = d->sm_count,
        .maxThreadsPerBlock = d->threads_per_block,
        .maxThreadsPerMultiProcessor = d->threads_per_sm,
        .maxBlocksPerMultiProcessor = d->blocks_per_sm,
        .maxThreadsDimX = d->block_dims[0],
        .maxThreadsDimY = d->block_dims[1],
        .maxThreadsDimZ = d->block_dims[2],
        .regsPerBlock = d->registers_per_block,
        .regsPerMultiprocessor = d->registers_per_sm,
        .sharedMemPerBlock = (size_t)d->shared_per_block,
        .sharedMemPerBlockOptin = (size_t)d->shared_with_opt_in,
        .sharedMemPerMultiprocessor = (size_t)d->shared_per_sm,
        .reservedSharedMemPerBlock = (size_t)d->shared_reserved,
        .clusterLaunch = d->largest_cluster > 1,
        /* What every GPU has. */
        .warpSize = 32,
        .maxGridSizeX = INT32_MAX,
        .maxGridSizeY = UINT16_MAX,
        .maxGridSizeZ = UINT16_MAX,
        .totalConstMem = 65536,
        .memPitch = INT32_MAX,
        .textureAlignment = 512,
        .texturePitchAlignment = 32,
        .surfaceAlignment = 512,
        .deviceOverlap = 1,
        .canMapHostMemory = 1,
        .concurrentKernels = 1,
        .unifiedAddressing = 1,
        .streamPrioritiesSupported = 1,
        .globalL1CacheSupported = 1,
        .localL1CacheSupported = 1,
        .managedMemory = 1,
        .concurrentManagedAccess = 1,
        .computePreemptionSupported = 1,
        .canUseHostPointerForRegisteredMem = 1,
        .cooperativeLaunch = 1,
        .hostRegisterSupported = 1,
        .memoryPoolsSupported = 1,
        .hostRegisterReadOnlySupported = 1,
        /* Our tables lack these. They are round numbers, for programs that divide by them. */
        .clockRate = 1000000,
        .memoryClockRate = 1000000,
        .memoryBusWidth = 1024,
        .l2CacheSize = 1 << 22,
        .persistingL2CacheMaxSize = d->arch >= FIRST_ARCH_TO_PERSIST ? 1 << 21 : 0,
        .accessPolicyMaxWindowSize = d->arch >= FIRST_ARCH_TO_PERSIST ? 1 << 27 : 0,
        .asyncEngineCount = 2,
        .singleToDoublePrecisionPerfRatio = 2,
    };
}

static sp_cuda_status tell_attribute(int *value, int attribute)
{
    const sp_properties_12 all = properties();
    int values[LAST_ATTRIBUTE + 1] = {[TENSOR_MAPS] = all.clusterLaunch};
#define BY_NUMBER(name, number) values[number] = (int)all.name;
    SP_PROPERTIES(BY_NUMBER, BY_NUMBER, BY_NUMBER, SP_NO_MEMBER)
    if (attribute > LAST_ATTRIBUTE)
        return sp_lack("an attribute of the device that is newer than CUDA 13.0");
    return attribute > 0 ? SP_GIVE(value, values[attribute]) : SP_CUDA_INVALID_VALUE;
}

#define COPY_MEMBER(name, number) to->name = all.name;
#define TELLING(function, type, OLD)                                                               \
    static sp_cuda_status function(type *to) /* NOLINT(bugprone-macro-parentheses) */              \
    {                                                                                              \
        const sp_properties_12 all = properties();                                                 \
        if (!to)                                                                                   \
            return SP_CUDA_INVALID_VALUE;                                                          \
        *to = (type){.totalGlobalMem = SP_DEVICE_MEMORY_BYTES};                                    \
        snprintf(to->name, sizeof to->name, "%s", sp_device()->name);                              \
        SP_PROPERTIES(COPY_MEMBER, COPY_MEMBER, OLD, SP_NO_MEMBER)                                 \
        return SP_CUDA_OK;                                                                         \
    }
TELLING(tell_12, sp_properties_12, COPY_MEMBER)
TELLING(tell_13, sp_properties_13, SP_NO_MEMBER)

static sp_cuda_status tell_text(char *to, int size, const char *text)
{
    return to && size > 0 && snprintf(to, (size_t)size, "%s", text) >= 0 ? SP_CUDA_OK
                                                                         : SP_CUDA_INVALID_VALUE;
}

static sp_cuda_status tell_capability(int *major, int *minor)
{
    (void)SP_GIVE(major, properties().major);
    return SP_GIVE(minor, properties().minor);
}

typedef struct {
    char bytes[16];
} uuid;

SP_CALL(cudaGetDeviceProperties_v2, (sp_properties_12 * to, int device),
        SP_ON_DEVICE(device, tell_12(to)))
SP_CALL(cudaGetDeviceProperties, (sp_properties_13 * to, int device),
        SP_ON_DEVICE(device, tell_13(to)))
SP_CALLS(cudaDeviceGetAttribute, cuDeviceGetAttribute, (int *value, int attribute, int device),
         SP_ON_DEVICE(device, tell_attribute(value, attribute)))
SP_CALL(cuDeviceGetName, (char *to, int size, int device),
        SP_ON_DEVICE(device, tell_text(to, size, sp_device()->name)))
SP_CALLS(cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId, (char *to, int size, int device),
         SP_ON_DEVICE(device, tell_text(to, size, "0000:00:00.0")))
SP_CALLS(cuDeviceGetUuid, cuDeviceGetUuid_v2, (uuid * to, int device),
         SP_ON_DEVICE(device, SP_GIVE(to, (uuid){{0}})))
SP_CALL(cuDeviceTotalMem_v2, (size_t * bytes, int device),
        SP_ON_DEVICE(device, SP_GIVE(bytes, SP_DEVICE_MEMORY_BYTES)))
SP_CALL(cuDeviceComputeCapability, (int *major, int *minor, int device),
        SP_ON_DEVICE(device, tell_capability(major, minor)))
