/* What the readers of each tool's messages share. */
#ifndef SP_KERNEL_LOG_READER_H
#define SP_KERNEL_LOG_READER_H

#include "kernel/kernel.h"
#include "kernel/log_cursor.h"

typedef struct {
    sp_arena *arena, *scratch;
    sp_findings *findings;
    const sp_source *source;
    sp_kernel_list *list;
    sp_log_cursor cursor;

    /* ptxas and nvlink. */
    int waiting;          /* the kernel whose "Used" line has yet to come, or -1 */
    bool in_properties;   /* the next stack frame is that kernel's */
    int abandoned;        /* kernels that were still waiting when another began */
    int first_suspect;    /* the earliest of those that is not yet marked */
    sp_kernel_list loose; /* figures that came with no kernel's first line */
    sp_kernel_list refused;
    const char *last_function;
    bool unlinked, warned_of_setmaxnreg;

    sp_arch_name image; /* the last that cuobjdump named */
    sp_names triton_names;
} sp_build_log;

/* The place that the cursor has reached. */
sp_loc sp_log_place(const sp_build_log *in);
/* Adds a kernel to a list, with its names and its place. */
sp_kernel *sp_log_add_kernel(sp_build_log *in, sp_kernel_list *list, const char *symbol,
                             sp_loc loc);

/* Each reads on from the phrase that begins its message. */

/* log_ptxas.c: after "info :", "error :", or the digits that may begin a stack frame. */
void sp_log_read_info(sp_build_log *in);
void sp_log_read_error(sp_build_log *in);
void sp_log_read_frame(sp_build_log *in);
/* Settles what waited for the end of the log, whose kernels start at `first`. */
void sp_log_finish_ptxas(sp_build_log *in, int first);

/* log_cuobjdump.c: after "arch =", after "Function", and after a "REG:" that follows none. */
void sp_log_read_image(sp_build_log *in);
void sp_log_read_function(sp_build_log *in);
void sp_log_read_stray_figures(sp_build_log *in);

/* log_triton.c: after "out of resource:". */
void sp_log_read_triton(sp_build_log *in);

#endif
