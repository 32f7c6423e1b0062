/* Every candidate is resolved, since nothing says that sizes rise with a param. Packing is what
 * costs, so it goes in steps: a bound, then greedy, then the search. Each narrows the range in
 * which the candidate's bytes lie, and the next is taken only if some size in that range could
 * change the answer. */
#include "plan/fit.h"

#include "base/arith.h"
#include "plan/audit.h"
#include "plan/placement.h"
#include "plan/verdict.h"

enum { PROGRESS_EVERY = 1024 };

/* What a candidate can lose by fewer bytes; the other faults stay whatever its size. */
enum { SIZE_FAULTS = 1U << SP_TOO_LARGE | 1U << SP_MIN_BLOCKS | 1U << SP_MAX_BYTES_EXCEEDED };

typedef struct {
    sp_arena *scratch;
    sp_findings *findings; /* of the candidates; muted but to explain a failure */
    const sp_fit_options *options;
    const sp_space *space;
    const sp_expr *objective; /* may be NULL */
    bool score_needs_bytes;
    double done, share; /* of the whole search, before and in this target */
    sp_layout *layout;
    sp_expr **values; /* in `layout`, for each axis */
    sp_fit *fit;
    sp_candidate *at_blocks; /* the best with each number of blocks */
    int64_t unscored;        /* the last that failed by its objective alone, or -1 */
    /* The candidate in hand. */
    sp_resolved *resolved;
    int64_t number, score;
} search;

typedef struct {
    sp_candidate candidate;
    unsigned faults;
    bool scored;
} outcome;

static bool beats(const sp_candidate *a, const sp_candidate *b)
{
    return !b->exists || (a->score != b->score ? a->score > b->score : a->number < b->number);
}

static void keep_better(sp_candidate *kept, const sp_candidate *other)
{
    if (beats(other, kept))
        *kept = *other;
}

static bool is_nearer_miss(const sp_fit *fit, const sp_candidate *c)
{
    const sp_candidate *miss = &fit->near_miss;
    return !miss->exists ||
           (c->spare_bytes != miss->spare_bytes ? c->spare_bytes > miss->spare_bytes
                                                : beats(c, miss));
}

static outcome outcome_at(const search *s, int64_t bytes)
{
    sp_budget budget = sp_budget_of(&s->fit->goal, s->resolved, bytes, 0);
    int64_t blocks = budget.now.calculator_blocks;
    int64_t *variables = s->resolved->values.variables;
    outcome result = {{true, s->number, s->score, bytes, budget.spare_bytes, blocks,
                       blocks * variables[SP_VAR_WARPS], budget.now.needs_opt_in},
                      budget.faults,
                      true};
    if (s->score_needs_bytes) {
        variables[SP_VAR_BYTES] = bytes;
        variables[SP_VAR_BLOCKS_PER_SM] = blocks;
        variables[SP_VAR_WARPS_PER_SM] = result.candidate.warps_per_sm;
        result.scored =
            sp_expr_eval(s->findings, &s->resolved->values, s->objective, &result.candidate.score);
        if (!result.scored)
            result.candidate.score = INT64_MIN;
    }
    return result;
}

/* Whether the answer could depend on where the bytes lie between those of two outcomes. */
static bool could_matter(const search *s, const outcome *low, const outcome *high)
{
    const sp_candidate *c = &low->candidate;
    bool could_lead = s->score_needs_bytes || beats(c, &s->fit->best);
    if (high->faults & 1U << SP_TOO_LARGE && could_lead && is_nearer_miss(s->fit, c))
        return true;
    if (low->faults & ~(1U << SP_MIN_BLOCKS))
        return false;
    /* Only under a carveout hint can more bytes give more blocks. */
    bool hinted = s->resolved->carveout >= 0;
    int64_t most = hinted ? s->fit->goal.target.max_blocks_per_sm : c->blocks_per_sm;
    int64_t least = sp_max(s->resolved->min_blocks, hinted ? 1 : high->candidate.blocks_per_sm);
    for (int64_t blocks = sp_max(least, 1); blocks <= most; blocks++) {
        if (s->score_needs_bytes || beats(c, &s->at_blocks[blocks]))
            return true;
    }
    return false;
}

