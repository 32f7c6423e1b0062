/* A search spreads from the first instruction, and stops wherever a record would have been made.
 * Each instruction that it reaches holds what lies on the paths so far, and is visited again
 * whenever that changes. */
#include "recorder/paths.h"

#include "base/arith.h"
#include "base/keys.h"

enum { STEP = SP_INSTRUCTION_BYTES, MOST_VISITS = 200000, MOST_VISITS_OF_A_SPIN = 200 };

struct sp_code_walker {
    sp_arena *arena, *scratch;
    const sp_launch_code *code;
    unsigned holds, callees_hold; /* sp_passing */
    sp_keys pairs;
    sp_paths *known; /* in step with the pairs */
    int known_count;
};

typedef struct {
    int64_t offset;
    int64_t return_to; /* in a routine that the search has called; else 0 */
    sp_paths paths;
    bool is_waiting;
} stop;

typedef struct {
    sp_arena *arena;
    const sp_launch_code *code;
    const sp_code_range *range;
    sp_keys keys;
    stop *stops; /* in step with the keys */
    int stop_count;
    int *queue;
    int queue_count, visits;
    bool is_lost;
} search;

static unsigned passing_of(const sp_launch_code *code, sp_code_place place,
                           sp_instruction instruction)
{
    switch (instruction.operation) {
    case SP_OP_FENCE:
        return SP_PASSES_FENCE | (instruction.is_for_block ? 0 : SP_PASSES_WIDE_FENCE) |
               (sp_is_implied_fence(code, place) ? 0 : SP_PASSES_OWN_FENCE);
    case SP_OP_PROXY_FENCE:
        return instruction.value ? SP_PASSES_PROXY_FENCE : 0;
    case SP_OP_VOTE:
        return sp_is_compilers_own(place) ? 0 : SP_PASSES_MEETING;
    case SP_OP_MEETING:
        return SP_PASSES_MEETING;
    case SP_OP_BULK_COMMIT:
        return SP_PASSES_COMMIT;
    default:
        return 0;
    }
}

sp_code_walker *sp_code_walker_new(sp_arena *arena, const sp_launch_code *code)
{
    sp_code_walker *walker = SP_NEW(arena, sp_code_walker, 1);
    *walker = (sp_code_walker){arena, sp_arena_child(arena), code, .pairs = {.arena = arena}};
    for (const sp_code_range *range = code->ranges; range < code->ranges + code->range_count;
         range++) {
        for (sp_code_place place = {range, 0};
             range->function && (uint64_t)place.offset < range->size; place.offset += STEP) {
            unsigned passing = passing_of(code, place, sp_instruction_at(code, place));
            walker->holds |= passing;
            walker->callees_hold |= range->name ? passing : 0;
        }
    }
    return walker;
}

unsigned sp_code_holds(const sp_code_walker *walker)
{
    return walker->holds;
}

/* Gives whether that changed *into. */
static bool merge(sp_paths *into, sp_paths more)
{
    sp_paths old = *into;
    if (!old.exists) {
        *into = more;
        return true;
    }
    into->all &= more.all;
    into->some |= more.some;
    into->fewest_commits = (int)sp_min(old.fewest_commits, more.fewest_commits);
    into->most_commits = (int)sp_max(old.most_commits, more.most_commits);
    into->meeting = sp_max(old.meeting, more.meeting);
    return into->all != old.all || into->some != old.some || into->meeting != old.meeting ||
           into->fewest_commits != old.fewest_commits || into->most_commits != old.most_commits;
}

static void reach(search *s, int64_t offset, int64_t return_to, sp_paths paths)
{
    if (offset < 0 || (uint64_t)offset + STEP > s->range->size)
        return;
    int index = sp_keys_add(&s->keys, (uint64_t)return_to << 32 | (uint64_t)offset);
    if (index == s->stop_count)
        *SP_PUSH(s->arena, s->stops, s->stop_count) =
            (stop){.offset = offset, .return_to = return_to};
    if (merge(&s->stops[index].paths, paths) && !s->stops[index].is_waiting) {
        s->stops[index].is_waiting = true;
        *SP_PUSH(s->arena, s->queue, s->queue_count) = index;
    }
}

static sp_instruction instruction_at(const search *s, int64_t offset)
{
    return sp_instruction_at(s->code, (sp_code_place){s->range, offset});
}

static void reach_callers(search *s, sp_paths paths)
{
    for (int64_t at = 0; (uint64_t)at < s->range->size; at += STEP) {
        if (instruction_at(s, at).operation == SP_OP_CALL)
            reach(s, at + STEP, 0, paths);
    }
}

static void reach_next(search *s, stop from, sp_instruction instruction)
{
    bool may_stay = instruction.guard != SP_ALWAYS || instruction.may_fall_through;
    sp_operation operation = instruction.operation;
    if (operation == SP_OP_BRANCH)
        reach(s, instruction.value, from.return_to, from.paths);
    else if (operation == SP_OP_CALL)
        reach(s, instruction.value, from.offset + STEP, from.paths);
    else if (operation == SP_OP_RETURN && from.return_to)
        reach(s, from.return_to, 0, from.paths);
    else if (operation == SP_OP_RETURN)
        reach_callers(s, from.paths);
    else if (operation != SP_OP_EXIT)
        may_stay = true;
    s->is_lost |= operation == SP_OP_INDIRECT_BRANCH;
    if (may_stay)
        reach(s, from.offset + STEP, from.return_to, from.paths);
}

static search start_after(sp_code_walker *walker, sp_code_place place)
{
    sp_arena_reset(walker->scratch);
    search s = {walker->scratch, walker->code, place.range, .keys = {.arena = walker->scratch}};
    reach(&s, place.offset + STEP, 0, (sp_paths){.exists = true, .meeting = -1});
    return s;
}

