/* The nodes and edges of graphs. */
#ifndef SP_RUNTIME_STANDIN_GRAPHS_H
#define SP_RUNTIME_STANDIN_GRAPHS_H

#include "runtime/standin/work.h"

bool sp_has_node(sp_nodes nodes, const sp_node *node);
/* Adds those that it does not have yet. */
sp_cuda_status sp_join_nodes(sp_nodes *nodes, sp_nodes more);
/* Whether they are nodes of the graph, and none is there twice. */
bool sp_are_nodes_of(const sp_cuda_graph *graph, sp_nodes nodes);

sp_cuda_status sp_new_graph(sp_cuda_graph **graph);
sp_cuda_status sp_copy_graph(sp_cuda_graph **copy, const sp_cuda_graph *graph);
sp_cuda_status sp_destroy_graph(sp_cuda_graph *graph);

/* The node gets a copy of the work. */
sp_cuda_status sp_add_node(sp_node **node, sp_cuda_graph *graph, sp_nodes needs,
                           const sp_stream_work *work);
sp_cuda_status sp_change_node(sp_node *node, const sp_stream_work *work);
sp_cuda_status sp_destroy_node(sp_node *node);
/* The node of a copy that stands for one of the original's, or NULL. */
sp_node *sp_twin_in(const sp_cuda_graph *copy, const sp_node *node);

sp_cuda_status sp_add_edge(const sp_cuda_graph *graph, sp_node *first, sp_node *then);
sp_cuda_status sp_remove_edge(const sp_cuda_graph *graph, sp_node *first, sp_node *then);

#endif
