#include "runtime/standin/work.h"

#include "runtime/standin/memory.h"
#include "runtime/standin/modules.h"

#include <stdlib.h>
#include <string.h>

static uint64_t work_done;

uint64_t sp_work_done(void)
{
    return work_done;
}

/* grid.sync() counts in a word of memory that the driver provides. */
static sp_cuda_status make_workspace(uint64_t *address)
{
    enum { BYTES = 8 };
    static void *workspace;
    sp_cuda_status status = SP_CUDA_OK;
    if (!sp_memory_at(workspace))
        status = sp_allocate(&workspace, BYTES, SP_DEVICE_MEMORY, 0);
    *address = (uintptr_t)workspace;
    return status ? status : sp_fill(workspace, 0, 1, BYTES);
}

static sp_cuda_status launch(const sp_stream_work *work)
{
    sp_cuda_function *function;
    sp_cuda_launch call = work->launch;
    sp_cuda_status status = sp_find_cuda_function(work->function, &function);
    if (!status && call.cooperative)
        status = make_workspace(&call.grid_workspace);
    return status ? status : sp_send_launch(call, work->parameters, work->parameter_bytes);
}

static char *row_at(sp_memory_rows rows, size_t y, size_t z)
{
    return rows.start + y * rows.row_pitch + z * rows.slice_pitch;
}

static sp_cuda_status copy_or_fill(const sp_stream_work *work)
{
    sp_cuda_status status = SP_CUDA_OK;
    for (size_t z = 0; z < work->depth && !status; z++)
        for (size_t y = 0; y < work->height && !status; y++) {
            char *to = row_at(work->to, y, z);
            status = work->kind == SP_COPY_WORK
                         ? sp_copy_bytes(to, row_at(work->from, y, z), work->width)
                         : sp_fill(to, work->value, work->element_bytes, work->width);
        }
    return status;
}

static sp_cuda_status run_graph(const sp_cuda_graph *graph)
{
    sp_cuda_status status = SP_CUDA_OK;
    for (size_t i = 0; i < graph->node_count && !status; i++) {
        const sp_node *node = graph->nodes[graph->order[i]];
        status = node->is_disabled ? SP_CUDA_OK : sp_do_work(&node->work);
    }
    return status;
}

static sp_cuda_status call_host(const sp_stream_work *work)
{
    const sp_cuda_status status = sp_finish_launches();
    if (!status)
        work->host_function(work->data);
    return status;
}

sp_cuda_status sp_do_work(const sp_stream_work *work)
{
    work_done++;
    switch (work->kind) {
    case SP_LAUNCH_WORK:
        return launch(work);
    case SP_COPY_WORK:
    case SP_FILL_WORK:
        return copy_or_fill(work);
    case SP_HOST_WORK:
        return call_host(work);
    case SP_GRAPH_WORK:
        return run_graph(work->graph);
    default:
        return SP_CUDA_OK;
    }
}

sp_cuda_status sp_new_graph(sp_cuda_graph **graph)
{
    if (!graph)
        return SP_CUDA_INVALID_VALUE;
    *graph = sp_new_handle(SP_IS_GRAPH, sizeof **graph);
    return *graph ? SP_CUDA_OK : SP_CUDA_OUT_OF_MEMORY;
}

/* The array has room up to the next power of two. */
static bool append(sp_node ***nodes, size_t *count, sp_node *node)
{
    if (!(*count & (*count - 1))) {
        sp_node **longer =
            (sp_node **)realloc((void *)*nodes, (2 * *count + 1) * sizeof(sp_node *));
        if (!longer)
            return false;
        *nodes = longer;
    }
    (*nodes)[(*count)++] = node;
    return true;
}

static void release_work(sp_node *node)
{
    free(node->work.parameters);
    if (node->child)
        sp_destroy_graph(node->child);
}

