/* The device memory of one process of the program, as smemplan has it mapped. Any thread may look
 * an address up. */
#ifndef SP_RUNTIME_ALLOCATIONS_H
#define SP_RUNTIME_ALLOCATIONS_H

#include "runtime/protocol.h"
#include "sim/device.h"

#include <pthread.h>

typedef struct {
    sp_allocation memory;
    bool host_visible;       /* the program reads and writes it with no call */
    int64_t launches_before; /* it is not there for those */
    /* Not 0 while every byte is marked as made up: the count of the program's waits then, plus 1.
     */
    int64_t made_up_in;
} sp_mapped;

/* Start with {.lock = PTHREAD_MUTEX_INITIALIZER}. */
typedef struct {
    pthread_mutex_t lock;
    void *tree;
    int64_t host_visible_count;
    _Atomic uint64_t lowest, end; /* all that were ever mapped lie between; 0 before the first */
} sp_allocations;

sp_cuda_status sp_map_allocation(sp_allocations *all, const sp_question *question, int file,
                                 int64_t launches_before);
/* No launch may be under way for these two. */
void sp_unmap_allocation(sp_allocations *all, uint64_t address);
void sp_unmap_all(sp_allocations *all);
/* NULL if none holds the address. */
sp_mapped *sp_allocation_at(sp_allocations *all, uint64_t address);

#endif
