/* Happens-before over the events of one cluster: after each event, which earlier accesses its lanes
 * know to be over. Every rule of ordering is here or in what this includes, whoever made the events
 * and whichever check asks. */
#ifndef SP_JUDGE_ORDER_H
#define SP_JUDGE_ORDER_H

#include "judge/barriers.h"
#include "judge/flags.h"
#include "judge/mbarriers.h"
#include "judge/unseen_flags.h"

typedef struct {
    sp_allowance memory;
    sp_leniency leniency;
    sp_threads threads;
    sp_fences *fences;
    sp_barriers *barriers;
    sp_mbarriers *mbarriers;
    sp_flags *flags;
    /* The rest of the rules are for a lenient order. */
    sp_unseen_flags *unseen_flags;
    /* Set if any thread may know what any other does: all plain accesses so far, and the
     * asynchronous ones that some thread has waited for, or may have. */
    sp_clock *common;
    bool copies_are_common, bulk_reads_end_at_once;
    unsigned doubts; /* 1 << sp_doubt */
    bool gave_up;    /* it ran out of its allowance, or of times */
} sp_order;

/* The launch must be within a survey's limits. Orders that are given the same events have the same
 * times and columns. */
sp_order *sp_order_new(sp_arena *arena, const sp_recorded_launch *launch, sp_leniency leniency);
/* Gives the event its time, threads.now, and applies what it orders. False once it has given up. */
bool sp_order_step(sp_order *order, const sp_event *event);


/* Divides some lanes of the event's warp by what they know, and gives the number of views. */
int sp_order_views(const sp_order *order, const sp_event *event, uint32_t lanes,
                   sp_view views[SP_WARP_LANES]);
/* The column in which an access of the event is made. */
int sp_order_column(sp_order *order, const sp_event *event, sp_ending ending);

#endif
