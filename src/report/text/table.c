#include "report/text/table.h"

#include "base/arith.h"

#include <string.h>

enum { GAP = 2, MIN_PROSE = 16, MIN_LIST = 10 };

/* Combining marks take no column, and East Asian characters and emoji take two. wcwidth() would
 * make the output depend on the process's locale. */
static int code_columns(uint32_t code)
{
    static const struct {
        uint32_t first, last;
        int columns;
    } ranges[] = {
        {0x0300, 0x036f, 0},   {0x1100, 0x115f, 2},   {0x200b, 0x200d, 0},   {0x2e80, 0xa4cf, 2},
        {0xac00, 0xd7a3, 2},   {0xf900, 0xfaff, 2},   {0xfe00, 0xfe0f, 0},   {0xfe30, 0xfe6f, 2},
        {0xff00, 0xff60, 2},   {0xffe0, 0xffe6, 2},   {0x1f300, 0x1f64f, 2}, {0x1f680, 0x1f6ff, 2},
        {0x1f900, 0x1faff, 2}, {0x20000, 0x3fffd, 2},
    };
    for (int i = 0; i < SP_COUNT(ranges) && code >= ranges[i].first; i++) {
        if (code <= ranges[i].last)
            return ranges[i].columns;
    }
    return 1;
}

typedef struct {
    const char *text;
    size_t length;
    int columns;
} span;

/* The longest start of the text that is within `room` columns and `limit` bytes. */
static span take(const char *text, int room, size_t limit)
{
    size_t plain = (size_t)sp_min((int64_t)sp_plain_length(text), sp_max(room, 0));
    plain = plain < limit ? plain : limit;
    span taken = {.text = text, .length = plain, .columns = (int)plain};
    while (taken.length < limit && text[taken.length]) {
        const char *at = text + taken.length;
        uint32_t code = 0;
        int bytes = (unsigned char)*at < 0x80 ? 1 : sp_utf8_decode(at, strnlen(at, 4), &code);
        int columns = code ? code_columns(code) : 1;
        if (columns > room - taken.columns)
            break;
        taken.length += bytes ? (size_t)bytes : 1;
        taken.columns += columns;
    }
    return taken;
}

/* Takes one line off *rest. A word that is wider than the room is cut. */
static span take_line(const char **rest, int room)
{
    const char *text = *rest;
    span line = take(text, room < 2 ? 2 : room, SIZE_MAX);
    size_t end = line.length;
    while (text[line.length] && end > 0 && text[end] != ' ')
        end--;
    while (end > 0 && text[end - 1] == ' ')
        end--;
    if (end > 0 && end < line.length)
        line = take(text, INT32_MAX, end);
    *rest = text + line.length + strspn(text + line.length, " ");
    return line;
}

int sp_columns(const char *printable)
{
    return take(printable, INT32_MAX, SIZE_MAX).columns;
}

const char *sp_clip(sp_arena *arena, const sp_style *style, const char *string, int columns)
{
    const char *text = sp_printable(arena, string);
    if (!text[take(text, columns, SIZE_MAX).length])
        return text;
    const char *ellipsis = columns < 1 ? "" : style->unicode ? "…" : "~";
    return sp_format(arena, "%.*s%s", (int)take(text, columns - 1, SIZE_MAX).length, text,
                     ellipsis);
}

static void paint(sp_text *out, const sp_style *style, sp_tone tone, const char *text,
                  size_t length)
{
    static const char *const escapes[] = {
        [SP_TONE_BOLD] = "\033[1m",  [SP_TONE_DIM] = "\033[2m",    [SP_TONE_GOOD] = "\033[32m",
        [SP_TONE_WARN] = "\033[33m", [SP_TONE_BAD] = "\033[1;31m", [SP_TONE_ACCENT] = "\033[36m",
    };
    bool colored = style->color && tone != SP_TONE_PLAIN && length > 0;
    if (colored)
        sp_text_put(out, escapes[tone]);
    sp_text_add(out, text, length);
    if (colored)
        sp_text_put(out, "\033[0m");
}

void sp_paint(sp_text *out, const sp_style *style, sp_tone tone, const char *printable)
{
    paint(out, style, tone, printable, strlen(printable));
}

SP_PRINTF(2, 0)
static const char *format_printable(sp_arena *arena, const char *format, va_list arguments)
{
    sp_text text = {.arena = arena};
    sp_text_vprintf(&text, format, arguments);
    return sp_printable(arena, sp_text_string(&text));
}

/* Goes on from a line that has `indent` columns already. */
static void wrap(sp_text *out, const sp_style *style, sp_tone tone, int indent, const char *text)
{
    for (;;) {
        span line = take_line(&text, style->width - indent);
        paint(out, style, tone, line.text, line.length);
        sp_text_put(out, "\n");
        if (!*text)
            return;
        sp_text_repeat(out, " ", indent);
    }
}

void sp_paragraph(sp_text *out, const sp_style *style, sp_tone tone, const char *lead,
                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_printable(out->arena, format, arguments);
    va_end(arguments);
    lead = sp_clip(out->arena, style, lead, style->width / 2);
    sp_paint(out, style, tone, lead);
    wrap(out, style, SP_TONE_PLAIN, sp_columns(lead), text);
}

