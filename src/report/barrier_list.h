/* A placement's handovers and refills as a kernel's author meets them: one row for each place
 * between two phases where the kernel must synchronise. */
#ifndef SP_REPORT_BARRIER_LIST_H
#define SP_REPORT_BARRIER_LIST_H

#include "plan/placement.h"

typedef struct {
    int after, before; /* phases */
    unsigned needs;    /* 1 << sp_need */
    sp_strings causes; /* "q -> o" or "k anew", for the first few */
    int cause_count;
} sp_barrier_row;

typedef struct {
    sp_barrier_row *rows; /* in program order */
    int count;
    int left_out; /* handover points and refills that are in no row */
} sp_barrier_list;

sp_barrier_list sp_barrier_list_of(sp_arena *arena, const sp_placement *placement,
                                   const char *arrow, int max_rows);
/* A row's causes as a list. */
const char *sp_barrier_causes(sp_arena *arena, const sp_barrier_row *row);
/* The name of phase `before`, with "(next trip)" if it is reached by going round a loop. */
const char *sp_before_phrase(sp_arena *arena, const sp_flow *flow, int after, int before);

#endif
