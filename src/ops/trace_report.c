#include "ops/trace_report.h"

#include "ops/accept.h"
#include "ops/draw_layout.h"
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
        return sp_draw_layout(request, result, trace);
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
