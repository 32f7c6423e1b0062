/* Each piece of advice is found by changing the packer's items and packing them again. */
#include "plan/advice.h"

#include "base/arith.h"
#include "layout/flow.h"
#include "layout/geometry.h"
#include "plan/placement.h"
#include "plan/verdict.h"

enum {
    MAX_HOLD_TRIALS = 64,
    EFFORT_DIVISOR = 100 /* a trial gets the plan's effort divided by this */
};

typedef struct {
    sp_arena *arena; /* for the advice */
    sp_arena *work, *scratch;
    const sp_placement *placement;
    const sp_resolved *resolved;
    sp_pack_problem problem;
    sp_item *items; /* the problem's; each trial puts back what it changed */
    int64_t effort;
    sp_advice advice;
} adviser;

/* Every change drops a constraint, so the plan's own offsets would still do and the result is never
 * larger, unless pins collide in them. */
static sp_what_if try_items(const adviser *a, int64_t effort)
{
    sp_arena_reset(a->scratch);
    sp_pack_options options = {.effort = effort, .capacity = -1};
    int64_t bytes = sp_pack(a->scratch, &a->problem, &options).bytes;
    return (sp_what_if){
        .bytes = a->placement->collision_count ? bytes : sp_min(bytes, a->placement->bytes)};
}

static sp_what_if try_size(const adviser *a, int buffer, int64_t bytes)
{
    sp_item kept = a->items[buffer];
    a->items[buffer].size = bytes;
    a->items[buffer].overread = bytes ? kept.overread : 0;
    sp_what_if result = try_items(a, a->effort);
    a->items[buffer] = kept;
    return result;
}

/* The sets that a buffer would be in if it were held only in the phases `used`. */
static sp_runs released_sets(const adviser *a, const sp_buffer *buffer, sp_runs used)
{
    const sp_flow *flow = &a->resolved->layout->flow;
    int first_pair = sp_flow_set_count(flow), skipped = sp_runs_search(buffer->sets, first_pair);
    int count = buffer->sets.count - skipped;
    sp_run *pairs = sp_copy(a->work, buffer->sets.items + skipped, (size_t)count, sizeof *pairs);
    if (count)
        pairs->begin = (int)sp_max(pairs->begin, first_pair);
    return sp_runs_union(a->work, sp_flow_sets(a->work, flow, used), (sp_runs){pairs, count});
}

/* Releases every buffer that is held beyond its use, and lists them from the smallest up. */
static sp_keyed *release_all(const adviser *a, int *count)
{
    const sp_resolved *resolved = a->resolved;
    sp_runs *used = SP_NEW(a->work, sp_runs, resolved->buffer_count);
    for (int i = 0; i < resolved->buffer_count; i++) {
        int owner = sp_outermost(resolved, i);
        used[owner] = sp_runs_union(a->work, used[owner], resolved->buffers[i].live);
    }
    sp_keyed *released = NULL;
    *count = 0;
    for (int i = 0; i < resolved->buffer_count; i++) {
        if (!a->items[i].size || sp_runs_equal(used[i], resolved->buffers[i].held))
            continue;
        a->items[i].sets = released_sets(a, &resolved->buffers[i], used[i]);
        *SP_PUSH(a->work, released, *count) = (sp_keyed){a->items[i].size, i};
    }
    sp_sort_keyed(released, *count);
    return released;
}

/* Two buffers of a loop often save nothing until both are fresh. So all are released, and then
 * each is held again if that costs nothing; those that are left have the saving between them. */
static void advise_holds(adviser *a)
{
    int count;
    sp_keyed *released = release_all(a, &count);
    sp_what_if best = count ? try_items(a, a->effort) : (sp_what_if){.bytes = INT64_MAX};
    for (int k = 0; best.bytes < a->placement->bytes && k < count && k < MAX_HOLD_TRIALS; k++) {
        sp_item *item = &a->items[released[k].index];
        sp_runs sets = item->sets;
        item->sets = a->resolved->buffers[released[k].index].sets;
        if (try_items(a, a->effort).bytes > best.bytes)
            item->sets = sets;
    }
    while (count-- > 0) {
        int i = released[count].index;
        sp_runs held = a->resolved->buffers[i].sets;
        if (best.bytes < a->placement->bytes && !sp_runs_equal(a->items[i].sets, held) &&
            a->advice.hold_count < SP_MAX_ADVICE)
            *SP_PUSH(a->arena, a->advice.holds, a->advice.hold_count) = (sp_hold_advice){i, best};
        a->items[i].sets = held;
    }
}

/* The widest swizzle that does as well as the padding and costs no bytes, or 0. */
static int free_swizzle(sp_buffer unpadded, int64_t threads, int wavefronts)
{
    int64_t row = unpadded.row_stride * unpadded.type->bits, bytes = unpadded.bytes;
    int64_t align = unpadded.own_align;
    for (int span = 128; span >= 32 && !unpadded.desc->per_thread; span /= 2) {
        unpadded.swizzle = span;
        unpadded.own_align = sp_max(align, INT64_C(8) * span);
        if (row % (INT64_C(8) * span) || !sp_measure_buffer(&unpadded, threads) ||
            unpadded.bytes > bytes)
            continue;
        int swizzled = sp_total_wavefronts(&unpadded, threads);
        if (swizzled >= 0 && swizzled <= wavefronts)
            return span;
    }
    return 0;
}

