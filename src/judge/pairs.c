#include "judge/pairs.h"

#include "judge/proxy.h"

enum { LARGEST_FLAG = 8 };

sp_pairs *sp_pairs_new(sp_arena *arena, const sp_recorded_launch *launch)
{
    sp_pairs *pairs = SP_NEW(arena, sp_pairs, 1);
    *pairs = (sp_pairs){.launch = launch,
                        .place_of = SP_NEW(arena, int, launch->site_count),
                        .made_up_arguments = SP_NEW(arena, uint64_t, launch->site_count),
                        .keys = {.arena = arena}};
    sp_arena *scratch = sp_arena_child(arena);
    sp_names places = {.arena = scratch};
    for (int i = 0; i < launch->site_count; i++) {
        const sp_site *site = &launch->sites[i];
        int first =
            site->file
                ? sp_names_add(&places, sp_format(scratch, "%d %s", site->line, site->file), i)
                : -1;
        pairs->place_of[i] = first < 0 ? i : first;
    }
    sp_arena_free(scratch);
    return pairs;
}

static uint64_t key_of(const sp_pairs *pairs, const sp_pair *pair)
{
    uint64_t key = pair->kind == SP_IN_WARPGROUP ? SP_UNORDERED : pair->kind;
    for (int i = 0; i < 2; i++)
        key = sp_mix(key) +
              ((uint64_t)pairs->place_of[pair->accesses[i].site] << 8 | pair->accesses[i].kind);
    return key;
}

void sp_keep_pair(sp_pairs *pairs, const sp_pair *pair)
{
    uint64_t key = key_of(pairs, pair);
    int index = sp_keys_find(&pairs->keys, key);
    if (index >= 0) {
        if (sp_rank_of_pair(pair) > sp_rank_of_pair(&pairs->items[index]))
            pairs->items[index] = *pair;
    } else if (pairs->of_weight[pair->weight] < SP_MAX_PAIRS) {
        pairs->of_weight[pair->weight]++;
        sp_keys_add(&pairs->keys, key);
        *SP_PUSH(pairs->keys.arena, pairs->items, pairs->count) = *pair;
    } else {
        pairs->too_many |= pair->weight != SP_TOLERATED;
    }
}

void sp_add_chance_pairs(sp_pairs *pairs, const sp_pairs *other)
{
    for (int i = 0; i < other->count; i++) {
        sp_pair pair = other->items[i];
        if (pair.kind != SP_UNORDERED ||
            !(pair.accesses[0].traits & pair.accesses[1].traits & SP_IS_WRITE) ||
            sp_keys_find(&pairs->keys, key_of(pairs, &pair)) >= 0)
            continue;
        if (pair.weight != SP_TOLERATED) {
            pair.weight = SP_DOUBTFUL;
            pair.doubts |= 1U << SP_DOUBT_CHANCE;
        }
        for (int side = 0; side < 2; side++) {
            int site = pair.accesses[side].site;
            pairs->made_up_arguments[site] |= other->made_up_arguments[site];
        }
        sp_keep_pair(pairs, &pair);
    }
}

/* Whether this order finds nothing wrong with the pair. */
static bool is_sound_in(sp_order *order, const sp_event *event, const sp_pair *pair)
{
    const sp_kept_access *first = &pair->accesses[0], *second = &pair->accesses[1];
    sp_view views[SP_WARP_LANES];
    for (int i = sp_order_views(order, event, second->lanes, views); i--;) {
        if (pair->kind == SP_UNFENCED ? !sp_is_fenced(&order->threads, views[i].clock,
                                                      first->column, first->lanes, first->time)
                                      : sp_unordered_lanes(&order->threads, &views[i], first,
                                                           sp_is_in_pipeline(second->kind)) != 0)
            return false;
    }
    return true;
}

static bool is_plain(const sp_kept_access *access)
{
    return access->kind <= SP_EVENT_ATOMIC;
}

static bool lacks_only_init_fence(const sp_order *order, const sp_pair *pair)
{
    const sp_kept_access *first = &pair->accesses[0], *second = &pair->accesses[1];
    return first->kind == SP_EVENT_MBARRIER_INIT && second->traits & SP_IS_OF_MBARRIER &&
           sp_follows_relaxed_arrival(order->barriers, second->warp, first);
}

