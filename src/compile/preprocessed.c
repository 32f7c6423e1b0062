/* The output has the code, the #define lines, and markers that say where the next line is from:
 *
 *     # 12 "/src/k.cu" 2
 *
 * A 3 among the numbers at the end marks a system's header. */
#include "compile/preprocessed.h"

#include "base/names.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    sp_arena *arena;
    const char *folder;
    sp_source_outline out;
    sp_names seen;
    const char *file; /* NULL for what is no file */
    int line;
    bool is_users;
    bool after_type; /* the last word was one that main may follow */
} reader;

static const char *past_spaces(const char *at)
{
    return at + strspn(at, " \t");
}

/* Moves past the word, if it is next. */
static bool take_word(const char **at, const char *word)
{
    size_t length = sp_word_length(*at);
    if (length != strlen(word) || strncmp(*at, word, length) != 0)
        return false;
    *at = past_spaces(*at + length);
    return true;
}

/* `at` is at the line's number. */
static void read_marker(reader *r, const char *at, const char *end)
{
    char *after;
    r->line = (int)(strtol(at, &after, 10) & INT32_MAX) - 1;
    if (strncmp(after, " \"", 2) != 0)
        return;
    sp_text name = {.arena = r->arena};
    for (at = after + 2; at < end && *at != '"'; at++) {
        at += *at == '\\' && at + 1 < end;
        sp_text_add(&name, at, 1);
    }
    const char *given = sp_text_string(&name);
    r->is_users = !memchr(at, '3', (size_t)(end - at)) && strcmp(given, "<built-in>") != 0;
    r->file = *given == '<' ? NULL : sp_absolute_path(r->arena, r->folder, given);
    /* With -g, the working folder has a marker too. */
    if (r->file && !sp_has_ending(given, "/") && sp_names_add(&r->seen, r->file, 0) < 0)
        *SP_PUSH(r->arena, r->out.files.items, r->out.files.count) = r->file;
}

static void add_constant(reader *r, const char *name, const char *value, const char *end)
{
    *SP_PUSH(r->arena, r->out.constants, r->out.constant_count) = (sp_source_constant){
        sp_substring(r->arena, name, sp_word_length(name)),
        sp_substring(r->arena, value, (size_t)(end - value)), r->file, r->line};
}

static void read_directive(reader *r, const char *at, const char *end)
{
    if (*at >= '0' && *at <= '9') {
        read_marker(r, at, end);
    } else if (r->is_users && take_word(&at, "define")) {
        const char *value = at + sp_word_length(at);
        if (*value == ' ')
            add_constant(r, at, value + 1, end);
    }
}

/* "static constexpr unsigned int M = 64, N = 32;" */
static void read_declaration(reader *r, const char *at, const char *end)
{
    bool is_constant = false;
    for (const char *name = NULL; at < end;) {
        size_t length = sp_word_length(at);
        if (take_word(&at, "const") || take_word(&at, "constexpr")) {
            is_constant = true;
        } else if (length || *at == ':') {
            name = at;
            at = past_spaces(at + (length ? length : 1));
        } else if (*at == '=' && is_constant && name) {
            const char *stop = at + strcspn(at, ",;\n");
            if (stop < end)
                add_constant(r, name, past_spaces(at + 1), stop);
            at = *stop == ',' ? past_spaces(stop + 1) : end;
        } else {
            return;
        }
    }
}

static void look_for_main(reader *r, const char *at, const char *end)
{
    while ((at = past_spaces(at)) < end) {
        bool after_type = r->after_type;
        r->after_type = take_word(&at, "int") || take_word(&at, "auto");
        if (r->after_type)
            continue;
        if (take_word(&at, "main")) {
            r->out.has_main |= after_type && *at == '(';
        } else if (*at == '"') {
            for (at++; at < end && *at != '"'; at++)
                at += *at == '\\' && at + 1 < end;
            at += at < end;
        } else {
            at += sp_word_length(at) ? sp_word_length(at) : 1;
        }
    }
}

static void look_for_launch(reader *r, const char *line, const char *end)
{
    for (const char *at = line; r->file && at + 2 < end; at++) {
        if (!strncmp(at, "<<<", 3)) {
            *SP_PUSH(r->arena, r->out.launches, r->out.launch_count) = (sp_source_launch){
                sp_substring(r->arena, line, (size_t)(at - line)), r->file, r->line};
            return;
        }
    }
}

const sp_source_launch *sp_launch_in_source(const sp_source_outline *source, const char *name)
{
    const sp_source_launch *found = NULL;
    for (int i = 0; i < source->launch_count; i++) {
        const char *at = source->launches[i].text;
        bool names_it = false;
        while (*at && !(names_it = take_word(&at, name)))
            at += sp_word_length(at) ? sp_word_length(at) : 1;
        if (names_it && found)
            return NULL;
        found = names_it ? &source->launches[i] : found;
    }
    return found;
}

sp_source_outline sp_outline_source(sp_arena *arena, const char *text, const char *folder)
{
    reader r = {.arena = arena, .folder = folder, .seen.arena = arena};
    if (!folder)
        r.folder = sp_real_path(arena, ".");
    for (const char *at = text; *at; r.line += r.line < INT32_MAX) {
        const char *end = at + strcspn(at, "\n");
        if (*at == '#') {
            read_directive(&r, past_spaces(at + 1), end);
        } else if (r.is_users) {
            read_declaration(&r, at, end);
            look_for_main(&r, at, end);
            look_for_launch(&r, at, end);
        }
        at = end + (*end == '\n');
    }
    return r.out;
}
