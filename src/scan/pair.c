/* A kernel's symbol is not stable. It changes with the kernel's parameters, and in an anonymous
 * namespace it holds a hash that moves from build to build. Nor is it unique: a template may be
 * built in many files, and all of a Triton kernel's variants have one name.
 *
 * So builds are paired in rounds, each with a looser key than the last, and each round takes only
 * what is still unpaired. Builds that have not changed go first, so that they are never mistaken
 * for a neighbour. Among builds with equal keys, the smallest pairs with the smallest.
 *
 * Libraries are paired first. Only what is left over may have moved to another, and then its whole
 * signature must agree. A library's builds for several CUDA versions have the same kernels with
 * other figures, so nothing moves between those.
 *
 * Those pairs are of one architecture. But if a library drops sm_86, an RTX 4090 falls back on the
 * sm_80 build, which may be worse. So for each target, the builds that it ran or runs and that are
 * not yet compared there are paired once more, across architectures. */
#include "scan/pair.h"

#include "base/arith.h"
#include "kernel/names.h"

#include <stdlib.h>
#include <string.h>

typedef enum { BY_SYMBOL, BY_SIGNATURE, BY_NAME } naming;

typedef struct {
    naming name;
    bool same_file, same_figures, may_have_moved;
} round_key;

static const round_key rounds[] = {
    {BY_SYMBOL, true, true, false},      {BY_SYMBOL, false, true, false},
    {BY_SIGNATURE, false, true, false},  {BY_SIGNATURE, true, false, false},
    {BY_SIGNATURE, false, false, false}, {BY_SIGNATURE, false, true, true},
    {BY_NAME, false, true, false},       {BY_NAME, false, false, false},
    {BY_SIGNATURE, false, false, true},
};

typedef struct {
    const sp_scanned_build *build;
    const char *name, *file; /* as this round sees them */
    const char *signature;   /* NULL until a round needs it */
    int arch;                /* 0 when pairing across architectures */
    int library;
    bool same_figures;
    const sp_scanned_build **partner;
} candidate;

typedef struct {
    candidate *items; /* those still unpaired */
    int count;
    const sp_scanned_build **partners; /* for each of the scan's builds */
    const sp_scan *scan;
    const int *libraries; /* for each of the scan's, a number that only its partner has too */
} side;

/* nvcc puts a file's static names into a namespace "_INTERNAL_hash_file_hash". */
static const char *without_hashes(sp_arena *arena, const char *name)
{
    static const char mark[] = "_INTERNAL_";
    sp_text text = {.arena = arena};
    for (const char *found; (found = strstr(name, mark)); name = found + sp_word_length(found))
        sp_text_add(&text, name, (size_t)(found - name) + sizeof mark - 1);
    if (!text.data)
        return name;
    sp_text_put(&text, name);
    return text.data;
}

/* Two builds lie in different folders, and their archives' names hold versions. */
static const char *last_name(const char *file)
{
    const char *name = file;
    for (; *file; file++)
        if (*file == '/' || *file == '(')
            name = file + 1;
    return name;
}

static int compare_figures(const sp_scanned_build *a, const sp_scanned_build *b)
{
    const sp_kernel *x = a->kernel, *y = b->kernel;
    const int64_t pairs[][2] = {
        {x->max_threads, y->max_threads},   {x->dynamic_bytes, y->dynamic_bytes},
        {x->static_bytes, y->static_bytes}, {x->registers, y->registers},
        {x->stack_bytes, y->stack_bytes},   {x->arch.suffix, y->arch.suffix},
    };
    for (int i = 0; i < SP_COUNT(pairs); i++)
        if (pairs[i][0] != pairs[i][1])
            return sp_compare(pairs[i][0], pairs[i][1]);
    return 0;
}

static int compare_keys(const candidate *a, const candidate *b)
{
    int order = sp_compare(a->arch, b->arch);
    order = order ? order : sp_compare(a->library, b->library);
    order = order ? order : strcmp(a->name, b->name);
    order = order ? order : strcmp(a->file, b->file);
    return order || !a->same_figures ? order : compare_figures(a->build, b->build);
}

static int compare_candidates(const void *first, const void *second)
{
    const candidate *a = first, *b = second;
    int order = compare_keys(a, b);
    order = order ? order : compare_figures(a->build, b->build);
    return order ? order : (a->build > b->build) - (a->build < b->build);
}

static void prepare(sp_arena *scratch, side *s, round_key key)
{
    int left = 0;
    for (int i = 0; i < s->count; i++) {
        candidate c = s->items[i];
        const sp_kernel *kernel = c.build->kernel;
        if (*c.partner)
            continue;
        if (key.name == BY_SIGNATURE && !c.signature)
            c.signature = without_hashes(scratch, sp_demangle_signature(scratch, kernel->mangled));
        c.name = key.name == BY_SYMBOL      ? kernel->mangled
                 : key.name == BY_SIGNATURE ? c.signature
                                            : without_hashes(scratch, kernel->name);
        c.file = key.same_file ? last_name(kernel->file) : "";
        c.library =
            key.may_have_moved && !sp_names_cuda_version(&s->scan->libraries[c.build->library])
                ? -1
                : s->libraries[c.build->library];
        c.same_figures = key.same_figures;
        s->items[left++] = c;
    }
    s->count = left;
    qsort(s->items, (size_t)left, sizeof *s->items, compare_candidates);
}

