/* An occupancy curve in a terminal, and the steps that it is made of. */
#include "report/text/page.h"

#include "base/arith.h"

#include <string.h>

enum { CHART_LINES = 8, EIGHTHS = 8, GUTTER = 8, MAX_CHART_WIDTH = 128, NEAR_STEPS = 2 };

typedef struct {
    sp_page *page;
    const sp_sweep *sweep;
    int64_t low, high; /* the ends of the axis */
    int ceiling;       /* percent */
    int width;
    int present;  /* the column of the launch's own value, or -1 */
    int *eighths; /* of a line, for each column */
} chart;

static int step_at(const sp_sweep *sweep, int64_t value)
{
    int i = 0;
    while (i + 1 < sweep->step_count && sweep->steps[i].to < value)
        i++;
    return i;
}

/* A column shows the value at its middle, but the present one shows the launch's own. */
static void measure(chart *c, const sp_target *target)
{
    int64_t span = c->high - c->low + 1, present = c->sweep->present;
    c->present =
        present < c->low || present > c->high ? -1 : (int)((present - c->low) * c->width / span);
    c->eighths = SP_NEW(c->page->arena, int, c->width);
    for (int x = 0; x < c->width; x++) {
        int64_t value = x == c->present ? present : c->low + (2 * x + 1) * span / 2 / c->width;
        int64_t threads = c->sweep->steps[step_at(c->sweep, value)].residency.warps * SP_WARP_LANES;
        c->eighths[x] = (int)sp_ceil_div(threads * CHART_LINES * EIGHTHS * 100,
                                         target->max_threads_per_sm * c->ceiling);
    }
}