sp_cuda_status sp_change_node(sp_node *node, const sp_stream_work *work)
{
    sp_cuda_graph *child = NULL;
    const sp_cuda_status status =
        work->kind == SP_GRAPH_WORK ? sp_copy_graph(&child, work->graph) : SP_CUDA_OK;
    void *parameters = status ? NULL : malloc(work->parameter_bytes + 1);
    if (!parameters)
        return status ? status : SP_CUDA_OUT_OF_MEMORY;
    if (work->parameter_bytes)
        memcpy(parameters, work->parameters, work->parameter_bytes);
    release_work(node);
    node->work = *work;
    node->work.parameters = parameters;
    node->work.graph = node->child = child;
    return SP_CUDA_OK;
}

sp_cuda_status sp_add_node(sp_node **node, sp_cuda_graph *graph, const sp_stream_work *work)
{
    if (!node || !sp_is(graph, SP_IS_GRAPH))
        return SP_CUDA_INVALID_VALUE;
    if (!(*node = sp_new_handle(SP_IS_NODE, sizeof **node)))
        return SP_CUDA_OUT_OF_MEMORY;
    (*node)->graph = graph;
    (*node)->index = graph->node_count;
    const sp_cuda_status status = sp_change_node(*node, work);
    return status || append(&graph->nodes, &graph->node_count, *node) ? status
                                                                      : SP_CUDA_OUT_OF_MEMORY;
}

sp_cuda_status sp_add_edge(sp_node *first, sp_node *then)
{
    if (!sp_is(first, SP_IS_NODE) || !sp_is(then, SP_IS_NODE) || first->graph != then->graph)
        return SP_CUDA_INVALID_VALUE;
    return append(&then->needs, &then->need_count, first) ? SP_CUDA_OK : SP_CUDA_OUT_OF_MEMORY;
}

/* Takes the nodes in their order, as often as it takes to come to all. */
static sp_cuda_status find_order(sp_cuda_graph *graph)
{
    size_t count = 0, before = SIZE_MAX;
    bool *is_taken = calloc(graph->node_count + 1, sizeof *is_taken);
    graph->order = calloc(graph->node_count + 1, sizeof *graph->order);
    while (is_taken && graph->order && count != before) {
        before = count;
        for (size_t i = 0; i < graph->node_count; i++) {
            bool is_ready = !is_taken[i];
            for (size_t n = 0; is_ready && n < graph->nodes[i]->need_count; n++)
                is_ready = is_taken[graph->nodes[i]->needs[n]->index];
            if (is_ready)
                is_taken[graph->order[count++] = i] = true;
        }
    }
    free(is_taken);
    return count == graph->node_count ? SP_CUDA_OK : SP_CUDA_INVALID_VALUE;
}

sp_cuda_status sp_copy_graph(sp_cuda_graph **copy, const sp_cuda_graph *graph)
{
    sp_cuda_status status = sp_is(graph, SP_IS_GRAPH) ? sp_new_graph(copy) : SP_CUDA_INVALID_VALUE;
    sp_node *added;
    for (size_t i = 0; !status && i < graph->node_count; i++)
        status = sp_add_node(&added, *copy, &graph->nodes[i]->work);
    for (size_t i = 0; !status && i < graph->node_count; i++)
        for (size_t n = 0; !status && n < graph->nodes[i]->need_count; n++)
            status =
                sp_add_edge((*copy)->nodes[graph->nodes[i]->needs[n]->index], (*copy)->nodes[i]);
    return status ? status : find_order(*copy);
}

sp_cuda_status sp_destroy_graph(sp_cuda_graph *graph)
{
    if (!sp_is(graph, SP_IS_GRAPH))
        return SP_CUDA_INVALID_VALUE;
    for (size_t i = 0; i < graph->node_count; i++) {
        sp_node *node = graph->nodes[i];
        release_work(node);
        free((void *)node->needs);
        node->handle.kind = SP_DESTROYED;
    }
    free((void *)graph->nodes);
    free(graph->order);
    graph->handle.kind = SP_DESTROYED;
    return SP_CUDA_OK;
}
