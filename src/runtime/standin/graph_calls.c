/* The calls on whole graphs and their edges. The data of an edge only lets work start sooner. */
#include "runtime/standin/streams.h"

#include <string.h>

enum { ALL_INSTANCE_FLAGS = 15, UPLOADS = 2 };

typedef sp_cuda_status edge_change(const sp_cuda_graph *graph, sp_node *first, sp_node *then);

static sp_cuda_status change_edges(edge_change *change, const sp_cuda_graph *graph,
                                   sp_node *const *first, sp_node *const *then, size_t count)
{
    sp_cuda_status status = SP_IF_VALID(!count || (first && then), SP_CUDA_OK);
    for (size_t i = 0; i < count && !status; i++)
        status = change(graph, first[i], then[i]);
    return status;
}

/* Where a call lists nodes or edges. With no arrays, it only counts them. */
typedef struct {
    sp_node **nodes, **others;
    uint64_t *edges;
    size_t *count;
} listing;

static void put(listing to, size_t index, sp_node *node, sp_node *other)
{
    if (index >= *to.count)
        return;
    if (to.nodes)
        to.nodes[index] = node;
    if (to.others)
        to.others[index] = other;
    if (to.edges)
        memset(&to.edges[index], 0, sizeof *to.edges);
}

static sp_cuda_status end_listing(listing to, size_t found)
{
    for (size_t i = found; to.nodes && i < *to.count; i++)
        put(to, i, NULL, NULL);
    return SP_KEEP(*to.count, to.nodes && *to.count < found ? *to.count : found);
}

typedef enum { ALL, ROOTS, FOLLOWING } choice;

static sp_cuda_status list_nodes(listing to, sp_nodes among, choice wanted, const sp_node *node)
{
    size_t found = 0;
    for (size_t i = 0; i < among.count; i++) {
        const sp_nodes needs = among.items[i]->needs;
        if (wanted == ALL || (wanted == ROOTS ? !needs.count : sp_has_node(needs, node)))
            put(to, found++, among.items[i], NULL);
    }
    return end_listing(to, found);
}

static sp_cuda_status list_edges(listing to, sp_nodes all)
{
    size_t found = 0;
    for (size_t i = 0; i < all.count; i++)
        for (size_t n = 0; n < all.items[i]->needs.count; n++)
            put(to, found++, all.items[i]->needs.items[n], all.items[i]);
    return end_listing(to, found);
}

