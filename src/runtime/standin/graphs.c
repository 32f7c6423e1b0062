#include "runtime/standin/graphs.h"

#include <stdlib.h>
#include <string.h>

/* The array has room up to the next power of two. */
static sp_cuda_status append(sp_nodes *nodes, sp_node *node)
{
    if (!(nodes->count & (nodes->count - 1))) {
        sp_node **longer =
            (sp_node **)realloc((void *)nodes->items, (2 * nodes->count + 1) * sizeof(sp_node *));
        if (!longer)
            return SP_CUDA_OUT_OF_MEMORY;
        nodes->items = longer;
    }
    nodes->items[nodes->count++] = node;
    return SP_CUDA_OK;
}

static void take_out(sp_nodes *nodes, const sp_node *node)
{
    size_t kept = 0;
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i] != node)
            nodes->items[kept++] = nodes->items[i];
    nodes->count = kept;
}

bool sp_has_node(sp_nodes nodes, const sp_node *node)
{
    for (size_t i = 0; i < nodes.count; i++)
        if (nodes.items[i] == node)
            return true;
    return false;
}

sp_cuda_status sp_join_nodes(sp_nodes *nodes, sp_nodes more)
{
    sp_cuda_status status = SP_CUDA_OK;
    for (size_t i = 0; i < more.count && !status; i++)
        status = sp_has_node(*nodes, more.items[i]) ? SP_CUDA_OK : append(nodes, more.items[i]);
    return status;
}

bool sp_are_nodes_of(const sp_cuda_graph *graph, sp_nodes nodes)
{
    for (size_t i = 0; i < nodes.count; i++) {
        const sp_node *node = nodes.items ? nodes.items[i] : NULL;
        if (!sp_is(node, SP_IS_NODE) || node->graph != graph ||
            sp_has_node((sp_nodes){nodes.items, i}, node))
            return false;
    }
    return sp_is(graph, SP_IS_GRAPH);
}

sp_cuda_status sp_new_graph(sp_cuda_graph **graph)
{
    if (!graph)
        return SP_CUDA_INVALID_VALUE;
    *graph = sp_new_handle(SP_IS_GRAPH, sizeof **graph);
    return *graph ? SP_CUDA_OK : SP_CUDA_OUT_OF_MEMORY;
}

static void release_work(sp_node *node)
{
    free(node->work.parameters);
    free((void *)node->arguments);
    node->arguments = NULL;
    if (node->child)
        sp_destroy_graph(node->child);
}

static void release_node(sp_node *node)
{
    release_work(node);
    free((void *)node->needs.items);
    node->handle.kind = SP_DESTROYED;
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

sp_cuda_status sp_add_node(sp_node **node, sp_cuda_graph *graph, sp_nodes needs,
                           const sp_stream_work *work)
{
    if (!node || !sp_are_nodes_of(graph, needs))
        return SP_CUDA_INVALID_VALUE;
    sp_node *added = sp_new_handle(SP_IS_NODE, sizeof *added);
    if (!added)
        return SP_CUDA_OUT_OF_MEMORY;
    added->graph = graph;
    added->index = graph->nodes.count;
    sp_cuda_status status = sp_change_node(added, work);
    for (size_t i = 0; i < needs.count && !status; i++)
        status = sp_add_edge(graph, needs.items[i], added);
    status = status ? status : append(&graph->nodes, added);
    return status ? status : SP_GIVE(node, added);
}

sp_cuda_status sp_destroy_node(sp_node *node)
{
    if (!sp_is(node, SP_IS_NODE))
        return SP_CUDA_INVALID_VALUE;
    sp_nodes *all = &node->graph->nodes;
    take_out(all, node);
    for (size_t i = 0; i < all->count; i++) {
        all->items[i]->index = i;
        take_out(&all->items[i]->needs, node);
    }
    release_node(node);
    return SP_CUDA_OK;
}

sp_node *sp_twin_in(const sp_cuda_graph *copy, const sp_node *node)
{
    if (!sp_is(copy, SP_IS_GRAPH) || !sp_is(node, SP_IS_NODE))
        return NULL;
    /* It has the same index, unless nodes were destroyed. */
    for (size_t i = 0; i < copy->nodes.count; i++) {
        sp_node *twin = copy->nodes.items[(node->index + i) % copy->nodes.count];
        if (twin->original == node)
            return twin;
    }
    return NULL;
}

sp_cuda_status sp_add_edge(const sp_cuda_graph *graph, sp_node *first, sp_node *then)
{
    if (!sp_are_nodes_of(graph, (sp_nodes){(sp_node *[]){first, then}, 2}) ||
        sp_has_node(then->needs, first))
        return SP_CUDA_INVALID_VALUE;
    first->must_be_joined = false;
    return append(&then->needs, first);
}

sp_cuda_status sp_remove_edge(const sp_cuda_graph *graph, sp_node *first, sp_node *then)
{
    if (!sp_are_nodes_of(graph, (sp_nodes){&then, 1}) || !sp_has_node(then->needs, first))
        return SP_CUDA_INVALID_VALUE;
    take_out(&then->needs, first);
    return SP_CUDA_OK;
}

/* Takes the nodes in their order, as often as it takes to come to all. */
static sp_cuda_status find_order(sp_cuda_graph *graph)
{
    const sp_nodes all = graph->nodes;
    size_t count = 0, before = SIZE_MAX;
    bool *is_taken = calloc(all.count + 1, sizeof *is_taken);
    graph->order = calloc(all.count + 1, sizeof *graph->order);
    while (is_taken && graph->order && count != before) {
        before = count;
        for (size_t i = 0; i < all.count; i++) {
            const sp_nodes needs = all.items[i]->needs;
            bool is_ready = !is_taken[i];
            for (size_t n = 0; is_ready && n < needs.count; n++)
                is_ready = is_taken[needs.items[n]->index];
            if (is_ready)
                is_taken[graph->order[count++] = i] = true;
        }
    }
    free(is_taken);
    return SP_IF_VALID(count == all.count, SP_CUDA_OK);
}

sp_cuda_status sp_copy_graph(sp_cuda_graph **copy, const sp_cuda_graph *graph)
{
    sp_cuda_graph *made;
    sp_cuda_status status = SP_IF_VALID(copy && sp_is(graph, SP_IS_GRAPH), sp_new_graph(&made));
    for (size_t i = 0; !status && i < graph->nodes.count; i++) {
        sp_node *added;
        if (!(status = sp_add_node(&added, made, (sp_nodes){0}, &graph->nodes.items[i]->work)))
            added->original = graph->nodes.items[i];
    }
    for (size_t i = 0; !status && i < graph->nodes.count; i++) {
        const sp_nodes needs = graph->nodes.items[i]->needs;
        for (size_t n = 0; !status && n < needs.count; n++)
            status = append(&made->nodes.items[i]->needs, made->nodes.items[needs.items[n]->index]);
    }
    status = status ? status : find_order(made);
    return status ? status : SP_GIVE(copy, made);
}

sp_cuda_status sp_destroy_graph(sp_cuda_graph *graph)
{
    if (!sp_is(graph, SP_IS_GRAPH))
        return SP_CUDA_INVALID_VALUE;
    for (size_t i = 0; i < graph->nodes.count; i++)
        release_node(graph->nodes.items[i]);
    free((void *)graph->nodes.items);
    free(graph->order);
    graph->nodes = (sp_nodes){0};
    graph->handle.kind = SP_DESTROYED;
    return SP_CUDA_OK;
}