static void record(search *s, const outcome *result)
{
    sp_fit *fit = s->fit;
    const sp_candidate *c = &result->candidate;
    fit->faults |= result->faults;
    if (!result->faults && !result->scored) {
        fit->skipped++;
        s->unscored = c->number;
    } else if (!result->faults) {
        keep_better(&fit->best, c);
        keep_better(&s->at_blocks[c->blocks_per_sm], c);
    } else if (result->faults & 1U << SP_TOO_LARGE && c->spare_bytes < 0 && beats(c, &fit->best) &&
               is_nearer_miss(fit, c)) {
        fit->near_miss = *c;
    }
}

static void show_progress(const search *s)
{
    if (s->options->progress)
        s->options->progress(s->options->progress_data,
                             s->done + s->share * (double)s->number / (double)s->space->count);
}

static bool pins_collide(const search *s, const sp_packing *packing)
{
    int count = 0;
    if (sp_has_pins(s->resolved))
        sp_find_collisions(s->scratch, s->resolved, packing->offsets, s->options->plan.no_overlap,
                           &count);
    return count > 0;
}

static void pack_candidate(search *s)
{
    sp_pack_problem problem = sp_problem_of(s->scratch, s->resolved, s->options->plan.no_overlap);
    outcome low = outcome_at(s, sp_pack_quick_bound(s->scratch, &problem));
    s->fit->faults |= low.faults;
    outcome high = {.faults = SIZE_FAULTS};
    if (low.faults & ~(unsigned)SIZE_FAULTS || !could_matter(s, &low, &high))
        return;
    sp_pack_options options = {.capacity = -1};
    sp_packing packing = sp_pack(s->scratch, &problem, &options);
    if (pins_collide(s, &packing)) {
        s->fit->faults |= 1U << SP_PINNED_OVERLAP;
        return;
    }
    high = outcome_at(s, packing.bytes);
    if (packing.lower_bound < packing.bytes) {
        low = outcome_at(s, packing.lower_bound);
        if (!could_matter(s, &low, &high))
            return;
        show_progress(s);
        options.effort = s->options->plan.effort;
        packing = sp_pack(s->scratch, &problem, &options);
        low = outcome_at(s, packing.lower_bound);
        high = outcome_at(s, packing.bytes);
        if (packing.lower_bound < packing.bytes && !low.faults && low.scored)
            keep_better(&s->fit->undecided, &low.candidate);
    }
    record(s, &high);
}

static void try_candidate(search *s, int64_t number)
{
    const sp_fit_options *options = s->options;
    sp_arena_reset(s->scratch);
    s->number = number;
    for (int i = 0; i < s->space->axis_count; i++)
        s->values[i]->value = sp_axis_value(&s->space->axes[i], number);
    sp_resolved *resolved =
        sp_resolve(s->scratch, s->findings, s->layout, s->fit->goal.target.arch);
    if (!resolved || (s->objective && !s->score_needs_bytes &&
                      !sp_expr_eval(s->findings, &resolved->values, s->objective, &s->score))) {
        s->fit->skipped++;
        return;
    }
    resolved->min_blocks = sp_max(resolved->min_blocks, options->min_blocks);
    if (resolved->max_bytes < 0 ||
        (options->max_bytes >= 0 && options->max_bytes < resolved->max_bytes))
        resolved->max_bytes = options->max_bytes;
    s->resolved = resolved;
    pack_candidate(s);
}

static void try_all(search *s)
{
    s->fit->skipped = 0;
    s->unscored = -1;
    for (int64_t number = 0; number < s->space->count; number++) {
        try_candidate(s, number);
        if (number % PROGRESS_EVERY == 0)
            show_progress(s);
    }
}

/* A varied param is defined like any other, last so that it wins, and then given its values in
 * place. */