#define OF_GRAPH(status) SP_IF_VALID(sp_is(graph, SP_IS_GRAPH) && count, status)
#define OF_NODE(status) SP_IF_VALID(sp_is(node, SP_IS_NODE) && count, status)
#define LIST(...) __VA_ARGS__
/* Their second form takes the data of the edges, before the count. */
#define EDGE_CALLS(Name, parameters, Count, status)                                                \
    SP_CALLS(cudaGraph##Name##_v2, cuGraph##Name##_v2,                                             \
             (LIST parameters, SP_UNUSED uint64_t * edges, Count count), status(edges))            \
    SP_CALL(cuGraph##Name, (LIST parameters, Count count), status(NULL))

#define ADD(edges) change_edges(sp_add_edge, graph, first, then, count)
#define REMOVE(edges) change_edges(sp_remove_edge, graph, first, then, count)
#define EDGES(edges) OF_GRAPH(list_edges((listing){first, then, edges, count}, graph->nodes))
#define NEEDS(edges)                                                                               \
    OF_NODE(list_nodes((listing){nodes, NULL, edges, count}, node->needs, ALL, NULL))
#define FOLLOWERS(edges)                                                                           \
    OF_NODE(list_nodes((listing){nodes, NULL, edges, count}, node->graph->nodes, FOLLOWING, node))
#define ENDS (const sp_cuda_graph *graph, sp_node **first, sp_node **then)

EDGE_CALLS(AddDependencies, ENDS, size_t, ADD)
EDGE_CALLS(RemoveDependencies, ENDS, size_t, REMOVE)
EDGE_CALLS(GetEdges, ENDS, size_t *, EDGES)
EDGE_CALLS(NodeGetDependencies, (const sp_node *node, sp_node **nodes), size_t *, NEEDS)
EDGE_CALLS(NodeGetDependentNodes, (const sp_node *node, sp_node **nodes), size_t *, FOLLOWERS)
SP_CALLS(cudaGraphGetNodes, cuGraphGetNodes,
         (const sp_cuda_graph *graph, sp_node **nodes, size_t *count),
         OF_GRAPH(list_nodes((listing){nodes, .count = count}, graph->nodes, ALL, NULL)))
SP_CALLS(cudaGraphGetRootNodes, cuGraphGetRootNodes,
         (const sp_cuda_graph *graph, sp_node **nodes, size_t *count),
         OF_GRAPH(list_nodes((listing){nodes, .count = count}, graph->nodes, ROOTS, NULL)))

static sp_cuda_status instantiate(sp_cuda_graph **instance, const sp_cuda_graph *graph,
                                  uint64_t flags)
{
    if (!sp_is(graph, SP_IS_GRAPH))
        return SP_CUDA_INVALID_VALUE;
    const sp_cuda_status status =
        SP_IF_VALID(flags <= ALL_INSTANCE_FLAGS, sp_copy_graph(instance, graph));
    sp_report_lost(&(sp_stream_work){SP_GRAPH_WORK, .graph = graph}, status);
    return status ? status : SP_KEEP((*instance)->flags, flags & ~(uint64_t)UPLOADS);
}

/* cudaGraphInstantiateParams */
typedef struct {
    uint64_t flags;
    sp_stream *stream;
    sp_node *node;
    int has_failed;
} instance_parameters;

static sp_cuda_status instantiate_with(sp_cuda_graph **instance, const sp_cuda_graph *graph,
                                       instance_parameters *with)
{
    const sp_cuda_status status = instantiate(instance, graph, with->flags);
    with->node = NULL;
    with->has_failed = status != SP_CUDA_OK;
    return status;
}

static bool is_instance(const sp_cuda_graph *graph)
{
    return sp_is(graph, SP_IS_GRAPH) && graph->order;
}

/* cudaGraphExecUpdateResultInfo */
typedef struct {
    enum { UPDATED, TOPOLOGY_CHANGED = 2, TYPE_CHANGED, ATTRIBUTES_CHANGED = 8 } result;
    sp_node *node, *from_node;
} update_result;

static update_result compare_nodes(const sp_node *old, sp_node *node)
{
    if (old->needs.count != node->needs.count)
        return (update_result){TOPOLOGY_CHANGED, node, NULL};
    for (size_t n = 0; n < node->needs.count; n++)
        if (old->needs.items[n]->index != node->needs.items[n]->index)
            return (update_result){TOPOLOGY_CHANGED, node, node->needs.items[n]};
    if (old->work.kind != node->work.kind)
        return (update_result){TYPE_CHANGED, node, NULL};
    if (old->work.launch.cooperative != node->work.launch.cooperative)
        return (update_result){ATTRIBUTES_CHANGED, node, NULL};
    return (update_result){.result = UPDATED};
}

/* A launch that names no cluster keeps the one that the instance had. */
static sp_cuda_status update_node(sp_node *old, sp_stream_work work)
{
    if (!work.launch.cluster[0] && !work.launch.required_cluster[0])
        memcpy(work.launch.cluster, old->work.launch.cluster, sizeof work.launch.cluster);
    return sp_change_node(old, &work);
}

static sp_cuda_status update(sp_cuda_graph *instance, const sp_cuda_graph *graph,
                             update_result *result)
{
    if (!is_instance(instance) || !sp_is(graph, SP_IS_GRAPH) || !result)
        return SP_CUDA_INVALID_VALUE;
    const sp_nodes old = instance->nodes, nodes = graph->nodes;
    *result = (update_result){.result = old.count == nodes.count ? UPDATED : TOPOLOGY_CHANGED};
    for (size_t i = 0; i < nodes.count && !result->result; i++)
        *result = compare_nodes(old.items[i], nodes.items[i]);
    sp_cuda_status status = result->result ? SP_CUDA_GRAPH_EXEC_UPDATE_FAILURE : SP_CUDA_OK;
    for (size_t i = 0; i < nodes.count && !status; i++)
        status = update_node(old.items[i], nodes.items[i]->work);
    return status;
}

/* Only launches, copies and fills can be disabled. */
#define OF_TWIN(status)                                                                            \
    SP_IF_VALID(sp_twin_in(instance, node) && node->work.kind <= SP_FILL_WORK, status)

SP_CALLS(cudaGraphCreate, cuGraphCreate, (sp_cuda_graph * *graph, unsigned flags),
         SP_IF_VALID(!flags, sp_new_graph(graph)))
SP_CALLS(cudaGraphClone, cuGraphClone, (sp_cuda_graph * *copy, const sp_cuda_graph *graph),
         sp_copy_graph(copy, graph))
SP_CALLS(cudaGraphNodeFindInClone, cuGraphNodeFindInClone,
         (sp_node * *twin, const sp_node *node, const sp_cuda_graph *copy),
         SP_IF_VALID(sp_twin_in(copy, node), SP_GIVE(twin, sp_twin_in(copy, node))))
SP_CALLS(cudaGraphDestroy, cuGraphDestroy, (sp_cuda_graph * graph), sp_destroy_graph(graph))
SP_CALLS(cudaGraphDestroyNode, cuGraphDestroyNode, (sp_node * node), sp_destroy_node(node))

SP_CALLS(cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags,
         (sp_cuda_graph * *instance, const sp_cuda_graph *graph, uint64_t flags),
         instantiate(instance, graph, flags))
SP_CALL(cudaGraphInstantiate,
        (sp_cuda_graph * *instance, const sp_cuda_graph *graph, uint64_t flags),
        instantiate(instance, graph, flags))
SP_CALL(cuGraphInstantiate_v2, (sp_cuda_graph * *instance, const sp_cuda_graph *graph),
        instantiate(instance, graph, 0))
SP_STREAM_CALLS(cudaGraphInstantiateWithParams, cuGraphInstantiateWithParams,
                (sp_cuda_graph * *instance, const sp_cuda_graph *graph, instance_parameters *with),
                SP_IF_VALID(with, instantiate_with(instance, graph, with)))
SP_CALLS(cudaGraphExecGetFlags, cuGraphExecGetFlags,
         (const sp_cuda_graph *instance, uint64_t *flags),
         SP_IF_VALID(is_instance(instance), SP_GIVE(flags, instance->flags)))
SP_CALLS(cudaGraphExecDestroy, cuGraphExecDestroy, (sp_cuda_graph * graph), sp_destroy_graph(graph))
SP_STREAM_CALLS(cudaGraphLaunch, cuGraphLaunch, (const sp_cuda_graph *instance, sp_stream *stream),
                SP_IF_VALID(is_instance(instance),
                            sp_submit(stream, &(sp_stream_work){SP_GRAPH_WORK, .graph = instance})))
SP_STREAM_CALLS(cudaGraphUpload, cuGraphUpload, (const sp_cuda_graph *instance),
                SP_IF_VALID(is_instance(instance), SP_CUDA_OK))
SP_CALLS(cudaGraphExecUpdate, cuGraphExecUpdate_v2,
         (sp_cuda_graph * instance, const sp_cuda_graph *graph, update_result *result),
         update(instance, graph, result))
SP_CALLS(cudaGraphNodeSetEnabled, cuGraphNodeSetEnabled,
         (const sp_cuda_graph *instance, const sp_node *node, unsigned is_enabled),
         OF_TWIN(SP_KEEP(sp_twin_in(instance, node)->is_disabled, !is_enabled)))
SP_CALLS(cudaGraphNodeGetEnabled, cuGraphNodeGetEnabled,
         (const sp_cuda_graph *instance, const sp_node *node, unsigned *is_enabled),
         OF_TWIN(SP_GIVE(is_enabled, !sp_twin_in(instance, node)->is_disabled)))
