/* The picture as a whole: its style sheet, the verdict, a bar for each target, and then the maps
 * and curves. Colour never carries a meaning alone: each buffer has its name, and each state has a
 * pattern or a word. The hues are Okabe and Ito's. */
#include "report/svg/plan.h"

#include "base/arith.h"
#include "report/instances.h"
#include "report/svg/canvas.h"

enum {
    MAX_BARS = 24,
    MAX_MAPS = 8,
    MAX_INSTANCES = 16,
    MAX_CURVES = 8,
    BAR_LEFT = 140,
    BAR_WIDTH = 280,
    BAR_ROW = 24
};

static const char shapes[] =
    "text{font:12px system-ui,-apple-system,'Segoe UI',Roboto,Helvetica,Arial,sans-serif}\n"
    ".h1{font-size:20px;font-weight:700}.h2{font-size:15px;font-weight:700}.lead{font-size:14px}\n"
    ".small{font-size:11px}.bold{font-weight:700}tspan.dim{font-weight:400}\n"
    ".name,.detail{font:11px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace}\n"
    ".name{font-weight:700}.mid{text-anchor:middle}.end{text-anchor:end}\n"
    ".halo{paint-order:stroke;stroke-width:10px;stroke-linejoin:round}\n"
    "line,rect{shape-rendering:crispEdges}.distorted{stroke-dasharray:2 2}\n"
    ".held{fill-opacity:.25;stroke-dasharray:3 3}.alias .live{stroke-width:2px}\n"
    ".buffer:hover .live,.alias:hover .live{stroke-width:3px}\n"
    ".collides .live{fill-opacity:.55}\n"
    ".rule{stroke-dasharray:6 4}.passed .rule{stroke-width:2px}\n"
    ".bracket,.curve{fill:none}.curve{stroke-width:1.5px}.area{opacity:.14}\n"
    ".hover{opacity:0}.step:hover .hover{opacity:.15}.point{stroke-width:1.5px}\n"
    ".padding{fill:url(#hatch);stroke:none}.clash{fill:url(#cross);stroke-width:2px}\n"
    ".overread{fill:none;stroke-width:1.5px}\n"
    ".arrow{stroke-width:1.5px;stroke-linejoin:round}.drop,.trail{stroke-dasharray:2 2}\n";

typedef struct {
    const char *page, *stripe, *odd, *ink, *dim, *grid, *curve, *point, *good, *bad;
    const char *fills[SP_HUES], *edges[SP_HUES];
} theme;

static const theme light = {"#fff",
                            "#f6f8fa",
                            "#eef1f4",
                            "#1f2328",
                            "#59636e",
                            "#d8dee4",
                            "#0072b2",
                            "#e69f00",
                            "#00694d",
                            "#b83a00",
                            {"#b5def6", "#f8d992", "#a3dfcb", "#ecc8dc", "#f6f0a0", "#b4c6ea"},
                            {"#2286bd", "#b07a00", "#008561", "#b0558a", "#938a10", "#3a5fa8"}};
static const theme dark = {"#0d1117",
                           "#151b23",
                           "#1b222c",
                           "#f0f6fc",
                           "#9ea7b3",
                           "#30363d",
                           "#56b4e9",
                           "#f0b429",
                           "#4cd0a8",
                           "#ff8f5a",
                           {"#17496a", "#64460a", "#0b523f", "#5e3049", "#55500f", "#2a3a70"},
                           {"#56b4e9", "#e69f00", "#2fc79b", "#dd8fba", "#d8cd3c", "#8ba6ee"}};

static void write_theme(sp_text *out, const theme *t)
{
    sp_text_printf(out, ".page{fill:%s}.halo,.point{stroke:%s}.stripe{fill:%s}.odd{fill:%s}\n",
                   t->page, t->page, t->stripe, t->odd);
    sp_text_printf(
        out, "text,.arrow,.hover{fill:%s}.arrow,.overread,.drop,.end-mark,#hatch path{stroke:%s}\n",
        t->ink, t->ink);
    sp_text_printf(out, ".dim{fill:%s}.axis,.rule,.bracket,.trail{stroke:%s}\n", t->dim, t->dim);
    sp_text_printf(out, ".grid{stroke:%s}.room{fill:%s}.point{fill:%s}.good{fill:%s}\n", t->grid,
                   t->grid, t->point, t->good);
    sp_text_printf(out, ".curve{stroke:%s}.area,.cliff,.used{fill:%s}\n", t->curve, t->curve);
    sp_text_printf(out, ".bad,.passed text,.passed .point{fill:%s}\n", t->bad);
    sp_text_printf(out, ".passed .rule,.clash,#cross path{stroke:%s}\n", t->bad);
    for (int i = 0; i < SP_HUES; i++)
        sp_text_printf(out, ".c%d .live,.c%d .held,.c%d .stage{fill:%s;stroke:%s}\n", i, i, i,
                       t->fills[i], t->edges[i]);
    sp_text_printf(out, "g.alias .live{fill:%s;fill-opacity:.6}\n", t->page);
}

