/* The calls that make streams, ask about them, and wait for them. */
#include "runtime/standin/memory.h"
#include "runtime/standin/streams.h"

enum { GREATEST_PRIORITY = -5 };

static sp_cuda_status new_stream(sp_stream **stream, unsigned flags, int priority)
{
    if (!stream || flags > SP_NON_BLOCKING)
        return SP_CUDA_INVALID_VALUE;
    if (!(*stream = sp_new_handle(SP_IS_STREAM, sizeof **stream)))
        return SP_CUDA_OUT_OF_MEMORY;
    (*stream)->flags = flags;
    (*stream)->priority = priority > 0                   ? 0
                          : priority < GREATEST_PRIORITY ? GREATEST_PRIORITY
                                                         : priority;
    return SP_CUDA_OK;
}

static sp_cuda_status destroy(sp_stream *handle)
{
    if (!handle || sp_stream_of(handle) != handle)
        return SP_CUDA_INVALID_HANDLE;
    handle->handle.kind = SP_DESTROYED;
    return SP_CUDA_OK;
}

/* For what no graph can hold. */
static sp_cuda_status touch_uncaptured(sp_stream *stream)
{
    sp_capture *capture = sp_capture_of(stream);
    return capture ? sp_spoil_capture(capture, SP_CUDA_STREAM_CAPTURE_UNSUPPORTED)
                   : sp_touch_stream(stream);
}

static sp_cuda_status wait_for_stream(sp_stream *stream)
{
    sp_cuda_status status = touch_uncaptured(stream);
    status = status ? status : sp_bypass_streams();
    return status ? status : sp_synchronize();
}

static sp_cuda_status priority_range(int *least, int *greatest)
{
    (void)SP_GIVE(least, 0);
    (void)SP_GIVE(greatest, GREATEST_PRIORITY);
    return SP_CUDA_OK;
}

typedef void stream_callback(sp_stream *stream, int status, void *data);

static sp_cuda_status call_back(sp_stream *stream, stream_callback *callback, void *data)
{
    const sp_cuda_status status = touch_uncaptured(stream);
    if (status)
        return status;
    sp_set_in_callback(true);
    callback(stream, (int)sp_finish_launches(), data);
    sp_set_in_callback(false);
    return SP_CUDA_OK;
}

#define OF_STREAM(status) (sp_stream_of(stream) ? (status) : SP_CUDA_INVALID_HANDLE)

SP_CALL(cudaStreamCreate, (sp_stream * *stream), new_stream(stream, 0, 0))
SP_CALLS(cudaStreamCreateWithFlags, cuStreamCreate, (sp_stream * *stream, unsigned flags),
         new_stream(stream, flags, 0))
SP_CALLS(cudaStreamCreateWithPriority, cuStreamCreateWithPriority,
         (sp_stream * *stream, unsigned flags, int priority), new_stream(stream, flags, priority))
SP_CALLS(cudaStreamDestroy, cuStreamDestroy_v2, (sp_stream * stream), destroy(stream))
SP_STREAM_CALLS(cudaStreamSynchronize, cuStreamSynchronize, (sp_stream * stream),
                wait_for_stream(stream))
SP_STREAM_CALLS(cudaStreamQuery, cuStreamQuery, (sp_stream * stream), wait_for_stream(stream))
SP_STREAM_CALLS(cudaStreamGetFlags, cuStreamGetFlags, (sp_stream * stream, unsigned *flags),
                OF_STREAM(SP_GIVE(flags, sp_stream_of(stream)->flags)))
SP_STREAM_CALLS(cudaStreamGetPriority, cuStreamGetPriority, (sp_stream * stream, int *priority),
                OF_STREAM(SP_GIVE(priority, sp_stream_of(stream)->priority)))
SP_STREAM_CALLS(cudaStreamGetId, cuStreamGetId, (sp_stream * stream, uint64_t *id),
                OF_STREAM(SP_GIVE(id, (uintptr_t)sp_stream_of(stream))))
SP_STREAM_CALLS(cudaStreamGetDevice, cuStreamGetDevice, (sp_stream * stream, int *device),
                OF_STREAM(SP_GIVE(device, 0)))
SP_CALLS(cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange, (int *least, int *greatest),
         priority_range(least, greatest))
SP_STREAM_CALLS(cudaStreamAddCallback, cuStreamAddCallback,
                (sp_stream * stream, stream_callback *callback, void *data, unsigned flags),
                SP_IF_VALID(callback && !flags, call_back(stream, callback, data)))
SP_STREAM_CALLS(cudaLaunchHostFunc, cuLaunchHostFunc,
                (sp_stream * stream, void (*function)(void *), void *data),
                SP_IF_VALID(function, sp_submit(stream, &(sp_stream_work){SP_HOST_WORK,
                                                                          .host_function = function,
                                                                          .data = data})))
/* Hints, which change no result. */
SP_STREAM_CALLS(cudaStreamSetAttribute, cuStreamSetAttribute, (sp_stream * stream),
                OF_STREAM(SP_CUDA_OK))
SP_STREAM_CALLS(cudaStreamCopyAttributes, cuStreamCopyAttributes, (sp_stream * stream),
                OF_STREAM(SP_CUDA_OK))
