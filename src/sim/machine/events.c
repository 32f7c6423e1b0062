#include "sim/machine/events.h"

void sp_add_doubts(sp_event *event, const sp_sim_warp *warp, sp_marks marks)
{
    uint32_t arguments = marks.facts & SP_ARGUMENT_FACTS;
    if (marks.made_up & event->lanes || arguments)
        event->flags |= SP_MADE_UP_ADDRESS;
    if (warp->by_memory.lanes & event->lanes)
        event->flags |= SP_MADE_UP_PATH;
    if (warp->by_arguments.lanes & event->lanes)
        arguments |= warp->steering_arguments;
    SP_EACH_LANE(bit, arguments)
    {
        event->made_up_arguments |= warp->run->arguments_of_fact[bit];
    }
}

void sp_tell_simply(const sp_sim_warp *warp, const sp_sim_op *op, sp_event_kind kind,
                    uint32_t lanes, uint32_t count, unsigned flags)
{
    sp_event event;
    sp_begin_event(&event, warp, op, kind, lanes);
    event.count = count;
    event.flags = flags;
    sp_tell(warp, &event);
}
