#include "ops/subject.h"
#include "ops/trace_launches.h"
#include "ops/trace_report.h"

static bool options_agree(const sp_request *request, sp_findings *findings)
{
    if (request->load && request->files.count)
        return sp_error(findings, SP_NOWHERE, "give a program to run or --load, not both");
    if (!request->load && !request->files.count)
        return sp_error(findings, SP_NOWHERE,
                        "trace needs a program, as in smemplan trace -- ./gemm, or --load FILE");
    if (request->load && (request->launch_count > 0 || request->block_count > 0))
        return sp_error(
            findings, SP_NOWHERE,
            "--launches and --blocks say what to record, so they do not go with --load");
    if (request->targets.count && !request->layout)
        return sp_error(findings, SP_NOWHERE, "-t needs --layout");
    return sp_check_trace_options(request, findings);
}

static sp_status record(const sp_request *request, sp_result *result,
                        const sp_recording **recording)
{
    if (!request->host.record) {
        sp_report(&result->findings, SP_ERROR, SP_NOWHERE,
                  "the library runs no programs; record with smemplan trace --save, and load that");
        return SP_STATUS_NO_GPU;
    }
    sp_record_request wanted = {.command = request->files,
                                .kernel = request->kernel,
                                .opts_in = request->layout != NULL,
                                .launches = request->launch_count > 0 ? request->launch_count : 1,
                                .blocks = request->block_count > 0 ? request->block_count : 1};
    sp_note_input(result, request->files.items[0]);
    sp_record_outcome outcome =
        request->host.record(result->arena, &result->findings, &wanted, recording);
    if (outcome == SP_RECORDED)
        return SP_STATUS_OK;
    return outcome == SP_RECORD_FAILED ? SP_STATUS_BAD_INPUT : SP_STATUS_NO_GPU;
}

static sp_status get_recording(const sp_request *request, sp_result *result,
                               const sp_recording **recording)
{
    sp_status status = SP_STATUS_OK;
    if (request->load) {
        sp_note_input(result, request->load);
        *recording = sp_recording_load(result->arena, &result->findings, request->load);
        status = *recording ? SP_STATUS_OK : SP_STATUS_BAD_INPUT;
    } else {
        status = record(request, result, recording);
    }
    if (status == SP_STATUS_OK && request->save)
        sp_recording_write(&result->saved, *recording);
    return status;
}

sp_status sp_op_trace(const sp_request *request, sp_result *result)
{
    if (!options_agree(request, &result->findings))
        return SP_STATUS_BAD_INPUT;
    sp_subject s = {0};
    if (request->layout && !(s.layout = sp_load_layout(request, result, request->layout)))
        return SP_STATUS_BAD_INPUT;
    sp_status status = s.layout ? sp_plan_subject(request, result, &s) : SP_STATUS_OK;
    /* A header that will not do is better found before the program runs. */
    if (status == SP_STATUS_OK && s.count == 1 && !sp_real_placement(request, result, &s, 0))
        return SP_STATUS_BAD_INPUT;
    const sp_recording *recording = NULL;
    if (status != SP_STATUS_OK ||
        (status = get_recording(request, result, &recording)) != SP_STATUS_OK)
        return status;
    sp_trace_result trace = {.program = recording->program,
                             .layout = s.layout,
                             .is_simulation =
                                 recording->launch_count && recording->launches->simulated};
    if (!sp_choose_launches(request, result, recording, &trace))
        return SP_STATUS_BAD_INPUT;
    bool judged = request->emit_layout || sp_judge_launches(request, result, &s, &trace);
    sp_end_progress(&request->host);
    return judged ? sp_finish_trace(request, result, &s, &trace) : SP_STATUS_BAD_INPUT;
}
