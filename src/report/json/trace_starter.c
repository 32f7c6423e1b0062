#include "report/trace.h"

#include "base/json_writer.h"
#include "judge/result.h"
#include "target/target.h"

#include <string.h>

const char *sp_starter_saving(sp_arena *arena, const sp_starter *starter)
{
    const char *launched = sp_counted(arena, starter->launched_bytes, "byte");
    if (starter->incomplete)
        return sp_format(arena,
                         "some accesses were not seen, so the regions fill all %s and are always "
                         "live",
                         launched);
    int64_t saved = starter->launched_bytes - starter->packed_bytes;
    return sp_format(arena, "packing %s would save %s of the launch's %s",
                     sp_counted(arena, starter->region_count, "region"),
                     saved > 0 ? sp_commas(saved).text : "none", launched);
}

/* "gemm" of "ns::gemm<float, 64>". */
static const char *plain_name(sp_arena *arena, const char *kernel)
{
    size_t end = strcspn(kernel, "<"), start = end;
    while (start > 0 && sp_word_length(kernel + start - 1))
        start--;
    const char *name = sp_substring(arena, kernel + start, end - start);
    return sp_is_identifier(name) ? name : "kernel";
}

static void write_shape(sp_json_writer *json, const char *key, const int64_t shape[3])
{
    if (shape[1] == 1 && shape[2] == 1) {
        sp_json_int(json, key, shape[0]);
        return;
    }
    sp_json_open_line(json, key, "[");
    for (int d = 0; d < 3; d++)
        sp_json_int(json, NULL, shape[d]);
    sp_json_close(json, "]");
}

static void write_region(sp_json_writer *json, const sp_starter *starter, const sp_region *region)
{
    sp_arena *arena = json->out->arena;
    const char *const *phases = starter->phases.items;
    sp_run live = region->live;
    sp_json_open_line(json, NULL, "{");
    sp_json_string(json, "name", sp_format(arena, "at_%d", (int)region->offset));
    sp_json_string(json, "type", "uint8_t");
    sp_json_int(json, "count", region->bytes);
    sp_json_int(json, "align", region->align);
    if (live.end - live.begin < starter->phases.count)
        sp_json_string(json, "live",
                       live.end - live.begin == 1
                           ? phases[live.begin]
                           : sp_format(arena, "%s..%s", phases[live.begin], phases[live.end - 1]));
    if (region->site)
        sp_json_string(json, "description",
                       sp_format(arena, "first used by the %s at %s",
                                 sp_operation_name(region->kind),
                                 sp_site_name(arena, region->site)));
    sp_json_close(json, "}");
}

void sp_write_traced_layout(sp_text *out, const sp_starter *starter, const char *kernel)
{
    sp_arena *arena = out->arena;
    const sp_recorded_launch *launch = starter->launch;
    sp_json_writer json = {.out = out};
    sp_json_open_versioned(&json, NULL);
    sp_json_string(&json, "name", plain_name(arena, kernel));
    sp_json_string(&json, "description",
                   sp_format(arena,
                             "From one run of %s on %s; other inputs may use more bytes, or use "
                             "them for longer. In that run, %s.",
                             kernel, launch->device, sp_starter_saving(arena, starter)));
    sp_target target;
    if (sp_target_of_arch(launch->arch, &target)) { /* the GPU may be newer than the table */
        sp_json_open_line(&json, "targets", "[");
        sp_json_string(&json, NULL, target.name);
        sp_json_close(&json, "]");
    }
    write_shape(&json, "block", launch->block);
    if (launch->cluster_blocks > 1)
        write_shape(&json, "cluster", launch->cluster);
    if (launch->registers)
        sp_json_int(&json, "registers", launch->registers);
    if (starter->is_static)
        sp_json_string(&json, "storage", "static");
    else if (launch->static_bytes)
        sp_json_int(&json, "static_bytes", launch->static_bytes);
    sp_json_open_line(&json, "phases", "[");
    for (int i = 0; i < starter->phases.count; i++)
        sp_json_string(&json, NULL, starter->phases.items[i]);
    sp_json_close(&json, "]");
    sp_json_open(&json, "buffers", "[");
    for (int i = 0; i < starter->region_count; i++)
        write_region(&json, starter, &starter->regions[i]);
    sp_json_close(&json, "]");
    sp_json_close(&json, "}");
}
