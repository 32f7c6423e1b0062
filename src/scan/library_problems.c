#include "scan/problems.h"

#include "target/releases.h"

enum { NAMED_FAMILIES = 3 };

typedef struct {
    sp_arena *arena;
    const sp_scan *scan;
    sp_fleet fleet;
    sp_library_problem *found;
    int count;
} lister;

static void add(lister *l, sp_matrix_cell *cell, sp_code code, sp_severity severity,
                const char *why)
{
    *SP_PUSH(l->arena, l->found, l->count) =
        (sp_library_problem){.cell = cell, .code = code, .severity = severity, .why = why};
    cell->code_errors |= severity == SP_ERROR ? SP_CODE_BIT(code) : 0;
}

static bool requires(const lister *l, sp_code_requirement what)
{
    return l->fleet.required & 1U << what;
}

static const char *families_phrase(sp_arena *arena, const sp_matrix_cell *cell)
{
    sp_text text = {.arena = arena};
    int others = sp_missing_kernels(cell->kernels);
    for (int i = 0; i < cell->family_count && i < NAMED_FAMILIES; i++) {
        const sp_family *family = &cell->missing[i];
        sp_list_add(&text, "%s", family->name);
        if (family->kernels > 1 && cell->family_count > 1)
            sp_text_printf(&text, " (%s)", sp_commas(family->kernels).text);
        others -= family->kernels;
    }
    if (others)
        sp_text_printf(&text, " and %s more", sp_commas(others).text);
    return sp_text_string(&text);
}

static void check_code(lister *l, sp_matrix_cell *cell)
{
    int missing = sp_missing_kernels(cell->kernels), stubs = cell->kernels[SP_GETS_STUB];
    if (cell->has_nothing && stubs) {
        add(l, cell, SP_NO_IMAGE, SP_ERROR,
            sp_format(l->arena, "it has only stubs, whose bodies were compiled away: %s",
                      families_phrase(l->arena, cell)));
    } else if (cell->has_nothing && cell->target) {
        add(l, cell, SP_NO_IMAGE, SP_ERROR,
            sp_format(l->arena, "it has no code for sm_%d: it is built for %s", cell->target->arch,
                      sp_kinds_phrase(l->arena, cell->library->kinds)));
    } else if (missing) {
        const char *verb = missing == 1 ? "is" : "are";
        const char *what = !stubs             ? "built only for other GPUs"
                           : stubs == missing ? (stubs == 1 ? "only a stub" : "only stubs")
                                              : "stubs or built only for other GPUs";
        add(l, cell, SP_NO_IMAGE, requires(l, SP_REQUIRE_COMPLETE) ? SP_ERROR : SP_WARNING,
            sp_format(l->arena, "%s of %s kernels %s %s: %s", sp_commas(missing).text,
                      sp_commas(sp_all_kernels(cell->kernels)).text, verb, what,
                      families_phrase(l->arena, cell)));
    }
}

/* Whether the fleet's driver loads the code. */
static sp_outcome check_driver(lister *l, sp_matrix_cell *cell)
{
    int has = l->fleet.driver, of_gpu = sp_driver_of_gpu(cell->target);
    int release = cell->loaded->least_release;
    if (!has)
        return SP_HOLDS;
    if (cell->driver > sp_latest_driver() && has > sp_latest_driver()) {
        add(l, cell, SP_NOT_JUDGED, SP_ERROR,
            "it is from a later CUDA than this release of smemplan knows the driver of");
        return SP_UNJUDGED;
    }
    if (has < cell->driver && cell->driver > of_gpu) {
        add(l, cell, SP_OLD_DRIVER, SP_ERROR,
            sp_format(l->arena, "its %s needs driver %d or later (CUDA %d.%d), not %d",
                      cell->kernels[SP_GETS_PTX] ? "PTX" : "code", cell->driver, release / 100,
                      release % 100, has));
        return SP_FAILS;
    }
    if (has < of_gpu) {
        add(l, cell, SP_OLD_DRIVER, SP_ERROR,
            sp_format(l->arena, "the GPU itself needs driver %d or later, not %d", of_gpu, has));
        return SP_FAILS;
    }
    if (cell->driver && !cell->loaded->release_is_unknown)
        return SP_HOLDS;
    add(l, cell, SP_NOT_JUDGED, SP_ERROR,
        "it does not tell which CUDA built it, and so which driver it needs; give the binary");
    return SP_UNJUDGED;
}

static sp_runs_how runs_of(const sp_matrix_cell *cell, sp_outcome loads)
{
    if (loads == SP_FAILS)
        return SP_RUNS_NONE;
    if (loads == SP_UNJUDGED || cell->kernels[SP_GETS_UNKNOWN] || cell->library->has_lto)
        return SP_RUNS_UNKNOWN;
    if (sp_missing_kernels(cell->kernels))
        return SP_RUNS_PARTIAL;
    return cell->kernels[SP_GETS_PTX] ? SP_RUNS_JIT : SP_RUNS_NATIVE;
}

