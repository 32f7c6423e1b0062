/* The keys by which a layout knows its kernel: `header`, `kernel`, `source` and `runs`. */
#include "base/path.h"
#include "input/argument_place.h"
#include "input/layout_reader.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_ARGUMENTS = 4096 };

const char *sp_read_name_of_kernel(const sp_reader *r, const cJSON *node)
{
    const char *name = node ? sp_json_read_string(&r->json, node, "'kernel'") : NULL;
    if (name && !*name)
        SP_BAD(r, node, "'kernel' is empty");
    return name;
}

/* Whether a folder's path, which ends in a slash, and ".." cancel out: not if it is a link. */
static bool can_step_out(sp_arena *arena, const char *folder, int length)
{
    const char *path = sp_substring(arena, folder, (size_t)length - 1), *name = sp_last_part(path);
    struct stat status;
    return strspn(name, ".") < strlen(name) && !lstat(path, &status) && S_ISDIR(status.st_mode);
}

sp_named_file sp_read_named_file(const sp_reader *r, const cJSON *node, const char *what)
{
    const char *given = node ? sp_json_read_string(&r->json, node, what) : NULL;
    if (!given)
        return (sp_named_file){0};
    char *path = sp_format(r->json.arena, "%s", given);
    for (char *slash = path; (slash = strchr(slash, '\\'));)
        *slash = '/';
    if (!*path || sp_has_ending(path, "/"))
        SP_BAD(r, node, "%s must be the path of a file, from the layout's folder", what);
    const char *own = r->layout->source->name;
    int folder = *path == '/' ? 0 : (int)(sp_last_part(own) - own);
    for (; folder && !strncmp(path, "../", 3) && can_step_out(r->scratch, own, folder); path += 3) {
        for (folder--; folder && own[folder - 1] != '/';)
            folder--;
    }
    /* A file that is called "-" is not standard input. */
    return (sp_named_file){sp_format(r->json.arena, "%.*s%s%s", folder, own,
                                     !folder && *path == '-' ? "./" : "", path),
                           sp_json_loc(&r->json, node)};
}

static void read_arguments(const sp_reader *r, const cJSON *node, sp_run_desc *run)
{
    sp_names seen = {.arena = r->scratch};
    node = sp_read_map(r, node, "a run's 'args'", MAX_ARGUMENTS);
    SP_EACH (r, member, node) {
        int index;
        int64_t offset;
        sp_read_argument_key(&r->json, member, &seen, &index, &offset);
        sp_run_argument *argument = SP_PUSH(r->json.arena, run->arguments, run->argument_count);
        argument->place = sp_format(r->json.arena, "%s", member->string);
        argument->fraction = sp_json_fraction(&r->json, member);
        if (!argument->fraction)
            argument->value = sp_read_expr(r, member, "an argument");
    }
}

static void read_params(const sp_reader *r, const cJSON *node, sp_run_desc *run)
{
    sp_names seen = {.arena = r->scratch};
    node = sp_read_map(r, node, "a run's 'params'", SP_MAX_PARAMS);
    SP_EACH (r, member, node) {
        sp_loc key = sp_json_key_loc(&r->json, member);
        if (sp_names_add(&seen, member->string, 0) >= 0)
            sp_report(r->json.findings, SP_ERROR, key, "duplicate param '%s'", member->string);
        sp_find_name(r, &r->layout->scope.params, "param", member->string, key);
        const sp_expr *value = sp_read_expr(r, member, "a param");
        if (value)
            *SP_PUSH(r->json.arena, run->defines.items, run->defines.count) =
                value->text ? sp_format(r->json.arena, "%s=%s", member->string, value->text)
                            : sp_format(r->json.arena, "%s=%" PRId64, member->string, value->value);
    }
}

void sp_read_runs(const sp_reader *r, const cJSON *list)
{
    static const char *const keys[] = {"args", "grid", "params", NULL};
    sp_layout *layout = r->layout;
    list = sp_read_list(r, list, "'runs'", SP_MAX_RUNS);
    SP_EACH (r, item, list) {
        const cJSON *found[3];
        if (!sp_json_members(&r->json, item, "a run", keys, found))
            continue;
        sp_run_desc *run = SP_PUSH(r->json.arena, layout->runs, layout->run_count);
        run->loc = sp_json_loc(&r->json, item);
        read_arguments(r, found[0], run);
        run->grid = sp_read_dims(r, found[1], "a run's 'grid'");
        read_params(r, found[2], run);
    }
}
