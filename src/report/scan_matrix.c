#include "report/scan_matrix.h"

#include "base/arith.h"
#include "target/releases.h"

enum { USUAL_ROWS = 16 };

typedef enum { TERM_PTX, TERM_SHARE, TERM_STUBS, TERM_DRIVER, TERM_VERSIONS, TERM_COUNT } term;

typedef struct {
    sp_arena *arena;
    const sp_scan_outcome *outcome;
    unsigned terms; /* 1 << term, for each that is used */
} viewer;

bool sp_shows_matrix(const sp_scan_outcome *outcome)
{
    return outcome->is_summary || (outcome->scan->library_count > 1 && outcome->scan->target_count);
}

const char *sp_release_text(sp_arena *arena, int release)
{
    return release ? sp_format(arena, "%d.%d", release / 100, release % 100) : NULL;
}

const char *sp_driver_text(sp_arena *arena, int driver)
{
    if (driver > sp_latest_driver())
        return sp_format(arena, ">%d", sp_latest_driver());
    return driver ? sp_format(arena, "%d", driver) : "";
}

int sp_least_driver_of(const sp_scan_outcome *outcome, int library)
{
    int least = 0;
    for (int column = 0; column < outcome->matrix.column_count; column++) {
        const sp_matrix_cell *cell = sp_cell_at(&outcome->matrix, library, column);
        int release = cell->loaded->least_release;
        if (cell->driver && (!least || release < least))
            least = release;
    }
    return least ? sp_driver_of_release(least) : 0;
}

/* "native", "PTX", "87%" or "87% PTX". Some but not all is never shown as 0% or 100%. */
static void put_code(viewer *v, sp_text *text, const sp_matrix_cell *cell)
{
    int64_t all = sp_all_kernels(cell->kernels), missing = sp_missing_kernels(cell->kernels);
    int percent = (int)((all - missing) * 100 / sp_max(all, 1));
    bool has_ptx = cell->kernels[SP_GETS_PTX] > 0;
    if (missing)
        sp_text_printf(text, "%s%d%%%s", percent ? "" : "<", percent ? percent : 1,
                       has_ptx ? " " : "");
    sp_text_put(text, has_ptx ? "PTX" : missing ? "" : "native");
    v->terms |= (missing ? 1U << TERM_SHARE : 0) | (has_ptx ? 1U << TERM_PTX : 0);
}

static const char *words_for(viewer *v, const sp_matrix_cell *cell, int usual_driver)
{
    sp_text text = {.arena = v->arena};
    if (cell->has_nothing) {
        v->terms |= cell->kernels[SP_GETS_STUB] ? 1U << TERM_STUBS : 0;
        return cell->kernels[SP_GETS_STUB] ? "stubs" : "none";
    }
    int driver = (int)sp_max(cell->driver, sp_driver_of_gpu(cell->target));
    if (cell->code_errors & SP_CODE_BIT(SP_OLD_DRIVER))
        return sp_format(v->arena, "needs %s", sp_driver_text(v->arena, driver));
    if (cell->failing_kernels || cell->sparse_kernels)
        return sp_format(v->arena, "%s failing",
                         sp_commas(cell->failing_kernels + cell->sparse_kernels).text);
    if (cell->runs == SP_RUNS_UNKNOWN || sp_outcome_of_cell(cell) == SP_UNJUDGED)
        return "not judged";
    if (!cell->target)
        return sp_kinds_phrase(v->arena, cell->library->kinds);
    put_code(v, &text, cell);
    if (driver > sp_max(usual_driver, sp_driver_of_gpu(cell->target))) {
        sp_text_printf(&text, " (%s)", sp_driver_text(v->arena, driver));
        v->terms |= 1U << TERM_DRIVER;
    }
    return text.data;
}

static sp_matrix_row row_of(viewer *v, int library)
{
    const sp_scan *scan = v->outcome->scan;
    const sp_scanned_library *of = &scan->libraries[library];
    int driver = sp_least_driver_of(v->outcome, library);
    sp_matrix_row row = {.library = of->label,
                         .cuda = of->release ? sp_release_text(v->arena, of->release) : "",
                         .driver = sp_driver_text(v->arena, driver),
                         .entries = SP_NEW(v->arena, sp_matrix_entry, scan->column_count)};
    for (int column = 0; column < scan->column_count; column++) {
        const sp_matrix_cell *cell = sp_cell_at(&v->outcome->matrix, library, column);
        row.entries[column] = (sp_matrix_entry){
            words_for(v, cell, driver), sp_outcome_of_cell(cell), cell->runs == SP_RUNS_NATIVE};
    }
    v->terms |= of->has_other_versions ? 1U << TERM_VERSIONS : 0;
    return row;
}

/* The driver that each GPU needs for the whole of the input. */
static sp_matrix_row row_of_drivers(const viewer *v)
{
    const sp_scan *scan = v->outcome->scan;
    sp_matrix_row row = {"least driver", "", "",
                         SP_NEW(v->arena, sp_matrix_entry, scan->column_count)};
    for (int column = 0; column < scan->column_count; column++) {
        int driver = v->outcome->coverage[column].driver;
        row.entries[column] =
            (sp_matrix_entry){driver ? sp_driver_text(v->arena, driver) : "-", SP_HOLDS, true};
    }
    return row;
}

static bool has_error(const sp_scan_outcome *outcome, int library)
{
    for (int column = 0; column < outcome->matrix.column_count; column++)
        if (!sp_is_yes(sp_outcome_of_cell(sp_cell_at(&outcome->matrix, library, column))))
            return true;
    return false;
}

static const char *legend_of(const viewer *v)
{
    static const char *const meanings[TERM_COUNT] = {
        "PTX: the driver compiles it at load.",
        "A percentage: the kernels that have code there.",
        "Stubs: the bodies were compiled away.",
        "In brackets: the later driver that it needs there.",
        "Of a library's builds for each CUDA version one will do, if the package loads that one.",
    };
    sp_text text = {.arena = v->arena};
    for (int i = 0; i < TERM_COUNT; i++)
        if (v->terms & 1U << i)
            sp_text_printf(&text, "%s%s", text.length ? " " : "", meanings[i]);
    return sp_text_string(&text);
}

sp_matrix_view sp_view_matrix(sp_arena *arena, const sp_scan_outcome *outcome, bool all)
{
    const sp_scan *scan = outcome->scan;
    viewer v = {.arena = arena, .outcome = outcome};
    sp_matrix_view view = {.headings = SP_NEW(arena, const char *, scan->column_count)};
    for (int column = 0; column < scan->column_count; column++)
        view.headings[column] = scan->target_count ? scan->targets[column].name : "code";
    int room = all ? scan->library_count : USUAL_ROWS, room_for_sound = room;
    for (int i = 0; i < scan->library_count; i++)
        room_for_sound -= has_error(outcome, i);
    for (int i = 0; i < scan->library_count && view.row_count < room; i++) {
        if (!has_error(outcome, i) && room_for_sound-- <= 0)
            continue;
        sp_matrix_row row = row_of(&v, i);
        *SP_PUSH(arena, view.rows, view.row_count) = row;
    }
    view.left_out = scan->library_count - view.row_count;
    if (scan->target_count)
        *SP_PUSH(arena, view.rows, view.row_count) = row_of_drivers(&v);
    view.legend = legend_of(&v);
    return view;
}