/* CUTLASS pads a ragged tile with stores where the rest comes by cp.async, and hands both to an MMA
 * by cp.async.mbarrier.arrive. True if a cp.async in the store's place would have been over. */
static bool stands_for_copy(sp_order *order, const sp_event *event, const sp_pair *pair)
{
    const sp_kept_access *store = &pair->accesses[0], *read = &pair->accesses[1];
    if (pair->kind != SP_UNFENCED || store->kind != SP_EVENT_STORE ||
        (read->kind != SP_EVENT_MMA_READ && read->kind != SP_EVENT_TENSOR_MMA_READ) ||
        !order->threads.warps[store->warp].ties_copies)
        return false;
    int column = sp_column_of(&order->threads, store->warp, SP_ENDS_WITH_COPY_GROUP);
    sp_view views[SP_WARP_LANES];
    for (int i = sp_order_views(order, event, read->lanes, views); i--;) {
        if (sp_clock_unknown(views[i].clock, column, store->lanes, store->time))
            return false;
    }
    return true;
}

/* An H100 starts a wgmma only once all four warps have come to it, though the ISA does not say so.
 * CUTLASS's tutorial relies on that, and has no barrier after its wait for cp.async. */
static bool relies_on_warpgroup(const sp_threads *threads, const sp_pair *pair)
{
    const sp_kept_access *copy = &pair->accesses[0], *read = &pair->accesses[1];
    const int per_block = threads->warps_per_block;
    if (pair->kind != SP_UNORDERED || copy->kind != SP_EVENT_COPY ||
        read->kind != SP_EVENT_MMA_READ || copy->warp / per_block != read->warp / per_block ||
        copy->warp % per_block / SP_WARPGROUP_WARPS != read->warp % per_block / SP_WARPGROUP_WARPS)
        return false;
    SP_EACH_LANE(lane, copy->lanes)
    {
        const sp_view own = sp_view_of_lane(threads, copy->warp, lane);
        if (sp_unordered_lanes(threads, &own, copy, false) >> lane & 1)
            return false;
    }
    return true;
}

static bool is_tolerated(const sp_pairs *pairs, const sp_pair *pair)
{
    const sp_kept_access *first = &pair->accesses[0], *second = &pair->accesses[1];
    if (pair->kind == SP_UNFENCED)
        return !(first->traits & SP_IS_WRITE) || first->kind == SP_EVENT_COPY ||
               (first->flags & SP_ALLOCATION && second->kind == SP_EVENT_BULK_WRITE);
    /* ptxas 13.0 makes a NOP of the fence, and CUTLASS's kernels for sm_100 leave one out. */
    if (pair->kind == SP_UNFENCED_INIT)
        return true;
    if (pair->kind == SP_IN_WARPGROUP)
        return true;
    if (second->flags & SP_ALLOCATION && second->kind == SP_EVENT_TENSOR_STORE)
        return true;
    return first->warp == second->warp && is_plain(first) && is_plain(second) &&
           (first->flags & second->flags & SP_VOLATILE ||
            !(pairs->launch->tells & SP_TELLS_VOLATILE));
}

static bool may_be_strong(const sp_pairs *pairs, const sp_kept_access *access)
{
    return access->traits & SP_IS_STRONG || access->flags & SP_MAY_BE_STRONG ||
           (!(pairs->launch->tells & SP_TELLS_FLAGS) && is_plain(access));
}

unsigned sp_made_up_doubts(unsigned flags)
{
    return (flags & SP_MADE_UP_ADDRESS ? 1U << SP_DOUBT_ADDRESS : 0) |
           (flags & SP_MADE_UP_PATH ? 1U << SP_DOUBT_PATH : 0);
}

