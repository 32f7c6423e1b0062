/* Nothing says that sizes rise with a param, so every candidate is looked at. But few need their
 * exact size. It is narrowed down in steps that cost more and more: the estimate, the load bound,
 * a greedy packing, and the search that `plan` makes. Each step leaves a range, and the next is
 * taken only if some size in that range could change the result. */
#include "fit/judge.h"

#include "base/arith.h"
#include "fit/margin.h"
#include "layout/expr_range.h"
#include "plan/place.h"
#include "plan/verdict.h"

#include <string.h>

enum {
    FAILED = 1U << SP_BAD_INPUT,
    /* Too few blocks. Under a carveout hint, more bytes can cure these. */
    BLOCK_FAULTS = 1U << SP_MIN_BLOCKS | 1U << SP_GRID_NOT_RESIDENT,
    /* What a near miss may have wrong with it. */
    BYTE_FAULTS = 1U << SP_TOO_LARGE | 1U << SP_MAX_BYTES_EXCEEDED | BLOCK_FAULTS,
    BLOCK_VARIABLES = 1U << SP_VAR_BLOCKS_PER_SM | 1U << SP_VAR_WARPS_PER_SM
};

/* The candidate in hand. */
typedef struct {
    sp_fit_judge *judge;
    int64_t number, score;
    sp_resolved *resolved;
    sp_values *values;
    unsigned faults; /* that the verdict cannot see */
    sp_range sizes[SP_SPACE_COUNT];
} subject;

