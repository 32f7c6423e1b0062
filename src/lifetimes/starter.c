/* A region is held in each stretch that uses it, and on every way from one use to the next, unless
 * that one writes it anew. This is worked out on all the ways that the code has, not only on those
 * that ran. The stretches that ran then become the phases, and a region is live wherever it is
 * held. So two regions with no phase in common are never in use together, and a barrier lies
 * between. */
#include "lifetimes/starter.h"

#include "base/arith.h"
#include "lifetimes/stretches.h"

typedef struct {
    sp_arena *arena, *scratch;
    sp_starter *out;
    sp_stretches stretches;
    int barrier_count;
    bool *held, *fresh; /* for each stretch and region */
    int *phase_of;      /* for each stretch */
    int *stretch_of;    /* for each phase, the first */
} drawing;

static size_t at(const drawing *d, int stretch, int region)
{
    return (size_t)stretch * (size_t)d->out->regions.count + (size_t)region;
}

/* Marks each barrier that a marked one leads to, or with `backward` that leads to a marked one. The
 * way may not go through a stretch that is `closed`, which may be NULL. */
static void spread(const drawing *d, bool *marked, bool backward, const bool *closed)
{
    for (bool grows = true; grows;) {
        grows = false;
        for (int i = 0; i < d->stretches.count; i++) {
            const sp_stretch *stretch = &d->stretches.items[i];
            int source = backward ? stretch->to : stretch->from,
                next = backward ? stretch->from : stretch->to;
            if (source && marked[source] && !marked[next] && !(closed && closed[i]))
                grows = marked[next] = true;
        }
    }
}

/* One trip does not show whether a loop writes a region every time, or only the first. */
static bool has_shown_its_habits(const drawing *d, const sp_stretch *stretch)
{
    if (stretch->times != 1)
        return stretch->times > 1;
    bool *reached = SP_NEW(d->scratch, bool, d->barrier_count);
    reached[stretch->to] = true;
    spread(d, reached, false, NULL);
    return !stretch->from || !reached[stretch->from];
}

static void find_where_held(drawing *d, int region, const bool *is_trusted)
{
    const sp_stretch *items = d->stretches.items;
    bool *has_contents = SP_NEW(d->scratch, bool, d->barrier_count);
    bool *is_needed = SP_NEW(d->scratch, bool, d->barrier_count);
    bool *fresh = SP_NEW(d->scratch, bool, d->stretches.count);
    for (int i = 0; i < d->stretches.count; i++) {
        sp_stretch_use use = items[i].uses[region];
        d->fresh[at(d, i, region)] = fresh[i] = use.written && !use.carried && is_trusted[i];
        has_contents[items[i].to] |= use.used;
        is_needed[items[i].from] |= use.used && !fresh[i];
    }
    spread(d, has_contents, false, NULL);
    spread(d, is_needed, true, fresh);
    for (int i = 0; i < d->stretches.count; i++)
        d->held[at(d, i, region)] =
            items[i].uses[region].used ||
            (items[i].from && items[i].to && has_contents[items[i].from] && is_needed[items[i].to]);
}

static bool holds_all_of(const drawing *d, int stretch, int other)
{
    for (int i = 0; i < d->out->regions.count; i++) {
        if (d->held[at(d, other, i)] && !d->held[at(d, stretch, i)] &&
            !d->out->regions.items[i].kept_because)
            return false;
    }
    return true;
}

static const char *name_phase(const drawing *d, sp_names *taken, const sp_site *site)
{
    const char *plain = !site        ? "start"
                        : site->file ? sp_format(d->arena, "after_line_%d", site->line)
                                     : sp_format(d->arena, "after_0x%x", site->offset);
    const char *name = plain;
    for (int repeat = 2; sp_names_add(taken, name, 0) >= 0; repeat++)
        name = sp_format(d->arena, "%s_%d", plain, repeat);
    return name;
}

/* A stretch needs no phase of its own if another from its barrier holds all that it does. If it
 * never ran, any other will do. */
static void choose_phases(drawing *d)
{
    sp_strings *phases = &d->out->phases;
    sp_names taken = {.arena = d->scratch};
    for (int i = 0; i < d->stretches.count; i++) {
        const sp_stretch *stretch = &d->stretches.items[i];
        int phase = 0;
        while (
            phase < phases->count &&
            !((!stretch->times || d->stretches.items[d->stretch_of[phase]].from == stretch->from) &&
              holds_all_of(d, d->stretch_of[phase], i)))
            phase++;
        d->phase_of[i] = phase;
        if (phase < phases->count)
            continue;
        d->stretch_of[phase] = i;
        *SP_PUSH(d->arena, phases->items, phases->count) = name_phase(d, &taken, stretch->site);
    }
}

