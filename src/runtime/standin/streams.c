#include "runtime/standin/streams.h"

#include "runtime/standin/memory.h"

#include <stdlib.h>

/* cudaStreamLegacy and cudaStreamPerThread. */
enum { LEGACY = 1, PER_THREAD = 2 };
enum { NOT_CAPTURING, CAPTURING, CAPTURE_INVALIDATED };
enum { EVENT_WITHOUT_TIMING = 2, GREATEST_PRIORITY = -5 };

/* The streams that have joined a capture share it. Its nodes form one chain. */
typedef struct {
    sp_cuda_handle handle;
    sp_cuda_graph *graph; /* NULL once it has ended */
    sp_stream *origin;
    bool is_invalidated;
} capture;

struct sp_stream {
    sp_cuda_handle handle;
    unsigned flags;
    int priority;
    capture *capture;
};

typedef struct {
    sp_cuda_handle handle;
    unsigned flags;
    bool is_recorded;
    uint64_t time;
    capture *capture;
} event;

/* Calls that take the null stream for each thread's own are other names of the same functions, so
 * here it always is. NULL if the handle is no stream's. */
static sp_stream *stream_of(sp_stream *handle)
{
    static sp_stream legacy;
    static _Thread_local sp_stream own;
    if ((uintptr_t)handle <= PER_THREAD)
        return (uintptr_t)handle == LEGACY ? &legacy : &own;
    return sp_is(handle, SP_IS_STREAM) ? handle : NULL;
}

static capture *capture_of(sp_stream *handle)
{
    const sp_stream *stream = stream_of(handle);
    return stream && stream->capture && stream->capture->graph ? stream->capture : NULL;
}

bool sp_is_capturing(sp_stream *stream)
{
    return capture_of(stream) != NULL;
}

sp_cuda_status sp_submit(sp_stream *stream, const sp_stream_work *work)
{
    const capture *into = capture_of(stream);
    if (!into)
        return stream_of(stream) ? sp_do_work(work) : SP_CUDA_INVALID_HANDLE;
    if (into->is_invalidated)
        return SP_CUDA_CAPTURE_INVALIDATED;
    sp_node *node;
    const sp_cuda_status status = sp_add_node(&node, into->graph, work);
    return status || !node->index ? status : sp_add_edge(into->graph->nodes[node->index - 1], node);
}

static sp_cuda_status new_stream(sp_stream **stream, unsigned flags, int priority)
{
    if (!stream)
        return SP_CUDA_INVALID_VALUE;
    if (!(*stream = sp_new_handle(SP_IS_STREAM, sizeof **stream)))
        return SP_CUDA_OUT_OF_MEMORY;
    (*stream)->flags = flags;
    (*stream)->priority = priority > 0                   ? 0
                          : priority < GREATEST_PRIORITY ? GREATEST_PRIORITY
                                                         : priority;
    return SP_CUDA_OK;
}

static sp_cuda_status destroy(void *handle, sp_handle_kind kind)
{
    if ((uintptr_t)handle <= PER_THREAD || !sp_is(handle, kind))
        return SP_CUDA_INVALID_HANDLE;
    ((sp_cuda_handle *)handle)->kind = SP_DESTROYED;
    return SP_CUDA_OK;
}

static sp_cuda_status wait_for_stream(sp_stream *stream)
{
    capture *into = capture_of(stream);
    if (!into)
        return stream_of(stream) ? sp_synchronize() : SP_CUDA_INVALID_HANDLE;
    into->is_invalidated = true;
    return SP_CUDA_CAPTURE_UNSUPPORTED;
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
    if (!callback || !stream_of(stream) || capture_of(stream))
        return capture_of(stream) ? SP_CUDA_CAPTURE_UNSUPPORTED : SP_CUDA_INVALID_VALUE;
    callback(stream, (int)sp_finish_launches(), data);
    return SP_CUDA_OK;
}

#define OF_STREAM(status) (stream_of(stream) ? (status) : SP_CUDA_INVALID_HANDLE)

SP_CALL(cudaStreamCreate, (sp_stream * *stream), new_stream(stream, 0, 0))
SP_CALLS(cudaStreamCreateWithFlags, cuStreamCreate, (sp_stream * *stream, unsigned flags),
         new_stream(stream, flags, 0))
SP_CALLS(cudaStreamCreateWithPriority, cuStreamCreateWithPriority,
         (sp_stream * *stream, unsigned flags, int priority), new_stream(stream, flags, priority))
