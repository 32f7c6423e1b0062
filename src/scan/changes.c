#include "scan/changes.h"

#include "base/arith.h"

#include <stdlib.h>

const char *const sp_worsening_names[] = {"occupancy", "stack", "registers", "shared"};

typedef struct {
    sp_arena *arena;
    unsigned fail_on;
    sp_change change;
} comparer;

static void add(comparer *c, sp_changed_figure figure)
{
    if (figure.before == figure.after)
        return;
    *SP_PUSH(c->arena, c->change.figures, c->change.figure_count) = figure;
    c->change.is_regression |= figure.is_regression;
}

/* A figure that one source lacks has not changed. */
static void add_if_known(comparer *c, const char *key, const char *label, int64_t before,
                         int64_t after, bool growth_fails)
{
    if (before != SP_UNKNOWN && after != SP_UNKNOWN)
        add(c,
            (sp_changed_figure){key, label, before, after, NULL, growth_fails && after > before});
}

static bool fails_on(const comparer *c, sp_worsening what)
{
    return c->fail_on & 1U << what;
}

/* What only one build knows of its launch holds for both, so that a guess is never a change. */
static void share(sp_launch_figure *a, sp_launch_figure *b)
{
    if (a->origin < b->origin)
        *a = *b;
    else if (b->origin < a->origin)
        *b = *a;
}

static void compare_stacks(comparer *c, const sp_kernel *earlier, const sp_kernel *later)
{
    int64_t was = sp_stack_rank(earlier), now = sp_stack_rank(later);
    if (was == SP_UNKNOWN || now == SP_UNKNOWN)
        return;
    add(c, (sp_changed_figure){"stack_bytes", "stack bytes", earlier->stack_bytes,
                               later->stack_bytes, NULL, now > was && fails_on(c, SP_WORSE_STACK)});
}

/* Occupancy is warps: half the block size and twice the blocks is no loss. */
static void compare_occupancy(comparer *c, const sp_scan_launch *was, const sp_scan_launch *now,
                              const sp_target *target)
{
    sp_scan_verdict earlier = sp_judge_build(c->change.builds.before->kernel, was, target);
    sp_scan_verdict later = sp_judge_build(c->change.builds.after->kernel, now, target);
    bool fails = later.warps < earlier.warps && fails_on(c, SP_WORSE_OCCUPANCY);
    bool same_block = was->threads.value == now->threads.value;
    add(c, (sp_changed_figure){"blocks_per_sm", "blocks per SM", earlier.blocks, later.blocks,
                               target, fails && later.blocks < earlier.blocks});
    if (!same_block || earlier.blocks == later.blocks || (fails && later.blocks > earlier.blocks))
        add(c, (sp_changed_figure){"warps_per_sm", "warps per SM", earlier.warps, later.warps,
                                   target, fails});
}

static void compare_builds(comparer *c)
{
    const sp_scanned_build *before = c->change.builds.before, *after = c->change.builds.after;
    const sp_kernel *earlier = before->kernel, *later = after->kernel;
    sp_scan_launch was = before->launch, now = after->launch;
    share(&was.threads, &now.threads);
    share(&was.dynamic_bytes, &now.dynamic_bytes);
    /* Bytes that only move from static to dynamic are no growth. */
    bool shared_fails =
        fails_on(c, SP_WORSE_SHARED) && later->static_bytes + now.dynamic_bytes.value >
                                            earlier->static_bytes + was.dynamic_bytes.value;
    const sp_target *only_on = c->change.builds.target;
    add(c, (sp_changed_figure){"arch", "architecture", earlier->arch.arch, later->arch.arch,
                               only_on, false});
    add_if_known(c, "registers", "registers", earlier->registers, later->registers,
                 fails_on(c, SP_WORSE_REGISTERS));
    add_if_known(c, "static_bytes", "static bytes", earlier->static_bytes, later->static_bytes,
                 shared_fails);
    add_if_known(c, "dynamic_bytes", "dynamic bytes", was.dynamic_bytes.value,
                 now.dynamic_bytes.value, shared_fails);
    compare_stacks(c, earlier, later);
    add_if_known(c, "barriers", "barriers", earlier->barriers, later->barriers, false);
    add_if_known(c, "tensor_columns", "tensor columns", earlier->tensor_columns,
                 later->tensor_columns, false);
    if (earlier->origin == SP_FROM_CUBIN && later->origin == SP_FROM_CUBIN)
        add(c, (sp_changed_figure){"max_threads", "launch bounds", earlier->max_threads,
                                   later->max_threads, NULL, false});
    if (now.threads.origin >= SP_LAUNCH_FROM_LAYOUT || later->origin != SP_FROM_CUBIN)
        add_if_known(c, "threads", "threads", was.threads.value, now.threads.value, false);
    for (int i = 0; i < after->verdict_count; i++)
        if (!only_on || only_on == after->verdicts[i].target)
            compare_occupancy(c, &was, &now, after->verdicts[i].target);
}

