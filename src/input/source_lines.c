#include "input/source_lines.h"

#include "base/path.h"
#include "input/source.h"

#include <string.h>

typedef struct sp_source_file {
    const char **starts; /* of each line */
    int count;
} source_file;

/* NULL if it cannot be read. */
static const sp_source *load(sp_source_lines *lines, const char *path)
{
    sp_arena *arena = lines->arena;
    const char *whole = sp_absolute_path(arena, NULL, path);
    for (int i = lines->supplied_count - 1; i >= 0; i--) {
        const sp_source *given = &lines->supplied[i];
        if (!strcmp(sp_absolute_path(arena, NULL, given->name), whole))
            return sp_source_from(arena, &(sp_findings){.arena = arena, .muted = true}, path,
                                  given->text, given->length, SP_MAX_FILE_MIB);
    }
    if (!sp_is_regular_file(whole))
        return NULL;
    *SP_PUSH(arena, lines->read.items, lines->read.count) = whole;
    return sp_source_load(arena, &(sp_findings){.arena = arena, .muted = true}, SP_NOWHERE, whole,
                          SP_MAX_FILE_MIB);
}

static const source_file *file_at(sp_source_lines *lines, const char *path)
{
    lines->by_path.arena = lines->arena;
    int index = sp_names_add(&lines->by_path, path, lines->count);
    if (index >= 0)
        return &lines->files[index];
    source_file *file = SP_PUSH(lines->arena, lines->files, lines->count);
    const sp_source *source = load(lines, path);
    for (const char *at = source ? source->text : ""; *at;) {
        *SP_PUSH(lines->arena, file->starts, file->count) = at;
        at += strcspn(at, "\r\n");
        at += at[0] == '\r' && at[1] == '\n' ? 2 : *at != '\0';
    }
    return file;
}

const char *sp_line_of_source(sp_source_lines *lines, const char *path, int line)
{
    const source_file *file = file_at(lines, path);
    if (line < 1 || line > file->count)
        return NULL;
    const char *start = file->starts[line - 1];
    return sp_substring(lines->arena, start, strcspn(start, "\r\n"));
}

/* Where a comment of C or Python starts, outside any string; NULL if none does. */
static const char *comment_of(const char *line)
{
    bool in_string = false;
    for (const char *at = line; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '"' && !(at > line && at[-1] == '\'' && at[1] == '\''))
            in_string = !in_string;
        else if (!in_string && (*at == '#' || (*at == '/' && (at[1] == '/' || at[1] == '*'))))
            return at;
    }
    return NULL;
}

static const char *past_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

static size_t name_length(const char *text)
{
    size_t length = sp_word_length(text);
    while (length && text[length] == '-' && sp_word_length(text + length + 1))
        length += 1 + sp_word_length(text + length + 1);
    return length;
}

sp_strings sp_names_allowed_by(sp_arena *arena, const char *line)
{
    static const char program[] = "smemplan:", verb[] = "allow";
    sp_strings names = {0};
    for (const char *at = comment_of(line); at && (at = strstr(at, program));) {
        at = past_spaces(at + strlen(program));
        if (name_length(at) != strlen(verb) || strncmp(at, verb, strlen(verb)) != 0)
            continue;
        at = past_spaces(at + strlen(verb));
        for (size_t length; (length = name_length(at)); at = past_spaces(at + 1)) {
            *SP_PUSH(arena, names.items, names.count) = sp_substring(arena, at, length);
            if (*(at = past_spaces(at + length)) != ',')
                break;
        }
    }
    return names;
}
