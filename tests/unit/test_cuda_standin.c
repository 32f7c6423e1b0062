/* The stand-in declares CUDA's types itself. They must lie as this toolkit's do. */
#include "check.h"
#include "runtime/standin/copies.h"
#include "runtime/standin/launches.h"
#include "runtime/standin/properties.h"

#include <cuda.h>
#include <cuda_runtime_api.h>

#if CUDART_VERSION < 13000
typedef sp_properties_12 properties;
#else
typedef sp_properties_13 properties;
#endif

#define CHECK_PLACE(ours, member, theirs, their_member)                                            \
    CHECK_EQUAL(offsetof(ours, member), offsetof(theirs, their_member))

static void run(sp_arena *arena)
{
    (void)arena;
    CHECK_EQUAL(sizeof(properties), sizeof(struct cudaDeviceProp));
#define CHECK_PROPERTY(name) CHECK_PLACE(properties, name, struct cudaDeviceProp, name)
    CHECK_PROPERTY(totalGlobalMem);
    CHECK_PROPERTY(maxThreadsPerBlock);
    CHECK_PROPERTY(major);
    CHECK_PROPERTY(multiProcessorCount);
    CHECK_PROPERTY(canMapHostMemory);
    CHECK_PROPERTY(concurrentKernels);
    CHECK_PROPERTY(l2CacheSize);
    CHECK_PROPERTY(managedMemory);
    CHECK_PROPERTY(cooperativeLaunch);
    CHECK_PROPERTY(sharedMemPerBlockOptin);
    CHECK_PROPERTY(memoryPoolsSupported);
    CHECK_PROPERTY(clusterLaunch);

    CHECK_EQUAL(sizeof(sp_launch_attribute), sizeof(cudaLaunchAttribute));
    CHECK_EQUAL(sizeof(sp_launch_attribute), sizeof(CUlaunchAttribute));
    CHECK_PLACE(sp_launch_attribute, value, cudaLaunchAttribute, val);
    CHECK_PLACE(sp_cuda_config, attribute_count, cudaLaunchConfig_t, numAttrs);
    CHECK_PLACE(sp_driver_launch_config, attribute_count, CUlaunchConfig, numAttrs);
    CHECK_PLACE(sp_kernel_call, extra, struct cudaKernelNodeParams, extra);
    CHECK_PLACE(sp_kernel_call, extra, CUDA_KERNEL_NODE_PARAMS, extra);
    CHECK_PLACE(sp_copy_3d, to.memory.pitch, struct cudaMemcpy3DParms, dstPtr.pitch);
    CHECK_PLACE(sp_copy_3d, kind, struct cudaMemcpy3DParms, kind);
}

CHECK_MAIN(run)
