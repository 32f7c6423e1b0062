/* The matrix of libraries and GPUs: how much of each library has code there, and for what driver.
 */
#ifndef SP_SCAN_MATRIX_H
#define SP_SCAN_MATRIX_H

#include "scan/scan.h"

/* What --require can ask for. */
typedef enum { SP_REQUIRE_NATIVE, SP_REQUIRE_COMPLETE, SP_REQUIRE_COUNT } sp_code_requirement;

extern const char *const sp_requirement_names[SP_REQUIRE_COUNT];

typedef struct {
    int driver;        /* the branch of --driver; 0 if absent */
    unsigned required; /* 1 << sp_code_requirement */
} sp_fleet;

/* The `runs` of the JSON, from worst to best. */
typedef enum {
    SP_RUNS_NONE,
    SP_RUNS_UNKNOWN,
    SP_RUNS_PARTIAL,
    SP_RUNS_JIT,
    SP_RUNS_NATIVE
} sp_runs_how;

/* Kernels of like names that a GPU lacks. */
typedef struct {
    const char *name;
    int kernels, stubs; /* the first counts the second too */
} sp_family;

/* One library on one GPU. */
typedef struct {
    const sp_scanned_library *library;
    const sp_target *target; /* NULL in a scan without targets */
    const sp_loaded_code *loaded;
    int kernels[SP_GETS_COUNT];
    bool has_nothing;   /* that does any work */
    sp_family *missing; /* the largest first */
    int family_count;
    int driver; /* the least for both the code and the GPU; 0 if unknown, or without code */

    /* These come from its problems: see scan/outcome.h. */
    sp_runs_how runs;
    sp_code_set code_errors, launch_errors;
    int failing_kernels, sparse_kernels, unjudged_kernels; /* sparse: with too few blocks */
    bool is_spare; /* the library's build for another CUDA version stands for it */
} sp_matrix_cell;

typedef struct {
    sp_matrix_cell *cells; /* library by library */
    int column_count, cell_count;
} sp_matrix;

sp_matrix sp_matrix_of(sp_arena *arena, const sp_scan *scan);
/* The least driver that knows a GPU, whatever it runs. 0 if unknown, and for NULL. */
int sp_driver_of_gpu(const sp_target *target);

static inline sp_matrix_cell *sp_cell_at(const sp_matrix *matrix, int library, int column)
{
    return &matrix->cells[(int64_t)library * matrix->column_count + column];
}

/* Stubs count. */
static inline int sp_missing_kernels(const int kernels[SP_GETS_COUNT])
{
    return kernels[SP_GETS_NOTHING] + kernels[SP_GETS_STUB];
}

static inline int sp_all_kernels(const int kernels[SP_GETS_COUNT])
{
    return sp_missing_kernels(kernels) + kernels[SP_GETS_UNKNOWN] + kernels[SP_GETS_PTX] +
           kernels[SP_GETS_NATIVE];
}

#endif
