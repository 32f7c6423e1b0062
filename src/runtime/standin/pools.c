#include "runtime/standin/pools.h"

#include "runtime/standin/streams.h"

/* cudaMemAllocationType, cudaMemLocationType and cudaMemPoolAttr */
enum { PINNED = 1, MANAGED };
enum { ON_DEVICE = 1, ON_HOST, ON_NUMA_NODE };
enum { FIRST_SWITCH = 1, THRESHOLD = 4, RESERVED, MOST_RESERVED, USED, MOST_USED };

typedef struct {
    sp_cuda_handle handle;
    sp_memory_kind kind;
    bool is_off[THRESHOLD];
    uint64_t threshold;
    sp_memory_use use;
} pool;

static pool default_pool = {.handle.kind = SP_IS_POOL};
static pool *current_pool = &default_pool;
static sp_memory_use graphs_use;

static sp_cuda_status find_kind(const sp_pool_properties *of, sp_memory_kind *kind)
{
    if (of && of->type == MANAGED)
        return SP_GIVE(kind, SP_MANAGED_MEMORY);
    if (!of || of->type != PINNED || of->location < ON_DEVICE || of->location > ON_NUMA_NODE)
        return SP_CUDA_INVALID_VALUE;
    return SP_GIVE(kind, of->location == ON_DEVICE ? SP_DEVICE_MEMORY : SP_PINNED_MEMORY);
}

static sp_cuda_status set_aside(sp_stream_work *work, sp_memory_kind kind, size_t size)
{
    *work = (sp_stream_work){.kind = SP_ALLOCATE_WORK};
    return sp_allocate(
        &work->memory,
        (sp_memory){.size = size, .kind = kind, .owner = SP_OF_GRAPH, .use = &graphs_use});
}

sp_cuda_status sp_describe_allocation(sp_stream_work *work, const sp_pool_properties *properties,
                                      size_t size)
{
    sp_memory_kind kind;
    const sp_cuda_status status = find_kind(properties, &kind);
    return status ? status : set_aside(work, kind, size);
}

static sp_cuda_status allocate(void **start, size_t size, pool *from, sp_stream *stream)
{
    sp_stream_work work;
    (void)SP_GIVE(start, NULL);
    sp_cuda_status status = SP_IF_VALID(start && sp_is(from, SP_IS_POOL), sp_touch_stream(stream));
    if (status)
        return status;
    if (!sp_capture_of(stream)) {
        status = sp_bypass_streams();
        return status ? status
                      : sp_allocate(start, (sp_memory){.size = size,
                                                       .kind = from->kind,
                                                       .owner = SP_OF_POOL,
                                                       .use = &from->use});
    }
    status = set_aside(&work, from->kind, size);
    *start = work.memory;
    return status || !size ? status : sp_submit(stream, &work);
}

sp_cuda_status sp_release_device_memory(void *start)
{
    sp_memory *memory = sp_memory_at(start);
    if (!memory || memory->start != start || memory->owner == SP_OF_STANDIN)
        return SP_IF_VALID(!start, SP_CUDA_OK);
    if (memory->owner == SP_OF_GRAPH)
        return SP_IF_VALID(memory->is_live, SP_KEEP(memory->is_live, false));
    const bool is_of_host =
        memory->kind == SP_PINNED_MEMORY || memory->kind == SP_REGISTERED_MEMORY;
    return SP_IF_VALID(memory->owner == SP_OF_POOL || !is_of_host, sp_free_memory(memory));
}

static sp_cuda_status release(void *start, sp_stream *stream)
{
    const sp_memory *memory = sp_memory_at(start);
    const sp_stream_work work = {SP_FREE_WORK, .memory = start};
    if (start && sp_capture_of(stream))
        return SP_IF_VALID(!sp_check_work(&work), sp_submit(stream, &work));
    if (memory && memory->kind == SP_MANAGED_MEMORY && memory->owner == SP_OF_PROGRAM)
        return SP_CUDA_NOT_SUPPORTED;
    const sp_cuda_status status = sp_touch_stream(stream);
    return status ? status : sp_release_device_memory(start);
}

SP_STREAM_CALLS(cudaMallocAsync, cuMemAllocAsync, (void **start, size_t size, sp_stream *stream),
                allocate(start, size, current_pool, stream))
