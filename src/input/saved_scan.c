/* Keys that are not known here are passed over, so that a later release's scan still opens. */
#include "input/saved_scan.h"

#include "base/arith.h"
#include "base/version.h"
#include "input/figures.h"

#include <string.h>

static int64_t figure(const sp_json *json, const cJSON *kernel, const char *key, int64_t least,
                      int64_t most)
{
    return sp_json_figure(json, sp_json_member(kernel, key), least, most, -1);
}

static bool has_word(const cJSON *kernel, const char *key, const char *word)
{
    const char *value = cJSON_GetStringValue(sp_json_member(kernel, key));
    return value && strcmp(value, word) == 0;
}

static void read_kernel(const sp_json *json, const cJSON *node, sp_saved_kernel *kernel)
{
    if (!(kernel->name = sp_json_text(json, sp_json_required(json, node, "name"))))
        return;
    kernel->mangled = sp_json_text(json, sp_json_required(json, node, "mangled"));
    kernel->file = sp_json_text(json, sp_json_required(json, node, "file"));
    const cJSON *arch = sp_json_member(node, "arch");
    if (arch && (!cJSON_IsString(arch) || !sp_parse_arch(arch->valuestring, &kernel->arch)))
        sp_json_mismatch(json, arch, "'arch'", "an architecture such as \"sm_90a\"");
    kernel->is_triton = has_word(node, "source", "triton");
    kernel->is_from_log = has_word(node, "source", "log");
    kernel->provisional = cJSON_IsTrue(sp_json_member(node, "provisional"));
    kernel->registers = figure(json, node, "registers", 0, SP_MAX_REGISTERS);
    kernel->barriers = figure(json, node, "barriers", 0, SP_MAX_BARRIERS);
    kernel->static_bytes = figure(json, node, "static_bytes", 0, SP_MAX_BYTES);
    kernel->stack_bytes = figure(json, node, "stack_bytes", 0, SP_MAX_BYTES);
    kernel->max_threads = figure(json, node, "max_threads", 1, SP_MAX_BYTES);
    kernel->required_threads = figure(json, node, "required_threads", 1, SP_MAX_BYTES);
    kernel->cluster_size = figure(json, node, "cluster_size", 1, SP_MAX_BYTES);
    kernel->tensor_columns = figure(json, node, "tensor_columns", 0, SP_MAX_BYTES);
    int64_t threads = figure(json, node, "threads", 1, SP_MAX_BYTES);
    kernel->given_threads = has_word(node, "threads_from", "user") ? threads : -1;
    kernel->dynamic_bytes = figure(json, node, "dynamic_bytes", 0, SP_MAX_BYTES);
    kernel->dynamic_given = has_word(node, "dynamic_bytes_from", "user");
}

static const cJSON *find_kernels(const sp_json *json, const cJSON *root)
{
    const cJSON *list = sp_json_member(root, "kernels");
    int64_t version = figure(json, root, "version", 1, INT32_MAX);
    if (!cJSON_IsArray(list))
        sp_report(json->findings, SP_ERROR, sp_json_loc(json, root),
                  "this is not a scan, since it has no list of 'kernels'; make one with "
                  "'smemplan scan -f json'");
    else if (version > SP_FORMAT_VERSION)
        sp_report(json->findings, SP_ERROR, sp_json_loc(json, sp_json_member(root, "version")),
                  "this scan has version %d, and this release reads version %d", (int)version,
                  SP_FORMAT_VERSION);
    else
        return list->child;
    return NULL;
}

bool sp_read_saved_scan(sp_arena *arena, sp_arena *scratch, sp_findings *findings,
                        const sp_source *source, sp_saved_kernels *kernels)
{
    *kernels = (sp_saved_kernels){0};
    int64_t errors = findings->errors;
    sp_json json = {arena, findings, source};
    sp_arena *tree = sp_arena_child(scratch);
    const cJSON *root = sp_json_parse(&json, tree);
    for (const cJSON *node = root ? find_kernels(&json, root) : NULL;
         node && findings->errors - errors < SP_MAX_REPORTED; node = node->next)
        read_kernel(&json, node, SP_PUSH(scratch, kernels->items, kernels->count));
    sp_arena_free(tree);
    return findings->errors == errors;
}
