#include "verify/probes.h"

sp_kernel_spec sp_replica_spec(const sp_session *session, sp_kernel_kind kind)
{
    const sp_plan *plan = session->plan;
    bool is_static = plan->resolved->layout->static_storage;
    bool needs_suffix = plan->launch.static_bytes > plan->target.shared_per_block;
    return (sp_kernel_spec){
        .kind = kind,
        .alignment = plan->resolved->alignment,
        /* A dynamic arena's padding is left to the compiler, so that it is put to the test. */
        .static_bytes = is_static ? plan->launch.static_bytes : plan->declared_static_bytes,
        .static_arena = is_static,
        .arch_specific = needs_suffix && session->launcher->device.arch >= SP_FIRST_A_ARCH,
        .registers = plan->launch.registers,
        .barriers = plan->launch.barriers,
    };
}

sp_probe_launch sp_planned_launch(const sp_plan *plan)
{
    const int64_t *block = plan->resolved->block;
    return (sp_probe_launch){.grid = 1,
                             .block = {block[0], block[1], block[2]},
                             .dynamic_bytes = plan->launch_bytes,
                             .opt_in = true,
                             .carveout = plan->launch.carveout};
}

sp_probe_launch sp_plain_launch(int64_t threads, int64_t dynamic_bytes)
{
    return (sp_probe_launch){.grid = 1,
                             .block = {threads, 1, 1},
                             .dynamic_bytes = dynamic_bytes,
                             .opt_in = true,
                             .carveout = -1};
}

const int64_t *sp_plan_cluster(sp_session *session)
{
    const sp_judged_launch *judged = session->plan->judged;
    int64_t size = judged->check.launch.cluster_size;
    if (size <= 1)
        return NULL;
    /* A compiled kernel gives only the size. */
    return judged->shape.cluster[0]
               ? judged->shape.cluster
               : sp_copy(session->scratch, (int64_t[]){size, 1, 1}, 3, sizeof size);
}

sp_census_job *sp_add_census_job(sp_session *session, sp_probe_launch *setup, int64_t bytes,
                                 int address_count)
{
    setup->job_bytes = sizeof(sp_census_job) + (size_t)address_count * sizeof(uint32_t);
    sp_census_job *job = setup->job = sp_alloc(session->scratch, 1, setup->job_bytes);
    job->bytes = (uint32_t)bytes; /* a launch with more than fits is refused */
    job->address_count = (uint32_t)address_count;
    return job;
}

void sp_conclude(sp_session *session, sp_probe *probe, sp_probe_status status, const char *format,
                 ...)
{
    sp_text reason = {.arena = session->arena};
    va_list arguments;
    va_start(arguments, format);
    sp_text_vprintf(&reason, format, arguments);
    va_end(arguments);
    probe->status = status;
    probe->reason = sp_text_string(&reason);
}

static bool unless_refused(sp_session *session, sp_probe *probe, bool done)
{
    if (!done)
        sp_conclude(session, probe, SP_INCONCLUSIVE, "its kernel was refused: %s",
                    session->launcher->refusal);
    return done;
}

bool sp_load_kernel(sp_session *session, sp_probe *probe, const sp_kernel_spec *spec,
                    sp_probe_kernel *kernel)
{
    sp_launcher *launcher = session->launcher;
    return unless_refused(session, probe, launcher->load(launcher, session->scratch, spec, kernel));
}

bool sp_launch_kernel(sp_session *session, sp_probe *probe, const sp_probe_kernel *kernel,
                      const sp_probe_launch *setup)
{
    return unless_refused(session, probe,
                          session->launcher->launch(session->launcher, kernel, setup));
}

int64_t sp_largest_that_works(int64_t expected, bool (*works)(void *data, int64_t value),
                              void *data)
{
    int64_t good = 0, bad = SP_BEYOND_ANY_LIMIT;
    for (int64_t trial = expected; bad - good > 1; trial = expected + 1) {
        if (trial <= good || trial >= bad)
            trial = good + (bad - good) / 2;
        if (works(data, trial))
            good = trial;
        else
            bad = trial;
    }
    return good;
}
