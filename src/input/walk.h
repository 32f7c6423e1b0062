/* Turns the files and folders of a command line into files. */
#ifndef SP_INPUT_WALK_H
#define SP_INPUT_WALK_H

#include "base/text.h"

typedef struct {
    const char *path;
    const char *error; /* why a folder gave no files, or not all of them; else NULL */
    bool in_folder;    /* it was not named itself */
} sp_found_file;

typedef struct {
    sp_found_file *items;
    int count;
} sp_found_files;

/* In the order given, each path once. A folder stands for the *.smem.json files below it, in byte
 * order; links to folders are not followed from there. */
sp_found_files sp_find_layouts(sp_arena *arena, sp_strings paths);
/* The same, with a folder standing for all regular files below it. */
sp_found_files sp_find_files(sp_arena *arena, sp_strings paths);

#endif
