/* The calls that add nodes to graphs, and read and change what they do. */
#include "runtime/standin/copies.h"
#include "runtime/standin/graphs.h"
#include "runtime/standin/launches.h"
#include "runtime/standin/pools.h"

#include <stdlib.h>
#include <string.h>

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

/* cudaMemAllocNodeParams */
typedef struct {
    sp_pool_properties pool;
    const void *accesses;
    size_t access_count, size;
    void *start;
} allocation_parameters;

#define DESCRIBING(name, parameters, describe, ...)                                                \
    static content name parameters                                                                 \
    {                                                                                              \
        content c = {0};                                                                           \
        c.status = describe(&c.work, __VA_ARGS__);                                                 \
        return c;                                                                                  \
    }
DESCRIBING(a_launch, (const sp_kernel_call *call), sp_describe_launch, call)
DESCRIBING(a_copy, (void *to, void *from, size_t size, unsigned kind), sp_describe_copy, to, from,
           size, kind)
DESCRIBING(a_copy_3d, (const sp_copy_3d *copy), sp_describe_copy_3d, copy)
DESCRIBING(a_driver_copy, (const sp_driver_copy_3d *copy), sp_describe_driver_copy, copy)
DESCRIBING(a_symbol_copy,
           (const void *symbol, size_t offset, bool to_symbol, void *other, size_t size,
            unsigned kind),
           sp_describe_symbol_copy, symbol, offset, to_symbol, other, size, kind)

