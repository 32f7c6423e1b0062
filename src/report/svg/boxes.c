/* What lies in the map: buffers, their padding, and collisions. */
#include "report/svg/canvas.h"

#include "base/arith.h"
#include "layout/describe.h"

#include <string.h>

enum { MAX_INSET = 9, MAX_STAGE_LINES = 32, LABEL_LINE = 14, MIN_PADDING = 4, MAX_ACCESSES = 8 };

int sp_svg_phase_x(const sp_svg_map *map, int phase)
{
    return map->plot.x + phase * map->plot.width / map->flow->phase_count;
}

int sp_svg_offset_y(const sp_svg_map *map, int64_t offset)
{
    return map->plot.y + map->plot.height - sp_svg_height_of(&map->scale, offset);
}

int sp_svg_inset(const sp_svg_map *map)
{
    return (int)sp_min(MAX_INSET, map->plot.width / map->flow->phase_count / 10);
}

static sp_rect rect_of(const sp_svg_map *map, sp_run phases, int64_t begin, int64_t end)
{
    int left = sp_svg_phase_x(map, phases.begin) + sp_svg_inset(map);
    int right = sp_svg_phase_x(map, phases.end) - sp_svg_inset(map);
    int top = sp_svg_offset_y(map, end);
    return (sp_rect){left, top, (int)sp_max(right - left, 1), sp_svg_offset_y(map, begin) - top};
}

/* Joins runs that lie less than a pixel apart. */
static sp_run next_run(const sp_svg_map *map, sp_runs runs, int *next)
{
    sp_run run = runs.items[(*next)++];
    while (*next < runs.count &&
           sp_svg_phase_x(map, runs.items[*next].begin) <= sp_svg_phase_x(map, run.end))
        run.end = runs.items[(*next)++].end;
    return run;
}

/* Aliases leave the left of their host free for its label. */
static int host_share(const sp_svg_map *map, sp_rect rect)
{
    return (int)sp_min(sp_svg_phase_x(map, 1) - map->plot.x, rect.width) * 2 / 5;
}

static sp_rect box_rect(const sp_svg_map *map, const sp_box *box, sp_run phases)
{
    sp_rect rect = rect_of(map, phases, box->begin, box->end);
    const sp_box *host = sp_box_of(map->boxes, box->buffer->host);
    if (host && rect.width > 20) {
        bool beside_label = !phases.begin || !sp_runs_has(host->used, phases.begin - 1);
        int left = beside_label ? host_share(map, rect) : 0;
        rect.x += left;
        rect.width -= left + 4;
    }
    return rect;
}

/* The bytes that `pad`, a swizzle's span and the stages' alignment add. */
static int64_t padding_of(const sp_buffer *buffer, int64_t threads)
{
    int64_t elements = buffer->desc->columns      ? buffer->row_stride
                       : buffer->desc->per_thread ? threads
                                                  : 1;
    for (int i = 0; i < buffer->desc->shape.count; i++) {
        if (!sp_mul(elements, buffer->shape[i], &elements))
            return buffer->bytes; /* a later dimension is 0 */
    }
    return buffer->bytes - sp_ceil_div(elements * buffer->type->bits, 8) * buffer->stages;
}

static const char *accesses_phrase(sp_arena *arena, const sp_box *box)
{
    const sp_buffer *buffer = box->buffer;
    sp_text list = {.arena = arena};
    for (int a = 0; buffer->accesses && a < buffer->desc->access_count && a < MAX_ACCESSES; a++)
        sp_list_add(&list, "%s", sp_wavefronts_phrase(arena, buffer, a, box->begin));
    return sp_text_string(&list);
}

static void open_box(sp_svg_map *map, const sp_box *box, int64_t padding)
{
    sp_arena *arena = map->svg->arena;
    const sp_buffer *buffer = box->buffer;
    const sp_buffer *buffers = map->placement->resolved->buffers;
    sp_runs waiting = sp_phases_without(arena, buffer->held, box->used);
    bool phased = map->flow->phase_count > 1;
    SP_SVG_OPEN(
        map->svg,
        sp_format(arena, "%s c%d%s", buffer->host < 0 ? "buffer" : "alias", box->hue,
                  box->collides ? " collides" : ""),
        sp_format(arena, "%s: %s at offset %s, aligned to %s", buffer->name,
                  sp_counted(arena, buffer->bytes, sp_unit_of(map->placement)),
                  sp_commas(box->begin).text, sp_commas(buffer->align).text),
        sp_describe_shape(arena, buffer),
        buffer->host < 0 ? "" : sp_format(arena, "inside %s", buffers[buffer->host].name),
        padding ? sp_format(arena, "%s of padding, among its rows or stages",
                            sp_counted(arena, padding, sp_unit_of(map->placement)))
                : "",
        phased ? sp_format(arena, "live in %s", sp_phases_phrase(arena, map->flow, box->used)) : "",
        waiting.count
            ? sp_format(arena, "held through %s", sp_phases_phrase(arena, map->flow, waiting))
            : "",
        accesses_phrase(arena, box), buffer->desc->description ? buffer->desc->description : "");
}

