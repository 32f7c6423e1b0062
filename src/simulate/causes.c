#include "simulate/causes.h"

void sp_doubt_what_was_assumed(sp_arena *arena, const sp_settled_launch *settled,
                               sp_traced_launch *launch)
{
    for (sp_trace_finding *item = launch->findings;
         settled->assumed && item < launch->findings + launch->finding_count; item++) {
        if (item->undecided ||
            (item->finding.code != SP_OUT_OF_BOUNDS && item->finding.code != SP_HANG))
            continue;
        item->undecided = true;
        item->finding.severity = SP_WARNING;
        item->cure =
            sp_format(arena, "give %s, since this may come of assuming %s; if it stays, %s",
                      settled->settled_by, settled->assumed, item->cure);
    }
}

static bool follows_from_overrun(const sp_traced_launch *launch, const sp_trace_finding *read)
{
    for (const sp_trace_finding *item = launch->findings;
         item < launch->findings + launch->finding_count; item++) {
        const sp_shown_access *access = item->accesses;
        if (item->finding.code == SP_OUT_OF_BOUNDS && item->access_count &&
            (access->writes || access->site->line == read->accesses->site->line))
            return true;
    }
    return false;
}

void sp_drop_reads_of_red_zones(sp_arena *arena, sp_traced_launch *launch)
{
    sp_trace_findings kept = {0};
    for (int i = 0; i < launch->finding_count; i++) {
        const sp_trace_finding *item = &launch->findings[i];
        if (item->finding.code != SP_UNWRITTEN_READ || !follows_from_overrun(launch, item))
            *SP_PUSH(arena, kept.items, kept.count) = *item;
    }
    launch->findings = kept.items;
    launch->finding_count = kept.count;
}
