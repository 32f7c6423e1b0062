#include "input/device_file.h"

#include "base/arith.h"
#include "base/names.h"
#include "base/version.h"
#include "input/json.h"
#include "input/source.h"
#include "target/limits.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_DEVICE_MIB = 1,
    MAX_BLOCK_DIM = 1 << 16,
    MAX_CARVEOUT_KIB = 1 << 12,
    MAX_PLAUSIBLE_SM = 1 << 20, /* bytes; a driver has been seen to report an opt-in of 2^32 + 1 */
    MAX_CLUSTERS = 1 << 21
};

/* The keys of sp_limit_fields follow these. */
enum { SCHEMA, VERSION, NAME, ARCH, ARCH_SPECIFIC, BLOCK_DIMS, CARVEOUTS, CLUSTERS, FIRST_LIMIT };
enum { KEY_COUNT = FIRST_LIMIT + SP_LIMIT_FIELDS };

static bool read_bounded(const sp_json *json, const cJSON *node, const char *what, int64_t least,
                         int64_t most, int64_t *value)
{
    if (!sp_json_read_int(json, node, what, value))
        return false;
    if (*value < least || *value > most)
        return sp_error(json->findings, sp_json_loc(json, node), "%s must be from %s to %s, not %s",
                        what, sp_commas(least).text, sp_commas(most).text, sp_commas(*value).text);
    return true;
}

static bool read_version(const sp_json *json, const cJSON *node)
{
    int64_t version = SP_FORMAT_VERSION;
    if (node && !sp_json_read_int(json, node, "'version'", &version))
        return false;
    if (version != SP_FORMAT_VERSION)
        return sp_error(json->findings, sp_json_loc(json, node),
                        "this smemplan reads device files of version %d, not %" PRId64,
                        SP_FORMAT_VERSION, version);
    return true;
}

/* An architecture that the table lacks has no values to lend, so the file must give them all. */
static bool start_unknown_arch(const sp_json *json, const char *const *keys, const cJSON **found,
                               int arch, sp_target *target)
{
    sp_text missing = {.arena = json->arena};
    for (int i = BLOCK_DIMS; i < KEY_COUNT; i++)
        if (!found[i] &&
            (i < FIRST_LIMIT ? i != CLUSTERS : !sp_limit_fields[i - FIRST_LIMIT].optional))
            sp_text_printf(&missing, "%s'%s'", missing.length ? ", " : "", keys[i]);
    if (missing.length)
        return sp_error(json->findings, sp_json_loc(json, found[ARCH]),
                        "sm_%d is not a built-in architecture, so the file must also give %s", arch,
                        missing.data);
    *target = (sp_target){.arch = arch, .max_clustered_blocks = SP_USUAL_CLUSTERED_BLOCKS};
    return true;
}

/* Starts the target from its architecture's values. */
static bool read_arch(const sp_json *json, const char *const *keys, const cJSON **found,
                      sp_target *target)
{
    const char *name = sp_json_read_string(json, found[ARCH], "'arch'");
    if (!name)
        return false;
    sp_loc loc = sp_json_loc(json, found[ARCH]);
    sp_arch_name parsed;
    if (!sp_parse_arch(name, &parsed))
        return sp_error(json->findings, loc,
                        "'arch' must be an architecture such as 'sm_90', not '%s'", name);
    if (sp_target_of_arch(parsed.arch, target))
        return sp_target_find(json->arena, json->findings, loc, name, target);
    if (!start_unknown_arch(json, keys, found, parsed.arch, target))
        return false;
    target->suffix = parsed.suffix;
    return true;
}

static void read_limit(const sp_json *json, const cJSON *node, const sp_limit_field *field,
                       sp_target *target)
{
    int64_t value = 0;
    if ((field->nullable && cJSON_IsNull(node)) ||
        read_bounded(json, node, sp_format(json->arena, "'%s'", field->key), field->least,
                     field->most, &value))
        sp_limit_set(target, field, value);
}

static void read_block_dims(const sp_json *json, const cJSON *node, sp_target *target)
{
    if (!cJSON_IsArray(node) || cJSON_GetArraySize(node) != 3) {
        sp_report(json->findings, SP_ERROR, sp_json_loc(json, node),
                  "'max_block_dims' must be a list of three integers");
        return;
    }
    int64_t *dim = target->max_block_dims;
    for (const cJSON *item = node->child; item; item = item->next)
        read_bounded(json, item, "a block dimension", 1, MAX_BLOCK_DIM, dim++);
}

