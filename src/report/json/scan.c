#include "report/scan.h"

#include "report/findings.h"
#include "report/occupancy.h"

static void write_arch(sp_json_writer *json, sp_arena *scratch, sp_arch_name arch)
{
    sp_json_string(json, "arch", arch.arch ? sp_arch_text(scratch, arch) : NULL);
}

static void write_names(sp_json_writer *json, sp_arena *scratch, const sp_kernel *kernel)
{
    sp_json_string(json, "name", kernel->name);
    sp_json_string(json, "mangled", kernel->mangled);
    sp_json_string(json, "file", kernel->file);
    write_arch(json, scratch, kernel->arch);
}

static void write_verdict(sp_json_writer *json, const sp_scanned_build *build,
                          const sp_scan_verdict *verdict)
{
    sp_json_open(json, NULL, "{");
    sp_json_string(json, "target", verdict->target->name);
    sp_json_bool(json, "fits", verdict->fits);
    sp_json_bool(json, "estimate", verdict->is_estimate);
    sp_json_bool(json, "needs_opt_in", verdict->needs_opt_in);
    sp_json_int(json, "blocks_per_sm", verdict->blocks);
    sp_json_int(json, "warps_per_sm", verdict->warps);
    sp_write_limiters_json(json, verdict->limiters);
    sp_cliffs cliffs = sp_cliffs_of(build, verdict);
    sp_json_int_or_null(json, "bytes_before_cliff", cliffs.spare_bytes);
    sp_json_int_or_null(json, "bytes_past_cliff", cliffs.excess_bytes);
    sp_json_int_or_null(json, "registers_before_cliff", cliffs.spare_registers);
    sp_json_int_or_null(json, "registers_past_cliff", cliffs.excess_registers);
    sp_json_close(json, "}");
}

/* One line for each, so that a saved scan can be searched and compared by line. */
static void write_build(sp_json_writer *json, sp_arena *scratch, const sp_scanned_build *build)
{
    static const char *const sources[] = {
        [SP_FROM_LOG] = "log", [SP_FROM_CUBIN] = "cubin", [SP_FROM_TRITON] = "triton"};
    static const char *const origins[] = {[SP_LAUNCH_ASSUMED] = "assumed",
                                          [SP_LAUNCH_FROM_COMPILER] = "compiler",
                                          [SP_LAUNCH_FROM_USER] = "user"};
    const sp_kernel *kernel = build->kernel;
    sp_launch_figure threads = build->launch.threads, bytes = build->launch.dynamic_bytes;
    sp_json_open_line(json, NULL, "{");
    write_names(json, scratch, kernel);
    sp_json_string(json, "source", sources[kernel->origin]);
    sp_json_bool(json, "provisional", kernel->provisional);
    sp_json_int_or_null(json, "registers", kernel->registers);
    sp_json_int_or_null(json, "static_bytes", kernel->static_bytes);
    sp_json_int_or_null(json, "barriers", kernel->barriers);
    sp_json_int_or_null(json, "stack_bytes", kernel->stack_bytes);
    sp_json_int_or_null(json, "max_threads", kernel->max_threads);
    sp_json_int_or_null(json, "required_threads", kernel->required_threads);
    sp_json_int_or_null(json, "cluster_size", kernel->cluster_size);
    sp_json_int_or_null(json, "tensor_columns", kernel->tensor_columns);
    sp_json_int(json, "threads", threads.value);
    sp_json_bool(json, "threads_assumed", threads.origin == SP_LAUNCH_ASSUMED);
    sp_json_string(json, "threads_from", origins[threads.origin]);
    sp_json_int_or_null(json, "dynamic_bytes",
                        bytes.origin == SP_LAUNCH_ASSUMED ? -1 : bytes.value);
    sp_json_string(json, "dynamic_bytes_from", origins[bytes.origin]);
    sp_json_open(json, "targets", "[");
    for (int i = 0; i < build->verdict_count; i++)
        write_verdict(json, build, &build->verdicts[i]);
    sp_json_close(json, "]");
    sp_json_close(json, "}");
}

static void write_coverage(sp_json_writer *json, const sp_coverage *coverage)
{
    static const char *const words[SP_RUNS_COUNT] = {"none", "jit", "native"};
    sp_json_open_line(json, NULL, "{");
    sp_json_string(json, "target", coverage->target->name);
    sp_json_string(json, "runs", words[coverage->runs]);
    sp_json_open(json, "kernels", "{");
    for (int how = SP_RUNS_COUNT - 1; how >= 0; how--)
        sp_json_int(json, words[how], coverage->kernels[how]);
    sp_json_close(json, "}");
    sp_json_close(json, "}");
}

/* `figure` is NULL for a kernel that came or went. */
static void write_change(sp_json_writer *json, sp_arena *scratch, const sp_change *change,
                         const sp_changed_figure *figure)
{
    sp_json_open_line(json, NULL, "{");
    write_names(json, scratch, sp_changed_kernel(change));
    sp_json_string(json, "target", figure && figure->target ? figure->target->name : NULL);
    sp_json_string(json, "field", figure ? figure->key : "present");
    if (figure) {
        sp_json_int_or_null(json, "before", figure->before);
        sp_json_int_or_null(json, "after", figure->after);
    } else {
        sp_json_bool(json, "before", change->builds.before != NULL);
        sp_json_bool(json, "after", change->builds.after != NULL);
    }
    sp_json_bool(json, "regression", figure && figure->is_regression);
    sp_json_close(json, "}");
}

void sp_write_scan_json(sp_text *out, const sp_scan_outcome *outcome)
{
    const sp_scan *scan = outcome->scan;
    sp_arena *scratch = sp_arena_child(out->arena);
    sp_json_writer json = {.out = out};
    sp_json_open_versioned(&json, NULL);
    sp_json_bool(&json, "ok", outcome->ok);
    sp_json_open(&json, "coverage", "[");
    for (int t = 0; t < scan->target_count; t++)
        write_coverage(&json, &scan->coverage[t]);
    sp_json_close(&json, "]");
    sp_json_open(&json, "changes", "[");
    for (int i = 0; outcome->changes && i < outcome->changes->count; i++) {
        const sp_change *change = &outcome->changes->items[i];
        if (!change->figure_count)
            write_change(&json, scratch, change, NULL);
        for (int f = 0; f < change->figure_count; f++)
            write_change(&json, scratch, change, &change->figures[f]);
        sp_arena_reset(scratch);
    }
    sp_json_close(&json, "]");
    sp_write_findings_json(&json, &outcome->findings);
    sp_json_open(&json, "kernels", "[");
    for (int i = 0; i < scan->build_count; i++) {
        write_build(&json, scratch, &scan->builds[i]);
        sp_arena_reset(scratch);
    }
    sp_json_close(&json, "]");
    sp_json_close(&json, "}");
    sp_arena_free(scratch);
}
