#include "judge/history.h"

static void unlink_past(sp_history *history, sp_past **link)
{
    sp_past *past = *link;
    *link = past->next;
    past->next = history->unused;
    history->unused = past;
}

void sp_remember(sp_history *history, sp_past **chain, const sp_event *event, int column,
                 uint32_t lanes, uint32_t address)
{
    uint32_t now = history->threads->now;
    if (*chain && (*chain)->time == now && (*chain)->column == column)
        lanes |= (*chain)->lanes;
    for (sp_past **link = chain; *link;) {
        if ((*link)->column == column && !((*link)->lanes &= ~lanes))
            unlink_past(history, link);
        else
            link = &(*link)->next;
    }
    sp_past *past = history->unused;
    if (past)
        history->unused = past->next;
    else
        past = SP_SPEND(history->threads->clocks.memory, sp_past, 1);
    *past = (sp_past){.next = *chain,
                      .time = now,
                      .lanes = lanes,
                      .column = column,
                      .site = event->site,
                      .address = address,
                      .warp = (uint16_t)sp_warp_of(history->threads, event),
                      .kind = (uint8_t)event->kind};
    *chain = past;
}

static uint32_t unknown_lanes(const sp_history *history, const sp_past *past, const sp_view *view)
{
    const sp_kept_access access = {.time = past->time,
                                   .lanes = past->lanes,
                                   .column = (uint16_t)past->column,
                                   .warp = past->warp,
                                   .kind = past->kind};
    return sp_unordered_lanes(history->threads, view, &access, history->in_pipeline);
}

void sp_forget_known(sp_history *history, sp_past **chain, const sp_view *view)
{
    for (sp_past **link = chain; *link;) {
        (*link)->lanes = unknown_lanes(history, *link, view);
        if ((*link)->lanes)
            link = &(*link)->next;
        else
            unlink_past(history, link);
    }
}

sp_witness sp_past_witness(const sp_history *history, const sp_past *past)
{
    int per_block = history->threads->warps_per_block;
    return (sp_witness){(sp_event_kind)past->kind,
                        past->site,
                        past->warp / per_block,
                        past->warp % per_block * SP_WARP_LANES + sp_first_lane(past->lanes),
                        past->address,
                        past->time};
}

bool sp_find_unordered(const sp_history *history, const sp_past *chain, const sp_view *view,
                       sp_witness *witness)
{
    for (; chain; chain = chain->next) {
        uint32_t unknown = unknown_lanes(history, chain, view);
        if (!unknown)
            continue;
        /* Where there is a choice, name another thread than the one that asks. */
        uint32_t others = unknown & ~(1U << sp_first_lane(view->lanes));
        sp_past found = *chain;
        found.lanes = others ? others : unknown;
        *witness = sp_past_witness(history, &found);
        return true;
    }
    return false;
}

bool sp_knows_one_after(const sp_history *history, const sp_past *chain, const sp_view *view,
                        uint32_t time)
{
    for (; chain && chain->time > time; chain = chain->next) {
        if (unknown_lanes(history, chain, view) != chain->lanes)
            return true;
    }
    return false;
}
