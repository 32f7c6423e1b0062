#include "runtime/standin/copies.h"

#include "runtime/standin/memory.h"
#include "runtime/standin/modules.h"
#include "runtime/standin/streams.h"

/* cudaMemcpyKind has a bit for each side that is said to be the device's. */
enum { TO_DEVICE = 1, FROM_DEVICE = 2, WITHIN_DEVICE = 3, ANY_DIRECTION = 4 };
enum { HOST_TYPE = 1 }; /* of CUmemorytype */

/* One side of a copy. A pitch or a height of 0 is one that was not given. */
typedef struct {
    sp_pitched_pointer memory;
    sp_extent place;
} side;

static sp_cuda_status find_rows(sp_memory_rows *rows, side s, sp_extent size, bool is_on_device)
{
    const size_t pitch = s.memory.pitch, height = s.memory.height, slice = pitch * height;
    if (((size.height > 1 || size.depth > 1) && size.width > pitch) ||
        (size.depth > 1 && size.height > height))
        return SP_CUDA_INVALID_PITCH;
    if (!s.memory.start || (pitch && s.place.width + size.width > pitch) ||
        (height && s.place.height + size.height > height))
        return SP_CUDA_INVALID_VALUE;
    const size_t offset = s.place.width + s.place.height * pitch + s.place.depth * slice;
    *rows = (sp_memory_rows){(char *)s.memory.start + offset, pitch, slice};
    return SP_IF_VALID(!is_on_device || sp_memory_at(rows->start), SP_CUDA_OK);
}

static sp_cuda_status describe_rows(sp_stream_work *work, side to, side from, sp_extent size,
                                    unsigned kind)
{
    *work = (sp_stream_work){SP_COPY_WORK, .width = size.width, .height = size.height,
                             .depth = size.depth, .element_bytes = 1};
    if (kind > ANY_DIRECTION || sp_is_empty_work(work))
        return kind > ANY_DIRECTION ? SP_CUDA_INVALID_DIRECTION : SP_CUDA_OK;
    const sp_cuda_status status = find_rows(&work->to, to, size, kind & TO_DEVICE);
    return status ? status : find_rows(&work->from, from, size, kind & FROM_DEVICE);
}

static side rows_at(void *start, size_t pitch)
{
    return (side){.memory = {start, .pitch = pitch}};
}

sp_cuda_status sp_describe_copy(sp_stream_work *work, void *to, void *from, size_t size,
                                unsigned kind)
{
    return describe_rows(work, rows_at(to, 0), rows_at(from, 0), (sp_extent){size, 1, 1}, kind);
}

sp_cuda_status sp_describe_copy_3d(sp_stream_work *work, const sp_copy_3d *copy)
{
    return SP_IF_VALID(copy, describe_rows(work, (side){copy->to.memory, copy->to.place},
                                           (side){copy->from.memory, copy->from.place}, copy->size,
                                           copy->kind));
}

#define DRIVER_MEMORY(s) ((s).type == HOST_TYPE ? (s).on_host : (s).on_device)
#define DRIVER_SIDE(s)                                                                             \
    (side)                                                                                         \
    {                                                                                              \
        {DRIVER_MEMORY(s), (s).pitch, 0, (s).height}, (s).place                                    \
    }

sp_cuda_status sp_describe_driver_copy(sp_stream_work *work, const sp_driver_copy_3d *copy)
{
    return SP_IF_VALID(copy, describe_rows(work, DRIVER_SIDE(copy->to), DRIVER_SIDE(copy->from),
                                           copy->size, ANY_DIRECTION));
}

sp_cuda_status sp_describe_symbol_copy(sp_stream_work *work, const void *symbol, size_t offset,
                                       bool to_symbol, void *other, size_t size, unsigned kind)
{
    void *address = NULL;
    const sp_cuda_status status =
        size ? sp_find_symbol(symbol, offset, size, &address) : SP_CUDA_OK;
    if (status || (kind != ANY_DIRECTION && !(kind & (to_symbol ? TO_DEVICE : FROM_DEVICE))))
        return status ? status : SP_CUDA_INVALID_DIRECTION;
    return sp_describe_copy(work, to_symbol ? address : other, to_symbol ? other : address, size,
                            kind);
}

sp_cuda_status sp_describe_fill(sp_stream_work *work, sp_memory_rows to, unsigned value,
                                unsigned element_bytes, sp_extent size)
{
    *work = (sp_stream_work){
        SP_FILL_WORK,        .to = to,       .width = size.width,           .height = size.height,
        .depth = size.depth, .value = value, .element_bytes = element_bytes};
    if ((element_bytes != 1 && element_bytes != 2 && element_bytes != 4) ||
        (uintptr_t)to.start % element_bytes)
        return SP_CUDA_INVALID_VALUE;
    const bool has_rows = size.height <= 1 || (size.width <= to.row_pitch / element_bytes &&
                                               to.row_pitch % element_bytes == 0);
    const bool has_slices = size.depth <= 1 || size.height * to.row_pitch <= to.slice_pitch;
    return SP_IF_VALID(has_rows && has_slices, SP_CUDA_OK);
}

/* CUDA_MEMCPY2D */
typedef struct {
    struct {
        size_t x, y;
        int type;
        void *on_host, *on_device, *array;
        size_t pitch;
    } from, to;
    size_t width, height;
} driver_copy_2d;

#define DRIVER_ROWS(s)                                                                             \
    (side)                                                                                         \
    {                                                                                              \
        {DRIVER_MEMORY(s), .pitch = (s).pitch},                                                    \
        {                                                                                          \
            (s).x, (s).y, 0                                                                        \
        }                                                                                          \
    }

