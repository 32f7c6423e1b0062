/* The calls that build, change and launch graphs. */
#include "runtime/standin/copies.h"
#include "runtime/standin/launches.h"
#include "runtime/standin/streams.h"

#include <stdlib.h>

/* What a node is to do, or why that cannot be told. It owns a launch's parameters. */
typedef struct {
    sp_cuda_status status;
    sp_stream_work work;
} content;

/* cudaMemsetParams and cudaHostNodeParams, which the driver has too. */
typedef struct {
    void *to;
    size_t pitch;
    unsigned value, element_bytes;
    size_t width, height;
} fill_parameters;

typedef struct {
    void (*function)(void *data);
    void *data;
} host_parameters;

static content a_launch(const sp_kernel_call *call)
{
    content c;
    c.status = sp_describe_launch(&c.work, call);
    return c;
}

static content a_copy(void *to, void *from, size_t size, unsigned kind)
{
    content c = {0};
    c.status = sp_describe_copy(&c.work, to, from, size, kind);
    return c;
}

static content a_copy_3d(const sp_copy_3d *copy)
{
    content c = {0};
    c.status = sp_describe_copy_3d(&c.work, copy);
    return c;
}

static content a_symbol_copy(const void *symbol, size_t offset, void *to, void *from, size_t size,
                             unsigned kind)
{
    const sp_cuda_status status = sp_find_symbol(symbol, offset, size, to ? &from : &to);
    return status ? (content){.status = status} : a_copy(to, from, size, kind);
}

static content a_fill(const fill_parameters *fill)
{
    content c = {.status = SP_CUDA_INVALID_VALUE};
    if (fill)
        c.status =
            sp_describe_fill(&c.work, (sp_memory_rows){fill->to, fill->pitch, 0}, fill->value,
                             fill->element_bytes, (sp_extent){fill->width, fill->height, 1});
    return c;
}

static content a_host_call(const host_parameters *call)
{
    if (!call || !call->function)
        return (content){.status = SP_CUDA_INVALID_VALUE};
    return (content){.work = {SP_HOST_WORK, .host_function = call->function, .data = call->data}};
}

static content a_graph(const sp_cuda_graph *graph)
{
    return (content){.work = {SP_GRAPH_WORK, .graph = graph}};
}

static content nothing(void)
{
    return (content){.work.kind = SP_NO_WORK};
}

static sp_cuda_status add(sp_node **node, sp_cuda_graph *graph, sp_node *const *needs, size_t count,
                          content c)
{
    sp_cuda_status status = c.status ? c.status : sp_add_node(node, graph, &c.work);
    free(c.work.parameters);
    for (size_t i = 0; i < count && !status; i++)
        status = sp_add_edge(needs[i], *node);
    return status;
}

static sp_cuda_status change(sp_node *node, content c)
{
    const bool suits = sp_is(node, SP_IS_NODE) && node->work.kind == c.work.kind;
    const sp_cuda_status status = c.status ? c.status
                                  : suits  ? sp_change_node(node, &c.work)
                                           : SP_CUDA_INVALID_VALUE;
    free(c.work.parameters);
    return status;
}

/* The node of a copy that stands for one of the original's, or NULL. */
static sp_node *twin_in(const sp_cuda_graph *copy, const sp_node *node)
{
    const bool has_it =
        sp_is(copy, SP_IS_GRAPH) && sp_is(node, SP_IS_NODE) && node->index < copy->node_count;
    return has_it ? copy->nodes[node->index] : NULL;
}

#define LIST(...) __VA_ARGS__
#define ADDING(name, parameters, made)                                                             \
    SP_CALL(name,                                                                                  \
            (sp_node * *node, sp_cuda_graph * graph, sp_node *const *needs, size_t count,          \
             LIST parameters),                                                                     \
            add(node, graph, needs, count, made))
/* The calls that add such a node, change it, and change it in an instance of its graph. */
#define NODE_CALLS(adds, changes, changes_instance, parameters, made)                              \
    ADDING(adds, parameters, made)                                                                 \
    SP_CALL(changes, (sp_node * node, LIST parameters), change(node, made))                        \
    SP_CALL(changes_instance, (sp_cuda_graph * instance, sp_node * node, LIST parameters),         \
            change(twin_in(instance, node), made))

