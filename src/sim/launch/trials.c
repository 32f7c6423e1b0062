#include "sim/launch/trials.h"

#include "base/arith.h"
#include "sim/launch/grid.h"

#include <string.h>

enum { MOST_TRIALS = 96, MORE_TRIALS = 48, TRIALS_IN_BUDGET = 50 };

sp_sim_trials sp_begin_trials(sp_arena *arena, const sp_sim_request *request,
                              const sp_program *program, const sp_recorded_launch *launch,
                              const sp_arguments *arguments)
{
    const int64_t budget = request->budget > 0 ? request->budget : SP_SIM_BUDGET;
    sp_sim_trials trials = {.arena = arena,
                            .scratch = sp_arena_child(arena),
                            .request = *request,
                            .program = program,
                            .launch = launch,
                            .arguments = *arguments,
                            .most = MOST_TRIALS,
                            .too_large = SP_NEW(arena, uint64_t, arguments->count),
                            .work_left = budget / 2};
    trials.request.budget = sp_max(budget / TRIALS_IN_BUDGET, 1);
    return trials;
}

void sp_allow_more_trials(sp_sim_trials *trials)
{
    trials->most = trials->count + MORE_TRIALS;
}

static void score_accesses(const sp_sim_run *run, sp_sim_trial *t)
{
    const sp_program *program = run->program;
    enum { UNRUN = 1, RAN };
    uint8_t *places = SP_NEW(run->arena, uint8_t, program->place_count);
    for (const sp_sim_op *op = program->ops; op < program->ops + program->op_count; op++) {
        if (op->access < 0)
            continue;
        sp_tried_access *access = &t->accesses[op->access];
        const sp_access_coverage *coverage =
            &run->coverage[(size_t)op->access * (size_t)run->warps_per_block];
        for (int w = 0; w < run->warps_per_block; w++) {
            t->score[SP_SCORE_THREADS] += sp_lane_count(coverage[w].lanes);
            access->trips = (uint32_t)sp_max(access->trips, coverage[w].times);
            access->begun =
                (uint32_t)sp_max(access->begun, coverage[w].times + coverage[w].is_waiting);
        }
        t->score[SP_SCORE_TRIPS] += sp_min(access->trips, SP_ENOUGH_TRIPS);
        if (!sp_may_touch_shared(op))
            continue;
        access->was_shared = run->ran[op->access];
        t->score[SP_SCORE_ACCESSES] += access->was_shared;
        places[program->site_places[op->site]] |= access->was_shared               ? RAN
                                                  : op->traits & SP_TOUCHES_SHARED ? UNRUN
                                                                                   : 0;
    }
    t->all_ran = true;
    for (int i = 0; i < program->place_count; i++) {
        t->score[SP_SCORE_PLACES] += (places[i] & RAN) != 0;
        t->all_ran &= places[i] != UNRUN;
    }
}

static void score_ending(const sp_sim_run *run, sp_sim_trial *t)
{
    const sp_recorded_launch *launch = run->launch;
    for (int i = 0; i < launch->fault_count; i++) {
        t->score[SP_SCORE_SOUNDNESS] -= launch->faults[i].undecided;
        t->hangs |= launch->faults[i].code == SP_HANG ||
                    (launch->faults[i].code == SP_BAD_MBARRIER && run->stopped);
    }
    t->stopped = run->stopped;
    t->only_looped = run->only_looped;
    /* To do nothing is no way of finishing. */
    t->score[SP_SCORE_FINISHES] = (!run->stopped || (t->hangs && !t->only_looped)) &&
                                  (t->score[SP_SCORE_PLACES] || !run->program->window.array_count);
    t->score[SP_SCORE_SOUNDNESS] -= run->stopped;
}

