/* `limit` and `opt_in`: the most shared memory that really launches, with the attribute and
 * without, and the plan itself both ways. A kernel keeps the attribute once it is set, so all that
 * does without it comes first. */
#include "base/arith.h"
#include "verify/probes.h"

#include <string.h>

static bool runs(sp_session *session, const sp_probe_kernel *kernel, sp_probe_launch setup,
                 int64_t arena_bytes)
{
    sp_launcher *launcher = session->launcher;
    const sp_census_job *job = sp_add_census_job(session, &setup, arena_bytes, 0);
    if (!launcher->launch(launcher, kernel, &setup))
        return false;
    if (job->blocks_done != 1)
        launcher->refusal = "it ran, but did not read back what it wrote";
    return job->blocks_done == 1;
}

typedef struct {
    sp_session *session;
    const sp_probe_kernel *kernel;
    bool opt_in;
} size_trial;

/* `bytes` are static and dynamic together. */
static bool size_runs(void *data, int64_t bytes)
{
    const size_trial *trial = data;
    sp_probe_launch setup =
        sp_plain_launch(SP_WARP_LANES, sp_max(bytes - trial->kernel->static_bytes, 0));
    setup.opt_in = trial->opt_in;
    return runs(trial->session, trial->kernel, setup, setup.dynamic_bytes);
}

/* Whether the plan launches; if not, *refusal says why. */
static bool plan_runs(sp_session *session, bool opt_in, const char **refusal)
{
    if (!session->replica.handle)
        return false;
    sp_probe_launch setup = sp_planned_launch(session->plan);
    setup.opt_in = opt_in;
    bool ran = runs(session, &session->replica, setup, session->plan->placement->bytes);
    *refusal = session->launcher->refusal;
    return ran;
}

/* Why the plan expects its replica to be refused, or NULL. The replica is launched here with no
 * cluster, and has none of the kernel's launch bounds, budgets or tensor memory. */
static const char *foreseen_refusal(const sp_plan *plan)
{
    sp_launch launch = plan->launch;
    launch.cluster_size = launch.tensor_columns = 0;
    sp_launch_shape shape = {0};
    memcpy(shape.block, plan->resolved->block, sizeof shape.block);
    unsigned faults = sp_check_launch(&plan->target, &launch, &shape).faults;
    return faults ? sp_code_name((sp_code)__builtin_ctz(faults)) : NULL;
}

static void judge_limit(sp_session *session, sp_probe *probe, const char *refusal)
{
    const char *foreseen = foreseen_refusal(session->plan);
    if (probe->measured != probe->expected)
        sp_conclude(session, probe, SP_FAIL, "a block can have %s bytes, not %s; the plan %s",
                    sp_commas(probe->measured).text, sp_commas(probe->expected).text,
                    session->launches ? "launches" : "does not launch");
    else if (!session->launches && foreseen)
        sp_conclude(session, probe, SP_FAIL, "the plan does not launch, as foreseen (%s)",
                    foreseen);
    else if (!session->launches)
        sp_conclude(session, probe, SP_FAIL, "the plan does not launch: %s", refusal);
    else if (foreseen)
        sp_conclude(session, probe, SP_FAIL, "the plan launches, though it was found %s", foreseen);
    else
        sp_conclude(session, probe, SP_PASS,
                    "the plan launches, and one byte over the limit does not");
}

static void judge_opt_in(sp_session *session, sp_probe *probe, bool launches_without)
{
    bool needed = session->plan->occupancy.now.needs_opt_in;
    bool over_by_static = session->plan->launch.static_bytes > probe->expected;
    if (probe->measured != probe->expected)
        sp_conclude(session, probe, SP_FAIL, "without the opt-in a block can have %s bytes, not %s",
                    sp_commas(probe->measured).text, sp_commas(probe->expected).text);
    else if (!session->launches || !session->plan->block_runs)
        sp_conclude(session, probe, SP_PASS, "that is the most without the opt-in");
    else if (launches_without && needed && over_by_static)
        sp_conclude(session, probe, SP_PASS,
                    "with so many static bytes this driver launches the plan without the opt-in");
    else if (launches_without == needed)
        sp_conclude(session, probe, SP_FAIL, "the plan %s without the opt-in, which was %s",
                    needed ? "launches" : "does not launch",
                    needed ? "thought to be needed" : "not thought to be needed");
    else
        sp_conclude(session, probe, SP_PASS, "the plan %s",
                    needed ? "is refused without the opt-in" : "launches without the opt-in");
}

/* Gives why there is no replica, or NULL. The driver's compiler takes more static bytes than ptxas
 * does, so that limit is applied here: a kernel that cannot be built cannot be launched. */
static const char *load_replica(sp_session *session)
{
    sp_launcher *launcher = session->launcher;
    sp_kernel_spec spec = sp_replica_spec(session, SP_KERNEL_CENSUS);
    if (session->plan->launch.static_bytes > sp_static_limit(&session->plan->target))
        return "ptxas allows no such static size";
    if (!launcher->load(launcher, session->scratch, &spec, &session->replica))
        return launcher->refusal;
    session->verification->kernel_registers = session->replica.registers;
    session->verification->kernel_static_bytes = session->replica.static_bytes;
    return NULL;
}

void sp_probe_limits(sp_session *session)
{
    sp_launcher *launcher = session->launcher;
    const sp_plan *plan = session->plan;
    const char *refusal = load_replica(session);
    /* Many static bytes would hide the limit without the opt-in; then a bare kernel searches. */
    sp_probe_kernel kernel = session->replica;
    if ((refusal || plan->resolved->layout->static_storage ||
         kernel.static_bytes > plan->target.shared_per_block) &&
        !launcher->load(launcher, session->scratch, &(sp_kernel_spec){.kind = SP_KERNEL_CENSUS},
                        &kernel))
        return;

    sp_probe *opt_in = &session->verification->probes[SP_PROBE_OPT_IN];
    opt_in->expected = plan->target.shared_per_block;
    opt_in->measured =
        sp_largest_that_works(opt_in->expected, size_runs, &(size_trial){session, &kernel, false});
    bool launches_without = plan_runs(session, false, &refusal);

    sp_probe *limit = &session->verification->probes[SP_PROBE_LIMIT];
    limit->expected = plan->target.shared_per_block_optin;
    limit->measured =
        sp_largest_that_works(limit->expected, size_runs, &(size_trial){session, &kernel, true});
    session->launches = plan_runs(session, true, &refusal);

    judge_limit(session, limit, refusal);
    judge_opt_in(session, opt_in, launches_without);
}
