/* The memory map in a terminal: phases across, offsets down, a box for each buffer.
 *
 * Every offset at which a buffer begins or ends is a cut. The band between two cuts gets one line,
 * so that the smallest buffer has room for its name, and more in proportion to its size. Boxes are
 * painted on a grid of cells, which is then written out a line at a time. */
#include "report/text_parts.h"

#include "base/arith.h"

#include <string.h>

enum {
    MAX_BANDS = 48,
    SCALE_LINES = 6, /* shared among the bands by size */
    MIN_PHASE_WIDTH = 4,
    USUAL_MAP_WIDTH = 66,
    MAX_BRACKETS = 4
};

typedef enum { INK_NONE, INK_DIM, INK_BAD, INK_EDGE, INK_LABEL = INK_EDGE + SP_HUES } ink;

typedef struct {
    const char *glyph; /* NULL for a blank, or if `letter` is set */
    char letter;
    int ink;
} cell;

typedef struct {
    sp_page *page;
    const sp_flow *flow;
    sp_cuts cuts;
    int *first_line; /* for each cut; a band that holds nothing has no lines */
    int gutter, phase_width, width;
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
    /* Light fills under black text read the same on any background. */
    static const int fills[SP_HUES] = {117, 222, 115, 218, 147, 180};
    static const int edges[SP_HUES] = {31, 136, 29, 168, 61, 94};
    sp_text *out = m->page->out;
    if (from == to || !m->page->style->color)
        return;
    if (from != INK_NONE)
        sp_text_put(out, "\033[0m");
    if (to >= INK_LABEL)
        sp_text_printf(out, "\033[38;5;16;48;5;%dm", fills[to - INK_LABEL]);
    else if (to >= INK_EDGE)
        sp_text_printf(out, "\033[38;5;%d;48;5;%dm", edges[to - INK_EDGE], fills[to - INK_EDGE]);
    else if (to != INK_NONE)
        sp_text_put(out, to == INK_BAD ? "\033[1;31m" : "\033[2m");
}

static void write_cells(const map *m, const char *label, sp_tone tone, const cell *cells)
{
    sp_text *out = m->page->out;
    int end = cells ? m->width : 0;
    while (end > 0 && !cells[end - 1].glyph && !cells[end - 1].letter)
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
            sp_text_put(out, cells[x].glyph ? cells[x].glyph : " ");
    }
    set_ink(m, now, INK_NONE);
    sp_text_put(out, "\n");
}

/* The left end, middle and right end of one line of a box. */
static const char *const *box_glyphs(const map *m, bool top, bool bottom)
{
    static const char *const glyphs[2][4][3] = {
        {{"|", " ", "|"}, {"+", "-", "+"}, {"+", "-", "+"}, {"[", "-", "]"}},
        {{"│", " ", "│"}, {"┌", "─", "┐"}, {"└", "─", "┘"}, {"[", "─", "]"}},
    };
    return glyphs[m->page->style->unicode][top + 2 * bottom];
}

static void put_label(const map *m, const sp_box *box, cell *cells, int room, int label_ink)
{
    sp_arena *arena = m->page->arena;
    const char *name = box->buffer->name;
    const char *label = sp_format(arena, " %s %s ", name, sp_short_size(arena, box->buffer->bytes));
    if ((int)strlen(label) > room)
        label = sp_format(arena, " %s ", name);
    if ((int)strlen(label) > room)
        label = sp_clip(arena, &(sp_style){0}, name, room);
    put_text(cells, label, (int)strlen(label), label_ink);
}

static void paint_run(const map *m, const sp_box *box, sp_run run, bool labels)
{
    int top = m->first_line[sp_cut_at(m->cuts, box->begin)];
    int bottom = m->first_line[sp_cut_at(m->cuts, box->end)] - 1;
    int left = left_of(m, run.begin), right = right_of(m, run.end);
    if (labels) {
        put_label(m, box, line_at(m, top) + left + 1, right - left - 1,
                  box->collides ? INK_BAD : INK_LABEL + box->hue);
        return;
    }
    for (int line = top; line <= bottom; line++) {
        const char *const *glyphs = box_glyphs(m, line == top, line == bottom);
        for (int x = left; x <= right; x++) {
            cell *at = line_at(m, line) + x;
            if (at->glyph) {
                *at = (cell){.glyph = sp_glyph(m->page, "╳", "X"), .ink = INK_BAD};
                continue;
            }
            *at = (cell){.glyph = glyphs[x == left    ? 0
                                         : x == right ? 2
                                                      : 1],
                         .ink = INK_EDGE + box->hue};
            if (x > left && x < right && !sp_runs_has(box->used, x / m->phase_width))
                at->glyph = sp_glyph(m->page, "░", ":");
        }
    }
}

