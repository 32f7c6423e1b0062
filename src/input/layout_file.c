/* The top level of a layout file. */
#include "input/layout_file.h"

#include "base/version.h"
#include "input/layout_reader.h"
#include "input/target_entries.h"

#include <inttypes.h>
#include <string.h>

enum {
    BUFFERS,
    NAME,
    PARAMS,
    RUNTIME,
    TYPES,
    BLOCK,
    REGISTERS,
    BARRIERS,
    STATIC_BYTES,
    STORAGE,
    CARVEOUT,
    CLUSTER,
    GRID,
    TARGETS,
    PHASES,
    LOOPS,
    CONCURRENT,
    REQUIRE,
    VERSION,
    SCHEMA,
    DESCRIPTION,
    COOPERATIVE,
    WARPGROUPS,
    TEMPLATE,
    INSTANCES,
    HEADER,
    KERNEL,
    SOURCE,
    RUNS,
    KEYS
};
static const char *const keys[] = {
    "buffers",   "name",     "params",       "runtime",     "types",      "block",
    "registers", "barriers", "static_bytes", "storage",     "carveout",   "cluster",
    "grid",      "targets",  "phases",       "loops",       "concurrent", "require",
    "version",   "$schema",  "description",  "cooperative", "warpgroups", "template",
    "instances", "header",   "kernel",       "source",      "runs",       NULL};

/* Checked before anything else, since a later version's keys would only make noise. */
static bool knows_version(const sp_reader *r, const cJSON *root)
{
    const cJSON *node = cJSON_GetObjectItemCaseSensitive(root, keys[VERSION]);
    int64_t version = SP_FORMAT_VERSION;
    if (node && !sp_json_read_int(&r->json, node, "'version'", &version))
        return false;
    if (version != SP_FORMAT_VERSION)
        SP_BAD(r, node, "the file has version %" PRId64 ", but this smemplan reads version %d",
               version, SP_FORMAT_VERSION);
    return version == SP_FORMAT_VERSION;
}

static const char *name_from_path(sp_arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    int length = (int)strcspn(base, ".");
    if (!length || !strcmp(path, "<stdin>"))
        return "kernel";
    char *name = sp_format(arena, "%s%.*s", *base >= '0' && *base <= '9' ? "_" : "", length, base);
    for (char *at = name; *(at += sp_word_length(at));)
        *at = '_';
    return name;
}

static bool read_storage(const sp_reader *r, const cJSON *node)
{
    const char *text = !node ? "dynamic" : cJSON_IsString(node) ? node->valuestring : "";
    bool is_static = !sp_compare_any_case(text, "static");
    if (!is_static && sp_compare_any_case(text, "dynamic"))
        sp_json_mismatch(&r->json, node, "'storage'", "\"dynamic\" or \"static\"");
    return is_static;
}

static void read_launch(const sp_reader *r, const cJSON **found)
{
    sp_layout *layout = r->layout;
    layout->block = sp_read_dims(r, found[BLOCK], "'block'");
    layout->cluster = sp_read_dims(r, found[CLUSTER], "'cluster'");
    layout->grid = sp_read_dims(r, found[GRID], "'grid'");
    layout->registers = sp_read_expr(r, found[REGISTERS], "'registers'");
    layout->barriers = sp_read_expr(r, found[BARRIERS], "'barriers'");
    layout->static_bytes = sp_read_expr(r, found[STATIC_BYTES], "'static_bytes'");
    layout->carveout = sp_read_expr(r, found[CARVEOUT], "'carveout'");
    layout->cooperative = sp_read_expr(r, found[COOPERATIVE], "'cooperative'");
    layout->warpgroups =
        sp_read_exprs(r, sp_read_list(r, found[WARPGROUPS], "'warpgroups'", SP_MAX_WARPGROUPS),
                      "an item of 'warpgroups'", SP_IN_LAYOUT);
}

static void read_require(const sp_reader *r, const cJSON *node)
{
    static const char *const require_keys[] = {"min_blocks_per_sm", "max_bytes", "assert", NULL};
    const cJSON *found[3];
    if (!node || !sp_json_members(&r->json, node, "'require'", require_keys, found))
        return;
    r->layout->min_blocks = sp_read_expr(r, found[0], "'min_blocks_per_sm'");
    r->layout->max_bytes = sp_read_expr(r, found[1], "'max_bytes'");
    r->layout->asserts = sp_read_exprs(r, sp_read_list(r, found[2], "'assert'", INT_MAX),
                                       "each 'assert'", SP_IN_LAYOUT);
}

