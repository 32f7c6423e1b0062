/* Reads kernels from any path: a cubin, fatbin, object, library, executable, wheel, compiler log or
 * Triton cache, or a folder of these. Files are told by their content, and are never run. */
#ifndef SP_KERNEL_READ_H
#define SP_KERNEL_READ_H

#include "kernel/kernel.h"

/* All of it may be left zero. */
typedef struct {
    /* With targets, an image that the driver would pick for none of them may be skipped. Where
     * it would pick nothing of a fatbin, one image is still read, to name the kernels. */
    const sp_target *targets;
    int target_count;
    const char *kernel;        /* list only those that sp_match_kernel() matches to this */
    int jobs;                  /* threads; 0 for one on each core */
    const sp_source *supplied; /* bytes that stand for the files of their names */
    int supplied_count;
    bool takes_saved_scans; /* the JSON of `scan`, which has the figures but no PTX */

    /* These are called on the caller's thread, with `data`. on_progress must not allocate. */
    void (*on_file)(void *data, const char *path); /* each file that is not passed over */
    void (*on_progress)(void *data, int64_t kernels_so_far, int64_t unpacked_bytes_so_far);
    void *data;
} sp_read_options;

/* Adds to `list`, in the order of the input whatever the number of threads. "-" is standard input.
 * A damaged file gets an error and makes the result false, but the rest is still read. A path
 * with no kernels is no error. */
bool sp_read_kernels(sp_arena *arena, sp_findings *findings, const char *path,
                     const sp_read_options *options, sp_kernel_list *list);
/* The same for several paths. A file that is reached twice, or by a link, is read once. */
bool sp_read_all_kernels(sp_arena *arena, sp_findings *findings, sp_strings paths,
                         const sp_read_options *options, sp_kernel_list *list);
/* Whether a path is standard input or a pipe, which can be read only once. */
bool sp_is_stream(const char *path);

#endif
