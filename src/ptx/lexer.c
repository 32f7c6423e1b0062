#include "ptx/lexer.h"

#include "ptx/limits.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

void sp_ptx_fail(sp_ptx_lexer *lexer, sp_ptx_token at, const char *format, ...)
{
    sp_text message = {.arena = lexer->arena};
    va_list arguments;
    va_start(arguments, format);
    sp_text_vprintf(&message, format, arguments);
    va_end(arguments);
    /* A name may be a copy, such as a parameter's, and then the next token is near enough. */
    if ((uintptr_t)at.text < (uintptr_t)lexer->start || (uintptr_t)at.text > (uintptr_t)lexer->end)
        at = lexer->token;
    lexer->error = (sp_ptx_error){at.line, (size_t)(at.text - lexer->start), message.data};
    longjmp(lexer->escape, 1);
}

static _Noreturn void fail_at(sp_ptx_lexer *lexer, const char *at, int line, const char *message)
{
    sp_ptx_fail(lexer, (sp_ptx_token){.text = at, .line = line}, "%s", message);
}

const char *sp_ptx_quote(sp_ptx_lexer *lexer, sp_ptx_token token)
{
    enum { LONGEST = 80 };
    if (token.kind == SP_TOKEN_END)
        return "the end of the file";
    bool cut = token.length > LONGEST;
    const char *text = sp_substring(lexer->arena, token.text, cut ? LONGEST : token.length);
    return sp_format(lexer->arena, "'%s%s'", sp_printable(lexer->arena, text), cut ? "..." : "");
}

void sp_ptx_expected(sp_ptx_lexer *lexer, const char *what)
{
    sp_ptx_fail(lexer, lexer->token, "expected %s, not %s", what,
                sp_ptx_quote(lexer, lexer->token));
}

sp_ptx_token sp_ptx_expect_name(sp_ptx_lexer *lexer, const char *what)
{
    if (memchr(lexer->token.text, '.', lexer->token.length))
        sp_ptx_expected(lexer, what);
    return sp_ptx_expect(lexer, SP_TOKEN_WORD, what);
}