static void write_head(sp_svg *svg, const char *title)
{
    sp_text_printf(svg->out,
                   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                   "viewBox=\"0 0 %d %d\">\n<title>",
                   SP_SVG_WIDTH, svg->y, SP_SVG_WIDTH, svg->y);
    sp_svg_escape(svg, title);
    sp_text_printf(svg->out, "</title>\n<style>\n%s", shapes);
    write_theme(svg->out, &light);
    sp_text_put(svg->out, "@media (prefers-color-scheme:dark){\n");
    write_theme(svg->out, &dark);
    sp_text_put(svg->out,
                "}\n</style>\n<defs>\n"
                "<pattern id=\"hatch\" width=\"4\" height=\"4\" patternUnits=\"userSpaceOnUse\">"
                "<path d=\"M-1 1l2-2M0 4l4-4M3 5l2-2\" stroke-opacity=\".7\"/></pattern>\n"
                "<pattern id=\"cross\" width=\"10\" height=\"10\" patternUnits=\"userSpaceOnUse\">"
                "<path d=\"M0 0l10 10M0 10l10-10\" stroke-opacity=\".5\"/></pattern>\n</defs>\n");
    sp_svg_rect(svg, "page", (sp_rect){0, 0, SP_SVG_WIDTH, svg->y});
}

/* All bars have one scale, in which `longest` bytes fill the width. */
static void draw_bar(sp_svg *svg, const sp_plan *plan, int64_t longest)
{
    sp_arena *arena = svg->arena;
    int64_t needed = plan->static_bytes + plan->placement->bytes, unit = longest / SP_MAX_BYTES + 1;
    int limit = (int)(plan->limit_bytes / unit * BAR_WIDTH / (longest / unit));
    int used = (int)sp_ceil_div(needed / unit * BAR_WIDTH, longest / unit);
    const sp_residency *now = &plan->occupancy.now;
    bool over = plan->spare_bytes < 0;
    const char *margin = sp_format(
        arena, "%s %s", sp_counted(arena, over ? -plan->spare_bytes : plan->spare_bytes, "byte"),
        over ? "over" : "spare");
    svg->y += BAR_ROW;
    SP_SVG_OPEN(svg, "target", plan->target.name,
                sp_format(arena, "%s + %s static, of a limit of %s: %s",
                          sp_counted(arena, plan->placement->bytes, "byte"),
                          sp_commas(plan->static_bytes).text, sp_commas(plan->limit_bytes).text,
                          margin));
    sp_svg_text(svg, "bold", SP_SVG_MARGIN, svg->y,
                sp_svg_clip(svg, plan->target.name, BAR_LEFT - SP_SVG_MARGIN - 16));
    int top = svg->y - 10;
    sp_svg_rect(svg, "room", (sp_rect){BAR_LEFT, top, limit, 12});
    sp_svg_rect(svg, "used", (sp_rect){BAR_LEFT, top, (int)sp_min(used, limit), 12});
    if (over)
        sp_svg_rect(svg, "bad", (sp_rect){BAR_LEFT + limit, top, used - limit, 12});
    sp_svg_line(svg, "end-mark", BAR_LEFT + limit, top - 3, BAR_LEFT + limit, top + 15);
    /* A problem that is not about bytes has a line of its own below the bars. */
    const char *tone = over ? "bad" : plan->problem_count ? "dim" : "good";
    const char *mark = over ? "✗ " : plan->problem_count ? "" : "✓ ";
    sp_svg_text(svg, tone, BAR_LEFT + BAR_WIDTH + 14, svg->y,
                sp_format(arena, "%s%s%s", mark, margin,
                          plan->fits && now->needs_opt_in ? ", needs the opt-in" : ""));
    sp_svg_text(
        svg, "dim end", SP_SVG_WIDTH - SP_SVG_MARGIN, svg->y,
        now->blocks
            ? sp_format(arena, "%s per SM, %s occupancy", sp_counted(arena, now->blocks, "block"),
                        sp_percent(arena, now->warps * SP_WARP, plan->target.max_threads_per_sm))
            : "cannot launch");
    sp_svg_close(svg);
}

static void say_left_out(sp_svg *svg, int count, const char *noun)
{
    if (count > 0)
        sp_svg_paragraph(
            svg, "dim", sp_format(svg->arena, "%s left out.", sp_counted(svg->arena, count, noun)));
}

