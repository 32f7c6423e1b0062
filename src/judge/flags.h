/* Flags in shared memory, for a lenient replay. A kernel can order two threads with no barrier: one
 * writes a word, and the other reads it until it changes. Values are not recorded, so any small
 * load of a word that another thread has written, with nothing to order the two, may be that. */
#ifndef SP_JUDGE_FLAGS_H
#define SP_JUDGE_FLAGS_H

#include "judge/doubt.h"
#include "judge/threads.h"

typedef struct sp_flags sp_flags;

/* For blocks with `bytes` of shared memory. Adds to *doubts what it takes on trust. */
sp_flags *sp_flags_new(sp_threads *threads, uint32_t bytes, unsigned *doubts);
/* Every event, before anything else is done with it. */
void sp_flags_step(sp_flags *flags, const sp_event *event);

#endif
