#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Makes room for `length` more bytes and a NUL. */
static void reserve(sp_text *text, size_t length)
{
    if (length < text->capacity - text->length)
        return;
    size_t capacity = 2 * (text->length + length) + 64;
    char *data = sp_alloc(text->arena, capacity, 1);
    if (text->length)
        memcpy(data, text->data, text->length);
    text->data = data;
    text->capacity = capacity;
}

void sp_text_add(sp_text *text, const char *bytes, size_t length)
{
    reserve(text, length);
    if (length)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void sp_text_put(sp_text *text, const char *string)
{
    sp_text_add(text, string, strlen(string));
}

void sp_text_vprintf(sp_text *text, const char *format, va_list arguments)
{
    reserve(text, strlen(format)); /* mostly enough, so that it is formatted only once */
    va_list first;
    va_copy(first, arguments);
    size_t room = text->capacity - text->length;
    int length = vsnprintf(text->data + text->length, room, format, first);
    va_end(first);
    if (length < 0)
        sp_arena_fail(text->arena);
    if ((size_t)length >= room) {
        reserve(text, (size_t)length);
        vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
    }
    text->length += (size_t)length;
}

void sp_text_printf(sp_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    sp_text_vprintf(text, format, arguments);
    va_end(arguments);
}

void sp_text_repeat(sp_text *text, const char *string, int64_t count)
{
    size_t length = strlen(string);
    for (int64_t i = 0; i < count; i++)
        sp_text_add(text, string, length);
}

const char *sp_text_string(const sp_text *text)
{
    return text->data ? text->data : "";
}

char *sp_format(sp_arena *arena, const char *format, ...)
{
    sp_text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    sp_text_vprintf(&text, format, arguments);
    va_end(arguments);
    return text.data;
}

char *sp_substring(sp_arena *arena, const char *bytes, size_t length)
{
    return memcpy(sp_alloc(arena, length + 1, 1), bytes, length);
}

sp_number sp_commas(int64_t value)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, value);
    sp_number number = {{0}};
    char *out = number.text;
    for (int i = 0; i < length; i++) {
        if (i > (value < 0) && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return number;
}

const char *sp_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

const char *sp_counted(sp_arena *arena, int64_t count, const char *noun)
{
    return sp_format(arena, "%s %s%s", sp_commas(count).text, noun, sp_plural(count));
}

void sp_list_add(sp_text *list, const char *format, ...)
{
    if (list->length)
        sp_text_put(list, ", ");
    va_list arguments;
    va_start(arguments, format);
    sp_text_vprintf(list, format, arguments);
    va_end(arguments);
}

int sp_utf8_decode(const char *bytes, size_t length, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (!length)
        return 0;
    unsigned lead = (unsigned char)bytes[0];
    int size = lead < 0x80 ? 1 : lead < 0xc0 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (!size || lead > 0xf4 || (size_t)size > length)
        return 0;
    uint32_t value = size == 1 ? lead : lead & (0x7fU >> size);
    for (int i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (uint32_t)(bytes[i] & 0x3f);
    }
    if (value < least[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code = value;
    return size;
}

bool sp_is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c ||
           (code >= 0x200b && code <= 0x200f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069) || code == 0xfeff || code == 0xfffe || code == 0xffff;
}

size_t sp_plain_length(const char *text)
{
    const char *at = text;
    while ((unsigned char)(*at - ' ') <= '~' - ' ')
        at++;
    return (size_t)(at - text);
}

const char *sp_printable(sp_arena *arena, const char *string)
{
    sp_text safe = {.arena = arena};
    const char *copied = string, *end = string + strlen(string);
    for (const char *at = string; (at += sp_plain_length(at)) < end;) {
        uint32_t code = (unsigned char)*at;
        int size = sp_utf8_decode(at, (size_t)(end - at), &code);
        const char *next = at + (size ? size : 1);
        if (!size || sp_is_control(code)) {
            sp_text_add(&safe, copied, (size_t)(at - copied));
            sp_text_printf(&safe, size > 1 ? "\\u%04x" : "\\x%02x", (unsigned)code);
            copied = next;
        }
        at = next;
    }
    if (!safe.data)
        return string;
    sp_text_put(&safe, copied);
    return safe.data;
}
