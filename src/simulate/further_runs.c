#include "simulate/further_runs.h"

static bool lists_as_unrun(const sp_recorded_launch *run, const sp_site *site)
{
    for (int i = 0; i < run->simulated->unrun_count; i++)
        if (sp_is_same_line(&run->sites[run->simulated->unrun[i]], site))
            return true;
    return false;
}

static bool is_in_new_code(const sp_recorded_launch *first, const sp_trace_finding *item)
{
    for (int i = 0; i < item->access_count; i++)
        if (lists_as_unrun(first, item->accesses[i].site))
            return true;
    return false;
}

static bool has_access_at(const sp_trace_finding *item, const sp_site *site)
{
    for (int i = 0; i < item->access_count; i++)
        if (sp_is_same_line(item->accesses[i].site, site))
            return true;
    return false;
}

/* Whether `old` is about the same lines, and weighs as much. */
static bool says_as_much(const sp_trace_finding *old, const sp_trace_finding *item)
{
    if (old->finding.code != item->finding.code)
        return false;
    for (int i = 0; i < item->access_count; i++)
        if (!has_access_at(old, item->accesses[i].site))
            return false;
    return old->finding.severity == SP_ERROR ||
           (item->finding.severity != SP_ERROR && old->undecided >= item->undecided);
}

static bool is_known(const sp_traced_launch *launch, const sp_trace_finding *item)
{
    for (int i = 0; i < launch->finding_count; i++)
        if (says_as_much(&launch->findings[i], item))
            return true;
    return false;
}

/* Code that was sound on the first arguments, and may not be on these, was not meant for them. */
static bool suits_the_kernel(const sp_traced_launch *launch, const sp_traced_launch *further)
{
    for (int i = 0; i < further->finding_count; i++) {
        const sp_trace_finding *item = &further->findings[i];
        if (item->undecided && !is_in_new_code(launch->recorded, item) && !is_known(launch, item))
            return false;
    }
    return true;
}

static sp_fault as_fault(const sp_trace_finding *item, const sp_site *sites)
{
    sp_fault fault = {item->finding.code,
                      item->finding.severity,
                      item->undecided,
                      item->finding.message,
                      item->cure,
                      item->buffers,
                      .access_count = item->access_count};
    for (int i = 0; i < item->access_count; i++) {
        const sp_shown_access *access = &item->accesses[i];
        fault.accesses[i] =
            (sp_fault_access){access->operation, access->writes, (int)(access->site - sites),
                              access->rank, access->thread};
    }
    return fault;
}

static void drop_from_unrun(sp_recorded_launch *first, const sp_recorded_launch *further)
{
    sp_simulated *simulated = first->simulated;
    int kept = 0;
    for (int i = 0; i < simulated->unrun_count; i++)
        for (int k = 0; k < further->simulated->unrun_count; k++)
            if (further->simulated->unrun[k] == simulated->unrun[i]) {
                simulated->unrun[kept++] = simulated->unrun[i];
                break;
            }
    simulated->unrun_count = kept;
}

void sp_add_further_run(sp_arena *arena, sp_traced_launch *launch, sp_recorded_launch *recorded,
                        const sp_traced_launch *further, const char *difference)
{
    const bool suits = suits_the_kernel(launch, further);
    for (int i = 0; i < further->finding_count; i++) {
        sp_trace_finding item = further->findings[i];
        if (is_known(launch, &item) ||
            (!suits && (item.undecided || !is_in_new_code(recorded, &item))))
            continue;
        item.finding.message =
            sp_format(arena, "on a run with %s, %s", difference, item.finding.message);
        *SP_PUSH(arena, launch->findings, launch->finding_count) = item;
        *SP_PUSH(arena, recorded->faults, recorded->fault_count) =
            as_fault(&item, further->recorded->sites);
    }
    bool was_judged = suits && !further->unseen.count;
    for (int i = 0; i < further->unjudged_count; i++)
        was_judged &= !further->unjudged[i].inconclusive;
    if (was_judged)
        drop_from_unrun(recorded, further->recorded);
    launch->verdict = sp_verdict_of_launch(launch);
}
