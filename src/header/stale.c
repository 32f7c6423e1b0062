/* Whether a header is still right. Its text is never compared with a new one, since another release
 * may word it or pack it differently. Instead, all that reaches its code whatever the packer must
 * be unchanged, and its own offsets must be safe for today's layout. Only if the packer's inputs
 * have changed as well is it held to today's plan. A template's plans are judged one by one. */
#include "header/stale.h"

#include "base/arith.h"
#include "header/header.h"
#include "header/limits.h"
#include "header/record.h"
#include "layout/describe.h"
#include "layout/geometry.h"
#include "plan/audit.h"
#include "plan/handovers.h"
#include "plan/verdict.h"

/* One of the header's plans, beside today's. */
typedef struct {
    sp_arena *arena;
    const sp_header_record *header;
    const sp_plan_record *old;
    sp_plan_record now;
    const sp_plan *plan;
    int64_t *offsets[SP_SPACE_COUNT]; /* the header's, for each of today's buffers */
    sp_loc *loc;
} comparison;

static comparison start_comparison(sp_arena *arena, const sp_header_record *header,
                                   const sp_plan_record *old, const sp_plan *plan, sp_loc *loc)
{
    comparison c = {arena, header, old, sp_plan_record_of(arena, plan), plan, {NULL}, loc};
    for (int space = 0; space < SP_SPACE_COUNT; space++)
        c.offsets[space] = SP_NEW(arena, int64_t, c.now.spaces[space].buffer_count);
    *loc = plan->resolved->layout->loc;
    return c;
}

static bool changed(const comparison *c, sp_fact fact)
{
    bool recorded = c->header->age > SP_CODE_OF_0_1 || fact < SP_FACT_ACCESSES;
    return recorded && c->old->facts[fact] != c->now.facts[fact];
}

static const char *blame(const comparison *c, const sp_buffer *buffer, const char *what)
{
    *c->loc = buffer->desc->loc;
    return sp_format(c->arena, "buffer '%s' %s", buffer->name, what);
}

static const char *compare_buffers(const comparison *c, sp_memory_space space)
{
    const sp_space_record *old = &c->old->spaces[space], *now = &c->now.spaces[space];
    const sp_resolved *today = space == SP_SHARED ? c->plan->resolved : c->plan->resolved->tensor;
    sp_names old_names = {.arena = c->arena}, new_names = {.arena = c->arena};
    for (int i = 0; i < old->buffer_count; i++)
        sp_names_add(&old_names, old->buffers[i].name, i);
    for (int i = 0; i < now->buffer_count; i++) {
        int was = sp_names_find(&old_names, now->buffers[i].name);
        if (was < 0)
            return blame(c, &today->buffers[i], "is new");
        if (old->buffers[was].digest != now->buffers[i].digest)
            return blame(c, &today->buffers[i], "has another type, size or shape");
        c->offsets[space][i] = old->buffers[was].offset;
        sp_names_add(&new_names, now->buffers[i].name, i);
    }
    for (int i = 0; i < old->buffer_count; i++) {
        if (sp_names_find(&new_names, old->buffers[i].name) < 0) {
            *c->loc = c->plan->resolved->layout->buffers_loc;
            return sp_format(c->arena, "buffer '%s' is gone", old->buffers[i].name);
        }
    }
    return NULL;
}

static const char *compare_code(const comparison *c)
{
    const sp_layout *layout = c->plan->resolved->layout;
    if (changed(c, SP_FACT_NAME) && !c->header->has_prefix)
        return "the layout has another name";
    for (int space = 0; space < SP_SPACE_COUNT; space++) {
        const char *why = compare_buffers(c, (sp_memory_space)space);
        if (why)
            return why;
    }
    if (changed(c, SP_FACT_PARAMS)) {
        *c->loc = layout->param_count > 0 ? layout->params[0].loc : layout->loc;
        return "the params have changed";
    }
    if (changed(c, SP_FACT_LAUNCH))
        return "the block, cluster, warpgroups, carveout, storage or alignment has changed";
    if (changed(c, SP_FACT_RULES)) {
        *c->loc = layout->asserts.count > 0 ? layout->asserts.items[0]->loc : layout->loc;
        return "an assert, a requirement or a grid that uses a runtime param has changed";
    }
    if (changed(c, SP_FACT_ACCESSES)) {
        *c->loc = layout->buffers_loc;
        return "an access that is tested at run time has changed";
    }
    return NULL;
}

