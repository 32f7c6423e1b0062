#include "judge/order.h"

#include "judge/proxy.h"

/* Every thread comes to know all accesses in these columns as soon as they are made. */
static void make_common(sp_order *order, int first_column, int count)
{
    sp_clocks *clocks = &order->threads.clocks;
    if (!order->common)
        order->common = sp_clock_new(clocks);
    for (int column = first_column; column < first_column + count; column++)
        sp_clock_raise(clocks, &order->common, column, SP_ALL_LANES, UINT32_MAX);
}

static bool has_mbarrier_waits(const sp_recorded_launch *launch)
{
    for (int i = 0; i < launch->cluster_count; i++) {
        if (launch->clusters[i].kinds >> SP_EVENT_MBARRIER_WAIT & 1)
            return true;
    }
    return false;
}

static void be_lenient(sp_order *order, const sp_recorded_launch *launch)
{
    sp_threads *threads = &order->threads;
    order->unseen_flags = sp_unseen_flags_new(threads, launch, &order->doubts);
    order->follows_all = true;
    order->bulk_reads_end_at_once = sp_has_unseen(launch, SP_UNSEEN_BULK_WAIT);
    if (sp_has_unseen(launch, SP_UNSEEN_FENCE)) {
        order->doubts |= 1U << SP_DOUBT_FENCE;
        make_common(order, 0, threads->warp_count);
    }
    /* Waits that are not recorded may have been anywhere, and for any thread and any copy. */
    if (sp_has_unseen(launch, SP_UNSEEN_MBARRIER) && !has_mbarrier_waits(launch)) {
        order->doubts |= 1U << SP_DOUBT_MBARRIER;
        order->copies_are_common = true;
        make_common(order, 0, threads->warp_count);
    }
}

sp_order *sp_order_new(sp_arena *arena, const sp_recorded_launch *launch, sp_leniency leniency)
{
    sp_order *order = SP_NEW(arena, sp_order, 1);
    sp_threads *threads = &order->threads;
    order->memory.arena = arena;
    order->leniency = leniency;
    sp_threads_start(threads, &order->memory, launch);
    order->fences = sp_fences_new(threads);
    order->flags = sp_flags_new(threads, order->fences);
    order->barriers = sp_barriers_new(threads, order->fences, leniency, &order->doubts);
    order->mbarriers =
        sp_mbarriers_new(threads, order->fences, sp_has_unseen(launch, SP_UNSEEN_MBARRIER),
                         leniency, &order->doubts);
    if (leniency == SP_LENIENT)
        be_lenient(order, launch);
    return order;
}

static void start_asynchronous(sp_order *order, const sp_event *event, int warp, sp_ending ending)
{
    bool in_group = ending != SP_ENDS_WITH_MBARRIER;
    int column = in_group ? sp_column_of(&order->threads, warp, ending)
                          : sp_mbarrier_column(order->mbarriers, event);
    if (order->copies_are_common && (!in_group || ending == SP_ENDS_WITH_COPY_GROUP))
        make_common(order, column, 1);
    if (order->bulk_reads_end_at_once && ending == SP_ENDS_WITH_BULK_GROUP) {
        order->doubts |= 1U << SP_DOUBT_BULK_WAIT;
        sp_end_group_now(&order->threads, warp, event->lanes, ending);
    }
}

static void meet_at(sp_order *order, int warp, uint32_t lanes, uint32_t time)
{
    order->doubts |= 1U << SP_DOUBT_LOCKSTEP;
    sp_meet(&order->threads, warp, lanes, time);
}

static void meet(sp_order *order, int warp, uint32_t lanes)
{
    if (order->leniency != SP_STRICT)
        meet_at(order, warp, lanes, order->threads.now);
}

static bool has_run(sp_order *order, const sp_event *event)
{
    if (!(event->flags & SP_MAY_NOT_HAVE_RUN))
        return true;
    if (order->leniency == SP_LENIENT)
        order->doubts |= 1U << SP_DOUBT_BRANCH;
    return order->leniency == SP_LENIENT;
}