static void check_cell(lister *l, sp_matrix_cell *cell)
{
    int compiled = cell->kernels[SP_GETS_PTX];
    if (cell->library->has_lto && (cell->target || l->fleet.driver || l->fleet.required))
        add(l, cell, SP_NOT_JUDGED, SP_ERROR,
            "it has code for link-time optimization; scan what that is linked into");
    check_code(l, cell);
    if (cell->has_nothing || !cell->library->kernel_count) {
        cell->runs = cell->has_nothing ? SP_RUNS_NONE : SP_RUNS_UNKNOWN;
        return;
    }
    cell->runs = runs_of(cell, check_driver(l, cell));
    if (compiled && requires(l, SP_REQUIRE_NATIVE))
        add(l, cell, SP_NOT_NATIVE, SP_ERROR,
            sp_format(l->arena, "the driver would compile %s at load",
                      sp_counted(l->arena, compiled, "kernel")));
    if (cell->loaded->has_unread_launch)
        add(l, cell, SP_NOT_JUDGED, SP_ERROR,
            "the driver would compile Tile IR, which does not tell what a launch needs");
    if (cell->loaded->is_unpromised)
        add(l, cell, SP_NO_IMAGE, SP_WARNING,
            "it has only the cubins of other Ampere GPUs, which are reported to run on a Jetson "
            "Orin; NVIDIA does not promise it, so build for sm_87");
}

static bool is_better(const sp_matrix_cell *a, const sp_matrix_cell *b)
{
    if (!a->code_errors != !b->code_errors)
        return !a->code_errors;
    if (a->has_nothing != b->has_nothing)
        return b->has_nothing;
    if (a->runs != b->runs)
        return a->runs > b->runs;
    return a->driver < b->driver;
}

/* Of a library's builds for several CUDA versions, the best stands for all. If that has no error,
 * one warning names those that have. */
static void choose_versions(lister *l, const sp_matrix *matrix, int column, bool *is_excused)
{
    const sp_scan *scan = l->scan;
    sp_arena *scratch = sp_arena_child(l->arena);
    sp_matrix_cell **best = SP_NEW(scratch, sp_matrix_cell *, scan->library_count);
    sp_text *good = SP_NEW(scratch, sp_text, scan->library_count);
    sp_code_set *excused = SP_NEW(scratch, sp_code_set, scan->library_count);
    for (int i = 0; i < scan->library_count; i++) {
        sp_matrix_cell *cell = sp_cell_at(matrix, i, column);
        int first = cell->library->first_version;
        best[first] = !best[first] || is_better(cell, best[first]) ? cell : best[first];
    }
    for (int i = 0; i < scan->library_count; i++) {
        sp_matrix_cell *cell = sp_cell_at(matrix, i, column);
        int first = cell->library->first_version;
        cell->is_spare = cell != best[first];
        if (!cell->library->has_other_versions || best[first]->code_errors)
            continue;
        is_excused[cell - matrix->cells] = cell->code_errors != 0;
        excused[first] |= cell->code_errors;
        good[first].arena = scratch;
        if (!cell->code_errors)
            sp_list_add(&good[first], "%s", cell->library->label);
    }
    for (int i = 0; i < scan->library_count; i++) {
        if (!excused[i])
            continue;
        add(l, best[i], (sp_code)__builtin_ctzll(excused[i]), SP_WARNING,
            sp_format(l->arena, "of the builds for each CUDA version, only these will do: %s",
                      good[i].data));
        l->found[l->count - 1].is_of_versions = true;
    }
    sp_arena_free(scratch);
}

/* The order in which they are listed. */
static int urgency_of(const sp_library_problem *problem)
{
    return problem->severity == SP_ERROR ? 0 : problem->is_of_versions ? 1 : 2;
}

void sp_list_library_problems(sp_arena *arena, const sp_scan *scan, const sp_matrix *matrix,
                              sp_fleet fleet, sp_scan_problems *problems)
{
    lister l = {.arena = arena, .scan = scan, .fleet = fleet};
    bool *is_excused = SP_NEW(arena, bool, matrix->cell_count);
    for (int column = 0; column < matrix->column_count; column++) {
        for (int i = 0; i < scan->library_count; i++)
            check_cell(&l, sp_cell_at(matrix, i, column));
        choose_versions(&l, matrix, column, is_excused);
    }
    for (int urgency = 0; urgency <= 2; urgency++)
        for (int i = 0; i < l.count; i++)
            if (urgency_of(&l.found[i]) == urgency &&
                !is_excused[l.found[i].cell - matrix->cells] &&
                (l.found[i].severity == SP_ERROR || !l.found[i].cell->is_spare))
                *SP_PUSH(arena, problems->of_libraries, problems->library_count) = l.found[i];
}
