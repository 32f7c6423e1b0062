/* What a stream does, as data: it is done at once, or kept in a graph to be done later. */
#ifndef SP_RUNTIME_STANDIN_WORK_H
#define SP_RUNTIME_STANDIN_WORK_H

#include "runtime/standin/calls.h"

typedef struct sp_cuda_graph sp_cuda_graph;

/* With the numbers of cudaGraphNodeType. */
typedef enum {
    SP_LAUNCH_WORK,
    SP_COPY_WORK,
    SP_FILL_WORK,
    SP_HOST_WORK,
    SP_GRAPH_WORK,
    SP_NO_WORK
} sp_work_kind;

/* Rows of memory, in slices. */
typedef struct {
    char *start;
    size_t row_pitch, slice_pitch;
} sp_memory_rows;

typedef struct {
    sp_work_kind kind;

    const void *function;  /* a kernel's stub or handle */
    sp_cuda_launch launch; /* but for what the kernel's attributes give */
    void *parameters;
    size_t parameter_bytes;

    sp_memory_rows to, from;
    size_t width, height, depth; /* a fill's width counts elements */
    unsigned value, element_bytes;

    void (*host_function)(void *data);
    void *data;

    const sp_cuda_graph *graph;
} sp_stream_work;

typedef struct sp_node {
    sp_cuda_handle handle;
    sp_stream_work work;  /* it owns the parameters */
    sp_cuda_graph *child; /* and this, the graph of its work */
    sp_cuda_graph *graph;
    size_t index;
    struct sp_node **needs;
    size_t need_count;
    bool is_disabled;
} sp_node;

/* A cudaGraph_t; or a cudaGraphExec_t, which is a copy with the same indices. */
struct sp_cuda_graph {
    sp_cuda_handle handle;
    sp_node **nodes;
    size_t node_count;
    size_t *order; /* of a copy: the nodes' indices, each after those that it needs */
};

sp_cuda_status sp_do_work(const sp_stream_work *work);
/* How much work has been done. It stands in for the device's clock. */
uint64_t sp_work_done(void);

sp_cuda_status sp_new_graph(sp_cuda_graph **graph);
sp_cuda_status sp_copy_graph(sp_cuda_graph **copy, const sp_cuda_graph *graph);
sp_cuda_status sp_destroy_graph(sp_cuda_graph *graph);
/* The node gets a copy of the work. */
sp_cuda_status sp_add_node(sp_node **node, sp_cuda_graph *graph, const sp_stream_work *work);
sp_cuda_status sp_change_node(sp_node *node, const sp_stream_work *work);
sp_cuda_status sp_add_edge(sp_node *first, sp_node *then);

#endif
