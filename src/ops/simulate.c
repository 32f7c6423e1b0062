#include "ops/layout_runs.h"
#include "ops/simulation.h"
#include "ops/subject.h"
#include "ops/trace_report.h"

/* A launch that did not run has nothing to keep. */
static void save(sp_result *result, const sp_trace_result *trace)
{
    sp_recording recording = {.program = trace->program};
    for (int i = 0; i < trace->launch_count; i++) {
        if (trace->launches[i].recorded->cluster_count)
            *SP_PUSH(result->arena, recording.launches, recording.launch_count) =
                *trace->launches[i].recorded;
    }
    if (recording.launch_count)
        sp_recording_write(&result->saved, &recording);
    else
        sp_report(&result->findings, SP_WARNING, SP_NOWHERE, "no launch ran, so nothing is saved");
}

static void join(sp_arena *arena, sp_simulation *all, const sp_simulation *more)
{
    for (int i = 0; i < more->trace.launch_count; i++)
        *SP_PUSH(arena, all->trace.launches, all->trace.launch_count) = more->trace.launches[i];
    for (int i = 0; i < more->subject.count; i++) {
        sp_add_to_subject(arena, &all->subject, more->subject.plans[i], more->subject.aparts[i]);
        all->subject.shipped[all->subject.count - 1] = more->subject.shipped[i];
    }
}

/* With no file, the layout's own source, once for each of its runs. */
static sp_status run_the_layouts(const sp_request *request, sp_result *result, sp_simulation *all)
{
    const sp_layout *layout = request->loaded_layout;
    if (!layout || !layout->kernel_source.path) {
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE,
                  "simulate needs a .cu or .ptx file, a binary, a program after --, or a --layout "
                  "that has a \"source\"");
        return SP_STATUS_BAD_INPUT;
    }
    sp_status status = SP_STATUS_OK;
    for (int run = 0; status == SP_STATUS_OK && run < sp_run_count(layout); run++) {
        sp_request *own = SP_NEW(result->arena, sp_request, 1);
        sp_simulation later;
        status = sp_request_for_run(request, result, layout, run, own)
                     ? sp_run_simulation(own, result, run ? &later : all)
                     : SP_STATUS_BAD_INPUT;
        if (run && status == SP_STATUS_OK)
            join(result->arena, all, &later);
    }
    return status;
}

sp_status sp_op_simulate(const sp_request *request, sp_result *result)
{
    sp_request own = *request;
    if (!sp_check_trace_options(request, &result->findings) ||
        (own.layout && !(own.loaded_layout = sp_load_layout(request, result, own.layout))))
        return SP_STATUS_BAD_INPUT;
    sp_simulation s = {0};
    sp_status status =
        own.files.count ? sp_run_simulation(&own, result, &s) : run_the_layouts(&own, result, &s);
    sp_end_progress(&request->host);
    if (status != SP_STATUS_OK)
        return status;
    if (request->save)
        save(result, &s.trace);
    return sp_finish_trace(request, result, &s.subject, &s.trace);
}
