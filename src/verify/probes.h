/* What the probes share. Private to this folder. Whoever changes a probe should know:
 *
 * - Overruns rarely fault, and a fault ruins the context for good. So no probe relies on one, or
 *   leaves its arena.
 * - %smid has holes, and changes when a block is preempted. Each block reads it once, and counts
 *   must agree on all SMs.
 * - Unlike ptxas, the driver's compiler accepts static bytes up to the opt-in limit on any target,
 *   so `limit` applies the rule of ptxas itself.
 * - A barrier that is chosen at run time costs all 16, so the highest id is a constant in the PTX.
 * - CU_JIT_MAX_REGISTERS is only a cap. A branch that never runs needs more, so the kernel gets
 *   exactly that many.
 * - nvcc 13 has nothing below compute_75, and clusters and TMA need compute_90. So each probe is a
 *   module of its own, for the oldest architecture that will do.
 * - Asking the driver how many clusters fit takes a context, so only `device` and launches with
 *   clusters do it. */
#ifndef SP_VERIFY_PROBES_H
#define SP_VERIFY_PROBES_H

#include "verify/jobs.h"
#include "verify/verification.h"

typedef struct {
    sp_arena *arena;   /* for results */
    sp_arena *scratch; /* for kernels and jobs */
    sp_launcher *launcher;
    const sp_plan *plan;
    sp_verification *verification;
    sp_probe_kernel replica; /* the census kernel with the plan's resources */
    bool launches;           /* the replica ran with the plan's block and bytes */
} sp_session;

/* A kernel with the plan's arena, static bytes, registers and barriers. */
sp_kernel_spec sp_replica_spec(const sp_session *session, sp_kernel_kind kind);
/* One block of the plan, opted in, with no job yet. */
sp_probe_launch sp_planned_launch(const sp_plan *plan);
/* One block in which only the bytes matter. */
sp_probe_launch sp_plain_launch(int64_t threads, int64_t dynamic_bytes);
/* The three dimensions of the plan's cluster, or NULL if it has none. */
const int64_t *sp_plan_cluster(sp_session *session);
/* Gives the launch an empty job for an arena of that size. */
sp_census_job *sp_add_census_job(sp_session *session, sp_probe_launch *setup, int64_t bytes,
                                 int address_count);

SP_PRINTF(4, 5)
void sp_conclude(sp_session *session, sp_probe *probe, sp_probe_status status, const char *format,
                 ...);
/* The launcher's calls, for kernels that ought to run: a refusal makes the probe inconclusive. */
bool sp_load_kernel(sp_session *session, sp_probe *probe, const sp_kernel_spec *spec,
                    sp_probe_kernel *kernel);
bool sp_launch_kernel(sp_session *session, sp_probe *probe, const sp_probe_kernel *kernel,
                      const sp_probe_launch *setup);

/* The largest value below SP_BEYOND_ANY_LIMIT for which `works` is true, or 0. It bisects, starting
 * on either side of the expected answer, so a right one takes two trials. */
int64_t sp_largest_that_works(int64_t expected, bool (*works)(void *data, int64_t value),
                              void *data);

/* Fills in `limit` and `opt_in`, and the session's `replica` and `launches`. */
void sp_probe_limits(sp_session *session);
/* The others run only if the plan launches. */
void sp_probe_alignment(sp_session *session, sp_probe *probe);
void sp_probe_integrity(sp_session *session, sp_probe *probe);
void sp_probe_residency(sp_session *session, sp_probe *probe);
void sp_probe_cluster(sp_session *session, sp_probe *probe);
void sp_probe_cooperative(sp_session *session, sp_probe *probe);
void sp_probe_banks(sp_session *session, sp_probe *probe);
void sp_probe_scratch(sp_session *session, sp_probe *probe);
/* The second half of `banks`; it leaves the probe alone unless something is amiss. */
void sp_probe_swizzles(sp_session *session, sp_probe *probe);

#endif
