/* What all files of one call of sp_read_kernels() share. */
#ifndef SP_KERNEL_READER_H
#define SP_KERNEL_READER_H

#include "kernel/batch.h"
#include "kernel/triton.h"

typedef struct {
    sp_arena *arena, *scratch;
    sp_findings *findings;
    const sp_read_options *options;
    sp_kernel_list *list;
    sp_libraries libraries;
    sp_batch *batch;
    sp_triton_cache *triton;
} sp_kernel_reader;

#endif
