#include "judge/faults.h"

/* Whether a finding of that code, at the place of a fault, says why the fault came about. A read
 * that races with the write which it was meant to see may come first, and find nothing; and a copy
 * that races for want of a wait is still under way at the exit. */
static bool can_explain(sp_code code, const sp_fault *fault)
{
    if (fault->code == SP_EARLY_EXIT)
        return fault->accesses->writes &&
               (code == SP_DATA_RACE || code == SP_BAD_MBARRIER || code == SP_EARLY_EXIT);
    if (fault->code == SP_UNWRITTEN_READ || fault->code == SP_DATA_RACE)
        return code == SP_DATA_RACE;
    return fault->code == SP_BAD_MBARRIER && code == SP_BAD_MBARRIER;
}

static bool follows_from(const sp_recorded_launch *recorded, const sp_fault *fault,
                         const sp_trace_finding *found)
{
    if (!fault->access_count || !can_explain(found->finding.code, fault) ||
        (found->finding.severity != SP_ERROR && !found->undecided))
        return false;
    for (int i = 0; i < found->access_count; i++) {
        const sp_shown_access *access = &found->accesses[i];
        const sp_site *site = &recorded->sites[fault->accesses->site];
        /* All of an inlined library is on one line, so a store there need not be the reader. */
        bool may_be_it = fault->code != SP_UNWRITTEN_READ || !access->writes;
        if (access->site == site || (may_be_it && sp_is_same_line(access->site, site)))
            return true;
    }
    return false;
}

static void add_fault(sp_arena *arena, sp_traced_launch *launch, const sp_fault *fault)
{
    sp_trace_finding *out = sp_add_trace_finding(arena, launch, fault->code);
    out->finding.severity = fault->undecided ? SP_WARNING : fault->severity;
    out->finding.message = fault->message;
    out->undecided = fault->undecided;
    out->cure = fault->cure;
    out->buffers = fault->buffers;
    out->access_count = fault->access_count;
    for (int i = 0; i < fault->access_count; i++) {
        const sp_fault_access *access = &fault->accesses[i];
        out->accesses[i] =
            (sp_shown_access){.operation = access->operation,
                              .writes = access->writes,
                              .buffer = fault->buffers.count == 1 ? fault->buffers.items[0] : NULL,
                              .site = &launch->recorded->sites[access->site],
                              .rank = access->rank,
                              .thread = access->thread};
    }
}

void sp_add_producers_faults(sp_arena *arena, sp_traced_launch *launch)
{
    const sp_recorded_launch *recorded = launch->recorded;
    int own = launch->finding_count;
    for (int i = 0; i < recorded->fault_count; i++) {
        bool is_told = false;
        for (int k = 0; k < own && !is_told; k++)
            is_told = follows_from(recorded, &recorded->faults[i], &launch->findings[k]);
        if (!is_told)
            add_fault(arena, launch, &recorded->faults[i]);
    }
}
