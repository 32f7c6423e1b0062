/* Liveness analysis on runs of phases, so that its cost does not grow with their number.
 *
 * Between its live runs a buffer has gaps. Control only steps forward inside a gap, so the phases
 * from which its data can still be read are a prefix of the gap: all of it if the next live phase
 * is not fresh, and otherwise as far as the last phase that loops back to a place where the data is
 * needed. Whether a loop's first phase is such a place depends only on loops that start earlier, so
 * one pass in that order settles it. Every gap can be reached from a live phase, except that the
 * one before the first is reached only as far back as the loops go.
 *
 * Forward `concurrent` lists need no sets of their own. Set p stands for phase p and all later ones
 * that share a list with it. A buffer is in it if it holds any of those, so each held run just
 * starts earlier, at the start of the lists that have its first phase. */
#include "layout/flow.h"

#include "base/arith.h"

/* A table in which every phase maps to itself. */
static int *identity(sp_arena *arena, int count)
{
    int *table = SP_NEW(arena, int, count);
    for (int p = 0; p < count; p++)
        table[p] = p;
    return table;
}

static void note_run(int *from, sp_run run)
{
    from[run.end - 1] = (int)sp_min(from[run.end - 1], run.begin);
}

/* After note_run(): maps each phase to the first start of the runs that end at or after it. */
static void spread_back(int *from, int count)
{
    for (int p = count - 1; p > 0; p--)
        from[p - 1] = (int)sp_min(from[p - 1], from[p]);
}

void sp_flow_prepare(sp_arena *arena, sp_flow *flow)
{
    sp_runs_sort(flow->loops, flow->loop_count);
    flow->earliest = identity(arena, flow->phase_count);
    for (int i = 0; i < flow->loop_count; i++)
        note_run(flow->earliest, flow->loops[i]);
    spread_back(flow->earliest, flow->phase_count);
    for (int p = 0; p < flow->phase_count; p++)
        flow->earliest[p] = flow->earliest[flow->earliest[p]];

    flow->overlap_from = identity(arena, flow->phase_count);
    for (int i = 0; i < flow->concurrent_count; i++) {
        if (flow->concurrent[i].count == 1)
            note_run(flow->overlap_from, flow->concurrent[i].items[0]);
        else
            *SP_PUSH(arena, flow->wrapped, flow->wrapped_count) = flow->concurrent[i];
    }
    spread_back(flow->overlap_from, flow->phase_count);
}

static int group_of(const int *joined, int run)
{
    while (joined[run])
        run = joined[run] - 1;
    return run;
}

bool sp_flow_is_stretch(const sp_flow *flow, sp_runs phases)
{
    if (phases.count == 1 || phases.count > flow->loop_count + 1)
        return phases.count == 1;
    int joined[SP_MAX_LOOPS + 1] = {0}; /* 1 more than the run that a run was joined to */
    int groups = phases.count;
    for (int i = 0; i < flow->loop_count; i++) {
        int first = flow->loops[i].begin, last = flow->loops[i].end - 1;
        if (!sp_runs_has(phases, first) || !sp_runs_has(phases, last))
            continue;
        int a = group_of(joined, sp_runs_search(phases, first));
        int b = group_of(joined, sp_runs_search(phases, last));
        if (a != b) {
            joined[b] = a + 1;
            groups--;
        }
    }
    return groups == 1;
}

sp_runs sp_flow_held(sp_arena *arena, const sp_flow *flow, sp_runs live, sp_runs fresh)
{
    if (live.count == 1 && !flow->loop_count)
        return live;
    /* kept[g] is the needed prefix of the gap before live run g. */
    sp_run *kept = SP_NEW(arena, sp_run, live.count + 1);
    for (int g = 0; g <= live.count; g++) {
        int begin = g ? live.items[g - 1].end : 0;
        bool read_next = g < live.count && !sp_runs_has(fresh, live.items[g].begin);
        kept[g] = (sp_run){begin, read_next ? live.items[g].begin : begin};
    }
    for (int i = 0; i < flow->loop_count; i++) {
        sp_run loop = flow->loops[i];
        int to = sp_runs_search(live, loop.begin), from = sp_runs_search(live, loop.end - 1);
        bool ends_live = from < live.count && live.items[from].begin < loop.end;
        if (ends_live || kept[from].end >= loop.end)
            continue;
        bool starts_live = to < live.count && live.items[to].begin <= loop.begin;
        if (starts_live ? !sp_runs_has(fresh, loop.begin) : loop.begin < kept[to].end)
            kept[from].end = loop.end;
    }
    kept[0].begin = flow->earliest[live.items[0].begin];
    int count = 0;
    for (int g = 0; g <= live.count; g++) {
        if (kept[g].begin < kept[g].end)
            kept[count++] = kept[g];
    }
    return sp_runs_union(arena, live, (sp_runs){kept, count});
}

int sp_flow_set_count(const sp_flow *flow)
{
    return flow->phase_count + flow->wrapped_count;
}

sp_runs sp_flow_sets(sp_arena *arena, const sp_flow *flow, sp_runs held)
{
    if (!flow->concurrent_count)
        return held;
    sp_run lists[SP_MAX_WRAPPED_LISTS];
    int count = 0;
    for (int i = 0; i < flow->wrapped_count; i++) {
        if (sp_runs_meet(held, flow->wrapped[i]) >= 0)
            lists[count++] = (sp_run){flow->phase_count + i, flow->phase_count + i + 1};
    }
    count = sp_runs_from(lists, count).count;
    sp_run *sets = SP_NEW(arena, sp_run, held.count + count);
    for (int i = 0; i < held.count; i++)
        sets[i] = (sp_run){flow->overlap_from[held.items[i].begin], held.items[i].end};
    for (int i = 0; i < count; i++)
        sets[held.count + i] = lists[i];
    return sp_runs_from(sets, held.count + count);
}

sp_runs sp_flow_phases_of(sp_arena *arena, const sp_flow *flow, int set)
{
    if (set >= sp_flow_set_count(flow))
        return (sp_runs){NULL, 0};
    if (set >= flow->phase_count)
        return flow->wrapped[set - flow->phase_count];
    sp_run window = {set, set + 1};
    while (window.end < flow->phase_count && flow->overlap_from[window.end] <= set)
        window.end++;
    return (sp_runs){sp_copy(arena, &window, 1, sizeof window), 1};
}

sp_runs sp_phases_without(sp_arena *arena, sp_runs a, sp_runs b)
{
    sp_run *rest = SP_NEW(arena, sp_run, a.count + b.count);
    int count = 0;
    for (int i = 0; i < a.count; i++) {
        sp_run run = a.items[i];
        for (int j = sp_runs_search(b, run.begin); j < b.count && b.items[j].begin < run.end; j++) {
            if (b.items[j].begin > run.begin)
                rest[count++] = (sp_run){run.begin, b.items[j].begin};
            run.begin = b.items[j].end;
        }
        if (run.begin < run.end)
            rest[count++] = run;
    }
    return (sp_runs){rest, count};
}
