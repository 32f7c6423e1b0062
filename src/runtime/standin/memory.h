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

typedef enum {
    SP_OF_PROGRAM,
    SP_OF_STANDIN, /* such as a module's variables, which the program cannot free */
    SP_OF_POOL,
    SP_OF_GRAPH /* it is kept for good, since each launch of the graph has it at one address */
} sp_memory_owner;

typedef struct {
    uint64_t now, most;
} sp_memory_use;

typedef struct sp_memory {
    uint8_t *start;
    size_t size;
    sp_memory_kind kind;
    unsigned flags;
    sp_memory_owner owner;
    sp_memory_use *use; /* its pool's, or NULL */
    bool is_live;       /* a graph has allocated it, and nothing has freed it since */
    uint8_t *mapping, *marks;
    uint64_t launches_before; /* none of those can have reached it */
    uint8_t *as_sent;         /* for registered memory: its bytes when the launch began */
    struct sp_memory *next_registered;
} sp_memory;

/* The allocation that holds an address, or NULL. */
sp_memory *sp_memory_at(const void *address);
/* `wanted` has the first members, up to `use`; `start` only for registered memory. *start gets NULL
 * for no bytes. */
sp_cuda_status sp_allocate(void **start, sp_memory wanted);
sp_cuda_status sp_free_memory(sp_memory *memory);
/* Frees all but the pools' memory, and forgets a kernel's error. */
void sp_reset_memory(void);
size_t sp_allocated_bytes(void);

/* Whether the bytes lie in one allocation, or start in the program's ordinary memory. */
bool sp_is_one_stretch(const void *start, size_t size);
/* These two take only such bytes. */
sp_cuda_status sp_copy_bytes(void *to, const void *from, size_t size);
/* With the low `width` bytes of `value`, `count` times. */
sp_cuda_status sp_fill(void *to, unsigned value, size_t width, size_t count);

sp_cuda_status sp_send_launch(sp_cuda_launch launch, const void *parameters, size_t size);
/* For a call that waits for the device. It gives the error of a kernel that trapped. */
sp_cuda_status sp_synchronize(void);
/* The same before the program's own code runs in a stream. */
sp_cuda_status sp_finish_launches(void);

#endif
