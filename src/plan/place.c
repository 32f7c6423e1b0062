#include "plan/place.h"

#include "base/arith.h"
#include "layout/flow.h"
#include "plan/audit.h"
#include "plan/handovers.h"

#include <inttypes.h>

/* Moves each unpinned buffer down to just above the conflicting ones beneath it, as a header will
 * at run time. */
static void settle(sp_arena *arena, const sp_resolved *resolved, const sp_pack_problem *problem,
                   int64_t *offsets)
{
    int count;
    const sp_keyed *order = sp_solid_by_offset(arena, resolved, offsets, &count);
    sp_skyline *skyline = sp_skyline_new(arena, problem->set_count);
    for (int k = 0; k < count; k++) {
        int i = order[k].index;
        const sp_item *item = &problem->items[i];
        if (item->pin < 0)
            offsets[i] = sp_align_up(sp_skyline_highest(skyline, item->sets).height, item->align);
        sp_skyline_raise(skyline, item->sets, (sp_roof){offsets[i] + item->size, i});
    }
}

sp_packing sp_pack_space(sp_arena *arena, const sp_resolved *resolved,
                         const sp_plan_options *options, bool size_only)
{
    sp_pack_problem problem = sp_problem_of(arena, resolved, options->no_overlap);
    sp_packing packing =
        sp_pack(arena, &problem, &(sp_pack_options){.effort = options->effort, .capacity = -1});
    if (size_only && packing.bytes == packing.lower_bound)
        return packing;
    int64_t *offsets = packing.offsets;
    if (resolved->layout->runtime_count && resolved->space == SP_SHARED)
        settle(arena, resolved, &problem, offsets);
    else if (!options->no_overlap)
        sp_unshare(arena, resolved, problem, options->effort, packing.bytes, offsets);

    packing.bytes = 0;
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        if (buffer->host >= 0 && buffer->bytes)
            offsets[i] = offsets[buffer->host] + buffer->alias_offset;
        packing.bytes = sp_max(packing.bytes, offsets[i] + buffer->bytes + buffer->overread);
    }
    return packing;
}

static void find_offsets(sp_arena *arena, sp_placement *placement, const sp_plan_options *options)
{
    const sp_resolved *resolved = placement->resolved;
    sp_arena *scratch = sp_arena_child(arena);
    sp_packing packing = sp_pack_space(scratch, resolved, options, false);
    placement->offsets =
        sp_copy(arena, packing.offsets, (size_t)resolved->buffer_count, sizeof *packing.offsets);
    sp_arena_free(scratch);
    placement->bytes = packing.bytes;
    placement->lower_bound = packing.lower_bound;
    placement->optimal = packing.bytes == packing.lower_bound;
    for (int i = 0; i < resolved->buffer_count; i++) {
        if (resolved->buffers[i].host < 0)
            placement->unpacked_bytes += resolved->buffers[i].bytes;
    }
}

static void find_peak(sp_arena *arena, sp_placement *placement)
{
    const sp_resolved *resolved = placement->resolved;
    sp_arena *scratch = sp_arena_child(arena);
    sp_pack_problem problem = sp_problem_of(scratch, resolved, placement->no_overlap);
    int64_t *steps = SP_NEW(scratch, int64_t, problem.set_count + 1);
    for (const sp_item *item = problem.items; item < problem.items + problem.item_count; item++) {
        for (int r = 0; r < item->sets.count; r++) {
            steps[item->sets.items[r].begin] += item->size;
            steps[item->sets.items[r].end] -= item->size;
        }
    }
    int64_t load = 0;
    for (int set = 0; set < problem.set_count; set++) {
        load += steps[set];
        if (load > placement->peak_bytes) {
            placement->peak_bytes = load;
            placement->peak_set = set;
        }
    }
    sp_arena_free(scratch);
    placement->peak_phases = sp_flow_phases_of(arena, &resolved->layout->flow, placement->peak_set);
}

static bool check(sp_arena *arena, sp_findings *findings, const sp_placement *placement)
{
    const sp_resolved *resolved = placement->resolved;
    for (int i = 0; i < resolved->buffer_count; i++) {
        if (placement->offsets[i] > SP_MAX_BYTES)
            return sp_error(findings, resolved->buffers[i].desc->loc,
                            "'%s' would lie at offset %" PRId64 ", past the limit of 2^40",
                            resolved->buffers[i].name, placement->offsets[i]);
    }
    const char *fault =
        sp_audit(arena, resolved, placement->offsets, placement->no_overlap, placement->bytes);
    if (!fault && placement->bytes < placement->lower_bound)
        fault = "it is smaller than its lower bound";
    return !fault || sp_error(findings, resolved->layout->loc,
                              "the plan failed its check (%s); this is a bug in smemplan", fault);
}

sp_placement *sp_place(sp_arena *arena, sp_findings *findings, const sp_resolved *resolved,
                       const sp_plan_options *options)
{
    sp_placement *placement = SP_NEW(arena, sp_placement, 1);
    placement->resolved = resolved;
    placement->no_overlap = options->no_overlap;
    find_offsets(arena, placement, options);
    if (!check(arena, findings, placement))
        return NULL;
    if (sp_has_pins(resolved))
        placement->collisions = sp_find_collisions(
            arena, resolved, placement->offsets, options->no_overlap, &placement->collision_count);
    placement->alias_races = sp_find_alias_races(arena, resolved, &placement->alias_race_count);
    sp_find_handovers(arena, placement);
    find_peak(arena, placement);
    if (resolved->tensor)
        placement->tensor = sp_place(arena, findings, resolved->tensor, options);
    return placement->tensor || !resolved->tensor ? placement : NULL;
}
