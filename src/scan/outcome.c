#include "scan/outcome.h"

#include "base/arith.h"

static sp_code_set errors_of(const sp_findings *findings)
{
    sp_code_set codes = 0;
    for (int i = 0; i < findings->count; i++)
        if (findings->items[i].severity == SP_ERROR)
            codes |= SP_CODE_BIT(findings->items[i].code);
    return codes;
}

/* Gives the column's errors. A launch that fails does so in any build that the package may load. */
static sp_code_set sum_up(const sp_scan_outcome *outcome, int column, sp_coverage *coverage)
{
    const sp_scan *scan = outcome->scan;
    sp_code_set errors = 0;
    bool driver_is_unknown = false;
    *coverage = (sp_coverage){.target = sp_target_of_column(scan, column),
                              .runs = outcome->input_errors ? SP_RUNS_UNKNOWN : SP_RUNS_NATIVE};
    for (int i = 0; i < scan->library_count; i++) {
        const sp_matrix_cell *cell = sp_cell_at(&outcome->matrix, i, column);
        errors |= cell->launch_errors;
        coverage->failing_kernels += cell->failing_kernels;
        coverage->sparse_kernels += cell->sparse_kernels;
        coverage->unjudged_kernels += cell->unjudged_kernels;
        coverage->launch_is_unknown |= cell->loaded->launch_is_unknown || cell->library->has_lto;
        if (cell->is_spare)
            continue;
        errors |= cell->code_errors;
        coverage->runs = (sp_runs_how)sp_min(coverage->runs, cell->runs);
        coverage->driver = (int)sp_max(coverage->driver, cell->driver);
        driver_is_unknown |= cell->loaded->release_is_unknown || !cell->driver;
        coverage->is_unpromised |= cell->loaded->is_unpromised;
        for (int gets = 0; gets < SP_GETS_COUNT; gets++)
            coverage->kernels[gets] += cell->kernels[gets];
    }
    if (driver_is_unknown)
        coverage->driver = 0;
    return errors;
}

void sp_judge_scan(sp_arena *arena, sp_scan_outcome *outcome, sp_fleet fleet)
{
    const sp_scan *scan = outcome->scan;
    outcome->matrix = sp_matrix_of(arena, scan);
    outcome->problems = (sp_scan_problems){.of_rules.arena = arena};
    sp_list_library_problems(arena, scan, &outcome->matrix, fleet, &outcome->problems);
    sp_list_launch_problems(arena, scan, &outcome->matrix, &outcome->problems);

    /* What was not read, or a launch that found no kernel, may be about any GPU. */
    sp_code_set of_all = errors_of(&outcome->problems.of_rules) |
                         (outcome->input_errors ? SP_CODE_BIT(SP_BAD_INPUT) : 0);
    outcome->coverage = SP_NEW(arena, sp_coverage, scan->column_count);
    for (int column = 0; column < scan->column_count; column++) {
        sp_code_set errors = of_all | sum_up(outcome, column, &outcome->coverage[column]);
        outcome->coverage[column].outcome = sp_outcome_of_codes(errors);
        outcome->errors |= errors;
    }
    if (outcome->changes)
        outcome->errors |= errors_of(&outcome->changes->findings) |
                           (outcome->changes->regressions ? SP_CODE_BIT(SP_REGRESSION) : 0);
    outcome->outcome = sp_outcome_of_codes(outcome->errors);
}

const char *sp_runs_name(sp_runs_how runs)
{
    static const char *const names[] = {"none", "unknown", "partial", "jit", "native"};
    return names[runs];
}
