/* Happens-before over the events of one cluster: after each event, which earlier accesses its lanes
 * know to be over. Every rule of ordering is here or in what this includes, whoever made the events
 * and whichever check asks. */
#ifndef SP_JUDGE_ORDER_H
#define SP_JUDGE_ORDER_H

#include "judge/barriers.h"
#include "judge/flags.h"
#include "judge/mbarriers.h"
#include "judge/unseen_flags.h"

#define SP_LAST_TIME (UINT32_MAX - 1)

typedef struct {
    sp_allowance memory;
    sp_leniency leniency;
    sp_threads threads;
    sp_fences *fences;
    sp_barriers *barriers;
    sp_mbarriers *mbarriers;
    sp_flags *flags;
    bool follows_all; /* even plain accesses may order threads */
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
bool sp_order_synchronise(sp_order *order, const sp_event *event);

/* Gives the event its time, threads.now, and applies what it orders. False once it has given up.
 * Most events are accesses that order nothing, or at most make a warp's lanes meet. */
static inline bool sp_order_step(sp_order *order, const sp_event *event)
{
    sp_threads *threads = &order->threads;
    sp_event_kind kind = event->kind;
    bool meets = kind == SP_EVENT_MATRIX_LOAD || kind == SP_EVENT_MATRIX_STORE ||
                 (kind == SP_EVENT_LANES_MEET && event->lanes == SP_ALL_LANES);
    if ((kind > SP_EVENT_STORE && !meets) ||
        event->flags & (SP_STRONG | SP_VOLATILE | SP_MAY_BE_STRONG | SP_MAY_NOT_HAVE_RUN) ||
        order->follows_all || threads->now >= SP_LAST_TIME || sp_is_spent(&order->memory))
        return sp_order_synchronise(order, event);
    threads->now++;
    if (meets && order->leniency != SP_STRICT)
        threads->warps[sp_warp_of(threads, event)].met = threads->now;
    return true;
}

/* Divides some lanes of the event's warp by what they know, and gives the number of views. */
int sp_order_views(sp_order *order, const sp_event *event, uint32_t lanes,
                   sp_view views[SP_WARP_LANES]);
/* The column in which an access of the event is made. */
int sp_order_column(sp_order *order, const sp_event *event, sp_ending ending);

#endif
