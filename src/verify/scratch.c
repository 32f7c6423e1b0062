/* `scratch`: times a per_thread buffer in shared memory and in local memory. Each placement is
 * launched with the shared bytes that the plan would then have, so it runs at its own occupancy.
 * The probe informs, and never fails. */
#include "base/arith.h"
#include "verify/probes.h"

enum { TRIPS = 128, REPEATS = 3, WAVES = 2 };
/* The driver sets this much aside for every thread that the GPU can hold: a gigabyte on an H100. */
enum { MAX_LOCAL_BYTES = 4096 };

static sp_scratch_job job_for(const sp_plan *plan, int index)
{
    const sp_buffer *buffer = &plan->resolved->buffers[index];
    int64_t element_bytes = buffer->type->bits / 8;
    int64_t elements = buffer->row_stride;
    for (int i = 0; i + 1 < buffer->desc->shape.count; i++)
        elements *= buffer->shape[i];
    return (sp_scratch_job){.offset = (uint32_t)plan->placement->offsets[index],
                            .elements = (uint32_t)elements,
                            .element_bytes = (uint32_t)element_bytes,
                            .width = (uint32_t)sp_min(buffer->type->align, 16),
                            .trips = TRIPS};
}

/* Both placements do the same work: a grid that fills the GPU's threads a few times over. */
static bool time_placement(sp_session *session, sp_probe *probe, const sp_probe_kernel *kernel,
                           sp_scratch_job job, int64_t arena_bytes, double milliseconds[2])
{
    const sp_plan *plan = session->plan;
    const sp_target *device = &session->launcher->device;
    sp_probe_launch setup = sp_planned_launch(plan);
    setup.dynamic_bytes = plan->static_bytes + arena_bytes;
    setup.grid = WAVES * device->sm_count *
                 sp_min(device->max_blocks_per_sm,
                        sp_ceil_div(device->max_threads_per_sm, plan->resolved->threads));
    setup.job = &job;
    setup.job_bytes = sizeof job;
    for (uint32_t same = 0; same < 2; same++)
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            job.same_index = same;
            if (!sp_launch_kernel(session, probe, kernel, &setup))
                return false;
            if (repeat == 0 || session->launcher->milliseconds < milliseconds[same])
                milliseconds[same] = session->launcher->milliseconds;
        }
    return true;
}

static bool time_buffer(sp_session *session, sp_probe *probe, const sp_scratch_advice *advice)
{
    const sp_plan *plan = session->plan;
    sp_scratch_job job = job_for(plan, advice->buffer);
    sp_kernel_spec spec = {.kind = SP_KERNEL_SCRATCH,
                           .alignment = plan->resolved->alignment,
                           .registers = plan->launch.registers,
                           .barriers = plan->launch.barriers,
                           .local_bytes = (int64_t)job.elements * job.element_bytes};
    if (spec.local_bytes > MAX_LOCAL_BYTES) {
        sp_conclude(session, probe, SP_INCONCLUSIVE, "%s has over %s bytes a thread: not timed",
                    plan->resolved->buffers[advice->buffer].name, sp_commas(MAX_LOCAL_BYTES).text);
        return false;
    }
    sp_scratch_timing timing = {.buffer = advice->buffer,
                                .shared_blocks = plan->occupancy.now.blocks,
                                .local_blocks = advice->without.blocks_per_sm};
    sp_scratch_job in_shared = job;
    in_shared.in_shared = 1;
    sp_probe_kernel kernel;
    if (!sp_load_kernel(session, probe, &spec, &kernel) ||
        !time_placement(session, probe, &kernel, in_shared, plan->placement->bytes,
                        timing.shared_ms) ||
        !time_placement(session, probe, &kernel, job, advice->without.bytes, timing.local_ms))
        return false;
    sp_verification *verification = session->verification;
    *SP_PUSH(session->arena, verification->scratch_timings, verification->scratch_timing_count) =
        timing;
    return true;
}

void sp_probe_scratch(sp_session *session, sp_probe *probe)
{
    const sp_plan *plan = session->plan;
    const sp_buffer *buffers = plan->resolved->buffers;
    probe->expected = probe->measured = 0;
    for (int i = 0; i < plan->resolved->buffer_count; i++)
        probe->expected += buffers[i].bytes > 0 && buffers[i].desc->per_thread;
    sp_conclude(session, probe, SP_INCONCLUSIVE,
                "only the first %d are timed, and none in a layout of over %s buffers",
                SP_MAX_ADVICE, sp_commas(SP_MAX_ADVISED_BUFFERS).text);
    for (int i = 0; i < plan->advice.scratch_count; i++)
        if (buffers[plan->advice.scratch[i].buffer].bytes > 0)
            probe->measured += time_buffer(session, probe, &plan->advice.scratch[i]);
    if (probe->measured == probe->expected)
        sp_conclude(session, probe, SP_PASS,
                    "for information: this times the probe, not your kernel");
}
