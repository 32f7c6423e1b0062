/* The map's handovers. An arrow enters the buffer that takes the bytes over, level with those
 * bytes. Where they lay unused in between, a dotted trail leads back to the buffer that had them.
 */
#include "report/svg/canvas.h"

#include "base/arith.h"
#include "plan/handovers.h"
#include "report/barrier_list.h"

#include <stdlib.h>

enum { MAX_POINTS = 400, ARROW = 7, MIN_REACH = 4 };

/* Handovers that would be drawn on top of each other share one arrow and its tooltip. */
typedef struct {
    const sp_box *to;
    int before; /* phase */
    int y;
    int trail; /* the phase at whose start it begins; `before` for none */
    sp_strings lines;
} arrow;

void sp_svg_draw_arrow(sp_svg *svg, int tail, int tip, int y)
{
    sp_text_printf(svg->out, "<path class=\"arrow\" d=\"M%d %dH%dv-3l%d 3l-%d 3v-3\"/>\n", tail, y,
                   tip - ARROW, ARROW, ARROW);
}

/* Whether no box lies at that height in those phases. */
static bool is_clear(const sp_svg_map *map, sp_run phases, int y)
{
    for (const sp_box *box = map->boxes.items; box < map->boxes.items + map->boxes.count; box++) {
        if (sp_box_is_solid(box) && sp_runs_meet(box->buffer->held, (sp_runs){&phases, 1}) >= 0 &&
            sp_svg_offset_y(map, box->end) <= y && y <= sp_svg_offset_y(map, box->begin))
            return false;
    }
    return true;
}

static void add_point(const sp_svg_map *map, sp_handover_point point, unsigned needs, arrow *arrows,
                      int *count)
{
    const sp_box *from = sp_box_of(map->boxes, point.from);
    const sp_box *to = sp_box_of(map->boxes, point.to);
    if (!from || !to)
        return;
    int64_t begin = sp_max(from->begin, to->begin), end = sp_min(from->end, to->end);
    int y = (sp_svg_offset_y(map, begin) + sp_svg_offset_y(map, end)) / 2;
    arrow *a = arrows;
    while (a->to && (a->to != to || a->before != point.before || abs(a->y - y) > ARROW))
        a++;
    if (!a->to) {
        *a = (arrow){.to = to, .before = point.before, .y = y, .trail = point.before};
        ++*count;
    }
    sp_run between = {point.after + 1, point.before};
    if (between.begin < a->trail && is_clear(map, between, a->y))
        a->trail = between.begin;
    sp_arena *arena = map->svg->arena;
    *SP_PUSH(arena, a->lines.items, a->lines.count) = sp_format(
        arena, "%s → %s: %s from offset %s; after %s, before %s; needs %s", from->buffer->name,
        to->buffer->name, sp_counted(arena, end - begin, sp_unit_of(map->placement)),
        sp_commas(begin).text, map->flow->phases[point.after],
        sp_before_phrase(arena, map->flow, point), sp_describe_needs(arena, needs));
}

void sp_svg_draw_handovers(sp_svg_map *map)
{
    const sp_placement *placement = map->placement;
    int points = 0;
    for (int i = 0; i < placement->handover_count; i++)
        points += placement->handovers[i].point_count;
    if (points > MAX_POINTS)
        return;
    arrow *arrows = SP_NEW(map->svg->arena, arrow, points);
    int count = 0, inset = sp_svg_inset(map), reach = (int)sp_max(inset, MIN_REACH) - 1;
    for (int i = 0; i < placement->handover_count; i++) {
        const sp_handover *each = &placement->handovers[i];
        for (int p = 0; !each->at_other_values && p < each->point_count; p++)
            add_point(map, each->points[p], each->needs, arrows, &count);
    }
    for (int i = 0; i < count; i++) {
        arrow *a = &arrows[i];
        int x = sp_svg_phase_x(map, a->before);
        *SP_PUSH(map->svg->arena, a->lines.items, a->lines.count) = NULL;
        sp_svg_open(map->svg, "handover", a->lines.items);
        if (a->trail < a->before)
            sp_svg_line(map->svg, "trail", sp_svg_phase_x(map, a->trail) - inset, a->y, x - reach,
                        a->y);
        sp_svg_draw_arrow(map->svg, x - reach, x + reach, a->y);
        sp_svg_close(map->svg);
        map->drawn |= 1u << SP_MARK_HANDOVER;
    }
}
