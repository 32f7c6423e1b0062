/* Arrivals are counted from the mbarrier's initialisation, and release into the current phase. A
 * copy is an access in the mbarrier's own column, which whoever has waited knows up to the end of
 * the phase. Its end publishes the copy alone, and nothing that its thread did before. That of
 * st.async is a release like an arrival.
 *
 * Where events give their phase, that is all. A recorder cannot, and a copy is usually started
 * after the arrival that completes the count. So a phase with all its arrivals is only "full": it
 * takes copies until a thread has waited for it or arrives for the next one, and only then is it
 * over. A wait is for the current phase if that is full, and else for the one before. That is exact
 * when a phase cannot end while a thread still waits for the one before, as it must be in a kernel
 * that cannot hang. But a full phase may not have ended: a thread can arm the mbarrier for the next
 * copies while others have yet to see the last ones. A wait's parity settles that, where it is
 * recorded. Otherwise a wait that has not seen the last phase's copies is taken to be for those, as
 * long as the full phase has none. */
#include "judge/mbarriers.h"

#include "base/keys.h"

typedef struct {
    int column; /* -1 if it ends no copies */
    bool initialised;
    int64_t expected, pending; /* arrivals in a phase, and still to come in this one */
    uint32_t phase;
    /* When the last copy of the current phase began, and of the one before; 0 for none. */
    uint32_t this_copy, last_copy;
    sp_clock *gathering; /* all phases so far, the current one too */
    sp_clock *over;      /* those that are over */
} mbarrier;

struct sp_mbarriers {
    sp_threads *threads;
    sp_fences *fences;
    bool some_unseen;
    sp_leniency leniency;
    unsigned *doubts;
    sp_keys keys;
    mbarrier *items; /* in step with the keys */
    int count;
};

sp_mbarriers *sp_mbarriers_new(sp_threads *threads, sp_fences *fences, bool some_unseen,
                               sp_leniency leniency, unsigned *doubts)
{
    sp_allowance *memory = threads->clocks.memory;
    sp_mbarriers *all = SP_SPEND(memory, sp_mbarriers, 1);
    *all = (sp_mbarriers){threads, fences, some_unseen, leniency, .keys = {.arena = memory->arena}};
    all->doubts = doubts;
    return all;
}

static mbarrier *mbarrier_of(sp_mbarriers *all, const sp_event *event)
{
    int index = sp_keys_add(&all->keys, sp_mbarrier_key(event));
    if (index == all->count)
        SP_PUSH(all->keys.arena, all->items, all->count)->column = -1;
    return &all->items[index];
}

int sp_mbarrier_column(sp_mbarriers *all, const sp_event *event)
{
    mbarrier *m = mbarrier_of(all, event);
    if (m->column < 0)
        m->column = sp_clocks_widen(&all->threads->clocks, 1);
    return m->column;
}

static void initialise(sp_mbarriers *all, mbarrier *m, uint32_t arrivals)
{
    sp_clocks *clocks = &all->threads->clocks;
    sp_clock_share(clocks, &m->gathering, NULL);
    sp_clock_share(clocks, &m->over, NULL);
    *m = (mbarrier){.column = m->column,
                    .initialised = arrivals && !all->some_unseen,
                    .expected = arrivals,
                    .pending = arrivals};
    if (m->initialised) {
        m->gathering = sp_clock_new(clocks);
        sp_clock_share(clocks, &m->over, m->gathering);
    }
}

static void end_phase(sp_mbarriers *all, mbarrier *m)
{
    sp_clocks *clocks = &all->threads->clocks;
    if (m->this_copy)
        sp_clock_raise(clocks, &m->gathering, m->column, SP_ALL_LANES, m->this_copy);
    sp_clock_share(clocks, &m->over, m->gathering);
    m->phase++;
    m->pending = m->expected;
    m->last_copy = m->this_copy;
    m->this_copy = 0;
}

static void release(sp_mbarriers *all, mbarrier *m, const sp_event *event, uint32_t lanes)
{
    sp_threads *threads = all->threads;
    sp_ending ending = sp_ending_of(event);
    if (ending != SP_ENDS_AT_ONCE)
        sp_clock_raise(&threads->clocks, &m->gathering,
                       sp_column_of(threads, sp_warp_of(threads, event), ending), lanes,
                       threads->now);
    if (event->kind == SP_EVENT_COPY_ARRIVE) {
        threads->warps[sp_warp_of(threads, event)].ties_copies = true;
        return;
    }
    if (lanes == event->lanes) {
        sp_publish(all->fences, event, &m->gathering);
    } else {
        sp_event some = *event;
        some.lanes = lanes;
        sp_publish(all->fences, &some, &m->gathering);
    }
}

