/* `integrity`: runs script.h's script in real shared memory, and names what was overwritten. */
#include "verify/probes.h"
#include "verify/script.h"

enum { THREADS = 256 };

static sp_integrity_job *add_job(sp_session *session, sp_probe_launch *setup,
                                 const sp_script *script)
{
    const sp_resolved *resolved = session->plan->resolved;
    setup->job_bytes = sizeof(sp_integrity_job) + (size_t)script->count * sizeof(sp_integrity_step);
    sp_integrity_job *job = setup->job = sp_alloc(session->scratch, 1, setup->job_bytes);
    job->count = (uint32_t)script->count;
    job->passes = 1;
    while ((resolved->buffer_count - 1) / 256 >> (8 * (job->passes - 1)) > 0)
        job->passes++;
    for (int i = 0; i < script->count; i++) {
        int buffer = script->steps[i].buffer;
        job->touches[i] =
            (sp_integrity_step){.offset = (uint32_t)session->plan->placement->offsets[buffer],
                                .bytes = (uint32_t)resolved->buffers[buffer].bytes,
                                .pattern = (uint32_t)sp_script_owner(resolved, buffer),
                                .is_check = script->steps[i].is_check,
                                .first_wrong = SP_INTACT};
    }
    return job;
}

/* Whoever last wrote the wrong byte that a check found; -1 if that was its rightful owner. */
static int culprit_of(const sp_script *script, const sp_integrity_job *job, int check)
{
    uint32_t byte = job->touches[check].first_wrong;
    for (int i = check - 1; i >= 0; i--) {
        const sp_integrity_step *touch = &job->touches[i];
        if (!touch->is_check && touch->offset <= byte && byte < touch->offset + touch->bytes)
            return touch->pattern == job->touches[check].pattern ? -1 : script->steps[i].buffer;
    }
    return -1;
}

/* Records the first overwrites, and counts the buffers that suffered one. */
static int64_t collect_overwrites(sp_session *session, const sp_script *script,
                                  const sp_integrity_job *job)
{
    sp_verification *verification = session->verification;
    bool *seen = SP_NEW(session->scratch, bool, session->plan->resolved->buffer_count);
    int64_t count = 0;
    for (int i = 0; i < script->count; i++) {
        const sp_script_step *step = &script->steps[i];
        if (job->touches[i].first_wrong == SP_INTACT || seen[step->buffer])
            continue;
        seen[step->buffer] = true;
        if (++count <= SP_MAX_OVERWRITES)
            *SP_PUSH(session->arena, verification->overwrites, verification->overwrite_count) =
                (sp_overwrite){step->buffer, culprit_of(script, job, i), step->phase,
                               job->touches[i].first_wrong};
    }
    return count;
}

static void name_first_overwrite(sp_session *session, sp_probe *probe)
{
    const sp_buffer *buffers = session->plan->resolved->buffers;
    const sp_overwrite *first = session->verification->overwrites;
    sp_conclude(session, probe, SP_FAIL, "%s was overwritten by %s at offset %s%s",
                buffers[first->buffer].name,
                first->by < 0 ? "nothing in the plan" : buffers[first->by].name,
                sp_commas(first->offset).text, probe->measured > 1 ? ", and there are more" : "");
}

void sp_probe_integrity(sp_session *session, sp_probe *probe)
{
    probe->expected = 0;
    sp_script script;
    if (!sp_script_of(session->scratch, session->plan->resolved, &script)) {
        sp_conclude(session, probe, SP_INCONCLUSIVE, "too many phases and buffers to walk");
        return;
    }
    sp_kernel_spec spec = sp_replica_spec(session, SP_KERNEL_INTEGRITY);
    spec.registers = spec.barriers = 0;
    sp_probe_launch setup = sp_plain_launch(THREADS, session->plan->launch_bytes);
    const sp_integrity_job *job = add_job(session, &setup, &script);
    sp_probe_kernel kernel;
    if (!sp_load_kernel(session, probe, &spec, &kernel) ||
        !sp_launch_kernel(session, probe, &kernel, &setup))
        return;
    probe->measured = collect_overwrites(session, &script, job);
    if (probe->measured > 0)
        name_first_overwrite(session, probe);
    else if (job->touches_done != job->passes * job->count)
        sp_conclude(session, probe, SP_FAIL, "its kernel stopped before the end");
    else
        sp_conclude(session, probe, SP_PASS, "every byte was intact over %s writes and checks",
                    sp_commas(script.count).text);
}
