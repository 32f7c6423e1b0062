/* The libraries of a scan, and what their names tell. */
#ifndef SP_SCAN_LIBRARY_H
#define SP_SCAN_LIBRARY_H

#include "scan/kinds.h"

/* What the GPU of one of a scan's columns loads of a library. */
typedef struct {
    int least_release; /* the first CUDA whose driver loads all of it, as far as is known */
    bool release_is_unknown;
    bool launch_is_unknown; /* of some kernel, or is in doubt */
    bool has_unread_launch; /* one is stated for code that tells no figures */
    bool is_unpromised;     /* see sp_runs_unpromised() */
} sp_loaded_code;

/* What is loaded as a whole: a file, a member of a wheel, or a static library. All of Triton's
 * kernels count as one. */
typedef struct {
    const char *name, *path; /* "p.whl(p/_C.so)" and "p.whl" */
    const char *label;       /* the shortest end of its name that no other has: "_C.so" */
    /* A package may ship a library once for each CUDA version, and load one of them. This is the
     * first of those, or else the library itself. */
    int first_version;
    bool has_other_versions;
    sp_kernel_origin origin; /* of its first kernel */
    bool has_lto;            /* code for link-time optimization, which names no kernel */
    int kernel_count;
    int release;            /* the latest CUDA that built any of it; 0 if unknown */
    sp_image_kinds kinds;   /* all that it holds */
    sp_loaded_code *loaded; /* for each column */
} sp_scanned_library;

/* Fills in the labels and the versions. */
void sp_name_libraries(sp_arena *arena, sp_scanned_library *libraries, int count);
/* Whether its file's name has a CUDA version, as "libops_cuda128.so" and "ops.cu12.so" do. */
bool sp_names_cuda_version(const sp_scanned_library *library);
/* For each of `before`, the index of the same library in `after`, or -1. */
int *sp_pair_libraries(sp_arena *arena, const sp_scanned_library *before, int before_count,
                       const sp_scanned_library *after, int after_count);

#endif
