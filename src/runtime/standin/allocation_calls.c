/* The calls that allocate, free and describe memory. A CUdeviceptr is passed as a pointer is. */
#include "runtime/standin/copies.h"
#include "runtime/standin/memory.h"
#include "runtime/standin/streams.h"

enum { PITCH_ALIGNMENT = 512 };

static sp_cuda_status allocate_rows(void **start, size_t *pitch, size_t width, size_t rows)
{
    if (!pitch)
        return SP_CUDA_INVALID_VALUE;
    size_t size;
    *pitch = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    if (*pitch < width || __builtin_mul_overflow(*pitch, rows, &size))
        return SP_CUDA_OUT_OF_MEMORY;
    return sp_allocate(start, size, SP_DEVICE_MEMORY, 0);
}

static sp_cuda_status allocate_slices(sp_pitched_pointer *made, sp_extent size)
{
    size_t rows;
    if (!made || __builtin_mul_overflow(size.height, size.depth, &rows))
        return SP_CUDA_INVALID_VALUE;
    *made = (sp_pitched_pointer){.width = size.width, .height = size.height};
    return allocate_rows(&made->start, &made->pitch, size.width, rows);
}

static sp_cuda_status release(void *start, sp_memory_kind kind)
{
    sp_memory *memory = sp_memory_at(start);
    const bool suits =
        memory && memory->start == start &&
        (memory->kind == SP_MANAGED_MEMORY ? SP_DEVICE_MEMORY : memory->kind) == kind;
    if (kind == SP_REGISTERED_MEMORY && !suits)
        return SP_CUDA_NOT_REGISTERED;
    return suits ? sp_free_memory(memory) : start ? SP_CUDA_INVALID_VALUE : SP_CUDA_OK;
}

/* A graph uses its memory at each launch, so that is kept. */
static sp_cuda_status release_in_stream(void *start, sp_stream *stream)
{
    return sp_is_capturing(stream) ? SP_CUDA_OK : release(start, SP_DEVICE_MEMORY);
}

static sp_cuda_status tell_room(size_t *available, size_t *total)
{
    (void)SP_GIVE(available, SP_DEVICE_MEMORY_BYTES - sp_allocated_bytes());
    (void)SP_GIVE(total, SP_DEVICE_MEMORY_BYTES);
    return SP_CUDA_OK;
}

#define ALLOCATE(kind, flags) sp_allocate(start, size, SP_##kind##_MEMORY, flags)

SP_CALLS(cudaMalloc, cuMemAlloc_v2, (void **start, size_t size), ALLOCATE(DEVICE, 0))
SP_CALLS(cudaMallocAsync, cuMemAllocAsync, (void **start, size_t size), ALLOCATE(DEVICE, 0))
SP_CALLS(cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync, (void **start, size_t size),
         ALLOCATE(DEVICE, 0))
SP_CALLS(cudaMallocManaged, cuMemAllocManaged, (void **start, size_t size), ALLOCATE(MANAGED, 0))
SP_CALLS(cudaMallocHost, cuMemAllocHost_v2, (void **start, size_t size), ALLOCATE(PINNED, 0))
SP_CALLS(cudaHostAlloc, cuMemHostAlloc, (void **start, size_t size, unsigned flags),
         ALLOCATE(PINNED, flags))
SP_CALLS(cudaHostRegister, cuMemHostRegister_v2, (void *start, size_t size, unsigned flags),
         sp_allocate(&start, size, SP_REGISTERED_MEMORY, flags))
SP_CALLS(cudaMallocPitch, cuMemAllocPitch_v2,
         (void **start, size_t *pitch, size_t width, size_t rows),
         allocate_rows(start, pitch, width, rows))
SP_CALL(cudaMalloc3D, (sp_pitched_pointer * made, sp_extent size), allocate_slices(made, size))
SP_CALLS(cudaFree, cuMemFree_v2, (void *start), release(start, SP_DEVICE_MEMORY))
SP_CALLS(cudaFreeAsync, cuMemFreeAsync, (void *start, sp_stream *stream),
         release_in_stream(start, stream))
SP_CALLS(cudaFreeHost, cuMemFreeHost, (void *start), release(start, SP_PINNED_MEMORY))
SP_CALLS(cudaHostUnregister, cuMemHostUnregister, (void *start),
         release(start, SP_REGISTERED_MEMORY))
SP_CALLS(cudaMemGetInfo, cuMemGetInfo_v2, (size_t * available, size_t *total),
         tell_room(available, total))

/* Pools and advice decide only where memory lies and how long it is kept. */
static char the_pool;
SP_CALLS(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool, (void **pool),
         SP_GIVE(pool, &the_pool))
