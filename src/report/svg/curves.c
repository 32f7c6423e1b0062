/* One target's occupancy against each of block size, registers and shared bytes. Each curve has a
 * panel of its own, so no colour has to be told from another. */
#include "report/svg/canvas.h"

#include "base/arith.h"

#include <inttypes.h>

enum { PANEL_STRIDE = 306, PANEL_LEFT = 42, PANEL_WIDTH = 244, PANEL_HEIGHT = 84 };

typedef struct {
    sp_svg *svg;
    const sp_plan *plan;
    sp_sweep sweep;
    int64_t shift; /* added to what is shown: the static bytes, on the shared axis */
    int64_t high;  /* the axis runs from 0 to this */
    int ceiling;   /* percent */
    sp_rect plot;
} panel;

static int x_of(const panel *p, int64_t value)
{
    return p->plot.x +
           (int)(sp_min(sp_max(value + p->shift, 0), p->high) * p->plot.width / p->high);
}

static int y_of(const panel *p, int64_t warps)
{
    int64_t most = sp_max(p->plan->target.max_threads_per_sm * p->ceiling, 1);
    return p->plot.y + p->plot.height -
           (int)(sp_min(warps * SP_WARP_LANES * 100, most) * p->plot.height / most);
}

static void draw_frame(const panel *p)
{
    sp_svg *svg = p->svg;
    int bottom = p->plot.y + p->plot.height;
    for (int half = 0; half <= 2; half++) {
        int y = bottom - half * p->plot.height / 2;
        sp_svg_line(svg, half ? "grid" : "axis", p->plot.x, y, p->plot.x + p->plot.width, y);
        sp_svg_text(svg, "small dim end", p->plot.x - 6, y + 4,
                    sp_percent(svg->arena, (int64_t)half * p->ceiling, 200));
    }
    bool bytes = p->sweep.axis == SP_SWEEP_SHARED;
    int64_t step = 1;
    while (step * 4 < p->high)
        step *= 2;
    for (int64_t value = 0; value <= p->high; value += step) {
        int x = x_of(p, value - p->shift);
        sp_svg_line(svg, "axis", x, bottom, x, bottom + 3);
        sp_svg_text(svg, "small dim mid", x, bottom + 15,
                    bytes && value ? sp_short_size(svg->arena, value) : sp_commas(value).text);
    }
    sp_svg_text(svg, "small mid", p->plot.x + p->plot.width / 2, bottom + 30,
                sp_axis_phrase(p->sweep.axis));
}

static void draw_curve(const panel *p)
{
    sp_text steps = {.arena = p->svg->arena};
    int left = x_of(p, p->sweep.steps[0].from - 1), bottom = y_of(p, 0);
    for (int i = 0; i < p->sweep.step_count; i++)
        sp_text_printf(&steps, "V%dH%d", y_of(p, p->sweep.steps[i].residency.warps),
                       x_of(p, p->sweep.steps[i].to));
    sp_text_printf(p->svg->out, "<path class=\"area\" d=\"M%d %d%sV%dz\"/>\n", left, bottom,
                   sp_text_string(&steps), bottom);
    sp_text_printf(p->svg->out, "<path class=\"curve\" d=\"M%d %d%s\"/>\n", left,
                   y_of(p, p->sweep.steps[0].residency.warps), sp_text_string(&steps));
}

static bool is_cliff(const panel *p, int i)
{
    const sp_sweep_step *step = &p->sweep.steps[i];
    return i + 1 < p->sweep.step_count && step[1].residency.warps < step->residency.warps;
}

static void draw_steps(const panel *p)
{
    sp_svg *svg = p->svg;
    for (int i = 0; i < p->sweep.step_count; i++) {
        const sp_sweep_step *step = &p->sweep.steps[i];
        SP_SVG_OPEN(svg, "step",
                    sp_format(svg->arena, "%s to %s %s", sp_commas(step->from + p->shift).text,
                              sp_commas(step->to + p->shift).text, sp_axis_phrase(p->sweep.axis)),
                    sp_residency_phrase(svg->arena, &p->plan->target, &step->residency));
        int left = x_of(p, step->from - 1), right = x_of(p, step->to);
        sp_svg_rect(svg, "hover",
                    (sp_rect){left, p->plot.y, (int)sp_max(right - left, 1), p->plot.height});
        if (is_cliff(p, i))
            sp_svg_dot(svg, "cliff", right, y_of(p, step->residency.warps), 2);
        sp_svg_close(svg);
    }
}

/* Names the cliffs on both sides of the present point: the last value that has more blocks, and
 * the last that has as many. */
