/* Everything in a layout depends on some set of the varied params, directly or through other params
 * and types. There is a part for each such set, with the buffers and asserts that have it, and the
 * params and types that need no more. This assumes only that an error never involves two buffers,
 * except a host and its aliases, which stay together. */
#include "fit/parts.h"

#include "layout/visit.h"

typedef struct {
    sp_arena *arena;
    const sp_layout *whole;
    sp_parts *parts;
    sp_axis_set *param_axes, *type_axes, block_axes;
} cutter;

static sp_axis_set axes_of_type(const cutter *c, int id)
{
    return id < 0 ? 0 : c->type_axes[id];
}

static sp_axis_set axes_of(const cutter *c, const sp_expr *expr)
{
    if (!expr)
        return 0;
    if (expr->op == SP_OP_PARAM)
        return c->param_axes[expr->value];
    if (expr->op == SP_OP_SIZEOF || expr->op == SP_OP_ALIGNOF)
        return axes_of_type(c, (int)expr->value);
    if (expr->op == SP_OP_VARIABLE)
        return expr->value == SP_VAR_THREADS || expr->value == SP_VAR_WARPS ? c->block_axes : 0;
    return axes_of(c, expr->operands[0]) | axes_of(c, expr->operands[1]) |
           axes_of(c, expr->operands[2]);
}

typedef struct {
    const cutter *cutter;
    sp_axis_set axes;
} axis_sum;

static void add_axes(void *data, const sp_expr *expr, const char *fixed_key)
{
    axis_sum *sum = data;
    (void)fixed_key;
    sum->axes |= axes_of(sum->cutter, expr);
}

static sp_axis_set *axes_of_step(cutter *c, sp_step step)
{
    if (step.kind == SP_STEP_BLOCK)
        return &c->block_axes;
    return step.kind == SP_STEP_PARAM ? &c->param_axes[step.index] : &c->type_axes[step.index];
}

static sp_part *part_for(cutter *c, sp_axis_set axes)
{
    for (sp_part *known = c->parts->items; known < c->parts->items + c->parts->count; known++) {
        if (known->axes == axes)
            return known;
    }
    if (c->parts->count > SP_MAX_PARTS)
        return &c->parts->items[SP_MAX_PARTS];
    const sp_layout *whole = c->whole;
    sp_part *made = &c->parts->items[c->parts->count++];
    made->axes = axes;
    made->layout = (sp_layout){.params = whole->params,
                               .param_count = whole->param_count,
                               .runtime_count = whole->runtime_count,
                               .types = whole->types,
                               .type_count = whole->type_count,
                               .block = whole->block,
                               .flow = whole->flow,
                               .has_tensor_buffers = whole->has_tensor_buffers,
                               .threads_vary = whole->threads_vary};
    return made;
}

/* Finds the axes of every param and type, and of the block. What could fail needs a part. */
static void follow_axes(cutter *c, const sp_candidates *candidates)
{
    const sp_layout *whole = c->whole;
    for (int i = 0; i < candidates->axis_count; i++) {
        if (candidates->axes[i].param >= 0 && candidates->axes[i].count > 1) {
            c->param_axes[candidates->axes[i].param] = 1U << c->parts->axis_count;
            c->parts->axes[c->parts->axis_count++] = i;
        }
    }
    for (int i = 0; i < whole->step_count; i++) {
        sp_step step = whole->steps[i];
        axis_sum sum = {c, 0};
        sp_visit_step(whole, step, add_axes, &sum);
        if (step.kind == SP_STEP_TYPE) {
            const sp_type_desc *type = &whole->types[step.index];
            if (type->kind == SP_TYPE_RENAMED)
                sum.axes |= axes_of_type(c, type->renames);
            for (int f = 0; f < type->field_count; f++)
                sum.axes |= axes_of_type(c, type->fields[f].type);
        }
        *axes_of_step(c, step) |= sum.axes;
        if (sum.axes)
            part_for(c, sum.axes);
    }
}

static void add_launch(cutter *c)
{
    const sp_layout *whole = c->whole;
    axis_sum sum = {c, c->block_axes};
    sp_visit_launch(whole, add_axes, &sum);
    sp_part *owner = part_for(c, sum.axes);
    c->parts->launch = (int)(owner - c->parts->items);
    owner->layout = *whole;
    owner->layout.buffers = NULL;
    owner->layout.buffer_count = 0;
    owner->layout.asserts = (sp_exprs){0};
    for (int i = 0; i < whole->asserts.count; i++) {
        sp_exprs *asserts = &part_for(c, axes_of(c, whole->asserts.items[i]))->layout.asserts;
        *SP_PUSH(c->arena, asserts->items, asserts->count) = whole->asserts.items[i];
    }
}