static bool take_stop(search *s, int most_visits, stop *taken)
{
    s->is_lost |= s->visits >= most_visits;
    if (s->is_lost || s->visits == s->queue_count)
        return false;
    stop *next = &s->stops[s->queue[s->visits++]];
    next->is_waiting = false;
    *taken = *next;
    return true;
}

/* Whether two instructions are in one straight run of code, under one predicate. */
static bool run_together(const search *s, int64_t first, int64_t last)
{
    enum { FURTHEST = 32 };
    if (first >= last || last - first > (int64_t)FURTHEST * STEP ||
        instruction_at(s, first).guard != instruction_at(s, last).guard)
        return false;
    for (int64_t at = first + STEP; at < last; at += STEP) {
        sp_instruction between = instruction_at(s, at);
        if (between.sets_predicates || between.operation >= SP_OP_BRANCH)
            return false;
    }
    return true;
}

static void pass(sp_paths *paths, unsigned passing, bool is_sure)
{
    paths->some |= passing;
    paths->all |= is_sure ? passing : 0;
    if (passing & SP_PASSES_COMMIT) {
        paths->fewest_commits += is_sure && paths->fewest_commits < SP_MOST_COUNTED_COMMITS;
        paths->most_commits += paths->most_commits < SP_MOST_COUNTED_COMMITS;
    }
}

sp_paths sp_unknown_paths(const sp_code_walker *walker)
{
    return (sp_paths){.exists = true,
                      .some = walker->holds,
                      .most_commits =
                          walker->holds & SP_PASSES_COMMIT ? SP_MOST_COUNTED_COMMITS : 0,
                      .meeting = -1};
}

static sp_paths find_paths(sp_code_walker *walker, sp_code_place from, int64_t to, bool is_alone)
{
    search s = start_after(walker, from);
    sp_paths found = {.meeting = -1};
    for (stop at; take_stop(&s, MOST_VISITS, &at);) {
        sp_instruction instruction = instruction_at(&s, at.offset);
        if (at.offset == to)
            merge(&found, at.paths);
        if (instruction.guard == SP_ALWAYS && (instruction.is_reported || at.offset == to))
            continue;
        unsigned passing =
            passing_of(walker->code, (sp_code_place){s.range, at.offset}, instruction);
        if (passing)
            pass(&at.paths, passing,
                 instruction.guard == SP_ALWAYS || run_together(&s, from.offset, at.offset) ||
                     run_together(&s, at.offset, to));
        if (passing & SP_PASSES_MEETING)
            at.paths.meeting = at.offset;
        if (instruction.operation == SP_OP_FAR_CALL)
            pass(&at.paths, walker->callees_hold, false);
        if (instruction.repeats_for_lanes && is_alone && instruction.value <= from.offset)
            instruction.operation = SP_OP_OTHER;
        reach_next(&s, at, instruction);
    }
    return s.is_lost ? sp_unknown_paths(walker) : found;
}

sp_paths sp_paths_between(sp_code_walker *walker, sp_code_place from, sp_code_place to,
                          bool is_alone)
{
    if (!walker->holds || from.range != to.range || !from.range->function)
        return sp_unknown_paths(walker);
    uint64_t range = (uint64_t)(from.range - walker->code->ranges);
    uint64_t key =
        sp_mix(range) ^ (uint64_t)from.offset << 32 ^ (uint64_t)to.offset << 1 ^ is_alone;
    int index = sp_keys_add(&walker->pairs, key);
    if (index == walker->known_count) {
        sp_paths found = find_paths(walker, from, to.offset, is_alone);
        *SP_PUSH(walker->arena, walker->known, walker->known_count) = found;
    }
    return walker->known[index];
}

/* The compiler would not read a word twice, with no write or barrier between, unless it had to. */
static bool is_read_again(sp_code_walker *walker, sp_code_place load)
{
    const sp_function *function = load.range->function;
    search s = start_after(walker, load);
    for (stop at; !sp_may_move_load(function, load.offset, load.offset) &&
                  take_stop(&s, MOST_VISITS_OF_A_SPIN, &at);) {
        sp_instruction instruction = instruction_at(&s, at.offset);
        bool is_load = instruction.operation == SP_OP_SHARED_LOAD;
        if (is_load && instruction.guard == SP_ALWAYS &&
            sp_loads_alike(function, load.offset, at.offset))
            return true;
        if ((is_load || !instruction.is_reported) &&
            !sp_may_move_load(function, at.offset, load.offset))
            reach_next(&s, at, instruction);
    }
    return false;
}

/* The compiler puts a pause in a loop in which one lane may wait for another. */
static bool leads_to_a_waiting_loop(sp_code_walker *walker, sp_code_place load)
{
    sp_instruction first = sp_instruction_at(walker->code, load);
    search s = start_after(walker, load);
    bool pauses = false, loads_again = false;
    for (stop at; take_stop(&s, MOST_VISITS_OF_A_SPIN, &at);) {
        sp_instruction instruction = instruction_at(&s, at.offset);
        bool is_load = instruction.operation == SP_OP_SHARED_LOAD;
        pauses |= instruction.operation == SP_OP_PAUSE;
        loads_again |= is_load && instruction.value == first.value;
        if (is_load || !instruction.is_reported)
            reach_next(&s, at, instruction);
    }
    return pauses && loads_again;
}

bool sp_load_spins(sp_code_walker *walker, sp_code_place load)
{
    return sp_instruction_at(walker->code, load).operation == SP_OP_SHARED_LOAD &&
           (is_read_again(walker, load) || leads_to_a_waiting_loop(walker, load));
}