/* The lanes of one instruction can fall into several phases. */
static void arrive(sp_mbarriers *all, mbarrier *m, const sp_event *event)
{
    for (uint32_t left = event->lanes; left;) {
        if (m->pending <= 0 && event->count)
            end_phase(all, m);
        uint32_t lanes = left;
        while (lanes & (lanes - 1) && (int64_t)event->count * sp_lane_count(lanes) > m->pending &&
               event->count)
            lanes &= lanes - 1;
        int64_t arrivals = (int64_t)event->count * sp_lane_count(lanes);
        release(all, m, event, lanes);
        m->pending -= arrivals;
        if (event->kind == SP_EVENT_MBARRIER_DROP)
            m->expected -= arrivals < m->expected ? arrivals : m->expected;
        left &= ~lanes;
    }
}

static bool has_seen_last_copies(const sp_mbarriers *all, const mbarrier *m, const sp_event *event)
{
    const sp_warp *warp = &all->threads->warps[sp_warp_of(all->threads, event)];
    for (int i = 0; i < warp->view_count; i++) {
        const sp_view *view = &warp->views[i];
        if (view->lanes & event->lanes && view->clock->all[m->column] < m->last_copy)
            return false;
    }
    return true;
}

static void wait_for_phase(sp_mbarriers *all, mbarrier *m, const sp_event *event)
{
    bool full = m->pending <= 0 && !event->phase, has_parity = event->count != 0;
    bool unclear = full && !has_parity && m->last_copy && !m->this_copy &&
                   !has_seen_last_copies(all, m, event);
    if (full && !unclear && (!has_parity || (event->count - 1) % 2 == m->phase % 2))
        end_phase(all, m);
    bool trusts = unclear && all->leniency == SP_LENIENT;
    if (trusts)
        *all->doubts |= 1U << SP_DOUBT_MBARRIER;
    sp_take_in(all->fences, event, event->lanes, trusts ? m->gathering : m->over);
}

/* With arrivals that cannot be counted, a wait may be for any thread and any copy. */
static void wait_blindly(sp_mbarriers *all, const mbarrier *m, const sp_event *event)
{
    sp_threads *threads = all->threads;
    sp_clock *anything = sp_clock_new(&threads->clocks);
    sp_release_all(threads, 0, threads->warp_count, &anything);
    int copies = threads->first_column[SP_ENDS_WITH_COPY_GROUP];
    for (int warp = 0; copies >= 0 && warp < threads->warp_count; warp++)
        sp_clock_raise(&threads->clocks, &anything, copies + warp, SP_ALL_LANES, threads->now);
    if (m->column >= 0)
        sp_clock_raise(&threads->clocks, &anything, m->column, SP_ALL_LANES, threads->now);
    sp_adopt(threads, sp_warp_of(threads, event), event->lanes, anything);
    sp_clock_share(&threads->clocks, &anything, NULL);
    *all->doubts |= 1U << SP_DOUBT_MBARRIER;
}

static void start_copy(sp_mbarriers *all, mbarrier *m, const sp_event *event)
{
    m->this_copy = all->threads->now;
    if (event->kind == SP_EVENT_ASYNC_STORE)
        sp_publish(all->fences, event, &m->gathering);
}

static void use(sp_mbarriers *all, mbarrier *m, const sp_event *event)
{
    if (event->phase > m->phase + 1) {
        end_phase(all, m);
        m->phase = event->phase - 1;
    }
    if (event->kind == SP_EVENT_MBARRIER_WAIT)
        wait_for_phase(all, m, event);
    else if (sp_event_has_addresses(event->kind))
        start_copy(all, m, event);
    else if (event->kind != SP_EVENT_MBARRIER_EXPECT && event->kind != SP_EVENT_MBARRIER_COMPLETE)
        arrive(all, m, event);
    else if (event->phase)
        sp_publish_fenced(all->fences, event, SP_SAME_BLOCK, &m->gathering);
}

void sp_mbarriers_step(sp_mbarriers *all, const sp_event *event)
{
    mbarrier *m = mbarrier_of(all, event);
    if (event->kind == SP_EVENT_MBARRIER_INIT)
        sp_note_mbarrier_init(all->fences, event);
    if (event->kind == SP_EVENT_MBARRIER_INIT)
        initialise(all, m, event->count);
    else if (event->kind == SP_EVENT_MBARRIER_INVALIDATE)
        initialise(all, m, 0);
    else if (m->initialised)
        use(all, m, event);
    else if (event->kind == SP_EVENT_MBARRIER_WAIT && all->leniency == SP_LENIENT)
        wait_blindly(all, m, event);
}