NODE_CALLS(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams,
           (const sp_kernel_call *call), a_launch(call))
NODE_CALLS(cuGraphAddKernelNode_v2, cuGraphKernelNodeSetParams_v2,
           cuGraphExecKernelNodeSetParams_v2, (const sp_kernel_call *call), a_launch(call))
NODE_CALLS(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams,
           (const sp_copy_3d *copy), a_copy_3d(copy))
NODE_CALLS(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D,
           cudaGraphExecMemcpyNodeSetParams1D, (void *to, void *from, size_t size, unsigned kind),
           a_copy(to, from, size, kind))
NODE_CALLS(cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol,
           cudaGraphExecMemcpyNodeSetParamsToSymbol,
           (const void *symbol, void *from, size_t size, size_t offset, unsigned kind),
           a_symbol_copy(symbol, offset, NULL, from, size, kind))
NODE_CALLS(cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol,
           cudaGraphExecMemcpyNodeSetParamsFromSymbol,
           (void *to, const void *symbol, size_t size, size_t offset, unsigned kind),
           a_symbol_copy(symbol, offset, to, NULL, size, kind))
NODE_CALLS(cudaGraphAddMemsetNode, cudaGraphMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams,
           (const fill_parameters *fill), a_fill(fill))
NODE_CALLS(cuGraphAddMemsetNode, cuGraphMemsetNodeSetParams, cuGraphExecMemsetNodeSetParams,
           (const fill_parameters *fill), a_fill(fill))
NODE_CALLS(cudaGraphAddHostNode, cudaGraphHostNodeSetParams, cudaGraphExecHostNodeSetParams,
           (const host_parameters *call), a_host_call(call))
NODE_CALLS(cuGraphAddHostNode, cuGraphHostNodeSetParams, cuGraphExecHostNodeSetParams,
           (const host_parameters *call), a_host_call(call))
ADDING(cudaGraphAddChildGraphNode, (const sp_cuda_graph *child), a_graph(child))
ADDING(cuGraphAddChildGraphNode, (const sp_cuda_graph *child), a_graph(child))
SP_CALLS(cudaGraphAddEmptyNode, cuGraphAddEmptyNode,
         (sp_node * *node, sp_cuda_graph *graph, sp_node *const *needs, size_t count),
         add(node, graph, needs, count, nothing()))

static sp_cuda_status add_edges(sp_node *const *first, sp_node *const *then, size_t count)
{
    sp_cuda_status status = SP_CUDA_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = sp_add_edge(first[i], then[i]);
    return status;
}

static sp_cuda_status list_nodes(const sp_cuda_graph *graph, sp_node **nodes, size_t *count)
{
    if (!sp_is(graph, SP_IS_GRAPH) || !count)
        return SP_CUDA_INVALID_VALUE;
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = i < graph->node_count ? graph->nodes[i] : NULL;
    *count = nodes && *count < graph->node_count ? *count : graph->node_count;
    return SP_CUDA_OK;
}

static sp_cuda_status launch(const sp_cuda_graph *instance, sp_stream *stream)
{
    if (!sp_is(instance, SP_IS_GRAPH) || !instance->order)
        return SP_CUDA_INVALID_VALUE;
    return sp_submit(stream, &(sp_stream_work){SP_GRAPH_WORK, .graph = instance});
}

static bool are_alike(const sp_cuda_graph *a, const sp_cuda_graph *b)
{
    bool alike = a->node_count == b->node_count;
    for (size_t i = 0; alike && i < a->node_count; i++) {
        const sp_node *left = a->nodes[i], *right = b->nodes[i];
        alike = left->work.kind == right->work.kind && left->need_count == right->need_count;
        for (size_t n = 0; alike && n < left->need_count; n++)
            alike = left->needs[n]->index == right->needs[n]->index;
    }
    return alike;
}

typedef struct {
    enum { UPDATED, TOPOLOGY_CHANGED = 2 } result;
    sp_node *node, *from_node;
} update_result;

