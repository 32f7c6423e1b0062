/* Nothing says that sizes rise with a param, so every candidate is looked at. But few need their
 * exact size. It is narrowed down in steps that cost more and more: the estimate, the load bound,
 * a greedy packing, and the search that `plan` makes. Each step leaves a range, and the next is
 * taken only if some size in that range could change the result. */
#include "plan/fit_judge.h"

#include "base/arith.h"
#include "plan/audit.h"
#include "plan/verdict.h"

enum {
    FAILED = 1U << SP_BAD_INPUT,
    /* Too few blocks. Under a carveout hint, more bytes can cure these. */
    BLOCK_FAULTS = 1U << SP_MIN_BLOCKS | 1U << SP_GRID_NOT_RESIDENT,
    /* What a near miss may have wrong with it. */
    BYTE_FAULTS = 1U << SP_TOO_LARGE | 1U << SP_MAX_BYTES_EXCEEDED | BLOCK_FAULTS
};

/* The candidate in hand. */
typedef struct {
    sp_fit_judge *judge;
    int64_t number, score;
    sp_resolved *resolved;
    sp_values *values;
    unsigned faults; /* that the verdict cannot see */
} subject;

/* The trial that it would be at some size. */
typedef struct {
    sp_trial trial;
    bool scored;
    int64_t most_blocks; /* at this size or any larger */
} outcome;

bool sp_beats(const sp_trial *a, const sp_trial *b)
{
    return !b->exists || (a->score != b->score ? a->score > b->score : a->number < b->number);
}

static void keep_better(sp_trial *kept, const sp_trial *other)
{
    if (sp_beats(other, kept))
        *kept = *other;
}

/* Whether a candidate with that many spare bytes would be the near miss. */
static bool misses_less(const sp_fit *fit, const sp_trial *trial, bool score_known)
{
    const sp_trial *miss = &fit->near_miss;
    if (score_known && !sp_beats(trial, &fit->best))
        return false;
    if (miss->exists && trial->spare_bytes != miss->spare_bytes)
        return trial->spare_bytes > miss->spare_bytes;
    return !score_known || sp_beats(trial, miss);
}

void sp_consider_miss(sp_fit *fit, const sp_trial *trial)
{
    if (trial->faults & 1U << SP_TOO_LARGE && !(trial->faults & ~(unsigned)BYTE_FAULTS) &&
        trial->spare_bytes < 0 && misses_less(fit, trial, true))
        fit->near_miss = *trial;
}

static void set_variables(int64_t *variables, const sp_trial *trial)
{
    variables[SP_VAR_BYTES] = trial->bytes;
    variables[SP_VAR_BLOCKS_PER_SM] = trial->blocks_per_sm;
    variables[SP_VAR_WARPS_PER_SM] = trial->warps_per_sm;
    variables[SP_VAR_RESIDENT_BLOCKS] = trial->resident_blocks;
    variables[SP_VAR_TENSOR_COLUMNS] = trial->tensor_columns;
}

static outcome outcome_at(const subject *s, const int64_t sizes[SP_SPACE_COUNT])
{
    const sp_fit_judge *judge = s->judge;
    const sp_goal *goal = &judge->fit->goal;
    sp_budget budget = sp_budget_of(goal, s->resolved, sizes[SP_SHARED], sizes[SP_TENSOR]);
    int64_t blocks = budget.now.sure_blocks;
    outcome result = {{.number = s->number,
                       .score = s->score,
                       .bytes = sizes[SP_SHARED],
                       .spare_bytes = budget.spare_bytes,
                       .tensor_columns = sizes[SP_TENSOR],
                       .blocks_per_sm = blocks,
                       .warps_per_sm = blocks * sp_ceil_div(s->resolved->threads, SP_LANES),
                       .resident_blocks = budget.now.resident_blocks,
                       .faults = budget.faults | s->faults,
                       .needs_opt_in = budget.now.needs_opt_in,
                       .exists = true},
                      .scored = true,
                      .most_blocks = blocks};
    if (budget.launch.carveout >= 0) {
        budget.launch.carveout = -1;
        result.most_blocks = sp_residency_of(&goal->target, &budget.launch).sure_blocks;
    }
    if (judge->scored_by) {
        set_variables(s->values->variables, &result.trial);
        result.scored =
            sp_expr_eval(judge->findings, s->values, judge->objective, &result.trial.score);
        if (!result.scored)
            result.trial.score = INT64_MIN;
    }
    return result;
}

