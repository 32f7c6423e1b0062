/* The calls that choose a device and a context, and wait for them. There is one of each. */
#include "runtime/standin/memory.h"

static char the_context;
static unsigned device_flags;
/* By cudaLimit, with CUDA's defaults. They are kept for the program, and limit nothing. */
static size_t limits[] = {1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};

static sp_cuda_status get_limit(size_t *value, unsigned limit)
{
    return limit < sizeof limits / sizeof *limits ? SP_GIVE(value, limits[limit])
                                                  : SP_CUDA_UNSUPPORTED_LIMIT;
}

static sp_cuda_status set_limit(unsigned limit, size_t value)
{
    if (limit >= sizeof limits / sizeof *limits)
        return SP_CUDA_UNSUPPORTED_LIMIT;
    limits[limit] = value;
    return SP_CUDA_OK;
}

static sp_cuda_status set_flags(unsigned flags)
{
    device_flags = flags;
    return SP_CUDA_OK;
}

static sp_cuda_status tell_state(unsigned *flags, int *is_active)
{
    (void)SP_GIVE(flags, device_flags);
    return SP_GIVE(is_active, 1);
}

static sp_cuda_status pop_context(void **context)
{
    (void)SP_GIVE(context, &the_context);
    return SP_CUDA_OK;
}

#define THE_CONTEXT SP_GIVE(context, &the_context)

SP_CALL(cuInit, (void), SP_CUDA_OK)
SP_CALLS(cudaGetDeviceCount, cuDeviceGetCount, (int *count), SP_GIVE(count, 1))
SP_CALLS(cudaGetDevice, cudaChooseDevice, (int *device), SP_GIVE(device, 0))
SP_CALLS(cuCtxGetDevice, cuCtxGetDevice_v2, (int *device), SP_GIVE(device, 0))
SP_CALL(cuDeviceGet, (int *device, int ordinal), SP_ON_DEVICE(ordinal, SP_GIVE(device, 0)))
SP_CALLS(cudaSetDevice, cudaInitDevice, (int device), SP_ON_DEVICE(device, SP_CUDA_OK))
SP_CALLS(cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer, (int *can, int device, int peer),
         SP_ON_DEVICE(device | peer, SP_GIVE(can, 0)))
SP_CALLS(cudaSetDeviceFlags, cuCtxSetFlags, (unsigned flags), set_flags(flags))
SP_CALLS(cudaGetDeviceFlags, cuCtxGetFlags, (unsigned *flags), SP_GIVE(flags, device_flags))
SP_CALLS(cudaDeviceGetLimit, cuCtxGetLimit, (size_t * value, unsigned limit),
         get_limit(value, limit))
SP_CALLS(cudaDeviceSetLimit, cuCtxSetLimit, (unsigned limit, size_t value), set_limit(limit, value))
SP_CALLS(cudaDeviceSynchronize, cudaThreadSynchronize, (void), sp_synchronize())
SP_CALLS(cuCtxSynchronize, cuCtxSynchronize_v2, (void), sp_synchronize())

SP_CALL(cuDevicePrimaryCtxRetain, (void **context, int device), SP_ON_DEVICE(device, THE_CONTEXT))
SP_CALL(cuDevicePrimaryCtxRelease_v2, (int device), SP_ON_DEVICE(device, sp_synchronize()))
SP_CALL(cuDevicePrimaryCtxSetFlags_v2, (int device, unsigned flags),
        SP_ON_DEVICE(device, set_flags(flags)))
SP_CALL(cuDevicePrimaryCtxGetState, (int device, unsigned *flags, int *is_active),
        SP_ON_DEVICE(device, tell_state(flags, is_active)))
SP_CALLS(cuCtxCreate_v2, cuCtxCreate_v3, (void **context), THE_CONTEXT)
SP_CALLS(cuCtxCreate_v4, cuCtxGetCurrent, (void **context), THE_CONTEXT)
SP_CALL(cuStreamGetCtx, (SP_UNUSED void *stream, void **context), THE_CONTEXT)
SP_CALL(cuCtxDestroy_v2, (void), sp_synchronize())
SP_CALLS(cuCtxSetCurrent, cuCtxPushCurrent_v2, (const void *context),
         !context || context == &the_context ? SP_CUDA_OK : SP_CUDA_INVALID_CONTEXT)
SP_CALL(cuCtxPopCurrent_v2, (void **context), pop_context(context))
SP_CALL(cuCtxGetId, (SP_UNUSED void *context, uint64_t *id), SP_GIVE(id, 1))
SP_CALL(cuCtxGetApiVersion, (SP_UNUSED void *context, unsigned *version), SP_GIVE(version, 3020))

/* Hints and profiling, which change no result. */
SP_CALLS(cudaDeviceSetCacheConfig, cuCtxSetCacheConfig, (void), SP_CUDA_OK)
SP_CALLS(cudaDeviceGetCacheConfig, cuCtxGetCacheConfig, (int *preference), SP_GIVE(preference, 0))
SP_CALLS(cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig, (void), SP_CUDA_OK)
SP_CALLS(cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig, (int *banks),
         SP_GIVE(banks, 1 /* of four bytes */))
SP_CALLS(cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache, (void), SP_CUDA_OK)
SP_CALLS(cudaProfilerStart, cuProfilerStart, (void), SP_CUDA_OK)
SP_CALLS(cudaProfilerStop, cuProfilerStop, (void), SP_CUDA_OK)