static void read_overrides(const sp_reader *r, const cJSON *params, sp_target_desc *target)
{
    sp_names seen = {.arena = r->scratch};
    params = sp_read_map(r, params, "a target's 'params'", SP_MAX_PARAMS);
    SP_EACH (r, member, params) {
        sp_loc loc = sp_json_key_loc(&r->json, member);
        if (sp_names_add(&seen, member->string, 0) >= 0)
            sp_report(r->json.findings, SP_ERROR, loc, "duplicate param '%s'", member->string);
        sp_override *override = SP_PUSH(r->json.arena, target->params, target->param_count);
        override->param = sp_find_name(r, &r->layout->scope.params, "param", member->string, loc);
        override->value = sp_read_expr(r, member, "a param");
    }
}

static void read_target(const sp_reader *r, const cJSON *node, sp_target_desc *target)
{
    static const char *const target_keys[] = {"target", "params", NULL};
    const cJSON *found[] = {node, NULL};
    if (cJSON_IsObject(node))
        sp_json_members(&r->json, node, "a target", target_keys, found);
    read_overrides(r, found[1], target);
    if (!sp_require_key(r, node, "a target", found[0], "target"))
        return;
    target->name = sp_json_read_string(&r->json, found[0], "a target");
    target->loc = sp_json_loc(&r->json, found[0]);
    if (target->name)
        sp_identify_entry(r->json.arena, r->json.findings, target);
}

static void read_layout(sp_reader *r, const cJSON *root)
{
    sp_layout *layout = r->layout;
    const cJSON *found[KEYS];
    if (!cJSON_IsObject(root)) {
        sp_json_mismatch(&r->json, root, "a layout", "an object with a 'buffers' list");
        return;
    }
    if (!knows_version(r, root))
        return;
    sp_json_members(&r->json, root, "the layout", keys, found);
    layout->loc = sp_json_loc(&r->json, root);
    layout->name = found[NAME] ? sp_read_identifier(r, found[NAME], "the layout's 'name'")
                               : name_from_path(r->json.arena, layout->source->name);
    layout->description = sp_read_description(r, found[DESCRIPTION]);
    layout->static_storage = read_storage(r, found[STORAGE]);
    sp_read_definitions(r, found[PARAMS], found[TYPES], found[RUNTIME]);
    sp_read_template(r, found[TEMPLATE], found[INSTANCES]);
    read_launch(r, found);
    const cJSON *targets = sp_read_list(r, found[TARGETS], "'targets'", SP_MAX_TARGETS);
    SP_EACH (r, item, targets)
        read_target(r, item, SP_PUSH(r->json.arena, layout->targets, layout->target_count));
    sp_read_flow(r, found[PHASES], found[LOOPS], found[CONCURRENT]);
    read_require(r, found[REQUIRE]);
    layout->header = sp_read_named_file(r, found[HEADER], "'header'");
    layout->kernel_source = sp_read_named_file(r, found[SOURCE], "'source'");
    layout->kernel = sp_read_name_of_kernel(r, found[KERNEL]);
    sp_read_runs(r, found[RUNS]);
    if (sp_require_key(r, root, "the layout", found[BUFFERS], "buffers")) {
        layout->buffers_loc = sp_json_key_loc(&r->json, found[BUFFERS]);
        sp_read_buffers(r, found[BUFFERS]);
    }
}

const sp_layout *sp_read_layout(sp_arena *arena, sp_findings *findings, const sp_source *source)
{
    int64_t errors = findings->errors;
    sp_arena *scratch = sp_arena_child(arena);
    sp_layout *layout = SP_NEW(arena, sp_layout, 1);
    layout->source = source;
    layout->scope = (sp_scope){.params = {.arena = arena}, .types = {.arena = arena}};
    sp_reader r = {.json = {arena, findings, source},
                   .scratch = scratch,
                   .layout = layout,
                   .phases.arena = scratch,
                   .buffers.arena = scratch};
    const cJSON *root = sp_json_parse(&r.json, scratch);
    if (root)
        read_layout(&r, root);
    sp_arena_free(scratch);
    /* With the list of errors already full, nothing was read. */
    return findings->errors > errors || sp_findings_full(findings) ? NULL : layout;
}