/* What makes the header's offsets in one space unsafe, apart from what the audit finds. */
static const char *find_clash(const comparison *c, const sp_placement *today)
{
    const sp_resolved *space = today->resolved;
    const int64_t *offsets = c->offsets[space->space];
    int count;
    const sp_collision *collisions =
        sp_find_collisions(c->arena, space, offsets, today->no_overlap, &count);
    if (count > 0)
        return blame(c, &space->buffers[collisions->buffer],
                     sp_format(c->arena, "shares %ss there with '%s', and now they conflict",
                               sp_spaces[space->space].unit,
                               space->buffers[collisions->other].name));
    for (int i = 0; i < space->buffer_count; i++) {
        const sp_buffer *buffer = &space->buffers[i];
        if (buffer->overread &&
            offsets[i] + buffer->bytes + buffer->overread > c->old->spaces[space->space].bytes)
            return blame(c, buffer, "is read past the end of the header's bytes");
    }
    return NULL;
}

static const char *compare_with_plan(const comparison *c)
{
    const sp_layout *layout = c->plan->resolved->layout;
    bool resized = c->old->spaces[SP_SHARED].bytes != c->plan->placement->bytes;
    if (!changed(c, SP_FACT_INPUTS) && !changed(c, SP_FACT_FRESH))
        return NULL;
    if (!changed(c, SP_FACT_PLAN) && !changed(c, SP_FACT_BARRIERS))
        return resized ? "the over-reads have changed its size" : NULL;
    for (const sp_placement *today = c->plan->placement; today; today = today->tensor) {
        const sp_resolved *space = today->resolved;
        for (int i = 0; i < space->buffer_count; i++)
            if (c->offsets[space->space][i] != today->offsets[i])
                return blame(c, &space->buffers[i], "has moved");
    }
    *c->loc = layout->buffers_loc;
    return layout->runtime_count > 0
               ? "the planned sizes, the order of the buffers or the handovers have changed"
               : "the handovers or refills have changed";
}

static const char *compare_offsets(const comparison *c)
{
    const char *why = find_clash(c, c->plan->placement);
    if (!why && c->plan->placement->tensor)
        why = find_clash(c, c->plan->placement->tensor);
    if (!why)
        why = compare_with_plan(c);
    for (const sp_placement *today = c->plan->placement; today && !why; today = today->tensor) {
        sp_memory_space space = today->resolved->space;
        if (sp_audit(c->arena, today->resolved, c->offsets[space], today->no_overlap,
                     c->old->spaces[space].bytes))
            why = "its offsets break the layout's alignments, pins or aliases";
    }
    return why;
}

/* Another packer may have taken more room than the plan on which `check` gives its verdict. */
static const char *compare_launch(const comparison *c)
{
    const sp_plan *plan = c->plan;
    const sp_goal goal = {.target = plan->target, .compiled = plan->compiled};
    int64_t bytes = c->old->spaces[SP_SHARED].bytes, columns = c->old->spaces[SP_TENSOR].bytes;
    sp_budget budget = sp_budget_of(&goal, plan->resolved, bytes, columns);
    if (c->old->needs_opt_in >= 0 && c->old->needs_opt_in != budget.now.needs_opt_in)
        return "the need to opt in has changed";
    if (!budget.faults || plan->problem_count > 0)
        return NULL;
    bool shared = bytes > plan->placement->bytes;
    return sp_format(c->arena, "its %s %s are too many, where %s would do",
                     sp_commas(shared ? bytes : columns).text, shared ? "bytes" : "columns",
                     sp_commas(c->now.spaces[shared ? SP_SHARED : SP_TENSOR].bytes).text);
}

