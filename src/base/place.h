/* Input texts, and places in them. */
#ifndef SP_BASE_PLACE_H
#define SP_BASE_PLACE_H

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

#endif
