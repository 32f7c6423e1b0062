/* The kernels in the JSON that `scan` wrote, for use as a baseline. */
#ifndef SP_INPUT_SAVED_SCAN_H
#define SP_INPUT_SAVED_SCAN_H

#include "target/target.h"

/* A figure that is null or absent is -1. */
typedef struct {
    const char *name, *mangled, *file;
    sp_arch_name arch;
    bool is_triton, is_from_log, provisional;
    int64_t registers, barriers, static_bytes, stack_bytes;
    int64_t max_threads, required_threads, cluster_size, tensor_columns;
    int64_t given_threads; /* only if the user had stated them */
    int64_t dynamic_bytes;
    bool dynamic_given;
} sp_saved_kernel;

typedef struct {
    sp_saved_kernel *items;
    int count;
} sp_saved_kernels;

/* The list is put in `scratch`, and its strings in `arena`. False after an error. */
bool sp_read_saved_scan(sp_arena *arena, sp_arena *scratch, sp_findings *findings,
                        const sp_source *source, sp_saved_kernels *kernels);

#endif
