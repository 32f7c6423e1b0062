/* Copies and fills, from the forms in which programs give them. Each makes work for a stream or a
 * graph. */
#ifndef SP_RUNTIME_STANDIN_COPIES_H
#define SP_RUNTIME_STANDIN_COPIES_H

#include "runtime/standin/work.h"

/* cudaPitchedPtr; cudaExtent and cudaPos; cudaMemcpy3DParms. */
typedef struct {
    void *start;
    size_t pitch, width, height;
} sp_pitched_pointer;

typedef struct {
    size_t width, height, depth;
} sp_extent;

typedef struct {
    struct {
        void *array;
        sp_extent place;
        sp_pitched_pointer memory;
    } from, to;
    sp_extent size;
    unsigned kind;
} sp_copy_3d;

/* CUDA_MEMCPY3D */
typedef struct {
    struct {
        sp_extent place;
        size_t level;
        int type;
        void *on_host, *on_device, *array, *reserved;
        size_t pitch, height;
    } from, to;
    sp_extent size;
} sp_driver_copy_3d;

sp_cuda_status sp_describe_copy(sp_stream_work *work, void *to, void *from, size_t size,
                                unsigned kind);
sp_cuda_status sp_describe_copy_3d(sp_stream_work *work, const sp_copy_3d *copy);
sp_cuda_status sp_describe_driver_copy(sp_stream_work *work, const sp_driver_copy_3d *copy);
/* `other` is the side that is not the variable. */
sp_cuda_status sp_describe_symbol_copy(sp_stream_work *work, const void *symbol, size_t offset,
                                       bool to_symbol, void *other, size_t size, unsigned kind);
sp_cuda_status sp_describe_fill(sp_stream_work *work, sp_memory_rows to, unsigned value,
                                unsigned element_bytes, sp_extent size);

#endif
