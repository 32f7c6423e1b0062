/* The kernels in the JSON that `scan` wrote, for use as a baseline. */
#ifndef SP_INPUT_SAVED_SCAN_H
#define SP_INPUT_SAVED_SCAN_H

#include "target/target.h"

/* A figure that is null or absent is -1. */
typedef struct {
    const char *name, *mangled, *file, *library;
    sp_arch_name arch;
    bool is_triton, is_from_log, is_ptx, is_stub, provisional;
    int64_t registers, barriers, static_bytes, stack_bytes;
    int64_t max_threads, required_threads, cluster_size, tensor_columns;
    int64_t given_threads; /* only if the user had stated them */
    int64_t dynamic_bytes;
    bool dynamic_given;
    const char *layout; /* NULL unless the kernel had a record of one; then also these, or -1 */
    int64_t layout_threads, layout_bytes, layout_cluster_size;
} sp_saved_kernel;

/* One kind of code that a library holds. */
typedef struct {
    const char *library;
    sp_arch_name arch;
    sp_code_form form;
} sp_saved_code;

typedef struct {
    sp_saved_kernel *kernels;
    int kernel_count;
    sp_saved_code *code; /* none in a scan of release 0.2 */
    int code_count;
    sp_strings targets; /* its -t */
    const char *kernel; /* its --kernel, or NULL */
} sp_saved_scan;

/* The kernels and the code are put in `scratch`, and all else in `arena`. False after an error,
 * which a scan that had failed to read its own input is too. */
bool sp_read_saved_scan(sp_arena *arena, sp_arena *scratch, sp_findings *findings,
                        const sp_source *source, sp_saved_scan *scan);

#endif
