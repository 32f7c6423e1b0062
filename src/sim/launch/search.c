/* The search has three steps. It gives all numbers one value, from a short list. Then it changes
 * one argument at a time. While accesses are still unrun, it also tries the values at which a
 * comparison that it saw would turn out the other way. Faults only break ties: dodging one would
 * hide it.
 *
 * A hang cuts its trial short, and so would lose to any that stops just before it. So values that
 * hang win in the end, unless for each access some trial that finished went as far. */
#include "sim/launch/search.h"

#include "base/arith.h"
#include "sim/launch/grid.h"

/* A ring of stages shows its faults only once it has wrapped around. */
enum { ENOUGH_TRIPS = 8, SMALL_COUNT = 16, MOST_TRIALS = 96, TRIALS_IN_BUDGET = 50 };

/* In the order of their weight. More is better. */
enum { FINISHES, PLACES, ACCESSES, THREADS, TRIPS, SOUNDNESS, CRITERIA };

typedef struct {
    int64_t score[CRITERIA], work;
    bool hangs;
    uint32_t telling;
    sp_comparison comparisons[SP_MAX_COMPARISONS];
    int comparison_count;
} trial;

typedef struct {
    uint64_t *values;
    uint8_t *trips; /* for each access, up to ENOUGH_TRIPS; a wait that never ends counts as one */
} hung_trial;

typedef struct {
    sp_arena *arena;
    sp_sim_request request;
    const sp_program *program;
    const sp_recorded_launch *launch;
    sp_arguments *arguments;
    trial best;
    uint64_t *best_values;
    int64_t work_left;
    int trials;
    bool all_ran;
    hung_trial hung[MOST_TRIALS];
    int hung_count;
    uint8_t *finished_trips; /* the most of any trial that finished */
} search;

static void score(const search *s, const sp_sim_run *run, trial *t, bool *all_ran)
{
    const sp_program *program = s->program;
    enum { UNRUN = 1, RAN };
    uint8_t *places = SP_NEW(run->arena, uint8_t, program->place_count);
    for (const sp_sim_op *op = program->ops; op < program->ops + program->op_count; op++) {
        if (op->access < 0)
            continue;
        uint8_t *place = &places[program->site_places[op->site]];
        const sp_access_coverage *coverage =
            &run->coverage[(size_t)op->access * (size_t)run->warps_per_block];
        int64_t trips = 0;
        for (int w = 0; w < run->warps_per_block; w++) {
            t->score[THREADS] += sp_lane_count(coverage[w].lanes);
            trips = sp_max(trips, coverage[w].times);
        }
        t->score[TRIPS] += sp_min(trips, ENOUGH_TRIPS);
        if (!sp_may_touch_shared(op))
            continue;
        t->score[ACCESSES] += run->ran[op->access];
        *place |= run->ran[op->access] ? RAN : op->traits & SP_TOUCHES_SHARED ? UNRUN : 0;
    }
    *all_ran = true;
    for (int i = 0; i < program->place_count; i++) {
        t->score[PLACES] += (places[i] & RAN) != 0;
        *all_ran &= places[i] != UNRUN;
    }
    const sp_recorded_launch *launch = run->launch;
    for (int i = 0; i < launch->fault_count; i++) {
        t->score[SOUNDNESS] -= launch->faults[i].undecided;
        t->hangs |= launch->faults[i].code == SP_HANG ||
                    (launch->faults[i].code == SP_BAD_MBARRIER && run->stopped);
    }
    /* To do nothing is no way of finishing. */
    t->score[FINISHES] = (!run->stopped || t->hangs) && t->score[PLACES];
    t->score[SOUNDNESS] -= run->stopped;
}

static void note_trips(search *s, const sp_sim_run *run, bool hangs)
{
    uint8_t *trips = s->finished_trips;
    if (hangs && s->hung_count < MOST_TRIALS) {
        hung_trial *hung = &s->hung[s->hung_count++];
        hung->trips = trips = SP_NEW(s->arena, uint8_t, s->program->access_count);
        hung->values = SP_NEW(s->arena, uint64_t, s->arguments->count);
        for (int i = 0; i < s->arguments->count; i++)
            hung->values[i] = s->arguments->fields[i].value;
    } else if (run->stopped) {
        return;
    }
    const sp_access_coverage *coverage = run->coverage;
    for (int access = 0; access < s->program->access_count; access++)
        for (int w = 0; w < run->warps_per_block; w++, coverage++) {
            const int64_t times = (int64_t)coverage->times + coverage->is_waiting;
            trips[access] = (uint8_t)sp_max(trips[access], sp_min(times, ENOUGH_TRIPS));
        }
}

static void take_a_hang_that_went_further(const search *s)
{
    for (int h = 0; h < s->hung_count && !s->best.hangs; h++)
        for (int access = 0; access < s->program->access_count; access++) {
            if (s->hung[h].trips[access] <= s->finished_trips[access])
                continue;
            for (int i = 0; i < s->arguments->count; i++)
                s->arguments->fields[i].value = s->hung[h].values[i];
            return;
        }
}

static bool is_better(const trial *a, const trial *b)
{
    for (int i = 0; i < CRITERIA; i++)
        if (a->score[i] != b->score[i])
            return a->score[i] > b->score[i];
    return a->work < b->work / 2;
}

static bool may_go_on(const search *s)
{
    return s->trials < MOST_TRIALS && s->work_left >= s->request.budget;
}

