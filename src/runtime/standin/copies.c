#include "runtime/standin/copies.h"

#include "runtime/standin/modules.h"
#include "runtime/standin/streams.h"

enum { ANY_DIRECTION = 4 };

static sp_cuda_status describe_rows(sp_stream_work *work, sp_memory_rows to, sp_memory_rows from,
                                    sp_extent size, unsigned kind)
{
    *work = (sp_stream_work){SP_COPY_WORK,          .to = to,
                             .from = from,          .width = size.width,
                             .height = size.height, .depth = size.depth};
    if (kind > ANY_DIRECTION)
        return SP_CUDA_INVALID_DIRECTION;
    const bool rows_overlap =
        size.height > 1 && (size.width > to.row_pitch || size.width > from.row_pitch);
    return rows_overlap ? SP_CUDA_INVALID_PITCH : SP_CUDA_OK;
}

sp_cuda_status sp_describe_copy(sp_stream_work *work, void *to, void *from, size_t size,
                                unsigned kind)
{
    return describe_rows(work, (sp_memory_rows){.start = to}, (sp_memory_rows){.start = from},
                         (sp_extent){size, 1, 1}, kind);
}

static sp_memory_rows rows_from(sp_pitched_pointer memory, sp_extent place)
{
    const size_t slice = memory.pitch * memory.height;
    const size_t offset = place.width + place.height * memory.pitch + place.depth * slice;
    return (sp_memory_rows){(char *)memory.start + offset, memory.pitch, slice};
}

sp_cuda_status sp_describe_copy_3d(sp_stream_work *work, const sp_copy_3d *copy)
{
    if (!copy || !copy->from.memory.start || !copy->to.memory.start)
        return SP_CUDA_INVALID_VALUE;
    return describe_rows(work, rows_from(copy->to.memory, copy->to.place),
                         rows_from(copy->from.memory, copy->from.place), copy->size, copy->kind);
}

sp_cuda_status sp_describe_fill(sp_stream_work *work, sp_memory_rows to, unsigned value,
                                unsigned element_bytes, sp_extent size)
{
    *work = (sp_stream_work){
        SP_FILL_WORK,        .to = to,       .width = size.width,           .height = size.height,
        .depth = size.depth, .value = value, .element_bytes = element_bytes};
    const bool is_element = element_bytes == 1 || element_bytes == 2 || element_bytes == 4;
    return is_element && (size.height <= 1 || size.width <= to.row_pitch / element_bytes)
               ? SP_CUDA_OK
               : SP_CUDA_INVALID_VALUE;
}

static sp_cuda_status copy(void *to, void *from, size_t size, unsigned kind, sp_stream *stream)
{
    sp_stream_work work;
    const sp_cuda_status status = sp_describe_copy(&work, to, from, size, kind);
    return status ? status : sp_submit(stream, &work);
}

static sp_cuda_status copy_2d(sp_memory_rows to, sp_memory_rows from, sp_extent size, unsigned kind,
                              sp_stream *stream)
{
    sp_stream_work work;
    const sp_cuda_status status = describe_rows(&work, to, from, size, kind);
    return status ? status : sp_submit(stream, &work);
}

static sp_cuda_status copy_3d(const sp_copy_3d *given, sp_stream *stream)
{
    sp_stream_work work;
    const sp_cuda_status status = sp_describe_copy_3d(&work, given);
    return status ? status : sp_submit(stream, &work);
}

/* CUDA_MEMCPY2D */
typedef struct {
    size_t x, y;
    enum { ON_HOST = 1 } type;
    void *on_host, *on_device, *array;
    size_t pitch;
} driver_side;

typedef struct {
    driver_side from, to;
    size_t width, height;
} driver_copy_2d;

static sp_memory_rows rows_of(driver_side side)
{
    char *start = side.type == ON_HOST ? side.on_host : side.on_device;
    return (sp_memory_rows){start ? start + side.x + side.y * side.pitch : NULL, side.pitch, 0};
}

static sp_cuda_status copy_for_driver(const driver_copy_2d *given, sp_stream *stream)
{
    return given ? copy_2d(rows_of(given->to), rows_of(given->from),
                           (sp_extent){given->width, given->height, 1}, ANY_DIRECTION, stream)
                 : SP_CUDA_INVALID_VALUE;
}

static sp_cuda_status copy_symbol(const void *symbol, size_t offset, bool to_symbol, void *other,
                                  size_t size, sp_stream *stream)
{
    void *address;
    const sp_cuda_status status = sp_find_symbol(symbol, offset, size, &address);
    return status ? status
                  : copy(to_symbol ? address : other, to_symbol ? other : address, size,
                         ANY_DIRECTION, stream);
}

