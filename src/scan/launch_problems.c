#include "scan/problems.h"

#include "base/arith.h"

#include <string.h>

typedef struct {
    sp_arena *arena, *scratch;
    sp_build_problem *found;
    int count;
} lister;

static void add(lister *l, sp_build_problem problem)
{
    *SP_PUSH(l->arena, l->found, l->count) = problem;
}

static void add_unjudged(lister *l, const sp_scanned_build *build, const sp_scan_verdict *verdict,
                         const char *why)
{
    add(l, (sp_build_problem){build, verdict, SP_NOT_JUDGED, SP_ERROR, why});
}

static void add_launch_faults(lister *l, const sp_scanned_build *build,
                              const sp_scan_verdict *verdict)
{
    const sp_judged_launch *judged = sp_explain_build(l->scratch, build, verdict->target);
    bool is_estimate = verdict->doubt == SP_FIGURES_ESTIMATED;
    for (int i = 0; i < judged->problem_count; i++)
        add(l, (sp_build_problem){build, verdict, judged->problems[i].code,
                                  is_estimate ? SP_WARNING : SP_ERROR,
                                  sp_format(l->arena, "%s%s", judged->problems[i].message,
                                            is_estimate ? ", by an estimate" : "")});
    sp_arena_reset(l->scratch);
}

static void check_min_blocks(lister *l, const sp_scanned_build *build,
                             const sp_scan_verdict *verdict)
{
    sp_outcome outcome = sp_outcome_of_min_blocks(build, verdict);
    const char *wanted = sp_format(l->scratch, "%s", sp_commas(build->launch.min_blocks).text);
    bool is_assumed = build->launch.threads.origin == SP_LAUNCH_ASSUMED;
    if (outcome == SP_FAILS)
        add(l, (sp_build_problem){build, verdict, SP_MIN_BLOCKS, SP_ERROR,
                                  sp_format(l->arena, "%s per SM, but min_blocks_per_sm is %s",
                                            sp_counted(l->scratch, verdict->blocks, "block"),
                                            wanted)});
    else if (outcome == SP_UNJUDGED && verdict->doubt == SP_FIGURES_FINAL)
        add_unjudged(l, build, verdict,
                     sp_format(l->arena, "whether an SM holds %s blocks depends on %s", wanted,
                               is_assumed ? "the block size; state its threads"
                               : !sp_knows_launch(build)
                                   ? "the launch; state its threads and dynamic_bytes"
                                   : "its registers and barriers; give a cubin for this GPU"));
    sp_arena_reset(l->scratch);
}

static void check_build(lister *l, const sp_scanned_build *build, const sp_scan_verdict *verdict)
{
    static const char *const doubts[] = {
        [SP_FIGURES_ESTIMATED] =
            "Triton builds a kernel anew for each GPU; give a cache for this one",
        [SP_FIGURES_UNLINKED] = "linking (-rdc) can raise its figures; give the linked binary",
        [SP_BYTES_UNKNOWN] = "its static bytes are known only once it is compiled; give a cubin",
        [SP_REGISTERS_UNKNOWN] = "so many threads may need too many registers; give a cubin",
    };
    bool is_estimate = verdict->doubt == SP_FIGURES_ESTIMATED;
    int before = l->count;
    if (!verdict->has_room)
        add_launch_faults(l, build, verdict);
    else if (build->launch.min_blocks && !is_estimate)
        check_min_blocks(l, build, verdict);
    if (is_estimate ||
        (verdict->doubt != SP_FIGURES_FINAL && l->count == before && sp_is_asked(&build->launch)))
        add_unjudged(l, build, verdict, doubts[verdict->doubt]);
}

