/* The faults that a producer found itself, as findings. */
#ifndef SP_JUDGE_FAULTS_H
#define SP_JUDGE_FAULTS_H

#include "judge/result.h"

/* Adds them to the judge's own findings, leaving out those that say the same again. */
void sp_add_producers_faults(sp_arena *arena, sp_traced_launch *launch);

#endif
