#include "report/trace.h"
#include "kernel/names.h"
#include "lifetimes/lifetimes.h"
#include "lifetimes/match.h"
#include "ops/check_header.h"
#include "ops/header.h"
#include "report/phrases.h"

enum { MAX_DRAWN_LAUNCHES = 4 };

/* The layout under test: for its own values and for each instance, a plan and its traced arena. */
typedef struct {
    const sp_layout *layout; /* NULL for none */
    const sp_plan **plans;
    const sp_apart **aparts;
    const sp_placement **shipped; /* each NULL until a launch needs it */
    int count;
} subject;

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
    const char *needs_layout = request->header          ? "--header"
                               : request->defines.count ? "-D"
                               : request->targets.count ? "-t"
                               : request->no_overlap    ? "--no-overlap"
                               : request->effort >= 0   ? "--effort"
                                                        : NULL;
    if (needs_layout && !request->layout)
        return sp_error(findings, SP_NOWHERE, "%s needs --layout", needs_layout);
    if (request->emit_layout && (request->layout || request->format == SP_AS_SVG))
        return sp_error(findings, SP_NOWHERE,
                        "--emit-layout writes a new layout, so it does not go with %s",
                        request->layout ? "--layout" : "a picture");
    if (request->format == SP_AS_SVG && !request->layout)
        return sp_error(findings, SP_NOWHERE,
                        "the picture shows a layout's lifetimes, so it needs --layout; "
                        "--emit-layout writes one to start from");
    if (request->save && !request->host.saves_files)
        return sp_error(findings, SP_NOWHERE, "the library writes no files, so it has no --save");
    return true;
}

static sp_status plan_subject(const sp_request *request, sp_result *result, subject *s)
{
    sp_arena *arena = result->arena;
    s->layout = sp_load_layout(request, result, request->layout);
    if (!s->layout)
        return SP_STATUS_BAD_INPUT;
    const sp_plans *plans;
    bool assumed;
    sp_status status = sp_plan_for_header(request, result, s->layout, &plans, &assumed);
    if (status != SP_STATUS_OK)
        return status;
    int most = s->layout->instance_count + 1;
    s->plans = SP_NEW(arena, const sp_plan *, most);
    s->aparts = SP_NEW(arena, const sp_apart *, most);
    s->shipped = SP_NEW(arena, const sp_placement *, most);
    for (; plans; plans = plans->next) {
        s->plans[s->count] = plans->plans;
        s->aparts[s->count] = sp_lay_apart(arena, &result->findings, plans->plans->placement,
                                           sp_room_for_trace(plans->plans, plans->count));
        if (!s->aparts[s->count++])
            return SP_STATUS_BAD_INPUT;
    }
    return SP_STATUS_OK;
}

/* NULL after an error. */
static const sp_placement *real_placement(const sp_request *request, sp_result *result, subject *s,
                                          int instance)
{
    if (!s->shipped[instance])
        s->shipped[instance] = request->header
                                   ? sp_shipped_placement(request, result, s->plans[instance])
                                   : s->plans[instance]->placement;
    return s->shipped[instance];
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

/* For a launch that has the layout's traced header. */
static const char *why_not_judged(sp_match_kind kind)
{
    if (kind == SP_OTHER_SIZES)
        return "where its buffers lie: it ran with other sizes or offsets; give trace the "
               "header's -t and this launch's -D, or leave it out with --kernel";
    if (kind == SP_SEVERAL_INSTANCES)
        return "where its buffers lie: it could be several instances; declare its arena with "
               "SMEM_DECLARE_FOR";
    return "where its buffers lie: it declares several arenas of this layout, and only a kernel "
           "with one can be judged";
}

static bool judge_launch(const sp_request *request, sp_result *result, subject *s, bool by_size,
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
                                   real_placement(request, result, s, match.instance), match.base};
        if (!traced.real)
            return false;
    }
    *launch = traced.real ? sp_judge_with_layout(result->arena, judge, &traced) : sp_judge_result(result->arena, judge, NULL);
    launch->name = name;
    launch->has_header = match.kind >= SP_OTHER_SIZES;
    if (launch->has_header && !launch->arena)
        sp_add_unseen(result->arena, launch, why_not_judged(match.kind));
    sp_arena_free(scratch);
    return true;
}

static void report_mismatch(sp_result *result, const subject *s, nearest best)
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

static bool was_not_recorded(const sp_traced_launch *launch)
{
    return !launch->recorded->cluster_count;
}

