/* Images wait here until there are enough to keep the threads busy. Then their kernels are named
 * and go to the list, in the order in which the images came. */
#ifndef SP_KERNEL_BATCH_H
#define SP_KERNEL_BATCH_H

#include "kernel/images.h"
#include "kernel/read_options.h"

typedef struct sp_batch sp_batch;

/* The batch lives in `scratch`, and the list's kernels in `arena`. */
sp_batch *sp_new_batch(sp_arena *arena, sp_arena *scratch, sp_findings *findings,
                       sp_libraries *libraries, const sp_read_options *options,
                       sp_kernel_list *list);
/* The job's names are kept. Its bytes must last until sp_batch_hold() is given their arena. */
sp_damage sp_batch_add(sp_batch *batch, sp_image_job job);
/* Takes over the arena of a file whose images have all been added, with `bytes` of memory in it. */
void sp_batch_hold(sp_batch *batch, sp_arena *file_arena, uint64_t bytes);
/* Shows progress, after so many bytes were read that are no image. */
void sp_batch_count_bytes(sp_batch *batch, uint64_t bytes);
/* Reads all that waits. */
void sp_batch_flush(sp_batch *batch);
/* Appends a kernel with all its names, unless the options rule it out. */
void sp_batch_keep(sp_batch *batch, const sp_kernel *kernel);

/* An error about the member `file` of `path`, or about `path` itself. */
void sp_report_damage(sp_findings *findings, const char *path, const char *file, sp_damage damage);

#endif