static sp_cuda_status describe_driver_rows(sp_stream_work *work, const driver_copy_2d *copy)
{
    return SP_IF_VALID(copy,
                       describe_rows(work, DRIVER_ROWS(copy->to), DRIVER_ROWS(copy->from),
                                     (sp_extent){copy->width, copy->height, 1}, ANY_DIRECTION));
}

static sp_cuda_status describe_peer_copy(sp_stream_work *work, void *to, void *from, size_t size,
                                         int devices)
{
    return SP_ON_DEVICE(devices, sp_describe_copy(work, to, from, size, WITHIN_DEVICE));
}

static sp_cuda_status submit(sp_stream *stream, const sp_stream_work *work, sp_cuda_status status)
{
    return status ? status : sp_submit(stream, work);
}

/* The lock guards it: the work that a call describes and submits. */
static sp_stream_work described;

/* A call, and its twin that takes a stream after the same parameters. */
#define LIST(...) __VA_ARGS__
#define SUBMIT(stream, describe, ...) submit(stream, &described, describe(&described, __VA_ARGS__))
#define WITH_TWIN(name, twin, parameters, ...)                                                     \
    SP_CALLS(name, name##_ptds, parameters, SUBMIT(NULL, __VA_ARGS__))                             \
    SP_STREAM_CALL(twin, (LIST parameters, sp_stream * stream), SUBMIT(stream, __VA_ARGS__))
#define PLAIN_COPY(name, twin, kind)                                                               \
    WITH_TWIN(name, twin, (void *to, void *from, size_t size), sp_describe_copy, to, from, size,   \
              kind)
#define FILL(name, twin, T)                                                                        \
    WITH_TWIN(name, twin, (void *to, T value, size_t count), sp_describe_fill,                     \
              (sp_memory_rows){.start = to}, value, sizeof(T), (sp_extent){count, 1, 1})
#define FILL_2D(name, twin, T)                                                                     \
    WITH_TWIN(name, twin, (void *to, size_t pitch, T value, size_t width, size_t height),          \
              sp_describe_fill, (sp_memory_rows){to, pitch, 0}, value, sizeof(T),                  \
              (sp_extent){width, height, 1})

WITH_TWIN(cudaMemcpy, cudaMemcpyAsync, (void *to, void *from, size_t size, unsigned kind),
          sp_describe_copy, to, from, size, kind)
WITH_TWIN(cudaMemcpyPeer, cudaMemcpyPeerAsync,
          (void *to, int to_device, void *from, int from_device, size_t size), describe_peer_copy,
          to, from, size, to_device | from_device)
WITH_TWIN(cudaMemcpy2D, cudaMemcpy2DAsync,
          (void *to, size_t to_pitch, void *from, size_t from_pitch, size_t width, size_t height,
           unsigned kind),
          describe_rows, rows_at(to, to_pitch), rows_at(from, from_pitch),
          (sp_extent){width, height, 1}, kind)
WITH_TWIN(cudaMemcpy3D, cudaMemcpy3DAsync, (const sp_copy_3d *given), sp_describe_copy_3d, given)
WITH_TWIN(cudaMemcpyToSymbol, cudaMemcpyToSymbolAsync,
          (const void *symbol, void *from, size_t size, size_t offset, unsigned kind),
          sp_describe_symbol_copy, symbol, offset, true, from, size, kind)
WITH_TWIN(cudaMemcpyFromSymbol, cudaMemcpyFromSymbolAsync,
          (void *to, const void *symbol, size_t size, size_t offset, unsigned kind),
          sp_describe_symbol_copy, symbol, offset, false, to, size, kind)
PLAIN_COPY(cuMemcpy, cuMemcpyAsync, ANY_DIRECTION)
PLAIN_COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, TO_DEVICE)
PLAIN_COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, FROM_DEVICE)
PLAIN_COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, WITHIN_DEVICE)
WITH_TWIN(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, (const driver_copy_2d *given), describe_driver_rows,
          given)
SP_CALLS(cuMemcpy2DUnaligned_v2, cuMemcpy2DUnaligned_v2_ptds, (const driver_copy_2d *given),
         SUBMIT(NULL, describe_driver_rows, given))
WITH_TWIN(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, (const sp_driver_copy_3d *given),
          sp_describe_driver_copy, given)

WITH_TWIN(cudaMemset, cudaMemsetAsync, (void *to, unsigned value, size_t count), sp_describe_fill,
          (sp_memory_rows){.start = to}, value, 1, (sp_extent){count, 1, 1})
WITH_TWIN(cudaMemset2D, cudaMemset2DAsync,
          (void *to, size_t pitch, unsigned value, size_t width, size_t height), sp_describe_fill,
          (sp_memory_rows){to, pitch, 0}, value, 1, (sp_extent){width, height, 1})
WITH_TWIN(cudaMemset3D, cudaMemset3DAsync, (sp_pitched_pointer to, unsigned value, sp_extent size),
          sp_describe_fill, (sp_memory_rows){to.start, to.pitch, to.pitch *to.height}, value, 1,
          size)
FILL(cuMemsetD8_v2, cuMemsetD8Async, uint8_t)
FILL(cuMemsetD16_v2, cuMemsetD16Async, uint16_t)
FILL(cuMemsetD32_v2, cuMemsetD32Async, uint32_t)
FILL_2D(cuMemsetD2D8_v2, cuMemsetD2D8Async, uint8_t)
FILL_2D(cuMemsetD2D16_v2, cuMemsetD2D16Async, uint16_t)
FILL_2D(cuMemsetD2D32_v2, cuMemsetD2D32Async, uint32_t)
