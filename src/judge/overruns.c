#include "judge/overruns.h"

void sp_add_overrun(sp_overruns *list, const sp_recorded_launch *recorded, sp_overrun item)
{
    const sp_site *site = &recorded->sites[item.witness.site];
    const char *key = sp_format(list->keys.arena, "%d %d %d %s %s", item.buffer, item.before,
                                (int)item.witness.kind, sp_site_name(list->keys.arena, site),
                                site->file ? site->file : "");
    int known = sp_names_add(&list->keys, key, list->count);
    if (known < 0)
        *SP_PUSH(list->keys.arena, list->items, list->count) = item;
    else if (item.made_up == list->items[known].made_up
                 ? item.distance > list->items[known].distance
                 : !item.made_up)
        list->items[known] = item;
}

const char *sp_start_out_of_bounds(sp_arena *arena, sp_traced_launch *launch,
                                   const sp_witness *witness, const char *buffer,
                                   sp_trace_finding **out)
{
    sp_trace_finding *added = *out = sp_add_trace_finding(arena, launch, SP_OUT_OF_BOUNDS);
    if (buffer)
        *SP_PUSH(arena, added->buffers.items, added->buffers.count) = buffer;
    added->accesses[0] = sp_show_access(launch->recorded, witness, buffer);
    added->access_count = 1;
    return sp_format(arena, "the %s at %s", added->accesses->operation,
                     sp_site_name(arena, added->accesses->site));
}

void sp_explain_overruns(sp_arena *arena, sp_traced_launch *launch, const sp_survey *survey)
{
    const sp_recorded_launch *recorded = launch->recorded;
    sp_overruns list = {.keys = {.arena = arena}};
    for (int i = 0; i < recorded->site_count; i++) {
        const sp_site_summary *site = &survey->sites[i];
        if (site->overrun)
            sp_add_overrun(&list, recorded,
                           (sp_overrun){site->overrunner, -1, .distance = site->overrun});
    }
    int64_t bytes = recorded->dynamic_bytes ? recorded->dynamic_bytes : recorded->static_bytes;
    for (const sp_overrun *item = list.items; list.count--; item++) {
        sp_trace_finding *out;
        const char *access = sp_start_out_of_bounds(arena, launch, &item->witness, NULL, &out);
        out->finding.message =
            sp_format(arena, "%s reaches %s past the launch's %s %s bytes", access,
                      sp_counted(arena, item->distance, "byte"), sp_commas(bytes).text,
                      recorded->dynamic_bytes ? "dynamic" : "static");
        out->cure = recorded->dynamic_bytes
                        ? sp_format(arena, "mend the index, or launch with at least %s bytes",
                                    sp_commas(bytes + item->distance).text)
                        : "mend the index, or give the launch the dynamic bytes that it needs";
    }
}
