/* What a compiler made of one kernel for one architecture. */
#ifndef SP_KERNEL_KERNEL_H
#define SP_KERNEL_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *mangled;
    bool arch_specific; /* compiled for an `a` target */
    int64_t registers;
    int64_t barriers;     /* -1 if the log has no count */
    int64_t static_bytes; /* includes an arena with static storage */
    int64_t stack_bytes, spill_store_bytes, spill_load_bytes;
} sp_kernel;

#endif
