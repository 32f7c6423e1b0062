/* Lines, comments and constants of generated code. */
#include "header/writer.h"

#include "base/arith.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum { CODE_WIDTH = 100, COMMENT_WIDTH = 97, MAX_COLUMN = 56, MAX_INDENT = 40 };

SP_PRINTF(3, 0)
static void expand(sp_header_writer *w, sp_text *out, const char *format, va_list arguments)
{
    w->scratch.length = 0;
    sp_text_vprintf(&w->scratch, format, arguments);
    for (const char *at = sp_text_string(&w->scratch); *at;) {
        size_t plain = strcspn(at, "$@");
        sp_text_add(out, at, plain);
        at += plain;
        if (*at)
            sp_text_put(out, *at++ == '$' ? w->prefix : w->upper_prefix);
    }
}

void sp_header_code(sp_header_writer *w, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    expand(w, w->out, format, arguments);
    va_end(arguments);
}

/* The space at which to end a line that has `room` columns, or NULL if there is none. It is the
 * last of those within the fewest brackets, and of these the loosest. */
static const char *best_break(const char *line, size_t room)
{
    static const char after[] = "=:?|&,+"; /* from the loosest */
    const char *best = NULL;
    int depth = 0, best_rank = INT_MAX;
    for (const char *at = line + 1; *at && (!best || (size_t)(at - line) <= room); at++) {
        depth += (at[-1] == '(') - (at[-1] == ')');
        const char *kind = *at == ' ' ? strchr(after, at[-1]) : NULL;
        if (!kind || (*kind == '=' && at[-2] != ' ') ||
            (at - line > 4 && !strncmp(at - 4, "&ok,", 4)))
            continue;
        int rank = depth * SP_COUNT(after) + (int)(kind - after);
        if (rank <= best_rank) {
            best = at;
            best_rank = rank;
        }
    }
    return best;
}

void sp_header_line(sp_header_writer *w, const char *format, ...)
{
    sp_text text = {.arena = w->arena};
    va_list arguments;
    va_start(arguments, format);
    expand(w, &text, format, arguments);
    va_end(arguments);
    const char *line = text.length ? text.data : "", *end = line + text.length, *cut;
    for (int indent = w->indent, depth = 0;; line = cut + 1) {
        size_t room = (size_t)(CODE_WIDTH - indent);
        cut = (size_t)(end - line) > room ? best_break(line, room) : NULL;
        sp_text_printf(w->out, "%*s", indent, "");
        sp_text_add(w->out, line, (size_t)((cut ? cut : end) - line));
        sp_text_put(w->out, "\n");
        if (!cut)
            return;
        for (const char *at = line; at < cut; at++)
            depth += (*at == '(') - (*at == ')');
        indent = (int)sp_min(w->indent + 4 + 4 * (int64_t)depth, MAX_INDENT);
    }
}

void sp_header_open(sp_header_writer *w, const char *head)
{
    sp_header_line(w, "%s%s{", head, *head ? " " : "");
    w->indent += SP_HEADER_INDENT;
}

void sp_header_close(sp_header_writer *w)
{
    w->indent -= SP_HEADER_INDENT;
    sp_header_line(w, "}");
}

void sp_header_function(sp_header_writer *w, const char *head, const char *statement)
{
    size_t start = w->out->length;
    sp_header_code(w, "%*s%s { %s }\n", w->indent, "", head, statement);
    if (w->out->length - start <= CODE_WIDTH + 1)
        return;
    w->out->length = start;
    sp_header_line(w, "%s", head);
    sp_header_open(w, "");
    sp_header_line(w, "%s", statement);
    sp_header_close(w);
}

void sp_header_assign(sp_header_writer *w, const char *variable, const char *value)
{
    sp_header_line(w, "%s = %s;", variable, value);
}

void sp_header_if(sp_header_writer *w, const char *condition, const char *variable,
                  const char *value)
{
    sp_header_line(w, "if (%s)", condition);
    w->indent += SP_HEADER_INDENT;
    sp_header_assign(w, variable, value);
    w->indent -= SP_HEADER_INDENT;
}

/* Whether two characters together would open or close a comment, or start a trigraph. */
static bool needs_space_between(char first, char second)
{
    return (first == '*' && second == '/') || (first == '/' && second == '*') ||
           (first == '?' && second == '?');
}

const char *sp_header_harmless(sp_arena *arena, const char *text)
{
    char *flat = sp_substring(arena, text, strlen(text));
    for (char *at = flat; (at = strpbrk(at, "\t\r\n"));)
        *at = ' ';
    sp_text safe = {.arena = arena};
    for (const char *at = sp_printable(arena, flat); *at; at++) {
        sp_text_add(&safe, at, 1);
        if (needs_space_between(at[0], at[1]))
            sp_text_put(&safe, " ");
        else if (at[0] == '\\' && (at[1] == ' ' || !at[1]))
            sp_text_put(&safe, "x5c"); /* it could end a line, and join the next to it */
    }
    return sp_text_string(&safe);
}

void sp_header_wrap(sp_header_writer *w, const char *lead, const char *hang, const char *text)
{
    sp_text_put(w->out, lead);
    size_t column = strlen(lead);
    for (bool first = true; *(text += strspn(text, " ")); first = false) {
        size_t length = strcspn(text, " ");
        if (!first && column + 1 + length > COMMENT_WIDTH) {
            sp_text_printf(w->out, "\n%s", hang);
            column = strlen(hang);
        }
        sp_text_put(w->out, " ");
        sp_text_add(w->out, text, length);
        column += 1 + length;
        text += length;
    }
}

void sp_header_comment(sp_header_writer *w, const char *format, ...)
{
    sp_text text = {.arena = w->arena};
    va_list arguments;
    va_start(arguments, format);
    sp_text_vprintf(&text, format, arguments);
    va_end(arguments);
    sp_header_wrap(w, sp_format(w->arena, "%*s/*", w->indent, ""),
                   sp_format(w->arena, "%*s *", w->indent, ""),
                   sp_header_harmless(w->arena, sp_text_string(&text)));
    sp_text_put(w->out, " */\n");
}

void sp_header_static_assert(sp_header_writer *w, const char *condition, const char *message)
{
    sp_header_line(w, "static_assert(%s,", condition);
    sp_text_printf(w->out, "%*s\"", w->indent + (int)strlen("static_assert("), "");
    for (const char *at = sp_header_harmless(w->arena, message); *at; at++)
        sp_text_printf(w->out, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
    sp_text_put(w->out, "\");\n");
}

const char *sp_header_upper(sp_arena *arena, const char *name)
{
    char *upper = sp_substring(arena, name, strlen(name));
    for (char *at = upper; *at; at++)
        if (*at >= 'a' && *at <= 'z')
            *at = (char)(*at - 'a' + 'A');
    return upper;
}

const char *sp_header_literal(sp_arena *arena, int64_t value)
{
    if (value == INT64_MIN)
        return "(-9223372036854775807LL - 1)";
    const char *suffix = value > INT32_MAX || value < -INT32_MAX ? "LL" : "";
    return sp_format(arena, value < 0 ? "(%" PRId64 "%s)" : "%" PRId64 "%s", value, suffix);
}

int sp_header_widen(int width, const char *cell)
{
    size_t length = strlen(cell);
    return length > (size_t)width && length <= MAX_COLUMN ? (int)length : width;
}
