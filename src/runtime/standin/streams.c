#include "runtime/standin/streams.h"

#include <stdlib.h>

/* cudaStreamLegacy and cudaStreamPerThread. */
enum { LEGACY = 1, PER_THREAD = 2 };

static sp_stream legacy;
static sp_capture *captures;
/* Its address also tells one thread from another. */
static _Thread_local sp_capture_mode own_mode;

sp_stream *sp_stream_of(sp_stream *handle)
{
    static _Thread_local sp_stream own;
    if ((uintptr_t)handle > PER_THREAD)
        return sp_is(handle, SP_IS_STREAM) ? handle : NULL;
    return (handle ? (uintptr_t)handle == PER_THREAD : sp_is_per_thread_call()) ? &own : &legacy;
}

sp_capture *sp_capture_of(sp_stream *handle)
{
    const sp_stream *stream = sp_stream_of(handle);
    return stream && stream->capture && stream->capture->graph ? stream->capture : NULL;
}

sp_cuda_status sp_spoil_capture(sp_capture *capture, sp_cuda_status status)
{
    if (capture && !capture->spoiled_by)
        capture->spoiled_by = status;
    return status;
}

static bool blocks_legacy(const sp_capture *capture)
{
    return capture->blocks_legacy;
}

static bool forbids_bypassing(const sp_capture *capture)
{
    if (capture->thread == &own_mode)
        return own_mode != SP_RELAXED_MODE && capture->mode != SP_RELAXED_MODE;
    return own_mode == SP_GLOBAL_MODE && capture->mode == SP_GLOBAL_MODE;
}

/* `minds` is NULL for all. */
static sp_cuda_status spoil_captures(bool (*minds)(const sp_capture *), sp_cuda_status error)
{
    sp_cuda_status status = SP_CUDA_OK;
    for (sp_capture *capture = captures; capture; capture = capture->next)
        if (!minds || minds(capture))
            status = sp_spoil_capture(capture, error);
    return status;
}

sp_cuda_status sp_touch_stream(sp_stream *handle)
{
    const sp_capture *capture = sp_capture_of(handle);
    if (!sp_stream_of(handle))
        return SP_CUDA_INVALID_HANDLE;
    if ((uintptr_t)handle <= PER_THREAD && !*sp_context_depth())
        return SP_CUDA_INVALID_CONTEXT;
    if (sp_stream_of(handle) == &legacy)
        return spoil_captures(blocks_legacy, SP_CUDA_STREAM_CAPTURE_IMPLICIT);
    return capture && capture->spoiled_by ? SP_CUDA_STREAM_CAPTURE_INVALIDATED : SP_CUDA_OK;
}

sp_cuda_status sp_bypass_streams(void)
{
    return spoil_captures(forbids_bypassing, SP_CUDA_STREAM_CAPTURE_UNSUPPORTED);
}

sp_cuda_status sp_touch_all_streams(void)
{
    return spoil_captures(NULL, SP_CUDA_STREAM_CAPTURE_UNSUPPORTED);
}

static sp_cuda_status capture_work(sp_stream *stream, const sp_stream_work *work)
{
    sp_node *node;
    if (sp_is_empty_work(work))
        return SP_CUDA_OK;
    sp_cuda_status status = sp_check_work(work);
    status = status ? status : sp_add_node(&node, stream->capture->graph, stream->last, work);
    if (status)
        return status;
    node->must_be_joined = true;
    stream->last.count = 0;
    return sp_join_nodes(&stream->last, (sp_nodes){&node, 1});
}

sp_cuda_status sp_submit(sp_stream *handle, const sp_stream_work *work)
{
    sp_capture *capture = sp_capture_of(handle);
    sp_cuda_status status = sp_touch_stream(handle);
    if (!status && capture && work->kind == SP_GRAPH_WORK)
        status = sp_spoil_capture(capture, SP_CUDA_STREAM_CAPTURE_UNSUPPORTED);
    sp_report_lost(work, status);
    if (status)
        return status;
    return capture ? sp_spoil_capture(capture, capture_work(sp_stream_of(handle), work))
                   : sp_do_work(work);
}

