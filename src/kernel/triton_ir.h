/* The shared-memory buffers that a Triton kernel's .ttgir file shows. */
#ifndef SP_KERNEL_TRITON_IR_H
#define SP_KERNEL_TRITON_IR_H

#include "base/text.h"

enum { SP_MAX_IR_DIMENSIONS = 8, SP_MAX_IR_BUFFERS = 1000 };

typedef struct {
    const char *name; /* of its value, such as "acc_12"; may be only digits */
    const char *type; /* as a layout spells it */
    int64_t shape[SP_MAX_IR_DIMENSIONS];
    int dimensions;
    int64_t element_bytes, bytes;
} sp_triton_buffer;

/* In the order of the text. What it cannot make sense of is passed over. */
sp_triton_buffer *sp_read_triton_buffers(sp_arena *arena, const char *ir, int *count);

#endif
