/* mbarriers: their phases, and the copies that they end. */
#ifndef SP_JUDGE_MBARRIERS_H
#define SP_JUDGE_MBARRIERS_H

#include "judge/doubt.h"
#include "judge/survey.h"
#include "judge/threads.h"

typedef struct sp_mbarriers sp_mbarriers;

/* How many spare columns the threads' clocks need for them. */
int sp_mbarrier_columns(const sp_survey *survey);
/* `some_unseen`: the kernel has operations on mbarriers that are not recorded. Adds to *doubts
 * what it takes on trust. */
sp_mbarriers *sp_mbarriers_new(sp_threads *threads, const sp_survey *survey, bool some_unseen,
                               sp_leniency leniency, unsigned *doubts);
/* An event that uses an mbarrier. */
void sp_mbarriers_step(sp_mbarriers *all, const sp_event *event);
/* The column of the accesses that end with the event's mbarrier. */
int sp_mbarrier_column(const sp_mbarriers *all, const sp_event *event);

#endif
