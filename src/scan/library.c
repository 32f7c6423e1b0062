#include "scan/library.h"

#include <string.h>

enum { MOST_PARTS = 6, HASH_DIGITS = 8 };

static const char digits[] = "0123456789";

/* Where the last `parts` of a name start. The folders in an archive count as those around it. */
static const char *start_of_tail(const char *name, int parts)
{
    bool is_member = *name && name[strlen(name) - 1] == ')';
    for (const char *at = name + strlen(name); at > name; at--)
        if ((at[-1] == '/' || (is_member && at[-1] == '(')) && --parts == 0)
            return at;
    return name;
}

/* "p/_C.so" for two parts of "dist/p.whl(p/_C.so)". */
static char *tail_of(sp_arena *arena, const char *name, int parts)
{
    const char *start = start_of_tail(name, parts);
    size_t length = strlen(start);
    int open = 0;
    for (const char *at = start; *at; at++)
        open += (*at == '(') - (*at == ')');
    for (; open < 0 && length && start[length - 1] == ')'; open++)
        length--;
    return sp_substring(arena, start, length);
}

static void label(sp_arena *arena, sp_arena *scratch, sp_scanned_library *libraries, int count)
{
    for (int parts = 1; parts <= MOST_PARTS; parts++) {
        sp_names seen = {.arena = scratch};
        bool *is_shared = SP_NEW(scratch, bool, count);
        for (int i = 0; i < count; i++) {
            int same = libraries[i].label
                           ? -1
                           : sp_names_add(&seen, tail_of(scratch, libraries[i].name, parts), i);
            if (same >= 0)
                is_shared[i] = is_shared[same] = true;
        }
        for (int i = 0; i < count; i++)
            if (!libraries[i].label && !is_shared[i])
                libraries[i].label = tail_of(arena, libraries[i].name, parts);
        sp_arena_reset(scratch);
    }
    for (int i = 0; i < count; i++)
        if (!libraries[i].label)
            libraries[i].label = libraries[i].name;
}

/* The digits of "cuda128", "cuda_12.8" or "_cu12" in a file's own name; else NULL. */
static const char *find_cuda_version(const char *name)
{
    const char *start = start_of_tail(name, 1);
    for (const char *at = start; (at = strstr(at, "cu")); at++) {
        bool is_long = !strncmp(at, "cuda", 4), starts_word = at == start || strchr("_-.+", at[-1]);
        const char *number = is_long ? at + 4 + (at[4] == '_' || at[4] == '-') : at + 2;
        if ((is_long || starts_word) && *number == '1' && strspn(number, digits) >= 2)
            return number;
    }
    return NULL;
}

bool sp_names_cuda_version(const sp_scanned_library *library)
{
    return find_cuda_version(library->name) != NULL;
}

static void group_versions(sp_arena *scratch, sp_scanned_library *libraries, int count)
{
    sp_names seen = {.arena = scratch};
    for (int i = 0; i < count; i++) {
        const char *name = libraries[i].name, *version = find_cuda_version(name);
        libraries[i].first_version = i;
        if (!version)
            continue;
        const char *end = version + strspn(version, digits);
        if ((*end == '.' || *end == '_') && strspn(end + 1, digits) == 1)
            end += 2;
        int first =
            sp_names_add(&seen, sp_format(scratch, "%.*s*%s", (int)(version - name), name, end), i);
        if (first < 0)
            continue;
        libraries[i].first_version = first;
        libraries[i].has_other_versions = libraries[first].has_other_versions = true;
    }
}

void sp_name_libraries(sp_arena *arena, sp_scanned_library *libraries, int count)
{
    sp_arena *scratch = sp_arena_child(arena);
    label(arena, scratch, libraries, count);
    group_versions(scratch, libraries, count);
    sp_arena_free(scratch);
}

/* With no parts, the file's name without what changes from release to release: "libops" of
 * "libops-8e20a9c9.so.4.9", where the hash is auditwheel's. */
static const char *key_of(sp_arena *arena, const sp_scanned_library *library, int parts)
{
    char *key = tail_of(arena, library->name, parts ? parts : 1);
    if (parts || sp_names_cuda_version(library))
        return key;
    key[strcspn(key, ".")] = '\0';
    char *dash = strrchr(key, '-');
    if (dash && strlen(dash + 1) == HASH_DIGITS && !dash[1 + strspn(dash + 1, "0123456789abcdef")])
        *dash = '\0';
    return key;
}

int *sp_pair_libraries(sp_arena *arena, const sp_scanned_library *before, int before_count,
                       const sp_scanned_library *after, int after_count)
{
    int *partners = SP_NEW(arena, int, before_count);
    if (before_count == 1 && after_count == 1)
        return partners;
    for (int i = 0; i < before_count; i++)
        partners[i] = -1;
    bool *is_taken = SP_NEW(arena, bool, after_count);
    sp_arena *scratch = sp_arena_child(arena);
    for (int parts = MOST_PARTS; parts >= 0; parts--) {
        sp_names unpaired = {.arena = scratch};
        for (int i = 0; i < after_count; i++)
            if (!is_taken[i])
                sp_names_add(&unpaired, key_of(scratch, &after[i], parts), i);
        for (int i = 0; i < before_count; i++) {
            int same =
                partners[i] < 0 ? sp_names_find(&unpaired, key_of(scratch, &before[i], parts)) : -1;
            if (same >= 0 && !is_taken[same]) {
                partners[i] = same;
                is_taken[same] = true;
            }
        }
        sp_arena_reset(scratch);
    }
    sp_arena_free(scratch);
    return partners;
}
