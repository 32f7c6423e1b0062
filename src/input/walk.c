#include "input/walk.h"

#include "base/names.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    sp_arena *arena;
    const char *suffix; /* NULL for every regular file */
    sp_found_files inputs;
    sp_names seen;
    int found; /* repeats too */
} walker;

/* Annotations and SARIF match a path against the repository's, which has no "./". */
static const char *without_dot(const char *path)
{
    while (path[0] == '.' && path[1] == '/' && path[2] != '\0' && path[2] != '/' && path[2] != '-')
        path += 2;
    return path;
}

static void add(walker *walk, const char *path, const char *error, bool in_folder)
{
    walk->found++;
    path = sp_format(walk->arena, "%s", without_dot(path));
    if (sp_names_add(&walk->seen, path, 0) < 0)
        *SP_PUSH(walk->arena, walk->inputs.items, walk->inputs.count) =
            (sp_found_file){path, error, in_folder};
}

static void add_unreadable(walker *walk, const char *path, int error)
{
    char why[128] = "";
    strerror_r(error, why, sizeof why);
    add(walk, path, sp_format(walk->arena, "cannot read '%s': %s", path, why), true);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Gives 0, or the error that stopped it. The folder is closed again before any below is opened. */
static int list_folder(sp_arena *arena, const char *path, sp_strings *paths)
{
    sp_arena *handle = sp_arena_child(arena);
    DIR *folder = opendir(path);
    if (!folder)
        return errno;
    sp_arena_defer(handle, close_folder, folder);
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    for (const struct dirent *entry; errno = 0, (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            *SP_PUSH(arena, paths->items, paths->count) =
                sp_format(arena, "%s%s%s", path, slash, entry->d_name);
    int error = errno;
    sp_arena_free(handle);
    if (paths->count)
        qsort(paths->items, (size_t)paths->count, sizeof *paths->items, compare_paths);
    return error;
}

/* A layout's broken link counts, so that it is reported; a pipe does not, since it would never end.
 * Nor do the companions that macOS (._NAME) and Emacs (.#NAME) leave beside a file. */
static bool is_wanted(const char *path, const char *suffix)
{
    const char *name = strrchr(path, '/') + 1;
    if (name[0] == '.' && (name[1] == '_' || name[1] == '#'))
        return false;
    size_t length = strlen(path);
    if (suffix && (length < strlen(suffix) || strcmp(path + length - strlen(suffix), suffix) != 0))
        return false;
    struct stat status;
    return stat(path, &status) == 0 ? S_ISREG(status.st_mode) : suffix != NULL;
}

static void walk_folder(walker *walk, const char *folder)
{
    sp_arena *scratch = sp_arena_child(walk->arena);
    sp_strings paths = {0};
    int error = list_folder(scratch, folder, &paths);
    if (error)
        add_unreadable(walk, folder, error);
    for (int i = 0; i < paths.count; i++) {
        struct stat status;
        if (lstat(paths.items[i], &status) != 0) {
            if (errno != ENOENT) /* a build running beside us may remove its files */
                add_unreadable(walk, paths.items[i], errno);
        } else if (S_ISDIR(status.st_mode)) {
            walk_folder(walk, paths.items[i]);
        } else if (is_wanted(paths.items[i], walk->suffix)) {
            add(walk, paths.items[i], NULL, true);
        }
    }
    sp_arena_free(scratch);
}

static sp_found_files find(sp_arena *arena, sp_strings paths, const char *suffix)
{
    walker walk = {.arena = arena, .suffix = suffix, .seen.arena = arena};
    for (int i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        struct stat status;
        if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISDIR(status.st_mode)) {
            add(&walk, path, NULL, false);
            continue;
        }
        int before = walk.found;
        walk_folder(&walk, path);
        if (suffix && walk.found == before)
            add(&walk, path, sp_format(arena, "no *%s file below '%s'", suffix, path), false);
    }
    return walk.inputs;
}

sp_found_files sp_find_layouts(sp_arena *arena, sp_strings paths)
{
    return find(arena, paths, ".smem.json");
}

sp_found_files sp_find_files(sp_arena *arena, sp_strings paths)
{
    return find(arena, paths, NULL);
}
