/* Reads the output of `nvcc -Xptxas -v`. */
#ifndef SP_KERNEL_LOG_H
#define SP_KERNEL_LOG_H

#include "kernel/kernel.h"
#include "target/target.h"

enum { SP_MAX_LOG_MIB = 64 };

typedef struct sp_ptxas_log sp_ptxas_log;

/* NULL after an error. */
const sp_ptxas_log *sp_read_ptxas_log(sp_arena *arena, sp_findings *findings,
                                      const sp_source *source);
/* The entry of one kernel (NULL: the only one) for a target. Else NULL, after an error that lists
 * what the log has. */
const sp_kernel *sp_ptxas_usage(sp_arena *arena, sp_findings *findings, const sp_ptxas_log *log,
                                const char *kernel, const sp_target *target);

#endif
