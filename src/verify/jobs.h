/* What the host and the kernels in probes/ say to each other; this file is both C and CUDA. Each
 * kernel takes one job in global memory, which comes back with its answers. The kernels only
 * observe, and the host judges: a compiler that knows an array's alignment would fold a check made
 * on the GPU into one that cannot fail. Offsets count from the start of the arena. */
#ifndef SP_VERIFY_JOBS_H
#define SP_VERIFY_JOBS_H

#include <stdint.h>

enum { SP_MAX_SM_IDS = 1024 };

/* probes/census.cu and probes/cluster.cu. */
typedef struct {
    uint32_t bytes;        /* of the arena, whose two ends each block touches */
    uint32_t count_blocks; /* whether the blocks wait to be counted */
    uint32_t address_count;
    /* Answers. */
    uint32_t blocks_done;    /* those that read back what they wrote */
    uint32_t shared_base;    /* the arena's address in shared memory */
    uint32_t generic_base;   /* the low half of its generic address */
    uint32_t cluster_size;   /* as the blocks see it */
    uint32_t sm_ids;         /* %nsmid */
    uint32_t counted, ended; /* the blocks that were resident together; whether the count is over */
    uint32_t counted_on[SP_MAX_SM_IDS];
    uint32_t addresses[]; /* offsets go in, and shared addresses come back */
} sp_census_job;

#define SP_INTACT UINT32_MAX

typedef struct {
    uint32_t offset, bytes;
    uint32_t pattern;
    uint32_t is_check;    /* else it writes */
    uint32_t first_wrong; /* SP_INTACT, lowered to the offset of a byte that a check finds wrong */
} sp_integrity_step;

/* probes/integrity.cu. A byte holds eight bits of a pattern, so each pass takes the next eight. */
typedef struct {
    uint32_t passes, count;
    uint32_t touches_done;
    sp_integrity_step touches[];
} sp_integrity_job;

enum { SP_BANK_WARPS = 16, SP_BANK_LOADS = 256, SP_BANK_REPEATS = 5 };

typedef struct {
    uint32_t width, lanes;
    uint32_t offsets[32];
    uint32_t cycles[SP_BANK_REPEATS]; /* for SP_BANK_LOADS loads by each of SP_BANK_WARPS warps */
} sp_timed_load;

/* probes/banks.cu. */
typedef struct {
    uint32_t bytes, count;
    uint32_t sink;
    sp_timed_load loads[];
} sp_banks_job;

enum { SP_TILE_WORDS = 512, SP_TILE_ARENA_BYTES = 4096 };

/* probes/swizzle.cu. */
typedef struct {
    uint32_t source[SP_TILE_WORDS]; /* first, since the tensor map points at the job */
    uint32_t offset;                /* below 1024 */
    uint32_t loaded[SP_TILE_WORDS];
} sp_swizzle_job;

/* probes/scratch.cu. */
typedef struct {
    uint32_t offset, elements, element_bytes;
    uint32_t width; /* of each load and store */
    uint32_t trips;
    uint32_t in_shared, same_index;
    uint32_t sink;
} sp_scratch_job;

#endif
