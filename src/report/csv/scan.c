#include "report/scan.h"

#include "report/csv/cell.h"
#include "report/scan_summary.h"

#include <inttypes.h>

/* Each cell after a row's first. One that is not known is empty. */
static void put_number(sp_text *out, int64_t value)
{
    if (value < 0)
        sp_text_put(out, ",");
    else
        sp_text_printf(out, ",%" PRId64, value);
}

static void put_bool(sp_text *out, bool value)
{
    sp_text_put(out, value ? ",true" : ",false");
}

static void start_row(sp_text *out, sp_arena *scratch, const sp_kernel *kernel,
                      const sp_target *target)
{
    sp_text_printf(out, "%s,%s,%s,%s,%s", sp_csv_text(scratch, kernel->name),
                   sp_csv_text(scratch, kernel->mangled), sp_csv_text(scratch, kernel->file),
                   sp_built_for(scratch, kernel), target ? sp_csv_text(scratch, target->name) : "");
    sp_arena_reset(scratch);
}

/* `verdict` is NULL for a build that runs on no target. */
static void write_build(sp_text *out, sp_arena *scratch, const sp_scanned_build *build,
                        const sp_scan_verdict *verdict)
{
    const sp_kernel *kernel = build->kernel;
    sp_launch_figure threads = build->launch.threads, bytes = build->launch.dynamic_bytes;
    start_row(out, scratch, kernel, verdict ? verdict->target : NULL);
    put_number(out, kernel->registers);
    put_number(out, kernel->static_bytes);
    put_number(out, kernel->barriers);
    put_number(out, kernel->stack_bytes);
    put_number(out, kernel->max_threads);
    put_number(out, threads.value);
    put_bool(out, threads.origin == SP_LAUNCH_ASSUMED);
    put_number(out, bytes.origin == SP_LAUNCH_ASSUMED ? -1 : bytes.value);
    if (!verdict) {
        sp_text_put(out, ",,,,,\n");
        return;
    }
    bool has_blocks = sp_knows_occupancy(build, verdict);
    put_bool(out, sp_is_yes(sp_outcome_of_launch(verdict)));
    put_bool(out, verdict->needs_opt_in);
    put_number(out, has_blocks ? verdict->blocks : -1);
    sp_text_put(out, ",");
    for (int i = 0, written = 0; has_blocks && i < SP_LIMIT_COUNT; i++)
        if (verdict->limiters & 1U << i)
            sp_text_printf(out, "%s%s", written++ ? " " : "", sp_limiter_name((sp_limiter)i));
    put_bool(out, verdict->doubt == SP_FIGURES_ESTIMATED);
    sp_text_put(out, "\n");
}

static void write_builds(sp_text *out, sp_arena *scratch, const sp_scan *scan)
{
    sp_text_put(out, "name,mangled,file,arch,target,registers,static_bytes,barriers,stack_bytes,"
                     "max_threads,threads,threads_assumed,dynamic_bytes,fits,needs_opt_in,"
                     "blocks_per_sm,limiters,estimate\n");
    for (int i = 0; i < scan->build_count; i++) {
        const sp_scanned_build *build = &scan->builds[i];
        if (!build->verdict_count)
            write_build(out, scratch, build, NULL);
        for (int v = 0; v < build->verdict_count; v++)
            write_build(out, scratch, build, &build->verdicts[v]);
    }
}

static void write_changes(sp_text *out, sp_arena *scratch, const sp_changes *changes)
{
    sp_text_put(out, "name,mangled,file,arch,target,field,before,after,regression\n");
    for (int i = 0; i < changes->count; i++) {
        const sp_change *change = &changes->items[i];
        if (!change->figure_count) {
            start_row(out, scratch, sp_changed_kernel(change), NULL);
            sp_text_printf(out, ",present,%s,false\n",
                           change->builds.after ? "false,true" : "true,false");
        }
        for (int f = 0; f < change->figure_count; f++) {
            const sp_changed_figure *figure = &change->figures[f];
            start_row(out, scratch, sp_changed_kernel(change), figure->target);
            sp_text_printf(out, ",%s", figure->key);
            put_number(out, figure->before);
            put_number(out, figure->after);
            put_bool(out, figure->is_regression);
            sp_text_put(out, "\n");
        }
    }
}

static void write_matrix(sp_text *out, sp_arena *scratch, const sp_matrix *matrix)
{
    sp_text_put(out, "library,target,runs,ok,driver,native,jit,none,stubs,unknown\n");
    for (int i = 0; i < matrix->cell_count; i++) {
        const sp_matrix_cell *cell = &matrix->cells[i];
        sp_text_printf(out, "%s,%s,%s", sp_csv_text(scratch, cell->library->name),
                       cell->target ? sp_csv_text(scratch, cell->target->name) : "",
                       sp_runs_name(cell->runs));
        put_bool(out, sp_is_yes(sp_outcome_of_cell(cell)));
        put_number(out, cell->driver ? cell->driver : -1);
        put_number(out, cell->kernels[SP_GETS_NATIVE]);
        put_number(out, cell->kernels[SP_GETS_PTX]);
        put_number(out, sp_missing_kernels(cell->kernels));
        put_number(out, cell->kernels[SP_GETS_STUB]);
        put_number(out, cell->kernels[SP_GETS_UNKNOWN]);
        sp_text_put(out, "\n");
        sp_arena_reset(scratch);
    }
}

void sp_write_scan_csv(sp_text *out, const sp_scan_outcome *outcome)
{
    sp_arena *scratch = sp_arena_child(out->arena);
    if (outcome->is_summary)
        write_matrix(out, scratch, &outcome->matrix);
    else if (outcome->changes)
        write_changes(out, scratch, outcome->changes);
    else
        write_builds(out, scratch, outcome->scan);
    sp_arena_free(scratch);
}
