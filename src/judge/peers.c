#include "judge/peers.h"

#include "judge/history.h"

typedef struct {
    sp_past *visits; /* by other blocks, that no thread of this one knew at its exit */
    int exited;      /* threads */
    int exit_site, exit_warp;
    uint32_t exit_lanes;
} block_state;

typedef struct {
    uint32_t arrived;       /* when it last came to the cluster's barrier */
    uint32_t known_started; /* 1 << block */
    /* Its last store to another block, until it releases with a scope that reaches there. */
    sp_kept_access remote_store;
    int remote_owner;
    uint32_t remote_address;
} warp_state;

struct sp_peers {
    sp_pairs *pairs;
    sp_order *order;
    sp_pair_weight weight;
    sp_history history;
    block_state blocks[SP_MAX_CLUSTER_BLOCKS];
    warp_state *warps;
    unsigned made_up; /* the flags of all visits */
};

sp_peers *sp_peers_new(sp_pairs *pairs, sp_order *order, sp_pair_weight weight)
{
    sp_peers *peers = SP_SPEND(&order->memory, sp_peers, 1);
    *peers = (sp_peers){pairs, order, weight, .history = {.threads = &order->threads},
                        .warps = SP_SPEND(&order->memory, warp_state, order->threads.warp_count)};
    return peers;
}

static void keep(const sp_peers *peers, sp_pair pair, unsigned doubts)
{
    pair.doubts = sp_made_up_doubts(peers->made_up);
    pair.weight = pair.doubts ? SP_DOUBTFUL : peers->weight;
    if (pair.accesses[0].kind == SP_EVENT_BULK_READ &&
        pair.accesses[0].warp / peers->order->threads.warps_per_block == pair.memory)
        pair = (sp_pair){SP_SOURCE_EXITS, SP_TOLERATED, 0, {pair.accesses[0], pair.accesses[1]},
                         pair.memory,     pair.address};
    pair.doubts |= peers->weight == SP_DOUBTFUL ? doubts : 0;
    for (int i = 0; i < 2; i++)
        pair.accesses[i].lanes &= -pair.accesses[i].lanes;
    sp_keep_pair(peers->pairs, &pair);
}

static bool has_heard_from(const sp_peers *peers, const sp_event *event, uint32_t lanes, int block)
{
    sp_view views[SP_WARP_LANES];
    int per_block = peers->order->threads.warps_per_block;
    for (int i = sp_order_views(peers->order, event, lanes, views); i--;) {
        for (int warp = block * per_block; warp < (block + 1) * per_block; warp++) {
            if (views[i].clock->all[warp] || views[i].clock->lanes[warp])
                return true;
        }
    }
    return false;
}

static void visit(sp_peers *peers, const sp_event *event, const sp_touch *touch)
{
    int warp = sp_warp_of(&peers->order->threads, event);
    uint32_t lanes = sp_acting_lanes(touch), *started = &peers->warps[warp].known_started;
    peers->made_up |= event->flags;
    if (!(*started >> touch->owner & 1) && !has_heard_from(peers, event, lanes, touch->owner)) {
        sp_kept_access access = {.lanes = lanes,
                                 .site = event->site,
                                 .warp = (uint16_t)warp,
                                 .kind = (uint8_t)event->kind};
        keep(peers,
             (sp_pair){SP_BEFORE_START, .accesses = {access, access}, touch->owner, touch->low},
             1U << SP_DOUBT_FLAG);
    }
    *started |= 1U << touch->owner;
    sp_remember(&peers->history, &peers->blocks[touch->owner].visits, event,
                sp_order_column(peers->order, event, touch->ending), lanes, touch->low);
}

/* Even a relaxed barrier tells that the others have run all that came before their arrival. */
static void pass_barrier(sp_peers *peers, block_state *block)
{
    sp_threads *threads = &peers->order->threads;
    sp_clock *arrived = sp_clock_new(&threads->clocks);
    for (int warp = 0; warp < threads->warp_count; warp++)
        sp_clock_raise(&threads->clocks, &arrived, warp, SP_ALL_LANES, peers->warps[warp].arrived);
    sp_forget_known(&peers->history, &block->visits, &(sp_view){arrived, SP_ALL_LANES, 0});
    sp_clock_share(&threads->clocks, &arrived, NULL);
}

