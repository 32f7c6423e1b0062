/* The memory map's frame: phases across, offsets up, each target's limit, and the key. */
#include "report/svg/canvas.h"

#include "base/arith.h"
#include "layout/banks.h"
#include "plan/handovers.h"
#include "report/barrier_list.h"

#include <stdlib.h>
#include <string.h>

enum {
    LEFT = 92,
    RIGHT = 164,
    MAX_BOXES = 200,
    MAX_BRACKETS = 4,
    MAX_BARRIERS = 8,
    MAX_CONFLICTS = 6,
    MAX_STRIPES = 100,
    TICK_ROOM = 12
};

/* Where names do not fit side by side, only every few phases are named. */
static void draw_phases(sp_svg_map *map)
{
    sp_svg *svg = map->svg;
    int count = map->flow->phase_count, width = map->plot.width;
    int stride = (int)sp_ceil_div((int64_t)count * 5 * SP_SVG_CHAR, width);
    for (int p = 0; p < count; p++) {
        if (p % stride && count > MAX_STRIPES)
            continue;
        int left = sp_svg_phase_x(map, p), right = sp_svg_phase_x(map, p + 1);
        const char *name = count > 1 ? map->flow->phases[p] : "the whole kernel";
        SP_SVG_OPEN(svg, "phase", name);
        if (count <= MAX_STRIPES)
            sp_svg_rect(svg, p % 2 ? "stripe odd" : "stripe",
                        (sp_rect){left, map->plot.y, right - left, map->plot.height});
        if (p % stride == 0)
            sp_svg_text(svg, "name mid", (left + right) / 2, map->plot.y + map->plot.height + 17,
                        sp_svg_clip(svg, name, stride * width / count - 2));
        sp_svg_close(svg);
    }
}

static void draw_bracket(sp_svg_map *map, sp_runs phases, bool loop)
{
    sp_svg *svg = map->svg;
    const char *label = loop ? "loop" : "concurrent";
    SP_SVG_OPEN(
        svg, label,
        sp_format(svg->arena, "%s: %s", label, sp_phases_phrase(svg->arena, map->flow, phases)));
    for (int r = 0; r < phases.count; r++) {
        int left = sp_svg_phase_x(map, phases.items[r].begin);
        int right = sp_svg_phase_x(map, phases.items[r].end), y = svg->y + 10;
        int inset = (int)sp_min(9, (right - left) / 4);
        sp_text_printf(svg->out, "<path class=\"bracket\" d=\"M%d %dv8H%dv-8%s\"/>\n",
                       right - inset, y - 8, left + inset, loop ? "m-3 4l3-4l3 4" : "");
        if (right - left > (int)strlen(label) * SP_SVG_CHAR + 24)
            sp_svg_text(svg, "small dim mid halo", (left + right) / 2, y + 4, label);
    }
    sp_svg_close(svg);
    svg->y += SP_SVG_LINE;
}

/* The higher, the more an offset deserves a label: the arena's ends, then where a buffer begins. */
static int worth_of(const sp_svg_map *map, int64_t offset)
{
    if (offset > map->placement->bytes)
        return 0;
    if (offset == 0 || offset == map->placement->bytes)
        return 3;
    for (int i = 0; i < map->boxes.count; i++) {
        if (map->boxes.items[i].begin == offset)
            return 2;
    }
    return 1;
}

static bool has_room(const sp_svg_scale *scale, const bool *labelled, int cut)
{
    for (int c = 0; c < scale->cuts.count; c++) {
        if (labelled[c] && abs(scale->heights[c] - scale->heights[cut]) < TICK_ROOM)
            return false;
    }
    return true;
}

