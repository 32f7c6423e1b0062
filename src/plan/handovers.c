/* Where bytes pass from one buffer to another, and what the kernel must do there. */
#include "plan/placement.h"

#include "base/arith.h"

#include <stdlib.h>

/* Pins that collide share bytes but hand nothing over, and their pairs can be very many. */
enum { MAX_COLLIDING_PAIRS = 2000000 };

const char *sp_need_name(sp_need need)
{
    static const char *const names[SP_NEED_KINDS] = {"barrier", "mbarrier-inval", "proxy-fence",
                                                     "cluster-barrier", "tcgen05-fence"};
    return names[need];
}

const char *sp_describe_needs(sp_arena *arena, unsigned needs)
{
    sp_text list = {.arena = arena};
    sp_list_add(&list, "%s",
                needs & 1U << SP_NEEDS_CLUSTER_BARRIER ? "cluster barrier" : "barrier");
    if (needs & 1U << SP_NEEDS_MBARRIER_INVAL)
        sp_list_add(&list, "mbarrier.inval");
    if (needs & 1U << SP_NEEDS_PROXY_FENCE)
        sp_list_add(&list, "fence.proxy.async");
    if (needs & 1U << SP_NEEDS_TENSOR_FENCE)
        sp_list_add(&list, "tcgen05.fence");
    return list.data;
}

/* What each buffer, with its aliases, needs when its bytes go to another. */
static unsigned *needs_on_leaving(sp_arena *arena, const sp_resolved *resolved)
{
    unsigned *needs = SP_NEW(arena, unsigned, resolved->buffer_count);
    for (int i = 0; i < resolved->buffer_count; i++) {
        const sp_buffer *buffer = &resolved->buffers[i];
        if (buffer->bytes)
            needs[sp_outermost(resolved, i)] |=
                1U << SP_NEEDS_BARRIER |
                (buffer->type->has_mbarrier ? 1U << SP_NEEDS_MBARRIER_INVAL : 0) |
                (buffer->swizzle ? 1U << SP_NEEDS_PROXY_FENCE : 0) |
                (resolved->cluster_size > 1 ? 1U << SP_NEEDS_CLUSTER_BARRIER : 0);
    }
    return needs;
}

static sp_handover handover_between(const sp_resolved *resolved, const unsigned *needs, int a,
                                    int b)
{
    const sp_buffer *buffers = resolved->buffers;
    bool a_first = buffers[a].held.items[0].begin < buffers[b].held.items[0].begin;
    sp_handover handover = {.from = a_first ? a : b, .to = a_first ? b : a};
    sp_runs held = buffers[handover.from].held;
    handover.before = buffers[handover.to].held.items[0].begin;
    handover.after = held.items[sp_runs_search(held, handover.before) - 1].end - 1;
    handover.repeats =
        held.items[held.count - 1].end > resolved->layout->flow.earliest[handover.before];
    /* The receiver's barriers need invalidating only if it gives the bytes back. */
    unsigned spared = handover.repeats ? 0 : 1U << SP_NEEDS_MBARRIER_INVAL;
    handover.needs = needs[handover.from] | (needs[handover.to] & ~spared);
    return handover;
}

static int by_program_order(const void *left, const void *right)
{
    const sp_handover *a = left, *b = right;
    if (a->before != b->before)
        return sp_compare(a->before, b->before);
    if (a->after != b->after)
        return sp_compare(a->after, b->after);
    return a->from != b->from ? sp_compare(a->from, b->from) : sp_compare(a->to, b->to);
}

/* False if the list had to stop. */
static bool list_handovers(sp_arena *arena, sp_arena *scratch, sp_placement *placement)
{
    const sp_resolved *resolved = placement->resolved;
    const unsigned *needs = needs_on_leaving(scratch, resolved);
    int count, colliding = 0;
    const sp_keyed *order = sp_solid_by_offset(scratch, resolved, placement->offsets, &count);
    for (int k = 0; k < count; k++) {
        const sp_buffer *lower = &resolved->buffers[order[k].index];
        for (int u = k + 1; u < count && order[u].key < order[k].key + lower->bytes; u++) {
            if (sp_runs_meet(lower->sets, resolved->buffers[order[u].index].sets) >= 0) {
                if (++colliding > MAX_COLLIDING_PAIRS)
                    return false;
                continue;
            }
            if (placement->handover_count == SP_MAX_HANDOVERS)
                return false;
            *SP_PUSH(arena, placement->handovers, placement->handover_count) =
                handover_between(resolved, needs, order[k].index, order[u].index);
        }
    }
    return true;
}

void sp_find_handovers(sp_arena *arena, sp_placement *placement)
{
    sp_arena *scratch = sp_arena_child(arena);
    placement->handovers_truncated = !list_handovers(arena, scratch, placement);
    sp_arena_free(scratch);
    if (placement->handover_count)
        qsort(placement->handovers, (size_t)placement->handover_count, sizeof(sp_handover),
              by_program_order);
}