static sp_cuda_status fill(sp_memory_rows to, unsigned value, unsigned element_bytes,
                           sp_extent size, sp_stream *stream)
{
    sp_stream_work work;
    const sp_cuda_status status = sp_describe_fill(&work, to, value, element_bytes, size);
    return status ? status : sp_submit(stream, &work);
}

/* A call, and its twin that takes a stream after the same parameters. */
#define LIST(...) __VA_ARGS__
#define WITH_TWIN(name, twin, parameters, function, ...)                                           \
    SP_CALL(name, parameters, function(__VA_ARGS__, NULL))                                         \
    SP_CALL(twin, (LIST parameters, sp_stream * stream), function(__VA_ARGS__, stream))
#define PLAIN_COPY(name, twin)                                                                     \
    WITH_TWIN(name, twin, (void *to, void *from, size_t size), copy, to, from, size, ANY_DIRECTION)
#define FILL(name, twin, T)                                                                        \
    WITH_TWIN(name, twin, (void *to, T value, size_t count), fill, (sp_memory_rows){.start = to},  \
              value, sizeof(T), (sp_extent){count, 1, 1})
#define FILL_2D(name, twin, T)                                                                     \
    WITH_TWIN(name, twin, (void *to, size_t pitch, T value, size_t width, size_t height), fill,    \
              (sp_memory_rows){to, pitch, 0}, value, sizeof(T), (sp_extent){width, height, 1})

WITH_TWIN(cudaMemcpy, cudaMemcpyAsync, (void *to, void *from, size_t size, unsigned kind), copy, to,
          from, size, kind)
WITH_TWIN(cudaMemcpyPeer, cudaMemcpyPeerAsync,
          (void *to, SP_UNUSED int to_device, void *from, SP_UNUSED int from_device, size_t size),
          copy, to, from, size, ANY_DIRECTION)
WITH_TWIN(cudaMemcpy2D, cudaMemcpy2DAsync,
          (void *to, size_t to_pitch, void *from, size_t from_pitch, size_t width, size_t height,
           unsigned kind),
          copy_2d, (sp_memory_rows){to, to_pitch, 0}, (sp_memory_rows){from, from_pitch, 0},
          (sp_extent){width, height, 1}, kind)
WITH_TWIN(cudaMemcpy3D, cudaMemcpy3DAsync, (const sp_copy_3d *given), copy_3d, given)
WITH_TWIN(cudaMemcpyToSymbol, cudaMemcpyToSymbolAsync,
          (const void *symbol, void *from, size_t size, size_t offset, SP_UNUSED unsigned kind),
          copy_symbol, symbol, offset, true, from, size)
WITH_TWIN(cudaMemcpyFromSymbol, cudaMemcpyFromSymbolAsync,
          (void *to, const void *symbol, size_t size, size_t offset, SP_UNUSED unsigned kind),
          copy_symbol, symbol, offset, false, to, size)
PLAIN_COPY(cuMemcpy, cuMemcpyAsync)
PLAIN_COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2)
PLAIN_COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2)
PLAIN_COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2)
WITH_TWIN(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, (const driver_copy_2d *given), copy_for_driver, given)
SP_CALL(cuMemcpy2DUnaligned_v2, (const driver_copy_2d *given), copy_for_driver(given, NULL))

WITH_TWIN(cudaMemset, cudaMemsetAsync, (void *to, unsigned value, size_t count), fill,
          (sp_memory_rows){.start = to}, value, 1, (sp_extent){count, 1, 1})
WITH_TWIN(cudaMemset2D, cudaMemset2DAsync,
          (void *to, size_t pitch, unsigned value, size_t width, size_t height), fill,
          (sp_memory_rows){to, pitch, 0}, value, 1, (sp_extent){width, height, 1})
WITH_TWIN(cudaMemset3D, cudaMemset3DAsync, (sp_pitched_pointer to, unsigned value, sp_extent size),
          fill, (sp_memory_rows){to.start, to.pitch, to.pitch *to.height}, value, 1, size)
FILL(cuMemsetD8_v2, cuMemsetD8Async, uint8_t)
FILL(cuMemsetD16_v2, cuMemsetD16Async, uint16_t)
FILL(cuMemsetD32_v2, cuMemsetD32Async, uint32_t)
FILL_2D(cuMemsetD2D8_v2, cuMemsetD2D8Async, uint8_t)
FILL_2D(cuMemsetD2D16_v2, cuMemsetD2D16Async, uint16_t)
FILL_2D(cuMemsetD2D32_v2, cuMemsetD2D32Async, uint32_t)
