/* Tells a stub from a kernel that works, by its machine code. */
#ifndef SP_KERNEL_STUB_H
#define SP_KERNEL_STUB_H

#include "kernel/kernel.h"

/* `first_parameter` is where the parameters start in constant bank 0, or 0 if there are none. */
sp_body sp_body_of_code(const uint8_t *code, size_t size, int arch, uint32_t first_parameter);

#endif