/* Whether the score is the same at every size from one outcome to another (NULL for any above). */
static bool score_is_known(const subject *s, const outcome *low, const outcome *high)
{
    unsigned used = s->judge->scored_by;
    if (!used)
        return true;
    if (!high || !low->scored || s->resolved->carveout >= 0)
        return false;
    int64_t at_low[SP_VAR_COUNT] = {0}, at_high[SP_VAR_COUNT] = {0};
    set_variables(at_low, &low->trial);
    set_variables(at_high, &high->trial);
    for (int v = SP_VAR_BYTES; v < SP_VAR_COUNT; v++) {
        if (used & 1U << v && at_low[v] != at_high[v])
            return false;
    }
    return true;
}

/* Whether the result could depend on the size, if that lies between those of two outcomes. A NULL
 * `high` is no upper bound. */
static bool could_matter(const subject *s, const outcome *low, const outcome *high)
{
    const sp_fit_judge *judge = s->judge;
    const sp_trial *trial = &low->trial;
    if (trial->faults & ~(unsigned)BYTE_FAULTS)
        return false;
    bool known = score_is_known(s, low, high), hinted = s->resolved->carveout >= 0;
    if ((!high || high->trial.faults & 1U << SP_TOO_LARGE) && misses_less(judge->fit, trial, known))
        return true;
    if (trial->faults & ~(hinted ? (unsigned)BLOCK_FAULTS : 0))
        return false;
    int64_t least =
        sp_max(s->resolved->min_blocks, high && !hinted ? high->trial.blocks_per_sm : 1);
    for (int64_t blocks = sp_max(least, 1); blocks <= low->most_blocks; blocks++) {
        if (!known || sp_beats(trial, &judge->at_blocks[blocks]))
            return true;
    }
    return false;
}

/* The same, and notes why the candidate does not fit, where the lower end shows that. */
static bool goes_on(const subject *s, const outcome *low, const outcome *high)
{
    if (could_matter(s, low, high))
        return true;
    s->judge->fit->faults |= low->trial.faults;
    return false;
}

static void record(sp_fit_judge *judge, const outcome *result)
{
    sp_fit *fit = judge->fit;
    sp_trial trial = result->trial;
    fit->faults |= trial.faults;
    if (trial.faults) {
        sp_consider_miss(fit, &trial);
    } else if (result->scored) {
        keep_better(&fit->best, &trial);
        keep_better(&judge->at_blocks[trial.blocks_per_sm], &trial);
    } else {
        trial.faults = FAILED;
        fit->skipped++;
        judge->unscored = trial.number;
    }
    if (fit->all)
        fit->all[trial.number] = trial;
}

/* Adds the flags' requirements to the file's, and evaluates an objective that needs no sizes. False
 * if that fails. */
static bool prepare(subject *s)
{
    const sp_fit_judge *judge = s->judge;
    const sp_fit_options *options = judge->options;
    sp_resolved *resolved = s->resolved;
    resolved->min_blocks = sp_max(resolved->min_blocks, options->min_blocks);
    if (resolved->max_bytes < 0 ||
        (options->max_bytes >= 0 && options->max_bytes < resolved->max_bytes))
        resolved->max_bytes = options->max_bytes;
    return !judge->objective || judge->scored_by ||
           sp_expr_eval(judge->findings, s->values, judge->objective, &s->score);
}