static void pair_equals(const side *before, const side *after)
{
    for (int i = 0, j = 0; i < before->count && j < after->count;) {
        const candidate *old = &before->items[i], *new = &after->items[j];
        int order = compare_keys(old, new);
        if (order == 0) {
            *old->partner = new->build;
            *new->partner = old->build;
        }
        i += order <= 0;
        j += order >= 0;
    }
}

static void pair_in_rounds(sp_arena *scratch, side *old, side *new)
{
    for (int i = 0; i < SP_COUNT(rounds); i++) {
        prepare(scratch, old, rounds[i]);
        prepare(scratch, new, rounds[i]);
        pair_equals(old, new);
    }
}

static side empty_side(sp_arena *scratch, const sp_scan *scan, const int *libraries)
{
    return (side){.items = SP_NEW(scratch, candidate, scan->build_count),
                  .partners = SP_NEW(scratch, const sp_scanned_build *, scan->build_count),
                  .scan = scan,
                  .libraries = libraries};
}

/* PTX has no figures to compare. */
static bool is_compared(const sp_scan *scan, const sp_scanned_build *build)
{
    return build->kernel->origin != SP_FROM_PTX && sp_is_in_use(scan, build);
}

static side side_of(sp_arena *scratch, const sp_scan *scan, const int *libraries, bool only_in_use)
{
    side s = empty_side(scratch, scan, libraries);
    for (int i = 0; i < scan->build_count; i++) {
        const sp_scanned_build *build = &scan->builds[i];
        if (only_in_use ? is_compared(scan, build) : build->kernel->origin != SP_FROM_PTX)
            s.items[s.count++] = (candidate){
                .build = build, .arch = build->kernel->arch.arch, .partner = &s.partners[i]};
    }
    return s;
}

/* Triton's builds, and those of a log that names no architecture, stand for every GPU. */
static bool is_picked_on(const sp_scanned_build *build, const sp_target *target)
{
    return build && build->kernel->origin != SP_FROM_TRITON &&
           build->kernel->origin != SP_FROM_PTX && build->kernel->arch.arch &&
           sp_verdict_on(build, target);
}

/* The builds that a target picks, less those whose partner in `paired` it picks too. */
static side unpaired_on(sp_arena *scratch, const sp_scan *scan, const side *paired,
                        const sp_target *target)
{
    side s = empty_side(scratch, scan, paired->libraries);
    for (int i = 0; i < scan->build_count; i++)
        if (is_picked_on(&scan->builds[i], target) && !is_picked_on(paired->partners[i], target))
            s.items[s.count++] = (candidate){.build = &scan->builds[i], .partner = &s.partners[i]};
    return s;
}

typedef struct {
    sp_arena *arena;
    const sp_scan *before, *after;
    side old, new;             /* paired within each architecture */
    bool *was_left, *is_taken; /* for each build: some target went from it, or to it */
    sp_build_pair *pairs;
    int count;
} pairing;

static void add_pair(pairing *p, const sp_scanned_build *was, const sp_scanned_build *now,
                     const sp_target *target)
{
    *SP_PUSH(p->arena, p->pairs, p->count) = (sp_build_pair){was, now, target};
}

static void pair_across_architectures(pairing *p, const sp_target *target)
{
    sp_arena *scratch = sp_arena_child(p->arena);
    side ran = unpaired_on(scratch, p->before, &p->old, target);
    side runs = unpaired_on(scratch, p->after, &p->new, target);
    pair_in_rounds(scratch, &ran, &runs);
    for (int i = 0; i < p->after->build_count; i++) {
        const sp_scanned_build *was = runs.partners[i], *now = &p->after->builds[i];
        if (!was || was->kernel->arch.arch == now->kernel->arch.arch)
            continue;
        add_pair(p, was, now, target);
        p->was_left[was - p->before->builds] = p->is_taken[i] = true;
    }
    sp_arena_free(scratch);
}

sp_build_pair *sp_pair_builds(sp_arena *arena, const sp_scan *before, const sp_scan *after,
                              int *count)
{
    sp_arena *scratch = sp_arena_child(arena);
    int *of_old = sp_pair_libraries(scratch, before->libraries, before->library_count,
                                    after->libraries, after->library_count);
    int *of_new = SP_NEW(scratch, int, after->library_count);
    for (int i = 0; i < before->library_count; i++)
        of_old[i] = of_old[i] < 0 ? after->library_count + i : of_old[i];
    for (int i = 0; i < after->library_count; i++)
        of_new[i] = i;
    /* A saved scan does not tell which builds shared a fatbin. One that seems outranked there may
     * be in use, so all may pair. */
    pairing p = {.arena = arena,
                 .before = before,
                 .after = after,
                 .old = side_of(scratch, before, of_old, false),
                 .new = side_of(scratch, after, of_new, true),
                 .was_left = SP_NEW(scratch, bool, before->build_count),
                 .is_taken = SP_NEW(scratch, bool, after->build_count)};
    pair_in_rounds(scratch, &p.old, &p.new);
    for (int t = 0; t < after->target_count; t++)
        pair_across_architectures(&p, &after->targets[t]);
    for (int i = 0; i < after->build_count; i++) {
        const sp_scanned_build *was = p.new.partners[i], *now = &after->builds[i];
        if (is_compared(after, now) && (!p.is_taken[i] || (was && sp_is_in_use(before, was))))
            add_pair(&p, was, now, NULL);
    }
    for (int i = 0; i < before->build_count; i++)
        if (is_compared(before, &before->builds[i]) && !p.old.partners[i] && !p.was_left[i])
            add_pair(&p, &before->builds[i], NULL, NULL);
    sp_arena_free(scratch);
    *count = p.count;
    return p.pairs;
}