static content a_driver_launch(const sp_driver_kernel_call *given)
{
    if (!given || given->call.function)
        return a_launch(given ? &given->call : NULL);
    sp_kernel_call call = given->call;
    call.function = given->kernel;
    return a_launch(&call);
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

static content an_allocation(allocation_parameters *allocation)
{
    content c = {.status = SP_CUDA_INVALID_VALUE};
    if (allocation && allocation->size) {
        c.status = sp_describe_allocation(&c.work, &allocation->pool, allocation->size);
        allocation->start = c.work.memory;
    }
    return c;
}

#define JUST(...)                                                                                  \
    (content)                                                                                      \
    {                                                                                              \
        .work = { __VA_ARGS__ }                                                                    \
    }

/* cudaGraphNodeParams */
typedef struct {
    int type, reserved[3];
    union {
        sp_kernel_call launch;
        struct {
            int flags[4];
            sp_copy_3d parameters;
        } copy;
        fill_parameters fill;
        host_parameters host;
        void *handle;
        allocation_parameters allocation;
    } of;
} any_parameters;

static content anything(any_parameters *any)
{
    if (!any)
        return (content){.status = SP_CUDA_INVALID_VALUE};
    switch (any->type) {
    case SP_LAUNCH_WORK:
        return a_launch(&any->of.launch);
    case SP_COPY_WORK:
        return a_copy_3d(&any->of.copy.parameters);
    case SP_FILL_WORK:
        return a_fill(&any->of.fill);
    case SP_HOST_WORK:
        return a_host_call(&any->of.host);
    case SP_GRAPH_WORK:
        return JUST(SP_GRAPH_WORK, .graph = any->of.handle);
    case SP_NO_WORK:
    case SP_WAIT_WORK:
    case SP_RECORD_WORK:
        return JUST((sp_work_kind)any->type, .event = any->of.handle);
    case SP_ALLOCATE_WORK:
        return an_allocation(&any->of.allocation);
    case SP_FREE_WORK:
        return JUST(SP_FREE_WORK, .memory = any->of.handle);
    default:
        return (content){.status = sp_lack("a conditional or external node of a graph")};
    }
}

static sp_cuda_status check(const content *c)
{
    return c->status ? c->status
                     : SP_IF_VALID(!sp_is_empty_work(&c->work), sp_check_work(&c->work));
}

static sp_cuda_status add(sp_node **node, sp_cuda_graph *graph, sp_nodes needs, content c)
{
    sp_cuda_status status = check(&c);
    if (!status && (status = sp_add_node(node, graph, needs, &c.work)))
        sp_report_lost(&c.work, status);
    free(c.work.parameters);
    return status;
}

static bool does(const sp_node *node, sp_work_kind kind)
{
    return sp_is(node, SP_IS_NODE) && node->work.kind == kind;
}

/* A launch keeps the attributes that it was captured with, or was given. */
static sp_cuda_status change(sp_node *node, content c)
{
    sp_cuda_status status = c.status;
    if (!status && !does(node, c.work.kind))
        sp_report_lost(&c.work, status = SP_CUDA_INVALID_VALUE);
    if (!status) {
        const sp_cuda_launch *old = &node->work.launch;
        c.work.launch.cooperative = old->cooperative;
        memcpy(c.work.launch.cluster, old->cluster, sizeof old->cluster);
        memcpy(c.work.launch.preferred_cluster, old->preferred_cluster, sizeof old->cluster);
        status = check(&c);
    }
    status = status ? status : sp_change_node(node, &c.work);
    free(c.work.parameters);
    return status;
}

#define LIST(...) __VA_ARGS__
#define ADDING(name, parameters, made)                                                             \
    SP_CALL(                                                                                       \
        name,                                                                                      \
        (sp_node * *node, sp_cuda_graph * graph, sp_node * *needs, size_t count, LIST parameters), \
        add(node, graph, (sp_nodes){needs, count}, made))
#define CHANGING(changes, changes_instance, parameters, made)                                      \
    SP_CALL(changes, (sp_node * node, LIST parameters), change(node, made))                        \
    SP_CALL(changes_instance, (sp_cuda_graph * instance, sp_node * node, LIST parameters),         \
            change(sp_twin_in(instance, node), made))
/* The calls that add such a node, change it, and change it in an instance of its graph. */
#define NODE_CALLS(api, Kind, Set, form, parameters, made)                                         \
    ADDING(api##GraphAdd##Kind##Node##form, parameters, (made))                                    \
    CHANGING(api##Graph##Kind##Node##Set##form, api##GraphExec##Kind##Node##Set##form, parameters, \
             (made))
#define IN_BOTH(Kind, Set, parameters, made)                                                       \
    NODE_CALLS(cuda, Kind, Set, , parameters, (made))                                              \
    NODE_CALLS(cu, Kind, Set, , parameters, (made))

/* Such as cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams.
 */
NODE_CALLS(cuda, Kernel, SetParams, , (const sp_kernel_call *call), a_launch(call))
NODE_CALLS(cu, Kernel, SetParams, _v2, (const sp_driver_kernel_call *call), a_driver_launch(call))
NODE_CALLS(cuda, Memcpy, SetParams, , (const sp_copy_3d *copy), a_copy_3d(copy))
NODE_CALLS(cu, Memcpy, SetParams, , (const sp_driver_copy_3d *copy), a_driver_copy(copy))
NODE_CALLS(cuda, Memcpy, SetParams, 1D, (void *to, void *from, size_t size, unsigned kind),
           a_copy(to, from, size, kind))
NODE_CALLS(cuda, Memcpy, SetParams, ToSymbol,
           (const void *symbol, void *from, size_t size, size_t offset, unsigned kind),
           a_symbol_copy(symbol, offset, true, from, size, kind))
NODE_CALLS(cuda, Memcpy, SetParams, FromSymbol,
           (void *to, const void *symbol, size_t size, size_t offset, unsigned kind),
           a_symbol_copy(symbol, offset, false, to, size, kind))
IN_BOTH(Memset, SetParams, (const fill_parameters *fill), a_fill(fill))
IN_BOTH(Host, SetParams, (const host_parameters *call), a_host_call(call))
IN_BOTH(ChildGraph, SetParams, (const sp_cuda_graph *child), JUST(SP_GRAPH_WORK, .graph = child))
IN_BOTH(EventRecord, SetEvent, (sp_cuda_event * event), JUST(SP_RECORD_WORK, .event = event))
IN_BOTH(EventWait, SetEvent, (sp_cuda_event * event), JUST(SP_WAIT_WORK, .event = event))
ADDING(cudaGraphAddMemAllocNode, (allocation_parameters * allocation), an_allocation(allocation))
ADDING(cuGraphAddMemAllocNode, (allocation_parameters * allocation), an_allocation(allocation))
ADDING(cudaGraphAddMemFreeNode, (void *start), JUST(SP_FREE_WORK, .memory = start))
ADDING(cuGraphAddMemFreeNode, (void *start), JUST(SP_FREE_WORK, .memory = start))
SP_CALLS(cudaGraphAddEmptyNode, cuGraphAddEmptyNode,
         (sp_node * *node, sp_cuda_graph *graph, sp_node **needs, size_t count),
         add(node, graph, (sp_nodes){needs, count}, JUST(.kind = SP_NO_WORK)))
SP_CALL(cudaGraphAddNode_v2,
        (sp_node * *node, sp_cuda_graph *graph, sp_node **needs, SP_UNUSED const void *edges,
         size_t count, any_parameters *any),
        add(node, graph, (sp_nodes){needs, count}, anything(any)))
CHANGING(cudaGraphNodeSetParams, cudaGraphExecNodeSetParams, (any_parameters * any), anything(any))

static sp_cuda_status tell_launch(sp_node *node, sp_kernel_call *call)
{
    sp_cuda_function *f;
    const sp_cuda_status status = sp_find_cuda_function(node->work.function, &f);
    if (status)
        return status;
    if (!node->arguments &&
        !(node->arguments = (void **)calloc(f->facts.parameter_count + 1, sizeof(void *))))
        return SP_CUDA_OUT_OF_MEMORY;
    for (uint32_t i = 0; i < f->facts.parameter_count; i++)
        node->arguments[i] = (char *)node->work.parameters + f->parameters[i].offset;
    const sp_cuda_launch *l = &node->work.launch;
    const sp_kernel_call told = {node->work.function,
                                 {l->grid[0], l->grid[1], l->grid[2]},
                                 {l->block[0], l->block[1], l->block[2]},
                                 (unsigned)l->dynamic_bytes,
                                 node->arguments,
                                 NULL};
    return SP_GIVE(call, told);
}

static sp_cuda_status tell_driver_launch(sp_node *node, sp_driver_kernel_call *to)
{
    *to = (sp_driver_kernel_call){0};
    return tell_launch(node, &to->call);
}

static sp_cuda_status set_attribute(sp_node *node, int id, const unsigned *value)
{
    sp_stream_work work = node->work;
    sp_cuda_status status = sp_set_launch_attribute(&work.launch, id, value);
    status = status ? status : sp_check_work(&work);
    return status ? status : SP_KEEP(node->work.launch, work.launch);
}

static fill_parameters fill_of(const sp_stream_work *w)
{
    return (fill_parameters){w->to.start,      w->to.row_pitch, w->value,
                             w->element_bytes, w->width,        w->height};
}

#define OF_NODE(KIND, status) SP_IF_VALID(does(node, SP_##KIND##_WORK) && value, status)

SP_CALL(cudaGraphKernelNodeGetParams, (sp_node * node, sp_kernel_call *value),
        OF_NODE(LAUNCH, tell_launch(node, value)))
SP_CALL(cuGraphKernelNodeGetParams_v2, (sp_node * node, sp_driver_kernel_call *value),
        OF_NODE(LAUNCH, tell_driver_launch(node, value)))
SP_CALLS(cudaGraphKernelNodeGetAttribute, cuGraphKernelNodeGetAttribute,
         (const sp_node *node, int id, unsigned *value),
         OF_NODE(LAUNCH, sp_get_launch_attribute(&node->work.launch, id, value)))
SP_CALLS(cudaGraphKernelNodeSetAttribute, cuGraphKernelNodeSetAttribute,
         (sp_node * node, int id, const unsigned *value),
         OF_NODE(LAUNCH, set_attribute(node, id, value)))
SP_CALLS(cudaGraphMemsetNodeGetParams, cuGraphMemsetNodeGetParams,
         (const sp_node *node, fill_parameters *value),
         OF_NODE(FILL, SP_KEEP(*value, fill_of(&node->work))))
SP_CALLS(cudaGraphNodeGetType, cuGraphNodeGetType, (const sp_node *node, int *type),
         SP_IF_VALID(sp_is(node, SP_IS_NODE), SP_GIVE(type, (int)node->work.kind)))
