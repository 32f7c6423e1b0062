/* The memory map in a terminal: phases across, offsets down, a box for each buffer.
 *
 * Every offset at which a buffer begins or ends is a cut, and has a line with that offset in the
 * gutter. A box's edges lie on the lines of its two cuts, so stacked boxes share one, and its name
 * is on the upper. Boxes are painted on a grid of cells, which is then written a line at a time. */
#include "report/text/page.h"

#include "base/arith.h"

#include <string.h>

enum {
    SCALE_LINES = 6, /* shared among the bands by size */
    MIN_PHASE_WIDTH = 4,
    USUAL_MAP_WIDTH = 66,
    MAX_BRACKETS = 4
};

typedef enum { INK_NONE, INK_DIM, INK_BAD, INK_EDGE, INK_LABEL = INK_EDGE + SP_HUES } ink;

enum { UP = 1, DOWN = 2, LEFT = 4, RIGHT = 8 };

/* The first of `letter`, `strokes` and `glyph` that is set is what shows. */
typedef struct {
    char letter;
    unsigned strokes;
    const char *glyph;
    bool inside; /* of some box */
    int ink;
} cell;

typedef struct {
    sp_page *page;
    const sp_flow *flow;
    sp_cuts cuts;
    int *first_line; /* for each cut */
    int gutter, phase_width, width;
    bool collides;
    cell *cells;
} map;

static int left_of(const map *m, int phase)
{
    return phase * m->phase_width;
}

/* The last column of the phase before `end`. One stays blank between phases. */
static int right_of(const map *m, int end)
{
    return end * m->phase_width - 2;
}

static cell *line_at(const map *m, int line)
{
    return m->cells + (ptrdiff_t)line * m->width;
}

/* Only for ASCII, such as a buffer's name. */
static void put_text(cell *cells, const char *text, int count, int text_ink)
{
    for (int i = 0; i < count; i++)
        cells[i] = (cell){.letter = text[i], .ink = text_ink};
}

static void set_ink(const map *m, int from, int to)
{
    /* Black on a light fill, and lines of middle brightness, read on any background. */
    static const int fills[SP_HUES] = {117, 222, 115, 218, 147, 180};
    static const int edges[SP_HUES] = {32, 172, 36, 168, 104, 137};
    sp_text *out = m->page->out;
    if (from == to || !m->page->style->color)
        return;
    if (from != INK_NONE)
        sp_text_put(out, "\033[0m");
    if (to >= INK_LABEL)
        sp_text_printf(out, "\033[38;5;16;48;5;%dm", fills[to - INK_LABEL]);
    else if (to >= INK_EDGE)
        sp_text_printf(out, "\033[38;5;%dm", edges[to - INK_EDGE]);
    else if (to != INK_NONE)
        sp_text_put(out, to == INK_BAD ? "\033[1;31m" : "\033[2m");
}

static const char *glyph_of(const map *m, const cell *at)
{
    static const char *const joints[] = {" ", "│", "│", "│", "─", "┘", "┐", "┤",
                                         "─", "└", "┌", "├", "─", "┴", "┬", "┼"};
    if (!at->strokes)
        return at->glyph ? at->glyph : " ";
    bool upright = at->strokes & (UP | DOWN), level = at->strokes & (LEFT | RIGHT);
    return sp_glyph(m->page, joints[at->strokes], upright && level ? "+" : level ? "-" : "|");
}

static void write_cells(const map *m, const char *label, sp_tone tone, const cell *cells)
{
    sp_text *out = m->page->out;
    int end = m->width;
    while (end > 0 && !cells[end - 1].letter && *glyph_of(m, &cells[end - 1]) == ' ')
        end--;
    if (*label || end)
        sp_text_repeat(out, " ", m->gutter - 1 - (int)strlen(label));
    sp_paint(out, m->page->style, tone, label);
    sp_text_repeat(out, " ", end > 0);
    int now = INK_NONE;
    for (int x = 0; x < end; x++) {
        set_ink(m, now, cells[x].ink);
        now = cells[x].ink;
        if (cells[x].letter)
            sp_text_add(out, &cells[x].letter, 1);
        else
            sp_text_put(out, glyph_of(m, &cells[x]));
    }
    set_ink(m, now, INK_NONE);
    sp_text_put(out, "\n");
}

