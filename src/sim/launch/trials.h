/* A trial runs the first cluster of a launch on some made-up arguments, with no judge, to see how
 * much of the kernel they reach. */
#ifndef SP_SIM_LAUNCH_TRIALS_H
#define SP_SIM_LAUNCH_TRIALS_H

#include "sim/launch/arguments.h"

/* A ring of stages shows its faults only once it has wrapped around. */
enum { SP_ENOUGH_TRIPS = 8 };

/* What makes a trial good, in the order of their weight. More is better. */
enum {
    SP_SCORE_FINISHES,
    SP_SCORE_PLACES,
    SP_SCORE_ACCESSES,
    SP_SCORE_THREADS,
    SP_SCORE_TRIPS,
    SP_SCORE_SOUNDNESS,
    SP_SCORE_COUNT
};

/* What one of the program's accesses did in a trial. */
typedef struct {
    uint32_t trips;  /* in the warp that made most */
    uint32_t begun;  /* the same, counting a wait that never ended */
    bool was_shared; /* it touched shared memory */
} sp_tried_access;

typedef struct {
    sp_argument_field *fields;
    int64_t cluster[3]; /* as in sp_choice */
    sp_tried_access *accesses;
    int64_t score[SP_SCORE_COUNT], work;
    bool stopped, hangs;
    bool only_looped; /* its hang is a loop that waits for nothing */
    bool all_ran;     /* each place in the source that has a shared access */
    uint32_t telling; /* the arguments that decided a branch or went into a shared address */
    sp_comparison comparisons[SP_MAX_COMPARISONS];
    int comparison_count;
} sp_sim_trial;

typedef struct {
    sp_arena *arena, *scratch; /* each trial takes over the second from the last */
    sp_sim_request request;    /* with the budget of one trial */
    const sp_program *program;
    const sp_recorded_launch *launch;
    sp_arguments arguments;
    sp_sim_trial **done;
    int count, most;
    int64_t work_left;
    uint64_t
        *too_large; /* for each field, 0 or the least value that made a trial spend its budget */
} sp_sim_trials;

/* For a launch that has not run. All trials together take at most half of its budget. */
sp_sim_trials sp_begin_trials(sp_arena *arena, const sp_sim_request *request,
                              const sp_program *program, const sp_recorded_launch *launch,
                              const sp_arguments *arguments);
/* For a further step of the search, however many the earlier ones took. */
void sp_allow_more_trials(sp_sim_trials *trials);
/* Values that were tried before give their old trial. NULL once `most`, or the work, is spent. */
const sp_sim_trial *sp_try_fields(sp_sim_trials *trials, const sp_argument_field *fields);
/* The same with the fields of `base`, but for one value. NULL too if that is known to take too
 * long. */
const sp_sim_trial *sp_try_value(sp_sim_trials *trials, const sp_sim_trial *base, int field,
                                 uint64_t value);
/* The fields of `base`, in a later cluster. */
void sp_try_cluster(sp_sim_trials *trials, const sp_sim_trial *base, const int64_t cluster[3]);
bool sp_is_better_trial(const sp_sim_trial *a, const sp_sim_trial *b);

/* Whichever side of a comparison an argument is on, one of these values for it makes the sides
 * equal, or passes that point. */
enum { SP_TURNING_VALUES = 4 };
uint64_t sp_turning_value(uint64_t value, sp_comparison comparison, int which);

static inline bool sp_is_made_up_number(const sp_argument_field *field)
{
    return !field->is_given && field->kind == SP_WHOLE_NUMBER;
}

#endif
