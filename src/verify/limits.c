/* `limit` and `opt_in`: the most shared memory that really launches, with the attribute and
 * without, and the plan itself both ways. A kernel keeps the attribute once it is set, so all that
 * does without it comes first. */
#include "base/arith.h"
#include "verify/probes.h"

typedef struct {
    sp_session *session;
    const sp_kernel *kernel; /* NULL to try the size as a static arena, compiling for each */
    bool opt_in;
} size_search;

static bool runs(sp_session *session, const sp_kernel *kernel, sp_shot shot, int64_t arena_bytes)
{
    sp_rig *rig = session->rig;
    const sp_census_job *job = sp_add_census_job(session, &shot, arena_bytes, 0);
    if (!rig->launch(rig, kernel, &shot))
        return false;
    if (job->blocks_done != 1)
        rig->refusal = "it ran, but did not read back what it wrote";
    return job->blocks_done == 1;
}

/* `total` counts static and dynamic bytes. */
static bool size_launches(const size_search *search, int64_t total)
{
    sp_session *session = search->session;
    if (search->kernel) {
        int64_t dynamic = sp_max(total - search->kernel->static_bytes, 0);
        sp_shot shot = sp_plain_shot(SP_WARP, dynamic);
        shot.opt_in = search->opt_in;
        return runs(session, search->kernel, shot, dynamic);
    }
    sp_kernel_spec spec = sp_stand_in_spec(session, SP_KERNEL_CENSUS);
    spec.static_bytes = total;
    spec.registers = 0;
    sp_kernel kernel;
    return session->rig->load(session->rig, session->scratch, &spec, &kernel) &&
           runs(session, &kernel, sp_plain_shot(SP_WARP, 0), total);
}

/* Bisects, but starts on either side of the expected answer. */
static int64_t largest_size(const size_search *search, int64_t expected)
{
    int64_t good = 0, bad = SP_BEYOND_ANY_LIMIT;
    for (int64_t trial = expected; bad - good > 1;) {
        if (trial <= good || trial >= bad)
            trial = good + (bad - good) / 2;
        if (size_launches(search, trial))
            good = trial;
        else
            bad = trial;
        trial = expected + 1;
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
    *refusal = session->rig->refusal;
    return ran;
}

/* The plan's reason, other than its cluster, why a block cannot launch; NULL if it has none. */
static const char *foreseen_refusal(const sp_plan *plan)
{
    for (int i = 0; i < plan->problem_count; i++) {
        sp_problem_kind kind = plan->problems[i].kind;
        if (kind == SP_TOO_LARGE || kind == SP_TOO_MANY_THREADS || kind == SP_TOO_MANY_REGISTERS)
            return sp_problem_code(kind);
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
    if (probe->measured != probe->expected)
        sp_conclude(session, probe, SP_FAIL, "without the opt-in a block can have %s bytes, not %s",
                    sp_commas(probe->measured).text, sp_commas(probe->expected).text);
    else if (!session->launches || !session->plan->fits)
        sp_conclude(session, probe, SP_PASS, "that is the most without the opt-in");
    else if (launches_without == needed)
        sp_conclude(session, probe, SP_FAIL, "the plan %s without the opt-in, which was %s",
                    needed ? "launches" : "does not launch",
                    needed ? "thought to be needed" : "not thought to be needed");
    else
        sp_conclude(session, probe, SP_PASS, "the plan %s",
                    needed ? "is refused without the opt-in" : "launches without the opt-in");
}

void sp_probe_limits(sp_session *session)
{
    sp_rig *rig = session->rig;
    sp_verdict *verdict = session->verdict;
    sp_kernel_spec spec = sp_stand_in_spec(session, SP_KERNEL_CENSUS);
    const char *refusal = NULL;
    if (rig->load(rig, session->scratch, &spec, &session->stand_in)) {
        verdict->kernel_registers = session->stand_in.registers;
        verdict->kernel_static_bytes = session->stand_in.static_bytes;
    } else {
        session->stand_in.handle = NULL;
        refusal = rig->refusal;
    }
    sp_kernel kernel = session->stand_in;
    if ((spec.static_arena || !kernel.handle) &&
        !rig->load(rig, session->scratch, &(sp_kernel_spec){.kind = SP_KERNEL_CENSUS}, &kernel))
        return;

    sp_probe *opt_in = &verdict->probes[SP_PROBE_OPT_IN], *limit = &verdict->probes[SP_PROBE_LIMIT];
    opt_in->expected = session->plan->target.shared_per_block;
    opt_in->measured = largest_size(&(size_search){session, &kernel, false}, opt_in->expected);
    bool launches_without = plan_runs(session, false, &refusal);

    size_search search = {session, spec.static_arena ? NULL : &kernel, true};
    limit->expected = session->plan->limit_bytes;
    limit->measured = largest_size(&search, limit->expected);
    session->launches = plan_runs(session, true, &refusal);

    judge_limit(session, limit, refusal);
    judge_opt_in(session, opt_in, launches_without);
}
