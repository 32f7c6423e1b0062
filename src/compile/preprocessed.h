/* What the preprocessor's output shows of a source file. */
#ifndef SP_COMPILE_PREPROCESSED_H
#define SP_COMPILE_PREPROCESSED_H

#include "base/text.h"

/* A macro with no parameters, or a const or constexpr variable that starts its line. */
typedef struct {
    const char *name, *value; /* as written */
    const char *file;         /* NULL for a flag -D */
    int line;
} sp_source_constant;

/* Nothing is taken from the system's headers but their names. */
typedef struct {
    sp_strings files; /* the source and every header that it includes, from the root */
    bool has_main;
    sp_source_constant *constants;
    int constant_count;
} sp_source_outline;

/* `text` is from -E with -dD, run in `folder` (NULL for the working folder). */
sp_source_outline sp_outline_source(sp_arena *arena, const char *text, const char *folder);

#endif
