/* A placement's handovers and refills as a kernel's author meets them: by the phase after which the
 * kernel must synchronise. */
#ifndef SP_REPORT_BARRIER_LIST_H
#define SP_REPORT_BARRIER_LIST_H

#include "plan/placement.h"

/* The handover points that follow one phase and need the same. */
typedef struct {
    int after;
    unsigned needs;     /* 1 << sp_need */
    const char *points; /* "store: q->o, k->o; next load: o->q", by the phase that they precede */
} sp_barrier_row;

typedef struct {
    sp_barrier_row *rows; /* in program order */
    int count;
    int left_out; /* points that are in no row */
} sp_barrier_list;

sp_barrier_list sp_barrier_list_of(sp_arena *arena, const sp_placement *placement,
                                   const char *arrow, int max_rows);
/* Says what a list leaves out; NULL if it is complete. */
const char *sp_left_out_phrase(sp_arena *arena, const sp_placement *placement,
                               sp_barrier_list list);
/* The name of phase `before`, or "next load" if the way to it goes round a loop. */
const char *sp_before_phrase(sp_arena *arena, const sp_flow *flow, sp_handover_point point);
/* "Refills need a barrier: a, b after mma; c after store." NULL if there are none. */
const char *sp_refills_phrase(sp_arena *arena, const sp_placement *placement);

#endif
