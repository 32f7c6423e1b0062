/* Lifetimes to conflicts, and what a host takes on from its aliases. */
#include "layout/resolver.h"

#include "base/arith.h"
#include "base/skyline.h"
#include "layout/flow.h"
#include "layout/resolve.h"

#include <inttypes.h>

/* Runs in no order, to be merged once: a host may have very many aliases. */
typedef struct {
    sp_run *items;
    int count;
} run_list;

/* What a buffer takes on from others: its aliases' phases, and a set for each `conflicts` pair. */
typedef struct {
    run_list live, held, pairs;
} additions;

static void add(sp_arena *arena, run_list *to, sp_runs runs)
{
    for (int i = 0; i < runs.count; i++)
        *SP_PUSH(arena, to->items, to->count) = runs.items[i];
}

static sp_runs merged(sp_arena *arena, sp_runs own, run_list added)
{
    return added.count ? sp_runs_union(arena, own, sp_runs_from(added.items, added.count)) : own;
}

/* A buffer that is empty now may not be at run time. */
static bool takes_room(const sp_resolver *r, const sp_buffer *buffer)
{
    return buffer->bytes || sp_buffer_varies(r->layout, buffer->desc);
}

/* Each `conflicts` pair is one more set. */
static void add_pairs(const sp_resolver *r, additions *added)
{
    sp_resolved *out = r->out;
    for (int i = 0; i < out->buffer_count; i++) {
        for (int c = 0; c < out->buffers[i].conflict_count; c++) {
            int other = out->buffers[i].conflicts[c];
            int members[] = {i, other, out->buffers[i].host, out->buffers[other].host};
            sp_run set = {out->set_count, out->set_count + 1};
            out->set_count++;
            for (int m = 0; m < SP_COUNT(members); m++) {
                if (members[m] >= 0)
                    add(r->arena, &added[members[m]].pairs, (sp_runs){&set, 1});
            }
        }
    }
}

static void find_sets(const sp_resolver *r, sp_buffer *buffer, const additions *added)
{
    const sp_flow *flow = &r->layout->flow;
    sp_runs held =
        sp_flow_held(r->arena, flow, merged(r->arena, buffer->live, added->live), buffer->fresh);
    buffer->held = merged(r->arena, held, added->held);
    buffer->sets = merged(r->arena, sp_flow_sets(r->arena, flow, buffer->held), added->pairs);
}

static bool check_alias(const sp_resolver *r, const sp_buffer *alias, const sp_buffer *host)
{
    sp_loc loc = alias->desc->alias_offset ? alias->desc->alias_offset->loc : alias->desc->loc;
    if (alias->alias_offset % alias->align)
        return sp_error(r->findings, loc,
                        "the alias offset of '%s', %" PRId64
                        ", is not a multiple of its alignment, %" PRId64,
                        alias->name, alias->alias_offset, alias->align);
    return !alias->bytes || alias->alias_offset + alias->bytes <= host->bytes ||
           sp_error(r->findings, loc,
                    "alias '%s' does not fit inside '%s': it ends at %s %" PRId64 " of %" PRId64,
                    alias->name, host->name, sp_spaces[r->out->space].unit,
                    alias->alias_offset + alias->bytes, host->bytes);
}

static bool check_pin(const sp_resolver *r, const sp_buffer *buffer)
{
    return buffer->pin < 0 || buffer->pin % buffer->align == 0 ||
           sp_error(r->findings, buffer->desc->offset->loc,
                    "the offset of '%s', %" PRId64 ", is not a multiple of its alignment, %" PRId64
                    "%s",
                    buffer->name, buffer->pin, buffer->align,
                    buffer->align > buffer->own_align ? ", which an alias needs" : "");
}

sp_keyed *sp_aliases_by_offset(sp_arena *arena, const sp_resolved *resolved, int *count)
{
    sp_keyed *order = NULL;
    *count = 0;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *alias = &resolved->buffers[i];
        if (alias->host >= 0 && alias->bytes)
            *SP_PUSH(arena, order, *count) =
                (sp_keyed){alias->host * SP_MAX_BYTES + alias->alias_offset, i};
    }
    if (*count > 1)
        sp_sort_keyed(order, *count);
    return order;
}

