#include "scan/baseline.h"

#include "base/arith.h"
#include "kernel/names.h"
#include "kernel/symbols.h"

#include <string.h>

typedef struct {
    sp_arena *arena, *scratch;
    const sp_scan *before, *after; /* with the same targets, and at least one */
    const int *partners;           /* of the libraries of `before` */
    sp_findings *findings;
    sp_names seen;
} loss_finder;

/* The kernels of one library that a GPU now gets less of. */
typedef struct {
    int count;
    const sp_kernel *example;
    bool lost_all; /* of the example */
} loss;

static sp_gets best_of(sp_image_kinds kinds, const sp_target *target)
{
    sp_gets best = SP_GETS_NOTHING;
    for (int i = 0; i < kinds.count; i++)
        if (sp_code_rank(kinds.items[i].arch, kinds.items[i].form, target->arch))
            best =
                (sp_gets)sp_max(best, kinds.items[i].form == SP_PTX ? SP_GETS_PTX : SP_GETS_NATIVE);
    return best;
}

/* A log does not show PTX, and Triton never lacks code. */
static bool is_loss(sp_gets was, sp_gets is, const sp_scanned_library *now)
{
    return is < was && was >= (now->origin == SP_FROM_LOG ? SP_GETS_NATIVE : SP_GETS_PTX) &&
           now->origin != SP_FROM_TRITON && now->kinds.count;
}

static void add_loss(loss_finder *f, const sp_scanned_library *library, const sp_target *target,
                     bool names_library, loss lost)
{
    sp_text text = {.arena = f->arena};
    sp_text_printf(&text, "%s has lost its %scode", names_library ? library->label : "the build",
                   lost.lost_all ? "" : "native ");
    if (lost.example)
        sp_text_printf(&text, " for %s, such as '%s'", sp_counted(f->arena, lost.count, "kernel"),
                       sp_short_kernel_name(f->arena, lost.example, SP_USUAL_NAME_BYTES));
    sp_add_for_target(f->findings, &f->seen,
                      (sp_finding){.code = SP_REGRESSION,
                                   .severity = SP_ERROR,
                                   .file = library->path,
                                   .message = text.data},
                      target->name);
}

/* For each kernel of `before`, the same in its library's partner, or -1. A symbol may hold a hash
 * that changes, so failing that it goes by the name. */
static int *find_again(const loss_finder *f)
{
    const sp_scan *before = f->before, *after = f->after;
    sp_symbols *tables = SP_NEW(f->scratch, sp_symbols, after->library_count);
    for (int i = 0; i < after->library_count; i++)
        tables[i] = sp_new_symbols(f->scratch, 2 * after->libraries[i].kernel_count);
    for (int i = 0; i < after->kernel_count; i++) {
        const sp_kernel *kernel = after->kernels[i].first;
        sp_symbols table = tables[after->kernels[i].library];
        sp_names_add(sp_tree_for(table, kernel->mangled), kernel->mangled, i);
        sp_names_add(sp_tree_for(table, kernel->name), kernel->name, i);
    }
    int *found = SP_NEW(f->scratch, int, before->kernel_count);
    for (int i = 0; i < before->kernel_count; i++) {
        const char *keys[] = {before->kernels[i].first->mangled, before->kernels[i].first->name};
        int library = f->partners[before->kernels[i].library];
        found[i] = -1;
        for (int k = 0; library >= 0 && found[i] < 0 && k < SP_COUNT(keys); k++)
            found[i] = sp_names_find(sp_tree_for(tables[library], keys[k]), keys[k]);
    }
    return found;
}

/* False if no library has lost anything. */
static bool find_losses_of_libraries(loss_finder *f, const int *found, int column)
{
    const sp_scan *before = f->before, *after = f->after;
    const sp_target *target = &after->targets[column];
    loss *losses = SP_NEW(f->scratch, loss, before->library_count);
    for (int i = 0; i < before->kernel_count; i++) {
        const sp_scanned_kernel *was = &before->kernels[i];
        const sp_scanned_kernel *now = found[i] < 0 ? NULL : &after->kernels[found[i]];
        if (!now || !is_loss(was->gets[column], now->gets[column], &after->libraries[now->library]))
            continue;
        loss *lost = &losses[was->library];
        if (lost->count++ == 0)
            *lost = (loss){1, now->first, now->gets[column] < SP_GETS_PTX};
    }
    bool any = false;
    for (int i = 0; i < before->library_count; i++) {
        if (f->partners[i] < 0)
            continue;
        const sp_scanned_library *now = &after->libraries[f->partners[i]];
        sp_gets is = best_of(now->kinds, target);
        if (!losses[i].count && !is_loss(best_of(before->libraries[i].kinds, target), is, now))
            continue;
        losses[i].lost_all |= is == SP_GETS_NOTHING;
        add_loss(f, now, target, true, losses[i]);
        any = true;
    }
    return any;
}

static void find_losses(loss_finder *f)
{
    const sp_scan *before = f->before, *after = f->after;
    f->partners = sp_pair_libraries(f->scratch, before->libraries, before->library_count,
                                    after->libraries, after->library_count);
    const int *found = find_again(f);
    for (int column = 0; column < after->target_count; column++) {
        const sp_target *target = &after->targets[column];
        sp_gets is = best_of(after->kinds, target);
        /* A whole library may have gone, or been renamed. */
        if (!find_losses_of_libraries(f, found, column) &&
            is_loss(best_of(before->kinds, target), is, after->libraries))
            add_loss(f, after->libraries, target, false, (loss){.lost_all = is < SP_GETS_PTX});
    }
}