static bool judge_all(const sp_request *request, sp_result *result, subject *s,
                      sp_trace_result *trace)
{
    nearest best = {0};
    bool any_unrecorded = false;
    /* Only if no launch has any mark is a launch matched by its size. */
    for (int by_size = 0; by_size < 2 && (!by_size || (s->layout && best.kind == SP_NO_MARK));
         by_size++) {
        for (int i = 0; i < trace->launch_count; i++) {
            any_unrecorded |= was_not_recorded(&trace->launches[i]);
            if (!judge_launch(request, result, s, by_size, &trace->launches[i], &best))
                return false;
        }
    }
    if (s->layout && best.kind < SP_SEVERAL_ARENAS &&
        !(best.kind == SP_NO_MARK && any_unrecorded)) {
        report_mismatch(result, s, best);
        return false;
    }
    /* With a layout, what is unseen in the program's other kernels is beside the point. */
    for (const sp_traced_launch *launch = trace->launches;
         launch < trace->launches + trace->launch_count; launch++) {
        bool counts = !s->layout || launch->has_header || launch->verdict == SP_TRACE_FAIL ||
                      was_not_recorded(launch);
        if (counts && launch->verdict > trace->verdict)
            trace->verdict = launch->verdict;
    }
    return true;
}

/* For the first launch of the one kernel that has shared memory. */
static bool emit_layout(sp_result *result, const sp_trace_result *trace)
{
    sp_arena *arena = result->arena;
    const sp_traced_launch *chosen = NULL;
    sp_names seen = {.arena = arena};
    sp_strings names = {0};
    for (const sp_traced_launch *launch = trace->launches;
         launch < trace->launches + trace->launch_count; launch++) {
        if ((!launch->recorded->static_bytes && !launch->recorded->dynamic_bytes) ||
            sp_names_add(&seen, launch->recorded->kernel, 0) >= 0)
            continue;
        chosen = chosen ? chosen : launch;
        *SP_PUSH(arena, names.items, names.count) = launch->name;
    }
    if (!chosen)
        return sp_error(&result->findings, SP_NOWHERE, "no kernel that ran has shared memory");
    if (names.count > 1)
        return sp_error(&result->findings, SP_NOWHERE,
                        "a layout is for one kernel, and %d that ran have shared memory; choose "
                        "with --kernel among %s",
                        names.count, sp_name_list(arena, names.items, names.count));
    const sp_recorded_launch *recorded = chosen->recorded;
    const sp_survey *survey = sp_survey_launch(arena, recorded);
    if (survey->limit || !recorded->cluster_count)
        return sp_error(&result->findings, SP_NOWHERE, "cannot write a layout for '%s': %s",
                        chosen->name,
                        survey->limit            ? survey->limit
                        : recorded->unseen_count ? recorded->unseen->reason
                                                 : "no block was recorded");
    sp_starter starter = sp_starter_of(arena, survey);
    sp_write_traced_layout(&result->out, &starter, chosen->name);
    sp_report(&result->findings, SP_NOTE, SP_NOWHERE, "%s", sp_starter_saving(arena, &starter));
    return true;
}

/* The launches that were held to the layout, the worst first. */
static void draw(sp_result *result, const subject *s, const sp_trace_result *trace)
{
    sp_drawn_launch drawn[MAX_DRAWN_LAUNCHES];
    int count = 0;
    for (int verdict = SP_TRACE_FAIL; verdict >= SP_TRACE_PASS; verdict--) {
        for (int i = 0; i < trace->launch_count && count < MAX_DRAWN_LAUNCHES; i++) {
            const sp_traced_launch *launch = &trace->launches[i];
            if (!launch->arena || (int)launch->verdict != verdict)
                continue;
            int instance = 0;
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only a layout gives an arena */
            while (s->aparts[instance] != launch->arena->apart)
                instance++;
            drawn[count++] = (sp_drawn_launch){launch, s->plans[instance],
                                               sp_timeline_of(result->arena, launch)};
        }
    }
    sp_write_trace_svg(&result->out, trace, drawn, count);
}

sp_status sp_op_trace(const sp_request *request, sp_result *result)
{
    if (!options_agree(request, &result->findings))
        return SP_STATUS_BAD_INPUT;
    subject s = {0};
    sp_status status = request->layout ? plan_subject(request, result, &s) : SP_STATUS_OK;
    /* A header that will not do is better found before the program runs. */
    if (status == SP_STATUS_OK && s.count == 1 && !real_placement(request, result, &s, 0))
        return SP_STATUS_BAD_INPUT;
    const sp_recording *recording = NULL;
    if (status != SP_STATUS_OK ||
        (status = get_recording(request, result, &recording)) != SP_STATUS_OK)
        return status;
    sp_trace_result trace = {.program = recording->program, .layout = s.layout};
    if (!choose_launches(request, result, recording, &trace))
        return SP_STATUS_BAD_INPUT;
    if (request->emit_layout)
        return emit_layout(result, &trace) ? SP_STATUS_OK : SP_STATUS_BAD_INPUT;
    bool judged = judge_all(request, result, &s, &trace);
    sp_end_progress(&request->host);
    if (!judged)
        return SP_STATUS_BAD_INPUT;
    if (request->format == SP_AS_JSON)
        sp_write_trace_json(&result->out, &trace);
    else if (request->format == SP_AS_SVG)
        draw(result, &s, &trace);
    else
        sp_write_trace_text(&result->out, &trace, &request->style);
    bool fails = trace.verdict == SP_TRACE_FAIL ||
                 (trace.verdict == SP_TRACE_INCONCLUSIVE && request->strict);
    return fails ? SP_STATUS_NO : SP_STATUS_OK;
}
