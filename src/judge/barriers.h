/* Barriers that threads arrive at and leave: __syncthreads() and named barriers, __syncwarp(), and
 * the cluster's. Exits belong here too, since a barrier for all threads waits for them. */
#ifndef SP_JUDGE_BARRIERS_H
#define SP_JUDGE_BARRIERS_H

#include "judge/access.h"
#include "judge/doubt.h"
#include "judge/fences.h"

typedef struct sp_barriers sp_barriers;

/* Adds to *doubts what it takes on trust. */
sp_barriers *sp_barriers_new(sp_threads *threads, sp_fences *fences, sp_leniency leniency,
                             unsigned *doubts);
/* Any event; those of other kinds are ignored. */
void sp_barriers_step(sp_barriers *b, const sp_event *event);

/* Whether the warp has left a cluster barrier to which the access's lanes came after it, with a
 * relaxed arrival. By the ISA that orders no memory. */
bool sp_follows_relaxed_arrival(const sp_barriers *barriers, int warp,
                                const sp_kept_access *access);

/* The last barrier that all threads of a block have passed together. */
typedef struct {
    int64_t count;   /* of such barriers so far */
    int site;        /* of this one */
    sp_clock *clock; /* what is over before it; NULL while `count` is 0 */
} sp_block_barrier;

sp_block_barrier sp_last_block_barrier(const sp_barriers *barriers, int block);
/* What every thread of the cluster knows before its next access, or NULL. It changes only when all
 * of them wait at one barrier. */
const sp_clock *sp_known_to_all(const sp_barriers *barriers);

#endif
