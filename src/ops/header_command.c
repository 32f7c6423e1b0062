#include "ops/header_command.h"

#include "input/device_file.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The folder that holds a file, from the root, with no links and a slash at its end; or NULL. */
static const char *real_folder(sp_arena *arena, const char *path)
{
    char real[PATH_MAX];
    if (!realpath(sp_format(arena, "%.*s.", (int)(file_name(path) - path), path), real))
        return NULL;
    return sp_format(arena, "%s%s", real, real[1] ? "/" : "");
}

const char *sp_path_from_header(sp_arena *arena, const char *path, const char *header)
{
    const char *from = real_folder(arena, header ? header : ""), *to = real_folder(arena, path);
    if (!from || !to)
        return path;
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++) {
        if (from[i] == '/')
            shared = i + 1;
    }
    sp_text relative = {.arena = arena};
    for (const char *at = from + shared; *at; at++)
        sp_text_put(&relative, *at == '/' ? "../" : "");
    sp_text_printf(&relative, "%s%s", to + shared, file_name(path));
    return relative.data;
}

const char *sp_path_beside_header(sp_arena *arena, const char *path, const char *header)
{
    if (!header || !strchr(header, '/'))
        return path;
    return sp_path_from_header(arena, sp_device_path(arena, path, header), NULL);
}

static void add_word(sp_text *out, const char *word)
{
    const char *at = word;
    while (*at && (sp_word_length(at) || strchr("=.+-/:", *at)))
        at++;
    const char *quote = *at ? "'" : "";
    sp_text_printf(out, " %s", quote);
    for (at = word; *at; at++)
        sp_text_printf(out, *at == '\'' ? "'\\%c'" : "%c", *at);
    sp_text_put(out, quote);
}

static void add_flag(sp_text *out, const char *flag, const char *value)
{
    add_word(out, flag);
    add_word(out, value);
}

/* Release 0.1's record has only a name for any GPU. One that is not built in has to do with its
 * architecture. */
static const char *target_word(sp_arena *arena, const sp_header_target *target, const char *output)
{
    if (target->device)
        return sp_names_saved_device(target->device)
                   ? sp_path_beside_header(arena, target->device, output)
                   : target->device;
    sp_findings muted = {.arena = arena, .muted = true};
    sp_target known;
    bool built_in = sp_target_find(arena, &muted, SP_NOWHERE, target->name, &known) &&
                    known.arch == target->arch;
    return built_in ? target->name : sp_format(arena, "sm_%d", target->arch);
}

static const char *command(sp_arena *arena, const char *layout, const sp_header_options *options,
                           const char *output)
{
    sp_text out = {.arena = arena};
    sp_text_put(&out, "smemplan header");
    add_word(&out, layout[0] == '-' && layout[1] ? sp_format(arena, "./%s", layout) : layout);
    for (int i = 0; i < options->target_count; i++)
        add_flag(&out, "-t", target_word(arena, &options->targets[i], output));
    for (int i = 0; i < options->plan.defines.count; i++)
        add_flag(&out, "-D", options->plan.defines.items[i]);
    if (options->prefix)
        add_flag(&out, "--prefix", options->prefix);
    if (options->plan.effort != SP_DEFAULT_EFFORT)
        sp_text_printf(&out, " --effort %" PRId64, options->plan.effort);
    if (options->plan.no_overlap)
        sp_text_put(&out, " --no-overlap");
    if (options->traced)
        sp_text_put(&out, " --trace");
    if (output)
        add_flag(&out, "-o", output);
    return sp_text_string(&out);
}

const char *sp_command_in_header(sp_arena *arena, const char *layout,
                                 const sp_header_options *options, const char *header)
{
    return command(arena,
                   strcmp(layout, "-") != 0 ? sp_path_from_header(arena, layout, header) : layout,
                   options, header ? file_name(header) : NULL);
}

const char *sp_command_for_header(sp_arena *arena, const char *layout,
                                  const sp_header_options *options, const char *header)
{
    return command(arena, strcmp(layout, "<stdin>") != 0 ? layout : "-", options, header);
}
