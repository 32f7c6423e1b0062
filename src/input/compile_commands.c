#include "input/compile_commands.h"

#include "base/path.h"
#include "input/figures.h"
#include "input/shell_words.h"

#include <string.h>

static bool read_words(const sp_json *json, const cJSON *entry, sp_strings *words)
{
    const cJSON *list = sp_json_member(entry, "arguments"),
                *line = sp_json_member(entry, "command");
    if (list && !cJSON_IsArray(list))
        return sp_json_mismatch(json, list, "'arguments'", "a list");
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        const char *word = sp_json_read_string(json, item, "an argument");
        if (!word)
            return false;
        *SP_PUSH(json->arena, words->items, words->count) = word;
    }
    if (!list && line) {
        const char *text = sp_json_text(json, line);
        if (!text)
            return false;
        if (!sp_split_words(json->arena, text, words))
            return sp_error(json->findings, sp_json_loc(json, line),
                            "a quote in this command is not closed");
    }
    return words->count || sp_error(json->findings, sp_json_loc(json, entry),
                                    "this entry has no 'command' or 'arguments'");
}

/* NULL after an error. */
static const cJSON *find_entry(const sp_json *json, const cJSON *root, const char *path,
                               const char **folder)
{
    sp_arena *arena = json->arena;
    const char *wanted = sp_real_path(arena, path), *namesake = NULL;
    const char *beside = sp_absolute_path(arena, NULL, sp_folder_of(arena, json->source->name));
    for (const cJSON *entry = root->child; entry; entry = entry->next) {
        if (!cJSON_IsObject(entry)) {
            sp_json_mismatch(json, entry, "an entry", "an object");
            return NULL;
        }
        const char *file = sp_json_text(json, sp_json_required(json, entry, "file"));
        const char *directory = sp_json_text(json, sp_json_required(json, entry, "directory"));
        if (!file || !directory)
            return NULL;
        *folder = sp_absolute_path(arena, beside, directory);
        const char *whole = sp_absolute_path(arena, *folder, file);
        const char *real = sp_real_path(arena, whole);
        if (real && wanted && !strcmp(real, wanted))
            return entry;
        if (!strcmp(sp_last_part(file), sp_last_part(path)))
            namesake = whole;
    }
    sp_report(json->findings, SP_ERROR, SP_NOWHERE, "'%s' has no entry for '%s'%s; %s",
              json->source->name, path,
              namesake ? sp_format(arena, ", only for '%s'", namesake) : "",
              "configure the build again, or give --nvcc-flags in place of -p");
    return NULL;
}

bool sp_find_compile_command(sp_arena *arena, sp_findings *findings, const sp_source *database,
                             const char *path, sp_compile_command *command)
{
    sp_json json = {arena, findings, database};
    sp_arena *scratch = sp_arena_child(arena);
    const cJSON *root = sp_json_parse(&json, scratch), *entry = NULL;
    *command = (sp_compile_command){0};
    if (root && !cJSON_IsArray(root))
        sp_json_mismatch(&json, root, "a compilation database", "a list");
    else if (root)
        entry = find_entry(&json, root, path, &command->folder);
    bool found = entry && read_words(&json, entry, &command->words);
    sp_arena_free(scratch);
    return found;
}
