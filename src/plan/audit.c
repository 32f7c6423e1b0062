/* The audit goes through the buffers from the lowest offset up, and keeps for each phase the
 * highest end of the buffers so far that hold it (a skyline; see base/skyline.h). A buffer must
 * begin at or above that end in each phase that it holds, and in each that is concurrent with one
 * of those. */
#include "plan/audit.h"

#include "base/arith.h"
#include "plan/placement.h"

typedef struct {
    sp_arena *arena;
    const sp_resolved *resolved;
    const sp_flow *flow;
    const int64_t *offsets;
    bool no_overlap;
    sp_run *concurrent_spans; /* for each phase, what its forward `concurrent` lists cover */
    int *begins_inside;       /* for each buffer, one that it starts inside of, or -1 */
    int unpinned_collider;    /* -1 if only pins collide */
} auditor;

static sp_run *concurrent_spans_of(sp_arena *arena, const sp_flow *flow)
{
    sp_run *spans = SP_NEW(arena, sp_run, flow->phase_count);
    for (int p = 0; p < flow->phase_count; p++)
        spans[p] = (sp_run){p, p + 1};
    for (int i = 0; i < flow->concurrent_count; i++) {
        if (flow->concurrent[i].count > 1)
            continue;
        sp_run list = flow->concurrent[i].items[0];
        spans[list.begin].end = (int)sp_max(spans[list.begin].end, list.end);
        spans[list.end - 1].begin = (int)sp_min(spans[list.end - 1].begin, list.begin);
    }
    for (int p = 1, q = flow->phase_count - 1; q > 0; p++, q--) {
        spans[p].end = (int)sp_max(spans[p].end, spans[p - 1].end);
        spans[q - 1].begin = (int)sp_min(spans[q - 1].begin, spans[q].begin);
    }
    return spans;
}

/* The skyline has a column for each phase, and then one for each `concurrent` list that goes round
 * a loop. */
static sp_runs skyline_columns(const auditor *a, sp_arena *arena, const sp_buffer *buffer,
                               bool with_concurrent)
{
    const sp_flow *flow = a->flow;
    sp_run *runs = SP_NEW(arena, sp_run, buffer->held.count + flow->wrapped_count);
    if (a->no_overlap) {
        runs->end = 1;
        return (sp_runs){runs, 1};
    }
    int count = 0;
    for (; count < buffer->held.count; count++) {
        sp_run run = buffer->held.items[count];
        runs[count] = with_concurrent ? (sp_run){a->concurrent_spans[run.begin].begin,
                                                 a->concurrent_spans[run.end - 1].end}
                                      : run;
    }
    for (int i = 0; i < flow->wrapped_count; i++) {
        if (sp_runs_meet(buffer->held, flow->wrapped[i]) >= 0)
            runs[count++] = (sp_run){flow->phase_count + i, flow->phase_count + i + 1};
    }
    return sp_runs_from(runs, count);
}

static void note_collision(auditor *a, int upper, int lower)
{
    if (a->begins_inside[upper] < 0)
        a->begins_inside[upper] = lower;
    if (a->resolved->buffers[upper].pin < 0)
        a->unpinned_collider = upper;
    if (a->resolved->buffers[lower].pin < 0)
        a->unpinned_collider = lower;
}

static void sweep_phases(auditor *a)
{
    int count, columns = a->flow->phase_count + a->flow->wrapped_count;
    const sp_keyed *order = sp_solid_by_offset(a->arena, a->resolved, a->offsets, &count);
    /* Pinned and free buffers have a skyline each, so that a pin cannot hide a free one. */
    sp_skyline *skylines[] = {sp_skyline_new(a->arena, columns), sp_skyline_new(a->arena, columns)};
    sp_arena *scratch = sp_arena_child(a->arena);
    for (const sp_keyed *at = order; at < order + count; at++) {
        const sp_buffer *buffer = &a->resolved->buffers[at->index];
        sp_runs reach = skyline_columns(a, scratch, buffer, true);
        for (int i = 0; i < SP_COUNT(skylines); i++) {
            sp_roof roof = sp_skyline_highest(skylines[i], reach);
            if (roof.height > at->key)
                note_collision(a, at->index, roof.owner);
        }
        sp_skyline_raise(skylines[buffer->pin < 0], skyline_columns(a, scratch, buffer, false),
                         (sp_roof){at->key + buffer->bytes, at->index});
        sp_arena_reset(scratch);
    }
    sp_arena_free(scratch);
}