static void write_chart_line(const chart *c, int line)
{
    static const char *const bars[2][EIGHTHS + 1] = {
        {" ", "_", "_", ".", ".", ":", ":", "#", "#"},
        {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
    };
    sp_page *page = c->page;
    bool tick = (line + 1) % (CHART_LINES / 2) == 0;
    const char *label =
        tick ? sp_percent(page->arena, (int64_t)(line + 1) * c->ceiling, (int64_t)CHART_LINES * 100)
             : "";
    sp_paint(page->out, page->style, SP_TONE_DIM,
             sp_format(page->arena, "%*s %s", GUTTER - 2, label,
                       tick ? sp_glyph(page, "┤", "+") : sp_glyph(page, "│", "|")));
    int end = c->width;
    while (end > 0 && c->eighths[end - 1] <= line * EIGHTHS)
        end--;
    sp_text parts[3] = {{.arena = page->arena}, {.arena = page->arena}, {.arena = page->arena}};
    for (int x = 0; x < end; x++)
        sp_text_put(
            &parts[1 + sp_compare(x, c->present)],
            bars[page->style->unicode][sp_max(0, sp_min(c->eighths[x] - line * EIGHTHS, EIGHTHS))]);
    for (int i = 0; i < SP_COUNT(parts); i++)
        sp_paint(page->out, page->style, i == 1 ? SP_TONE_WARN : SP_TONE_ACCENT,
                 sp_text_string(&parts[i]));
    sp_text_put(page->out, "\n");
}

static void write_axis(const chart *c)
{
    sp_page *page = c->page;
    sp_text axis = {.arena = page->arena};
    sp_text_printf(&axis, "%*s %s", GUTTER - 2, "0%", sp_glyph(page, "└", "+"));
    for (int x = 0; x < c->width; x++)
        sp_text_put(&axis, x == c->present ? sp_glyph(page, "▲", "^") : sp_glyph(page, "─", "-"));
    sp_number low = sp_commas(c->low);
    sp_paint(page->out, page->style, SP_TONE_DIM, axis.data);
    sp_text_put(page->out, "\n");

    char *labels = sp_format(page->arena, "%s%*s", low.text, c->width - (int)strlen(low.text),
                             sp_commas(c->high).text);
    const char *now = sp_format(page->arena, " now %s ", sp_commas(c->sweep->present).text);
    int length = (int)strlen(now), first = (int)strlen(low.text);
    int last = c->width - (int)strlen(sp_commas(c->high).text) - length;
    if (c->present >= 0 && first <= last)
        memcpy(labels + sp_max(first, sp_min(c->present - length / 2, last)), now, (size_t)length);
    sp_line(page->out, page->style, SP_TONE_DIM, GUTTER, "%s", labels);
}

/* Beside other targets' curves, only the steps near the present one. */
static void write_steps(const chart *c, const sp_target *target)
{
    static const sp_column columns[] = {
        {"from", SP_COLUMN_RIGHT},  {"to", SP_COLUMN_RIGHT},        {"blocks/SM", SP_COLUMN_RIGHT},
        {"warps", SP_COLUMN_RIGHT}, {"occupancy", SP_COLUMN_RIGHT}, {"limited by", SP_COLUMN_PROSE},
        {"", SP_COLUMN_LEFT},
    };
    sp_page *page = c->page;
    sp_table table = {.arena = page->arena, .columns = columns, .column_count = SP_COUNT(columns)};
    int present = step_at(c->sweep, c->sweep->present), left_out = 0;
    for (int i = 0; i < c->sweep->step_count; i++) {
        if (page->count > 1 && c->present >= 0 &&
            (i < present - NEAR_STEPS || i > present + NEAR_STEPS)) {
            left_out++;
            continue;
        }
        const sp_sweep_step *step = &c->sweep->steps[i];
        bool now = c->present >= 0 && i == present;
        sp_tone tone = now ? SP_TONE_WARN : SP_TONE_PLAIN;
        sp_table_number(&table, tone, step->from);
        sp_table_number(&table, tone, step->to);
        sp_table_number(&table, tone, step->residency.blocks);
        sp_table_number(&table, tone, step->residency.warps);
        sp_table_cell(&table, tone, "%s",
                      sp_percent(page->arena, step->residency.warps * SP_WARP_LANES,
                                 target->max_threads_per_sm));
        sp_table_cell(&table, tone, "%s", sp_limiter_phrase(page->arena, &step->residency));
        sp_table_cell(&table, tone, "%s", now ? sp_glyph(page, "◀ now", "< now") : "");
    }
    sp_page_section(page, "");
    sp_page_table(page, &table);
    sp_page_left_out(page, left_out, "farther step");
}

static bool look_alike(const sp_residency *a, const sp_residency *b)
{
    return a->blocks > 0 && a->blocks == b->blocks && a->warps == b->warps &&
           a->limiters == b->limiters;
}

/* Under clusters or tensor memory, many steps differ only in the calculator's figure, which the
 * table does not show. */
static const sp_sweep *with_like_steps_joined(sp_arena *arena, const sp_sweep *sweep)
{
    sp_sweep *joined = sp_copy(arena, sweep, 1, sizeof *sweep);
    sp_sweep_step *steps = NULL;
    int count = 0;
    for (int i = 0; i < sweep->step_count; i++) {
        if (count && look_alike(&steps[count - 1].residency, &sweep->steps[i].residency))
            steps[count - 1].to = sweep->steps[i].to;
        else
            *SP_PUSH(arena, steps, count) = sweep->steps[i];
    }
    joined->steps = steps;
    joined->step_count = count;
    return joined;
}

void sp_write_sweep(sp_page *page, const sp_launch_row *row)
{
    const sp_sweep *sweep = with_like_steps_joined(page->arena, row->sweep);
    const sp_target *target = &row->judged->target;
    if (!sweep->step_count)
        return;
    chart c = {.page = page,
               .sweep = sweep,
               .ceiling = sp_sweep_ceiling(target, sweep),
               .low = sweep->steps[0].from,
               .high = sweep->steps[sweep->step_count - 1].to,
               /* A multiple of 32 gives each count of warps in a block as many columns. */
               .width = (int)sp_min(page->style->width - GUTTER, MAX_CHART_WIDTH) / 32 * 32};
    measure(&c, target);
    sp_text_put(page->out, "\n");
    sp_line(page->out, page->style, SP_TONE_BOLD, 0, "Occupancy of %s by %s%s", target->name,
            sweep->axis == SP_SWEEP_SHARED ? "dynamic " : "", sp_axis_phrase(sweep->axis));
    for (int line = CHART_LINES - 1; line >= 0; line--)
        write_chart_line(&c, line);
    write_axis(&c);
    write_steps(&c, target);
}
