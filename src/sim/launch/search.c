/* The search has three steps. It gives all numbers one value, from a short list. Then it changes
 * one argument at a time. While accesses are still unrun, it also tries the values at which a
 * comparison that it saw would turn out the other way. Faults only break ties: dodging one would
 * hide it.
 *
 * A hang cuts its trial short, and so would lose to any that stops just before it. So values that
 * hang win in the end, unless for each access some trial that finished went as far. The trips
 * of an endless loop are not counted in that: a stride of 0 makes one in any kernel. */
#include "sim/launch/search.h"

#include "base/arith.h"

enum { SMALL_COUNT = 16, OTHER_MEMORIES = 16, MEMORY_STEP = 1 << 24 };

typedef struct {
    sp_sim_trials *trials;
    int field_count;
    const sp_sim_trial *best;
} search;

/* True if the trial, which may be NULL, is the best so far. */
static bool offer(search *s, const sp_sim_trial *t)
{
    if (!t || (s->best && !sp_is_better_trial(t, s->best)))
        return false;
    s->best = t;
    return true;
}

static bool try_for_one(search *s, int field, uint64_t value)
{
    return offer(s, sp_try_value(s->trials, s->best, field, value));
}

/* A byte is most often a bool. */
static bool is_count(const sp_argument_field *field)
{
    return sp_is_made_up_number(field) && field->bytes > 1;
}

static void try_for_all(search *s, const sp_argument_field *others, int64_t value)
{
    sp_argument_field *fields =
        sp_copy(s->trials->arena, others, (size_t)s->field_count, sizeof *fields);
    for (int i = 0; i < s->field_count; i++)
        if (is_count(&fields[i]))
            fields[i].value = (uint64_t)value;
    offer(s, sp_try_fields(s->trials, fields));
}

static bool wants_more(const search *s)
{
    return !s->best->all_ran || !s->best->score[SP_SCORE_FINISHES];
}

static void try_each_argument(search *s, const int64_t *values, int count)
{
    for (int i = 0; i < s->field_count; i++) {
        const sp_argument_field *field = &s->best->fields[i];
        if (!(field->fact & s->best->telling))
            continue;
        if (is_count(field)) {
            for (int v = 0; v < count; v++)
                try_for_one(s, i, (uint64_t)values[v]);
        } else if (wants_more(s)) {
            try_for_one(s, i, 0);
        }
    }
}

static void try_comparisons(search *s)
{
    for (int c = 0; c < s->best->comparison_count && wants_more(s); c++)
        for (int i = 0; i < s->field_count && c < s->best->comparison_count; i++) {
            const sp_comparison comparison = s->best->comparisons[c];
            const sp_argument_field *field = &s->best->fields[i];
            if (!sp_is_made_up_number(field) ||
                !(field->fact & comparison.arguments & s->best->telling))
                continue;
            for (int which = 0; which < SP_TURNING_VALUES; which++)
                if (try_for_one(s, i, sp_turning_value(field->value, comparison, which)))
                    break;
        }
}

/* Where the code does not show what becomes of 64 bits, we take them for a pointer. A run that does
 * not finish suggests that they are a count. */
static void try_pointers_as_numbers(search *s)
{
    for (int i = 0; i < s->field_count && !s->best->score[SP_SCORE_FINISHES]; i++) {
        const sp_argument_field *field = &s->best->fields[i];
        if (field->kind == SP_POINTER && field->fact & s->best->telling &&
            !(field->uses & (SP_CONVERTED | SP_POINTS)) && try_for_one(s, i, SMALL_COUNT))
            s->best->fields[i].kind = SP_WHOLE_NUMBER;
    }
}

/* A kernel may take its sizes from memory, as the difference of two offsets in a table, and have
 * nothing to do for half of them. Pointers that lead elsewhere find other made-up values. */
