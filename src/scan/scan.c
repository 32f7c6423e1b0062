/* The driver picks one image of each fatbin, and a kernel's record lists what its fatbin offers. So
 * a build runs on a target if nothing in that list outranks it. A log does not say what was built
 * together; there the builds of one kernel are each other's rivals.
 *
 * A library may have one kernel in several fatbins, each for other GPUs. So what a GPU gets is told
 * by identity, which is a symbol in a library: it lacks code only if none of its fatbins has any.
 */
#include "scan/scan.h"

#include "base/arith.h"
#include "kernel/symbols.h"

#include <string.h>

/* What is kept of each identity while the scan is made. */
typedef struct {
    const sp_launch_rule *rule;
    /* For each target, among its builds that come from no fatbin. All variants of a Triton kernel
     * share these, and have a rank only on their own architecture. */
    int *best_ranks;
    bool has_verdict;
} identity;

typedef struct {
    sp_arena *arena, *scratch;
    const sp_scan_options *options;
    sp_scan *scan;
    const sp_kernel *end; /* of the list */
    sp_names libraries;
    sp_symbols *symbols; /* of each library, to identities */
    int symbols_count;
    sp_names triton_names; /* to the identity of the first variant */
    identity *identities;
    int identity_count;
    sp_rule_index *rules;
    sp_target **own_targets;
    int own_count;
} scanner;

static sp_image_kind kind_of(const sp_kernel *kernel)
{
    return (sp_image_kind){.arch = kernel->arch,
                           .form = kernel->origin == SP_FROM_PTX ? SP_PTX : SP_CUBIN};
}

static int rank_on(sp_image_kind kind, const sp_target *target)
{
    return sp_code_rank(kind.arch, kind.form, target->arch);
}

static int loose_rank_on(const sp_kernel *kernel, const sp_target *target)
{
    return kernel->origin == SP_FROM_TRITON ? !sp_is_estimate(kernel, target)
                                            : rank_on(kind_of(kernel), target);
}

static int add_library(scanner *s, const char *name, const char *path, int expected_kernels)
{
    sp_scan *scan = s->scan;
    int known = sp_names_add(&s->libraries, name, scan->library_count);
    if (known >= 0)
        return known;
    sp_loaded_code *loaded = SP_NEW(s->arena, sp_loaded_code, scan->column_count);
    *SP_PUSH(s->arena, scan->libraries, scan->library_count) =
        (sp_scanned_library){.name = name, .path = path, .loaded = loaded};
    *SP_PUSH(s->scratch, s->symbols, s->symbols_count) =
        sp_new_symbols(s->scratch, expected_kernels);
    return scan->library_count - 1;
}

static int library_of(scanner *s, const sp_kernel *kernel)
{
    bool is_triton = kernel->origin == SP_FROM_TRITON;
    const char *name = is_triton ? "Triton kernels" : kernel->library;
    int known = sp_names_find(&s->libraries, name), neighbours = 0;
    if (known >= 0)
        return known;
    while (kernel + neighbours < s->end && (is_triton || kernel[neighbours].library == name))
        neighbours++;
    known = add_library(s, name, kernel->path, neighbours);
    s->scan->libraries[known].origin = kernel->origin;
    return known;
}

static void note_kind(scanner *s, int library, sp_image_kind kind)
{
    if (sp_add_kind(s->arena, &s->scan->libraries[library].kinds, kind))
        sp_add_kind(s->arena, &s->scan->kinds, kind);
}

static void add_identity(scanner *s, const sp_kernel *kernel, int library)
{
    sp_scan *scan = s->scan;
    int sibling = kernel->origin == SP_FROM_TRITON
                      ? sp_names_add(&s->triton_names, kernel->mangled, scan->kernel_count)
                      : -1;
    identity fresh = {.rule = sp_first_rule_for(s->rules, kernel),
                      .best_ranks = sibling < 0 ? SP_NEW(s->scratch, int, scan->target_count)
                                                : s->identities[sibling].best_ranks};
    *SP_PUSH(s->scratch, s->identities, s->identity_count) = fresh;
    uint8_t *gets = SP_NEW(s->arena, uint8_t, scan->column_count);
    *SP_PUSH(s->arena, scan->kernels, scan->kernel_count) =
        (sp_scanned_kernel){kernel, library, gets};
    scan->libraries[library].kernel_count++;
}

