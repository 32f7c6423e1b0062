/* Turns the files and folders of a command line into layout files. */
#ifndef SP_CLI_WALK_H
#define SP_CLI_WALK_H

#include "base/text.h"

typedef struct {
    const char *path;
    const char *error; /* why a folder gave no files, or not all of them; else NULL */
} cli_input;

typedef struct {
    cli_input *items;
    int count;
} cli_inputs;

/* In the order given, each path once. A folder stands for the *.smem.json files below it, in byte
 * order; links to folders are not followed from there. */
cli_inputs cli_find_layouts(sp_arena *arena, sp_strings paths);

#endif
