/* Writes JSON as it goes. cJSON's printer is not used: it rounds integers from 1e15 up. */
#ifndef SP_BASE_JSON_WRITER_H
#define SP_BASE_JSON_WRITER_H

#include "base/text.h"

/* Start with {.out = text}. Every `key` is NULL for an item of a list and for the top value.
 * Closing the top value ends the line. */
typedef struct {
    sp_text *out;
    int depth;
    int inline_from; /* the depth at which everything stays on one line; 0 for none */
    bool has_items;
} sp_json_writer;

/* `bracket` is "{" or "[" to open, and "}" or "]" to close; sp_json_open_line() keeps the whole
 * value on one line. */
void sp_json_open(sp_json_writer *json, const char *key, const char *bracket);
void sp_json_open_line(sp_json_writer *json, const char *key, const char *bracket);
void sp_json_close(sp_json_writer *json, const char *bracket);
/* Opens an object whose first member is the format's version. */
void sp_json_open_versioned(sp_json_writer *json, const char *key);

/* A NULL value is written as null; invalid UTF-8 as U+FFFD. */
void sp_json_string(sp_json_writer *json, const char *key, const char *value);
void sp_json_int(sp_json_writer *json, const char *key, int64_t value);
/* null for a negative value. */
void sp_json_int_or_null(sp_json_writer *json, const char *key, int64_t value);
/* With the digits that read back exactly; null unless finite. */
void sp_json_real(sp_json_writer *json, const char *key, double value);
/* A number that is spelt as JSON already. */
void sp_json_digits(sp_json_writer *json, const char *key, const char *digits);
void sp_json_bool(sp_json_writer *json, const char *key, bool value);

#endif
