#include "report/scan_summary.h"

#include "base/arith.h"

#include <string.h>

enum { HASH_LETTERS = 8 };

/* A file may hold one kernel several times for one architecture, and it counts once. */
enum { IS_THERE = 1, CANNOT_LAUNCH = 2, HAS_LOCAL_MEMORY = 4 };

static void count_in(sp_scan_row *row, unsigned char *counted, const sp_scanned_build *build,
                     const sp_scan_verdict *verdict)
{
    bool fails = verdict ? !verdict->fits : build->kernel->refused_over > 0;
    unsigned marks = IS_THERE | (fails ? CANNOT_LAUNCH : 0U) |
                     (sp_uses_local_memory(build->kernel) ? HAS_LOCAL_MEMORY : 0U);
    unsigned fresh = marks & ~(unsigned)counted[build->identity];
    counted[build->identity] |= (unsigned char)marks;
    row->kernels += (fresh & IS_THERE) != 0;
    row->cannot_launch += (fresh & CANNOT_LAUNCH) != 0;
    row->with_local_memory += (fresh & HAS_LOCAL_MEMORY) != 0;
}

static sp_scan_row *rows_of_archs(sp_arena *arena, const sp_scan *scan, int *count)
{
    sp_scan_row *rows = SP_NEW(arena, sp_scan_row, scan->kinds.count);
    unsigned char **counted = SP_NEW(arena, unsigned char *, scan->kinds.count);
    for (*count = 0; *count < scan->kinds.count && scan->kinds.items[*count].form == SP_CUBIN;
         ++*count) {
        rows[*count].arch = scan->kinds.items[*count].arch;
        rows[*count].name = sp_arch_text(arena, rows[*count].arch);
        counted[*count] = SP_NEW(arena, unsigned char, scan->kernel_count);
    }
    for (int i = 0; i < scan->build_count; i++) {
        const sp_scanned_build *build = &scan->builds[i];
        sp_arch_name arch = build->kernel->arch;
        for (int r = 0; r < *count; r++)
            if (rows[r].arch.arch == arch.arch && rows[r].arch.suffix == arch.suffix)
                count_in(&rows[r], counted[r], build,
                         build->verdict_count ? build->verdicts : NULL);
    }
    return rows;
}

static sp_scan_row row_of_target(sp_arena *arena, const sp_scan *scan, const sp_coverage *coverage)
{
    unsigned char *counted = SP_NEW(arena, unsigned char, scan->kernel_count);
    sp_scan_row row = {.name = coverage->target->name, .coverage = coverage};
    sp_image_kinds used = {0};
    for (int i = 0; i < scan->build_count; i++) {
        const sp_scanned_build *build = &scan->builds[i];
        const sp_scan_verdict *verdict = sp_verdict_on(build, coverage->target);
        if (!verdict)
            continue;
        count_in(&row, counted, build, verdict);
        sp_add_kind(arena, &used, (sp_image_kind){.arch = build->kernel->arch});
    }
    row.code = sp_format(arena, "%s%s", sp_kinds_phrase(arena, used),
                         !coverage->kernels[SP_RUNS_JIT] ? ""
                         : used.count                    ? ", PTX"
                                                         : "PTX");
    return row;
}

sp_scan_row *sp_scan_rows(sp_arena *arena, const sp_scan *scan, int *count)
{
    if (!scan->target_count)
        return rows_of_archs(arena, scan, count);
    sp_scan_row *rows = SP_NEW(arena, sp_scan_row, *count = scan->target_count);
    for (int t = 0; t < scan->target_count; t++)
        rows[t] = row_of_target(arena, scan, &scan->coverage[t]);
    return rows;
}

static void add_clause(sp_text *text, const char *clause)
{
    sp_text_printf(text, "%s%s", text->length ? "; " : "", clause);
}

