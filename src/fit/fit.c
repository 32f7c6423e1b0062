/* Hands the candidates to judge.c, in an order that saves work. A candidate is cheap to dismiss
 * once a better one is known, and going from the largest values down would find a slightly better
 * one at every step. So thin samples of the whole range go first. Types change least often, since
 * each set of them needs the layout bound anew. */
#include "fit/fit.h"

#include "base/arith.h"
#include "fit/judge.h"

enum { PROGRESS_EVERY = 4096 };

/* Primes, so that a sample does not keep to a few values of one axis. */
static const int64_t sample_steps[] = {65537, 4099, 257, 17};

typedef struct {
    sp_fit_judge judge;
    const sp_candidates *candidates;
    sp_arena *estimates;
    sp_estimator *estimator; /* for the types in hand; may be NULL */
    int64_t *places;         /* of the candidate in hand, on each axis */
    int64_t tried;           /* in this pass */
    double done, share;      /* of the whole search, before and in this target */
} search;

static void try_candidate(search *s, int64_t number)
{
    sp_fit_judge *judge = &s->judge;
    int64_t searches = judge->searches;
    const sp_estimate *estimate =
        s->estimator ? sp_estimate_of(s->estimator, number, s->places) : NULL;
    if (s->estimator && !estimate)
        sp_skip_candidate(judge->fit, number);
    else
        sp_judge_candidate(judge, number, estimate);
    const sp_fit_options *options = judge->options;
    if ((s->tried++ % PROGRESS_EVERY == 0 || judge->searches > searches) && options->progress)
        options->progress(options->progress_data, s->done + s->share * (double)(s->tried - 1) /
                                                                (double)s->candidates->count);
}

/* Moves `*number` on by `step`, like an odometer whose wheels are the axes of types, or else those
 * of params. False when it goes past the end; those wheels are then back at their start. */
static bool advance(const search *s, bool types, int64_t step, int64_t *number)
{
    const sp_axis *axes = s->candidates->axes;
    for (int i = s->candidates->axis_count - 1; step && i >= 0; i--) {
        if ((axes[i].param < 0) != types)
            continue;
        int64_t place = s->places[i] + step;
        step = place < axes[i].count ? 0 : place / axes[i].count;
        place -= step * axes[i].count;
        *number += (place - s->places[i]) * axes[i].stride;
        s->places[i] = place;
    }
    for (int i = 0; step && i < s->candidates->axis_count; i++) {
        if ((axes[i].param < 0) == types) {
            *number -= s->places[i] * axes[i].stride;
            s->places[i] = 0;
        }
    }
    return !step;
}

/* Every `step`th of a list, or of the candidates that have the types of `first`. */
static void try_every(search *s, int64_t first, int64_t step)
{
    int64_t number = first;
    do
        try_candidate(s, number);
    while (s->candidates->is_list ? (number += step) < s->candidates->count
                                  : advance(s, false, step, &number));
}

static void try_with_types(search *s, int64_t first)
{
    sp_fit_judge *judge = &s->judge;
    sp_fit *fit = judge->fit;
    sp_arena_reset(s->estimates);
    s->estimator = NULL;
    if (!s->candidates->is_list && sp_bind_candidate(&judge->binding, judge->findings, first))
        s->estimator = sp_estimator_new(s->estimates, &judge->binding, fit->goal.target.arch,
                                        judge->objective, judge->options->plan.no_overlap);
    for (int i = 0; s->estimator && !fit->all && i < SP_COUNT(sample_steps); i++) {
        int64_t skipped = fit->skipped, tried = s->tried;
        if (sample_steps[i] < s->candidates->count)
            try_every(s, first, sample_steps[i]);
        fit->skipped = skipped;
        s->tried = tried;
    }
    try_every(s, first, 1);
}

static void try_all(search *s)
{
    int64_t first = 0;
    s->judge.fit->skipped = s->tried = 0;
    do
        try_with_types(s, first);
    while (!s->candidates->is_list && advance(s, true, 1, &first));
}

/* Forgets what is bound, and takes the present target's params. */
static void bind_anew(sp_fit_judge *judge)
{
    for (int i = -1; i < judge->binding.layout->instance_count; i++) {
        sp_binding *binding = i < 0 ? &judge->binding : &judge->instances[i];
        binding->entry = judge->fit->goal.entry;
        binding->bound = NULL;
    }
}

/* Judges a candidate again, so that its error is reported. */
static bool explain(sp_findings *findings, sp_fit_judge *judge, int64_t number, const char *note)
{
    judge->findings = findings;
    bind_anew(judge);
    sp_judge_candidate(judge, number, NULL);
    sp_report(findings, SP_NOTE, SP_NOWHERE, "%s", note);
    return false;
}

/* A near miss must beat the best candidate. If a later best has passed it, find another. */
static void mend_near_miss(search *s)
{
    sp_fit *fit = s->judge.fit;
    if (!fit->near_miss.exists || sp_beats(&fit->near_miss, &fit->best))
        return;
    fit->near_miss.exists = false;
    if (!fit->all)
        try_all(s);
    for (int64_t i = 0; fit->all && i < s->candidates->count; i++)
        sp_consider_miss(fit, &fit->all[i]);
}