static void put_label(const map *m, const sp_box *box, cell *cells, int room, int label_ink)
{
    sp_arena *arena = m->page->arena;
    const char *name = box->buffer->name;
    const char *label = sp_format(arena, " %s %s ", name, sp_size_label(arena, box->buffer));
    if ((int)strlen(label) > room)
        label = sp_format(arena, " %s ", name);
    if ((int)strlen(label) > room)
        label = sp_clip(arena, &(sp_style){0}, name, room);
    put_text(cells, label, (int)strlen(label), label_ink);
}

/* The cells of one run of a box's phases, edges included. */
typedef struct {
    int top, bottom, left, right;
} frame;

static frame frame_of(const map *m, const sp_box *box, sp_run run)
{
    return (frame){m->first_line[sp_cut_at(m->cuts, box->begin)],
                   m->first_line[sp_cut_at(m->cuts, box->end)], left_of(m, run.begin),
                   right_of(m, run.end)};
}

static unsigned strokes_at(frame f, int line, int x)
{
    unsigned strokes = 0;
    if (line == f.top || line == f.bottom)
        strokes |= (x > f.left ? LEFT : 0U) | (x < f.right ? RIGHT : 0U);
    if (x == f.left || x == f.right)
        strokes |= (line > f.top ? UP : 0U) | (line < f.bottom ? DOWN : 0U);
    return strokes;
}

static void paint_inside(map *m, const sp_box *box, cell *at, int phase)
{
    if (at->inside) {
        at->glyph = sp_glyph(m->page, "╳", "X");
        at->ink = INK_BAD;
        m->collides = true;
    } else if (!sp_runs_has(box->used, phase)) {
        at->glyph = sp_glyph(m->page, "░", ":");
        at->ink = INK_EDGE + box->hue;
    }
    at->inside = true;
}

/* A shared edge has the colour of the box whose name is on it. */
static void paint_frame(map *m, const sp_box *box, frame f)
{
    for (int line = f.top; line <= f.bottom; line++) {
        for (int x = f.left; x <= f.right; x++) {
            cell *at = line_at(m, line) + x;
            unsigned strokes = strokes_at(f, line, x);
            if (!strokes)
                paint_inside(m, box, at, x / m->phase_width);
            else if (line < f.bottom || !at->strokes)
                at->ink = INK_EDGE + box->hue;
            at->strokes |= strokes;
        }
    }
}

/* Labels go on last, so that a colliding box does not hide them. */
static void paint_boxes(map *m, sp_boxes boxes)
{
    for (int labels = 0; labels < 2; labels++) {
        for (int i = 0; i < boxes.count; i++) {
            const sp_box *box = &boxes.items[i];
            for (int r = 0; sp_box_is_solid(box) && r < box->buffer->held.count; r++) {
                frame f = frame_of(m, box, box->buffer->held.items[r]);
                if (labels)
                    put_label(m, box, line_at(m, f.top) + f.left + 1, f.right - f.left - 1,
                              box->collides ? INK_BAD : INK_LABEL + box->hue);
                else
                    paint_frame(m, box, f);
            }
        }
    }
}

/* Names the columns; or numbers them, and gives the key, if some name is too wide. */
static const char *write_phases(const map *m)
{
    sp_page *page = m->page;
    bool numbered = false;
    for (int p = 0; p < m->flow->phase_count; p++)
        numbered |= sp_columns(sp_printable(page->arena, m->flow->phases[p])) >= m->phase_width;
    sp_text key = {.arena = page->arena};
    for (int p = 0, owed = m->gutter; p < m->flow->phase_count; p++) {
        const char *name = numbered ? sp_format(page->arena, "%d", p + 1)
                                    : sp_printable(page->arena, m->flow->phases[p]);
        sp_text_repeat(page->out, " ", owed);
        sp_paint(page->out, page->style, SP_TONE_BOLD, name);
        owed = m->phase_width - sp_columns(name);
        if (numbered)
            sp_list_add(&key, "%d %s", p + 1, m->flow->phases[p]);
    }
    sp_text_put(page->out, "\n");
    return key.data;
}