/* A log tells that a build failed, even where it does not tell on what. */
static bool add_refusal(lister *l, const sp_scanned_build *build)
{
    sp_arena *arena = l->arena;
    const sp_kernel *kernel = build->kernel;
    sp_code code = SP_TOO_LARGE;
    const char *needs;
    int64_t limit = kernel->refused_over;
    if (limit) {
        needs = sp_counted(
            arena, sp_max(kernel->static_bytes, 0) + sp_max(kernel->dynamic_bytes, 0), "byte");
    } else if (!kernel->arch.arch && kernel->tensor_columns > 0) {
        code = SP_TENSOR_TOO_LARGE;
        needs =
            sp_format(arena, "%s columns of tensor memory", sp_commas(kernel->tensor_columns).text);
    } else if (kernel->required_threads > kernel->max_threads) {
        code = SP_TOO_MANY_THREADS;
        needs = sp_counted(arena, kernel->required_threads, "thread");
        limit = kernel->max_threads;
    } else {
        return false;
    }
    const char *why = sp_format(arena, "needs %s, and was refused%s%s", needs,
                                limit ? " at a limit of " : "", limit ? sp_commas(limit).text : "");
    add(l, (sp_build_problem){build, NULL, code, SP_ERROR, why});
    return true;
}

sp_matrix_cell *sp_cell_of_problem(const sp_scan *scan, const sp_matrix *matrix,
                                   const sp_build_problem *problem)
{
    int column = scan->target_count ? (int)(problem->verdict->target - scan->targets) : 0;
    return sp_cell_at(matrix, problem->build->library, column);
}

/* Counts each kernel once in each cell, though it may have several builds and several faults. */
static void note_errors(const lister *l, const sp_scan *scan, const sp_matrix *matrix)
{
    enum { FAILING = 1, SPARSE = 2, UNJUDGED = 4 };
    uint8_t *counted = SP_NEW(l->scratch, uint8_t,
                              l->count ? (int64_t)scan->kernel_count * scan->column_count : 0);
    for (int i = 0; i < l->count; i++) {
        const sp_build_problem *problem = &l->found[i];
        if (problem->severity != SP_ERROR)
            continue;
        sp_matrix_cell *cell = sp_cell_of_problem(scan, matrix, problem);
        int64_t column = (cell - matrix->cells) % scan->column_count;
        uint8_t *marks = &counted[(int64_t)problem->build->identity * scan->column_count + column];
        uint8_t mark = problem->code == SP_NOT_JUDGED   ? UNJUDGED
                       : problem->code == SP_MIN_BLOCKS ? SPARSE
                                                        : FAILING;
        int *count = mark == UNJUDGED ? &cell->unjudged_kernels
                     : mark == SPARSE ? &cell->sparse_kernels
                                      : &cell->failing_kernels;
        *count += !(*marks & mark);
        *marks |= mark;
        cell->launch_errors |= SP_CODE_BIT(problem->code);
    }
}

/* A launch that no kernel has was not judged. Only a last "*" may be left with nothing. */
static void list_unused_rules(const sp_scan *scan, sp_findings *findings)
{
    for (int i = 0; scan->kernel_count && i < scan->rules.count; i++) {
        const char *wrong = sp_why_rule_is_unused(findings->arena, scan->rules, scan->rule_uses, i);
        if (wrong)
            sp_add_finding(findings,
                           sp_not_judged(findings->arena, scan->rules.items[i].loc, "%s", wrong));
    }
}

static int urgency_of(const sp_build_problem *problem)
{
    return problem->severity != SP_ERROR ? 2 : problem->code == SP_NOT_JUDGED;
}

void sp_list_launch_problems(sp_arena *arena, const sp_scan *scan, const sp_matrix *matrix,
                             sp_scan_problems *problems)
{
    lister l = {.arena = arena, .scratch = sp_arena_child(arena)};
    for (int i = 0; i < scan->build_count; i++) {
        const sp_scanned_build *build = &scan->builds[i];
        if (!build->verdict_count && !scan->target_count && !add_refusal(&l, build) &&
            sp_is_asked(&build->launch))
            add_unjudged(&l, build, NULL, "the limits of its GPU are not known; name one with -t");
        for (int v = 0; v < build->verdict_count; v++)
            check_build(&l, build, &build->verdicts[v]);
    }
    note_errors(&l, scan, matrix);
    sp_arena_free(l.scratch);
    problems->of_builds = SP_NEW(arena, sp_build_problem, l.count);
    for (int urgency = 0; urgency <= 2; urgency++)
        for (int i = 0; i < l.count; i++)
            if (urgency_of(&l.found[i]) == urgency)
                problems->of_builds[problems->build_count++] = l.found[i];
    list_unused_rules(scan, &problems->of_rules);
}
