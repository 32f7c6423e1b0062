/* What a caller wants of the files that kernels are read from. */
#ifndef SP_KERNEL_READ_OPTIONS_H
#define SP_KERNEL_READ_OPTIONS_H

#include "input/triton_metadata.h"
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
    bool takes_saved_scans;   /* the JSON of `scan` */
    sp_read_remarks *remarks; /* is added to */

    /* These are called on the caller's thread, with `data`. on_progress must not allocate. */
    void (*on_file)(void *data, const char *path); /* each file that is not passed over */
    void (*on_progress)(void *data, int64_t kernels_so_far, int64_t unpacked_bytes_so_far);
    /* With this, a fatbin's PTX is read in place of its cubins: what the driver would pick for each
     * target, or else the latest. So are files of PTX. The text lasts only for the call. */
    void (*on_ptx)(void *data, const char *file, const char *path, sp_arch_name arch,
                   const char *text, size_t size);
    void (*on_triton)(void *data, const char *file, const sp_triton_metadata *metadata);
    void *data;
} sp_read_options;

#endif