SP_STREAM_CALLS(cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync,
                (void **start, size_t size, pool *from, sp_stream *stream),
                allocate(start, size, from, stream))
SP_STREAM_CALLS(cudaFreeAsync, cuMemFreeAsync, (void *start, sp_stream *stream),
                release(start, stream))

static sp_cuda_status new_pool(pool **made, const sp_pool_properties *properties)
{
    sp_memory_kind kind;
    if (!made || find_kind(properties, &kind))
        return SP_CUDA_INVALID_VALUE;
    if (!(*made = sp_new_handle(SP_IS_POOL, sizeof **made)))
        return SP_CUDA_OUT_OF_MEMORY;
    (*made)->kind = kind;
    return SP_CUDA_OK;
}

static sp_cuda_status destroy(pool *p)
{
    current_pool = current_pool == p ? &default_pool : current_pool;
    p->handle.kind = SP_DESTROYED;
    return SP_CUDA_OK;
}

/* No more is reserved than is used. */
static sp_cuda_status get_attribute(const pool *p, int attribute, void *value)
{
    if (attribute < THRESHOLD)
        return SP_IF_VALID(attribute >= FIRST_SWITCH, SP_GIVE((int *)value, !p->is_off[attribute]));
    const uint64_t bytes = attribute == RESERVED || attribute == USED ? p->use.now : p->use.most;
    return SP_IF_VALID(attribute <= MOST_USED,
                       SP_GIVE((uint64_t *)value, attribute == THRESHOLD ? p->threshold : bytes));
}

static sp_cuda_status set_attribute(pool *p, int attribute, const void *value)
{
    if (!value || attribute < FIRST_SWITCH)
        return SP_CUDA_INVALID_VALUE;
    if (attribute < THRESHOLD)
        return SP_KEEP(p->is_off[attribute], !*(const int *)value);
    const uint64_t bytes = *(const uint64_t *)value;
    if (attribute == THRESHOLD)
        return SP_KEEP(p->threshold, bytes);
    return SP_IF_VALID((attribute == MOST_RESERVED || attribute == MOST_USED) && !bytes,
                       SP_KEEP(p->use.most, p->use.now));
}

#define OF_POOL(status) SP_IF_VALID(sp_is(p, SP_IS_POOL), status)

SP_CALLS(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool, (pool * *p, int device),
         SP_ON_DEVICE(device, SP_GIVE(p, &default_pool)))
SP_CALLS(cudaDeviceGetMemPool, cuDeviceGetMemPool, (pool * *p, int device),
         SP_ON_DEVICE(device, SP_GIVE(p, current_pool)))
SP_CALLS(cudaDeviceSetMemPool, cuDeviceSetMemPool, (int device, pool *p),
         SP_ON_DEVICE(device, OF_POOL(SP_KEEP(current_pool, p))))
SP_CALLS(cudaMemPoolCreate, cuMemPoolCreate, (pool * *p, const sp_pool_properties *properties),
         new_pool(p, properties))
SP_CALLS(cudaMemPoolDestroy, cuMemPoolDestroy, (pool * p),
         SP_IF_VALID(p != &default_pool, OF_POOL(destroy(p))))
SP_CALLS(cudaMemPoolGetAttribute, cuMemPoolGetAttribute,
         (const pool *p, int attribute, void *value), OF_POOL(get_attribute(p, attribute, value)))
SP_CALLS(cudaMemPoolSetAttribute, cuMemPoolSetAttribute,
         (pool * p, int attribute, const void *value), OF_POOL(set_attribute(p, attribute, value)))
SP_CALLS(cudaMemPoolSetAccess, cuMemPoolSetAccess, (const pool *p), OF_POOL(SP_CUDA_OK))
SP_CALLS(cudaMemPoolTrimTo, cuMemPoolTrimTo, (const pool *p), OF_POOL(SP_CUDA_OK))

/* As a graph's memory is kept, the bytes now and at most are one figure. */
SP_CALLS(cudaDeviceGetGraphMemAttribute, cuDeviceGetGraphMemAttribute,
         (int device, SP_UNUSED int attribute, uint64_t *bytes),
         SP_ON_DEVICE(device, SP_GIVE(bytes, graphs_use.now)))
SP_CALLS(cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim, (int device),
         SP_ON_DEVICE(device, SP_CUDA_OK))