/* `previous` is the kernel before it, or NULL. Most come from the same image as that. */
static int identify(scanner *s, const sp_kernel *kernel, const sp_kernel *previous)
{
    int library = library_of(s, kernel);
    if (!kernel->choice_count)
        note_kind(s, library, kind_of(kernel));
    for (int i = 0; (!previous || kernel->choices != previous->choices) && i < kernel->choice_count;
         i++)
        note_kind(s, library, kernel->choices[i]);
    int *release = &s->scan->libraries[library].release;
    *release = (int)sp_max(*release,
                           kernel->origin == SP_FROM_PTX ? kernel->least_release : kernel->release);

    /* The variants of a Triton kernel have one symbol. */
    const char *key = kernel->origin == SP_FROM_TRITON
                          ? sp_format(s->scratch, "%s %s", kernel->file, kernel->mangled)
                          : kernel->mangled;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each library has its symbols */
    sp_names *tree = sp_tree_for(s->symbols[library], key);
    int known = sp_names_find(tree, key);
    if (known < 0) {
        known = s->scan->kernel_count;
        sp_names_add(tree, key, known);
        add_identity(s, kernel, library);
    }
    int *best = s->identities[known].best_ranks;
    for (int t = 0; !kernel->choice_count && t < s->scan->target_count; t++)
        best[t] = (int)sp_max(best[t], loose_rank_on(kernel, &s->scan->targets[t]));
    return known;
}

/* What a GPU gets that picks this build. */
static sp_gets gets_of(const sp_kernel *kernel)
{
    if (kernel->body == SP_BODY_STUB)
        return SP_GETS_STUB;
    return kernel->origin == SP_FROM_PTX ? SP_GETS_PTX : SP_GETS_NATIVE;
}

/* What a target takes from the rivals of one build. */
typedef struct {
    sp_gets gets;
    bool is_this_build;
    int least_release; /* if it is another, whose kernels have not been read */
} choice;