static void compare_named_pairs(auditor *a)
{
    const sp_buffer *buffers = a->resolved->buffers;
    for (int i = 0; i < a->resolved->buffer_count; i++) {
        for (int c = 0; c < buffers[i].conflict_count; c++) {
            int x = sp_outermost(a->resolved, i);
            int y = sp_outermost(a->resolved, buffers[i].conflicts[c]);
            bool x_first = a->offsets[x] != a->offsets[y] ? a->offsets[x] < a->offsets[y] : x < y;
            int lower = x_first ? x : y, upper = x_first ? y : x;
            if (x != y && buffers[upper].bytes &&
                a->offsets[lower] + buffers[lower].bytes > a->offsets[upper])
                note_collision(a, upper, lower);
        }
    }
}

static auditor examine(sp_arena *scratch, const sp_resolved *resolved, const int64_t *offsets,
                       bool no_overlap)
{
    const sp_flow *flow = &resolved->layout->flow;
    auditor a = {scratch,
                 resolved,
                 flow,
                 offsets,
                 no_overlap,
                 concurrent_spans_of(scratch, flow),
                 SP_NEW(scratch, int, resolved->buffer_count),
                 -1};
    for (int i = 0; i < resolved->buffer_count; i++)
        a.begins_inside[i] = -1;
    sweep_phases(&a);
    compare_named_pairs(&a);
    return a;
}

sp_collision *sp_find_collisions(sp_arena *arena, const sp_resolved *resolved,
                                 const int64_t *offsets, bool no_overlap, int *count)
{
    sp_arena *scratch = sp_arena_child(arena);
    auditor a = examine(scratch, resolved, offsets, no_overlap);
    sp_collision *collisions = NULL;
    *count = 0;
    for (int i = 0; i < resolved->buffer_count; i++) {
        if (a.begins_inside[i] >= 0)
            *SP_PUSH(arena, collisions, *count) = (sp_collision){i, a.begins_inside[i]};
    }
    sp_arena_free(scratch);
    return collisions;
}

static const char *misplacement(const sp_resolved *resolved, const int64_t *offsets, int index)
{
    const sp_buffer *buffer = &resolved->buffers[index];
    int64_t offset = offsets[index];
    if (!buffer->bytes)
        return offset ? "is empty but not at 0" : NULL;
    if (offset < 0 || offset % buffer->align || resolved->alignment % buffer->align)
        return "is misaligned";
    if (buffer->pin >= 0 && offset != buffer->pin)
        return "is not where it is pinned";
    if (buffer->host >= 0 && offset - offsets[buffer->host] != buffer->alias_offset)
        return "is not where it belongs in its host";
    return NULL;
}

const char *sp_audit(sp_arena *arena, const sp_resolved *resolved, const int64_t *offsets,
                     bool no_overlap, int64_t bytes)
{
    int64_t end = 0;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const char *fault = misplacement(resolved, offsets, i);
        if (fault)
            return sp_format(arena, "'%s' %s", resolved->buffers[i].name, fault);
        end = sp_max(end, offsets[i] + resolved->buffers[i].bytes + resolved->buffers[i].overread);
    }
    if (end != bytes)
        return "the total is not the end of the highest buffer or over-read";
    sp_arena *scratch = sp_arena_child(arena);
    int unpinned_collider = examine(scratch, resolved, offsets, no_overlap).unpinned_collider;
    sp_arena_free(scratch);
    return unpinned_collider < 0
               ? NULL
               : sp_format(arena, "'%s' shares bytes with a buffer that it conflicts with",
                           resolved->buffers[unpinned_collider].name);
}
