/* What the device says of itself: its attributes, and the struct cudaDeviceProp. */
#ifndef SP_RUNTIME_STANDIN_PROPERTIES_H
#define SP_RUNTIME_STANDIN_PROPERTIES_H

#include "runtime/standin/calls.h"

/* The members of cudaDeviceProp after its names, in order, each with the number of the attribute
 * that has its value. OLD members are those of CUDA 12 that 13 dropped. We have no textures or
 * surfaces, so their limits are 0. */
/* clang-format off */
#define SP_PROPERTIES(INT, SIZE, OLD, ZEROS)                                                       \
    SIZE(sharedMemPerBlock, 8) INT(regsPerBlock, 12) INT(warpSize, 10) SIZE(memPitch, 11)          \
    INT(maxThreadsPerBlock, 1) INT(maxThreadsDimX, 2) INT( maxThreadsDimY, 3)                      \
    INT(maxThreadsDimZ, 4) INT(maxGridSizeX, 5) INT(maxGridSizeY, 6) INT(maxGridSizeZ, 7)          \
    OLD(clockRate, 13) SIZE(totalConstMem, 9) INT(major, 75) INT( minor, 76)                       \
    SIZE(textureAlignment, 14) SIZE(texturePitchAlignment, 51) OLD(deviceOverlap, 15)              \
    INT(multiProcessorCount, 16) OLD(kernelExecTimeoutEnabled, 17) INT(integrated, 18)             \
    INT(canMapHostMemory, 19) OLD( computeMode, 20) OLD(maxTexture1DLinear, 69)                    \
    ZEROS(textures_and_surfaces, 39) SIZE(surfaceAlignment, 30) INT(concurrentKernels, 31)         \
    INT(ECCEnabled, 32) INT( pciBusID, 33) INT(pciDeviceID, 34) INT(pciDomainID, 50)               \
    INT(tccDriver, 35) INT(asyncEngineCount, 40) INT(unifiedAddressing, 41)                        \
    OLD(memoryClockRate, 36) INT(memoryBusWidth, 37) INT(l2CacheSize, 38)                          \
    INT( persistingL2CacheMaxSize, 108) INT(maxThreadsPerMultiProcessor, 39)                       \
    INT(streamPrioritiesSupported, 78) INT(globalL1CacheSupported, 79)                             \
    INT(localL1CacheSupported, 80) SIZE(sharedMemPerMultiprocessor, 81)                            \
    INT(regsPerMultiprocessor, 82) INT(managedMemory, 83) INT( isMultiGpuBoard, 84)                \
    INT(multiGpuBoardGroupID, 85) INT(hostNativeAtomicSupported, 86)                               \
    OLD(singleToDoublePrecisionPerfRatio, 87) INT( pageableMemoryAccess, 88)                       \
    INT(concurrentManagedAccess, 89) INT(computePreemptionSupported, 90)                           \
    INT(canUseHostPointerForRegisteredMem, 91) INT(cooperativeLaunch, 95)                          \
    OLD(cooperativeMultiDeviceLaunch, 96) SIZE(sharedMemPerBlockOptin, 97)                         \
    INT( pageableMemoryAccessUsesHostPageTables, 100) INT(directManagedMemAccessFromHost, 101)     \
    INT(maxBlocksPerMultiProcessor, 106) INT(accessPolicyMaxWindowSize, 109)                       \
    SIZE(reservedSharedMemPerBlock, 111) INT(hostRegisterSupported, 99)                            \
    INT(sparseCudaArraySupported, 112) INT(hostRegisterReadOnlySupported, 113)                     \
    INT(timelineSemaphoreInteropSupported, 114) INT(memoryPoolsSupported, 115)                     \
    ZEROS(sharing_with_others, 6) INT(clusterLaunch, 120) ZEROS(rest, 64)
/* clang-format on */

#define SP_INT_MEMBER(name, attribute) int name;
#define SP_SIZE_MEMBER(name, attribute) size_t name;
#define SP_NO_MEMBER(name, attribute)
#define SP_ZEROS_MEMBER(name, count) int name[count];
#define SP_PROPERTIES_STRUCT(OLD)                                                                  \
    struct {                                                                                       \
        char name[256], identifiers[28];                                                           \
        size_t totalGlobalMem;                                                                     \
        SP_PROPERTIES(SP_INT_MEMBER, SP_SIZE_MEMBER, OLD, SP_ZEROS_MEMBER)                         \
    }

typedef SP_PROPERTIES_STRUCT(SP_INT_MEMBER) sp_properties_12;
typedef SP_PROPERTIES_STRUCT(SP_NO_MEMBER) sp_properties_13;

#endif
