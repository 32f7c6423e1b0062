#include "scan/problems.h"

#include "base/arith.h"

#include <string.h>

/* A template's name can run to pages. */
enum { LONGEST_NAME = 200 };

static void add(sp_arena *arena, sp_scan_problems *problems, sp_build_problem problem)
{
    *SP_PUSH(arena, problems->of_builds, problems->build_count) = problem;
    problems->errors += problem.severity == SP_ERROR;
}

static void add_launch_faults(sp_arena *arena, sp_arena *scratch, sp_scan_problems *problems,
                              const sp_scanned_build *build, const sp_scan_verdict *verdict)
{
    const sp_judged_launch *judged = sp_explain_build(scratch, build, verdict->target);
    for (int i = 0; i < judged->problem_count; i++)
        add(arena, problems,
            (sp_build_problem){build, verdict, judged->problems[i].code, SP_ERROR,
                               sp_format(arena, "%s", judged->problems[i].message)});
    sp_arena_reset(scratch);
}

static void add_too_few_blocks(sp_arena *arena, sp_scan_problems *problems,
                               const sp_scanned_build *build, const sp_scan_verdict *verdict)
{
    /* The assumption is not to blame if even blocks of one warp would be too few. */
    sp_scan_launch smallest = build->launch;
    smallest.threads.value = SP_WARP_LANES;
    bool is_guess = build->launch.threads.origin == SP_LAUNCH_ASSUMED &&
                    sp_judge_build(build->kernel, &smallest, verdict->target).blocks >=
                        build->launch.min_blocks;
    const char *why = sp_format(arena, "%s per SM%s, but min_blocks_per_sm is %s",
                                sp_counted(arena, verdict->blocks, "block"),
                                is_guess ? " at an assumed block size" : "",
                                sp_commas(build->launch.min_blocks).text);
    add(arena, problems,
        (sp_build_problem){build, verdict, SP_MIN_BLOCKS, is_guess ? SP_WARNING : SP_ERROR, why});
}

/* A log tells that a build failed, even where it does not tell on what. */
static void add_refusal(sp_arena *arena, sp_scan_problems *problems, const sp_scanned_build *build)
{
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
        return;
    }
    const char *why = sp_format(arena, "needs %s, and was refused%s%s", needs,
                                limit ? " at a limit of " : "", limit ? sp_commas(limit).text : "");
    add(arena, problems, (sp_build_problem){build, NULL, code, SP_ERROR, why});
}

static void add_missing_code(sp_arena *arena, sp_scan_problems *problems, const sp_scan *scan,
                             const sp_coverage *coverage, sp_severity severity)
{
    for (int i = 0; i < scan->file_count; i++) {
        const sp_file_coverage *file = &coverage->files[i];
        int missing = file->kernels[SP_RUNS_NONE];
        if (!missing || sp_has_nothing(file) != (severity == SP_ERROR))
            continue;
        int all = missing + file->kernels[SP_RUNS_JIT] + file->kernels[SP_RUNS_NATIVE];
        const char *why =
            severity == SP_ERROR
                ? sp_format(arena, "no code runs on sm_%d: it is built for %s",
                            coverage->target->arch, sp_kinds_phrase(arena, scan->files[i].kinds))
                : sp_format(arena, "%s of %s kernels %s built only for other GPUs",
                            sp_commas(missing).text, sp_commas(all).text,
                            missing == 1 ? "is" : "are");
        *SP_PUSH(arena, problems->of_files, problems->file_count) =
            (sp_coverage_problem){coverage->target, &scan->files[i], file, severity, why};
        problems->errors += severity == SP_ERROR;
    }
}

sp_scan_problems sp_list_scan_problems(sp_arena *arena, const sp_scan *scan)
{
    sp_scan_problems problems = {0};
    sp_arena *scratch = sp_arena_child(arena);
    for (int i = 0; i < scan->build_count; i++) {
        const sp_scanned_build *build = &scan->builds[i];
        if (!build->verdict_count && !scan->target_count)
            add_refusal(arena, &problems, build);
        for (int v = 0; v < build->verdict_count; v++) {
            if (!build->verdicts[v].fits)
                add_launch_faults(arena, scratch, &problems, build, &build->verdicts[v]);
            else if (build->verdicts[v].blocks < build->launch.min_blocks)
                add_too_few_blocks(arena, &problems, build, &build->verdicts[v]);
        }
    }
    sp_arena_free(scratch);
    for (int t = 0; t < scan->target_count; t++)
        add_missing_code(arena, &problems, scan, &scan->coverage[t], SP_ERROR);
    for (int t = 0; t < scan->target_count; t++)
        add_missing_code(arena, &problems, scan, &scan->coverage[t], SP_WARNING);
    return problems;
}

