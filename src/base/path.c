#include "base/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *sp_last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *sp_folder_of(sp_arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return !slash ? "." : slash == path ? "/" : sp_substring(arena, path, (size_t)(slash - path));
}

bool sp_has_ending(const char *path, const char *ending)
{
    size_t length = strlen(path), own = strlen(ending);
    return length >= own && !strcmp(path + length - own, ending);
}

const char *sp_real_path(sp_arena *arena, const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? sp_format(arena, "%s", real) : NULL;
}

const char *sp_absolute_path(sp_arena *arena, const char *folder, const char *path)
{
    if (*path == '/' || (!folder && !(folder = sp_real_path(arena, "."))))
        return path;
    while (!strncmp(path, "./", 2))
        path += 2;
    return sp_format(arena, "%s%s%s", folder, sp_has_ending(folder, "/") ? "" : "/", path);
}

const char *sp_short_path(sp_arena *arena, const char *path)
{
    const char *here = sp_real_path(arena, "."), *real = sp_real_path(arena, path);
    const char *whole = real ? real : path;
    size_t length = here ? strlen(here) : 0;
    return length > 1 && !strncmp(whole, here, length) && whole[length] == '/' ? whole + length + 1
                                                                               : path;
}

bool sp_is_regular_file(const char *path)
{
    struct stat status;
    return !stat(path, &status) && S_ISREG(status.st_mode);
}