static void find_loops(drawing *d)
{
    sp_starter *out = d->out;
    for (int phase = 0; phase < out->phases.count; phase++) {
        int stretch = d->stretch_of[phase], next = d->stretches.items[stretch].earliest_next;
        if (next >= 0 && next <= stretch && d->phase_of[next] <= phase)
            *SP_PUSH(d->arena, out->loops, out->loop_count) =
                (sp_run){d->phase_of[next], phase + 1};
    }
}

static bool is_in_a_loop(const sp_starter *starter, int phase)
{
    for (int i = 0; i < starter->loop_count; i++) {
        if (phase >= starter->loops[i].begin && phase < starter->loops[i].end)
            return true;
    }
    return false;
}

static void give_lifetime(const drawing *d, int index)
{
    sp_starter *out = d->out;
    sp_region *region = &out->regions.items[index];
    sp_run *live = SP_NEW(d->arena, sp_run, out->phases.count),
           *fresh = SP_NEW(d->arena, sp_run, out->phases.count);
    int live_count = 0, fresh_count = 0;
    for (int phase = 0; !region->kept_because && phase < out->phases.count; phase++) {
        size_t own = at(d, d->stretch_of[phase], index);
        if (d->fresh[own] && (live_count || is_in_a_loop(out, phase)))
            fresh[fresh_count++] = (sp_run){phase, phase + 1};
        if (d->held[own])
            live[live_count++] = (sp_run){phase, phase + 1};
    }
    if (!live_count)
        live[live_count++] = (sp_run){0, out->phases.count};
    region->live = sp_runs_from(live, live_count);
    region->fresh = sp_runs_from(fresh, fresh_count);
}

static void draw_lifetimes(drawing *d)
{
    int count = d->stretches.count, regions = d->out->regions.count;
    for (int i = 0; i < count; i++) {
        if (d->stretches.items[i].to >= d->barrier_count ||
            d->stretches.items[i].from >= d->barrier_count)
            d->barrier_count =
                1 + (int)sp_max(d->stretches.items[i].to, d->stretches.items[i].from);
    }
    d->held = SP_NEW(d->scratch, bool, at(d, count, 0));
    d->fresh = SP_NEW(d->scratch, bool, at(d, count, 0));
    d->phase_of = SP_NEW(d->scratch, int, count);
    d->stretch_of = SP_NEW(d->scratch, int, count);
    bool *is_trusted = SP_NEW(d->scratch, bool, count);
    for (int i = 0; i < count; i++)
        is_trusted[i] = has_shown_its_habits(d, &d->stretches.items[i]);
    for (int i = 0; i < regions; i++)
        find_where_held(d, i, is_trusted);
    choose_phases(d);
    find_loops(d);
    for (int i = 0; i < regions; i++)
        give_lifetime(d, i);
}

static bool misses_accesses(const sp_survey *survey)
{
    const sp_recorded_launch *launch = survey->launch;
    bool misses = false;
    for (int i = 0; i < launch->cluster_count; i++)
        misses |= launch->clusters[i].cut;
    for (int i = 0; i < launch->unseen_count; i++)
        misses |= sp_hides_accesses(launch->unseen[i].kind);
    for (int i = 0; i < launch->site_count; i++)
        misses |= (survey->sites[i].flags & (SP_UNKNOWN_SIZE | SP_WIDE_RANGE)) == SP_UNKNOWN_SIZE;
    return misses;
}

sp_starter sp_starter_of(sp_arena *arena, const sp_survey *survey, const sp_code_map *map)
{
    const sp_recorded_launch *launch = survey->launch;
    sp_starter out = {.launch = launch,
                      .is_static = !launch->dynamic_bytes && launch->static_bytes,
                      .incomplete = misses_accesses(survey)};
    out.regions = sp_find_regions(arena, survey, map, out.incomplete);
    out.launched_bytes = out.regions.bytes + (launch->array_count ? launch->static_bytes : 0);
    drawing d = {arena, sp_arena_child(arena), &out, .barrier_count = 1};
    d.stretches = sp_find_stretches(d.scratch, survey, map, &out.regions);
    for (int i = 0; d.stretches.incomplete && i < out.regions.count; i++)
        out.regions.items[i].kept_because =
            "the kernel has too many barriers, or too long a run, to follow";
    draw_lifetimes(&d);
    sp_settle_regions(&out.regions);
    sp_arena_free(d.scratch);
    return out;
}
