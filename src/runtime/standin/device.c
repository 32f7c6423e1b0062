/* The calls that choose a device and a context, set them up, and wait for them. There is one of
 * each. */
#include "runtime/standin/device.h"

#include "runtime/standin/memory.h"
#include "runtime/standin/modules.h"
#include "runtime/standin/streams.h"

enum { SCHEDULING_FLAGS = 7, MAPS_HOST = 8, ALL_FLAGS = 0xff, FLAGS_ARE_VALID = 1 };
/* cudaLimit */
enum { STACK, PRINTED, HEAP, SYNC_DEPTH, PENDING_LAUNCHES, L2_FETCH, PERSISTING_L2, LIMIT_COUNT };

typedef struct {
    unsigned flags;
    int cache_preference;
    size_t limits[LIMIT_COUNT]; /* they are kept for the program, and limit nothing */
} device_settings;

#define DEFAULTS                                                                                   \
    {                                                                                              \
        .limits = { 1024, 1 << 20, 8 << 20, 2, 2048, 64, 0 }                                       \
    }
static device_settings settings = DEFAULTS;

int sp_cache_preference(void)
{
    return settings.cache_preference;
}

void *sp_the_context(void)
{
    return &settings;
}

static bool has_limit(unsigned limit)
{
    enum { FIRST_ARCH_WITHOUT_SYNC = 90 };
    return limit < LIMIT_COUNT &&
           (limit != SYNC_DEPTH || sp_device()->arch < FIRST_ARCH_WITHOUT_SYNC);
}

static sp_cuda_status set_limit(unsigned limit, size_t value)
{
    static const size_t most[LIMIT_COUNT] = {[STACK] = 512 << 10, [L2_FETCH] = 128};
    if (!has_limit(limit))
        return SP_CUDA_UNSUPPORTED_LIMIT;
    return SP_IF_VALID(!most[limit] || value <= most[limit],
                       SP_KEEP(settings.limits[limit], value));
}

static sp_cuda_status set_flags(unsigned flags)
{
    const unsigned ways = flags & SCHEDULING_FLAGS;
    return SP_IF_VALID(flags <= ALL_FLAGS && !(ways & (ways - 1)), SP_KEEP(settings.flags, flags));
}

static sp_cuda_status tell_state(unsigned *flags, int *is_active)
{
    (void)SP_GIVE(flags, settings.flags);
    return SP_GIVE(is_active, 1);
}

static sp_cuda_status reset(void)
{
    settings = (device_settings)DEFAULTS;
    sp_reset_memory();
    sp_reset_modules();
    return SP_CUDA_OK;
}

static sp_cuda_status synchronize(void)
{
    const sp_cuda_status status = sp_touch_all_streams();
    return status ? status : sp_synchronize();
}

static sp_cuda_status push_context(const void *context)
{
    if (context != sp_the_context())
        return SP_CUDA_INVALID_CONTEXT;
    ++*sp_context_depth();
    return SP_CUDA_OK;
}

static sp_cuda_status pop_context(void **context)
{
    *sp_context_depth() -= *sp_context_depth() > 0;
    (void)SP_GIVE(context, sp_the_context());
    return SP_CUDA_OK;
}

static sp_cuda_status set_context(const void *context)
{
    pop_context(NULL);
    return context ? push_context(context) : SP_CUDA_OK;
}

#define THE_CONTEXT SP_GIVE(context, sp_the_context())

static sp_cuda_status create_context(void **context)
{
    return THE_CONTEXT ? SP_CUDA_INVALID_VALUE : push_context(*context);
}

static sp_cuda_status destroy_context(void)
{
    pop_context(NULL);
    return sp_synchronize();
}

static sp_cuda_status tell_contexts(void **context, void **green)
{
    (void)SP_GIVE(green, NULL);
    return THE_CONTEXT;
}

SP_CALL(cuInit, (unsigned flags), SP_IF_VALID(!flags, SP_CUDA_OK))
SP_CALLS(cudaGetDeviceCount, cuDeviceGetCount, (int *count), SP_GIVE(count, 1))
SP_CALLS(cudaGetDevice, cudaChooseDevice, (int *device), SP_GIVE(device, 0))
SP_CALLS(cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId, (int *device), SP_GIVE(device, 0))
SP_CALL(cuDeviceGet, (int *device, int ordinal), SP_ON_DEVICE(ordinal, SP_GIVE(device, 0)))
SP_CALL(cudaSetDevice, (int device), SP_ON_DEVICE(device, SP_CUDA_OK))
SP_CALL(cudaSetValidDevices, (const int *devices, int count),
        SP_ON_DEVICE(count > 1 || (devices && count == 1 && *devices), SP_CUDA_OK))
SP_CALL(cudaInitDevice, (int device, unsigned flags, unsigned options),
        SP_ON_DEVICE(device, options &FLAGS_ARE_VALID ? set_flags(flags) : SP_CUDA_OK))
