/* Whether a header is still right. Its text is never compared with a new one, since another release
 * may word it or pack it differently. Instead, all that reaches its code whatever the packer must
 * be unchanged, and its own offsets must be safe for today's layout. Only if the packer's inputs
 * have changed as well is it held to today's plan. */
#include "header/record.h"

#include "plan/audit.h"

typedef struct {
    sp_arena *arena;
    const sp_header_record *old;
    sp_header_record now;
    const sp_plan *plan;
    int64_t *offsets; /* the header's, for each of today's buffers */
    sp_loc *loc;
} trial;

static sp_header_record record_of(sp_arena *arena, const sp_plan *plan)
{
    sp_stack stack = sp_stack_of(arena, plan->placement);
    return sp_header_record_of(arena, plan, &stack);
}

static bool changed(const trial *t, sp_fact fact)
{
    return t->old->facts[fact] != t->now.facts[fact];
}

static const char *blame(const trial *t, int index, const char *what)
{
    const sp_buffer *buffer = &t->plan->resolved->buffers[index];
    *t->loc = buffer->desc->loc;
    return sp_format(t->arena, "buffer '%s' %s", buffer->name, what);
}

static const char *compare_buffers(const trial *t)
{
    sp_names old = {.arena = t->arena}, now = {.arena = t->arena};
    for (int i = 0; i < t->old->buffer_count; i++)
        sp_names_add(&old, t->old->buffers[i].name, i);
    for (int i = 0; i < t->now.buffer_count; i++) {
        int was = sp_names_find(&old, t->now.buffers[i].name);
        if (was < 0)
            return blame(t, i, "is new");
        if (t->old->buffers[was].digest != t->now.buffers[i].digest)
            return blame(t, i, "has another type, size or shape");
        t->offsets[i] = t->old->buffers[was].offset;
        sp_names_add(&now, t->now.buffers[i].name, i);
    }
    for (int i = 0; i < t->old->buffer_count; i++) {
        if (sp_names_find(&now, t->old->buffers[i].name) < 0) {
            *t->loc = t->plan->resolved->layout->buffers_loc;
            return sp_format(t->arena, "buffer '%s' is gone", t->old->buffers[i].name);
        }
    }
    return NULL;
}

static const char *compare_code(const trial *t)
{
    const sp_layout *layout = t->plan->resolved->layout;
    if (changed(t, SP_FACT_NAME) && !t->old->has_prefix)
        return "the layout has another name";
    const char *why = compare_buffers(t);
    if (why)
        return why;
    if (changed(t, SP_FACT_PARAMS)) {
        *t->loc = layout->param_count > 0 ? layout->params[0].loc : layout->loc;
        return "the params have changed";
    }
    if (changed(t, SP_FACT_LAUNCH))
        return "the block, cluster, carveout, storage or alignment has changed";
    if (changed(t, SP_FACT_RULES)) {
        *t->loc = layout->asserts.count > 0 ? layout->asserts.items[0]->loc : layout->loc;
        return "an assert, a requirement or a grid that uses a runtime param has changed";
    }
    return NULL;
}

static const char *compare_offsets(const trial *t)
{
    const sp_resolved *resolved = t->plan->resolved;
    bool no_overlap = t->plan->placement->no_overlap;
    int count;
    const sp_collision *collisions =
        sp_find_collisions(t->arena, resolved, t->offsets, no_overlap, &count);
    if (count > 0)
        return blame(t, collisions->buffer,
                     sp_format(t->arena, "shares bytes there with '%s', and now they conflict",
                               resolved->buffers[collisions->other].name));
    if (changed(t, SP_FACT_INPUTS) && changed(t, SP_FACT_PLAN)) {
        for (int i = 0; i < resolved->buffer_count; i++)
            if (t->offsets[i] != t->plan->placement->offsets[i])
                return blame(t, i, "has moved");
        *t->loc = resolved->layout->buffers_loc;
        return resolved->layout->runtime_count > 0
                   ? "the planned sizes, the order of the buffers or the handovers have changed"
                   : "the handovers have changed";
    }
    if (sp_audit(t->arena, resolved, t->offsets, no_overlap, t->old->bytes))
        return "its offsets break the layout's alignments, pins or aliases";
    return NULL;
}

/* With the header's bytes in place of the plan's. */
static sp_residency residency_of(const sp_header_record *record, const sp_plan *plan)
{
    sp_launch launch = plan->launch;
    *(plan->resolved->layout->static_storage ? &launch.static_bytes : &launch.dynamic_bytes) +=
        record->bytes - plan->placement->bytes;
    return sp_residency_of(&plan->target, &launch);
}

bool sp_header_lacks_opt_in(const sp_header_record *record, const sp_plan *plan)
{
    return record->needs_opt_in == 0 && residency_of(record, plan).needs_opt_in;
}

/* Another packer may have taken more bytes than the plan on which `check` gives its verdict. */
static const char *compare_launch(const trial *t)
{
    const sp_plan *plan = t->plan;
    const sp_resolved *resolved = plan->resolved;
    int64_t extra = t->old->bytes - plan->placement->bytes;
    sp_residency residency = residency_of(t->old, plan);
    if (t->old->needs_opt_in >= 0 && t->old->needs_opt_in != residency.needs_opt_in)
        return "the need to opt in has changed";
    bool over =
        extra > plan->spare_bytes || residency.calculator_blocks < resolved->min_blocks ||
        (resolved->max_bytes >= 0 && plan->static_bytes + t->old->bytes > resolved->max_bytes);
    if (extra > 0 && over && plan->problem_count == 0)
        return sp_format(t->arena, "its %s bytes are too many, where %s would do",
                         sp_commas(t->old->bytes).text, sp_commas(plan->placement->bytes).text);
    return NULL;
}

static trial start_trial(sp_arena *arena, const sp_header_record *old, const sp_plan *plan,
                         sp_loc *loc)
{
    *loc = plan->resolved->layout->loc;
    int64_t *offsets = SP_NEW(arena, int64_t, plan->resolved->buffer_count);
    return (trial){arena, old, record_of(arena, plan), plan, offsets, loc};
}

const char *sp_header_staleness(sp_arena *arena, const sp_header_record *record,
                                const sp_plan *plan, sp_loc *loc)
{
    trial t = start_trial(arena, record, plan, loc);
    const char *why = compare_code(&t);
    if (!why)
        why = compare_offsets(&t);
    return why ? why : compare_launch(&t);
}

bool sp_header_serves_both(sp_arena *arena, const sp_plan *a, const sp_plan *b)
{
    sp_arena *scratch = sp_arena_child(arena);
    sp_header_record first = record_of(scratch, a);
    sp_loc loc;
    trial t = start_trial(scratch, &first, b, &loc);
    bool same =
        !compare_code(&t) && !changed(&t, SP_FACT_PLAN) && first.needs_opt_in == t.now.needs_opt_in;
    sp_arena_free(scratch);
    return same;
}
