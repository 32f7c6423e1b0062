/* Each use of a barrier is a round: a clock that all who arrive release into, and that all who
 * leave acquire. A log has every arrival of a round before the first thread leaves it, and no
 * thread can be known to arrive for the next round sooner, so a round closes when the first thread
 * leaves. It also closes when it is full and yet another thread arrives. A thread may leave long
 * after that, so each remembers its own round. */
#include "judge/barriers.h"

#include <string.h>

typedef struct barrier_round {
    sp_clock *clock;
    sp_clock *came; /* when each lane made a relaxed arrival for the cluster; NULL if none did */
    int users;      /* lanes that have yet to leave, and a barrier while it has the round open */
    uint32_t open_mask; /* of a __syncwarp() that nobody has left yet; otherwise 0 */
    struct barrier_round *next_free;
} barrier_round;

typedef struct {
    barrier_round *open; /* NULL if nobody has arrived */
    uint32_t *arrived;   /* lanes, for each warp that it serves */
    int first_warp, warp_count;
    int arrived_warps;
    uint32_t needed; /* threads, counted in whole warps; 0 for all that have not exited */
} barrier;

/* The round that each lane is waiting in. */
typedef struct {
    uint32_t lanes;        /* those that are in one */
    barrier_round *of_all; /* if the whole warp came at once; then `rounds` is not filled in */
    barrier_round *rounds[SP_WARP_LANES];
} waiting;

typedef struct {
    waiting in_block, in_cluster; /* the first is for __syncwarp() too */
    sp_clock *exits;              /* what its exited lanes did; NULL while there are none */
    sp_clock *met; /* all that `came` to the cluster's rounds that it has left; may be NULL */
} warp_state;

struct sp_barriers {
    sp_threads *threads;
    sp_fences *fences;
    sp_leniency leniency;
    unsigned *doubts;
    barrier *named; /* SP_NAMED_BARRIERS for each block */
    barrier cluster;
    warp_state *warps;
    barrier_round *free_rounds;
    /* What relaxed arrivals at the cluster's barrier have published to their own block. */
    sp_clock *fenced_in_block[SP_MAX_CLUSTER_BLOCKS];
    sp_block_barrier last[SP_MAX_CLUSTER_BLOCKS];
};

static barrier new_barrier(sp_allowance *memory, int first_warp, int warp_count)
{
    return (barrier){.arrived = SP_SPEND(memory, uint32_t, warp_count),
                     .first_warp = first_warp,
                     .warp_count = warp_count};
}

sp_barriers *sp_barriers_new(sp_threads *threads, sp_fences *fences, sp_leniency leniency,
                             unsigned *doubts)
{
    sp_allowance *memory = threads->clocks.memory;
    int per_block = threads->warps_per_block;
    int named = threads->warp_count / per_block * SP_NAMED_BARRIERS;
    sp_barriers *b = SP_SPEND(memory, sp_barriers, 1);
    *b = (sp_barriers){.threads = threads,
                       .fences = fences,
                       .leniency = leniency,
                       .named = SP_SPEND(memory, barrier, named),
                       .cluster = new_barrier(memory, 0, threads->warp_count),
                       .warps = SP_SPEND(memory, warp_state, threads->warp_count)};
    b->doubts = doubts;
    for (int i = 0; i < named; i++)
        b->named[i] = new_barrier(memory, i / SP_NAMED_BARRIERS * per_block, per_block);
    return b;
}

sp_block_barrier sp_last_block_barrier(const sp_barriers *barriers, int block)
{
    return barriers->last[block];
}

static barrier_round *open_round(sp_barriers *b)
{
    barrier_round *r = b->free_rounds;
    if (r)
        b->free_rounds = r->next_free;
    else
        r = SP_SPEND(b->threads->clocks.memory, barrier_round, 1);
    *r = (barrier_round){.clock = sp_clock_new(&b->threads->clocks), .users = 1};
    return r;
}

static void drop_round(sp_barriers *b, barrier_round *r, int users)
{
    r->users -= users;
    if (r->users)
        return;
    sp_clock_share(&b->threads->clocks, &r->clock, NULL);
    if (r->came)
        sp_clock_share(&b->threads->clocks, &r->came, NULL);
    r->next_free = b->free_rounds;
    b->free_rounds = r;
}

static void spell_out(waiting *lanes_of)
{
    for (int lane = 0; lanes_of->of_all && lane < SP_WARP_LANES; lane++)
        lanes_of->rounds[lane] = lanes_of->of_all;
    lanes_of->of_all = NULL;
}

static void wait_in(sp_barriers *b, waiting *lanes_of, uint32_t lanes, barrier_round *r)
{
    r->users += sp_lane_count(lanes);
    if (lanes == SP_ALL_LANES && !lanes_of->lanes) {
        lanes_of->lanes = lanes;
        lanes_of->of_all = r;
        return;
    }
    spell_out(lanes_of);
    lanes_of->lanes |= lanes;
    SP_EACH_LANE(lane, lanes)
    {
        if (lanes_of->rounds[lane])
            drop_round(b, lanes_of->rounds[lane], 1);
        lanes_of->rounds[lane] = r;
    }
}

