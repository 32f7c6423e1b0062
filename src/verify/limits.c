/* `limit` and `opt_in`: the most shared memory that really launches, with the attribute and
 * without, and the plan itself both ways. A kernel keeps the attribute once it is set, so all that
 * does without it comes first. */
#include "base/arith.h"
#include "verify/probes.h"

static bool runs(sp_session *session, const sp_probe_kernel *kernel, sp_shot shot,
                 int64_t arena_bytes)
{
    sp_launcher *launcher = session->launcher;
    const sp_census_job *job = sp_add_census_job(session, &shot, arena_bytes, 0);
    if (!launcher->launch(launcher, kernel, &shot))
        return false;
    if (job->blocks_done != 1)
        launcher->refusal = "it ran, but did not read back what it wrote";
    return job->blocks_done == 1;
}

/* Static and dynamic bytes together. It bisects, starting on either side of the expected answer. */
static int64_t largest_size(sp_session *session, const sp_probe_kernel *kernel, bool opt_in,
                            int64_t expected)
{
    int64_t good = 0, bad = SP_BEYOND_ANY_LIMIT;
    for (int64_t trial = expected; bad - good > 1; trial = expected + 1) {
        if (trial <= good || trial >= bad)
            trial = good + (bad - good) / 2;
        sp_shot shot = sp_plain_shot(SP_WARP, sp_max(trial - kernel->static_bytes, 0));
        shot.opt_in = opt_in;
        if (runs(session, kernel, shot, shot.dynamic_bytes))
            good = trial;
        else
            bad = trial;
    }
    return good;
}

/* Whether the plan launches; if not, *refusal says why. */
static bool plan_runs(sp_session *session, bool opt_in, const char **refusal)
{
    if (!session->stand_in.handle)
        return false;
    sp_shot shot = sp_plan_shot(session->plan);
    shot.opt_in = opt_in;
    bool ran = runs(session, &session->stand_in, shot, session->plan->placement->bytes);
    *refusal = session->launcher->refusal;
    return ran;
}

/* The plan's reason, other than its cluster, why a block cannot launch; NULL if it has none. */
static const char *foreseen_refusal(const sp_plan *plan)
{
    for (int i = 0; i < plan->problem_count; i++) {
        sp_code kind = plan->problems[i].code;
        if (kind == SP_TOO_LARGE || kind == SP_TOO_MANY_THREADS || kind == SP_TOO_MANY_REGISTERS)
            return sp_code_name(kind);
    }
    return NULL;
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
    else if (!session->launches || !session->plan->fits)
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

/* Gives why there is no stand-in, or NULL. The driver's compiler takes more static bytes than ptxas
 * does, so that limit is applied here: a kernel that cannot be built cannot be launched. */
static const char *load_stand_in(sp_session *session)
{
    sp_launcher *launcher = session->launcher;
    sp_kernel_spec spec = sp_stand_in_spec(session, SP_KERNEL_CENSUS);
    if (session->plan->launch.static_bytes > sp_static_limit(&session->plan->target))
        return "ptxas allows no such static size";
    if (!launcher->load(launcher, session->scratch, &spec, &session->stand_in))
        return launcher->refusal;
    session->verdict->kernel_registers = session->stand_in.registers;
    session->verdict->kernel_static_bytes = session->stand_in.static_bytes;
    return NULL;
}

void sp_probe_limits(sp_session *session)
{
    sp_launcher *launcher = session->launcher;
    const sp_plan *plan = session->plan;
    const char *refusal = load_stand_in(session);
    /* Many static bytes would hide the limit without the opt-in; then a bare kernel searches. */
    sp_probe_kernel kernel = session->stand_in;
    if ((refusal || plan->resolved->layout->static_storage ||
         kernel.static_bytes > plan->target.shared_per_block) &&
        !launcher->load(launcher, session->scratch, &(sp_kernel_spec){.kind = SP_KERNEL_CENSUS},
                        &kernel))
        return;

    sp_probe *opt_in = &session->verdict->probes[SP_PROBE_OPT_IN];
    opt_in->expected = plan->target.shared_per_block;
    opt_in->measured = largest_size(session, &kernel, false, opt_in->expected);
    bool launches_without = plan_runs(session, false, &refusal);

    sp_probe *limit = &session->verdict->probes[SP_PROBE_LIMIT];
    limit->expected = plan->target.shared_per_block_optin;
    limit->measured = largest_size(session, &kernel, true, limit->expected);
    session->launches = plan_runs(session, true, &refusal);

    judge_limit(session, limit, refusal);
    judge_opt_in(session, opt_in, launches_without);
}
