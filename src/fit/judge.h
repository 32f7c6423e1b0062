/* Judges candidates one at a time, and keeps the best of them. Their order makes no difference to
 * the result, and neither does judging one twice, except to the count of those skipped. */
#ifndef SP_FIT_JUDGE_H
#define SP_FIT_JUDGE_H

#include "fit/estimate.h"
#include "fit/result.h"

enum { SP_SEARCHES_KEPT = 4099 };

/* What the packer's search made of a candidate. */
typedef struct {
    bool exists;
    int64_t number;
    const sp_target_desc *entry; /* NULL if the target has no params of its own */
    int arch;                    /* 0 if the layout does not use it */
    sp_range sizes[SP_SPACE_COUNT];
} sp_searched;

typedef struct {
    sp_arena *scratch;
    sp_findings *findings; /* of the candidates; muted, except to explain a failure */
    const sp_fit_options *options;
    const sp_expr *objective; /* may be NULL */
    unsigned sized_by; /* 1 << sp_variable, for each from SP_VAR_BYTES on that the objective uses */
    int64_t shared_limit; /* the target's */
    sp_binding binding;
    sp_binding *instances; /* one for each of the layout's */
    sp_fit *fit;
    sp_trial *at_blocks;   /* the best with each number of blocks */
    int64_t unscored;      /* one that failed by its objective alone, or -1 */
    int64_t searches;      /* how often the packer had to search */
    sp_searched *searched; /* SP_SEARCHES_KEPT of them, by the remainder of the number */
} sp_fit_judge;

/* `estimate` may be NULL. */
void sp_judge_candidate(sp_fit_judge *judge, int64_t candidate, const sp_estimate *estimate);
/* Fills in the conditions of the best candidate, once that is final. */
void sp_find_conditions(sp_fit_judge *judge);
/* For one whose layout has an error. */
void sp_skip_candidate(sp_fit *fit, int64_t candidate);
/* Makes the trial the near miss, if it is one and beats the best so far. */
void sp_consider_miss(sp_fit *fit, const sp_trial *trial);
/* Whether `a` is preferred to `b`, which need not exist. */
bool sp_beats(const sp_trial *a, const sp_trial *b);

#endif