static void try_other_memory(search *s)
{
    sp_argument_field *fields =
        sp_copy(s->trials->arena, s->best->fields, (size_t)s->field_count, sizeof *fields);
    for (int tries = 0; tries < OTHER_MEMORIES && !s->best->score[SP_SCORE_PLACES]; tries++) {
        for (int i = 0; i < s->field_count; i++)
            if (!fields[i].is_given && fields[i].kind == SP_POINTER && fields[i].value)
                fields[i].value += MEMORY_STEP;
        offer(s, sp_try_fields(s->trials, fields));
    }
}

/* The first tile of a scan waits for no other, but the block is the first only if an offset is 0.
 * A zero that ends the run by skipping its work is no gain. */
static void try_zeros(search *s)
{
    for (int i = 0; i < s->field_count && s->best->stopped && !s->best->hangs; i++) {
        const sp_argument_field *field = &s->best->fields[i];
        const sp_sim_trial *t = is_count(field) && field->fact & s->best->telling
                                    ? sp_try_value(s->trials, s->best, i, 0)
                                    : NULL;
        if (t && t->score[SP_SCORE_PLACES] >= s->best->score[SP_SCORE_PLACES])
            offer(s, t);
    }
}

static bool a_finished_trial_went_as_far(const sp_sim_trials *trials, int access, int64_t begun)
{
    for (int i = 0; i < trials->count; i++)
        if (!trials->done[i]->stopped && trials->done[i]->accesses[access].begun >= begun)
            return true;
    return !begun;
}

/* NULL if there is none. */
static const sp_sim_trial *hang_that_went_further(const sp_sim_trials *trials)
{
    for (int i = 0; i < trials->count; i++) {
        const sp_sim_trial *t = trials->done[i];
        const uint32_t enough = t->only_looped ? 1 : SP_ENOUGH_TRIPS;
        for (int access = 0; t->hangs && access < trials->program->access_count; access++)
            if (!a_finished_trial_went_as_far(trials, access,
                                              sp_min(t->accesses[access].begun, enough)))
                return t;
    }
    return NULL;
}

/* One number may have made the loop endless, and another opened the way that only this trial took.
 */
static void try_ending_loop(search *s, const sp_sim_trial *looped)
{
    for (int i = 0; i < s->field_count; i++)
        if (looped->fields[i].fact & looped->telling)
            offer(s, sp_try_value(s->trials, looped, i, s->best->fields[i].value));
}

static bool any_field_matters(const sp_arguments *arguments)
{
    for (int i = 0; i < arguments->count; i++) {
        const sp_argument_field *field = &arguments->fields[i];
        const bool is_data =
            field->uses & (SP_CONVERTED | SP_POINTS | SP_AS_FLOAT) && !sp_is_made_up_number(field);
        if (field->fact && field->uses & (is_data ? SP_DECIDES : SP_USED))
            return true;
    }
    return false;
}

const sp_sim_trial *sp_search_arguments(sp_sim_trials *trials)
{
    if (!any_field_matters(&trials->arguments) || !trials->program->access_count)
        return NULL;
    search s = {trials, trials->arguments.count, NULL};
    const int64_t threads = trials->launch->threads;
    const int64_t common[] = {sp_max(threads, 64), 1024, 16, 8 * sp_max(threads, 512), 1};
    try_for_all(&s, trials->arguments.fields, common[0]);
    if (!s.best)
        return NULL;
    try_pointers_as_numbers(&s);
    if (!trials->program->window.array_count && s.best->score[SP_SCORE_FINISHES])
        return s.best;
    for (int i = 1; i < SP_COUNT(common) && s.best->telling; i++)
        try_for_all(&s, s.best->fields, common[i]);
    try_other_memory(&s);
    try_zeros(&s);
    const int64_t single[] = {1, 11, 64, sp_max(threads, 256), 4096};
    try_each_argument(&s, single, SP_COUNT(single));
    try_comparisons(&s);
    const sp_sim_trial *hang = s.best->hangs ? NULL : hang_that_went_further(trials);
    if (hang && hang->only_looped) {
        sp_allow_more_trials(trials);
        try_ending_loop(&s, hang);
        hang = hang_that_went_further(trials);
    }
    return hang ? hang : s.best;
}
