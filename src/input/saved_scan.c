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

static void read_arch(const sp_json *json, const cJSON *node, sp_arch_name *arch)
{
    if (!cJSON_IsString(node) || !sp_parse_arch(node->valuestring, arch))
        sp_json_mismatch(json, node, "'arch'", "an architecture such as \"sm_90a\"");
}

/* The first item of a list; NULL if there is none. */
static const cJSON *first_of(const cJSON *object, const char *key)
{
    const cJSON *list = sp_json_member(object, key);
    return cJSON_IsArray(list) ? list->child : NULL;
}

/* Release 0.2 names only the file. That of "p.whl(libops.a(gemm.o))" is "p.whl(libops.a)". */
static const char *library_of_file(sp_arena *arena, const char *file)
{
    const char *end = file ? strstr(file, ".a(") : NULL;
    if (!end)
        return file;
    int length = (int)(end - file) + 2;
    return sp_format(arena, "%.*s%s", length, file, strstr(end, "))") ? ")" : "");
}

static void read_kernel(const sp_json *json, const cJSON *node, sp_saved_kernel *kernel)
{
    if (!(kernel->name = sp_json_text(json, sp_json_required(json, node, "name"))))
        return;
    kernel->mangled = sp_json_text(json, sp_json_required(json, node, "mangled"));
    kernel->file = sp_json_text(json, sp_json_required(json, node, "file"));
    const cJSON *library = sp_json_member(node, "library"), *arch = sp_json_member(node, "arch");
    kernel->library =
        library ? sp_json_text(json, library) : library_of_file(json->arena, kernel->file);
    if (arch)
        read_arch(json, arch, &kernel->arch);
    kernel->is_ptx = has_word(node, "source", "ptx");
    kernel->is_stub = cJSON_IsTrue(sp_json_member(node, "stub"));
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
    const cJSON *layout = sp_json_member(node, "layout");
    kernel->layout = layout ? sp_json_text(json, layout) : NULL;
    kernel->layout_threads = has_word(node, "threads_from", "layout") ? threads : -1;
    kernel->layout_bytes =
        has_word(node, "dynamic_bytes_from", "layout") ? kernel->dynamic_bytes : -1;
    kernel->layout_cluster_size = figure(json, node, "layout_cluster_size", 1, SP_MAX_BYTES);
}

static void read_code(const sp_json *json, sp_arena *scratch, const cJSON *library,
                      sp_saved_scan *scan)
{
    static const char *const keys[] = {[SP_CUBIN] = "cubins", [SP_PTX] = "ptx"};
    const char *name = sp_json_text(json, sp_json_required(json, library, "library"));
    for (int form = 0; name && form < SP_COUNT(keys); form++) {
        for (const cJSON *node = first_of(library, keys[form]); node; node = node->next) {
            sp_saved_code *code = SP_PUSH(scratch, scan->code, scan->code_count);
            *code = (sp_saved_code){.library = name, .form = (sp_code_form)form};
            read_arch(json, node, &code->arch);
        }
    }
}

/* What the scan was asked for, and what its libraries hold. */
static void read_scope(const sp_json *json, sp_arena *scratch, const cJSON *root,
                       sp_saved_scan *scan)
{
    scan->kernel = sp_json_text(json, sp_json_member(root, "kernel"));
    for (const cJSON *node = first_of(root, "coverage"); node; node = node->next)
        *SP_PUSH(json->arena, scan->targets.items, scan->targets.count) =
            sp_json_text(json, sp_json_required(json, node, "target"));
    for (const cJSON *node = first_of(root, "libraries"); node; node = node->next)
        read_code(json, scratch, node, scan);
}

/* Its finding that some input could not be read, or NULL. */
static const cJSON *find_failure(const cJSON *root)
{
    const cJSON *node = first_of(root, "findings");
    while (node && !(has_word(node, "code", "bad-input") && has_word(node, "severity", "error")))
        node = node->next;
    return node;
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
    else if (cJSON_IsTrue(sp_json_member(root, "summary")))
        sp_report(json->findings, SP_ERROR, sp_json_loc(json, sp_json_member(root, "summary")),
                  "this scan lists no kernels; save the baseline without --summary");
    else if (find_failure(root))
        sp_report(json->findings, SP_ERROR, sp_json_loc(json, find_failure(root)),
                  "this scan could not read all of its input, so it may lack kernels; save the "
                  "baseline again");
    else
        return list->child;
    return NULL;
}

bool sp_read_saved_scan(sp_arena *arena, sp_arena *scratch, sp_findings *findings,
                        const sp_source *source, sp_saved_scan *scan)
{
    *scan = (sp_saved_scan){0};
    int64_t errors = findings->errors;
    sp_json json = {arena, findings, source};
    sp_arena *tree = sp_arena_child(scratch);
    const cJSON *root = sp_json_parse(&json, tree);
    for (const cJSON *node = root ? find_kernels(&json, root) : NULL;
         node && findings->errors - errors < SP_MAX_REPORTED; node = node->next)
        read_kernel(&json, node, SP_PUSH(scratch, scan->kernels, scan->kernel_count));
    if (root && findings->errors == errors)
        read_scope(&json, scratch, root, scan);
    sp_arena_free(tree);
    return findings->errors == errors;
}
