/* Flags: words of shared or global memory through which threads order each other with no barrier.
 * One thread releases with its write, and another acquires when it reads that. */
#ifndef SP_JUDGE_FLAGS_H
#define SP_JUDGE_FLAGS_H

#include "judge/fences.h"

typedef struct sp_flags sp_flags;

sp_flags *sp_flags_new(sp_threads *threads, sp_fences *fences);
/* A load, store or atomic that is strong or volatile, so that it comes at its true moment. */
void sp_flags_step(sp_flags *flags, const sp_event *event);

#endif
