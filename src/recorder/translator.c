#include "recorder/translator.h"

sp_event sp_new_event(const sp_translator *t, sp_event_kind kind)
{
    return (sp_event){.kind = kind,
                      .site = sp_site_at(t->code, t->place),
                      .block = t->record.rank,
                      .warp = t->record.warp,
                      .lanes = t->record.lanes};
}

void sp_add_event(sp_translator *t, const sp_event *event)
{
    t->is_broken |= sp_event_fault(t->code->launch, event) != NULL;
    if (t->is_broken)
        return;
    sp_event whole = *event;
    sp_contents_step(t->values, &t->record, &whole);
    sp_log_add(t->writer, &whole);
}

void sp_add_meeting(sp_translator *t, uint32_t lanes, unsigned flags)
{
    sp_event event = sp_new_event(t, SP_EVENT_LANES_MEET);
    event.lanes = lanes;
    event.flags = flags;
    if (sp_lane_count(lanes) > 1)
        sp_add_event(t, &event);
}

void sp_add_counted(sp_translator *t, sp_event_kind kind, uint32_t count)
{
    sp_event event = sp_new_event(t, kind);
    event.count = count;
    sp_add_event(t, &event);
}

void sp_set_mbarrier(sp_event *event, int owner, uint32_t address)
{
    event->mbarrier_owner = owner;
    event->mbarrier = sp_offset_in(address);
}