/* One sweep tests the aliases of all hosts. */
static bool check_siblings(const sp_resolver *r)
{
    const sp_resolved *out = r->out;
    int count;
    const sp_keyed *order = sp_aliases_by_offset(r->arena, out, &count);
    if (count < 2)
        return true;
    sp_skyline *skyline = sp_skyline_new(r->arena, out->set_count);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const sp_buffer *alias = &out->buffers[order[i].index];
        sp_roof roof = sp_skyline_highest(skyline, alias->sets);
        if (roof.height > order[i].key)
            ok = sp_error(r->findings, alias->desc->loc,
                          "aliases '%s' and '%s' conflict, but overlap at %s %" PRId64 " of '%s'",
                          out->buffers[roof.owner].name, alias->name, sp_spaces[out->space].unit,
                          alias->alias_offset, out->buffers[alias->host].name);
        sp_skyline_raise(skyline, alias->sets,
                         (sp_roof){order[i].key + alias->bytes, order[i].index});
    }
    return ok;
}

bool sp_resolve_relations(const sp_resolver *r)
{
    sp_resolved *out = r->out;
    additions *added = SP_NEW(r->arena, additions, out->buffer_count);
    bool ok = true;
    out->set_count = sp_flow_set_count(&r->layout->flow);
    add_pairs(r, added);
    for (int i = 0; i < out->buffer_count; i++) {
        sp_buffer *alias = &out->buffers[i];
        if (alias->host < 0)
            continue;
        sp_buffer *host = &out->buffers[alias->host];
        find_sets(r, alias, &added[i]);
        add(r->arena, &added[alias->host].live, alias->live);
        add(r->arena, &added[alias->host].held, alias->held);
        if (takes_room(r, alias))
            host->align = sp_max(host->align, alias->align);
        ok &= check_alias(r, alias, host);
    }
    out->alignment = 1;
    for (int i = 0; i < out->buffer_count; i++) {
        sp_buffer *buffer = &out->buffers[i];
        if (buffer->host >= 0)
            continue;
        find_sets(r, buffer, &added[i]);
        if (takes_room(r, buffer))
            out->alignment = sp_max(out->alignment, buffer->align);
        ok &= check_pin(r, buffer);
    }
    return ok && check_siblings(r);
}

/* Finds a phase in which `giver` is used without `taker`, and a concurrent one in which `taker` is
 * used without `giver` or is written anew. */
static bool find_race(sp_arena *arena, const sp_flow *flow, const sp_buffer *giver,
                      const sp_buffer *taker, int *givers_phase, int *takers_phase)
{
    sp_runs given = sp_phases_without(arena, giver->live, taker->live);
    sp_runs taken =
        sp_runs_union(arena, sp_phases_without(arena, taker->live, giver->live), taker->fresh);
    int set = sp_runs_meet(sp_flow_sets(arena, flow, given), sp_flow_sets(arena, flow, taken));
    if (set < 0)
        return false;
    sp_runs together = sp_flow_phases_of(arena, flow, set);
    *givers_phase = sp_runs_meet(together, given);
    *takers_phase = sp_runs_meet(together, taken);
    return true;
}

sp_alias_race *sp_find_alias_races(sp_arena *arena, const sp_resolved *resolved, int *count)
{
    enum { MAX_RACES = 8 };
    const sp_flow *flow = &resolved->layout->flow;
    sp_alias_race *races = NULL;
    *count = 0;
    if (!flow->concurrent_count)
        return NULL;
    sp_arena *scratch = sp_arena_child(arena);
    for (int i = 0; i < resolved->buffer_count && *count < MAX_RACES; i++) {
        const sp_buffer *alias = &resolved->buffers[i];
        if (alias->host < 0 || (!alias->bytes && !sp_buffer_varies(resolved->layout, alias->desc)))
            continue;
        sp_arena_reset(scratch);
        const sp_buffer *host = &resolved->buffers[alias->host];
        sp_alias_race race = {.alias = i};
        if (find_race(scratch, flow, host, alias, &race.hosts_phase, &race.aliases_phase) ||
            find_race(scratch, flow, alias, host, &race.aliases_phase, &race.hosts_phase))
            *SP_PUSH(arena, races, *count) = race;
    }
    sp_arena_free(scratch);
    return races;
}
