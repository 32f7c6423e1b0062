#include "judge/order.h"

/* Every thread comes to know all accesses in these columns as soon as they are made. */
static void make_common(sp_order *order, int first_column, int count)
{
    sp_clocks *clocks = &order->threads.clocks;
    if (!order->common)
        order->common = sp_clock_new(clocks);
    for (int column = first_column; column < first_column + count; column++)
        sp_clock_raise(clocks, &order->common, column, SP_ALL_LANES, UINT32_MAX);
}

static void be_lenient(sp_order *order, const sp_survey *survey)
{
    sp_threads *threads = &order->threads;
    order->flags = sp_flags_new(threads, survey->end, &order->doubts);
    order->bulk_reads_end_at_once = sp_has_unseen(survey->launch, SP_UNSEEN_BULK_WAIT);
    if (sp_has_unseen(survey->launch, SP_UNSEEN_FENCE)) {
        order->doubts |= 1U << SP_DOUBT_FENCE;
        make_common(order, 0, threads->warp_count);
    }
    /* Waits that are not recorded may have been anywhere, and for any thread and any copy. */
    if (sp_has_unseen(survey->launch, SP_UNSEEN_MBARRIER) && !survey->has_mbarrier_waits) {
        int copies = threads->first_column[SP_ENDS_WITH_COPY_GROUP];
        order->doubts |= 1U << SP_DOUBT_MBARRIER;
        make_common(order, 0, threads->warp_count);
        make_common(order, copies, copies < 0 ? 0 : threads->warp_count);
        make_common(order, threads->first_spare_column, sp_mbarrier_columns(survey));
    }
}

sp_order *sp_order_open(sp_arena *arena, const sp_survey *survey, const sp_cluster_log *log,
                        sp_leniency leniency)
{
    sp_order *order = SP_NEW(arena, sp_order, 1);
    order->memory.arena = arena;
    order->reader = sp_log_open(arena, log);
    sp_threads_start(&order->threads, &order->memory, survey->launch, survey->endings,
                     sp_mbarrier_columns(survey));
    order->barriers = sp_barriers_new(&order->threads, leniency, &order->doubts);
    order->mbarriers =
        sp_mbarriers_new(&order->threads, survey, sp_has_unseen(survey->launch, SP_UNSEEN_MBARRIER),
                         leniency, &order->doubts);
    if (leniency == SP_LENIENT)
        be_lenient(order, survey);
    return order;
}

static void synchronise(sp_order *order, const sp_event *event)
{
    sp_threads *threads = &order->threads;
    int warp = sp_warp_of(threads, event);
    switch (event->kind) {
    case SP_EVENT_LOAD:
    case SP_EVENT_STORE:
    case SP_EVENT_ATOMIC:
    case SP_EVENT_COPY:
        break;
    case SP_EVENT_MATRIX_LOAD:
    case SP_EVENT_MATRIX_STORE:
    case SP_EVENT_MMA_READ:
        sp_meet(threads, warp);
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
        sp_commit_group(threads, warp, SP_ALL_LANES, SP_ENDS_WITH_MMA_GROUP);
        break;
    case SP_EVENT_MMA_WAIT:
        sp_wait_for_groups(threads, warp, SP_ALL_LANES, SP_ENDS_WITH_MMA_GROUP, event->count);
        sp_meet(threads, warp);
        break;
    default:
        if (sp_uses_mbarrier(event))
            sp_mbarriers_step(order->mbarriers, event);
        else
            sp_barriers_step(order->barriers, event);
    }
}

const sp_event *sp_order_next(sp_order *order)
{
    const sp_event *event = sp_log_next(order->reader);
    if (!event)
        return NULL;
    order->gave_up = sp_is_spent(&order->memory) || order->threads.now == UINT32_MAX - 1;
    if (order->gave_up)
        return NULL;
    order->threads.now++;
    if (order->flags)
        sp_flags_step(order->flags, event);
    synchronise(order, event);
    if (order->common && !sp_event_has_addresses(event->kind))
        sp_release(&order->threads, sp_warp_of(&order->threads, event), event->lanes,
                   &order->common);
    return event;
}

int sp_order_views(const sp_order *order, const sp_event *event, uint32_t lanes,
                   sp_view views[SP_WARP_LANES])
{
    int index = sp_warp_of(&order->threads, event), count = 0;
    if (order->common) {
        views[0] = (sp_view){order->common, lanes, index};
        return 1;
    }
    const sp_warp *warp = &order->threads.warps[index];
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
    if (ending == SP_ENDS_WITH_BULK_GROUP && order->bulk_reads_end_at_once) {
        order->doubts |= 1U << SP_DOUBT_BULK_WAIT;
        ending = SP_ENDS_AT_ONCE;
    }
    return order->threads.first_column[ending] + sp_warp_of(&order->threads, event);
}
