/* The lines of the source files that a recording or a PTX module names. */
#ifndef SP_INPUT_SOURCE_LINES_H
#define SP_INPUT_SOURCE_LINES_H

#include "findings/findings.h"

/* Start with {.arena = arena}. Each file is read once. */
typedef struct {
    sp_arena *arena;
    const sp_source *supplied; /* texts that stand for the files of their names */
    int supplied_count;
    sp_strings read; /* the paths that were read from disk */

    sp_names by_path;
    struct sp_source_file *files;
    int count;
} sp_source_lines;

/* A line, from 1, without its end. NULL if there is no such line or file, as on another machine. */
const char *sp_line_of_source(sp_source_lines *lines, const char *path, int line);
/* The names in a line's comment "smemplan: allow NAME, NAME". Any words may follow those. */
sp_strings sp_names_allowed_by(sp_arena *arena, const char *line);

#endif
