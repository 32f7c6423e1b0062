#include "base/diag.h"

#include "base/skyline.h"

#include <string.h>

/* How much of a long line is shown on each side of the caret, and of a long message at each end. */
enum { CONTEXT = 60, MESSAGE_END = 1000 };

sp_loc sp_flag_loc(sp_arena *arena, const char *flag, const char *value)
{
    sp_source source = {sp_format(arena, "%s", flag), sp_format(arena, "%s", value), strlen(value)};
    return (sp_loc){sp_copy(arena, &source, 1, sizeof source), 0};
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t end_of_line(const sp_source *source, size_t start)
{
    return start + strcspn(source->text + start, "\r\n");
}

/* Moves a position from byte `from` on to byte `to`. A line ends in LF, CRLF or a lone CR. */
static void advance(const sp_source *source, sp_position *position, size_t from, size_t to)
{
    const char *text = source->text;
    for (size_t i = from; i < to && i < source->length; i++) {
        if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n')) {
            *position = (sp_position){position->line + 1, 1, i + 1, end_of_line(source, i + 1)};
        } else if (!continues_character(text[i])) {
            position->column++;
        }
    }
}

sp_position sp_locate(sp_loc loc)
{
    sp_position position = {1, 1, 0, end_of_line(loc.source, 0)};
    advance(loc.source, &position, 0, loc.offset);
    return position;
}

sp_position *sp_locate_all(sp_arena *arena, const sp_source *source, const size_t *offsets,
                           int count)
{
    sp_keyed *order = SP_NEW(arena, sp_keyed, count);
    for (int i = 0; i < count; i++)
        order[i] = (sp_keyed){(int64_t)offsets[i], i};
    sp_sort_keyed(order, count);
    sp_position *positions = SP_NEW(arena, sp_position, count);
    sp_position position = sp_locate((sp_loc){source, 0});
    for (int i = 0; i < count; i++) {
        advance(source, &position, i ? (size_t)order[i - 1].key : 0, (size_t)order[i].key);
        positions[order[i].index] = position;
    }
    return positions;
}

/* A message can quote a name that is megabytes long. */
static const char *shortened(const sp_text *message)
{
    if (message->length <= (size_t)2 * MESSAGE_END)
        return message->data;
    return sp_format(message->arena, "%.*s...%s", MESSAGE_END, message->data,
                     message->data + message->length - MESSAGE_END);
}

static bool same_place(sp_loc a, sp_loc b)
{
    if (!a.source || !b.source)
        return a.source == b.source;
    return a.offset == b.offset && !strcmp(a.source->name, b.source->name);
}

void sp_report(sp_diags *diags, sp_severity severity, sp_loc loc, const char *format, ...)
{
    diags->errors += severity == SP_ERROR;
    if (diags->muted)
        return;
    if (diags->count == SP_MAX_DIAGS) {
        diags->truncated = true;
        return;
    }
    sp_text text = {.arena = diags->arena};
    va_list arguments;
    va_start(arguments, format);
    sp_text_vprintf(&text, format, arguments);
    va_end(arguments);
    const char *message = shortened(&text);
    for (int i = 0; i < diags->count; i++) {
        const sp_diag *old = &diags->items[i];
        if (same_place(old->loc, loc) && !strcmp(old->message, message))
            return;
    }
    *SP_PUSH(diags->arena, diags->items, diags->count) = (sp_diag){severity, loc, message};
}

bool sp_diags_full(const sp_diags *diags)
{
    return diags->truncated && diags->errors > 0;
}

static const char *excerpt(sp_arena *arena, const sp_source *source, size_t from, size_t to)
{
    char *text = sp_substring(arena, source->text + from, to - from);
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return sp_printable(arena, text);
}

static void write_source_line(sp_text *out, sp_loc loc, sp_position at)
{
    const char *text = loc.source->text;
    size_t caret = loc.offset < at.line_end ? loc.offset : at.line_end;
    size_t from = caret - at.line_start > CONTEXT ? caret - CONTEXT : at.line_start;
    size_t to = at.line_end - caret > CONTEXT ? caret + CONTEXT : at.line_end;
    while (from < caret && continues_character(text[from]))
        from++;
    while (to > caret && continues_character(text[to]))
        to--;
    if (from == to)
        return;
    const char *lead = sp_format(out->arena, "%s%s", from > at.line_start ? "..." : "",
                                 excerpt(out->arena, loc.source, from, caret));
    sp_text_printf(out, "%5d | %s%s%s\n      | ", at.line, lead,
                   excerpt(out->arena, loc.source, caret, to), to < at.line_end ? "..." : "");
    for (const char *c = lead; *c; c++)
        sp_text_put(out, continues_character(*c) ? "" : " ");
    sp_text_put(out, "^\n");
}

static void write_one(sp_text *out, const sp_diag *diag)
{
    static const char *const severities[] = {"error", "warning", "note"};
    const char *message = sp_printable(out->arena, diag->message);
    if (!diag->loc.source) {
        sp_text_printf(out, "smemplan: %s: %s\n", severities[diag->severity], message);
        return;
    }
    sp_position at = sp_locate(diag->loc);
    sp_text_printf(out, "%s:%d:%d: %s: %s\n", sp_printable(out->arena, diag->loc.source->name),
                   at.line, at.column, severities[diag->severity], message);
    write_source_line(out, diag->loc, at);
}

void sp_diags_write(sp_text *out, const sp_diags *diags)
{
    for (int i = 0; i < diags->count; i++)
        write_one(out, &diags->items[i]);
    if (diags->truncated)
        sp_text_printf(out, "smemplan: note: stopped after %d messages\n", SP_MAX_DIAGS);
}
