/* Races, missing fences and early exits put into words: what happened, where, and the cure. */
#ifndef SP_JUDGE_EXPLAIN_PAIRS_H
#define SP_JUDGE_EXPLAIN_PAIRS_H

#include "judge/pairs.h"
#include "judge/phrases.h"
#include "judge/survey.h"

/* Adds a finding for each fault, the worst first. */
void sp_explain_pairs(sp_arena *arena, sp_traced_launch *launch, const sp_survey *survey,
                      const sp_pairs *pairs, sp_buffer_names names);

#endif