static choice choice_on(const scanner *s, const sp_kernel *kernel, const sp_target *target,
                        int best_loose_rank)
{
    if (sp_is_estimate(kernel, target))
        return (choice){.gets = best_loose_rank ? SP_GETS_OTHERS : SP_GETS_UNKNOWN,
                        .is_this_build = !best_loose_rank};
    if (kernel->origin == SP_FROM_TRITON || !kernel->arch.arch)
        return (choice){.gets = SP_GETS_NATIVE, .is_this_build = true};
    int best = kernel->choice_count ? 0 : best_loose_rank;
    sp_image_kind picked = {0};
    for (int i = 0; i < kernel->choice_count; i++) {
        int rank = rank_on(kernel->choices[i], target);
        picked = rank > best ? kernel->choices[i] : picked;
        best = (int)sp_max(best, rank);
    }
    if (best == 0)
        return (choice){.gets = SP_GETS_NOTHING};
    if (rank_on(kind_of(kernel), target) == best)
        return (choice){.gets = gets_of(kernel), .is_this_build = true};
    bool is_unread = picked.is_tile_ir || (picked.form == SP_PTX && s->options->only_code);
    return (choice){.gets = is_unread ? SP_GETS_PTX : SP_GETS_OTHERS,
                    .least_release = picked.least_release};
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

/* `target` is NULL if nothing is known of the build's own architecture. */
static void load(scanner *s, sp_scanned_build *build, const sp_target *target, int column)
{
    const sp_kernel *kernel = build->kernel;
    sp_loaded_code *loaded = &s->scan->libraries[build->library].loaded[column];
    loaded->least_release = (int)sp_max(loaded->least_release, kernel->least_release);
    loaded->release_is_unknown |= !kernel->least_release;
    loaded->launch_is_unknown |= !target || !sp_knows_launch(build);
    if (!target || s->options->only_code)
        return;
    sp_scan_verdict verdict = sp_judge_build(kernel, &build->launch, target);
    *SP_PUSH(s->arena, build->verdicts, build->verdict_count) = verdict;
    loaded->launch_is_unknown |= verdict.doubt != SP_FIGURES_FINAL;
    loaded->is_unpromised |= kernel->origin != SP_FROM_TRITON &&
                             sp_runs_unpromised(kernel->arch, kind_of(kernel).form, target->arch);
    s->identities[build->identity].has_verdict |= kernel->origin != SP_FROM_PTX;
}

/* Tile IR is picked, whose kernels are known only from another image of its fatbin. */
static void load_unread(scanner *s, sp_scanned_build *build, int column, int least_release)
{
    sp_loaded_code *loaded = &s->scan->libraries[build->library].loaded[column];
    loaded->least_release = (int)sp_max(loaded->least_release, least_release);
    loaded->launch_is_unknown = true;
    loaded->has_unread_launch |= sp_is_asked(&build->launch);
}

static void judge(scanner *s, sp_scanned_build *build)
{
    const sp_scan *scan = s->scan;
    const sp_kernel *kernel = build->kernel;
    identity *whole = &s->identities[build->identity];
    uint8_t *gets = scan->kernels[build->identity].gets;
    build->library = scan->kernels[build->identity].library;
    build->launch =
        sp_launch_for(kernel, whole->rule, s->options->threads, s->options->dynamic_bytes);
    if (!whole->rule || whole->rule->threads < 0)
        build->launch.block_dims = s->options->block_dims;
    if (!scan->target_count) {
        gets[0] = (uint8_t)sp_max(gets[0], gets_of(kernel));
        load(s, build, own_target(s, kernel->arch), 0);
    }
    for (int t = 0; t < scan->target_count; t++) {
        choice taken = choice_on(s, kernel, &scan->targets[t], whole->best_ranks[t]);
        gets[t] = (uint8_t)sp_max(gets[t], taken.gets);
        if (taken.is_this_build)
            load(s, build, &scan->targets[t], t);
        else if (taken.gets == SP_GETS_PTX)
            load_unread(s, build, t, taken.least_release);
        else if (kernel->origin == SP_FROM_TRITON)
            whole->has_verdict = true; /* another variant has */
    }
}

static bool is_listed(const scanner *s, const sp_scanned_build *build)
{
    if (build->kernel->origin != SP_FROM_PTX)
        return sp_is_in_use(s->scan, build) || s->options->lists_all ||
               !s->identities[build->identity].has_verdict;
    bool fails = false;
    for (int i = 0; i < build->verdict_count; i++)
        fails |= !build->verdicts[i].has_room;
    return sp_is_in_use(s->scan, build) && (fails || sp_is_asked(&build->launch));
}

static void take_remarks(scanner *s, const sp_read_remarks *remarks)
{
    for (int i = 0; i < remarks->nameless_count; i++) {
        const sp_nameless_code *code = &remarks->nameless[i];
        int library = add_library(s, code->library, code->path, 0);
        s->scan->libraries[library].has_lto |= code->awaits_linking;
        note_kind(s, library, code->kind);
    }
    /* A rule for a kernel that --kernel leaves out is no mistake. */
    for (int i = 0; i < remarks->ruled_out_count; i++)
        sp_first_rule_for(s->rules, &(sp_kernel){.mangled = remarks->ruled_out[i].mangled,
                                                 .name = remarks->ruled_out[i].name});
}

sp_scan *sp_scan_kernels(sp_arena *arena, sp_kernel_list kernels, const sp_scan_options *options)
{
    sp_scan *scan = SP_NEW(arena, sp_scan, 1);
    *scan = (sp_scan){.targets = options->targets,
                      .target_count = options->target_count,
                      .column_count = (int)sp_max(options->target_count, 1),
                      .builds = SP_NEW(arena, sp_scanned_build, kernels.count),
                      .rules = options->rules,
                      .rule_uses = SP_NEW(arena, sp_rule_use, options->rules.count)};
    scanner s = {
        .arena = arena, .scratch = sp_arena_child(arena), .options = options, .scan = scan};
    s.libraries.arena = s.triton_names.arena = s.scratch;
    s.end = kernels.count ? kernels.items + kernels.count : NULL;
    s.rules = sp_index_rules(s.scratch, scan->rules, scan->rule_uses);
    int count = 0;
    for (int i = 0; i < kernels.count; i++) {
        const sp_kernel *kernel = &kernels.items[i];
        if (kernel->flaw)
            continue;
        int known = identify(&s, kernel, count ? scan->builds[count - 1].kernel : NULL);
        scan->builds[count++] = (sp_scanned_build){.kernel = kernel, .identity = known};
    }
    if (options->remarks)
        take_remarks(&s, options->remarks);
    for (int i = 0; i < count; i++)
        judge(&s, &scan->builds[i]);
    for (int i = 0; i < count; i++)
        if (is_listed(&s, &scan->builds[i]))
            scan->builds[scan->build_count++] = scan->builds[i];
    sp_arena_free(s.scratch);
    sp_name_libraries(arena, scan->libraries, scan->library_count);
    return scan;
}
