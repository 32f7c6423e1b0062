/* What a stream does, as data: it is done at once, or kept in a graph to be done later. */
#ifndef SP_RUNTIME_STANDIN_WORK_H
#define SP_RUNTIME_STANDIN_WORK_H

#include "runtime/standin/calls.h"

typedef struct sp_cuda_graph sp_cuda_graph;
typedef struct sp_node sp_node;

typedef struct {
    sp_node **items;
    size_t count;
} sp_nodes;

typedef struct {
    sp_cuda_handle handle;
    unsigned flags;
    bool is_recorded;
    uint64_t time;
    /* If it was recorded in a capture: that, and the last nodes of its stream then. */
    struct sp_capture *capture;
    sp_nodes last;
} sp_cuda_event;

/* With the numbers of cudaGraphNodeType. */
typedef enum {
    SP_LAUNCH_WORK,
    SP_COPY_WORK,
    SP_FILL_WORK,
    SP_HOST_WORK,
    SP_GRAPH_WORK,
    SP_NO_WORK,
    SP_WAIT_WORK,
    SP_RECORD_WORK,
    SP_ALLOCATE_WORK = 10,
    SP_FREE_WORK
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
    sp_cuda_event *event;
    void *memory; /* of a graph, to allocate or to free */
} sp_stream_work;

struct sp_node {
    sp_cuda_handle handle;
    sp_stream_work work;  /* it owns the parameters */
    sp_cuda_graph *child; /* and this, the graph of its work */
    void **arguments;     /* and these pointers into the parameters, once they are asked for */
    sp_cuda_graph *graph;
    const sp_node *original; /* if it is a copy */
    size_t index;
    sp_nodes needs;
    bool is_disabled;
    bool must_be_joined; /* it was captured, and nothing follows it yet */
};

/* A cudaGraph_t; or a cudaGraphExec_t, which is a copy. */
struct sp_cuda_graph {
    sp_cuda_handle handle;
    sp_nodes nodes;
    size_t *order;  /* of a copy: the nodes' indices, each after those that it needs */
    uint64_t flags; /* of an instance */
};

/* A copy or a fill of no bytes. */
bool sp_is_empty_work(const sp_stream_work *work);
/* The error that doing it would give at once. smemplan hears of a launch that is refused. */
sp_cuda_status sp_check_work(const sp_stream_work *work);
sp_cuda_status sp_do_work(const sp_stream_work *work);
/* Unless `why` is SP_CUDA_OK, tells smemplan of the launches in it, which will not be made. */
void sp_report_lost(const sp_stream_work *work, sp_cuda_status why);

#endif
