/* Fences, which lend their force to relaxed operations. A write that does not release still passes
 * on what its thread knew at its last fence, and what a read that does not acquire has seen counts
 * from its thread's next fence. */
#ifndef SP_JUDGE_FENCES_H
#define SP_JUDGE_FENCES_H

#include "judge/threads.h"

/* Whether the two threads that something is to order are in one block. */
typedef enum { SP_SAME_BLOCK, SP_OTHER_BLOCK, SP_DISTANCES } sp_distance;

typedef struct sp_fences sp_fences;

sp_fences *sp_fences_new(sp_threads *threads);
/* A fence that is SP_RELAXED is fence.mbarrier_init. It releases a lane's own accesses only up to
 * its last init. */
void sp_fences_step(sp_fences *fences, const sp_event *fence);
void sp_note_mbarrier_init(sp_fences *fences, const sp_event *init);

/* What the lane knew at its last fence that reaches so far, or NULL. */
sp_clock *sp_fenced(const sp_fences *fences, int warp, uint32_t lane, sp_distance distance);
/* The lane has seen a clock, and acquires it at its next fence that reaches so far. */
void sp_observe(sp_fences *fences, int warp, uint32_t lane, sp_distance distance, sp_clock *clock);

/* Adds to *clock what the lanes of a relaxed signal knew at their last fences. */
void sp_publish_fenced(sp_fences *fences, const sp_event *signal, sp_distance distance,
                       sp_clock **clock);
/* For arrivals and waits, which release and acquire unless they are SP_RELAXED. */
void sp_publish(sp_fences *fences, const sp_event *arrival, sp_clock **clock);
void sp_take_in(sp_fences *fences, const sp_event *wait, uint32_t lanes, sp_clock *clock);

#endif