static void synchronise(sp_order *order, const sp_event *event, int warp)
{
    sp_threads *threads = &order->threads;
    switch (event->kind) {
    case SP_EVENT_LOAD:
    case SP_EVENT_STORE:
    case SP_EVENT_ATOMIC:
    case SP_EVENT_GLOBAL_LOAD:
    case SP_EVENT_GLOBAL_STORE:
    case SP_EVENT_GLOBAL_ATOMIC:
        if (event->flags & (SP_STRONG | SP_VOLATILE) || !sp_event_has_addresses(event->kind))
            sp_flags_step(order->flags, event);
        break;
    case SP_EVENT_FENCE:
        if (has_run(order, event))
            sp_fences_step(order->fences, event);
        break;
    case SP_EVENT_PROXY_FENCE:
        sp_proxy_fence(threads, warp, has_run(order, event) ? event->lanes : 0);
        break;
    case SP_EVENT_LANES_MEET:
        if (has_run(order, event))
            meet(order, warp, event->lanes);
        break;
    case SP_EVENT_MATRIX_LOAD:
    case SP_EVENT_MATRIX_STORE:
    case SP_EVENT_MMA_READ:
        meet(order, warp, SP_ALL_LANES);
        break;
    case SP_EVENT_COPY_COMMIT:
        sp_commit_group(threads, warp, event->lanes, SP_ENDS_WITH_COPY_GROUP);
        break;
    case SP_EVENT_COPY_WAIT:
        sp_wait_for_groups(threads, warp, event->lanes, SP_ENDS_WITH_COPY_GROUP, event->count);
        break;
    case SP_EVENT_BULK_COMMIT:
        sp_commit_group(threads, warp, event->lanes, SP_ENDS_WITH_BULK_GROUP);
        break;
    case SP_EVENT_BULK_WAIT:
        sp_wait_for_groups(threads, warp, event->lanes, SP_ENDS_WITH_BULK_GROUP, event->count);
        break;
    case SP_EVENT_MMA_COMMIT:
        sp_commit_group(threads, warp, 1, SP_ENDS_WITH_MMA_GROUP);
        break;
    case SP_EVENT_MMA_WAIT:
        sp_wait_for_mma(threads, warp, event->count);
        meet(order, warp, SP_ALL_LANES);
        break;
    case SP_EVENT_TENSOR_LOAD:
        /* Sound libraries leave out its wait, and rely on the use of its registers. */
        if (order->leniency != SP_STRICT)
            sp_wait_for_all(threads, warp, SP_ENDS_WITH_TENSOR_LOAD_WAIT);
        break;
    case SP_EVENT_TENSOR_LOAD_WAIT:
        sp_wait_for_all(threads, warp, SP_ENDS_WITH_TENSOR_LOAD_WAIT);
        break;
    case SP_EVENT_TENSOR_STORE_WAIT:
        sp_wait_for_all(threads, warp, SP_ENDS_WITH_TENSOR_STORE_WAIT);
        break;
    default:
        if (sp_uses_mbarrier(event))
            sp_mbarriers_step(order->mbarriers, event);
        else
            sp_barriers_step(order->barriers, event);
    }
}

static void catch_up(sp_order *order, int warp)
{
    uint32_t met = order->threads.warps[warp].met;
    order->threads.warps[warp].met = 0;
    if (met)
        meet_at(order, warp, SP_ALL_LANES, met);
}

bool sp_order_synchronise(sp_order *order, const sp_event *event)
{
    sp_threads *threads = &order->threads;
    order->gave_up = sp_is_spent(&order->memory) || threads->now >= SP_LAST_TIME;
    if (order->gave_up)
        return false;
    threads->now++;
    int warp = sp_warp_of(threads, event);
    catch_up(order, warp);
    if (order->unseen_flags)
        order->follows_all = sp_unseen_flags_step(order->unseen_flags, event);
    sp_ending ending = sp_ending_of(event);
    if (ending != SP_ENDS_AT_ONCE)
        start_asynchronous(order, event, warp, ending);
    if (event->kind != SP_EVENT_COPY)
        synchronise(order, event, warp);
    if (order->common &&
        (!sp_event_has_addresses(event->kind) || ending == SP_ENDS_WITH_BULK_GROUP))
        sp_release(threads, warp, event->lanes, &order->common);
    return true;
}

int sp_order_views(sp_order *order, const sp_event *event, uint32_t lanes,
                   sp_view views[SP_WARP_LANES])
{
    int index = sp_warp_of(&order->threads, event), count = 0;
    catch_up(order, index);
    if (order->common) {
        views[0] = (sp_view){order->common, lanes, index};
        return 1;
    }
    const sp_warp *warp = &order->threads.warps[index];
    if (lanes == SP_ALL_LANES && ~(warp->absent | warp->exited))
        lanes = ~(warp->absent | warp->exited);
    for (int i = 0; i < warp->view_count; i++) {
        if (warp->views[i].lanes & lanes)
            views[count++] = (sp_view){warp->views[i].clock, warp->views[i].lanes & lanes, index};
    }
    return count;
}

int sp_order_column(sp_order *order, const sp_event *event, sp_ending ending)
{
    if (ending == SP_ENDS_WITH_MBARRIER)
        return sp_mbarrier_column(order->mbarriers, event);
    return sp_column_of(&order->threads, sp_warp_of(&order->threads, event), ending);
}