static void read_carveouts(const sp_json *json, const cJSON *node, sp_target *target)
{
    if (!cJSON_IsArray(node) || cJSON_GetArraySize(node) > SP_MAX_CARVEOUTS) {
        sp_report(json->findings, SP_ERROR, sp_json_loc(json, node),
                  "'carveouts_kib' must be a list of at most %d integers", SP_MAX_CARVEOUTS);
        return;
    }
    target->carveout_count = 0;
    int64_t previous = -1, kib;
    for (const cJSON *item = node->child; item; item = item->next) {
        if (!read_bounded(json, item, "a carveout in KiB", 0, MAX_CARVEOUT_KIB, &kib))
            return;
        if (kib <= previous)
            sp_report(json->findings, SP_ERROR, sp_json_loc(json, item),
                      "'carveouts_kib' must be in ascending order");
        target->carveouts_kib[target->carveout_count++] = previous = kib;
    }
}

/* False after an error. Every row has `*sizes` counts, which the first one sets. */
static bool read_cluster_counts(const sp_json *json, const cJSON *row, int *sizes,
                                sp_cluster_counts *counts)
{
    int length = cJSON_IsArray(row) ? cJSON_GetArraySize(row) : 0;
    if (length < 1 || length > SP_MAX_ASKED_CLUSTER || (*sizes && length != *sizes))
        return sp_error(json->findings, sp_json_loc(json, row),
                        "the rows of 'resident_clusters' must be lists of one length, from 1 to %d",
                        SP_MAX_ASKED_CLUSTER);
    *sizes = length;
    int32_t *count = counts->of_size;
    for (const cJSON *item = row->child; item; item = item->next) {
        int64_t value;
        if (!read_bounded(json, item, "a count of clusters", 0, MAX_CLUSTERS, &value))
            return false;
        *count++ = (int32_t)value;
    }
    return true;
}

static void read_resident_clusters(const sp_json *json, const cJSON *node, sp_target *target)
{
    int rows = cJSON_IsArray(node) ? cJSON_GetArraySize(node) : 0, sizes = 0;
    if (rows < 1 || rows > SP_MAX_ASKED_BLOCKS) {
        sp_report(json->findings, SP_ERROR, sp_json_loc(json, node),
                  "'resident_clusters' must be null or a list of 1 to %d rows",
                  SP_MAX_ASKED_BLOCKS);
        return;
    }
    sp_cluster_counts *table = SP_NEW(json->arena, sp_cluster_counts, rows), *counts = table;
    for (const cJSON *row = node->child; row; row = row->next)
        if (!read_cluster_counts(json, row, &sizes, counts++))
            return;
    /* A file that was edited to stand for another chip still has the old one's counts. */
    if (table->of_size[0] != target->sm_count || sizes < target->max_cluster_size) {
        sp_report(json->findings, SP_WARNING, sp_json_loc(json, node),
                  "'resident_clusters' is for %s and clusters of up to %d, unlike 'sm_count' and "
                  "'max_cluster_size'; ignoring it",
                  sp_counted(json->arena, table->of_size[0], "SM"), sizes);
        return;
    }
    target->resident_clusters = table;
    target->max_clustered_blocks = rows;
}

/* The opt-in is bounded by the SM's size and passed by the oversized mode. Where the file gives
 * only the first, the others must not overrule it with the architecture's values. */
static void follow_opt_in(const cJSON *root, sp_target *target)
{
    sp_target usual;
    if (!cJSON_GetObjectItemCaseSensitive(root, "shared_per_block_optin"))
        return;
    if (sp_target_of_arch(target->arch, &usual) && usual.shared_per_block_oversized &&
        target->shared_per_block_optin != usual.shared_per_block_optin &&
        target->shared_per_block_optin <= MAX_PLAUSIBLE_SM &&
        !cJSON_GetObjectItemCaseSensitive(root, "shared_per_block_oversized")) {
        bool is_higher = target->shared_per_block_optin > usual.shared_per_block_optin;
        target->shared_per_block_oversized = is_higher ? target->shared_per_block_optin : 0;
        if (is_higher)
            target->shared_per_block_optin = usual.shared_per_block_optin;
    }
    int64_t needed = sp_align_up(target->shared_per_block_optin + target->reserved_shared_per_block,
                                 target->shared_granularity);
    if (needed > target->shared_per_sm && needed <= MAX_PLAUSIBLE_SM &&
        !cJSON_GetObjectItemCaseSensitive(root, "shared_per_sm"))
        target->shared_per_sm = needed;
}

