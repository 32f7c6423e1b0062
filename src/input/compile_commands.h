/* compile_commands.json, in which CMake, Meson and Bear say how each source file is compiled. */
#ifndef SP_INPUT_COMPILE_COMMANDS_H
#define SP_INPUT_COMPILE_COMMANDS_H

#include "findings/findings.h"

enum { SP_MAX_COMPILE_COMMANDS_MIB = 256 };

typedef struct {
    const char *folder; /* where it runs, from the root */
    sp_strings words;   /* the compiler and its arguments; at least one */
} sp_compile_command;

/* The first entry for the file `path`. False after an error, which there is if it has none. */
bool sp_find_compile_command(sp_arena *arena, sp_findings *findings, const sp_source *database,
                             const char *path, sp_compile_command *command);

#endif