static int kernels_with(sp_arena *arena, const sp_scan_outcome *outcome, bool too_few_blocks,
                        const sp_target *target)
{
    bool *is_counted = SP_NEW(arena, bool, outcome->scan->kernel_count);
    int count = 0;
    for (int i = 0; i < outcome->problems.build_count; i++) {
        const sp_build_problem *problem = &outcome->problems.of_builds[i];
        if (problem->severity != SP_ERROR || (problem->code == SP_MIN_BLOCKS) != too_few_blocks ||
            (target && problem->verdict->target != target))
            continue;
        count += !is_counted[problem->build->identity];
        is_counted[problem->build->identity] = true;
    }
    return count;
}

/* Adds what is wrong on a target, or with NULL on the builds' own architectures. False if nothing
 * is. */
static bool add_faults(sp_text *text, const sp_scan_outcome *outcome, const sp_coverage *coverage)
{
    sp_arena *arena = text->arena;
    const sp_scan *scan = outcome->scan;
    const sp_target *target = coverage ? coverage->target : NULL;
    const char *on = target ? sp_format(arena, " on %s", target->name) : "";
    int bare = 0, failing = kernels_with(arena, outcome, false, target);
    int sparse = kernels_with(arena, outcome, true, target);
    for (int i = 0; coverage && i < scan->file_count; i++)
        bare += sp_has_nothing(&coverage->files[i]);
    if (bare && bare == scan->file_count)
        add_clause(text, sp_format(arena, "does not run%s", on));
    else if (bare)
        add_clause(text, sp_format(arena, "%s cannot run%s", sp_counted(arena, bare, "file"), on));
    if (failing)
        add_clause(
            text, sp_format(arena, "%s cannot launch%s", sp_counted(arena, failing, "kernel"), on));
    if (sparse)
        add_clause(text, sp_format(arena, "too few blocks of %s%s",
                                   sp_counted(arena, sparse, "kernel"), on));
    return bare || failing || sparse;
}

static void add_target_clauses(sp_text *text, const sp_scan_outcome *outcome)
{
    sp_arena *arena = text->arena;
    sp_text whole = {.arena = arena}, partly = {.arena = arena}, by_ptx = {.arena = arena};
    for (int t = 0; t < outcome->scan->target_count; t++) {
        const sp_coverage *coverage = &outcome->scan->coverage[t];
        if (!add_faults(text, outcome, coverage))
            sp_list_add(coverage->runs == SP_RUNS_NATIVE ? &whole
                        : coverage->runs == SP_RUNS_JIT  ? &by_ptx
                                                         : &partly,
                        "%s", coverage->target->name);
    }
    if (whole.length)
        add_clause(text, sp_format(arena, "runs on %s", whole.data));
    if (by_ptx.length)
        add_clause(
            text, sp_format(arena, "runs on %s once the driver has compiled its PTX", by_ptx.data));
    if (partly.length)
        add_clause(text, sp_format(arena, "runs on %s, but some kernels are only for other GPUs",
                                   partly.data));
}

/* What can be said of kernels that were judged on their own architectures, if none fails. */
static const char *without_faults(const sp_scan_outcome *outcome)
{
    const sp_scan *scan = outcome->scan;
    if (!scan->build_count)
        return "only as PTX";
    if (outcome->problems.build_count)
        return "perhaps with too few blocks";
    for (int i = 0; i < scan->build_count; i++)
        if (scan->builds[i].verdict_count)
            return "no problems found";
    return "not judged on any GPU";
}

const char *sp_scan_verdict_phrase(sp_arena *arena, const sp_scan_outcome *outcome)
{
    const sp_scan *scan = outcome->scan;
    sp_text text = {.arena = arena};
    if (outcome->input_errors)
        add_clause(&text, "not all of it could be read");
    if (outcome->changes)
        add_clause(&text, outcome->changes->regressions
                              ? sp_counted(arena, outcome->changes->regressions, "regression")
                              : "no regressions");
    if (!scan->kernel_count)
        add_clause(&text, "no kernels");
    else if (scan->target_count)
        add_target_clauses(&text, outcome);
    else if (!add_faults(&text, outcome, NULL) && !outcome->changes)
        add_clause(&text,
                   sp_format(arena, "%s, %s", sp_counted(arena, scan->kernel_count, "kernel"),
                             without_faults(outcome)));
    return text.data;
}