static void read_fields(const sp_json *json, const cJSON **found, sp_target *target)
{
    target->origin = SP_TARGET_SAVED;
    target->path = sp_format(json->arena, "%s", json->source->name);
    const char *name = found[NAME] ? sp_json_read_string(json, found[NAME], "'name'") : NULL;
    target->name = name && *name ? name : json->source->name;
    bool is_a;
    if (found[ARCH_SPECIFIC] &&
        sp_json_read_bool(json, found[ARCH_SPECIFIC], "'arch_specific'", &is_a) &&
        is_a != (target->suffix == 'a'))
        target->suffix = is_a ? 'a' : '\0';
    for (int i = 0; i < SP_LIMIT_FIELDS; i++)
        if (found[FIRST_LIMIT + i])
            read_limit(json, found[FIRST_LIMIT + i], &sp_limit_fields[i], target);
    if (found[BLOCK_DIMS])
        read_block_dims(json, found[BLOCK_DIMS], target);
    if (found[CARVEOUTS])
        read_carveouts(json, found[CARVEOUTS], target);
    if (found[CLUSTERS] && !cJSON_IsNull(found[CLUSTERS]))
        read_resident_clusters(json, found[CLUSTERS], target);
}

static bool read_root(const sp_json *json, const cJSON *root, sp_target *target)
{
    const char *keys[KEY_COUNT + 1] = {"$schema",       "version",          "name",
                                       "arch",          "arch_specific",    "max_block_dims",
                                       "carveouts_kib", "resident_clusters"};
    for (int i = 0; i < SP_LIMIT_FIELDS; i++)
        keys[FIRST_LIMIT + i] = sp_limit_fields[i].key;
    const cJSON *found[KEY_COUNT + 1] = {0};
    int64_t errors = json->findings->errors;
    if (!sp_json_members(json, root, "a device file", keys, found) ||
        !read_version(json, found[VERSION]))
        return false;
    if (!found[ARCH])
        return sp_error(json->findings, sp_json_loc(json, root),
                        "a device file needs 'arch'; 'smemplan device -f json' writes one");
    if (!read_arch(json, keys, found, target))
        return false;
    read_fields(json, found, target);
    if (json->findings->errors != errors)
        return false;
    follow_opt_in(root, target);
    sp_target_compare(json->findings, sp_json_loc(json, found[ARCH]), target);
    return true;
}

bool sp_read_device(sp_arena *arena, sp_findings *findings, const sp_source *source,
                    sp_target *target)
{
    sp_json json = {arena, findings, source};
    sp_arena *scratch = sp_arena_child(arena);
    const cJSON *root = sp_json_parse(&json, scratch);
    bool ok = root && read_root(&json, root, target);
    sp_arena_free(scratch);
    return ok;
}

bool sp_names_saved_device(const char *name)
{
    const char *extension = strrchr(name, '.');
    return extension && !sp_compare_any_case(extension, ".json");
}

const char *sp_device_path(sp_arena *arena, const char *name, const char *beside)
{
    const char *slash = beside && name[0] != '/' ? strrchr(beside, '/') : NULL;
    return sp_format(arena, "%.*s%s", slash ? (int)(slash - beside + 1) : 0, slash ? beside : "",
                     name);
}

bool sp_load_target(sp_arena *arena, sp_findings *findings, sp_loc loc, const char *name,
                    const char *beside, sp_target *target)
{
    if (!sp_names_saved_device(name))
        return sp_target_find(arena, findings, loc, name, target);
    const sp_source *source =
        sp_source_load(arena, findings, loc, sp_device_path(arena, name, beside), MAX_DEVICE_MIB);
    return source && sp_read_device(arena, findings, source, target);
}
