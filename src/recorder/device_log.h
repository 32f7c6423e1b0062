/* The log that the patches fill on the GPU. It holds the callbacks' arguments as they came; making
 * sense of them is left to events.c. This header is both C and CUDA C++. */
#ifndef SP_RECORDER_DEVICE_LOG_H
#define SP_RECORDER_DEVICE_LOG_H

#include <stdint.h>

/* The callbacks that are used: X(name, the Sanitizer API's instruction id). */
#define SP_CALLBACKS(X)                                                                            \
    X(BLOCK_ENTER, 1)                                                                              \
    X(BLOCK_EXIT, 2)                                                                               \
    X(SHARED_MEMORY_ACCESS, 4)                                                                     \
    X(BARRIER, 6)                                                                                  \
    X(SYNCWARP, 7)                                                                                 \
    X(SHFL, 8)                                                                                     \
    X(CUDA_BARRIER, 13)                                                                            \
    X(MEMCPY_ASYNC, 14)                                                                            \
    X(PIPELINE_COMMIT, 15)                                                                         \
    X(PIPELINE_WAIT, 16)                                                                           \
    X(REMOTE_SHARED_MEMORY_ACCESS, 17)                                                             \
    X(MATRIX_MEMORY_ACCESS, 19)                                                                    \
    X(CLUSTER_BARRIER_ARRIVE, 21)                                                                  \
    X(CLUSTER_BARRIER_WAIT, 22)                                                                    \
    X(WARPGROUP_MMA_ASYNC, 23)                                                                     \
    X(WARPGROUP_WAIT_GROUP, 24)                                                                    \
    X(ASYNC_STORE, 26)                                                                             \
    X(ASYNC_REDUCTION, 27)                                                                         \
    X(BARRIER_RELEASE, 29)                                                                         \
    X(BULK_COPY_GLOBAL_TO_SHARED, 30)                                                              \
    X(SYNCWARP_RELEASE, 33)                                                                        \
    X(MEMCPY_ASYNC_BARRIER, 34)                                                                    \
    X(BULK_COPY_SHARED_TO_GLOBAL, 35)                                                              \
    X(BULK_COPY_SHARED_TO_SHARED, 36)                                                              \
    X(BULK_REDUCTION_SHARED_TO_GLOBAL, 37)                                                         \
    X(BULK_REDUCTION_SHARED_TO_SHARED, 38)                                                         \
    X(TMA_LOAD, 43)

#define SP_CALLBACK_ID(name, id) SP_ON_##name = (id),
typedef enum { SP_CALLBACKS(SP_CALLBACK_ID) SP_CALLBACK_ID_LIMIT = 64 } sp_callback;
#undef SP_CALLBACK_ID

/* The records follow this at once. Sizes and places are counted in words of 32 bits. */
typedef struct {
    unsigned long long used; /* words handed out; more than `capacity` once the log is full */
    unsigned long long capacity;
    unsigned long long end;    /* once it is full: where the last whole record ends */
    unsigned long long blocks; /* how many of the grid's first blocks are wanted */
    unsigned long long grid;   /* 1 + the id of the grid that the log belongs to; 0 for none yet */
} sp_device_log;

/* One callback for some lanes of a warp. After it come `argument_count` words that are the same for
 * those lanes, and then `columns` runs of one word for each lane: the lanes' addresses, and after
 * them, for a write, the first word of each lane's data, the second, and so on. */
typedef struct {
    uint8_t callback, argument_count, columns, rank;
    uint32_t lanes;
    uint32_t cluster_and_warp; /* cluster << 5 | warp */
    uint32_t pc_low, pc_high;
} sp_device_record;

enum { SP_RECORD_WORDS = sizeof(sp_device_record) / 4, SP_MOST_DATA_WORDS = 4 };

/* The Sanitizer API's Sanitizer_DeviceMemoryFlags. */
enum { SP_API_READS = 1, SP_API_WRITES = 2, SP_API_IS_STRONG = 15 << 4, SP_API_REDUCES = 1 << 8 };

/* The Sanitizer API's Sanitizer_CudaBarrierInstructionKind. */
enum { SP_MBARRIER_INIT = 1, SP_MBARRIER_WAIT = 6, SP_MBARRIER_INVALIDATE = 7 };

#endif
