#include "runtime/standin/events.h"

#include "runtime/standin/memory.h"

enum { WITHOUT_TIMING = 2, BETWEEN_PROCESSES = 4, ALL_FLAGS = 7 };
enum { EXTERNAL = 1 }; /* a record or a wait that becomes a node */

static sp_cuda_status new_event(sp_cuda_event **made, unsigned flags)
{
    if (!made || flags > ALL_FLAGS || (flags & BETWEEN_PROCESSES && !(flags & WITHOUT_TIMING)))
        return SP_CUDA_INVALID_VALUE;
    if (!(*made = sp_new_handle(SP_IS_EVENT, sizeof **made)))
        return SP_CUDA_OUT_OF_MEMORY;
    (*made)->flags = flags;
    return SP_CUDA_OK;
}

static sp_cuda_status destroy(sp_cuda_event *event)
{
    event->handle.kind = SP_DESTROYED;
    return SP_CUDA_OK;
}

#define OF_EVENT(status) (sp_is(event, SP_IS_EVENT) ? (status) : SP_CUDA_INVALID_HANDLE)

sp_cuda_status sp_record_event(sp_cuda_event *event, sp_stream *stream)
{
    const sp_cuda_status status = OF_EVENT(sp_touch_stream(stream));
    if (status || !sp_capture_of(stream))
        return status ? status : sp_do_work(&(sp_stream_work){SP_RECORD_WORK, .event = event});
    event->capture = sp_capture_of(stream);
    event->last.count = 0;
    return sp_join_nodes(&event->last, sp_stream_of(stream)->last);
}

static sp_cuda_status make_wait(sp_stream *stream, const sp_cuda_event *event)
{
    const sp_cuda_status status = OF_EVENT(sp_touch_stream(stream));
    sp_capture *own = sp_capture_of(stream);
    if (status)
        return status;
    if (event->capture && event->capture->graph)
        return sp_join_capture(stream, event->capture, event->last);
    return sp_spoil_capture(own, event->capture              ? SP_CUDA_INVALID_VALUE
                                 : own && event->is_recorded ? SP_CUDA_STREAM_CAPTURE_ISOLATION
                                                             : SP_CUDA_OK);
}

static sp_cuda_status add_node(sp_work_kind kind, sp_cuda_event *event, sp_stream *stream,
                               unsigned flags)
{
    if (flags != EXTERNAL || !sp_capture_of(stream))
        return SP_IF_VALID(flags == EXTERNAL, SP_CUDA_ILLEGAL_STATE);
    return sp_submit(stream, &(sp_stream_work){kind, .event = event});
}

/* One that was last recorded in a capture stands for no work that was done. */
static sp_cuda_status look_at(const sp_cuda_event *event)
{
    if (!sp_is(event, SP_IS_EVENT) || !event->capture)
        return OF_EVENT(SP_CUDA_OK);
    return SP_IF_VALID(event->capture->graph,
                       sp_spoil_capture(event->capture, SP_CUDA_CAPTURED_EVENT));
}

static sp_cuda_status wait_for(const sp_cuda_event *event)
{
    sp_cuda_status status = look_at(event);
    status = status ? status : sp_bypass_streams();
    return status ? status : sp_synchronize();
}

/* Each launch or copy counts as a millisecond, so that a run repeats. */
static sp_cuda_status time_between(float *milliseconds, const sp_cuda_event *start,
                                   const sp_cuda_event *end)
{
    sp_cuda_status status = look_at(start);
    if ((status = status ? status : look_at(end)))
        return status;
    if (!start->is_recorded || !end->is_recorded || (start->flags | end->flags) & WITHOUT_TIMING)
        return SP_CUDA_INVALID_HANDLE;
    return SP_GIVE(milliseconds, (float)(int64_t)(end->time - start->time));
}

#define TIME_PARAMETERS (float *milliseconds, const sp_cuda_event *start, const sp_cuda_event *end)

SP_CALL(cudaEventCreate, (sp_cuda_event * *event), new_event(event, 0))
SP_CALLS(cudaEventCreateWithFlags, cuEventCreate, (sp_cuda_event * *event, unsigned flags),
         new_event(event, flags))
SP_CALLS(cudaEventDestroy, cuEventDestroy_v2, (sp_cuda_event * event), OF_EVENT(destroy(event)))
SP_STREAM_CALLS(cudaEventRecord, cuEventRecord, (sp_cuda_event * event, sp_stream *stream),
                sp_record_event(event, stream))
SP_STREAM_CALLS(cudaEventRecordWithFlags, cuEventRecordWithFlags,
                (sp_cuda_event * event, sp_stream *stream, unsigned flags),
                flags ? add_node(SP_RECORD_WORK, event, stream, flags)
                      : sp_record_event(event, stream))
SP_STREAM_CALLS(cudaStreamWaitEvent, cuStreamWaitEvent,
                (sp_stream * stream, sp_cuda_event *event, unsigned flags),
                flags ? add_node(SP_WAIT_WORK, event, stream, flags) : make_wait(stream, event))
SP_CALLS(cudaEventSynchronize, cuEventSynchronize, (sp_cuda_event * event), wait_for(event))
SP_CALLS(cudaEventQuery, cuEventQuery, (sp_cuda_event * event), wait_for(event))
SP_CALLS(cudaEventElapsedTime, cuEventElapsedTime, TIME_PARAMETERS,
         time_between(milliseconds, start, end))
SP_CALLS(cudaEventElapsedTime_v2, cuEventElapsedTime_v2, TIME_PARAMETERS,
         time_between(milliseconds, start, end))
