#include "lifetimes/explain.h"

#include "base/arith.h"

/* How a kernel waits for an asynchronous access; NULL for a plain one. */
static const char *wait_for(sp_event_kind kind)
{
    switch (kind) {
    case SP_EVENT_COPY:
        return "cp.async.wait_group or __pipeline_wait_prior";
    case SP_EVENT_ASYNC_STORE:
    case SP_EVENT_BULK_WRITE:
        return "on its mbarrier";
    case SP_EVENT_BULK_READ:
        return "cp.async.bulk.wait_group, or on its mbarrier";
    case SP_EVENT_MMA_READ:
        return "wgmma.wait_group";
    default:
        return NULL;
    }
}

static sp_shown_access show(const sp_traced_launch *launch, const sp_witness *witness,
                            const char *buffer)
{
    const sp_recorded_launch *recorded = launch->recorded;
    return (sp_shown_access){.operation = sp_operation_name(witness->kind),
                             .writes = !sp_only_reads(witness->kind),
                             .buffer = buffer,
                             .site = &recorded->sites[witness->site],
                             .rank = witness->block,
                             .thread = witness->thread};
}

static sp_trace_finding *add_finding(sp_arena *arena, sp_traced_launch *launch, sp_code code,
                                     const sp_buffer *buffer)
{
    sp_trace_finding *added = SP_PUSH(arena, launch->findings, launch->finding_count);
    added->finding = (sp_finding){.code = code,
                                  .severity = sp_codes[code].severity,
                                  .loc = buffer ? buffer->desc->loc : SP_NOWHERE};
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
static void explain_race(sp_arena *arena, sp_trace_finding *out, const side *sides,
                         const char *sharing)
{
    const char *wait = wait_for(sides[0].witness->kind), *turns;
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
        turns = sp_format(arena, "put %s between %s and %s", barrier, sides[first].place,
                          sides[!first].place);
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

void sp_explain_clash(sp_arena *arena, sp_traced_launch *launch, const sp_zones *zones,
                      const sp_clash *clash, sp_code code)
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
        out->accesses[i] = show(launch, s->witness, s->buffer->name);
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
                           "same bytes"
                         : "%s and %s share bytes",
                  sides[lower].names, sides[!lower].names);
    if (clash->kind == SP_RACE)
        explain_race(arena, out, sides, sharing);
    else
        explain_stale_read(arena, out, sides, sharing, latent);
    if (latent && zones->sharing[sp_pair_index(clash->zones[0], clash->zones[1])] == SP_DO_SHARE)
        out->cure = sp_format(
            arena, "%s; or, if the kernel relies on how they lie now, pin both with \"offset\"",
            out->cure);
}

static const char *cause_of(sp_doubt doubt)
{
    static const char *const causes[SP_DOUBT_COUNT] = {
        [SP_DOUBT_BARRIER] = "some arrivals at a barrier were not recorded",
        [SP_DOUBT_MBARRIER] = "the phases of an mbarrier could not be followed",
        [SP_DOUBT_FLAG] = "threads may be using a flag in shared memory, or racing in one buffer",
        [SP_DOUBT_FENCE] = "threads may signal each other through global memory",
        [SP_DOUBT_BULK_WAIT] = "the waits for bulk stores were not recorded",
        [SP_DOUBT_EXTENT] = "it is not known exactly which bytes some accesses use",
    };
    return causes[doubt];
}

/* The recorder's own words, which have the cure, where it has some for this doubt. */
static const char *recorded_cause_of(const sp_recorded_launch *recorded, sp_doubt doubt)
{
    static const sp_doubt doubt_of[] = {[SP_UNSEEN_BARRIER_ARRIVE] = SP_DOUBT_BARRIER,
                                        [SP_UNSEEN_BULK_WAIT] = SP_DOUBT_BULK_WAIT,
                                        [SP_UNSEEN_FENCE] = SP_DOUBT_FENCE,
                                        [SP_UNSEEN_MBARRIER] = SP_DOUBT_MBARRIER};
    for (int i = 0; i < recorded->unseen_count; i++) {
        const sp_unseen *unseen = &recorded->unseen[i];
        if ((int)unseen->kind < SP_COUNT(doubt_of) && doubt_of[unseen->kind] == doubt)
            return unseen->reason;
    }
    return cause_of(doubt);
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
    const char *link = ", but ";
    for (int doubt = 0; doubt < SP_DOUBT_COUNT; doubt++) {
        if (doubts & 1U << doubt) {
            sp_text_printf(&text, "%s%s", link, recorded_cause_of(recorded, (sp_doubt)doubt));
            link = "; and ";
        }
    }
    return text.data;
}

/* Out of bounds. Unrolled code has many instructions for a line, so only the one that reaches
 * furthest is kept for each line and buffer. */

typedef struct {
    sp_witness witness;
    int buffer; /* -1 for none */
    bool before;
    int64_t distance;
} excursion;

typedef struct {
    sp_arena *arena;
    sp_names keys;
    excursion *items;
    int count;
} excursions;