sp_cuda_status sp_join_capture(sp_stream *handle, sp_capture *capture, sp_nodes last)
{
    sp_stream *stream = sp_stream_of(handle);
    sp_capture *own = sp_capture_of(handle);
    if (stream == &legacy)
        return sp_spoil_capture(capture, SP_CUDA_STREAM_CAPTURE_IMPLICIT);
    if (own && own != capture)
        return sp_spoil_capture(own, sp_spoil_capture(capture, SP_CUDA_STREAM_CAPTURE_MERGE));
    if (!own)
        stream->last.count = 0;
    stream->capture = capture;
    capture->blocks_legacy |= !(stream->flags & SP_NON_BLOCKING);
    return sp_join_nodes(&stream->last, last);
}

/* `graph` is NULL for a new one. */
static sp_cuda_status begin_capture(sp_stream *handle, unsigned mode, sp_cuda_graph *graph,
                                    sp_nodes first)
{
    const sp_stream *stream = sp_stream_of(handle);
    if (!stream || sp_capture_of(handle))
        return stream ? SP_CUDA_ILLEGAL_STATE : SP_CUDA_INVALID_HANDLE;
    if (stream == &legacy || mode > SP_RELAXED_MODE)
        return SP_IF_VALID(stream == &legacy, SP_CUDA_STREAM_CAPTURE_UNSUPPORTED);
    const bool owns_graph = !graph;
    sp_capture *capture = sp_new_handle(SP_DESTROYED, sizeof *capture);
    if (!capture || (owns_graph && sp_new_graph(&graph)))
        return SP_CUDA_OUT_OF_MEMORY;
    *capture = (sp_capture){capture->handle,       captures,           graph, owns_graph, stream,
                            (sp_capture_mode)mode, .thread = &own_mode};
    captures = capture;
    return sp_join_capture(handle, capture, first);
}

static sp_cuda_status how_it_ends(const sp_capture *capture)
{
    if (capture->mode != SP_RELAXED_MODE && capture->thread != &own_mode)
        return SP_CUDA_STREAM_CAPTURE_WRONG_THREAD;
    if (capture->spoiled_by)
        return SP_CUDA_STREAM_CAPTURE_INVALIDATED;
    const sp_nodes all = capture->graph->nodes;
    for (size_t i = 0; i < all.count; i++) {
        sp_node *node = all.items[i];
        if (node->must_be_joined && !sp_has_node(capture->origin->last, node))
            return SP_CUDA_STREAM_CAPTURE_UNJOINED;
        node->must_be_joined = false;
    }
    return SP_CUDA_OK;
}

static sp_cuda_status end_capture(sp_stream *stream, sp_cuda_graph **graph)
{
    sp_capture *ended = sp_capture_of(stream), **link = &captures;
    (void)SP_GIVE(graph, NULL);
    if (!ended || ended->origin != sp_stream_of(stream))
        return ended ? sp_spoil_capture(ended, SP_CUDA_STREAM_CAPTURE_UNMATCHED)
                     : SP_CUDA_ILLEGAL_STATE;
    const sp_cuda_status status = how_it_ends(ended);
    sp_report_lost(&(sp_stream_work){SP_GRAPH_WORK, .graph = ended->graph},
                   ended->spoiled_by ? ended->spoiled_by : status);
    (void)SP_GIVE(graph, status ? NULL : ended->graph);
    if (status && ended->owns_graph)
        sp_destroy_graph(ended->graph);
    ended->graph = NULL;
    while (*link != ended)
        link = &(*link)->next;
    *link = ended->next;
    return status;
}