SP_CALLS(cudaDeviceSynchronize, cudaThreadSynchronize, (void), synchronize())
SP_CALLS(cudaDeviceReset, cudaThreadExit, (void), reset())

SP_CALLS(cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer, (int *can, int device, int peer),
         SP_ON_DEVICE(device | peer, SP_GIVE(can, 0)))
SP_CALL(cudaDeviceEnablePeerAccess, (int peer), SP_ON_DEVICE(peer, SP_CUDA_PEER_ACCESS_UNSUPPORTED))
SP_CALL(cudaDeviceDisablePeerAccess, (int peer),
        SP_ON_DEVICE(peer, SP_CUDA_PEER_ACCESS_NOT_ENABLED))

SP_CALLS(cudaSetDeviceFlags, cuCtxSetFlags, (unsigned flags), set_flags(flags))
SP_CALL(cudaGetDeviceFlags, (unsigned *flags), SP_GIVE(flags, settings.flags | MAPS_HOST))
SP_CALL(cuCtxGetFlags, (unsigned *flags), SP_GIVE(flags, settings.flags))
SP_CALLS(cudaDeviceGetLimit, cuCtxGetLimit, (size_t * value, unsigned limit),
         has_limit(limit) ? SP_GIVE(value, settings.limits[limit]) : SP_CUDA_UNSUPPORTED_LIMIT)
SP_CALLS(cudaDeviceSetLimit, cuCtxSetLimit, (unsigned limit, size_t value), set_limit(limit, value))
SP_CALLS(cudaDeviceSetCacheConfig, cuCtxSetCacheConfig, (unsigned preference),
         SP_IF_VALID(preference <= SP_LAST_CACHE_PREFERENCE,
                     SP_KEEP(settings.cache_preference, (int)preference)))
SP_CALLS(cudaDeviceGetCacheConfig, cuCtxGetCacheConfig, (int *preference),
         SP_GIVE(preference, settings.cache_preference))

SP_CALL(cuDevicePrimaryCtxRetain, (void **context, int device), SP_ON_DEVICE(device, THE_CONTEXT))
SP_CALL(cuDevicePrimaryCtxRelease_v2, (int device), SP_ON_DEVICE(device, sp_synchronize()))
SP_CALL(cuDevicePrimaryCtxReset_v2, (int device), SP_ON_DEVICE(device, reset()))
SP_CALL(cuDevicePrimaryCtxSetFlags_v2, (int device, unsigned flags),
        SP_ON_DEVICE(device, set_flags(flags)))
SP_CALL(cuDevicePrimaryCtxGetState, (int device, unsigned *flags, int *is_active),
        SP_ON_DEVICE(device, tell_state(flags, is_active)))
SP_CALLS(cuCtxCreate_v2, cuCtxCreate_v3, (void **context), create_context(context))
SP_CALL(cuCtxCreate_v4, (void **context), create_context(context))
SP_CALL(cuCtxDestroy_v2, (void), destroy_context())
SP_CALL(cuCtxGetCurrent, (void **context),
        SP_GIVE(context, *sp_context_depth() ? sp_the_context() : NULL))
SP_CALL(cuCtxSetCurrent, (const void *context), set_context(context))
SP_CALL(cuCtxPushCurrent_v2, (const void *context), push_context(context))
SP_CALL(cuCtxPopCurrent_v2, (void **context), SP_IN_CONTEXT(pop_context(context)))
SP_CALL(cuCtxGetDevice, (int *device), SP_IN_CONTEXT(SP_GIVE(device, 0)))
SP_CALL(cuCtxGetDevice_v2, (int *device, const void *context),
        context ? SP_GIVE(device, 0) : SP_IN_CONTEXT(SP_GIVE(device, 0)))
SP_CALL(cuCtxSynchronize, (void), SP_IN_CONTEXT(synchronize()))
SP_CALL(cuCtxSynchronize_v2, (const void *context),
        context ? synchronize() : SP_IN_CONTEXT(synchronize()))
SP_CALL(cuCtxGetId, (SP_UNUSED void *context, uint64_t *id), SP_GIVE(id, 1))
SP_CALL(cuCtxGetApiVersion, (SP_UNUSED void *context, unsigned *version), SP_GIVE(version, 3020))
SP_STREAM_CALL(cuStreamGetCtx, (SP_UNUSED void *stream, void **context), THE_CONTEXT)
SP_STREAM_CALL(cuStreamGetCtx_v2, (SP_UNUSED void *stream, void **context, void **green),
               tell_contexts(context, green))

/* Hints and profiling, which change no result. */
SP_CALLS(cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig, (void), SP_CUDA_OK)
SP_CALLS(cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig, (int *banks),
         SP_GIVE(banks, 1 /* of four bytes */))
SP_CALLS(cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache, (void), SP_CUDA_OK)
SP_CALLS(cudaProfilerStart, cuProfilerStart, (void), SP_CUDA_OK)
SP_CALLS(cudaProfilerStop, cuProfilerStop, (void), SP_CUDA_OK)