static void run_trial(sp_sim_trials *trials, sp_sim_trial *t)
{
    sp_arena *arena = trials->scratch;
    const sp_program *program = trials->program;
    sp_recorded_launch launch = *trials->launch;
    launch.simulated = SP_NEW(arena, sp_simulated, 1);
    trials->arguments.fields = t->fields;
    sp_fill_parameters(&trials->arguments);
    sp_sim_request request = trials->request;
    request.choice = &(sp_choice){.cluster = {t->cluster[0], t->cluster[1], t->cluster[2]}};
    sp_sim_run *run =
        sp_begin_run(arena, arena, &request, program, &launch, &trials->arguments.parameters);
    run->coverage =
        SP_NEW(arena, sp_access_coverage, (int64_t)program->access_count * run->warps_per_block);
    run->comparisons = t->comparisons;
    sp_run_grid(run, 1, NULL, NULL);
    score_accesses(run, t);
    score_ending(run, t);
    t->work = run->work;
    t->telling = run->telling_arguments;
    t->comparison_count = run->comparison_count;
    trials->work_left -= run->work + program->op_count / 8;
    sp_arena_reset(arena);
}

static bool have_same_values(const sp_argument_field *a, const sp_argument_field *b, int count)
{
    for (int i = 0; i < count; i++)
        if (a[i].value != b[i].value)
            return false;
    return true;
}

static bool is_spent(const sp_sim_trials *trials)
{
    return trials->count &&
           (trials->count >= trials->most || trials->work_left < trials->request.budget);
}

static const sp_sim_trial *add_trial(sp_sim_trials *trials, const sp_argument_field *fields,
                                     const int64_t cluster[3])
{
    sp_sim_trial *t = SP_NEW(trials->arena, sp_sim_trial, 1);
    t->fields = sp_copy(trials->arena, fields, (size_t)trials->arguments.count, sizeof *fields);
    t->accesses = SP_NEW(trials->arena, sp_tried_access, trials->program->access_count);
    memcpy(t->cluster, cluster, sizeof t->cluster);
    run_trial(trials, t);
    *SP_PUSH(trials->arena, trials->done, trials->count) = t;
    return t;
}

const sp_sim_trial *sp_try_fields(sp_sim_trials *trials, const sp_argument_field *fields)
{
    if (is_spent(trials))
        return NULL;
    for (int i = 0; i < trials->count; i++)
        if (have_same_values(trials->done[i]->fields, fields, trials->arguments.count))
            return trials->done[i];
    return add_trial(trials, fields, (const int64_t[3]){0});
}

void sp_try_cluster(sp_sim_trials *trials, const sp_sim_trial *base, const int64_t cluster[3])
{
    if (!is_spent(trials))
        add_trial(trials, base->fields, cluster);
}

const sp_sim_trial *sp_try_value(sp_sim_trials *trials, const sp_sim_trial *base, int field,
                                 uint64_t value)
{
    /* A negative count is as endless as any other. */
    const uint64_t size = value > INT32_MAX ? INT32_MAX : value;
    if (trials->too_large[field] && size >= trials->too_large[field])
        return NULL;
    sp_arena *scratch = sp_arena_child(trials->arena);
    sp_argument_field *fields =
        sp_copy(scratch, base->fields, (size_t)trials->arguments.count, sizeof *fields);
    fields[field].value = value;
    const sp_sim_trial *t = sp_try_fields(trials, fields);
    sp_arena_free(scratch);
    if (t && t->work > trials->request.budget && !base->stopped &&
        value > base->fields[field].value)
        trials->too_large[field] = size;
    return t;
}

bool sp_is_better_trial(const sp_sim_trial *a, const sp_sim_trial *b)
{
    for (int i = 0; i < SP_SCORE_COUNT; i++)
        if (a->score[i] != b->score[i])
            return a->score[i] > b->score[i];
    return a->work < b->work / 2;
}

uint64_t sp_turning_value(uint64_t value, sp_comparison comparison, int which)
{
    const uint64_t beyond = which < 2 ? 0 : comparison.difference < 0 ? UINT64_MAX : 1;
    const uint64_t step = (uint64_t)comparison.difference + beyond;
    return which % 2 ? value + step : value - step;
}