/* Takes out of *lanes those that wait in the same round as the first, and gives that round, which
 * is NULL for lanes that never arrived. */
static barrier_round *next_to_leave(waiting *lanes_of, uint32_t *lanes, uint32_t *leaving)
{
    barrier_round *r = lanes_of->of_all;
    if (r && *lanes == SP_ALL_LANES) {
        lanes_of->of_all = NULL;
        *leaving = SP_ALL_LANES;
        *lanes = lanes_of->lanes = 0;
        return r;
    }
    spell_out(lanes_of);
    r = lanes_of->rounds[sp_first_lane(*lanes)];
    uint32_t found = 0;
    SP_EACH_LANE(lane, *lanes)
    {
        if (lanes_of->rounds[lane] == r) {
            lanes_of->rounds[lane] = NULL;
            found |= 1U << lane;
        }
    }
    *lanes &= ~found;
    lanes_of->lanes &= ~found;
    *leaving = found;
    return r;
}

/* A round that lacks arrivals may have had them from any other thread, even one that has exited
 * since. */
static void trust_missing_arrivals(sp_barriers *b, barrier *bar)
{
    if (bar->needed && (uint32_t)bar->arrived_warps * SP_WARP_LANES >= bar->needed)
        return;
    for (int i = 0; i < bar->warp_count; i++) {
        int warp = bar->first_warp + i;
        uint32_t counted = bar->arrived[i] | (bar->needed ? 0 : b->threads->warps[warp].exited);
        uint32_t missing = ~(counted | b->threads->warps[warp].absent);
        if (missing) {
            sp_release(b->threads, warp, missing, &bar->open->clock);
            *b->doubts |= 1U << SP_DOUBT_BARRIER;
        }
    }
}

const sp_clock *sp_known_to_all(const sp_barriers *barriers)
{
    const sp_threads *threads = barriers->threads;
    return threads->warp_count == threads->warps_per_block ? barriers->last->clock : NULL;
}

/* Those that wait in a block's barrier do nothing else until they have left it. */
static bool holds_everyone(const sp_barriers *b, const barrier *bar)
{
    if (bar == &b->cluster)
        return false;
    int living = 0;
    for (int warp = bar->first_warp; warp < bar->first_warp + bar->warp_count; warp++)
        living += sp_lane_count(~(b->threads->warps[warp].exited | b->threads->warps[warp].absent));
    return bar->open->users - 1 == living;
}

static void close_round(sp_barriers *b, barrier *bar, int site)
{
    barrier_round *r = bar->open;
    if (b->leniency == SP_LENIENT)
        trust_missing_arrivals(b, bar);
    if (holds_everyone(b, bar)) {
        sp_block_barrier *last = &b->last[bar->first_warp / bar->warp_count];
        last->count++;
        last->site = site;
        sp_clock_share(&b->threads->clocks, &last->clock, r->clock);
    }
    memset(bar->arrived, 0, (size_t)bar->warp_count * sizeof *bar->arrived);
    bar->arrived_warps = 0;
    bar->open = NULL;
    drop_round(b, r, 1);
}

static void add_exits(sp_barriers *b, barrier_round *r, int first_warp, int count)
{
    for (int warp = first_warp; warp < first_warp + count; warp++) {
        if (b->warps[warp].exits)
            sp_clock_join(&b->threads->clocks, &r->clock, b->warps[warp].exits);
    }
}

static barrier_round *arrive(sp_barriers *b, barrier *bar, const sp_event *event, uint32_t needed)
{
    int warp = sp_warp_of(b->threads, event);
    uint32_t *arrived = &bar->arrived[warp - bar->first_warp];
    bool full = bar->needed && (uint32_t)bar->arrived_warps * SP_WARP_LANES >= bar->needed;
    if (bar->open && (*arrived & event->lanes || (full && !*arrived)))
        close_round(b, bar, event->site);
    if (!bar->open) {
        bar->open = open_round(b);
        if (!needed)
            add_exits(b, bar->open, bar->first_warp, bar->warp_count);
    }
    /* A barrier with a count waits only for the exits of the warps that come to it. */
    if (needed && !*arrived)
        add_exits(b, bar->open, warp, 1);
    bar->needed = needed;
    bar->arrived_warps += !*arrived;
    *arrived |= event->lanes;
    sp_publish(b->fences, event, &bar->open->clock);
    return bar->open;
}

static void leave(sp_barriers *b, barrier *bar, waiting *lanes_of, const sp_event *event)
{
    int warp = sp_warp_of(b->threads, event);
    for (uint32_t lanes = event->lanes, leaving; lanes;) {
        barrier_round *r = next_to_leave(lanes_of, &lanes, &leaving);
        if (!r)
            continue;
        if (r == bar->open)
            close_round(b, bar, event->site);
        /* A thread can do other things between arriving at a cluster's barrier and leaving it. */
        if (bar == &b->cluster)
            sp_take_in(b->fences, event, leaving, r->clock);
        else
            sp_adopt(b->threads, warp, leaving, r->clock);
        if (r->came)
            sp_clock_gather(&b->threads->clocks, &b->warps[warp].met, r->came);
        drop_round(b, r, sp_lane_count(leaving));
    }
}

