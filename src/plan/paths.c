/* Control leaves a run of phases only at its last phase, or at the last phase of a loop. Between
 * two stops it walks forward, and may take any loop that ends on the way. Each loop is taken once
 * for each start, since a second time leads nowhere new. */
#include "plan/paths.h"

#include "base/arith.h"
#include "base/skyline.h"

struct sp_path_finder {
    const sp_flow *flow;
    sp_keyed *loops; /* keyed by their last phase */
    /* For each phase, the last search that entered it and that came to a stop at it. */
    int *entered, *reached;
    int search;
    int *pending; /* phases that control enters, still to be followed */
    int pending_count;
    int64_t steps;
};

sp_path_finder *sp_path_finder_new(sp_arena *arena, const sp_flow *flow)
{
    sp_path_finder *finder = SP_NEW(arena, sp_path_finder, 1);
    *finder = (sp_path_finder){.flow = flow,
                               .loops = SP_NEW(arena, sp_keyed, flow->loop_count),
                               .entered = SP_NEW(arena, int, flow->phase_count),
                               .reached = SP_NEW(arena, int, flow->phase_count),
                               .pending = SP_NEW(arena, int, flow->loop_count + 1)};
    for (int i = 0; i < flow->loop_count; i++)
        finder->loops[i] = (sp_keyed){flow->loops[i].end - 1, i};
    sp_sort_keyed(finder->loops, flow->loop_count);
    return finder;
}

/* Among finder->loops, the first whose last phase is not before `phase`. */
static int first_loop_from(const sp_path_finder *finder, int phase)
{
    int low = 0, high = finder->flow->loop_count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (finder->loops[middle].key < phase)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void enter(sp_path_finder *finder, int phase)
{
    finder->steps++;
    if (phase < finder->flow->phase_count && finder->entered[phase] != finder->search) {
        finder->entered[phase] = finder->search;
        finder->pending[finder->pending_count++] = phase;
    }
}

static void take_loops_ending_in(sp_path_finder *finder, sp_run phases)
{
    const sp_flow *flow = finder->flow;
    for (int i = first_loop_from(finder, phases.begin);
         i < flow->loop_count && finder->loops[i].key < phases.end; i++)
        enter(finder, flow->loops[finder->loops[i].index].begin);
}

static void follow(sp_path_finder *finder, int start, sp_runs ends, sp_runs stops, sp_arena *arena,
                   sp_phase_paths *paths)
{
    int phase_count = finder->flow->phase_count;
    finder->search++;
    enter(finder, start + 1);
    take_loops_ending_in(finder, (sp_run){start, start + 1});
    while (finder->pending_count) {
        int phase = finder->pending[--finder->pending_count], run = sp_runs_search(stops, phase);
        int stop = run < stops.count ? (int)sp_max(phase, stops.items[run].begin) : phase_count;
        take_loops_ending_in(finder, (sp_run){phase, stop});
        if (stop < phase_count && finder->reached[stop] != finder->search &&
            sp_runs_has(ends, stop)) {
            finder->reached[stop] = finder->search;
            *SP_PUSH(arena, paths->items, paths->count) = (sp_phase_path){start, stop};
        }
    }
}

/* The first phase from `phase` on that is worth starting at, in a run that ends at `end`: the run's
 * last, a loop's last, or the one before a phase of `ends`. */
static int next_start(const sp_path_finder *finder, int phase, int end, sp_runs ends)
{
    int64_t start = end - 1;
    int loop = first_loop_from(finder, phase), run = sp_runs_search(ends, phase + 1);
    if (loop < finder->flow->loop_count)
        start = sp_min(start, finder->loops[loop].key);
    if (run < ends.count)
        start = sp_min(start, sp_max(phase, ends.items[run].begin - 1));
    return (int)start;
}

int64_t sp_find_paths(sp_path_finder *finder, sp_runs starts, sp_runs ends, sp_runs stops,
                      int64_t max_steps, sp_arena *arena, sp_phase_paths *paths)
{
    finder->steps = 0;
    for (int i = 0; i < starts.count; i++) {
        const sp_run *run = &starts.items[i];
        for (int phase = run->begin; phase < run->end && finder->steps <= max_steps; phase++) {
            phase = next_start(finder, phase, run->end, ends);
            follow(finder, phase, ends, stops, arena, paths);
        }
    }
    return finder->steps;
}
