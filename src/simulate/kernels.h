/* Finds the kernels to simulate, in PTX files, binaries and Triton caches. */
#ifndef SP_SIMULATE_KERNELS_H
#define SP_SIMULATE_KERNELS_H

#include "input/triton_metadata.h"
#include "kernel/read_options.h"
#include "ptx/module.h"

typedef struct {
    sp_ptx_module *module;
    int function;
    const char *name;                 /* demangled */
    const sp_source *ptx;             /* named after the file that it came from */
    bool is_text;                     /* that file is the PTX itself */
    const sp_triton_metadata *triton; /* may be NULL */
} sp_ptx_kernel;

/* Start with the first three members. */
typedef struct {
    sp_arena *arena;
    sp_findings *findings;
    const char *wanted; /* as --kernel; NULL for all */
    sp_ptx_kernel *items;
    int count;
    sp_kernel_list others;  /* only their names, for saying what there is */
    sp_strings without_ptx; /* the names of wanted kernels that are there only as machine code */
    sp_strings read;        /* the paths that were read */
} sp_ptx_kernels;

/* All are false after an error. The text is kept. */
bool sp_add_kernels_of_text(sp_ptx_kernels *kernels, const sp_source *ptx, bool is_text);
/* Of anything that `scan` reads. `options` has the target, the threads and the supplied bytes. */
bool sp_add_kernels_of_files(sp_ptx_kernels *kernels, sp_strings paths, sp_read_options options);
/* Keeps those that `wanted` names best, and reads their code. It is an error if there are none.
 * `from` names the inputs. */
bool sp_finish_kernels(sp_ptx_kernels *kernels, const char *from);

/* Only its two names are filled in, for matching them. */
sp_kernel sp_names_of_kernel(const sp_ptx_kernel *kernel);
/* An error at a line of the kernel's PTX, or for line 0 about the kernel. */
void sp_report_in_ptx(sp_findings *findings, const sp_ptx_kernel *kernel, int line,
                      const char *message);

#endif
