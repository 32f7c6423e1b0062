/* The calls that allocate, free and describe memory. A CUdeviceptr is passed as a pointer is. */
#include "runtime/standin/copies.h"
#include "runtime/standin/device.h"
#include "runtime/standin/pools.h"
#include "runtime/standin/streams.h"

enum { PITCH_ALIGNMENT = 512 };
/* The flags of host memory, and those that attach managed memory. */
enum { MAPPED = 2, ALL_PINNED_FLAGS = 7, ALL_REGISTERED_FLAGS = 15 };
enum { TO_ALL = 1, TO_HOST, TO_STREAM = 4 };

static sp_cuda_status allocate(void **start, sp_memory wanted)
{
    const sp_cuda_status status = SP_IN_CONTEXT(sp_bypass_streams());
    return status ? status : sp_allocate(start, wanted);
}

static sp_cuda_status allocate_rows(void **start, size_t *pitch, size_t width, size_t rows)
{
    if (!pitch)
        return SP_CUDA_INVALID_VALUE;
    size_t size;
    const size_t padded = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    if (padded < width || __builtin_mul_overflow(padded, rows, &size))
        return SP_CUDA_OUT_OF_MEMORY;
    *pitch = size ? padded : 0;
    return allocate(start, (sp_memory){.size = size});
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
    const sp_cuda_status status = sp_bypass_streams();
    if (status || kind == SP_DEVICE_MEMORY)
        return status ? status : sp_release_device_memory(start);
    if (!memory && kind == SP_REGISTERED_MEMORY)
        return SP_CUDA_HOST_MEMORY_NOT_REGISTERED;
    if (!memory)
        return SP_IF_VALID(!start, SP_CUDA_OK);
    return SP_IF_VALID(memory->start == start && memory->kind == kind, sp_free_memory(memory));
}

static sp_cuda_status tell_room(size_t *available, size_t *total)
{
    (void)SP_GIVE(available, SP_DEVICE_MEMORY_BYTES - sp_allocated_bytes());
    (void)SP_GIVE(total, SP_DEVICE_MEMORY_BYTES);
    return SP_CUDA_OK;
}

