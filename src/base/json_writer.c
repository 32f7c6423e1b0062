#include "base/json_writer.h"

#include "base/version.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void write_quoted(sp_text *out, const char *string)
{
    const char *copied = string, *end = string + strlen(string);
    sp_text_put(out, "\"");
    for (const char *at = string; at < end;) {
        uint32_t code = 0xfffd;
        int size = sp_utf8_decode(at, (size_t)(end - at), &code);
        const char *next = at + (size ? size : 1);
        bool quoted = code == '"' || code == '\\';
        if (!size || quoted || sp_is_control(code)) {
            sp_text_add(out, copied, (size_t)(at - copied));
            sp_text_printf(out, quoted ? "\\%c" : "\\u%04x", (unsigned)code);
            copied = next;
        }
        at = next;
    }
    sp_text_put(out, copied);
    sp_text_put(out, "\"");
}

static void new_line(sp_json_writer *json)
{
    sp_text_put(json->out, "\n");
    sp_text_repeat(json->out, "  ", json->depth);
}

static void start_item(sp_json_writer *json, const char *key)
{
    if (json->has_items)
        sp_text_put(json->out, json->inline_from ? ", " : ",");
    if (json->depth && !json->inline_from)
        new_line(json);
    if (key) {
        write_quoted(json->out, key);
        sp_text_put(json->out, ": ");
    }
    json->has_items = true;
}

void sp_json_open(sp_json_writer *json, const char *key, const char *bracket)
{
    start_item(json, key);
    sp_text_put(json->out, bracket);
    json->depth++;
    json->has_items = false;
}

void sp_json_open_versioned(sp_json_writer *json, const char *key)
{
    sp_json_open(json, key, "{");
    sp_json_int(json, "version", SP_FORMAT_VERSION);
}

void sp_json_open_line(sp_json_writer *json, const char *key, const char *bracket)
{
    sp_json_open(json, key, bracket);
    if (!json->inline_from)
        json->inline_from = json->depth;
}

void sp_json_close(sp_json_writer *json, const char *bracket)
{
    json->depth--;
    if (json->has_items && !json->inline_from)
        new_line(json);
    if (json->inline_from > json->depth)
        json->inline_from = 0;
    sp_text_put(json->out, bracket);
    json->has_items = json->depth > 0;
    if (!json->depth)
        sp_text_put(json->out, "\n");
}

static void write_word(sp_json_writer *json, const char *key, const char *word)
{
    start_item(json, key);
    sp_text_put(json->out, word);
}

void sp_json_string(sp_json_writer *json, const char *key, const char *value)
{
    write_word(json, key, value ? "" : "null");
    if (value)
        write_quoted(json->out, value);
}

void sp_json_int(sp_json_writer *json, const char *key, int64_t value)
{
    start_item(json, key);
    sp_text_printf(json->out, "%" PRId64, value);
}

void sp_json_int_or_null(sp_json_writer *json, const char *key, int64_t value)
{
    if (value < 0)
        write_word(json, key, "null");
    else
        sp_json_int(json, key, value);
}

void sp_json_digits(sp_json_writer *json, const char *key, const char *digits)
{
    write_word(json, key, digits);
}

void sp_json_real(sp_json_writer *json, const char *key, double value)
{
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtod(digits, NULL) == value)
            break;
    }
    write_word(json, key, isfinite(value) ? digits : "null");
}

void sp_json_bool(sp_json_writer *json, const char *key, bool value)
{
    write_word(json, key, value ? "true" : "false");
}