SP_CALLS(cudaStreamDestroy, cuStreamDestroy_v2, (sp_stream * stream), destroy(stream, SP_IS_STREAM))
SP_CALLS(cudaStreamSynchronize, cuStreamSynchronize, (sp_stream * stream), wait_for_stream(stream))
SP_CALLS(cudaStreamQuery, cuStreamQuery, (sp_stream * stream), wait_for_stream(stream))
SP_CALLS(cudaStreamGetFlags, cuStreamGetFlags, (sp_stream * stream, unsigned *flags),
         OF_STREAM(SP_GIVE(flags, stream_of(stream)->flags)))
SP_CALLS(cudaStreamGetPriority, cuStreamGetPriority, (sp_stream * stream, int *priority),
         OF_STREAM(SP_GIVE(priority, stream_of(stream)->priority)))
SP_CALLS(cudaStreamGetId, cuStreamGetId, (sp_stream * stream, uint64_t *id),
         OF_STREAM(SP_GIVE(id, (uintptr_t)stream_of(stream))))
SP_CALLS(cudaStreamGetDevice, cuStreamGetDevice, (sp_stream * stream, int *device),
         OF_STREAM(SP_GIVE(device, 0)))
SP_CALLS(cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange, (int *least, int *greatest),
         priority_range(least, greatest))
SP_CALLS(cudaStreamAddCallback, cuStreamAddCallback,
         (sp_stream * stream, stream_callback *callback, void *data),
         call_back(stream, callback, data))
SP_CALLS(cudaLaunchHostFunc, cuLaunchHostFunc,
         (sp_stream * stream, void (*function)(void *), void *data),
         function ? sp_submit(stream, &(sp_stream_work){SP_HOST_WORK, .host_function = function,
                                                        .data = data})
                  : SP_CUDA_INVALID_VALUE)
/* Hints, which change no result. */
SP_CALLS(cudaStreamSetAttribute, cuStreamSetAttribute, (sp_stream * stream), OF_STREAM(SP_CUDA_OK))
SP_CALLS(cudaStreamAttachMemAsync, cuStreamAttachMemAsync, (sp_stream * stream),
         OF_STREAM(SP_CUDA_OK))

static sp_cuda_status new_event(event **made, unsigned flags)
{
    if (!made)
        return SP_CUDA_INVALID_VALUE;
    if (!(*made = sp_new_handle(SP_IS_EVENT, sizeof **made)))
        return SP_CUDA_OUT_OF_MEMORY;
    (*made)->flags = flags;
    return SP_CUDA_OK;
}

static sp_cuda_status record(event *e, sp_stream *stream)
{
    if (!sp_is(e, SP_IS_EVENT) || !stream_of(stream))
        return SP_CUDA_INVALID_HANDLE;
    e->is_recorded = true;
    e->time = sp_work_done();
    e->capture = capture_of(stream);
    return SP_CUDA_OK;
}

static sp_cuda_status wait_for_event(sp_stream *stream, const event *e)
{
    if (!sp_is(e, SP_IS_EVENT) || !stream_of(stream))
        return SP_CUDA_INVALID_HANDLE;
    if (e->capture && e->capture->graph)
        stream_of(stream)->capture = e->capture;
    return SP_CUDA_OK;
}

/* Each launch or copy counts as a millisecond, so that a run repeats. */
static sp_cuda_status time_between(float *milliseconds, const event *start, const event *end)
{
    if (!sp_is(start, SP_IS_EVENT) || !sp_is(end, SP_IS_EVENT) || !start->is_recorded ||
        !end->is_recorded || (start->flags | end->flags) & EVENT_WITHOUT_TIMING)
        return SP_CUDA_INVALID_HANDLE;
    return SP_GIVE(milliseconds, (float)(int64_t)(end->time - start->time));
}

#define ONCE_REACHED(e) (sp_is(e, SP_IS_EVENT) ? sp_synchronize() : SP_CUDA_INVALID_HANDLE)
#define TIME_PARAMETERS (float *milliseconds, const event *start, const event *end)

SP_CALL(cudaEventCreate, (event * *e), new_event(e, 0))
SP_CALLS(cudaEventCreateWithFlags, cuEventCreate, (event * *e, unsigned flags), new_event(e, flags))
SP_CALLS(cudaEventDestroy, cuEventDestroy_v2, (event * e), destroy(e, SP_IS_EVENT))
SP_CALLS(cudaEventRecord, cuEventRecord, (event * e, sp_stream *stream), record(e, stream))
SP_CALLS(cudaEventRecordWithFlags, cuEventRecordWithFlags, (event * e, sp_stream *stream),
         record(e, stream))
