/* `alignment`: every buffer's real address, and the padding that puts the arena there. */
#include "verify/probes.h"

/* Only on sm_90 is it known that the reserved bytes come first. */
static int64_t expected_base(const sp_session *session)
{
    const sp_plan *plan = session->plan;
    if (plan->target.arch != SP_MEASURED_ARCH || session->launcher->device.arch != SP_MEASURED_ARCH)
        return -1;
    bool is_static = plan->resolved->layout->static_storage;
    return plan->target.reserved_shared_per_block + (is_static ? 0 : plan->static_bytes);
}

/* Counts the aligned buffers, and gives the first that is not, or -1. */
static int count_aligned(sp_session *session, const sp_census_job *job, int64_t *aligned)
{
    const sp_resolved *resolved = session->plan->resolved;
    int64_t *addresses = SP_NEW(session->arena, int64_t, resolved->buffer_count);
    session->verification->addresses = addresses;
    int first_wrong = -1;
    *aligned = 0;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        addresses[i] = job->addresses[i];
        uint32_t generic = job->addresses[i] - job->shared_base + job->generic_base;
        if (buffer->bytes == 0 || (addresses[i] | generic) % buffer->align == 0)
            ++*aligned;
        else if (first_wrong < 0)
            first_wrong = i;
    }
    return first_wrong;
}

void sp_probe_alignment(sp_session *session, sp_probe *probe)
{
    const sp_plan *plan = session->plan;
    const sp_resolved *resolved = plan->resolved;
    sp_probe_launch setup = sp_planned_launch(plan);
    sp_census_job *job =
        sp_add_census_job(session, &setup, plan->placement->bytes, resolved->buffer_count);
    for (int i = 0; i < resolved->buffer_count; i++)
        job->addresses[i] = (uint32_t)plan->placement->offsets[i];
    if (!sp_launch_kernel(session, probe, &session->replica, &setup))
        return;

    probe->expected = resolved->buffer_count;
    int wrong = count_aligned(session, job, &probe->measured);
    int64_t base = expected_base(session);
    if (wrong >= 0)
        sp_conclude(session, probe, SP_FAIL, "%s is at shared address %s, not aligned to %s",
                    resolved->buffers[wrong].name, sp_commas(job->addresses[wrong]).text,
                    sp_commas(resolved->buffers[wrong].align).text);
    else if (plan->launch.static_bytes != session->replica.static_bytes &&
             !resolved->layout->static_storage)
        sp_conclude(session, probe, SP_FAIL, "the static bytes are padded to %s, not %s",
                    sp_commas(session->replica.static_bytes).text,
                    sp_commas(plan->launch.static_bytes).text);
    else if (base >= 0 && job->shared_base != base)
        sp_conclude(session, probe, SP_FAIL, "the arena starts at shared address %s, not %s",
                    sp_commas(job->shared_base).text, sp_commas(base).text);
    else
        sp_conclude(session, probe, SP_PASS, "the arena starts at shared address %s",
                    sp_commas(job->shared_base).text);
}
