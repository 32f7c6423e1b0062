/* The plan's map, with a bar over it for each buffer's writes and reads in each phase. */
#include "report/trace.h"

#include "base/arith.h"
#include "report/svg/canvas.h"

enum { BAR = 7, GAP = 4, MAX_FINDINGS = 8, MAX_UNJUDGED = 4 };

/* Written is solid and read is hollow, and what is outside its lifetime also has a label. */
static const char style[] =
    "<style>.written,.read{stroke-width:1.5px;stroke:#1f2328}.written{fill:#1f2328}.read{fill:#fff}"
    "\n"
    ".outside .written,.outside .read{stroke:#b83a00;stroke-width:2px}"
    ".outside .written{fill:#b83a00}\n"
    "@media (prefers-color-scheme:dark){.written,.read{stroke:#f0f6fc}.written{fill:#f0f6fc}"
    ".read{fill:#0d1117}\n"
    ".outside .written,.outside .read{stroke:#ff8f5a}.outside .written{fill:#ff8f5a}}</style>\n";

/* A buffer's own bars are at the left of their phase, and an intruder's at the right. */
static void draw_accesses(const sp_svg_map *map, const sp_phase_accesses *item)
{
    sp_svg *svg = map->svg;
    const sp_buffer *buffer = &map->placement->resolved->buffers[item->buffer];
    const char *name = buffer->name;
    const char *verb = item->writes ? "written" : "read",
               *place = sp_site_name(svg->arena, item->site);
    int left = sp_svg_phase_x(map, item->phase) + sp_svg_inset(map);
    int right = sp_svg_phase_x(map, item->phase + 1) - sp_svg_inset(map);
    int step = (int)sp_max(2, sp_min(BAR + GAP, (right - left) / 5)),
        width = step * BAR / (BAR + GAP);
    /* The label of a box that spans two phases lies on their boundary. */
    int indent = sp_runs_has(buffer->held, item->phase - 1) ? (right - left) / 5 : 0;
    int x = item->outside ? right - (item->writes ? 2 : 1) * step
                          : left + indent + step - width + (item->writes ? 0 : step);
    int top = sp_svg_offset_y(map, item->end), bottom = sp_svg_offset_y(map, item->begin);
    int margin = bottom - top > 8 ? 2 : 0;
    SP_SVG_OPEN(svg, item->outside ? "accesses outside" : "accesses",
                sp_format(svg->arena, "%s is %s between offsets %s and %s", name, verb,
                          sp_commas(item->begin).text, sp_commas(item->end).text),
                sp_format(svg->arena, "in %s, first at %s", map->flow->phases[item->phase], place),
                item->outside ? "The plan does not hold its bytes then." : "");
    sp_svg_rect(svg, verb,
                (sp_rect){x, top + margin, width, (int)sp_max(bottom - top - 2 * margin, 2)});
    int room = right - left - 5 * step;
    if (item->outside && room > 4 * SP_SVG_CHAR)
        sp_svg_text(
            svg, "name end bad", right - 2 * step - GAP, bottom - (item->writes ? 18 : 5),
            sp_svg_clip(svg, sp_format(svg->arena, "✗ %s %s, %s", name, verb, place), room));
    sp_svg_close(svg);
}

static void draw_key(sp_svg *svg)
{
    static const char *const verbs[] = {"written", "read"};
    svg->y += 22;
    for (int i = 0, x = SP_SVG_MARGIN; i < SP_COUNT(verbs); i++, x += 80) {
        sp_svg_rect(svg, verbs[i], (sp_rect){x, svg->y - 11, BAR, 14});
        sp_svg_text(svg, "small dim", x + BAR + 6, svg->y, verbs[i]);
    }
    sp_svg_text(svg, "small dim", SP_SVG_MARGIN + 150, svg->y,
                "in the first recorded block. The phase of each bar is a guess from the barriers.");
}

static void list_findings(sp_svg *svg, const sp_traced_launch *launch)
{
    sp_arena *arena = svg->arena;
    for (int i = 0; i < launch->finding_count && i < MAX_FINDINGS; i++) {
        const sp_trace_finding *item = &launch->findings[i];
        bool error = item->finding.severity == SP_ERROR && !item->finding.accepted;
        svg->y += 6;
        sp_svg_paragraph(svg, error ? "bad" : "body",
                         sp_format(arena, "%s%s: %s.",
                                   error                    ? "✗ "
                                   : item->finding.accepted ? "accepted "
                                                            : "",
                                   sp_code_name(item->finding.code), item->finding.message));
        sp_svg_paragraph(svg, "dim", sp_format(arena, "Cure: %s.", item->cure));
    }
    for (int i = 0; i < launch->unseen.count; i++)
        sp_svg_paragraph(svg, "body", sp_format(arena, "Not judged: %s.", launch->unseen.items[i]));
    for (int i = 0; i < launch->unjudged_count && i < MAX_UNJUDGED; i++) {
        const sp_unjudged_pair *pair = &launch->unjudged[i];
        sp_svg_paragraph(svg, "body",
                         sp_format(arena, "Not judged: '%s' and '%s': %s.", pair->buffers[0],
                                   pair->buffers[1], pair->reason));
    }
    if (launch->finding_count > MAX_FINDINGS || launch->unjudged_count > MAX_UNJUDGED)
        sp_svg_paragraph(svg, "dim", "The text report has more.");
}

static void draw_launch(sp_svg *svg, const sp_drawn_launch *drawn)
{
    const sp_traced_launch *launch = drawn->launch;
    const sp_plan *plan = drawn->plan;
    const char *target = plan->target.name;
    sp_svg_heading(
        svg, sp_format(svg->arena, "%s: %s", sp_trace_verdict_name(launch->verdict), launch->name));
    sp_svg_paragraph(svg, "dim",
                     sp_format(svg->arena, "The %s ran with %s.",
                               launch->facts ? "kernel" : "traced build",
                               sp_traced_launch_phrase(svg->arena, launch)));
    list_findings(svg, launch);
    draw_key(svg);
    if (drawn->timeline.cut)
        sp_svg_paragraph(svg, "dim", "Only the start of the recording is drawn.");
    sp_svg_map map =
        sp_svg_draw_map(svg, &(sp_target_group){launch->arena->real, &plan, &target, 1});
    for (int i = 0; map.plot.width && i < drawn->timeline.count; i++)
        draw_accesses(&map, &drawn->timeline.items[i]);
}

void sp_write_trace_svg(sp_text *out, const sp_trace_result *trace, const sp_drawn_launch *drawn,
                        int count)
{
    static const char *const classes[] = {"lead good", "lead", "lead bad"};
    sp_text body = {.arena = out->arena};
    sp_svg svg = {.out = &body, .arena = out->arena, .y = SP_SVG_MARGIN + 16};
    sp_text_put(&body, style);
    sp_svg_text(&svg, "h1", SP_SVG_MARGIN, svg.y, sp_svg_clip(&svg, trace->layout->name, 420));
    svg.y += 5;
    sp_svg_paragraph(&svg, classes[trace->verdict], sp_trace_verdict_phrase(svg.arena, trace));
    for (int i = 0; i < count; i++)
        draw_launch(&svg, &drawn[i]);
    if (count < trace->launch_count) {
        svg.y += 8;
        sp_svg_paragraph(&svg, "dim",
                         sp_format(svg.arena, "The text report has all %s launches.",
                                   sp_commas(trace->launch_count).text));
    }
    sp_svg_finish(out, &svg, sp_format(svg.arena, "The trace of %s", trace->layout->name));
}