bool sp_worth_judging(sp_fit_judge *judge, int64_t candidate, const sp_estimate *estimate)
{
    subject s = {judge,
                 candidate,
                 0,
                 estimate->launch,
                 estimate->values,
                 estimate->asserts_hold ? 0 : 1U << SP_ASSERT};
    if (!prepare(&s))
        return true;
    /* Most are far too large, which takes no verdict to see. */
    sp_trial at_best = {.number = candidate,
                        .score = s.score,
                        .spare_bytes = judge->shared_limit - estimate->least[SP_SHARED]};
    if (at_best.spare_bytes < 0 && !misses_less(judge->fit, &at_best, !judge->scored_by)) {
        judge->fit->faults |= 1U << SP_TOO_LARGE;
        return false;
    }
    outcome low = outcome_at(&s, estimate->least);
    if (!goes_on(&s, &low, NULL))
        return false;
    outcome high = outcome_at(&s, estimate->most);
    return goes_on(&s, &low, &high);
}

static bool pins_collide(const sp_fit_judge *judge, const sp_resolved *space,
                         const int64_t *offsets)
{
    int count = 0;
    if (sp_has_pins(space))
        sp_find_collisions(judge->scratch, space, offsets, judge->options->plan.no_overlap, &count);
    return count > 0;
}

static void pack_candidate(subject *s)
{
    sp_fit_judge *judge = s->judge;
    const sp_plan_options *options = &judge->options->plan;
    const sp_resolved *spaces[SP_SPACE_COUNT] = {s->resolved, s->resolved->tensor};
    sp_pack_problem problems[SP_SPACE_COUNT];
    int64_t least[SP_SPACE_COUNT] = {0}, most[SP_SPACE_COUNT] = {0};
    bool prunes = !judge->fit->all;
    for (int i = 0; i < SP_SPACE_COUNT && spaces[i]; i++) {
        problems[i] = sp_problem_of(judge->scratch, spaces[i], options->no_overlap);
        least[i] = prunes ? sp_pack_quick_bound(judge->scratch, &problems[i]) : 0;
    }
    outcome low = outcome_at(s, least);
    if (prunes && !goes_on(s, &low, NULL))
        return;

    bool proved = true;
    for (int i = 0; i < SP_SPACE_COUNT && spaces[i]; i++) {
        sp_packing greedy =
            sp_pack(judge->scratch, &problems[i], &(sp_pack_options){.capacity = -1});
        least[i] = greedy.lower_bound;
        most[i] = greedy.bytes;
        proved &= least[i] == most[i];
        if (pins_collide(judge, spaces[i], greedy.offsets))
            s->faults |= 1U << SP_PINNED_OVERLAP;
    }
    outcome high = outcome_at(s, most);
    if (proved) {
        record(judge, &high);
        return;
    }
    low = outcome_at(s, least);
    if (prunes && !goes_on(s, &low, &high))
        return;

    judge->searches++;
    for (int i = 0; i < SP_SPACE_COUNT && spaces[i]; i++) {
        if (least[i] == most[i])
            continue;
        sp_packing packing = sp_pack_space(judge->scratch, spaces[i], options, true);
        least[i] = packing.lower_bound;
        most[i] = packing.bytes;
    }
    low = outcome_at(s, least);
    high = outcome_at(s, most);
    if (!low.trial.faults && low.scored)
        keep_better(&judge->fit->undecided, &low.trial);
    record(judge, &high);
}

void sp_judge_candidate(sp_fit_judge *judge, int64_t candidate)
{
    sp_fit *fit = judge->fit;
    subject s = {.judge = judge, .number = candidate};
    sp_arena_reset(judge->scratch);
    if (sp_bind_candidate(&judge->binding, judge->findings, candidate))
        s.resolved = sp_resolve(judge->scratch, judge->findings, judge->binding.bound,
                                fit->goal.target.arch);
    s.values = s.resolved ? &s.resolved->values : NULL;
    if (s.resolved && prepare(&s)) {
        pack_candidate(&s);
        return;
    }
    fit->skipped++;
    if (fit->all)
        fit->all[candidate] =
            (sp_trial){.number = candidate, .bytes = -1, .faults = FAILED, .exists = true};
}