static unsigned doubts_of_accesses(const sp_pairs *pairs, const sp_event *event,
                                   const sp_pair *pair)
{
    const sp_kept_access *first = &pair->accesses[0], *second = &pair->accesses[1];
    unsigned flags = first->flags | second->flags, tells = pairs->launch->tells;
    unsigned doubts =
        sp_made_up_doubts(flags) | (pairs->made_up_barrier ? 1U << SP_DOUBT_OPERAND : 0);
    if ((first->traits | second->traits) & SP_IS_UNSURE)
        doubts |= 1U << SP_DOUBT_EXTENT;
    if (pair->kind == SP_UNFENCED)
        return doubts | (tells & SP_TELLS_PROXY_FENCES ? 0 : 1U << SP_DOUBT_PROXY);
    bool both_store = first->traits & second->traits & SP_IS_WRITE &&
                      !((first->traits | second->traits) & (SP_IS_STRONG | SP_IS_OF_MBARRIER));
    /* What a tensor core made is not, as a rule, what a copy brings from global memory. */
    bool one_is_a_copy = (first->kind == SP_EVENT_COPY && !(first->flags & SP_UNKNOWN_VALUE)) ||
                         (second->kind == SP_EVENT_COPY && !(second->flags & SP_UNKNOWN_VALUE));
    if (both_store && pair->memory < SP_MAX_CLUSTER_BLOCKS &&
        ((flags & SP_UNKNOWN_VALUE && !one_is_a_copy) || !(tells & SP_TELLS_VALUES)))
        doubts |= 1U << SP_DOUBT_VALUE;
    if (!(first->traits & second->traits & SP_IS_STRONG) && event->bytes <= LARGEST_FLAG &&
        may_be_strong(pairs, first) && may_be_strong(pairs, second))
        doubts |= 1U << SP_DOUBT_CLASS;
    return doubts;
}

static void choose_lanes(sp_pair *pair)
{
    sp_kept_access *first = &pair->accesses[0], *second = &pair->accesses[1];
    uint32_t others = first->lanes & ~(second->lanes & -second->lanes);
    first->lanes = first->warp == second->warp && others ? others : first->lanes;
    first->lanes &= -first->lanes;
    others = second->lanes & ~first->lanes;
    second->lanes = first->warp == second->warp && others ? others : second->lanes;
    second->lanes &= -second->lanes;
}

void sp_weigh_pair(sp_pairs *pairs, sp_order *const orders[SP_LENIENCIES], const sp_event *event,
                   sp_pair pair)
{
    sp_order *lenient = orders[SP_LENIENT];
    bool in_lockstep = is_sound_in(orders[SP_LOCKSTEP], event, &pair);
    bool is_reserved =
        pair.memory < SP_MAX_CLUSTER_BLOCKS && pair.address < pairs->launch->static_start;
    /* The toolkit's own code relies on lockstep: cooperative groups in the reserved bytes, and a
     * cuda::pipeline as it is destroyed.
     */
    if (in_lockstep && (is_reserved || event->kind == SP_EVENT_MBARRIER_INVALIDATE))
        return;
    if (lacks_only_init_fence(orders[SP_STRICT], &pair))
        pair.kind = SP_UNFENCED_INIT;
    if (relies_on_warpgroup(&orders[SP_STRICT]->threads, &pair))
        pair.kind = SP_IN_WARPGROUP;
    pair.doubts = doubts_of_accesses(pairs, event, &pair);
    if (!in_lockstep && lenient && is_sound_in(lenient, event, &pair))
        pair.doubts |= lenient->doubts & ~(1U << SP_DOUBT_LOCKSTEP);
    if (in_lockstep || is_tolerated(pairs, &pair) ||
        stands_for_copy(orders[SP_STRICT], event, &pair)) {
        /* What is a warning at worst is not worth one when it may be nothing at all. */
        if (pair.doubts & (1U << SP_DOUBT_PROXY | 1U << SP_DOUBT_EXTENT))
            return;
        pair.weight = SP_TOLERATED;
        pair.doubts = in_lockstep ? 1U << SP_DOUBT_LOCKSTEP : 0;
    } else {
        pair.weight = pair.doubts ? SP_DOUBTFUL : SP_CERTAIN;
    }
    choose_lanes(&pair);
    sp_keep_pair(pairs, &pair);
}
