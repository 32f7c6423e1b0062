/* Tells the sink what threads do. */
#ifndef SP_SIM_MACHINE_EVENTS_H
#define SP_SIM_MACHINE_EVENTS_H

#include "sim/machine/machine.h"

/* Fills in all but the addresses. Set what the kind needs, then call sp_tell(). */
static inline void sp_begin_event(sp_event *event, const sp_sim_warp *warp, const sp_sim_op *op,
                                  sp_event_kind kind, uint32_t lanes)
{
    __builtin_memset(event, 0, offsetof(sp_event, address));
    event->kind = kind;
    event->site = op->site;
    event->block = warp->block->rank;
    event->warp = warp->index;
    event->lanes = lanes;
}

/* Adds to an event what was made up: in `marks`, which are its address's, and on the way to it. */
void sp_add_doubts(sp_event *event, const sp_sim_warp *warp, sp_marks marks);

static inline void sp_tell(const sp_sim_warp *warp, const sp_event *event)
{
    const sp_sim_cluster *cluster = warp->cluster;
    if (cluster->take_event && !warp->run->stopped)
        cluster->take_event(cluster->event_data, event);
}

/* For an event that has nothing more to it. */
void sp_tell_simply(const sp_sim_warp *warp, const sp_sim_op *op, sp_event_kind kind,
                    uint32_t lanes, uint32_t count, unsigned flags);

#endif
