#include "findings/findings.h"

#include <string.h>

/* How much of a long line is shown on each side of the caret, and of a long message at each end. */
enum { CONTEXT = 60, MESSAGE_END = 1000 };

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

void sp_report(sp_findings *findings, sp_severity severity, sp_loc loc, const char *format, ...)
{
    findings->errors += severity == SP_ERROR;
    if (findings->muted)
        return;
    if (findings->count == SP_MAX_REPORTED) {
        findings->truncated = true;
        return;
    }
    sp_text text = {.arena = findings->arena};
    va_list arguments;
    va_start(arguments, format);
    sp_text_vprintf(&text, format, arguments);
    va_end(arguments);
    const char *message = shortened(&text);
    for (int i = 0; i < findings->count; i++) {
        const sp_finding *old = &findings->items[i];
        if (same_place(old->loc, loc) && !strcmp(old->message, message))
            return;
    }
    *SP_PUSH(findings->arena, findings->items, findings->count) =
        (sp_finding){.code = SP_BAD_INPUT, .severity = severity, .loc = loc, .message = message};
}

bool sp_findings_full(const sp_findings *findings)
{
    return findings->truncated && findings->errors > 0;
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
    while (from < caret && sp_utf8_continues(text[from]))
        from++;
    while (to > caret && sp_utf8_continues(text[to]))
        to--;
    if (from == to)
        return;
    const char *lead = sp_format(out->arena, "%s%s", from > at.line_start ? "..." : "",
                                 excerpt(out->arena, loc.source, from, caret));
    sp_text_printf(out, "%5d | %s%s%s\n      | ", at.line, lead,
                   excerpt(out->arena, loc.source, caret, to), to < at.line_end ? "..." : "");
    for (const char *c = lead; *c; c++)
        sp_text_put(out, sp_utf8_continues(*c) ? "" : " ");
    sp_text_put(out, "^\n");
}

static void write_one(sp_text *out, const sp_finding *finding)
{
    const char *message = sp_printable(out->arena, finding->message);
    if (!finding->loc.source) {
        sp_text_printf(out, "smemplan: %s: %s\n", sp_severity_name(finding->severity), message);
        return;
    }
    sp_position at = sp_locate(finding->loc);
    sp_text_printf(out, "%s:%d:%d: %s: %s\n", sp_printable(out->arena, finding->loc.source->name),
                   at.line, at.column, sp_severity_name(finding->severity), message);
    write_source_line(out, finding->loc, at);
}

void sp_findings_write(sp_text *out, const sp_findings *findings)
{
    for (int i = 0; i < findings->count; i++)
        write_one(out, &findings->items[i]);
    if (findings->truncated)
        sp_text_printf(out, "smemplan: note: stopped after %d messages\n", SP_MAX_REPORTED);
}