static void draw_axis(sp_svg_map *map)
{
    const sp_svg_scale *scale = &map->scale;
    int x = map->plot.x;
    for (int c = 0; c + 1 < scale->cuts.count; c++) {
        sp_svg_line(map->svg, scale->distorted[c] ? "axis distorted" : "axis", x,
                    sp_svg_offset_y(map, scale->cuts.items[c]), x,
                    sp_svg_offset_y(map, scale->cuts.items[c + 1]));
        map->drawn |= (unsigned)scale->distorted[c] << SP_MARK_DISTORTED;
    }
    bool *labelled = SP_NEW(map->svg->arena, bool, scale->cuts.count);
    for (int worth = 3; worth > 0; worth--) {
        for (int c = scale->cuts.count - 1; c >= 0; c--) {
            int64_t offset = scale->cuts.items[c];
            if (worth_of(map, offset) != worth || !has_room(scale, labelled, c))
                continue;
            int y = sp_svg_offset_y(map, offset);
            sp_svg_line(map->svg, "axis", x - 4, y, x, y);
            sp_svg_text(map->svg, offset == map->placement->bytes ? "name end" : "small dim end",
                        x - 8, y + 4, sp_commas(offset).text);
            labelled[c] = true;
        }
    }
}

static void draw_limit(sp_svg_map *map, const sp_svg_limit *limit)
{
    sp_svg *svg = map->svg;
    int64_t spare = limit->offset - map->placement->bytes;
    int y = sp_svg_offset_y(map, limit->offset), right = map->plot.x + map->plot.width;
    const char *names = sp_name_list(svg->arena, limit->names.items, limit->names.count);
    SP_SVG_OPEN(svg, spare < 0 ? "limit passed" : "limit",
                sp_format(svg->arena, "limit of %s: %s", names,
                          sp_counted(svg->arena, limit->bytes, sp_unit_of(map->placement))),
                limit->offset == limit->bytes ? ""
                                              : sp_format(svg->arena, "%s after the static bytes",
                                                          sp_commas(limit->offset).text));
    sp_svg_line(svg, "rule", map->plot.x, y, right + 6, y);
    sp_svg_text(svg, "small bold", right + 10, y - 2, sp_svg_clip(svg, names, RIGHT - 12));
    sp_svg_text(svg, "small", right + 10, y + 11,
                sp_format(svg->arena,
                          limit->offset == limit->bytes ? "%slimit %s" : "%s%s after static",
                          spare < 0 ? "✗ " : "", sp_commas(limit->offset).text));
    sp_svg_close(svg);
}

static void draw_swatch(sp_svg *svg, sp_svg_mark mark, int x)
{
    static const char *const groups[] = {[SP_MARK_HELD] = "c0", [SP_MARK_ALIAS] = "alias c0"};
    static const char *const rects[] = {[SP_MARK_HELD] = "held",
                                        [SP_MARK_PADDING] = "padding",
                                        [SP_MARK_ALIAS] = "live",
                                        [SP_MARK_COLLISION] = "clash"};
    bool colored = mark == SP_MARK_HELD || mark == SP_MARK_ALIAS;
    sp_text_printf(svg->out, "<g class=\"key %s\">", colored ? groups[mark] : "");
    if (mark == SP_MARK_HANDOVER)
        sp_svg_draw_arrow(svg, x, x + 18, svg->y - 4);
    else if (mark == SP_MARK_OVERREAD)
        sp_svg_draw_overread(svg, x + 12, svg->y + 2, svg->y - 10);
    else if (mark == SP_MARK_DISTORTED)
        sp_svg_line(svg, "axis distorted", x + 14, svg->y - 11, x + 14, svg->y + 3);
    else
        sp_svg_rect(svg, rects[mark], (sp_rect){x, svg->y - 10, 18, 12});
    sp_svg_close(svg);
}

static void draw_key(sp_svg_map *map)
{
    static const char *const meanings[] = {
        [SP_MARK_HELD] = "held, not live",   [SP_MARK_PADDING] = "padding",
        [SP_MARK_ALIAS] = "alias",           [SP_MARK_OVERREAD] = "over-read",
        [SP_MARK_HANDOVER] = "handover",     [SP_MARK_COLLISION] = "pins collide",
        [SP_MARK_DISTORTED] = "not to scale"};
    if (!map->drawn)
        return;
    map->svg->y += 22;
    for (int mark = 0, x = LEFT; mark < SP_COUNT(meanings); mark++) {
        if (!(map->drawn & 1u << mark))
            continue;
        draw_swatch(map->svg, (sp_svg_mark)mark, x);
        sp_svg_text(map->svg, "small dim", x + 24, map->svg->y, meanings[mark]);
        x += 40 + (int)strlen(meanings[mark]) * (SP_SVG_CHAR - 1);
    }
}

