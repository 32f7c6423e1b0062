#include "kernel/names.h"
#include "lifetimes/lifetimes.h"
#include "lifetimes/match.h"
#include "ops/subject.h"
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

/* Lists the launches that --kernel asks for, each with only its record and its name. */
static bool choose_launches(const sp_request *request, sp_result *result,
                            const sp_recording *recording, sp_trace_result *trace)
{
    sp_guess guess = {.wrong = request->kernel ? request->kernel : ""};
    for (int i = 0; i < recording->launch_count; i++) {
        const sp_recorded_launch *recorded = &recording->launches[i];
        sp_kernel kernel = {.mangled = recorded->kernel,
                            .name = sp_demangle(result->arena, recorded->kernel)};
        sp_guess_offer(&guess, kernel.name);
        if (!request->load || sp_match_kernel(&kernel, request->kernel) != SP_NO_MATCH)
            *SP_PUSH(result->arena, trace->launches, trace->launch_count) =
                (sp_traced_launch){.recorded = recorded, .name = kernel.name};
    }
    if (trace->launch_count)
        return true;
    if (!request->kernel)
        return sp_error(&result->findings, SP_NOWHERE, "the recording has no launch");
    return sp_error(&result->findings, SP_NOWHERE, "no kernel of the recording matches '%s'%s",
                    request->kernel, sp_guess_hint(result->arena, &guess));
}

/* The launch that came nearest to matching the layout. */
typedef struct {
    sp_match_kind kind;
    const sp_traced_launch *launch;
} nearest;

static bool judge_launch(const sp_request *request, sp_result *result, sp_subject *s, bool by_size,
                         sp_traced_launch *launch, nearest *best)
{
    const char *name = launch->name;
    sp_show_progress(&request->host, "judging %s", name);
    sp_arena *scratch = sp_arena_child(result->arena);
    sp_judge *judge = sp_judge_logs(scratch, launch->recorded);
    const sp_survey *survey = sp_judge_survey(judge);
    sp_match match = s->layout ? sp_match_launch(survey, s->aparts, s->count, by_size)
                               : (sp_match){.kind = SP_NO_MARK};
    if (!best->launch || match.kind > best->kind)
        *best = (nearest){match.kind, launch};
    sp_traced_arena traced = {0};
    if (match.kind == SP_MATCHED) {
        traced = (sp_traced_arena){s->aparts[match.instance],
                                   sp_real_placement(request, result, s, match.instance),
                                   match.base, false};
        if (!traced.real)
            return false;
    }
    *launch = traced.real ? sp_judge_with_layout(result->arena, judge, &traced)
                          : sp_judge_result(result->arena, judge, NULL);
    launch->name = name;
    launch->has_header = match.kind >= SP_OTHER_SIZES;
    if (launch->has_header && !launch->arena)
        sp_add_unseen(result->arena, launch, sp_why_not_matched(match.kind));
    sp_arena_free(scratch);
    return true;
}

static void report_mismatch(sp_result *result, const sp_subject *s, nearest best)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): there is at least one launch */
    const char *kernel = best.launch->name, *file = s->layout->source->name;
    sp_findings *findings = &result->findings;
    if (best.kind == SP_NO_MARK)
        sp_report(findings, SP_ERROR, SP_NOWHERE,
                  "no kernel that ran was built against a traced header; write one with "
                  "'smemplan header %s --trace', and build the program against it",
                  file);
    else if (best.kind == SP_OTHER_LAYOUT)
        sp_report(findings, SP_ERROR, SP_NOWHERE,
                  "'%s' was built against the traced header of another layout than '%s', or of "
                  "this one with other buffers; write the header again, and rebuild",
                  kernel, file);
    else if (best.kind == SP_OTHER_SIZES)
        sp_report(findings, SP_ERROR, SP_NOWHERE,
                  "'%s' ran with other sizes or offsets than the traced header of '%s' has now%s; "
                  "give trace the same -t and -D as the header, and with -D the values of runtime "
                  "params; if the layout has changed, write the header again, and rebuild",
                  kernel, file,
                  s->layout->static_storage
                      ? ""
                      : sp_format(result->arena, " (%s dynamic bytes, against %s)",
                                  sp_commas(best.launch->recorded->dynamic_bytes).text,
                                  sp_commas(s->aparts[0]->bytes).text));
    else
        sp_report(findings, SP_ERROR, SP_NOWHERE,
                  "'%s' could be several instances of '%s'; declare its arena with "
                  "SMEM_DECLARE_FOR",
                  kernel, file);
}

static bool judge_all(const sp_request *request, sp_result *result, sp_subject *s,
                      sp_trace_result *trace)
{
    nearest best = {0};
    bool any_unrecorded = false;
    /* Only if no launch has any mark is a launch matched by its size. */
    for (int by_size = 0; by_size < 2 && (!by_size || (s->layout && best.kind == SP_NO_MARK));
         by_size++) {
        for (int i = 0; i < trace->launch_count; i++) {
            any_unrecorded |= !trace->launches[i].recorded->cluster_count;
            if (!judge_launch(request, result, s, by_size, &trace->launches[i], &best))
                return false;
        }
    }
    if (s->layout && best.kind < SP_SEVERAL_ARENAS &&
        !(best.kind == SP_NO_MARK && any_unrecorded)) {
        report_mismatch(result, s, best);
        return false;
    }
    return true;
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
    sp_trace_result trace = {.program = recording->program, .layout = s.layout};
    if (!choose_launches(request, result, recording, &trace))
        return SP_STATUS_BAD_INPUT;
    bool judged = request->emit_layout || judge_all(request, result, &s, &trace);
    sp_end_progress(&request->host);
    return judged ? sp_finish_trace(request, result, &s, &trace) : SP_STATUS_BAD_INPUT;
}
