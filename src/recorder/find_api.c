/* Python environments come first, since a library that was installed there on purpose is usually
 * newer than the toolkit's, and reports more. */
#include "recorder/find_api.h"

#include "input/source.h"

#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "libsanitizer-public.so"
#define CHOICE "SMEMPLAN_SANITIZER_API"

typedef struct {
    sp_arena *arena;
    const char *found, *too_old;
} search;

static const char *real_path(sp_arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return path && realpath(path, resolved) ? sp_format(arena, "%s", resolved) : NULL;
}

/* NULL stays NULL. */
static const char *above(sp_arena *arena, const char *path, int levels)
{
    for (; path && levels > 0; levels--) {
        const char *slash = strrchr(path, '/');
        path = slash ? sp_substring(arena, path, (size_t)(slash - path)) : NULL;
    }
    return path;
}

static const char *on_path(sp_arena *arena, const char *program)
{
    for (const char *rest = getenv("PATH"); rest && *rest; rest += *rest == ':') {
        int length = (int)strcspn(rest, ":");
        const char *path = sp_format(arena, "%.*s/%s", length, rest, program);
        if (length && !access(path, X_OK))
            return path;
        rest += length;
    }
    return NULL;
}

/* The library has no version to ask for, and one before 12.9 silently leaves out warp barriers'
 * ends and bulk copies. The header that comes with it tells. */
static bool is_too_old(sp_arena *arena, const char *library)
{
    sp_findings ignored = {.arena = arena, .muted = true};
    for (int levels = 1; levels <= 2; levels++) {
        const char *folder = above(arena, library, levels);
        const char *path =
            sp_format(arena, "%s/include/sanitizer_patching.h", folder ? folder : "");
        const sp_source *header = sp_source_load(arena, &ignored, SP_NOWHERE, path, 1);
        if (header)
            return !strstr(header->text, "SANITIZER_INSTRUCTION_CUDA_BARRIER_ATTEMPT");
    }
    return false;
}

static void consider(search *s, const char *path)
{
    path = real_path(s->arena, path);
    if (path && !s->found)
        *(is_too_old(s->arena, path) ? &s->too_old : &s->found) = path;
}

static void free_matches(void *matches)
{
    globfree(matches);
}

/* `folder` is taken as it is, and may be NULL; `pattern` is a glob. */
static void look_in(search *s, const char *folder, const char *pattern)
{
    if (s->found || !folder)
        return;
    sp_text whole = {.arena = s->arena};
    for (const char *c = folder; *c; c++)
        sp_text_printf(&whole, "%s%c", strchr("*?[\\", *c) ? "\\" : "", *c);
    sp_text_printf(&whole, "/%s/" LIBRARY, pattern);
    glob_t *matches = SP_NEW(s->arena, glob_t, 1);
    sp_arena_defer(s->arena, free_matches, matches);
    if (glob(whole.data, 0, NULL, matches) == GLOB_NOSPACE)
        sp_arena_fail(s->arena);
    for (size_t i = matches->gl_pathc; i > 0; i--) /* the highest version first */
        consider(s, matches->gl_pathv[i - 1]);
}

static void look_in_python(search *s, const char *folder, const char *packages)
{
    look_in(s, folder, sp_format(s->arena, "%s/nvidia/cu*/compute-sanitizer", packages));
    look_in(s, folder, sp_format(s->arena, "%s/nvidia/cu*/lib", packages));
}

static void look_everywhere(search *s)
{
    sp_arena *arena = s->arena;
    const char *self = real_path(arena, "/proc/self/exe"), *home = getenv("HOME");
    look_in_python(s, above(arena, self, 2), "."); /* this is in a Python package */
    look_in_python(s, above(arena, self, 3), ".");
    const char *prefixes[] = {getenv("VIRTUAL_ENV"),
                              getenv("CONDA_PREFIX"),
                              above(arena, self, 2),
                              above(arena, on_path(arena, "python3"), 2),
                              home ? sp_format(arena, "%s/.local", home) : NULL,
                              "/usr/local"};
    for (int i = 0; i < SP_COUNT(prefixes); i++)
        look_in_python(s, prefixes[i], "lib*/python3*/*-packages");
    const char *toolkits[] = {getenv("CUDA_HOME"),
                              above(arena, real_path(arena, on_path(arena, "nvcc")), 2),
                              getenv("CONDA_PREFIX"),
                              "/usr/local/cuda",
                              "/opt/cuda",
                              "/usr/lib/nvidia-cuda-toolkit"};
    for (int i = 0; i < SP_COUNT(toolkits); i++) {
        look_in(s, toolkits[i], "compute-sanitizer");
        look_in(s, toolkits[i], "extras/compute-sanitizer");
    }
}

const char *sp_find_sanitizer_api(sp_arena *arena, sp_findings *findings)
{
    search s = {.arena = arena};
    const char *choice = getenv(CHOICE);
    if (choice && *choice) {
        look_in(&s, choice, ".");
        if (!s.too_old)
            consider(&s, choice);
        if (!s.found && !s.too_old)
            sp_report(findings, SP_ERROR, SP_NOWHERE, CHOICE " is '%s', which does not exist",
                      choice);
    } else {
        look_everywhere(&s);
        if (!s.found && !s.too_old)
            sp_report(findings, SP_ERROR, SP_NOWHERE,
                      "NVIDIA's Compute Sanitizer API (" LIBRARY ") was not found; " SP_INSTALL_API
                      ", or set " CHOICE " to its path");
    }
    if (!s.found && s.too_old)
        sp_report(
            findings, SP_ERROR, SP_NOWHERE,
            "'%s' is older than 12.9, and would miss too much; for a newer one, " SP_INSTALL_API,
            s.too_old);
    return s.found;
}
