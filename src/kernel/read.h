/* Reads kernels from any path: a cubin, fatbin, object, library, executable, wheel, compiler log or
 * Triton cache, or a folder of these. Files are told by their content, and are never run. */
#ifndef SP_KERNEL_READ_H
#define SP_KERNEL_READ_H

#include "kernel/read_options.h"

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