/* Every access is in its buffer's tooltip; those that have conflicts are also written out. */
static void list_conflicts(sp_svg_map *map)
{
    sp_arena *arena = map->svg->arena;
    sp_text list = {.arena = arena};
    int count = 0;
    for (const sp_box *box = map->boxes.items; box < map->boxes.items + map->boxes.count; box++) {
        const sp_buffer *buffer = box->buffer;
        for (int a = 0; buffer->accesses && a < buffer->desc->access_count; a++) {
            const sp_access *access = &buffer->accesses[a];
            if (sp_buffer_wavefronts(buffer, access, box->begin) >
                    sp_ideal_wavefronts(access->width) &&
                count++ < MAX_CONFLICTS)
                sp_list_add(&list, "%s%s", buffer->name,
                            sp_wavefronts_phrase(arena, buffer, a, box->begin));
        }
    }
    if (count > MAX_CONFLICTS)
        sp_text_printf(&list, " and %s more", sp_commas(count - MAX_CONFLICTS).text);
    if (!count)
        return;
    map->svg->y += 8;
    sp_svg_paragraph(map->svg, "bad", sp_format(arena, "Bank conflicts: %s.", list.data));
}

static void list_barriers(sp_svg_map *map)
{
    sp_svg *svg = map->svg;
    sp_barrier_list list = sp_barrier_list_of(svg->arena, map->placement, " → ", MAX_BARRIERS);
    const char *refills = sp_refills_phrase(svg->arena, map->placement);
    svg->y += list.count || refills ? 8 : 0;
    for (const sp_barrier_row *row = list.rows; row < list.rows + list.count; row++)
        sp_svg_paragraph(svg, "body",
                         sp_format(svg->arena, "After %s: %s. Before %s.",
                                   map->flow->phases[row->after],
                                   sp_describe_needs(svg->arena, row->needs), row->points));
    const char *left_out = sp_left_out_phrase(svg->arena, map->placement, list);
    if (left_out)
        sp_svg_paragraph(svg, "dim", left_out);
    if (refills)
        sp_svg_paragraph(svg, "body", refills);
    for (int i = 0; sp_may_need_more(map->placement) && i < SP_FURTHER_NEEDS; i++)
        sp_svg_paragraph(svg, "dim",
                         sp_format(svg->arena, "If %s: %s.", sp_further_needs[i].condition,
                                   sp_further_needs[i].cure));
}

sp_svg_map sp_svg_draw_map(sp_svg *svg, const sp_target_group *group)
{
    const sp_resolved *resolved = group->placement->resolved;
    sp_svg_map map = {.svg = svg,
                      .placement = group->placement,
                      .flow = &resolved->layout->flow,
                      .boxes = sp_boxes_of(svg->arena, group->placement, MAX_BOXES)};
    sp_svg_paragraph(svg, "dim", sp_placement_phrase(svg->arena, group->placement));
    if (map.boxes.count < resolved->buffer_count)
        sp_svg_paragraph(svg, "dim",
                         sp_format(svg->arena, "Only the largest %d of %s buffers are drawn.",
                                   map.boxes.count, sp_commas(resolved->buffer_count).text));
    if (!group->placement->bytes)
        return map;
    map.scale = sp_svg_scale_of(svg->arena, group, map.boxes);
    map.plot = (sp_rect){LEFT, svg->y + 26, SP_SVG_WIDTH - LEFT - RIGHT,
                         map.scale.heights[map.scale.cuts.count - 1]};
    sp_text_put(svg->out, "<g class=\"map\">\n");
    draw_phases(&map);
    draw_axis(&map);
    sp_svg_draw_boxes(&map);
    sp_svg_draw_handovers(&map);
    for (int i = 0; i < map.scale.limit_count; i++)
        draw_limit(&map, &map.scale.limits[i]);
    svg->y = map.plot.y + map.plot.height + 22;
    for (int i = 0; i < map.flow->loop_count && i < MAX_BRACKETS; i++)
        draw_bracket(&map, (sp_runs){&map.flow->loops[i], 1}, true);
    for (int i = 0; i < map.flow->concurrent_count && i < MAX_BRACKETS; i++)
        draw_bracket(&map, map.flow->concurrent[i], false);
    sp_svg_close(svg);
    draw_key(&map);
    list_conflicts(&map);
    list_barriers(&map);
    return map;
}
