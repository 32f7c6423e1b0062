#include "report/barrier_list.h"

#include "base/arith.h"
#include "plan/handovers.h"

#include <stdlib.h>

enum { MAX_POINTS_IN_A_ROW = 12, MAX_REFILLS = 24 };

typedef struct {
    sp_handover_point point;
    unsigned needs;
    bool at_other_values;
} needy_point;

/* By row; and within one, the ways forward before those that go round a loop. */
static int by_row(const void *left, const void *right)
{
    const needy_point *x = left, *y = right;
    sp_handover_point a = x->point, b = y->point;
    const int64_t keys[][2] = {
        {a.after, b.after},   {x->needs, y->needs}, {a.before <= a.after, b.before <= b.after},
        {a.before, b.before}, {a.from, b.from},     {a.to, b.to}};
    int order = 0;
    for (int k = 0; !order && k < SP_COUNT(keys); k++)
        order = sp_compare(keys[k][0], keys[k][1]);
    return order;
}

static needy_point *sorted_points(sp_arena *arena, const sp_placement *placement, int *count)
{
    needy_point *points = NULL;
    *count = 0;
    for (int i = 0; i < placement->handover_count; i++) {
        const sp_handover *handover = &placement->handovers[i];
        for (int p = 0; p < handover->point_count; p++)
            *SP_PUSH(arena, points, *count) =
                (needy_point){handover->points[p], handover->needs, handover->at_other_values};
    }
    if (*count)
        qsort(points, (size_t)*count, sizeof *points, by_row);
    return points;
}

const char *sp_before_phrase(sp_arena *arena, const sp_flow *flow, sp_handover_point point)
{
    return sp_format(arena, "%s%s", point.before > point.after ? "" : "next ",
                     flow->phases[point.before]);
}

static const char *points_phrase(sp_arena *arena, const sp_resolved *resolved, const char *arrow,
                                 const needy_point *points, int count)
{
    sp_text text = {.arena = arena};
    for (int i = 0; i < count && i < MAX_POINTS_IN_A_ROW; i++) {
        sp_handover_point point = points[i].point;
        if (i && point.before == points[i - 1].point.before)
            sp_text_put(&text, ", ");
        else
            sp_text_printf(&text, "%s%s: ", i ? "; " : "",
                           sp_before_phrase(arena, &resolved->layout->flow, point));
        sp_text_printf(&text, "%s%s%s", resolved->buffers[point.from].name, arrow,
                       resolved->buffers[point.to].name);
        if (points[i].at_other_values)
            sp_text_put(&text, " (at other runtime values)");
    }
    if (count > MAX_POINTS_IN_A_ROW)
        sp_text_printf(&text, " and %s more", sp_commas(count - MAX_POINTS_IN_A_ROW).text);
    return text.data;
}

sp_barrier_list sp_barrier_list_of(sp_arena *arena, const sp_placement *placement,
                                   const char *arrow, int max_rows)
{
    sp_barrier_list list = {.rows = SP_NEW(arena, sp_barrier_row, max_rows)};
    sp_arena *scratch = sp_arena_child(arena);
    int count, end = 0;
    const needy_point *points = sorted_points(scratch, placement, &count);
    while (end < count && list.count < max_rows) {
        const needy_point *first = &points[end];
        int length = 0;
        for (; end < count && points[end].point.after == first->point.after &&
               points[end].needs == first->needs;
             end++)
            length++;
        list.rows[list.count++] =
            (sp_barrier_row){first->point.after, first->needs,
                             points_phrase(arena, placement->resolved, arrow, first, length)};
    }
    list.left_out = count - end;
    sp_arena_free(scratch);
    return list;
}

const char *sp_left_out_phrase(sp_arena *arena, const sp_placement *placement, sp_barrier_list list)
{
    const char *more = sp_counted(arena, list.left_out, "more handover");
    if (!placement->handovers_truncated)
        return list.left_out ? sp_format(arena, "%s left out; see -f json.", more) : NULL;
    return list.left_out ? sp_format(arena, "Over %s left out.", more)
                         : "There are more handovers or refills than smemplan lists.";
}

/* The buffers that are refilled after one phase, from refill *next on, each named once. */
static const char *refilled_buffers(sp_arena *arena, const sp_placement *placement, int *next)
{
    sp_text names = {.arena = arena};
    sp_names seen = {.arena = arena};
    int after = placement->refills[*next].after;
    for (; *next < sp_min(placement->refill_count, MAX_REFILLS) &&
           placement->refills[*next].after == after;
         ++*next) {
        const char *name = placement->resolved->buffers[placement->refills[*next].buffer].name;
        if (sp_names_add(&seen, name, 0) < 0)
            sp_list_add(&names, "%s", name);
    }
    return names.data;
}

const char *sp_refills_phrase(sp_arena *arena, const sp_placement *placement)
{
    if (!placement->refill_count)
        return NULL;
    const sp_resolved *resolved = placement->resolved;
    sp_text text = {.arena = arena};
    sp_text_printf(&text, "Refills need a %s", sp_describe_needs(arena, sp_common_needs(resolved)));
    for (int next = 0; next < sp_min(placement->refill_count, MAX_REFILLS);) {
        const char *after = resolved->layout->flow.phases[placement->refills[next].after];
        sp_text_put(&text, next ? "; " : ": ");
        sp_text_printf(&text, "%s after %s", refilled_buffers(arena, placement, &next), after);
    }
    if (placement->refill_count > MAX_REFILLS)
        sp_text_printf(&text, "; and %s more",
                       sp_commas(placement->refill_count - MAX_REFILLS).text);
    sp_text_put(&text, ".");
    return text.data;
}
