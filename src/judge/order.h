/* Happens-before over one log: after each event, which earlier accesses its lanes know to be over.
 */
#ifndef SP_JUDGE_ORDER_H
#define SP_JUDGE_ORDER_H

#include "judge/barriers.h"
#include "judge/flags.h"
#include "judge/mbarriers.h"

typedef struct {
    sp_allowance memory;
    sp_log_reader *reader;
    sp_threads threads;
    sp_barriers *barriers;
    sp_mbarriers *mbarriers;
    sp_flags *flags; /* NULL in a strict replay */
    /* Set if any thread may know what any other does: all plain accesses so far, and the
     * asynchronous ones that some thread has waited for, or may have. */
    sp_clock *common;
    bool bulk_reads_end_at_once;
    unsigned doubts; /* 1 << sp_doubt */
    bool gave_up;    /* it ran out of its allowance, or of times, before the log's end */
} sp_order;

/* The survey must be within the limits. */
sp_order *sp_order_open(sp_arena *arena, const sp_survey *survey, const sp_cluster_log *log,
                        sp_leniency leniency);
/* The next event, with its synchronisation applied; NULL at the end. Its time is threads.now. */
const sp_event *sp_order_next(sp_order *order);

/* Divides some lanes of the event's warp by what they know, and gives the number of views. */
int sp_order_views(const sp_order *order, const sp_event *event, uint32_t lanes,
                   sp_view views[SP_WARP_LANES]);
/* The column in which an access of the event is made. */
int sp_order_column(sp_order *order, const sp_event *event, sp_ending ending);

#endif