void sp_line(sp_text *out, const sp_style *style, sp_tone tone, int indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_printable(out->arena, format, arguments);
    va_end(arguments);
    sp_text_repeat(out, " ", *text ? indent : 0);
    wrap(out, style, tone, indent, text);
}

static void add_cell(sp_table *table, sp_tone tone, const char *printable)
{
    *SP_PUSH(table->arena, table->cells, table->cell_count) =
        (sp_cell){printable, sp_columns(printable), tone};
}

void sp_table_cell(sp_table *table, sp_tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_cell(table, tone, format_printable(table->arena, format, arguments));
    va_end(arguments);
}

void sp_table_number(sp_table *table, sp_tone tone, int64_t value)
{
    sp_number number = sp_commas(value);
    add_cell(table, tone, sp_substring(table->arena, number.text, strlen(number.text)));
}

void sp_table_blank(sp_table *table)
{
    add_cell(table, SP_TONE_PLAIN, "");
}

/* Columns that are written side by side. One that is not among them has a width of 0. */
typedef struct {
    const sp_table *table;
    int indent;
    int *widths;
    const char **rests; /* of each cell of the row that is being written */
} band;

static void write_row(sp_text *out, const sp_style *style, const band *b, const sp_cell *cells)
{
    int count = b->table->column_count;
    for (int c = 0; c < count; c++)
        b->rests[c] = cells[c].text;
    for (bool more = true; more;) {
        more = false;
        int owed = b->indent; /* spaces, written only if text follows */
        for (int c = 0; c < count; c++) {
            if (!b->widths[c])
                continue;
            span line = take_line(&b->rests[c], b->widths[c]);
            int slack = b->widths[c] - line.columns;
            int before = b->table->columns[c].kind == SP_COLUMN_RIGHT ? slack : 0;
            owed += before;
            if (line.length) {
                sp_text_repeat(out, " ", owed);
                paint(out, style, cells[c].tone, line.text, line.length);
                owed = 0;
            }
            owed += slack - before + GAP;
            more |= *b->rests[c] != '\0';
        }
        sp_text_put(out, "\n");
    }
}

static void write_band(sp_text *out, const sp_style *style, const band *b)
{
    const sp_table *table = b->table;
    sp_cell *headings = SP_NEW(table->arena, sp_cell, table->column_count);
    bool headed = false;
    for (int c = 0; c < table->column_count; c++) {
        headings[c] = (sp_cell){.text = table->columns[c].heading, .tone = SP_TONE_DIM};
        headed |= *headings[c].text != '\0';
    }
    if (headed)
        write_row(out, style, b, headings);
    for (int i = 0; i + table->column_count <= table->cell_count; i += table->column_count)
        write_row(out, style, b, table->cells + i);
}

/* What each column takes when nothing wraps; 0 for a blank one. */
static int *natural_widths(const sp_table *table)
{
    int *widths = SP_NEW(table->arena, int, table->column_count);
    for (int i = 0; i < table->cell_count; i++) {
        int c = i % table->column_count;
        widths[c] = (int)sp_max(widths[c], table->cells[i].width);
    }
    for (int c = 0; c < table->column_count; c++) {
        if (widths[c])
            widths[c] = (int)sp_max(widths[c], sp_columns(table->columns[c].heading));
    }
    return widths;
}

static int least_width(const sp_table *table, const int *natural, int c)
{
    sp_column_kind kind = table->columns[c].kind;
    if (kind == SP_COLUMN_LIST)
        return (int)sp_min(natural[c], MIN_LIST);
    return kind == SP_COLUMN_PROSE ? (int)sp_min(natural[c], MIN_PROSE) : natural[c];
}

/* Chooses the first column and as many as have room from `next` on; gives the next band's first. */
static int fill_band(band *b, const int *natural, int next, int room)
{
    const sp_table *table = b->table;
    int total = -GAP;
    for (int c = 0; c < table->column_count; c++) {
        b->widths[c] = 0;
        total += natural[c] ? least_width(table, natural, c) + GAP : 0;
    }
    b->widths[0] = (int)sp_min(least_width(table, natural, 0), total > room ? room / 2 : room);
    room -= natural[0] ? b->widths[0] : -GAP;
    for (bool alone = true; next < table->column_count; next++) {
        int width = least_width(table, natural, next);
        if (!width)
            continue;
        if (width + GAP > room && !alone)
            break;
        b->widths[next] = (int)sp_min(width, room - GAP);
        room -= b->widths[next] + GAP;
        alone = false;
    }
    for (bool grew = true; grew;) {
        grew = false;
        for (int c = 0; c < table->column_count && room > 0; c++) {
            if (b->widths[c] && b->widths[c] < natural[c]) {
                b->widths[c]++;
                room--;
                grew = true;
            }
        }
    }
    return next;
}

void sp_table_write(sp_text *out, const sp_style *style, const sp_table *table, int indent)
{
    if (table->cell_count == 0)
        return;
    const int *natural = natural_widths(table);
    band b = {table, indent, SP_NEW(table->arena, int, table->column_count),
              SP_NEW(table->arena, const char *, table->column_count)};
    for (int next = 1;;) {
        next = fill_band(&b, natural, next, style->width - indent);
        write_band(out, style, &b);
        if (next >= table->column_count)
            return;
        sp_text_put(out, "\n");
    }
}
