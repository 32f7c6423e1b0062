/* Memory that is allocated in a stream's order, from a pool or by a graph. A pool decides only who
 * can reach its memory. */
#ifndef SP_RUNTIME_STANDIN_POOLS_H
#define SP_RUNTIME_STANDIN_POOLS_H

#include "runtime/standin/memory.h"
#include "runtime/standin/work.h"

/* cudaMemPoolProps */
typedef struct {
    int type, handle_types, location, ordinal;
    uint64_t rest[9];
} sp_pool_properties;

/* The memory is set aside at once, since the program needs its address. */
sp_cuda_status sp_describe_allocation(sp_stream_work *work, const sp_pool_properties *properties,
                                      size_t size);
/* What cudaFree() does, with no regard for captures. */
sp_cuda_status sp_release_device_memory(void *start);

#endif
