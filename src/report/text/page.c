/* Headings, bullets and the like, so that all sections look alike. */
#include "report/text/page.h"

sp_page sp_launch_page(sp_text *out, const sp_style *style, const sp_launch_row *rows, int count,
                       sp_goals_origin origin)
{
    const char **names = SP_NEW(out->arena, const char *, count);
    for (int i = 0; i < count; i++)
        names[i] = rows[i].judged->target.name;
    return (sp_page){.out = out,
                     .arena = out->arena,
                     .style = style,
                     .rows = rows,
                     .names = names,
                     .count = count,
                     .origin = origin};
}

sp_page sp_plan_page(sp_text *out, const sp_style *style, const sp_plans *plans)
{
    sp_launch_row *rows = SP_NEW(out->arena, sp_launch_row, plans->count);
    for (int i = 0; i < plans->count; i++)
        rows[i] =
            (sp_launch_row){.judged = plans->plans[i].judged, .compiled = plans->plans[i].compiled};
    sp_page page = sp_launch_page(out, style, rows, plans->count, plans->origin);
    page.plans = plans;
    return page;
}

const char *sp_glyph(const sp_page *page, const char *unicode, const char *ascii)
{
    return page->style->unicode ? unicode : ascii;
}

void sp_page_section(sp_page *page, const char *heading)
{
    page->waiting = heading;
}

static void open_section(sp_page *page)
{
    if (!page->waiting)
        return;
    sp_text_put(page->out, "\n");
    if (*page->waiting)
        sp_line(page->out, page->style, SP_TONE_BOLD, 0, "%s", page->waiting);
    page->waiting = NULL;
}

void sp_page_line(sp_page *page, sp_tone tone, const char *format, ...)
{
    sp_text text = {.arena = page->arena};
    va_list arguments;
    va_start(arguments, format);
    sp_text_vprintf(&text, format, arguments);
    va_end(arguments);
    open_section(page);
    sp_line(page->out, page->style, tone, SP_INDENT, "%s", sp_text_string(&text));
}

void sp_page_note(sp_page *page, sp_tone tone, const char *format, ...)
{
    sp_text text = {.arena = page->arena};
    va_list arguments;
    va_start(arguments, format);
    sp_text_vprintf(&text, format, arguments);
    va_end(arguments);
    open_section(page);
    const char *bullet = tone == SP_TONE_BAD    ? sp_glyph(page, "  ✗ ", "  x ")
                         : tone == SP_TONE_WARN ? "  ! "
                                                : sp_glyph(page, "  • ", "  - ");
    sp_paragraph(page->out, page->style, tone, bullet, "%s", sp_text_string(&text));
}

void sp_page_table(sp_page *page, const sp_table *table)
{
    if (table->cell_count)
        open_section(page);
    sp_table_write(page->out, page->style, table, SP_INDENT);
}

void sp_page_left_out(sp_page *page, int64_t count, const char *noun)
{
    if (count > 0)
        sp_page_line(page, SP_TONE_DIM, "%s left out; see -f json.",
                     sp_counted(page->arena, count, noun));
}

void sp_page_verdict(sp_page *page, sp_outcome outcome, const char *verdict)
{
    /* Where nobody named a target and only some will do, a tick would claim too much. */
    for (int i = 0; page->origin == SP_GOALS_COMMON && i < page->count; i++)
        if (page->plans ? page->plans->plans[i].problem_count : page->rows[i].judged->problem_count)
            outcome = sp_both(outcome, SP_UNJUDGED);
    const char *mark = sp_format(page->arena, "%s ", sp_outcome_mark(outcome));
    sp_line(page->out, page->style, sp_tone_of(outcome), 0, "%s%s", sp_glyph(page, mark, ""),
            verdict);
}

const char *sp_page_by_target(const sp_page *page, const char *(*say)(const sp_page *, int row))
{
    const char **values = SP_NEW(page->arena, const char *, page->count);
    for (int i = 0; i < page->count; i++)
        values[i] = say(page, i);
    return sp_by_target(page->arena, page->names, values, page->count);
}