static void draw_verdict(sp_svg *svg, const sp_plans *plans)
{
    const sp_layout *layout = plans->layout;
    svg->y = SP_SVG_MARGIN + 16;
    sp_svg_text(svg, "h1", SP_SVG_MARGIN, svg->y, sp_svg_clip(svg, layout->name, 420));
    svg->y += 5;
    sp_svg_paragraph(svg, plans->ok ? "lead good" : "lead bad",
                     sp_whole_verdict_phrase(svg->arena, plans));
    svg->y += 3;
    if (layout->description && *layout->description)
        sp_svg_paragraph(svg, "dim", layout->description);
    int64_t longest = 1;
    const char **names = SP_NEW(svg->arena, const char *, plans->count);
    const char **problems = SP_NEW(svg->arena, const char *, plans->count);
    for (int i = 0; i < plans->count; i++) {
        const sp_plan *plan = &plans->plans[i];
        longest = sp_max(longest, plan->limit_bytes - sp_min(plan->spare_bytes, 0));
        names[i] = plan->target.name;
        for (int p = 0; p < plan->problem_count && !problems[i]; p++) {
            bool bar_says_it =
                plan->problems[p].code == SP_TOO_LARGE && plan->static_bytes <= plan->limit_bytes;
            if (!bar_says_it)
                problems[i] = plan->problems[p].message;
        }
    }
    svg->y += 4;
    for (int i = 0; i < plans->count && i < MAX_BARS; i++)
        draw_bar(svg, &plans->plans[i], longest);
    say_left_out(svg, plans->count - MAX_BARS, "more target");
    const char *problem = sp_by_target(svg->arena, names, problems, plans->count);
    if (problem) {
        svg->y += 8;
        sp_svg_paragraph(svg, "bad", sp_format(svg->arena, "✗ %s", problem));
    }
}

static const char *size_and_blocks(sp_arena *arena, const sp_plan *plan)
{
    return sp_format(arena, "%s and %s per SM", sp_counted(arena, plan->placement->bytes, "byte"),
                     sp_counted(arena, plan->occupancy.now.blocks, "block"));
}

static void list_instances(sp_svg *svg, const sp_plans *own)
{
    sp_arena *arena = svg->arena;
    sp_svg_heading(svg, "Instances");
    for (const sp_plans *each = own->next; each && each->instance->index < MAX_INSTANCES;
         each = each->next)
        sp_svg_paragraph(svg, each->ok ? "body" : "bad",
                         sp_format(arena, "%s %s: %s.", each->ok ? "✓" : "✗",
                                   sp_instance_arguments(arena, each),
                                   each->ok ? sp_instance_by_target(arena, each, size_and_blocks)
                                            : sp_instance_problems(arena, each)));
    say_left_out(svg, own->layout->instance_count - MAX_INSTANCES, "more instance");
    sp_svg_paragraph(svg, "dim",
                     sp_format(arena, "The rest is for the file's own values, %s.",
                               sp_instance_arguments(arena, own)));
}

static void draw_titled_map(sp_svg *svg, const char *heading, const char *targets,
                            const sp_target_group *group)
{
    sp_svg_heading(svg, targets ? sp_format(svg->arena, "%s for %s", heading, targets) : heading);
    sp_svg_draw_map(svg, group);
}

/* `targets` is NULL if all targets are in the group. */
static void draw_maps(sp_svg *svg, const char *targets, const sp_target_group *group)
{
    const sp_target_group tensor = sp_tensor_group(group);
    if (group->placement->resolved->buffer_count || !tensor.placement)
        draw_titled_map(svg, tensor.placement ? "Shared memory" : "Memory map", targets, group);
    if (tensor.placement)
        draw_titled_map(svg, "Tensor memory", targets, &tensor);
    const char *no_loop = sp_no_loop_phrase(group->placement);
    if (no_loop)
        sp_svg_paragraph(svg, "dim", no_loop);
}

void sp_write_plans_svg(sp_text *out, const sp_plans *plans)
{
    sp_arena *arena = out->arena;
    sp_text body = {.arena = arena};
    sp_svg svg = {.out = &body, .arena = arena};
    draw_verdict(&svg, plans);
    if (plans->next)
        list_instances(&svg, plans);

    int count;
    const sp_target_group *groups = sp_target_groups_of(arena, plans, &count);
    for (int i = 0; i < count && i < MAX_MAPS; i++)
        draw_maps(&svg, count == 1 ? NULL : sp_target_group_title(arena, plans, &groups[i]),
                  &groups[i]);
    say_left_out(&svg, count - MAX_MAPS, "more map");

    sp_svg_heading(&svg, "Occupancy");
    sp_svg_paragraph(
        &svg, "dim",
        sp_format(arena,
                  "Each curve varies one figure and holds the rest. The large dot is "
                  "this kernel; a small dot is the last value before a cliff.%s%s",
                  plans->layout->block.count ? "" : " The block size is assumed.",
                  plans->plans[0].advice.scratch_count
                      ? " The curve of threads leaves out that a larger block needs more "
                        "per-thread scratch."
                      : ""));
    for (int i = 0; i < plans->count && i < MAX_CURVES; i++)
        sp_svg_draw_curves(&svg, &plans->plans[i]);
    say_left_out(&svg, plans->count - MAX_CURVES, "more target");

    svg.y += SP_SVG_MARGIN;
    svg.out = out;
    write_head(&svg, sp_format(arena, "%s: %s", plans->layout->name,
                               sp_whole_verdict_phrase(arena, plans)));
    sp_text_add(out, body.data, body.length);
    sp_text_put(out, "</svg>\n");
}
