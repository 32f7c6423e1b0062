/* Judges candidates one at a time, and keeps the best of them. Their order makes no difference to
 * the result, and neither does judging one twice, except to the count of those skipped. */
#ifndef SP_PLAN_FIT_JUDGE_H
#define SP_PLAN_FIT_JUDGE_H

#include "plan/fit.h"
#include "plan/fit_estimate.h"

typedef struct {
    sp_arena *scratch;
    sp_findings *findings; /* of the candidates; muted, except to explain a failure */
    const sp_fit_options *options;
    const sp_expr *objective; /* may be NULL */
    unsigned scored_by;       /* 1 << sp_variable, for those of the objective's that follow sizes */
    int64_t shared_limit;     /* the target's */
    sp_binding binding;
    sp_fit *fit;
    sp_trial *at_blocks; /* the best with each number of blocks */
    int64_t unscored;    /* one that failed by its objective alone, or -1 */
    int64_t searches;    /* how often the packer had to search */
} sp_fit_judge;

/* False if the estimate shows that the candidate cannot change the result. */
bool sp_worth_judging(sp_fit_judge *judge, int64_t candidate, const sp_estimate *estimate);
void sp_judge_candidate(sp_fit_judge *judge, int64_t candidate);
/* Makes the trial the near miss, if it is one and beats the best so far. */
void sp_consider_miss(sp_fit *fit, const sp_trial *trial);
/* Whether `a` is preferred to `b`, which need not exist. */
bool sp_beats(const sp_trial *a, const sp_trial *b);

#endif
