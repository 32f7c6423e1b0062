#include "lifetimes/explain.h"

#include "base/arith.h"
#include "judge/overruns.h"

static sp_trace_finding *add_finding(sp_arena *arena, sp_traced_launch *launch, sp_code code,
                                     const sp_buffer *buffer)
{
    sp_trace_finding *added = sp_add_trace_finding(arena, launch, code);
    added->finding.loc = buffer->desc->loc;
    return added;
}

/* Lists a zone's buffers, and gives their names for a message: 'a', or 'a' or 'c'. */
static const char *name_owners(sp_arena *arena, const sp_resolved *resolved, const sp_zone *zone,
                               sp_strings *buffers)
{
    sp_text names = {.arena = arena};
    for (int i = 0; i < zone->owner_count; i++) {
        const char *name = resolved->buffers[zone->owners[i]].name;
        *SP_PUSH(arena, buffers->items, buffers->count) = name;
        sp_text_printf(&names, "%s'%s'", i ? " or " : "", name);
    }
    return names.data;
}

/* An access to a host may have been meant for an alias that lies there. */
static void name_aliases(sp_arena *arena, const sp_traced_arena *traced, uint32_t address,
                         sp_strings *buffers)
{
    const sp_resolved *resolved = traced->real->resolved;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        int64_t inside = (int64_t)address - traced->base - traced->apart->offsets[i];
        if (buffer->host >= 0 && inside >= 0 && inside < buffer->bytes)
            *SP_PUSH(arena, buffers->items, buffers->count) = buffer->name;
    }
}

/* One side of a clash. */
typedef struct {
    const sp_witness *witness;
    const sp_buffer *buffer; /* the first of the zone's */
    const char *names;       /* all of them, quoted */
    const char *place;
    const char *phrase; /* "the load of 'a' at k.cu:12" */
} side;

static const char *keep_apart(sp_arena *arena, const side *sides)
{
    return sp_format(arena, "add \"conflicts\": [\"%s\"] to '%s'", sides[0].buffer->name,
                     sides[1].buffer->name);
}

/* A race does not tell whether the buffers were meant to take turns, so it has both cures. */
static void explain_race(sp_arena *arena, const sp_survey *survey, sp_trace_finding *out,
                         const side *sides, const char *sharing)
{
    const char *wait = sp_wait_for(sides[0].witness->kind), *turns;
    const char *barrier = sides[0].witness->block == sides[1].witness->block
                              ? "a barrier such as __syncthreads()"
                              : "a cluster barrier";
    if (wait) {
        out->finding.message = sp_format(arena, "%s, and %s may still be under way at %s", sharing,
                                         sides[0].phrase, sides[1].phrase);
        turns = sp_format(arena, "wait for the %s (%s) and then pass %s before %s",
                          sp_operation_name(sides[0].witness->kind), wait, barrier, sides[1].place);
    } else {
        /* Which came first in this run is chance, so name them in the source's order. */
        int first = out->accesses[1].site->line < out->accesses[0].site->line;
        out->finding.message = sp_format(arena, "%s, and nothing orders %s and %s", sharing,
                                         sides[first].phrase, sides[!first].phrase);
        turns = sp_format(
            arena, "put %s %s", barrier,
            sp_place_for_barrier(arena, survey, out->accesses[0].site, out->accesses[1].site));
    }
    out->cure = sp_format(arena,
                          "if they take turns, %s; if both are needed at once, give them a phase "
                          "in common in \"live\", or %s",
                          turns, keep_apart(arena, sides));
}

static void explain_stale_read(sp_arena *arena, sp_trace_finding *out, const side *sides,
                               const char *sharing, bool latent)
{
    const sp_buffer *buffer = sides[1].buffer;
    out->finding.message =
        sp_format(arena, "%s, and %s %s get what %s wrote", sharing, sides[1].phrase,
                  latent ? "could then" : "would", sides[0].phrase);
    out->cure = sp_format(
        arena, "%s is still needed at %s: %s, or %s", sides[1].names, sides[1].place,
        buffer->fresh.count ? "drop its \"fresh\" if it keeps its contents from trip to trip, or "
                              "add that phase to its \"live\""
                            : "add that phase to its \"live\" (in a loop, list the \"loops\")",
        keep_apart(arena, sides));
}

