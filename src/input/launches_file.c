#include "input/launches_file.h"

#include "base/arith.h"
#include "input/argument_place.h"
#include "input/figures.h"

#include <inttypes.h>

enum { KERNEL, THREADS, DYNAMIC_BYTES, MIN_BLOCKS, ARGUMENTS, KEY_COUNT };

/* null stands for a key that is left out, as in the JSON that `scan` writes. */
static int64_t figure(const sp_json *json, const cJSON *node, int64_t least)
{
    return sp_json_figure(json, cJSON_IsNull(node) ? NULL : node, least, SP_MAX_BYTES, -1);
}

static void read_block(const sp_json *json, const cJSON *node, sp_launch_rule *rule)
{
    if (!cJSON_IsArray(node)) {
        rule->threads = rule->block[0] = figure(json, node, 1);
        return;
    }
    bool is_shape = node->child && cJSON_GetArraySize(node) <= 3;
    const cJSON *side = node->child;
    rule->threads = 1;
    for (int d = 0; is_shape && d < 3; d++, side = side ? side->next : NULL) {
        rule->block[d] = 1;
        if (side && !sp_json_read_int(json, side, "a side of the block", &rule->block[d]))
            return;
        is_shape = rule->block[d] > 0 && sp_mul(rule->threads, rule->block[d], &rule->threads) &&
                   rule->threads <= SP_MAX_BYTES;
    }
    if (!is_shape)
        sp_report(json->findings, SP_ERROR, sp_json_loc(json, node),
                  "'threads' must be a count, or a block of up to three sides, as in [32, 8]");
}

/* NULL after an error. */
static const char *read_value(const sp_json *json, const cJSON *node)
{
    const char *fraction = sp_json_fraction(json, node);
    int64_t whole = cJSON_IsTrue(node);
    if (fraction)
        return fraction;
    return cJSON_IsBool(node) || sp_json_read_int(json, node, "an argument", &whole)
               ? sp_format(json->arena, "%" PRId64, whole)
               : NULL;
}

static void read_arguments(const sp_json *json, const cJSON *node, sp_launch_rule *rule)
{
    if (!node)
        return;
    if (!cJSON_IsObject(node)) {
        sp_json_mismatch(json, node, "'args'", "an object, as in {\"2\": 1000}");
        return;
    }
    sp_names seen = {.arena = json->arena};
    for (const cJSON *member = node->child; member && !sp_findings_full(json->findings);
         member = member->next) {
        sp_launch_argument *argument = SP_PUSH(json->arena, rule->arguments, rule->argument_count);
        sp_read_argument_key(json, member, &seen, &argument->index, &argument->offset);
        argument->value = read_value(json, member);
    }
}

static void read_rule(const sp_json *json, const cJSON *node, sp_launch_rule *rule)
{
    static const char *const keys[] = {"kernel", "threads", "dynamic_bytes", "min_blocks_per_sm",
                                       "args",   NULL};
    const cJSON *found[KEY_COUNT];
    if (!sp_json_members(json, node, "a launch", keys, found))
        return;
    if (!found[KERNEL])
        sp_report(json->findings, SP_ERROR, sp_json_loc(json, node),
                  "a launch needs 'kernel': a name or a glob, or \"*\" for all");
    *rule = (sp_launch_rule){.loc = sp_json_loc(json, found[KERNEL] ? found[KERNEL] : node)};
    rule->kernel = sp_json_text(json, found[KERNEL]);
    read_block(json, found[THREADS], rule);
    read_arguments(json, found[ARGUMENTS], rule);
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
