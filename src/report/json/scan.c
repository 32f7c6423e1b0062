#include "report/scan.h"

#include "report/findings.h"
#include "report/occupancy.h"
#include "report/scan_matrix.h"
#include "report/scan_summary.h"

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
    sp_outcome outcome = sp_outcome_of_launch(verdict);
    bool has_blocks = sp_knows_occupancy(build, verdict);
    sp_json_bool(json, "fits", sp_is_yes(outcome));
    sp_json_string(json, "outcome", sp_outcome_name(outcome));
    sp_json_bool(json, "estimate", verdict->doubt == SP_FIGURES_ESTIMATED);
    sp_json_bool(json, "needs_opt_in", verdict->needs_opt_in);
    sp_json_int_or_null(json, "blocks_per_sm", has_blocks ? verdict->blocks : -1);
    sp_json_int_or_null(json, "warps_per_sm", has_blocks ? verdict->warps : -1);
    sp_write_limiters_json(json, has_blocks ? verdict->limiters : 0);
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
    static const char *const sources[] = {[SP_FROM_LOG] = "log",
                                          [SP_FROM_CUBIN] = "cubin",
                                          [SP_FROM_TRITON] = "triton",
                                          [SP_FROM_PTX] = "ptx"};
    static const char *const origins[] = {[SP_LAUNCH_ASSUMED] = "assumed",
                                          [SP_LAUNCH_FROM_COMPILER] = "compiler",
                                          [SP_LAUNCH_FROM_LAYOUT] = "layout",
                                          [SP_LAUNCH_FROM_USER] = "user"};
    const sp_kernel *kernel = build->kernel;
    sp_launch_figure threads = build->launch.threads, bytes = build->launch.dynamic_bytes;
    sp_json_open_line(json, NULL, "{");
    write_names(json, scratch, kernel);
    sp_json_string(json, "library", kernel->library);
    sp_json_string(json, "source", sources[kernel->origin]);
    sp_json_bool(json, "provisional", kernel->provisional);
    sp_json_bool(json, "stub", kernel->body == SP_BODY_STUB);
    sp_json_int_or_null(json, "registers", kernel->registers);
    sp_json_int_or_null(json, "static_bytes", kernel->static_bytes);
    sp_json_int_or_null(json, "barriers", kernel->barriers);
    sp_json_int_or_null(json, "stack_bytes", kernel->stack_bytes);
    sp_json_int_or_null(json, "max_threads", kernel->max_threads);
    sp_json_int_or_null(json, "required_threads", kernel->required_threads);
    sp_json_int_or_null(json, "cluster_size", kernel->cluster_size);
    sp_json_int_or_null(json, "tensor_columns", kernel->tensor_columns);
    if (kernel->record) {
        sp_json_string(json, "layout", kernel->record->layout);
        sp_json_int_or_null(json, "layout_cluster_size", kernel->record->cluster_size);
    }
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

/* What the whole input and each of its libraries have on a target. The object is left open. */
static void open_coverage(sp_json_writer *json, const sp_target *target, sp_runs_how runs,
                          sp_outcome outcome, const int *kernels, int driver)
{
    sp_json_open_line(json, NULL, "{");
    sp_json_string(json, "target", target->name);
    sp_json_string(json, "runs", sp_runs_name(runs));
    sp_json_bool(json, "ok", sp_is_yes(outcome));
    sp_json_int_or_null(json, "driver", driver ? driver : -1);
    sp_json_open(json, "kernels", "{");
    sp_json_int(json, "native", kernels[SP_GETS_NATIVE]);
    sp_json_int(json, "jit", kernels[SP_GETS_PTX]);
    sp_json_int(json, "none", sp_missing_kernels(kernels));
    sp_json_close(json, "}");
    sp_json_int(json, "stubs", kernels[SP_GETS_STUB]);
    sp_json_int(json, "unknown", kernels[SP_GETS_UNKNOWN]);
}

static void write_cell(sp_json_writer *json, const sp_matrix_cell *cell)
{
    open_coverage(json, cell->target, cell->runs, sp_outcome_of_cell(cell), cell->kernels,
                  cell->driver);
    sp_json_open(json, "missing", "[");
    for (int i = 0; i < cell->family_count; i++) {
        sp_json_open(json, NULL, "{");
        sp_json_string(json, "family", cell->missing[i].name);
        sp_json_int(json, "kernels", cell->missing[i].kernels);
        sp_json_int(json, "stubs", cell->missing[i].stubs);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
    sp_json_close(json, "}");
}

static void write_archs(sp_json_writer *json, sp_arena *scratch, const char *key,
                        sp_image_kinds kinds, sp_code_form form)
{
    sp_json_open_line(json, key, "[");
    for (int i = 0; i < kinds.count; i++)
        if (kinds.items[i].form == form)
            sp_json_string(json, NULL, sp_arch_text(scratch, kinds.items[i].arch));
    sp_json_close(json, "]");
}

static void write_library(sp_json_writer *json, sp_arena *scratch, const sp_scan_outcome *outcome,
                          int index)
{
    const sp_scan *scan = outcome->scan;
    const sp_scanned_library *library = &scan->libraries[index];
    int driver = sp_least_driver_of(outcome, index);
    sp_json_open(json, NULL, "{");
    sp_json_string(json, "library", library->name);
    sp_json_string(json, "version_of",
                   library->has_other_versions ? scan->libraries[library->first_version].name
                                               : NULL);
    sp_json_string(json, "cuda", sp_release_text(scratch, library->release));
    sp_json_int_or_null(json, "driver", driver ? driver : -1);
    write_archs(json, scratch, "cubins", library->kinds, SP_CUBIN);
    write_archs(json, scratch, "ptx", library->kinds, SP_PTX);
    sp_json_open(json, "coverage", "[");
    for (int t = 0; t < scan->target_count; t++)
        write_cell(json, sp_cell_at(&outcome->matrix, index, t));
    sp_json_close(json, "]");
    sp_json_close(json, "}");
}

static void write_matrix(sp_json_writer *json, sp_arena *scratch, const sp_scan_outcome *outcome)
{
    sp_json_open(json, "coverage", "[");
    for (int t = 0; t < outcome->scan->target_count; t++) {
        const sp_coverage *all = &outcome->coverage[t];
        open_coverage(json, all->target, all->runs, all->outcome, all->kernels, all->driver);
        sp_json_close(json, "}");
    }
    sp_json_close(json, "]");
    sp_json_open(json, "libraries", "[");
    for (int i = 0; i < outcome->scan->library_count; i++) {
        write_library(json, scratch, outcome, i);
        sp_arena_reset(scratch);
    }
    sp_json_close(json, "]");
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
    sp_json_bool(&json, "ok", sp_is_yes(outcome->outcome));
    sp_json_bool(&json, "summary", outcome->is_summary);
    sp_json_string(&json, "kernel", outcome->kernel);
    write_matrix(&json, scratch, outcome);
    sp_json_open(&json, "changes", "[");
    for (int i = 0; !outcome->is_summary && outcome->changes && i < outcome->changes->count; i++) {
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
    for (int i = 0; !outcome->is_summary && i < scan->build_count; i++) {
        write_build(&json, scratch, &scan->builds[i]);
        sp_arena_reset(scratch);
    }
    sp_json_close(&json, "]");
    sp_json_close(&json, "}");
    sp_arena_free(scratch);
}
