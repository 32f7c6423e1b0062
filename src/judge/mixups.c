#include "judge/mixups.h"

/* One use of a barrier. */
typedef struct {
    uint32_t warps;                         /* of the block, that have come */
    uint32_t arrived, needed;               /* threads */
    sp_kept_access arrivals[SP_WARP_LANES]; /* by warp */
} use;

typedef struct {
    use uses[2];
    int current; /* the other is the last that ended */
} barrier;

struct sp_mixups {
    sp_pairs *pairs;
    sp_order *order;
    barrier *barriers[SP_MAX_CLUSTER_BLOCKS][SP_NAMED_BARRIERS]; /* NULL until one has a count */
};

sp_mixups *sp_mixups_new(sp_pairs *pairs, sp_order *order)
{
    sp_mixups *mixups = SP_SPEND(&order->memory, sp_mixups, 1);
    mixups->pairs = pairs;
    mixups->order = order;
    return mixups;
}

static void end_use(barrier *b)
{
    b->current ^= 1;
    b->uses[b->current].warps = b->uses[b->current].arrived = 0;
}

static void hold_against(sp_mixups *mixups, const use *last, const sp_event *event,
                         sp_kept_access arrival)
{
    const uint32_t own = 1U << event->warp;
    if (!last->needed || (last->warps & own && !(last->arrivals[event->warp].flags & SP_NO_WAIT)))
        return;
    sp_view views[SP_WARP_LANES];
    const int view_count = sp_order_views(mixups->order, event, event->lanes, views);
    SP_EACH_LANE(warp, last->warps & ~own)
    {
        sp_kept_access earlier = last->arrivals[warp];
        bool is_known = false;
        for (int i = 0; i < view_count; i++)
            is_known |= sp_clock_unknown(views[i].clock, earlier.warp, earlier.lanes,
                                         earlier.time) != earlier.lanes;
        if (is_known)
            continue;
        const bool is_sure = !mixups->pairs->made_up_barrier;
        earlier.lanes &= -earlier.lanes;
        arrival.lanes &= -arrival.lanes;
        sp_keep_pair(mixups->pairs, &(sp_pair){SP_MIXED_UP,
                                               is_sure ? SP_CERTAIN : SP_DOUBTFUL,
                                               is_sure ? 0 : 1U << SP_DOUBT_OPERAND,
                                               {earlier, arrival},
                                               event->block,
                                               (uint32_t)event->barrier});
        return;
    }
}

/* A warp arrives when the last of its lanes does. */
static void arrive(sp_mixups *mixups, barrier *b, const sp_event *event)
{
    const sp_threads *threads = &mixups->order->threads;
    use *now = &b->uses[b->current];
    const uint32_t own = 1U << event->warp;
    const bool is_new = !(now->warps & own) || now->arrivals[event->warp].lanes & event->lanes;
    if (is_new && now->needed && now->arrived >= now->needed) {
        end_use(b);
        now = &b->uses[b->current];
    }
    sp_kept_access arrival = {.time = threads->now,
                              .lanes = event->lanes,
                              .site = event->site,
                              .flags = event->flags,
                              .warp = (uint16_t)sp_warp_of(threads, event),
                              .kind = (uint8_t)event->kind};
    if (is_new)
        now->arrived += SP_WARP_LANES;
    else
        arrival.lanes |= now->arrivals[event->warp].lanes;
    now->warps |= own;
    now->needed = event->count;
    now->arrivals[event->warp] = arrival;
    const sp_warp *warp = &threads->warps[arrival.warp];
    if ((arrival.lanes | warp->absent | warp->exited) == SP_ALL_LANES)
        hold_against(mixups, &b->uses[!b->current], event, arrival);
}

void sp_mixups_step(sp_mixups *mixups, const sp_event *event)
{
    barrier **b = &mixups->barriers[event->block][event->barrier];
    if (!*b && event->count)
        *b = SP_SPEND(&mixups->order->memory, barrier, 1);
    if (*b && event->kind == SP_EVENT_BARRIER_ARRIVE)
        arrive(mixups, *b, event);
    else if (*b && (*b)->uses[(*b)->current].warps)
        end_use(*b);
}