static void write_bracket(const map *m, sp_runs phases, const char *label, const char *start)
{
    cell *cells = SP_NEW(m->page->arena, cell, m->width);
    int length = (int)strlen(label);
    for (int r = 0; r < phases.count; r++) {
        int left = left_of(m, phases.items[r].begin), right = right_of(m, phases.items[r].end);
        for (int x = left; x <= right; x++)
            cells[x] = (cell){.glyph = sp_glyph(m->page, "─", "-"), .ink = INK_DIM};
        cells[left].glyph = start;
        cells[right].glyph = sp_glyph(m->page, "┤", "|");
        if (right - left > length)
            put_text(cells + (left + right + 1 - length) / 2, label, length, INK_DIM);
    }
    write_cells(m, "", SP_TONE_PLAIN, cells);
}

static void write_brackets(const map *m)
{
    const sp_flow *flow = m->flow;
    for (int i = 0; i < flow->loop_count && i < MAX_BRACKETS; i++)
        write_bracket(m, (sp_runs){&flow->loops[i], 1}, " loop ", sp_glyph(m->page, "◀", "<"));
    for (int i = 0; i < flow->concurrent_count && i < MAX_BRACKETS; i++)
        write_bracket(m, flow->concurrent[i], " concurrent ", sp_glyph(m->page, "├", "|"));
}

/* Where a target's room for the arena ends, if the arena goes past that; else -1. */
static int64_t passed_limit(const sp_target_group *group, int target)
{
    const sp_plan *plan = group->plans[target];
    if (group->placement->resolved->space == SP_TENSOR) {
        int64_t limit = plan->target.tensor_columns;
        return limit && group->placement->bytes > limit ? limit : -1;
    }
    return plan->spare_bytes < 0 ? sp_max(0, plan->placement->bytes + plan->spare_bytes) : -1;
}

/* False if no limit is passed at that offset. */
static bool write_limit(const map *m, const sp_target_group *group, int64_t offset)
{
    sp_page *page = m->page;
    sp_text names = {.arena = page->arena};
    for (int i = 0; i < group->count; i++) {
        if (passed_limit(group, i) == offset)
            sp_list_add(&names, "%s", group->names[i]);
    }
    if (!names.length)
        return false;
    const char *rule = sp_glyph(page, "━", "=");
    int room = m->width - 6;
    const char *label = sp_format(page->arena, "limit of %s, less the static bytes", names.data);
    bool in_tensor = group->placement->resolved->space == SP_TENSOR;
    if (in_tensor || !group->plans[0]->static_bytes || (int)strlen(label) > room)
        label = sp_format(page->arena, "limit of %s", names.data);
    label = sp_clip(page->arena, page->style, label, room);
    sp_text line = {.arena = page->arena};
    sp_text_printf(&line, "%*s %s%s %s ", m->gutter - 1, sp_commas(offset).text, rule, rule, label);
    sp_text_repeat(&line, rule, m->width - 5 - sp_columns(label));
    sp_paint(page->out, page->style, SP_TONE_BAD, line.data);
    sp_text_put(page->out, "\n");
    return true;
}

/* What ends at a limit is drawn before its rule, and what only begins there after it. */
static void write_cut(const map *m, const sp_target_group *group, sp_boxes boxes, int c)
{
    int64_t offset = m->cuts.items[c];
    bool begins = false, ends = false;
    for (int i = 0; i < boxes.count; i++) {
        begins |= sp_box_is_solid(&boxes.items[i]) && boxes.items[i].begin == offset;
        ends |= sp_box_is_solid(&boxes.items[i]) && boxes.items[i].end == offset;
    }
    bool ruled = !ends && write_limit(m, group, offset);
    if (begins || !ruled)
        write_cells(m, sp_commas(offset).text, c + 1 < m->cuts.count ? SP_TONE_DIM : SP_TONE_BOLD,
                    line_at(m, m->first_line[c]));
    if (ends)
        write_limit(m, group, offset);
}

static void write_lines(const map *m, const sp_target_group *group, sp_boxes boxes)
{
    for (int c = 0; c < m->cuts.count; c++) {
        write_cut(m, group, boxes, c);
        int end = c + 1 < m->cuts.count ? m->first_line[c + 1] : 0;
        for (int line = m->first_line[c] + 1; line < end; line++)
            write_cells(m, "", SP_TONE_PLAIN, line_at(m, line));
    }
}

