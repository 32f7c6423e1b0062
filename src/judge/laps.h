/* A wait on an mbarrier sees only the parity of its phase. If the next phase can end before a warp
 * has come to its wait, the warp is lapped, and waits for a phase that may never come. So each wait
 * must be known to some thread that helps to end the next phase. */
#ifndef SP_JUDGE_LAPS_H
#define SP_JUDGE_LAPS_H

#include "judge/pairs.h"

typedef struct sp_laps sp_laps;

sp_laps *sp_laps_new(sp_pairs *pairs, sp_order *order);
/* An event that uses an mbarrier, after the order has taken it. Only those that give their phase
 * can be judged. */
void sp_laps_step(sp_laps *laps, const sp_event *event);

#endif
