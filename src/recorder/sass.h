/* The few facts about machine instructions (sm_75 and later) that the Sanitizer API leaves out.
 * NVIDIA does not document the encoding: these come from compiling PTX and disassembling it, and
 * tests/cli/test_recorder_code.py compiles such PTX again with the toolkit at hand. */
#ifndef SP_RECORDER_SASS_H
#define SP_RECORDER_SASS_H

#include "recorder/functions.h"

enum { SP_INSTRUCTION_BYTES = 16 };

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
    SP_OP_PROXY_FENCE,
    SP_OP_POLL,   /* a strong load or an atomic, of memory that may be global */
    SP_OP_BRANCH, /* `value` is the target's offset; only on sm_90 and later */
    SP_OP_LEAVE   /* any other way out of straight code */
} sp_operation;

typedef struct {
    sp_operation operation;
    int64_t value;
    unsigned predicate;
    bool drops, may_be_remote; /* for SP_OP_MBARRIER_ARRIVE */
    bool over_lanes;           /* for SP_OP_BRANCH: the whole warp takes it if any lane would */
} sp_instruction;

/* SP_OP_OTHER outside the function's code. */
sp_instruction sp_decode(const sp_function *function, int arch, int64_t offset);
/* Whether a branch from elsewhere lands after `first`, and no later than `last`. */
bool sp_is_entered_midway(const sp_function *function, int arch, int64_t first, int64_t last);
/* The count of the mbarrier.init at `offset`, on sm_90; 0 unless it is plainly a constant. */
uint32_t sp_mbarrier_init_count(const sp_function *function, int arch, int64_t offset);

#endif
