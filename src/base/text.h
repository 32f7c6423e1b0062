/* A growing text buffer, and strings made in an arena. */
#ifndef SP_BASE_TEXT_H
#define SP_BASE_TEXT_H

#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>

#define SP_PRINTF(string, first) __attribute__((format(printf, string, first)))

/* Start with {.arena = arena}. `data` is NUL-terminated, or NULL until something is written. */
typedef struct {
    sp_arena *arena;
    char *data;
    size_t length, capacity;
} sp_text;

void sp_text_add(sp_text *text, const char *bytes, size_t length);
void sp_text_put(sp_text *text, const char *string);
SP_PRINTF(2, 3) void sp_text_printf(sp_text *text, const char *format, ...);
SP_PRINTF(2, 0) void sp_text_vprintf(sp_text *text, const char *format, va_list arguments);
/* Nothing for a count below 1. */
void sp_text_repeat(sp_text *text, const char *string, int64_t count);
/* Never NULL. */
const char *sp_text_string(const sp_text *text);

SP_PRINTF(2, 3) char *sp_format(sp_arena *arena, const char *format, ...);
char *sp_substring(sp_arena *arena, const char *bytes, size_t length);

/* A number with thousands separators: printf("%s", sp_commas(n).text). */
typedef struct {
    char text[28];
} sp_number;
sp_number sp_commas(int64_t value);
/* "s" unless the count is 1. */
const char *sp_plural(int64_t count);
/* "1 byte", "1,024 bytes". */
const char *sp_counted(sp_arena *arena, int64_t count, const char *noun);
/* Adds an item to a list that commas separate. */
SP_PRINTF(2, 3) void sp_list_add(sp_text *list, const char *format, ...);

/* The length of the UTF-8 character at `bytes`, with its value in *code; 0 if it is not valid. */
int sp_utf8_decode(const char *bytes, size_t length, uint32_t *code);
/* Whether a byte is any but the first of a UTF-8 character. */
static inline bool sp_utf8_continues(char byte)
{
    return (byte & 0xc0) == 0x80;
}
/* Whether a character steers a terminal or the flow of text instead of showing. */
bool sp_is_control(uint32_t code);
/* How many printable ASCII characters the text starts with. Each is a byte and a column. */
size_t sp_plain_length(const char *text);
/* Users' text made safe to show on one line: control characters, line and direction marks and
 * invalid UTF-8 become visible escapes such as \x1b. A format's own escaping comes on top. */
const char *sp_printable(sp_arena *arena, const char *string);

/* A list of strings, grown with SP_PUSH. */
typedef struct {
    const char **items;
    int count;
} sp_strings;

#endif
