/* Sets of small integers (phases, say) kept as runs, so that a long lifetime costs no more than a
 * short one. */
#ifndef SP_BASE_RUNS_H
#define SP_BASE_RUNS_H

#include "base/arena.h"

typedef struct {
    int begin, end; /* end is exclusive */
} sp_run;

/* Ascending runs that are not empty and do not touch. */
typedef struct {
    const sp_run *items;
    int count;
} sp_runs;

/* By where they begin. */
void sp_runs_sort(sp_run *items, int count);
/* Sorts and merges non-empty runs in place. */
sp_runs sp_runs_from(sp_run *items, int count);
sp_runs sp_runs_union(sp_arena *arena, sp_runs a, sp_runs b);
/* The index of the first run that ends after `value`; `count` if there is none. */
int sp_runs_search(sp_runs runs, int value);
bool sp_runs_has(sp_runs runs, int value);
/* The smallest value in both, or -1. */
int sp_runs_meet(sp_runs a, sp_runs b);
bool sp_runs_equal(sp_runs a, sp_runs b);

#endif
