/* Few buffers depend on every varied param. In attention, Q depends on BM alone and K on BN and
 * STAGES, so among 1000 x 1000 x 10 candidates there are only 1,000 different Qs and 10,000 Ks.
 *
 * So the layout is cut into parts (parts.h). Each goes through sp_resolve() like any layout,
 * and what comes out is cached as a row of numbers, under the values of the part's axes. The bytes
 * that are live in a phase are then a sum over a few rows, and their peak is a lower bound. From
 * one candidate to the next, only the rows whose axes have changed are swapped in those sums. */
#include "fit/estimate.h"

#include "base/arith.h"
#include "fit/parts.h"
#include "layout/flow.h"
#include "plan/placement.h"

#include <string.h>

enum {
    LEAST_CANDIDATES = 64,
    MAX_SETS = 64, /* a bound from some of the phases is still a bound */
    PART_CACHE_BYTES = 8 << 20,
    ALL_CACHE_BYTES = 64 << 20
};

/* The numbers of a row that are summed. From SIZES on, a part with buffers has for each space
 * sp_most_bytes() and then the load of each set. After them comes the row's key, plus one, and then
 * the values that are only copied: each leaf's, and for each buffer with accesses its padding and
 * alignment. */
enum { FAILURES, FAILED_ASSERTS, SIZES };

typedef struct {
    const sp_part *part;
    int64_t weights[32]; /* of a step along each of sp_parts.axes, in its key */
    int summed, copied;
    int64_t **homes; /* of the copied values */
    int *pad_at;     /* for each buffer with accesses, its padding's place among those */
    int64_t *rows;   /* a key's low bits choose one */
    int64_t width, slot_mask;
    const int64_t *row;    /* the one that is in the sums now */
    sp_resolved *launches; /* beside the rows, for the part that has the launch */
} cache;

struct sp_estimator {
    sp_arena *scratch;
    sp_binding *binding;
    int arch;
    bool no_overlap;
    const sp_parts *parts;
    cache *caches; /* one for each part */
    int sets;      /* whose loads are kept */
    int sum_count;
    int64_t *sums;
    int64_t places[32]; /* of the last candidate, on each of sp_parts.axes */
    sp_layout launch;   /* its part, without asserts */
    sp_layout settled;
    sp_values values;
    sp_estimate estimate;
};

static int64_t *home_of(sp_values *values, const sp_expr *leaf)
{
    if (leaf->op == SP_OP_PARAM)
        return &values->params[leaf->value];
    if (leaf->op == SP_OP_VARIABLE)
        return &values->variables[leaf->value];
    sp_type *type = &values->types[leaf->value];
    return leaf->op == SP_OP_SIZEOF ? &type->bits : &type->align;
}

/* Accesses are most of what resolving costs, and they change only a buffer's padding and alignment.
 * So in the settled layout those two are plain numbers, and there are no accesses. */
static void settle(sp_arena *arena, cache *c, sp_buffer_desc *desc)
{
    sp_expr *pad = sp_expr_number(arena, 0, desc->loc),
            *align = sp_expr_number(arena, 1, desc->loc);
    *SP_PUSH(arena, c->homes, c->copied) = &pad->value;
    *SP_PUSH(arena, c->homes, c->copied) = &align->value;
    desc->pad = desc->auto_pad ? pad : desc->pad;
    desc->align = align;
    desc->auto_pad = false;
    desc->access_count = 0;
}

static int64_t combinations(const sp_estimator *e, sp_axis_set axes, int64_t *weights)
{
    int64_t count = 1;
    for (int i = e->parts->axis_count - 1; i >= 0; i--) {
        weights[i] = axes & 1U << i ? count : 0;
        count *= weights[i] ? e->binding->candidates->axes[e->parts->axes[i]].count : 1;
    }
    return count;
}

static void start_cache(sp_arena *arena, sp_estimator *e, int index, int64_t candidate_count)
{
    cache *c = &e->caches[index];
    const sp_part *part = c->part = &e->parts->items[index];
    for (int i = 0; i < part->leaf_count; i++)
        *SP_PUSH(arena, c->homes, c->copied) = home_of(&e->values, part->leaves[i]);
    c->pad_at = SP_NEW(arena, int, part->layout.buffer_count);
    for (int i = 0; i < part->layout.buffer_count; i++) {
        c->pad_at[i] = c->copied;
        if (part->layout.buffers[i].access_count)
            settle(arena, c, &e->settled.buffers[part->origins[i]]);
    }
    c->summed = part->layout.buffer_count ? e->sum_count : SIZES;
    c->width = c->summed + 1 + c->copied;
    bool has_launch = index == e->parts->launch;
    int64_t each = c->width * (int64_t)sizeof *c->rows + has_launch * (int64_t)sizeof *c->launches;
    int64_t room = sp_min(PART_CACHE_BYTES, ALL_CACHE_BYTES / e->parts->count);
    int64_t keys = combinations(e, part->axes, c->weights), slots = 1;
    /* If every candidate has a key of its own, no row would be used twice. */
    while (keys < candidate_count && slots < keys && 2 * slots * each <= room)
        slots *= 2;
    c->slot_mask = slots - 1;
    c->rows = SP_NEW(arena, int64_t, slots * c->width);
    c->launches = has_launch ? SP_NEW(arena, sp_resolved, slots) : NULL;
}

