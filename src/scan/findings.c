#include "scan/findings.h"

#include "kernel/names.h"

#include <string.h>

typedef struct {
    sp_findings *findings;
    sp_names seen;
    size_t name_bytes;
} adder;

static sp_finding about(const adder *a, const sp_kernel *kernel, sp_code code, sp_severity severity,
                        const char *what)
{
    sp_arena *arena = a->findings->arena;
    bool is_member = strcmp(kernel->file, kernel->path) != 0;
    return (sp_finding){.code = code,
                        .severity = severity,
                        .loc = kernel->loc,
                        .file = kernel->path,
                        .message = sp_format(arena, "'%s'%s%s: %s",
                                             sp_short_kernel_name(arena, kernel, a->name_bytes),
                                             is_member ? " in " : "", is_member ? kernel->file : "",
                                             what)};
}

static void add_on(adder *a, sp_finding finding, const sp_target *target)
{
    if (target)
        sp_add_for_target(a->findings, &a->seen, finding, target->name);
    else
        sp_add_finding(a->findings, finding);
}

static void add_on_its_targets(adder *a, sp_finding finding, const sp_scanned_build *build)
{
    if (!build->verdict_count)
        sp_add_finding(a->findings, finding);
    for (int i = 0; i < build->verdict_count; i++)
        add_on(a, finding, build->verdicts[i].target);
}

static void add_local_memory(adder *a, const sp_scanned_build *build)
{
    if (!sp_uses_local_memory(build->kernel))
        return;
    sp_arena *arena = a->findings->arena;
    const char *what =
        sp_format(arena, "uses local memory: %s", sp_stack_phrase(arena, build->kernel));
    add_on_its_targets(a, about(a, build->kernel, SP_LOCAL_MEMORY, SP_WARNING, what), build);
}

static void add_build_problem(adder *a, const sp_build_problem *problem)
{
    add_on(a, about(a, problem->build->kernel, problem->code, problem->severity, problem->why),
           problem->verdict ? problem->verdict->target : NULL);
}

static void add_regression(adder *a, const sp_change *change)
{
    sp_finding finding = about(a, change->builds.after->kernel, SP_REGRESSION, SP_ERROR,
                               sp_change_phrase(a->findings->arena, change, "to"));
    if (change->builds.target)
        add_on(a, finding, change->builds.target);
    else
        add_on_its_targets(a, finding, change->builds.after);
}

/* A kernel that two of a file's fatbins hold has named its target twice. */
static void drop_repeated_targets(sp_finding *finding)
{
    int kept = 0;
    for (int i = 0; i < finding->targets.count; i++) {
        int same = 0;
        while (same < kept && finding->targets.items[same] != finding->targets.items[i])
            same++;
        if (same == kept)
            finding->targets.items[kept++] = finding->targets.items[i];
    }
    finding->targets.count = kept;
}

void sp_add_general_findings(sp_findings *findings, const sp_scan_outcome *outcome)
{
    adder a = {.findings = findings, .seen.arena = findings->arena};
    const sp_scan_problems *problems = &outcome->problems;
    for (int i = 0; i < problems->of_rules.count; i++)
        sp_add_finding(findings, problems->of_rules.items[i]);
    for (int i = 0; outcome->changes && i < outcome->changes->findings.count; i++)
        sp_add_finding(findings, outcome->changes->findings.items[i]);
    for (int i = 0; i < problems->library_count; i++) {
        const sp_library_problem *problem = &problems->of_libraries[i];
        const sp_scanned_library *library = problem->cell->library;
        bool is_named = outcome->scan->library_count > 1 && !problem->is_of_versions;
        add_on(&a,
               (sp_finding){.code = problem->code,
                            .severity = problem->severity,
                            .file = library->path,
                            .message = is_named ? sp_format(findings->arena, "%s: %s",
                                                            library->label, problem->why)
                                                : problem->why},
               problem->cell->target);
    }
}

/* The first error of each code in each cell of the matrix, and the first regression. */
static void add_examples(adder *a, const sp_scan_outcome *outcome)
{
    const sp_scan *scan = outcome->scan;
    sp_code_set *shown = SP_NEW(a->findings->arena, sp_code_set, outcome->matrix.cell_count);
    for (int i = 0; i < outcome->problems.build_count; i++) {
        const sp_build_problem *problem = &outcome->problems.of_builds[i];
        sp_code_set *codes =
            &shown[sp_cell_of_problem(scan, &outcome->matrix, problem) - outcome->matrix.cells];
        if (problem->severity == SP_ERROR && !(*codes & SP_CODE_BIT(problem->code)))
            add_build_problem(a, problem);
        *codes |= SP_CODE_BIT(problem->code);
    }
    if (outcome->changes && outcome->changes->regressions)
        add_regression(a, outcome->changes->items);
}

static void add_all(adder *a, const sp_scan_outcome *outcome)
{
    const sp_scan *scan = outcome->scan;
    const sp_changes *changes = outcome->changes;
    for (int i = 0; i < outcome->problems.build_count; i++)
        add_build_problem(a, &outcome->problems.of_builds[i]);
    for (int i = 0; changes && i < changes->count; i++) {
        const sp_change *change = &changes->items[i];
        if (change->is_regression)
            add_regression(a, change);
        else if (!change->builds.before)
            add_local_memory(a, change->builds.after);
    }
    for (int i = 0; !changes && i < scan->build_count; i++)
        if (sp_is_in_use(scan, &scan->builds[i]))
            add_local_memory(a, &scan->builds[i]);
}

void sp_add_kernel_findings(sp_findings *findings, const sp_scan_outcome *outcome, bool whole_names)
{
    adder a = {.findings = findings,
               .seen.arena = findings->arena,
               .name_bytes = whole_names ? INT32_MAX : SP_USUAL_NAME_BYTES};
    (outcome->is_summary ? add_examples : add_all)(&a, outcome);
    for (int i = 0; i < findings->count; i++)
        drop_repeated_targets(&findings->items[i]);
}