static sp_cuda_status update_capture(sp_stream *handle, sp_nodes nodes, unsigned replaces)
{
    const sp_capture *capture = sp_capture_of(handle);
    if (!capture)
        return SP_CUDA_ILLEGAL_STATE;
    if (replaces > 1 || !sp_are_nodes_of(capture->graph, nodes))
        return SP_CUDA_INVALID_VALUE;
    /* `nodes` may be some of the old ones. */
    sp_nodes *last = &sp_stream_of(handle)->last, next = {0};
    sp_cuda_status status = replaces ? SP_CUDA_OK : sp_join_nodes(&next, *last);
    status = status ? status : sp_join_nodes(&next, nodes);
    for (size_t i = 0; replaces && i < last->count; i++)
        last->items[i]->must_be_joined = false;
    free((void *)last->items);
    *last = next;
    return status;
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
    enum { NOT_CAPTURING, CAPTURING, INVALIDATED };
    const sp_capture *into = sp_capture_of(stream);
    for (const sp_capture *other = captures; other; other = other->next)
        if (other->blocks_legacy && sp_stream_of(stream) == &legacy)
            return SP_CUDA_STREAM_CAPTURE_IMPLICIT;
    const sp_nodes last = into ? sp_stream_of(stream)->last : (sp_nodes){0};
    (void)SP_GIVE(to.id, (uintptr_t)into);
    (void)SP_GIVE(to.graph, into ? into->graph : NULL);
    (void)SP_GIVE(to.last_nodes, last.items);
    (void)SP_GIVE(to.edges, NULL);
    (void)SP_GIVE(to.count, last.count);
    const int state = !into ? NOT_CAPTURING : into->spoiled_by ? INVALIDATED : CAPTURING;
    return sp_stream_of(stream) ? SP_GIVE(to.state, state) : SP_CUDA_INVALID_HANDLE;
}

static sp_cuda_status exchange_mode(sp_capture_mode *mode)
{
    const sp_capture_mode before = own_mode;
    if (!mode || *mode > SP_RELAXED_MODE)
        return SP_CUDA_INVALID_VALUE;
    own_mode = *mode;
    return SP_GIVE(mode, before);
}

SP_STREAM_CALLS(cudaStreamBeginCapture, cuStreamBeginCapture_v2,
                (sp_stream * stream, unsigned mode),
                begin_capture(stream, mode, NULL, (sp_nodes){0}))
SP_STREAM_CALLS(cudaStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph,
                (sp_stream * stream, sp_cuda_graph *graph, sp_node **first,
                 SP_UNUSED const void *edges, size_t count, unsigned mode),
                SP_IF_VALID(sp_are_nodes_of(graph, (sp_nodes){first, count}),
                            begin_capture(stream, mode, graph, (sp_nodes){first, count})))
SP_STREAM_CALLS(cudaStreamEndCapture, cuStreamEndCapture,
                (sp_stream * stream, sp_cuda_graph **graph), end_capture(stream, graph))
SP_STREAM_CALL(cuStreamUpdateCaptureDependencies,
               (sp_stream * stream, sp_node **nodes, size_t count, unsigned flags),
               update_capture(stream, (sp_nodes){nodes, count}, flags))
SP_STREAM_CALLS(cudaStreamUpdateCaptureDependencies_v2, cuStreamUpdateCaptureDependencies_v2,
                (sp_stream * stream, sp_node **nodes, SP_UNUSED const void *edges, size_t count,
                 unsigned flags),
                update_capture(stream, (sp_nodes){nodes, count}, flags))
SP_STREAM_CALLS(cudaStreamIsCapturing, cuStreamIsCapturing, (sp_stream * stream, int *state),
                describe_capture(stream, (capture_answers){.state = state}))
SP_STREAM_CALLS(cudaStreamGetCaptureInfo_v2, cuStreamGetCaptureInfo_v2,
                (sp_stream * stream, int *state, uint64_t *id, sp_cuda_graph **graph,
                 sp_node ***last, size_t *count),
                describe_capture(stream, (capture_answers){state, id, graph, last, NULL, count}))
SP_STREAM_CALLS(cudaStreamGetCaptureInfo_v3, cuStreamGetCaptureInfo_v3,
                (sp_stream * stream, int *state, uint64_t *id, sp_cuda_graph **graph,
                 sp_node ***last, void **edges, size_t *count),
                describe_capture(stream, (capture_answers){state, id, graph, last, edges, count}))
SP_CALLS(cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode,
         (sp_capture_mode * mode), exchange_mode(mode))