void sp_ptx_check_depth(sp_ptx_lexer *lexer, int depth)
{
    if (depth > SP_PTX_MAX_NESTING)
        sp_ptx_fail(lexer, lexer->token, "this is nested deeper than the limit of %d",
                    SP_PTX_MAX_NESTING);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* 0 past the end. */
static char byte_at(const sp_ptx_lexer *lexer, const char *at, ptrdiff_t ahead)
{
    if (lexer->end - at > ahead)
        return at[ahead];
    return '\0';
}

static bool ends_line(const sp_ptx_lexer *lexer, const char *at)
{
    return *at == '\n' || (*at == '\r' && byte_at(lexer, at, 1) != '\n');
}

static const char *end_of_line(const sp_ptx_lexer *lexer, const char *at)
{
    while (at < lexer->end && *at != '\n' && *at != '\r')
        at++;
    return at;
}

const char *sp_ptx_skip_comment(sp_ptx_lexer *lexer, const char *at, int *line)
{
    char second = byte_at(lexer, at, 1);
    if (second != '*')
        return second == '/' ? end_of_line(lexer, at) : at + 1;
    int first_line = *line;
    for (const char *c = at + 2; c < lexer->end; c++) {
        if (*c == '*' && byte_at(lexer, c, 1) == '/')
            return c + 2;
        *line += ends_line(lexer, c);
    }
    fail_at(lexer, at, first_line, "this comment has no end");
}

const char *sp_ptx_skip_string(sp_ptx_lexer *lexer, const char *at, int line)
{
    for (const char *c = at + 1; c < lexer->end && *c && *c != '\n' && *c != '\r'; c++) {
        if (*c == '"')
            return c + 1;
        c += *c == '\\' && (byte_at(lexer, c, 1) == '"' || byte_at(lexer, c, 1) == '\\');
    }
    fail_at(lexer, at, line, "this string has no closing quote");
}

/* A preprocessor leaves lines such as `# 1 "k.ptx"` and `#line 1`, which mean nothing here. */
static const char *skip_line_marker(sp_ptx_lexer *lexer, const char *at, int line)
{
    const char *word = at + 1;
    while (byte_at(lexer, word, 0) == ' ')
        word++;
    if (!is_digit(byte_at(lexer, word, 0)) &&
        (lexer->end - word < 4 || memcmp(word, "line", 4) != 0))
        fail_at(lexer, at, line, "this line is for the C preprocessor; run cpp on the file first");
    return end_of_line(lexer, at);
}

static const char *skip_space(sp_ptx_lexer *lexer, const char *at, int *line)
{
    while (at < lexer->end) {
        char c = *at, second;
        if (c == ' ' || (c >= '\t' && c <= '\r'))
            *line += ends_line(lexer, at++);
        else if (c == '/' && ((second = byte_at(lexer, at, 1)) == '/' || second == '*'))
            at = sp_ptx_skip_comment(lexer, at, line);
        else if (c == '#')
            at = skip_line_marker(lexer, at, *line);
        else
            break;
    }
    return at;
}

static const char *skip_word(const sp_ptx_lexer *lexer, const char *at, bool with_dots)
{
    for (;;) {
        while (at < lexer->end && sp_ptx_is_name_byte(*at))
            at++;
        char c = byte_at(lexer, at, 0);
        if (c == '.' && with_dots && sp_ptx_is_name_byte(byte_at(lexer, at, 1)))
            at++;
        else if (c == ':' && byte_at(lexer, at, 1) == ':')
            at += 2;
        else
            return at;
    }
}

static const char *skip_number(const sp_ptx_lexer *lexer, const char *at)
{
    bool decimal = true;
    for (; at < lexer->end && (sp_ptx_is_name_byte(*at) || (*at == '.' && decimal)); at++) {
        char next = byte_at(lexer, at, 1);
        if (decimal && (*at | 32) == 'e' && (next == '+' || next == '-'))
            at++;
        else if (*at == '.' && (next | 32) != 'e' && sp_ptx_is_name_byte(next) && !is_digit(next))
            break; /* ".align 4.b8" */
        else if (!is_digit(*at) && *at != '.')
            decimal = false;
    }
    return at;
}

static _Noreturn void fail_on_byte(sp_ptx_lexer *lexer, const char *at, int line)
{
    if (!*at)
        fail_at(lexer, at, line, "a NUL byte cannot stand in PTX, which is ASCII text");
    uint32_t code;
    int length = sp_utf8_decode(at, (size_t)(lexer->end - at), &code);
    sp_ptx_token token = {.line = line, .text = at, .length = length ? (size_t)length : 1};
    if (length > 1)
        sp_ptx_fail(lexer, token, "the character U+%04X cannot stand in PTX, which is ASCII text",
                    (unsigned)code);
    sp_ptx_fail(lexer, token, "%s cannot stand in PTX, which is ASCII text",
                sp_ptx_quote(lexer, token));
}

void sp_ptx_advance(sp_ptx_lexer *lexer)
{
    int line = lexer->token.line, kind;
    const char *at = skip_space(lexer, lexer->token.text + lexer->token.length, &line), *after;
    char c = byte_at(lexer, at, 0), second = byte_at(lexer, at, 1);
    if (at == lexer->end) {
        kind = SP_TOKEN_END;
        after = at;
    } else if (is_digit(c) || (c == '.' && is_digit(second))) {
        kind = SP_TOKEN_NUMBER;
        after = skip_number(lexer, at);
    } else if (sp_ptx_is_name_byte(c) || (c == '%' && sp_ptx_is_name_byte(second))) {
        kind = SP_TOKEN_WORD;
        after = skip_word(lexer, at + 1, true);
    } else if (c == '.' && sp_ptx_is_name_byte(second)) {
        kind = SP_TOKEN_DIRECTIVE;
        after = skip_word(lexer, at + 1, false);
    } else if (c == '"') {
        kind = SP_TOKEN_STRING;
        after = sp_ptx_skip_string(lexer, at, line);
    } else if (c > ' ' && c <= '~') {
        kind = (unsigned char)c;
        after = at + 1;
    } else {
        fail_on_byte(lexer, at, line);
    }
    lexer->token = (sp_ptx_token){kind, line, at, (size_t)(after - at)};
    if (after - at > SP_PTX_MAX_NAME_BYTES)
        sp_ptx_fail(lexer, lexer->token, "this word is longer than the limit of %s bytes",
                    sp_commas(SP_PTX_MAX_NAME_BYTES).text);
}

size_t sp_ptx_take_bytes(sp_ptx_lexer *lexer, char *bytes, size_t most)
{
    enum { LONGEST = sizeof "255, " };
    const char *at = lexer->token.text;
    size_t count = 0;
    while (count < most && lexer->end - at >= LONGEST && is_digit(*at)) {
        const char *next = at + 1;
        int value = *at - '0';
        while (value && next - at < 3 && is_digit(*next))
            value = value * 10 + *next++ - '0';
        if (*next != ',')
            break;
        bytes[count++] = (char)value;
        at = next + 1 + (next[1] == ' ');
    }
    lexer->token.text = at;
    lexer->token.length = 0;
    sp_ptx_advance(lexer);
    return count;
}

void sp_ptx_skip_text(sp_ptx_lexer *lexer, const char *word)
{
    size_t length = strlen(word);
    int line = lexer->token.line;
    for (const char *at = lexer->token.text; (size_t)(lexer->end - at) >= length; at++) {
        if (*at == *word && memcmp(at, word, length) == 0) {
            lexer->token = (sp_ptx_token){SP_TOKEN_DIRECTIVE, line, at, length};
            sp_ptx_advance(lexer);
            return;
        }
        line += ends_line(lexer, at);
    }
    sp_ptx_fail(lexer, lexer->token, "no %s follows this; is the file cut short?", word);
}

/* Passes over bytes that cannot open or close anything, and counts their lines. May stop early. */
static const char *skip_plain(const char *at, const char *end, int *line)
{
#ifdef __SSE2__
    /* Each byte of `lines` counts the line feeds of its column, so it is added up before 256 rows.
     */
    __m128i lines = _mm_setzero_si128();
    int lines_in_last = 0;
    for (int row = 0; row < 255 && end - at >= 16; row++, at += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)at);
#define IS(c) _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c))
        __m128i feeds = IS('\n');
        int stops = _mm_movemask_epi8(_mm_or_si128(
            _mm_or_si128(_mm_or_si128(IS('{'), IS('}')), _mm_or_si128(IS('/'), IS('"'))),
            IS('\r')));
#undef IS
        if (stops) {
            for (int before = _mm_movemask_epi8(feeds) & (stops - 1) & ~stops; before;
                 before &= before - 1)
                lines_in_last++;
            at += __builtin_ctz((unsigned)stops);
            break;
        }
        lines = _mm_sub_epi8(lines, feeds);
    }
    lines = _mm_sad_epu8(lines, _mm_setzero_si128());
    *line += lines_in_last + _mm_cvtsi128_si32(lines) + _mm_extract_epi16(lines, 4);
#else
    for (; at < end && *at != '{' && *at != '}' && *at != '/' && *at != '"' && *at != '\r'; at++)
        *line += *at == '\n';
#endif
    return at;
}

const char *sp_ptx_skip_braces(sp_ptx_lexer *lexer)
{
    if (lexer->token.kind != '{')
        sp_ptx_expected(lexer, "'{'");
    int line = lexer->token.line, depth = 0;
    for (const char *at = lexer->token.text;
         (at = skip_plain(at, lexer->end, &line)) < lexer->end;) {
        if (*at == '/') {
            at = sp_ptx_skip_comment(lexer, at, &line);
        } else if (*at == '"') {
            at = sp_ptx_skip_string(lexer, at, line);
        } else if (*at == '}' && --depth == 0) {
            lexer->token = (sp_ptx_token){'}', line, at, 1};
            sp_ptx_advance(lexer);
            return at;
        } else {
            depth += *at == '{';
            line += ends_line(lexer, at++);
        }
    }
    sp_ptx_fail(lexer, lexer->token, "this '{' is never closed; is the file cut short?");
}
