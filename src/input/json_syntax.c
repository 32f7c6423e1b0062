#include "input/json_syntax.h"

#include "base/names.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 64 };

typedef struct {
    sp_findings *findings;
    const sp_source *source;
    const char *at;
    const char *open; /* the innermost bracket that is not closed yet */
    int depth;
} scanner;

#define FAIL(s, at, ...)                                                                           \
    sp_error((s)->findings, ((sp_loc){(s)->source, (size_t)((at) - (s)->source->text)}),           \
             __VA_ARGS__)

static char peek(scanner *s)
{
    while (*s->at == ' ' || *s->at == '\n' || *s->at == '\t' || *s->at == '\r')
        s->at++;
    return *s->at;
}

static bool starts(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

/* Mistakes that are the same wherever they stand; NULL if this is none of them. */
static const char *familiar_mistake(const char *at)
{
    static const struct {
        const char *start, *cause;
    } mistakes[] = {
        {"//", "JSON has no comments; use a \"description\" key"},
        {"/*", "JSON has no comments; use a \"description\" key"},
        {"#", "JSON has no comments; use a \"description\" key"},
        {"```", "this is a Markdown code fence; the file must hold only the JSON inside it"},
        {"~~~", "this is a Markdown code fence; the file must hold only the JSON inside it"},
        {"'", "JSON needs double quotes, not single quotes"},
        {"\xe2\x80\x9c", "JSON needs straight double quotes, not curly quotes"},
        {"\xe2\x80\x9d", "JSON needs straight double quotes, not curly quotes"},
        {"\xe2\x80\x98", "JSON needs straight double quotes, not curly quotes"},
        {"\xc2\xa0", "this is a no-break space (U+00A0); JSON needs ordinary spaces"},
        {"\xef\xbb\xbf", "this is a stray byte-order mark"},
        {"<<<<<<<", "this is a merge conflict marker"},
        {"True", "JSON writes True as true"},
        {"False", "JSON writes False as false"},
        {"TRUE", "JSON writes TRUE as true"},
        {"FALSE", "JSON writes FALSE as false"},
        {"None", "JSON has no None; leave the key out"},
    };
    for (int i = 0; i < SP_COUNT(mistakes); i++) {
        if (starts(at, mistakes[i].start) && sp_word_length(at) <= strlen(mistakes[i].start))
            return mistakes[i].cause;
    }
    return NULL;
}

static bool expected(scanner *s, const char *what)
{
    if (!peek(s))
        return s->open
                   ? FAIL(s, s->open, "the file ends early: this '%c' is never closed", *s->open)
                   : FAIL(s, s->at, "the file is empty");
    const char *cause = familiar_mistake(s->at);
    if (cause)
        return FAIL(s, s->at, "%s", cause);
    uint32_t code;
    int length = (int)sp_word_length(s->at);
    if (!length)
        length = sp_utf8_decode(s->at, strnlen(s->at, 4), &code);
    return FAIL(s, s->at, "expected %s, not '%.*s'", what, length ? length : 1, s->at);
}

/* The value of the \uXXXX at `at`, or -1. */
static long code_unit(const char *at)
{
    char digits[5] = "";
    if (starts(at, "\\u"))
        memcpy(digits, at + 2, strnlen(at + 2, 4));
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

static bool scan_escape(scanner *s)
{
    if (s->at[1] && strchr("\"\\/bfnrt", s->at[1])) {
        s->at += 2;
        return true;
    }
    long unit = code_unit(s->at);
    if (unit < 0)
        return FAIL(s, s->at, "invalid escape in a string; a backslash is written \\\\");
    if (unit == 0)
        return FAIL(s, s->at, "a string cannot hold the NUL character \\u0000");
    bool pair = unit >> 10 == 0x36 && code_unit(s->at + 6) / 1024 == 0x37;
    if (unit >> 11 == 0x1b && !pair)
        return FAIL(s, s->at, "this escape is half of a surrogate pair");
    s->at += pair ? 12 : 6;
    return true;
}

static bool scan_string(scanner *s)
{
    const char *start = s->at++;
    for (;;) {
        s->at += strcspn(s->at, "\"\\\r\n");
        if (*s->at == '"') {
            s->at++;
            return true;
        }
        if (*s->at != '\\')
            return FAIL(s, start, "this string is not closed with a quote before the end of the %s",
                        *s->at ? "line" : "file");
        if (!scan_escape(s))
            return false;
    }
}

static bool scan_digits(scanner *s)
{
    size_t count = strspn(s->at, "0123456789");
    s->at += count;
    return count > 0;
}

static bool scan_number(scanner *s)
{
    enum { LONGEST_FOR_CJSON = 63 };
    const char *start = s->at, *digits = s->at += *s->at == '-';
    bool ok = scan_digits(s);
    if (ok && *digits == '0' && s->at > digits + 1)
        return FAIL(s, start, "'%.*s' has a leading 0, which JSON does not allow",
                    (int)(s->at - start), start);
    if (ok && *s->at == '.') {
        s->at++;
        ok = scan_digits(s);
    }
    if (ok && (*s->at == 'e' || *s->at == 'E')) {
        s->at += 1 + (s->at[1] == '+' || s->at[1] == '-');
        ok = scan_digits(s);
    }
    if (s->at - start > LONGEST_FOR_CJSON)
        return FAIL(s, start,
                    "this number is too long: it overflows 64 bits or has needless digits");
    const char *end = s->at + sp_word_length(s->at);
    if (!ok || end > s->at)
        return FAIL(s, start, "'%.*s' is not a JSON number; an expression needs double quotes",
                    (int)(end - start), start);
    char next = peek(s);
    if (next && strchr("*+-%<>&|", next) && !familiar_mistake(s->at))
        return FAIL(s, start, "an expression needs double quotes");
    return true;
}

static bool scan_value(scanner *s);

static bool scan_member(scanner *s)
{
    if (peek(s) != '"')
        return expected(s, "a key in double quotes");
    if (!scan_string(s))
        return false;
    if (peek(s) != ':')
        return expected(s, "':' after the key");
    s->at++;
    return scan_value(s);
}

static bool scan_items(scanner *s, char closer, bool (*scan_item)(scanner *))
{
    const char *outer = s->open;
    s->open = s->at++;
    if (++s->depth > MAX_DEPTH)
        return FAIL(s, s->open, "the JSON has more than the limit of %d levels of nesting",
                    MAX_DEPTH);
    for (bool more = peek(s) != closer; more;) {
        if (!scan_item(s))
            return false;
        more = peek(s) == ',';
        const char *comma = s->at;
        s->at += more;
        if (more && peek(s) == closer)
            return FAIL(s, comma, "JSON does not allow a trailing comma before '%c'", closer);
    }
    if (peek(s) != closer)
        return expected(s, closer == ']' ? "a comma or ']'" : "a comma or '}'");
    s->at++;
    s->depth--;
    s->open = outer;
    return true;
}

static bool scan_value(scanner *s)
{
    char first = peek(s);
    if (first == '{' || first == '[')
        return first == '{' ? scan_items(s, '}', scan_member) : scan_items(s, ']', scan_value);
    if (first == '"')
        return scan_string(s);
    if (first == '-' || (first >= '0' && first <= '9'))
        return scan_number(s);
    size_t length = sp_word_length(s->at);
    if (length == 4 ? starts(s->at, "true") || starts(s->at, "null")
                    : length == 5 && starts(s->at, "false")) {
        s->at += length;
        return true;
    }
    return expected(s, !s->open ? "a JSON object"
                       : length ? "a value (text needs double quotes)"
                                : "a value");
}

bool sp_check_json_syntax(sp_findings *findings, const sp_source *source)
{
    scanner s = {findings, source, source->text, NULL, 0};
    return scan_value(&s) && (!peek(&s) || expected(&s, "nothing after the end of the JSON"));
}