static void add_excursion(excursions *list, const sp_recorded_launch *recorded, excursion item)
{
    const sp_site *site = &recorded->sites[item.witness.site];
    const char *key =
        sp_format(list->arena, "%d %d %d %s %s", item.buffer, item.before, (int)item.witness.kind,
                  sp_site_name(list->arena, site), site->file ? site->file : "");
    int known = sp_names_add(&list->keys, key, list->count);
    if (known < 0)
        *SP_PUSH(list->arena, list->items, list->count) = item;
    else if (item.distance > list->items[known].distance)
        list->items[known] = item;
}

/* Gives "the store at k.cu:12". */
static const char *start_out_of_bounds(sp_arena *arena, sp_traced_launch *launch,
                                       const excursion *item, sp_trace_finding **out)
{
    const sp_buffer *buffer =
        item->buffer < 0 ? NULL : &launch->arena->real->resolved->buffers[item->buffer];
    sp_trace_finding *added = *out = add_finding(arena, launch, SP_OUT_OF_BOUNDS, buffer);
    if (buffer)
        *SP_PUSH(arena, added->buffers.items, added->buffers.count) = buffer->name;
    added->accesses[0] = show(launch, &item->witness, buffer ? buffer->name : NULL);
    added->access_count = 1;
    return sp_format(arena, "the %s at %s", added->accesses->operation,
                     sp_site_name(arena, added->accesses->site));
}

/* Blames the neighbour that the instruction also touches, or else the nearer one. */
static excursion blame_neighbour(const sp_traced_arena *traced, const sp_site_summary *site,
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
        return (excursion){stray->witness, above, true, ceiling - stray->low};
    return (excursion){stray->witness, below, false, stray->high - floor};
}

void sp_explain_strays(sp_arena *arena, sp_traced_launch *launch, const sp_survey *survey,
                       const sp_stray *strays)
{
    excursions list = {.arena = arena, .keys = {.arena = arena}};
    for (int i = 0; i < launch->recorded->site_count; i++) {
        if (strays[i].high)
            add_excursion(&list, launch->recorded,
                          blame_neighbour(launch->arena, &survey->sites[i], &strays[i]));
    }
    for (const excursion *item = list.items; list.count--; item++) {
        sp_trace_finding *out;
        const char *access = start_out_of_bounds(arena, launch, item, &out);
        if (item->buffer < 0) {
            out->finding.message = sp_format(arena, "%s is in an arena with no buffer", access);
            out->cure = "add its buffer to the layout";
            continue;
        }
        const sp_buffer *buffer = &launch->arena->real->resolved->buffers[item->buffer];
        out->finding.message = sp_format(arena, "%s reaches %s %s of '%s', which has %s", access,
                                         sp_counted(arena, item->distance, "byte"),
                                         item->before ? "before the start" : "past the end",
                                         buffer->name, sp_counted(arena, buffer->bytes, "byte"));
        if (item->before)
            out->cure = "mend the index";
        else if (out->accesses->writes)
            out->cure = sp_format(arena, "mend the index, or make '%s' larger", buffer->name);
        else
            out->cure = sp_format(arena,
                                  "mend the index, or make '%s' larger; if the value is never "
                                  "used, give it an \"overread\"",
                                  buffer->name);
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
    excursion item = {.witness = first->witness, .buffer = zones->items[first->zone].owners[0]};
    sp_trace_finding *out;
    const char *access = start_out_of_bounds(arena, launch, &item, &out);
    out->finding.message = sp_format(arena,
                                     "the launch asks for %s fewer than its header says, so in "
                                     "the real plan %s would be past the launch's bytes",
                                     sp_counted(arena, shortfall, "byte"), access);
    out->cure = "launch with the header's LAUNCH_BYTES";
}

void sp_explain_overruns(sp_arena *arena, sp_traced_launch *launch, const sp_survey *survey)
{
    const sp_recorded_launch *recorded = launch->recorded;
    excursions list = {.arena = arena, .keys = {.arena = arena}};
    for (int i = 0; i < recorded->site_count; i++) {
        const sp_site_summary *site = &survey->sites[i];
        if (site->overrun)
            add_excursion(&list, recorded, (excursion){site->overrunner, -1, false, site->overrun});
    }
    int64_t bytes = recorded->dynamic_bytes ? recorded->dynamic_bytes : recorded->static_bytes;
    for (const excursion *item = list.items; list.count--; item++) {
        sp_trace_finding *out;
        const char *access = start_out_of_bounds(arena, launch, item, &out);
        out->finding.message =
            sp_format(arena, "%s reaches %s past the launch's %s %s bytes", access,
                      sp_counted(arena, item->distance, "byte"), sp_commas(bytes).text,
                      recorded->dynamic_bytes ? "dynamic" : "static");
        out->cure = recorded->dynamic_bytes
                        ? sp_format(arena, "mend the index, or launch with at least %s bytes",
                                    sp_commas(bytes + item->distance).text)
                        : "mend the index, or give the launch the dynamic bytes that it needs";
    }
}