/* Only Triton's metadata lacks the registers, and its dynamic bytes are all that it has. */
static bool has_final_figures(const sp_kernel *kernel, unsigned fail_on)
{
    return !kernel->provisional &&
           (kernel->registers != SP_UNKNOWN || fail_on == 1U << SP_WORSE_SHARED);
}

static int group_of(const sp_change *change)
{
    return !change->builds.after ? 3 : !change->builds.before ? 2 : !change->is_regression;
}

static int in_groups(const void *first, const void *second)
{
    const sp_change *a = first, *b = second;
    if (group_of(a) != group_of(b))
        return group_of(a) - group_of(b);
    const sp_scanned_build *x = a->builds.after ? a->builds.after : a->builds.before;
    const sp_scanned_build *y = b->builds.after ? b->builds.after : b->builds.before;
    const sp_target *on_a = a->builds.target, *on_b = b->builds.target;
    if (x != y)
        return (x > y) - (x < y);
    return on_a && on_b ? (on_a > on_b) - (on_a < on_b) : !on_b - !on_a;
}

sp_changes *sp_compare_scans(sp_arena *arena, const sp_scan *before, const sp_scan *after,
                             unsigned fail_on)
{
    sp_changes *changes = SP_NEW(arena, sp_changes, 1);
    changes->before = before;
    changes->findings.arena = arena;
    int count;
    const sp_build_pair *pairs = sp_pair_builds(arena, before, after, &count);
    for (int i = 0; i < count; i++) {
        comparer c = {.arena = arena, .fail_on = fail_on, .change.builds = pairs[i]};
        bool is_in_both = pairs[i].before && pairs[i].after;
        if (is_in_both)
            compare_builds(&c);
        if (is_in_both &&
            (!has_final_figures(pairs[i].before->kernel, fail_on) ||
             !has_final_figures(pairs[i].after->kernel, fail_on)) &&
            changes->doubtful++ == 0)
            changes->first_doubtful = pairs[i].after->kernel;
        changes->added += !pairs[i].before;
        changes->removed += !pairs[i].after;
        changes->changed += c.change.figure_count > 0;
        changes->regressions += c.change.is_regression;
        if (is_in_both && !c.change.figure_count)
            changes->unchanged++;
        else
            *SP_PUSH(arena, changes->items, changes->count) = c.change;
    }
    if (changes->count)
        qsort(changes->items, (size_t)changes->count, sizeof *changes->items, in_groups);
    return changes;
}

const sp_scanned_build *sp_changed_build(const sp_change *change)
{
    return change->builds.after ? change->builds.after : change->builds.before;
}

const sp_kernel *sp_changed_kernel(const sp_change *change)
{
    return sp_changed_build(change)->kernel;
}

static const char *value_phrase(sp_arena *arena, int64_t value)
{
    return value == SP_UNKNOWN ? "no bound" : sp_format(arena, "%s", sp_commas(value).text);
}

const char *sp_change_phrase(sp_arena *arena, const sp_change *change, const char *arrow)
{
    if (!change->builds.after)
        return "gone";
    const sp_kernel *kernel = change->builds.after->kernel;
    if (!change->builds.before)
        return sp_uses_local_memory(kernel)
                   ? sp_format(arena, "new, with %s", sp_stack_phrase(arena, kernel))
                   : "new";
    sp_text text = {.arena = arena};
    for (int i = 0; i < change->figure_count; i++) {
        const sp_changed_figure *figure = &change->figures[i];
        sp_list_add(&text, "%s %s %s %s", figure->label, value_phrase(arena, figure->before), arrow,
                    value_phrase(arena, figure->after));
        if (figure->target &&
            (change->builds.target ? i == 0 : change->builds.after->verdict_count > 1))
            sp_text_printf(&text, " on %s", figure->target->name);
    }
    return text.data;
}
