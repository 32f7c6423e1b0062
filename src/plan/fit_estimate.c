/* Few buffers depend on every varied param. In attention, Q depends on BM alone and K on BN and
 * STAGES, so among 1000 x 1000 x 10 candidates there are only 1,000 different Qs and 10,000 Ks.
 *
 * So the layout is cut into parts, one for each set of axes that something depends on. A part is a
 * small layout of its own, which goes through sp_resolve() like any other, and what comes out is
 * cached under the values of its axes. A candidate fails if one of its parts does. Otherwise the
 * bytes that are live in each phase are the sum over its parts, and their peak is a lower bound.
 * This assumes only that an error never involves two buffers, except a host and its aliases, which
 * stay together. */
#include "plan/fit_estimate.h"

#include "base/arith.h"
#include "layout/flow.h"
#include "layout/visit.h"
#include "plan/placement.h"

#include <string.h>

enum {
    LEAST_CANDIDATES = 64,
    MAX_PARTS = 64,
    MAX_SETS = 64, /* a bound from some of the phases is still a bound */
    PART_CACHE_BYTES = 8 << 20,
    ALL_CACHE_BYTES = 64 << 20
};

/* A bit for each axis with several values. SP_MAX_CANDIDATES allows fewer than 32 of those. */
typedef uint32_t axis_set;

/* What a part resolves to is a row of numbers. Those before the key are summed over the parts. */
enum {
    FAILURES,
    FAILED_ASSERTS,
    SIZES /* for each space, sp_most_bytes() and the load of each set; then the key, plus one; and
             then the value of each leaf */
};

typedef struct {
    axis_set axes;
    sp_layout layout;
    const sp_expr **leaves; /* of the objective */
    int leaf_count;
    struct {
        int axis;
        int64_t count;
    } digits[32]; /* of its key */
    int digit_count;
    int64_t *rows; /* the key's low bits choose one */
    int64_t width, slot_mask;
    const int64_t *row;    /* the one that is in the sums now */
    sp_resolved *launches; /* beside the rows, in the part that has the launch */
} part;

struct sp_estimator {
    sp_arena *arena, *scratch;
    sp_binding *binding;
    int arch;
    bool no_overlap;
    part parts[MAX_PARTS + 1]; /* the last takes whatever finds no room */
    int part_count;
    int sets;   /* whose loads are kept */
    int summed; /* how many numbers of a row are */
    int64_t *sums;
    sp_estimate estimate;
    int moving[32];     /* the axis of each bit of an axis_set */
    int64_t places[32]; /* on those, of the last candidate; -1 before the first */
    int moving_count;
    sp_layout launch; /* the whole layout without its buffers and asserts */
    sp_values values;
    axis_set *param_axes, *type_axes, block_axes;
};

static axis_set axes_of_type(const sp_estimator *e, int id)
{
    return id < 0 ? 0 : e->type_axes[id];
}

static axis_set axes_of(const sp_estimator *e, const sp_expr *expr)
{
    if (!expr)
        return 0;
    if (expr->op == SP_OP_PARAM)
        return e->param_axes[expr->value];
    if (expr->op == SP_OP_SIZEOF || expr->op == SP_OP_ALIGNOF)
        return axes_of_type(e, (int)expr->value);
    if (expr->op == SP_OP_VARIABLE)
        return expr->value == SP_VAR_THREADS || expr->value == SP_VAR_WARPS ? e->block_axes : 0;
    return axes_of(e, expr->operands[0]) | axes_of(e, expr->operands[1]) |
           axes_of(e, expr->operands[2]);
}

typedef struct {
    const sp_estimator *estimator;
    axis_set axes;
} axis_sum;

static void add_axes(void *data, const sp_expr *expr, const char *fixed_key)
{
    axis_sum *sum = data;
    (void)fixed_key;
    sum->axes |= axes_of(sum->estimator, expr);
}

static axis_set *axes_of_step(sp_estimator *e, sp_step step)
{
    if (step.kind == SP_STEP_BLOCK)
        return &e->block_axes;
    return step.kind == SP_STEP_PARAM ? &e->param_axes[step.index] : &e->type_axes[step.index];
}

static bool moves(const sp_axis *axis)
{
    return axis->param >= 0 && axis->count > 1;
}

