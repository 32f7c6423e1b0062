#include "judge/phases.h"

#include "judge/precedence.h"

/* Among the traits of a hold: some of the phase's bytes come after it. */
enum { PRECEDES_BYTES = 1 };

/* At most one for each warp. */
typedef struct {
    sp_kept_access *items;
    int count;
} access_list;

typedef struct {
    uint32_t ended;      /* a time just after its end; 0 for a phase that never was */
    sp_clock *signals;   /* for it and all earlier phases; NULL if there were none */
    sp_kept_access last; /* of those; a copy, if it had any */
    bool is_awaited;
} phase;

typedef struct {
    int column; /* of the clocks: the `ended` of the last phase that is known to have */
    uint32_t number;
    phase current, past[2]; /* the later first */
    unsigned doubts;
    /* These are for the current phase. */
    access_list waits; /* that no signal has come after */
    access_list holds; /* that no arrival has come after */
    sp_kept_access last_signal, last_arrival;
    sp_kept_access too_soon; /* the first signal that may count for the last phase, if any */
    bool is_held_by_bytes;   /* an arrival has come after an expect_tx */
} mbarrier;

struct sp_phases {
    sp_pairs *pairs;
    sp_precedence *order;
    sp_keys keys;
    mbarrier *items; /* in step with the keys */
    int count;
};

sp_phases *sp_phases_new(sp_pairs *pairs, const sp_threads *threads)
{
    sp_allowance *memory = threads->clocks.memory;
    sp_phases *phases = SP_SPEND(memory, sp_phases, 1);
    *phases = (sp_phases){pairs, sp_precedence_new(threads), .keys = {.arena = memory->arena}};
    return phases;
}

static mbarrier *mbarrier_of(sp_phases *phases, const sp_event *event)
{
    const int index = sp_keys_add(&phases->keys, sp_mbarrier_key(event));
    if (index == phases->count)
        *SP_PUSH(phases->keys.arena, phases->items, phases->count) =
            (mbarrier){.column = sp_clocks_widen(&phases->order->clocks, 1)};
    return &phases->items[index];
}

/* The warp's item, which has no lanes if it is new. */
static sp_kept_access *item_of(const sp_phases *phases, access_list *list, int warp)
{
    const sp_threads *threads = phases->order->threads;
    if (!list->items)
        list->items = SP_SPEND(threads->clocks.memory, sp_kept_access, threads->warp_count);
    int at = 0;
    while (at < list->count && list->items[at].warp != warp)
        at++;
    if (at == list->count)
        list->items[list->count++].lanes = 0;
    return &list->items[at];
}

static void report(const sp_phases *phases, const mbarrier *m, const sp_event *event,
                   sp_pair_kind kind, sp_kept_access first, sp_kept_access second)
{
    const unsigned doubts =
        m->doubts | (phases->pairs->made_up_barrier ? 1U << SP_DOUBT_OPERAND : 0);
    sp_pair pair = {kind, SP_TOLERATED, 0, {first, second}, event->mbarrier_owner, event->mbarrier};
    if (kind != SP_MAY_BE_LAPPED) {
        pair.weight = doubts ? SP_DOUBTFUL : SP_CERTAIN;
        pair.doubts = doubts;
    }
    pair.accesses[0].traits = 0;
    sp_keep_pair(phases->pairs, &pair);
}

static bool is_copy(const sp_kept_access *signal)
{
    return signal->lanes && sp_event_has_addresses(signal->kind);
}

/* Only a wait tells that a copy is over. */
static bool knows_end(const sp_phases *phases, const mbarrier *m, const phase *past, int warp)
{
    const sp_clock *heard = phases->order->heard[warp];
    return heard->all[m->column] >= past->ended || !past->signals ||
           (!is_copy(&past->last) && sp_clock_within(&phases->order->clocks, past->signals, heard));
}

static void learn_of_last_end(const sp_phases *phases, const mbarrier *m, int warp)
{
    sp_precedence *order = phases->order;
    sp_clock_raise(&order->clocks, &order->heard[warp], m->column, SP_ALL_LANES, m->past->ended);
}

static void start_phase(const sp_phases *phases, mbarrier *m, uint32_t number)
{
    sp_clocks *clocks = &phases->order->clocks;
    sp_clock_share(clocks, &m->past[1].signals, NULL);
    m->past[1] = m->past[0];
    m->past[0] = m->current;
    m->past[0].ended = phases->order->threads->now;
    m->current = (phase){0};
    sp_clock_share(clocks, &m->current.signals, m->past[0].signals);
    m->number = number;
    m->waits.count = m->holds.count = 0;
    m->last_signal.lanes = m->last_arrival.lanes = m->too_soon.lanes = 0;
    m->is_held_by_bytes = false;
}

static void start_anew(const sp_phases *phases, mbarrier *m, uint32_t number)
{
    sp_clock_share(&phases->order->clocks, &m->current.signals, NULL);
    for (int i = 0; i < SP_COUNT(m->past); i++)
        start_phase(phases, m, number);
    m->doubts = 0;
}

