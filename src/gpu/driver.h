/* The Driver API, reached through the static cudart so that the program starts with no driver. */
#ifndef SP_GPU_DRIVER_H
#define SP_GPU_DRIVER_H

#include "target/target.h"

#include <cudaTypedefs.h>

/* Each function, with the release whose signature is wanted. */
#define SP_GPU_FUNCTIONS(X)                                                                        \
    X(GetErrorName, 6000)                                                                          \
    X(GetErrorString, 6000)                                                                        \
    X(DeviceGet, 2000)                                                                             \
    X(DeviceGetName, 2000)                                                                         \
    X(DeviceGetAttribute, 2000)                                                                    \
    X(DevicePrimaryCtxRetain, 7000)                                                                \
    X(DevicePrimaryCtxRelease, 11000)                                                              \
    X(CtxSetCurrent, 4000)                                                                         \
    X(ModuleLoadDataEx, 2010)                                                                      \
    X(ModuleUnload, 2000)                                                                          \
    X(ModuleGetFunction, 2000)                                                                     \
    X(FuncGetAttribute, 2020)                                                                      \
    X(FuncSetAttribute, 9000)                                                                      \
    X(MemAlloc, 3020)                                                                              \
    X(MemFree, 3020)                                                                               \
    X(MemcpyHtoD, 3020)                                                                            \
    X(MemcpyDtoH, 3020)                                                                            \
    X(EventCreate, 2000)                                                                           \
    X(EventDestroy, 4000)                                                                          \
    X(EventRecord, 2000)                                                                           \
    X(EventSynchronize, 2000)                                                                      \
    X(EventElapsedTime, 2000)                                                                      \
    X(LaunchKernelEx, 11060)                                                                       \
    X(OccupancyMaxActiveBlocksPerMultiprocessor, 6050)                                             \
    X(OccupancyMaxActiveClusters, 11070)                                                           \
    X(OccupancyMaxPotentialClusterSize, 11070)                                                     \
    X(TensorMapEncodeTiled, 12000)

typedef struct {
    sp_arena *arena;
    const char *error; /* why the last call that gave false failed */
    CUresult result;   /* of the last call through SP_CU() */
    int version;       /* the newest CUDA that the driver supports: 12040 for 12.4 */
    int ordinal;
    CUdevice device;
#define SP_DRIVER_FIELD(name, release) PFN_cu##name##_v##release name;
    SP_GPU_FUNCTIONS(SP_DRIVER_FIELD)
} sp_driver;

/* Starts the driver and picks a device, but makes no context. */
bool sp_driver_open(sp_arena *arena, int ordinal, sp_driver *driver);
/* The limits of that device. */
bool sp_driver_describe(sp_driver *driver, sp_target *target);

bool sp_driver_check(sp_driver *driver, const char *function, CUresult result);
/* Calls cu<name>, and is false with driver->error set if that fails. */
#define SP_CU(driver, name, ...) sp_driver_check(driver, "cu" #name, (driver)->name(__VA_ARGS__))

#endif