/* How that candidate would do at some size. */
typedef struct {
    sp_trial trial;
    int64_t most_blocks, most_resident; /* at this size or any larger */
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

static bool misses_less(const sp_fit *fit, const sp_trial *trial)
{
    const sp_trial *miss = &fit->near_miss;
    if (!sp_beats(trial, &fit->best))
        return false;
    return miss->exists && trial->spare_bytes != miss->spare_bytes
               ? trial->spare_bytes > miss->spare_bytes
               : sp_beats(trial, miss);
}

void sp_consider_miss(sp_fit *fit, const sp_trial *trial)
{
    if (trial->only_bytes && trial->spare_bytes < 0 && misses_less(fit, trial))
        fit->near_miss = *trial;
}

static outcome outcome_at(const subject *s, int64_t bytes, int64_t columns)
{
    const sp_goal *goal = &s->judge->fit->goal;
    sp_budget budget = sp_budget_of(goal, s->resolved, bytes, columns);
    int64_t blocks = budget.now.sure_blocks;
    outcome result = {{.number = s->number,
                       .score = s->score,
                       .bytes = bytes,
                       .spare_bytes = budget.spare_bytes,
                       .tensor_columns = columns,
                       .blocks_per_sm = blocks,
                       .warps_per_sm = blocks * sp_ceil_div(s->resolved->threads, SP_WARP_LANES),
                       .resident_blocks = budget.now.resident_blocks,
                       .faults = budget.faults | s->faults,
                       .needs_opt_in = budget.now.needs_opt_in,
                       .exists = true},
                      blocks,
                      budget.now.resident_blocks};
    if (budget.launch.carveout >= 0) {
        budget.launch.carveout = -1;
        sp_residency unhinted = sp_residency_of(&goal->target, &budget.launch);
        result.most_blocks = unhinted.sure_blocks;
        result.most_resident = unhinted.resident_blocks;
    }
    return result;
}

static outcome at_least(const subject *s)
{
    return outcome_at(s, s->sizes[SP_SHARED].least, s->sizes[SP_TENSOR].least);
}

static outcome at_most(const subject *s)
{
    return outcome_at(s, s->sizes[SP_SHARED].most, s->sizes[SP_TENSOR].most);
}

/* Evaluates an objective that follows the sizes. If that fails, the score is the lowest. */
static bool score_trial(const subject *s, sp_trial *trial)
{
    const sp_fit_judge *judge = s->judge;
    int64_t *variables = s->values->variables;
    variables[SP_VAR_BYTES] = trial->bytes;
    variables[SP_VAR_BLOCKS_PER_SM] = trial->blocks_per_sm;
    variables[SP_VAR_WARPS_PER_SM] = trial->warps_per_sm;
    variables[SP_VAR_RESIDENT_BLOCKS] = trial->resident_blocks;
    variables[SP_VAR_TENSOR_COLUMNS] = trial->tensor_columns;
    if (!judge->sized_by ||
        sp_expr_eval(judge->findings, s->values, judge->objective, &trial->score))
        return true;
    trial->score = INT64_MIN;
    return false;
}

/* Raises the score to the most that the candidate could have with that many blocks. False if there
 * is no telling, or the objective might fail. */
static bool score_at_best(const subject *s, int64_t blocks, sp_range resident, sp_trial *trial)
{
    if (!s->judge->sized_by)
        return true;
    int64_t warps = blocks * sp_ceil_div(s->resolved->threads, SP_WARP_LANES);
    if (!(s->judge->sized_by & ~(unsigned)BLOCK_VARIABLES)) {
        s->values->variables[SP_VAR_BLOCKS_PER_SM] = blocks;
        s->values->variables[SP_VAR_WARPS_PER_SM] = warps;
        return sp_expr_eval(s->judge->findings, s->values, s->judge->objective, &trial->score);
    }
    sp_range variables[SP_VAR_COUNT], scores;
    variables[SP_VAR_BYTES] = s->sizes[SP_SHARED];
    variables[SP_VAR_BLOCKS_PER_SM] = (sp_range){blocks, blocks};
    variables[SP_VAR_WARPS_PER_SM] = (sp_range){warps, warps};
    variables[SP_VAR_RESIDENT_BLOCKS] = resident;
    variables[SP_VAR_TENSOR_COLUMNS] = s->sizes[SP_TENSOR];
    if (!sp_expr_range(s->values, variables, s->judge->objective, &scores))
        return false;
    trial->score = scores.most;
    return true;
}

/* Whether it could be the near miss, if it is too large and has at most that many spare bytes. */
static bool could_miss_less(const subject *s, int64_t spare_bytes)
{
    const sp_fit *fit = s->judge->fit;
    if (fit->near_miss.exists && spare_bytes < fit->near_miss.spare_bytes)
        return false;
    sp_trial trial; /* zeroing the rest would show in the time of a large search */
    trial.number = s->number;
    trial.score = s->score;
    trial.spare_bytes = spare_bytes;
    return !score_at_best(s, 0, (sp_range){0, 0}, &trial) || misses_less(fit, &trial);
}

/* Whether the result could depend on where in its range the size lies. `low` and `high` are for the
 * two ends; without `high` this is quicker, and more often true. */
static bool could_matter(const subject *s, const outcome *low, const outcome *high)
{
    sp_trial trial = low->trial;
    /* A cluster is also bad where the GPU has no room for one, and that depends on the size. */
    unsigned unsure = trial.faults & 1U << SP_TOO_LARGE ? 0 : 1U << SP_BAD_CLUSTER;
    if (trial.faults & ~(BYTE_FAULTS | unsure))
        return false;
    bool could_be_too_large =
        high ? high->trial.spare_bytes < 0
             : s->sizes[SP_SHARED].most - trial.bytes + SP_MAX_ALIGN > trial.spare_bytes;
    if (could_be_too_large && could_miss_less(s, trial.spare_bytes))
        return true;
    bool hinted = s->resolved->carveout >= 0, has_floor = high && !hinted;
    if (trial.faults & ~(hinted ? BLOCK_FAULTS | unsure : 0))
        return false;
    int64_t least = sp_max(s->resolved->min_blocks, has_floor ? high->trial.blocks_per_sm : 1);
    sp_range resident = {has_floor ? high->trial.resident_blocks : 0, low->most_resident};
    for (int64_t blocks = low->most_blocks; blocks >= sp_max(least, 1); blocks--) {
        if (!score_at_best(s, blocks, resident, &trial) ||
            sp_beats(&trial, &s->judge->at_blocks[blocks]))
            return true;
    }
    return false;
}

/* Whether the range of sizes must be narrowed further. If not, notes the faults of its lower end.
 */
static bool needs_narrowing(const subject *s)
{
    if (s->judge->fit->all)
        return true;
    outcome low = at_least(s);
    if (could_matter(s, &low, NULL)) {
        outcome high = at_most(s);
        if (could_matter(s, &low, &high))
            return true;
    }
    s->judge->fit->faults |= low.trial.faults;
    return false;
}

static bool is_proved(const subject *s)
{
    return s->sizes[SP_SHARED].least == s->sizes[SP_SHARED].most &&
           s->sizes[SP_TENSOR].least == s->sizes[SP_TENSOR].most;
}

/* Adds the faults of the layout's instances to a trial, for as long as they could matter. Gives
 * whether more effort might clear them all. */
static bool add_instances(const subject *s, sp_trial *trial)
{
    sp_fit_judge *judge = s->judge;
    const sp_fit *fit = judge->fit;
    int64_t worth_bytes =
        fit->near_miss.exists && !fit->all ? -fit->near_miss.spare_bytes : INT64_MAX;
    bool has_hope = true;
    for (int i = 0; i < s->resolved->layout->instance_count; i++) {
        if (!fit->all && !has_hope && !(trial->only_bytes && misses_less(fit, trial)))
            break;
        sp_arena *scratch = sp_arena_child(judge->scratch);
        sp_margin margin =
            sp_margin_of_instance(scratch, judge->findings, &judge->instances[i], &fit->goal,
                                  judge->options, s->number, worth_bytes);
        sp_arena_free(scratch);
        trial->faults |= margin.faults;
        trial->spare_bytes = sp_min(trial->spare_bytes, margin.spare_bytes);
        trial->only_bytes &= margin.only_bytes;
        has_hope &= !margin.faults || margin.undecided;
    }
    return has_hope;
}

static void record(const subject *s)
{
    sp_fit_judge *judge = s->judge;
    sp_fit *fit = judge->fit;
    sp_trial trial = at_most(s).trial, hope = is_proved(s) ? trial : at_least(s).trial;
    bool scored = score_trial(s, &trial);
    trial.only_bytes = !trial.faults || sp_margin_at(&fit->goal, s->resolved, trial.bytes,
                                                     trial.tensor_columns, s->faults)
                                            .only_bytes;
    bool has_hope = add_instances(s, &trial) && !hope.faults;
    if (has_hope && (trial.faults || !is_proved(s)) && score_trial(s, &hope))
        keep_better(&fit->undecided, &hope);
    fit->faults |= trial.faults;
    if (trial.faults & FAILED) {
        fit->skipped++;
    } else if (trial.faults) {
        sp_consider_miss(fit, &trial);
    } else if (scored) {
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
    sp_add_requirements(s->resolved, judge->options);
    return !judge->objective || judge->sized_by ||
           sp_expr_eval(judge->findings, s->values, judge->objective, &s->score);
}

/* False if the estimate shows that the candidate cannot change the result. */
static bool is_worth_resolving(sp_fit_judge *judge, int64_t candidate, const sp_estimate *estimate)
{
    subject s = {.judge = judge,
                 .number = candidate,
                 .resolved = estimate->launch,
                 .values = estimate->values,
                 .faults = estimate->asserts_hold ? 0 : 1U << SP_ASSERT,
                 .sizes = {estimate->sizes[SP_SHARED], estimate->sizes[SP_TENSOR]}};
    if (!prepare(&s))
        return true;
    /* Most are far too large, which takes no verdict to see. */
    int64_t spare_bytes = judge->shared_limit - s.sizes[SP_SHARED].least;
    if (spare_bytes >= 0 || could_miss_less(&s, spare_bytes))
        return needs_narrowing(&s);
    judge->fit->faults |= 1U << SP_TOO_LARGE;
    return false;
}

/* A search may take a second, and the same one is often wanted again for the next target. */
static void search_sizes(subject *s, const sp_resolved *const *spaces)
{
    sp_fit_judge *judge = s->judge;
    sp_searched *known = &judge->searched[s->number % SP_SEARCHES_KEPT];
    const sp_target_desc *entry = judge->binding.entry;
    int arch = s->resolved->layout->uses_arch ? judge->fit->goal.target.arch : 0;
    entry = entry && entry->param_count ? entry : NULL;
    if (!known->exists || known->number != s->number || known->entry != entry ||
        known->arch != arch) {
        judge->searches++;
        for (int i = 0; i < SP_SPACE_COUNT; i++) {
            known->sizes[i] = s->sizes[i];
            if (!spaces[i] || s->sizes[i].least == s->sizes[i].most)
                continue;
            sp_packing packing =
                sp_pack_space(judge->scratch, spaces[i], &judge->options->plan, true);
            known->sizes[i] = (sp_range){packing.lower_bound, packing.bytes};
        }
        known->exists = true;
        known->number = s->number;
        known->entry = entry;
        known->arch = arch;
    }
    memcpy(s->sizes, known->sizes, sizeof s->sizes);
}

static void pack_candidate(subject *s)
{
    sp_fit_judge *judge = s->judge;
    const sp_resolved *spaces[SP_SPACE_COUNT] = {s->resolved, s->resolved->tensor};
    sp_pack_problem problems[SP_SPACE_COUNT];
    for (int i = 0; i < SP_SPACE_COUNT && spaces[i]; i++) {
        problems[i] = sp_problem_of(judge->scratch, spaces[i], judge->options->plan.no_overlap);
        s->sizes[i] = (sp_range){sp_pack_quick_bound(judge->scratch, &problems[i]),
                                 sp_most_bytes(&problems[i])};
    }
    if (!needs_narrowing(s))
        return;
    for (int i = 0; i < SP_SPACE_COUNT && spaces[i]; i++) {
        sp_packing greedy =
            sp_pack(judge->scratch, &problems[i], &(sp_pack_options){.capacity = -1});
        s->sizes[i] = (sp_range){greedy.lower_bound, greedy.bytes};
        if (sp_overlaps_wrongly(judge->scratch, spaces[i], greedy.offsets,
                                judge->options->plan.no_overlap))
            s->faults |= 1U << SP_PINNED_OVERLAP;
    }
    if (!is_proved(s)) {
        if (!needs_narrowing(s))
            return;
        search_sizes(s, spaces);
    }
    record(s);
}

void sp_skip_candidate(sp_fit *fit, int64_t candidate)
{
    fit->skipped++;
    if (fit->all)
        fit->all[candidate] =
            (sp_trial){.number = candidate, .bytes = -1, .faults = FAILED, .exists = true};
}

void sp_judge_candidate(sp_fit_judge *judge, int64_t candidate, const sp_estimate *estimate)
{
    sp_fit *fit = judge->fit;
    if (estimate && !fit->all && !is_worth_resolving(judge, candidate, estimate))
        return;
    subject s = {.judge = judge, .number = candidate};
    sp_arena_reset(judge->scratch);
    if (sp_bind_candidate(&judge->binding, judge->findings, candidate))
        s.resolved =
            sp_resolve(judge->scratch, judge->findings,
                       estimate ? estimate->layout : judge->binding.bound, fit->goal.target.arch);
    s.values = s.resolved ? &s.resolved->values : NULL;
    if (s.resolved && prepare(&s))
        pack_candidate(&s);
    else
        sp_skip_candidate(fit, candidate);
}

void sp_find_conditions(sp_fit_judge *judge)
{
    sp_fit *fit = judge->fit;
    const sp_trial *best = &fit->best;
    sp_arena_reset(judge->scratch);
    if (!best->exists || !sp_bind_candidate(&judge->binding, judge->findings, best->number))
        return;
    const sp_resolved *resolved =
        sp_resolve(judge->scratch, judge->findings, judge->binding.bound, fit->goal.target.arch);
    if (resolved)
        fit->conditions =
            sp_conditions_to_keep(&fit->goal, resolved, best->bytes, best->tensor_columns);
}