static void judge_ended_phase(const sp_phases *phases, const mbarrier *m, const sp_event *event)
{
    for (int i = 0; i < m->waits.count && m->last_signal.lanes; i++)
        report(phases, m, event, SP_MAY_BE_LAPPED, m->waits.items[i], m->last_signal);
    /* Bytes that the phase must have will do as well as an arrival. */
    for (int i = 0; i < m->holds.count && m->last_arrival.lanes; i++) {
        const sp_kept_access *hold = &m->holds.items[i];
        if (!m->is_held_by_bytes || !(hold->traits & PRECEDES_BYTES))
            report(phases, m, event, SP_HOLDS_TOO_LATE, *hold, m->last_arrival);
    }
}

static void take_wait(const sp_phases *phases, mbarrier *m, const sp_event *event,
                      sp_kept_access wait)
{
    if (!knows_end(phases, m, &m->past[1], wait.warp))
        report(phases, m, event, SP_WAITS_TOO_SOON, m->past[1].last, wait);
    if (m->too_soon.lanes && !m->past->is_awaited)
        report(phases, m, event, SP_COUNTS_TOO_SOON, m->past->last, m->too_soon);
    m->past->is_awaited = true;
    sp_hear(phases->order, wait.warp, m->past->signals);
    learn_of_last_end(phases, m, wait.warp);
    sp_kept_access *first = item_of(phases, &m->waits, wait.warp);
    if (!first->lanes)
        *first = wait;
}

/* Which of two phases has which arrivals is of no account until a thread waits for the first. */
static void check_start(const sp_phases *phases, mbarrier *m, const sp_event *event,
                        sp_kept_access signal)
{
    if (!m->too_soon.lanes && !knows_end(phases, m, m->past, signal.warp)) {
        m->too_soon = signal;
        if (m->past->is_awaited || is_copy(&m->past->last))
            report(phases, m, event, SP_COUNTS_TOO_SOON, m->past->last, signal);
    }
    learn_of_last_end(phases, m, signal.warp);
}

static void follow_holds(const sp_phases *phases, mbarrier *m, const sp_event *event,
                         sp_kept_access signal)
{
    const bool brings_bytes = is_copy(&signal) || event->kind == SP_EVENT_MBARRIER_COMPLETE;
    if (!brings_bytes && (event->kind == SP_EVENT_MBARRIER_EXPECT || !event->count)) {
        if (event->count || event->kind == SP_EVENT_COPY_ARRIVE)
            *item_of(phases, &m->holds, signal.warp) = signal;
        return;
    }
    if (!brings_bytes)
        m->last_arrival = signal;
    for (int at = m->holds.count; at--;) {
        sp_kept_access *hold = &m->holds.items[at];
        if (!sp_has_heard_of(phases->order, signal.warp, hold))
            continue;
        if (brings_bytes) {
            hold->traits |= PRECEDES_BYTES;
        } else {
            m->is_held_by_bytes |= hold->kind == SP_EVENT_MBARRIER_EXPECT;
            *hold = m->holds.items[--m->holds.count];
        }
    }
}

static void take_signal(const sp_phases *phases, mbarrier *m, const sp_event *event,
                        sp_kept_access signal)
{
    check_start(phases, m, event, signal);
    follow_holds(phases, m, event, signal);
    for (int at = m->waits.count; at--;) {
        if (sp_has_heard_of(phases->order, signal.warp, &m->waits.items[at]))
            m->waits.items[at] = m->waits.items[--m->waits.count];
    }
    sp_signal(phases->order, signal.warp, &m->current.signals);
    m->last_signal = signal;
    if (is_copy(&signal) || !is_copy(&m->current.last))
        m->current.last = signal;
}

static unsigned doubts_of(const sp_event *event)
{
    if (sp_event_has_addresses(event->kind) || !(event->flags & SP_MADE_UP_ADDRESS))
        return sp_made_up_doubts(event->flags);
    return 1U << SP_DOUBT_OPERAND;
}

void sp_phases_step(sp_phases *phases, const sp_event *event)
{
    if (!event->phase) {
        sp_precedence_step(phases->order, event);
        return;
    }
    const sp_threads *threads = phases->order->threads;
    const sp_kept_access access = {.time = threads->now,
                                   .lanes = event->lanes & -event->lanes,
                                   .site = event->site,
                                   .warp = (uint16_t)sp_warp_of(threads, event),
                                   .kind = (uint8_t)event->kind};
    const bool is_new =
        event->kind == SP_EVENT_MBARRIER_INIT || event->kind == SP_EVENT_MBARRIER_INVALIDATE;
    mbarrier *m = mbarrier_of(phases, event);
    if (is_new) {
        start_anew(phases, m, event->phase);
    } else if (event->phase != m->number) {
        judge_ended_phase(phases, m, event);
        start_phase(phases, m, event->phase);
    }
    m->doubts |= doubts_of(event);
    if (event->kind == SP_EVENT_MBARRIER_WAIT)
        take_wait(phases, m, event, access);
    else if (!is_new)
        take_signal(phases, m, event, access);
}
