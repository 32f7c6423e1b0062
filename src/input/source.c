#include "input/source.h"

#include "base/files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static size_t bytes_of(int mib)
{
    return (size_t)mib << 20;
}

/* Takes over `text`, which has a NUL after its `length` bytes. */
static const sp_source *adopt(sp_arena *arena, sp_findings *findings, const char *name,
                              const char *text, size_t length, int max_mib)
{
    sp_source *source = SP_NEW(arena, sp_source, 1);
    *source = (sp_source){sp_substring(arena, name, strlen(name)), "", 0};
    sp_loc start = {source, 0};
    if (length > bytes_of(max_mib)) {
        sp_report(findings, SP_ERROR, start, "the file is larger than the limit of %d MiB",
                  max_mib);
        return NULL;
    }
    size_t nul = strlen(text);
    if (!strncmp(text, "\xff\xfe", 2) || !strncmp(text, "\xfe\xff", 2) ||
        (nul < 2 && length > nul + 2 && !text[nul + 2])) {
        sp_report(findings, SP_ERROR, start, "the file is UTF-16 or UTF-32; save it as UTF-8");
        return NULL;
    }
    size_t mark = strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
    source->text = text + mark;
    source->length = length - mark;
    if (nul < length) {
        sp_report(findings, SP_ERROR, (sp_loc){source, nul - mark},
                  "the file has a NUL byte, so it is not UTF-8 text");
        return NULL;
    }
    return source;
}

const sp_source *sp_source_from(sp_arena *arena, sp_findings *findings, const char *name,
                                const char *bytes, size_t length, int max_mib)
{
    const char *text =
        length && length <= bytes_of(max_mib) ? sp_substring(arena, bytes, length) : "";
    return adopt(arena, findings, name, text, length, max_mib);
}

/* Reads to the end, or to just past `limit`; 0 or an errno. */
static int read_all(FILE *file, size_t limit, sp_text *text)
{
    char chunk[8192];
    size_t got;
    while (text->length <= limit && (got = fread(chunk, 1, sizeof chunk, file)) > 0)
        sp_text_add(text, chunk, got);
    return ferror(file) ? errno : 0;
}

const sp_source *sp_source_load(sp_arena *arena, sp_findings *findings, sp_loc named_at,
                                const char *path, int max_mib)
{
    const char *name = sp_input_name(path);
    sp_arena *scratch = sp_arena_child(arena);
    sp_text text = {.arena = scratch};
    FILE *file = sp_open_input(scratch, path);
    const int failure = file ? read_all(file, bytes_of(max_mib), &text) : errno;
    const sp_source *source = NULL;
    if (failure) {
        char why[128] = "";
        strerror_r(failure, why, sizeof why);
        sp_report(findings, SP_ERROR, named_at, "cannot read '%s': %s", name, why);
    } else {
        source = sp_source_from(arena, findings, name, text.data, text.length, max_mib);
    }
    sp_arena_free(scratch);
    return source;
}
