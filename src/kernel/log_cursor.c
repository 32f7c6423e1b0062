#include "kernel/log_cursor.h"

#include "base/arith.h"

#include <string.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *past_colour(const char *at)
{
    while (at[0] == '\x1b' && at[1] == '[') {
        const char *end = at + 2 + strspn(at + 2, "0123456789;");
        if (*end != 'm' && *end != 'K')
            break;
        at = end + 1;
    }
    return at;
}

static const char *past_prefix(const sp_log_cursor *cursor, const char *line)
{
    for (size_t i = 0; i < cursor->prefix_length; i++) {
        if (line[i] != cursor->prefix[i] && !(is_digit(line[i]) && is_digit(cursor->prefix[i])))
            return line;
    }
    return line + cursor->prefix_length;
}

/* Steps over what may stand inside a word: colour codes, and one line break. */
static const char *past_wrap(const sp_log_cursor *cursor, const char *at)
{
    at = past_colour(at);
    size_t line_break = at[0] == '\r' && at[1] == '\n' ? 2 : *at == '\r' || *at == '\n';
    return line_break ? past_colour(past_prefix(cursor, at + line_break)) : at;
}

void sp_log_skip_blanks(sp_log_cursor *cursor)
{
    for (const char *before = NULL; before != cursor->at;) {
        before = cursor->at;
        cursor->at = past_wrap(cursor, cursor->at + strspn(cursor->at, " \t"));
        if (!strncmp(cursor->at, "\xc2\xa0", 2)) /* a web page's no-break space */
            cursor->at += 2;
    }
}

bool sp_log_accept(sp_log_cursor *cursor, const char *phrase)
{
    sp_log_cursor trial = *cursor;
    for (; *phrase; phrase++) {
        if (*phrase == ' ')
            continue;
        if (*trial.at != *phrase)
            sp_log_skip_blanks(&trial);
        if (*trial.at++ != *phrase)
            return false;
    }
    *cursor = trial;
    return true;
}

static int digit_value(char c, int base)
{
    if (is_digit(c))
        return c - '0';
    return base == 16 && c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

bool sp_log_number(sp_log_cursor *cursor, int64_t *value)
{
    sp_log_cursor trial = *cursor;
    int base = sp_log_accept(&trial, "0x") ? 16 : 10;
    sp_log_skip_blanks(&trial);
    if (digit_value(*trial.at, base) < 0)
        return false;
    *value = 0;
    for (const char *at = trial.at; digit_value(*at, base) >= 0;
         at = past_wrap(cursor, cursor->at)) {
        *value = sp_min(*value * base + digit_value(*at, base), SP_MAX_BYTES + 1);
        cursor->at = at + 1;
    }
    return true;
}

const char *sp_log_word(sp_log_cursor *cursor, sp_arena *arena, const char *end)
{
    sp_log_skip_blanks(cursor);
    sp_text word = {.arena = arena};
    for (size_t length; (length = strcspn(cursor->at, " \t\r\n\x1b'\":(),"));) {
        sp_text_add(&word, cursor->at, length);
        cursor->at = past_wrap(cursor, cursor->at + length);
    }
    return sp_log_accept(cursor, end) ? word.data : NULL;
}
