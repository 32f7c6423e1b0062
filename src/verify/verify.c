#include "verify/verify.h"

#include "verify/probes.h"

static const struct {
    const char *name, *unit;
    void (*run)(sp_session *, sp_probe *);
} kinds[SP_PROBE_KINDS] = {
    [SP_PROBE_LIMIT] = {"limit", "bytes", NULL},
    [SP_PROBE_OPT_IN] = {"opt_in", "bytes", NULL},
    [SP_PROBE_ALIGNMENT] = {"alignment", "buffers aligned", sp_probe_alignment},
    [SP_PROBE_INTEGRITY] = {"integrity", "buffers overwritten", sp_probe_integrity},
    [SP_PROBE_RESIDENCY] = {"residency", "blocks per SM", sp_probe_residency},
    [SP_PROBE_CLUSTER] = {"cluster", "blocks per cluster", sp_probe_cluster},
    [SP_PROBE_BANKS] = {"banks", "wavefronts", sp_probe_banks},
    [SP_PROBE_SCRATCH] = {"scratch", "buffers timed", sp_probe_scratch},
    [SP_PROBE_COOPERATIVE] = {"cooperative", "resident blocks", sp_probe_cooperative},
};

const char *sp_probe_status_name(sp_probe_status status)
{
    static const char *const names[] = {"pass", "fail", "inconclusive"};
    return names[status];
}

const char *sp_probe_name(sp_probe_kind kind)
{
    return kinds[kind].name;
}

const char *sp_probe_unit(sp_probe_kind kind)
{
    return kinds[kind].unit;
}

static sp_verification *new_verification(sp_arena *arena, const sp_launcher *launcher,
                                         const sp_plan *plan)
{
    sp_verification *verification = SP_NEW(arena, sp_verification, 1);
    *verification = (sp_verification){.plan = plan,
                                      .device = launcher->device,
                                      .kernel_registers = -1,
                                      .kernel_static_bytes = -1,
                                      .driver_blocks = -1,
                                      .resident_clusters = -1,
                                      .driver_clusters = -1,
                                      .clustered_blocks = -1};
    sp_probe *probes = verification->probes;
    for (int kind = 0; kind < SP_PROBE_KINDS; kind++)
        probes[kind] = (sp_probe){kind <= SP_PROBE_RESIDENCY,
                                  SP_INCONCLUSIVE,
                                  -1,
                                  -1,
                                  "not run, since the plan does not launch",
                                  false};
    const sp_resolved *resolved = plan->resolved;
    probes[SP_PROBE_CLUSTER].applies = plan->launch.cluster_size > 1;
    probes[SP_PROBE_COOPERATIVE].applies = plan->target.sm_count > 0;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        probes[SP_PROBE_BANKS].applies |= buffer->bytes > 0 && buffer->desc->access_count > 0;
        probes[SP_PROBE_SCRATCH].applies |= buffer->bytes > 0 && buffer->desc->per_thread;
    }
    return verification;
}

/* A probe that cannot tell leaves the plan not judged, unless the plan does not rest on it. */
static sp_outcome outcome_of(const sp_probe *probe, int kind, const sp_plan *plan)
{
    bool only_informs =
        kind == SP_PROBE_SCRATCH || (kind == SP_PROBE_COOPERATIVE && !plan->resolved->cooperative);
    if (probe->status == SP_FAIL)
        return SP_FAILS;
    return probe->status == SP_PASS || probe->is_enough || !probe->applies || only_informs
               ? SP_HOLDS
               : SP_UNJUDGED;
}

sp_verification *sp_verify(sp_arena *arena, sp_launcher *launcher, const sp_plan *plan)
{
    sp_verification *verification = new_verification(arena, launcher, plan);
    sp_session session = {.arena = arena,
                          .scratch = sp_arena_child(arena),
                          .launcher = launcher,
                          .plan = plan,
                          .verification = verification};
    sp_probe_limits(&session);
    verification->outcome = sp_outcome_of_plan(plan);
    for (int kind = 0; kind < SP_PROBE_KINDS; kind++) {
        sp_probe *probe = &verification->probes[kind];
        if (probe->applies && kinds[kind].run && session.launches)
            kinds[kind].run(&session, probe);
        verification->outcome = sp_both(verification->outcome, outcome_of(probe, kind, plan));
    }
    sp_arena_free(session.scratch);
    return launcher->error ? NULL : verification;
}
