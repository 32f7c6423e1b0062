#include "ops/trace_report.h"

#include "ops/accept.h"
#include "report/phrases.h"
#include "report/trace.h"

enum { MAX_DRAWN_LAUNCHES = 4 };

bool sp_check_trace_options(const sp_request *request, sp_findings *findings)
{
    const char *needs_layout = request->header          ? "--header"
                               : request->defines.count ? "-D"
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
    return sp_check_allowed_codes(request, findings);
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
static void draw(sp_result *result, const sp_subject *s, const sp_trace_result *trace)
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
            while (s->shipped[instance] != launch->arena->real)
                instance++;
            drawn[count++] = (sp_drawn_launch){launch, s->plans[instance],
                                               sp_timeline_of(result->arena, launch)};
        }
    }
    sp_write_trace_svg(&result->out, trace, drawn, count);
}

sp_status sp_finish_trace(const sp_request *request, sp_result *result, const sp_subject *subject,
                          sp_trace_result *trace)
{
    if (request->emit_layout)
        return emit_layout(result, trace) ? SP_STATUS_OK : SP_STATUS_BAD_INPUT;
    sp_status status = sp_reach_verdict(request, result, trace);
    if (request->format == SP_AS_JSON)
        sp_write_trace_json(&result->out, trace);
    else if (request->format == SP_AS_SVG)
        draw(result, subject, trace);
    else if (request->format == SP_AS_GITHUB)
        sp_write_trace_annotations(&result->out, trace);
    else if (request->format == SP_AS_SARIF)
        sp_write_trace_sarif(&result->out, trace, (int)status);
    else
        sp_write_trace_text(&result->out, trace, &request->style);
    return status;
}
