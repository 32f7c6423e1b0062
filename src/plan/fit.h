/* The search for the best values of some params that still give a plan with no problem. */
#ifndef SP_PLAN_FIT_H
#define SP_PLAN_FIT_H

#include "plan/plan.h"

enum { SP_MAX_CANDIDATES = 10000000 };

/* A varied param and its values, from the largest down. */
typedef struct {
    int param;
    int64_t count;
    const int64_t *listed; /* NULL for a range */
    int64_t top, step;
    int64_t stride; /* candidates from one of its values to the next */
} sp_axis;

/* Candidates are numbered so that the earlier one wins a tie. */
typedef struct {
    sp_axis *axes;
    int axis_count;
    int64_t count;
} sp_space;

/* Reads NAME=VALUES flags. False after an error. */
bool sp_space_of(sp_arena *arena, sp_findings *findings, const sp_layout *layout, sp_strings flags,
                 sp_space *space);
int64_t sp_axis_value(const sp_axis *axis, int64_t candidate);

typedef struct {
    bool exists;
    int64_t number;
    int64_t score; /* of what is maximised; 0 without that */
    int64_t bytes, spare_bytes;
    int64_t blocks_per_sm, warps_per_sm; /* by NVIDIA's calculator */
    bool needs_opt_in;
} sp_candidate;

typedef struct {
    sp_goal goal;
    sp_candidate best, near_miss;
    /* One that would beat `best` at its lower bound, which the effort did not reach or refute. */
    sp_candidate undecided;
    sp_candidate *frontier; /* the best at each number of blocks, ascending */
    int frontier_count;
    int64_t skipped; /* candidates whose expressions fail */
    unsigned faults; /* 1 << sp_code, of any candidate */
} sp_fit;

typedef struct {
    sp_plan_options plan;
    sp_strings vary;
    const char *maximize;                      /* may be NULL */
    int64_t min_blocks, max_bytes;             /* on top of the file's; -1 for none */
    void (*progress)(void *data, double done); /* may be NULL */
    void *progress_data;
} sp_fit_options;

typedef struct {
    const sp_layout *layout;
    const sp_fit_options *options;
    sp_space space;
    sp_fit *fits; /* one for each goal */
    int count;
    sp_goals_origin origin;
    bool ok;
} sp_fits;

/* NULL after an error. */
sp_fits *sp_fit_all(sp_arena *arena, sp_findings *findings, const sp_layout *layout, sp_goals goals,
                    const sp_fit_options *options);

#endif
