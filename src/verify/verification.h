/* What each probe should see, what it saw, and the verdict. */
#ifndef SP_VERIFY_VERIFICATION_H
#define SP_VERIFY_VERIFICATION_H

#include "plan/plan.h"
#include "verify/launcher.h"

typedef enum { SP_PASS, SP_FAIL, SP_INCONCLUSIVE } sp_probe_status;

typedef enum {
    SP_PROBE_LIMIT,
    SP_PROBE_OPT_IN,
    SP_PROBE_ALIGNMENT,
    SP_PROBE_INTEGRITY,
    SP_PROBE_RESIDENCY,
    SP_PROBE_CLUSTER,
    SP_PROBE_BANKS,
    SP_PROBE_SCRATCH,
    SP_PROBE_COOPERATIVE,
    SP_PROBE_KINDS
} sp_probe_kind;

typedef struct {
    bool applies; /* the layout calls for it */
    sp_probe_status status;
    int64_t expected, measured; /* -1 for none */
    const char *reason;         /* for the status; may hold users' text */
    bool is_enough;             /* it is inconclusive, but showed all that the plan claims */
} sp_probe;

/* Buffers are indices into the plan's. */
typedef struct {
    int buffer;
    int by;         /* -1 if no write of the probe's explains it */
    int phase;      /* where it was noticed; -1 for a pair in `conflicts` */
    int64_t offset; /* of the first wrong byte, in the arena */
} sp_overwrite;

typedef struct {
    int buffer, access;
    int expected,
        measured;  /* wavefronts of the worst warp and stage; measured is -1 if it was unclear */
    double cycles; /* for one warp's load */
} sp_bank_timing;

typedef struct {
    int buffer;
    /* Indexed by whether all lanes use the same index. */
    double shared_ms[2], local_ms[2];
    int64_t shared_blocks, local_blocks; /* per SM, as planned */
} sp_scratch_timing;

enum { SP_MAX_OVERWRITES = 100 };

typedef struct {
    const sp_plan *plan;
    sp_target device;
    sp_outcome outcome; /* of the probes and the plan together */
    sp_probe probes[SP_PROBE_KINDS];
    /* What the probes saw in detail; -1 or nothing where they did not run. */
    int64_t kernel_registers, kernel_static_bytes; /* the driver's, for the plan's replica */
    int64_t *addresses;                            /* for each buffer */
    sp_overwrite *overwrites;                      /* a buffer's first, up to SP_MAX_OVERWRITES */
    int overwrite_count;
    int64_t driver_blocks;
    int64_t resident_clusters, driver_clusters;
    int64_t clustered_blocks; /* on the fullest SM */
    sp_bank_timing *bank_timings;
    int bank_timing_count;
    int swizzles_checked; /* the sum of those of 32, 64 and 128 that agree with a TMA load */
    sp_scratch_timing *scratch_timings;
    int scratch_timing_count;
} sp_verification;

#endif