#define ALLOCATE(what, with)                                                                       \
    allocate(start, (sp_memory){.size = size, .kind = SP_##what##_MEMORY, .flags = (with)})
#define ALLOCATE_MANAGED SP_IF_VALID(flags == TO_ALL || flags == TO_HOST, ALLOCATE(MANAGED, 0))

/* The driver refuses a size of 0 where the runtime gives NULL. */
SP_CALL(cudaMalloc, (void **start, size_t size), ALLOCATE(DEVICE, 0))
SP_CALL(cuMemAlloc_v2, (void **start, size_t size), SP_IF_VALID(size, ALLOCATE(DEVICE, 0)))
SP_CALL(cudaMallocManaged, (void **start, size_t size, unsigned flags), ALLOCATE_MANAGED)
SP_CALL(cuMemAllocManaged, (void **start, size_t size, unsigned flags),
        SP_IF_VALID(size, ALLOCATE_MANAGED))
SP_CALL(cudaMallocPitch, (void **start, size_t *pitch, size_t width, size_t rows),
        allocate_rows(start, pitch, width, rows))
SP_CALL(cuMemAllocPitch_v2,
        (void **start, size_t *pitch, size_t width, size_t rows, unsigned element),
        SP_IF_VALID(width &&rows && (element == 4 || element == 8 || element == 16),
                    allocate_rows(start, pitch, width, rows)))
SP_CALL(cudaMalloc3D, (sp_pitched_pointer * made, sp_extent size), allocate_slices(made, size))
SP_CALLS(cudaMallocHost, cuMemAllocHost_v2, (void **start, size_t size), ALLOCATE(PINNED, 0))
SP_CALLS(cudaHostAlloc, cuMemHostAlloc, (void **start, size_t size, unsigned flags),
         SP_IF_VALID(flags <= ALL_PINNED_FLAGS, ALLOCATE(PINNED, flags)))
SP_CALLS(cudaHostRegister, cuMemHostRegister_v2, (void *start, size_t size, unsigned flags),
         SP_IF_VALID(flags <= ALL_REGISTERED_FLAGS,
                     allocate(&start,
                              (sp_memory){start, size, SP_REGISTERED_MEMORY, .flags = flags})))
SP_CALLS(cudaFree, cuMemFree_v2, (void *start), release(start, SP_DEVICE_MEMORY))
SP_CALLS(cudaFreeHost, cuMemFreeHost, (void *start), release(start, SP_PINNED_MEMORY))
SP_CALLS(cudaHostUnregister, cuMemHostUnregister, (void *start),
         release(start, SP_REGISTERED_MEMORY))
SP_CALLS(cudaMemGetInfo, cuMemGetInfo_v2, (size_t * available, size_t *total),
         tell_room(available, total))

/* Advice decides only where managed memory lies. */
static sp_cuda_status advise(const void *start, size_t size)
{
    const sp_memory *memory = sp_memory_at(start);
    return SP_IF_VALID(memory && memory->kind == SP_MANAGED_MEMORY && size &&
                           sp_is_one_stretch(start, size),
                       SP_CUDA_OK);
}

static sp_cuda_status attach(sp_stream *stream, const void *start, size_t size, unsigned flags)
{
    const sp_memory *memory = sp_memory_at(start);
    const bool is_whole =
        memory && (!size || size == memory->size || memory->owner == SP_OF_STANDIN);
    const bool has_stream = stream || sp_is_per_thread_call();
    const bool suits = flags == TO_ALL || flags == TO_HOST || (flags == TO_STREAM && has_stream);
    return SP_IF_VALID(is_whole && suits && !advise(start, 1), sp_touch_stream(stream));
}

#define RANGE (const void *start, size_t size)
SP_CALLS(cudaMemAdvise, cuMemAdvise, RANGE, advise(start, size))
SP_CALLS(cudaMemAdvise_v2, cuMemAdvise_v2, RANGE, advise(start, size))
SP_STREAM_CALLS(cudaMemPrefetchAsync, cuMemPrefetchAsync, RANGE, advise(start, size))
SP_STREAM_CALLS(cudaMemPrefetchAsync_v2, cuMemPrefetchAsync_v2, RANGE, advise(start, size))
SP_STREAM_CALLS(cudaStreamAttachMemAsync, cuStreamAttachMemAsync,
                (sp_stream * stream, const void *start, size_t size, unsigned flags),
                attach(stream, start, size, flags))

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

/* CUpointer_attribute */
enum {
    CONTEXT = 1,
    TYPE,
    ON_DEVICE,
    ON_HOST,
    SYNCS = 6,
    ID,
    IS_MANAGED,
    ORDINAL,
    START = 11,
    SIZE,
    IS_MAPPED
};

/* It gives zeros for the program's ordinary memory. */
static sp_cuda_status tell_attribute(void *value, int attribute, void *pointer)
{
    static const sp_memory none;
    const sp_memory *found = sp_memory_at(pointer), *memory = found ? found : &none;
    const pointer_attributes facts = describe_pointer(pointer);
    switch (attribute) {
    case CONTEXT:
        return SP_GIVE((void **)value, found ? sp_the_context() : NULL);
    case TYPE:
        return SP_GIVE((int *)value, facts.type == MANAGED_TYPE ? DEVICE_TYPE : facts.type);
    case ON_DEVICE:
        return SP_GIVE((void **)value, facts.on_device);
    case ON_HOST:
        return SP_GIVE((void **)value, facts.on_host);
    case SYNCS:
    case IS_MANAGED:
        return SP_GIVE((int *)value, facts.type == MANAGED_TYPE);
    case ID:
        return SP_GIVE((uint64_t *)value, (uintptr_t)memory->mapping);
    case ORDINAL:
        return SP_GIVE((int *)value, facts.device);
    case START:
        return SP_GIVE((void **)value, memory->start);
    case SIZE:
        return SP_GIVE((size_t *)value, memory->size);
    case IS_MAPPED:
        return SP_GIVE((bool *)value, found != NULL);
    default:
        return sp_lack("one of the attributes of cuPointerGetAttribute");
    }
}

static sp_cuda_status tell_attributes(unsigned count, const int *attributes, void **values,
                                      void *pointer)
{
    sp_cuda_status status = SP_IF_VALID(attributes && values, SP_CUDA_OK);
    for (unsigned i = 0; i < count && !status; i++)
        status = tell_attribute(values[i], attributes[i], pointer);
    return status;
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

#define OF_HOST_MEMORY(status) SP_IF_VALID(is_host_memory(sp_memory_at(pointer)), status)

SP_CALL(cudaPointerGetAttributes, (pointer_attributes * facts, void *pointer),
        SP_GIVE(facts, describe_pointer(pointer)))
SP_CALL(cuPointerGetAttribute, (void *value, int attribute, void *pointer),
        SP_IF_VALID(sp_memory_at(pointer) &&
                        (attribute != ON_HOST || describe_pointer(pointer).on_host),
                    tell_attribute(value, attribute, pointer)))
SP_CALL(cuPointerGetAttributes,
        (unsigned count, const int *attributes, void **values, void *pointer),
        tell_attributes(count, attributes, values, pointer))
SP_CALL(cuMemGetAddressRange_v2, (void **start, size_t *size, const void *pointer),
        tell_range(start, size, pointer))
SP_CALLS(cudaHostGetDevicePointer, cuMemHostGetDevicePointer_v2,
         (void **on_device, void *pointer, unsigned flags),
         SP_IF_VALID(!flags, OF_HOST_MEMORY(SP_GIVE(on_device, pointer))))
SP_CALLS(cudaHostGetFlags, cuMemHostGetFlags, (unsigned *flags, void *pointer),
         OF_HOST_MEMORY(SP_GIVE(flags, sp_memory_at(pointer)->flags | MAPPED)))
