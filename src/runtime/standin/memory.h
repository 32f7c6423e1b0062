/* Device memory is the program's own, mapped by smemplan too. So a copy is a memmove(), once the
 * launches before it have ended. */
#ifndef SP_RUNTIME_STANDIN_MEMORY_H
#define SP_RUNTIME_STANDIN_MEMORY_H

#include "runtime/standin/calls.h"

typedef enum {
    SP_DEVICE_MEMORY,
    SP_PINNED_MEMORY,
    SP_MANAGED_MEMORY,
    /* The program had it already, so kernels work on a copy. */
    SP_REGISTERED_MEMORY
} sp_memory_kind;

typedef struct sp_memory {
    uint8_t *start;
    size_t size;
    sp_memory_kind kind;
    unsigned flags;
    uint8_t *mapping, *marks;
    uint64_t launches_before; /* none of those can have reached it */
    uint8_t *as_sent;         /* for registered memory: its bytes when the launch began */
    struct sp_memory *next_registered;
} sp_memory;

/* The allocation that holds an address, or NULL. */
sp_memory *sp_memory_at(const void *address);
/* *start is NULL for no bytes. For registered memory it is given. */
sp_cuda_status sp_allocate(void **start, size_t size, sp_memory_kind kind, unsigned flags);
sp_cuda_status sp_free_memory(sp_memory *memory);
sp_cuda_status sp_free_all_memory(void);
size_t sp_allocated_bytes(void);

sp_cuda_status sp_copy_bytes(void *to, const void *from, size_t size);
/* With the low `width` bytes of `value`, `count` times. */
sp_cuda_status sp_fill(void *to, unsigned value, size_t width, size_t count);

sp_cuda_status sp_send_launch(sp_cuda_launch launch, const void *parameters, size_t size);
/* For a call that waits for the device. It gives the error of a kernel that trapped. */
sp_cuda_status sp_synchronize(void);
/* The same before the program's own code runs in a stream. */
sp_cuda_status sp_finish_launches(void);

#endif