/* The axes of each buffer, which are the same for a host and its aliases. */
static sp_axis_set *axes_of_buffers(const cutter *c)
{
    const sp_layout *whole = c->whole;
    sp_axis_set *axes = SP_NEW(c->arena, sp_axis_set, whole->buffer_count);
    for (int i = 0; i < whole->buffer_count; i++) {
        const sp_buffer_desc *desc = &whole->buffers[i];
        axis_sum sum = {c, desc->per_thread || desc->access_count ? c->block_axes : 0};
        sp_visit_buffer(desc, add_axes, &sum);
        if (desc->space == SP_SHARED)
            sum.axes |= axes_of_type(c, desc->type);
        axes[desc->host < 0 ? i : desc->host] |= sum.axes;
    }
    for (int i = 0; i < whole->buffer_count; i++) {
        if (whole->buffers[i].host >= 0)
            axes[i] = axes[whole->buffers[i].host];
    }
    return axes;
}

/* A conflict between two parts is dropped, which can only lower the bound. */
static void add_buffers(cutter *c)
{
    const sp_layout *whole = c->whole;
    const sp_axis_set *axes = axes_of_buffers(c);
    int *index = SP_NEW(c->arena, int, whole->buffer_count); /* within its sp_part */
    for (int i = 0; i < whole->buffer_count; i++) {
        sp_part *owner = part_for(c, axes[i]);
        int count = index[i] = owner->layout.buffer_count;
        *SP_PUSH(c->arena, owner->origins, count) = i;
        *SP_PUSH(c->arena, owner->layout.buffers, owner->layout.buffer_count) = whole->buffers[i];
    }
    for (int i = 0; i < whole->buffer_count; i++) {
        const sp_buffer_desc *desc = &whole->buffers[i];
        sp_buffer_desc *copy = &part_for(c, axes[i])->layout.buffers[index[i]];
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the loop above has added it */
        copy->host = desc->host < 0 ? -1 : index[desc->host];
        copy->conflicts = NULL;
        copy->conflict_count = 0;
        for (int k = 0; k < desc->conflict_count; k++) {
            if (axes[desc->conflicts[k]] == axes[i])
                *SP_PUSH(c->arena, copy->conflicts, copy->conflict_count) =
                    index[desc->conflicts[k]];
        }
    }
}

static void add_leaves(cutter *c, const sp_expr *expr)
{
    for (int i = 0; i < 3 && expr->operands[i]; i++)
        add_leaves(c, expr->operands[i]);
    /* A negative value is that of a built-in type. */
    if (!expr->operands[0] && expr->op != SP_OP_NUMBER && expr->value >= 0) {
        sp_part *owner = part_for(c, axes_of(c, expr));
        *SP_PUSH(c->arena, owner->leaves, owner->leaf_count) = expr;
    }
}

static void add_steps(cutter *c, sp_part *part)
{
    const sp_layout *whole = c->whole;
    part->layout.steps = SP_NEW(c->arena, sp_step, whole->step_count);
    part->layout.step_count = 0;
    for (int i = 0; i < whole->step_count; i++) {
        if (!(*axes_of_step(c, whole->steps[i]) & ~part->axes))
            part->layout.steps[part->layout.step_count++] = whole->steps[i];
    }
}

sp_parts *sp_cut_layout(sp_arena *arena, const sp_layout *bound, const sp_candidates *candidates,
                        const sp_expr *objective)
{
    cutter c = {.arena = arena,
                .whole = bound,
                .parts = SP_NEW(arena, sp_parts, 1),
                .param_axes = SP_NEW(arena, sp_axis_set, bound->param_count),
                .type_axes = SP_NEW(arena, sp_axis_set, bound->type_count)};
    follow_axes(&c, candidates);
    add_launch(&c);
    add_buffers(&c);
    if (objective)
        add_leaves(&c, objective);
    if (c.parts->count > SP_MAX_PARTS)
        return NULL;
    for (int i = 0; i < c.parts->count; i++)
        add_steps(&c, &c.parts->items[i]);
    return c.parts;
}
