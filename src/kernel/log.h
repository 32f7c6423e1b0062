/* Reads what compilers print: ptxas and nvlink with -v, their refusals, a JIT's log,
 * `cuobjdump -res-usage`, and Triton's "out of resource". */
#ifndef SP_KERNEL_LOG_H
#define SP_KERNEL_LOG_H

#include "kernel/kernel.h"

enum { SP_MAX_LOG_MIB = 64 };

/* Whether a NUL-terminated text has any of the phrases that come with a kernel's figures. */
bool sp_is_compiler_log(const char *text);
/* Adds the log's kernels to the list. False after an error; having none is one. */
bool sp_read_compiler_log(sp_arena *arena, sp_findings *findings, const sp_source *source,
                          sp_kernel_list *list);
/* Where the linker has figures for a kernel, from item `first` on, they replace ptxas's. Reading a
 * log does this; do it again for a build whose steps are in several logs. */
void sp_prefer_linked(sp_arena *arena, sp_kernel_list *list, int first);
/* Says which architecture a kernel is for, and takes the reserve off its bytes if that is due. */
void sp_settle_arch(sp_kernel *kernel, sp_arch_name arch);

#endif