static part *part_for(sp_estimator *e, axis_set axes)
{
    for (part *known = e->parts; known < e->parts + e->part_count; known++) {
        if (known->axes == axes)
            return known;
    }
    if (e->part_count > MAX_PARTS)
        return &e->parts[MAX_PARTS];
    const sp_layout *whole = e->binding->bound;
    part *made = &e->parts[e->part_count++];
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
static void follow_axes(sp_estimator *e)
{
    const sp_layout *whole = e->binding->bound;
    const sp_candidates *candidates = e->binding->candidates;
    for (int i = 0; i < candidates->axis_count; i++) {
        if (moves(&candidates->axes[i])) {
            e->param_axes[candidates->axes[i].param] = 1U << e->moving_count;
            e->places[e->moving_count] = -1;
            e->moving[e->moving_count++] = i;
        }
    }
    for (int i = 0; i < whole->step_count; i++) {
        sp_step step = whole->steps[i];
        axis_sum sum = {e, 0};
        sp_visit_step(whole, step, add_axes, &sum);
        if (step.kind == SP_STEP_TYPE) {
            const sp_type_desc *type = &whole->types[step.index];
            if (type->kind == SP_TYPE_RENAMED)
                sum.axes |= axes_of_type(e, type->renames);
            for (int f = 0; f < type->field_count; f++)
                sum.axes |= axes_of_type(e, type->fields[f].type);
        }
        *axes_of_step(e, step) |= sum.axes;
        if (sum.axes)
            part_for(e, sum.axes);
    }
}

static part *add_launch(sp_estimator *e)
{
    const sp_layout *whole = e->binding->bound;
    axis_sum sum = {e, e->block_axes};
    sp_visit_launch(whole, add_axes, &sum);
    part *owner = part_for(e, sum.axes);
    e->launch = *whole;
    e->launch.buffers = NULL;
    e->launch.buffer_count = 0;
    e->launch.asserts = (sp_exprs){0};
    owner->layout = e->launch;
    for (int i = 0; i < whole->asserts.count; i++) {
        sp_exprs *asserts = &part_for(e, axes_of(e, whole->asserts.items[i]))->layout.asserts;
        *SP_PUSH(e->arena, asserts->items, asserts->count) = whole->asserts.items[i];
    }
    return owner;
}

/* The axes of each buffer, which are the same for a host and its aliases. */
static axis_set *axes_of_buffers(const sp_estimator *e)
{
    const sp_layout *whole = e->binding->bound;
    axis_set *axes = SP_NEW(e->arena, axis_set, whole->buffer_count);
    for (int i = 0; i < whole->buffer_count; i++) {
        const sp_buffer_desc *desc = &whole->buffers[i];
        axis_sum sum = {e, desc->per_thread || desc->access_count ? e->block_axes : 0};
        sp_visit_buffer(desc, add_axes, &sum);
        if (desc->space == SP_SHARED)
            sum.axes |= axes_of_type(e, desc->type);
        axes[desc->host < 0 ? i : desc->host] |= sum.axes;
    }
    for (int i = 0; i < whole->buffer_count; i++) {
        if (whole->buffers[i].host >= 0)
            axes[i] = axes[whole->buffers[i].host];
    }
    return axes;
}

/* A conflict between two parts is dropped, which can only lower the bound. */
static void add_buffers(sp_estimator *e)
{
    const sp_layout *whole = e->binding->bound;
    const axis_set *axes = axes_of_buffers(e);
    int *index = SP_NEW(e->arena, int, whole->buffer_count); /* within its part */
    for (int i = 0; i < whole->buffer_count; i++) {
        part *owner = part_for(e, axes[i]);
        index[i] = owner->layout.buffer_count;
        *SP_PUSH(e->arena, owner->layout.buffers, owner->layout.buffer_count) = whole->buffers[i];
    }
    for (int i = 0; i < whole->buffer_count; i++) {
        const sp_buffer_desc *desc = &whole->buffers[i];
        sp_buffer_desc *copy = &part_for(e, axes[i])->layout.buffers[index[i]];
        copy->host = desc->host < 0 ? -1 : index[desc->host];
        copy->conflicts = NULL;
        copy->conflict_count = 0;
        for (int c = 0; c < desc->conflict_count; c++) {
            if (axes[desc->conflicts[c]] == axes[i])
                *SP_PUSH(e->arena, copy->conflicts, copy->conflict_count) =
                    index[desc->conflicts[c]];
        }
    }
}

/* Where a leaf's value is kept; NULL if there is nothing to keep. */
static int64_t *home_of(sp_values *values, const sp_expr *leaf)
{
    if (leaf->op == SP_OP_PARAM)
        return &values->params[leaf->value];
    if (leaf->op == SP_OP_VARIABLE)
        return &values->variables[leaf->value];
    if (leaf->op == SP_OP_NUMBER || leaf->value < 0)
        return NULL;
    sp_type *type = &values->types[leaf->value];
    return leaf->op == SP_OP_SIZEOF ? &type->bits : &type->align;
}

static void add_leaves(sp_estimator *e, const sp_expr *expr)
{
    for (int i = 0; i < 3 && expr->operands[i]; i++)
        add_leaves(e, expr->operands[i]);
    if (!expr->operands[0] && home_of(&e->values, expr)) {
        part *owner = part_for(e, axes_of(e, expr));
        *SP_PUSH(e->arena, owner->leaves, owner->leaf_count) = expr;
    }
}

/* Gives a part the steps that it can take with its own axes, and its cache. */
static void finish_part(sp_estimator *e, part *p, bool has_launch, int64_t candidate_count)
{
    const sp_layout *whole = e->binding->bound;
    const sp_candidates *candidates = e->binding->candidates;
    p->layout.steps = SP_NEW(e->arena, sp_step, whole->step_count);
    p->layout.step_count = 0;
    for (int i = 0; i < whole->step_count; i++) {
        if (!(*axes_of_step(e, whole->steps[i]) & ~p->axes))
            p->layout.steps[p->layout.step_count++] = whole->steps[i];
    }
    int64_t keys = 1;
    for (int i = 0; i < candidates->axis_count; i++) {
        const sp_axis *axis = &candidates->axes[i];
        if (moves(axis) && e->param_axes[axis->param] & p->axes) {
            p->digits[p->digit_count].axis = i;
            keys *= p->digits[p->digit_count++].count = axis->count;
        }
    }
    p->width = e->summed + 1 + p->leaf_count;
    size_t each = (size_t)p->width * sizeof *p->rows + (has_launch ? sizeof *p->launches : 0),
           slots = 1;
    size_t room = (size_t)sp_min(PART_CACHE_BYTES, ALL_CACHE_BYTES / e->part_count);
    /* If every candidate has a key of its own, no row would be used twice. */
    while (keys < candidate_count && (int64_t)slots < keys && 2 * slots * each <= room)
        slots *= 2;
    p->slot_mask = (int64_t)slots - 1;
    p->rows = SP_NEW(e->arena, int64_t, (int64_t)slots * p->width);
    p->launches = has_launch ? SP_NEW(e->arena, sp_resolved, slots) : NULL;
}

sp_estimator *sp_estimator_new(sp_arena *arena, sp_binding *binding, int arch,
                               const sp_expr *objective, bool no_overlap)
{
    const sp_layout *whole = binding->bound;
    int64_t count = 1;
    for (int i = 0; i < binding->candidates->axis_count; i++)
        count *= moves(&binding->candidates->axes[i]) ? binding->candidates->axes[i].count : 1;
    if (count < LEAST_CANDIDATES)
        return NULL;
    sp_estimator *e = SP_NEW(arena, sp_estimator, 1);
    e->arena = arena;
    e->scratch = sp_arena_child(arena);
    e->binding = binding;
    e->arch = arch;
    e->no_overlap = no_overlap;
    e->sets = no_overlap ? 1 : (int)sp_min(sp_flow_set_count(&whole->flow), MAX_SETS);
    e->summed = SIZES + (1 + e->sets) * (whole->has_tensor_buffers ? SP_SPACE_COUNT : 1);
    e->sums = SP_NEW(arena, int64_t, e->summed);
    e->estimate.values = &e->values;
    e->values.params = SP_NEW(arena, int64_t, whole->param_count);
    e->values.types = SP_NEW(arena, sp_type, whole->type_count);
    e->param_axes = SP_NEW(arena, axis_set, whole->param_count);
    e->type_axes = SP_NEW(arena, axis_set, whole->type_count);
    follow_axes(e);
    const part *launch = add_launch(e);
    add_buffers(e);
    if (objective)
        add_leaves(e, objective);
    if (e->part_count > MAX_PARTS)
        return NULL;
    for (part *p = e->parts; p < e->parts + e->part_count; p++)
        finish_part(e, p, p == launch, count);
    return e;
}

int64_t sp_most_bytes(const sp_pack_problem *problem)
{
    int64_t bytes = 0;
    for (const sp_item *item = problem->items; item < problem->items + problem->item_count; item++)
        bytes += item->size ? sp_max(item->pin, item->align - 1) + item->size + item->overread : 0;
    return bytes;
}

static void measure(const sp_estimator *e, const sp_resolved *resolved, int64_t *sizes)
{
    sp_pack_problem problem = sp_problem_of(e->scratch, resolved, e->no_overlap);
    sizes[0] = sp_most_bytes(&problem);
    for (const sp_item *item = problem.items; item < problem.items + problem.item_count; item++) {
        for (const sp_run *run = item->sets.items; run < item->sets.items + item->sets.count; run++)
            for (int set = run->begin; set < run->end && set < e->sets; set++)
                sizes[1 + set] += item->size;
    }
}

static void fill(sp_estimator *e, const part *p, int64_t candidate, int64_t *row,
                 sp_resolved *launch)
{
    sp_arena_reset(e->scratch);
    sp_findings muted = {.arena = e->scratch, .muted = true};
    sp_bind_candidate(e->binding, &muted, candidate);
    sp_resolved *resolved = sp_resolve(e->scratch, &muted, &p->layout, e->arch);
    memset(row, 0, (size_t)p->width * sizeof *row);
    row[FAILURES] = !resolved;
    if (!resolved)
        return;
    for (int i = 0; i < p->layout.asserts.count; i++)
        row[FAILED_ASSERTS] += !resolved->asserts[i];
    measure(e, resolved, row + SIZES);
    if (resolved->tensor)
        measure(e, resolved->tensor, row + SIZES + 1 + e->sets);
    for (int i = 0; i < p->leaf_count; i++)
        row[e->summed + 1 + i] = *home_of(&resolved->values, p->leaves[i]);
    if (launch) {
        *launch = *resolved;
        launch->layout = &e->launch;
        launch->values = (sp_values){0};
        launch->buffers = NULL;
        launch->buffer_count = 0;
        launch->tensor = NULL;
        launch->asserts = NULL;
    }
}

/* Takes the part's last row out of the sums, and puts the candidate's in. */
static void update(sp_estimator *e, part *p, int64_t candidate, const int64_t *places)
{
    int64_t key = 0, *sums = e->sums;
    const int summed = e->summed;
    for (int d = 0; d < p->digit_count; d++)
        key = key * p->digits[d].count + places[p->digits[d].axis];
    int64_t slot = key & p->slot_mask, *row = p->rows + slot * p->width;
    for (int i = 0; p->row && i < summed; i++)
        sums[i] -= p->row[i];
    if (p->launches)
        e->estimate.launch = &p->launches[slot];
    if (row[summed] != key + 1) {
        fill(e, p, candidate, row, p->launches ? e->estimate.launch : NULL);
        row[summed] = key + 1;
    }
    p->row = row;
    for (int i = 0; i < summed; i++)
        sums[i] += row[i];
    for (int i = 0; i < p->leaf_count; i++)
        *home_of(&e->values, p->leaves[i]) = row[summed + 1 + i];
}

const sp_estimate *sp_estimate_of(sp_estimator *estimator, int64_t candidate, const int64_t *places)
{
    sp_estimator *e = estimator;
    axis_set changed = 0;
    for (int i = 0; i < e->moving_count; i++) {
        changed |= (axis_set)(e->places[i] != places[e->moving[i]]) << i;
        e->places[i] = places[e->moving[i]];
    }
    for (part *p = e->parts; p < e->parts + e->part_count; p++) {
        if (p->axes & changed || !p->row)
            update(e, p, candidate, places);
    }
    if (e->sums[FAILURES])
        return NULL;
    e->estimate.asserts_hold = !e->sums[FAILED_ASSERTS];
    sp_range *range = e->estimate.sizes;
    for (const int64_t *sizes = e->sums + SIZES; sizes < e->sums + e->summed;
         sizes += 1 + e->sets) {
        int64_t peak = sizes[0] > 0;
        for (int set = 1; set <= e->sets; set++)
            peak = sp_max(peak, sizes[set]);
        *range++ = (sp_range){peak, sizes[0]};
    }
    e->estimate.sizes[SP_SHARED].most += SP_MAX_ALIGN;
    return &e->estimate;
}