/* The larger part of a rectangle above `top` or below `bottom`, if a label has room there. */
static sp_rect clear_of(sp_rect rect, int top, int bottom)
{
    int above = top - rect.y, below = rect.y + rect.height - bottom;
    if (above >= rect.height || below >= rect.height || sp_max(above, below) < LABEL_LINE)
        return rect;
    rect.y = below > above ? bottom : rect.y;
    rect.height = (int)sp_max(above, below);
    return rect;
}

/* The part of a box that is left for its label: beside its aliases, and clear of any limit and of
 * the boxes that it collides with. */
static sp_rect label_room(const sp_svg_map *map, const sp_box *box, sp_rect rect)
{
    if (box->is_host)
        rect.width = host_share(map, rect);
    for (int i = 0; i < map->scale.limit_count; i++) {
        int y = sp_svg_offset_y(map, map->scale.limits[i].offset);
        rect = clear_of(rect, y, y);
    }
    for (int i = 0; box->collides && i < map->boxes.count; i++) {
        const sp_box *other = &map->boxes.items[i];
        if (other != box && other->collides &&
            sp_runs_meet(other->buffer->held, box->buffer->held) >= 0)
            rect = clear_of(rect, sp_svg_offset_y(map, other->end),
                            sp_svg_offset_y(map, other->begin));
    }
    return rect;
}

/* The name, and as there is room the size and the shape. */
static void draw_label(sp_svg_map *map, const sp_box *box, sp_rect rect)
{
    sp_svg *svg = map->svg;
    rect = label_room(map, box, rect);
    int room = (rect.width - 2) / SP_SVG_CHAR, most = (rect.height - 6) / LABEL_LINE;
    if (room < 2)
        return;
    const char *lines[] = {sp_svg_clip(svg, box->buffer->name, rect.width - 2),
                           sp_size_label(svg->arena, box->buffer),
                           sp_describe_shape(svg->arena, box->buffer)};
    /* A tensor buffer's shape says more than its size only if it has stages. */
    int count = 1, useful = box->buffer->desc->columns && box->buffer->stages == 1 ? 2 : 3;
    while (count < useful && count < most && (int)strlen(lines[count]) <= room)
        count++;
    int x = rect.x + rect.width / 2;
    int y = rect.y + (rect.height - (count - 1) * LABEL_LINE) / 2 + 4;
    if (count == 1 && (int)(strlen(lines[0]) + 1 + strlen(lines[1])) <= room) {
        sp_text_printf(svg->out, "<text class=\"name mid\" x=\"%d\" y=\"%d\">", x, y);
        sp_svg_escape(svg, lines[0]);
        sp_text_printf(svg->out, " <tspan class=\"detail\">%s</tspan></text>\n", lines[1]);
        return;
    }
    for (int i = 0; i < count; i++)
        sp_svg_text(svg, i ? "detail mid" : "name mid", x, y + i * LABEL_LINE, lines[i]);
}

/* Short ticks at both edges, so that no line runs through the label. */
static void draw_stages(sp_svg_map *map, const sp_box *box, sp_rect rect)
{
    int64_t stages = box->buffer->stages;
    if (stages > MAX_STAGE_LINES || rect.height < 5 * stages || rect.width < 60)
        return;
    for (int64_t s = 1; s < stages; s++) {
        int y = sp_svg_offset_y(map, box->begin + s * box->buffer->stage_stride);
        sp_svg_line(map->svg, "stage", rect.x, y, rect.x + 12, y);
        sp_svg_line(map->svg, "stage", rect.x + rect.width - 12, y, rect.x + rect.width, y);
    }
}

static void draw_box(sp_svg_map *map, const sp_box *box)
{
    const sp_buffer *buffer = box->buffer;
    int64_t padding = padding_of(buffer, map->placement->resolved->threads);
    open_box(map, box, padding);
    bool waits = !sp_runs_equal(buffer->held, box->used);
    for (int next = 0; waits && next < buffer->held.count;)
        sp_svg_rect(map->svg, "held", box_rect(map, box, next_run(map, buffer->held, &next)));
    sp_rect widest = {0};
    for (int next = 0; next < box->used.count;) {
        sp_rect rect = box_rect(map, box, next_run(map, box->used, &next));
        sp_svg_rect(map->svg, "live", rect);
        draw_stages(map, box, rect);
        if (padding) {
            int height = (int)sp_max(MIN_PADDING, padding * rect.height / buffer->bytes);
            sp_svg_rect(map->svg, "padding", (sp_rect){rect.x, rect.y, rect.width, height});
        }
        if (rect.width > widest.width)
            widest = rect;
        if (rect.width > 4 * SP_SVG_CHAR)
            draw_label(map, box, rect);
    }
    if (widest.width <= 4 * SP_SVG_CHAR)
        draw_label(map, box, widest);
    sp_svg_close(map->svg);
    map->drawn |= (unsigned)waits << SP_MARK_HELD | (unsigned)(padding > 0) << SP_MARK_PADDING |
                  (unsigned)(buffer->host >= 0) << SP_MARK_ALIAS;
}