static sp_cuda_status update(sp_cuda_graph *instance, const sp_cuda_graph *graph,
                             update_result *result)
{
    if (!sp_is(instance, SP_IS_GRAPH) || !sp_is(graph, SP_IS_GRAPH) || !result)
        return SP_CUDA_INVALID_VALUE;
    *result = (update_result){.result = are_alike(instance, graph) ? UPDATED : TOPOLOGY_CHANGED};
    sp_cuda_status status = result->result ? SP_CUDA_GRAPH_UPDATE_FAILED : SP_CUDA_OK;
    for (size_t i = 0; i < graph->node_count && !status; i++)
        status = sp_change_node(instance->nodes[i], &graph->nodes[i]->work);
    return status;
}

static sp_cuda_status enable(sp_node *node, bool is_enabled)
{
    if (node)
        node->is_disabled = !is_enabled;
    return node ? SP_CUDA_OK : SP_CUDA_INVALID_VALUE;
}

SP_CALLS(cudaGraphCreate, cuGraphCreate, (sp_cuda_graph * *graph), sp_new_graph(graph))
SP_CALLS(cudaGraphClone, cuGraphClone, (sp_cuda_graph * *copy, const sp_cuda_graph *graph),
         sp_copy_graph(copy, graph))
SP_CALLS(cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags,
         (sp_cuda_graph * *copy, const sp_cuda_graph *graph), sp_copy_graph(copy, graph))
SP_CALLS(cudaGraphInstantiate, cuGraphInstantiate_v2,
         (sp_cuda_graph * *copy, const sp_cuda_graph *graph), sp_copy_graph(copy, graph))
SP_CALLS(cudaGraphDestroy, cuGraphDestroy, (sp_cuda_graph * graph), sp_destroy_graph(graph))
SP_CALLS(cudaGraphExecDestroy, cuGraphExecDestroy, (sp_cuda_graph * graph), sp_destroy_graph(graph))
SP_CALLS(cudaGraphLaunch, cuGraphLaunch, (const sp_cuda_graph *instance, sp_stream *stream),
         launch(instance, stream))
SP_CALLS(cudaGraphUpload, cuGraphUpload, (const sp_cuda_graph *instance),
         sp_is(instance, SP_IS_GRAPH) ? SP_CUDA_OK : SP_CUDA_INVALID_VALUE)
SP_CALLS(cudaGraphExecUpdate, cuGraphExecUpdate_v2,
         (sp_cuda_graph * instance, const sp_cuda_graph *graph, update_result *result),
         update(instance, graph, result))
SP_CALLS(cudaGraphGetNodes, cuGraphGetNodes,
         (const sp_cuda_graph *graph, sp_node **nodes, size_t *count),
         list_nodes(graph, nodes, count))
SP_CALLS(cudaGraphNodeGetType, cuGraphNodeGetType, (const sp_node *node, int *type),
         sp_is(node, SP_IS_NODE) ? SP_GIVE(type, (int)node->work.kind) : SP_CUDA_INVALID_VALUE)
SP_CALLS(cudaGraphNodeFindInClone, cuGraphNodeFindInClone,
         (sp_node * *twin, const sp_node *node, const sp_cuda_graph *copy),
         twin_in(copy, node) ? SP_GIVE(twin, twin_in(copy, node)) : SP_CUDA_INVALID_VALUE)
SP_CALLS(cudaGraphNodeSetEnabled, cuGraphNodeSetEnabled,
         (const sp_cuda_graph *instance, const sp_node *node, unsigned is_enabled),
         enable(twin_in(instance, node), is_enabled))
SP_CALL(cuGraphAddDependencies,
        (SP_UNUSED sp_cuda_graph * graph, sp_node *const *first, sp_node *const *then,
         size_t count),
        add_edges(first, then, count))
SP_CALLS(cudaGraphAddDependencies_v2, cuGraphAddDependencies_v2,
         (SP_UNUSED sp_cuda_graph * graph, sp_node *const *first, sp_node *const *then,
          SP_UNUSED const void *edges, size_t count),
         add_edges(first, then, count))
