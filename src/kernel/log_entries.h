/* A ptxas log as read: what ptxas_log.c finds and ptxas_lookup.c chooses from. */
#ifndef SP_KERNEL_LOG_ENTRIES_H
#define SP_KERNEL_LOG_ENTRIES_H

#include "kernel/log.h"

/* One compilation of one kernel. */
typedef struct {
    sp_kernel compiled;
    sp_arch_name arch;
    size_t offset; /* of its "Compiling entry function" */
    int next;      /* the same kernel's next entry, or -1 */
    enum { SP_ENTRY_UNFINISHED, SP_ENTRY_WHOLE, SP_ENTRY_INTERLEAVED } state;
} sp_ptxas_entry;

typedef struct {
    const char *symbol;
    const char *plain; /* "ns::gemm", or the symbol if that is not mangled */
    int first, last;   /* entries */
} sp_ptxas_kernel;

struct sp_ptxas_log {
    const sp_source *source;
    sp_ptxas_entry *entries;
    int entry_count;
    sp_ptxas_kernel *kernels;
    int kernel_count;
};

#endif