void sp_svg_draw_overread(sp_svg *svg, int x, int from_y, int to_y)
{
    sp_text_printf(svg->out, "<path class=\"overread\" d=\"M%d %dV%dm-4 0h8\"/>\n", x, from_y,
                   to_y);
}

/* A whisker from the buffer's end to the last byte that is read, at its right edge. */
static void draw_overread(sp_svg_map *map, const sp_box *box)
{
    const sp_buffer *buffer = box->buffer;
    sp_arena *arena = map->svg->arena;
    sp_rect rect = rect_of(map, buffer->live.items[0], box->end, box->end + buffer->overread);
    SP_SVG_OPEN(map->svg, "reach",
                sp_format(arena, "%s is read %s past its end, up to offset %s", buffer->name,
                          sp_counted(arena, buffer->overread, "byte"),
                          sp_commas(box->end + buffer->overread).text));
    sp_svg_draw_overread(map->svg, rect.x + (int)sp_max(rect.width - 20, rect.width / 2),
                         rect.y + rect.height + 4, rect.y);
    sp_svg_close(map->svg);
    map->drawn |= 1u << SP_MARK_OVERREAD;
}

/* The bytes between a buffer and the highest one beneath it, if its alignment explains them. */
static void draw_alignment(sp_svg_map *map, const sp_box *box)
{
    int64_t floor = 0;
    for (int i = 0; i < map->boxes.count; i++) {
        const sp_box *other = &map->boxes.items[i];
        if (sp_box_is_solid(other) && other->end <= box->begin && other->end > floor &&
            (map->placement->no_overlap ||
             sp_runs_meet(other->buffer->sets, box->buffer->sets) >= 0))
            floor = other->end;
    }
    int64_t gap = box->begin - floor;
    if (gap == 0 || gap >= box->buffer->align)
        return;
    sp_arena *arena = map->svg->arena;
    SP_SVG_OPEN(map->svg, "gap",
                sp_format(arena, "%s of padding, to align %s to %s",
                          sp_counted(arena, gap, sp_unit_of(map->placement)), box->buffer->name,
                          sp_commas(box->buffer->align).text));
    for (int next = 0; next < box->buffer->held.count;)
        sp_svg_rect(map->svg, "padding",
                    rect_of(map, next_run(map, box->buffer->held, &next), floor, box->begin));
    sp_svg_close(map->svg);
    map->drawn |= 1u << SP_MARK_PADDING;
}

static void draw_collision(sp_svg_map *map, const sp_collision *collision)
{
    const sp_box *a = sp_box_of(map->boxes, collision->buffer);
    const sp_box *b = sp_box_of(map->boxes, collision->other);
    if (!a || !b)
        return;
    sp_arena *arena = map->svg->arena;
    int64_t begin = sp_max(a->begin, b->begin), end = sp_min(a->end, b->end);
    sp_runs both = sp_phases_without(arena, a->buffer->held,
                                     sp_phases_without(arena, a->buffer->held, b->buffer->held));
    sp_runs phases = both.count ? both : a->buffer->held;
    SP_SVG_OPEN(map->svg, "collision",
                sp_format(arena, "%s and %s collide in %s from offset %s", a->buffer->name,
                          b->buffer->name,
                          sp_counted(arena, end - begin, sp_unit_of(map->placement)),
                          sp_commas(begin).text));
    for (int next = 0; next < phases.count;)
        sp_svg_rect(map->svg, "clash", rect_of(map, next_run(map, phases, &next), begin, end));
    sp_svg_close(map->svg);
    map->drawn |= 1u << SP_MARK_COLLISION;
}

void sp_svg_draw_boxes(sp_svg_map *map)
{
    const sp_placement *placement = map->placement;
    sp_boxes boxes = map->boxes;
    for (int i = 0; i < boxes.count && boxes.count == placement->resolved->buffer_count; i++) {
        if (sp_box_is_solid(&boxes.items[i]))
            draw_alignment(map, &boxes.items[i]);
    }
    for (int aliases = 0; aliases < 2; aliases++) {
        for (int i = 0; i < boxes.count; i++) {
            const sp_box *box = &boxes.items[i];
            if (box->end > box->begin && (box->buffer->host >= 0) == aliases)
                draw_box(map, box);
        }
    }
    for (int i = 0; i < boxes.count; i++) {
        if (boxes.items[i].buffer->overread)
            draw_overread(map, &boxes.items[i]);
    }
    for (int i = 0; i < placement->collision_count; i++)
        draw_collision(map, &placement->collisions[i]);
}
