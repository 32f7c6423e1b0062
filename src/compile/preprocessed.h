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

/* A line with "<<<". */
typedef struct {
    const char *text; /* up to there */
    const char *file;
    int line;
} sp_source_launch;

/* Nothing is taken from the system's headers but their names. */
typedef struct {
    sp_strings files; /* the source and every header that it includes, from the root */
    bool has_main;
    sp_source_constant *constants;
    sp_source_launch *launches;
    int constant_count, launch_count;
} sp_source_outline;

/* `text` is from -E with -dD, run in `folder` (NULL for the working folder). */
sp_source_outline sp_outline_source(sp_arena *arena, const char *text, const char *folder);
/* The one line that launches a kernel by this name; NULL if there is none, or several. */
const sp_source_launch *sp_launch_in_source(const sp_source_outline *source, const char *name);

#endif