static const char *compare_plan(const comparison *c)
{
    const char *why = compare_code(c);
    if (!why)
        why = compare_offsets(c);
    return why ? why : compare_launch(c);
}

/* NULL if the header has no plan for these arguments. */
static const sp_plan_record *plan_for(const sp_header_record *record, const sp_plan *plan)
{
    if (!record->general_form || plan->resolved->layout->template_arg_count == 0)
        return record->plans;
    uint64_t arguments = sp_arguments_digest(plan->resolved);
    for (int i = 0; i < record->plan_count; i++) {
        if (record->plans[i].arguments == arguments)
            return &record->plans[i];
    }
    return NULL;
}

static const char *compare_form(sp_arena *arena, const sp_header_record *record,
                                const sp_resolved *resolved)
{
    const sp_dependence on = sp_dependence_of_header(arena, resolved);
    uint64_t general_form = sp_general_form_digest(&on);
    if (general_form == record->general_form)
        return NULL;
    if (!general_form || !record->general_form)
        return general_form ? "the layout is now a template" : "the layout is no longer a template";
    return "the template's arguments have changed, or an expression, lifetime or rule that other "
           "instances rely on";
}

/* The same arguments may be listed twice, and a type may have another name of the same size. */
static const sp_plan_record *counterpart(const sp_header_record *record, const sp_plan *plan,
                                         int index)
{
    bool in_place = index < record->plan_count &&
                    record->plans[index].arguments == sp_arguments_digest(plan->resolved);
    return in_place ? &record->plans[index] : plan_for(record, plan);
}

/* Release 0.1 did not round a swizzled row up to its span at run time, nor test accesses there. Its
 * list of barriers had each pair once, and no aliases. */
static const char *fault_of_0_1(const sp_placement *placement)
{
    const sp_resolved *resolved = placement->resolved;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        if (sp_buffer_varies(resolved->layout, buffer->desc) && sp_lies_in_slabs(buffer))
            return "may give a swizzled tile too few bytes at run time";
        if (sp_accesses_vary(resolved->layout, buffer->desc) && buffer->desc->access_count > 0)
            return "does not test the accesses at run time";
    }
    for (int i = 0; i < placement->handover_count; i++) {
        const sp_handover *handover = &placement->handovers[i];
        if (handover->at_other_values)
            continue;
        if (handover->point_count > 1 + handover->repeats ||
            resolved->buffers[handover->from].host >= 0 ||
            resolved->buffers[handover->to].host >= 0)
            return "lists too few barriers";
    }
    return NULL;
}

static int64_t declared_alignment(const sp_plan *plan)
{
    return sp_max(plan->resolved->alignment, SP_LEAST_STATIC_PADDING);
}

/* What the release that wrote a header may get wrong for this layout, or NULL. */
static const char *fault_of_release(sp_arena *arena, sp_header_age age, sp_header_plans plans)
{
    const sp_layout *layout = plans.plans[0]->resolved->layout;
    const sp_header_limits *limits = sp_header_limits_of(arena, plans);
    if (layout->static_storage)
        return "makes a second static arena wherever it is declared twice";
    for (int i = 1; i < plans.count; i++)
        if (declared_alignment(plans.plans[i]) != declared_alignment(plans.plans[0]))
            return "can start one instance's arena at two addresses";
    for (int i = 0; i < plans.target_count; i++) {
        if (limits[i].min_blocks)
            return "holds only the planned values to 'min_blocks_per_sm'";
        if (limits[i].max_bytes && layout->runtime_count > 0)
            return "holds only the planned values to 'max_bytes'";
    }
    return age == SP_CODE_OF_0_1 ? fault_of_0_1(plans.plans[0]->placement) : NULL;
}