SP_CALLS(cudaDeviceGetMemPool, cuDeviceGetMemPool, (void **pool), SP_GIVE(pool, &the_pool))
SP_CALLS(cudaMemPoolCreate, cuMemPoolCreate, (void **pool), SP_GIVE(pool, &the_pool))
SP_CALLS(cudaDeviceSetMemPool, cuDeviceSetMemPool, (void), SP_CUDA_OK)
SP_CALLS(cudaMemPoolDestroy, cuMemPoolDestroy, (void), SP_CUDA_OK)
SP_CALLS(cudaMemPoolSetAttribute, cuMemPoolSetAttribute, (void), SP_CUDA_OK)
SP_CALLS(cudaMemPoolSetAccess, cuMemPoolSetAccess, (void), SP_CUDA_OK)
SP_CALLS(cudaMemPoolTrimTo, cuMemPoolTrimTo, (void), SP_CUDA_OK)
SP_CALLS(cudaMemAdvise, cuMemAdvise, (void), SP_CUDA_OK)
SP_CALLS(cudaMemAdvise_v2, cuMemAdvise_v2, (void), SP_CUDA_OK)
SP_CALLS(cudaMemPrefetchAsync, cuMemPrefetchAsync, (void), SP_CUDA_OK)
SP_CALLS(cudaMemPrefetchAsync_v2, cuMemPrefetchAsync_v2, (void), SP_CUDA_OK)

static bool is_host_memory(const sp_memory *memory)
{
    return memory && (memory->kind == SP_PINNED_MEMORY || memory->kind == SP_REGISTERED_MEMORY);
}

/* As cudaMemoryType and CUmemorytype number them. */
enum { UNREGISTERED_TYPE, HOST_TYPE, DEVICE_TYPE, MANAGED_TYPE };

typedef struct {
    int type, device;
    void *on_device, *on_host;
} pointer_attributes;

static pointer_attributes describe_pointer(void *pointer)
{
    enum { NO_DEVICE = -2 };
    const sp_memory *memory = sp_memory_at(pointer);
    if (!memory)
        return (pointer_attributes){UNREGISTERED_TYPE, NO_DEVICE, NULL, pointer};
    if (memory->kind == SP_DEVICE_MEMORY)
        return (pointer_attributes){DEVICE_TYPE, 0, pointer, NULL};
    return (pointer_attributes){is_host_memory(memory) ? HOST_TYPE : MANAGED_TYPE, 0, pointer,
                                pointer};
}

static sp_cuda_status tell_attribute(void *value, int attribute, void *pointer)
{
    enum { TYPE = 2, ON_DEVICE, ON_HOST, IS_MANAGED = 8, ORDINAL, START = 11, SIZE };
    const sp_memory *memory = sp_memory_at(pointer);
    const pointer_attributes facts = describe_pointer(pointer);
    if (!memory)
        return SP_CUDA_INVALID_VALUE;
    switch (attribute) {
    case TYPE:
        return SP_GIVE((int *)value, is_host_memory(memory) ? HOST_TYPE : DEVICE_TYPE);
    case ON_DEVICE:
        return SP_GIVE((void **)value, pointer);
    case ON_HOST:
        return facts.on_host ? SP_GIVE((void **)value, pointer) : SP_CUDA_INVALID_VALUE;
    case IS_MANAGED:
        return SP_GIVE((int *)value, facts.type == MANAGED_TYPE);
    case ORDINAL:
        return SP_GIVE((int *)value, 0);
    case START:
        return SP_GIVE((void **)value, memory->start);
    case SIZE:
        return SP_GIVE((size_t *)value, memory->size);
    default:
        return sp_lack("one of the attributes of cuPointerGetAttribute");
    }
}

static sp_cuda_status tell_range(void **start, size_t *size, const void *pointer)
{
    const sp_memory *memory = sp_memory_at(pointer);
    if (!memory)
        return SP_CUDA_NOT_FOUND;
    (void)SP_GIVE(start, memory->start);
    (void)SP_GIVE(size, memory->size);
    return SP_CUDA_OK;
}

#define OF_HOST_MEMORY(status)                                                                     \
    (is_host_memory(sp_memory_at(pointer)) ? (status) : SP_CUDA_INVALID_VALUE)

SP_CALL(cudaPointerGetAttributes, (pointer_attributes * facts, void *pointer),
        SP_GIVE(facts, describe_pointer(pointer)))
SP_CALL(cuPointerGetAttribute, (void *value, int attribute, void *pointer),
        tell_attribute(value, attribute, pointer))
SP_CALL(cuMemGetAddressRange_v2, (void **start, size_t *size, const void *pointer),
        tell_range(start, size, pointer))
SP_CALLS(cudaHostGetDevicePointer, cuMemHostGetDevicePointer_v2, (void **on_device, void *pointer),
         OF_HOST_MEMORY(SP_GIVE(on_device, pointer)))
SP_CALLS(cudaHostGetFlags, cuMemHostGetFlags, (unsigned *flags, void *pointer),
         OF_HOST_MEMORY(SP_GIVE(flags, sp_memory_at(pointer)->flags)))