static void leave_undecided(sp_arena *arena, sp_trace_finding *out)
{
    out->undecided = true;
    out->finding.severity = SP_WARNING;
    out->finding.message =
        sp_format(arena, "%s, but made-up values may be the cause", out->finding.message);
    out->cure = sp_format(arena,
                          "to settle it, give the numbers with --arg, or run the kernel from a "
                          "program; if it is real, %s",
                          out->cure);
}

void sp_explain_clash(sp_arena *arena, sp_traced_launch *launch, const sp_survey *survey,
                      const sp_zones *zones, const sp_clash *clash, sp_code code)
{
    const sp_resolved *resolved = zones->arena.real->resolved;
    const sp_zone *second = &zones->items[clash->zones[1]];
    sp_trace_finding *out = add_finding(arena, launch, code, &resolved->buffers[second->owners[0]]);
    side sides[2];
    int lower = clash->zones[1] < clash->zones[0];
    for (int k = 0; k < 2; k++) {
        int i = k ^ lower;
        const sp_zone *zone = &zones->items[clash->zones[i]];
        side *s = &sides[i];
        *s = (side){.witness = &clash->accesses[i], .buffer = &resolved->buffers[zone->owners[0]]};
        s->names = name_owners(arena, resolved, zone, &out->buffers);
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a zone has an owner */
        out->accesses[i] = sp_show_access(launch->recorded, s->witness, s->buffer->name);
        s->place = sp_site_name(arena, out->accesses[i].site);
        s->phrase = sp_format(arena, "the %s %s %s at %s", out->accesses[i].operation,
                              out->accesses[i].writes ? "to" : "from", s->names, s->place);
    }
    out->access_count = 2;
    for (int i = 0; i < 2; i++)
        name_aliases(arena, &zones->arena, clash->accesses[i].address, &out->buffers);
    bool latent = code == SP_LATENT_LIFETIME;
    const char *sharing =
        sp_format(arena,
                  latent ? "this plan is safe, but the layout lets another put %s and %s on the "
                           "same %ss"
                         : "%s and %s share %ss",
                  sides[lower].names, sides[!lower].names, sp_spaces[resolved->space].unit);
    if (clash->kind == SP_RACE)
        explain_race(arena, survey, out, sides, sharing);
    else
        explain_stale_read(arena, out, sides, sharing, latent);
    if (latent && zones->sharing[sp_pair_index(clash->zones[0], clash->zones[1])] == SP_DO_SHARE)
        out->cure = sp_format(
            arena, "%s; or, if the kernel relies on how they lie now, pin both with \"offset\"",
            out->cure);
    if (!latent && (survey->sites[clash->accesses[0].site].flags |
                    survey->sites[clash->accesses[1].site].flags) &
                       (SP_MADE_UP_ADDRESS | SP_MADE_UP_PATH))
        leave_undecided(arena, out);
}

const char *sp_explain_doubt(sp_arena *arena, const sp_recorded_launch *recorded,
                             const sp_clash *clash, unsigned doubts)
{
    const char *ends[2];
    for (int i = 0; i < 2; i++)
        ends[i] = sp_format(arena, "the %s at %s", sp_operation_name(clash->accesses[i].kind),
                            sp_site_name(arena, &recorded->sites[clash->accesses[i].site]));
    sp_text text = {.arena = arena};
    if (clash->kind == SP_RACE)
        sp_text_printf(&text, "nothing that was recorded orders %s and %s", ends[0], ends[1]);
    else
        sp_text_printf(&text, "%s may get what %s wrote", ends[1], ends[0]);
    sp_put_doubts(&text, recorded, doubts);
    return text.data;
}

