#include "judge/laps.h"

typedef struct {
    uint32_t phase;
    sp_kept_access *waits; /* in this phase, one for each warp, that no helper has known */
    int wait_count;
    sp_kept_access helper; /* the last arrival or copy */
} mbarrier;

/* A warp's last copy that ends on one mbarrier. */
typedef struct {
    int column;
    uint32_t time;
} last_copy;

typedef struct {
    last_copy *items;
    int count;
} copies;

struct sp_laps {
    sp_pairs *pairs;
    sp_order *order;
    sp_keys keys;
    mbarrier *items; /* in step with the keys */
    int count;
    copies *of_warps;
};

sp_laps *sp_laps_new(sp_pairs *pairs, sp_order *order)
{
    sp_laps *laps = SP_SPEND(&order->memory, sp_laps, 1);
    *laps = (sp_laps){pairs, order, .keys = {.arena = order->memory.arena},
                      .of_warps = SP_SPEND(&order->memory, copies, order->threads.warp_count)};
    return laps;
}

/* It is enough to know anything that some lane of the warp did after the wait, such as a wgmma, or
 * a copy that it started. */
static bool has_heard_of(const sp_laps *laps, const sp_view *view, const sp_kept_access *wait)
{
    const sp_threads *threads = &laps->order->threads;
    const copies *started = &laps->of_warps[wait->warp];
    for (int i = 0; i < started->count; i++) {
        const last_copy copy = started->items[i];
        if (copy.time > wait->time && view->clock->all[copy.column] >= copy.time)
            return true;
    }
    for (int ending = 0; ending < SP_GROUP_ENDINGS; ending++) {
        int first = threads->first_column[ending];
        if (first >= 0 && sp_clock_unknown(view->clock, first + wait->warp, SP_ALL_LANES,
                                           wait->time) != SP_ALL_LANES)
            return true;
    }
    return view->warp == wait->warp;
}

static void forget_known(const sp_laps *laps, mbarrier *m, const sp_event *event)
{
    sp_view views[SP_WARP_LANES];
    for (int i = sp_order_views(laps->order, event, event->lanes, views); i--;) {
        for (int at = m->wait_count; at--;) {
            if (has_heard_of(laps, &views[i], &m->waits[at]))
                m->waits[at] = m->waits[--m->wait_count];
        }
    }
}

static void note_wait(sp_laps *laps, mbarrier *m, sp_kept_access wait)
{
    if (!m->waits)
        m->waits = SP_SPEND(&laps->order->memory, sp_kept_access, laps->order->threads.warp_count);
    for (int at = 0; at < m->wait_count; at++) {
        if (m->waits[at].warp == wait.warp)
            return;
    }
    m->waits[m->wait_count++] = wait;
}

static void note_copy(sp_laps *laps, const sp_event *event)
{
    copies *started = &laps->of_warps[sp_warp_of(&laps->order->threads, event)];
    int column = sp_order_column(laps->order, event, SP_ENDS_WITH_MBARRIER), at = 0;
    while (at < started->count && started->items[at].column != column)
        at++;
    if (at == started->count)
        SP_PUSH(laps->keys.arena, started->items, started->count)->column = column;
    started->items[at].time = laps->order->threads.now;
}

void sp_laps_step(sp_laps *laps, const sp_event *event)
{
    int index = sp_keys_add(&laps->keys, sp_mbarrier_key(event));
    if (index == laps->count)
        SP_PUSH(laps->keys.arena, laps->items, laps->count)->phase = 0;
    mbarrier *m = &laps->items[index];
    bool is_new =
        event->kind == SP_EVENT_MBARRIER_INIT || event->kind == SP_EVENT_MBARRIER_INVALIDATE;
    for (int at = 0; !is_new && event->phase > m->phase && m->helper.lanes && at < m->wait_count;
         at++)
        sp_keep_pair(laps->pairs, &(sp_pair){SP_MAY_BE_LAPPED,
                                             SP_TOLERATED,
                                             0,
                                             {m->waits[at], m->helper},
                                             event->mbarrier_owner,
                                             event->mbarrier});
    if (is_new || event->phase != m->phase)
        *m = (mbarrier){event->phase, m->waits, .wait_count = 0};
    if (is_new || !event->phase)
        return;
    sp_kept_access access = {.time = laps->order->threads.now,
                             .lanes = event->lanes & -event->lanes,
                             .site = event->site,
                             .warp = (uint16_t)sp_warp_of(&laps->order->threads, event),
                             .kind = (uint8_t)event->kind};
    if (event->kind == SP_EVENT_MBARRIER_WAIT) {
        note_wait(laps, m, access);
    } else {
        m->helper = access;
        forget_known(laps, m, event);
    }
    if (sp_event_has_addresses(event->kind))
        note_copy(laps, event);
}
