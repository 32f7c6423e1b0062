#include "report/barrier_list.h"

#include "base/arith.h"
#include "report/phrases.h"

#include <stdlib.h>

enum { MAX_CAUSES = 8 };

/* A handover's point, or a refill, which has no `from`. */
typedef struct {
    sp_handover_point point;
    unsigned needs;
} cause;

/* At one place the refills come last, so that they can join a handover's row. */
static int by_program_order(const void *left, const void *right)
{
    const sp_handover_point *a = &((const cause *)left)->point, *b = &((const cause *)right)->point;
    const int keys[][2] = {{a->after, b->after},
                           {a->before, b->before},
                           {a->from < 0, b->from < 0},
                           {a->from, b->from},
                           {a->to, b->to}};
    int order = 0;
    for (int k = 0; !order && k < SP_COUNT(keys); k++)
        order = sp_compare(keys[k][0], keys[k][1]);
    return order;
}

static cause *sorted_causes(sp_arena *arena, const sp_placement *placement, int *count)
{
    cause *causes = NULL;
    *count = 0;
    for (int i = 0; i < placement->handover_count; i++) {
        const sp_handover *handover = &placement->handovers[i];
        for (int p = 0; p < handover->point_count; p++)
            *SP_PUSH(arena, causes, *count) = (cause){handover->points[p], handover->needs};
    }
    for (int i = 0; i < placement->refill_count; i++) {
        sp_refill refill = placement->refills[i];
        *SP_PUSH(arena, causes, *count) = (cause){{-1, refill.buffer, refill.after, refill.before},
                                                  sp_common_needs(placement->resolved)};
    }
    if (*count)
        qsort(causes, (size_t)*count, sizeof *causes, by_program_order);
    return causes;
}

static bool serves(const sp_barrier_row *row, const cause *c)
{
    return row->after == c->point.after && row->before == c->point.before &&
           (row->needs == c->needs || c->point.from < 0);
}

sp_barrier_list sp_barrier_list_of(sp_arena *arena, const sp_placement *placement,
                                   const char *arrow, int max_rows)
{
    const sp_buffer *buffers = placement->resolved->buffers;
    sp_barrier_list list = {.rows = SP_NEW(arena, sp_barrier_row, max_rows)};
    sp_arena *scratch = sp_arena_child(arena);
    int count;
    const cause *causes = sorted_causes(scratch, placement, &count);
    for (int i = 0; i < count; i++) {
        sp_handover_point point = causes[i].point;
        int r = 0;
        while (r < list.count && !serves(&list.rows[r], &causes[i]))
            r++;
        if (r == max_rows) {
            list.left_out++;
            continue;
        }
        sp_barrier_row *row = &list.rows[r];
        if (r == list.count)
            list.rows[list.count++] = (sp_barrier_row){
                .after = point.after, .before = point.before, .needs = causes[i].needs};
        const char *to = buffers[point.to].name;
        if (row->cause_count++ < MAX_CAUSES)
            *SP_PUSH(arena, row->causes.items, row->causes.count) =
                point.from < 0 ? sp_format(arena, "%s anew", to)
                               : sp_format(arena, "%s%s%s", buffers[point.from].name, arrow, to);
    }
    sp_arena_free(scratch);
    return list;
}

const char *sp_barrier_causes(sp_arena *arena, const sp_barrier_row *row)
{
    const char *list = sp_name_list(arena, row->causes.items, row->causes.count);
    int more = row->cause_count - row->causes.count;
    return more ? sp_format(arena, "%s and %s more", list, sp_commas(more).text) : list;
}

const char *sp_before_phrase(sp_arena *arena, const sp_flow *flow, int after, int before)
{
    return sp_format(arena, "%s%s", flow->phases[before], before > after ? "" : " (next trip)");
}
