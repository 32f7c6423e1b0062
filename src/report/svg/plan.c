/* The picture of a plan: the verdict, a bar for each target, and then the maps and curves. */
#include "report/plan.h"

#include "base/arith.h"
#include "report/instances.h"
#include "report/shared_findings.h"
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
                          plan->block_runs && now->needs_opt_in ? ", needs the opt-in" : ""));
    sp_svg_text(svg, "dim end", SP_SVG_WIDTH - SP_SVG_MARGIN, svg->y,
                now->blocks ? sp_format(arena, "%s per SM, %s occupancy",
                                        sp_counted(arena, now->blocks, "block"),
                                        sp_percent(arena, now->warps * SP_WARP_LANES,
                                                   plan->target.max_threads_per_sm))
                            : "cannot launch");
    sp_svg_close(svg);
}

static void say_left_out(sp_svg *svg, int count, const char *noun)
{
    if (count > 0)
        sp_svg_paragraph(
            svg, "dim", sp_format(svg->arena, "%s left out.", sp_counted(svg->arena, count, noun)));
}

/* Clusters, register budgets and the like, and how much of the grid the GPU holds; or NULL. */
static const char *features_of(sp_arena *arena, const sp_plan *plan)
{
    const char *features = sp_features_phrase(arena, plan->judged);
    const sp_residency *now = &plan->occupancy.now;
    if (!features || now->resident_blocks <= 0)
        return features;
    return sp_format(arena, "%s, %s%s resident", features, now->resident_exact ? "" : "at most ",
                     sp_counted(arena, now->resident_blocks, "block"));
}

/* The problems that the bars do not show, and then the warnings. */
static void list_findings(sp_svg *svg, const sp_plans *plans)
{
    sp_arena *arena = svg->arena;
    const sp_plan *end = plans->plans + plans->count;
    sp_shared_findings shared = {0};
    for (const sp_plan *plan = plans->plans; plan < end; plan++)
        for (int i = 0; i < plan->problem_count; i++)
            if (plan->problems[i].code != SP_TOO_LARGE || plan->static_bytes > plan->limit_bytes)
                sp_share_finding(arena, &shared, &plan->problems[i], plan->target.name);
    for (const sp_plan *plan = plans->plans; plan < end; plan++)
        for (int i = 0; i < plan->remark_count; i++)
            if (plan->remarks[i].severity == SP_WARNING)
                sp_share_finding(arena, &shared, &plan->remarks[i], plan->target.name);
    svg->y += shared.count ? 8 : 0;
    for (const sp_shared_finding *each = shared.items; each < shared.items + shared.count; each++) {
        bool is_error = each->finding->severity == SP_ERROR;
        sp_svg_paragraph(svg, is_error ? "bad" : "body",
                         sp_format(arena, "%s %s%s", is_error ? "✗" : "Warning:",
                                   sp_targets_prefix(arena, each, plans->count),
                                   each->finding->message));
    }
    say_left_out(svg, shared.left_out, "more finding");
}

static void draw_verdict(sp_svg *svg, const sp_plans *plans)
{
    const sp_layout *layout = plans->layout;
    svg->y = SP_SVG_MARGIN + 16;
    sp_svg_text(svg, "h1", SP_SVG_MARGIN, svg->y, sp_svg_clip(svg, layout->name, 420));
    svg->y += 5;
    sp_svg_paragraph(svg, sp_is_yes(plans->outcome) ? "lead good" : "lead bad",
                     sp_whole_verdict_phrase(svg->arena, plans));
    svg->y += 3;
    if (layout->description && *layout->description)
        sp_svg_paragraph(svg, "dim", layout->description);
    const char *features = sp_plans_by_target(svg->arena, plans, features_of);
    if (features)
        sp_svg_paragraph(svg, "body", sp_format(svg->arena, "Launch: %s.", features));
    int64_t longest = 1;
    for (const sp_plan *plan = plans->plans; plan < plans->plans + plans->count; plan++)
        longest = sp_max(longest, plan->limit_bytes - sp_min(plan->spare_bytes, 0));
    svg->y += 4;
    for (int i = 0; i < plans->count && i < MAX_BARS; i++)
        draw_bar(svg, &plans->plans[i], longest);
    say_left_out(svg, plans->count - MAX_BARS, "more target");
    list_findings(svg, plans);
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
        sp_svg_paragraph(svg, sp_is_yes(each->outcome) ? "body" : "bad",
                         sp_format(arena, "%s %s: %s.", sp_outcome_mark(each->outcome),
                                   sp_instance_arguments(arena, each),
                                   sp_is_yes(each->outcome)
                                       ? sp_plans_by_target(arena, each, size_and_blocks)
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

    sp_svg_finish(
        out, &svg,
        sp_format(arena, "%s: %s", plans->layout->name, sp_whole_verdict_phrase(arena, plans)));
}
