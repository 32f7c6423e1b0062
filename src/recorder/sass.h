/* The few facts about machine instructions (sm_75 and later) that the Sanitizer API leaves out.
 * NVIDIA does not document the encoding: these come from compiling PTX and disassembling it, and
 * tests/cli/test_recorder_code.py compiles such PTX again with the toolkit at hand. */
#ifndef SP_RECORDER_SASS_H
#define SP_RECORDER_SASS_H

#include "recorder/functions.h"

enum { SP_INSTRUCTION_BYTES = 16 };

/* A field that lies within one half of an instruction. */
static inline uint64_t sp_bits(const uint8_t *instruction, int first, int count)
{
    return sp_u64(instruction + (first < 64 ? 0 : 8)) >> first % 64 & ((UINT64_C(1) << count) - 1);
}

typedef enum {
    SP_OP_OTHER,
    SP_OP_BARRIER_ARRIVE, /* bar.arrive; `value` is its barrier, or -1 if in a register */
    SP_OP_CLUSTER_ARRIVE,
    SP_OP_WHOLE_WARP_SYNC,   /* only on sm_90 and later */
    SP_OP_MBARRIER_ARRIVE,   /* `value` is the arrivals, or -1 if in a register */
    SP_OP_MBARRIER_COMPLETE, /* mbarrier.complete_tx */
    SP_OP_MBARRIER_OTHER,
    SP_OP_COPY_ARRIVE, /* cp.async.mbarrier.arrive; `value` is 1 for .noinc */
    SP_OP_GROUP_WAIT,  /* cp.async.wait_group or cp.async.bulk.wait_group, which are one */
    SP_OP_BULK_STORE,  /* a bulk copy or reduction to global memory */
    SP_OP_BULK_COMMIT,
    SP_OP_TENSOR_LOAD,
    SP_OP_TENSOR_STORE,
    SP_OP_UNREPORTED_ACCESS, /* tcgen05.mma and .cp, st.bulk, clusterlaunchcontrol */
    SP_OP_FENCE,             /* `value` is 1 if it is sequentially consistent */
    SP_OP_PROXY_FENCE,       /* `value` is 1 if it covers shared memory */
    SP_OP_POLL,              /* a strong load or an atomic, of memory that may be global */
    SP_OP_SHARED_LOAD,       /* `value` is the constant that is added to its address */
    SP_OP_VOTE,              /* or match, or redux; the compiler has its own uses for these */
    SP_OP_MEETING,           /* mma, movmatrix or elect */
    SP_OP_PAUSE,             /* it lets other threads run, as a loop that spins must */
    /* The rest leave straight code. */
    SP_OP_BRANCH, /* `value` is the target's offset, as for a call */
    SP_OP_CALL,   /* of a routine inside this function's code */
    SP_OP_FAR_CALL,
    SP_OP_RETURN,
    SP_OP_INDIRECT_BRANCH,
    SP_OP_EXIT
} sp_operation;

enum { SP_ALWAYS = 7 };

typedef struct {
    sp_operation operation;
    int64_t value;
    unsigned guard;            /* equal for equal predicates; SP_ALWAYS for none */
    bool is_reported;          /* by every Sanitizer API, whenever it runs */
    bool is_strong;            /* for a load or store by a generic address */
    bool sets_predicates;      /* as a comparison does */
    bool compares_and_swaps;   /* for an atomic */
    bool drops, may_be_remote; /* for SP_OP_MBARRIER_ARRIVE */
    bool is_for_block;         /* for SP_OP_FENCE: that is its scope */
    bool may_fall_through;     /* for a branch, an exit or a return, even when its guard holds */
    bool repeats_for_lanes;    /* a branch that runs a bulk copy again, for the next active lane */
} sp_instruction;

/* SP_OP_OTHER outside the function's code. */
sp_instruction sp_decode(const sp_function *function, int arch, int64_t offset);
/* Whether bits 16 and up may name a register that it writes, and whether that is a uniform one. */
bool sp_may_write_register(const uint8_t *instruction);
bool sp_writes_uniform_register(const uint8_t *instruction);
/* For offsets inside the function. Whether two shared loads name their addresses alike, and whether
 * an instruction may set a register that a load's address is made from. */
bool sp_loads_alike(const sp_function *function, int64_t first, int64_t second);
bool sp_may_move_load(const sp_function *function, int64_t offset, int64_t load);
/* The count of the mbarrier.init at `offset`, on sm_90; 0 unless it is plainly a constant. */
uint32_t sp_mbarrier_init_count(const sp_function *function, int arch, int64_t offset);

#endif
