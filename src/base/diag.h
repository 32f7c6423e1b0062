/* Input texts, places in them, and the list of what is wrong with them. */
#ifndef SP_BASE_DIAG_H
#define SP_BASE_DIAG_H

#include "base/text.h"

/* A file's contents, or a flag's value. `text` is NUL-terminated and has no byte-order mark. */
typedef struct {
    const char *name; /* the path as given, "<stdin>", or a flag such as "-D N" */
    const char *text;
    size_t length;
} sp_source;

/* A byte of a source; a NULL source means no place. */
typedef struct {
    const sp_source *source;
    size_t offset;
} sp_loc;
#define SP_NOWHERE ((sp_loc){NULL, 0})

/* The start of a flag's value, as a source of its own. Both strings are copied. */
sp_loc sp_flag_loc(sp_arena *arena, const char *flag, const char *value);

typedef struct {
    int line, column;            /* from 1; columns count characters */
    size_t line_start, line_end; /* bytes, without the line break */
} sp_position;

/* Scans the source from its start, so call it only for what is shown. */
sp_position sp_locate(sp_loc loc);
/* The same for many places of one source, in a single scan. */
sp_position *sp_locate_all(sp_arena *arena, const sp_source *source, const size_t *offsets,
                           int count);

typedef enum { SP_ERROR, SP_WARNING, SP_NOTE } sp_severity;

typedef struct {
    sp_severity severity;
    sp_loc loc;
    const char *message; /* may hold users' text, unescaped */
} sp_diag;

enum { SP_MAX_DIAGS = 50 };

/* Start with {.arena = arena}. Repeats are dropped, and so is everything past SP_MAX_DIAGS, but
 * `errors` counts every call: compare it before and after a step to learn whether that failed. */
typedef struct {
    sp_arena *arena;
    sp_diag *items;
    int count;
    int64_t errors;
    bool truncated;
    bool muted; /* only count: for trials whose failure is not news */
} sp_diags;

SP_PRINTF(4, 5)
void sp_report(sp_diags *diags, sp_severity severity, sp_loc loc, const char *format, ...);
/* Reports an error and is false, for `return sp_error(...)`. */
#define sp_error(diags, ...) (sp_report(diags, SP_ERROR, __VA_ARGS__), false)
/* True once more errors would be dropped, so that a reader can stop early. */
bool sp_diags_full(const sp_diags *diags);

/* "file:line:column: error: message", the source line and a caret, safe for a terminal. What has
 * no place is put under the program's name. */
void sp_diags_write(sp_text *out, const sp_diags *diags);

#endif