static void advise_pad(adviser *a, int index)
{
    const sp_buffer *buffer = &a->resolved->buffers[index];
    int64_t threads = a->resolved->threads;
    sp_buffer unpadded = *buffer;
    unpadded.pad = 0;
    sp_measure_buffer(&unpadded, threads);
    sp_pad_advice *pad = SP_PUSH(a->arena, a->advice.pads, a->advice.pad_count);
    *pad = (sp_pad_advice){.buffer = index,
                           .wavefronts = sp_total_wavefronts(buffer, threads),
                           .unpadded_wavefronts = sp_total_wavefronts(&unpadded, threads),
                           .added_bytes = buffer->bytes - unpadded.bytes,
                           .unpadded.bytes = a->placement->bytes};
    if (!buffer->pad)
        return;
    pad->swizzle = free_swizzle(unpadded, threads, pad->wavefronts);
    if (buffer->host < 0)
        pad->unpadded = try_size(a, index, unpadded.bytes);
}

static void advise_buffers(adviser *a)
{
    if (!a->placement->no_overlap)
        advise_holds(a);
    for (int i = 0; i < a->resolved->buffer_count; i++) {
        const sp_buffer_desc *desc = a->resolved->buffers[i].desc;
        if (desc->auto_pad && a->advice.pad_count < SP_MAX_ADVICE)
            advise_pad(a, i);
        if (desc->per_thread && a->advice.scratch_count < SP_MAX_ADVICE)
            *SP_PUSH(a->arena, a->advice.scratch, a->advice.scratch_count) =
                (sp_scratch_advice){i, try_size(a, i, 0)};
    }
}

static void advise_overreads(adviser *a)
{
    sp_pack_problem kept = a->problem;
    sp_item *items = sp_edit_items(a->work, &a->problem);
    for (int i = 0; i < kept.item_count; i++) {
        a->advice.has_overreads |= a->resolved->buffers[i].overread > 0;
        items[i].overread = 0;
    }
    if (a->advice.has_overreads)
        a->advice.without_overreads = try_items(a, a->effort);
    a->problem = kept;
}

sp_advice sp_advise(sp_arena *arena, const sp_placement *placement, int64_t effort)
{
    adviser a = {.arena = arena,
                 .work = sp_arena_child(arena),
                 .placement = placement,
                 .resolved = placement->resolved,
                 .effort = sp_ceil_div(effort, EFFORT_DIVISOR)};
    a.scratch = sp_arena_child(a.work);
    a.problem = sp_problem_of(a.work, a.resolved, placement->no_overlap);
    a.items = sp_edit_items(a.work, &a.problem);
    a.advice.skipped = a.resolved->buffer_count > SP_MAX_ADVISED_BUFFERS;
    if (!a.advice.skipped) {
        advise_buffers(&a);
        advise_overreads(&a);
    }
    a.advice.has_pins = sp_has_pins(a.resolved);
    if (a.advice.has_pins) {
        for (int i = 0; i < a.problem.item_count; i++)
            a.items[i].pin = -1;
        a.advice.unpinned = try_items(&a, a.advice.skipped ? a.effort : effort);
    }
    sp_arena_free(a.work);
    if (placement->tensor) {
        sp_advice tensor = sp_advise(arena, placement->tensor, effort);
        a.advice.tensor = sp_copy(arena, &tensor, 1, sizeof tensor);
    }
    return a.advice;
}

/* The plan that advice is for, and the space whose size a change would alter. */
typedef struct {
    const sp_goal *goal;
    const sp_placement *placement;
    sp_memory_space space;
} advised_plan;

static void count_blocks(sp_what_if *what_if, advised_plan plan)
{
    const sp_placement *placement = plan.placement;
    int64_t sizes[] = {[SP_SHARED] = placement->bytes, [SP_TENSOR] = sp_tensor_columns(placement)};
    sizes[plan.space] = what_if->bytes;
    sp_residency now = sp_residency_if_resized(plan.goal, placement, placement->resolved,
                                               sizes[SP_SHARED], sizes[SP_TENSOR]);
    what_if->blocks_per_sm = now.blocks;
    what_if->warps_per_sm = now.warps;
}

static sp_advice with_blocks(sp_arena *arena, sp_advice own, advised_plan plan)
{
    own.holds = sp_copy(arena, own.holds, (size_t)own.hold_count, sizeof *own.holds);
    own.pads = sp_copy(arena, own.pads, (size_t)own.pad_count, sizeof *own.pads);
    own.scratch = sp_copy(arena, own.scratch, (size_t)own.scratch_count, sizeof *own.scratch);
    for (int i = 0; i < own.hold_count; i++)
        count_blocks(&own.holds[i].if_fresh, plan);
    for (int i = 0; i < own.pad_count; i++)
        count_blocks(&own.pads[i].unpadded, plan);
    for (int i = 0; i < own.scratch_count; i++)
        count_blocks(&own.scratch[i].without, plan);
    if (own.has_pins)
        count_blocks(&own.unpinned, plan);
    if (own.has_overreads)
        count_blocks(&own.without_overreads, plan);
    return own;
}

sp_advice sp_advice_for(sp_arena *arena, const sp_advice *common, const sp_goal *goal,
                        const sp_placement *placement, int64_t effort)
{
    sp_advice own = with_blocks(arena, *common, (advised_plan){goal, placement, SP_SHARED});
    if (common->tensor) {
        sp_advice tensor =
            with_blocks(arena, *common->tensor, (advised_plan){goal, placement, SP_TENSOR});
        own.tensor = sp_copy(arena, &tensor, 1, sizeof tensor);
    }
    if (own.scratch_count)
        sp_find_largest_block(arena, goal, placement, sp_ceil_div(effort, EFFORT_DIVISOR), &own);
    return own;
}