/* Gives "the store at k.cu:12". */
static const char *start_out_of_bounds(sp_arena *arena, sp_traced_launch *launch,
                                       const sp_overrun *item, sp_trace_finding **out)
{
    const sp_buffer *buffer =
        item->buffer < 0 ? NULL : &launch->arena->real->resolved->buffers[item->buffer];
    const char *access =
        sp_start_out_of_bounds(arena, launch, &item->witness, buffer ? buffer->name : NULL, out);
    (*out)->finding.loc = buffer ? buffer->desc->loc : SP_NOWHERE;
    return access;
}

/* Blames the neighbour that the instruction also touches, or else the nearer one. */
static sp_overrun blame_neighbour(const sp_traced_arena *traced, const sp_site_summary *site,
                                  const sp_stray *stray)
{
    const sp_resolved *resolved = traced->real->resolved;
    int below = -1, above = -1;
    int64_t floor = 0, ceiling = INT64_MAX;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        int64_t begin = traced->base + traced->apart->offsets[i], end = begin + buffer->bytes;
        if (buffer->host >= 0 || !buffer->bytes)
            continue;
        if (end <= stray->low && end > floor) {
            floor = end;
            below = i;
        } else if (begin >= stray->high && begin < ceiling) {
            ceiling = begin;
            above = i;
        }
    }
    bool from_below = site->low < floor;
    bool from_above = site->high > ceiling;
    bool before =
        below < 0 ||
        (from_below != from_above ? from_above : ceiling - stray->high < stray->low - floor);
    if (before && above >= 0)
        return (sp_overrun){stray->witness, above, true, ceiling - stray->low, stray->made_up};
    return (sp_overrun){stray->witness, below, false, stray->high - floor, stray->made_up};
}

void sp_explain_strays(sp_arena *arena, sp_traced_launch *launch, const sp_survey *survey,
                       const sp_stray *strays)
{
    sp_overruns list = {.keys = {.arena = arena}};
    for (int i = 0; i < launch->recorded->site_count; i++) {
        if (strays[i].high)
            sp_add_overrun(&list, launch->recorded,
                           blame_neighbour(launch->arena, &survey->sites[i], &strays[i]));
    }
    for (const sp_overrun *item = list.items; list.count--; item++) {
        sp_trace_finding *out;
        const char *access = start_out_of_bounds(arena, launch, item, &out);
        if (item->buffer < 0) {
            out->finding.message = sp_format(arena, "%s is in an arena with no buffer", access);
            out->cure = "add its buffer to the layout";
            continue;
        }
        const sp_resolved *resolved = launch->arena->real->resolved;
        const sp_buffer *buffer = &resolved->buffers[item->buffer];
        const char *unit = sp_spaces[resolved->space].unit;
        out->finding.message = sp_format(arena, "%s reaches %s %s of '%s', which has %s", access,
                                         sp_counted(arena, item->distance, unit),
                                         item->before ? "before the start" : "past the end",
                                         buffer->name, sp_counted(arena, buffer->bytes, unit));
        if (item->before)
            out->cure = "mend the index";
        else if (out->accesses->writes || resolved->space == SP_TENSOR)
            out->cure = sp_format(arena, "mend the index, or make '%s' larger", buffer->name);
        else
            out->cure = sp_format(arena,
                                  "mend the index, or make '%s' larger; if the value is never "
                                  "used, give it an \"overread\"",
                                  buffer->name);
        if (item->made_up)
            leave_undecided(arena, out);
    }
}

void sp_explain_short_launch(sp_arena *arena, sp_traced_launch *launch, const sp_zones *zones,
                             const sp_stray *cut_off, int64_t shortfall)
{
    const sp_stray *first = cut_off, *end = cut_off + launch->recorded->site_count;
    while (first < end && !first->high)
        first++;
    if (first == end)
        return;
    sp_overrun item = {.witness = first->witness, .buffer = zones->items[first->zone].owners[0]};
    sp_trace_finding *out;
    const char *access = start_out_of_bounds(arena, launch, &item, &out);
    out->finding.message = sp_format(arena,
                                     "the launch asks for %s fewer than its header says, so in "
                                     "the real plan %s would be past the launch's bytes",
                                     sp_counted(arena, shortfall, "byte"), access);
    out->cure = "launch with the header's LAUNCH_BYTES";
    if (first->made_up)
        leave_undecided(arena, out);
}
