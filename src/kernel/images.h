/* Unpacks and reads many images, on several threads. */
#ifndef SP_KERNEL_IMAGES_H
#define SP_KERNEL_IMAGES_H

#include "kernel/fatbin.h"
#include "kernel/kernel.h"
#include "kernel/libraries.h"

typedef struct {
    sp_image image; /* its decoder has been loaded */
    const char *file, *library, *path;
    const sp_image_kind *choices;
    int choice_count;
    bool is_final; /* it is loaded as it is, even if it is relocatable, as some of cuBLASLt's are */
    bool awaits_linking; /* it is in the section of -rdc objects */
    bool is_embedded;
    bool keeps_text; /* of PTX */
    /* The outcome. */
    const char *text;
    sp_kernel_list kernels;
    sp_damage damage;
} sp_image_job;

/* Is called on the caller's thread while others run, so it must not allocate. */
typedef void sp_image_progress(void *data, int64_t kernels_so_far, int64_t bytes_so_far);

/* The kernels live until `arena` is freed. `threads` is 0 for one on each core. */
void sp_read_images(sp_arena *arena, const sp_libraries *libraries, sp_image_job *jobs, int count,
                    int threads, sp_image_progress *progress, void *data);

#endif
