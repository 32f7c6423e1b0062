/* Which warp has surely come to some point before another comes to its own. That takes less than
 * ordering their memory does: any signal will do, even one that is relaxed, or the end of a copy.
 * It errs towards more order: a warp counts as one thread, and all flags as one. */
#ifndef SP_JUDGE_PRECEDENCE_H
#define SP_JUDGE_PRECEDENCE_H

#include "judge/threads.h"

/* The first columns are the warps', with the time of their last signal. Users may add more. */
typedef struct {
    const sp_threads *threads;
    sp_clocks clocks;
    sp_clock **heard; /* by each warp */
    /* All that has been signalled through each of these; NULL for nothing. */
    sp_clock **barriers, **warpgroups, *cluster, *flags, *exits;
} sp_precedence;

sp_precedence *sp_precedence_new(const sp_threads *threads);
/* Any event but those of mbarriers, which are left to the two calls below. */
void sp_precedence_step(sp_precedence *p, const sp_event *event);
/* Adds to *signals, which may be NULL, that the warp has come here, and all that it has heard. */
void sp_signal(sp_precedence *p, int warp, sp_clock **signals);
void sp_hear(sp_precedence *p, int warp, const sp_clock *signals);

static inline bool sp_has_heard_of(const sp_precedence *p, int warp, const sp_kept_access *earlier)
{
    return warp == earlier->warp || p->heard[warp]->all[earlier->warp] >= earlier->time;
}

#endif
