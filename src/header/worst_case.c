/* A template's arguments can switch buffers and parts of their lifetimes on and off, so no single
 * plan knows every conflict. The worst case is a copy of the layout with all such switches on.
 * Being live in more phases never frees any bytes, so its conflicts cover those of every instance,
 * with one catch: a `fresh` phase does free bytes, and counts only where no switch can remove it.
 * The worst case is packed once, with sizes taken from the plans, and all other arguments keep that
 * order. */
#include "header/worst_case.h"

#include "base/arith.h"
#include "plan/place.h"

/* The phases in which a buffer can be live, or with `certain` those in which it always is. */
static sp_runs live_phases(sp_arena *arena, const sp_dependence *on, const sp_buffer_desc *desc,
                           bool certain)
{
    sp_run *runs = NULL;
    int count = 0;
    if (desc->live_count == 0)
        *SP_PUSH(arena, runs, count) = (sp_run){0, on->resolved->layout->flow.phase_count};
    for (int i = 0; i < desc->live_count; i++) {
        const sp_expr *when = desc->live[i].when;
        if (certain ? sp_always(on, when) : !sp_never(on, when))
            *SP_PUSH(arena, runs, count) = desc->live[i].phases;
    }
    return sp_runs_from(runs, count);
}

static sp_runs always_fresh(sp_arena *arena, const sp_buffer_desc *desc, sp_runs possible,
                            sp_runs certain)
{
    sp_run *runs = NULL;
    int count = 0;
    for (int i = 0; desc->fresh_runs && i < possible.count; i++) {
        int first = possible.items[i].begin;
        if (sp_runs_has(certain, first))
            *SP_PUSH(arena, runs, count) = (sp_run){first, first + 1};
    }
    for (int i = 0; i < desc->fresh.count; i++) {
        for (int phase = desc->fresh.items[i].begin; phase < desc->fresh.items[i].end; phase++) {
            if (sp_runs_has(certain, phase))
                *SP_PUSH(arena, runs, count) = (sp_run){phase, phase + 1};
        }
    }
    return sp_runs_from(runs, count);
}

/* An empty buffer with the widest lifetime that `desc` can have. */
static sp_buffer_desc widest(sp_arena *arena, const sp_dependence *on, const sp_buffer_desc *desc)
{
    const sp_expr **zero = SP_NEW(arena, const sp_expr *, 1);
    *zero = sp_expr_number(arena, 0, desc->loc);
    sp_runs possible = live_phases(arena, on, desc, false);
    sp_buffer_desc wide = {
        .name = desc->name,
        .loc = desc->loc,
        .space = desc->space,
        .type = desc->type,
        .columns = desc->columns ? *zero : NULL,
        .shape = {.items = zero, .count = desc->columns ? 0 : 1},
        .when = possible.count == 0 || sp_never(on, desc->when) ? *zero : NULL,
        .fresh = always_fresh(arena, desc, possible, live_phases(arena, on, desc, true)),
        .conflicts = desc->conflicts,
        .conflict_count = desc->conflict_count,
        .host = desc->host};
    for (int i = 0; i < possible.count; i++)
        *SP_PUSH(arena, wide.live, wide.live_count) = (sp_live_item){possible.items[i], NULL};
    return wide;
}

/* For each of the layout's buffers, its form in the first plan where it has bytes; else NULL. */
static const sp_buffer **find_samples(sp_arena *arena, sp_header_plans plans)
{
    const sp_layout *layout = plans.plans[0]->resolved->layout;
    const sp_buffer **samples = SP_NEW(arena, const sp_buffer *, layout->buffer_count);
    for (int p = plans.count - 1; p >= 0; p--) {
        for (const sp_resolved *space = plans.plans[p]->resolved; space; space = space->tensor) {
            for (int i = 0; i < space->buffer_count; i++) {
                if (space->buffers[i].bytes > 0)
                    samples[space->buffers[i].desc - layout->buffers] = &space->buffers[i];
            }
        }
    }
    return samples;
}

/* A pin or alias offset at the file's own values, or 0 if it has no value there. */
static int64_t likely_start(const sp_dependence *on, const sp_expr *offset)
{
    sp_findings muted = {.muted = true};
    int64_t start = 0;
    if (!offset || !sp_expr_eval(&muted, &on->resolved->values, offset, &start))
        return 0;
    return sp_max(0, sp_min(start, SP_MAX_BYTES));
}

/* Aliases stay empty: they lie in the order of their offsets, whatever their sizes. */
static void give_size(const sp_dependence *on, sp_buffer *buffer, const sp_buffer *sample)
{
    const sp_buffer_desc *desc = buffer->desc;
    buffer->align = sample ? sample->align : 1;
    if (buffer->host >= 0) {
        buffer->alias_offset = sample ? sample->alias_offset : likely_start(on, desc->alias_offset);
        return;
    }
    buffer->bytes = sample ? sample->bytes : 0;
    if (desc->offset)
        buffer->pin = sample ? sample->pin : likely_start(on, desc->offset);
}

static sp_placement *place_space(sp_arena *arena, const sp_dependence *on, const sp_resolved *space,
                                 const sp_buffer **samples, const sp_plan_options *options)
{
    sp_resolved *sized = sp_copy(arena, space, 1, sizeof *space);
    sized->layout = on->resolved->layout;
    for (sp_buffer *buffer = sized->buffers; buffer < sized->buffers + sized->buffer_count;
         buffer++) {
        ptrdiff_t index = buffer->desc - space->layout->buffers;
        buffer->desc = &sized->layout->buffers[index];
        give_size(on, buffer, samples[index]);
    }
    sp_placement *placement = SP_NEW(arena, sp_placement, 1);
    *placement = (sp_placement){.resolved = sized,
                                .offsets = sp_pack_space(arena, sized, options, false).offsets,
                                .no_overlap = options->no_overlap};
    return placement;
}

const sp_placement *sp_place_worst_case(sp_arena *arena, sp_findings *findings,
                                        const sp_dependence *on, sp_header_plans plans,
                                        const sp_plan_options *options)
{
    const sp_layout *layout = on->resolved->layout;
    sp_layout *wide = sp_copy(arena, layout, 1, sizeof *layout);
    wide->buffers = SP_NEW(arena, sp_buffer_desc, layout->buffer_count);
    for (int i = 0; i < layout->buffer_count; i++)
        wide->buffers[i] = widest(arena, on, &layout->buffers[i]);
    int arch = (int)on->resolved->values.variables[SP_VAR_ARCH];
    const sp_resolved *resolved = sp_resolve(arena, findings, wide, arch);
    if (!resolved)
        return NULL;
    const sp_buffer **samples = find_samples(arena, plans);
    sp_placement *placement = place_space(arena, on, resolved, samples, options);
    if (resolved->tensor)
        placement->tensor = place_space(arena, on, resolved->tensor, samples, options);
    return placement;
}
