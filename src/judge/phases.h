/* An mbarrier counts whatever comes, and a wait sees only the parity of its phase. So the phases of
 * one run are those of every run only if:
 *   - What counts for a phase comes after the end of the one before. Else it may end that one in
 *     the place of something that is still to come, or of a copy that is still under way.
 *   - What only holds a phase open, such as expect_tx, comes before something that it must have.
 *   - A wait comes after the start of its phase. Else it passes at once, on an older one.
 *   - A wait comes before something that the next phase must have. Else its warp may be lapped, and
 *     wait for a phase that never comes. Sound libraries run this risk. */
#ifndef SP_JUDGE_PHASES_H
#define SP_JUDGE_PHASES_H

#include "judge/pairs.h"

typedef struct sp_phases sp_phases;

sp_phases *sp_phases_new(sp_pairs *pairs, const sp_threads *threads);
/* Every event from the first that gives its phase, after `threads` have given it its time. */
void sp_phases_step(sp_phases *phases, const sp_event *event);

#endif