const char *sp_change_counts_phrase(sp_arena *arena, const sp_changes *changes)
{
    const struct {
        int count;
        const char *word;
    } parts[] = {{changes->regressions, "worse"},
                 {changes->changed - changes->regressions, "changed"},
                 {changes->added, "new"},
                 {changes->removed, "gone"},
                 {changes->unchanged, "the same"}};
    sp_text text = {.arena = arena};
    for (int i = 0; i < SP_COUNT(parts); i++)
        if (parts[i].count)
            sp_list_add(&text, "%s %s", sp_commas(parts[i].count).text, parts[i].word);
    return text.length ? text.data : "none to compare";
}

sp_strings sp_scan_caveats(sp_arena *arena, const sp_scan *scan)
{
    bool threads = false, bytes = false, provisional = false, estimate = false, jit = false,
         unjudged = false;
    for (int i = 0; i < scan->build_count; i++) {
        const sp_scanned_build *build = &scan->builds[i];
        threads |= build->verdict_count && build->launch.threads.origin == SP_LAUNCH_ASSUMED;
        bytes |= build->verdict_count && build->launch.dynamic_bytes.origin == SP_LAUNCH_ASSUMED;
        provisional |= build->kernel->provisional;
        unjudged |= !build->verdict_count && !scan->target_count && build->kernel->arch.arch;
        for (int v = 0; v < build->verdict_count; v++)
            estimate |= build->verdicts[v].is_estimate;
    }
    for (int t = 0; t < scan->target_count; t++)
        jit |= scan->coverage[t].kernels[SP_RUNS_JIT] > 0;
    const char *all[] = {
        !threads && !bytes
            ? NULL
            : sp_format(
                  arena,
                  "Compiled code does not tell the launch, so this assumes %s%s%s. State it with "
                  "--threads and --dynamic, or --launches.",
                  threads ? "256 threads (or the launch bounds)" : "",
                  threads && bytes ? " and " : "", bytes ? "no dynamic shared memory" : ""),
        !estimate ? NULL
                  : "Triton builds a kernel anew for each GPU, so for another architecture than "
                    "the cached one the figures are estimates.",
        !jit ? NULL
             : "The driver compiles PTX when it first loads it, so those kernels' figures are not "
               "known.",
        !provisional
            ? NULL
            : "Some kernels are not linked yet (-rdc), and linking can raise their figures.",
        !unjudged ? NULL
                  : "Builds for an architecture that this release does not know are not judged.",
    };
    sp_strings caveats = {0};
    for (int i = 0; i < SP_COUNT(all); i++)
        if (all[i])
            *SP_PUSH(arena, caveats.items, caveats.count) = all[i];
    return caveats;
}

const char *sp_stack_cell(sp_arena *arena, const sp_kernel *kernel)
{
    if (kernel->stack_bytes == SP_UNKNOWN)
        return sp_recurses(kernel) ? "no bound" : "?";
    return sp_format(arena, "%s", sp_commas(kernel->stack_bytes).text);
}

const char *sp_threads_cell(sp_arena *arena, const sp_scanned_build *build)
{
    return sp_format(arena, "%s%s", sp_commas(build->launch.threads.value).text,
                     build->launch.threads.origin == SP_LAUNCH_ASSUMED ? "?" : "");
}

const char *sp_built_for(sp_arena *arena, const sp_kernel *kernel)
{
    return kernel->arch.arch ? sp_arch_text(arena, kernel->arch) : "";
}

const char *sp_short_file(sp_arena *arena, const sp_kernel *kernel)
{
    const char *file = kernel->file, *name = file, *folder = file;
    bool is_member = strcmp(file, kernel->path) != 0; /* as in "libops.a(gemm.o)" */
    for (const char *at = file; *at; at++) {
        if (*at == '/' || (is_member && *at == '(')) {
            folder = name;
            name = at + 1;
        }
    }
    /* Triton's files are named after the kernel, and their folders by a hash. */
    if (kernel->origin == SP_FROM_TRITON && folder < name)
        return sp_substring(arena, folder, (size_t)sp_min(name - 1 - folder, HASH_LETTERS));
    return is_member ? sp_substring(arena, name, strcspn(name, ")")) : name;
}