/* With no -t, the GPUs that matter are those that the baseline was built for. */
static void scan_on_old_architectures(loss_finder *f, const sp_compared_side *before,
                                      const sp_compared_side *after)
{
    sp_scan_options options = {.threads = -1, .dynamic_bytes = -1, .only_code = true};
    sp_image_kinds archs = {0};
    for (int i = 0; i < before->scan->kinds.count; i++)
        sp_add_kind(f->scratch, &archs,
                    (sp_image_kind){.arch.arch = before->scan->kinds.items[i].arch.arch});
    sp_target *targets = SP_NEW(f->scratch, sp_target, archs.count);
    for (int i = 0; i < archs.count; i++)
        targets[i] = (sp_target){.name = sp_arch_text(f->arena, archs.items[i].arch),
                                 .arch = archs.items[i].arch.arch};
    options.targets = targets;
    options.target_count = archs.count;
    f->after = sp_scan_kernels(f->scratch, after->kernels, &options);
    options.remarks = before->remarks;
    f->before = sp_scan_kernels(f->scratch, before->kernels, &options);
}

static void add_gap(sp_changes *changes, const sp_kernel *kernel, const char *why)
{
    sp_finding gap = sp_not_judged(changes->findings.arena, SP_NOWHERE, "%s", why);
    gap.file = kernel->path;
    sp_add_finding(&changes->findings, gap);
}

static bool was_saved_for(const sp_read_remarks *saved, const sp_scanned_build *build)
{
    for (int v = 0; v < build->verdict_count; v++) {
        int i = 0;
        while (i < saved->saved_targets.count &&
               strcmp(saved->saved_targets.items[i], build->verdicts[v].target->name) != 0)
            i++;
        if (i == saved->saved_targets.count)
            return false;
    }
    return true;
}

/* A scan that was saved with -t lacks the builds for other GPUs, which would pass for new. */
static void find_unsaved_targets(sp_arena *arena, sp_changes *changes,
                                 const sp_compared_side *before, const sp_scan *after)
{
    sp_image_kinds listed = {0};
    for (int i = 0; i < before->kernels.count; i++)
        sp_add_kind(arena, &listed,
                    (sp_image_kind){.arch.arch = before->kernels.items[i].arch.arch});
    for (int i = 0; i < after->build_count; i++) {
        const sp_scanned_build *build = &after->builds[i];
        if (build->kernel->origin != SP_FROM_PTX && !was_saved_for(before->remarks, build) &&
            sp_add_kind(arena, &listed, (sp_image_kind){.arch.arch = build->kernel->arch.arch}))
            add_gap(changes, build->kernel,
                    sp_format(arena,
                              "the baseline was saved for other targets, and has no builds for "
                              "sm_%d; save it with the same -t, or with none",
                              build->kernel->arch.arch));
    }
}

static void find_gaps(sp_arena *arena, sp_changes *changes, const sp_compared_side *before,
                      const sp_compared_side *after, const char *kernel)
{
    const sp_kernel *first = after->kernels.items;
    const char *saved = before->remarks->saved_kernel;
    if (!changes->changed && !changes->unchanged)
        add_gap(changes, first,
                "no build has a partner in the baseline, so nothing was compared; a baseline needs "
                "cubins of the same kernels for the same GPUs");
    else if (saved && changes->added && (!kernel || strcmp(kernel, saved) != 0))
        add_gap(changes, first,
                sp_format(arena,
                          "the baseline was saved with --kernel '%s', so others pass for new; save "
                          "it with the same --kernel, or with none",
                          saved));
    if (before->remarks->saved_targets.count)
        find_unsaved_targets(arena, changes, before, after->scan);
    if (changes->doubtful)
        add_gap(
            changes, changes->first_doubtful,
            sp_format(arena,
                      "one side lacks the final figures of %s, such as '%s'; compare linked "
                      "binaries",
                      sp_counted(arena, changes->doubtful, "build"),
                      sp_short_kernel_name(arena, changes->first_doubtful, SP_USUAL_NAME_BYTES)));
    for (int i = 0; i < after->scan->library_count; i++)
        if (after->scan->libraries[i].has_lto)
            add_gap(changes, first,
                    sp_format(arena, "%s has code for link-time optimization, which has no figures",
                              after->scan->libraries[i].label));
}

sp_changes *sp_compare_with_baseline(sp_arena *arena, const sp_compared_side *before,
                                     const sp_compared_side *after, const char *kernel,
                                     unsigned fail_on)
{
    sp_changes *changes = sp_compare_scans(arena, before->scan, after->scan, fail_on);
    if (!fail_on || !after->scan->kernel_count)
        return changes;
    loss_finder f = {.arena = arena,
                     .scratch = sp_arena_child(arena),
                     .before = before->scan,
                     .after = after->scan,
                     .findings = &changes->findings,
                     .seen.arena = arena};
    if (!after->scan->target_count)
        scan_on_old_architectures(&f, before, after);
    find_losses(&f);
    sp_arena_free(f.scratch);
    changes->losses = changes->findings.count;
    find_gaps(arena, changes, before, after, kernel);
    return changes;
}
