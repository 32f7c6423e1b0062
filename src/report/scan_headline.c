/* The first line of a scan's report. It says "runs" only of a launch that is known and was judged,
 * and otherwise no more than that there is code. */
#include "report/scan_summary.h"

#include "base/arith.h"
#include "report/scan_matrix.h"

#include <string.h>

/* Words around a list of targets: "runs on" T4, A100 ", except for some kernels". */
typedef struct {
    const char *before, *preposition, *after;
    sp_text targets;
} clause;

typedef struct {
    sp_arena *arena;
    const sp_scan_outcome *outcome;
    clause *clauses;
    int count;
} headline;

/* Targets of which the same is said share a clause. */
static void say(headline *h, const sp_target *target, const char *before, const char *preposition,
                const char *after)
{
    int i = 0;
    while (i < h->count &&
           (strcmp(h->clauses[i].before, before) != 0 || strcmp(h->clauses[i].after, after) != 0))
        i++;
    if (i == h->count)
        *SP_PUSH(h->arena, h->clauses, h->count) =
            (clause){before, preposition, after, {.arena = h->arena}};
    if (target)
        sp_list_add(&h->clauses[i].targets, "%s", target->name);
}

static void say_of_all(headline *h, const char *words)
{
    say(h, NULL, words, "", "");
}

/* The libraries that have one kind of error in a column. */
typedef struct {
    int count, of; /* builds for several CUDA versions count once */
    const sp_matrix_cell *first;
    int driver;
} culprits;

static culprits culprits_of(const headline *h, int column, sp_code code, bool has_nothing)
{
    culprits found = {0};
    for (int i = 0; i < h->outcome->scan->library_count; i++) {
        const sp_matrix_cell *cell = sp_cell_at(&h->outcome->matrix, i, column);
        found.of += !cell->is_spare;
        if (cell->is_spare || !(cell->code_errors & SP_CODE_BIT(code)) ||
            cell->has_nothing != has_nothing)
            continue;
        found.first = found.count++ ? found.first : cell;
        found.driver =
            (int)sp_max(found.driver, sp_max(cell->driver, sp_driver_of_gpu(cell->target)));
    }
    return found;
}

/* `of_one` and `of_many` follow a name or a count, or nothing if all libraries are meant. */
static void blame(headline *h, culprits who, const char *of_one, const char *of_many,
                  const char *preposition)
{
    if (!who.count)
        return;
    const char *words =
        who.count == who.of ? of_one
        : who.count == 1
            ? sp_format(h->arena, "%s %s", who.first->library->label, of_one)
            : sp_format(h->arena, "%s libraries %s", sp_commas(who.count).text, of_many);
    say(h, who.first->target, words, preposition, "");
}

static void count_kernels(headline *h, const sp_target *target, int count, const char *before,
                          const char *after)
{
    if (count)
        say(h, target,
            sp_format(h->arena, "%s%s%s", before, sp_counted(h->arena, count, "kernel"), after),
            "on", "");
}

static void say_faults(headline *h, int column)
{
    const sp_coverage *coverage = &h->outcome->coverage[column];
    culprits bare = culprits_of(h, column, SP_NO_IMAGE, true);
    if (bare.count == 1 && bare.first->kernels[SP_GETS_STUB])
        blame(h, bare, "has only stubs", "", "for");
    else
        blame(h, bare, "does not run", "do not run", "on");
    culprits late = culprits_of(h, column, SP_OLD_DRIVER, false);
    const char *driver = sp_driver_text(h->arena, late.driver);
    blame(h, late, sp_format(h->arena, "needs driver %s", driver),
          sp_format(h->arena, "need driver %s", driver), "on");
    blame(h, culprits_of(h, column, SP_NO_IMAGE, false), "lacks some kernels", "lack some kernels",
          "for");
    blame(h, culprits_of(h, column, SP_NOT_NATIVE, false), "lacks native code", "lack native code",
          "for");
    count_kernels(h, coverage->target, coverage->failing_kernels, "", " cannot launch");
    count_kernels(h, coverage->target, coverage->sparse_kernels, "too few blocks of ", "");
    count_kernels(h, coverage->target, coverage->unjudged_kernels, "", " not judged");
    blame(h, culprits_of(h, column, SP_NOT_JUDGED, false), "not judged", "not judged", "on");
}