static void arrive_in_cluster(sp_barriers *b, warp_state *state, const sp_event *event)
{
    barrier_round *r = arrive(b, &b->cluster, event, 0);
    wait_in(b, &state->in_cluster, event->lanes, r);
    if (!(event->flags & SP_RELAXED))
        return;
    sp_publish_fenced(b->fences, event, SP_SAME_BLOCK, &b->fenced_in_block[event->block]);
    if (!r->came)
        r->came = sp_clock_new(&b->threads->clocks);
    sp_clock_raise(&b->threads->clocks, &r->came, sp_warp_of(b->threads, event), event->lanes,
                   b->threads->now);
}

bool sp_follows_relaxed_arrival(const sp_barriers *barriers, int warp, const sp_kept_access *access)
{
    const sp_clock *met = barriers->warps[warp].met;
    return met && !sp_clock_unknown(met, access->warp, access->lanes, access->time);
}

/* Lanes join the round that another lane of their mask is waiting in with the same mask. */
static void arrive_in_warp(sp_barriers *b, warp_state *state, const sp_event *event)
{
    barrier_round *r = NULL;
    spell_out(&state->in_block);
    SP_EACH_LANE(lane, event->count & ~event->lanes)
    {
        barrier_round *other = state->in_block.rounds[lane];
        if (other && other->open_mask == event->count)
            r = other;
    }
    if (!r) {
        r = open_round(b);
        r->open_mask = event->count;
        r->users = 0;
    }
    sp_release(b->threads, sp_warp_of(b->threads, event), event->lanes, &r->clock);
    wait_in(b, &state->in_block, event->lanes, r);
}

static void leave_in_warp(sp_barriers *b, warp_state *state, const sp_event *event)
{
    int warp = sp_warp_of(b->threads, event);
    for (uint32_t lanes = event->lanes, leaving; lanes;) {
        barrier_round *r = next_to_leave(&state->in_block, &lanes, &leaving);
        if (!r)
            continue;
        if (r->open_mask && state->exits && !(b->threads->warps[warp].exited & ~r->open_mask))
            sp_clock_join(&b->threads->clocks, &r->clock, state->exits);
        r->open_mask = 0;
        sp_adopt(b->threads, warp, leaving, r->clock);
        drop_round(b, r, sp_lane_count(leaving));
    }
}

/* A round waits for a lane's exit, unless the lane has arrived or its warp is no part of it. */
static void exit_from(sp_barriers *b, const barrier *bar, int warp, uint32_t lanes)
{
    uint32_t arrived = bar->arrived[warp - bar->first_warp];
    if (bar->open && lanes & ~arrived && (!bar->needed || arrived))
        sp_release(b->threads, warp, lanes & ~arrived, &bar->open->clock);
}

static void note_exit(sp_barriers *b, warp_state *state, const sp_event *event)
{
    int warp = sp_warp_of(b->threads, event);
    b->threads->warps[warp].exited |= event->lanes;
    if (!state->exits)
        state->exits = sp_clock_new(&b->threads->clocks);
    sp_release(b->threads, warp, event->lanes, &state->exits);
    exit_from(b, &b->cluster, warp, event->lanes);
    for (int i = 0; i < SP_NAMED_BARRIERS; i++)
        exit_from(b, &b->named[event->block * SP_NAMED_BARRIERS + i], warp, event->lanes);
}

void sp_barriers_step(sp_barriers *b, const sp_event *event)
{
    warp_state *state = &b->warps[sp_warp_of(b->threads, event)];
    barrier *named = &b->named[event->block * SP_NAMED_BARRIERS + event->barrier];
    switch (event->kind) {
    case SP_EVENT_BARRIER_ARRIVE:
        wait_in(b, &state->in_block, event->flags & SP_NO_WAIT ? 0 : event->lanes,
                arrive(b, named, event, event->count));
        break;
    case SP_EVENT_BARRIER_LEAVE:
        leave(b, named, &state->in_block, event);
        break;
    case SP_EVENT_CLUSTER_ARRIVE:
        arrive_in_cluster(b, state, event);
        break;
    case SP_EVENT_CLUSTER_LEAVE:
        leave(b, &b->cluster, &state->in_cluster, event);
        if (b->fenced_in_block[event->block])
            sp_take_in(b->fences, event, event->lanes, b->fenced_in_block[event->block]);
        break;
    case SP_EVENT_WARP_ARRIVE:
        arrive_in_warp(b, state, event);
        break;
    case SP_EVENT_WARP_LEAVE:
        leave_in_warp(b, state, event);
        break;
    case SP_EVENT_EXIT:
        note_exit(b, state, event);
        break;
    default:
        break;
    }
}