sp_estimator *sp_estimator_new(sp_arena *arena, sp_binding *binding, int arch,
                               const sp_expr *objective, bool no_overlap)
{
    const sp_layout *whole = binding->bound;
    const sp_candidates *candidates = binding->candidates;
    int64_t count = candidates->count;
    for (int i = 0; i < candidates->axis_count; i++)
        count /= candidates->axes[i].param < 0 ? candidates->axes[i].count : 1;
    const sp_parts *parts =
        count < LEAST_CANDIDATES ? NULL : sp_cut_layout(arena, whole, candidates, objective);
    if (!parts)
        return NULL;
    sp_estimator *e = SP_NEW(arena, sp_estimator, 1);
    *e = (sp_estimator){
        .scratch = sp_arena_child(arena),
        .binding = binding,
        .arch = arch,
        .no_overlap = no_overlap,
        .parts = parts,
        .caches = SP_NEW(arena, cache, parts->count),
        .sets = no_overlap ? 1 : (int)sp_min(sp_flow_set_count(&whole->flow), MAX_SETS),
        .launch = parts->items[parts->launch].layout,
        .settled = *whole,
        .values = {.params = SP_NEW(arena, int64_t, whole->param_count),
                   .types = SP_NEW(arena, sp_type, whole->type_count)},
        .estimate = {.layout = &e->settled, .values = &e->values},
    };
    e->sum_count = SIZES + (1 + e->sets) * (whole->has_tensor_buffers ? SP_SPACE_COUNT : 1);
    e->sums = SP_NEW(arena, int64_t, e->sum_count);
    e->launch.asserts.count = 0;
    e->settled.buffers =
        sp_copy(arena, whole->buffers, (size_t)whole->buffer_count, sizeof *whole->buffers);
    for (int i = 0; i < parts->count; i++)
        start_cache(arena, e, i, count);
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

/* Gives what the part resolves to, which lasts until the next call; NULL if it has an error. */
static const sp_resolved *fill(sp_estimator *e, const cache *c, int64_t candidate, int64_t *row)
{
    const sp_layout *layout = &c->part->layout;
    sp_arena_reset(e->scratch);
    sp_findings muted = {.arena = e->scratch, .muted = true};
    sp_bind_candidate(e->binding, &muted, candidate);
    sp_resolved *resolved = sp_resolve(e->scratch, &muted, layout, e->arch);
    memset(row, 0, (size_t)c->width * sizeof *row);
    row[FAILURES] = !resolved;
    if (!resolved)
        return NULL;
    for (int i = 0; i < layout->asserts.count; i++)
        row[FAILED_ASSERTS] += !resolved->asserts[i];
    if (resolved->buffer_count)
        measure(e, resolved, row + SIZES);
    if (resolved->tensor)
        measure(e, resolved->tensor, row + SIZES + 1 + e->sets);
    int64_t *copied = row + c->summed + 1;
    for (int i = 0; i < c->part->leaf_count; i++)
        copied[i] = *home_of(&resolved->values, c->part->leaves[i]);
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        if (buffer->desc->access_count) {
            copied[c->pad_at[buffer->desc - layout->buffers]] = buffer->pad;
            copied[c->pad_at[buffer->desc - layout->buffers] + 1] = buffer->own_align;
        }
    }
    return resolved;
}

static void keep_launch(const sp_estimator *e, const sp_resolved *resolved, sp_resolved *kept)
{
    *kept = *resolved;
    kept->layout = &e->launch;
    kept->values = (sp_values){0};
    kept->buffers = NULL;
    kept->buffer_count = 0;
    kept->tensor = NULL;
    kept->asserts = NULL;
}

/* Takes the part's last row out of the sums, and puts the candidate's in. */
static void update(sp_estimator *e, cache *c, int64_t candidate)
{
    int64_t key = 0, *sums = e->sums;
    const int summed = c->summed;
    for (int i = 0; i < e->parts->axis_count; i++)
        key += c->weights[i] * e->places[i];
    int64_t slot = key & c->slot_mask, *row = c->rows + slot * c->width;
    const int64_t *last = c->row;
    if (last && row[summed] == key + 1) {
        for (int i = 0; i < summed; i++)
            sums[i] += row[i] - last[i];
    } else {
        for (int i = 0; last && i < summed; i++)
            sums[i] -= last[i];
        const sp_resolved *resolved = fill(e, c, candidate, row);
        if (resolved && c->launches)
            keep_launch(e, resolved, &c->launches[slot]);
        row[summed] = key + 1;
        for (int i = 0; i < summed; i++)
            sums[i] += row[i];
    }
    c->row = row;
    if (c->launches)
        e->estimate.launch = &c->launches[slot];
    for (int i = 0; i < c->copied; i++)
        *c->homes[i] = row[summed + 1 + i];
}

const sp_estimate *sp_estimate_of(sp_estimator *estimator, int64_t candidate, const int64_t *places)
{
    sp_estimator *e = estimator;
    const sp_parts *parts = e->parts;
    sp_axis_set changed = 0;
    for (int i = 0; i < parts->axis_count; i++) {
        changed |= (sp_axis_set)(e->places[i] != places[parts->axes[i]]) << i;
        e->places[i] = places[parts->axes[i]];
    }
    for (cache *c = e->caches, *end = c + parts->count; c < end; c++) {
        if (c->part->axes & changed || !c->row)
            update(e, c, candidate);
    }
    if (e->sums[FAILURES])
        return NULL;
    e->estimate.asserts_hold = !e->sums[FAILED_ASSERTS];
    sp_range *range = e->estimate.sizes;
    for (const int64_t *sizes = e->sums + SIZES; sizes < e->sums + e->sum_count;
         sizes += 1 + e->sets) {
        int64_t peak = sizes[0] > 0;
        for (int set = 1; set <= e->sets; set++)
            peak = sp_max(peak, sizes[set]);
        *range++ = (sp_range){peak, sizes[0]};
    }
    e->estimate.sizes[SP_SHARED].most += SP_MAX_ALIGN;
    return &e->estimate;
}
