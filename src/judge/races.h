/* The search for races and missing proxy fences, in one pass over a cluster's events. */
#ifndef SP_JUDGE_RACES_H
#define SP_JUDGE_RACES_H

#include "judge/pairs.h"

typedef struct sp_races sp_races;

/* Adds what it finds to `pairs`. Its memory counts against the strict order's allowance. */
sp_races *sp_races_new(sp_pairs *pairs, sp_order *const orders[SP_LENIENCIES]);
/* Every event, after the orders have taken it. */
void sp_races_step(sp_races *races, const sp_event *event, const sp_touches *touches);

#endif
