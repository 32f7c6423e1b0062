/* Whether a block can launch, and how many stay resident on an SM. */
#ifndef SP_TARGET_OCCUPANCY_H
#define SP_TARGET_OCCUPANCY_H

#include "target/target.h"

/* What one block asks for. Each figure is at most SP_MAX_BYTES, and the bytes at most 2^60. */
typedef struct {
    int64_t threads;   /* at least 1 */
    int64_t registers; /* a thread; 0 if unknown, and then they limit nothing */
    int64_t barriers;
    int64_t static_bytes; /* as ptxas reports them, padding included */
    int64_t dynamic_bytes;
    int64_t carveout;       /* percent, or -1 for no preference */
    int64_t cluster_size;   /* 0 or 1 for no cluster */
    int64_t tensor_columns; /* that the buffers use, before rounding; 0 for none */
} sp_launch;

typedef enum {
    SP_LIMIT_SHARED,
    SP_LIMIT_REGISTERS,
    SP_LIMIT_WARPS,
    SP_LIMIT_BLOCKS,
    SP_LIMIT_BARRIERS,
    SP_LIMIT_CLUSTERS,
    SP_LIMIT_TENSOR,
    SP_LIMIT_COUNT
} sp_limiter;

/* The part that is cheap enough for a search's inner loop. */
typedef struct {
    bool too_large, too_many_threads, too_many_registers; /* why it cannot launch */
    bool needs_opt_in;
    int64_t allocated_bytes;   /* static, dynamic and reserved, rounded to the granularity */
    int64_t blocks;            /* what the hardware keeps; 0 when it cannot launch */
    int64_t calculator_blocks; /* NVIDIA's occupancy API, without clusters or tensor memory */
    int64_t sure_blocks;       /* the lesser of those two, by which requirements are judged */
    /* What the whole GPU holds at once by NVIDIA's figures, which is the largest cooperative grid;
     * -1 with no count of SMs. Unless it is exact, it is an upper bound. */
    int64_t resident_blocks;
    bool resident_exact;
    int64_t warps;
    unsigned limiters; /* 1 << sp_limiter, for each that binds */
} sp_residency;

typedef struct {
    sp_residency now;
    double fraction;
    /* Each is -1 where no value would do, as for keeping the blocks of a launch that has none. */
    int64_t max_bytes_same_blocks, max_bytes_more_blocks; /* dynamic bytes */
    int64_t max_registers_same_blocks;
    int64_t max_threads;
} sp_occupancy;

sp_residency sp_residency_of(const sp_target *target, const sp_launch *launch);
sp_occupancy sp_occupancy_of(const sp_target *target, const sp_launch *launch);
/* The most registers a thread at which they allow an SM that many blocks, or -1. */
int64_t sp_most_registers(const sp_target *target, int64_t threads, int64_t blocks);
/* The most that ptxas accepts as static shared memory. */
int64_t sp_static_limit(const sp_target *target);
/* The most static and dynamic bytes that one block can have, with the opt-in or the oversized
 * mode. */
int64_t sp_shared_limit(const sp_target *target);
/* Whether a block is past what the opt-in gives, and so can launch only in the oversized mode. */
bool sp_is_oversized(const sp_target *target, const sp_launch *launch);
/* The most columns of tensor memory that one block can allocate. */
int64_t sp_tensor_limit(const sp_target *target);
/* The most static and dynamic bytes at which an SM's shared memory has room for that many blocks.
 */
int64_t sp_most_bytes_for(const sp_target *target, int64_t blocks);
/* The columns that tcgen05.alloc must be asked for to get `columns`: a power of two from 32 up,
 * SP_EXCLUSIVE_COLUMNS, or 0 for none. */
int64_t sp_tensor_allocation(int64_t columns);
/* As in JSON: "shared_memory", "registers", ... */
const char *sp_limiter_name(sp_limiter limiter);
/* As in a sentence: "shared memory". */
const char *sp_limiter_title(sp_limiter limiter);

typedef enum { SP_SWEEP_THREADS, SP_SWEEP_REGISTERS, SP_SWEEP_SHARED } sp_sweep_axis;

/* As in flags and JSON: "threads", "registers" or "shared". */
const char *sp_sweep_axis_name(sp_sweep_axis axis);

/* A stretch of the axis, both ends included, over which blocks (the calculator's too), warps and
 * limiters stay the same. The rest of `residency` is as at `from`. */
typedef struct {
    int64_t from, to;
    sp_residency residency;
} sp_sweep_step;

/* Occupancy over the whole legal range of one figure, the others held; steps leave no gaps. */
typedef struct {
    sp_sweep_axis axis;
    int64_t present; /* the launch's own value; may lie outside the steps */
    sp_sweep_step *steps;
    int step_count;
} sp_sweep;

/* The shared axis is dynamic bytes. */
sp_sweep sp_sweep_of(sp_arena *arena, const sp_target *target, const sp_launch *launch,
                     sp_sweep_axis axis);

#endif
