#include "judge/result.h"

const char *sp_trace_verdict_name(sp_trace_verdict verdict)
{
    static const char *const names[] = {"pass", "inconclusive", "fail"};
    return names[verdict];
}

sp_trace_finding *sp_add_trace_finding(sp_arena *arena, sp_traced_launch *launch, sp_code code)
{
    sp_trace_finding *added = SP_PUSH(arena, launch->findings, launch->finding_count);
    added->finding =
        (sp_finding){.code = code, .severity = sp_codes[code].severity, .loc = SP_NOWHERE};
    return added;
}

void sp_add_unseen(sp_arena *arena, sp_traced_launch *launch, const char *reason)
{
    *SP_PUSH(arena, launch->unseen.items, launch->unseen.count) = reason;
    if (launch->verdict == SP_TRACE_PASS)
        launch->verdict = SP_TRACE_INCONCLUSIVE;
}

sp_trace_verdict sp_verdict_of_launch(const sp_traced_launch *launch)
{
    bool undecided = launch->unseen.count > 0;
    for (int i = 0; i < launch->finding_count; i++) {
        if (launch->findings[i].finding.severity == SP_ERROR)
            return SP_TRACE_FAIL;
        undecided |= launch->findings[i].undecided;
    }
    for (int i = 0; i < launch->unjudged_count; i++)
        undecided |= launch->unjudged[i].inconclusive;
    return undecided ? SP_TRACE_INCONCLUSIVE : SP_TRACE_PASS;
}

int64_t sp_judged_blocks(const sp_recorded_launch *launch)
{
    return launch->simulated ? launch->simulated->blocks
                             : (int64_t)launch->cluster_count * launch->cluster_blocks;
}

bool sp_counts_for_verdict(const sp_trace_result *trace, const sp_traced_launch *launch)
{
    return !trace->layout || launch->has_header || launch->verdict == SP_TRACE_FAIL ||
           !sp_judged_blocks(launch->recorded);
}

void sp_put_findings_first(sp_arena *arena, sp_traced_launch *launch, sp_trace_findings first)
{
    for (int i = 0; i < launch->finding_count; i++)
        *SP_PUSH(arena, first.items, first.count) = launch->findings[i];
    launch->findings = first.items;
    launch->finding_count = first.count;
    launch->verdict = sp_verdict_of_launch(launch);
}
