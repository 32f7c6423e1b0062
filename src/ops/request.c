#include "ops/request.h"

#include "layout/layout.h"
#include "ops/numbers.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

sp_request sp_new_request(void)
{
    sp_request request = {0};
    for (int i = 0; i < sp_option_count; i++) {
        if (sp_options[i].kind == SP_NUMBER)
            memcpy((char *)&request + sp_options[i].field, &(int64_t){-1}, sizeof(int64_t));
    }
    return request;
}

const sp_option *sp_find_option(sp_findings *findings, const char *spelling)
{
    bool is_long = !strncmp(spelling, "--", 2);
    for (const sp_option *option = sp_options; option < sp_options + sp_option_count; option++) {
        if (is_long ? option->name && !strcmp(option->name, spelling + 2)
                    : option->letter && !strcmp(spelling, (char[]){'-', option->letter, 0}))
            return option;
    }
    sp_guess guess = {.wrong = spelling};
    const char *longer = NULL;
    for (int i = 0; i < sp_option_count; i++) {
        const char *name = sp_option_spelling(findings->arena, &sp_options[i]);
        if (!strncmp(name, spelling, strlen(spelling)))
            longer = name;
        sp_guess_offer(&guess, name);
    }
    if (longer)
        guess.best = longer;
    sp_report(findings, SP_ERROR, SP_NOWHERE, "unknown option '%s'%s", spelling,
              sp_guess_hint(findings->arena, &guess));
    return NULL;
}

/* Where the dimensions go of an option that may be written 16x16; else NULL. */
static int64_t *dims_of(sp_request *request, const int64_t *field)
{
    return field == &request->threads   ? request->block_dims
           : field == &request->grid    ? request->grid_dims
           : field == &request->cluster ? request->cluster_dims
                                        : NULL;
}

static bool read_number(sp_findings *findings, const sp_option *option, const char *text,
                        int64_t *value, int64_t *dims)
{
    bool is_number = sp_flag_number(findings->arena, text, value);
    if (!is_number && option->field == offsetof(sp_request, launch_count) && strchr(text, '.'))
        return sp_error(findings, SP_NOWHERE,
                        "--launches takes a count here, not '%s'; simulate reads a list of "
                        "launches with --launch-file",
                        text);
    if (!is_number && !(dims && sp_flag_shape(findings->arena, text, dims, value)))
        return sp_error(findings, SP_NOWHERE, "%s takes a whole number%s, not '%s'",
                        sp_option_spelling(findings->arena, option),
                        dims ? " or a shape such as 16x16" : "", text);
    if (is_number && dims)
        memcpy(dims, (int64_t[]){*value, 0, 0}, 3 * sizeof *dims);
    bool low = *value < option->least;
    return (!low && *value <= option->most) ||
           sp_error(findings, SP_NOWHERE, "%s must be at %s %" PRId64 ", not %" PRId64,
                    sp_option_spelling(findings->arena, option), low ? "least" : "most",
                    low ? option->least : option->most, *value);
}

static bool read_format(sp_findings *findings, const sp_command *command, const char *name,
                        sp_output_format *chosen)
{
    for (int format = 0; format < SP_AS_COUNT; format++) {
        *chosen = (sp_output_format)format;
        if (command->formats & 1U << format && !sp_compare_any_case(name, sp_format_names[format]))
            return true;
    }
    return sp_error(findings, SP_NOWHERE, "%s has no format '%s'; it has %s", command->name, name,
                    sp_formats_of(findings->arena, command));
}

static void add_names(sp_findings *findings, sp_strings *list, const char *text)
{
    do {
        text += strspn(text, " ");
        size_t length = strcspn(text, ",");
        *SP_PUSH(findings->arena, list->items, list->count) =
            sp_substring(findings->arena, text, length);
        text += length;
    } while (*text++);
}

bool sp_set_option(sp_request *request, sp_findings *findings, const sp_command *command,
                   const sp_option *option, const char *value)
{
    /* One name may mean something else to each command. */
    for (const sp_option *other = option + 1; option->name && other < sp_options + sp_option_count;
         other++) {
        if (sp_takes(command, other) && other->name && !strcmp(other->name, option->name))
            option = other;
    }
    void *field = (char *)request + option->field;
    sp_strings *list = field;
    if (!sp_takes(command, option))
        return sp_error(findings, SP_NOWHERE, "%s has no option %s; see smemplan %s --help",
                        command->name, sp_option_spelling(findings->arena, option), command->name);
    if (!value != (option->kind == SP_SWITCH))
        return sp_error(findings, SP_NOWHERE, "%s %s", sp_option_spelling(findings->arena, option),
                        value ? "takes no value" : "needs a value");
    switch (option->kind) {
    case SP_NUMBER:
        return read_number(findings, option, value, field, dims_of(request, field));
    case SP_FORMAT:
        return read_format(findings, command, value, field);
    case SP_SWITCH:
        *(bool *)field = true;
        break;
    case SP_STRING:
        *(const char **)field = value;
        break;
    case SP_STRINGS:
        *SP_PUSH(findings->arena, list->items, list->count) = value;
        break;
    case SP_ASSIGNMENTS:
        *SP_PUSH(findings->arena, list->items, list->count) = sp_with_units(findings->arena, value);
        break;
    case SP_TARGET_LIST:
        if (access(value, F_OK) == 0) /* A file's name may have commas of its own. */
            *SP_PUSH(findings->arena, list->items, list->count) = value;
        else
            sp_split_targets(findings->arena, value, list);
        break;
    case SP_NAME_LIST:
        add_names(findings, list, value);
        break;
    }
    return true;
}

static int count_piped(sp_strings paths)
{
    int count = 0;
    for (int i = 0; i < paths.count; i++)
        count += !strcmp(paths.items[i], "-");
    return count;
}

static bool check_together(sp_findings *findings, const sp_request *request,
                           const sp_command *command)
{
    int count = request->files.count, most = command->files == SP_ONE_FILE;
    if ((command->files == SP_ONE_FILE || command->files == SP_MANY_FILES) && !count)
        return sp_error(findings, SP_NOWHERE, "%s needs a file: smemplan %s%s", command->name,
                        command->name, command->operands);
    if ((command->files == SP_NO_FILE || command->files == SP_ONE_FILE) && count > most)
        return sp_error(findings, SP_NOWHERE, "%s takes %s file, so '%s' is unexpected",
                        command->name, most ? "one" : "no", request->files.items[most]);
    if (request->targets.count > SP_MAX_TARGETS)
        return sp_error(findings, SP_NOWHERE, "-t names %d targets, past the limit of %d",
                        request->targets.count, SP_MAX_TARGETS);
    int piped = count_piped(request->logs) + count_piped(request->binaries);
    return !piped || piped + count_piped(request->files) == 1 ||
           sp_error(findings, SP_NOWHERE, "two inputs cannot both be standard input");
}

sp_status sp_run_command(const sp_command *command, const sp_request *request, sp_result *result)
{
    return check_together(&result->findings, request, command) ? command->run(request, result)
                                                               : SP_STATUS_BAD_INPUT;
}