static bool bind(sp_arena *arena, sp_findings *findings, search *s, const sp_layout *layout)
{
    sp_strings defines = {0};
    for (int i = 0; i < s->options->plan.defines.count; i++)
        *SP_PUSH(arena, defines.items, defines.count) = s->options->plan.defines.items[i];
    for (int i = 0; i < s->space->axis_count; i++)
        *SP_PUSH(arena, defines.items, defines.count) =
            sp_format(arena, "%s=0", layout->params[s->space->axes[i].param].name);
    s->layout = sp_layout_bind(arena, findings, layout, s->fit->goal.entry, defines);
    s->values = SP_NEW(arena, sp_expr *, s->space->axis_count);
    for (int i = 0; s->layout && i < s->space->axis_count; i++) {
        sp_param *param = &s->layout->params[s->space->axes[i].param];
        param->value = s->values[i] = sp_expr_number(arena, 0, param->loc);
    }
    return s->layout != NULL;
}

static bool fit_one(sp_arena *arena, sp_findings *findings, search *s, const sp_layout *layout)
{
    sp_fit *fit = s->fit;
    if (!bind(arena, findings, s, layout))
        return false;
    s->at_blocks = SP_NEW(arena, sp_candidate, fit->goal.target.max_blocks_per_sm + 1);
    try_all(s);
    if (fit->skipped == s->space->count) {
        s->findings = findings;
        try_candidate(s, s->space->count - 1);
        sp_report(findings, SP_NOTE, SP_NOWHERE,
                  "every candidate has an error; that one is with the smallest values");
        return false;
    }
    if (!fit->best.exists && s->unscored >= 0) {
        s->findings = findings;
        try_candidate(s, s->unscored);
        sp_report(findings, SP_NOTE, SP_NOWHERE, "--maximize fails for every candidate that fits");
        return false;
    }
    /* The nearest miss was chosen against the best so far, and a later one may have passed it. */
    if (fit->near_miss.exists && !beats(&fit->near_miss, &fit->best)) {
        fit->near_miss.exists = false;
        try_all(s);
    }
    fit->undecided.exists &= beats(&fit->undecided, &fit->best);
    for (int64_t blocks = 1; blocks <= fit->goal.target.max_blocks_per_sm; blocks++) {
        if (s->at_blocks[blocks].exists)
            *SP_PUSH(arena, fit->frontier, fit->frontier_count) = s->at_blocks[blocks];
    }
    return true;
}

static bool read_objective(sp_arena *arena, sp_findings *findings, const sp_layout *layout,
                           search *s)
{
    const char *text = s->options->maximize;
    if (!text)
        return true;
    sp_loc loc = sp_flag_loc(arena, "--maximize", text);
    s->objective = sp_expr_parse(arena, findings, &layout->scope, SP_IN_OBJECTIVE, text, loc);
    unsigned used = sp_expr_variables(s->objective);
    s->score_needs_bytes = used >> SP_VAR_BYTES;
    if (!layout->block.count && used & (1U << SP_VAR_THREADS | 1U << SP_VAR_WARPS))
        return sp_error(findings, loc,
                        "'threads' and 'warps' need the block size: add \"block\" to the file");
    return s->objective != NULL;
}

sp_fits *sp_fit_all(sp_arena *arena, sp_findings *findings, const sp_layout *layout, sp_goals goals,
                    const sp_fit_options *options)
{
    sp_fits *fits = SP_NEW(arena, sp_fits, 1);
    *fits = (sp_fits){.layout = layout,
                      .options = options,
                      .fits = SP_NEW(arena, sp_fit, goals.count),
                      .count = goals.count,
                      .origin = goals.origin};
    sp_arena *scratch = sp_arena_child(arena);
    sp_findings muted = {.arena = scratch, .muted = true};
    search s = {scratch, &muted, options, &fits->space, .share = 1.0 / goals.count};
    bool has_space = sp_space_of(arena, findings, layout, options->vary, &fits->space);
    if (!read_objective(arena, findings, layout, &s) || !has_space)
        return NULL;
    int found = 0;
    for (int i = 0; i < goals.count; i++) {
        s.done = i * s.share;
        s.fit = &fits->fits[i];
        s.fit->goal = goals.items[i];
        if (!fit_one(arena, findings, &s, layout))
            return NULL;
        found += s.fit->best.exists;
    }
    sp_arena_free(scratch);
    fits->ok = sp_goals_met(goals, found);
    return fits;
}
