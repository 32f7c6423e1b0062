#include "judge/precedence.h"

sp_precedence *sp_precedence_new(const sp_threads *threads)
{
    sp_allowance *memory = threads->clocks.memory;
    const int warps = threads->warp_count, blocks = warps / threads->warps_per_block;
    sp_precedence *p = SP_SPEND(memory, sp_precedence, 1);
    *p = (sp_precedence){.threads = threads,
                         .clocks = {.memory = memory},
                         .heard = SP_SPEND(memory, sp_clock *, warps),
                         .barriers = SP_SPEND(memory, sp_clock *, blocks * SP_NAMED_BARRIERS),
                         .warpgroups = SP_SPEND(memory, sp_clock *, warps)};
    sp_clocks_widen(&p->clocks, warps);
    for (int warp = 0; warp < warps; warp++)
        p->heard[warp] = sp_clock_new(&p->clocks);
    return p;
}

void sp_signal(sp_precedence *p, int warp, sp_clock **signals)
{
    sp_clock_raise(&p->clocks, &p->heard[warp], warp, SP_ALL_LANES, p->threads->now);
    sp_clock_gather(&p->clocks, signals, p->heard[warp]);
}

void sp_hear(sp_precedence *p, int warp, const sp_clock *signals)
{
    if (signals)
        sp_clock_join(&p->clocks, &p->heard[warp], signals);
}

static void use_flag(sp_precedence *p, int warp, sp_event_kind kind)
{
    if (kind != SP_EVENT_STORE && kind != SP_EVENT_GLOBAL_STORE)
        sp_hear(p, warp, p->flags);
    if (kind != SP_EVENT_LOAD && kind != SP_EVENT_GLOBAL_LOAD)
        sp_signal(p, warp, &p->flags);
}

void sp_precedence_step(sp_precedence *p, const sp_event *event)
{
    const int warp = sp_warp_of(p->threads, event);
    sp_clock **barrier = &p->barriers[event->block * SP_NAMED_BARRIERS + event->barrier];
    sp_clock **warpgroup = &p->warpgroups[warp - event->warp % SP_WARPGROUP_WARPS];
    switch (event->kind) {
    case SP_EVENT_BARRIER_ARRIVE:
        sp_signal(p, warp, barrier);
        break;
    case SP_EVENT_BARRIER_LEAVE:
        sp_hear(p, warp, *barrier);
        sp_hear(p, warp, event->count ? NULL : p->exits);
        break;
    case SP_EVENT_CLUSTER_ARRIVE:
        sp_signal(p, warp, &p->cluster);
        break;
    case SP_EVENT_CLUSTER_LEAVE:
        sp_hear(p, warp, p->cluster);
        sp_hear(p, warp, p->exits);
        break;
    case SP_EVENT_EXIT:
        sp_signal(p, warp, &p->exits);
        break;
    case SP_EVENT_MMA_COMMIT:
        sp_signal(p, warp, warpgroup);
        break;
    case SP_EVENT_MMA_WAIT:
        sp_hear(p, warp, *warpgroup);
        break;
    default:
        if (event->flags & (SP_STRONG | SP_VOLATILE))
            use_flag(p, warp, event->kind);
    }
}
