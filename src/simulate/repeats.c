#include "simulate/repeats.h"

#include "base/arith.h"
#include "judge/judge.h"
#include "simulate/defaults.h"
#include "simulate/run.h"

const sp_recorded_launch *sp_run_unjudged(sp_arena *arena, const sp_launch_job *job,
                                          sp_sim_error *error)
{
    sp_sim_request request = sp_settle_launch(arena, job, NULL).launch;
    const int64_t bytes =
        request.dynamic_bytes + sp_sim_static_bytes(arena, request.module, request.kernel);
    request.most_bytes = sp_max(request.most_bytes, bytes);
    return sp_simulate(arena, &request, NULL, error);
}

static bool has_error(const sp_recorded_launch *launch)
{
    for (int i = 0; i < launch->fault_count; i++)
        if (launch->faults[i].severity == SP_ERROR)
            return true;
    return false;
}

bool sp_faults_of_unjudged(sp_arena *arena, const sp_launch_job *job, const sp_recorded_launch *ran,
                           sp_traced_launch *launch)
{
    if (!has_error(ran))
        return false;
    sp_judge *judge = sp_judge_new(arena);
    const sp_event_sink sink = sp_judge_sink(judge);
    sink.begin_launch(sink.data, sp_copy(arena, ran, 1, sizeof *ran));
    const sp_traced_launch all = sp_judge_result(arena, judge, NULL);
    *launch = sp_launch_not_run(arena, job, (sp_trace_findings){all.findings, all.finding_count},
                                "its faults");
    launch->recorded = ran;
    sp_add_unseen(arena, launch,
                  "its races, which may be the cause; --launches judges more repeats");
    return true;
}

void sp_doubt_faults(sp_arena *arena, sp_traced_launch *launch)
{
    for (sp_trace_finding *item = launch->findings;
         item && item < launch->findings + launch->finding_count; item++) {
        const sp_code code = item->finding.code;
        if (item->undecided || (code != SP_OUT_OF_BOUNDS && code != SP_UNWRITTEN_READ &&
                                code != SP_HANG && code != SP_MISALIGNED))
            continue;
        item->undecided = true;
        item->finding.severity = SP_WARNING;
        item->cure = sp_format(arena,
                               "give the program an input whose earlier launches all run, since it "
                               "had been handed made-up "
                               "values before this one; if it stays, %s",
                               item->cure);
    }
    launch->verdict = sp_verdict_of_launch(launch);
}
