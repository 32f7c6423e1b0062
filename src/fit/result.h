/* What a search among candidates is asked, and what it finds. */
#ifndef SP_FIT_RESULT_H
#define SP_FIT_RESULT_H

#include "layout/candidates.h"
#include "plan/plan.h"

enum { SP_MAX_LISTED_VERDICTS = 1000000 /* with `all`: candidates times targets */ };

/* How one candidate does on one target. */
typedef struct {
    int64_t number;
    int64_t score; /* of what is maximised; 0 without that */
    int64_t bytes; /* -1 if its layout has an error */
    /* Below what the target and the requirements allow; the least of any instance. */
    int64_t spare_bytes;
    int64_t tensor_columns;
    int64_t blocks_per_sm, warps_per_sm; /* those by which requirements are judged */
    int64_t resident_blocks;
    unsigned faults; /* 1 << sp_code; bad-input if an expression fails */
    bool needs_opt_in;
    bool only_bytes; /* it would have no faults with -spare_bytes fewer */
    bool exists;     /* false where there is no such candidate */
} sp_trial;

typedef struct {
    sp_goal goal;
    bool registers_known;
    sp_trial best, near_miss;
    sp_conditions conditions; /* on which `best` has its blocks per SM */
    /* One that would beat `best` at its lower bound, which the effort did not reach or refute. */
    sp_trial undecided;
    sp_trial *frontier; /* the best at each number of blocks, ascending */
    int frontier_count;
    sp_trial *all;   /* by number; NULL unless asked for */
    int64_t skipped; /* candidates whose expressions fail */
    unsigned faults; /* 1 << sp_code; if none fits, each candidate has one of these or is skipped */
} sp_fit;

/* If nothing fits, that is in doubt where the effort ran out or a figure was missing. */
static inline sp_outcome sp_outcome_of_fit(const sp_fit *fit)
{
    if (fit->best.exists)
        return SP_HOLDS;
    return fit->undecided.exists || fit->faults & 1U << SP_NOT_JUDGED ? SP_UNJUDGED : SP_FAILS;
}

typedef struct {
    sp_plan_options plan;
    const char *maximize;                      /* may be NULL */
    int64_t min_blocks, max_bytes;             /* on top of the file's; -1 for none */
    bool all;                                  /* judge every candidate in full, and keep that */
    void (*progress)(void *data, double done); /* may be NULL */
    void *progress_data;
} sp_fit_options;

typedef struct {
    const sp_layout *layout;
    const sp_candidates *candidates;
    const sp_fit_options *options;
    sp_fit *fits; /* one for each goal */
    int count;
    sp_goals_origin origin;
    sp_outcome outcome;
} sp_fits;

#endif
