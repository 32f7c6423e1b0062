/* The driver picks one image of each fatbin, and a kernel's record lists what its fatbin offers. So
 * a build runs on a target if nothing in that list outranks it. A log does not say what was built
 * together; there the builds of one kernel are each other's rivals.
 *
 * A library may have one kernel in several fatbins, each for other GPUs. So coverage is counted by
 * identity, which is a symbol in a file: it lacks code only if none of its fatbins has any. */
#include "scan/scan.h"

#include "base/arith.h"
#include "kernel/names.h"
#include "kernel/symbols.h"

#include <string.h>

typedef struct {
    const sp_kernel *first;
    int file;
    const sp_launch_rule *rule;
    int *best_ranks;   /* for each target, among its builds that come from no fatbin */
    signed char *runs; /* for each target an sp_runs_how, or UNSEEN */
    bool has_verdict;
} identity;

/* Its fatbin has an image for the target, but that image names other kernels. */
enum { UNSEEN = -1 };

typedef struct {
    sp_arena *arena, *scratch;
    const sp_scan_options *options;
    sp_scan *scan;
    const sp_kernel *end; /* of the list */
    sp_names paths;
    sp_symbols *symbols; /* of each of the scan's files, to identities */
    int symbols_count;
    identity *identities;
    sp_target **own_targets;
    int own_count;
} scanner;

static sp_image_kind kind_of(const sp_kernel *kernel)
{
    return (sp_image_kind){.arch = kernel->arch, .form = kernel->origin == SP_FROM_PTX ? SP_PTX : SP_CUBIN};
}

static int rank_on(sp_image_kind kind, const sp_target *target)
{
    return sp_code_rank(kind.arch, kind.form, target->arch);
}

static int file_of(scanner *s, const sp_kernel *kernel)
{
    int file = sp_names_add(&s->paths, kernel->path, s->scan->file_count);
    if (file >= 0)
        return file;
    SP_PUSH(s->arena, s->scan->files, s->scan->file_count)->path = kernel->path;
    int neighbours = 0;
    while (kernel + neighbours < s->end && kernel[neighbours].path == kernel->path)
        neighbours++;
    *SP_PUSH(s->scratch, s->symbols, s->symbols_count) = sp_new_symbols(s->scratch, neighbours);
    return s->scan->file_count - 1;
}

static void note_kind(scanner *s, int file, sp_image_kind kind)
{
    if (sp_add_kind(s->arena, &s->scan->files[file].kinds, kind))
        sp_add_kind(s->arena, &s->scan->kinds, kind);
}

static const sp_launch_rule *first_rule_for(const scanner *s, const sp_kernel *kernel)
{
    for (int i = 0; i < s->options->rules.count; i++) {
        if (sp_match_kernel(kernel, s->options->rules.items[i].kernel)) {
            s->scan->rule_is_used[i] = true;
            return &s->options->rules.items[i];
        }
    }
    return NULL;
}

/* `previous` is the kernel before it, or NULL. Most come from the same image as that. */
static int identify(scanner *s, const sp_kernel *kernel, const sp_kernel *previous)
{
    int file = file_of(s, kernel), targets = s->options->target_count;
    if (!kernel->choice_count)
        note_kind(s, file, kind_of(kernel));
    for (int i = 0; (!previous || kernel->choices != previous->choices) && i < kernel->choice_count;
         i++)
        note_kind(s, file, kernel->choices[i]);

    /* The variants of a Triton kernel have one symbol, and an archive may hold many. */
    const char *key = kernel->origin == SP_FROM_TRITON
                          ? sp_format(s->scratch, "%s %s", kernel->file, kernel->mangled)
                          : kernel->mangled;
    sp_names *tree = sp_tree_for(s->symbols[file], key);
    int known = sp_names_find(tree, key);
    if (known < 0) {
        known = s->scan->kernel_count;
        sp_names_add(tree, key, known);
        identity fresh = {.first = kernel,
                          .file = file,
                          .rule = first_rule_for(s, kernel),
                          .best_ranks = SP_NEW(s->scratch, int, targets),
                          .runs = SP_NEW(s->scratch, signed char, targets)};
        memset(fresh.runs, UNSEEN, (size_t)targets);
        *SP_PUSH(s->scratch, s->identities, s->scan->kernel_count) = fresh;
    }
    int *best = s->identities[known].best_ranks;
    for (int t = 0; !kernel->choice_count && t < targets; t++)
        best[t] = (int)sp_max(best[t], rank_on(kind_of(kernel), &s->options->targets[t]));
    return known;
}

/* An sp_runs_how, or UNSEEN. */
static int how_it_runs(const sp_kernel *kernel, const sp_target *target, int best_loose_rank)
{
    if (kernel->origin == SP_FROM_TRITON || !kernel->arch.arch)
        return SP_RUNS_NATIVE;
    int best = kernel->choice_count ? 0 : best_loose_rank;
    for (int i = 0; i < kernel->choice_count; i++)
        best = (int)sp_max(best, rank_on(kernel->choices[i], target));
    if (best == 0)
        return SP_RUNS_NONE;
    if (rank_on(kind_of(kernel), target) < best)
        return UNSEEN;
    return kernel->origin == SP_FROM_PTX ? SP_RUNS_JIT : SP_RUNS_NATIVE;
}