static sp_cuts cuts_of(sp_arena *arena, const sp_target_group *group, sp_boxes boxes)
{
    sp_cuts cuts = {0};
    *SP_PUSH(arena, cuts.items, cuts.count) = 0;
    *SP_PUSH(arena, cuts.items, cuts.count) = group->placement->bytes;
    for (int i = 0; i < boxes.count; i++) {
        if (sp_box_is_solid(&boxes.items[i])) {
            *SP_PUSH(arena, cuts.items, cuts.count) = boxes.items[i].begin;
            *SP_PUSH(arena, cuts.items, cuts.count) = boxes.items[i].end;
        }
    }
    for (int i = 0; i < group->count; i++)
        *SP_PUSH(arena, cuts.items, cuts.count) = sp_max(0, passed_limit(group, i));
    sp_cuts_sort(&cuts);
    return cuts;
}

static bool is_shaded(const sp_box *box)
{
    return sp_box_is_solid(box) && !sp_runs_equal(box->used, box->buffer->held);
}

/* A band has lines in proportion to its size, and two where there is an inside to show. */
static void share_lines(map *m, sp_boxes boxes, int64_t total)
{
    m->first_line = SP_NEW(m->page->arena, int, m->cuts.count);
    int64_t scale =
        sp_min(boxes.count + 1, m->flow->phase_count > 1 ? SCALE_LINES : SCALE_LINES / 2);
    for (int c = 0; c + 1 < m->cuts.count; c++) {
        int64_t begin = m->cuts.items[c], end = m->cuts.items[c + 1];
        bool used = false, shows = false;
        for (const sp_box *box = boxes.items; box < boxes.items + boxes.count; box++) {
            used |= box->begin <= begin && begin < box->end;
            shows |= box->begin == begin && (box->collides || is_shaded(box));
        }
        int64_t lines = used ? ((end - begin) * scale + total / 2) / total : 0;
        m->first_line[c + 1] = m->first_line[c] + (int)sp_max(lines, 1 + shows);
    }
}

/* Above the highest buffer there are only bytes that one over-reads. */
static void label_overread(const map *m, sp_boxes boxes, int64_t total)
{
    static const char label[] = "end of what is over-read";
    for (int i = 0; i < boxes.count; i++) {
        if (boxes.items[i].end == total)
            return;
    }
    put_text(line_at(m, m->first_line[sp_cut_at(m->cuts, total)]), label,
             (int)sp_min((int)strlen(label), m->width), INK_DIM);
}

static void write_key(const map *m, sp_boxes boxes, const char *phases)
{
    bool waits = false;
    for (int i = 0; i < boxes.count; i++)
        waits |= is_shaded(&boxes.items[i]);
    if (phases)
        sp_page_line(m->page, SP_TONE_DIM, "Phases: %s", phases);
    if (waits)
        sp_page_line(m->page, SP_TONE_DIM, "%s held for a later phase, though not live",
                     sp_glyph(m->page, "░", ":"));
    if (m->collides)
        sp_page_line(m->page, SP_TONE_DIM, "%s pinned buffers collide",
                     sp_glyph(m->page, "╳", "X"));
    sp_page_left_out(m->page, m->flow->loop_count - MAX_BRACKETS, "more loop");
    sp_page_left_out(m->page, m->flow->concurrent_count - MAX_BRACKETS, "more concurrent list");
}

bool sp_write_map(sp_page *page, const sp_target_group *group, sp_boxes boxes)
{
    const sp_placement *placement = group->placement;
    map m = {.page = page,
             .flow = &placement->resolved->layout->flow,
             .cuts = cuts_of(page->arena, group, boxes),
             .gutter = SP_INDENT + (int)strlen(sp_commas(placement->bytes).text) + 1};
    int phases = m.flow->phase_count, room = page->style->width - m.gutter + 1;
    if (boxes.count < placement->resolved->buffer_count || room / phases < MIN_PHASE_WIDTH)
        return false;
    /* A wide terminal is filled only if the phases need it. */
    m.phase_width = (int)sp_min(room / phases, sp_max(USUAL_MAP_WIDTH / sp_max(phases, 2), 20));
    m.width = m.phase_width * phases;
    share_lines(&m, boxes, placement->bytes);
    m.cells = SP_NEW(page->arena, cell, m.width * (m.first_line[m.cuts.count - 1] + 1));
    paint_boxes(&m, boxes);
    label_overread(&m, boxes, placement->bytes);
    const char *key = phases > 1 ? write_phases(&m) : NULL;
    write_brackets(&m);
    write_lines(&m, group, boxes);
    write_key(&m, boxes, key);
    return true;
}
