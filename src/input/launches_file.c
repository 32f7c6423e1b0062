#include "input/launches_file.h"

#include "base/arith.h"
#include "input/figures.h"

enum { KERNEL, THREADS, DYNAMIC_BYTES, MIN_BLOCKS, KEY_COUNT };

/* null stands for a key that is left out, as in the JSON that `scan` writes. */
static int64_t figure(const sp_json *json, const cJSON *node, int64_t least)
{
    return sp_json_figure(json, cJSON_IsNull(node) ? NULL : node, least, SP_MAX_BYTES, -1);
}

static void read_rule(const sp_json *json, const cJSON *node, sp_launch_rule *rule)
{
    static const char *const keys[] = {"kernel", "threads", "dynamic_bytes", "min_blocks_per_sm",
                                       NULL};
    const cJSON *found[KEY_COUNT];
    if (!sp_json_members(json, node, "a launch", keys, found))
        return;
    if (!found[KERNEL])
        sp_report(json->findings, SP_ERROR, sp_json_loc(json, node),
                  "a launch needs 'kernel': a name or a glob, or \"*\" for all");
    *rule = (sp_launch_rule){.loc = sp_json_loc(json, found[KERNEL] ? found[KERNEL] : node)};
    rule->kernel = sp_json_text(json, found[KERNEL]);
    rule->threads = figure(json, found[THREADS], 1);
    rule->dynamic_bytes = figure(json, found[DYNAMIC_BYTES], 0);
    rule->min_blocks = figure(json, found[MIN_BLOCKS], 0);
}

bool sp_read_launches(sp_arena *arena, sp_findings *findings, const sp_source *source,
                      sp_launch_rules *rules)
{
    *rules = (sp_launch_rules){0};
    int64_t errors = findings->errors;
    sp_json json = {arena, findings, source};
    sp_arena *tree = sp_arena_child(arena);
    const cJSON *root = sp_json_parse(&json, tree);
    if (root && !cJSON_IsArray(root))
        sp_json_mismatch(&json, root, "the launches",
                         "a list, as in [{\"kernel\": \"gemm*\", \"threads\": 128}]");
    else if (root && cJSON_GetArraySize(root) > SP_MAX_LAUNCH_RULES)
        sp_report(findings, SP_ERROR, sp_json_loc(&json, root),
                  "the list has more launches than the limit of %s; a glob can stand for many",
                  sp_commas(SP_MAX_LAUNCH_RULES).text);
    else if (root)
        for (const cJSON *node = root->child; node && !sp_findings_full(findings);
             node = node->next)
            read_rule(&json, node, SP_PUSH(arena, rules->items, rules->count));
    sp_arena_free(tree);
    return findings->errors == errors;
}