static const char *subject(sp_arena *arena, const sp_kernel *kernel)
{
    size_t length = strnlen(kernel->name, LONGEST_NAME);
    while (length > 0 && sp_utf8_continues(kernel->name[length]))
        length--;
    bool is_member = strcmp(kernel->file, kernel->path) != 0;
    return sp_format(arena, "'%.*s%s'%s%s", (int)length, kernel->name,
                     kernel->name[length] ? "..." : "", is_member ? " in " : "",
                     is_member ? kernel->file : "");
}

static sp_finding about(sp_arena *arena, const sp_kernel *kernel, sp_code code,
                        sp_severity severity, const char *what)
{
    return (sp_finding){.code = code,
                        .severity = severity,
                        .loc = kernel->loc,
                        .file = kernel->path,
                        .message = sp_format(arena, "%s: %s", subject(arena, kernel), what)};
}

static void add_on(sp_findings *findings, sp_names *seen, sp_finding finding,
                   const sp_target *target)
{
    if (target)
        sp_add_for_target(findings, seen, finding, target->name);
    else
        sp_add_finding(findings, finding);
}

static void add_on_its_targets(sp_findings *findings, sp_names *seen, sp_finding finding,
                               const sp_scanned_build *build)
{
    if (!build->verdict_count)
        sp_add_finding(findings, finding);
    for (int i = 0; i < build->verdict_count; i++)
        add_on(findings, seen, finding, build->verdicts[i].target);
}

static void add_local_memory(sp_findings *findings, sp_names *seen, const sp_scanned_build *build)
{
    if (!sp_uses_local_memory(build->kernel))
        return;
    const char *what = sp_format(findings->arena, "uses local memory: %s",
                                 sp_stack_phrase(findings->arena, build->kernel));
    add_on_its_targets(findings, seen,
                       about(findings->arena, build->kernel, SP_LOCAL_MEMORY, SP_WARNING, what),
                       build);
}

static void add_build_problem(sp_findings *findings, sp_names *seen,
                              const sp_build_problem *problem)
{
    const sp_kernel *kernel = problem->build->kernel;
    const char *what = problem->why;
    if (problem->verdict && problem->verdict->is_estimate)
        what = sp_format(findings->arena,
                         "%s; this is an estimate, since Triton builds a kernel anew for each GPU",
                         what);
    add_on(findings, seen, about(findings->arena, kernel, problem->code, problem->severity, what),
           problem->verdict ? problem->verdict->target : NULL);
}

static void add_regression(sp_findings *findings, sp_names *seen, const sp_change *change)
{
    sp_finding finding = about(findings->arena, change->builds.after->kernel, SP_REGRESSION,
                               SP_ERROR, sp_change_phrase(findings->arena, change, "to"));
    if (change->builds.target)
        add_on(findings, seen, finding, change->builds.target);
    else
        add_on_its_targets(findings, seen, finding, change->builds.after);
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

void sp_add_scan_findings(sp_findings *findings, const sp_scan *scan,
                          const sp_scan_problems *problems, const sp_changes *changes)
{
    sp_arena *arena = findings->arena;
    sp_names seen = {.arena = arena};
    for (int i = 0; i < problems->file_count; i++) {
        const sp_coverage_problem *problem = &problems->of_files[i];
        const char *message = problem->severity == SP_ERROR
                                  ? problem->why
                                  : sp_format(arena, "%s, such as %s", problem->why,
                                              subject(arena, problem->coverage->first_missing));
        add_on(findings, &seen,
               (sp_finding){.code = SP_NO_IMAGE,
                            .severity = problem->severity,
                            .file = problem->file->path,
                            .message = message},
               problem->target);
    }
    for (int i = 0; i < problems->build_count; i++)
        add_build_problem(findings, &seen, &problems->of_builds[i]);
    for (int i = 0; changes && i < changes->count; i++) {
        const sp_change *change = &changes->items[i];
        if (change->is_regression)
            add_regression(findings, &seen, change);
        else if (!change->builds.before)
            add_local_memory(findings, &seen, change->builds.after);
    }
    for (int i = 0; !changes && i < scan->build_count; i++)
        if (sp_is_in_use(scan, &scan->builds[i]))
            add_local_memory(findings, &seen, &scan->builds[i]);
    for (int i = 0; i < findings->count; i++)
        drop_repeated_targets(&findings->items[i]);
}
