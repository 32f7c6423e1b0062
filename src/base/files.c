#include "base/files.h"

#include <string.h>
#include <unistd.h>

void sp_close_descriptor(void *descriptor)
{
    if (*(int *)descriptor >= 0)
        close(*(int *)descriptor);
}

static void close_stream(void *file)
{
    fclose(file);
}

FILE *sp_open_input(sp_arena *arena, const char *path)
{
    if (!strcmp(path, "-"))
        return stdin;
    FILE *file = fopen(path, "rb");
    if (file)
        sp_arena_defer(arena, close_stream, file);
    return file;
}

const char *sp_input_name(const char *path)
{
    return strcmp(path, "-") != 0 ? path : "<stdin>";
}