SP_CALLS(cudaEventSynchronize, cuEventSynchronize, (event * e), ONCE_REACHED(e))
SP_CALLS(cudaEventQuery, cuEventQuery, (event * e), ONCE_REACHED(e))
SP_CALLS(cudaStreamWaitEvent, cuStreamWaitEvent, (sp_stream * stream, event *e),
         wait_for_event(stream, e))
SP_CALLS(cudaEventElapsedTime, cuEventElapsedTime, TIME_PARAMETERS,
         time_between(milliseconds, start, end))
SP_CALLS(cudaEventElapsedTime_v2, cuEventElapsedTime_v2, TIME_PARAMETERS,
         time_between(milliseconds, start, end))

static sp_cuda_status begin_capture(sp_stream *handle)
{
    sp_stream *stream = stream_of(handle);
    if (!stream || capture_of(handle))
        return stream ? SP_CUDA_ILLEGAL_STATE : SP_CUDA_INVALID_HANDLE;
    if ((uintptr_t)handle == LEGACY)
        return SP_CUDA_CAPTURE_UNSUPPORTED;
    if (!(stream->capture = sp_new_handle(SP_DESTROYED, sizeof(capture))))
        return SP_CUDA_OUT_OF_MEMORY;
    stream->capture->origin = stream;
    return sp_new_graph(&stream->capture->graph);
}

static sp_cuda_status end_capture(sp_stream *stream, sp_cuda_graph **graph)
{
    capture *ended = capture_of(stream);
    if (!ended || ended->origin != stream_of(stream))
        return ended ? SP_CUDA_CAPTURE_UNMATCHED : SP_CUDA_ILLEGAL_STATE;
    sp_cuda_graph *made = ended->graph;
    ended->graph = NULL;
    const sp_cuda_status status = SP_GIVE(graph, ended->is_invalidated ? NULL : made);
    if (!ended->is_invalidated)
        return status;
    sp_destroy_graph(made);
    return SP_CUDA_CAPTURE_INVALIDATED;
}

/* All but `state` may be NULL. */
typedef struct {
    int *state;
    uint64_t *id;
    sp_cuda_graph **graph;
    sp_node ***last_nodes;
    void **edges;
    size_t *count;
} capture_answers;

static sp_cuda_status describe_capture(sp_stream *stream, capture_answers to)
{
    const capture *into = capture_of(stream);
    const size_t nodes = into ? into->graph->node_count : 0;
    (void)SP_GIVE(to.id, (uintptr_t)into);
    (void)SP_GIVE(to.graph, into ? into->graph : NULL);
    (void)SP_GIVE(to.last_nodes, nodes ? &into->graph->nodes[nodes - 1] : NULL);
    (void)SP_GIVE(to.edges, NULL);
    (void)SP_GIVE(to.count, nodes > 0);
    const int state = !into                  ? NOT_CAPTURING
                      : into->is_invalidated ? CAPTURE_INVALIDATED
                                             : CAPTURING;
    return OF_STREAM(SP_GIVE(to.state, state));
}

static sp_cuda_status exchange_capture_mode(int *mode)
{
    static _Thread_local int own;
    const int before = own;
    own = mode ? *mode : own;
    return SP_GIVE(mode, before);
}

SP_CALLS(cudaStreamBeginCapture, cuStreamBeginCapture_v2, (sp_stream * stream),
         begin_capture(stream))
SP_CALLS(cudaStreamEndCapture, cuStreamEndCapture, (sp_stream * stream, sp_cuda_graph **graph),
         end_capture(stream, graph))
SP_CALLS(cudaStreamIsCapturing, cuStreamIsCapturing, (sp_stream * stream, int *state),
         describe_capture(stream, (capture_answers){.state = state}))
SP_CALLS(cudaStreamGetCaptureInfo_v2, cuStreamGetCaptureInfo_v2,
         (sp_stream * stream, int *state, uint64_t *id, sp_cuda_graph **graph, sp_node ***last,
          size_t *count),
         describe_capture(stream, (capture_answers){state, id, graph, last, NULL, count}))
SP_CALLS(cudaStreamGetCaptureInfo_v3, cuStreamGetCaptureInfo_v3,
         (sp_stream * stream, int *state, uint64_t *id, sp_cuda_graph **graph, sp_node ***last,
          void **edges, size_t *count),
         describe_capture(stream, (capture_answers){state, id, graph, last, edges, count}))
SP_CALLS(cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, (int *mode),
         exchange_capture_mode(mode))
