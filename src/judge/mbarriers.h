/* mbarriers: their phases, and the copies that they end. */
#ifndef SP_JUDGE_MBARRIERS_H
#define SP_JUDGE_MBARRIERS_H

#include "judge/doubt.h"
#include "judge/fences.h"

typedef struct sp_mbarriers sp_mbarriers;

/* `some_unseen`: the kernel has operations on mbarriers that make no event. Adds to *doubts what it
 * takes on trust. */
sp_mbarriers *sp_mbarriers_new(sp_threads *threads, sp_fences *fences, bool some_unseen,
                               sp_leniency leniency, unsigned *doubts);
/* An event that uses an mbarrier. */
void sp_mbarriers_step(sp_mbarriers *all, const sp_event *event);
/* The column of the accesses that end with the event's mbarrier. */
int sp_mbarrier_column(sp_mbarriers *all, const sp_event *event);

#endif