/* NULL for an architecture that the table lacks. */
static const sp_target *own_target(scanner *s, sp_arch_name arch)
{
    for (int i = 0; i < s->own_count; i++)
        if (s->own_targets[i]->arch == arch.arch && s->own_targets[i]->suffix == arch.suffix)
            return s->own_targets[i];
    sp_target target;
    if (!sp_target_of_arch(arch.arch, &target))
        return NULL;
    target.arch = arch.arch;
    target.suffix = arch.suffix;
    target.name = sp_arch_text(s->arena, arch);
    return *SP_PUSH(s->scratch, s->own_targets, s->own_count) =
               sp_copy(s->arena, &target, 1, sizeof target);
}

static void add_verdict(scanner *s, sp_scanned_build *build, const sp_target *target)
{
    *SP_PUSH(s->arena, build->verdicts, build->verdict_count) =
        sp_judge_build(build->kernel, &build->launch, target);
    s->identities[build->identity].has_verdict = true;
}

static void judge(scanner *s, sp_scanned_build *build)
{
    const sp_scan_options *options = s->options;
    const sp_kernel *kernel = build->kernel;
    identity *whole = &s->identities[build->identity];
    build->launch = sp_launch_for(kernel, whole->rule, options->threads, options->dynamic_bytes);
    const sp_target *own = options->target_count ? NULL : own_target(s, kernel->arch);
    if (own && kernel->origin != SP_FROM_PTX)
        add_verdict(s, build, own);
    for (int t = 0; t < options->target_count; t++) {
        int runs = how_it_runs(kernel, &options->targets[t], whole->best_ranks[t]);
        whole->runs[t] = (signed char)sp_max(whole->runs[t], runs);
        if (runs == SP_RUNS_NATIVE)
            add_verdict(s, build, &options->targets[t]);
    }
}

static sp_coverage coverage_of(const scanner *s, int t)
{
    const sp_scan *scan = s->scan;
    sp_coverage coverage = {.target = &s->options->targets[t],
                            .runs = SP_RUNS_NATIVE,
                            .files = SP_NEW(s->arena, sp_file_coverage, scan->file_count)};
    for (int i = 0; i < scan->kernel_count; i++) {
        const identity *kernel = &s->identities[i];
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each kernel has an identity */
        sp_file_coverage *file = &coverage.files[kernel->file];
        file->kernels[SP_RUNS_JIT] += kernel->runs[t] == SP_RUNS_JIT;
        file->kernels[SP_RUNS_NATIVE] += kernel->runs[t] == SP_RUNS_NATIVE;
    }
    for (int i = 0; i < scan->kernel_count; i++) {
        const identity *kernel = &s->identities[i];
        sp_file_coverage *file = &coverage.files[kernel->file];
        if (kernel->runs[t] == SP_RUNS_NONE || sp_has_nothing(file)) {
            file->kernels[SP_RUNS_NONE]++;
            file->first_missing = file->first_missing ? file->first_missing : kernel->first;
        }
    }
    for (int f = 0; f < scan->file_count; f++) {
        coverage.files[f].path = scan->files[f].path;
        for (int how = 0; how < SP_RUNS_COUNT; how++)
            coverage.kernels[how] += coverage.files[f].kernels[how];
    }
    if (coverage.kernels[SP_RUNS_NONE] || !scan->kernel_count)
        coverage.runs = SP_RUNS_NONE;
    else if (coverage.kernels[SP_RUNS_JIT])
        coverage.runs = SP_RUNS_JIT;
    return coverage;
}

static bool is_listed(const scanner *s, const sp_scanned_build *build)
{
    return build->kernel->origin != SP_FROM_PTX &&
           (sp_is_in_use(s->scan, build) || s->options->lists_all ||
            !s->identities[build->identity].has_verdict);
}

sp_scan *sp_scan_kernels(sp_arena *arena, sp_kernel_list kernels, const sp_scan_options *options)
{
    sp_scan *scan = SP_NEW(arena, sp_scan, 1);
    scanner s = {
        .arena = arena, .scratch = sp_arena_child(arena), .options = options, .scan = scan};
    s.paths.arena = s.scratch;
    s.end = kernels.count ? kernels.items + kernels.count : NULL;
    scan->target_count = options->target_count;
    scan->rule_is_used = SP_NEW(arena, bool, options->rules.count);
    scan->builds = SP_NEW(arena, sp_scanned_build, kernels.count);
    int count = 0;
    for (int i = 0; i < kernels.count; i++) {
        const sp_kernel *kernel = &kernels.items[i];
        if (kernel->flaw)
            continue;
        int known = identify(&s, kernel, count ? scan->builds[count - 1].kernel : NULL);
        scan->builds[count++] = (sp_scanned_build){.kernel = kernel, .identity = known};
    }
    for (int i = 0; i < count; i++)
        judge(&s, &scan->builds[i]);
    for (int i = 0; i < count; i++)
        if (is_listed(&s, &scan->builds[i]))
            scan->builds[scan->build_count++] = scan->builds[i];

    scan->coverage = SP_NEW(arena, sp_coverage, options->target_count);
    for (int t = 0; t < options->target_count; t++)
        scan->coverage[t] = coverage_of(&s, t);
    sp_arena_free(s.scratch);
    return scan;
}