/* Runs the fields' values. They are kept if they are the best so far, and else put back. */
static bool try_values(search *s)
{
    sp_arena *arena = sp_arena_child(s->arena);
    sp_recorded_launch launch = *s->launch;
    trial t = {0};
    bool all_ran;
    launch.simulated = SP_NEW(arena, sp_simulated, 1);
    sp_fill_parameters(s->arguments);
    sp_sim_run *run =
        sp_begin_run(arena, arena, &s->request, s->program, &launch, &s->arguments->parameters);
    run->coverage =
        SP_NEW(arena, sp_access_coverage, (int64_t)s->program->access_count * run->warps_per_block);
    run->comparisons = t.comparisons;
    sp_run_grid(run, 1, NULL, NULL);
    score(s, run, &t, &all_ran);
    note_trips(s, run, t.hangs);
    t.work = run->work;
    t.telling = run->telling_arguments;
    t.comparison_count = run->comparison_count;
    s->work_left -= run->work + s->program->op_count / 8;
    sp_arena_free(arena);

    const bool is_best = !s->trials++ || is_better(&t, &s->best);
    if (is_best) {
        s->best = t;
        s->all_ran = all_ran;
    }
    for (int i = 0; i < s->arguments->count; i++) {
        if (is_best)
            s->best_values[i] = s->arguments->fields[i].value;
        s->arguments->fields[i].value = s->best_values[i];
    }
    return is_best;
}

static bool is_number(const sp_argument_field *field)
{
    return !field->is_given && field->kind == SP_WHOLE_NUMBER;
}

/* A byte is most often a bool. */
static void try_for_all(search *s, int64_t value)
{
    for (int i = 0; i < s->arguments->count; i++) {
        sp_argument_field *field = &s->arguments->fields[i];
        if (is_number(field) && field->bytes > 1)
            field->value = (uint64_t)value;
    }
    try_values(s);
}

static bool try_for_one(search *s, sp_argument_field *field, uint64_t value)
{
    if (value == field->value || !may_go_on(s))
        return false;
    field->value = value;
    return try_values(s);
}

static void try_each_argument(search *s, const int64_t *values, int count)
{
    for (int i = 0; i < s->arguments->count; i++) {
        sp_argument_field *field = &s->arguments->fields[i];
        if (!(field->fact & s->best.telling))
            continue;
        if (is_number(field) && field->bytes > 1) {
            for (int v = 0; v < count; v++)
                try_for_one(s, field, (uint64_t)values[v]);
        } else if (!s->all_ran || !s->best.score[FINISHES]) {
            try_for_one(s, field, 0);
        }
    }
}

/* Whichever side the argument is on, one of these makes the sides equal or passes that point. */
static void try_turning(search *s, sp_argument_field *field, int64_t difference)
{
    const uint64_t value = field->value, step = (uint64_t)difference;
    const uint64_t past = step + (difference < 0 ? UINT64_MAX : 1);
    const uint64_t values[] = {value - step, value + step, value - past, value + past};
    for (int i = 0; i < SP_COUNT(values) && !try_for_one(s, field, values[i]); i++)
        ;
}

static bool wants_more(const search *s)
{
    return (!s->all_ran || !s->best.score[FINISHES]) && may_go_on(s);
}

static void try_comparisons(search *s)
{
    for (int c = 0; c < s->best.comparison_count && wants_more(s); c++)
        for (int i = 0; i < s->arguments->count && c < s->best.comparison_count; i++) {
            const sp_comparison comparison = s->best.comparisons[c];
            sp_argument_field *field = &s->arguments->fields[i];
            if (is_number(field) && field->fact & comparison.arguments & s->best.telling)
                try_turning(s, field, comparison.difference);
        }
}

/* Where the code does not show what becomes of 64 bits, we take them for a pointer. A run that does
 * not finish suggests that they are a count. */
static void try_pointers_as_numbers(search *s)
{
    for (int i = 0; i < s->arguments->count && !s->best.score[FINISHES]; i++) {
        sp_argument_field *field = &s->arguments->fields[i];
        if (field->kind == SP_POINTER && field->fact & s->best.telling &&
            !(field->uses & (SP_CONVERTED | SP_POINTS)) && try_for_one(s, field, SMALL_COUNT))
            field->kind = SP_WHOLE_NUMBER;
    }
}

void sp_search_arguments(sp_arena *arena, const sp_sim_request *request, const sp_program *program,
                         const sp_recorded_launch *launch, sp_arguments *arguments)
{
    const int64_t budget = request->budget > 0 ? request->budget : SP_SIM_BUDGET;
    const int64_t threads = launch->threads;
    search s = {.arena = arena,
                .request = *request,
                .program = program,
                .launch = launch,
                .arguments = arguments,
                .best_values = SP_NEW(arena, uint64_t, arguments->count),
                .finished_trips = SP_NEW(arena, uint8_t, program->access_count),
                .work_left = budget / 2};
    s.request.budget = sp_max(budget / TRIALS_IN_BUDGET, 1);
    bool any_matters = false;
    for (int i = 0; i < arguments->count; i++) {
        const sp_argument_field *field = &arguments->fields[i];
        any_matters |=
            field->fact && field->uses & (field->uses & (SP_CONVERTED | SP_POINTS | SP_AS_FLOAT) &&
                                                  !is_number(field)
                                              ? SP_DECIDES
                                              : SP_USED);
    }
    if (!any_matters || !program->access_count)
        return;

    const int64_t common[] = {sp_max(threads, 64), 1024, 16, 8 * sp_max(threads, 512), 1};
    try_for_all(&s, common[0]);
    try_pointers_as_numbers(&s);
    for (int i = 1; i < SP_COUNT(common) && s.best.telling && may_go_on(&s); i++)
        try_for_all(&s, common[i]);
    const int64_t single[] = {1, 11, 64, sp_max(threads, 256), 4096};
    try_each_argument(&s, single, SP_COUNT(single));
    try_comparisons(&s);
    take_a_hang_that_went_further(&s);
}