/* An arrival at another block with the scope of one's own may free a buffer, but publishes nothing.
 */
static void check_scope(const sp_peers *peers, warp_state *warp, const sp_event *event)
{
    const sp_event_kind kind = event->kind;
    const sp_kept_access access = {.lanes = event->lanes & -event->lanes,
                                   .site = event->site,
                                   .warp = (uint16_t)sp_warp_of(&peers->order->threads, event),
                                   .kind = (uint8_t)kind};
    if (kind == SP_EVENT_STORE && event->owner != event->block) {
        warp->remote_store = access;
        warp->remote_owner = event->owner;
        warp->remote_address = event->address[sp_first_lane(event->lanes)];
    } else if (kind == SP_EVENT_CLUSTER_ARRIVE || kind == SP_EVENT_BARRIER_ARRIVE ||
               ((kind == SP_EVENT_FENCE || kind == SP_EVENT_MBARRIER_ARRIVE) &&
                event->scope != SP_SCOPE_BLOCK)) {
        warp->remote_store.lanes = 0;
    } else if (kind == SP_EVENT_MBARRIER_ARRIVE && warp->remote_store.lanes &&
               event->mbarrier_owner == warp->remote_owner) {
        sp_keep_pair(peers->pairs, &(sp_pair){SP_NARROW_SCOPE,
                                              SP_TOLERATED,
                                              0,
                                              {warp->remote_store, access},
                                              warp->remote_owner,
                                              warp->remote_address});
    }
}

static void note_exit(sp_peers *peers, block_state *block, const sp_event *event)
{
    sp_view views[SP_WARP_LANES];
    for (int i = sp_order_views(peers->order, event, event->lanes, views); i--;)
        sp_forget_known(&peers->history, &block->visits, &views[i]);
    block->exited += sp_lane_count(event->lanes);
    block->exit_site = event->site;
    block->exit_warp = sp_warp_of(&peers->order->threads, event);
    block->exit_lanes = event->lanes;
}

void sp_peers_step(sp_peers *peers, const sp_event *event, const sp_touches *touches)
{
    for (int i = 0; i < touches->count; i++) {
        if (touches->items[i].owner != event->block && !touches->items[i].in_tensor_memory)
            visit(peers, event, &touches->items[i]);
    }
    block_state *block = &peers->blocks[event->block];
    warp_state *warp = &peers->warps[sp_warp_of(&peers->order->threads, event)];
    if (peers->pairs->launch->simulated)
        check_scope(peers, warp, event);
    if (event->kind == SP_EVENT_BULK_READ && event->flags & SP_HAS_MBARRIER &&
        peers->pairs->launch->simulated) {
        sp_remember(&peers->history, &block->visits, event,
                    sp_order_column(peers->order, event, SP_ENDS_WITH_MBARRIER), event->lanes,
                    event->address[sp_first_lane(event->lanes)]);
    } else if (event->kind == SP_EVENT_CLUSTER_ARRIVE) {
        warp->arrived = peers->order->threads.now;
    } else if (event->kind == SP_EVENT_CLUSTER_LEAVE) {
        warp->known_started = UINT32_MAX;
        if (block->visits)
            pass_barrier(peers, block);
    } else if (event->kind == SP_EVENT_EXIT) {
        note_exit(peers, block, event);
    }
}

void sp_peers_finish(sp_peers *peers, unsigned doubts)
{
    const sp_recorded_launch *launch = peers->pairs->launch;
    for (int owner = 0; owner < launch->cluster_blocks; owner++) {
        const block_state *block = &peers->blocks[owner];
        sp_kept_access leaving = {.lanes = block->exit_lanes,
                                  .site = block->exit_site,
                                  .warp = (uint16_t)block->exit_warp,
                                  .kind = SP_EVENT_EXIT};
        for (const sp_past *past = block->visits; past && block->exited >= launch->threads;
             past = past->next) {
            sp_kept_access access = {
                .lanes = past->lanes, .site = past->site, .warp = past->warp, .kind = past->kind};
            keep(peers,
                 (sp_pair){SP_AFTER_EXIT, .accesses = {access, leaving}, owner, past->address},
                 doubts);
        }
    }
}