static const char *compare_limits(sp_arena *arena, const sp_header_record *record,
                                  sp_header_plans plans)
{
    if (record->age == SP_CODE_OF_0_3)
        return record->limits == sp_limits_digest(arena, plans)
                   ? NULL
                   : "'cooperative' has changed, or a requirement, target or figure by which it "
                     "tests other values than the planned ones";
    const char *fault = fault_of_release(arena, record->age, plans);
    return fault ? sp_format(arena, "an earlier smemplan wrote it, whose header %s", fault) : NULL;
}

const char *sp_header_staleness(sp_arena *arena, const sp_header_record *record,
                                sp_header_plans plans, sp_loc *loc)
{
    const sp_layout *layout = plans.plans[0]->resolved->layout;
    for (int i = 0; i < plans.count; i++) {
        const sp_plan *plan = plans.plans[i];
        const sp_plan_record *old = counterpart(record, plan, i);
        const char *arguments = sp_describe_arguments(arena, plan->resolved);
        if (!old) {
            *loc = i ? layout->instances[i - 1].loc : layout->loc;
            return sp_format(arena, "it has no plan for %s", arguments);
        }
        if (i > 0 && !record->general_form)
            break;
        comparison c = start_comparison(arena, record, old, plan, loc);
        const char *why = compare_plan(&c);
        if (why)
            return i ? sp_format(arena, "in %s, %s", arguments, why) : why;
    }
    *loc = layout->loc;
    const char *why = compare_form(arena, record, plans.plans[0]->resolved);
    if (!why && plans.count != record->plan_count)
        why = "the instances have changed";
    return why ? why : compare_limits(arena, record, plans);
}

static const sp_placement *with_old_offsets(const comparison *c, const sp_placement *today)
{
    sp_memory_space space = today->resolved->space;
    sp_placement *shipped = SP_NEW(c->arena, sp_placement, 1);
    *shipped = (sp_placement){.resolved = today->resolved,
                              .tensor = today->tensor ? with_old_offsets(c, today->tensor) : NULL,
                              .offsets = c->offsets[space],
                              .bytes = c->old->spaces[space].bytes,
                              .unpacked_bytes = today->unpacked_bytes,
                              .lower_bound = today->lower_bound,
                              .no_overlap = today->no_overlap};
    sp_find_handovers(c->arena, shipped);
    return shipped;
}

const sp_placement *sp_header_placement(sp_arena *arena, const sp_header_record *record,
                                        const sp_plan *plan, const char **why)
{
    const sp_plan_record *old = plan_for(record, plan);
    if (!old) {
        *why = sp_format(arena, "it has no plan for %s, which 'instances' would have to list",
                         sp_describe_arguments(arena, plan->resolved));
        return NULL;
    }
    sp_loc loc;
    comparison c = start_comparison(arena, record, old, plan, &loc);
    if ((*why = compare_plan(&c)))
        return NULL;
    return with_old_offsets(&c, plan->placement);
}

bool sp_header_lacks_opt_in(const sp_header_record *record, const sp_plan *plan)
{
    sp_launch launch = plan->launch;
    *(plan->resolved->layout->static_storage ? &launch.static_bytes : &launch.dynamic_bytes) +=
        record->plans->spaces[SP_SHARED].bytes - plan->placement->bytes;
    return record->plans->needs_opt_in == 0 && sp_residency_of(&plan->target, &launch).needs_opt_in;
}

bool sp_header_serves_both(sp_arena *arena, sp_header_plans a, sp_header_plans b)
{
    sp_arena *scratch = sp_arena_child(arena);
    sp_header_record first = sp_header_record_of(scratch, a);
    bool same = !compare_form(scratch, &first, b.plans[0]->resolved);
    for (int i = 0; same && i < a.count; i++) {
        sp_loc loc;
        comparison c = start_comparison(scratch, &first, &first.plans[i], b.plans[i], &loc);
        same = !compare_code(&c) && !changed(&c, SP_FACT_PLAN) &&
               c.old->spaces[SP_SHARED].bytes == c.now.spaces[SP_SHARED].bytes &&
               c.old->needs_opt_in == c.now.needs_opt_in;
    }
    sp_arena_free(scratch);
    return same;
}