static bool fit_target(sp_arena *arena, sp_findings *findings, search *s)
{
    sp_fit_judge *judge = &s->judge;
    sp_fit *fit = judge->fit;
    const sp_target *target = &fit->goal.target;
    int64_t count = s->candidates->count;
    bind_anew(judge);
    judge->shared_limit = sp_shared_limit(target);
    judge->at_blocks = SP_NEW(arena, sp_trial, target->max_blocks_per_sm + 1);
    judge->unscored = -1;
    fit->all = judge->options->all ? SP_NEW(arena, sp_trial, count) : NULL;
    try_all(s);
    if (fit->skipped == count && judge->unscored < 0)
        return s->candidates->is_list
                   ? explain(findings, judge, 0,
                             "every candidate has an error; this is the first candidate's")
                   : explain(findings, judge, count - 1,
                             "every candidate has an error; this one is with the smallest values");
    if (!fit->best.exists && judge->unscored >= 0)
        return explain(findings, judge, judge->unscored,
                       "--maximize fails for every candidate that fits");
    mend_near_miss(s);
    sp_find_conditions(judge);
    fit->undecided.exists &= sp_beats(&fit->undecided, &fit->best);
    for (int64_t blocks = 1; blocks <= target->max_blocks_per_sm; blocks++) {
        if (judge->at_blocks[blocks].exists)
            *SP_PUSH(arena, fit->frontier, fit->frontier_count) = judge->at_blocks[blocks];
    }
    return true;
}

static bool read_objective(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                           sp_goals goals, sp_fit_judge *judge)
{
    const char *text = judge->options->maximize;
    if (!text)
        return true;
    sp_loc loc = sp_flag_loc(arena, "--maximize", text);
    judge->objective = sp_expr_parse(arena, findings, &layout->scope, SP_IN_OBJECTIVE, text, loc);
    unsigned used = sp_expr_variables(judge->objective);
    judge->sized_by = used >> SP_VAR_BYTES << SP_VAR_BYTES;
    if (!layout->block.count && used & (1U << SP_VAR_THREADS | 1U << SP_VAR_WARPS))
        return sp_error(findings, loc,
                        "'threads' and 'warps' need the block size: add \"block\" to the file");
    for (int i = 0; used & 1U << SP_VAR_RESIDENT_BLOCKS && i < goals.count; i++) {
        if (!goals.items[i].target.sm_count)
            return sp_error(findings, loc,
                            "'resident_blocks' needs the number of SMs, which is not known for %s: "
                            "name a product, such as -t H100, or a saved device",
                            goals.items[i].target.name);
    }
    return judge->objective != NULL;
}

sp_fits *sp_fit_all(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                    const sp_candidates *candidates, sp_goals goals, const sp_fit_options *options)
{
    if (options->all && candidates->count * goals.count > SP_MAX_LISTED_VERDICTS) {
        sp_report(findings, SP_ERROR, SP_NOWHERE,
                  "%s for each of %s is past the limit of %s for --all and -f csv",
                  sp_counted(arena, candidates->count, "candidate"),
                  sp_counted(arena, goals.count, "target"), sp_commas(SP_MAX_LISTED_VERDICTS).text);
        return NULL;
    }
    sp_fits *fits = SP_NEW(arena, sp_fits, 1);
    *fits = (sp_fits){layout,      candidates,   options, SP_NEW(arena, sp_fit, goals.count),
                      goals.count, goals.origin, SP_FAILS};
    sp_arena *work = sp_arena_child(arena), *scratch = sp_arena_child(work);
    sp_findings muted = {.arena = scratch, .muted = true};
    search s = {.judge = {.scratch = scratch, .findings = &muted, .options = options},
                .candidates = candidates,
                .estimates = sp_arena_child(work),
                .places = SP_NEW(work, int64_t, candidates->axis_count),
                .share = 1.0 / goals.count};
    s.judge.searched = SP_NEW(work, sp_searched, sp_min(candidates->count, SP_SEARCHES_KEPT));
    s.judge.binding = (sp_binding){.arena = sp_arena_child(work),
                                   .layout = layout,
                                   .defines = options->plan.defines,
                                   .candidates = candidates};
    s.judge.instances = SP_NEW(work, sp_binding, layout->instance_count);
    for (int i = 0; i < layout->instance_count; i++) {
        s.judge.instances[i] = s.judge.binding;
        s.judge.instances[i].arena = sp_arena_child(work);
        s.judge.instances[i].instance = &layout->instances[i];
    }
    if (!read_objective(arena, findings, layout, goals, &s.judge))
        return NULL;
    for (int i = 0; i < goals.count; i++) {
        const sp_kernel *compiled = goals.items[i].compiled;
        sp_fit *fit = s.judge.fit = &fits->fits[i];
        fit->goal = goals.items[i];
        fit->registers_known = compiled ? compiled->registers > 0 : layout->registers != NULL;
        s.done = i * s.share;
        if (!fit_target(arena, findings, &s))
            return NULL;
        fits->outcome = sp_join_goal(goals.origin, i, fits->outcome, sp_outcome_of_fit(fit));
    }
    sp_arena_free(work);
    return fits;
}

const char *sp_first_problem(const sp_trial *trial)
{
    /* What keeps the kernel from launching comes before what the layout itself rules out. */
    unsigned own = 1U << SP_PINNED_OVERLAP | 1U << SP_MIN_BLOCKS | 1U << SP_MAX_BYTES_EXCEEDED |
                   1U << SP_ASSERT;
    unsigned first = trial->faults & ~own ? trial->faults & ~own : trial->faults;
    return first ? sp_code_name((sp_code)__builtin_ctz(first)) : NULL;
}
