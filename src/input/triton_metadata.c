#include "input/triton_metadata.h"

#include "base/arith.h"
#include "input/figures.h"

#include <string.h>

enum { LARGEST_COUNT = 1 << 20, LARGEST_ARCH = 999 };

static int64_t cuda_arch(const sp_json *json, const cJSON *target)
{
    const char *backend = cJSON_GetStringValue(sp_json_member(target, "backend"));
    if (!backend || strcmp(backend, "cuda") != 0)
        return 0;
    return sp_json_figure(json, sp_json_member(target, "arch"), 1, LARGEST_ARCH, 0);
}

static void read_boxes(const sp_json *json, const cJSON *descriptors, sp_triton_metadata *into)
{
    const cJSON *descriptor, *side;
    into->boxes = NULL;
    into->box_count = 0;
    cJSON_ArrayForEach (descriptor, descriptors) {
        const cJSON *sides = sp_json_member(descriptor, "block_size");
        int64_t bytes =
            sp_json_figure(json, sp_json_member(descriptor, "elem_size"), 1, LARGEST_COUNT, 0);
        cJSON_ArrayForEach (side, sides) {
            bytes = sp_min(bytes * sp_json_figure(json, side, 1, LARGEST_COUNT, 0), LARGEST_COUNT);
        }
        *SP_PUSH(json->arena, into->boxes, into->box_count) = (sp_triton_box){
            sides ? bytes : 0, cJSON_IsTrue(sp_json_member(descriptor, "fp4_padded"))};
    }
}

static void read_figures(const sp_json *json, const cJSON *root, sp_triton_metadata *into)
{
    into->name = sp_json_text(json, sp_json_required(json, root, "name"));
    into->arch = cuda_arch(json, sp_json_member(root, "target"));
    into->shared_bytes =
        sp_json_figure(json, sp_json_required(json, root, "shared"), 0, SP_MAX_BYTES, 0);
    into->warps =
        sp_json_figure(json, sp_json_required(json, root, "num_warps"), 1, LARGEST_COUNT, 1);
    into->cluster_size =
        sp_json_figure(json, sp_json_member(root, "num_ctas"), 1, LARGEST_COUNT, 1);
    into->tensor_columns =
        sp_json_figure(json, sp_json_member(root, "tmem_size"), 0, LARGEST_COUNT, 0);
    read_boxes(json, sp_json_member(root, "tensordesc_meta"), into);
}

bool sp_read_triton_metadata(sp_arena *arena, sp_findings *findings, const sp_source *source,
                             sp_triton_metadata *metadata)
{
    int64_t errors = findings->errors;
    sp_json json = {arena, findings, source};
    sp_arena *scratch = sp_arena_child(arena);
    const cJSON *root = sp_json_parse(&json, scratch);
    if (root)
        read_figures(&json, root, metadata);
    sp_arena_free(scratch);
    return findings->errors == errors;
}