static void draw_caption(const panel *p, int64_t blocks)
{
    const sp_sweep_step *more = NULL, *same = NULL;
    bool launches = false;
    for (int i = 0; i < p->sweep.step_count; i++) {
        const sp_sweep_step *step = &p->sweep.steps[i];
        launches |= step->residency.blocks > 0;
        if (step->residency.blocks > blocks && step->to < p->sweep.present)
            more = step;
        if (step->residency.blocks == blocks && blocks)
            same = step;
    }
    sp_text caption = {.arena = p->svg->arena};
    if (more)
        sp_list_add(&caption, "%s up to %s",
                    sp_counted(p->svg->arena, more->residency.blocks, "block"),
                    sp_commas(more->to + p->shift).text);
    if (same)
        sp_list_add(&caption, "%s up to %s",
                    more ? sp_commas(blocks).text : sp_counted(p->svg->arena, blocks, "block"),
                    sp_commas(same->to + p->shift).text);
    if (!launches)
        sp_list_add(&caption, "no value lets it launch");
    sp_svg_text(p->svg, "small dim mid", p->plot.x + p->plot.width / 2,
                p->plot.y + p->plot.height + 44, sp_text_string(&caption));
}

static void draw_present(const panel *p, const sp_residency *now)
{
    sp_svg *svg = p->svg;
    if (p->sweep.axis == SP_SWEEP_REGISTERS && !p->plan->launch.registers) {
        sp_svg_text(svg, "small dim end", p->plot.x + p->plot.width, p->plot.y - 6,
                    "registers not given");
        return;
    }
    sp_number value = sp_commas(p->sweep.present + p->shift);
    bool beyond = p->sweep.present + p->shift > p->high;
    int x = x_of(p, p->sweep.present), y = y_of(p, now->warps);
    SP_SVG_OPEN(svg, now->blocks ? "present" : "present passed",
                sp_format(svg->arena, "now: %s %s", value.text, sp_axis_phrase(p->sweep.axis)),
                sp_residency_phrase(svg->arena, &p->plan->target, now));
    sp_svg_line(svg, "drop", x, p->plot.y - 2, x, y_of(p, 0));
    sp_svg_dot(svg, "point", x, y, 5);
    sp_svg_text(svg, "small bold mid",
                (int)sp_max(p->plot.x + 12, sp_min(x, p->plot.x + p->plot.width - 16)),
                p->plot.y - 7, beyond ? sp_format(svg->arena, "%s →", value.text) : value.text);
    sp_svg_close(svg);
}

void sp_svg_draw_curves(sp_svg *svg, const sp_plan *plan)
{
    const sp_target *target = &plan->target;
    svg->y += 26;
    sp_text_printf(svg->out, "<g class=\"curves\"><text class=\"bold\" x=\"%d\" y=\"%d\">",
                   SP_SVG_MARGIN, svg->y);
    sp_svg_escape(svg, sp_svg_clip(svg, target->name, SP_SVG_WIDTH / 3));
    sp_text_put(svg->out, " <tspan class=\"dim\" dx=\"6\">");
    sp_svg_escape(svg, sp_residency_phrase(svg->arena, target, &plan->occupancy.now));
    sp_text_put(svg->out, "</tspan></text>\n");
    sp_launch launch = sp_arena_launch(plan);
    const int64_t highs[] = {target->max_threads_per_block, SP_MAX_REGISTERS + 1,
                             sp_shared_limit(target)};
    sp_sweep sweeps[SP_COUNT(highs)];
    int ceiling = 0;
    for (int axis = 0; axis < SP_COUNT(sweeps); axis++) {
        sweeps[axis] = sp_sweep_of(svg->arena, target, &launch, (sp_sweep_axis)axis);
        ceiling = (int)sp_max(ceiling, sp_sweep_ceiling(target, &sweeps[axis]));
    }
    for (int axis = 0; axis < SP_COUNT(sweeps); axis++) {
        panel p = {.svg = svg,
                   .plan = plan,
                   .sweep = sweeps[axis],
                   .shift = axis == SP_SWEEP_SHARED ? launch.static_bytes : 0,
                   .high = sp_max(highs[axis], 1),
                   .ceiling = ceiling,
                   .plot = {SP_SVG_MARGIN + PANEL_LEFT + axis * PANEL_STRIDE, svg->y + 28,
                            PANEL_WIDTH, PANEL_HEIGHT}};
        draw_frame(&p);
        draw_curve(&p);
        draw_steps(&p);
        draw_caption(&p, plan->occupancy.now.blocks);
        draw_present(&p, &plan->occupancy.now);
    }
    sp_svg_close(svg);
    svg->y += 28 + PANEL_HEIGHT + 44;
}