/* Labels go on last, so that a colliding box does not hide them. */
static void paint_boxes(const map *m, sp_boxes boxes)
{
    for (int labels = 0; labels < 2; labels++) {
        for (int i = 0; i < boxes.count; i++) {
            const sp_box *box = &boxes.items[i];
            for (int r = 0; sp_box_is_solid(box) && r < box->buffer->held.count; r++)
                paint_run(m, box, box->buffer->held.items[r], labels);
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
static int64_t passed_limit(const sp_plan *plan)
{
    return plan->spare_bytes < 0 ? sp_max(0, plan->placement->bytes + plan->spare_bytes) : -1;
}

static void write_limit(const map *m, const sp_view *view, int64_t offset)
{
    sp_page *page = m->page;
    sp_text names = {.arena = page->arena};
    for (int i = 0; i < view->count; i++) {
        if (passed_limit(view->plans[i]) == offset)
            sp_list_add(&names, "%s", view->names[i]);
    }
    if (!names.length)
        return;
    const char *rule = sp_glyph(page, "━", "=");
    const char *label =
        sp_clip(page->arena, page->style,
                sp_format(page->arena, "limit of %s%s", names.data,
                          view->plans[0]->static_bytes ? ", less the static bytes" : ""),
                m->width - 6);
    sp_text line = {.arena = page->arena};
    sp_text_printf(&line, "%*s %s%s %s ", m->gutter - 1, sp_commas(offset).text, rule, rule, label);
    sp_text_repeat(&line, rule, m->width - 5 - sp_columns(label));
    sp_paint(page->out, page->style, SP_TONE_BAD, line.data);
    sp_text_put(page->out, "\n");
}

static void write_lines(const map *m, const sp_view *view)
{
    for (int c = 0; c + 1 < m->cuts.count; c++) {
        size_t before = m->page->out->length;
        write_limit(m, view, m->cuts.items[c]);
        bool labelled = m->page->out->length > before;
        for (int line = m->first_line[c]; line < m->first_line[c + 1]; line++) {
            write_cells(m, labelled ? "" : sp_commas(m->cuts.items[c]).text, SP_TONE_DIM,
                        line_at(m, line));
            labelled = true;
        }
    }
    write_cells(m, sp_commas(view->placement->bytes).text, SP_TONE_BOLD, NULL);
}

static sp_cuts cuts_of(sp_arena *arena, const sp_view *view, sp_boxes boxes)
{
    sp_cuts cuts = {0};
    *SP_PUSH(arena, cuts.items, cuts.count) = 0;
    for (int i = 0; i < boxes.count; i++) {
        if (sp_box_is_solid(&boxes.items[i])) {
            *SP_PUSH(arena, cuts.items, cuts.count) = boxes.items[i].begin;
            *SP_PUSH(arena, cuts.items, cuts.count) = boxes.items[i].end;
        }
    }
    for (int i = 0; i < view->count; i++)
        *SP_PUSH(arena, cuts.items, cuts.count) = sp_max(0, passed_limit(view->plans[i]));
    sp_cuts_sort(&cuts);
    return cuts;
}

static void share_lines(map *m, sp_boxes boxes, int64_t total)
{
    m->first_line = SP_NEW(m->page->arena, int, m->cuts.count);
    int64_t scale =
        sp_min(boxes.count + 1, m->flow->phase_count > 1 ? SCALE_LINES : SCALE_LINES / 2);
    for (int c = 0; c + 1 < m->cuts.count; c++) {
        int64_t begin = m->cuts.items[c], bytes = m->cuts.items[c + 1] - begin;
        bool used = false;
        for (int i = 0; i < boxes.count; i++)
            used |= boxes.items[i].begin <= begin && begin < boxes.items[i].end;
        int64_t lines = (bytes * scale + total / 2) / total;
        m->first_line[c + 1] = m->first_line[c] + (int)(used ? sp_max(lines, 1) : lines > 0);
    }
}

static void write_key(const map *m, sp_boxes boxes, const char *phases)
{
    bool waits = false, collides = false;
    for (int i = 0; i < boxes.count; i++) {
        const sp_box *box = &boxes.items[i];
        waits |= sp_box_is_solid(box) && !sp_runs_equal(box->used, box->buffer->held);
    }
    for (int i = 0; i < m->width * m->first_line[m->cuts.count - 1]; i++)
        collides |= m->cells[i].glyph && m->cells[i].ink == INK_BAD;
    if (phases)
        sp_page_line(m->page, SP_TONE_DIM, "Phases: %s", phases);
    if (waits)
        sp_page_line(m->page, SP_TONE_DIM, "%s held for a later phase, though not live",
                     sp_glyph(m->page, "░", ":"));
    if (collides)
        sp_page_line(m->page, SP_TONE_DIM, "%s pinned buffers collide",
                     sp_glyph(m->page, "╳", "X"));
    sp_page_left_out(m->page, m->flow->loop_count - MAX_BRACKETS, "more loop");
    sp_page_left_out(m->page, m->flow->concurrent_count - MAX_BRACKETS, "more concurrent list");
}

bool sp_write_map(sp_page *page, const sp_view *view, sp_boxes boxes)
{
    const sp_placement *placement = view->placement;
    map m = {.page = page,
             .flow = &placement->resolved->layout->flow,
             .cuts = cuts_of(page->arena, view, boxes),
             .gutter = SP_INDENT + (int)strlen(sp_commas(placement->bytes).text) + 1};
    int phases = m.flow->phase_count, room = page->style->width - m.gutter + 1;
    if (boxes.count < placement->resolved->buffer_count || m.cuts.count > MAX_BANDS + 1 ||
        room / phases < MIN_PHASE_WIDTH)
        return false;
    /* A wide terminal is filled only if the phases need it. */
    m.phase_width = (int)sp_min(room / phases, sp_max(USUAL_MAP_WIDTH / sp_max(phases, 2), 20));
    m.width = m.phase_width * phases;
    share_lines(&m, boxes, placement->bytes);
    m.cells = SP_NEW(page->arena, cell, m.width * m.first_line[m.cuts.count - 1]);
    paint_boxes(&m, boxes);
    sp_text_put(page->out, "\n");
    const char *key = phases > 1 ? write_phases(&m) : NULL;
    write_brackets(&m);
    write_lines(&m, view);
    write_key(&m, boxes, key);
    return true;
}