static bool has_faults(const sp_scan_outcome *outcome, int column)
{
    for (int i = 0; i < outcome->scan->library_count; i++) {
        const sp_matrix_cell *cell = sp_cell_at(&outcome->matrix, i, column);
        if (cell->launch_errors || (cell->code_errors && !cell->is_spare))
            return true;
    }
    return false;
}

static bool lacks_versions(const sp_scan_outcome *outcome, int column)
{
    for (int i = 0; i < outcome->scan->library_count; i++)
        if (sp_cell_at(&outcome->matrix, i, column)->code_errors)
            return true;
    return false;
}

static void say_what_holds(headline *h, int column)
{
    const sp_scan *scan = h->outcome->scan;
    const sp_coverage *coverage = &h->outcome->coverage[column];
    bool runs =
        sp_is_yes(coverage->outcome) && !coverage->launch_is_unknown && !coverage->is_unpromised;
    int missing = sp_missing_kernels(coverage->kernels);
    sp_text after = {.arena = h->arena};
    if (coverage->kernels[SP_GETS_PTX])
        sp_text_put(&after, runs ? " once the driver has compiled its PTX" : " as PTX");
    if (missing)
        sp_text_put(&after, missing > sp_all_kernels(coverage->kernels) / 2
                                ? ", except for most kernels"
                                : ", except for some kernels");
    if (lacks_versions(h->outcome, column))
        sp_text_put(&after, ", with some CUDA versions");
    if (coverage->is_unpromised)
        sp_text_put(&after, ", though NVIDIA does not promise it");
    if (coverage->target) {
        say(h, coverage->target, runs ? "runs" : "has code", runs ? "on" : "for",
            sp_text_string(&after));
        return;
    }
    const char *kernels = sp_counted(h->arena, scan->kernel_count, "kernel");
    if (runs || !scan->kinds.count)
        say_of_all(h, sp_format(h->arena, "%s%s", kernels, runs ? " can launch" : ""));
    else
        say_of_all(h, sp_format(h->arena, "%s, %s %s", kernels,
                                scan->kinds.items->form == SP_PTX ? "only as" : "with code for",
                                sp_kinds_phrase(h->arena, scan->kinds)));
}

static void say_changes(headline *h, const sp_changes *changes)
{
    int regressions = changes->regressions + changes->losses;
    if (regressions)
        say_of_all(h, sp_counted(h->arena, regressions, "regression"));
    if (!changes->changed && !changes->unchanged)
        say_of_all(h, "nothing was compared with the baseline");
    else if (changes->findings.count > changes->losses)
        say_of_all(h, "not all of it was compared with the baseline");
    else if (!regressions)
        say_of_all(h, "no regressions");
}

const char *sp_scan_verdict_phrase(sp_arena *arena, const sp_scan_outcome *outcome)
{
    const sp_scan *scan = outcome->scan;
    headline h = {.arena = arena, .outcome = outcome};
    int unused_rules = outcome->problems.of_rules.count;
    if (outcome->input_errors)
        say_of_all(&h, "not all of it could be read");
    if (outcome->changes)
        say_changes(&h, outcome->changes);
    if (unused_rules)
        say_of_all(&h, sp_format(arena, "%s stated launch%s found no kernel",
                                 sp_commas(unused_rules).text, unused_rules == 1 ? "" : "es"));
    if (!scan->kernel_count)
        say_of_all(&h, "no kernels");
    int columns = scan->kernel_count ? scan->column_count : 0;
    for (int column = 0; column < columns; column++)
        say_faults(&h, column);
    bool launch_is_unknown = false;
    for (int column = 0; column < columns; column++) {
        if (has_faults(outcome, column) || (!scan->target_count && outcome->changes))
            continue;
        say_what_holds(&h, column);
        launch_is_unknown |= outcome->coverage[column].launch_is_unknown;
    }
    if (launch_is_unknown)
        say_of_all(&h, "the launch is unknown");

    sp_text text = {.arena = arena};
    for (int i = 0; i < h.count; i++) {
        const clause *c = &h.clauses[i];
        sp_text_printf(&text, "%s%s", i ? "; " : "", c->before);
        if (c->targets.length)
            sp_text_printf(&text, " %s %s%s", c->preposition, c->targets.data, c->after);
    }
    return sp_text_string(&text);
}
