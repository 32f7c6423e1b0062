/* The kernel's author may never mean it to run on the numbers that we make up, so a choice needs a
 * reason. Either it runs a shared access that no earlier choice did, which the kernel has for some
 * input. Or it makes a few trips fewer of a long loop, and is otherwise as good as the best. */
#include "sim/launch/further.h"

#include "base/arith.h"

#include <inttypes.h>

/* With the best choice, four shorter loops end a ring of five stages at each of them. */
enum { MOST_FOR_ACCESSES = 8, MOST_FOR_TRIPS = 8, MOST_TRIPS_FEWER = 4 };

typedef struct {
    sp_arena *keep;
    sp_sim_trials *trials;
    const sp_sim_trial *best;
    bool *has_run; /* for each access, in some choice */
    sp_choices choices;
} chooser;

static void note_accesses(const chooser *c, const sp_sim_trial *t)
{
    for (int i = 0; i < c->trials->program->access_count; i++)
        c->has_run[i] |= t->accesses[i].was_shared;
}

static const char *describe(const chooser *c, const sp_sim_trial *t)
{
    const int64_t *blocks = c->trials->launch->cluster;
    if (!sp_is_later_cluster(t->cluster))
        return sp_differing_arguments(c->keep, c->best->fields, t->fields,
                                      c->trials->arguments.count);
    return sp_format(c->keep, "blockIdx = (%" PRId64 ", %" PRId64 ", %" PRId64 ")",
                     t->cluster[0] * blocks[0], t->cluster[1] * blocks[1],
                     t->cluster[2] * blocks[2]);
}

static void choose(chooser *c, const sp_sim_trial *t)
{
    const int count = c->trials->arguments.count;
    note_accesses(c, t);
    *SP_PUSH(c->keep, c->choices.items, c->choices.count) =
        (sp_choice){sp_copy(c->keep, t->fields, (size_t)count, sizeof *t->fields),
                    {t->cluster[0], t->cluster[1], t->cluster[2]},
                    describe(c, t)};
}

static int count_new_accesses(const chooser *c, const sp_sim_trial *t)
{
    int count = 0;
    for (int i = 0; !t->stopped && i < c->trials->program->access_count; i++)
        count += t->accesses[i].was_shared && !c->has_run[i];
    return count;
}

/* From the trials so far, each time the one that adds most. */
static void choose_for_accesses(chooser *c)
{
    while (c->choices.count < MOST_FOR_ACCESSES) {
        const sp_sim_trial *richest = NULL;
        int most = 0;
        for (int i = 0; i < c->trials->count; i++) {
            const sp_sim_trial *t = c->trials->done[i];
            const int count = count_new_accesses(c, t);
            if (count > most || (richest && count == most && sp_is_better_trial(t, richest))) {
                richest = t;
                most = count;
            }
        }
        if (!richest)
            return;
        choose(c, richest);
    }
}

static bool some_access_is_unrun(const chooser *c)
{
    const sp_program *program = c->trials->program;
    for (const sp_sim_op *op = program->ops; op < program->ops + program->op_count; op++)
        if (op->traits & SP_TOUCHES_SHARED && !c->has_run[op->access])
            return true;
    return false;
}

/* Turns each comparison that the best choice made. */
static void try_other_ways(const chooser *c)
{
    const sp_sim_trial *best = c->best;
    for (int k = 0; k < best->comparison_count; k++)
        for (int i = 0; i < c->trials->arguments.count; i++) {
            const sp_argument_field *field = &best->fields[i];
            if (!sp_is_made_up_number(field) ||
                !(field->fact & best->comparisons[k].arguments & best->telling))
                continue;
            for (int which = 0; which < SP_TURNING_VALUES; which++) {
                const uint64_t value = sp_turning_value(field->value, best->comparisons[k], which);
                if (value <= field->value)
                    sp_try_value(c->trials, best, i, value);
            }
        }
}

/* The fewest trips that some access has lost in `t`, which are those of the outermost loop that
 * became shorter; 0 if none has. */
static uint32_t trips_lost(const chooser *c, const sp_sim_trial *t)
{
    uint32_t fewest = 0;
    for (int i = 0; i < c->trials->program->access_count; i++) {
        const uint32_t before = c->best->accesses[i].trips, after = t->accesses[i].trips;
        if (after && after < before && (!fewest || before - after < fewest))
            fewest = before - after;
    }
    return fewest;
}

static bool is_as_good(const sp_sim_trial *t, const sp_sim_trial *best)
{
    return !t->stopped && t->score[SP_SCORE_THREADS] >= best->score[SP_SCORE_THREADS] &&
           t->score[SP_SCORE_SOUNDNESS] >= best->score[SP_SCORE_SOUNDNESS];
}

/* What half of a number takes from a loop tells how much of it makes one trip. */
static void choose_for_trips(chooser *c)
{
    const int most = c->choices.count + MOST_FOR_TRIPS;
    for (int i = 0; i < c->trials->arguments.count && c->choices.count < most; i++) {
        const sp_argument_field *field = &c->best->fields[i];
        const uint64_t half = field->value / 2;
        if (!sp_is_made_up_number(field) || !(field->fact & c->best->telling) || !half)
            continue;
        const sp_sim_trial *halved = sp_try_value(c->trials, c->best, i, half);
        const uint32_t lost = halved && !halved->stopped ? trips_lost(c, halved) : 0;
        for (uint32_t fewer = 1; fewer <= sp_min(lost, MOST_TRIPS_FEWER); fewer++) {
            const uint64_t value = field->value - fewer * (half > lost ? half / lost : 1);
            const sp_sim_trial *t = sp_try_value(c->trials, c->best, i, value);
            if (t && c->choices.count < most && is_as_good(t, c->best) && trips_lost(c, t))
                choose(c, t);
        }
    }
}

/* In causal attention, the first block makes no trip of the main loop. */
static void try_later_clusters(const chooser *c)
{
    static const int64_t clusters[][3] = {{7, 0, 0}, {1, 0, 0}, {0, 7, 0}, {0, 0, 7}};
    for (int i = 0; i < SP_COUNT(clusters); i++)
        sp_try_cluster(c->trials, c->best, clusters[i]);
}

sp_choices sp_further_choices(sp_arena *keep, sp_sim_trials *trials, const sp_sim_trial *best)
{
    chooser c = {keep, trials, best, SP_NEW(trials->arena, bool, trials->program->access_count),
                 .choices = {0}};
    note_accesses(&c, best);
    choose_for_accesses(&c);
    if (some_access_is_unrun(&c)) {
        sp_allow_more_trials(trials);
        if (trials->request.grid_is_unknown)
            try_later_clusters(&c);
        try_other_ways(&c);
        choose_for_accesses(&c);
    }
    sp_allow_more_trials(trials);
    if (!best->stopped)
        choose_for_trips(&c);
    return c.choices;
}
